//! A polynomial that stands in for a shift of heights over a small box, where it is checked to be as good.

use swathe_core::{Extent, vectorized};

/// The positions along each side at which the shift is computed. Every other one is fitted, and the rest check the fit.
const SIDE: usize = 5;
/// The most that the fit may miss by, in metres. A crease between two cells shows at no less than a third of its size.
const TOLERANCE: f64 = 2e-5;

/// The positions, row by row, whose shifts [`interpolate`] takes.
pub fn probes(extent: &Extent) -> [Vec<f64>; 2] {
    let between = |low: f64, high: f64, place: usize| low + (high - low) * place as f64 / (SIDE - 1) as f64;
    let Extent { west, east, south, north } = *extent;
    let probe = |at| (between(west, east, at % SIDE), between(south, north, at / SIDE));
    let (x, y) = (0..SIDE * SIDE).map(probe).unzip();
    [x, y]
}

/// The shift at points within `extent`, from its values at the [`probes`]. `None` if those are not smooth.
pub fn interpolate(extent: &Extent, probed: &[f64], x: &[f64], y: &[f64]) -> Option<Vec<f64>> {
    let rows = [0, 2, 4].map(|row| parabola([0, 2, 4].map(|column| probed[row * SIDE + column])));
    let terms = [0, 1, 2].map(|power| parabola(rows.map(|row| row[power])));
    let scaled = |place: usize| place as f64 / 2.0 - 1.0;
    let fits = |(at, &value): (usize, &f64)| {
        (evaluate(&terms, scaled(at % SIDE), scaled(at / SIDE)) - value).abs() <= TOLERANCE
    };
    if !probed.iter().enumerate().all(fits) {
        return None;
    }
    let [middle_x, middle_y] = extent.centre();
    let [per_x, per_y] = [extent.east - extent.west, extent.north - extent.south]
        .map(|side| if side > 0.0 { 2.0 / side } else { 0.0 });
    let mut metres = vec![0.0; x.len()];
    vectorized(
        #[inline(always)]
        || {
            for ((metres, x), y) in metres.iter_mut().zip(x).zip(y) {
                *metres = evaluate(&terms, (x - middle_x) * per_x, (y - middle_y) * per_y);
            }
        },
    );
    Some(metres)
}

/// The coefficients of the parabola through values at -1, 0 and 1.
pub fn parabola([before, middle, after]: [f64; 3]) -> [f64; 3] {
    [middle, (after - before) / 2.0, (after + before) / 2.0 - middle]
}

#[inline(always)]
pub fn along([constant, linear, square]: [f64; 3], at: f64) -> f64 {
    constant + at * (linear + at * square)
}

#[inline(always)]
fn evaluate(terms: &[[f64; 3]; 3], u: f64, v: f64) -> f64 {
    along([along(terms[0], v), along(terms[1], v), along(terms[2], v)], u)
}
