//! Runs on the driver: works out which bytes of the file each tile needs.

use std::{ops::Range, rc::Rc};

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, LocalBoxStream},
};
use swathe_core::{File, Result, fail};

use super::{
    field::Field,
    library::{Array, ChunkAddress, StorageLayout, locate},
    slab::{Along, DatasetPart, Numbers, Slab, StoredBlock, TableWindow, View, cells, common},
};

/// The usual number of cells in a tile.
const TILE_CELLS: u64 = 1 << 16;
/// Tiles of wide records have fewer cells, so that one field takes no more than this.
const USUAL_FIELD_BYTES: u64 = 4 << 20;
/// The limit on a tile's numbers. A chunk that holds more is unpacked once for each tile in it.
const MAX_TILE_BYTES: u64 = 48 << 20;
const MAX_STORED_BYTES: u64 = 512 << 20;
/// The most tiles whose chunks are looked up together.
const BATCH_TILES: usize = 512;
const BATCH_CHUNKS: usize = 1 << 15;
/// Unfiltered rows this short are read whole, even for one number of each.
const SHORT_ROW_BYTES: u64 = 1 << 10;

type Sides = Vec<Range<u64>>;

/// A slab, and where its bytes are.
pub struct LocatedSlab {
    pub slab: Slab,
    pub ranges: Vec<Range<u64>>,
    /// About how much memory decoding the slab takes.
    pub memory: u64,
}

/// One array and the views taken of it, each with its index among the fields.
struct ArrayViews(Rc<Array>, Vec<(usize, View)>);

/// A tile's rows and columns: whole chunks of the most coarsely chunked field, if they fit in memory.
pub fn tile_size(shape: [u64; 2], fields: &[&Field]) -> [u64; 2] {
    let mut unit = [1, 1];
    for field in fields.iter().filter(|field| field.array.codec.is_filtered()) {
        for (along, &side) in field.view.axes.iter().zip(&field.array.chunk) {
            match along {
                Along::Rows => unit[0] = unit[0].max(side.min(shape[0])),
                Along::Columns => unit[1] = unit[1].max(side.min(shape[1])),
                Along::At(_) => {}
            }
        }
    }
    let most = (MAX_TILE_BYTES / 8 / fields.len().max(3) as u64).max(1);
    while unit[0] * unit[1] > most {
        let axis = usize::from(unit[0] == 1);
        unit[axis] = unit[axis].div_ceil((unit[0] * unit[1]).div_ceil(most));
    }
    let widest =
        fields.iter().map(|field| field.depth() * field.array.codec.element as u64).fold(1, u64::max);
    let aim = TILE_CELLS.min(most).min(USUAL_FIELD_BYTES / widest);
    let columns = ((aim / unit[0] / unit[1]).max(1) * unit[1]).min(shape[1].max(1));
    [(aim / columns / unit[0]).max(1) * unit[0], columns]
}

/// The tiles of `size` that overlap `window`, row by row, clipped to the window.
pub fn tiles(window: TableWindow, size: [u64; 2]) -> impl Iterator<Item = TableWindow> + Clone {
    let steps = |side: Range<u64>, step: u64| {
        let all = if side.is_empty() { 0..0 } else { side.start / step..side.end.div_ceil(step) };
        all.map(move |index| common(&(index * step..(index + 1) * step), &side))
    };
    let [rows, columns] = window;
    steps(rows, size[0])
        .flat_map(move |rows| steps(columns.clone(), size[1]).map(move |columns| [rows.clone(), columns]))
}

/// Plans each tile in turn. The chunk indexes are read a stretch at a time, so memory stays flat.
pub fn plan<'a>(
    file: &'a dyn File,
    fields: &[&Field],
    tiles: impl Iterator<Item = TableWindow> + 'a,
) -> LocalBoxStream<'a, Result<LocatedSlab>> {
    let mut uses: Vec<ArrayViews> = Vec::new();
    for (place, field) in fields.iter().enumerate() {
        match uses.iter_mut().find(|ArrayViews(array, _)| Rc::ptr_eq(array, &field.array)) {
            Some(ArrayViews(_, views)) => views.push((place, field.view.clone())),
            None => uses.push(ArrayViews(field.array.clone(), vec![(place, field.view.clone())])),
        }
    }
    let tiles: Box<dyn Iterator<Item = TableWindow>> = Box::new(tiles);
    let batches = stream::try_unfold((uses, tiles), move |(uses, mut tiles)| async move {
        let batch = plan_batch(file, &uses, &mut tiles).await?;
        Ok((!batch.is_empty()).then(|| (stream::iter(batch).map(Ok), (uses, tiles))))
    });
    batches.try_flatten().boxed_local()
}

