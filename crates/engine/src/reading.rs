//! One pass over the points of some sources, into a fold.

use std::rc::Rc;

use futures::{StreamExt, stream};
use swathe_core::{File, Host, Result, Task, deferred, ordered, out_of_line};
use swathe_formats::Piece;
use swathe_job::{
    notes::Notes,
    observer::{ChunkOrigin, Observer},
    options::RunOptions,
};
use swathe_sources::{input::LOOKUPS, preview, region::Area, sidecar::PieceSelection, source::Source};
use swathe_spill::budget::Budget;

use crate::{
    custom_steps::{PieceResult, Segments, through_hooks},
    driver::{Driver, fetch, run_in_order, unit_limits},
    limits::footprint,
    read_report::ReadReport,
    sink::{Fold, Sink},
    steps::Sample,
    supplies::{Need, Supplier},
    surface,
    tally::Tally,
    work::{PlannedStep, Work},
};

/// The sources of a pass, and what to do with each.
pub struct Reading<'a, S> {
    pub options: &'a RunOptions,
    pub sources: &'a [Source],
    pub works: Vec<Work<'a, S>>,
    /// The area outside which no point is used, so that readers may skip the rest.
    pub region: Option<&'a Area>,
    pub chunk_crs: ChunkCrs,
    /// The size of the sample that is wanted, in place of every point.
    pub preview: Option<u32>,
}

/// The CRS that the caller is told each chunk is in.
#[derive(Clone, Copy)]
pub enum ChunkCrs {
    OfSource,
    /// All chunks are in one CRS, which may have an EPSG code.
    Shared(Option<u32>),
}

impl<S: Sink> Reading<'_, S> {
    /// Reads everything into `fold`. Returns each source's tally, or `None` for one that failed and was skipped.
    pub async fn drive<H: Host, F: Fold<Sink = S>, O: Observer<H::Chunk>>(
        mut self,
        host: &H,
        fold: &mut F,
        notes: &mut Notes,
        observer: &mut O,
    ) -> Result<Vec<Option<Tally>>> {
        let columns = self.works.iter().map(|work| work.decoder.columns.clone()).collect();
        let selections = out_of_line(select(host, self.sources, self.region, self.preview, columns)).await;
        for (work, selection) in self.works.iter_mut().zip(&selections) {
            let sampled = selection.iter().filter_map(|selection| selection.sampled);
            work.steps.splice(..0, sampled.map(|part| PlannedStep::plain(Sample(part))));
        }
        let mut works = self.works;
        if works.iter().flat_map(|work| &work.steps).any(|step| Need::of(step).is_some()) {
            let steps = works.iter_mut().map(|work| &mut work.steps).collect();
            deferred(|| Supplier::new(host, self.options, self.region).attach(self.sources, steps, notes))
                .await?;
        }
        let files: Vec<_> = self.sources.iter().map(|source| source.file(host)).collect();
        let segments: Vec<_> = works.into_iter().map(Segments::new).map(Rc::new).collect();
        let most_hooks = segments.iter().map(|segments| segments.hooks()).max().unwrap_or(0);
        let jobs = self.sources.iter().zip(&files).zip(&selections).zip(segments);
        let tasks = jobs.map(|(((source, file), selection), segments)| {
            let pieces = match selection {
                Ok(selection) => match source.surface.get().filter(|_| selection.outside.is_none()) {
                    Some(surface) => surface::pieces(host, self.sources, source, surface, &selection.query),
                    None => selection.pieces(source, file),
                },
                Err(error) => stream::iter([Err(error.clone())]).boxed_local(),
            };
            pieces.enumerate().map(move |(number, piece)| task(host, file, segments.clone(), number, piece?))
        });
        let limits = unit_limits(host).within(F::WINDOW_BYTES);
        let mut results = run_in_order(tasks, limits).boxed_local();
        if most_hooks > 0 {
            results = deferred(async move || through_hooks(host, results, most_hooks, limits)).await;
        }
        let sources = self.sources.iter().zip(&selections);
        let expected =
            sources.clone().filter_map(|(source, selection)| Some(selection.as_ref().ok()?.expected(source)));
        let (mut driver, mut tallies) = (Driver::new(results, expected), Vec::new());
        for (source, selection) in sources {
            fold.turn_to(tallies.len());
            let mut scratch = notes.ignore_failures.then(|| fold.scratch());
            let (mut report, own) = (ReadReport::default(), scratch.as_mut().unwrap_or(fold));
            let add = async |piece: PieceResult<H, S>, observer: &mut O| {
                report.add(piece.span, &piece.tally);
                own.add(piece.partial, &piece.tally).await.map_err(|error| error.in_file(source.name()))?;
                if let Some(chunk) = piece.chunk {
                    let epsg = match self.chunk_crs {
                        ChunkCrs::OfSource => source.crs().and_then(|crs| crs.epsg()),
                        ChunkCrs::Shared(epsg) => epsg,
                    };
                    observer.chunk(chunk, ChunkOrigin { source: source.name().to_owned(), epsg }).await?;
                }
                Ok(piece.tally.read)
            };
            let mut tally = None;
            if let (true, Ok(selection)) =
                (driver.next_source(source.name(), notes, observer, add).await?, selection)
            {
                let finished = out_of_line(report.finish(host, source, selection, notes)).await;
                tally = notes.unless_skipped(finished, source.name())?;
            }
            if let Some(scratch) = scratch.filter(|_| tally.is_some()) {
                fold.absorb(scratch).await?;
            }
            tallies.push(tally);
        }
        Ok(tallies)
    }
}

/// Finds the parts of each source that `region` needs. `columns` are those that each source's decoder reads.
async fn select(
    host: &impl Host,
    sources: &[Source],
    region: Option<&Area>,
    preview: Option<u32>,
    columns: Vec<Option<Vec<String>>>,
) -> Vec<Result<PieceSelection>> {
    let shares = preview::shares(preview, sources, region);
    let lookups = sources.iter().zip(columns).zip(shares).map(|((source, columns), share)| Task {
        bytes: 0,
        future: async move {
            source.failure.get().cloned().map_or(Ok(()), Err)?;
            let region = region.and_then(|region| footprint(source, region));
            PieceSelection::new(host, source, region, columns, share).await
        },
    });
    ordered(stream::iter(lookups), LOOKUPS).collect().await
}

fn task<'a, H: Host, S: Sink>(
    host: &'a H,
    file: &'a dyn File,
    segments: Rc<Segments<'a, S>>,
    number: usize,
    piece: Piece,
) -> Result<Task<impl Future<Output = Result<PieceResult<'a, H, S>>> + 'a>> {
    let Piece { bytes, detail, span, memory } = piece;
    Budget::of(host).check_unit(memory)?;
    let key = span.map_or(number as u64, |span| span.start);
    let future = async move { segments.begin(host, key, span, detail, fetch(file, bytes).await?).await };
    Ok(Task { bytes: memory, future })
}
