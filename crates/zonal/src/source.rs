//! One source of a zonal job.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::Arguments;
use swathe_sources::{input::Settings, opening::SettingsByFile};

/// A raster and the STAC item that it came from, or a cloud of points.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ZonalSource {
    /// Its URL or path.
    pub url: String,
    /// `item_id`, `collection`, `datetime`, `start_datetime`, `end_datetime` and `asset`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stac: Option<Arguments>,
    /// The paths and URLs of a cloud of points, if it has several. `url` then only says how many.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// What the item says of each band.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) bands: Vec<StatedBand>,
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

    /// Its paths or URLs.
    pub(crate) fn paths(&self) -> &[String] {
        if self.files.is_empty() { std::slice::from_ref(&self.url) } else { &self.files }
    }

    /// Takes the reader arguments that are meant for this raster.
    pub fn settle(&mut self, settled: &SettingsByFile) {
        self.settings = settled.of(&self.url).cloned().or(self.settings.take());
    }

    /// What the item states for a band, counted from 0.
    pub(super) fn stated(&self, band: usize) -> StatedBand {
        self.bands.get(band).or(self.bands.iter().find(|stated| stated.all)).copied().unwrap_or_default()
    }
}
