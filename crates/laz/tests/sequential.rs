//! Pointwise data read in order, without a chunk table.

mod common;

use common::{Cloud, random};
use fastrand::Rng;
use swathe_core::{ErrorCode, Result};
use swathe_laz::Sequential;

const POINTS: usize = 1000;

/// A cloud, its records and its chunks end to end.
fn cloud(point_format: u8, chunk_size: usize) -> (Cloud, Vec<u8>, Vec<u8>) {
    let format = random::format(point_format, 3);
    let version = random::versions(point_format)[1];
    let records = random::records(&mut Rng::with_seed(point_format.into()), format, version, POINTS);

    let cloud = Cloud::write(format, version, records.chunks(chunk_size * format.record_length()));
    let input = cloud.chunks.iter().flat_map(|(bytes, _)| bytes.clone()).collect();
    (cloud, records, input)
}

/// The records delivered from `input` fed `piece` bytes at a time, and how it ended.
fn read(cloud: &Cloud, input: &[u8], piece: usize) -> (Vec<u8>, Result<()>) {
    let mut decoder = Sequential::new(&cloud.compression, POINTS as u64);
    let (mut pieces, mut records) = (input.chunks(piece), Vec::new());
    loop {
        match decoder.next_records(77, &mut records) {
            Err(error) => return (records, Err(error)),
            Ok(0) if !decoder.wants_input() => return (records, Ok(())),
            Ok(0) => match pieces.next() {
                Some(piece) => decoder.feed(piece),
                None => decoder.finish_input(),
            },
            Ok(points) => assert!(points <= 77),
        }
    }
}

#[test]
fn any_size_of_piece_gives_the_same_records() {
    for (point_format, chunk_size) in [(0, 1), (1, 300), (2, 2), (3, POINTS), (4, 999), (5, 500)] {
        let (cloud, records, mut input) = cloud(point_format, chunk_size);
        for piece in [1, 1000, usize::MAX] {
            assert!(read(&cloud, &input, piece) == (records.clone(), Ok(())), "format {point_format}");
            input.extend(b"the chunk table");
        }
    }
}

#[test]
fn a_short_input_yields_its_whole_records_and_then_fails() {
    let (cloud, records, input) = cloud(3, 400);
    let (length, first_chunk) = (cloud.format().record_length(), cloud.chunks[0].0.len());
    let cuts = [
        (0, 0),
        (length, 1),
        (first_chunk, 400),
        (first_chunk + length + 1, 401),
        (input.len() - 1, POINTS - 1),
    ];
    for (kept, points) in cuts {
        let (delivered, outcome) = read(&cloud, &input[..kept], 500);
        assert_eq!(outcome.unwrap_err().code, ErrorCode::Damaged);
        assert_eq!(delivered.len() / length, points, "{kept} bytes");
        assert!(records.starts_with(&delivered));
    }
    for kept in (0..input.len()).step_by(211) {
        assert!(records.starts_with(&read(&cloud, &input[..kept], 500).0));
    }
}

#[test]
fn layered_data_is_refused() {
    let (cloud, _, input) = cloud(6, POINTS);
    assert_eq!(read(&cloud, &input, 500).1.unwrap_err().code, ErrorCode::Unsupported);
}
