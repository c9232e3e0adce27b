//! The sums of some cells, on their way to a grid.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Lattice, Values, Window};

use crate::Statistic;

/// Sums for some cells of a window, to be merged in order. Flight lines are long and thin, so it is sparse.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Partial {
    pub(crate) statistic: Statistic,
    pub(crate) window: Window,
    /// Row-major numbers within the window.
    #[serde(with = "swathe_core::bulk")]
    pub(crate) cells: Vec<u32>,
    #[serde(with = "swathe_core::bulk")]
    pub(crate) sums: Vec<f64>,
}

impl Partial {
    /// With no cells yet.
    pub fn new(statistic: Statistic, window: Window) -> Self {
        Self { statistic, window, cells: Vec::new(), sums: Vec::new() }
    }

    /// Adds the sums of a filled cell of its window.
    #[inline(always)]
    pub fn push(&mut self, [col, row]: [i64; 2], sums: impl Iterator<Item = f64>) {
        let Window { first, size } = self.window;
        self.cells.push((row - first[1]) as u32 * size[0] + (col - first[0]) as u32);
        self.sums.extend(sums);
    }

    /// How many cells it has.
    pub fn count(&self) -> usize {
        self.cells.len()
    }

    /// Each cell's column and row on the lattice, and its sums.
    #[inline(always)]
    pub fn cells(&self) -> impl Iterator<Item = ([i64; 2], &[f64])> {
        self.places().zip(self.sums.chunks_exact(self.statistic.width()))
    }

    #[inline(always)]
    pub(crate) fn places(&self) -> impl Iterator<Item = [i64; 2]> {
        let Window { first: [col, row], size: [cols, _] } = self.window;
        self.cells.iter().map(move |cell| [col + i64::from(cell % cols), row + i64::from(cell / cols)])
    }

    /// A row for each cell: `col` and `row`, the `x` and `y` of its centre, and its sums.
    pub fn to_chunk(&self, lattice: &Lattice) -> Chunk {
        let rows: Vec<_> = self.cells().map(|(place, sums)| (place, self.statistic.show(sums))).collect();
        let [west, dx, _, north, _, dy] = lattice.geotransform([0, 0]);
        let column = |name: &str, value: &dyn Fn([i64; 2], &[f64; 7]) -> f64| {
            (name.to_owned(), Values::F64(rows.iter().map(|(place, sums)| value(*place, sums)).collect()))
        };
        let mut columns = vec![
            column("col", &|[col, _], _| col as f64),
            column("row", &|[_, row], _| row as f64),
            column("x", &|[col, _], _| west + (col as f64 + 0.5) * dx),
            column("y", &|[_, row], _| north + (row as f64 + 0.5) * dy),
        ];
        let names = self.statistic.shown().iter().enumerate();
        columns.extend(names.map(|(index, name)| column(name, &|_, sums| sums[index])));
        Chunk { length: rows.len(), columns }
    }
}
