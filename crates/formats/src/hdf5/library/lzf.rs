//! LZF, which h5py offers and the library lacks. The crate for it is deprecated.

/// Returns the number of bytes written, or None if `input` is damaged or does not fit.
pub fn decompress(mut input: &[u8], output: &mut [u8]) -> Option<usize> {
    let mut end = 0;
    while let Some(&control) = input.split_off_first() {
        let (kind, low) = (usize::from(control >> 5), usize::from(control & 31));
        if kind == 0 {
            output.get_mut(end..=end + low)?.copy_from_slice(input.split_off(..=low)?);
            end += low + 1;
            continue;
        }
        let mut byte = || input.split_off_first().map(|&byte| usize::from(byte));
        let length = kind + 2 + if kind == 7 { byte()? } else { 0 };
        let distance = (low << 8) + byte()? + 1;
        let span = output.get_mut(end.checked_sub(distance)?..end + length)?;
        if distance >= length {
            span.copy_within(..length, distance);
        } else {
            (0..length).for_each(|at| span[distance + at] = span[at]);
        }
        end += length;
    }
    Some(end)
}
