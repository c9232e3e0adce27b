//! Zones' values that do not fit in memory, as sorted runs in a temporary file.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap, binary_heap::PeekMut},
    ops::Range,
};

use swathe_core::{Host, Result};
use swathe_raster::zone::ZoneTally;
use swathe_spill::scratch::Scratch;

/// A value and its weight.
type Weighted = [f64; 2];

const VALUE_BYTES: u64 = size_of::<Weighted>() as u64;
/// The most values that are written, read or passed on at one time.
const BLOCK: usize = 1 << 15;
const LEAST_READ: u64 = 64;

pub struct Runs<'a, H: Host> {
    file: Scratch<'a, H>,
    /// For each zone that has spilled, and each band: the byte ranges of its runs, in the order that they were written.
    places: HashMap<usize, Vec<Vec<Range<u64>>>>,
}

/// What is left of one run.
struct RunCursor {
    ready: std::vec::IntoIter<Weighted>,
    unread: Range<u64>,
}

impl<'a, H: Host> Runs<'a, H> {
    pub fn new(host: &'a H) -> Self {
        Self { file: Scratch::new(host), places: HashMap::new() }
    }

    pub fn has(&self, zone: usize) -> bool {
        self.places.contains_key(&zone)
    }

    /// Moves the values of each band of a zone to the file.
    pub async fn spill(&mut self, zone: usize, tallies: &mut [ZoneTally]) -> Result<()> {
        let places = self.places.entry(zone).or_insert_with(|| vec![Vec::new(); tallies.len()]);
        for (tally, places) in tallies.iter_mut().zip(places) {
            let start = self.file.length();
            for block in tally.spill().chunks(BLOCK) {
                self.file.append(bytemuck::cast_slice(block)).await?;
            }
            places.push(start..self.file.length());
        }
        Ok(())
    }

    /// Merges the runs of one band of a zone, using about `memory` bytes. `take` gets the distinct values in ascending
    /// order, a block at a time.
    pub async fn merge(
        &mut self,
        [zone, band]: [usize; 2],
        memory: u64,
        mut take: impl FnMut(&[Weighted]),
    ) -> Result<()> {
        let (file, Some(places)) = (&mut self.file, self.places.get_mut(&zone)) else { return Ok(()) };
        let places = std::mem::take(&mut places[band]);
        let each =
            (memory / VALUE_BYTES / places.len().max(1) as u64).clamp(LEAST_READ, BLOCK as u64) * VALUE_BYTES;
        let mut cursors: Vec<_> =
            places.into_iter().map(|unread| RunCursor { ready: Vec::new().into_iter(), unread }).collect();
        // Equal values come from the earlier run first, as they would from a stable sort of them all.
        let mut heads = BinaryHeap::new();
        for (run, cursor) in cursors.iter_mut().enumerate() {
            cursor.refill(file, each).await?;
            heads.extend(cursor.rank().map(|rank| Reverse((rank, run))));
        }
        let mut merged: Vec<Weighted> = Vec::new();
        while let Some(mut head) = heads.peek_mut() {
            let cursor = &mut cursors[head.0.1];
            let Some([value, weight]) = cursor.ready.next() else { break };
            if let Some(last) = merged.last_mut().filter(|last| last[0] == value) {
                last[1] += weight;
            } else {
                if merged.len() == BLOCK {
                    take(&merged);
                    merged.clear();
                }
                merged.push([value, weight]);
            }
            if cursor.ready.len() == 0 {
                cursor.refill(file, each).await?;
            }
            match cursor.rank() {
                Some(rank) => head.0.0 = rank,
                None => drop(PeekMut::pop(head)),
            }
        }
        take(&merged);
        Ok(())
    }
}

impl RunCursor {
    async fn refill(&mut self, file: &mut Scratch<'_, impl Host>, bytes: u64) -> Result<()> {
        let block = self.unread.start..self.unread.end.min(self.unread.start + bytes);
        self.unread.start = block.end;
        if !block.is_empty() {
            self.ready = bytemuck::pod_collect_to_vec(&file.read(block).await?).into_iter();
        }
        Ok(())
    }

    /// An integer that sorts in the same order as the run's next value.
    fn rank(&self) -> Option<i64> {
        let bits = self.ready.as_slice().first()?[0].to_bits().cast_signed();
        Some(if bits < 0 { bits ^ i64::MAX } else { bits })
    }
}
