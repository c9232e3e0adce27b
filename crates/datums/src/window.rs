//! The parts of grids that a unit carries, and interpolation in them.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use swathe_core::Error;

use crate::{grid_id::GridId, smooth};

/// The cells along a side of a patch. It is small so that even scattered points need little of a grid.
pub const PATCH_CELLS: u32 = 8;
/// The nodes along a side of a patch. They begin one before its first cell, for biquadratic interpolation.
pub const PATCH_NODES: usize = PATCH_CELLS as usize + 2;
/// How far beyond its outer nodes a grid still has values, in cells. It allows for rounding.
const SLACK: f64 = 1e-5;

/// A page's index, and a patch's row and column in it.
pub type PatchKey = [u32; 3];

/// The lattice of a grid, or of one of its subgrids.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Page {
    /// The position of the first node.
    pub first: [f64; 2],
    /// The distance to the next column and row, which may be negative.
    pub step: [f64; 2],
    pub size: [u32; 2],
    /// Whether x is a longitude.
    pub is_angular: bool,
    /// Whether each value is for a cell around its node, as in an ordinary raster.
    pub fills_cells: bool,
    pub is_biquadratic: bool,
}

/// Part of one grid.
#[derive(Clone, Serialize, Deserialize)]
pub struct Window {
    /// All of the grid's pages, the finest first.
    pub pages: Arc<Vec<Page>>,
    /// Why the grid has no pages, if it has none.
    pub remark: Option<String>,
    /// The nodes of each band in turn, row by row, in metres or degrees. NaN marks a node with no value.
    pub patches: BTreeMap<PatchKey, Vec<f32>>,
}

/// The parts of grids that are at hand.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Windows(pub(crate) BTreeMap<GridId, Window>);

/// Why a shift could not be finished.
pub enum Stop {
    /// It needs this grid's pages, and these patches.
    Wants(GridId, BTreeSet<PatchKey>),
    Failed(Error),
}

/// The last cell that was sampled, for the next point, which is usually in it too.
struct LastCell<const N: usize> {
    /// Its first column and row, before any wrapping of longitudes.
    origin: [f64; 2],
    /// For each band, the coefficients of 1, u, v and uv.
    terms: [[f64; 4]; N],
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Page {
    /// Whether the first column follows the last, around the globe.
    pub fn wraps(&self) -> bool {
        self.is_angular && (f64::from(self.size[0]) - 360.0 / self.step[0].abs()).abs() < 1e-3
    }

    /// The greatest column and row of a node.
    fn last(&self) -> [u32; 2] {
        [self.size[0] - u32::from(!self.wraps()), self.size[1] - 1]
    }

    /// The column and row of a position, if the page holds it.
    fn locate(&self, [x, y]: [f64; 2]) -> Option<[f64; 2]> {
        let slack = if self.fills_cells { 0.5 } else { SLACK };
        let (slacks, last) = ([if self.wraps() { 0.0 } else { slack }, slack], self.last());
        let holds = |at: f64, axis: usize| at >= -slacks[axis] && at <= f64::from(last[axis]) + slacks[axis];
        let [mut column, row] = [(x - self.first[0]) / self.step[0], (y - self.first[1]) / self.step[1]];
        if self.is_angular && !holds(column, 0) {
            let turn = if self.wraps() { f64::from(self.size[0]) } else { 360.0 / self.step[0].abs() };
            column = (column + slacks[0]).rem_euclid(turn) - slacks[0];
        }
        (holds(column, 0) && holds(row, 1)).then_some([column, row])
    }

    /// The node that interpolation at `place` starts from, and how far beyond it `place` is.
    fn anchor(&self, place: [f64; 2]) -> ([u32; 2], [f64; 2]) {
        let last = self.last();
        let along = |axis: usize| {
            let (at, most) = (place[axis].clamp(0.0, last[axis].into()), last[axis].saturating_sub(1));
            let node = if self.is_biquadratic { ((at - 0.5).ceil() as u32).max(1) } else { at as u32 };
            (node.min(most), at - f64::from(node.min(most)))
        };
        let [(column, u), (row, v)] = [0, 1].map(along);
        ([column, row], [u, v])
    }
}

impl Windows {
    pub fn patch_count(&self) -> usize {
        self.0.values().map(|window| window.patches.len()).sum()
    }

    pub fn drop_patches(&mut self) {
        self.0.values_mut().for_each(|window| window.patches.clear());
    }

    pub(crate) fn remarks(&self) -> impl Iterator<Item = &String> {
        self.0.values().filter_map(|window| window.remark.as_ref())
    }

