//! Cell sizes as Fetchez spells them.

use crate::{Result, fail};

/// The size of a cell along one axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Increment {
    /// A bare number, in the units of the grid's system.
    Units(f64),
    /// An angle.
    Degrees(f64),
    /// The suffix `m`: arc-minutes, though users of projected data mean metres by it.
    Minutes(f64),
    /// A length.
    Metres(f64),
}

/// A horizontal direction.
#[derive(Clone, Copy, Debug)]
pub enum Axis {
    /// Eastward.
    X,
    /// Northward.
    Y,
}

impl Increment {
    /// Parses one size, such as `0.5`, `1s`, `(1/9)s` or `2metre`.
    pub fn parse(text: &str) -> Result<Self> {
        let number = text.trim().trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let Some(size) = parse_size(number.trim()) else {
            fail!(
                InvalidArgument,
                "cannot read increment `{text}`: write a positive size such as 0.5, 1s, (1/9)s or 2metre"
            );
        };
        Ok(match &text.trim()[number.len()..] {
            "" => Self::Units(size),
            "d" => Self::Degrees(size),
            "m" => Self::Minutes(size),
            "s" | "c" => Self::Degrees(size / 3600.0),
            "e" | "t" | "metre" | "metres" | "meter" | "meters" => Self::Metres(size),
            "k" | "km" => Self::Metres(size * 1000.0),
            "f" | "ft" | "foot" | "feet" => Self::Metres(size * 0.3048),
            "u" => Self::Metres(size * (1200.0 / 3937.0)),
            "M" => Self::Metres(size * 1609.344),
            "n" => Self::Metres(size * 1852.0),
            suffix => fail!(
                InvalidArgument,
                "increment `{text}` has the unknown unit `{suffix}`; use d, m or s for angles, \
                 and metre, km, ft, u (US survey foot), M (mile) or n (nautical mile) for lengths"
            ),
        })
    }

    /// Parses one size for both axes, or `x/y`.
    pub fn parse_pair(text: &str) -> Result<[Self; 2]> {
        let mut in_brackets = false;
        let between_sizes = |c: char| {
            in_brackets = (in_brackets || c == '(') && c != ')';
            c == '/' && !in_brackets
        };
        let sizes = text.split(between_sizes).map(Self::parse).collect::<Result<Vec<_>>>()?;
        match sizes[..] {
            [size] => Ok([size, size]),
            [x, y] if matches!(x, Self::Units(_)) == matches!(y, Self::Units(_)) => Ok([x, y]),
            _ => fail!(
                InvalidArgument,
                "increment `{text}` is ambiguous: write a fraction as (1/9)s, and an x/y pair as 1s/9s"
            ),
        }
    }

    /// Whether the size is an angle.
    pub fn is_angular(self) -> bool {
        matches!(self, Self::Degrees(_) | Self::Minutes(_))
    }

    /// The size on a grid of longitude and latitude. As in Fetchez, lengths are measured at 0°, 0°.
    pub fn in_degrees(self, axis: Axis) -> f64 {
        // WGS 84's radii of curvature at 0°, 0°: along the equator, and along the meridian.
        let radius = match axis {
            Axis::X => 6_378_137.0,
            Axis::Y => 6_335_439.327_292_82,
        };
        match self {
            Self::Units(degrees) | Self::Degrees(degrees) => degrees,
            Self::Minutes(minutes) => minutes / 60.0,
            Self::Metres(metres) => (metres / radius).to_degrees(),
        }
    }
}

fn parse_size(text: &str) -> Option<f64> {
    let number = |text: &str| text.trim().parse::<f64>().ok();
    let size = match text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')) {
        Some(inner) => match inner.split_once('/') {
            Some((above, below)) => number(above)? / number(below)?,
            None => number(inner)?,
        },
        None => number(text)?,
    };
    // The lattice multiplies two sizes, and their product must not overflow or underflow.
    (1e-100..1e100).contains(&size).then_some(size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn degrees_equal_those_of_fetchez() {
        // From fetchez 0.13.5, `parse_increment_pair`.
        for (text, want) in [
            ("1s", [0.0002777777777777778, 0.0002777777777777778]),
            ("1c", [0.0002777777777777778, 0.0002777777777777778]),
            ("(1/9)s", [3.08641975308642e-05, 3.08641975308642e-05]),
            ("(1/3)", [0.3333333333333333, 0.3333333333333333]),
            ("2d/3d", [2.0, 3.0]),
            ("30m", [0.5, 0.5]),
            ("1e-3", [0.001, 0.001]),
            ("30e", [0.00026949458523585647, 0.00027131084311509426]),
            ("1e3e", [0.008983152841195214, 0.009043694769749644]),
            ("1k", [0.008983152841195214, 0.009043694769749644]),
            ("1M", [0.014456983126060472, 0.01455441591359816]),
            ("1n", [0.016636799061893533, 0.01674892271018241]),
            ("1u", [2.738070462137225e-06, 2.7565236790969224e-06]),
            ("1f", [2.7380649859963014e-06, 2.7565181660495644e-06]),
        ] {
            let [x, y] = Increment::parse_pair(text).unwrap();
            for (got, want) in [x.in_degrees(Axis::X), y.in_degrees(Axis::Y)].into_iter().zip(want) {
                assert!((got / want - 1.0).abs() < 1e-8, "{text}: {got} is not {want}");
            }
        }
    }

    #[test]
    fn bad_sizes_are_refused() {
        for text in ["", "0", "-1", "nan", "inf", "1S", "1/9s", "1/2/3", "(1/0)s", "(1/9", "1,5", "1e-300"] {
            assert!(Increment::parse_pair(text).is_err(), "{text}");
        }
    }
}
