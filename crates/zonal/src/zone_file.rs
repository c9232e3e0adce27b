//! A file of zones for a raster tool, which is read and placed as the areas of zonal statistics are.

use serde_json::Value;
use swathe_core::{Host, Result, Spelling};
use swathe_crs::Crs;
use swathe_formats::raster::Layout;
use swathe_job::options::text_of;
use swathe_raster::zone::ZoneOutline;

use crate::{
    areas::Areas,
    grid::RasterGrid,
    naming::AUTO,
    options::{Measuring, Origin, ZonalOptions, ZonalRules},
    zone::Zone,
};

/// Where the zones are, and how to read them.
pub struct ZoneFile {
    path: String,
    rules: ZonalRules,
}

/// The zones of a file.
pub struct Zones {
    areas: Areas,
    rules: ZonalRules,
}

impl ZoneFile {
    /// `aoi_srs` and `label` are the hook's arguments of those names.
    pub fn new(path: String, aoi_srs: Option<Spelling>, label: Option<String>) -> Result<Self> {
        let measuring = Measuring { label: label.or(Some(AUTO.to_owned())), ..Measuring::default() };
        Ok(Self {
            path,
            rules: ZonalRules::new(
                ZonalOptions { measuring, aoi_srs, ..ZonalOptions::default() },
                Origin::Hook,
            )?,
        })
    }

    /// Takes the hook's `aoi_layer` and `aoi_where`.
    pub fn choosing(mut self, layer: Option<Spelling>, filter: Option<String>) -> Self {
        (self.rules.given.aoi_layer, self.rules.given.aoi_where) = (layer, filter);
        self
    }

    pub async fn read(self, host: &impl Host) -> Result<Zones> {
        Ok(Zones { areas: Areas::read(host, &self.path, &self.rules).await?, rules: self.rules })
    }
}

impl Zones {
    /// Each zone's label, and its outline in the columns and rows of a raster.
    pub fn outlines(&self, layout: &Layout, crs: Option<&Crs>) -> Result<Vec<(Value, ZoneOutline)>> {
        let grid = RasterGrid::new(layout, crs)?;
        let outline = |(index, label): (usize, &Value)| {
            let zone = Zone::new(
                &self.areas.features[index],
                self.areas.crs_of(index).unwrap_or(&grid.crs),
                &self.rules,
            );
            let outline = zone.and_then(|zone| grid.outline(&zone));
            let named = outline.map_err(|error| {
                error.within(format_args!("zone {}", text_of(label))).in_file(&self.areas.name)
            });
            Ok((label.clone(), named?))
        };
        self.areas.labels.iter().enumerate().map(outline).collect()
    }
}