    /// The values of a grid of `N` bands at each position. They are NaN where it has none.
    pub(crate) fn sample<const N: usize>(
        &self,
        grid: &GridId,
        x: &[f64],
        y: &[f64],
    ) -> Result<Vec<[f64; N]>, Stop> {
        let Some(window) = self.0.get(grid) else { return Err(Stop::Wants(grid.clone(), BTreeSet::new())) };
        let Some(page) = window.pages.first() else { return Ok(vec![[f64::NAN; N]; x.len()]) };
        let (first, per_step) = (page.first, page.step.map(f64::recip));
        let (mut wanted, mut values) = (BTreeSet::new(), vec![[0.0; N]; x.len()]);
        let mut cell = LastCell { origin: [f64::NAN; 2], terms: [[0.0; 4]; N] };
        for ((value, &x), &y) in values.iter_mut().zip(x).zip(y) {
            let u = (x - first[0]) * per_step[0] - cell.origin[0];
            let v = (y - first[1]) * per_step[1] - cell.origin[1];
            *value = match (0.0..1.0).contains(&u) && (0.0..1.0).contains(&v) {
                true => cell.at(u, v),
                false => window.sample([x, y], &mut cell, &mut wanted).unwrap_or([f64::NAN; N]),
            };
        }
        if wanted.is_empty() { Ok(values) } else { Err(Stop::Wants(grid.clone(), wanted)) }
    }
}

impl<const N: usize> LastCell<N> {
    #[inline(always)]
    fn at(&self, u: f64, v: f64) -> [f64; N] {
        std::array::from_fn(|band| {
            let [one, by_u, by_v, by_both] = self.terms[band];
            (one + by_u * u) + (by_v + by_both * u) * v
        })
    }
}

impl Window {
    #[inline(never)]
    fn sample<const N: usize>(
        &self,
        position: [f64; 2],
        cell: &mut LastCell<N>,
        wanted: &mut BTreeSet<PatchKey>,
    ) -> Option<[f64; N]> {
        let (index, page, place) =
            (0..).zip(&*self.pages).find_map(|(index, page)| Some((index, page, page.locate(position)?)))?;
        let ([column, row], [u, v]) = page.anchor(place);
        let key = [index, row / PATCH_CELLS, column / PATCH_CELLS];
        let Some(patch) = self.patches.get(&key) else {
            wanted.insert(key);
            return None;
        };
        let anchor = (row % PATCH_CELLS + 1) as usize * PATCH_NODES + (column % PATCH_CELLS + 1) as usize;
        let node = |band: usize, at: usize| f64::from(patch[band * PATCH_NODES * PATCH_NODES + at]);
        if page.is_biquadratic {
            let along = |band, at: usize| parabola([at - 1, at, at + 1].map(|at| node(band, at)), u);
            let rows = [anchor - PATCH_NODES, anchor, anchor + PATCH_NODES];
            return Some(std::array::from_fn(|band| parabola(rows.map(|at| along(band, at)), v)));
        }
        let corners: [[f64; 4]; N] = std::array::from_fn(|band| {
            [0, 1, PATCH_NODES, PATCH_NODES + 1].map(|to| node(band, anchor + to))
        });
        if corners.as_flattened().iter().any(|value| value.is_nan()) {
            return Some(corners.map(|corners| beside_nodata(corners, [u, v], page.fills_cells)));
        }
        let turned = ((position[0] - page.first[0]) / page.step[0] - place[0]).round();
        let own = LastCell {
            origin: [f64::from(column) + turned, row.into()],
            terms: corners.map(|[a, b, c, d]| [a, b - a, c - a, (d - c) - (b - a)]),
        };
        let value = own.at(u, v);
        // Only the finest page cannot be hidden by another. A turn must be a whole number of columns, or none.
        let is_exact = ((position[0] - page.first[0]) / page.step[0] - place[0] - turned).abs() < 1e-7;
        if index == 0 && is_exact {
            *cell = own;
        }
        Some(value)
    }
}

fn parabola(values: [f64; 3], at: f64) -> f64 {
    smooth::along(smooth::parabola(values), at)
}

/// Interpolates among the corners that have a value, as PROJ does. A raster's empty cell has no value anywhere in it.
fn beside_nodata(corners: [f64; 4], [u, v]: [f64; 2], fills_cells: bool) -> f64 {
    if fills_cells && corners[usize::from(u >= 0.5) + 2 * usize::from(v >= 0.5)].is_nan() {
        return f64::NAN;
    }
    let weights = [(1.0 - u) * (1.0 - v), u * (1.0 - v), (1.0 - u) * v, u * v];
    let valid = corners.into_iter().zip(weights).filter(|(value, _)| !value.is_nan());
    let (sum, total) =
        valid.fold((0.0, 0.0), |(sum, total), (value, weight)| (sum + value * weight, total + weight));
    sum / total
}
