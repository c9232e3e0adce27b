//! The rows of an SQLite table, read by ranges. See <https://www.sqlite.org/fileformat2.html>.
//!
//! SQLite's libraries read one page at a time and wait for it, which a browser cannot do and a server makes slow.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::Range,
};

use futures::TryStreamExt;
use swathe_core::{Error, ErrorCode, File, Result, fail};

use super::{logs, record::varint};
use crate::{
    cursor::{Cursor, cut_short},
    schema::{PART_BYTES, check_record},
};

pub const SIGNATURE: &[u8] = b"SQLite format 3\0";
pub const HEADER_BYTES: usize = 100;
pub const INTERIOR: u8 = 5;
pub const LEAF: u8 = 13;
/// Pages closer than this are read as one. What lies between leaves is mostly their own overflow.
const GAP_BYTES: u64 = 32 << 10;

#[derive(Clone, Copy)]
pub struct Database {
    page_bytes: usize,
    /// A page's bytes, less those that are reserved at its end.
    usable: usize,
    pages: u64,
}

/// Runs of pages that have been read, by the number of their first.
#[derive(Default)]
struct Pages(BTreeMap<u32, Vec<u8>>);

/// A page to visit, and the least and greatest rowid that it may hold.
type Branch = (u32, [i64; 2]);

/// A row whose leaf has been read.
struct LeafCell {
    rowid: i64,
    length: usize,
    page: u32,
    /// The start of the record, within the page.
    local: Range<usize>,
    overflow: u32,
}

/// What a record still lacks.
struct Overflow {
    page: u32,
    missing: Range<usize>,
    /// How many pages to read next, in the hope that they follow each other.
    guess: usize,
}

/// Walks a table in order of rowid.
pub struct Rows<'a> {
    file: &'a dyn File,
    database: Database,
    /// The only rowids to give, ascending.
    wanted: Option<Vec<i64>>,
    branches: VecDeque<Branch>,
    pages: Pages,
    cells: VecDeque<LeafCell>,
    /// A sound table has each page once, so it cannot take more than the file has.
    pages_left: u64,
}

fn tangled() -> Error {
    ErrorCode::Damaged.error("the pages of a table do not fit together")
}

/// How many of a record's `length` bytes stay in a table's leaf.
pub fn local_length(length: usize, usable: usize) -> usize {
    let (most, least) = (usable - 35, (usable - 12) * 32 / 255 - 23);
    if length <= most {
        return length;
    }
    Some(least + (length - least) % (usable - 4)).filter(|&local| local <= most).unwrap_or(least)
}

impl Database {
    pub async fn open(file: &dyn File) -> Result<Self> {
        let header = file.read(0..file.size().min(HEADER_BYTES as u64)).await?;
        if !header.starts_with(SIGNATURE) || header.len() < HEADER_BYTES {
            fail!(Damaged, "not a GeoPackage");
        }
        let word = |at: usize| u32::from_be_bytes(header.as_chunks().0[at / 4]);
        let page_bytes = if word(16) >> 16 == 1 { 1 << 16 } else { word(16) as usize >> 16 };
        let usable = page_bytes.saturating_sub(header[20].into());
        if !page_bytes.is_power_of_two() || usable < 480 {
            fail!(Damaged, "its pages have {page_bytes} bytes");
        }
        if word(56) > 1 {
            fail!(Unsupported, "its text is UTF-16; copy it with `ogr2ogr out.gpkg IN`");
        }
        logs::check(file, header[18] == 2).await?;
        // The header's count of pages is current only if these two counters agree.
        let claimed = u64::from(word(28)) * page_bytes as u64;
        if word(24) == word(92) && claimed > file.size() {
            fail!(Damaged, "cut short: it should have {claimed} bytes, but has {}", file.size());
        }
        Ok(Self { page_bytes, usable, pages: file.size() / page_bytes as u64 })
    }

    /// The rows of the table whose root is that page: all, or those of some ascending rowids.
    pub fn rows(self, file: &dyn File, root: u32, wanted: Option<Vec<i64>>) -> Rows<'_> {
        let branches = [(root, [i64::MIN, i64::MAX])].into();
        let (pages, cells) = (Pages::default(), VecDeque::new());
        Rows { file, database: self, wanted, branches, pages, cells, pages_left: self.pages }
    }

    /// Reads runs of pages, each given as its first and its length.
    async fn load(self, file: &dyn File, mut runs: Vec<(u32, usize)>) -> Result<Pages> {
        if let Some((page, _)) = runs.iter().find(|&&(page, _)| page == 0 || u64::from(page) > self.pages) {
            fail!(Damaged, "it refers to page {page}, but has {}", self.pages);
        }
        runs.sort_unstable();
        let (size, mut ranges) = (self.page_bytes as u64, Vec::<Range<u64>>::new());
        let mut spare = 2 * PART_BYTES as u64;
        for (page, length) in runs {
            let first = u64::from(page - 1);
            let own = first * size..(first + length as u64).min(self.pages) * size;
            match ranges.last_mut() {
                Some(last) if own.start <= last.end + GAP_BYTES.min(spare) => {
                    spare -= own.start.saturating_sub(last.end);
                    last.end = last.end.max(own.end);
                }
                _ => ranges.push(own),
            }
        }
        let blocks: Vec<_> = file.read_ahead(ranges.iter().cloned()).try_collect().await?;
        Ok(Pages(ranges.iter().map(|range| (range.start / size) as u32 + 1).zip(blocks).collect()))
    }
}

