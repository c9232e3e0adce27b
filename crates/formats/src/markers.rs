//! Numbers that stand for no data, such as -9999.

/// No coordinate is this large. GDAL, NetCDF and Surfer each have a marker beyond it.
pub const HUGE: f64 = 1e20;
/// A value is "in reach" of a marker within this fraction of the marker's size.
pub const REACH: f64 = 0.5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MarkerKind {
    /// Hardly ever a real height.
    Usual,
    /// A real height, unless the other heights suggest otherwise.
    Doubtful,
}

pub fn is_usual(value: f64) -> bool {
    kind(value) == Some(MarkerKind::Usual)
}

pub fn kind(value: f64) -> Option<MarkerKind> {
    // A marker may have passed through a 32-bit float.
    let ends_in = |fractions: &[f64]| {
        fractions.iter().any(|fraction| (value.trunc().abs() + fraction) as f32 == value.abs() as f32)
    };
    let nines = [0.0, 0.9, 0.99, 0.999, 0.9999];
    let (kind, is_one) = match value as i64 {
        -9999 | -99_999 | -999_999 | -9_999_999 | -99_999_999 | -999_999_999 => {
            (MarkerKind::Usual, ends_in(&nines))
        }
        -32_767 | -32_768 | -2_147_483_647 | -2_147_483_648 => (MarkerKind::Usual, ends_in(&[0.0])),
        -10_000_000_000 | 10_000_000_000 => (MarkerKind::Usual, true),
        i64::MIN | i64::MAX => (MarkerKind::Usual, value.abs() >= HUGE),
        -999 => (MarkerKind::Doubtful, ends_in(&nines) || ends_in(&[0.25])),
        9999 | 99_999 | 999_999 => (MarkerKind::Doubtful, ends_in(&nines)),
        -8888 | 32_767 | 65_535 => (MarkerKind::Doubtful, ends_in(&[0.0])),
        -99 | 999 => (MarkerKind::Doubtful, ends_in(&[0.99])),
        _ => return None,
    };
    is_one.then_some(kind)
}

/// Whether `marker` is far outside the range of ordinary values: none of them gets halfway from 0 to it.
pub fn is_apart(marker: f64, [low, high]: [f64; 2]) -> bool {
    marker.abs() >= HUGE || (if marker < 0.0 { -low } else { high }) < REACH * marker.abs()
}
