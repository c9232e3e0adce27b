//! The polygons that a fill is kept within.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling};
use swathe_engine::polygon_file::PolygonFile;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FillLimit {
    /// Fills only the cells whose centres are within these polygons: a vector file, or the text of a GeoJSON object.
    #[schemars(extend("x-role" = "file"))]
    pub fill_within: Option<String>,
    /// Their CRS, in place of any that they declare. With neither, numbers that fit longitude and latitude are EPSG:4326 and larger ones are the DEM's own.
    #[schemars(extend("x-role" = "crs"))]
    pub fill_within_srs: Option<Spelling>,
    /// Their layer, in a file that has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fill_within_layer: Option<Spelling>,
    /// Takes only those that pass a condition in SQL, such as `name = 'Lagoa'`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fill_within_where: Option<String>,
}

impl FillLimit {
    pub fn file(&self) -> Result<Option<PolygonFile>> {
        let file = |path| PolygonFile::new("fill_within", path, self.fill_within_srs.as_ref());
        let file = self.fill_within.clone().map(file).transpose()?;
        Ok(file.map(|file| file.choosing(self.fill_within_layer.clone(), self.fill_within_where.clone())))
    }
}
