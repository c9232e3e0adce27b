//! Grids of lowest and highest points. Positions are integers, so no result depends on where a block starts.

/// A cell of 1 m is 2 to this power of steps wide.
pub const FINE: u32 = 10;
/// The power for cells of 2 m.
pub const MEDIUM: u32 = 11;
/// The power for cells of 4 m.
pub const COARSE: u32 = 12;
pub const STEPS_PER_METRE: i32 = 1 << FINE;
/// The greatest radius of a neighbourhood, in cells. A grid has a border of so many empty cells.
pub const RADIUS: i32 = 4;

/// One point, in steps.
#[derive(Clone, Copy)]
pub struct Spot {
    pub x: i32,
    pub y: i32,
    pub z: i32,
    pub may_be_ground: bool,
    pub has_earlier_return: bool,
    pub has_later_return: bool,
}

/// A rectangle of whole coarse cells, in steps. It holds its start but not its end.
#[derive(Clone, Copy)]
pub struct Area {
    pub start: [i32; 2],
    pub end: [i32; 2],
}

/// The lowest point of a cell that may be ground. The order of the fields breaks ties.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Low {
    /// Twice the height, and one more if the pulse had an earlier return.
    key: i32,
    pub x: i32,
    pub y: i32,
}

/// All that the filter keeps of a cell's points. Cells merge to the same value in any order.
#[derive(Clone, Copy)]
pub struct Cell {
    pub low: Low,
    /// Twice the height of the highest point, and one more if its pulse had a later return.
    top: i32,
}

/// Cells of one size over an area, row by row.
pub struct Grid {
    pub area: Area,
    /// A cell is 2 to this power of steps wide.
    pub power: u32,
    /// The cells in a row, with the border.
    pub width: usize,
    pub cells: Vec<Cell>,
}

/// A cell's place relative to another in the same grid.
#[derive(Clone, Copy)]
pub struct Offset {
    step: isize,
    /// The square of the distance, in cells.
    pub squared: i32,
}

/// Steps as metres.
pub fn metres(steps: i32) -> f32 {
    steps as f32 / STEPS_PER_METRE as f32
}

impl Spot {
    fn as_cell(self) -> Cell {
        let low = Low { key: 2 * self.z + i32::from(self.has_earlier_return), x: self.x, y: self.y };
        Cell {
            low: if self.may_be_ground { low } else { Cell::EMPTY.low },
            top: 2 * self.z + i32::from(self.has_later_return),
        }
    }
}

impl Area {
    pub fn holds(self, Spot { x, y, .. }: Spot) -> bool {
        (self.start[0] <= x) & (x < self.end[0]) & (self.start[1] <= y) & (y < self.end[1])
    }

    /// `margin` is in metres, and is a whole number of coarse cells.
    pub fn widened(self, margin: i32) -> Self {
        let steps = margin * STEPS_PER_METRE;
        Self { start: self.start.map(|edge| edge - steps), end: self.end.map(|edge| edge + steps) }
    }

    pub fn intersection(self, other: Self) -> Self {
        Self {
            start: [0, 1].map(|axis| self.start[axis].max(other.start[axis])),
            end: [0, 1].map(|axis| self.end[axis].min(other.end[axis])),
        }
    }
}

impl Low {
    pub fn z(self) -> i32 {
        self.key >> 1
    }

    pub fn has_earlier_return(self) -> bool {
        self.key & 1 == 1
    }
}

impl Cell {
    const EMPTY: Self = Self { low: Low { key: i32::MAX, x: 0, y: 0 }, top: i32::MIN };

    pub fn has_low(&self) -> bool {
        self.low.key != i32::MAX
    }

    /// How far the highest point is above the low, in metres. The cell must have a low.
    pub fn relief(&self) -> f32 {
        metres((self.top >> 1) - self.low.z())
    }

    /// Whether the pulse went on through the highest point, as it does through leaves.
    pub fn top_has_later_return(&self) -> bool {
        self.top & 1 == 1
    }

    fn merge(&mut self, other: Self) {
        if other.low.key <= self.low.key {
            self.low = self.low.min(other.low);
        }
        self.top = self.top.max(other.top);
    }
}

impl Offset {
    /// The index of the cell at this offset from `index`.
    pub fn from(self, index: usize) -> usize {
        index.wrapping_add_signed(self.step)
    }
}

impl Grid {
    pub fn new(power: u32, area: Area) -> Self {
        let [width, height] = [0, 1].map(|axis| ((area.end[axis] - area.start[axis]) >> power) + 2 * RADIUS);
        Self { area, power, width: width as usize, cells: vec![Cell::EMPTY; (width * height) as usize] }
    }

    /// A cell's side in metres.
    pub fn side(&self) -> f32 {
        metres(1 << self.power)
    }

    /// The cell at a position in the grid's area.
    pub fn index(&self, x: i32, y: i32) -> usize {
        let [column, row] =
            [x - self.area.start[0], y - self.area.start[1]].map(|at| (at >> self.power) + RADIUS);
        row as usize * self.width + column as usize
    }

    pub fn add(&mut self, spot: Spot) {
        let index = self.index(spot.x, spot.y);
        self.cells[index].merge(spot.as_cell());
    }

    /// Adds the points of a grid with smaller cells, whose area is inside this one's.
    pub fn add_cells_of(&mut self, finer: &Self) {
        let Area { start, end } = finer.area;
        for y in (start[1]..end[1]).step_by(1 << finer.power) {
            for x in (start[0]..end[0]).step_by(1 << finer.power) {
                let index = self.index(x, y);
                self.cells[index].merge(finer.cells[finer.index(x, y)]);
            }
        }
    }

    /// Whether `spot` is the lowest or the highest of its cell. That extreme is then removed from the cell.
    pub fn take_extreme(&mut self, spot: Spot) -> bool {
        let (index, own) = (self.index(spot.x, spot.y), spot.as_cell());
        let cell = &mut self.cells[index];
        let (is_low, is_top) = (spot.may_be_ground & (own.low == cell.low), own.top == cell.top);
        if is_low {
            cell.low = Cell::EMPTY.low;
        }
        if is_top {
            cell.top = Cell::EMPTY.top;
        }
        is_low | is_top
    }

    /// The cells in `area` that have a low.
    pub fn occupied_in(&self, area: Area) -> impl Iterator<Item = usize> {
        let Area { start, end } = area.intersection(self.area);
        let rows = (start[1]..end[1]).step_by(1 << self.power);
        let all = rows.flat_map(move |y| self.index(start[0], y)..self.index(end[0], y));
        all.filter(|&index| self.cells[index].has_low())
    }

    /// The other cells whose squared distance from a cell is at most `squared`, nearest first.
    pub fn disc(&self, squared: i32) -> Vec<Offset> {
        let square = (-RADIUS..=RADIUS).flat_map(|row| (-RADIUS..=RADIUS).map(move |column| (row, column)));
        let mut offsets: Vec<_> = square
            .map(|(row, column)| Offset {
                step: row as isize * self.width as isize + column as isize,
                squared: row * row + column * column,
            })
            .filter(|offset| (1..=squared).contains(&offset.squared))
            .collect();
        offsets.sort_unstable_by_key(|offset| (offset.squared, offset.step));
        offsets
    }
}
