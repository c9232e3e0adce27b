//! Questions that programs can ask about a CRS, without any data.

use schemars::JsonSchema;
use serde::Serialize;
use swathe_core::Result;
use swathe_crs::{Crs, Ground};

/// A coordinate reference system.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct CrsInfo {
    /// The horizontal EPSG code, if there is one.
    pub epsg: Option<u32>,
    /// The name, such as `WGS 84 / UTM zone 10N`.
    pub name: String,
    /// The unit of x and y, such as `metre`, `US survey foot` or `degree`.
    pub xy_unit: Option<String>,
    /// The length of that unit in metres, unless it is an angle.
    pub xy_metres: Option<f64>,
    /// The distance in x after which the map repeats: 360 in degrees, and the equator's length on a Mercator map.
    pub period: Option<f64>,
}

impl CrsInfo {
    fn of(crs: &Crs) -> Self {
        let unit = crs.linear_unit();
        Self {
            epsg: crs.epsg(),
            name: crs.name().into(),
            xy_metres: unit.as_ref().map(|unit| unit.metres),
            xy_unit: if crs.is_geographic() { Some("degree".into()) } else { unit.map(|unit| unit.name) },
            period: crs.period(),
        }
    }
}

/// The name and unit of a CRS, in any spelling that `crs` takes.
pub fn crs_info(crs: &str) -> Result<CrsInfo> {
    Ok(CrsInfo::of(&Crs::parse(crs)?))
}

/// The CRS that `text` defines, or else the first `limit` whose names contain all of its words, best first.
pub fn search_crs(text: &str, limit: usize) -> Vec<CrsInfo> {
    swathe_crs::search(text).iter().take(limit).map(CrsInfo::of).collect()
}

/// The metres from each position to the next, along the geodesic on the CRS's ellipsoid. A length is None if either end
/// is outside the CRS's domain.
pub fn ground_lengths(crs: &str, line: &[[f64; 2]]) -> Result<Vec<Option<f64>>> {
    let ground = Ground::new(&Crs::parse(crs)?)?;
    Ok(line.windows(2).map(|ends| ground.length(ends[0], ends[1])).collect())
}
