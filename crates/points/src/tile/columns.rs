//! Copying columns of any number type.

use swathe_core::{NumberType, Values};

/// Calls `$function::<SIZE>` with the size of a number.
macro_rules! by_size {
    ($size:expr, $function:ident($($argument:expr),*)) => {
        match $size {
            1 => $function::<1>($($argument),*),
            2 => $function::<2>($($argument),*),
            4 => $function::<4>($($argument),*),
            _ => $function::<8>($($argument),*),
        }
    };
}
pub(super) use by_size;

/// `values` in another number type, cast as `as` does.
pub fn converted(values: Values, to: NumberType) -> Values {
    macro_rules! cast {
        ($($variant:ident),+) => {
            match to {
                $(NumberType::$variant => Values::$variant(values.to_f64().iter().map(|&value| value as _).collect())),+
            }
        };
    }
    if values.number_type() == to { values } else { cast!(U8, I8, U16, I16, U32, I32, U64, I64, F32, F64) }
}

/// The column that [`Values::as_bytes`] gave these bytes for.
pub fn from_bytes(bytes: &[u8], number_type: NumberType) -> Values {
    let mut values = number_type.zeros(bytes.len() / number_type.size());
    values.as_bytes_mut().copy_from_slice(bytes);
    values
}

/// Shortens a column, or lengthens it with zeros.
pub(super) fn resize(values: &mut Values, length: usize) {
    macro_rules! resize {
        ($($variant:ident),+) => {
            match values {
                $(Values::$variant(values) => {
                    values.reserve_exact(length.saturating_sub(values.len()));
                    values.resize(length, 0 as _)
                }),+
            }
        };
    }
    resize!(U8, I8, U16, I16, U32, I32, U64, I64, F32, F64)
}

/// Appends the bytes of some rows of a column.
pub(super) fn append_rows(values: &Values, rows: &[u32], out: &mut Vec<u8>) {
    fn copy<const SIZE: usize>(from: &[u8], rows: &[u32], to: &mut [u8]) {
        let from = from.as_chunks::<SIZE>().0;
        to.as_chunks_mut::<SIZE>().0.iter_mut().zip(rows).for_each(|(to, &row)| *to = from[row as usize]);
    }
    let (size, start) = (values.number_type().size(), out.len());
    out.resize(start + size * rows.len(), 0);
    by_size!(size, copy(values.as_bytes(), rows, &mut out[start..]));
}

/// The rows that are marked, in order. It does not branch on each mark.
pub(crate) fn marked_rows(marks: impl ExactSizeIterator<Item = bool>) -> Vec<u32> {
    let (mut rows, mut count) = (vec![0; marks.len()], 0);
    for (row, mark) in (0..).zip(marks) {
        rows[count] = row;
        count += usize::from(mark);
    }
    rows.truncate(count);
    rows
}
