//! Taking values that were computed by tile back to the points of the input, in the input's order.
//!
//! A record is the low 16 bits of a point's number, and then its value in each column.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use swathe_core::{Chunk, Result, Values, floor};

use super::{
    Column, Points,
    columns::{by_size, converted},
};

/// Records are kept in blocks of 2 to this power of consecutive numbers. A piece starts at a new block.
pub const JOIN_BLOCK_BITS: u32 = u16::BITS;
const NUMBER_BYTES: usize = size_of::<u16>();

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
    /// With room for `count` records of `columns`.
    pub fn with_capacity(count: usize, columns: &[Column]) -> Self {
        Self { stretches: Vec::new(), bytes: Vec::with_capacity(count * record_bytes(columns)) }
    }

    /// Adds a record with no values yet for each of these `numbers`.
    pub fn push(&mut self, numbers: &[f64], columns: &[Column]) {
        let (length, start) = (record_bytes(columns), self.bytes.len());
        self.bytes.resize(start + length * numbers.len(), 0);
        for (record, &number) in self.bytes[start..].chunks_exact_mut(length).zip(numbers) {
            record[..NUMBER_BYTES].copy_from_slice(&(floor(number) as u16).to_ne_bytes());
        }
        let mut rest = numbers;
        while let Some(&first) = rest.first() {
            let block = floor(first) >> JOIN_BLOCK_BITS;
            let [low, high] = [block, block + 1].map(|block| (block << JOIN_BLOCK_BITS) as f64);
            let count = rest.iter().take_while(|number| (low..high).contains(*number)).count();
            self.stretches.push((block as u64, (count * length) as u32));
            rest = &rest[count..];
        }
    }

    /// Gives the records their values from `points`, which has a row for each.
    pub fn fill(&mut self, points: &Points, columns: &[Column]) -> Result<()> {
        fn spread<const SIZE: usize>(values: &[u8], records: &mut [u8], length: usize, at: usize) {
            for (record, value) in records.chunks_exact_mut(length).zip(values.as_chunks::<SIZE>().0) {
                record[at..][..SIZE].copy_from_slice(value);
            }
        }
        let (length, mut at) = (record_bytes(columns), NUMBER_BYTES);
        for Column { name, number_type } in columns {
            by_size!(
                number_type.size(),
                spread(points.column(name)?.as_bytes(), &mut self.bytes, length, at)
            );
            at += number_type.size();
        }
        Ok(())
    }
}

fn record_bytes(columns: &[Column]) -> usize {
    NUMBER_BYTES + columns.iter().map(|column| column.number_type.size()).sum::<usize>()
}

/// Puts the records of a piece's `blocks` into its chunk. A row with no record keeps its value, which in a new column
/// is NaN or 0.
pub fn join(chunk: &mut Chunk, columns: &[Column], blocks: &[ByteBuf]) {
    fn place<const SIZE: usize>(values: &mut [u8], blocks: &[ByteBuf], length: usize, at: usize) {
        for (values, records) in values.as_chunks_mut::<SIZE>().0.chunks_mut(1 << JOIN_BLOCK_BITS).zip(blocks)
        {
            for record in records.chunks_exact(length) {
                let number: u16 = bytemuck::pod_read_unaligned(&record[..NUMBER_BYTES]);
                if let Some(value) = values.get_mut(usize::from(number)) {
                    value.copy_from_slice(&record[at..][..SIZE]);
                }
            }
        }
    }
    let length = record_bytes(columns);
    let mut at = NUMBER_BYTES;
    for Column { name, number_type } in columns {
        let slot = chunk.columns.iter().position(|(other, _)| other == name).unwrap_or_else(|| {
            chunk.columns.push((name.clone(), vec![f32::NAN; chunk.length].into()));
            chunk.columns.len() - 1
        });
        let column = &mut chunk.columns[slot].1;
        *column = converted(std::mem::replace(column, Values::U8(Vec::new())), *number_type);
        by_size!(number_type.size(), place(column.as_bytes_mut(), blocks, length, at));
        at += number_type.size();
    }
}
