//! A pass that reads rasters as cells, without turning them into points.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Error, ErrorCode, Extent, File, Host, Result, Task, fail};
use swathe_formats::{
    Piece,
    raster::{CellWindow, Layout, Purpose, Raster, place},
};
use swathe_job::{
    band::BandInfo,
    observer::{Observer, WindowOrigin},
};
use swathe_sources::{
    region::Area,
    source::{Source, layout},
};

use crate::{
    cell_unit::{CellReport, CellSink, CellUnit, CellWork},
    driver::{Driver, fetch, run_in_order, unit_limits},
    pipeline::Pipeline,
    read_report::check_unchanged,
    run::Run,
    scan::Measured,
};

/// What the cells are read for.
#[derive(Clone, Copy)]
pub enum CellPurpose<'a> {
    Scan,
    Deliver(&'a WindowOptions),
}

/// The result of reading one raster.
pub struct CellsRead {
    /// The cells in the region, counted once for each sweep.
    pub cells: u64,
    /// The statistics of each band, after a scan.
    pub bands: Vec<Option<Measured>>,
}

/// How one source is read.
struct RasterReading<'a> {
    source: &'a Source,
    raster: &'a dyn Raster,
    wanted: Vec<CellWindow>,
    /// A sweep is one read of the wanted cells. Each has the bands that it reads, and the work that
    /// is done on them.
    sweeps: Vec<(Vec<usize>, Arc<CellWork>)>,
}

/// Reads the sources of `run` as cells. Returns a result for each that was read to its end, and
/// fails if none was.
pub async fn read_cells<H: Host, O: Observer<H::Chunk>>(
    host: &H,
    Run { sources, region, notes, .. }: &mut Run,
    pass: CellPurpose<'_>,
    observer: &mut O,
) -> Result<Vec<CellsRead>> {
    let plan = |source| {
        RasterReading::new(source, region.as_ref(), pass).map_err(|error| error.in_file(source.name()))
    };
    let plans: Vec<RasterReading> = sources.iter().map(plan).collect::<Result<_>>()?;
    let files: Vec<_> = sources.iter().map(|source| source.file(host)).collect();
    let tasks = plans.iter().zip(&files).map(|(plan, file)| {
        plan.pieces(file).map_ok(move |(sweep, Piece { bytes, detail, memory, .. })| {
            let (bands, work) = &plan.sweeps[sweep];
            let unit = CellUnit { work: work.clone(), detail };
            Task {
                bytes: memory,
                future: async move { Ok((&bands[..], host.run(unit, fetch(file, bytes).await?).await?)) },
            }
        })
    });
    let mut driver =
        Driver::new(run_in_order(tasks, unit_limits(host)), plans.iter().map(RasterReading::cells));
    let mut finished = Vec::new();
    for RasterReading { source, raster, .. } in &plans {
        let mut read = CellsRead { cells: 0, bands: vec![None; raster.layout().bands.len()] };
        let add = async |(bands, (report, chunk)): (&[usize], (CellReport, _)), observer: &mut O| {
            read.cells += report.inside;
            for (&band, more) in bands.iter().zip(report.bands) {
                read.bands[band] = read.bands[band].into_iter().chain(more).reduce(Measured::merged);
            }
            if let Some(chunk) = chunk {
                observer.window(chunk, origin_of(source, raster.layout(), report.window, bands)).await?;
            }
            Ok(report.window.cells())
        };
        if driver.next_source(source.name(), notes, observer, add).await? {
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

impl<'a> RasterReading<'a> {
    fn new(source: &'a Source, region: Option<&Area>, pass: CellPurpose) -> Result<Self> {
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
            CellPurpose::Deliver(options) => {
                if let Some(window) = options.window(layout)? {
                    wanted = wanted.iter().filter_map(|part| part.overlap(&window)).collect();
                }
                vec![sweep(&options.bands(layout)?, CellSink::Deliver)?]
            }
            // Bands that are stored separately get separate sweeps, so that each block is
            // decompressed only once.
            CellPurpose::Scan => {
                let clip =
                    layout.geotransform.zip(region.map(|region| Pipeline::new(source).placement_in(region)));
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

    /// The pieces of every sweep, each with the index of its sweep.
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

pub fn origin_of(
    source: &Source,
    layout: &Layout,
    CellWindow { first, size }: CellWindow,
    bands: &[usize],
) -> WindowOrigin {
    let shifted = |whole @ [_, a, b, _, c, d]: [f64; 6]| {
        let [x, y] = place(&whole, first.map(f64::from));
        [x, a, b, y, c, d]
    };
    WindowOrigin {
        source: source.name().to_owned(),
        epsg: source.crs().and_then(|crs| crs.epsg()),
        first,
        size,
        geotransform: layout.geotransform.map(shifted),
        bands: bands.iter().map(|&band| BandInfo::new(band, &layout.bands[band])).collect(),
    }
}

/// Which of a raster's cells to stream.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WindowOptions {
    /// The bands to read, counted from 1. Default: all.
    bands: Option<Vec<usize>>,
    /// Reads only these cells: first column, first row, width and height.
    window: Option<[u32; 4]>,
}

impl WindowOptions {
    /// The indices of the bands to read, counted from 0.
    pub fn bands(&self, layout: &Layout) -> Result<Vec<usize>> {
        match self.bands.as_deref() {
            None => Ok((0..layout.bands.len()).collect()),
            Some([]) => fail!(InvalidArgument, "`bands` is empty; leave it out to read every band"),
            Some(numbers) => numbers.iter().map(|&number| layout.band_index("bands", number)).collect(),
        }
    }

    pub fn window(&self, layout: &Layout) -> Result<Option<CellWindow>> {
        let Some(given @ [column, row, width, height]) = self.window else { return Ok(None) };
        let [columns, rows] = layout.size;
        if width == 0
            || height == 0
            || width > columns.saturating_sub(column)
            || height > rows.saturating_sub(row)
        {
            fail!(
                InvalidArgument,
                "`window` is {given:?}, which is not a column, row, width and height within {columns} by {rows} cells"
            );
        }
        Ok(Some(CellWindow { first: [column, row], size: [width, height] }))
    }
}
