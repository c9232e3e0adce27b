//! Identifying datums and CRSs, from a name or a definition, in the EPSG registry.

use crate::definition::{CrsKind, Definition};
use crate::geodetic::Geodetic;
use crate::heights::Sense;
use crate::names::{is_placeholder, simplified};
use crate::{VerticalDatum, registry};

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

impl Definition {
    /// Builds a definition that states no EPSG code. It gets a code if exactly one registry entry equals it, or if
    /// several do and one of them has the same name.
    pub fn identified(name: &str, kind: CrsKind) -> Self {
        let mut matches = registry::equivalents(&kind);
        if matches.len() > 1 {
            matches.retain(|known| simplified(&known.name) == simplified(name));
        }
        match matches.pop().filter(|_| matches.is_empty()) {
            Some(known) => Self { kind: kind.completed_by(&known.kind), ..known },
            None => Self::without_code(name, kind),
        }
    }

    /// Builds a definition that states an EPSG code. The code is dropped if the registry's entry for it differs.
    pub fn stated(name: &str, kind: CrsKind, code: u32, warnings: &mut Vec<String>) -> Self {
        let Some((known, _)) = registry::crs(code) else {
            return Self { name: name.into(), epsg: Some(code), kind };
        };
        let completed = kind.completed_by(&known.kind);
        if completed.same_as(&known.kind) {
            return Self { kind: completed, ..known };
        }
        if matches!(known.kind, CrsKind::Opaque { .. }) {
            return known;
        }
        warnings.push(format!(
            "the CRS is labelled EPSG:{code} but its unit, datum or parameters differ from that code's; \
             the definition is used and the code is not"
        ));
        Self::without_code(name, kind)
    }
}

impl Geodetic {
    /// The registry's datum of this name, in the EPSG, GDAL or ESRI spelling.
    pub fn named(name: &str) -> Option<Self> {
        let bare = ["D_", "GCS_"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
        let bare = bare.trim_end_matches("ensemble");
        match bare {
            // The registry ignores punctuation, so it cannot tell CH1903 from CH1903+.
            "CH1903" => return registry::datum(6149),
            // ESRI's name for the datum of Lambert-93, which the registry lacks.
            "RGF_1993" => return registry::datum(6171),
            _ => {}
        }
        [name, bare, &format!("D_{bare}"), &format!("{bare} ensemble")]
            .into_iter()
            .find_map(registry::datum_named)
    }
}

impl VerticalDatum {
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
}
