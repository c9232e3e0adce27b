//! What a worker does to one tile of one level.

use serde::{Deserialize, Serialize};
use swathe_core::Window;

use super::{
    bend::Margin,
    feather::Feather,
    fit::Fitting,
    footprint::Closing,
    pack::{HALO, Pack},
    planes::{Planes, VARIANCE, Z, each_cell, halved, parents, widened},
    samples::{self, OFFSETS, WEIGHT, at_centres, halve, merged},
    spline::{Trend, height, refine},
    tiers::{TierFit, halve_best},
};

/// The third band of a spline: how far inside its source's footprint a cell is.
const DEPTH: usize = 2;
/// The third band of finished cells: the number of the source that made each, or 0 if it was filled.
const SOURCE: usize = 2;
const FINISHED_BANDS: usize = 3;
/// Sources meet if a better one is within this many cells of the footprint.
const TOUCH: u32 = 2;

/// The work on a tile.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Step {
    /// Makes one sample of those that several pieces have in a cell.
    Merge,
    /// Makes the samples of the next level.
    Halve,
    /// Spreads differences across a margin, as a spline.
    Spread(Margin),
    /// Fits a spline to the level's samples, and finds their footprint if there is a closing.
    Fit(Start, Option<Closing>, Finish),
    /// Like a `Fit` that finishes with [`Finish::Surface`], for a tile with a sample at the centre of every cell.
    Copy(u32),
    /// Like `Halve`, for a stack's samples, of which a better tier hides a worse.
    HalveBest,
    /// Fits a spline to a stack's samples, on a level above 0.
    FitTiers(Start, TierFit),
    /// Takes the seam out of a stack's samples.
    Divide(Feather),
}

/// What a spline is before it is fitted.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Start {
    /// A plane, on the top level.
    Trend(Trend),
    /// The spline of the level above.
    Parent,
}

/// What is made of a fitted spline.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Finish {
    /// It is fitted like this, and kept for the level below.
    Spline(Fitting),
    /// The source with this number gets the cells of its footprint that are not finished. Where they are, the
    /// differences become samples. The window is that of the whole grid.
    Surface(u32, Window),
    /// It is added to the finished cells.
    Bend,
    /// It gives the cells that have no sample a height, within these limits.
    Fill([f32; 2]),
}

/// The packs that a step reads.
#[derive(Default, Serialize, Deserialize)]
pub struct Inputs {
    /// The samples of the tile and its halo.
    #[serde(with = "swathe_core::bulk")]
    pub samples: Vec<u8>,
    /// Whether those are finished cells, which stand for samples at their centres.
    pub are_finished: bool,
    /// The spline of the level above.
    #[serde(with = "swathe_core::bulk")]
    pub parent: Vec<u8>,
    /// The finished cells of the tile.
    #[serde(with = "swathe_core::bulk")]
    pub finished: Vec<u8>,
}

/// The packs that a step gives.
#[derive(Default, Serialize, Deserialize)]
pub struct Made {
    /// Samples, a spline or finished cells, as the step has it.
    pub cells: Vec<Pack>,
    /// Samples of how far a better source is above this one, or the seam that was taken out.
    pub differences: Vec<Pack>,
    /// After a merge, whether any sample is away from the centre of its cell.
    pub is_off_centre: bool,
}

impl Step {
    /// The cells around its tile whose samples the step needs.
    pub fn halo(&self) -> u32 {
        match self {
            Self::Spread(_) | Self::Fit(..) | Self::FitTiers(..) => HALO,
            Self::Divide(feather) => feather.halo(),
            Self::Merge | Self::Halve | Self::Copy(_) | Self::HalveBest => 0,
        }
    }

    /// Whether it needs the spline of the level above.
    pub fn has_parent(&self) -> bool {
        matches!(self, Self::Fit(Start::Parent, ..) | Self::FitTiers(Start::Parent, _))
    }

    /// Works on `core`, the part of a tile within `domain`. A spline's domain has a rim of one cell that holds no
    /// samples, and that is not finished.
    pub fn run(&self, core: Window, domain: Window, inputs: &Inputs) -> Made {
        let samples = |window| match inputs.are_finished {
            true => at_centres(Planes::unpack(&inputs.samples, window, WEIGHT)),
            false => Planes::unpack(&inputs.samples, window, samples::BANDS),
        };
        let only = |planes: Planes, core| Made { cells: planes.pack(core), ..Made::default() };
        let window = widened(core, HALO).overlap(&domain).unwrap_or(core);
        let begin = |start, bands| match start {
            Start::Trend(trend) => trend.spline(window),
            Start::Parent => refine(&Planes::unpack(&inputs.parent, parents(window), bands), window),
        };
        let (start, closing, finish) = match *self {
            Self::Merge => {
                let mut all = merged(&inputs.samples, core);
                // Every cell then counts alike, however many points it has.
                all.bands[WEIGHT].fill(1.0);
                let is_off_centre = OFFSETS.iter().any(|&band| all.bands[band].iter().any(|&by| by != 0.0));
                return Made { is_off_centre, ..only(all, core) };
            }
            Self::Halve => return only(halve(&samples(core)), halved(core)),
            Self::Spread(margin) => return only(margin.spread(&samples(widened(core, HALO)), core), core),
            Self::Copy(source) => {
                return claim(Planes::unpack(&inputs.samples, core, WEIGHT), source, &inputs.finished);
            }
            Self::HalveBest => return only(halve_best(samples(core)), halved(core)),
            Self::FitTiers(start, fit) => {
                let mut spline = begin(start, 1);
                spline.bands.truncate(1);
                fit.fit(&mut spline, samples(window));
                return only(spline, core);
            }
            Self::Divide(feather) => {
                let [cells, differences] = feather.divide(core, &inputs.samples);
                return Made { cells, differences, is_off_centre: false };
            }
            Self::Fit(start, closing, finish) => (start, closing, finish),
        };
        let (around, mut spline) = (samples(widened(core, HALO)), begin(start, DEPTH + 1));
        if let Some(closing) = closing {
            let depths = Planes { window: around.window, bands: vec![closing.depths(&around)] };
            spline.bands.truncate(DEPTH);
            spline.bands.extend(depths.cropped(window).bands);
        }
        let samples = if window == around.window { around } else { around.cropped(window) };
        let fitting = if let Finish::Spline(fitting) = finish { fitting } else { Fitting::LAST };
        fitting.fit(&mut spline, &samples);
        match finish {
            Finish::Spline(_) => only(spline, core),
            Finish::Surface(source, grid) => {
                surface(&spline, &samples, [core, grid], source, &inputs.finished)
            }
            Finish::Bend => only(bent(&spline, Planes::unpack(&inputs.finished, core, FINISHED_BANDS)), core),
            Finish::Fill(limits) => only(filled(&spline, &samples, core, limits), core),
        }
    }
}

