//! What the encoder writes decodes to the same records, here and in the `laz` crate, whose bytes it also equals.

mod common;

use common::{Cloud, random, written_version};
use fastrand::Rng;
use laz::LazVlrBuilder;
use laz::laszip::{ChunkTable, ChunkTableEntry};
use swathe_core::ErrorCode;
use swathe_laz::{Compression, Compressor, Fields, RecordFormat, TableEntry};

/// Encodes `chunks`, and checks that both decoders give them back.
fn assert_round_trip(format: RecordFormat, chunks: &[&[u8]], case: &str) -> Cloud {
    let (cloud, records) = (Cloud::encode(format, chunks.iter().copied()), chunks.concat());
    cloud.assert_decodes_to(&records, Fields::all(), case);
    assert!(cloud.oracle() == records, "{case}: the `laz` crate decodes other records");
    cloud
}

fn assert_equals_oracle(format: RecordFormat, chunks: &[&[u8]], case: &str) {
    let ours = assert_round_trip(format, chunks, case);
    let theirs = Cloud::write(format, written_version(format), chunks.iter().copied());
    for (index, (ours, theirs)) in ours.chunks.iter().zip(&theirs.chunks).enumerate() {
        assert!(ours == theirs, "{case}: chunk {index} has {} bytes for {}", ours.0.len(), theirs.0.len());
    }
}

#[test]
fn every_format_has_the_bytes_of_the_laz_crate() {
    for seed in 0..110 {
        let rng = &mut Rng::with_seed(seed);
        let format = random::format((seed % 11) as u8, [0, 0, 1, 5][rng.usize(..4)]);
        let records = random::records(rng, format, written_version(format), 1000);
        let chunks = random::uneven_chunks(rng, &records, format.record_length());
        assert_equals_oracle(format, &chunks, &format!("seed {seed}, {format:?}"));
    }
}

#[test]
fn chunks_long_enough_to_halve_the_counts() {
    for format in [3, 8].map(|point_format| random::format(point_format, 1)) {
        let records = random::records(&mut Rng::with_seed(1), format, written_version(format), 80_000);
        assert_equals_oracle(format, &[&records], "a long chunk");
    }
}

#[test]
fn records_longer_than_a_block() {
    for format in [0, 6].map(|point_format| random::format(point_format, 5000)) {
        let records = random::records(&mut Rng::with_seed(2), format, written_version(format), 7);
        assert_equals_oracle(format, &[&records], "long records");
    }
}

#[test]
fn arbitrary_bytes_round_trip() {
    for seed in 0..66 {
        let rng = &mut Rng::with_seed(seed);
        let format = random::format((seed % 11) as u8, 2);
        // Bytes of 0xFF make last symbols, NaN times and long carries; 0x80 makes the extreme differences.
        let noise = [0.02, 0.3, 1.0][rng.usize(..3)];
        let fillers = &[0xFF, 0x00, 0x80][..rng.usize(1..=3)];
        let byte = |_| if rng.f32() < noise { rng.u8(..) } else { fillers[rng.usize(..fillers.len())] };
        let records: Vec<u8> = (0..400 * format.record_length()).map(byte).collect();
        assert_round_trip(format, &[&records], &format!("seed {seed}"));
    }
}

#[test]
fn a_change_in_any_one_bit_of_a_layered_record_is_kept() {
    let format = random::format(10, 2);
    let length = format.record_length();
    // Among them is the sign of a time of zero, which a comparison of floats would miss.
    for bit in 0..8 * length {
        let mut records = vec![0; 70 * length];
        records[(1 + bit % 69) * length + bit / 8] = 1 << (bit % 8);
        assert_round_trip(format, &[&records], &format!("bit {bit}"));
    }
}

#[test]
fn a_run_of_last_symbols_carries_through_many_bytes() {
    // An extra byte that falls by one is its model's last symbol, which drives the stream towards 0xFF bytes.
    let format = random::format(6, 1);
    let record = |index: u32| [&[0; 30][..], &[0_u8.wrapping_sub(index as u8)]].concat();
    let records: Vec<u8> = (0..3000).flat_map(record).collect();
    assert_equals_oracle(format, &[&records], "falling bytes");
}

#[test]
fn vlrs_and_chunk_tables_have_the_bytes_of_the_laz_crate() {
    for seed in 0..44 {
        let rng = &mut Rng::with_seed(seed);
        let (point_format, extra_bytes) = ((seed % 11) as u8, rng.u16(..3));
        let format = random::format(point_format, extra_bytes);
        let chunk_points = (seed / 11 % 2 == 0).then(|| rng.u32(1..100_000));
        let compressor = Compressor::new(format, chunk_points);
        let items = LazVlrBuilder::default().with_point_format(point_format, extra_bytes).unwrap();
        let vlr = items.with_fixed_chunk_size(chunk_points.unwrap_or(u32::MAX)).build();
        let mut payload = Vec::new();
        vlr.write_to(&mut payload).unwrap();
        // The crate calls the pointwise wave packet (item type 9) version 2, which LASzip refuses.
        payload[34..].chunks_mut(6).filter(|item| item[0] == 9).for_each(|item| item[4] = 1);
        assert_eq!(compressor.vlr(), payload, "seed {seed}");

        let entry = |_| TableEntry {
            points: chunk_points.unwrap_or(rng.u32(1..1 << 24)).into(),
            bytes: (rng.u32(..) >> rng.u32(..32)).into(),
        };
        let entries: Vec<_> = (0..seed * 5).map(entry).collect();
        let (mut table, mut expected) = (ChunkTable::default(), Vec::new());
        for entry in &entries {
            table.push(ChunkTableEntry { point_count: entry.points, byte_count: entry.bytes });
        }
        table.write_to(&mut expected, &vlr).unwrap();
        let written = compressor.chunk_table(&entries).unwrap();
        assert_eq!(written, expected, "seed {seed}");
        assert_eq!(
            Compression::parse(&payload, format).unwrap().chunk_table(&written, 220).unwrap(),
            entries
        );
    }
}

#[test]
fn partial_records_and_oversized_table_entries_are_refused() {
    let compressor = Compressor::new(random::format(0, 0), None);
    for length in [0, 19, 41] {
        assert_eq!(compressor.chunk(&vec![0; length]).unwrap_err().code, ErrorCode::Internal);
    }
    let entry = TableEntry { points: 1, bytes: 1 << 32 };
    assert_eq!(compressor.chunk_table(&[entry]).unwrap_err().code, ErrorCode::TooLarge);
}
