//! A COG's compressed tiles, which wait for their place in the file: in memory, and then in a temporary file.
//!
//! A level's predictor follows from the sum of all its tiles' savings, so it is known only at the end. Until then it is
//! guessed from the sum so far, and the tiles that were guessed wrong are compressed again. So the order in which tiles
//! come changes no byte.

use futures::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use rustc_hash::FxHashMap;
use swathe_core::{Host, Result, Task, fail, ordered};
use swathe_formats::cog::{CogWriter, Samples, TILE_SIDE, Tile, TilePlace};
use swathe_spill::{
    budget::Budget,
    scratch::{BlockStore, StoredBlock},
};

use crate::compressed_tiles::CogTilesUnit;

/// The most memory of a tile on its way to the file: itself, its cells, and those predicted and compressed again.
const TILE_BYTES: u64 = 4 * (TILE_SIDE * TILE_SIDE * size_of::<f32>()) as u64;

pub struct WaitingTiles<'a, H: Host> {
    host: &'a H,
    budget: Budget,
    store: BlockStore<'a, H>,
    /// Each tile that holds a value, and whether it has the predictor.
    tiles: FxHashMap<TilePlace, (StoredBlock<u8>, bool)>,
    /// For each level, how many of its tiles have not been put here.
    empty_counts: Vec<usize>,
}

impl<'a, H: Host> WaitingTiles<'a, H> {
    pub fn new(host: &'a H, budget: Budget, writer: &CogWriter) -> Self {
        Self {
            host,
            budget,
            store: BlockStore::new(host, budget.tiles()),
            tiles: FxHashMap::default(),
            empty_counts: (0..writer.levels().len()).map(|level| writer.tile_count(level)).collect(),
        }
    }

    pub async fn put(&mut self, place: TilePlace, tile: Tile) -> Result<()> {
        self.empty_counts[place.level] -= 1;
        self.tiles.insert(place, (self.store.put(tile.bytes).await?, tile.is_predicted));
        Ok(())
    }

    /// Tells `writer` each level's predictor, and gives every tile in its order. `savings` has the sum for each level.
    pub fn in_order(
        self,
        writer: &mut CogWriter,
        samples: Samples,
        savings: &[i64],
    ) -> LocalBoxStream<'a, Result<Vec<u8>>> {
        let Self { host, budget, store, mut tiles, empty_counts } = self;
        // Empty tiles are written out too, because many readers mishandle sparse files.
        let has_empty = empty_counts.iter().any(|&count| count > 0);
        let empty = [false, true].map(|is_predicted| match has_empty {
            true => samples.empty_tile(is_predicted),
            false => Vec::new(),
        });
        let empty_saving = empty[0].len() as i64 - empty[1].len() as i64;
        let predicts =
            |(saving, &count): (&i64, &usize)| samples.predicts(saving + count as i64 * empty_saving);
        let is_predicted: Vec<bool> = savings.iter().zip(&empty_counts).map(predicts).collect();
        is_predicted
            .iter()
            .enumerate()
            .for_each(|(level, &is_predicted)| writer.set_predicted(level, is_predicted));

        let places = writer.tiles().into_iter().map(move |place| {
            let wanted = is_predicted[place.level];
            (tiles.remove(&place).ok_or_else(|| empty[usize::from(wanted)].clone()), wanted)
        });
        let taken = stream::unfold((store, places), async |(mut store, mut places)| {
            let tile = match places.next()? {
                (Ok((stored, is_predicted)), wanted) => (store.take(stored).await, is_predicted, wanted),
                (Err(empty), wanted) => (Ok(empty), wanted, wanted),
            };
            Some((tile, (store, places)))
        });
        let task = move |(bytes, was_predicted, wanted): (Result<Vec<u8>>, bool, bool)| Task {
            bytes: TILE_BYTES,
            future: async move {
                if was_predicted == wanted {
                    return bytes;
                }
                let unit = CogTilesUnit::SwitchPredictor { samples, was_predicted };
                match host.run(unit, bytes?).await?.0.tiles.pop().flatten() {
                    Some(tile) => Ok(tile.bytes),
                    None => fail!(Internal, "a tile was lost in changing its predictor"),
                }
            },
        };
        ordered(taken.map(task), budget.shared(2).units(host)).boxed_local()
    }
}
