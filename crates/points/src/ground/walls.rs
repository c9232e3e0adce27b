//! Roofs that have walls on all sides.
//!
//! An opening misses a building on a slope if the ground behind it is higher than its roof. Its walls still show.

/// A wall drops more than this many metres, plus `WALL_SLOPE` of its distance, beyond the slope on either side.
const WALL_HEIGHT: f32 = 1.5;
const WALL_SLOPE: f32 = 0.02;

/// The heights of square cells in metres, row by row. Empty cells are infinite, and two rings of them surround the rest.
pub struct Profile<'a> {
    pub heights: &'a [f32],
    pub width: usize,
    /// A cell's side in metres.
    pub side: f32,
}

impl Profile<'_> {
    /// Whether at least seven of the eight ways out of a cell go down a wall within `length` cells.
    pub fn is_walled(&self, index: usize, length: i32) -> bool {
        let row = self.width as isize;
        let ways = [1, -1, row, -row, row + 1, -row - 1, row - 1, 1 - row];
        ways.into_iter().filter(|&way| !self.meets_wall(index, way, length)).nth(1).is_none()
    }

    /// Whether the first abrupt change along a way is a drop. A gap in the data ends the way.
    fn meets_wall(&self, mut index: usize, way: isize, length: i32) -> bool {
        let rise_from = |index: usize| self.heights[index.wrapping_add_signed(way)] - self.heights[index];
        let known = |rise: f32| if rise.is_finite() { rise } else { 0.0 };
        let (mut before, mut rise) = (known(rise_from(index.wrapping_add_signed(-way))), rise_from(index));
        for cells in 0..length {
            if !rise.is_finite() {
                break;
            }
            index = index.wrapping_add_signed(way);
            let after = rise_from(index);
            let jump = rise - rise.clamp(before.min(known(after)), before.max(known(after)));
            if jump > WALL_HEIGHT {
                break;
            }
            if -jump > WALL_HEIGHT + WALL_SLOPE * self.side * cells as f32 {
                return true;
            }
            (before, rise) = (rise, after);
        }
        false
    }
}
