//! The surfaces as operations on tiles.

use serde::{Deserialize, Serialize};
use swathe_core::{Extent, NumberType, Result, Values, counted};

use super::{Canopy, Idw, Point, TinLimits, halo, heights, select, tin};
use crate::tile::{
    Band, Column, Context, Gives, Needs, Output, Points, TileInput, TileOperation, marked_rows,
};

/// Keeps a point out of every halo.
const NOWHERE: f32 = -1.0;
/// A halo is thinned before it is sent if a square as wide as its reach has more points than this.
/// A thinner one costs less to send whole, since the tile that gets it can leave out more.
const CROWDED: f64 = 50_000.0;
/// The most cells along a tile's side, which bounds the memory that a sparse tile takes.
const MOST_CELLS: f64 = 1024.0;

/// Heights above a TIN of the ground.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heights {
    /// The classes that are ground. Withheld points never are.
    pub ground: Vec<u8>,
    /// How far the ground's TIN may stretch.
    pub limits: TinLimits,
    /// The column that takes the heights, which may be `z`.
    pub column: String,
}

impl Heights {
    fn is_ground<'a>(&self, points: &'a Points) -> Result<impl ExactSizeIterator<Item = bool> + 'a> {
        let by_class: [bool; 256] = std::array::from_fn(|class| self.ground.contains(&(class as u8)));
        let labels = points.bytes("classification")?.iter().zip(points.bytes("withheld")?);
        Ok(labels.map(move |(&class, &withheld)| by_class[usize::from(class)] & (withheld == 0)))
    }

    /// Whether the heights are kept as `f64`. A column for a file is `f32`.
    fn is_exact(&self) -> bool {
        self.column == "z" || self.column == crate::metrics::HEIGHT_COLUMN
    }
}

impl TileOperation for Heights {
    fn needs(&self) -> Needs {
        Needs {
            columns: ["classification", "withheld"].map(Column::bytes).into(),
            reach: self.limits.reach(),
            least_side: self.limits.reach(),
            greatest_side: f64::INFINITY,
            bytes_per_point: 64,
            uses_whole_run: false,
        }
    }

    fn gives(&self) -> Gives {
        let number_type = if self.is_exact() { NumberType::F64 } else { NumberType::F32 };
        Gives::Columns(vec![Column::new(&self.column, number_type)])
    }

    fn reach_of_each(&self, points: &Points, _: &Context) -> Result<Vec<f32>> {
        let rows = marked_rows(self.is_ground(points)?);
        let rows = || rows.iter().map(|&row| row as usize);
        let ground: Vec<Point> = rows().map(|row| [points.x[row], points.y[row], points.z[row]]).collect();
        let mut reaches = vec![NOWHERE; points.len()];
        rows().zip(tin_reaches(&ground, self.limits)).for_each(|(row, reach)| reaches[row] = reach);
        Ok(reaches)
    }

    fn run(&self, TileInput { points, own, .. }: &TileInput, context: &Context) -> Result<Output> {
        let Points { x, y, z, .. } = points;
        let ground = select(x, y, z, self.is_ground(points)?);
        let heights = heights(&ground, &x[..*own], &y[..*own], &z[..*own], self.limits);
        let unknown = (0..*own).filter(|&row| heights[row].is_nan() && context.counts(points, row)).count();
        let values = match self.is_exact() {
            true => Values::F64(heights),
            false => Values::F32(heights.into_iter().map(|height| height as f32).collect()),
        };
        Ok(Output { values: vec![values], sums: vec![unknown as i128] })
    }

    fn report(&self, totals: &[i128]) -> Option<String> {
        // Where z is replaced or a plot is measured, those points are counted as they are left out.
        let unknown = totals.first().filter(|&&unknown| unknown > 0 && !self.is_exact())?;
        let unknown = counted(*unknown as u64, "point");
        Some(format!("found no height for {unknown}, too far from any ground"))
    }
}

/// A surface through the points, sampled at the centres of a grid's cells.
///
/// A triangulated one has one sum, which is 0 if no tile has three points that are out of line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interpolation {
    /// The kind of surface.
    pub surface: Surface,
    /// The width and height of the grid's cells.
    pub cell: [f64; 2],
}

/// A way to interpolate between points.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Surface {
    /// A TIN of every point.
    Tin(TinLimits),
    /// Inverse distance weighting of every point.
    Idw(Idw),
    /// A surface model of first returns.
    Top(Canopy),
    /// A canopy model of first returns whose z is a height above ground. Those below the ground count as on it.
    Canopy(Canopy),
}

