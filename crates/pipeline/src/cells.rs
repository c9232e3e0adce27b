//! The driver's loop for rasters that stay as cells.

use std::sync::Arc;

use futures::{StreamExt, future, stream};
use swathe_core::{Error, ErrorCode, Extent, File, Host, HostFile, Result, Task, fail, ordered};
use swathe_formats::{
    Piece,
    raster::{CellWindow, Layout, Purpose, Raster},
};

use crate::{
    Observer, Progress, Stage, WindowOrigin,
    drive::{fetch, unit_limits},
    findings::check_unchanged,
    flow::Flow,
    region::Area,
    run::Run,
    source::Source,
    windows::WindowOptions,
    work::{CellSink, CellUnit, CellWork, Measured},
};

/// What the cells are read for.
#[derive(Clone, Copy)]
pub enum Pass<'a> {
    Scan,
    Deliver(&'a WindowOptions),
}

/// What came of one source.
pub struct CellsRead {
    /// Those in the region, once for each sweep.
    pub cells: u64,
    /// For each of its bands, after a scan.
    pub bands: Vec<Option<Measured>>,
}

/// How one source is read.
struct Plan<'a> {
    source: &'a Source,
    raster: &'a dyn Raster,
    wanted: Vec<CellWindow>,
    /// The bands of each sweep over the wanted cells, and what is done with them.
    sweeps: Vec<(Vec<usize>, Arc<CellWork>)>,
}

pub fn layout(source: &Source) -> Option<&Layout> {
    Some(source.reader.raster()?.layout())
}

/// Reads the sources of `run`. Returns what came of those that were read to their end, at least one.
pub async fn read_cells<H: Host>(
    host: &H,
    Run { sources, region, notes, .. }: &mut Run,
    pass: Pass<'_>,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Vec<CellsRead>> {
    let plan =
        |source| Plan::new(source, region.as_ref(), pass).map_err(|error| error.in_file(source.name()));
    let plans: Vec<Plan> = sources.iter().map(plan).collect::<Result<_>>()?;
    let files: Vec<_> = sources.iter().map(|source| HostFile(host, &source.entry)).collect();
    let tasks = stream::iter(plans.iter().zip(&files)).flat_map(|(plan, file)| {
        // `None` marks the source's end.
        plan.pieces(file).map(Some).chain(stream::iter([None])).map(move |next| Task {
            bytes: next.iter().flat_map(|(_, piece)| piece).map(|piece| piece.memory).sum(),
            future: async move {
                let (sweep, piece) = next?;
                let run = async {
                    let Piece { bytes, detail, .. } = piece?;
                    let unit = CellUnit { work: plan.sweeps[sweep].1.clone(), detail };
                    host.run(unit, fetch(file, bytes).await?).await
                };
                Some((&plan.sweeps[sweep].0, run.await))
            },
        })
    });
    let mut results = ordered(tasks, unit_limits(host));
    let total = plans.iter().map(Plan::cells).fold(0, u64::saturating_add);
    let (mut done, mut finished) = (0, Vec::new());
    for Plan { source, raster, .. } in &plans {
        let mut read = Some(CellsRead { cells: 0, bands: vec![None; raster.layout().bands.len()] });
        while let Some(Some((bands, result))) = results.next().await {
            match (result, &mut read) {
                (_, None) => {}
                (Err(error), _) => {
                    notes.skip_or_fail(error.in_file(source.name()))?;
                    read = None;
                }
                (Ok((report, chunk)), Some(read)) => {
                    done += report.window.cells();
                    read.cells += report.inside;
                    for (&band, more) in bands.iter().zip(report.bands) {
                        read.bands[band] = read.bands[band].into_iter().chain(more).reduce(Measured::merged);
                    }
                    if let Some(chunk) = chunk {
                        observer
                            .window(chunk, WindowOrigin::new(source, raster.layout(), report.window, bands))
                            .await?;
                    }
                }
            }
            observer.progress(Progress { stage: Stage::Reading, done, total: total.max(done) })?;
        }
        let Some(read) = read else { continue };
        match check_unchanged(host, source).await {
            Ok(()) => finished.push(read),
            Err(error) => notes.skip_or_fail(error.in_file(source.name()))?,
        }
    }
    match region {
        _ if finished.is_empty() => Err(notes.nothing_read()),
        Some(region) if finished.iter().all(|read| read.cells == 0) => Err(missed(sources, region)),
        _ => Ok(finished),
    }
}

impl<'a> Plan<'a> {
    fn new(source: &'a Source, region: Option<&Area>, pass: Pass) -> Result<Self> {
        let Some(raster) = source.reader.raster() else {
            fail!(InvalidArgument, "it holds points, and only a raster has windows");
        };
        let layout = raster.layout();
        if region.is_some() && layout.geotransform.is_none() {
            fail!(Crs, "the raster has no geotransform, so a region cannot be applied");
        }
        let mut wanted = layout.wanted(region.and_then(|region| region.footprint(source.crs())).as_deref());
        let sweep = |bands: &[usize], sink| {
            Ok((bands.into(), CellWork { decoder: raster.decoder(bands)?, sink }.into()))
        };
        let sweeps = match pass {
            Pass::Deliver(options) => {
                if let Some(window) = options.window(layout)? {
                    wanted = wanted.iter().filter_map(|part| part.overlap(&window)).collect();
                }
                vec![sweep(&options.bands(layout)?, CellSink::Deliver)?]
            }
            // Bands that are stored apart are measured apart, so that a block is unpacked once however many there are.
            Pass::Scan => {
                let clip =
                    layout.geotransform.zip(region.map(|region| Flow::new(source).placement_in(region)));
                let bands: Vec<usize> = (0..layout.bands.len()).collect();
                let measure = |bands| sweep(bands, CellSink::Measure(clip.clone().map(Box::new)));
                bands.chunks(raster.bands_in_a_block()).map(measure).collect::<Result<_>>()?
            }
        };
        Ok(Self { source, raster, wanted, sweeps })
    }

    fn cells(&self) -> u64 {
        self.wanted.iter().map(CellWindow::cells).sum::<u64>().saturating_mul(self.sweeps.len() as u64)
    }

    /// Each with its sweep, up to the first that fails.
    fn pieces(&'a self, file: &'a dyn File) -> impl futures::Stream<Item = (usize, Result<Piece>)> + 'a {
        let pieces = stream::iter(self.sweeps.iter().enumerate()).flat_map(move |(sweep, (bands, _))| {
            let windows = self.raster.windows(self.wanted.clone(), bands.len(), Purpose::Cells);
            self.raster.pieces(file, windows, bands).map(move |piece| (sweep, piece))
        });
        let mut has_failed = false;
        pieces
            .take_while(move |(_, piece)| future::ready(!std::mem::replace(&mut has_failed, piece.is_err())))
    }
}

fn missed(sources: &[Source], region: &Area) -> Error {
    let alike = sources.iter().filter(|source| source.has_same_crs(&sources[0]));
    let extent = alike
        .filter_map(|source| layout(source)?.extent(0.0))
        .fold(Extent::EMPTY, |all, own| all.union(&own));
    let extents = region.compared_with(&Area { extent, crs: sources[0].crs().cloned() });
    let error = ErrorCode::NoData.error(format!("no cell is in the region. {extents}"));
    if let [only] = sources { error.in_file(only.name()) } else { error }
}
