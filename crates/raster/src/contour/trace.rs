//! Marching squares. A square has the centres of four cells for corners, and is named by the first of them.
//!
//! Corners count clockwise from that one, and side `n` runs from corner `n` to the next. A line enters a square by a
//! side that runs downhill through its level, so every line has one direction, whichever patch it is traced in.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::{Ends, Joint, Line};
use crate::Patch;

/// The column and row of each corner, from the square's own.
const CORNERS: [[usize; 2]; 4] = [[0, 0], [1, 0], [1, 1], [0, 1]];
/// The step to the square across each side.
const ACROSS: [[isize; 2]; 4] = [[0, -1], [1, 0], [0, 1], [-1, 0]];
const TOP: usize = 0;
/// The band of an empty cell.
const EMPTY: i32 = i32::MIN;
/// Heights that are further from the base than this many intervals are refused.
const MAX_LEVEL: f64 = 1e9;

/// The heights to draw: `base`, and every whole number of intervals above and below it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Contours {
    /// The interval and the base times `scale`, which is a power of ten. They are whole numbers if they can be, so
    /// that three intervals of 0.1 make 0.3.
    interval: f64,
    base: f64,
    scale: f64,
}

/// A line on its way into a square.
#[derive(Clone, Copy, PartialEq)]
struct Entry {
    square: [usize; 2],
    side: usize,
    level: i32,
}

struct Tracer<'a> {
    contours: &'a Contours,
    patch: &'a Patch,
    /// For each cell, the number of the highest level that it is at or above.
    bands: Array2<i32>,
    /// For each square, where the lines that enter by its top begin in `is_traced`.
    top_entries: Array2<u32>,
    is_traced: Vec<bool>,
}

impl Contours {
    /// A square reaches one cell past the core, and the next cell tells whether its lines go on.
    pub const HALO: u32 = 2;

    /// `interval` is above 0.
    pub fn new(interval: f64, base: f64) -> Self {
        let is_whole = |scale: &f64| [interval, base].iter().all(|z| (z * scale).round() / scale == *z);
        match std::iter::successors(Some(1.0), |scale| Some(scale * 10.0)).take(10).find(is_whole) {
            Some(scale) => Self { interval: (interval * scale).round(), base: (base * scale).round(), scale },
            None => Self { interval, base, scale: 1.0 },
        }
    }

    /// About how many vertices the lines in `patch` have, from a sample of its rows.
    pub fn estimate_vertices(&self, patch: &Patch) -> u64 {
        const STEP: usize = 8;
        // `max` passes over the NaN of an empty cell.
        let climb = |from: &[f32], to: &[f32]| -> f64 {
            from.iter().zip(to).map(|(from, to)| f64::from((to - from).abs().max(0.0))).sum()
        };
        let rows = patch.core[1].clone().step_by(STEP).map(|y| (patch.row(y), patch.row(y + 1)));
        let climbed: f64 = rows.map(|(row, next)| climb(row, &row[1..]) + climb(row, next)).sum();
        (climbed * self.scale / self.interval * STEP as f64) as u64
    }

    /// The lines in the squares of the core's cells. A square with an empty corner has none. Gives `None` if the
    /// lines would have over `most_vertices`, or if a height is too many intervals from the base.
    pub fn trace(&self, patch: &Patch, most_vertices: u32) -> Option<Vec<Line>> {
        let mut tracer = Tracer::new(self, patch)?;
        let crossed = tracer.count_crossings(most_vertices)?;
        let mut lines = Vec::new();
        // Open lines come first, from their starts. What is left is rings, each of which enters some square's top.
        for &square in &crossed {
            for side in 0..4 {
                let outside = across(square, side);
                if !tracer.is_in_core(outside) || tracer.corners(outside).is_none() {
                    lines.extend(tracer.entries(square, side).map(|entry| tracer.follow(entry, false)));
                }
            }
        }
        for &square in &crossed {
            for entry in tracer.entries(square, TOP) {
                if !*tracer.is_traced(entry) {
                    lines.push(tracer.follow(entry, true));
                }
            }
        }
        Some(lines)
    }

    fn height(&self, level: i32) -> f64 {
        (f64::from(level) * self.interval + self.base) / self.scale
    }

    fn band(&self, z: f32) -> f64 {
        (f64::from(z) * self.scale - self.base) / self.interval
    }
}

impl<'a> Tracer<'a> {
    fn new(contours: &'a Contours, patch: &'a Patch) -> Option<Self> {
        let mut is_in_range = true;
        let bands = patch.cells.mapv(|z| {
            let band = contours.band(z);
            is_in_range &= z.is_nan() || band.abs() < MAX_LEVEL;
            // The floor, without the library call that processors before SSE4.1 need for it.
            let whole = band as i32;
            if z.is_nan() { EMPTY } else { whole.saturating_sub(i32::from(band < f64::from(whole))) }
        });
        let top_entries = Array2::zeros(bands.dim());
        is_in_range.then_some(Self { contours, patch, bands, top_entries, is_traced: Vec::new() })
    }

