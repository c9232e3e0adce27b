//! Points or cells, a column at a time.

use serde::{Deserialize, Serialize};

use crate::{Result, fail};

macro_rules! values {
    ($($variant:ident($type:ty)),+) => {
        /// One column, in its own number type.
        #[derive(Clone, Debug, PartialEq)]
        #[allow(missing_docs, reason = "each variant is named for its type")]
        pub enum Values {
            $($variant(Vec<$type>)),+
        }

        $(impl From<Vec<$type>> for Values {
            fn from(values: Vec<$type>) -> Self {
                Self::$variant(values)
            }
        })+

        /// The number type of a column or a band.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[allow(missing_docs, reason = "each variant is named for its type")]
        pub enum NumberType {
            $($variant),+
        }

        impl NumberType {
            /// In the order of LAS's extra-bytes data types, which start at 1.
            pub const ALL: [Self; 10] = [$(Self::$variant),+];

            /// The bytes that one number takes.
            pub fn size(self) -> usize {
                match self {
                    $(Self::$variant => size_of::<$type>()),+
                }
            }

            /// Whether this is a floating-point type.
            pub fn is_float(self) -> bool {
                matches!(self, Self::F32 | Self::F64)
            }

            /// A column of `count` zeros.
            pub fn zeros(self, count: usize) -> Values {
                match self {
                    $(Self::$variant => Values::$variant(vec![0 as $type; count])),+
                }
            }

            /// Reads the little-endian number at offset `at` of each record. The number must fit inside the record.
            pub fn gather(self, records: &[u8], record_length: usize, at: usize) -> Values {
                let records = records.chunks_exact(record_length);
                match self {
                    $(Self::$variant => {
                        let number = |record: &[u8]| <$type>::from_le_bytes(std::array::from_fn(|byte| record[at + byte]));
                        Values::$variant(records.map(number).collect())
                    }),+
                }
            }
        }

        impl Values {
            /// The column's number type.
            pub fn number_type(&self) -> NumberType {
                match self {
                    $(Self::$variant(_) => NumberType::$variant),+
                }
            }

            /// The numbers in this machine's byte order.
            pub fn as_bytes(&self) -> &[u8] {
                match self {
                    $(Self::$variant(values) => bytemuck::cast_slice(values)),+
                }
            }

            /// The numbers as writable bytes, in this machine's byte order.
            pub fn as_bytes_mut(&mut self) -> &mut [u8] {
                match self {
                    $(Self::$variant(values) => bytemuck::cast_slice_mut(values)),+
                }
            }

            /// The values as `f64`.
            pub fn to_f64(&self) -> Vec<f64> {
                match self {
                    $(Self::$variant(values) => values.iter().map(|&value| value as f64).collect()),+
                }
            }

            /// Keeps the values for which `keep` is true.
            pub fn retain(&mut self, keep: &[bool]) {
                match self {
                    $(Self::$variant(values) => retain(values, keep)),+
                }
            }
        }
    };
}

values!(U8(u8), I8(i8), U16(u16), I16(i16), U32(u32), I32(i32), U64(u64), I64(i64), F32(f32), F64(f64));

fn retain<T: Copy>(values: &mut Vec<T>, keep: &[bool]) {
    let kept = compact(values, keep);
    values.truncate(kept);
}

/// Moves the values for which `keep` is true to the front, and returns their count. Unlike `Vec::retain`, this does not
/// branch on each value, because a class filter makes such branches unpredictable.
pub fn compact<T: Copy>(values: &mut [T], keep: &[bool]) -> usize {
    const GROUP: usize = 16;
    let singly = |values: &mut [T], mut kept: usize, first: usize, marks: &[bool]| {
        for (index, &keep) in (first..).zip(marks) {
            values[kept] = values[index];
            kept += usize::from(keep);
        }
        kept
    };
    // Crops, nodata and noise filters keep or remove long runs, so whole groups are tried first.
    let ((groups, rest), mut kept) = (keep.as_chunks::<GROUP>(), 0);
    for (first, marks) in (0..).step_by(GROUP).zip(groups) {
        if *marks == [true; GROUP] {
            let group: [T; GROUP] = std::array::from_fn(|at| values[first..][..GROUP][at]);
            values[kept..][..GROUP].copy_from_slice(&group);
            kept += GROUP;
        } else if *marks != [false; GROUP] {
            kept = singly(values, kept, first, marks);
        }
    }
    singly(values, kept, keep.len() - rest.len(), rest)
}

/// Named columns of equal length.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chunk {
    /// The number of rows.
    pub length: usize,
    /// Each column's name and values.
    pub columns: Vec<(String, Values)>,
}

impl Chunk {
    /// The column of that name.
    pub fn get(&self, name: &str) -> Option<&Values> {
        self.columns.iter().find(|(other, _)| other == name).map(|(_, values)| values)
    }

    /// A column of bytes that the planner asked the reader for.
    pub fn bytes(&self, name: &str) -> Result<&[u8]> {
        match self.get(name) {
            Some(Values::U8(values)) => Ok(values),
            _ => fail!(Internal, "the chunk has no byte column `{name}`"),
        }
    }

    /// Columns of `f64` that the planner asked the reader for.
    pub fn floats<const N: usize>(&mut self, names: [&str; N]) -> Result<[&mut [f64]; N]> {
        let mut found = names.map(|_| None);
        for (name, values) in &mut self.columns {
            if let (Some(slot), Values::F64(values)) = (names.iter().position(|other| other == name), values)
            {
                found[slot] = Some(values.as_mut_slice());
            }
        }
        if found.iter().any(Option::is_none) {
            fail!(Internal, "the chunk lacks one of the columns {names:?}");
        }
        Ok(found.map(Option::unwrap_or_default))
    }

    /// Fails unless every column has `length` values. `producer` names the user's code that made the chunk.
    pub fn check_lengths(&self, producer: &str) -> Result<()> {
        for (name, values) in &self.columns {
            let rows = values.as_bytes().len() / values.number_type().size();
            if rows != self.length {
                fail!(Damaged, "{producer} gave {rows} values of `{name}` in a chunk of {}", self.length);
            }
        }
        Ok(())
    }

    /// Keeps the rows for which `keep` is true, and returns how many were removed.
    pub fn retain(&mut self, keep: &[bool]) -> u64 {
        // Summing in `u8` lets the compiler count sixteen flags at a time.
        let removed_from = |marks: &[bool]| marks.iter().map(|&keep| u8::from(!keep)).sum::<u8>();
        let removed: usize = keep.chunks(224).map(|marks| usize::from(removed_from(marks))).sum();
        if removed > 0 {
            self.columns.iter_mut().for_each(|(_, values)| values.retain(keep));
            self.length -= removed;
        }
        removed as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compacting_keeps_the_marked_values_in_order() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let runs = (0..random.usize(..8)).flat_map(|_| vec![random.bool(); random.usize(..40)]);
            let keep: Vec<bool> = runs.collect();
            let mut values: Vec<usize> = (0..keep.len()).collect();
            let wanted: Vec<usize> = values.iter().copied().filter(|&index| keep[index]).collect();
            retain(&mut values, &keep);
            assert_eq!(values, wanted);
        }
    }
}
