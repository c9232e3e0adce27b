//! Samples: for each cell that has points, their mean height and where their middle is.

use rustc_hash::FxHashMap;
use swathe_core::{Lattice, Window, floor};

use super::{
    pack::{Pack, Packer, corner_of, each_run},
    planes::{Planes, Z, each_cell, halved},
};
use crate::Weighting;

/// The bands of samples, after the height and its variance. The offsets are from the cell's centre, in cells.
pub const WEIGHT: usize = 2;
pub const OFFSETS: [usize; 2] = [3, 4];
pub const BANDS: usize = 5;
/// Offsets are rounded to this many steps a cell, so that points which are meant to be on centres are.
const OFFSET_STEPS: f64 = 256.0;

type Sample = [f64; BANDS];

/// The columns of some points.
pub struct Points<'a> {
    /// x, y and z, all finite.
    pub coordinates: [&'a [f64]; 3],
    /// Any weights and uncertainties that the points have in place of their source's.
    pub own: [Option<&'a [f64]>; 2],
    /// The weight and uncertainty of their source.
    pub source: Weighting,
}

/// A pack of samples for each tile that the points with these indices fall in.
pub fn gather(lattice: &Lattice, points: &Points, indices: &[u32]) -> Vec<Pack> {
    let ([x, y, z], [weights, uncertainties]) = (points.coordinates, points.own);
    let position = |point: usize| [lattice.position(0, x[point]), lattice.position(1, y[point])];
    let (mut numbers, mut tiles) = (FxHashMap::default(), Vec::<([i64; 2], Vec<u64>)>::new());
    let mut latest = 0;
    for &point in indices {
        let [column, row] = position(point as usize).map(floor);
        let corner = corner_of([column, row]);
        if tiles.get(latest).is_none_or(|(other, _)| *other != corner) {
            latest = *numbers.entry(corner).or_insert_with(|| {
                tiles.push((corner, Vec::new()));
                tiles.len() - 1
            });
        }
        tiles[latest].1.push(u64::from(row as u8) << 40 | u64::from(column as u8) << 32 | u64::from(point));
    }
    let sample = |key: &u64| {
        let point = *key as u32 as usize;
        let [across, down] = position(point).map(|at| at - floor(at) as f64 - 0.5);
        let uncertainty = uncertainties.map(|own| own[point]).filter(|own| !own.is_nan());
        let uncertainty = uncertainty.unwrap_or(points.source.uncertainty);
        [z[point], uncertainty * uncertainty, weights.map_or(1.0, |own| own[point]), across, down]
    };
    let pack = |(corner, mut keys): ([i64; 2], Vec<u64>)| {
        keys.sort_unstable();
        let mut packer = Packer::new(corner, BANDS);
        for cell in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
            let mut mean = cell[1..].iter().map(sample).fold(sample(&cell[0]), joined);
            for band in OFFSETS {
                mean[band] = floor(mean[band] * OFFSET_STEPS + 0.5) as f64 / OFFSET_STEPS;
            }
            packer.mark([(cell[0] >> 32) as u8, (cell[0] >> 40) as u8], 1);
            packer.bands.iter_mut().zip(mean).for_each(|(band, value)| band.push(narrow(value)));
        }
        packer.finish()
    };
    tiles.into_iter().filter_map(pack).collect()
}

/// One pack in place of the packs of `tile` in `bytes`, which may share cells. More may be appended to it and merged
/// again, for the same result as merging all at once.
pub fn merge(bytes: &[u8], tile: Window) -> Vec<u8> {
    merged(bytes, tile).pack_whole(tile).map_or(Vec::new(), |pack| pack.bytes)
}

pub(super) fn merged(bytes: &[u8], tile: Window) -> Planes {
    let mut all = Planes::empty(tile, BANDS);
    each_run(bytes, |run| {
        let start = all.index(run.first);
        for cell in 0..run.length {
            add(&mut all, start + cell, std::array::from_fn(|band| run.value(band, cell).into()));
        }
    });
    all
}

/// The samples of the next level.
pub(super) fn halve(samples: &Planes) -> Planes {
    let (mut half, mut index) = (Planes::empty(halved(samples.window), BANDS), 0);
    each_cell(samples.window, |place| {
        if samples.has(index) {
            let mut sample = sample_at(samples, index);
            for (band, at) in OFFSETS.into_iter().zip(place) {
                sample[band] = (sample[band] + (at & 1) as f64 - 0.5) / 2.0;
            }
            let parent = half.index(place.map(|at| at >> 1));
            add(&mut half, parent, sample);
        }
        index += 1;
    });
    half
}

/// Samples at the centres of the cells of `planes`, all of one weight.
pub(super) fn at_centres(mut planes: Planes) -> Planes {
    let cells = planes.bands[Z].len();
    planes.bands.truncate(WEIGHT);
    planes.bands.extend([vec![1.0; cells], vec![0.0; cells], vec![0.0; cells]]);
    planes
}

#[inline(always)]
fn sample_at(samples: &Planes, index: usize) -> Sample {
    std::array::from_fn(|band| samples.bands[band][index].into())
}

#[inline(always)]
fn add(samples: &mut Planes, index: usize, sample: Sample) {
    let sum = if samples.has(index) { joined(sample_at(samples, index), sample) } else { sample };
    samples.bands.iter_mut().zip(sum).for_each(|(band, value)| band[index] = narrow(value));
}

/// The weighted mean of two samples. Its variance includes the difference between their heights.
#[inline(always)]
fn joined(a: Sample, b: Sample) -> Sample {
    let weight = a[WEIGHT] + b[WEIGHT];
    let share = if weight > 0.0 { b[WEIGHT] / weight } else { 0.5 };
    let ([z, variance, _, across, down], rise) =
        (std::array::from_fn(|band| a[band] + share * (b[band] - a[band])), b[Z] - a[Z]);
    [z, variance + share * (1.0 - share) * rise * rise, weight, across, down]
}

/// Limits a value to where sums of many are still finite as `f32`.
#[inline(always)]
fn narrow(value: f64) -> f32 {
    (value as f32).clamp(-1e30, 1e30)
}
