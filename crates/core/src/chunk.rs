//! Points or cells, a column at a time.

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

        impl Values {
            /// The values as `f64`.
            pub fn to_f64(&self) -> Vec<f64> {
                match self {
                    $(Self::$variant(values) => values.iter().map(|&value| value as f64).collect()),+
                }
            }

            fn retain(&mut self, keep: &[bool]) {
                match self {
                    $(Self::$variant(values) => retain(values, keep)),+
                }
            }
        }
    };
}

values!(U8(u8), I8(i8), U16(u16), I16(i16), U32(u32), I32(i32), U64(u64), I64(i64), F32(f32), F64(f64));

/// Unlike `Vec::retain` it does not branch on each point, which class filters would mispredict.
fn retain<T: Copy>(values: &mut Vec<T>, keep: &[bool]) {
    let mut kept = 0;
    for (index, &keep) in keep.iter().enumerate() {
        values[kept] = values[index];
        kept += usize::from(keep);
    }
    values.truncate(kept);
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

    /// Keeps the rows that are marked, and returns how many it removed.
    pub fn retain(&mut self, keep: &[bool]) -> u64 {
        let removed = keep.iter().filter(|&&keep| !keep).count();
        if removed > 0 {
            self.columns.iter_mut().for_each(|(_, values)| values.retain(keep));
            self.length -= removed;
        }
        removed as u64
    }
}
