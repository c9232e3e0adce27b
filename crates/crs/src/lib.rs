//! Coordinate reference systems: reading them from codes, text and GeoTIFF keys, writing them, and
//! moving points between them.
//!
//! Coordinates are always x = easting or longitude and y = northing or latitude, with angles in degrees,
//! whatever axis order a definition declares.
//!
//! ```
//! use swathe_crs::{Crs, Reprojection};
//!
//! let lambert = Crs::parse("EPSG:2154")?;
//! let transform = Reprojection::new(&lambert, &Crs::wgs84())?.near(700_000.0, 6_600_000.0)?;
//! let [longitude, latitude] = transform.point(700_000.0, 6_600_000.0).unwrap();
//! assert!((longitude - 3.0).abs() < 1e-9 && (latitude - 46.5).abs() < 1e-9);
//! # Ok::<(), swathe_core::Error>(())
//! ```

mod crs;
mod declared;
mod definition;
mod equal_area;
mod frame;
mod geodetic;
mod heights;
mod identify;
mod keys;
mod names;
mod proj_adapter;
mod proj_string;
mod projection;
mod registry;
mod search;
mod shift;
mod transform;
mod unit;
mod wkt;

pub use crs::Crs;
pub use declared::{Declared, Direction};
pub use heights::{Heights, VerticalDatum};
pub use keys::GeoKeys;
pub use search::search;
pub use transform::{Ground, MapScale, Reprojection, Transform, metres_per_unit};
pub use unit::Unit;
