//! Moving positions from one geodetic datum to another by grids.

use serde::{Deserialize, Serialize};
use swathe_core::Extent;
use swathe_crs::Crs;

use crate::{
    grid_id::GridId,
    points::{AreaOfUse, Assignment, Points, Shifted, accuracy_text},
    registry::Operation,
    window::{Stop, Windows},
};

/// Each round of undoing a grid gains about four digits, since the offsets change so slowly.
const INVERSE_ROUNDS: usize = 4;
/// How far outside its area an operation is tried, in degrees, when none is for the place.
const MARGINS: [f64; 2] = [0.0, 1.0];

#[derive(Clone, Serialize, Deserialize)]
pub struct PositionShift {
    /// The CRS of the points, their own longitudes and latitudes, and those on the other datum.
    pub crs: [Crs; 3],
    /// Such as "EPSG:28992 to EPSG:4258".
    pub title: String,
    /// The operations whose grids are at hand, the best first.
    pub operations: Vec<Operation>,
}

impl PositionShift {
    /// A point that no grid covers is moved as it would be without grids.
    pub fn apply(&self, points: &Points, windows: &Windows) -> Result<Shifted, Stop> {
        let [own, from, to] = &self.crs;
        let degrees = points.moved(own, from)?;
        let (mut all, mut descriptions) = (Assignment::new(&degrees), Vec::new());
        for margin in MARGINS {
            for own in self.operations.iter().filter(|own| own.area.meets(&AreaOfUse(degrees.extent), margin))
            {
                let holds = |extent: &Extent| own.area.holds(extent, margin);
                if !all.is_done() && all.offer(holds, true, |points| by_grids(own, points, windows))? {
                    let outside = if margin > 0.0 { ", used just outside its area" } else { "" };
                    let (name, accuracy) = (own.description(), accuracy_text(own.accuracy));
                    descriptions.push(format!("{}: {name}, {accuracy}{outside}", self.title));
                }
            }
        }
        if !all.is_done() {
            let without_grids = |points: &Points| {
                descriptions.push(points.transform(from, to)?.description().to_owned());
                let moved = points.moved(from, to)?;
                Ok(moved.x.iter().zip(&*moved.y).map(|(&x, &y)| [x, y]).collect())
            };
            all.offer(|_| true, false, without_grids)?;
        }
        Ok(Shifted { positions: all.finish(), descriptions, ..Shifted::default() })
    }
}

fn by_grids(operation: &Operation, points: &Points, windows: &Windows) -> Result<Vec<[f64; 2]>, Stop> {
    let mut columns = [points.x.to_vec(), points.y.to_vec()];
    for (grid, sign) in &operation.grids {
        columns = by_grid(grid, *sign, &columns, windows)?;
    }
    let [x, y] = columns;
    let on_globe = |x: f64| if x.abs() > 180.0 { x - 360.0 * (x / 360.0).round() } else { x };
    // The rounding, to about a micrometre, hides the last digits, which differ between runtimes.
    Ok(x.into_iter().zip(y).map(|(x, y)| [on_globe(x), y].map(|at| (at * 1e11).round() / 1e11)).collect())
}

/// A grid's offsets are given at the old positions, so undoing it takes a search.
fn by_grid(
    grid: &GridId,
    sign: f64,
    start: &[Vec<f64>; 2],
    windows: &Windows,
) -> Result<[Vec<f64>; 2], Stop> {
    let mut guess = start.clone();
    for round in 0..if sign > 0.0 { 1 } else { INVERSE_ROUNDS } {
        for (at, offsets) in windows.sample::<2>(grid, &guess[0], &guess[1])?.into_iter().enumerate() {
            // A guess may fall just off the grid's edge, and then stands.
            if round == 0 || !offsets[0].is_nan() {
                (0..2).for_each(|axis| guess[axis][at] = start[axis][at] + sign * offsets[axis]);
            }
        }
    }
    Ok(guess)
}
