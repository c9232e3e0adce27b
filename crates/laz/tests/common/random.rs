//! Seeded records that reach every branch of the codecs.

use fastrand::Rng;
use swathe_laz::RecordFormat;

/// The standard length of each point format's records.
const LENGTHS: [u16; 11] = [20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67];

pub fn format(point_format: u8, extra_bytes: u16) -> RecordFormat {
    RecordFormat::new(point_format, LENGTHS[usize::from(point_format)] + extra_bytes).unwrap()
}

/// The item versions that a point format can be compressed with.
pub fn versions(point_format: u8) -> [u8; 2] {
    if point_format < 6 { [1, 2] } else { [3, 4] }
}

/// `count` records. Each field is constant, calm or wild, as the seed decides.
pub fn records(rng: &mut Rng, format: RecordFormat, version: u8, count: usize) -> Vec<u8> {
    let extended = format.point_format() >= 6;
    let time_at = (!matches!(format.point_format(), 0 | 2)).then_some(if extended { 22 } else { 20 });
    let mut record: Vec<u8> = (0..format.record_length()).map(|_| rng.u8(..)).collect();
    let calm = rng.f32() * 0.7;
    let chances: Vec<f32> = record
        .iter()
        .map(|_| if rng.f32() < calm { 0.0 } else { [0.002, 0.1, 1.0][rng.usize(..3)] })
        .collect();
    let mut clock = Clock { times: [(); 6].map(|()| rng.i64(0..1 << 61)), line: 0, step: rng.i64(1..5000) };
    let rgb_at = [None, None, Some(20), Some(28), None, Some(28), None, Some(30), Some(30), None, Some(30)];
    let rgb_at = rgb_at[usize::from(format.point_format())];

    let mut all = Vec::new();
    for _ in 0..count {
        for (axis, bytes) in record[..12].as_chunks_mut().0.iter_mut().enumerate() {
            if rng.f32() < chances[axis] * 10.0 {
                *bytes = i32::from_le_bytes(*bytes).wrapping_add(step(rng)).to_le_bytes();
            }
        }
        for (byte, &chance) in record.iter_mut().zip(&chances).skip(12) {
            if rng.f32() < chance {
                *byte = if rng.bool() { rng.u8(..) } else { byte.wrapping_add_signed(rng.i8(-1..=1)) };
            }
        }
        if let Some(at) = time_at {
            let time = if chances[at] > 0.0 { clock.tick(rng) } else { 0 };
            record[at..at + 8].copy_from_slice(&time.to_le_bytes());
        }
        if let Some(at) = rgb_at
            && rng.f32() < chances[at] / 4.0
        {
            record.copy_within(at..at + 2, at + 2);
            record.copy_within(at..at + 2, at + 4);
        }
        if let (Some(at), 1) = (rgb_at, version) {
            // The `laz` crate writes version 1's upper blue byte under the wrong context, so it must not change.
            record[at + 5] = 7;
        }
        all.extend_from_slice(&record);
    }
    all
}

/// Splits records into chunks of very unequal sizes, as COPC has.
pub fn uneven_chunks<'a>(rng: &mut Rng, mut records: &'a [u8], length: usize) -> Vec<&'a [u8]> {
    let mut chunks = Vec::new();
    while !records.is_empty() {
        let points = 1 + (rng.usize(..1000) >> rng.u32(..11));
        chunks.extend(records.split_off(..records.len().min(points * length)));
    }
    chunks
}

/// A step of any magnitude, small ones more often.
fn step(rng: &mut Rng) -> i32 {
    match rng.u8(..40) {
        0 => [i32::MIN, i32::MAX][rng.usize(..2)],
        1..8 => rng.i32(..) >> rng.u32(..32),
        _ => rng.i32(-40..40),
    }
}

/// The times of more interleaved flight lines than the codec can track.
struct Clock {
    times: [i64; 6],
    line: usize,
    step: i64,
}

impl Clock {
    fn tick(&mut self, rng: &mut Rng) -> i64 {
        match rng.u8(..100) {
            0..4 => self.line = rng.usize(..6),
            4 => self.step = rng.i64(1..4_000_000) >> rng.u32(..20),
            5..15 => self.times[self.line] += self.step * rng.i64(-15..60),
            15..20 => self.times[self.line] += self.step * rng.i64(400..600),
            20..40 => {}
            _ => self.times[self.line] += self.step + rng.i64(-2..3),
        }
        self.times[self.line]
    }
}
