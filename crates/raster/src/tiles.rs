//! An endless grid that holds memory only where it has been written.

use rustc_hash::FxHashMap;

/// Cells along a tile's side. Small, so that scattered points cost little.
pub(crate) const SIDE: usize = 32;

/// Square tiles of cells, each cell `width` values wide.
#[derive(Debug)]
pub(crate) struct Tiles<T> {
    width: usize,
    blank: T,
    index: FxHashMap<[i64; 2], usize>,
    tiles: Vec<([i64; 2], Box<[T]>)>,
    /// The tile last written, which is nearly always the next.
    latest: usize,
}

impl<T: Copy> Tiles<T> {
    pub fn new(width: usize, blank: T) -> Self {
        Self { width, blank, index: FxHashMap::default(), tiles: Vec::new(), latest: 0 }
    }

    pub fn bytes(&self) -> u64 {
        self.tiles.len() as u64 * (SIDE * SIDE * self.width * size_of::<T>()) as u64
    }

    #[inline(always)]
    pub fn cell_mut(&mut self, place: [i64; 2]) -> &mut [T] {
        let corner = place.map(|at| at & -(SIDE as i64));
        if self.tiles.get(self.latest).is_none_or(|(other, _)| *other != corner) {
            self.turn_to(corner);
        }
        let [col, row] = place.map(|at| at as usize % SIDE);
        &mut self.tiles[self.latest].1[(row * SIDE + col) * self.width..][..self.width]
    }

    fn turn_to(&mut self, corner: [i64; 2]) {
        self.latest = *self.index.entry(corner).or_insert_with(|| {
            self.tiles.push((corner, vec![self.blank; SIDE * SIDE * self.width].into()));
            self.tiles.len() - 1
        });
    }

    /// The tile whose north-west cell is `corner`.
    pub fn tile(&self, corner: [i64; 2]) -> Option<&[T]> {
        self.index.get(&corner).map(|&index| &*self.tiles[index].1)
    }

    /// Each tile and its north-west cell, in the order they were made.
    pub fn iter(&self) -> impl Iterator<Item = ([i64; 2], &[T])> {
        self.tiles.iter().map(|(corner, values)| (*corner, &**values))
    }

    /// Visits every cell of every tile, freeing each tile behind it.
    #[inline(always)]
    pub fn drain(self, mut visit: impl FnMut([i64; 2], &[T])) {
        for ([col, row], values) in self.tiles {
            for (index, cell) in values.chunks_exact(self.width).enumerate() {
                visit([col + (index % SIDE) as i64, row + (index / SIDE) as i64], cell);
            }
        }
    }
}
