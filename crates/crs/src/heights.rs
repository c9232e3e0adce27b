//! The unit and vertical datum of z.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Unit;
use crate::names::simplified;

/// EPSG's datum for an unspecified low water, and the specific low-water datums, from LAT to MLW.
const LOW_WATER: u32 = 1093;
const LOW_WATERS: [u32; 7] = [1080, 1083, 1085, 1086, 1087, 1089, 1091];

/// The unit and datum of z, as far as they are declared.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Heights {
    /// The unit of z.
    pub unit: Option<Unit>,
    /// The surface that z is measured from.
    pub datum: Option<VerticalDatum>,
}

/// A surface that heights are measured from, whatever their unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VerticalDatum {
    pub(crate) name: String,
    /// The EPSG code of the vertical datum, or of the geodetic datum for heights above an ellipsoid.
    pub(crate) code: Option<u32>,
    pub(crate) sense: Sense,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Sense {
    Height,
    Depth,
    AboveEllipsoid,
}

impl Heights {
    /// Whether the datum says that z grows downward.
    pub fn are_depths(&self) -> bool {
        self.datum.as_ref().is_some_and(VerticalDatum::is_depth)
    }
}

impl VerticalDatum {
    /// Whether z means the same in both, apart from its unit. Depths never match heights.
    pub fn same_as(&self, other: &VerticalDatum) -> bool {
        let same_surface = match (self.code, other.code) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => simplified(&self.name) == simplified(&other.name),
        };
        same_surface && self.sense == other.sense
    }

    /// Whether this is EPSG's unspecified "low water".
    pub fn is_generic(&self) -> bool {
        self.vertical_code() == Some(LOW_WATER)
    }

    /// Whether this is the unspecified low water, and `other` is a specific one.
    pub fn includes(&self, other: &VerticalDatum) -> bool {
        self.is_generic()
            && self.sense == other.sense
            && other.code.is_some_and(|code| LOW_WATERS.contains(&code))
    }

    /// Whether this is one of Globato's `global:` surfaces, which come from models of the sea and have no code.
    pub fn is_global_model(&self) -> bool {
        self.code.is_none() && self.name.starts_with("global ")
    }

    /// Whether z grows downward.
    pub fn is_depth(&self) -> bool {
        self.sense == Sense::Depth
    }

    /// Whether z is measured from an ellipsoid, which lies up to 100 m from sea level.
    pub fn is_ellipsoid(&self) -> bool {
        self.sense == Sense::AboveEllipsoid
    }

    /// The same surface, with z growing downward if `is_depth` and upward if not.
    #[must_use]
    pub fn as_depth(self, is_depth: bool) -> Self {
        match self.sense {
            Sense::AboveEllipsoid => self,
            _ => Self { sense: if is_depth { Sense::Depth } else { Sense::Height }, ..self },
        }
    }

    /// The datum of the vertical CRS called `crs_name`. Such a name ends in "height" or "depth", and often a unit.
    pub(crate) fn labelled(crs_name: &str, code: Option<u32>) -> Self {
        let spaced = crs_name.replace('_', " ");
        let lower = spaced.to_ascii_lowercase();
        let endings = [" height", " depth", " (m)", " (met", " (ft", " (feet", " (us"];
        let end = endings.iter().filter_map(|ending| lower.find(ending)).min().unwrap_or(spaced.len());
        let sense = match (lower.contains("depth"), lower.contains("ellipsoid")) {
            (true, _) => Sense::Depth,
            (_, true) => Sense::AboveEllipsoid,
            _ => Sense::Height,
        };
        Self { name: spaced[..end].trim().into(), code, sense }
    }

    pub(crate) fn ellipsoid_of(geodetic_name: &str, code: Option<u32>) -> Self {
        Self { name: format!("{geodetic_name} ellipsoid"), code, sense: Sense::AboveEllipsoid }
    }

    /// The EPSG code, unless it is a geodetic datum's code that stands for ellipsoidal heights.
    pub fn vertical_code(&self) -> Option<u32> {
        self.code.filter(|_| self.sense != Sense::AboveEllipsoid)
    }

    /// A name for a vertical CRS on this datum that [`Self::from_name`] reads back.
    pub(crate) fn crs_name(&self) -> String {
        format!("{} {}", self.name, if self.is_depth() { "depth" } else { "height" })
    }
}

impl fmt::Display for VerticalDatum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, if self.is_depth() { " depth" } else { "" })
    }
}
