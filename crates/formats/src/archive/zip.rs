//! A zip's directory.

use std::{
    cell::{Cell, RefCell},
    io,
};

use rawzip::{CompressionMethod, ReaderAt, ZipArchive, ZipFileHeaderRecord, ZipLocator};
use swathe_core::{Error, ErrorCode, File, Result, fail};

use super::{Contents, Section, check_count};
use crate::inflate::Compression;

/// The record that ends a zip is followed by a comment of up to 64 KiB.
const SEARCH_BYTES: u64 = 65 << 10;
const MAX_DIRECTORY_BYTES: u64 = 64 << 20;
const LOCAL_HEADER_BYTES: u64 = 30;
/// The upper half of code page 437, which names are in unless they are UTF-8.
const CP437: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐\
    └┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{a0}";

/// The parts of a zip that have been read, since `rawzip` cannot wait for bytes.
#[derive(Default)]
struct Loaded {
    tail: LoadedRange,
    local_header: RefCell<LoadedRange>,
    /// The first offset that `rawzip` asked for and that was not loaded.
    missed: Cell<Option<u64>>,
}

#[derive(Default)]
struct LoadedRange {
    start: u64,
    bytes: Vec<u8>,
}

impl LoadedRange {
    async fn read(file: &dyn File, start: u64, length: u64) -> Result<Self> {
        Ok(Self { start, bytes: file.read(start..start.saturating_add(length)).await? })
    }

    fn copy_to(&self, buffer: &mut [u8], offset: u64) -> Option<usize> {
        let rest = self.bytes.get(usize::try_from(offset.checked_sub(self.start)?).ok()?..)?;
        let length = rest.len().min(buffer.len());
        buffer[..length].copy_from_slice(&rest[..length]);
        (length > 0).then_some(length)
    }
}

impl ReaderAt for Loaded {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let copied =
            self.tail.copy_to(buffer, offset).or_else(|| self.local_header.borrow().copy_to(buffer, offset));
        if copied.is_none() && offset < self.tail.start {
            self.missed.set(self.missed.get().or(Some(offset)));
        }
        Ok(copied.unwrap_or(0))
    }
}

fn damaged(cause: rawzip::Error) -> Error {
    ErrorCode::Damaged.error(format!("not a zip file, or a damaged one ({cause})"))
}

pub async fn contents(file: &dyn File, is_wanted: &dyn Fn(&str) -> bool) -> Result<Contents> {
    let mut buffer =
        vec![0; (file.size() + 1024).min(rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE as u64) as usize];
    let archive = locate(file, &mut buffer).await?;
    let mut contents = Contents { sections: Vec::new(), links: Vec::new() };
    let (mut records, mut count) = (archive.entries(&mut buffer), 0);
    while let Some(record) = records.next_entry().map_err(damaged)? {
        count += 1;
        check_count(count)?;
        let name = name_of(&record);
        if name.ends_with(['/', '\\']) || !is_wanted(&name) {
            continue;
        }
        if record.mode().is_symlink() {
            contents.links.push(name);
            continue;
        }
        let compression = match record.compression_method() {
            _ if record.flags().is_encrypted() => fail!(Unsupported, "member `{name}` is encrypted"),
            CompressionMethod::STORE => Compression::None,
            CompressionMethod::DEFLATE => Compression::Deflate,
            other => {
                fail!(Unsupported, "member `{name}` is compressed by method {other}; only deflate is read")
            }
        };
        if record.local_header_offset() < archive.get_ref().tail.start {
            let header = LoadedRange::read(file, record.local_header_offset(), LOCAL_HEADER_BYTES).await?;
            archive.get_ref().local_header.replace(header);
        }
        let (start, end) = archive.get_entry(record.wayfinder()).map_err(damaged)?.compressed_data_range();
        let promised = Some((record.uncompressed_size_hint(), record.crc32()));
        contents.sections.push(Section { range: start..end, name: Some(name), promised, compression });
    }
    // Writers that lack zip64 let the count wrap.
    if count as u16 != archive.entries_hint() as u16 {
        fail!(Damaged, "its directory lists {count} of {} members", archive.entries_hint());
    }
    check_no_overlap(&contents.sections, archive.directory_offset())?;
    Ok(contents)
}

/// Finds the central directory, reading more of the file's end until all of it is loaded.
async fn locate(file: &dyn File, buffer: &mut [u8]) -> Result<ZipArchive<Loaded>> {
    let mut start = file.size().saturating_sub(2 * SEARCH_BYTES);
    for _ in 0..4 {
        if file.size() - start > MAX_DIRECTORY_BYTES {
            fail!(
                TooLarge,
                "its directory is damaged, or over the limit of {} MiB",
                MAX_DIRECTORY_BYTES >> 20
            );
        }
        let loaded =
            Loaded { tail: LoadedRange::read(file, start, file.size() - start).await?, ..Loaded::default() };
        let found =
            ZipLocator::new().max_search_space(SEARCH_BYTES).locate_in_reader(loaded, buffer, file.size());
        match found.as_ref().map_or_else(|(loaded, _)| loaded, ZipArchive::get_ref).missed.get() {
            Some(missed) => start = missed,
            None => return found.map_err(|(_, cause)| damaged(cause)),
        }
    }
    fail!(Damaged, "its directory cannot be found")
}

fn name_of(record: &ZipFileHeaderRecord) -> String {
    let bytes = record.file_path().as_bytes();
    let letter = |&byte: &u8| {
        byte.checked_sub(128).and_then(|upper| CP437.chars().nth(upper.into())).unwrap_or(byte.into())
    };
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().map(letter).collect(), String::from)
}

/// Refuses members that overlap, since they can make a small file unpack to any size.
fn check_no_overlap(sections: &[Section], directory: u64) -> Result<()> {
    let mut edges: Vec<_> = sections.iter().map(|section| [section.range.start, section.range.end]).collect();
    edges.sort_unstable();
    edges.push([directory; 2]);
    if !edges.as_flattened().is_sorted() {
        fail!(Damaged, "its members overlap");
    }
    Ok(())
}
