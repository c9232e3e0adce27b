//! Where the cells of a grid lie in a raster, which may have other cells and another CRS.

use serde::{Deserialize, Serialize};
use swathe_core::{Extent, Result, Window};
use swathe_crs::{Crs, Reprojection, Transform};
use swathe_formats::raster::{CellWindow, place, position};

use crate::turns::with_turns;

/// A grid laid over a raster.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sampling {
    /// The geotransform of the grid's column 0 and row 0.
    pub grid: [f64; 6],
    /// The raster's geotransform.
    pub raster: [f64; 6],
    /// The raster's columns and rows.
    pub size: [u32; 2],
    /// The distance along x after which the raster's CRS shows the same places again.
    pub period: Option<f64>,
    /// The grid's CRS and the raster's, if they differ.
    pub reprojection: Option<[Crs; 2]>,
    /// The place, in the grid's CRS, that settles the datum shift.
    pub near: [f64; 2],
}

impl Sampling {
    pub fn transform(&self) -> Result<Option<Transform>> {
        let transform = |[from, to]: &[Crs; 2]| Reprojection::new(from, to)?.near(self.near[0], self.near[1]);
        self.reprojection.as_ref().map(transform).transpose()
    }

    /// The raster's extent, with `margin` cells more on every side.
    pub fn extent(&self, margin: f64) -> Extent {
        envelope(&self.raster, [-margin; 2], self.size.map(|cells| f64::from(cells) + margin))
    }

    /// The x and y, in the raster's CRS, of a place in each cell of `window`, row by row. `inset` is 0.5 for the
    /// centres, and 0 for the first corners. NaN marks a place that the CRS cannot hold.
    pub fn places(&self, window: Window, inset: f64) -> Result<[Vec<f64>; 2]> {
        let [mut x, mut y] = swathe_raster::surface::places(&self.grid, window, inset);
        if let Some(transform) = self.transform()? {
            // Near an edge of the raster's cells the exact transform decides, so that adjoining rasters agree.
            let ([x0, a, b, y0, c, d], turn) = (self.raster, self.period.unwrap_or(0.0));
            let [a, b, c, d] = [a, b, c, d].map(|term| term / (a * d - b * c));
            let (west, is_near) =
                (self.extent(0.0).west, |at: f64, by: f64| (at - nearest_whole(at)).abs() <= by);
            transform.columns(&mut x, &mut y, |x, y, [dx, dy]| {
                let (x, y) = (x - x0 + if x < west { turn } else { 0.0 }, y - y0);
                is_near(x * d - y * b, dx * d.abs() + dy * b.abs())
                    | is_near(y * a - x * c, dy * a.abs() + dx * c.abs())
            });
        }
        Ok([x, y])
    }

    /// Moves each x by whole periods, to within half a period of `middle`.
    pub fn wrap(&self, x: &mut [f64], middle: f64) {
        if let Some(period) = self.period {
            let far = x.iter_mut().filter(|x| (**x - middle).abs() >= period / 2.0);
            far.for_each(|x| *x -= period * ((*x - middle) / period + 0.5).floor());
        }
    }

    /// The raster's cells under `window`, with `margin` more all round. There are several parts where a global
    /// raster wraps around.
    pub fn cells_under(&self, window: Window, margin: u32) -> Result<Vec<CellWindow>> {
        let whole = CellWindow { first: [0; 2], size: self.size };
        let [first, end] =
            [window.first, [0, 1].map(|axis| window.range(axis).end)].map(|at| at.map(|at| at as f64));
        let mut extent = envelope(&self.grid, first, end);
        if let Some(transform) = self.transform()? {
            // A window may reach beyond what a CRS can hold, such as past a pole. Then its places are all tried.
            extent = match transform.envelope(extent.edges()) {
                Ok(edges) => edges.into(),
                Err(_) => {
                    let [x, y] = self.places(window, 0.5)?;
                    let held = x.into_iter().zip(y).filter(|(x, y)| (x + y).is_finite());
                    held.fold(Extent::EMPTY, |all, (x, y)| all.union(&[x, x, y, y].into()))
                }
            };
        }
        let cells = |Extent { west, east, south, north }| {
            let corners = [[west, north], [east, north], [west, south], [east, south]];
            let span = Extent::around(&corners.map(|corner| position(&self.raster, corner)));
            let Extent { west, east, south, north } = span.widened(margin.into(), margin.into());
            CellWindow::new(west as u32..east.ceil() as u32, south as u32..north.ceil() as u32)
                .overlap(&whole)
        };
        let turns = with_turns(extent, self.period).into_iter().filter(|turn| !turn.is_empty());
        Ok(turns.filter_map(cells).collect())
    }

    /// How far a step of one column, and one of a row, goes in the raster's columns and rows. It is measured at
    /// some places in `window`, of which any that the raster's CRS cannot hold are left out.
    pub fn steps(&self, window: Window) -> Result<Vec<[[f64; 2]; 2]>> {
        const SIDE: i64 = 5;
        let mut steps = Vec::new();
        for part in (0..SIDE * SIDE).map(|at| [at % SIDE, at / SIDE]) {
            let first = [0, 1].map(|axis| {
                window.first[axis] + i64::from(window.size[axis]) * (2 * part[axis] + 1) / (2 * SIDE)
            });
            let [mut x, y] = self.places(Window { first, size: [2; 2] }, 0.0)?;
            let middle = x[0];
            self.wrap(&mut x, middle);
            let [corner, across, down] = [0, 1, 2].map(|at| position(&self.raster, [x[at], y[at]]));
            steps.push([across, down].map(|next| [next[0] - corner[0], next[1] - corner[1]]));
        }
        steps.retain(|step| step.as_flattened().iter().all(|length| length.is_finite()));
        Ok(steps)
    }
}

/// The extent of the cells from the column and row `first` up to `end`.
pub fn envelope(geotransform: &[f64; 6], first: [f64; 2], end: [f64; 2]) -> Extent {
    let corners = [first, [end[0], first[1]], [first[0], end[1]], end];
    Extent::around(&corners.map(|corner| place(geotransform, corner)))
}

/// Rounds by addition, since `round` is a call on a plain x86-64.
#[inline(always)]
fn nearest_whole(value: f64) -> f64 {
    const SHIFT: f64 = (3_u64 << 51) as f64;
    (value + SHIFT) - SHIFT
}
