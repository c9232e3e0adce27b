//! One source of a zonal job.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Arguments, ErrorCode, Result, counted};
use swathe_formats::raster::Raster;
use swathe_sources::{input::Settings, opening::SettingsByFile, source::Source};

/// A raster and the STAC item that it came from, or a cloud of points.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ZonalSource {
    /// Its URL or path.
    pub url: String,
    /// `item_id`, `collection`, `datetime`, `start_datetime`, `end_datetime` and `asset`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stac: Option<Arguments>,
    /// The paths and URLs of a cloud of points or of tiles, if there are several. `url` then only says how many.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// What the item says of each band.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) bands: Vec<StatedBand>,
    /// The time of each band, from a NetCDF's time axis. It is read only for `long`, or for all bands.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub times: Vec<Option<String>>,
    /// Reader arguments that replace the job's.
    #[serde(skip)]
    pub settings: Option<Rc<Settings>>,
    /// The name to show in the table, if it is not `url`.
    #[serde(skip)]
    pub name: Option<String>,
}

/// The scale, offset and nodata that a STAC item states for one band.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct StatedBand {
    pub scale: Option<f64>,
    pub offset: Option<f64>,
    pub nodata: Option<f64>,
    /// Whether these values apply to all bands, because the asset lists none.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) all: bool,
}

impl ZonalSource {
    pub fn at(url: String) -> Self {
        Self { url, ..Self::default() }
    }

    /// One source for all of `tiles`.
    pub(crate) fn of_tiles(mut tiles: Vec<Self>) -> Vec<Self> {
        if tiles.len() < 2 {
            return tiles;
        }
        let files: Vec<_> = tiles.iter().map(|tile| tile.url.clone()).collect();
        vec![Self {
            url: counted(files.len() as u64, "tile"),
            files,
            stac: None,
            name: None,
            ..tiles.swap_remove(0)
        }]
    }

    /// The time of a band, counted from 1, or else of the STAC item.
    pub(crate) fn time(&self, band: usize) -> Option<&str> {
        self.times.get(band - 1).and_then(Option::as_deref).or_else(|| self.item_time())
    }

    pub(crate) fn item_time(&self) -> Option<&str> {
        ["datetime", "start_datetime"].iter().find_map(|name| self.stac.as_ref()?.get(*name)?.as_str())
    }

    /// Its paths or URLs.
    pub(crate) fn paths(&self) -> &[String] {
        if self.files.is_empty() { std::slice::from_ref(&self.url) } else { &self.files }
    }

    /// Takes the reader arguments that are meant for this raster.
    pub fn settle(&mut self, settled: &SettingsByFile) {
        self.settings = settled.of(&self.paths()[0]).cloned().or(self.settings.take());
    }

    /// What the item states for a band, counted from 0.
    pub(super) fn stated(&self, band: usize) -> StatedBand {
        self.bands.get(band).or(self.bands.iter().find(|stated| stated.all)).copied().unwrap_or_default()
    }
}

pub fn raster_of(source: &Source) -> Result<&dyn Raster> {
    source.refuse_separation()?;
    source.reader.raster().ok_or_else(|| {
        ErrorCode::Unsupported
            .error("it holds points, not cells; measure points and rasters in separate runs")
    })
}
