//! Damaged input gives an error, never a panic or a hang, and hardly ever wrong points.

mod common;

use common::{Cloud, random};
use fastrand::Rng;
use laz::laszip::{ChunkTable, ChunkTableEntry};
use swathe_core::ErrorCode;
use swathe_laz::{Columns, Compression, Fields, MAX_CHUNK_POINTS, TableEntry};

/// Two chunks of 200 points, in the format and item version that the seed picks.
fn cloud(seed: u64) -> Cloud {
    let format = random::format((seed % 11) as u8, 2);
    let version = random::versions(format.point_format())[(seed / 11 % 2) as usize];
    let records = random::records(&mut Rng::with_seed(seed), format, version, 400);
    Cloud::write(format, version, records.chunks(200 * format.record_length()))
}

fn failure(cloud: &Cloud) -> Option<ErrorCode> {
    cloud.decode(Fields::all()).err().map(|error| error.code)
}

#[test]
fn changed_bytes_are_noticed() {
    let (mut trials, mut unnoticed) = (0, 0);
    for seed in 0..22 {
        let (sound, rng) = (cloud(seed), &mut Rng::with_seed(seed));
        let expected = sound.decode(Fields::XY).unwrap();
        for _ in 0..50 {
            let mut damaged = sound.clone();
            let bytes = &mut damaged.chunks[rng.usize(..2)].0;
            // The first record is raw, so nothing can vouch for it.
            let at = rng.usize(sound.format().record_length()..bytes.len());
            bytes[at..].iter_mut().take(4).for_each(|byte| *byte ^= rng.u8(1..));
            trials += 1;
            unnoticed += usize::from(failure(&damaged).is_none());
        }
        assert_eq!(sound.decode(Fields::XY).unwrap(), expected, "damage leaked into the next call");
    }
    // LAZ has no checksum, and now and then a damaged stream happens to end in the right place.
    assert!(unnoticed * 10 < trials, "{unnoticed} of {trials}");
}

#[test]
fn arbitrary_streams_do_not_panic() {
    for seed in 0..660 {
        let (mut cloud, rng) = (cloud(seed % 22), &mut Rng::with_seed(seed));
        let head = match cloud.compression.is_layered() {
            true => cloud.compression.layered_head_length(),
            false => cloud.format().record_length(),
        };
        // Runs of 0x00 and 0xFF hold the decoder at the first and last symbols.
        let filler = [0x00, 0xFF, rng.u8(..)][rng.usize(..3)];
        let noise = [0.0, 0.02, 1.0][rng.usize(..3)];
        for (bytes, _) in &mut cloud.chunks {
            let from = head + rng.usize(..8);
            bytes[from..].fill_with(|| if rng.f32() < noise { rng.u8(..) } else { filler });
        }
        assert_eq!(failure(&cloud), Some(ErrorCode::Damaged), "seed {seed}");
    }
}

#[test]
fn chunks_cut_short_are_damaged() {
    for seed in 0..22 {
        let mut cloud = cloud(seed);
        let length = cloud.chunks[1].0.len();
        for kept in [length - 1, length / 2, cloud.format().record_length() + 2, 5, 0] {
            cloud.chunks[1].0.truncate(kept);
            assert_eq!(failure(&cloud), Some(ErrorCode::Damaged), "seed {seed}, {kept} bytes");
        }
    }
}

#[test]
fn wrong_counts_are_refused_before_much_is_allocated() {
    for seed in 0..22 {
        let mut cloud = cloud(seed);
        let length = cloud.format().record_length();
        for points in [150, 250, MAX_CHUNK_POINTS] {
            cloud.chunks[0].1 = points;
            assert_eq!(failure(&cloud), Some(ErrorCode::Damaged));
            if cloud.compression.is_layered() {
                cloud.chunks[0].0[length..length + 4].copy_from_slice(&points.to_le_bytes());
            }
            let mut columns = Columns::default();
            assert!(cloud.compression.decode(&cloud.chunk_bytes(), Fields::all(), &mut columns).is_err());
            assert!(columns.x.capacity() < 10_000);
        }
        cloud.chunks[0].1 = MAX_CHUNK_POINTS + 1;
        assert_eq!(failure(&cloud), Some(ErrorCode::TooLarge));
    }
}

#[test]
fn damaged_vlrs_are_refused_or_harmless() {
    for seed in 0..22 {
        let (mut cloud, rng) = (cloud(seed), &mut Rng::with_seed(seed));
        let (format, mut sound) = (cloud.format(), Vec::new());
        cloud.vlr.write_to(&mut sound).unwrap();
        assert!((0..sound.len()).all(|kept| Compression::parse(&sound[..kept], format).is_err()));
        assert!(Compression::parse(&sound, random::format(format.point_format(), 3)).is_err());
        for _ in 0..60 {
            let mut payload = sound.clone();
            payload[rng.usize(..sound.len())] = rng.u8(..6);
            if let Ok(compression) = Compression::parse(&payload, format) {
                cloud.compression = compression;
                failure(&cloud);
            }
        }
    }
}

#[test]
fn chunk_tables_are_read_or_refused() {
    let cloud = cloud(0);
    let mut table = ChunkTable::default();
    (1..=50)
        .for_each(|index| table.push(ChunkTableEntry { point_count: 200, byte_count: index * 9973 % 4001 }));
    let mut bytes = Vec::new();
    table.write_to(&mut bytes, &cloud.vlr).unwrap();
    let read = |bytes: &[u8], most| cloud.compression.chunk_table(bytes, most);

    let entries = read(&[&bytes[..], b"more"].concat(), 50).unwrap();
    assert_eq!((entries.len(), entries[2]), (50, TableEntry { points: 200, bytes: 3 * 9973 % 4001 }));
    assert!(read(&bytes, 49).is_err());
    assert!((0..bytes.len()).all(|kept| read(&bytes[..kept], 50).is_err()));
    assert_eq!(read(&[0; 8], 0).unwrap(), []);
    bytes[4..8].fill(0xFF);
    assert_eq!(read(&bytes, u64::MAX).unwrap_err().code, ErrorCode::Damaged);
}
