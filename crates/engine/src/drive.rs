//! The driver's loop: hand out pieces, and take their results back in order.

use std::rc::Rc;

use futures::{StreamExt, stream};
use swathe_core::{ErrorCode, File, Host, Limits, Result, Task, ordered, out_of_line};
use swathe_formats::{Bytes, Piece};
use swathe_job::{
    notes::Notes,
    observer::{ChunkOrigin, Observer},
};
use swathe_sources::{input::LOOKUPS, preview, region::Area, sidecar::Selection, source::Source};
use swathe_spill::budget::Budget;

use crate::{
    custom_steps::{Passage, Route, through_hooks},
    limits::footprint,
    read_report::ReadReport,
    turns::{Turns, to_its_end},
    work::{Folded, PointUnit, Step, Tally, Work},
};

/// Of a file that is one piece, such as an EPT tile.
const MAX_PIECE_FILE_BYTES: u64 = 512 << 20;

/// The driver's side of a mergeable fold.
pub trait Fold: Sized {
    /// The most memory for pieces that have been begun and not yet added, however large the budget.
    const WINDOW_BYTES: u64 = u64::MAX;

    async fn add(&mut self, folded: Folded, tally: &Tally) -> Result<()>;
    /// An empty fold for one source, so that all of it can be dropped if it fails partway.
    fn scratch(&self) -> Self;
    async fn absorb(&mut self, scratch: Self) -> Result<()>;
}

impl<F: Fold> Fold for Option<F> {
    async fn add(&mut self, folded: Folded, tally: &Tally) -> Result<()> {
        let Some(fold) = self else { return Ok(()) };
        fold.add(folded, tally).await
    }

    fn scratch(&self) -> Self {
        self.as_ref().map(F::scratch)
    }

    async fn absorb(&mut self, scratch: Self) -> Result<()> {
        let (Some(fold), Some(scratch)) = (self, scratch) else { return Ok(()) };
        fold.absorb(scratch).await
    }
}

/// For a job that has the whole budget to itself.
pub fn unit_limits(host: &impl Host) -> Limits {
    Budget::of(host).units(host)
}

/// The sources of a run, and what to do with each.
pub struct Reading<'a> {
    pub sources: &'a [Source],
    pub works: Vec<Work>,
    /// No point outside it is used.
    pub region: Option<&'a Area>,
    /// The code of the grid's CRS, if chunks are in that rather than each source's own.
    pub grid_epsg: Option<Option<u32>>,
    /// The size of the sample that is wanted, in place of every point.
    pub preview: Option<u32>,
}

impl<'a> Reading<'a> {
    /// Reads everything into `fold`. Returns the sources that were read to their end.
    pub async fn drive<H: Host, F: Fold, O: Observer<H::Chunk>>(
        mut self,
        host: &H,
        fold: &mut F,
        notes: &mut Notes,
        observer: &mut O,
    ) -> Result<Vec<(&'a Source, Tally)>> {
        let selections = out_of_line(self.select(host)).await;
        for (work, selection) in self.works.iter_mut().zip(&selections) {
            work.steps
                .splice(..0, selection.iter().filter_map(|selection| selection.sampled.map(Step::Sample)));
        }
        let files: Vec<_> = self.sources.iter().map(|source| source.file(host)).collect();
        let routes: Vec<_> = self.works.into_iter().map(Route::new).map(Rc::new).collect();
        let most_hooks = routes.iter().map(|route| route.hooks()).max().unwrap_or(0);
        let jobs = self.sources.iter().zip(&files).zip(&selections).zip(routes);
        let tasks = stream::iter(jobs).flat_map(|(((source, file), selection), route)| {
            let pieces = match selection {
                Ok(selection) => selection.pieces(source, file),
                Err(error) => stream::iter([Err(error.clone())]).boxed_local(),
            };
            to_its_end(pieces)
                .enumerate()
                .map(move |(number, piece)| task(host, file, route.clone(), number, piece))
        });
        let limits = unit_limits(host).within(F::WINDOW_BYTES);
        let results = through_hooks(host, ordered(tasks, limits).boxed_local(), most_hooks, limits);
        let expected = self
            .sources
            .iter()
            .zip(&selections)
            .filter_map(|(source, selection)| Some(selection.as_ref().ok()?.expected(source)));
        let (mut turns, mut finished) = (Turns::new(results, expected), Vec::new());
        for (source, selection) in self.sources.iter().zip(&selections) {
            let mut scratch = notes.ignore_failures.then(|| fold.scratch());
            let (mut read_report, own) = (ReadReport::default(), scratch.as_mut().unwrap_or(fold));
            let add = async |Passage { span, report: (tally, folded), chunk, .. }, observer: &mut O| {
                read_report.add(span, &tally);
                own.add(folded, &tally).await.map_err(|error| error.in_file(source.name()))?;
                if let Some(chunk) = chunk {
                    let epsg = self.grid_epsg.unwrap_or_else(|| source.crs()?.epsg());
                    observer.chunk(chunk, ChunkOrigin { source: source.name().to_owned(), epsg }).await?;
                }
                Ok(tally.read)
            };
            let (true, Ok(selection)) = (turns.take(source, notes, observer, add).await?, selection) else {
                continue;
            };
            let tally = out_of_line(read_report.finish(host, source, selection, notes)).await;
            let Some(tally) = notes.unless_skipped(tally, source.name())? else { continue };
            if let Some(scratch) = scratch {
                fold.absorb(scratch).await?;
            }
            finished.push((source, tally));
        }
        Ok(finished)
    }

    async fn select(&self, host: &impl Host) -> Vec<Result<Selection>> {
        let shares = preview::shares(self.preview, self.sources, self.region);
        let lookups = self.sources.iter().zip(&self.works).zip(shares).map(|((source, work), share)| Task {
            bytes: 0,
            future: async move {
                source.failure.get().cloned().map_or(Ok(()), Err)?;
                let region = self.region.and_then(|region| footprint(source, region));
                Selection::new(host, source, region, work.decoder.columns(), share).await
            },
        });
        ordered(stream::iter(lookups), LOOKUPS).collect().await
    }
}

fn task<'a, H: Host>(
    host: &'a H,
    file: &'a dyn File,
    route: Rc<Route>,
    number: usize,
    next: Option<Result<Piece>>,
) -> Task<impl Future<Output = Option<Result<Passage<H>>>> + 'a> {
    let bytes = next.iter().flatten().next().map_or(0, |piece| piece.memory);
    let run = async move |next: Result<Piece>| {
        let Piece { bytes, detail, span, memory } = next?;
        Budget::of(host).check_unit(memory)?;
        let bytes = fetch(file, bytes).await?;
        let key = span.map_or(number as u64, |span| span.start);
        let unit = PointUnit::new(route.first.clone(), key, detail);
        host.run(unit, bytes).await.map(|(report, chunk)| Passage { route, key, span, report, chunk })
    };
    Task { bytes, future: async move { Some(run(next?).await) } }
}

pub async fn fetch(file: &dyn File, bytes: Bytes) -> Result<Vec<u8>> {
    match bytes {
        Bytes::Ranges(ranges) => file.gather(&ranges).await,
        Bytes::Beside { name, may_be_missing } => {
            let found = file.read_member(&name, MAX_PIECE_FILE_BYTES).await?;
            let found = found.or(may_be_missing.then(Vec::new));
            found.ok_or_else(|| ErrorCode::Damaged.error(format!("{name} is missing")))
        }
        Bytes::Ready(bytes) => Ok(bytes),
    }
}
