//! The trait of an operation on tiles.

use serde::{Deserialize, Serialize};
use swathe_core::{Extent, Lattice, NumberType, Result, Values, Window, fail};

use super::Points;

/// An operation whose result at one place depends on the points within a bounded distance.
///
/// Every length here is in the data's own units: a hook converts its arguments with [`Units`] when it builds the
/// operation. A result must not depend on the order of the points, on the tile's extent, or on halo points beyond
/// those that the operation asked for.
pub trait TileOperation {
    /// What the engine must provide.
    fn needs(&self) -> Needs;

    /// What [`run`](Self::run) produces.
    fn gives(&self) -> Gives;

    /// For each of one tile's own points, how far from it another tile may be and still need it in its halo. The
    /// distance is along x or y, and at most [`Needs::reach`]. A negative one keeps the point out of every halo.
    /// [`Context::totals`] are not known yet.
    fn reach_of_each(&self, points: &Points, context: &Context) -> Result<Vec<f32>>;

    /// Computes one tile.
    fn run(&self, tile: &TileInput, context: &Context) -> Result<Output>;

    /// A sentence for the run's summary, from the totals of [`Output::sums`]. Missing totals are zero.
    fn report(&self, totals: &[i128]) -> Option<String>;
}

/// What an operation asks of the engine.
#[derive(Clone, Debug)]
pub struct Needs {
    /// The columns that it reads beside x, y and z. One that a source lacks holds zeros.
    pub columns: Vec<Column>,
    /// The farthest, along x or y, that a point can be from a point or a cell that it affects.
    pub reach: f64,
    /// The least side of a tile that keeps the halo's cost small. Crowded tiles are smaller all the same.
    pub least_side: f64,
    /// The greatest side of a tile, for an operation whose cost grows with area. It may be infinite.
    pub greatest_side: f64,
    /// About how much memory it takes for each point, beside the points themselves.
    pub bytes_per_point: u32,
    /// Whether it reads [`Context::survey`] or [`Context::totals`]. Its result then depends on the whole run.
    pub uses_whole_run: bool,
}

/// What an operation produces.
#[derive(Clone, Debug)]
pub enum Gives {
    /// A value for each point, in each of these columns, which are added or replaced. A column named `z` is `F32` or
    /// `F64`, and a point whose new z is NaN is left out of the run and counted as having no height.
    Columns(Vec<Column>),
    /// A value for each cell of a grid, in each of these bands.
    Cells {
        /// In the order of [`Output::values`].
        bands: Vec<Band>,
        /// Whether a cell summarises the points inside it. Only then is [`Cells::grid`] known.
        bins_points: bool,
    },
}

/// A column's name and type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Such as `classification`.
    pub name: String,
    /// A source's values are converted to this type.
    pub number_type: NumberType,
}

/// A band of a grid.
#[derive(Clone, Debug)]
pub struct Band {
    /// Its description in the file.
    pub name: String,
    /// Whether its values are in the unit of z.
    pub is_height: bool,
    /// The value of cells that no tile computes: NaN for nodata, or 0 for a count.
    pub empty: f32,
}

/// One tile's points.
#[derive(Clone, Debug)]
pub struct TileInput {
    /// The tile's own points, and then its halo, each in no fixed order.
    pub points: Points,
    /// How many of `points` are its own. An operation that gives cells also runs on tiles that have only a halo.
    pub own: usize,
    /// It holds the tile's own points and its cells. It may be far larger than the points' extent.
    pub extent: Extent,
    /// The cells to compute, for an operation that gives cells.
    pub cells: Option<Cells>,
}

/// The cells of one tile. Every point inside them is among the tile's points, if its reach is not negative.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Cells {
    /// The grid's lattice.
    pub lattice: Lattice,
    /// The cells to compute, row by row from the north-west.
    pub window: Window,
    /// The whole grid, for an operation that bins points. A point on its east or south edge is in its last cell.
    pub grid: Option<Window>,
}

/// What an operation made of one tile.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// For each column a value for each of the tile's own points, or for each band an `F32` for each cell, with NaN
    /// in empty ones. An operation that gives cells may leave this empty if it has none to fill.
    pub values: Vec<Values>,
    /// Counts or fixed-point sums over the tile's own points. Integers add up the same in any order.
    pub sums: Vec<i128>,
}

/// What is known of the whole run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Context {
    /// Of the points as they were read.
    pub survey: Survey,
    /// The totals of [`Output::sums`] of the operation just before this one. Missing totals are zero.
    pub totals: Vec<i128>,
    /// Points outside this are only the halo of a region, and add to no sum.
    pub counted: Option<Extent>,
}

/// Statistics of all the points, which depend on neither their order nor their division into files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    /// How many points there are.
    pub points: u64,
    /// The points in a square unit of the area that they cover. It is measured only if something uses the whole run.
    pub density: f64,
}

/// The metres in one unit of the data.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Units {
    /// Of x and y.
    pub horizontal: f64,
    /// Of z.
    pub vertical: f64,
}

impl Column {
    /// The column `name`, as `number_type`.
    pub fn new(name: &str, number_type: NumberType) -> Self {
        Self { name: name.to_owned(), number_type }
    }

    /// A column of bytes, such as `classification`, `withheld` or `return_number`.
    pub fn bytes(name: &str) -> Self {
        Self::new(name, NumberType::U8)
    }
}

impl Context {
    /// Whether the point in this `row` adds to [`Output::sums`].
    #[inline]
    pub fn counts(&self, points: &Points, row: usize) -> bool {
        self.counted.is_none_or(|counted| counted.contains(points.x[row], points.y[row]))
    }
}

impl TileInput {
    /// The cells to compute. It fails unless the operation gives cells.
    pub fn cells(&self) -> Result<Cells> {
        let Some(cells) = self.cells else { fail!(Internal, "the tile has no cells") };
        Ok(cells)
    }
}

impl Units {
    /// For data in metres.
    pub const METRES: Self = Self { horizontal: 1.0, vertical: 1.0 };
}
