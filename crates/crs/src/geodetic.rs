//! The earth model under a CRS: datum, ellipsoid and prime meridian.

use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};

use crate::names::{is_placeholder, simplified};

pub const WGS84_DATUM: u32 = 6326;
pub const ETRS89_DATUM: u32 = 6258;
pub const PARIS: f64 = 2.337_229_17;
const FERRO: f64 = -17.0 - 40.0 / 60.0;
const JAKARTA: f64 = 106.807_719_444_444_44;

/// Datums whose prime meridian is not Greenwich, which `proj-core` does not record. Each row has the datum's code, the
/// meridian in degrees east, and the code of the Greenwich-based twin (or the same code if there is none).
const MERIDIANS: &[(u32, f64, u32)] = &[
    (1055, FERRO, 1052),
    (1188, FERRO, 1188),
    (1189, FERRO, 1189),
    (6801, 7.439_583_333_333_333, 6149),
    (6802, -74.080_916_666_666_67, 6218),
    (6803, -9.131_906_111_111_11, 6207),
    (6804, JAKARTA, 6257),
    (6805, FERRO, 6312),
    (6806, 12.452_333_333_333_33, 6265),
    (6807, PARIS, 6275),
    (6808, JAKARTA, 6280),
    (6809, 4.367_975, 6215),
    (6810, PARIS, 6297),
    (6811, PARIS, 6304),
    (6813, JAKARTA, 6211),
    (6814, 18.058_277_777_777_78, 6308),
    (6815, 23.716_337_5, 6120),
    (6816, PARIS, 6223),
    (6817, 10.722_916_666_666_67, 6273),
    (6818, FERRO, 6156),
    (6819, PARIS, 6307),
    (6820, JAKARTA, 6613),
    (6821, PARIS, 6671),
    (6901, 2.337_208_333_333_333, 6901),
    (6902, PARIS, 6902),
    (6903, -3.687_375, 6903),
    (6904, -9.131_906_111_111_11, 6666),
];

