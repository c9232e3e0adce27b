//! Units of length.

use std::fmt;

use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};

use crate::names::simplified;

const US_FOOT: f64 = 1200.0 / 3937.0;

/// EPSG code, name and length in metres.
const KNOWN: &[(u16, &str, f64)] = &[
    (9001, "metre", 1.0),
    (9002, "foot", 0.3048),
    (9003, "US survey foot", US_FOOT),
    (1025, "millimetre", 0.001),
    (1033, "centimetre", 0.01),
    (9005, "Clarke's foot", 0.304_797_265_4),
    (9014, "fathom", 1.8288),
    (9031, "German legal metre", 1.000_013_596_5),
    (9036, "kilometre", 1000.0),
    (9037, "Clarke's yard", 0.914_391_796_2),
    (9039, "Clarke's link", 0.201_166_195_164),
    (9040, "British yard (Sears 1922)", 0.914_398_414_616_028_7),
    (9041, "British foot (Sears 1922)", 0.304_799_471_538_676_2),
    (9042, "British chain (Sears 1922)", 20.116_765_121_552_632),
    (9084, "Indian yard", 0.914_398_530_744_440_8),
    (9094, "Gold Coast foot", 0.304_799_710_181_508_8),
    (9095, "British foot (1936)", 0.304_800_749_1),
    (9096, "yard", 0.9144),
    (9098, "link", 0.201_168),
];

/// A unit of length.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    /// The EPSG name, such as "metre", "foot" or "US survey foot".
    pub name: String,
    /// The length of one unit in metres.
    pub metres: f64,
}

impl Unit {
    /// The metre.
    pub fn metre() -> Self {
        Self { name: "metre".into(), metres: 1.0 }
    }

    /// Reads a unit's name or abbreviation, such as `m`, `feet` or `us-ft`.
    pub fn parse(text: &str) -> Result<Self> {
        let name = simplified(text).replace("meter", "metre").replace("feet", "foot");
        let code = match name
            .strip_suffix("metres")
            .map_or(name.clone(), |prefix| format!("{prefix}metre"))
            .as_str()
        {
            "m" => Some(9001),
            "ft" | "internationalfoot" | "intlfoot" | "footintl" | "ftintl" | "ift" => Some(9002),
            "usft" | "ftus" | "usfoot" | "footus" | "surveyfoot" | "footussurvey" | "sft" => Some(9003),
            "mm" => Some(1025),
            "cm" => Some(1033),
            "km" => Some(9036),
            name => KNOWN.iter().find(|known| simplified(known.1) == name).map(|known| known.0),
        };
        match code.and_then(Self::from_code) {
            Some(unit) => Ok(unit),
            None => fail!(Crs, "unknown unit `{text}`; the usual ones are m, ft and us-ft"),
        }
    }

    /// Whether the two units are nearly equal, as the two kinds of foot are, which `ft` may stand for.
    pub fn is_about(&self, other: &Unit) -> bool {
        (self.metres / other.metres - 1.0).abs() < 1e-5
    }

    /// Whether both have the same length. The foot and the US survey foot do not.
    pub fn same_as(&self, other: &Unit) -> bool {
        (self.metres / other.metres - 1.0).abs() < 1e-9
    }

    /// The unit that lengths are in after multiplying by `factor`, if that is the metre or either foot.
    pub fn after_scaling(&self, factor: f64) -> Option<Self> {
        let error = |unit: &Self| (unit.metres * factor.abs() / self.metres - 1.0).abs();
        let usual = [9001, 9002, 9003].into_iter().filter_map(Self::from_code);
        usual.min_by(|a, b| error(a).total_cmp(&error(b))).filter(|unit| error(unit) < 1e-3)
    }

    pub(crate) fn from_code(code: u16) -> Option<Self> {
        let &(_, name, metres) = KNOWN.iter().find(|known| known.0 == code)?;
        Some(Self { name: name.into(), metres })
    }

    /// The unit of this length. Files round the US survey foot to as few as seven digits.
    pub(crate) fn from_metres(metres: f64) -> Result<Self> {
        if !(1e-6..=1e6).contains(&metres) {
            fail!(Crs, "{metres} m is no unit of length");
        }
        Ok(match KNOWN.iter().find(|known| (metres / known.2 - 1.0).abs() < 5e-8) {
            Some(&(_, name, metres)) => Self { name: name.into(), metres },
            None => Self { name: format!("unit of {metres} m"), metres },
        })
    }

    /// A unit given by both name and length. Names are loose about which foot they mean, so the length
    /// decides, unless the two are plainly different units.
    pub(crate) fn from_name_and_metres(name: &str, metres: f64) -> Result<Self> {
        if Self::parse(name).is_ok_and(|named| (named.metres / metres - 1.0).abs() > 0.01) {
            fail!(Crs, "the unit `{name}` is said to be {metres} m long");
        }
        Self::from_metres(metres)
    }

    pub(crate) fn code(&self) -> Option<u16> {
        KNOWN.iter().find(|known| (self.metres / known.2 - 1.0).abs() < 1e-9).map(|known| known.0)
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