impl Pages {
    fn get(&self, page: u32, database: Database) -> Option<&[u8]> {
        let (first, bytes) = self.0.range(..=page).next_back()?;
        bytes.get(((page - first) as usize).checked_mul(database.page_bytes)?..)?.get(..database.usable)
    }
}

impl Rows<'_> {
    /// The next few megabytes of rows, for [`records`](super::record::records).
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        while self.cells.is_empty() {
            if self.branches.is_empty() {
                return Ok(None);
            }
            self.descend().await?;
        }
        let (mut bytes, mut overflows) = (Vec::new(), Vec::new());
        while let Some(cell) = self.cells.pop_front_if(|_| bytes.len() < PART_BYTES) {
            let page = self.pages.get(cell.page, self.database).ok_or_else(tangled)?;
            bytes.extend(cell.rowid.to_le_bytes());
            bytes.extend((cell.length as u32).to_le_bytes());
            let missing = bytes.len() + cell.local.len()..bytes.len() + cell.length;
            bytes.extend_from_slice(&page[cell.local]);
            if !missing.is_empty() {
                let guess = missing.len().div_ceil(self.database.usable - 4);
                self.pages_left = self.pages_left.checked_sub(guess as u64).ok_or_else(tangled)?;
                bytes.resize(missing.end, 0);
                overflows.push(Overflow { page: cell.overflow, missing, guess });
            }
        }
        let mut further = Pages::default();
        loop {
            overflows.retain_mut(|overflow| self.follow(overflow, &further, &mut bytes));
            if overflows.is_empty() {
                return Ok(Some(bytes));
            }
            let runs = overflows.iter().map(|overflow| (overflow.page, overflow.guess)).collect();
            further = self.database.load(self.file, runs).await?;
        }
    }

    /// All the rows, of a table that should be small.
    pub async fn all(mut self, limit: usize) -> Result<Vec<u8>> {
        let mut all = Vec::new();
        while let Some(bytes) = self.next().await? {
            all.extend(bytes);
            if all.len() > limit {
                fail!(TooLarge, "a table that describes its layers is over the limit of {} MiB", limit >> 20);
            }
        }
        Ok(all)
    }

    /// Copies what has been read of a chain of overflow pages. Returns whether any is left.
    fn follow(&self, overflow: &mut Overflow, further: &Pages, bytes: &mut [u8]) -> bool {
        let mut followed = 0;
        while !overflow.missing.is_empty()
            && let Some((next, content)) = [&self.pages, further]
                .into_iter()
                .find_map(|pages| pages.get(overflow.page, self.database)?.split_first_chunk())
        {
            let length = content.len().min(overflow.missing.len());
            bytes[overflow.missing.start..][..length].copy_from_slice(&content[..length]);
            (overflow.page, followed) = (u32::from_be_bytes(*next), followed + 1);
            overflow.missing.start += length;
        }
        if followed > 0 {
            overflow.guess = overflow.missing.len().div_ceil(self.database.usable - 4).min(2 * followed);
        }
        !overflow.missing.is_empty()
    }

    /// Reads the next pages. Leaves give cells, and interior pages give branches.
    async fn descend(&mut self) -> Result<()> {
        let count = self.branches.len().min(PART_BYTES / self.database.page_bytes);
        let next: Vec<Branch> = self.branches.drain(..count).collect();
        self.pages_left = self.pages_left.checked_sub(count as u64).ok_or_else(tangled)?;
        self.pages = self.database.load(self.file, next.iter().map(|&(page, _)| (page, 1)).collect()).await?;
        let is_wanted = |[least, most]: [i64; 2]| {
            self.wanted.as_ref().is_none_or(|wanted| {
                wanted.get(wanted.partition_point(|&id| id < least)).is_some_and(|&id| id <= most)
            })
        };
        for (number, [mut least, most]) in next {
            let page = self.pages.get(number, self.database).ok_or_else(tangled)?;
            let mut head = Cursor::at(page, if number == 1 { HEADER_BYTES } else { 0 })?;
            let [kind, _, _, high, low, ..] = head.array::<8>()?;
            let last = match kind {
                INTERIOR => Some(u32::from_be_bytes(head.array()?)),
                LEAF => None,
                _ => return Err(tangled()),
            };
            let mut room = page.len();
            for &start in head.items(u16::from_be_bytes([high, low]).into(), 2)?.as_chunks().0 {
                let mut cell = Cursor::at(page, u16::from_be_bytes(start).into())?;
                let first = match last {
                    Some(_) => u32::from_be_bytes(cell.array()?).into(),
                    None => varint(&mut cell)?,
                };
                let rowid = varint(&mut cell)? as i64;
                if !(least..=most).contains(&rowid) {
                    return Err(tangled());
                }
                let span = [std::mem::replace(&mut least, rowid.saturating_add(1)), rowid];
                if last.is_some() {
                    self.branches.extend(is_wanted(span).then_some((first as u32, span)));
                } else if is_wanted([rowid; 2]) {
                    let (length, start) = (check_record(first)?, page.len() - cell.0.len());
                    let local = start..start + cell.take(local_length(length, page.len()))?.len();
                    room = room.checked_sub(local.len()).ok_or_else(cut_short)?;
                    let overflow = if local.len() < length { u32::from_be_bytes(cell.array()?) } else { 0 };
                    self.cells.push_back(LeafCell { rowid, length, page: number, local, overflow });
                }
            }
            // Every leaf is at the same depth, so visiting level by level keeps the rows in order.
            self.branches.extend(last.filter(|_| is_wanted([least, most])).map(|page| (page, [least, most])));
            if self.branches.len() as u64 > self.pages_left {
                return Err(tangled());
            }
        }
        Ok(())
    }
}
