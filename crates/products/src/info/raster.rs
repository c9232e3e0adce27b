//! Describing rasters, from their metadata or from a full scan.

use schemars::JsonSchema;
use serde::Serialize;
use swathe_core::{Extent, Host, NumberType, Result, fail};
use swathe_engine::{
    cells::{CellPurpose, read_cells},
    run::Run,
    scan::Measured,
};
use swathe_formats::raster::Layout;
use swathe_job::{
    band::{BandInfo, Nodata},
    observer::Observer,
};
use swathe_sources::source::{Source, layout};

use super::{Dataset, shared};

/// What rasters hold. For several files, a property that they do not share is null.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RasterInfo {
    /// The kind of data.
    #[schemars(extend("const" = "raster"))]
    pub kind: &'static str,
    /// Columns and rows.
    pub size: Option<[u32; 2]>,
    /// The number of bands.
    pub bands: Option<usize>,
    /// The type of the cells, as NumPy names it: `uint8`, `float32` and so on.
    pub dtype: Option<&'static str>,
    /// GDAL's six numbers, from the outer corner of the first cell. Null if nothing places the raster.
    pub geotransform: Option<[f64; 6]>,
    /// xmin, xmax, ymin, ymax of the cells' outer edges.
    pub extent: Option<[f64; 4]>,
    /// The first band's.
    pub nodata: Option<Nodata>,
    /// The first band's.
    pub scale: Option<f64>,
    /// The first band's.
    pub offset: Option<f64>,
    /// What point clouds have too.
    #[serde(flatten)]
    pub dataset: Dataset,
    /// What the file says of each band.
    pub band_info: Option<Vec<BandInfo>>,
    /// The time of each band, if one file with a time axis was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub times: Option<Vec<Option<String>>>,
    /// After a scan, the statistics of each band.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub band_stats: Option<Vec<BandStats>>,
}

/// The cells of a band that are finite and neither nodata nor masked, after scale and offset.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct BandStats {
    /// How many there are. With none, the rest is null.
    pub valid: u64,
    /// The least.
    pub min: Option<f64>,
    /// The greatest.
    pub max: Option<f64>,
    /// The mean.
    pub mean: Option<f64>,
}

/// Decodes the cells if `scan` is set or there is a region.
pub async fn info<H: Host>(
    host: &H,
    mut run: Run,
    scan: bool,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<RasterInfo> {
    let is_comparable = run.check_comparable();
    let mut info = describe(&run.sources);
    info.extent = info.extent.filter(|_| is_comparable);
    if let [source] = &run.sources[..]
        && let Some(raster) = source.reader.raster()
    {
        match raster.times(&source.file(host)).await {
            Ok(times) => info.times = Some(times).filter(|times| !times.is_empty()),
            Err(error) => run.notes.warn(source.name(), &error.message),
        }
    }
    if scan || run.region.is_some() {
        if info.bands.is_none() {
            fail!(InvalidArgument, "the rasters have different numbers of bands; scan them one at a time");
        }
        let read = read_cells(host, &mut run, CellPurpose::Scan, observer).await?;
        let stats = |band: usize| {
            let all = read.iter().filter_map(|source| source.bands[band]).reduce(Measured::merged);
            let (valid, stats) = (all.map_or(0, |all| all.count), all.map(|all| all.stats));
            BandStats {
                valid,
                min: stats.map(|of| of.min),
                max: stats.map(|of| of.max),
                mean: stats.map(|of| of.mean),
            }
        };
        info.band_stats = info.bands.map(|bands| (0..bands).map(stats).collect());
        info.dataset.files = read.len() as u64;
    }
    Ok(RasterInfo { dataset: info.dataset.with_notes(run.notes), ..info })
}

fn describe(sources: &[Source]) -> RasterInfo {
    fn same<T: PartialEq>(sources: &[Source], property: fn(&Layout) -> Option<T>) -> Option<T> {
        shared(sources, |source| property(layout(source)?))
    }
    let widen = |all: Extent, source| Some(all.union(&layout(source)?.extent(0.0)?));
    RasterInfo {
        kind: "raster",
        size: same(sources, |layout| Some(layout.size)),
        bands: same(sources, |layout| Some(layout.bands.len())),
        dtype: same(sources, |layout| Some(dtype(layout.number))),
        geotransform: same(sources, |layout| layout.geotransform),
        extent: sources.iter().try_fold(Extent::EMPTY, widen).map(|extent| extent.edges()),
        nodata: same(sources, |layout| layout.bands[0].nodata.map(Nodata)),
        scale: same(sources, |layout| Some(layout.bands[0].scale)),
        offset: same(sources, |layout| Some(layout.bands[0].offset)),
        dataset: Dataset::of(sources),
        band_info: same(sources, |layout| {
            Some(layout.bands.iter().enumerate().map(|(index, band)| BandInfo::new(index, band)).collect())
        }),
        times: None,
        band_stats: None,
    }
}

fn dtype(number: NumberType) -> &'static str {
    match number {
        NumberType::U8 => "uint8",
        NumberType::I8 => "int8",
        NumberType::U16 => "uint16",
        NumberType::I16 => "int16",
        NumberType::U32 => "uint32",
        NumberType::I32 => "int32",
        NumberType::U64 => "uint64",
        NumberType::I64 => "int64",
        NumberType::F32 => "float32",
        NumberType::F64 => "float64",
    }
}
