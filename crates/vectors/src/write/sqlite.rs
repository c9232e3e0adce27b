//! A new SQLite database, written from front to back. See <https://www.sqlite.org/fileformat2.html>.
//!
//! SQLite itself is C, and its ports need a file to seek in. Rows that come in order need neither.

use crate::geopackage::{HEADER_BYTES, INTERIOR, LEAF, SIGNATURE, Stored, local_length};

const PAGE_BYTES: usize = 4096;
const INDEX_LEAF: u8 = 10;
/// SQLite keeps its locks at 1 GiB, and never uses that page.
const LOCK_PAGE: u32 = (1 << 30) / PAGE_BYTES as u32 + 1;
/// An interior page holds at least this many children.
const FAN_OUT: usize = 256;

/// Numbers the pages as they are appended.
pub struct Pager {
    count: u32,
}

/// A table whose rows come in order of rowid.
#[derive(Default)]
pub struct Tree {
    /// The cells of the leaf that is being filled, and the bytes that they need.
    cells: Vec<Vec<u8>>,
    used: usize,
    last_rowid: i64,
    /// Each full leaf, and its last rowid.
    leaves: Vec<(u32, i64)>,
}

fn add_varint(bytes: &mut Vec<u8>, value: u64) {
    // A ninth byte has eight bits.
    let is_long = value >> 56 != 0;
    let (head, groups) = if is_long { (value >> 8, 8) } else { (value, value.max(1).ilog2() / 7 + 1) };
    let group = |at: u32| (head >> (7 * at)) as u8 & 127 | if at > 0 || is_long { 128 } else { 0 };
    bytes.extend((0..groups).rev().map(group).chain(is_long.then_some(value as u8)));
}

fn record(values: &[Stored]) -> Vec<u8> {
    let (mut types, mut body) = (Vec::new(), Vec::new());
    for &value in values {
        let (code, bytes): (usize, &[u8]) = match value {
            Stored::Null => (0, &[]),
            Stored::Integer(value @ (0 | 1)) => (8 + value as usize, &[]),
            Stored::Integer(value) if i16::try_from(value).is_ok() => (2, &(value as i16).to_be_bytes()),
            Stored::Integer(value) => (6, &value.to_be_bytes()),
            Stored::Float(value) => (7, &value.to_be_bytes()),
            Stored::Blob(bytes) => (12 + 2 * bytes.len(), bytes),
            Stored::Text(bytes) => (13 + 2 * bytes.len(), bytes),
        };
        add_varint(&mut types, code as u64);
        body.extend_from_slice(bytes);
    }
    // The header's length counts its own bytes.
    let own = [1, 2].into_iter().find(|own| types.len() + own < 1 << (7 * own)).unwrap_or(3);
    let mut bytes = Vec::with_capacity(own + types.len() + body.len());
    add_varint(&mut bytes, (types.len() + own) as u64);
    bytes.extend(types.into_iter().chain(body));
    bytes
}

/// A page of a tree, whose own header begins at `start`. An interior page has a `last` child.
fn page(start: usize, kind: u8, cells: &[Vec<u8>], last: Option<u32>) -> Vec<u8> {
    let (mut bytes, mut end, mut pointers) = (vec![0; PAGE_BYTES], PAGE_BYTES, Vec::new());
    for cell in cells {
        end -= cell.len();
        bytes[end..][..cell.len()].copy_from_slice(cell);
        pointers.extend((end as u16).to_be_bytes());
    }
    let mut head =
        [&[kind, 0, 0][..], &(cells.len() as u16).to_be_bytes(), &(end as u16).to_be_bytes(), &[0]].concat();
    head.extend(last.into_iter().flat_map(u32::to_be_bytes).chain(pointers));
    bytes[start..][..head.len()].copy_from_slice(&head);
    bytes
}

impl Pager {
    /// Leaves room for the first page, which is known last.
    pub fn new(output: &mut Vec<u8>) -> Self {
        output.extend([0; PAGE_BYTES]);
        Self { count: 1 }
    }

    /// The number of the page that follows `page`.
    fn after(page: u32) -> u32 {
        page + 1 + u32::from(page + 1 == LOCK_PAGE)
    }

    /// Appends a page that begins with `bytes`, and returns its number.
    fn append(&mut self, bytes: &[u8], output: &mut Vec<u8>) -> u32 {
        let number = Self::after(self.count);
        let start = output.len() + (number - self.count - 1) as usize * PAGE_BYTES;
        output.resize(start + PAGE_BYTES, 0);
        output[start..][..bytes.len()].copy_from_slice(bytes);
        self.count = number;
        number
    }

