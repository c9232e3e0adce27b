//! The pages of one column. The `parquet` crate reads their headers and decodes their values.
//!
//! Pages are decompressed here, because the crate needs a C library for Zstandard, and allocates whatever length a
//! damaged header claims.

use std::{
    collections::VecDeque,
    io::Read,
    ops::Range,
    sync::{Arc, OnceLock},
};

use ::parquet::{
    basic::CompressionCodec,
    column::page::{Page, PageMetadata, PageReader},
    errors::ParquetError,
    file::{
        metadata::ColumnChunkMetaData,
        reader::{ChunkReader, Length},
        serialized_reader::SerializedPageReader,
    },
    schema::types::ColumnDescPtr,
};
use bytes::Bytes;
use ruzstd::decoding::StreamingDecoder;
use serde::{Deserialize, Serialize};
use swathe_core::{Error, ErrorCode, Result, fail};
use swathe_formats::inflate::{Compression, Inflater};

use super::guard::guard;
use crate::schema::{MAX_RECORD_BYTES, check_record};

const MAX_PAGE_VALUES: u32 = 1 << 24;
const INFLATE_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Codec {
    None,
    Snappy,
    Gzip,
    Zstd,
}

/// A page with no contents, and where those are.
pub struct PageHeader {
    pub page: Page,
    /// Counted from the header's start.
    pub body: Range<usize>,
}

/// Gives the crate a header, and notes which bytes it then asks for.
struct HeaderBytes {
    bytes: Bytes,
    body: OnceLock<(u64, usize)>,
}

/// Whole pages, which are decompressed as they are needed.
pub struct StoredPages {
    codec: Codec,
    column: ColumnDescPtr,
    pages: VecDeque<(Page, Bytes)>,
}

pub fn damaged(cause: ParquetError) -> Error {
    let text = cause.to_string();
    ErrorCode::Damaged
        .error(format!("it cannot be decoded: {:.200}", text.trim_start_matches("Parquet error: ")))
}

impl Codec {
    pub fn of(codec: CompressionCodec) -> Result<Self> {
        Ok(match codec {
            CompressionCodec::UNCOMPRESSED => Self::None,
            CompressionCodec::SNAPPY => Self::Snappy,
            CompressionCodec::GZIP => Self::Gzip,
            CompressionCodec::ZSTD => Self::Zstd,
            other => {
                fail!(Unsupported, "it is compressed with {other:?}; write it with Snappy, Zstandard or gzip")
            }
        })
    }

    /// None if `stored` is damaged, or comes to more than the limit.
    fn decompress(self, stored: &[u8]) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        match self {
            Self::None => bytes.extend_from_slice(stored),
            Self::Snappy => {
                // No part of a Snappy stream grows by more than 32 times.
                let most = stored.len().saturating_mul(32).min(MAX_RECORD_BYTES);
                bytes = vec![0; snap::raw::decompress_len(stored).ok().filter(|&length| length <= most)?];
                snap::raw::Decoder::new().decompress(stored, &mut bytes).ok()?;
            }
            Self::Gzip => {
                let mut inflater = Inflater::new(Compression::Gzip);
                inflater.feed(stored.to_vec());
                while bytes.len() <= MAX_RECORD_BYTES && !inflater.inflate(&mut bytes, INFLATE_BYTES).ok()? {}
                inflater.finish().ok()?;
            }
            Self::Zstd => {
                StreamingDecoder::new(stored)
                    .ok()?
                    .take(MAX_RECORD_BYTES as u64 + 1)
                    .read_to_end(&mut bytes)
                    .ok()?;
            }
        }
        (bytes.len() <= MAX_RECORD_BYTES).then_some(bytes)
    }
}

impl PageHeader {
    /// Reads the header that `bytes` begin with. They need not hold the rest of the page.
    pub fn read(bytes: &Bytes, column: &ColumnDescPtr) -> Result<Self> {
        let source = Arc::new(HeaderBytes { bytes: bytes.clone(), body: OnceLock::new() });
        let read = || {
            let endless =
                ColumnChunkMetaData::builder(column.clone()).set_total_compressed_size(i64::MAX).build()?;
            SerializedPageReader::new(source.clone(), &endless, 0, None)?.get_next_page()
        };
        let (Some(page), Some(&(start, length))) = (read().map_err(damaged)?, source.body.get()) else {
            fail!(Damaged, "a page has no header");
        };
        if page.num_values() > MAX_PAGE_VALUES {
            fail!(TooLarge, "a page is damaged, or has over the limit of {MAX_PAGE_VALUES} values");
        }
        let end = check_record(start + length as u64)?;
        Ok(Self { page, body: end - length..end })
    }
}

impl Length for HeaderBytes {
    fn len(&self) -> u64 {
        u64::MAX
    }
}

impl ChunkReader for HeaderBytes {
    type T = <Bytes as ChunkReader>::T;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        self.bytes.get_read(start)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        self.body.get_or_init(|| (start, length));
        Ok(Bytes::new())
    }
}

impl StoredPages {
    pub fn new(mut bytes: Bytes, column: &ColumnDescPtr, codec: Codec) -> Result<Self> {
        let mut pages = VecDeque::new();
        while !bytes.is_empty() {
            let PageHeader { page, body } = PageHeader::read(&bytes, column)?;
            if body.end > bytes.len() {
                fail!(Damaged, "a page is cut short");
            }
            pages.push_back((page, bytes.split_to(body.end).slice(body.start..)));
        }
        Ok(Self { codec, column: column.clone(), pages })
    }

    fn filled(&self, mut page: Page, stored: Bytes) -> Option<Page> {
        // In the second version of pages, the levels are not compressed.
        let plain = match page {
            _ if self.codec == Codec::None => stored.len(),
            Page::DataPageV2 { is_compressed: false, .. } => stored.len(),
            Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, .. } => {
                def_levels_byte_len.checked_add(rep_levels_byte_len)? as usize
            }
            _ => 0,
        };
        let mut contents = match stored.split_at_checked(plain)? {
            (_, []) => stored.to_vec(),
            ([], values) => self.codec.decompress(values)?,
            (levels, values) => [levels, &self.codec.decompress(values)?].concat(),
        };
        guard(&mut page, &mut contents, &self.column)?;
        let (Page::DataPage { buf, .. } | Page::DataPageV2 { buf, .. } | Page::DictionaryPage { buf, .. }) =
            &mut page;
        *buf = contents.into();
        Some(page)
    }
}

impl Iterator for StoredPages {
    type Item = Result<Page, ParquetError>;

    fn next(&mut self) -> Option<Self::Item> {
        let (page, stored) = self.pages.pop_front()?;
        let cause = || format!("a page is damaged, or over the limit of {} MiB", MAX_RECORD_BYTES >> 20);
        Some(self.filled(page, stored).ok_or_else(|| ParquetError::General(cause())))
    }
}

impl PageReader for StoredPages {
    fn get_next_page(&mut self) -> Result<Option<Page>, ParquetError> {
        self.next().transpose()
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>, ParquetError> {
        Ok(self.pages.front().map(|(page, _)| PageMetadata {
            num_rows: None,
            num_levels: Some(page.num_values() as usize),
            is_dict: page.is_dictionary_page(),
        }))
    }

    fn skip_next_page(&mut self) -> Result<(), ParquetError> {
        self.pages.pop_front();
        Ok(())
    }
}
