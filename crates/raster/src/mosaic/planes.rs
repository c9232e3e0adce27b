//! Some bands of the cells in a window, and the arithmetic of windows between levels.

use swathe_core::Window;

/// The first band of every kind of planes. A cell is empty where this is NaN.
pub const Z: usize = 0;
/// The second band of every kind: the square of the height's uncertainty.
pub const VARIANCE: usize = 1;

/// Bands that are each stored row by row.
#[derive(Clone, Debug)]
pub struct Planes {
    /// The cells that it has, on their own level.
    pub window: Window,
    /// The height, its variance, and whatever else the kind of planes needs.
    pub bands: Vec<Vec<f32>>,
}

impl Planes {
    /// Planes whose cells are all empty, and 0 in every other band.
    pub fn empty(window: Window, bands: usize) -> Self {
        let blank = |band| vec![if band == Z { f32::NAN } else { 0.0 }; area(window) as usize];
        Self { window, bands: (0..bands).map(blank).collect() }
    }

    #[inline(always)]
    pub(super) fn width(&self) -> usize {
        self.window.size[0] as usize
    }

    /// Where a column and row of the level is in each band.
    #[inline(always)]
    pub(super) fn index(&self, [column, row]: [i64; 2]) -> usize {
        (row - self.window.first[1]) as usize * self.width() + (column - self.window.first[0]) as usize
    }

    #[inline(always)]
    pub(super) fn has(&self, index: usize) -> bool {
        !self.bands[Z][index].is_nan()
    }

    /// A copy of the bands within `part`, which must be inside the window.
    pub(super) fn cropped(&self, part: Window) -> Self {
        let crop = |band: &Vec<f32>| {
            let rows =
                part.range(1).map(|row| &band[self.index([part.first[0], row])..][..part.size[0] as usize]);
            rows.collect::<Vec<_>>().concat()
        };
        Self { window: part, bands: self.bands.iter().map(crop).collect() }
    }
}

/// Calls `visit` with each column and row of `window`, row by row.
#[inline(always)]
pub(super) fn each_cell(window: Window, mut visit: impl FnMut([i64; 2])) {
    for row in window.range(1) {
        for column in window.range(0) {
            visit([column, row]);
        }
    }
}

/// How many cells `window` has.
pub fn area(window: Window) -> u64 {
    u64::from(window.size[0]) * u64::from(window.size[1])
}

/// The least window that holds both.
pub fn joined(a: Window, b: Window) -> Window {
    let first = [0, 1].map(|axis| a.first[axis].min(b.first[axis]));
    Window { first, size: [0, 1].map(|axis| (a.range(axis).end.max(b.range(axis).end) - first[axis]) as u32) }
}

/// `window`, with `cells` more on every side.
pub fn widened(window: Window, cells: u32) -> Window {
    Window {
        first: window.first.map(|at| at - i64::from(cells)),
        size: window.size.map(|size| size + 2 * cells),
    }
}

/// The cells of the next level that hold those of `window`.
pub fn halved(window: Window) -> Window {
    let first = window.first.map(|at| at >> 1);
    Window { first, size: [0, 1].map(|axis| (((window.range(axis).end + 1) >> 1) - first[axis]) as u32) }
}

/// The cells of the next level that a spline over `window` is refined from.
pub fn parents(window: Window) -> Window {
    halved(widened(window, 1))
}
