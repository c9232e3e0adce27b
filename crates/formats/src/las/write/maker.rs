//! Making one input's records: from its columns, or else from its own records and the columns that changed.

use std::{
    collections::HashMap,
    ops::{Range, RangeInclusive},
};

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result, Values, fail};
use swathe_laz::{Compression, Fields, RecordFormat};

use super::{
    Input,
    compress::{chunk_points, may_vary_chunks},
};
use crate::{
    las::{STORED, column::Origin},
    original::{Original, RECORD},
    rows::{Field, Packer},
};

/// Turns the pieces of one input into records of the output.
#[derive(Clone, Serialize, Deserialize)]
pub struct RecordMaker {
    /// The layout of the records.
    pub format: RecordFormat,
    packer: Packer,
    /// Whether the input's own records are the start, so that `packer` has only the fields that may differ.
    carries_records: bool,
    /// The input's compression, if its chunks may be used again.
    compression: Option<Compression>,
}

/// A LAZ chunk that holds some of a piece's records, and needs no more encoding.
#[derive(Serialize, Deserialize)]
pub struct ReadyChunk {
    /// Where those records are among the piece's, in bytes.
    pub records: Range<usize>,
    /// The chunk.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

impl RecordMaker {
    /// `packer` fills whole records of `format` from the columns of `input`.
    pub(super) fn new(input: &Input, format: RecordFormat, packer: Packer) -> Self {
        let Some(fields) = fields_that_may_differ(input, format, &packer) else {
            return Self { format, packer, carries_records: false, compression: None };
        };
        let compression = input.las.and_then(|las| las.compression.clone());
        Self { format, packer: Packer { fields, ..packer }, carries_records: true, compression }
    }

    /// For an output that has no use for the input's chunks.
    #[must_use]
    pub fn without_chunks(self) -> Self {
        Self { compression: None, ..self }
    }

    /// The names of the columns that [`make`](Self::make) reads.
    pub fn columns(&self) -> Vec<String> {
        self.packer.columns().into_iter().chain(self.carries_records.then(|| RECORD.to_owned())).collect()
    }

    /// A record for each row, and a chunk for each of the original's that lost no point and changed little.
    pub fn make(&self, chunk: &Chunk, original: Original) -> Result<(Vec<u8>, Vec<ReadyChunk>)> {
        if !self.carries_records {
            return Ok((self.packer.pack(chunk)?, Vec::new()));
        }
        let (Original { mut records, chunks }, length) = (original, self.format.record_length());
        let rows = match chunk.get(RECORD) {
            Some(Values::U32(rows)) if are_in_order(rows, records.len() / length) => rows,
            _ => fail!(Internal, "the points have lost track of their records"),
        };
        keep_rows(&mut records, length, rows);

        let mut first = 0;
        let place_if_whole = |(bytes, points): (Vec<u8>, usize)| {
            let [start, end] =
                [first, first + points].map(|row| rows.partition_point(|&kept| (kept as usize) < row));
            first += points;
            let is_usable = self.compression.is_some() && usable_points(self.format).contains(&points);
            (is_usable && end - start == points).then_some((start * length..end * length, bytes))
        };
        let whole: Vec<_> = chunks.into_iter().filter_map(place_if_whole).collect();
        let before = (!whole.is_empty() && !self.packer.fields.is_empty()).then(|| records.clone());
        self.packer.overwrite(chunk, &mut records)?;

        let revise = |(place, bytes): (Range<usize>, Vec<u8>)| {
            let [old, new] = [before.as_ref().unwrap_or(&records), &records].map(|all| &all[place.clone()]);
            Some(ReadyChunk { bytes: self.compression.as_ref()?.revise(&bytes, old, new)?, records: place })
        };
        let ready = whole.into_iter().filter_map(revise).collect();
        Ok((records, ready))
    }
}

/// The fields of `packer` that the input's own records may not hold as they should be written.
/// `None` unless those records have every field where the output has it, and no other.
fn fields_that_may_differ(input: &Input, format: RecordFormat, packer: &Packer) -> Option<Vec<Field>> {
    let las = input.las.filter(|las| input.is_as_stored && las.header.format == format)?;
    if las.columns.len() != packer.fields.len() {
        return None;
    }
    let by_name: HashMap<_, _> =
        packer.fields.iter().map(|field| (field.column.trim_end_matches(STORED), field)).collect();
    let mut differing = Vec::new();
    for column in &las.columns {
        let field = *by_name.get(column.name.as_str())?;
        let may_differ = match column.origin {
            Origin::ExtraBytes { at, .. } if field.at != format.offset_of(Fields::EXTRA_BYTES) + at => {
                return None;
            }
            _ if field.column.ends_with(STORED) => false,
            Origin::Coordinate { .. } => true,
            _ => input.changed.contains(&column.name),
        };
        differing.extend(may_differ.then(|| field.clone()));
    }
    Some(differing)
}

/// The sizes of chunk that the output takes as they are. Much smaller ones compress badly, and much larger ones
/// leave a reader little to skip or to share among threads.
fn usable_points(format: RecordFormat) -> RangeInclusive<usize> {
    let usual = chunk_points(format);
    if may_vary_chunks(format) { usual.div_ceil(2)..=2 * usual } else { usual..=usual }
}

/// Whether `rows` rise, and are all below `count`.
fn are_in_order(rows: &[u32], count: usize) -> bool {
    let rise = rows.iter().zip(rows.iter().skip(1)).fold(true, |all, (row, next)| all & (row < next));
    rise && rows.last().is_none_or(|&last| (last as usize) < count)
}

/// Leaves only the `rows`, which rise, among records of `length` bytes.
fn keep_rows(records: &mut Vec<u8>, length: usize, rows: &[u32]) {
    /// Moves each record as two blocks of `N` bytes that overlap, which needs no call and no branch.
    fn in_halves<const N: usize>(records: &mut [u8], length: usize, rows: &[u32]) {
        for (place, &row) in rows.iter().enumerate() {
            let record = &records[row as usize * length..][..length];
            let (Some(&head), Some(&tail)) = (record.first_chunk::<N>(), record.last_chunk::<N>()) else {
                return;
            };
            let record = &mut records[place * length..][..length];
            record[..N].copy_from_slice(&head);
            record[length - N..].copy_from_slice(&tail);
        }
    }
    match length {
        _ if rows.len() * length == records.len() => {}
        16..=32 => in_halves::<16>(records, length, rows),
        33..=64 => in_halves::<32>(records, length, rows),
        _ => {
            for (place, &row) in rows.iter().enumerate() {
                records.copy_within(row as usize * length..(row as usize + 1) * length, place * length);
            }
        }
    }
    records.truncate(rows.len() * length);
}
