//! TIFF's floating-point predictor. It groups a row's bytes by significance, most significant first whatever the
//! file's byte order, and replaces each byte by its difference from the one before.

use wide::u8x16;

/// Applies the predictor to one row of little-endian `f32`. `planes` is a buffer to reuse.
#[inline(always)]
pub fn predict(row: &[[u8; 4]], planes: &mut Vec<u8>, differences: &mut [u8]) {
    planes.resize(1 + 4 * row.len(), 0);
    for (plane, bytes) in planes[1..].chunks_exact_mut(row.len()).enumerate() {
        for (byte, cell) in bytes.iter_mut().zip(row) {
            *byte = (u32::from_le_bytes(*cell) >> (24 - 8 * plane)) as u8;
        }
    }
    for ((difference, byte), before) in differences.iter_mut().zip(&planes[1..]).zip(&*planes) {
        *difference = byte.wrapping_sub(*before);
    }
}

/// Undoes the predictor for one row of `interleaved` bands, giving little-endian words. `planes` is a buffer to reuse.
pub fn restore<const N: usize>(
    stored: &[u8],
    interleaved: usize,
    planes: &mut Vec<u8>,
    words: &mut [[u8; N]],
) {
    planes.clear();
    planes.extend_from_slice(stored);
    let summed = if interleaved == 1 { sum_groups(planes) } else { 0 };
    for at in summed.max(interleaved)..planes.len() {
        planes[at] = planes[at].wrapping_add(planes[at - interleaved]);
    }
    let planes: [&[u8]; N] =
        std::array::from_fn(|byte| &planes[(N - 1 - byte) * words.len()..][..words.len()]);
    for (index, word) in words.iter_mut().enumerate() {
        let value = (0..N).fold(0, |word, byte| word | u64::from(planes[byte][index]) << (8 * byte));
        word.copy_from_slice(&value.to_le_bytes()[..N]);
    }
}

/// Replaces each byte by the sum of all up to it, in whole groups of sixteen. Returns how many bytes that covered.
fn sum_groups(bytes: &mut [u8]) -> usize {
    let (groups, mut before) = (bytes.as_chunks_mut::<16>().0, u8x16::ZERO);
    for group in &mut *groups {
        let mut sums = u8x16::from_array(*group);
        sums += shifted::<1>(sums);
        sums += shifted::<2>(sums);
        sums += shifted::<4>(sums);
        sums += shifted::<8>(sums);
        *group = (sums + before).to_array();
        before += u8x16::splat(sums.to_array()[15]);
    }
    16 * groups.len()
}

/// Moves each byte `BY` lanes up, which compiles to one shuffle.
#[inline(always)]
fn shifted<const BY: usize>(bytes: u8x16) -> u8x16 {
    let bytes = bytes.to_array();
    u8x16::from_array(std::array::from_fn(|lane| if lane < BY { 0 } else { bytes[lane - BY] }))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 1.0 is 3F80_0000 and -2.5 is C020_0000.
    #[test]
    fn planes_run_from_the_most_significant_byte() {
        let mut differences = [0; 8];
        predict(&[1.0_f32, -2.5].map(f32::to_le_bytes), &mut Vec::new(), &mut differences);
        assert_eq!(differences, [0x3f, 0x81, 0xc0, 0xa0, 0xe0, 0, 0, 0]);
    }

    #[test]
    fn rows_of_any_length_are_restored() {
        let mut random = fastrand::Rng::with_seed(3);
        for length in 1..70 {
            let row: Vec<_> = (0..length).map(|_| random.u32(..).to_le_bytes()).collect();
            let (mut stored, mut restored) = (vec![0; 4 * length], vec![[0; 4]; length]);
            predict(&row, &mut Vec::new(), &mut stored);
            restore(&stored, 1, &mut Vec::new(), &mut restored);
            assert_eq!(restored, row);
        }
    }
}
