//! Seeded ways of spoiling a file.

use std::ops::Range;

use fastrand::Rng;

const INTEGERS: [u64; 9] = [0, 1, 1 << 16, 1 << 24, 1 << 30, 1 << 32, 1 << 40, u64::MAX - 7, u64::MAX];
const FLOATS: [f64; 7] = [0.0, 5e-324, 1e-30, 1e30, -1e308, f64::INFINITY, f64::NAN];
const NUMERALS: [&str; 10] = [
    "0",
    "-1",
    "65536",
    "2147483647",
    "4294967296",
    "18446744073709551615",
    "1e-300",
    "1e308",
    "1e999",
    "nan",
];
const MARKS: &[u8] = b"\"',;:=/@\t \n\r#.-e([{<\xff\0";

/// `sound`, spoiled in one to three ways.
pub fn damage(sound: &[u8], random: &mut Rng) -> Vec<u8> {
    let (mut bytes, is_text) = (sound.to_vec(), str::from_utf8(sound).is_ok());
    for _ in 0..random.u8(1..4) {
        if bytes.is_empty() {
            break;
        }
        let at = place(&bytes, random);
        match (random.u8(..16), is_text) {
            (0, _) => bytes.truncate(at),
            (1, _) => swap_blocks(&mut bytes, at, random),
            (2, _) => drop(bytes.drain(block(&bytes, at, random))),
            (3, _) => drop(bytes.splice(at..at, bytes[block(&bytes, at, random)].to_vec())),
            (4..7, _) => bytes[at] ^= 1 << random.u8(..8),
            (7..9, true) => bytes[at] = MARKS[random.usize(..MARKS.len())],
            (7..9, false) => bytes[at] = [0, 127, 255, random.u8(..)][random.usize(..4)],
            (_, true) => replace_numeral(&mut bytes, at, random),
            (_, false) => bytes[at..].iter_mut().zip(number(random)).for_each(|(old, new)| *old = new),
        }
    }
    bytes
}

/// Headers and directories are at either end of a file, or in HDF5 scattered among zeros.
fn place(bytes: &[u8], random: &mut Rng) -> usize {
    let (length, reach) = (bytes.len(), bytes.len().min([128, 512, 2048][random.usize(..3)]));
    match random.u8(..4) {
        0 => random.usize(..reach),
        1 => length - 1 - random.usize(..reach),
        _ => (0..20).map(|_| random.usize(..length)).find(|&at| bytes[at] != 0).unwrap_or(0),
    }
}

fn block(bytes: &[u8], at: usize, random: &mut Rng) -> Range<usize> {
    at..bytes.len().min(at + (1 << random.u8(..10)))
}

fn swap_blocks(bytes: &mut [u8], at: usize, random: &mut Rng) {
    let block = block(bytes, at, random);
    block.zip(place(bytes, random)..bytes.len()).for_each(|(one, other)| bytes.swap(one, other));
}

/// A huge count or offset, or an absurd float, in any width and byte order.
fn number(random: &mut Rng) -> Vec<u8> {
    let mut bytes = match random.u8(..5) {
        0 => FLOATS[random.usize(..FLOATS.len())].to_le_bytes().to_vec(),
        _ => {
            let value = INTEGERS[random.usize(..INTEGERS.len())].wrapping_sub(random.u64(..2));
            value.to_le_bytes()[..2 << random.u8(..3)].to_vec()
        }
    };
    if random.u8(..6) == 0 {
        bytes.reverse();
    }
    bytes
}

fn replace_numeral(bytes: &mut Vec<u8>, from: usize, random: &mut Rng) {
    let start = (from..bytes.len()).find(|&at| bytes[at].is_ascii_digit()).unwrap_or(from);
    let length = bytes[start..].iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.')).count();
    bytes.splice(start..start + length, NUMERALS[random.usize(..NUMERALS.len())].bytes());
}
