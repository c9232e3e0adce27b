//! Decodes a piece of a LAS or LAZ file into named columns.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, ErrorCode, Remedy, Result, fail, vectorized};
use swathe_laz::{ChunkBytes, Columns, Compression, Fields, RecordFormat};

use super::{
    Header,
    blanks::blank_runs,
    column::{Column, Origin},
    plan::ChunkSpan,
};
use crate::{Decoded, original::Original};

/// All that a worker needs to know about a file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Decoder {
    format: RecordFormat,
    compression: Option<Compression>,
    columns: Vec<Column>,
    scaling: [[f64; 2]; 3],
    claimed_bounds: [f64; 6],
    recover: bool,
}

impl Decoder {
    pub(super) fn new(
        header: &Header,
        compression: Option<Compression>,
        columns: Vec<Column>,
        recover: bool,
    ) -> Self {
        let scaling = [0, 1, 2].map(|axis| [header.scale[axis], header.offset[axis]]);
        Self { format: header.format, compression, columns, scaling, claimed_bounds: header.bounds, recover }
    }

    /// Decodes `bytes`, which hold `chunks` or, with none, plain records. Under `recover`, damaged chunks are left out.
    pub(crate) fn decode(&self, chunks: &[ChunkSpan], bytes: &[u8]) -> Result<Decoded> {
        self.decode_with(chunks, bytes, None)
    }

    /// Like [`decode`](Self::decode), but the chunks may be followed by the records that they were decoded to before.
    pub(crate) fn decode_or_reuse(&self, chunks: &[ChunkSpan], bytes: &[u8]) -> Result<Decoded> {
        let ends = chunks.first().zip(chunks.last());
        let rest =
            ends.and_then(|(first, last)| bytes.get((last.start + last.bytes - first.start) as usize..));
        let length = chunks.iter().map(|span| span.points).sum::<u64>() * self.format.record_length() as u64;
        self.decode_with(chunks, bytes, rest.filter(|rest| length > 0 && rest.len() as u64 == length))
    }

    fn decode_with(&self, chunks: &[ChunkSpan], bytes: &[u8], records: Option<&[u8]>) -> Result<Decoded> {
        let fields = self.columns.iter().fold(Fields::XY, |fields, column| fields | column.origin.field());
        let (mut raw, mut original) = (Columns::default(), Original::default());
        match (&self.compression, chunks.first()) {
            (Some(compression), Some(first)) => {
                let chunks = chunks.iter().map(|span| ChunkBytes {
                    bytes: &bytes[(span.start - first.start) as usize..][..span.bytes as usize],
                    points: span.points as u32,
                });
                let mut chunks = chunks.collect();
                match records {
                    Some(records) => self.format.unpack(records, fields, &mut raw),
                    None => self.decompress(compression, &mut chunks, fields, &mut raw).map_err(|error| {
                        error.within(format_args!("in the {} bytes from byte {}", bytes.len(), first.start))
                    })?,
                }
                if self.keeps_original() {
                    original.records =
                        records.map_or_else(|| std::mem::take(&mut raw.records), <[u8]>::to_vec);
                    original.chunks =
                        chunks.iter().map(|chunk| (chunk.bytes.to_vec(), chunk.points as usize)).collect();
                }
            }
            _ => {
                let records = self.without_blanks(bytes)?;
                self.format.unpack(&records, fields, &mut raw);
                if self.keeps_original() {
                    original.records = records.into_owned();
                }
            }
        }
        let values = |column: &Column| column.origin.values(&raw, self.format, &self.scaling);
        let columns = self.columns.iter().map(|column| (column.name.clone(), values(column))).collect();
        let (bounds, outside_header) = self.measure(&raw);
        Ok(Decoded {
            chunk: Chunk { length: raw.len(), columns },
            bounds,
            outside_header,
            original,
            ..Decoded::default()
        })
    }

    fn keeps_original(&self) -> bool {
        self.columns.iter().any(|column| matches!(column.origin, Origin::RecordNumber))
    }

    fn without_blanks<'a>(&self, records: &'a [u8]) -> Result<Cow<'a, [u8]>> {
        let length = self.format.record_length();
        // If the header puts all points at one position, all-zero records may be real.
        let [west, east, south, north, ..] = self.claimed_bounds;
        let runs = if west < east || south < north { blank_runs(records, length) } else { Vec::new() };
        if runs.is_empty() {
            return Ok(records.into());
        }
        if !self.recover {
            fail!(
                Damaged,
                [Remedy::recover("read the whole points that are there")],
                "it holds only zeros where points should be, as an unfinished download does"
            );
        }
        let is_whole = |at: &usize| !runs.iter().any(|run| run.contains(at));
        let whole =
            (0..records.len() / length).filter(is_whole).flat_map(|at| &records[at * length..][..length]);
        Ok(whole.copied().collect())
    }

    /// Under `recover`, this removes the damaged ones from `chunks`.
    fn decompress(
        &self,
        compression: &Compression,
        chunks: &mut Vec<ChunkBytes>,
        fields: Fields,
        raw: &mut Columns,
    ) -> Result<()> {
        if self.recover {
            // Test every field, so that the points recovered do not depend on the columns asked for.
            chunks.retain(|chunk| {
                raw.clear();
                compression.decode(std::slice::from_ref(chunk), self.format.fields(), raw).is_ok()
            });
            raw.clear();
        }
        let decode = if self.keeps_original() { Compression::decode_records } else { Compression::decode };
        decode(compression, chunks, fields, raw).map_err(|mut error| {
            if error.code == ErrorCode::Damaged {
                error = error.with(Remedy::recover("read the chunks that are whole"));
            }
            error
        })
    }

    /// The true bounds, and the points more than one scale step outside the header's.
    fn measure(&self, raw: &Columns) -> ([f64; 6], u64) {
        let mut bounds = [0.0; 6];
        let mut outside = Vec::new();
        for (axis, stored) in [&raw.x, &raw.y, &raw.z].into_iter().enumerate() {
            let [scale, offset] = self.scaling[axis];
            let scaled = |stored: i32| f64::from(stored) * scale + offset;
            let [a, b] = extremes(stored).map(scaled);
            let range =
                if stored.is_empty() { [f64::INFINITY, f64::NEG_INFINITY] } else { [a.min(b), a.max(b)] };
            bounds[2 * axis..][..2].copy_from_slice(&range);

            // Writers take bounds before rounding, which costs up to a step.
            let step = scale.abs() * 1.001;
            let allowed = self.claimed_bounds[2 * axis] - step..=self.claimed_bounds[2 * axis + 1] + step;
            if !stored.is_empty() && !range.iter().all(|value| allowed.contains(value)) {
                outside.resize(stored.len(), false);
                outside
                    .iter_mut()
                    .zip(stored)
                    .for_each(|(outside, &at)| *outside |= !allowed.contains(&scaled(at)));
            }
        }
        (bounds, outside.into_iter().filter(|&outside| outside).count() as u64)
    }
}

fn extremes(values: &[i32]) -> [i32; 2] {
    vectorized(
        #[inline(always)]
        || {
            let (mut low, mut high) = (i32::MAX, i32::MIN);
            for &value in values {
                (low, high) = (low.min(value), high.max(value));
            }
            [low, high]
        },
    )
}