/// Reads a tile on the driver, for the small arrays that describe a file.
pub async fn read(file: &dyn File, fields: &[&Field], tile: TableWindow) -> Result<Vec<Numbers>> {
    let Some(LocatedSlab { slab, ranges, .. }) = plan(file, fields, [tile].into_iter()).try_next().await?
    else {
        fail!(Internal, "a tile has no plan");
    };
    slab.decode(&file.gather(&ranges).await?)
}

async fn plan_batch(
    file: &dyn File,
    uses: &[ArrayViews],
    tiles: &mut dyn Iterator<Item = TableWindow>,
) -> Result<Vec<LocatedSlab>> {
    let mut wanted: Vec<_> = uses.iter().map(|ArrayViews(array, _)| (&**array, Vec::new())).collect();
    let (mut batch, mut count) = (Vec::new(), 0);
    while batch.len() < BATCH_TILES
        && count < BATCH_CHUNKS
        && let Some(tile) = tiles.next()
    {
        for (own, (_, chunks)) in uses.iter().zip(&mut wanted) {
            let more = own.chunks(&tile);
            // A byte range takes far less memory than a chunk's description, so rows count for a sixteenth.
            count += more.len() + own.separate_rows(&tile) as usize / 16;
            chunks.extend(more);
        }
        batch.push(tile);
    }
    for (_, chunks) in &mut wanted {
        chunks.sort();
        chunks.dedup();
    }
    let found = locate(file, &wanted).await?;
    let plan_tile = |tile: TableWindow| {
        let (mut ranges, mut parts, mut largest) = (Vec::new(), Vec::new(), 0);
        for ((own, (_, chunks)), found) in uses.iter().zip(&wanted).zip(&found) {
            let find = |chunk: &Vec<u64>| *found.get(chunks.binary_search(chunk).ok()?)?;
            let part = own.part(&tile, &find, &mut ranges);
            let unpacked = part.blocks.iter().map(|block| cells(&block.sides) * part.codec.element as u64);
            largest = unpacked.fold(largest, u64::max);
            parts.push(part);
        }
        let stored: u64 = ranges.iter().map(|range| range.end - range.start).sum();
        let views: usize = parts.iter().map(|part| part.views.len()).sum();
        if stored > MAX_STORED_BYTES {
            let remedy = "rechunk it with `h5repack` or `nccopy`";
            fail!(TooLarge, "its chunks are so deep that one piece needs over 512 MiB of them; {remedy}");
        }
        let memory = 2 * stored + 2 * largest + cells(&tile) * 16 * views as u64 + 128 * ranges.len() as u64;
        Ok(LocatedSlab { slab: Slab { tile, parts }, ranges, memory })
    };
    batch.into_iter().map(plan_tile).collect()
}

impl ArrayViews {
    /// The box that each view takes from the array.
    fn boxes(&self, tile: &TableWindow) -> impl Iterator<Item = Sides> {
        let side = |along: &Along| match *along {
            Along::Rows => tile[0].clone(),
            Along::Columns => tile[1].clone(),
            Along::At(index) => index..index + 1,
        };
        self.1.iter().map(move |(_, view)| view.axes.iter().map(side).collect())
    }

    /// At most how many ranges the tile takes beyond one for each chunk.
    fn separate_rows(&self, tile: &TableWindow) -> u64 {
        let Array { chunk, codec, .. } = &*self.0;
        match chunk.split_last() {
            Some((width, rest)) if !codec.is_filtered() && width * codec.element as u64 > SHORT_ROW_BYTES => {
                self.boxes(tile).map(|sides| cells(&sides[..rest.len()])).sum()
            }
            _ => 0,
        }
    }

