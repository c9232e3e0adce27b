//! Whatever the `laz` crate compresses comes back, in every format, item version and choice of fields.

mod common;

use common::{Cloud, random};
use fastrand::Rng;
use swathe_laz::{Columns, Fields};

#[test]
fn every_format_version_and_field_subset() {
    for seed in 0..176 {
        let rng = &mut Rng::with_seed(seed);
        let format = random::format((seed % 11) as u8, [0, 0, 1, 5][rng.usize(..4)]);
        let version = random::versions(format.point_format())[(seed / 11 % 2) as usize];
        let records = random::records(rng, format, version, 1500);
        let cloud =
            Cloud::write(format, version, random::uneven_chunks(rng, &records, format.record_length()));
        let some = Fields::from_bits_truncate(rng.u16(..));
        let one = Fields::from_bits_truncate(1 << rng.u32(..14));
        for fields in [Fields::all(), some, one, Fields::empty()] {
            cloud.assert_decodes_to(&records, fields, &format!("seed {seed}, {format:?}, version {version}"));
        }
    }
}

#[test]
fn chunks_long_enough_to_halve_the_counts() {
    for (point_format, version) in [(3, 2), (8, 3)] {
        let format = random::format(point_format, 1);
        let records = random::records(&mut Rng::with_seed(1), format, version, 120_000);
        let cloud = Cloud::write(format, version, records.chunks(80_000 * format.record_length()));
        cloud.assert_decodes_to(&records, Fields::all(), "long chunks");
    }
}

#[test]
fn records_longer_than_a_block() {
    for (point_format, version) in [(0, 2), (6, 4)] {
        let format = random::format(point_format, 5000);
        let records = random::records(&mut Rng::with_seed(2), format, version, 7);
        let cloud = Cloud::write(format, version, records.chunks(4 * format.record_length()));
        cloud.assert_decodes_to(&records, Fields::all(), "long records");
    }
}

#[test]
fn decoding_appends_and_skips_empty_chunks() {
    let format = random::format(6, 0);
    let records = random::records(&mut Rng::with_seed(3), format, 3, 300);
    let mut cloud = Cloud::write(format, 3, records.chunks(100 * 30));
    cloud.chunks.insert(1, (Vec::new(), 0));
    let mut columns = Columns::default();
    for chunk in cloud.chunk_bytes() {
        cloud.compression.decode(&[chunk], Fields::Z, &mut columns).unwrap();
    }
    assert_eq!(columns.len(), 300);
    assert_eq!(columns, cloud.decode(Fields::Z).unwrap());
    columns.clear();
    assert_eq!(columns, Columns::default());
}
