//! Gathers a table's rows into parts. Only its index tells live rows from the gaps that edits leave.
//!
//! Rows are read in the order in which they are stored, a million at a time, so that a zipped table is unpacked in
//! one pass, or in a few if it was much edited.

use std::collections::VecDeque;

use swathe_core::{File, Result, fail};

use crate::{
    cursor::Cursor,
    schema::{PART_BYTES, Part, check_record},
};

const HEADER_BYTES: u64 = 16;
const BLOCK_ROWS: u64 = 1024;
const BLOCKS_AT_ONCE: usize = 1024;
/// The ids of 32 bits fill this many blocks.
const MAX_BLOCKS: u64 = 1 << 21;

pub struct Rows<'a> {
    table: Box<dyn File + 'a>,
    index: Box<dyn File + 'a>,
    offset_bytes: usize,
    /// The number of each block of the index that is yet to be read. An index leaves out blocks with no row.
    blocks: VecDeque<u32>,
    /// Where the first of `blocks` starts.
    position: u64,
    /// The offset and the id of each row that is listed but not yet read.
    pending: VecDeque<(u64, u32)>,
    /// How many more rows the table's header promises.
    promised: u64,
}

impl<'a> Rows<'a> {
    pub async fn new(table: Box<dyn File + 'a>, index: Box<dyn File + 'a>, promised: u64) -> Result<Self> {
        let head = index.read(0..HEADER_BYTES).await?;
        let mut head = Cursor::at(&head, 4)?;
        let (count, _, offset_bytes) = (head.length()? as u64, head.length()?, head.length()?);
        if !(4..=6).contains(&offset_bytes) || count > MAX_BLOCKS {
            fail!(Damaged, "the index of its rows is damaged");
        }
        let end = HEADER_BYTES + count * BLOCK_ROWS * offset_bytes as u64;
        let trailer = index.read(end..index.size().clamp(end, end + MAX_BLOCKS)).await?;
        let blocks: VecDeque<_> = match Cursor(&trailer).length()? {
            0 => (0..count as u32).collect(),
            _ => {
                let (bits, map) = (Cursor::at(&trailer, 4)?.length()?, Cursor::at(&trailer, 16)?.0);
                let is_present = |&block: &usize| map[block / 8] >> (block % 8) & 1 == 1;
                let numbers = 0..bits.min(8 * map.len()).min(MAX_BLOCKS as usize);
                numbers.filter(is_present).map(|block| block as u32).collect()
            }
        };
        if blocks.len() as u64 != count {
            fail!(Damaged, "the index of its rows is damaged");
        }
        Ok(Self {
            table,
            index,
            offset_bytes,
            blocks,
            position: HEADER_BYTES,
            pending: VecDeque::new(),
            promised,
        })
    }

    async fn list_more(&mut self) -> Result<()> {
        let (count, block_bytes) =
            (self.blocks.len().min(BLOCKS_AT_ONCE), BLOCK_ROWS as usize * self.offset_bytes);
        let end = self.position + (count * block_bytes) as u64;
        let bytes = self.index.read(std::mem::replace(&mut self.position, end)..end).await?;
        for (block, entries) in self.blocks.drain(..count).zip(bytes.chunks(block_bytes)) {
            let offset = |entry: &[u8]| entry.iter().rev().fold(0, |all, &byte| all << 8 | u64::from(byte));
            let rows = entries.chunks(self.offset_bytes).map(offset).zip(block * BLOCK_ROWS as u32 + 1..);
            self.pending.extend(rows.filter(|&(offset, _)| offset != 0));
        }
        self.pending.make_contiguous().sort_unstable();
        Ok(())
    }

    /// The next part, in which each row is its id, its length and its contents.
    pub async fn next(mut self) -> Result<Option<(Part, Self)>> {
        while self.pending.is_empty() && !self.blocks.is_empty() {
            self.list_more().await?;
        }
        if self.pending.len() as u64 > self.promised || self.pending.is_empty() && self.promised > 0 {
            fail!(Damaged, "a table and its index differ in their number of rows");
        }
        let Some(&(start, _)) = self.pending.front() else {
            // A zip checks a member's CRC when its end is read.
            return self.table.read(self.table.size()..self.table.size()).await.map(|_| None);
        };
        let count = self.pending.partition_point(|&(offset, _)| offset < start + PART_BYTES as u64);
        let last = self.pending[count - 1].0 + 4;
        let mut stored = self.table.read(start..last).await?;
        let length = check_record(Cursor::at(&stored, stored.len() - 4)?.length()? as u64)?;
        stored.extend(self.table.read(last..last + length as u64).await?);
        let (mut bytes, mut end) = (Vec::with_capacity(stored.len() + 4 * count), 0);
        for (offset, id) in self.pending.drain(..count) {
            let at = (offset - start) as usize;
            if at < end {
                fail!(Damaged, "its rows overlap");
            }
            end = at + 4 + Cursor::at(&stored, at)?.prefixed()?.len();
            bytes.extend(id.to_le_bytes());
            bytes.extend_from_slice(&stored[at..end]);
        }
        self.promised -= count as u64;
        Ok(Some((Part::plain(bytes), self)))
    }
}
