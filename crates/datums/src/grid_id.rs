//! Which grid is meant, wherever its file may be.

use std::fmt;

use serde::{Deserialize, Serialize};
use swathe_job::secrets::shown;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum GridId {
    /// One of PROJ's grids. It has its name on the CDN first, and then any that it had before PROJ 7.
    Published { names: Vec<String>, is_horizontal: bool },
    /// A surface, such as `mllw`, in one of NOAA's VDatum packages.
    Tidal { package: String, surface: String },
    /// DTU's mean sea surface, in metres above the ellipsoid of WGS 84.
    SeaSurface,
    /// The path or URL of a user's separation raster.
    Own(String),
}

impl GridId {
    pub fn is_horizontal(&self) -> bool {
        matches!(self, Self::Published { is_horizontal: true, .. })
    }
}

impl fmt::Display for GridId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Published { names, .. } => f.write_str(&names[0]),
            Self::Tidal { package, surface } => write!(f, "{package}/{surface}.gtx"),
            Self::SeaSurface => f.write_str("DTU25MSS.nc"),
            Self::Own(path) => f.write_str(&shown(path)),
        }
    }
}

/// The names of `grids`, for a message.
pub fn listed<'a>(grids: impl IntoIterator<Item = &'a GridId>) -> String {
    grids.into_iter().map(GridId::to_string).collect::<Vec<_>>().join(", ")
}
