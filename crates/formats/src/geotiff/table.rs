//! The offsets or the lengths of an image's blocks, read a page at a time.

use std::collections::BTreeMap;

use swathe_core::{File, Grouped, Result, counted, fail};

use super::directory::{Directory, TagValues};

const PAGE_ENTRIES: u64 = 2048;
const MAX_PAGES: usize = 512;
/// A table this short is kept from the start, if it came with the directory.
const KEPT_ENTRIES: u64 = 256;

#[derive(Clone)]
pub struct BlockTable {
    field: TagValues,
    pages: BTreeMap<u64, Vec<u64>>,
}

impl BlockTable {
    /// The table under the first of `tags` that is present.
    pub fn new(directory: &Directory, tags: [u16; 2], blocks: u64) -> Result<Self> {
        let Some(field) = tags.iter().find_map(|&tag| directory.field(tag)).cloned() else {
            fail!(
                Damaged,
                "it does not say where its blocks are: tags {} and {} are missing",
                tags[0],
                tags[1]
            );
        };
        if field.count < blocks {
            let (needed, listed) = (counted(blocks, "block"), Grouped(field.count));
            fail!(Damaged, "the image needs {needed}, but lists {listed}");
        }
        let is_short = field.count <= KEPT_ENTRIES;
        let held = is_short.then(|| directory.tiff.held(&field.bytes(0..field.count))).flatten();
        let first = held.map(|bytes| field.integers(&bytes)).transpose()?;
        Ok(Self { field, pages: first.map(|page| (0, page)).into_iter().collect() })
    }

    pub async fn get(&mut self, file: &dyn File, block: u64) -> Result<u64> {
        let (page, entry) = (block / PAGE_ENTRIES, (block % PAGE_ENTRIES) as usize);
        if !self.pages.contains_key(&page) {
            if self.pages.len() == MAX_PAGES {
                self.pages.clear();
            }
            let first = page * PAGE_ENTRIES;
            let bytes =
                file.read(self.field.bytes(first..self.field.count.min(first + PAGE_ENTRIES))).await?;
            self.pages.insert(page, self.field.integers(&bytes)?);
        }
        Ok(self.pages[&page][entry])
    }
}
