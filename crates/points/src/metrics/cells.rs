//! Metrics for the cells of a grid, as an operation on tiles.

use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, Lattice, Result, Values, Window, floor, vectorized};
use swathe_crs::{Crs, Ground};

use super::{Cover, Metric, Sample, Sampling, Summariser};
use crate::tile::{Band, Cells, Context, Gives, Needs, Output, Points, TileInput, TileOperation};

/// A tile has at most about so many values in all its bands.
const MOST_VALUES: f64 = (1 << 20) as f64;

/// A band for each metric of the points inside each cell.
#[derive(Clone, Serialize, Deserialize)]
pub struct CellMetrics {
    /// What to compute.
    pub sampling: Sampling,
    /// The name of each metric's band.
    pub names: Vec<String>,
    /// The width and height of a cell.
    pub cell: [f64; 2],
    /// The ground that a cell covers.
    pub area: CellArea,
}

/// The area of a grid's cells, for density.
#[derive(Clone, Serialize, Deserialize)]
pub enum CellArea {
    /// Every cell has so many square metres.
    Uniform(f64),
    /// The area changes with latitude, as it does in degrees and on a Mercator map.
    ByRow(Box<Crs>),
}

/// A tile's values, cell after cell.
struct Grouped {
    /// Where each cell's values end.
    ends: Vec<u32>,
    values: Vec<f64>,
    weights: Option<Vec<f64>>,
}

impl TileOperation for CellMetrics {
    fn needs(&self) -> Needs {
        let Sampling { value, is_weighted, metrics, .. } = &self.sampling;
        let extras = [value.name != "z", *is_weighted, metrics.contains(&Metric::Cover)];
        Needs {
            columns: self.sampling.columns(),
            reach: 0.0,
            least_side: 0.0,
            greatest_side: (MOST_VALUES / self.names.len() as f64).sqrt() * self.cell[0].max(self.cell[1]),
            bytes_per_point: 16 * extras.into_iter().map(u32::from).sum::<u32>(),
            uses_whole_run: false,
        }
    }

    fn gives(&self) -> Gives {
        let band = |(name, metric): (&String, &Metric)| Band {
            name: name.clone(),
            is_height: metric.reads_values() && self.sampling.value.name == "z",
            empty: empty_value(*metric),
        };
        Gives::Cells {
            bands: self.names.iter().zip(&self.sampling.metrics).map(band).collect(),
            bins_points: true,
        }
    }

    fn reach_of_each(&self, points: &Points, _: &Context) -> Result<Vec<f32>> {
        Ok(vec![0.0; points.len()])
    }

    fn run(&self, tile: &TileInput, _: &Context) -> Result<Output> {
        let (cells, sample) = (tile.cells()?, self.sampling.sample(&tile.points)?);
        let [width, height] = cells.window.size.map(|side| side as usize);
        let places = places(&tile.points, &cells);
        let mut covers = vec![Cover::default(); if sample.cover.is_empty() { 0 } else { width * height + 1 }];
        places.iter().zip(&sample.cover).for_each(|(&place, &flags)| covers[place as usize].count(flags));
        let Grouped { ends, mut values, weights } = Grouped::new(places, width * height, &sample);

        let (metrics, areas) = (&self.sampling.metrics, self.area.of_rows(&cells)?);
        let mut bands: Vec<_> =
            metrics.iter().map(|&metric| vec![empty_value(metric); width * height]).collect();
        let (mut summariser, mut start) = (Summariser::new(metrics), 0);
        for (cell, &end) in ends[..width * height].iter().enumerate() {
            let rows = std::mem::replace(&mut start, end as usize)..end as usize;
            let cover = covers.get(cell).copied().unwrap_or_default();
            if !rows.is_empty() || cover.first_returns > 0 {
                summariser
                    .summarise(&mut values[rows.clone()], weights.as_ref().map(|weights| &weights[rows]));
                let figures = summariser.figures(cover, areas[cell / width]);
                // Runtimes differ in the sign that they give a computed NaN.
                let single = |figure: f64| if figure.is_nan() { f32::NAN } else { figure as f32 };
                bands.iter_mut().zip(figures).for_each(|(band, figure)| band[cell] = single(figure));
            }
        }
        Ok(Output { values: bands.into_iter().map(Values::F32).collect(), sums: Vec::new() })
    }

