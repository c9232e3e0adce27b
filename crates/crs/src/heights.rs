//! The unit and vertical datum of z.

use std::fmt;

use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};

use crate::{Crs, Unit, is_placeholder, registry, simplified};

/// Prefixes of datum names that the registry's vertical CRS names do not cover, each with a CRS on that datum.
const ALIASES: &[(&str, u32)] = &[
    ("navd88", 5703),
    ("navd1988", 5703),
    ("northamericanverticaldatum1988", 5703),
    ("northamericanverticaldatumof1988", 5703),
    ("ngvd29", 7968),
    ("ngvd1929", 7968),
    ("nationalgeodeticverticaldatum1929", 7968),
    ("nationalgeodeticverticaldatumof1929", 7968),
    ("canadiangeodeticverticaldatumof1928", 5713),
    ("egm96", 5773),
    ("egm2008", 3855),
    ("ign69", 5720),
    ("nivellementgeneraldelafranceign69", 5720),
    ("normaalamsterdamspeil", 5709),
    ("meanlowerlowwater", 5866),
    ("meanhigherhighwater", 5869),
    ("meansealevel", 5714),
    ("lowestastronomicaltide", 5861),
];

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
    /// Reads a vertical CRS's EPSG code, which gives a unit too, or a datum's name, such as `NAVD88`, `MLLW` or
    /// `ellipsoid`. The last means the ellipsoid of `horizontal`, or of WGS 84 if that is not given.
    pub fn parse(text: &str, horizontal: Option<&Crs>) -> Result<Self> {
        let by_code = |code| registry::vertical(code).or_else(|| Some(registry::crs(code)?.1));
        let found = match text.rsplit([':', '+', '/']).next().unwrap_or(text).trim().parse() {
            Ok(code) => by_code(code).unwrap_or_default(),
            Err(_) if simplified(text).starts_with("ellipsoid") => {
                let crs = horizontal.cloned().unwrap_or_else(Crs::wgs84);
                let geodetic = crs.definition().kind.geodetic();
                Self {
                    unit: None,
                    datum: geodetic.map(|own| VerticalDatum::ellipsoid_of(&own.name, own.datum)),
                }
            }
            Err(_) => {
                Self { unit: None, datum: VerticalDatum::from_name(text).filter(|own| own.code.is_some()) }
            }
        };
        if found.datum.is_none() {
            fail!(
                Crs,
                "`{text}` is not a known vertical CRS or datum; give a code such as EPSG:5703, or a name such as \
                 NAVD88, EGM2008, MLLW, MSL or ellipsoid"
            );
        }
        Ok(found)
    }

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

    /// The datum that a name such as "NAVD88 height - Geoid12B (m)" stands for; none for "unknown".
    pub fn from_name(name: &str) -> Option<Self> {
        let datum = Self::labelled(name, None);
        if is_placeholder(&datum.name) {
            return None;
        }
        let (whole, stem) = (simplified(name), simplified(&datum.name));
        let alias = ALIASES.iter().find(|alias| whole.starts_with(alias.0));
        let known = match alias {
            Some(alias) => registry::vertical(alias.1).and_then(|heights| heights.datum),
            None => registry::vertical_datums().find(|known| simplified(&known.name) == stem),
        };
        let sense = datum.sense;
        Some(Self { sense, ..known.unwrap_or(datum) })
    }

    pub(crate) fn from_code(code: u32) -> Option<Self> {
        let known = registry::vertical_datums().find(|known| known.code == Some(code))?;
        Some(Self { sense: Sense::Height, ..known })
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
    pub(crate) fn vertical_code(&self) -> Option<u32> {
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
