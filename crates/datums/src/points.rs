//! Columns of positions, and sharing them out among operations that each suit one area.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use swathe_core::{Extent, Result, vectorized};
use swathe_crs::{Crs, Reprojection, Transform};

use crate::window::Stop;

/// How many points are sampled to find a typical position.
const SAMPLE: usize = 15;

pub struct Points<'a> {
    pub x: Cow<'a, [f64]>,
    pub y: Cow<'a, [f64]>,
    pub extent: Extent,
}

/// What a shift comes to for some points.
#[derive(Default)]
pub struct Shifted {
    /// For a shift of heights, the metres to add to each. NaN where the grids have no value.
    pub metres: Vec<f64>,
    /// For a shift of positions, each new longitude and latitude.
    pub positions: Vec<[f64; 2]>,
    /// Each route that was taken, with its grids and its accuracy.
    pub descriptions: Vec<String>,
    pub warnings: Vec<String>,
    /// Where a point with no value is, as the end of "it is ...".
    pub gap: String,
}

/// Longitudes and latitudes. The area crosses the antimeridian if `west` is beyond `east`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct AreaOfUse(pub Extent);

/// The values that points have been given so far.
pub struct Assignment<'a, const N: usize> {
    points: &'a Points<'a>,
    values: Vec<[f64; N]>,
    /// The points that are still to be offered. `None` stands for all.
    open: Option<Vec<usize>>,
}

impl<'a> Points<'a> {
    pub fn new(x: impl Into<Cow<'a, [f64]>>, y: impl Into<Cow<'a, [f64]>>) -> Self {
        let (x, y) = (x.into(), y.into());
        Self { extent: Extent::of(&x, &y), x, y }
    }

    pub fn borrowed(&self) -> Points<'_> {
        Points { x: Cow::Borrowed(&self.x), y: Cow::Borrowed(&self.y), extent: self.extent }
    }

    /// The transform between two CRSs around the median of a sample, which a stray point cannot move.
    pub fn transform(&self, from: &Crs, to: &Crs) -> Result<Transform> {
        let [x, y] = [&self.x, &self.y].map(|values| {
            let mut sample: [f64; SAMPLE] = std::array::from_fn(|at| values[at * values.len() / SAMPLE]);
            sample.sort_by(f64::total_cmp);
            sample[SAMPLE / 2]
        });
        Reprojection::new(from, to)?.near(x, y)
    }

    /// The points in another CRS. Those that it cannot hold become NaN.
    pub fn moved(&self, from: &Crs, to: &Crs) -> Result<Points<'_>> {
        let transform = self.transform(from, to)?;
        if transform.is_copy() {
            return Ok(self.borrowed());
        }
        let (mut x, mut y) = (self.x.to_vec(), self.y.to_vec());
        transform.columns(&mut x, &mut y, |_, _, _| false);
        Ok(Points::new(x, y))
    }
}

impl Shifted {
    /// Adds the metres, times `factor`, to `heights`. Returns whether every point had a value.
    pub fn add_to(&self, heights: &mut [f64], factor: f64) -> bool {
        vectorized(
            #[inline(always)]
            || {
                let mut gaps = 0_u64;
                for (height, metres) in heights.iter_mut().zip(&self.metres) {
                    *height += metres * factor;
                    gaps += u64::from(metres.is_nan());
                }
                gaps == 0
            },
        )
    }
}

impl AreaOfUse {
    fn width(&self) -> f64 {
        self.0.east - self.0.west + if self.0.east < self.0.west { 360.0 } else { 0.0 }
    }

    /// Whether all of `extent` is within `margin` degrees of the area.
    pub fn holds(&self, extent: &Extent, margin: f64) -> bool {
        let east = (extent.west - self.0.west + margin).rem_euclid(360.0) + (extent.east - extent.west);
        (self.width() >= 360.0 || east <= self.width() + 2.0 * margin)
            && extent.south >= self.0.south - margin
            && extent.north <= self.0.north + margin
    }

    /// Whether any of `other` is within `margin` degrees of the area.
    pub fn meets(&self, other: &Self, margin: f64) -> bool {
        let begins_in = |outer: &Self, inner: &Self| {
            (inner.0.west - outer.0.west + margin).rem_euclid(360.0) <= outer.width() + 2.0 * margin
        };
        (begins_in(self, other) || begins_in(other, self))
            && other.0.north >= self.0.south - margin
            && other.0.south <= self.0.north + margin
    }
}

impl<'a, const N: usize> Assignment<'a, N> {
    pub fn new(points: &'a Points<'a>) -> Self {
        Self { points, values: Vec::new(), open: None }
    }

    pub fn is_done(&self) -> bool {
        self.open.as_ref().is_some_and(Vec::is_empty)
    }

    /// Gives the open points that `holds` accepts the values of `compute`. With `may_pass_on`, those that get NaN
    /// stay open. Returns whether any point got a value.
    pub fn offer(
        &mut self,
        holds: impl Fn(&Extent) -> bool,
        may_pass_on: bool,
        compute: impl FnOnce(&Points) -> Result<Vec<[f64; N]>, Stop>,
    ) -> Result<bool, Stop> {
        let Points { x, y, extent } = self.points;
        if self.open.is_none() && holds(extent) {
            self.values = compute(self.points)?;
            let lacks = |at: &usize| self.values[*at][0].is_nan();
            self.open = Some(if may_pass_on { (0..x.len()).filter(lacks).collect() } else { Vec::new() });
            return Ok(self.values.iter().any(|value| !value[0].is_nan()));
        }
        let open = self.open.take().unwrap_or_else(|| (0..x.len()).collect());
        let is_held = |&at: &usize| {
            let point = Extent { west: x[at], east: x[at], south: y[at], north: y[at] };
            !x[at].is_nan() && holds(&point)
        };
        let (taken, mut open): (Vec<_>, Vec<_>) = open.into_iter().partition(is_held);
        self.values.resize(x.len(), [f64::NAN; N]);
        let mut has_given = false;
        if !taken.is_empty() {
            let [x, y] = [x, y].map(|values| Vec::from_iter(taken.iter().map(|&at| values[at])));
            for (&at, value) in taken.iter().zip(compute(&Points::new(x, y))?) {
                self.values[at] = value;
                has_given |= !value[0].is_nan();
                open.extend((may_pass_on && value[0].is_nan()).then_some(at));
            }
        }
        self.open = Some(open);
        Ok(has_given)
    }

    /// Every point's value, with NaN for those that got none.
    pub fn finish(mut self) -> Vec<[f64; N]> {
        self.values.resize(self.points.x.len(), [f64::NAN; N]);
        self.values
    }
}

/// Words for a stated accuracy, in metres.
pub fn accuracy_text(metres: Option<f64>) -> String {
    match metres {
        Some(metres) => format!("accurate to {} m", (metres * 1e3).round() / 1e3),
        None => "accuracy unknown".into(),
    }
}
