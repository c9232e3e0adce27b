//! A TIFF's chain of directories. A field's values are fetched only when they are asked for, since the
//! block tables of a large file run to megabytes.

use std::{cell::RefCell, collections::BTreeMap, ops::Range};

use swathe_core::{File, Result, fail};
use tiff_core::TagType;

/// A directory's values usually lie right behind it, and a COG's directories follow one another.
const READ_AHEAD_BYTES: u64 = 16 << 10;
const MAX_FIELDS: u64 = 4096;
const MAX_VALUE_BYTES: u64 = 16 << 20;

/// A file whose header has been read.
pub struct Tiff<'a> {
    file: &'a dyn File,
    pub is_big_endian: bool,
    pub is_big_tiff: bool,
    /// The offset of the first directory.
    pub first: u64,
    /// What has been read so far, by offset.
    held: RefCell<Vec<(u64, Vec<u8>)>>,
}

/// The fields of one image.
pub struct Directory<'a> {
    pub tiff: &'a Tiff<'a>,
    fields: BTreeMap<u16, TagValues>,
    /// The offset of the next directory, or 0.
    pub next: u64,
}

/// Where a tag's values are.
#[derive(Clone)]
pub struct TagValues {
    kind: TagType,
    is_big_endian: bool,
    pub count: u64,
    offset: u64,
}

fn unsigned(bytes: &[u8], is_big_endian: bool) -> u64 {
    let append = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
    if is_big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) }
}

impl<'a> Tiff<'a> {
    pub async fn open(file: &'a dyn File) -> Result<Self> {
        let head = file.read(0..file.size().min(READ_AHEAD_BYTES)).await?;
        let (is_big_endian, is_big_tiff) = match head.get(..4) {
            Some(b"II*\0") => (false, false),
            Some(b"MM\0*") => (true, false),
            Some(b"II+\0") => (false, true),
            Some(b"MM\0+") => (true, true),
            _ => fail!(Damaged, "not a TIFF file: it does not begin with a TIFF signature"),
        };
        let tiff = Self { file, is_big_endian, is_big_tiff, first: 0, held: vec![(0, head)].into() };
        let first = tiff.read(if is_big_tiff { 8..16 } else { 4..8 }).await?;
        Ok(Self { first: unsigned(&first, is_big_endian), ..tiff })
    }

    /// The bytes of `range`, if an earlier read fetched them.
    pub fn held(&self, range: &Range<u64>) -> Option<Vec<u8>> {
        self.held.borrow().iter().find_map(|(start, bytes)| {
            let within = |offset: u64| usize::try_from(offset.checked_sub(*start)?).ok();
            Some(bytes.get(within(range.start)?..within(range.end)?)?.to_vec())
        })
    }

    async fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        if let Some(bytes) = self.held(&range) {
            return Ok(bytes);
        }
        let end = range.start.saturating_add(READ_AHEAD_BYTES).min(self.file.size()).max(range.end);
        let bytes = self.file.read(range.start..end).await?;
        let wanted = bytes[..(range.end - range.start) as usize].to_vec();
        self.held.borrow_mut().push((range.start, bytes));
        Ok(wanted)
    }

    pub async fn directory(&'a self, offset: u64) -> Result<Directory<'a>> {
        let (count_bytes, word) = if self.is_big_tiff { (8, 8) } else { (2, 4) };
        let number = |bytes: &[u8]| unsigned(bytes, self.is_big_endian);
        if offset < 8 {
            fail!(Damaged, "it has no image directory, as if its writer did not finish");
        }
        let start = offset.saturating_add(count_bytes);
        let count = number(&self.read(offset..start).await?);
        if count > MAX_FIELDS {
            fail!(
                Damaged,
                "the directory at byte {offset} claims {count} fields, and the limit is {MAX_FIELDS}"
            );
        }
        let entry_bytes = 4 + 2 * word;
        let bytes = self.read(start..start + count * entry_bytes as u64 + word as u64).await?;
        let (entries, next) = bytes.split_at(bytes.len() - word);
        let mut fields = BTreeMap::new();
        for (entry, at) in entries.chunks_exact(entry_bytes).zip((start..).step_by(entry_bytes)) {
            let (kind, count) =
                (TagType::from_code(number(&entry[2..4]) as u16), number(&entry[4..][..word]));
            let is_inline = count.saturating_mul(kind.element_size() as u64) <= word as u64;
            let offset = if is_inline { at + 4 + word as u64 } else { number(&entry[4 + word..]) };
            let field = TagValues { kind, is_big_endian: self.is_big_endian, count, offset };
            fields.entry(number(&entry[..2]) as u16).or_insert(field);
        }
        Ok(Directory { tiff: self, fields, next: number(next) })
    }
}

