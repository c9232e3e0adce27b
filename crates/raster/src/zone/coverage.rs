//! The share of each cell that a zone covers.
//!
//! Each edge leaves, in the cells that it passes through, the change that it makes to the coverage of everything to
//! their right. A running sum along a row is then the exact coverage. The changes are whole numbers, so they cancel
//! exactly, and only cells that hold one are visited: the cost follows the perimeter, not the area.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Edge;

/// A whole cell.
const WHOLE: f64 = (1_u64 << 52) as f64;
/// Less than this share of a cell is rounding.
const LEAST_SHARE: f64 = 1e-13;

/// Which cells count, and how much.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pixels {
    /// Each by the share of it that is inside.
    Coverage,
    /// In full, those whose centre is inside.
    Centre,
    /// In full, those with any area inside.
    Touched,
}

/// Scratch space, which is left clear after each use.
#[derive(Default)]
pub struct Coverage {
    changes: Vec<i64>,
    /// A bit for each change that may not be zero.
    marks: Vec<u64>,
    width: usize,
    /// Of a row. It is above the width, and a multiple of 64.
    stride: usize,
}

impl Coverage {
    /// Gives `take` each run of cells that count alike, in order: its row, its columns and its weight.
    pub fn runs(
        &mut self,
        edges: &[Edge],
        [columns, rows]: &[Range<u32>; 2],
        pixels: Pixels,
        mut take: impl FnMut(u32, Range<u32>, f64),
    ) {
        (self.width, self.stride) = (columns.len(), (columns.len() + 1).next_multiple_of(64));
        let cells = self.changes.len().max(self.stride * rows.len());
        self.changes.resize(cells, 0);
        self.marks.resize(cells / 64, 0);
        for edge in edges {
            let edge = edge.map(|[x, y]| [x - f64::from(columns.start), y - f64::from(rows.start)]);
            self.add_edge(edge, rows.len() as f64, pixels == Pixels::Centre);
        }
        let weigh = |sum: i64| match (sum as f64).abs() / WHOLE {
            share if share < LEAST_SHARE => 0.0,
            share if share > 1.0 - LEAST_SHARE || pixels == Pixels::Touched => 1.0,
            share => share,
        };
        let lines =
            self.changes.chunks_exact_mut(self.stride).zip(self.marks.chunks_exact_mut(self.stride / 64));
        for (row, (changes, marks)) in rows.clone().zip(lines) {
            let (mut sum, mut weight, mut start) = (0_i64, 0.0, columns.start);
            for (word, marks) in marks.iter_mut().enumerate() {
                while *marks != 0 {
                    let index = 64 * word + marks.trailing_zeros() as usize;
                    *marks &= *marks - 1;
                    sum = sum.wrapping_add(std::mem::take(&mut changes[index]));
                    let (column, next) = (columns.start + index as u32, weigh(sum));
                    if next != weight {
                        if weight > 0.0 {
                            take(row, start..column, weight);
                        }
                        (start, weight) = (column, next);
                    }
                }
            }
            if weight > 0.0 && start < columns.end {
                take(row, start..columns.end, weight);
            }
        }
    }

    fn add_edge(&mut self, [from, to]: Edge, height: f64, by_centres: bool) {
        let (sign, [x0, y0], [x1, y1]) = if from[1] < to[1] { (1, from, to) } else { (-1, to, from) };
        let (top, bottom) = (y0.max(0.0), y1.min(height));
        if top >= bottom {
            return;
        }
        let slope = (x1 - x0) / (y1 - y0);
        let x_at = |y: f64| if y == y1 { x1 } else { x0 + (y - y0) * slope };
        let mut row = top as u32;
        while f64::from(row) < bottom {
            let (line, level) = (row as usize * self.stride, f64::from(row));
            if !by_centres {
                let [enters, leaves] = [top.max(level), bottom.min(level + 1.0)];
                let drop = ((leaves - level) * WHOLE) as i64 - ((enters - level) * WHOLE) as i64;
                self.add_within_row(line, [x_at(enters), x_at(leaves)], sign * drop);
            } else if (top..bottom).contains(&(level + 0.5)) {
                let column = ((x_at(level + 0.5) + 0.5) as usize).min(self.width);
                self.change(line + column, sign * WHOLE as i64);
            }
            row += 1;
        }
    }

