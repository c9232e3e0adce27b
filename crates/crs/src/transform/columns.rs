//! Transforms many points at once, by interpolating wherever that is provably close.

use swathe_core::min_max;

use super::Transform;
use super::fit::{Fit, SAMPLES};

/// With fewer points than this, fitting a polynomial costs much of what it saves.
const MIN_POINTS: usize = 3 * SAMPLES;
/// Enough halvings to get from the whole earth to a few kilometres on both axes.
const MAX_SPLITS: u32 = 32;
/// Points per pass, few enough to stay in the first-level cache.
const BLOCK: usize = 256;

impl Transform {
    /// Transforms points in place, to within 0.1 mm on the ground of [`Self::point`].
    ///
    /// `edges` is given an approximate result and how far off its x and y can be. Where it returns true,
    /// the point gets exactly what [`Self::point`] gives. It should be cheap and free of branches.
    /// Points that cannot be transformed become NaN, as do any that the longer column has beyond the other.
    pub fn columns(&self, x: &mut [f64], y: &mut [f64], edges: impl Fn(f64, f64, [f64; 2]) -> bool) {
        let count = x.len().min(y.len());
        x[count..].fill(f64::NAN);
        y[count..].fill(f64::NAN);
        self.group(&mut x[..count], &mut y[..count], &edges, MAX_SPLITS);
    }

    fn group(
        &self,
        x: &mut [f64],
        y: &mut [f64],
        edges: &impl Fn(f64, f64, [f64; 2]) -> bool,
        splits_left: u32,
    ) {
        let is_copy = self.0.rounding.is_none();
        if is_copy || x.len() < MIN_POINTS || splits_left == 0 {
            return self.exactly(x, y);
        }
        let ([west, east], [south, north]) = (min_max(x), min_max(y));
        if let Some(fit) = Fit::new(self, [west, east, south, north]) {
            return self.interpolate(&fit, x, y, edges);
        }

        // Halving the box isolates outliers at once, and makes wide data small enough to fit in a few rounds.
        let is_low = |(&x, &y): (&f64, &f64)| {
            if ![west, east, south, north].iter().all(|edge| edge.is_finite()) {
                x.is_finite() && y.is_finite()
            } else if east - west > north - south {
                x < west / 2.0 + east / 2.0
            } else {
                y < south / 2.0 + north / 2.0
            }
        };
        let mut halves = [Vec::new(), Vec::new()];
        for (index, point) in x.iter().zip(&*y).enumerate() {
            halves[usize::from(is_low(point))].push(index);
        }
        if halves.iter().any(Vec::is_empty) {
            return self.exactly(x, y);
        }
        for indices in halves {
            let (mut half_x, mut half_y): (Vec<f64>, Vec<f64>) =
                indices.iter().map(|&at| (x[at], y[at])).unzip();
            self.group(&mut half_x, &mut half_y, edges, splits_left - 1);
            for (from, to) in indices.into_iter().enumerate() {
                (x[to], y[to]) = (half_x[from], half_y[from]);
            }
        }
    }

    fn interpolate(
        &self,
        fit: &Fit,
        x: &mut [f64],
        y: &mut [f64],
        edges: &impl Fn(f64, f64, [f64; 2]) -> bool,
    ) {
        let (mut new_x, mut new_y) = ([0.0; BLOCK], [0.0; BLOCK]);
        for (x, y) in x.chunks_mut(BLOCK).zip(y.chunks_mut(BLOCK)) {
            let count = x.len().min(y.len()).min(BLOCK);
            for at in 0..count {
                [new_x[at], new_y[at]] = fit.at(x[at], y[at]);
            }
            for at in 0..count {
                if edges(new_x[at], new_y[at], fit.error_bound) {
                    [new_x[at], new_y[at]] = self.point_or_nan(x[at], y[at]);
                }
            }
            x.copy_from_slice(&new_x[..count]);
            y.copy_from_slice(&new_y[..count]);
        }
    }

    fn exactly(&self, x: &mut [f64], y: &mut [f64]) {
        for (x, y) in x.iter_mut().zip(y) {
            [*x, *y] = self.point_or_nan(*x, *y);
        }
    }

    #[inline(never)]
    fn point_or_nan(&self, x: f64, y: f64) -> [f64; 2] {
        self.point(x, y).unwrap_or([f64::NAN; 2])
    }
}
