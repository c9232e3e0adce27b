//! The public CRS type and the spellings that users may give.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, Result, fail};

use crate::definition::{CrsKind, Definition};
use crate::geodetic::Geodetic;
use crate::names::simplified;
use crate::{GeoKeys, Heights, Unit, VerticalDatum, keys, proj_string, registry, wkt};

/// The equal-area world maps that users know by ESRI's codes, since EPSG has none for them.
const WORLD_MAPS: [(&str, &str, &str); 4] = [
    ("esri:54008", "World_Sinusoidal", "+proj=sinu"),
    ("esri:54009", "World_Mollweide", "+proj=moll"),
    ("esri:54017", "World_Behrmann", "+proj=cea +lat_ts=30"),
    ("esri:54034", "World_Cylindrical_Equal_Area", "+proj=cea"),
];

/// A coordinate reference system. It is cheap to clone, and deserialising it looks nothing up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Crs(Arc<CrsParts>);

#[derive(Debug, Serialize, Deserialize)]
struct CrsParts {
    horizontal: Definition,
    heights: Heights,
    /// The WKT that the CRS was read from.
    wkt: Option<String>,
}

impl Crs {
    pub(crate) fn new(horizontal: Definition, heights: Heights, wkt: Option<&str>) -> Self {
        Self(Arc::new(CrsParts { horizontal, heights, wkt: wkt.map(String::from) }))
    }

    /// Longitude and latitude on WGS 84, EPSG:4326.
    pub fn wgs84() -> Self {
        let kind = CrsKind::Geographic(Geodetic::wgs84());
        Self::new(Definition { name: "WGS 84".into(), epsg: Some(4326), kind }, Heights::default(), None)
    }

    /// The CRS with this EPSG code.
    pub fn from_epsg(code: u32) -> Result<Self> {
        if code == 4326 {
            return Ok(Self::wgs84());
        }
        match registry::crs(code) {
            Some((horizontal, heights)) => Ok(Self::new(horizontal, heights, None)),
            None if registry::vertical(code).is_some() => {
                fail!(
                    Crs,
                    "EPSG:{code} is a vertical CRS; put a horizontal one before it, as in EPSG:6339+{code}"
                )
            }
            None => fail!(Crs, "EPSG:{code} is unknown, or uses a projection that Swathe lacks"),
        }
    }

    /// Reads `EPSG:2154`, `2154`, `EPSG:6339+5703`, an OGC URN or URL, WKT of any dialect, PROJJSON or a
    /// PROJ string.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}'));
        if text.len() > wkt::MAX_LENGTH {
            fail!(Crs, "a CRS of {} bytes is too long", text.len());
        }
        let is_json = text.starts_with('{');
        if is_json || text.ends_with([']', ')']) {
            let reading = if is_json { wkt::read_projjson(text) } else { wkt::read(text) };
            let missing = || Err(ErrorCode::Crs.error("the definition has no horizontal CRS"));
            let horizontal = reading.horizontal.unwrap_or_else(missing)?;
            return Ok(Self::new(horizontal, reading.heights, (!is_json).then_some(text)));
        }
        let lower = text.to_ascii_lowercase();
        if lower.contains("proj=") {
            let (horizontal, heights) = proj_string::read(text)?;
            return Ok(Self::new(horizontal, heights, None));
        }
        if let Some((_, name, terms)) = WORLD_MAPS.iter().find(|(code, ..)| *code == lower) {
            let (horizontal, heights) = proj_string::read(terms)?;
            return Ok(Self::new(Definition { name: (*name).into(), ..horizontal }, heights, None));
        }
        // Globato puts a datum's name after the `+`, or one of its own codes.
        if let Some((horizontal, name)) = lower.rsplit_once('+')
            && let Some(horizontal) =
                code(horizontal.trim()).filter(|_| code(name.trim()).is_none() || tidal(name).is_some())
        {
            let horizontal = Self::from_epsg(horizontal)?;
            return Ok(horizontal
                .with_heights(&Heights::parse(&text[text.len() - name.len()..], Some(&horizontal))?));
        }
        match codes(&lower).as_deref() {
            Some(&[code]) => Self::from_epsg(code),
            Some(&[horizontal, vertical]) => match registry::vertical(vertical) {
                Some(heights) => Ok(Self::from_epsg(horizontal)?.with_heights(&heights)),
                None => fail!(Crs, "EPSG:{vertical} is not a known vertical CRS"),
            },
            _ => {
                let start: String = text.chars().take(60).collect();
                fail!(Crs, "`{start}` is not a CRS; give a code such as EPSG:2154, WKT or a PROJ string")
            }
        }
    }

    /// The EPSG code of the horizontal part, if it was stated or the definition equals that code's.
    pub fn epsg(&self) -> Option<u32> {
        self.0.horizontal.epsg
    }

    /// The [`epsg`](Self::epsg) code or, if the datum is unidentified, the only code with the same projection, unit and
    /// ellipsoid. That guess is good enough to describe the CRS, but not to choose a datum shift.
    pub fn likely_epsg(&self) -> Option<u32> {
        self.epsg().or_else(|| registry::sole_lookalike(&self.0.horizontal.kind))
    }

    /// The name of the horizontal part.
    pub fn name(&self) -> &str {
        &self.0.horizontal.name
    }

    /// The WKT that the CRS was read from, or else generated WKT1. None for the few CRSs known only by their code.
    pub fn wkt(&self) -> Option<String> {
        self.0.wkt.clone().or_else(|| wkt::write(&self.0.horizontal, &self.0.heights))
    }

    /// The horizontal part as PROJJSON. None for the rarer projections.
    pub fn projjson(&self) -> Option<serde_json::Value> {
        wkt::write_projjson(&self.0.horizontal)
    }

    /// Whether x and y are longitude and latitude.
    pub fn is_geographic(&self) -> bool {
        self.0.horizontal.kind.is_geographic()
    }

    /// Whether the projection suits only a part of the world, so that its data cannot wrap around the globe.
    pub fn is_regional(&self) -> bool {
        matches!(&self.0.horizontal.kind, CrsKind::Projected(_, projection, _) if projection.method.is_regional())
    }

    /// Whether x, y and z are measured from the earth's centre, so that z is no height.
    pub fn is_geocentric(&self) -> bool {
        matches!(self.0.horizontal.kind, CrsKind::Geocentric(_))
    }

    /// The unit of x and y, unless they are angles or it is not known.
    pub fn linear_unit(&self) -> Option<Unit> {
        self.0.horizontal.kind.unit()
    }

    /// Whether x and y mean the same in both: they have one code, or equal definitions.
    pub fn same_horizontal(&self, other: &Crs) -> bool {
        self.0.horizontal.same_as(&other.0.horizontal)
    }

    /// The vertical part of a compound definition.
    pub fn heights(&self) -> Heights {
        self.0.heights.clone()
    }

    /// The same horizontal CRS with a different vertical part, which [`Self::wkt`] then includes.
    #[must_use]
    pub fn with_heights(&self, heights: &Heights) -> Self {
        if *heights == self.0.heights {
            return self.clone();
        }
        Self::new(self.0.horizontal.clone(), heights.clone(), None)
    }

    /// The keys of a GeoTIFF in this CRS whose pixels are areas and whose values are `heights`.
    pub fn to_geo_keys(&self, heights: &Heights) -> Result<GeoKeys> {
        keys::write(&self.0.horizontal, heights)
    }

    pub(crate) fn definition(&self) -> &Definition {
        &self.0.horizontal
    }
}

