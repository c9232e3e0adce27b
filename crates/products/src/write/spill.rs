//! Dividing records on disk among the subtrees of an octree, until each subtree's fit in memory.

use std::{collections::VecDeque, ops::Range};

use futures::{TryStreamExt, lock::Mutex, stream};
use swathe_core::{Grouped, Host, Result, Task, fail, ordered};
use swathe_formats::{
    copc::write::{Cube, MAX_DEPTH, SORTED_LEVELS, SUBTREE_BYTES},
    octree::Key,
};
use swathe_spill::scratch::Scratch;

use super::{octree::SortUnit, relay::writing_limits};

const CELLS: usize = 1 << (3 * SORTED_LEVELS);
/// The most bytes of points that may be too close together for the octree to separate.
const MAX_HEAP_BYTES: u64 = 64 << 20;

/// A temporary file that holds every record of the output.
pub struct Spill<'a, H: Host> {
    host: &'a H,
    cube: Cube,
    file: Mutex<Scratch<'a, H>>,
}

/// The ranges of the temporary file that hold some whole records, in order.
#[derive(Default)]
pub struct Places {
    ranges: VecDeque<Range<u64>>,
    pub bytes: u64,
}

impl<'a, H: Host> Spill<'a, H> {
    pub fn new(host: &'a H, cube: Cube, file: Scratch<'a, H>) -> Self {
        Self { host, cube, file: Mutex::new(file) }
    }

    /// Divides the records among subtrees. The subtrees under any one node are consecutive in the
    /// result.
    pub async fn subtrees(&self) -> Result<Vec<(Key, Places)>> {
        let (mut all, mut finished) = (Places::default(), Vec::new());
        all.push(0..self.file.lock().await.length());
        let mut pending = vec![(Key::default(), all)];
        while let Some((key, places)) = pending.pop() {
            if places.bytes > SUBTREE_BYTES && key.depth() < MAX_DEPTH {
                pending.extend(self.divide(key, places).await?.into_iter().rev());
            } else if places.bytes <= MAX_HEAP_BYTES {
                finished.push((key, places));
            } else {
                let [points, most] =
                    [places.bytes, MAX_HEAP_BYTES].map(|bytes| Grouped(bytes / self.length()));
                fail!(
                    TooLarge,
                    "{points} points are at one place, and a node of COPC may hold {most}; thin them, or write plain LAZ"
                );
            }
        }
        Ok(finished)
    }

    pub async fn read(&self, places: &Places) -> Result<Vec<u8>> {
        let (mut file, mut records) = (self.file.lock().await, Vec::with_capacity(places.bytes as usize));
        for range in &places.ranges {
            records.extend(file.read(range.clone()).await?);
        }
        Ok(records)
    }

    fn length(&self) -> u64 {
        self.cube.format.record_length() as u64
    }

    /// Divides a node's records among its descendants. Each block is sorted, which leaves a
    /// descendant's records as one run in it.
    async fn divide(&self, key: Key, mut places: Places) -> Result<Vec<(Key, Places)>> {
        let block_bytes = SUBTREE_BYTES / 2 / self.length() * self.length();
        let blocks = std::iter::from_fn(|| (places.bytes > 0).then(|| places.take(block_bytes)));
        let tasks = blocks.map(|block| Task { bytes: 2 * block.bytes, future: self.sort(key, block) });
        let blocks: Vec<_> = ordered(stream::iter(tasks), writing_limits(self.host)).try_collect().await?;

        let mut cell_bytes = vec![0; CELLS];
        for &(cell, count) in blocks.iter().flat_map(|(_, counts)| counts) {
            cell_bytes[usize::from(cell)] += u64::from(count) * self.length();
        }
        let (mut parts, mut owners) = (Vec::new(), Vec::new());
        let mut pending = vec![(key, &cell_bytes[..])];
        while let Some((key, cells)) = pending.pop() {
            if cells.len() > 1 && cells.iter().sum::<u64>() > SUBTREE_BYTES {
                pending
                    .extend((0..8).map(|octant| key.child(octant)).zip(cells.chunks(cells.len() / 8)).rev());
            } else {
                owners.resize(owners.len() + cells.len(), parts.len());
                parts.push((key, Places::default()));
            }
        }
        for (mut block, counts) in blocks {
            for (cell, count) in counts {
                let (_, part) = &mut parts[owners[usize::from(cell)]];
                block
                    .take(u64::from(count) * self.length())
                    .ranges
                    .into_iter()
                    .for_each(|run| part.push(run));
            }
        }
        parts.retain(|(_, places)| places.bytes > 0);
        Ok(parts)
    }

    /// Sorts a block and writes it back in place, so that the file never grows.
    async fn sort(&self, key: Key, block: Places) -> Result<(Places, Vec<(u16, u32)>)> {
        let unit = SortUnit { cube: self.cube, depth: key.depth() };
        let ((sorted, counts), _) = self.host.run(unit, self.read(&block).await?).await?;
        let (mut file, mut rest) = (self.file.lock().await, &sorted[..]);
        for range in &block.ranges {
            file.overwrite(
                range.start,
                rest.split_off(..(range.end - range.start) as usize).unwrap_or_default(),
            )
            .await?;
        }
        Ok((block, counts))
    }
}

impl Places {
    fn push(&mut self, range: Range<u64>) {
        self.bytes += range.end - range.start;
        match self.ranges.back_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => self.ranges.push_back(range),
        }
    }

    /// Removes the first `bytes`, or all if there are fewer.
    fn take(&mut self, bytes: u64) -> Self {
        let mut taken = Self::default();
        while taken.bytes < bytes
            && let Some(Range { start, end }) = self.ranges.pop_front()
        {
            let cut = end.min(start + bytes - taken.bytes);
            taken.push(start..cut);
            if cut < end {
                self.ranges.push_front(cut..end);
            }
        }
        self.bytes -= taken.bytes;
        taken
    }
}
