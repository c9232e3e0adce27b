//! The statistical outlier filter, in two operations: one measures every point, and the next applies one threshold.

use serde::{Deserialize, Serialize};
use swathe_core::{Grouped, NumberType, Result, floor, min_max};

use super::{
    LOW_NOISE, Relabel,
    neighbours::{Item, Tree},
};
use crate::tile::{Column, Context, Gives, Needs, Output, Points, TileInput, TileOperation};

/// The column between the two operations. Its unit is a step.
const DISTANCE: &str = "mean_neighbour_distance";
/// Coordinates are rounded to whole steps. Within a tile those are exact in `f32`, so no distance depends on the tile.
const STEPS_PER_RADIUS: f64 = 200_000.0;
/// With its halo, such a tile is less than 2 to the 24 steps across.
const RADII_PER_TILE: f64 = 64.0;
/// Heights are held to so many steps, so that no square overflows.
const MAX_HEIGHT_STEPS: f64 = 1e12;
/// Neighbours are sought this many times as far as the `k` nearest are on flat ground of the survey's density.
const SEARCH_FACTOR: f64 = 20.0;

/// Measures each point's mean distance to its `k` nearest neighbours.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MeanDistances {
    /// How many neighbours.
    pub k: u32,
    /// No neighbour is sought farther than this along x or y. In a dense survey the search is narrower.
    pub radius: f64,
    /// The units of x in one unit of z.
    pub z_scale: f64,
}

/// Labels the points whose mean distance is more than `multiplier` standard deviations above the mean of the run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outliers {
    /// Of the standard deviation.
    pub multiplier: f64,
    /// Which points may be labelled.
    pub relabel: Relabel,
}

impl MeanDistances {
    fn reach(&self, context: &Context) -> f64 {
        let usual = (f64::from(self.k) / (std::f64::consts::PI * context.survey.density)).sqrt();
        (SEARCH_FACTOR * usual).min(self.radius)
    }
}

impl TileOperation for MeanDistances {
    fn needs(&self) -> Needs {
        Needs {
            columns: Vec::new(),
            reach: self.radius,
            least_side: 0.0,
            greatest_side: RADII_PER_TILE * self.radius,
            bytes_per_point: 44,
            uses_whole_run: true,
        }
    }

    fn gives(&self) -> Gives {
        Gives::Columns(vec![Column::new(DISTANCE, NumberType::F32)])
    }

    fn reach_of_each(&self, points: &Points, context: &Context) -> Result<Vec<f32>> {
        Ok(vec![self.reach(context) as f32; points.len()])
    }

    fn run(&self, TileInput { points, own, .. }: &TileInput, context: &Context) -> Result<Output> {
        let per_unit = STEPS_PER_RADIUS / self.radius;
        let steps = |value: f64| floor(value * per_unit + 0.5);
        let [west, south] = [&points.x, &points.y].map(|axis| steps(min_max(axis)[0]));
        let height =
            |z: f64| floor((z * self.z_scale * per_unit + 0.5).clamp(-MAX_HEIGHT_STEPS, MAX_HEIGHT_STEPS));
        let item = |(row, ((&x, &y), &z))| Item {
            position: [steps(x) - west, steps(y) - south, height(z)].map(|steps| steps as f32),
            row,
        };
        let tree = Tree::new((0..).zip(points.x.iter().zip(&points.y).zip(&points.z)).map(item).collect());
        // Two steps short of the halo's edge, since both ends of a distance are rounded.
        let found = tree.mean_distances(*own, self.k as usize, (steps(self.reach(context)) - 2) as f32);
        let counted =
            || found.iter().enumerate().filter(|&(row, _)| context.counts(points, row)).map(|pair| pair.1);
        let whole = || counted().map(|found| i128::from((found.mean_distance + 0.5) as i64));
        let short = counted().filter(|found| found.is_short).count();
        Ok(Output {
            sums: vec![
                counted().count() as i128,
                whole().sum(),
                whole().map(|steps| steps * steps).sum(),
                short as i128,
            ],
            values: vec![found.iter().map(|found| found.mean_distance).collect::<Vec<_>>().into()],
        })
    }

    fn report(&self, totals: &[i128]) -> Option<String> {
        let &[count, _, _, short] = totals else { return None };
        (short * 100 > count).then(|| {
            format!(
                "{} of {} points have fewer than {} neighbours within reach; in sparse data, raise `radius`",
                Grouped(short as u64),
                Grouped(count as u64),
                self.k
            )
        })
    }
}

impl TileOperation for Outliers {
    fn needs(&self) -> Needs {
        Needs {
            columns: vec![Column::bytes("classification"), Column::new(DISTANCE, NumberType::F32)],
            reach: 0.0,
            least_side: 0.0,
            greatest_side: f64::INFINITY,
            bytes_per_point: 1,
            uses_whole_run: true,
        }
    }

    fn gives(&self) -> Gives {
        Gives::Columns(vec![Column::bytes("classification")])
    }

    fn reach_of_each(&self, points: &Points, _: &Context) -> Result<Vec<f32>> {
        Ok(vec![-1.0; points.len()])
    }

    fn run(&self, TileInput { points, own, .. }: &TileInput, context: &Context) -> Result<Output> {
        let [count, sum, squares] =
            [0, 1, 2].map(|place| context.totals.get(place).map_or(0.0, |&total| total as f64));
        let variance = ((squares - sum * sum / count) / (count - 1.0)).max(0.0);
        // The sums are of whole steps, so half a step more keeps equal distances from being outliers.
        let threshold = (sum / count + self.multiplier * variance.sqrt() + 0.5) as f32;
        let found = points.singles(DISTANCE)?[..*own]
            .iter()
            .map(|&distance| LOW_NOISE * u8::from(distance > threshold));
        self.relabel.apply(points, found.collect(), context)
    }

    fn report(&self, totals: &[i128]) -> Option<String> {
        super::report(totals)
    }
}
