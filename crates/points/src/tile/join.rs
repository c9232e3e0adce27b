//! Taking values that were computed by tile back to the points of the input, in the input's order.
//!
//! A record is the low 32 bits of a point's number, and then its value in each column.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, NumberType, Values, floor};

use super::{
    Column,
    columns::{by_size, converted},
};

/// Records are kept in blocks of 2 to this power of consecutive numbers.
pub const JOIN_BLOCK_BITS: u32 = 13;
const NUMBER_BYTES: usize = size_of::<u32>();

/// The records of one tile's points.
#[derive(Default, Serialize, Deserialize)]
pub struct JoinRecords {
    /// Each stretch of `bytes`: its block, and its length.
    pub stretches: Vec<(u64, u32)>,
    /// The records.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

impl JoinRecords {
    /// Of points with these `numbers`, and these values in each column.
    pub fn new(numbers: &[f64], columns: &[&Values]) -> Self {
        fn spread<const SIZE: usize>(values: &[u8], records: &mut [u8], length: usize, at: usize) {
            for (record, value) in records.chunks_exact_mut(length).zip(values.as_chunks::<SIZE>().0) {
                record[at..][..SIZE].copy_from_slice(value);
            }
        }
        let length = record_bytes(columns.iter().map(|values| values.number_type()));
        let mut bytes = vec![0; length * numbers.len()];
        for (record, &number) in bytes.chunks_exact_mut(length).zip(numbers) {
            record[..NUMBER_BYTES].copy_from_slice(&(floor(number) as u32).to_ne_bytes());
        }
        let mut at = NUMBER_BYTES;
        for values in columns {
            let size = values.number_type().size();
            by_size!(size, spread(values.as_bytes(), &mut bytes, length, at));
            at += size;
        }
        let block = |number: f64| (floor(number) >> JOIN_BLOCK_BITS) as u64;
        let stretches = numbers.chunk_by(|&a, &b| block(a) == block(b));
        let stretch = |same: &[f64]| (block(same[0]), (same.len() * length) as u32);
        Self { stretches: stretches.map(stretch).collect(), bytes }
    }
}

fn record_bytes(types: impl Iterator<Item = NumberType>) -> usize {
    NUMBER_BYTES + types.map(NumberType::size).sum::<usize>()
}

/// Puts the values of `records` into a chunk whose first row has the number `first`. Records of other points are
/// ignored. A row with no record keeps its value, which in a new column is NaN or 0.
pub fn join(chunk: &mut Chunk, first: u64, columns: &[Column], records: &[u8]) {
    fn place<const SIZE: usize>(
        values: &mut [u8],
        records: std::slice::ChunksExact<u8>,
        first: u32,
        at: usize,
    ) {
        let values = values.as_chunks_mut::<SIZE>().0;
        for record in records {
            let number: u32 = bytemuck::pod_read_unaligned(&record[..NUMBER_BYTES]);
            if let Some(value) = values.get_mut(number.wrapping_sub(first) as usize) {
                value.copy_from_slice(&record[at..][..SIZE]);
            }
        }
    }
    let length = record_bytes(columns.iter().map(|column| column.number_type));
    let mut at = NUMBER_BYTES;
    for Column { name, number_type } in columns {
        let slot = chunk.columns.iter().position(|(other, _)| other == name).unwrap_or_else(|| {
            chunk.columns.push((name.clone(), vec![f32::NAN; chunk.length].into()));
            chunk.columns.len() - 1
        });
        let column = &mut chunk.columns[slot].1;
        *column = converted(std::mem::replace(column, Values::U8(Vec::new())), *number_type);
        by_size!(
            number_type.size(),
            place(column.as_bytes_mut(), records.chunks_exact(length), first as u32, at)
        );
        at += number_type.size();
    }
}
