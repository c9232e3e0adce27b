//! Easing a stack's poorer cells into its better ones, across a seam around the better.

use serde::{Deserialize, Serialize};
use swathe_core::Window;

use super::{
    pack::Pack,
    planes::{Planes, Z, each_cell, widened},
    samples::{BANDS, WEIGHT},
    tiers::TIER,
};

/// The second band of a seam's cells: the share of their own height that they keep.
const KEPT: usize = 1;

/// Which cells are in the seam. Lengths are in cells.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Feather {
    /// The weight at which the better cells begin. Poorer cells that they enclose are raised to it.
    pub least_weight: f32,
    /// The seam's width, in steps along rows and columns.
    pub width: u16,
    /// Gaps between better cells that are up to twice this wide count as enclosed.
    pub closing: u16,
    /// The share of the steep cells that stay as they are, at the seam's far edge. Beside the better cells none do.
    pub spared: f32,
    /// A cell is steep from this share of the steepest slope in its tile's seam.
    pub steep: f32,
}

impl Feather {
    pub(super) fn halo(&self) -> u32 {
        u32::from(self.width) + 2 * u32::from(self.closing) + 1
    }

    /// Divides the cells of `core` into the samples that a spline is to pass through, and the seam. `samples` are the
    /// packs of the core and its halo, in two tiers.
    pub(super) fn divide(&self, core: Window, samples: &[u8]) -> [Vec<Pack>; 2] {
        let all = Planes::unpack(samples, widened(core, self.halo()), WEIGHT + 1);
        let (width, heights) = (all.width(), &all.bands[Z]);
        let is_better = |(z, &tier): (&f32, &f32)| !z.is_nan() && tier == 0.0;
        let to_better = steps(heights.iter().zip(&all.bands[TIER]).map(is_better), width, true);
        let to_open = steps(to_better.iter().map(|&steps| steps > self.closing), width, true);
        let to_closed = steps(to_open.iter().map(|&steps| steps > self.closing), width, false);
        let is_in_seam =
            |index: usize| all.has(index) && to_better[index] > 0 && to_closed[index] <= self.width;
        // The square of the slope, which is NaN beside a gap.
        let steepness = |index: usize| {
            let [x, y] = [1, width].map(|by| heights[index + by] - heights[index - by]);
            x * x + y * y
        };
        let mut steepest = 0.0_f32;
        each_cell(core, |place| {
            let index = all.index(place);
            if is_in_seam(index) && to_closed[index] > 0 {
                steepest = steepest.max(steepness(index));
            }
        });
        let is_steep = |index| self.steep == 0.0 || steepness(index) >= self.steep * self.steep * steepest;
        let (mut anchors, mut seam) = (Planes::empty(core, BANDS), Planes::empty(core, WEIGHT + 1));
        each_cell(core, |place| {
            let (index, at) = (all.index(place), anchors.index(place));
            let (z, weight, steps) = (heights[index], all.bands[WEIGHT][index], to_closed[index]);
            let kept = f32::from(steps.saturating_sub(1)) / f32::from(self.width.max(2) - 1);
            if !is_in_seam(index) || lot(place) < self.spared * kept && is_steep(index) {
                (anchors.bands[Z][at], anchors.bands[WEIGHT][at]) = (z, weight);
            } else {
                (seam.bands[Z][at], seam.bands[KEPT][at]) = (z, kept);
                seam.bands[WEIGHT][at] = if steps == 0 { self.least_weight } else { weight };
            }
        });
        [anchors.pack(core), seam.pack(core)]
    }
}

/// The heights and weights of `core`, from the packs of its `anchors` and its `seam`, and the heights of a spline
/// through the anchors.
pub fn feathered(core: Window, anchors: &[u8], seam: &[u8], spline: &[f32]) -> [Vec<f32>; 2] {
    let [mut cells, seam] = [anchors, seam].map(|packs| Planes::unpack(packs, core, WEIGHT + 1));
    for (at, &guess) in spline.iter().enumerate() {
        if seam.has(at) {
            cells.bands[Z][at] = guess + seam.bands[KEPT][at] * (seam.bands[Z][at] - guess);
            cells.bands[WEIGHT][at] = seam.bands[WEIGHT][at];
        } else if !cells.has(at) {
            cells.bands[WEIGHT][at] = f32::NAN;
        }
    }
    [Z, WEIGHT].map(|band| std::mem::take(&mut cells.bands[band]))
}

/// For each cell, the steps to the nearest that is marked: along rows and columns, and perhaps diagonals.
fn steps(marks: impl Iterator<Item = bool>, width: usize, has_diagonals: bool) -> Vec<u16> {
    let mut steps = Vec::from_iter(marks.map(|is_marked| if is_marked { 0 } else { u16::MAX }));
    let nearer = |(own, other): (&mut u16, &u16)| *own = (*own).min(other.saturating_add(1));
    // A sweep from the north-west, and then one from the south-east.
    for _ in 0..2 {
        let mut above: &[u16] = &vec![u16::MAX; width];
        for row in steps.chunks_exact_mut(width) {
            row.iter_mut().zip(above).for_each(nearer);
            if has_diagonals {
                row[1..].iter_mut().zip(above).for_each(nearer);
                row.iter_mut().zip(&above[1..]).for_each(nearer);
            }
            (1..width).for_each(|x| row[x] = row[x].min(row[x - 1].saturating_add(1)));
            above = row;
        }
        steps.reverse();
    }
    steps
}

/// A number from 0 to 1 that looks random, and depends on the cell alone. The mixing is SplitMix64's.
fn lot([column, row]: [i64; 2]) -> f32 {
    let mut bits = ((row as u64) << 32 | column as u64).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    (bits >> 40) as f32 / (1 << 24) as f32
}
