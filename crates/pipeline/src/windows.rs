//! Streaming rasters to the caller, a window at a time.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Host, Result, apart, fail};
use swathe_formats::raster::{CellWindow, Layout, place};

use crate::{
    BandInfo, Job, Observer, Skipped,
    cells::{Pass, read_cells},
    options,
    remote::Remote,
    run::Run,
    source::Source,
};

/// Which of a raster's cells to stream.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WindowOptions {
    /// The bands to read, counted from 1. Default: all.
    bands: Option<Vec<usize>>,
    /// Reads only these cells: first column, first row, width and height.
    window: Option<[u32; 4]>,
}

/// Where a streamed window came from.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WindowOrigin {
    /// The file's name.
    pub source: String,
    /// The EPSG code of its geotransform, if there is one.
    pub epsg: Option<u32>,
    /// Its first column and row in the raster.
    pub first: [u32; 2],
    /// Its columns and rows.
    pub size: [u32; 2],
    /// GDAL's six numbers, from the outer corner of its own first cell.
    pub geotransform: Option<[f64; 6]>,
    /// The bands that it holds.
    pub bands: Vec<BandInfo>,
}

/// What a finished stream of windows did.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WindowSummary {
    /// Files read.
    pub files: u64,
    /// Cells streamed, in each band.
    pub cells: u64,
    /// Files passed over under `ignoreFailures`.
    pub skipped: Vec<Skipped>,
    /// Oddities that did not stop the run.
    pub warnings: Vec<String>,
}

/// Gives [`Observer::window`] every cell of a job's rasters that its region touches. A window's chunk has two
/// columns for each band: the values as stored, then 1 for each that is valid.
pub async fn read_raster<H: Host>(
    host: &H,
    job: &Job,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<WindowSummary> {
    if !job.hooks.is_empty() {
        fail!(InvalidArgument, "hooks take points, so a stream of windows can have none");
    }
    let (options, others) = options::split("option", &job.options)?;
    let job = Job { options: others, ..job.clone() };
    let host = &Remote::new(host, &job)?;
    let mut run = apart(Run::open(host, &job, observer)).await?;
    let read = apart(read_cells(host, &mut run, Pass::Deliver(&options), observer)).await?;
    Ok(WindowSummary {
        files: read.len() as u64,
        cells: read.iter().map(|source| source.cells).sum(),
        warnings: run.notes.warnings(),
        skipped: run.notes.skipped,
    })
}

impl WindowOptions {
    /// Counted from 0.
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

impl WindowOrigin {
    pub(crate) fn new(
        source: &Source,
        layout: &Layout,
        CellWindow { first, size }: CellWindow,
        bands: &[usize],
    ) -> Self {
        let shifted = |whole @ [_, a, b, _, c, d]: [f64; 6]| {
            let [x, y] = place(&whole, first.map(f64::from));
            [x, a, b, y, c, d]
        };
        Self {
            source: source.name().to_owned(),
            epsg: source.crs().and_then(|crs| crs.epsg()),
            first,
            size,
            geotransform: layout.geotransform.map(shifted),
            bands: bands.iter().map(|&band| BandInfo::new((band, &layout.bands[band]))).collect(),
        }
    }
}
