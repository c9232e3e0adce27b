//! Labelling the points of unclassified sources, in a run whose other sources keep their classes.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Values, fail, floor};

use crate::tile::{Column, Context, Gives, Needs, Output, Points, TileInput, TileOperation};

/// The column that is 1 for the points of an unclassified source.
pub const UNCLASSIFIED_COLUMN: &str = "is_of_unclassified_source";
const GROUND: u8 = 2;

/// A filter that sees every point, but relabels only those of unclassified sources.
///
/// It also leaves alone a square that has another source's ground. So a survey that was split into a file of ground
/// and a file of the rest keeps its producer's ground.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AmongUnclassified<T> {
    /// It gives the one column `classification`.
    pub filter: T,
    /// The side of a square, which is less than the filter's reach.
    pub square: f64,
}

/// Whether each point is ground of a classified source.
fn is_given_ground(points: &Points) -> Result<impl Iterator<Item = bool>> {
    let labels = points.bytes("classification")?.iter().zip(points.bytes(UNCLASSIFIED_COLUMN)?);
    Ok(labels.map(|(&class, &mark)| class == GROUND && mark == 0))
}

impl<T: TileOperation> TileOperation for AmongUnclassified<T> {
    fn needs(&self) -> Needs {
        let mut needs = self.filter.needs();
        needs.columns.push(Column::bytes(UNCLASSIFIED_COLUMN));
        needs
    }

    fn gives(&self) -> Gives {
        self.filter.gives()
    }

    fn reach_of_each(&self, points: &Points, context: &Context) -> Result<Vec<f32>> {
        let mut reaches = self.filter.reach_of_each(points, context)?;
        for (reach, _) in reaches.iter_mut().zip(is_given_ground(points)?).filter(|pair| pair.1) {
            *reach = reach.max((self.square as f32).next_up());
        }
        Ok(reaches)
    }

    fn run(&self, tile: &TileInput, context: &Context) -> Result<Output> {
        let (points, own) = (&tile.points, tile.own);
        let mut classes = points.bytes("classification")?[..own].to_vec();
        let marks = &points.bytes(UNCLASSIFIED_COLUMN)?[..own];
        if marks.contains(&1) {
            let Some(Values::U8(found)) = self.filter.run(tile, context)?.values.pop() else {
                fail!(Internal, "a filter gave no classes")
            };
            let square = |row: usize| [points.x[row], points.y[row]].map(|at| floor(at / self.square));
            let given = is_given_ground(points)?.enumerate().filter(|pair| pair.1);
            let given: FxHashSet<_> = given.map(|(row, _)| square(row)).collect();
            for row in (0..own).filter(|&row| marks[row] == 1 && !given.contains(&square(row))) {
                classes[row] = found[row];
            }
        }
        Ok(Output { values: vec![classes.into()], sums: Vec::new() })
    }

    fn report(&self, _: &[i128]) -> Option<String> {
        None
    }
}
