//! The stored cells of one level: samples, a spline, or finished cells.

use std::collections::{BTreeMap, BTreeSet};

use futures::lock::Mutex;
use swathe_core::{Host, Result, Window};
use swathe_raster::mosaic::{Pack, SIDE, corner_of, joined};
use swathe_spill::scratch::{BlockStore, StoredBlock};

/// The bytes of every sheet. Tasks share it, and one at a time uses its file.
pub struct Store<'a, H: Host>(Mutex<BlockStore<'a, H>>);

/// A [`Pack`] whose bytes are in a [`Store`].
pub struct StoredPack {
    window: Window,
    cells: u32,
    range: [f32; 2],
    bytes: StoredBlock<u8>,
}

/// Packs that share no cell, by the corner of their tile.
#[derive(Default)]
pub struct Sheet {
    tiles: BTreeMap<[i64; 2], Vec<StoredPack>>,
    /// The tiles that have a sample away from the centre of its cell.
    pub off_centre: BTreeSet<[i64; 2]>,
}

impl<'a, H: Host> Store<'a, H> {
    pub fn new(host: &'a H, allowance: u64) -> Self {
        Self(Mutex::new(BlockStore::new(host, allowance)))
    }

    pub async fn put(&self, packs: Vec<Pack>) -> Result<Vec<StoredPack>> {
        let (mut blocks, mut stored) = (self.0.lock().await, Vec::new());
        for Pack { window, cells, range, bytes } in packs {
            stored.push(StoredPack { window, cells, range, bytes: blocks.put(bytes).await? });
        }
        Ok(stored)
    }

    /// The packs of `sheet` that meet `window`, end to end.
    pub async fn read(&self, sheet: &Sheet, window: Window) -> Result<Vec<u8>> {
        let (mut blocks, mut bytes) = (self.0.lock().await, Vec::new());
        let packs = window.squares(SIDE).filter_map(|corner| sheet.tiles.get(&corner)).flatten();
        for pack in packs.filter(|pack| pack.window.overlap(&window).is_some()) {
            blocks.copy_to(&pack.bytes, &mut bytes).await?;
        }
        Ok(bytes)
    }

    /// Frees the memory of `sheets` for others.
    pub async fn discard(&self, sheets: Vec<Sheet>) {
        let mut blocks = self.0.lock().await;
        let packs = sheets.into_iter().flat_map(|sheet| sheet.tiles.into_values()).flatten();
        packs.for_each(|pack| blocks.discard(pack.bytes));
    }
}

impl Sheet {
    pub fn add(&mut self, packs: Vec<StoredPack>) {
        packs
            .into_iter()
            .for_each(|pack| self.tiles.entry(corner_of(pack.window.first)).or_default().push(pack));
    }

    pub fn absorb(&mut self, other: Self) {
        other.tiles.into_values().for_each(|packs| self.add(packs));
    }

    /// Moves the tiles of `cores` to a sheet of their own.
    pub fn split_off(&mut self, cores: &[Window]) -> Self {
        let tiles = cores.iter().filter_map(|core| self.tiles.remove_entry(&corner_of(core.first))).collect();
        Self { tiles, ..Self::default() }
    }

    pub fn cells(&self) -> u64 {
        self.tiles.values().flatten().map(|pack| u64::from(pack.cells)).sum()
    }

    /// How many cells it has in the tile that `core` is in.
    pub fn cells_in(&self, core: Window) -> u64 {
        self.tiles.get(&corner_of(core.first)).into_iter().flatten().map(|pack| u64::from(pack.cells)).sum()
    }

    /// For each tile, the least window that holds its cells.
    pub fn cores(&self) -> Vec<Window> {
        self.tiles.values().filter_map(|packs| packs.iter().map(|pack| pack.window).reduce(joined)).collect()
    }

    /// The least window that holds all its cells, if it has any.
    pub fn window(&self) -> Option<Window> {
        self.cores().into_iter().reduce(joined)
    }

    /// The least and greatest height.
    pub fn range(&self) -> [f32; 2] {
        let ranges = self.tiles.values().flatten().map(|pack| pack.range);
        ranges.fold([f32::MAX, f32::MIN], |[low, high], own| [low.min(own[0]), high.max(own[1])])
    }
}