impl Heights {
    /// Reads a vertical CRS's EPSG code, which gives a unit too, or a datum's name, such as `NAVD88`, `MLLW` or
    /// `ellipsoid`. The last means the ellipsoid of `horizontal`, or of WGS 84 if that is not given.
    pub fn parse(text: &str, horizontal: Option<&Crs>) -> Result<Self> {
        if let Some(datum) = tidal(text) {
            return Ok(Self { unit: None, datum: Some(datum) });
        }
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
}

/// A datum of the sea by the name that Globato gives it, such as `vdatum:mllw`, `global:mss` or `9003`.
fn tidal(text: &str) -> Option<VerticalDatum> {
    let name = match &*text.trim().to_lowercase() {
        "global:lat" | "9001" => "global LAT".to_owned(),
        "global:hat" | "9002" => "global HAT".to_owned(),
        "global:mss" | "9003" => "global MSS".to_owned(),
        text => match text.strip_prefix("vdatum:").unwrap_or(text) {
            name @ ("mllw" | "mlw" | "mhw" | "mhhw" | "msl" | "mtl" | "dtl") => name.to_ascii_uppercase(),
            _ => return None,
        },
    };
    VerticalDatum::from_name(&name)
}

/// The EPSG codes in a lower-case identifier.
fn codes(text: &str) -> Option<Vec<u32>> {
    let list = text.strip_prefix("urn:ogc:def:crs,").unwrap_or(text).trim_start_matches("+init=");
    list.split(['+', ',']).map(|identifier| code(identifier.trim())).collect()
}

fn code(identifier: &str) -> Option<u32> {
    let words: Vec<&str> = identifier.split([':', '/', ' ']).filter(|word| !word.is_empty()).collect();
    let authority_onward =
        words.iter().rposition(|word| *word == "crs").map_or(&words[..], |at| &words[at + 1..]);
    match authority_onward {
        ["wgs84" | "crs84" | "84"] | ["wgs", "84"] | ["ogc", .., "crs84"] if identifier != "84" => Some(4326),
        [number] if words.len() == 1 => number.parse().ok(),
        ["epsg", number] => number.parse().ok(),
        // In a URN or URL the registry's version comes between.
        ["epsg", _, number] if words.len() > 3 => number.parse().ok(),
        _ => None,
    }
}

impl fmt::Display for Crs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.epsg() {
            Some(code) => write!(f, "EPSG:{code}"),
            None => f.write_str(self.name()),
        }
    }
}
