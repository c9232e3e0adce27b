//! Finding the bytes under each window.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use futures::future::try_join;
use swathe_core::{Error, File, Result, fail, out_of_line};

use super::{
    codec::Decompressor,
    cursor::BlockCursor,
    image::Image,
    table::BlockTable,
    unpack::{BlockPart, in_block},
};
use crate::{Bytes, Detail, Piece, raster::CellWindow};

/// No codec stores a block in more than twice its unpacked size plus this. Any more is padding or damage.
const SLACK_BYTES: u64 = 4096;
const MAX_PIECE_BYTES: u64 = 512 << 20;

/// Finds the blocks of one image, the raster or its mask, for a series of windows.
pub struct Locator<'a> {
    image: &'a Image,
    is_mask: bool,
    /// The `.msk` file, if the image is not in the raster's own file.
    own_file: Option<&'a dyn File>,
    /// The planes to read, where bands are stored separately.
    planes: Vec<usize>,
    offsets: BlockTable,
    lengths: BlockTable,
    /// The blocks that the last window left partly unpacked, by index.
    cursors: BTreeMap<u64, (CellWindow, BlockCursor)>,
    /// The blocks that were left partly unpacked, and then read on to their checksums.
    verified: BTreeSet<u64>,
    /// The errors of damaged blocks, by index. Finding the damage again could mean unpacking most of a block for each
    /// window.
    failures: BTreeMap<u64, Error>,
}

/// One tile or strip.
struct TiffBlock {
    /// The index in the block tables.
    index: u64,
    /// The cells that the block covers.
    area: CellWindow,
    /// The block's bytes in the file.
    stored: Range<u64>,
}

enum BlockBytes {
    InFile(Range<u64>),
    InHand(Vec<u8>),
}