    /// Writes a whole table, and returns its root.
    pub fn table(&mut self, rows: &[(i64, Vec<Stored>)], output: &mut Vec<u8>) -> u32 {
        let mut tree = Tree::default();
        rows.iter().for_each(|(rowid, values)| tree.add(*rowid, values, self, output));
        tree.finish(self, output)
    }

    /// Writes the index of a table whose only row has the rowid 1 and this `key`, of under 1,000 bytes.
    pub fn index(&mut self, key: &[Stored], output: &mut Vec<u8>) -> u32 {
        let (entry, mut cell) = (record(&[key, &[Stored::Integer(1)]].concat()), Vec::new());
        add_varint(&mut cell, entry.len() as u64);
        cell.extend(entry);
        self.append(&page(0, INDEX_LEAF, &[cell], None), output)
    }

    /// Writes the table of tables, and returns the first page. `application` and `version` go in its header.
    pub fn finish(
        mut self,
        schema: &[(i64, Vec<Stored>)],
        [application, version]: [u32; 2],
        output: &mut Vec<u8>,
    ) -> Vec<u8> {
        // The first page alone may have no cells, and only point to the true root.
        let root = self.table(schema, output);
        let mut first = page(HEADER_BYTES, INTERIOR, &[], Some(root));
        first[..SIGNATURE.len()].copy_from_slice(SIGNATURE);
        let words = [
            (16, (PAGE_BYTES as u32) << 16 | 0x0101),
            (20, 0x0040_2020),
            (24, 1),
            (28, self.count),
            (40, 1),
            (44, 4),
            (56, 1),
            (60, version),
            (68, application),
            (92, 1),
            (96, 3_008_000),
        ];
        words.into_iter().for_each(|(at, word)| first[at..at + 4].copy_from_slice(&word.to_be_bytes()));
        first
    }
}

impl Tree {
    pub fn add(&mut self, rowid: i64, values: &[Stored], pager: &mut Pager, output: &mut Vec<u8>) {
        let (record, mut cell) = (record(values), Vec::new());
        let (local, rest) = record.split_at(local_length(record.len(), PAGE_BYTES));
        add_varint(&mut cell, record.len() as u64);
        add_varint(&mut cell, rowid as u64);
        cell.extend_from_slice(local);
        cell.extend(
            Some(Pager::after(pager.count))
                .filter(|_| !rest.is_empty())
                .into_iter()
                .flat_map(u32::to_be_bytes),
        );
        let mut overflows = rest.chunks(PAGE_BYTES - 4).peekable();
        while let Some(own) = overflows.next() {
            let next = overflows.peek().map_or(0, |_| Pager::after(Pager::after(pager.count)));
            pager.append(&[&next.to_be_bytes(), own].concat(), output);
        }
        if 8 + self.used + cell.len() + 2 > PAGE_BYTES {
            self.end_leaf(pager, output);
        }
        (self.used, self.last_rowid) = (self.used + cell.len() + 2, rowid);
        self.cells.push(cell);
    }

    fn end_leaf(&mut self, pager: &mut Pager, output: &mut Vec<u8>) {
        self.leaves.push((pager.append(&page(0, LEAF, &self.cells, None), output), self.last_rowid));
        self.cells.clear();
        self.used = 0;
    }

    /// Writes the pages above the leaves, and returns the root.
    pub fn finish(mut self, pager: &mut Pager, output: &mut Vec<u8>) -> u32 {
        self.end_leaf(pager, output);
        let mut level = self.leaves;
        while level.len() > 1 {
            // Children are shared evenly, since no page may have only one.
            let parents = level.len().div_ceil(FAN_OUT);
            let edge = |parent: usize| (parent as u64 * level.len() as u64 / parents as u64) as usize;
            let write = |parent: usize| {
                let (last, rowid) = level[edge(parent + 1) - 1];
                let cell = |&(child, rowid): &(u32, i64)| {
                    let mut cell = child.to_be_bytes().to_vec();
                    add_varint(&mut cell, rowid as u64);
                    cell
                };
                let cells: Vec<_> = level[edge(parent)..edge(parent + 1) - 1].iter().map(cell).collect();
                (pager.append(&page(0, INTERIOR, &cells, Some(last)), output), rowid)
            };
            level = (0..parents).map(write).collect();
        }
        level[0].0
    }
}
