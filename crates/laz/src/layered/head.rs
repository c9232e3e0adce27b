//! The layers of a chunk, and the head that lists their lengths.

use std::ops::Range;

use swathe_core::{Result, fail};

use super::channel;
use crate::chunk_table::TableEntry;
use crate::compression::Compression;
use crate::fields::Fields;
use crate::record::{OPTIONAL_FIELDS, RecordFormat};

/// The layers that every format has, in the order they are stored. The first also holds the
/// returns and the scanner channel, and every other depends on it.
pub(super) const POINT_LAYERS: [Fields; 9] = [
    Fields::XY,
    Fields::Z,
    Fields::CLASSIFICATION,
    Fields::FLAGS,
    Fields::INTENSITY,
    Fields::SCAN_ANGLE,
    Fields::USER_DATA,
    Fields::POINT_SOURCE_ID,
    Fields::GPS_TIME,
];

/// The fields of a record's tail, whose layers follow `POINT_LAYERS`.
pub(super) const TAIL: Fields =
    Fields::RGB.union(Fields::NIR).union(Fields::WAVE_PACKET).union(Fields::EXTRA_BYTES);

/// The index of a field in `POINT_LAYERS`.
pub(super) const fn layer_of(field: Fields) -> usize {
    let mut layer = 0;
    while !POINT_LAYERS[layer].contains(field) {
        layer += 1;
    }
    layer
}

/// The field of each layer after `POINT_LAYERS`, and its bytes within a record's tail, in the order they are stored.
pub(super) fn tail_layers(format: RecordFormat) -> impl Iterator<Item = (Fields, Range<usize>)> {
    let start = move |field| format.offset_of(field) - channel::LENGTH;
    let standard = OPTIONAL_FIELDS
        .into_iter()
        .filter(move |&(field, _)| (format.fields() & TAIL).contains(field))
        .map(move |(field, length)| (field, start(field)..start(field) + length));
    let extra = (start(Fields::EXTRA_BYTES)..).take(format.extra_bytes());
    standard.chain(extra.map(|at| (Fields::EXTRA_BYTES, at..at + 1)))
}

/// A whole chunk: its first record, its point count, the length of each layer, and the layers.
pub(super) fn assemble(first: &[u8], points: u32, layers: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let layers = layers.iter().map(AsRef::as_ref);
    let lengths = layers.clone().flat_map(|layer| (layer.len() as u32).to_le_bytes());
    let mut chunk: Vec<u8> = first.iter().copied().chain(points.to_le_bytes()).chain(lengths).collect();
    chunk.reserve_exact(layers.clone().map(<[u8]>::len).sum());
    layers.for_each(|layer| chunk.extend_from_slice(layer));
    chunk
}

impl Compression {
    /// The bytes that [`Self::layered_extent`] needs: a raw record, the point count and each layer's length.
    pub fn layered_head_length(&self) -> usize {
        let format = self.format();
        let layers = POINT_LAYERS.len() + tail_layers(format).count();
        format.record_length() + 4 + 4 * layers
    }

    /// The size of the layered chunk that starts with `head`.
    pub fn layered_extent(&self, head: &[u8]) -> Result<TableEntry> {
        let (points, lengths) = self.layered_head(head)?;
        let bytes = lengths.map(u64::from).sum::<u64>() + self.layered_head_length() as u64;
        Ok(TableEntry { points: points.into(), bytes })
    }

    /// The point count of a layered chunk, and its layers.
    pub(super) fn split_layers<'a>(&self, chunk: &'a [u8]) -> Result<(u32, Vec<&'a [u8]>)> {
        let (points, lengths) = self.layered_head(chunk)?;
        let mut rest = &chunk[self.layered_head_length()..];
        let Some(layers) = lengths.map(|length| rest.split_off(..length as usize)).collect() else {
            fail!(Damaged, "the layers of a chunk are longer than its {} bytes", chunk.len());
        };
        Ok((points, layers))
    }

    /// The point count of a layered chunk, and the lengths of its layers.
    fn layered_head(&self, chunk: &[u8]) -> Result<(u32, impl Iterator<Item = u32>)> {
        let Some(words) = chunk.get(self.format().record_length()..self.layered_head_length()) else {
            fail!(Damaged, "a chunk of {} bytes is too short to list its layers", chunk.len());
        };
        let mut words = words.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
        Ok((words.next().unwrap_or(0), words))
    }
}
