//! One surface through a stack whose cells fall into tiers by their weight.
//!
//! Each tier has a level, below which its cells are not looked at. The spline is fitted to every tier down to the
//! coarsest tier's level. On each level below that, the better tiers only correct it.

use serde::{Deserialize, Serialize};
use swathe_core::Window;

use super::{
    fit::{Pace, relax, stencils},
    footprint::squared_distances,
    pack::{HALO, Pack, SIDE, corner_of, tile_at},
    planes::{Planes, VARIANCE, Z, area, each_cell, halved, parents, widened},
    samples::{WEIGHT, halve},
    spline::refine,
};

/// A stack's samples have no variance. That band holds the number of their tier, from 0 for the best.
pub(super) const TIER: usize = VARIANCE;
/// The least and greatest distance that a correction spreads, in the cells of its level. The least is the
/// coefficients that a sample rests on.
const REACHES: [f64; 2] = [1.5, 7.5];
/// A stack's weight is a mean in `f32`, and may fall this far short of the weight that its sources were given.
const ROUNDING: f32 = 1e-6;

/// The cells of a stack that are trusted down to one cell size.
#[derive(Clone, Copy, Debug)]
pub struct Tier {
    /// The weight at which it begins.
    pub least_weight: f32,
    /// The width of its cells, in the stack's.
    pub cell: f64,
    /// As in GMT's `surface`, on its cells: 0 is a thin plate, and 1 a membrane.
    pub tension: f64,
    /// How many of its cells a correction may spread.
    pub blend: f64,
}

/// How the spline is fitted on one level.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TierFit {
    /// The number of the last tier that counts.
    worst: f32,
    /// The share of the stiffness that resists slope, as opposed to bending.
    tension: f32,
    /// If the spline is only corrected, the square of the distance from the samples within which it moves.
    reach: Option<u8>,
    pace: Pace,
}

/// The cells of one tile, row by row.
pub struct Spanned {
    /// The best tier's own heights, and the spline's elsewhere.
    pub heights: Vec<f32>,
    /// Which are the spline's, less those in narrow gaps between the best tier's heights above 0.
    pub may_be_water: Vec<bool>,
}

impl Tier {
    /// The coarsest level whose cells are no larger than its own, but for rounding.
    pub fn level(&self) -> u32 {
        ((1.01 * self.cell) as u32).max(1).ilog2()
    }
}

impl TierFit {
    /// The fit of `tiers`, which are in order from the best, on `level`.
    pub fn on(level: u32, tiers: &[Tier]) -> Self {
        let number = tiers.iter().rposition(|tier| tier.level() <= level).unwrap_or(0);
        let (tier, is_last) = (tiers[number], number + 1 == tiers.len());
        let scale = (1_u64 << level) as f64 / tier.cell;
        // Against bending, slope counts for more on larger cells. The greatest eigenvalues of the two are as 1 to 8.
        let taut = tier.tension * scale * scale;
        let reach = (tier.blend / scale).clamp(REACHES[0], REACHES[1]);
        let is_whole = is_last && level > 0;
        Self {
            worst: if is_last { f32::MAX } else { number as f32 },
            tension: (taut / (taut + 8.0 * (1.0 - tier.tension))) as f32,
            reach: (!is_whole).then_some((reach * reach) as u8),
            pace: if is_whole && level > 1 { Pace::SPANNING } else { Pace::settling(level) },
        }
    }

    /// The first three bands of `samples`, or more, without the tiers that do not count.
    fn admitted(&self, mut samples: Planes) -> Planes {
        if let [heights, tiers, ..] = &mut samples.bands[..] {
            heights
                .iter_mut()
                .zip(tiers)
                .for_each(|(z, tier)| *z = if *tier > self.worst { f32::NAN } else { *z });
        }
        samples
    }

    /// Stops the coefficients that are out of reach of `samples` from moving.
    fn confine(&self, gains: &mut [f32], samples: &Planes) {
        let Some(reach) = self.reach else { return };
        let squares = squared_distances(samples.bands[Z].iter().map(|z| !z.is_nan()), samples.width());
        gains
            .iter_mut()
            .zip(squares)
            .for_each(|(gain, square)| *gain = if square > reach { 0.0 } else { *gain });
    }

    /// Moves `spline` towards the `samples` of the same window.
    pub(super) fn fit(&self, spline: &mut Planes, samples: Planes) {
        let (samples, width) = (self.admitted(samples), spline.width());
        let (mut stencils, heights) = (stencils(&samples), &mut spline.bands[Z]);
        if stencils.is_empty() && self.reach.is_some() {
            return;
        }
        let mut gains = vec![0.0; heights.len()];
        stencils.iter().for_each(|(stencil, _)| stencil.spread(1.0, &mut gains, width));
        gains.iter_mut().for_each(|gain| *gain = self.pace.gain(*gain));
        self.confine(&mut gains, &samples);
        if self.reach.is_none() {
            return relax(heights, width, &stencils, &gains, self.pace, Some(self.tension));
        }
        // Only the correction is stiff, or it would iron out what the poorer tiers have shaped.
        stencils.iter_mut().for_each(|(stencil, z)| *z -= stencil.value(heights, width));
        let mut rises = vec![0.0; heights.len()];
        relax(&mut rises, width, &stencils, &gains, self.pace, Some(self.tension));
        heights.iter_mut().zip(rises).for_each(|(z, rise)| *z += rise);
    }

