//! Areas of equal cells that touch each other, and the filters that go by their size.

use ndarray::Array2;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Patch, flat};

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
        // Adding zero gives -0 the bits of 0.
        let numbers: Vec<_> = flat(&patch.cells).iter().map(|z| z.trunc() + 0.0).collect();
        let width = patch.cells.ncols();
        let Areas { firsts, sizes } = Areas::of(&numbers, width, self.joins_corners);
        let is_large = |at: usize| sizes[firsts[at] as usize] >= self.least_cells;
        let mut borders = FxHashMap::<(u32, u32), u32>::default();
        for_each_pair(numbers.len(), width, self.joins_corners, |a, b| {
            if firsts[a] != firsts[b] && is_large(a) != is_large(b) && !(numbers[a] + numbers[b]).is_nan() {
                let (small, large) = if is_large(a) { (b, a) } else { (a, b) };
                *borders.entry((firsts[small], numbers[large].to_bits())).or_default() += 1;
            }
        });
        let mut longest = FxHashMap::<u32, (u32, f32)>::default();
        for ((area, number), length) in borders {
            let (number, best) = (f32::from_bits(number), longest.entry(area).or_default());
            if (length, -number) > (best.0, -best.1) {
                *best = (length, number);
            }
        }
        for (at, z) in patch.cells.iter_mut().enumerate().filter(|(at, _)| !is_large(*at)) {
            *z = longest.get(&firsts[at]).map_or(*z, |&(_, number)| number);
        }
        patch.into_core()
    }
}

impl Areas {
    fn of(cells: &[f32], width: usize, joins_corners: bool) -> Self {
        // A cell always points to itself or to an earlier one.
        let mut firsts: Vec<u32> = (0..cells.len() as u32).collect();
        for_each_pair(cells.len(), width, joins_corners, |a, b| {
            if cells[a] == cells[b] {
                let (a, b) = (first_of(&mut firsts, a), first_of(&mut firsts, b));
                firsts[a.max(b)] = a.min(b) as u32;
            }
        });
        let mut sizes = vec![0; cells.len()];
        for at in 0..cells.len() {
            firsts[at] = firsts[firsts[at] as usize];
            sizes[firsts[at] as usize] += 1;
        }
        Self { firsts, sizes }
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

/// Visits the indexes of every two cells that touch, once.
#[inline(always)]
fn for_each_pair(count: usize, width: usize, joins_corners: bool, mut visit: impl FnMut(usize, usize)) {
    for start in (0..count).step_by(width) {
        let end = start + width;
        (start + 1..end).for_each(|at| visit(at - 1, at));
        if start > 0 {
            (start..end).for_each(|at| visit(at - width, at));
        }
        if start > 0 && joins_corners {
            (start + 1..end).for_each(|at| visit(at - width - 1, at));
            (start..end - 1).for_each(|at| visit(at + 1 - width, at));
        }
    }
}
