//! Reads ranges of `Blob`s and `File`s.
//!
//! A browser takes as long to begin a read as to fetch a megabyte. So a small blob is fetched whole, and while reads
//! follow on from each other the reader fetches ahead, as far again as they have come.

use std::{cell::RefCell, collections::VecDeque, ops::Range};

use js_sys::{Promise, Uint8Array};
use swathe_core::{Error, ErrorCode, Result};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

/// A blob of at most this size is fetched whole.
const SMALL_BYTES: u64 = 256 << 10;
const MOST_SMALL_BLOBS: usize = 64;
/// A shorter series has too few reads for their cost to matter.
const LEAST_SERIES_BYTES: u64 = 2 << 20;
const MOST_AHEAD_BYTES: u64 = 8 << 20;

/// Reads the blobs of one run.
#[derive(Default)]
pub struct BlobReader(RefCell<Cache>);

#[derive(Default)]
struct Cache {
    /// Whole small blobs, newest first.
    small: VecDeque<BlobPart>,
    /// The latest reads that followed on from each other.
    series: Option<Part>,
    /// What was last fetched ahead.
    ahead: Option<BlobPart>,
}

#[derive(Clone)]
struct Part {
    blob: Blob,
    range: Range<u64>,
}

/// A part of a blob that has been asked for. Its bytes stay outside wasm memory, which never shrinks.
#[derive(Clone)]
struct BlobPart {
    part: Part,
    buffer: Promise,
}

impl BlobReader {
    /// The bytes of `range`, or fewer if the blob ends first.
    pub async fn read(&self, blob: Blob, range: Range<u64>) -> Result<Vec<u8>> {
        let block = self.0.borrow_mut().block_with(Part { blob, range: range.clone() })?;
        let bytes = Uint8Array::new(&JsFuture::from(block.buffer).await.map_err(unreadable)?);
        let within = |offset: u64| (offset - block.part.range.start).min(bytes.length().into()) as u32;
        Ok(bytes.subarray(within(range.start), within(range.end)).to_vec())
    }
}

impl Cache {
    fn block_with(&mut self, wanted: Part) -> Result<BlobPart> {
        match wanted.blob.size() as u64 {
            size @ ..=SMALL_BYTES => self.whole(Part { range: 0..size, ..wanted }),
            _ => self.read_ahead(wanted),
        }
    }

    fn whole(&mut self, wanted: Part) -> Result<BlobPart> {
        if let Some(block) = self.small.iter().find(|block| block.part.contains(&wanted)) {
            return Ok(block.clone());
        }
        let block = wanted.fetch()?;
        self.small.push_front(block.clone());
        self.small.truncate(MOST_SMALL_BLOBS);
        Ok(block)
    }

    fn read_ahead(&mut self, wanted: Part) -> Result<BlobPart> {
        let Range { start, end } = wanted.range;
        let series =
            self.series.take().filter(|series| series.range.end == start && series.blob == wanted.blob);
        let series_start = series.map_or(start, |series| series.range.start);
        self.series = Some(Part { blob: wanted.blob.clone(), range: series_start..end });

        if let Some(block) = self.ahead.as_ref().filter(|block| block.part.contains(&wanted)) {
            return Ok(block.clone());
        }
        let read_so_far = start - series_start;
        if read_so_far < LEAST_SERIES_BYTES {
            return wanted.fetch();
        }
        let block = Part { range: start..end + read_so_far.min(MOST_AHEAD_BYTES), ..wanted }.fetch()?;
        Ok(self.ahead.insert(block).clone())
    }
}

impl Part {
    fn contains(&self, other: &Self) -> bool {
        self.range.start <= other.range.start && other.range.end <= self.range.end && self.blob == other.blob
    }

    fn fetch(self) -> Result<BlobPart> {
        let (start, end) = (self.range.start as f64, self.range.end as f64);
        // Making a slice costs as much as reading it.
        let buffer = match start == 0.0 && end >= self.blob.size() {
            true => self.blob.array_buffer(),
            false => self.blob.slice_with_f64_and_f64(start, end).map_err(unreadable)?.array_buffer(),
        };
        Ok(BlobPart { part: self, buffer })
    }
}

fn unreadable(_: JsValue) -> Error {
    ErrorCode::Io.error("it cannot be read; it may have changed or moved since it was chosen")
}