    /// The heights of `core` on level 0, from the packs of the `samples` around it and of the spline on level 1. With
    /// no spline, the gaps stay empty. The spline's heights are kept within `limits`.
    pub fn span(
        &self,
        [core, domain]: [Window; 2],
        samples: &[u8],
        parent: &[u8],
        limits: [f32; 2],
    ) -> Spanned {
        let window = widened(core, HALO).overlap(&domain).filter(|_| !parent.is_empty()).unwrap_or(core);
        let mut samples = self.admitted(Planes::unpack(samples, window, WEIGHT));
        samples.bands.truncate(1);
        if parent.is_empty() {
            return Spanned { heights: samples.bands.swap_remove(Z), may_be_water: Vec::new() };
        }
        let (width, own) = (samples.width(), &samples.bands[Z]);
        let mut spline = refine(&Planes::unpack(parent, parents(window), 1), window);
        let heights = &mut spline.bands[Z];
        evaluate(heights, width);
        let mut is_ashore = vec![false; own.len()];
        if own.iter().any(|z| !z.is_nan()) {
            // These samples are at their cells' centres, so the correction is held to them, and only the gaps move.
            let rise = |(z, below): (&f32, &f32)| if z.is_nan() { 0.0 } else { z - below };
            let mut rises = Vec::from_iter(own.iter().zip(&*heights).map(rise));
            let gain = self.pace.gain(0.0);
            let mut gains = Vec::from_iter(own.iter().map(|z| if z.is_nan() { gain } else { 0.0 }));
            self.confine(&mut gains, &samples);
            relax(&mut rises, width, &[], &gains, self.pace, Some(self.tension));
            heights.iter_mut().zip(rises).for_each(|(z, rise)| *z += rise);
            let to_land = squared_distances(own.iter().map(|&z| z > 0.0), width);
            let to_open = squared_distances(to_land.iter().map(|&square| square > 2), width);
            is_ashore.iter_mut().zip(to_open).for_each(|(is_ashore, square)| *is_ashore = square > 2);
        }
        let cells = area(core) as usize;
        let mut tile =
            Spanned { heights: Vec::with_capacity(cells), may_be_water: Vec::with_capacity(cells) };
        for row in core.range(1) {
            let start = samples.index([core.first[0], row]);
            let row = start..start + core.size[0] as usize;
            let height =
                |(&z, guess): (&f32, &f32)| if z.is_nan() { guess.clamp(limits[0], limits[1]) } else { z };
            tile.heights.extend(own[row.clone()].iter().zip(&heights[row.clone()]).map(height));
            let cells = own[row.clone()].iter().zip(&is_ashore[row]);
            tile.may_be_water.extend(cells.map(|(z, is_ashore)| z.is_nan() & !is_ashore));
        }
        tile
    }
}

/// Turns a spline's coefficients into its heights at the cells' centres, but for those on the rim.
fn evaluate(cells: &mut [f32], width: usize) {
    for (length, stride) in [(cells.len(), width), (width, 1)] {
        let before = cells.to_vec();
        for (line, before) in cells.chunks_mut(length).zip(before.chunks(length)) {
            for ((z, a), b) in line[stride..].iter_mut().zip(before).zip(&before[2 * stride..]) {
                *z += 0.125 * ((a - *z) + (b - *z));
            }
        }
    }
}

/// The samples of a stack's cells in `window`, and the corners of the tiles in which any is not of the best tier. Each
/// tier but the last begins at one of `least_weights`.
pub fn stack_samples(
    window: Window,
    [mut heights, mut weights]: [Vec<f32>; 2],
    least_weights: &[f32],
) -> (Vec<Pack>, Vec<[i64; 2]>) {
    heights.iter_mut().for_each(|z| *z = z.clamp(-1e30, 1e30));
    weights.iter_mut().for_each(|weight| *weight = if *weight > 0.0 { *weight } else { 0.0 });
    let (zeros, mut tiers) = (vec![0.0; heights.len()], vec![0.0; heights.len()]);
    for least in least_weights.iter().map(|least| least * (1.0 - ROUNDING)) {
        tiers.iter_mut().zip(&weights).for_each(|(tier, &weight)| *tier += f32::from(weight < least));
    }
    let samples = Planes { window, bands: vec![heights, tiers, weights, zeros.clone(), zeros] };
    let (mut packs, mut mixed) = (Vec::new(), Vec::new());
    for core in window.squares(SIDE).filter_map(|corner| tile_at(corner).overlap(&window)) {
        let mut rows = core.range(1).map(|row| samples.index([core.first[0], row]));
        if rows
            .any(|start| samples.bands[TIER][start..][..core.size[0] as usize].iter().any(|&tier| tier > 0.0))
        {
            mixed.push(corner_of(core.first));
        }
        packs.extend(samples.pack(core));
    }
    (packs, mixed)
}

/// The samples of the next level, each from the best tier in its cell alone.
pub(super) fn halve_best(mut samples: Planes) -> Planes {
    let (window, half) = (samples.window, halved(samples.window));
    let mut best = Planes { window: half, bands: vec![vec![f32::MAX; area(half) as usize]] };
    each_cell(window, |place| {
        let (index, parent) = (samples.index(place), best.index(place.map(|at| at >> 1)));
        if samples.has(index) && samples.bands[TIER][index] < best.bands[0][parent] {
            best.bands[0][parent] = samples.bands[TIER][index];
        }
    });
    each_cell(window, |place| {
        let index = samples.index(place);
        if samples.bands[TIER][index] > best.bands[0][best.index(place.map(|at| at >> 1))] {
            samples.bands[Z][index] = f32::NAN;
        }
    });
    let mut half = halve(&samples);
    half.bands[TIER] = best.bands.swap_remove(0);
    half
}
