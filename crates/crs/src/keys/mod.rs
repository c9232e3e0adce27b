//! GeoTIFF keys, as found in TIFF tags and in LAS records.

mod read;
mod state_plane;
mod write;

use serde::{Deserialize, Serialize};

use crate::geodetic::Geodetic;
pub use read::read;
pub use write::write;

const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const CITATION: u16 = 1026;
const GEODETIC_CRS: u16 = 2048;
const GEODETIC_CITATION: u16 = 2049;
const DATUM: u16 = 2050;
const PRIME_MERIDIAN: u16 = 2051;
const ANGULAR_UNIT: u16 = 2054;
const ELLIPSOID: u16 = 2056;
const SEMI_MAJOR_AXIS: u16 = 2057;
const SEMI_MINOR_AXIS: u16 = 2058;
const INVERSE_FLATTENING: u16 = 2059;
const PRIME_MERIDIAN_LONGITUDE: u16 = 2061;
const TO_WGS84: u16 = 2062;
const PROJECTED_CRS: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const CONVERSION: u16 = 3074;
const METHOD: u16 = 3075;
const LINEAR_UNIT: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;
const VERTICAL_CRS: u16 = 4096;
const VERTICAL_CITATION: u16 = 4097;
const VERTICAL_DATUM: u16 = 4098;
const VERTICAL_UNIT: u16 = 4099;

/// For each projection parameter, the keys that may hold it: at the natural origin, at the false origin,
/// and at the centre.
const PARAMETER_KEYS: [&[u16]; 9] = [
    &[3081, 3085, 3089],
    &[3080, 3084, 3088, 3095],
    &[3078],
    &[3079],
    &[3092, 3093],
    &[3082, 3086, 3090],
    &[3083, 3087, 3091],
    &[3094],
    &[3096],
];

const MODEL_PROJECTED: u16 = 1;
const MODEL_GEOGRAPHIC: u16 = 2;
const MODEL_GEOCENTRIC: u16 = 3;
const DEGREE: u16 = 9102;
const USER_DEFINED: u16 = 32767;
const DOUBLES_TAG: u16 = 34736;
const ASCII_TAG: u16 = 34737;

/// Whether this shift to WGS 84 belongs in the keys. With a known datum, a shift of zeros is only filler.
fn is_kept(shift: &[f64], geodetic: &Geodetic) -> bool {
    geodetic.datum.is_none() || shift.iter().any(|&number| number != 0.0)
}

/// The suffix on the name of a known datum that is written without its code.
const WITH_OWN_SHIFT: &str = " with its own shift";

/// The contents of the three GeoTIFF tags.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GeoKeys {
    /// Tag 34735: a header of four numbers, then four for each key.
    pub directory: Vec<u16>,
    /// Tag 34736.
    pub doubles: Vec<f64>,
    /// Tag 34737, without a closing NUL.
    pub ascii: String,
}

impl GeoKeys {
    /// The count and the value or offset of a key that is stored in `tag`.
    fn entry(&self, key: u16, tag: u16) -> Option<(usize, u16)> {
        let (header, entries) = self.directory.as_chunks::<4>().0.split_first()?;
        let entry = entries.iter().take(header[3].into()).find(|entry| entry[0] == key && entry[1] == tag)?;
        Some((entry[2].into(), entry[3]))
    }

    /// A key's whole number. Zero means "undefined".
    fn short(&self, key: u16) -> Option<u16> {
        self.entry(key, 0).map(|entry| entry.1).filter(|&value| value != 0)
    }

    /// A key's EPSG code. Values outside this range are reserved, private or mean "user-defined".
    fn code(&self, key: u16) -> Option<u32> {
        self.short(key).filter(|code| (1024..USER_DEFINED).contains(code)).map(u32::from)
    }

    /// A key's numbers, which are empty if the key points outside the tag.
    fn numbers(&self, key: u16) -> Option<&[f64]> {
        let (count, offset) = self.entry(key, DOUBLES_TAG)?;
        Some(self.doubles.get(offset.into()..usize::from(offset) + count).unwrap_or_default())
    }

    /// A key's number, which is NaN if it is missing from the tag, so that it cannot pass for a default.
    fn number(&self, key: u16) -> Option<f64> {
        self.numbers(key).map(|numbers| numbers.first().copied().unwrap_or(f64::NAN))
    }

    /// A key's text, without the label and further fields that GDAL and ESRI pack into it.
    fn text(&self, key: u16) -> Option<String> {
        let (count, offset) = self.entry(key, ASCII_TAG)?;
        let bytes = self.ascii.as_bytes().get(offset.into()..)?;
        let text = String::from_utf8_lossy(&bytes[..count.min(bytes.len())]);
        let field = text.split(['|', '\0']).next()?;
        Some(field.split_once("Name = ").map_or(field, |labelled| labelled.1).trim().into())
    }
}
