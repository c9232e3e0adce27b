//! The one loop that drives units: it hands out the pieces of many sources, and takes their results back in order.

use futures::{Stream, StreamExt, future, stream};
use swathe_core::{Host, Limits, Result, Task, ordered};
pub use swathe_formats::fetch;
use swathe_job::{
    notes::Notes,
    observer::{Observer, Progress, Stage},
};
use swathe_spill::budget::Budget;

/// The limits on units in flight, for a job that has the whole budget to itself.
pub fn unit_limits(host: &impl Host) -> Limits {
    Budget::of(host).units(host)
}

/// Runs each source's tasks in order, up to the first that cannot be created. A `None` among the
/// results ends a source.
pub fn run_in_order<T, F: Future<Output = Result<T>>>(
    sources: impl IntoIterator<Item: Stream<Item = Result<Task<F>>>>,
    limits: Limits,
) -> impl Stream<Item = Option<Result<T>>> + Unpin {
    let tasks = stream::iter(sources).flat_map(|tasks| {
        let mut has_failed = false;
        let tasks =
            tasks.take_while(move |task| future::ready(!std::mem::replace(&mut has_failed, task.is_err())));
        tasks.map(Some).chain(stream::iter([None])).map(|next| Task {
            bytes: next.iter().flatten().map(|task| task.bytes).sum(),
            future: async move {
                Some(match next? {
                    Ok(task) => task.future.await,
                    Err(error) => Err(error),
                })
            },
        })
    });
    ordered(tasks, limits)
}

/// Takes the results of [`run_in_order`] back, a source at a time.
pub struct Driver<S> {
    results: S,
    done: u64,
    total: u64,
}

impl<T, S: Stream<Item = Option<Result<T>>> + Unpin> Driver<S> {
    /// `expected` is the number of points or cells in each source, for reporting progress.
    pub fn new(results: S, expected: impl IntoIterator<Item = u64>) -> Self {
        Self { results, done: 0, total: expected.into_iter().fold(0, u64::saturating_add) }
    }

    /// Passes the next source's results to `take`, which returns how many points or cells each one
    /// read. Returns false if the source failed and `notes` allow it to be skipped.
    pub async fn next_source<Chunk, O: Observer<Chunk>>(
        &mut self,
        name: &str,
        notes: &mut Notes,
        observer: &mut O,
        mut take: impl AsyncFnMut(T, &mut O) -> Result<u64>,
    ) -> Result<bool> {
        let mut is_whole = true;
        while let Some(Some(result)) = self.results.next().await {
            if is_whole {
                match notes.unless_skipped(result, name)? {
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
