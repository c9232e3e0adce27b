//! Copying columns of any number type.

use swathe_core::{NumberType, Values, vectorized};

/// The marks of so many rows are taken as the bits of one number.
const GROUP: usize = u64::BITS as usize;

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

/// How many of `values` are in each range, from its first number to its second, of those whose flag is 0.
pub fn count_in_ranges(values: &[u8], flags: &[u8], ranges: [[u8; 2]; 4]) -> [u64; 4] {
    ranges.map(|[low, high]| {
        let is_in = |(&value, &flag): (&u8, &u8)| (value >= low) & (value <= high) & (flag == 0);
        u64::from(values.iter().zip(flags).map(is_in).map(u32::from).sum::<u32>())
    })
}

/// The rows that are marked, in order. It does not branch on each mark.
pub(crate) fn marked_rows(marks: impl ExactSizeIterator<Item = bool>) -> Vec<u32> {
    let mut all = vec![0; marks.len().next_multiple_of(GROUP)];
    vectorized(
        #[inline(always)]
        || all.iter_mut().zip(marks).for_each(|(to, mark)| *to = u8::from(mark)),
    );
    rows_of(&all)
}

/// `marks` are 0 or 1, in whole groups.
fn rows_of(marks: &[u8]) -> Vec<u32> {
    // The product gathers the low bits of eight bytes in its top byte.
    let as_bits = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let group =
        |group: &[u8; GROUP]| group.as_chunks().0.iter().rfold(0, |bits, eight| bits << 8 | as_bits(eight));
    let groups: Vec<u64> = marks.as_chunks().0.iter().map(group).collect();
    let mut rows = Vec::with_capacity(groups.iter().map(|bits| bits.count_ones() as usize).sum());
    for (first, bits) in (0..).step_by(GROUP).zip(groups) {
        match bits {
            u64::MAX => rows.extend(first..first + GROUP as u32),
            _ => rows.extend(set_bits(bits).map(|place| first + place as u32)),
        }
    }
    rows
}

/// The places of the bits that are set, from the lowest.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    (0..bits.count_ones()).map(move |_| {
        let place = bits.trailing_zeros();
        bits &= bits - 1;
        place as usize
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marked_rows_are_those_that_a_filter_keeps() {
        let mut random = fastrand::Rng::with_seed(1);
        for share in [0.0, 0.02, 0.5, 0.99, 1.0] {
            let marks: Vec<bool> = (0..random.usize(..500)).map(|_| random.f64() < share).collect();
            let wanted: Vec<u32> = (0..).zip(&marks).filter(|pair| *pair.1).map(|pair| pair.0).collect();
            assert_eq!(marked_rows(marks.into_iter()), wanted);
        }
    }
}
