//! Describing inputs, from their metadata or from a full scan.

mod points;
mod raster;

use schemars::JsonSchema;
use serde::Serialize;
use swathe_core::{Host, Result, Warning, deferred, out_of_line};
use swathe_crs::Direction;
use swathe_engine::{planner::Maps, run::Run};
use swathe_job::{job::Job, notes::Notes, observer::Observer, summary::Skipped};
use swathe_remote::Remote;
use swathe_sources::source::Source;

pub use self::{
    points::PointInfo,
    raster::{BandStats, RasterInfo},
};

/// What an input holds. Rasters among point clouds count as points.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
#[allow(missing_docs, reason = "each variant is named for its kind")]
pub enum Info {
    Points(PointInfo),
    Raster(RasterInfo),
}

/// What is known of points and rasters alike.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Dataset {
    /// The horizontal EPSG code, if the file states one or its definition fits only one.
    pub epsg: Option<u32>,
    /// The CRS as WKT.
    pub crs: Option<String>,
    /// The CRS's name.
    pub crs_name: Option<String>,
    /// The unit of x and y, if it is declared.
    pub xy_unit: Option<String>,
    /// The metres in that unit, unless it is an angle.
    pub xy_metres: Option<f64>,
    /// The unit of z, if it is declared.
    pub z_unit: Option<String>,
    /// The unit that z is taken to be in, if none is declared. The reader argument `z_unit` corrects it.
    pub assumed_z_unit: Option<String>,
    /// The metres in the unit of z, declared or assumed.
    pub z_metres: Option<f64>,
    /// Whether any file's z is called a depth, with nothing to say which way it grows. The reader argument `z_positive` says.
    pub z_direction_unclear: bool,
    /// The datum of z, if it is declared.
    pub vertical_datum: Option<String>,
    /// The number of files.
    pub files: u64,
    /// Such as `LAZ 1.4`.
    pub format: Option<String>,
    /// The name of the reader that took it.
    pub reader: Option<String>,
    /// Files passed over under `ignoreFailures`.
    pub skipped: Vec<Skipped>,
    /// Oddities that do not stop it being read.
    pub warnings: Vec<String>,
    /// The warnings that name a setting, with their remedies as data.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub advice: Vec<Warning>,
}

/// Describes the inputs of `job`. It decodes them if `scan` is set, or if the job asks what metadata cannot tell.
/// Points that are decoded go through `maps`, which apply the inputs' own hooks.
pub async fn info<H: Host>(
    host: &H,
    job: &Job,
    maps: &Maps,
    scan: bool,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Info> {
    let host = &Remote::new(host, job)?;
    host.check_config().await?;
    let run = out_of_line(Run::open(host, job, observer)).await?;
    if run.sources.iter().all(|source| source.reader.raster().is_some()) {
        deferred(|| raster::info(host, run, scan, observer)).await.map(Info::Raster)
    } else {
        out_of_line(points::info(host, run, maps, scan, observer)).await.map(Info::Points)
    }
}

impl Info {
    /// The properties that points and rasters both have.
    pub fn dataset(&self) -> &Dataset {
        let (Self::Points(PointInfo { dataset, .. }) | Self::Raster(RasterInfo { dataset, .. })) = self;
        dataset
    }
}

/// Lets `info.epsg` be written as it is in JSON.
impl std::ops::Deref for PointInfo {
    type Target = Dataset;

    fn deref(&self) -> &Dataset {
        &self.dataset
    }
}

impl std::ops::Deref for RasterInfo {
    type Target = Dataset;

    fn deref(&self) -> &Dataset {
        &self.dataset
    }
}

impl Dataset {
    fn of(sources: &[Source]) -> Self {
        let crs =
            sources[0].crs().filter(|_| sources[1..].iter().all(|other| other.has_same_crs(&sources[0])));
        let heights = &sources[0].declared.heights;
        let is_corrected = *heights != sources[0].metadata().declared.heights;
        Self {
            epsg: crs.and_then(|crs| crs.likely_epsg()),
            crs: crs.and_then(|crs| if is_corrected { crs.with_heights(heights).wkt() } else { crs.wkt() }),
            crs_name: crs.map(|crs| crs.name().to_owned()),
            xy_unit: shared(sources, |source| match source.crs() {
                Some(crs) if crs.is_geographic() => Some("degree".to_owned()),
                _ => Some(source.declared.horizontal_unit.clone()?.name),
            }),
            z_unit: shared(sources, |source| Some(source.declared.heights.unit.clone()?.name)),
            xy_metres: shared(sources, |source| Some(source.declared.horizontal_unit.as_ref()?.metres)),
            assumed_z_unit: shared(sources, |source| {
                source.declared.heights.unit.is_none().then(|| source.z_unit().name)
            }),
            z_metres: shared(sources, |source| Some(source.z_unit().metres)),
            z_direction_unclear: sources
                .iter()
                .any(|source| source.declared.direction() == Direction::Unclear),
            vertical_datum: shared(sources, |source| {
                source.declared.heights.datum.as_ref().map(ToString::to_string)
            }),
            files: sources.len() as u64,
            format: shared(sources, |source| Some(source.metadata().format.clone())),
            reader: shared(sources, |source| Some(source.format.name().to_string())),
            skipped: Vec::new(),
            warnings: Vec::new(),
            advice: Vec::new(),
        }
    }

    fn with_notes(self, notes: Notes) -> Self {
        Self { warnings: notes.warnings(), advice: notes.advice(), skipped: notes.skipped, ..self }
    }
}

/// The value of `property`, if it is the same for every source.
fn shared<T: PartialEq>(sources: &[Source], property: impl Fn(&Source) -> Option<T>) -> Option<T> {
    property(&sources[0])
        .filter(|first| sources[1..].iter().all(|other| property(other).as_ref() == Some(first)))
}
