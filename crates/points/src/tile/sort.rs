//! Sorting points into squares.
//!
//! Each batch of points picks the size of its own squares, so the sort needs no knowledge of a survey's extent or
//! density. A square that later proves larger than its tiles is sorted again.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Extent, Lattice, Result, Values, fail, floor, vectorized};

use super::{
    Census, Column, Numbered, Points, Square,
    records::{HEADER_BYTES, pack, snap},
};

/// A batch is sorted into about so many squares. More would make its runs too short to read back quickly.
const SQUARES: usize = 64;
/// The points that stand for a batch when its level is chosen.
const SAMPLE: usize = 512;

/// How a run's points are sorted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sorter {
    /// The quadtree's lattice.
    pub lattice: Lattice,
    /// No tile is below this level.
    pub least_level: u8,
    /// The columns to store beside x, y and z.
    pub columns: Vec<Column>,
    /// No point outside it is stored.
    pub within: Option<Extent>,
    /// Whether to store each point's number, so that values can be joined to the input.
    pub numbers_points: bool,
    /// Whether the census measures the area that the points cover.
    pub measures_density: bool,
    /// Whether to take the census and store nothing.
    pub is_census_only: bool,
}

/// Runs of points, one after another.
#[derive(Default, Serialize, Deserialize)]
pub struct Sorted {
    /// In the order of `bytes`.
    pub runs: Vec<SquareRun>,
    /// The packed points.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

/// Packed points of one square.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct SquareRun {
    /// The square that they are in, or whose halo they are in.
    pub square: Square,
    /// How many there are.
    pub points: u32,
    /// Their length.
    pub bytes: u32,
}

/// One piece of a source, sorted.
#[derive(Serialize, Deserialize)]
pub struct SortedPiece {
    /// Its points, numbered by their rows.
    pub sorted: Sorted,
    /// How many rows it had, with those that were not stored.
    pub rows: u32,
    /// Of the points that were stored.
    pub census: Census,
}

impl Sorted {
    /// Appends a run of some rows, unless there are none.
    pub fn push(&mut self, square: Square, points: &Points, numbers: &[f64], rows: &[u32]) {
        if !rows.is_empty() {
            let start = self.bytes.len();
            pack(points, numbers, rows, &mut self.bytes);
            self.runs.push(SquareRun {
                square,
                points: rows.len() as u32,
                bytes: (self.bytes.len() - start) as u32,
            });
        }
    }
}

impl Sorter {
    /// A sorter that only measures density.
    pub fn for_density() -> Self {
        Self {
            lattice: Lattice::snapped([1.0; 2]),
            least_level: 0,
            columns: Vec::new(),
            within: None,
            numbers_points: false,
            measures_density: true,
            is_census_only: true,
        }
    }

    /// Sorts the points of a piece that has just been read.
    pub fn sort_piece(&self, Chunk { length, columns }: Chunk) -> Result<SortedPiece> {
        let mut points = Points::default();
        for (name, values) in columns {
            match (name.as_str(), values) {
                ("x", Values::F64(x)) => points.x = x,
                ("y", Values::F64(y)) => points.y = y,
                ("z", Values::F64(z)) => points.z = z,
                (_, values) => points.columns.push((name, values)),
            }
        }
        // An operation may read a coordinate as a column, too.
        for (name, axis) in [("x", &points.x), ("y", &points.y), ("z", &points.z)] {
            if self.columns.iter().any(|column| column.name == name) {
                points.columns.push((name.to_owned(), axis.clone().into()));
            }
        }
        points.narrow_to(&self.columns);
        [&mut points.x, &mut points.y, &mut points.z].into_iter().for_each(|axis| snap(axis));
        let within = self.within.unwrap_or([f64::MIN, f64::MAX, f64::MIN, f64::MAX].into());
        let positions = points.x.iter().zip(&points.y).zip(&points.z);
        let keep: Vec<bool> = positions.map(|((&x, &y), z)| within.contains(x, y) & z.is_finite()).collect();
        points.retain(&keep);
        let mut numbers = Vec::new();
        if self.numbers_points {
            numbers.extend((0..length as u32).map(f64::from));
            let kept = swathe_core::compact(&mut numbers, &keep);
            numbers.truncate(kept);
        }
        let batch = Numbered { points, numbers };
        let sorted =
            if self.is_census_only { Sorted::default() } else { self.sort(&batch, Square::TOP_LEVEL)? };
        Ok(SortedPiece {
            sorted,
            rows: length as u32,
            census: Census::of(&batch.points, self.measures_density),
        })
    }