impl Interpolation {
    fn reach(&self) -> f64 {
        match &self.surface {
            Surface::Tin(limits) => limits.reach(),
            Surface::Idw(idw) => idw.radius,
            Surface::Top(canopy) | Surface::Canopy(canopy) => canopy.reach(self.cell),
        }
    }
}

impl TileOperation for Interpolation {
    fn needs(&self) -> Needs {
        let (columns, bytes_per_point) = match self.surface {
            Surface::Tin(_) => (vec![], 64),
            Surface::Idw(_) => (vec![], 80),
            Surface::Top(_) | Surface::Canopy(_) => (vec![Column::bytes("return_number")], 64),
        };
        let greatest_side = MOST_CELLS * self.cell[0].min(self.cell[1]);
        let least_side = self.reach().min(greatest_side);
        Needs {
            columns,
            reach: self.reach(),
            least_side,
            greatest_side,
            bytes_per_point,
            uses_whole_run: false,
        }
    }

    fn gives(&self) -> Gives {
        let name = match self.surface {
            Surface::Tin(_) => "tin",
            Surface::Idw(_) => "idw",
            Surface::Top(_) => "surface",
            Surface::Canopy(_) => "canopy",
        };
        Gives::Cells {
            bands: vec![Band { name: name.into(), is_height: true, empty: f32::NAN }],
            bins_points: false,
        }
    }

    fn reach_of_each(&self, points: &Points, _: &Context) -> Result<Vec<f32>> {
        let reach = self.reach() as f32;
        Ok(match self.surface {
            Surface::Tin(limits) => tin_reaches(&all(points), limits),
            Surface::Idw(_) => vec![reach; points.len()],
            Surface::Top(_) | Surface::Canopy(_) => {
                is_first(points)?.map(|is_first| if is_first { reach } else { NOWHERE }).collect()
            }
        })
    }

    fn run(&self, tile: &TileInput, _: &Context) -> Result<Output> {
        let (cells, points) = (tile.cells()?, &tile.points);
        let first_returns = || Ok(select(&points.x, &points.y, &points.z, is_first(points)?));
        let values: Result<_> = match &self.surface {
            Surface::Tin(limits) => Ok(tin(&all(points), &cells, *limits)),
            Surface::Idw(idw) => Ok(idw.grid(&all(points), &cells)),
            Surface::Top(canopy) => first_returns().map(|points| canopy.grid(&points, &cells)),
            Surface::Canopy(canopy) => first_returns().map(|mut points| {
                points.iter_mut().filter(|point| point[2] < 0.0).for_each(|point| point[2] = 0.0);
                let mut values = canopy.grid(&points, &cells);
                // Rounding and extrapolation can still dip below the ground.
                values.iter_mut().filter(|value| **value < 0.0).for_each(|value| *value = 0.0);
                values
            }),
        };
        let needs_triangle = !matches!(self.surface, Surface::Idw(_));
        let sums = needs_triangle.then(|| spans_area(points).into()).into_iter().collect();
        Ok(Output { values: vec![Values::F32(values?)], sums })
    }

    fn report(&self, _: &[i128]) -> Option<String> {
        None
    }
}

fn all(Points { x, y, z, .. }: &Points) -> Vec<Point> {
    x.iter().zip(y).zip(z).map(|((&x, &y), &z)| [x, y, z]).collect()
}

/// Whether any three of the points make a triangle, by more than the rounding of their coordinates.
fn spans_area(Points { x, y, .. }: &Points) -> bool {
    let mut offsets = x.iter().zip(y).map(|(east, north)| [east - x[0], north - y[0]]);
    let Some([a, b]) = offsets.find(|&offset| offset != [0.0; 2]) else { return false };
    offsets.any(|[c, d]| (a * d - b * c).abs() > 1e-6 * (a.abs() + b.abs()) * (c.abs() + d.abs()))
}

/// A return number of 0 means that the source has none.
fn is_first(points: &Points) -> Result<impl ExactSizeIterator<Item = bool>> {
    Ok(points.bytes("return_number")?.iter().map(|&number| number <= 1))
}

/// How far each of one tile's points must travel for a TIN.
fn tin_reaches(points: &[Point], limits: TinLimits) -> Vec<f32> {
    let (count, Extent { west, east, south, north }) = halo::count_and_bound(points.iter());
    let reach = limits.reach();
    if count as f64 * reach * reach > CROWDED * (east - west) * (north - south) {
        halo::reaches(points, limits).into_iter().map(|reach| reach as f32).collect()
    } else {
        vec![reach as f32; count]
    }
}
