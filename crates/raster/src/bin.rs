//! A worker's share of gridding: points in, sums of the cells that they touch out.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Extent, Lattice, Result, Values, Window, floor};

use crate::Statistic;

/// Up to this many cells a point, a table over the points' whole window is cheaper than hashing.
const DENSE_CELLS_PER_POINT: u64 = 8;

/// How much one source's points count.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Weighting {
    /// Above zero.
    pub weight: f64,
    /// In the unit of the heights.
    pub uncertainty: f64,
    /// In a stack, a cell keeps only the points of the highest rank that reached it.
    pub rank: u32,
}

/// The sums of the cells that some points touched. Flight lines are long and thin, so it is sparse.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Partial {
    statistic: Statistic,
    window: Window,
    /// Row-major numbers within the window.
    #[serde(with = "swathe_core::bulk")]
    cells: Vec<u32>,
    #[serde(with = "swathe_core::bulk")]
    sums: Vec<f64>,
}

/// Bins at least one point, all of them finite. `own` has any weights, all above zero, and uncertainties that the
/// points have in place of their source's.
pub fn bin(
    lattice: &Lattice,
    statistic: Statistic,
    points: [&[f64]; 3],
    source: &Weighting,
    own: [Option<&[f64]>; 2],
) -> Result<Partial> {
    let [x, y, _] = points;
    let window = lattice.touching(&Extent::of(x, y))?;
    let offset = |axis: usize, coordinate: f64| {
        (floor(lattice.position(axis, coordinate)) - window.first[axis]) as u32
    };
    let mut slots: Vec<u32> =
        x.iter().zip(y).map(|(&x, &y)| offset(1, y) * window.size[0] + offset(0, x)).collect();
    let cells = number_cells(&mut slots, u64::from(window.size[0]) * u64::from(window.size[1]));

    let mut sums = vec![0.0; cells.len() * statistic.width()];
    // One loop for each statistic, compiled with the statistic known.
    macro_rules! accumulate {
        ($($name:ident),+) => {
            match statistic {
                $(Statistic::$name => accumulate(Statistic::$name, &mut sums, &slots, points, |_| *source)),+
            }
        };
    }
    match own {
        [None, None] => accumulate!(Mean, Min, Max, Count, StdDev, Stack),
        [weights, uncertainties] => accumulate(statistic, &mut sums, &slots, points, |point| Weighting {
            weight: weights.map_or(source.weight, |own| own[point]),
            uncertainty: uncertainties
                .map(|own| own[point])
                .filter(|own| !own.is_nan())
                .unwrap_or(source.uncertainty),
            rank: source.rank,
        }),
    }
    Ok(Partial { statistic, window, cells, sums })
}

#[inline(always)]
fn accumulate(
    statistic: Statistic,
    sums: &mut [f64],
    slots: &[u32],
    [x, y, z]: [&[f64]; 3],
    weighting: impl Fn(usize) -> Weighting,
) {
    let width = statistic.width();
    for (point, (((&slot, &x), &y), &z)) in slots.iter().zip(x).zip(y).zip(z).enumerate() {
        statistic.add(&mut sums[slot as usize * width..][..width], [x, y, z], &weighting(point));
    }
}

/// Lists the distinct cells in order of first visit, and replaces each point's cell by its place in that list.
fn number_cells(points: &mut [u32], area: u64) -> Vec<u32> {
    let mut cells = vec![0; points.len()];
    let mut count = 0;
    // A place is stored plus one, so that zero means unseen. No branch: first visits are unpredictable.
    let mut visit = |point: &mut u32, place: &mut u32| {
        cells[count as usize] = *point;
        count += u32::from(*place == 0);
        *place = std::hint::select_unpredictable(*place == 0, count, *place);
        *point = *place - 1;
    };
    if area <= DENSE_CELLS_PER_POINT * points.len() as u64 {
        let mut places = vec![0; area as usize];
        points.iter_mut().for_each(|point| visit(point, &mut places[*point as usize]));
    } else {
        let mut places = FxHashMap::default();
        points.iter_mut().for_each(|point| visit(point, places.entry(*point).or_insert(0)));
    }
    cells.truncate(count as usize);
    cells
}

impl Partial {
    /// Each cell's column and row on the lattice, and its sums.
    pub fn cells(&self) -> impl Iterator<Item = ([i64; 2], &[f64])> {
        let Window { first: [col, row], size: [cols, _] } = self.window;
        let places =
            self.cells.iter().map(move |cell| [col + i64::from(cell % cols), row + i64::from(cell / cols)]);
        places.zip(self.sums.chunks_exact(self.statistic.width()))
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
