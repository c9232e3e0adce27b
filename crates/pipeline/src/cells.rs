//! The driver's loop for rasters that stay as cells.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use swathe_core::{Error, ErrorCode, Extent, File, Host, Result, Task, fail, ordered};
use swathe_formats::{
    Piece,
    raster::{CellWindow, Layout, Purpose, Raster},
};

use crate::{
    Observer, WindowOrigin,
    drive::{fetch, unit_limits},
    findings::check_unchanged,
    flow::Flow,
    region::Area,
    run::Run,
    source::Source,
    turns::{Turns, to_its_end},
    windows::WindowOptions,
    work::{CellReport, CellSink, CellUnit, CellWork, Measured},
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
pub async fn read_cells<H: Host, O: Observer<H::Chunk>>(
    host: &H,
    Run { sources, region, notes, .. }: &mut Run,
    pass: Pass<'_>,
    observer: &mut O,
) -> Result<Vec<CellsRead>> {
    let plan =
        |source| Plan::new(source, region.as_ref(), pass).map_err(|error| error.in_file(source.name()));
    let plans: Vec<Plan> = sources.iter().map(plan).collect::<Result<_>>()?;
    let files: Vec<_> = sources.iter().map(|source| source.file(host)).collect();
    let tasks = stream::iter(plans.iter().zip(&files)).flat_map(|(plan, file)| {
        to_its_end(plan.pieces(file)).map(move |next| {
            let run = async move |next: Result<(usize, Piece)>| {
                let (sweep, Piece { bytes, detail, .. }) = next?;
                let (bands, work) = &plan.sweeps[sweep];
                let unit = CellUnit { work: work.clone(), detail };
                Ok((&bands[..], host.run(unit, fetch(file, bytes).await?).await?))
            };
            let bytes = next.iter().flatten().map(|(_, piece)| piece.memory).sum();
            Task { bytes, future: async move { Some(run(next?).await) } }
        })
    });
    let mut turns = Turns::new(ordered(tasks, unit_limits(host)), plans.iter().map(Plan::cells));
    let mut finished = Vec::new();
    for Plan { source, raster, .. } in &plans {
        let mut read = CellsRead { cells: 0, bands: vec![None; raster.layout().bands.len()] };
        let add = async |(bands, (report, chunk)): (&[usize], (CellReport, _)), observer: &mut O| {
            read.cells += report.inside;
            for (&band, more) in bands.iter().zip(report.bands) {
                read.bands[band] = read.bands[band].into_iter().chain(more).reduce(Measured::merged);
            }
            if let Some(chunk) = chunk {
                observer
                    .window(chunk, WindowOrigin::new(source, raster.layout(), report.window, bands))
                    .await?;
            }
            Ok(report.window.cells())
        };
        if turns.take(source, notes, observer, add).await? {
            finished.extend(
                notes.unless_skipped(check_unchanged(host, source).await.map(|()| read), source.name())?,
            );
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

    /// Each with its sweep.
    fn pieces(&'a self, file: &'a dyn File) -> impl futures::Stream<Item = Result<(usize, Piece)>> + 'a {
        stream::iter(self.sweeps.iter().enumerate()).flat_map(move |(sweep, (bands, _))| {
            let windows = self.raster.windows(self.wanted.clone(), bands.len(), Purpose::Cells);
            self.raster.pieces(file, windows, bands).map_ok(move |piece| (sweep, piece))
        })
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