    fn report(&self, _: &[i128]) -> Option<String> {
        None
    }
}

fn empty_value(metric: Metric) -> f32 {
    if metric.is_zero_if_empty() { 0.0 } else { f32::NAN }
}

/// Each point's cell in the window, counted row by row. A point outside gets the number after the last cell's.
fn places(points: &Points, &Cells { lattice, window, grid }: &Cells) -> Vec<u32> {
    let [west, width, _, north, _, height] = lattice.geotransform([0; 2]);
    // A grid that was fitted to its points holds those on its east and south edges. A region's grid does not.
    let fitted = grid.filter(|_| lattice == Lattice::anchored([west, north], [width, -height]));
    let ends = [0, 1].map(|axis| fitted.map_or(i64::MAX, |grid| grid.range(axis).end));
    let Window { first, size } = window;
    let [columns, rows] = size.map(u64::from);
    let mut places = vec![0; points.len()];
    vectorized(
        #[inline(always)]
        || {
            let offset = |axis: usize, coordinate: f64| {
                let cell = floor(lattice.position(axis, coordinate));
                (cell - i64::from(cell == ends[axis]) - first[axis]).cast_unsigned()
            };
            for ((place, &x), &y) in places.iter_mut().zip(&points.x).zip(&points.y) {
                let (column, row) = (offset(0, x), offset(1, y));
                let inside = (row as u32).wrapping_mul(size[0]).wrapping_add(column as u32);
                *place = if (column < columns) & (row < rows) { inside } else { size[0] * size[1] };
            }
        },
    );
    places
}

impl Grouped {
    /// A counting sort. Points outside the `cells`, or with no value, go after the last cell's.
    fn new(mut places: Vec<u32>, cells: usize, sample: &Sample) -> Self {
        let mut ends = vec![0_u32; cells + 1];
        for (row, place) in places.iter_mut().enumerate() {
            *place = if sample.value(row).is_some() { *place } else { cells as u32 };
            ends[*place as usize] += 1;
        }
        let mut total = 0;
        ends.iter_mut().for_each(|count| total += std::mem::replace(count, total));
        let mut values = vec![0.0; places.len()];
        for (row, place) in places.iter_mut().enumerate() {
            let end = &mut ends[*place as usize];
            (*place, *end) = (*end, *end + 1);
            values[*place as usize] = sample.value(row).unwrap_or_default();
        }
        let weights = sample.weights.as_ref().map(|own| {
            let mut weights = vec![0.0; places.len()];
            for (&place, &weight) in places.iter().zip(&**own).filter(|&(_, &w)| w > 0.0 && w.is_finite()) {
                weights[place as usize] = weight;
            }
            weights
        });
        Self { ends, values, weights }
    }
}

impl CellArea {
    /// The square metres in a cell of each row.
    fn of_rows(&self, &Cells { lattice, window, .. }: &Cells) -> Result<Vec<f64>> {
        let crs = match self {
            Self::Uniform(area) => return Ok(vec![*area; window.size[1] as usize]),
            Self::ByRow(crs) => crs,
        };
        let ground = Ground::new(crs)?;
        let area = |row: i64| {
            let [_, width, _, north, _, height] = lattice.geotransform([0, row]);
            let (middle, south) = (north + height / 2.0, north + height);
            if crs.is_geographic() {
                return ground.area(&[
                    [0.0, north],
                    [0.0, south],
                    [width, south],
                    [width, north],
                    [0.0, north],
                ]);
            }
            Some(ground.length([0.0, middle], [width, middle])? * ground.length([0.0, north], [0.0, south])?)
        };
        let areas: Option<_> = window.range(1).map(area).collect();
        areas.ok_or_else(|| ErrorCode::Crs.error(format!("the grid reaches beyond what {crs} can hold")))
    }
}