    /// The chunks that the tile touches, in order.
    fn chunks(&self, tile: &TableWindow) -> Vec<Vec<u64>> {
        let mut chunks = Vec::new();
        for sides in self.boxes(tile).filter(|sides| cells(sides) > 0) {
            let sides = sides.iter().zip(&self.0.chunk);
            let counted: Sides =
                sides.map(|(side, step)| side.start / step..side.end.div_ceil(*step)).collect();
            each_index(&counted, &mut |index| chunks.push(index.to_vec()));
        }
        chunks.sort();
        chunks.dedup();
        chunks
    }

    fn part(
        &self,
        tile: &TableWindow,
        find: &dyn Fn(&Vec<u64>) -> Option<ChunkAddress>,
        ranges: &mut Vec<Range<u64>>,
    ) -> DatasetPart {
        let Array { path, chunk, codec, fill, layout, .. } = &*self.0;
        let (path, codec, fill, views) = (path.clone(), codec.clone(), fill.clone(), self.1.clone());
        let mut part =
            DatasetPart { path, codec, fill, views, blocks: Vec::new(), has_gaps: false, compact: None };
        for index in self.chunks(tile) {
            let sides: Sides =
                index.iter().zip(chunk).map(|(index, side)| index * side..(index + 1) * side).collect();
            let stored = match layout {
                StorageLayout::Compact(bytes) => {
                    part.compact = Some(bytes[..cells(&sides) as usize * part.codec.element].to_vec());
                    part.blocks.push(StoredBlock { sides, length: 0, skipped_filters: 0 });
                    continue;
                }
                StorageLayout::Contiguous(offset) => {
                    Some(ChunkAddress { offset: *offset, length: 0, skipped: 0 })
                }
                StorageLayout::Records { offset, stride } => {
                    Some(ChunkAddress { offset: offset + index[0] * stride, length: 0, skipped: 0 })
                }
                StorageLayout::Chunked(_) => find(&index),
                StorageLayout::Unwritten => None,
            };
            match stored {
                None => part.has_gaps = true,
                Some(ChunkAddress { offset, length, skipped }) if part.codec.is_filtered() => {
                    ranges.push(offset..offset + length);
                    part.blocks.push(StoredBlock { sides, length, skipped_filters: skipped });
                }
                Some(ChunkAddress { offset, .. }) => {
                    part.blocks.extend(self.cut(tile, &sides, offset, ranges))
                }
            }
        }
        part
    }

    /// The blocks that the tile needs from an unfiltered box of elements, which is stored from `offset`.
    fn cut(
        &self,
        tile: &TableWindow,
        stored: &[Range<u64>],
        offset: u64,
        ranges: &mut Vec<Range<u64>>,
    ) -> Vec<StoredBlock> {
        let element = self.0.codec.element as u64;
        let stride = |axis: usize| cells(&stored[axis..]) * element;
        let mut blocks: Vec<StoredBlock> = Vec::new();
        for wanted in self.boxes(tile) {
            let mut sides: Sides =
                wanted.iter().zip(stored).map(|(wanted, stored)| common(wanted, stored)).collect();
            if cells(&sides) == 0 {
                continue;
            }
            for axis in (0..sides.len()).filter(|&axis| stride(axis) <= SHORT_ROW_BYTES) {
                sides[axis] = stored[axis].clone();
            }
            if blocks.iter().any(|block| block.sides == sides) {
                continue;
            }
            // The axes after the last one that is cut are contiguous in the file.
            let last = (0..sides.len()).rfind(|&axis| sides[axis] != stored[axis]).unwrap_or(0);
            let run = cells(&sides[last..]) * element;
            each_index(&sides[..last], &mut |index| {
                let steps = index.iter().chain([&sides[last].start]).zip(stored).enumerate();
                let start = offset
                    + steps.map(|(axis, (at, side))| (at - side.start) * stride(axis + 1)).sum::<u64>();
                ranges.push(start..start + run);
            });
            blocks.push(StoredBlock { length: cells(&sides) * element, sides, skipped_filters: 0 });
        }
        blocks
    }
}

/// Visits each index of a box that is not empty, with the last axis running fastest.
fn each_index(sides: &[Range<u64>], visit: &mut dyn FnMut(&[u64])) {
    let mut index: Vec<_> = sides.iter().map(|side| side.start).collect();
    loop {
        visit(&index);
        let Some(axis) = (0..sides.len()).rfind(|&axis| index[axis] + 1 < sides[axis].end) else { return };
        index[axis] += 1;
        (axis + 1..sides.len()).for_each(|later| index[later] = sides[later].start);
    }
}