    /// Numbers the lines that enter squares by their tops. Returns the squares that any line crosses.
    fn count_crossings(&mut self, most_vertices: u32) -> Option<Vec<[usize; 2]>> {
        let (mut crossed, mut by_top, mut vertices) = (Vec::new(), 0, 0);
        for y in self.patch.core[1].clone() {
            for x in self.patch.core[0].clone() {
                let Some([a, b, c, d]) = self.corners([x, y]).filter(|&[a, b, c, d]| [a; 3] != [b, c, d])
                else {
                    continue;
                };
                vertices += [a - b, b - c, c - d, d - a].map(|drop| drop.max(0) as u64).iter().sum::<u64>();
                if vertices > most_vertices.into() {
                    return None;
                }
                self.top_entries[[y, x]] = by_top;
                by_top += (a - b).max(0) as u32;
                crossed.push([x, y]);
            }
        }
        self.is_traced = vec![false; by_top as usize];
        Some(crossed)
    }

    /// The bands of a square's corners, unless one is empty.
    #[inline]
    fn corners(&self, [x, y]: [usize; 2]) -> Option<[i32; 4]> {
        let bands = CORNERS.map(|[right, down]| self.bands[[y + down, x + right]]);
        bands.iter().all(|&band| band != EMPTY).then_some(bands)
    }

    fn is_in_core(&self, [x, y]: [usize; 2]) -> bool {
        self.patch.core[0].contains(&x) && self.patch.core[1].contains(&y)
    }

    fn entries(&self, square: [usize; 2], side: usize) -> impl Iterator<Item = Entry> + use<> {
        let bands = self.corners(square).unwrap_or_default();
        (bands[(side + 1) % 4] + 1..=bands[side]).map(move |level| Entry { square, side, level })
    }

    /// `entry` is by a square's top.
    fn is_traced(&mut self, entry: Entry) -> &mut bool {
        let [x, y] = entry.square;
        let from_highest = self.bands[[y, x]] - entry.level;
        &mut self.is_traced[self.top_entries[[y, x]] as usize + from_highest as usize]
    }

    /// Follows a line until it leaves the core, meets an empty cell, or closes.
    fn follow(&mut self, start: Entry, is_ring: bool) -> Line {
        let value = self.contours.height(start.level);
        let (mut vertices, mut entry) = (vec![self.vertex(start, value)], start);
        let comes_from = self.corners(across(start.square, start.side)).filter(|_| !is_ring);
        let mut ends = Ends { start: comes_from.map(|_| self.joint(start)), end: None };
        while let Some(bands) = self.corners(entry.square) {
            if !self.is_in_core(entry.square) {
                ends.end = Some(self.joint(entry));
                break;
            }
            if entry.side == TOP {
                *self.is_traced(entry) = true;
            }
            let exit = self.exit(entry, bands, value);
            entry = Entry { square: across(entry.square, exit), side: (exit + 2) % 4, ..entry };
            vertices.push(self.vertex(entry, value));
            if entry == start {
                break;
            }
        }
        Line { value, vertices, ends }
    }

    /// The side by which a line leaves. In a saddle, the mean of the corners says which pair of them is connected.
    #[inline]
    fn exit(&self, entry: Entry, bands: [i32; 4], height: f64) -> usize {
        let ([x, y], is_above) = (entry.square, |turn: usize| bands[(entry.side + turn) % 4] >= entry.level);
        let corner = |[right, down]: [usize; 2]| f64::from(self.patch.cells[[y + down, x + right]]);
        let turn = match (is_above(2), is_above(3)) {
            (true, true) => 1,
            (false, true) => 2,
            (true, false) if CORNERS.map(corner).iter().sum::<f64>() / 4.0 >= height => 1,
            (_, false) => 3,
        };
        (entry.side + turn) % 4
    }

    #[inline]
    fn vertex(&self, entry: Entry, height: f64) -> [f64; 2] {
        let ([x, y], [right, down]) = side_of(entry);
        let [from, to] = [[y, x], [y + down, x + right]].map(|cell| f64::from(self.patch.cells[cell]));
        let share = ((height - from) / (to - from)).clamp(0.0, 1.0);
        let centre = |axis: usize, at: usize| f64::from(self.patch.first[axis] + at as i32) + 0.5;
        [centre(0, x) + share * right as f64, centre(1, y) + share * down as f64]
    }

    fn joint(&self, entry: Entry) -> Joint {
        let (cell, [_, down]) = side_of(entry);
        let cell = [0, 1].map(|axis| (self.patch.first[axis] + cell[axis] as i32) as u32);
        Joint { cell, is_downward: down == 1, level: entry.level }
    }
}

#[inline]
fn across([x, y]: [usize; 2], side: usize) -> [usize; 2] {
    [x.wrapping_add_signed(ACROSS[side][0]), y.wrapping_add_signed(ACROSS[side][1])]
}

/// The first cell of an entry's side, and the step to its second. Both squares that share the side give the same.
#[inline]
fn side_of(Entry { square: [x, y], side, .. }: Entry) -> ([usize; 2], [usize; 2]) {
    [([x, y], [1, 0]), ([x + 1, y], [0, 1]), ([x, y + 1], [1, 0]), ([x, y], [0, 1])][side]
}
