//! An endless grid that holds memory only where it has been written.

use rustc_hash::FxHashMap;
use swathe_core::Window;

/// Cells along a tile's side. Small, so that scattered points cost little.
pub(crate) const SIDE: usize = 32;
/// How many tiles across and down are found without hashing. A partial's rows cross the same tiles again and again.
const RECENT: [usize; 2] = [128, 8];

/// Square tiles of cells, each cell `width` values wide and zero until it is written.
#[derive(Debug)]
pub(crate) struct Tiles {
    width: usize,
    index: FxHashMap<[i64; 2], usize>,
    tiles: Vec<([i64; 2], Box<[f64]>)>,
    /// For each place modulo [`RECENT`], the tile last written there.
    recent: Vec<u32>,
}

impl Tiles {
    pub fn new(width: usize) -> Self {
        Self { width, index: FxHashMap::default(), tiles: Vec::new(), recent: vec![0; RECENT[0] * RECENT[1]] }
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
        let along = |axis: usize| place[axis] as usize / SIDE % RECENT[axis];
        let slot = along(1) * RECENT[0] + along(0);
        if self.tiles.get(self.recent[slot] as usize).is_none_or(|(other, _)| *other != corner) {
            if self.bytes() > most_bytes {
                return None;
            }
            self.recent[slot] = self.find_or_add(corner) as u32;
        }
        Some(&mut self.tiles[self.recent[slot] as usize].1)
    }

    #[inline(never)]
    fn find_or_add(&mut self, corner: [i64; 2]) -> usize {
        *self.index.entry(corner).or_insert_with(|| {
            self.tiles.push((corner, vec![0.0; SIDE * SIDE * self.width].into()));
            self.tiles.len() - 1
        })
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
