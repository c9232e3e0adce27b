//! An endless grid that holds memory only where it has been written.

use rustc_hash::FxHashMap;
use swathe_core::Window;

/// Cells along a tile's side. Small, so that scattered points cost little.
pub(crate) const SIDE: usize = 32;

/// Square tiles of cells, each cell `width` values wide and zero until it is written.
#[derive(Debug)]
pub(crate) struct Tiles {
    width: usize,
    index: FxHashMap<[i64; 2], usize>,
    tiles: Vec<([i64; 2], Box<[f64]>)>,
    /// The tile last written, which is nearly always the next.
    latest: usize,
}

impl Tiles {
    pub fn new(width: usize) -> Self {
        Self { width, index: FxHashMap::default(), tiles: Vec::new(), latest: 0 }
    }

    #[inline]
    pub fn bytes(&self) -> u64 {
        self.tiles.len() as u64 * (SIDE * SIDE * self.width * size_of::<f64>()) as u64
    }

    pub fn cell(&self, place: [i64; 2]) -> Option<&[f64]> {
        Some(&self.tile(corner_of(place))?[number_of(place) * self.width..][..self.width])
    }

    /// The tile that holds `place`, or perhaps none if the tiles already pass `most_bytes`.
    #[inline(always)]
    pub fn tile_mut(&mut self, place: [i64; 2], most_bytes: u64) -> Option<&mut [f64]> {
        let corner = corner_of(place);
        if self.tiles.get(self.latest).is_none_or(|(other, _)| *other != corner) {
            if self.bytes() > most_bytes {
                return None;
            }
            self.turn_to(corner);
        }
        Some(&mut self.tiles[self.latest].1)
    }

    fn turn_to(&mut self, corner: [i64; 2]) {
        self.latest = *self.index.entry(corner).or_insert_with(|| {
            self.tiles.push((corner, vec![0.0; SIDE * SIDE * self.width].into()));
            self.tiles.len() - 1
        });
    }

    fn tile(&self, corner: [i64; 2]) -> Option<&[f64]> {
        self.index.get(&corner).map(|&index| &*self.tiles[index].1)
    }

    /// The north-west cell of each tile.
    pub fn corners(&self) -> impl Iterator<Item = [i64; 2]> {
        self.tiles.iter().map(|(corner, _)| *corner)
    }

    /// The tiles that meet `window`, a row at a time, with their north-west cells.
    pub fn meeting(&self, window: Window) -> impl Iterator<Item = ([i64; 2], &[f64])> {
        window.squares(SIDE).filter_map(|corner| Some((corner, self.tile(corner)?)))
    }
}

/// A cell's row-major number within its tile.
#[inline(always)]
pub(crate) fn number_of([col, row]: [i64; 2]) -> usize {
    row as usize % SIDE * SIDE + col as usize % SIDE
}

#[inline(always)]
fn corner_of([col, row]: [i64; 2]) -> [i64; 2] {
    [col & -(SIDE as i64), row & -(SIDE as i64)]
}