    /// `drop` is how much of the row's height the edge spans between `a` and `b`.
    #[inline]
    fn add_within_row(&mut self, line: usize, [a, b]: [f64; 2], drop: i64) {
        let (left, right) = if a < b { (a, b) } else { (b, a) };
        let drop_by =
            |x: f64| if x >= right { drop } else { (drop as f64 * ((x - left) / (right - left))) as i64 };
        let (mut x, mut done) = (left, 0);
        if left < 0.0 {
            (x, done) = (0.0, drop_by(0.0));
            self.change(line, done);
        }
        let mut column = x as u32;
        while done != drop && (column as usize) < self.width {
            let side = f64::from(column);
            let next = right.min(side + 1.0);
            let here = drop_by(next) - done;
            let beyond = (here as f64 * ((x + next) / 2.0 - side)) as i64;
            self.change(line + column as usize, here - beyond);
            self.change(line + column as usize + 1, beyond);
            (x, done, column) = (next, done + here, column + 1);
        }
    }

    #[inline]
    fn change(&mut self, index: usize, by: i64) {
        self.changes[index] = self.changes[index].wrapping_add(by);
        self.marks[index / 64] |= 1 << (index % 64);
    }
}

#[cfg(test)]
mod tests {
    use super::{
        super::{Tiling, ZoneOutline, rings, valid_polygons},
        *,
    };

    #[test]
    fn tiles_of_any_size_agree_with_clipping_each_cell() {
        let (mut random, mut coverage) = (fastrand::Rng::with_seed(1), Coverage::default());
        for round in 0..300 {
            let (centre, corners) = ([(); 2].map(|()| random.f64() * 40.0 - 5.0), random.u32(8..70));
            let mut star = |least: f64, spread: f64| {
                let corner = |index: u32| {
                    let (sin, cos) =
                        (f64::from(index) / f64::from(corners) * std::f64::consts::TAU).sin_cos();
                    let reach = least + random.f64() * spread;
                    let at = [centre[0] + reach * cos, centre[1] + reach * sin];
                    // Some outlines have their vertices on cells' corners.
                    if round % 3 == 0 && least > 1.0 { at.map(f64::round) } else { at }
                };
                let mut ring: Vec<_> = (0..corners).map(corner).collect();
                ring.push(ring[0]);
                ring
            };
            let Ok(polygons) = valid_polygons(vec![vec![star(0.1, 5.0), star(8.0, 14.0)]]) else {
                assert_eq!(round % 3, 0);
                continue;
            };
            let (rings, mut outline) = (polygons.concat(), ZoneOutline::default());
            rings.iter().for_each(|ring| outline.push(ring.clone()));
            let tiling =
                Tiling { size: [30; 2], step: [random.u32(1..40), random.u32(1..40)], origin: [0, 30] };
            let [shares, centres, touched] =
                [Pixels::Coverage, Pixels::Centre, Pixels::Touched].map(|pixels| {
                    let mut weights = [[0.0; 30]; 30];
                    for part in outline.parts(&tiling).unwrap() {
                        let mut edges = Vec::new();
                        outline.edges_for(&part, &mut edges);
                        coverage.runs(&edges, &part, pixels, |row, columns, weight| {
                            columns.for_each(|column| weights[row as usize][column as usize] += weight);
                        });
                    }
                    weights
                });
            for (row, column) in (0..900).map(|cell| (cell / 30, cell % 30)) {
                let [x, y] = [column as f64, row as f64];
                let inside =
                    |ring: &rings::Ring| rings::clipped(ring.clone(), &[x, x + 1.0, y, y + 1.0].into());
                let want: f64 = rings.iter().map(|ring| rings::signed_area(&inside(ring))).sum();
                assert!((shares[row][column] - want).abs() < 1e-5, "round {round} at {x}, {y}");
                assert_eq!(touched[row][column], f64::from(shares[row][column] > 0.0));
                let around = rings.iter().filter(|ring| rings::contains(ring, [x + 0.5, y + 0.5])).count();
                assert!(round % 3 == 0 || centres[row][column] == (around % 2) as f64);
            }
        }
    }
}