impl TagValues {
    /// The byte range in the file of the field's values with these indexes.
    pub fn bytes(&self, values: Range<u64>) -> Range<u64> {
        let at =
            |index: u64| self.offset.saturating_add(index.saturating_mul(self.kind.element_size() as u64));
        at(values.start)..at(values.end)
    }

    /// Decodes the field's values, from their bytes, as integers.
    pub fn integers(&self, bytes: &[u8]) -> Result<Vec<u64>> {
        use TagType::{Byte, Long, Long8, SLong, SLong8, SShort, Short};
        if !matches!(self.kind, Byte | Short | SShort | Long | SLong | Long8 | SLong8) {
            fail!(Damaged, "a field that must hold whole numbers has type {}", self.kind.to_code());
        }
        let values = bytes.chunks_exact(self.kind.element_size());
        Ok(values.map(|value| unsigned(value, self.is_big_endian)).collect())
    }
}

/// In these methods, an absent tag has no values.
impl Directory<'_> {
    pub fn field(&self, tag: u16) -> Option<&TagValues> {
        self.fields.get(&tag)
    }

    pub fn types(&self) -> impl Iterator<Item = (u16, TagType)> {
        self.fields.iter().map(|(&tag, field)| (tag, field.kind))
    }

    pub async fn bytes(&self, tag: u16) -> Result<Vec<u8>> {
        let Some(field) = self.field(tag) else { return Ok(Vec::new()) };
        let range = field.bytes(0..field.count);
        if range.end - range.start > MAX_VALUE_BYTES {
            fail!(TooLarge, "tag {tag} claims {} values, and the limit is 16 MiB", field.count);
        }
        self.tiff.read(range).await.map_err(|error| error.within(format_args!("tag {tag}")))
    }

    pub async fn text(&self, tag: u16) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(tag).await?).trim_end_matches('\0').to_owned())
    }

    pub async fn integers(&self, tag: u16) -> Result<Vec<u64>> {
        let Some(field) = self.field(tag) else { return Ok(Vec::new()) };
        field.integers(&self.bytes(tag).await?).map_err(|error| error.within(format_args!("tag {tag}")))
    }

    /// The first value, or else `default`.
    pub async fn integer(&self, tag: u16, default: u64) -> Result<u64> {
        Ok(self.integers(tag).await?.first().copied().unwrap_or(default))
    }

    /// The first value, if the tag holds numbers of any type and not text.
    pub async fn number(&self, tag: u16) -> Result<Option<f64>> {
        use TagType::*;
        let Some(field) = self.field(tag) else { return Ok(None) };
        let (bytes, size) = (self.bytes(tag).await?, field.kind.element_size());
        let Some(first) = bytes.get(..size) else { return Ok(None) };
        let whole = |bytes: &[u8]| {
            let (bits, spare) = (unsigned(bytes, field.is_big_endian), 64 - 8 * bytes.len());
            match field.kind {
                SByte | SShort | SLong | SLong8 | SRational => {
                    ((bits << spare).cast_signed() >> spare) as f64
                }
                _ => bits as f64,
            }
        };
        Ok(match field.kind {
            Float | Double => self.doubles(tag).await?.first().copied(),
            Rational | SRational => Some(whole(&first[..4]) / whole(&first[4..])),
            Short | SShort | Long | SLong | Long8 | SLong8 => Some(whole(first)),
            // Several bytes are really text, whatever the tag's type says.
            Byte | SByte if field.count == 1 => Some(whole(first)),
            _ => None,
        })
    }

    pub async fn doubles(&self, tag: u16) -> Result<Vec<f64>> {
        let bytes = self.bytes(tag).await?;
        let words =
            |size: usize| bytes.chunks_exact(size).map(|word| unsigned(word, self.tiff.is_big_endian));
        match self.field(tag).map(|field| field.kind) {
            None | Some(TagType::Double) => Ok(words(8).map(f64::from_bits).collect()),
            Some(TagType::Float) => Ok(words(4).map(|bits| f32::from_bits(bits as u32).into()).collect()),
            Some(kind) => fail!(Damaged, "tag {tag} must hold doubles, but has type {}", kind.to_code()),
        }
    }
}
