//! The results of many sources in one ordered stream, taken back a source at a time.

use futures::{Stream, StreamExt, future, stream};
use swathe_core::Result;
use swathe_job::{
    notes::Notes,
    observer::{Observer, Progress, Stage},
};
use swathe_sources::source::Source;

/// A source's pieces up to the first that fails, then `None` to mark its end.
pub fn to_its_end<T>(pieces: impl Stream<Item = Result<T>>) -> impl Stream<Item = Option<Result<T>>> {
    let mut has_failed = false;
    pieces
        .take_while(move |piece| future::ready(!std::mem::replace(&mut has_failed, piece.is_err())))
        .map(Some)
        .chain(stream::iter([None]))
}

pub struct Turns<S> {
    results: S,
    done: u64,
    total: u64,
}

impl<T, S: Stream<Item = Option<Result<T>>> + Unpin> Turns<S> {
    /// `expected` is the points or cells of each source.
    pub fn new(results: S, expected: impl Iterator<Item = u64>) -> Self {
        Self { results, done: 0, total: expected.fold(0, u64::saturating_add) }
    }

    /// Gives the next source's results to `take`, which tells how much each had read. False if the source failed
    /// and is passed over.
    pub async fn take<Chunk, O: Observer<Chunk>>(
        &mut self,
        source: &Source,
        notes: &mut Notes,
        observer: &mut O,
        mut take: impl AsyncFnMut(T, &mut O) -> Result<u64>,
    ) -> Result<bool> {
        let mut is_whole = true;
        while let Some(Some(result)) = self.results.next().await {
            if is_whole {
                match notes.unless_skipped(result, source.name())? {
                    Some(result) => self.done += take(result, observer).await?,
                    None => is_whole = false,
                }
            }
            let (done, total) = (self.done, self.total.max(self.done));
            observer.progress(Progress { stage: Stage::Reading, done, total })?;
        }
        Ok(is_whole)
    }
}
