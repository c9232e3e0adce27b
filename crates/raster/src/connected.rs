//! Areas of equal cells that touch each other, and the filters that go by their size.

use std::{hint::select_unpredictable as pick, iter::successors};

use ndarray::Array2;
use serde::{Deserialize, Serialize};
use swathe_core::vectorized;

use crate::{Patch, flat, patch::flat_mut};

/// Removes level areas, such as flattened water.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Flats {
    /// An area of one height is emptied if it has more cells than this.
    pub most_cells: u32,
}

/// Merges small areas of one whole number into their surroundings.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sieve {
    /// An area with fewer cells than this is small.
    pub least_cells: u32,
    /// Whether cells that share only a corner touch.
    pub joins_corners: bool,
}

/// The areas of a patch. An empty cell equals none, and so is an area of its own.
struct Areas {
    /// For each cell, the index of the first cell of its area.
    firsts: Vec<u32>,
    /// At the index of an area's first cell, how many cells it has.
    sizes: Vec<u32>,
}

impl Flats {
    /// An area that is too large has enough of its cells within this distance to show it.
    pub fn halo(self) -> u32 {
        self.most_cells
    }

    /// The core of `patch`, without its level areas.
    pub fn remove(self, mut patch: Patch) -> Array2<f32> {
        let areas = Areas::of(flat(&patch.cells), patch.cells.ncols(), true);
        for (z, &first) in patch.cells.iter_mut().zip(&areas.firsts) {
            *z = if areas.sizes[first as usize] > self.most_cells { f32::NAN } else { *z };
        }
        patch.into_core()
    }
}

impl Sieve {
    /// Enough to see the whole of a small area, and then to tell whether each of its neighbours is large.
    pub fn halo(self) -> u32 {
        2 * self.least_cells
    }

    /// The core of `patch`, in which each small area has the number with which it has the longest border, among
    /// those of large areas. A tie goes to the lower number.
    pub fn merge(self, mut patch: Patch) -> Array2<f32> {
        let (width, cells) = (patch.cells.ncols(), flat_mut(&mut patch.cells));
        let mut numbers = vec![0.0; cells.len()];
        // Adding zero turns -0 into 0.
        vectorized(
            #[inline(always)]
            || numbers.iter_mut().zip(&*cells).for_each(|(number, z)| *number = z.trunc() + 0.0),
        );
        let Areas { firsts, sizes } = Areas::of(&numbers, width, self.joins_corners);
        let small = indexes_where(0..cells.len(), |at| {
            (sizes[firsts[at] as usize] < self.least_cells) & !numbers[at].is_nan()
        });
        // The cells of each small area are linked in a ring, and only large areas keep their numbers.
        let mut next = Vec::from_iter(0..cells.len() as u32);
        for &at in &small {
            next.swap(at as usize, firsts[at as usize] as usize);
            numbers[at as usize] = f32::NAN;
        }
        let (down, mut touched) = (width as isize, Vec::new());
        let offsets = [-1, 1, -down, down, -down - 1, 1 - down, down - 1, down + 1];
        // An offset wraps around at the rim of the patch, but no small area reaches from there to the core.
        let around = |at: usize| {
            let mut around = offsets.map(|by| *numbers.get(at.wrapping_add_signed(by)).unwrap_or(&f32::NAN));
            if !self.joins_corners {
                around[4..].fill(f32::NAN);
            }
            around
        };
        for first in indexes_where(small.iter().map(|&at| at as usize), |at| firsts[at] as usize == at) {
            let ring = successors(Some(first), |&at| Some(next[at as usize]).filter(|&at| at != first));
            touched.clear();
            touched.extend(ring.clone().map(|at| around(at as usize)));
            if let Some(number) = commonest(&touched) {
                ring.for_each(|at| cells[at as usize] = number);
            }
        }
        patch.into_core()
    }
}

impl Areas {
    fn of(cells: &[f32], width: usize, joins_corners: bool) -> Self {
        // A cell always links to itself or to an earlier one. Where it equals two that may not be joined yet, it links
        // to the western, and is listed as a bridge to the other. Noisy cells would mislead any branch.
        let (mut links, mut others) = (vec![0; cells.len()], vec![0; cells.len()]);
        let mut padded = [vec![f32::NAN; width + 2], vec![f32::NAN; width + 2]];
        vectorized(
            #[inline(always)]
            || {
                for (start, row) in (0..).step_by(width).zip(cells.chunks_exact(width)) {
                    padded.swap(0, 1);
                    padded[1][1..=width].copy_from_slice(row);
                    let [above, beside] = [&padded[0][..width + 2], &padded[1][..width]];
                    let (links, others) = (&mut links[start..][..width], &mut others[start..][..width]);
                    for (column, &z) in row[..width].iter().enumerate() {
                        let (at, up) = ((start + column) as u32, width as u32);
                        let [north_west, north, north_east] = [0, 1, 2].map(|by| above[column + by] == z);
                        let west = beside[column] == z;
                        let to_west = pick(west, 1, pick(joins_corners & north_west, up + 1, 0));
                        let to_north = pick(north, up, pick(joins_corners & north_east, up - 1, 0));
                        let are_joined = north & (joins_corners | north_west);
                        links[column] = at - pick((to_west == 0) | are_joined, to_north, to_west);
                        others[column] = pick((to_west == 0) | are_joined, 0, to_north);
                    }
                }
            },
        );
        for bridge in indexes_where(0..cells.len(), |at| others[at] > 0) {
            let [a, b] =
                [bridge, bridge - others[bridge as usize]].map(|at| first_of(&mut links, at as usize));
            links[a.max(b)] = a.min(b) as u32;
        }
        let mut sizes = others;
        sizes.fill(0);
        for at in 0..cells.len() {
            links[at] = links[links[at] as usize];
            sizes[links[at] as usize] += 1;
        }
        Self { firsts: links, sizes }
    }
}

/// Follows the links from a cell to their end, and shortens them on the way.
#[inline]
fn first_of(links: &mut [u32], mut at: usize) -> usize {
    while links[at] as usize != at {
        links[at] = links[links[at] as usize];
        at = links[at] as usize;
    }
    at
}

/// Those of `indexes` that pass, found without a branch.
#[inline(always)]
fn indexes_where(indexes: impl ExactSizeIterator<Item = usize>, passes: impl Fn(usize) -> bool) -> Vec<u32> {
    let (mut found, mut count) = (vec![0; indexes.len()], 0);
    for at in indexes {
        found[count] = at as u32;
        count += usize::from(passes(at));
    }
    found.truncate(count);
    found
}

/// The number that comes most often, or the lowest of those that tie. NaN is no number.
#[inline(always)]
fn commonest(groups: &[[f32; 8]]) -> Option<f32> {
    let (mut best, mut most, mut below) = (None, 0, f32::NEG_INFINITY);
    let count = |is_counted: &dyn Fn(f32) -> bool| {
        groups.iter().map(|group| group.iter().map(|&own| u32::from(is_counted(own))).sum::<u32>()).sum()
    };
    let mut left: u32 = count(&|own| own > below);
    while left > most {
        let lower = |least: f32, &own: &f32| if own > below && own < least { own } else { least };
        let number = groups.as_flattened().iter().fold(f32::INFINITY, lower);
        let times = count(&|own| own == number);
        if times > most {
            (best, most) = (Some(number), times);
        }
        (left, below) = (left - times, number);
    }
    best
}