/// Whether a cell of the last column or row of `grid` has a point on its outer edge, which is a sample just outside.
fn has_sample_on_edge(samples: &Planes, place: [i64; 2], grid: Window) -> bool {
    let [east, south] = [0, 1].map(|axis| i64::from(place[axis] + 1 == grid.range(axis).end));
    let has = |by: [i64; 2]| {
        let other = [place[0] + by[0], place[1] + by[1]];
        (0..2).all(|axis| samples.window.range(axis).contains(&other[axis]))
            && samples.has(samples.index(other))
    };
    east + south > 0 && [[east, 0], [0, south], [east, south]].into_iter().any(has)
}

fn surface(
    spline: &Planes,
    samples: &Planes,
    [core, grid]: [Window; 2],
    source: u32,
    finished: &[u8],
) -> Made {
    let is_inside = |index: usize| samples.has(index) || spline.bands[DEPTH][index] > 0.0;
    let touches = |place| {
        let (around, mut any) = (widened(Window { first: place, size: [1; 2] }, TOUCH), false);
        each_cell(around.overlap(&spline.window).unwrap_or(core), |other| {
            any |= is_inside(spline.index(other))
        });
        any
    };
    let (mut own, better, mut at) = (Planes::empty(core, WEIGHT), Planes::unpack(finished, core, 1), 0);
    each_cell(core, |place| {
        let index = spline.index(place);
        if is_inside(index) || has_sample_on_edge(samples, place, grid) || better.has(at) && touches(place) {
            let mut z = height(spline, index, [0.0; 2]);
            if samples.has(index) {
                // The cell keeps its points' mean, moved along the slope from their middle to its centre.
                z = samples.bands[Z][index]
                    + (z - height(spline, index, OFFSETS.map(|band| samples.bands[band][index])));
            }
            (own.bands[Z][at], own.bands[VARIANCE][at]) = (z, spline.bands[VARIANCE][index]);
        }
        at += 1;
    });
    claim(own, source, finished)
}

/// Divides a source's heights into the cells that it finishes, and differences from those already `finished`.
fn claim(mut own: Planes, source: u32, finished: &[u8]) -> Made {
    let (core, mut differences) = (own.window, Vec::new());
    if !finished.is_empty() {
        let mut rises = Planes::unpack(finished, core, 1);
        for (rise, z) in rises.bands[Z].iter_mut().zip(&mut own.bands[Z]) {
            (*rise, *z) = (*rise - *z, if rise.is_nan() { *z } else { f32::NAN });
        }
        rises.bands.push(vec![0.0; own.bands[Z].len()]);
        differences = at_centres(rises).pack(core);
    }
    own.bands.push(vec![source as f32; own.bands[Z].len()]);
    Made { cells: own.pack(core), differences, is_off_centre: false }
}

/// A bent cell is as uncertain as the bend is large.
fn bent(spline: &Planes, mut cells: Planes) -> Planes {
    each_cell(cells.window, |place| {
        let at = cells.index(place);
        if cells.has(at) {
            let rise = height(spline, spline.index(place), [0.0; 2]);
            cells.bands[Z][at] += rise;
            cells.bands[VARIANCE][at] += rise * rise;
        }
    });
    cells
}

fn filled(spline: &Planes, samples: &Planes, core: Window, [low, high]: [f32; 2]) -> Planes {
    let mut cells = Planes::empty(core, FINISHED_BANDS);
    each_cell(core, |place| {
        let (index, at) = (spline.index(place), cells.index(place));
        if !samples.has(index) {
            cells.bands[Z][at] = height(spline, index, [0.0; 2]).clamp(low, high);
            cells.bands[VARIANCE][at] = spline.bands[VARIANCE][index];
        }
    });
    cells
}

/// The first `count` of the height, source and uncertainty of the finished cells in `window`. Empty cells are NaN.
pub fn finished_bands(bytes: &[u8], window: Window, count: usize) -> Vec<Vec<f32>> {
    let mut bands = Planes::unpack(bytes, window, count).bands;
    if let [heights, variances, sources] = &mut bands[..] {
        for ((z, variance), source) in heights.iter().zip(variances).zip(sources) {
            (*variance, *source) = if z.is_nan() { (f32::NAN, f32::NAN) } else { (variance.sqrt(), *source) };
        }
        bands.swap(VARIANCE, SOURCE);
    }
    bands
}
