//! Lone points far above or below everything around them.

use serde::{Deserialize, Serialize};
use swathe_core::{Extent, Result, floor};

use super::{LOW_NOISE, Relabel};
use crate::tile::{Column, Context, Gives, Needs, Output, Points, TileInput, TileOperation};

/// A point is not isolated if so many others are near its height.
const COMPANY: usize = 3;
/// To be called noise, a point and those near its height must be outnumbered this many times by its other neighbours.
/// Sparse data then keeps its points.
const OUTNUMBERED: usize = 16;
/// Beside a few, one neighbour in so many may be farther out still, since that may be noise too.
const ONE_BEYOND_IN: usize = 100;
/// The index has this many cells to a radius, so that the points of one cell are all neighbours.
const CELLS_PER_RADIUS: i64 = 2;
/// The layers that a cell's points are counted in.
const LAYERS: usize = 128;

/// Labels points that have almost no neighbour near their own height, and almost none beyond it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Isolated {
    /// Neighbours are the points within this horizontal distance.
    pub radius: f64,
    /// How far below its neighbours a low point is, in the unit of z.
    pub below: f64,
    /// How far above its neighbours a high point is, in the unit of z.
    pub above: f64,
    /// The class of high points.
    pub high_class: u8,
    /// Which points may be labelled.
    pub relabel: Relabel,
}

impl Isolated {
    /// The default `radius`.
    pub const RADIUS_METRES: f64 = 10.0;
    /// The default `below`.
    pub const BELOW_METRES: f64 = 3.0;
    /// The default `above`.
    pub const ABOVE_METRES: f64 = 8.0;
}

/// A tile's rows, by square cell.
struct CellIndex {
    size: [i64; 2],
    /// Where each cell's rows start, and then their end.
    starts: Vec<u32>,
    rows: Vec<u32>,
}

/// How a point's neighbours lie, seen from one side of the surface.
#[derive(Default)]
struct Side {
    near: usize,
    beyond: usize,
}

impl TileOperation for Isolated {
    fn needs(&self) -> Needs {
        Needs {
            columns: vec![Column::bytes("classification")],
            reach: self.radius,
            least_side: 10.0 * self.radius,
            greatest_side: 500.0 * self.radius,
            bytes_per_point: 12,
            uses_whole_run: false,
        }
    }

    fn gives(&self) -> Gives {
        Gives::Columns(vec![Column::bytes("classification")])
    }

    fn reach_of_each(&self, points: &Points, _: &Context) -> Result<Vec<f32>> {
        Ok(vec![self.radius as f32; points.len()])
    }

    fn run(&self, TileInput { points, own, .. }: &TileInput, context: &Context) -> Result<Output> {
        let index = CellIndex::new(points, self.radius / CELLS_PER_RADIUS as f64);
        let mut found = vec![0; *own];
        let mut layers = Vec::new();
        // A little thinner than the gap, so that rounding cannot put distant points in one layer.
        let per_layer = 1.001 / self.below.min(self.above);
        for cell in 0..index.starts.len() - 1 {
            let rows = index.rows_in(cell);
            let Some(&middle) = rows.get(rows.len() / 2) else { continue };
            // Most points have company in their own layer of their own cell. Layers 0 and LAYERS - 1 take the rest.
            let bottom = points.z[middle as usize] - (LAYERS / 2) as f64 / per_layer;
            let layer =
                |&row: &u32| (((points.z[row as usize] - bottom) * per_layer) as u8).min(LAYERS as u8 - 1);
            layers.clear();
            layers.extend(rows.iter().map(layer));
            let mut counts = [0_u32; LAYERS];
            layers.iter().for_each(|&layer| counts[usize::from(layer)] += 1);
            (counts[0], counts[LAYERS - 1]) = (0, 0);
            for (&row, &layer) in rows.iter().zip(&layers) {
                if counts[usize::from(layer)] as usize <= COMPANY && (row as usize) < *own {
                    found[row as usize] = self.class_of(row as usize, points, index.around(cell));
                }
            }
        }
        self.relabel.apply(points, found, context)
    }

    fn report(&self, totals: &[i128]) -> Option<String> {
        super::report(totals)
    }
}

impl Isolated {
    /// The noise class of the point in `row`, or 0. Its neighbours are among `others`.
    fn class_of(
        &self,
        row: usize,
        Points { x, y, z, .. }: &Points,
        others: impl Iterator<Item = usize>,
    ) -> u8 {
        let (mut low, mut high, mut neighbours) = (Side::default(), Side::default(), 0);
        for other in others.filter(|&other| other != row) {
            let (east, north, up) = (x[other] - x[row], y[other] - y[row], z[other] - z[row]);
            if east * east + north * north <= self.radius * self.radius {
                neighbours += 1;
                low.add(-up, self.below);
                high.add(up, self.above);
                if low.near >= COMPANY && high.near >= COMPANY {
                    return 0;
                }
            }
        }
        match (low.is_isolated(neighbours), high.is_isolated(neighbours)) {
            (true, _) => LOW_NOISE,
            (_, true) => self.high_class,
            _ => 0,
        }
    }
}

impl Side {
    /// Counts a neighbour that is `outward` farther from the surface than the point.
    fn add(&mut self, outward: f64, gap: f64) {
        self.near += usize::from(outward.abs() <= gap);
        self.beyond += usize::from(outward > gap);
    }