    /// Sorts points into squares of at most `greatest_level`. Within a square they keep their order.
    pub fn sort(&self, Numbered { points, numbers }: &Numbered, greatest_level: u8) -> Result<Sorted> {
        if points.is_empty() {
            return Ok(Sorted::default());
        }
        self.check_range(Extent::of(&points.x, &points.y))?;
        let level = self.level_for(points, greatest_level);
        let [columns, rows] = [0, 1].map(|axis| {
            let (mut places, lattice) = (vec![0; points.len()], self.lattice);
            let pairs = places.iter_mut().zip([&points.x, &points.y][axis]);
            vectorized(
                #[inline(always)]
                move || pairs.for_each(|(to, &value)| *to = place(&lattice, axis, value) >> level),
            );
            places
        });
        let mut squares: Vec<(Square, Vec<u32>)> = Vec::new();
        let (mut slots, mut start) = (FxHashMap::default(), 0);
        // Neighbours in a file are mostly neighbours on the ground, so rows are taken a stretch at a time.
        while start < points.len() {
            let place = [columns[start], rows[start]];
            let later = columns[start..].iter().zip(&rows[start..]);
            let end = start + later.take_while(|&(&column, &row)| [column, row] == place).count();
            let slot = *slots.entry(place).or_insert_with(|| {
                squares.push((Square { level, place }, Vec::new()));
                squares.len() - 1
            });
            squares[slot].1.extend(start as u32..end as u32);
            start = end;
        }
        let column_bytes: usize = self.columns.iter().map(|column| column.number_type.size()).sum();
        let record_bytes = if numbers.is_empty() { 12 } else { 16 } + column_bytes;
        let mut sorted = Sorted::default();
        sorted.bytes.reserve_exact(points.len() * record_bytes + squares.len() * HEADER_BYTES);
        squares.iter().for_each(|(square, rows)| sorted.push(*square, points, numbers, rows));
        sorted.bytes.shrink_to_fit();
        Ok(sorted)
    }

    fn check_range(&self, extent: Extent) -> Result<()> {
        let limit = (1_u64 << (Square::TOP_LEVEL - Square::CELL_LEVEL)) as f64;
        let mut edges = extent.edges().into_iter().zip([0, 0, 1, 1]);
        if edges.any(|(edge, axis)| self.lattice.position(axis, edge).abs() >= limit) {
            fail!(TooLarge, "coordinates as large as {extent} cannot be placed in tiles");
        }
        Ok(())
    }

    /// The finest level at which a sample of the points is in few enough squares.
    fn level_for(&self, points: &Points, greatest_level: u8) -> u8 {
        let count = SAMPLE.min(points.len());
        let rows = (0..count as u64).map(|index| (index * points.len() as u64 / count as u64) as usize);
        let sample: Vec<[i64; 2]> = rows
            .map(|row| [place(&self.lattice, 0, points.x[row]), place(&self.lattice, 1, points.y[row])])
            .collect();
        let is_too_fine = |level: &u8| {
            let mut places: Vec<_> = sample.iter().map(|place| place.map(|place| place >> level)).collect();
            places.sort_unstable();
            places.dedup();
            places.len() > SQUARES
        };
        let levels: Vec<u8> = (self.least_level..greatest_level).collect();
        levels.get(levels.partition_point(is_too_fine)).copied().unwrap_or(greatest_level)
    }
}

/// The column or row of a coordinate among the squares of level 0.
#[inline(always)]
fn place(lattice: &Lattice, axis: usize, coordinate: f64) -> i64 {
    floor(lattice.position(axis, coordinate) * Square::PER_CELL)
}
