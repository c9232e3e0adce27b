//! Cuts a row group into parts between its pages, so that a group of any size is read in bounded memory.

use std::{collections::VecDeque, ops::Range};

use ::parquet::{basic::Encoding, schema::types::ColumnDescPtr};
use bytes::Bytes;
use futures::future::try_join_all;
use serde::{Deserialize, Serialize};
use swathe_core::{File, Result, fail};
use swathe_formats::Detail;

use super::{
    leaf::Leaf,
    page::{Codec, PageHeader},
};
use crate::schema::{PART_BYTES, Part};

const PART_ROWS: u64 = 1 << 17;
/// A page's header may hold its least and greatest value.
const MAX_HEADER_BYTES: usize = 16 << 20;
const LEAST_READ_BYTES: usize = 64 << 10;

/// One column of one row group.
#[derive(Clone)]
pub struct ColumnChunk {
    pub range: Range<u64>,
    pub unpacked_bytes: u64,
    pub codec: Codec,
}

/// What a part holds of one column: any dictionary, and then whole pages.
#[derive(Serialize, Deserialize)]
pub struct Stretch {
    pub bytes: usize,
    pub codec: Codec,
    /// The values of the first page that come before the part.
    pub skip: usize,
}

#[derive(Serialize, Deserialize)]
pub struct PartDetail {
    pub rows: usize,
    pub stretches: Vec<Stretch>,
}

struct Page {
    /// The number of values, nulls included.
    count: u64,
    /// Writers go on without their dictionary once it is full.
    needs_dictionary: bool,
    /// The header's bytes, and the page's.
    bytes: Bytes,
}

struct PageQueue {
    codec: Codec,
    unread: Range<u64>,
    read_bytes: usize,
    /// What has been read, and is not yet in pages.
    buffer: Bytes,
    column: ColumnDescPtr,
    /// How many times its stored size a page is likely to unpack to.
    growth: f64,
    dictionary: Option<Page>,
    pages: VecDeque<Page>,
    /// The values of the column that `pages` hold.
    values: Range<u64>,
}

pub struct Cutter<'a> {
    file: &'a dyn File,
    queues: Vec<PageQueue>,
    /// The column with the most bytes. Parts end where its pages do, so that none of those is unpacked twice.
    widest: usize,
    rows: Range<u64>,
    /// None if the group is one part.
    part_rows: Option<u64>,
}

impl<'a> Cutter<'a> {
    /// The pages of a column of lists do not say which rows they hold, so a group that `has_lists` is not cut.
    pub fn new(
        file: &'a dyn File,
        chunks: &[(&Leaf, &ColumnChunk)],
        rows: u64,
        has_lists: bool,
    ) -> Result<Self> {
        let bytes = chunks.iter().fold(1_u64, |all, (_, chunk)| all.saturating_add(chunk.unpacked_bytes));
        let part_rows = ((rows as f64 / bytes as f64 * PART_BYTES as f64) as u64).clamp(1, PART_ROWS);
        let queue = |(leaf, chunk): &(&Leaf, &ColumnChunk)| {
            // Each column is read in steps of its own share of a part.
            let share = chunk.unpacked_bytes as f64 / bytes as f64;
            Ok(PageQueue {
                codec: chunk.codec,
                unread: chunk.range.clone(),
                read_bytes: LEAST_READ_BYTES.max((share * PART_BYTES as f64) as usize),
                buffer: Bytes::new(),
                column: leaf.descriptor()?,
                growth: chunk.unpacked_bytes as f64 / (chunk.range.end - chunk.range.start).max(1) as f64,
                dictionary: None,
                pages: VecDeque::new(),
                values: 0..0,
            })
        };
        Ok(Self {
            file,
            queues: chunks.iter().map(queue).collect::<Result<_>>()?,
            widest: (0..chunks.len()).max_by_key(|&column| chunks[column].1.unpacked_bytes).unwrap_or(0),
            rows: 0..rows,
            part_rows: (!has_lists).then_some(part_rows),
        })
    }

    pub async fn next(&mut self) -> Result<Option<Part>> {
        if self.rows.is_empty() {
            return Ok(None);
        }
        let (start, file) = (self.rows.start, self.file);
        let (mut end, mut wanted) = (self.rows.end, None);
        if let Some(part_rows) = self.part_rows {
            let widest = &mut self.queues[self.widest];
            widest.fill(file, Some(end.min(start + part_rows))).await?;
            end = end.min(widest.values.end);
            wanted = Some(end);
        }
        try_join_all(self.queues.iter_mut().map(|queue| queue.fill(file, wanted))).await?;
        let size = self.queues.iter().flat_map(PageQueue::needed).map(|page| page.bytes.len()).sum();
        let (mut bytes, mut stretches, mut memory) = (Vec::with_capacity(size), Vec::new(), 0);
        for queue in &mut self.queues {
            if queue.values.end < end {
                fail!(Damaged, "a column has fewer values than its group has rows");
            }
            let before = bytes.len();
            for page in queue.needed() {
                bytes.extend_from_slice(&page.bytes);
                memory += (page.bytes.len() as f64 * (1.0 + 2.0 * queue.growth.min(1e4))) as u64;
            }
            let held = if wanted.is_some() { end - start } else { queue.values.end };
            memory += 32 * held;
            let skip = (start - queue.values.start) as usize;
            stretches.push(Stretch { bytes: bytes.len() - before, codec: queue.codec, skip });
            while let Some(page) = queue.pages.pop_front_if(|page| queue.values.start + page.count <= end) {
                queue.values.start += page.count;
            }
        }
        self.rows.start = end;
        let rows = (end - start).try_into().unwrap_or(usize::MAX);
        Ok(Some(Part { bytes, detail: Detail::new(&PartDetail { rows, stretches })?, memory }))
    }
}

impl PageQueue {
    /// The pages that are held, after the dictionary if they use it.
    fn needed(&self) -> impl Iterator<Item = &Page> {
        let is_used = self.pages.iter().any(|page| page.needs_dictionary);
        self.dictionary.iter().filter(move |_| is_used).chain(&self.pages)
    }

    /// Reads pages until they hold the values before `end`, or with None until there are no more.
    async fn fill(&mut self, file: &dyn File, end: Option<u64>) -> Result<()> {
        while end.map_or(!self.buffer.is_empty() || !self.unread.is_empty(), |end| self.values.end < end) {
            let rest = self.buffer.len();
            let lacking = match PageHeader::read(&self.buffer, &self.column) {
                Ok(PageHeader { page, body }) if body.end <= rest => {
                    let own = Page {
                        count: page.num_values().into(),
                        needs_dictionary: matches!(
                            page.encoding(),
                            Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY
                        ),
                        bytes: self.buffer.split_to(body.end),
                    };
                    if page.is_dictionary_page() {
                        self.dictionary = Some(own);
                    } else {
                        self.values.end += own.count;
                        self.pages.push_back(own);
                    }
                    continue;
                }
                Ok(header) => header.body.end - rest,
                Err(error) if rest > 0 && (self.unread.is_empty() || rest > MAX_HEADER_BYTES) => {
                    return Err(error);
                }
                Err(_) => rest,
            };
            if self.unread.is_empty() {
                fail!(Damaged, "a column has fewer values than its group has rows");
            }
            let length = (self.unread.end - self.unread.start).min(lacking.max(self.read_bytes) as u64);
            let block = file.read(self.unread.start..self.unread.start + length).await?;
            self.buffer = if rest == 0 { block } else { [&self.buffer[..], &block].concat() }.into();
            self.unread.start += length;
        }
        Ok(())
    }
}
