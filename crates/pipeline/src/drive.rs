//! The driver's loop: hand out pieces, and take their results back in order.

use std::rc::Rc;

use futures::{StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, File, Host, Limits, Result, Task, apart, ordered};
use swathe_formats::{Bytes, Piece};

use crate::{
    budget::Budget,
    findings::Findings,
    input::LOOKUPS,
    preview,
    region::Area,
    route::{Passage, Route, through_hooks},
    sidecar::Selection,
    source::Source,
    summary::Notes,
    turns::{Turns, to_its_end},
    work::{Folded, PointUnit, Step, Tally, Work},
};

/// Of a file that is one piece, such as an EPT tile.
const MAX_PIECE_FILE_BYTES: u64 = 512 << 20;

/// How far a run has come.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    /// What it is doing.
    pub stage: Stage,
    /// Bytes downloaded, entries taken through a hook, files opened, points or cells read, tiles written or
    /// zonal pairs measured.
    pub done: u64,
    /// How many there are in this stage.
    pub total: u64,
}

/// The stages of a run, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "see `Progress::done`")]
pub enum Stage {
    Downloading,
    Processing,
    Opening,
    Reading,
    Writing,
    Measuring,
}

/// Where a streamed chunk came from.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChunkOrigin {
    /// The file's name.
    pub source: String,
    /// The EPSG code of its `x` and `y`, if there is one.
    pub epsg: Option<u32>,
}

/// Follows a run. An error from any method ends it, leaving no output.
#[allow(async_fn_in_trait, reason = "the driver runs on one thread")]
pub trait Observer<Chunk> {
    /// Whether to stream what leaves the last hook.
    fn wants_chunks(&self) -> bool {
        false
    }

    /// Called after each file opened, piece read and tile written.
    fn progress(&mut self, _: Progress) -> Result<()> {
        Ok(())
    }

    /// Takes a line of data from a hook such as `pipe` or `list`.
    fn print(&mut self, _: &str) -> Result<()> {
        Ok(())
    }

    /// Takes many lines of points from `xyz-write`, each with its newline.
    fn print_lines(&mut self, lines: &str) -> Result<()> {
        lines.lines().try_for_each(|line| self.print(line))
    }

    /// Whether the user agrees to what the sentence says is about to happen.
    fn confirm(&mut self, _: &str) -> bool {
        false
    }

    /// Takes the next chunk. No more work is handed out until it returns.
    async fn chunk(&mut self, _: Chunk, _: ChunkOrigin) -> Result<()> {
        Ok(())
    }

    /// Takes the next window of [`read_raster`](crate::read_raster), in the same way.
    async fn window(&mut self, _: Chunk, _: crate::WindowOrigin) -> Result<()> {
        Ok(())
    }
}

/// Watches nothing.
impl<Chunk> Observer<Chunk> for () {}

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
        let selections = apart(self.select(host)).await;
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
            let (mut findings, own) = (Findings::default(), scratch.as_mut().unwrap_or(fold));
            let add = async |Passage { span, report: (tally, folded), chunk, .. }, observer: &mut O| {
                findings.add(span, &tally);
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
            let tally = apart(findings.finish(host, source, selection, notes)).await;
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
                Selection::new(host, source, self.region, work.decoder.columns(), share).await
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