/// EPSG code, name, PROJ's name, semi-major axis and inverse flattening.
const ELLIPSOIDS: &[(u16, &str, &str, f64, f64)] = &[
    (7030, "WGS 84", "WGS84", 6_378_137.0, 298.257_223_563),
    (7019, "GRS 1980", "GRS80", 6_378_137.0, 298.257_222_101),
    (7001, "Airy 1830", "airy", 6_377_563.396, 299.324_964_6),
    (7002, "Airy Modified 1849", "mod_airy", 6_377_340.189, 299.324_964_6),
    (7003, "Australian National Spheroid", "aust_SA", 6_378_160.0, 298.25),
    (7004, "Bessel 1841", "bessel", 6_377_397.155, 299.152_812_8),
    (7008, "Clarke 1866", "clrk66", 6_378_206.4, 294.978_698_213_898),
    (7011, "Clarke 1880 (IGN)", "clrk80ign", 6_378_249.2, 293.466_021_293_627),
    (7022, "International 1924", "intl", 6_378_388.0, 297.0),
    (7024, "Krassowsky 1940", "krass", 6_378_245.0, 298.3),
    (7036, "GRS 1967", "GRS67", 6_378_160.0, 298.247_167_427),
    (7043, "WGS 72", "WGS72", 6_378_135.0, 298.26),
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ellipsoid {
    pub semi_major: f64,
    /// Zero for a sphere.
    pub inverse_flattening: f64,
}

impl Ellipsoid {
    pub const WGS84: Self = Self { semi_major: ELLIPSOIDS[0].3, inverse_flattening: ELLIPSOIDS[0].4 };

    pub fn new(semi_major: f64, inverse_flattening: f64) -> Result<Self> {
        let flattening_is_sound = inverse_flattening == 0.0 || (10.0..1e12).contains(&inverse_flattening);
        if !(1e3..1e9).contains(&semi_major) || !flattening_is_sound {
            fail!(Crs, "no ellipsoid has axis {semi_major} m and inverse flattening {inverse_flattening}");
        }
        Ok(Self { semi_major, inverse_flattening })
    }

    pub fn from_axes(major: f64, minor: f64) -> Result<Self> {
        Self::new(major, if major == minor { 0.0 } else { major / (major - minor) })
    }

    pub fn from_code(code: u16) -> Option<Self> {
        ELLIPSOIDS.iter().find(|known| known.0 == code).and_then(|known| Self::new(known.3, known.4).ok())
    }

    pub fn from_proj_name(name: &str) -> Option<Self> {
        Self::from_code(ELLIPSOIDS.iter().find(|known| known.2.eq_ignore_ascii_case(name))?.0)
    }

    pub fn name(self) -> &'static str {
        let found = ELLIPSOIDS
            .iter()
            .find(|known| known.3 == self.semi_major && (known.4 - self.inverse_flattening).abs() < 1e-7);
        found.map_or("unnamed", |known| known.1)
    }

    /// Whether both axes agree to a centimetre, as those of GRS 1980 and WGS 84 do.
    pub fn matches(self, other: Self) -> bool {
        (self.semi_major - other.semi_major).abs() < 0.01
            && (self.semi_minor() - other.semi_minor()).abs() < 0.01
    }

    pub fn flattening(self) -> f64 {
        if self.inverse_flattening == 0.0 { 0.0 } else { 1.0 / self.inverse_flattening }
    }

    fn semi_minor(self) -> f64 {
        self.semi_major * (1.0 - self.flattening())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Geodetic {
    /// The geographic CRS's name if it came from the registry, or else the datum's name.
    pub name: String,
    /// The EPSG code of the geographic CRS.
    pub crs: Option<u32>,
    /// The EPSG code of the datum.
    pub datum: Option<u32>,
    pub ellipsoid: Ellipsoid,
    /// The prime meridian, in degrees east of Greenwich.
    pub meridian: f64,
    /// The TOWGS84 shift that the definition states: metres, arc-seconds (position vector) and parts per million.
    pub to_wgs84: Option<[f64; 7]>,
}

impl Geodetic {
    pub fn wgs84() -> Self {
        Self { crs: Some(4326), ..Self::on_datum("WGS 84", WGS84_DATUM, Ellipsoid::WGS84) }
    }

    pub fn on_datum(name: &str, datum: u32, ellipsoid: Ellipsoid) -> Self {
        let meridian = MERIDIANS.iter().find(|row| row.0 == datum).map_or(0.0, |row| row.1);
        Self { datum: Some(datum), meridian, ..Self::unidentified(name, ellipsoid) }
    }

    pub fn unidentified(name: &str, ellipsoid: Ellipsoid) -> Self {
        let name = if is_placeholder(name) { "unknown" } else { name };
        Self { name: name.into(), crs: None, datum: None, ellipsoid, meridian: 0.0, to_wgs84: None }
    }

    /// Whether a position has the same longitude and latitude in both.
    pub fn same_as(&self, other: &Self) -> bool {
        self.same_frame(other) && (self.meridian - other.meridian).abs() < 1e-8
    }

    /// Whether both are the same apart from the prime meridian.
    pub fn same_frame(&self, other: &Self) -> bool {
        match (self.greenwich_datum(), other.greenwich_datum()) {
            (None, None) => {
                self.ellipsoid.matches(other.ellipsoid)
                    && self.to_wgs84 == other.to_wgs84
                    && (self.to_wgs84.is_some() || simplified(&self.name) == simplified(&other.name))
            }
            (ours, theirs) => ours == theirs,
        }
    }

    /// The datum under which the registry lists this one's shifts.
    pub fn greenwich_datum(&self) -> Option<u32> {
        self.datum.map(|datum| MERIDIANS.iter().find(|row| row.0 == datum).map_or(datum, |row| row.2))
    }
}

/// Reads the three or seven numbers of a shift to WGS 84.
pub fn shift_parameters(numbers: &[f64]) -> Result<[f64; 7]> {
    if !matches!(numbers.len(), 3 | 7) || !numbers.iter().all(|number| number.abs() < 1e5) {
        fail!(Crs, "a shift to WGS 84 needs 3 or 7 numbers of plausible size");
    }
    Ok(std::array::from_fn(|index| numbers.get(index).copied().unwrap_or(0.0)))
}

/// Wraps a longitude into -180 to 180. Values already in that range are returned exactly.
pub fn wrapped(degrees: f64) -> f64 {
    if degrees.abs() <= 180.0 { degrees } else { degrees - 360.0 * (degrees / 360.0).round() }
}