/// The piece for `window`. `next` is the window that follows, if any does.
pub async fn piece(
    file: &dyn File,
    locators: &mut [Locator<'_>],
    window: CellWindow,
    next: Option<CellWindow>,
) -> Result<Piece> {
    let (mut found, mut memory) = (Vec::new(), 0);
    for locator in locators {
        locator.find(file, window, &mut found).await?;
        locator.leave_blocks(file, next).await?;
        let (image, planes) = (locator.image, locator.planes.len());
        memory += window.cells()
            * (planes * image.encoding.interleaved * (image.encoding.number.size() + 1)) as u64;
        memory += if image.is_read_by_rows() { 0 } else { image.block_bytes() };
    }
    let length: u64 = found.iter().map(|(part, _)| part.length as u64).sum();
    if length > MAX_PIECE_BYTES {
        fail!(TooLarge, "the blocks under one window take {length} bytes, and the limit is 512 MiB");
    }
    let (parts, contents): (Vec<BlockPart>, Vec<BlockBytes>) = found.into_iter().unzip();
    let range = |content: &BlockBytes| match content {
        BlockBytes::InFile(range) => Some(range.clone()),
        BlockBytes::InHand(_) => None,
    };
    let bytes = match contents.iter().map(range).collect() {
        Some(ranges) => Bytes::Ranges(ranges),
        None => {
            let mut bytes = Vec::with_capacity(length as usize);
            for content in contents {
                bytes.extend(match content {
                    BlockBytes::InFile(range) => file.read(range).await?,
                    BlockBytes::InHand(held) => held,
                });
            }
            Bytes::Ready(bytes)
        }
    };
    Ok(Piece { bytes, memory: memory + length, span: None, detail: Detail::new(&parts)? })
}

impl<'a> Locator<'a> {
    pub fn new(image: &'a Image, bands: &[usize]) -> Self {
        let mut planes: Vec<_> = bands.iter().map(|band| band / image.encoding.interleaved).collect();
        planes.sort_unstable();
        planes.dedup();
        let (offsets, lengths) = (image.offsets.clone(), image.lengths.clone());
        let (cursors, verified, failures) = Default::default();
        Self { image, is_mask: false, own_file: None, planes, offsets, lengths, cursors, verified, failures }
    }

    pub fn of_mask(image: &'a Image, own_file: Option<&'a Vec<u8>>) -> Self {
        Self { is_mask: true, own_file: own_file.map(|file| file as &dyn File), ..Self::new(image, &[0]) }
    }

    async fn find(
        &mut self,
        file: &dyn File,
        window: CellWindow,
        found: &mut Vec<(BlockPart, BlockBytes)>,
    ) -> Result<()> {
        let file = self.own_file.unwrap_or(file);
        let Image { size, block, encoding, .. } = self.image;
        let [across, down] = [0, 1].map(|axis| u64::from(size[axis].div_ceil(block[axis])));
        let [columns, rows] =
            [0, 1].map(|axis| window.first[axis] / block[axis]..window.range(axis).end.div_ceil(block[axis]));
        for plane in self.planes.clone() {
            for (row, column) in rows.clone().flat_map(|row| columns.clone().map(move |column| (row, column)))
            {
                let index = (plane as u64 * down + u64::from(row)) * across + u64::from(column);
                let (offset, length) =
                    try_join(self.offsets.get(file, index), self.lengths.get(file, index)).await?;
                if length == 0 {
                    continue;
                }
                let first = [column * block[0], row * block[1]];
                let area = CellWindow { first, size: [block[0], block[1].min(size[1] - first[1])] };
                let stored =
                    offset..offset.saturating_add(length.min(2 * self.image.block_bytes() + SLACK_BYTES));
                if let Some(failure) = self.failures.get(&index) {
                    return Err(failure.clone());
                }
                let cursor = self.cursors.remove(&index).map(|(_, cursor)| cursor);
                let content = self.content(file, TiffBlock { index, area, stored }, window, cursor).await;
                let (held, mut content) = content.map_err(|error| {
                    self.failures.entry(index).or_insert(in_block(error, encoding, area)).clone()
                })?;
                if let (BlockBytes::InFile(range), Some(file)) = (&content, self.own_file) {
                    content = BlockBytes::InHand(file.read(range.clone()).await?);
                }
                let length = match &content {
                    BlockBytes::InFile(range) => (range.end - range.start) as usize,
                    BlockBytes::InHand(held) => held.len(),
                };
                let packed_rows = (!self.image.is_read_by_rows()).then_some(block[1]);
                found.push((
                    BlockPart { is_mask: self.is_mask, band: plane, area: held, length, packed_rows },
                    content,
                ));
            }
        }
        Ok(())
    }

    /// Finishes the partly unpacked blocks that `next` does not need, since only a block's checksum verifies the rows
    /// already taken from it.
    async fn leave_blocks(&mut self, file: &dyn File, next: Option<CellWindow>) -> Result<()> {
        let is_left = |_: &u64, (area, _): &mut (CellWindow, BlockCursor)| {
            next.is_none_or(|next| area.overlap(&next).is_none())
        };
        let left: Vec<_> = self.cursors.extract_if(.., is_left).collect();
        for (index, (area, mut cursor)) in left {
            if self.verified.insert(index) {
                let finished = out_of_line(cursor.finish(self.own_file.unwrap_or(file))).await;
                finished.map_err(|error| in_block(error, &self.image.encoding, area))?;
            }
        }
        Ok(())
    }

    /// The bytes that a worker needs of one block, and the cells that they cover.
    async fn content(
        &mut self,
        file: &dyn File,
        TiffBlock { index, area, stored }: TiffBlock,
        window: CellWindow,
        cursor: Option<BlockCursor>,
    ) -> Result<(CellWindow, BlockBytes)> {
        if stored.start < 8 {
            fail!(Damaged, "it is said to lie in the file's header");
        }
        if !self.image.is_read_by_rows() {
            return Ok((area, BlockBytes::InFile(stored)));
        }
        let rows = area.overlap(&window).unwrap_or(area).range(1);
        let at = |row: u32| u64::from(row - area.first[1]) * self.image.encoding.row_bytes(area.size[0]);
        let wanted = at(rows.start)..at(rows.end);
        let content = match Decompressor::new(&self.image.encoding.codec) {
            None if wanted.end > stored.end - stored.start => fail!(Damaged, "it ends before its last row"),
            None => BlockBytes::InFile(stored.start + wanted.start..stored.start + wanted.end),
            Some(decompressor) => {
                let cursor = cursor.filter(|cursor| cursor.position <= wanted.start);
                let mut cursor = cursor.unwrap_or_else(|| BlockCursor::new(decompressor, stored));
                let unpacked = out_of_line(cursor.take(file, wanted)).await?;
                if rows.end == area.range(1).end {
                    out_of_line(cursor.finish(file)).await?;
                } else {
                    self.cursors.insert(index, (area, cursor));
                }
                BlockBytes::InHand(unpacked)
            }
        };
        Ok((CellWindow::new(area.range(0), rows), content))
    }
}