    fn is_isolated(&self, neighbours: usize) -> bool {
        self.near < COMPANY
            && neighbours >= OUTNUMBERED * (self.near + 1)
            && self.beyond < COMPANY + neighbours / ONE_BEYOND_IN
    }
}

impl CellIndex {
    fn new(Points { x, y, .. }: &Points, side: f64) -> Self {
        let Extent { west, east, south, north } = Extent::of(x, y);
        // A little wider than `side`, so that rounding cannot put a neighbour a cell too far away.
        let per_unit = 0.999 / side;
        let place = |x: f64, y: f64| [floor((x - west) * per_unit), floor((y - south) * per_unit)];
        let size = if x.is_empty() { [0; 2] } else { place(east, north).map(|last| last + 1) };
        let cell = |(&x, &y): (&f64, &f64)| (place(x, y)[1] * size[0] + place(x, y)[0]) as u32;
        let cells: Vec<u32> = x.iter().zip(y).map(cell).collect();
        let mut starts = vec![0_u32; (size[0] * size[1]) as usize + 1];
        cells.iter().for_each(|&cell| starts[cell as usize] += 1);
        (1..starts.len()).for_each(|cell| starts[cell] += starts[cell - 1]);
        let mut rows = vec![0; cells.len()];
        for (row, &cell) in cells.iter().enumerate().rev() {
            starts[cell as usize] -= 1;
            rows[starts[cell as usize] as usize] = row as u32;
        }
        Self { size, starts, rows }
    }

    fn rows_in(&self, cell: usize) -> &[u32] {
        &self.rows[self.starts[cell] as usize..self.starts[cell + 1] as usize]
    }

    /// The rows of `cell` and of those within a radius of it, the nearer cells first.
    fn around(&self, cell: usize) -> impl Iterator<Item = usize> {
        const OFFSETS: [i64; 2 * CELLS_PER_RADIUS as usize + 1] = [0, -1, 1, -2, 2];
        let [width, height] = self.size;
        let along = |middle: i64, end: i64| {
            OFFSETS
                .into_iter()
                .map(move |offset| middle + offset)
                .filter(move |place| (0..end).contains(place))
        };
        let cells = along(cell as i64 / width, height)
            .flat_map(move |row| along(cell as i64 % width, width).map(move |column| row * width + column));
        cells.flat_map(|cell| self.rows_in(cell as usize)).map(|&row| row as usize)
    }
}

#[cfg(test)]
mod tests {
    use swathe_core::Values;

    use super::*;
    use crate::noise::HIGH_NOISE;

    const FILTER: Isolated = Isolated {
        radius: 10.0,
        below: 3.0,
        above: 8.0,
        high_class: HIGH_NOISE,
        relabel: Relabel::UnclassifiedAndGround,
    };

    fn classes(filter: &Isolated, points: &Points) -> Vec<u8> {
        let tile =
            TileInput { points: points.clone(), own: points.len(), extent: Extent::EMPTY, cells: None };
        let Values::U8(classes) = filter.run(&tile, &Context::default()).unwrap().values.remove(0) else {
            panic!()
        };
        classes
    }

    /// A sloping square of `side`, whose first points are moved by `errors` and have `first_classes`.
    fn slope(side: f64, errors: &[f64], first_classes: &[u8]) -> Points {
        let mut random = fastrand::Rng::with_seed(1);
        let [x, y] = [0; 2].map(|_| (0..3000).map(|_| random.f64() * side).collect::<Vec<_>>());
        let z = x
            .iter()
            .zip(errors.iter().chain([0.0].iter().cycle()))
            .map(|(x, error)| 0.1 * x + error)
            .collect();
        let mut labels = first_classes.to_vec();
        labels.resize(3000, 1);
        Points { x, y, z, columns: vec![("classification".into(), labels.into())] }
    }

    #[test]
    fn only_points_beyond_the_gaps_are_noise() {
        let found = classes(&FILTER, &slope(50.0, &[-30.0, -6.0, -2.0, 6.0, 12.0, 900.0], &[]));
        assert_eq!(found[..6], [7, 7, 1, 1, 18, 18]);
        assert!(found[6..].iter().all(|&class| class == 1));
    }

    #[test]
    fn sparse_points_are_not_noise() {
        assert!(classes(&FILTER, &slope(2000.0, &[-30.0], &[])).iter().all(|&class| class == 1));
    }

    #[test]
    fn other_classes_change_only_on_a_reset() {
        let points = slope(50.0, &[50.0, 90.0, 0.0], &[2, 6, 7]);
        assert_eq!(classes(&FILTER, &points)[..3], [18, 6, 7]);
        assert_eq!(classes(&Isolated { relabel: Relabel::All, ..FILTER }, &points)[..3], [18, 18, 1]);
    }

    #[test]
    fn the_index_changes_no_label() {
        let mut random = fastrand::Rng::with_seed(2);
        let errors: Vec<f64> = (0..150).map(|_| (random.f64() - 0.5) * 80.0).collect();
        let points = slope(90.0, &errors, &[]);
        let plain: Vec<u8> = (0..3000).map(|row| FILTER.class_of(row, &points, 0..3000).max(1)).collect();
        assert!(plain.contains(&LOW_NOISE) && plain.contains(&HIGH_NOISE));
        assert_eq!(classes(&FILTER, &points), plain);
    }
}
