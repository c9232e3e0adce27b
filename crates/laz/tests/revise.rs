//! A chunk that is made from its old self holds the same records as one that is encoded afresh.

mod common;

use common::{Cloud, random, written_version};
use fastrand::Rng;
use swathe_laz::{Columns, Fields, RecordFormat};

/// The only chunk of `cloud` with the records `new`, if some of it can be kept.
fn revised(cloud: &Cloud, new: &[u8]) -> Option<Vec<u8>> {
    let mut old = Columns::default();
    cloud.compression.decode_records(&cloud.chunk_bytes(), Fields::XY, &mut old).unwrap();
    assert!(old.records == cloud.oracle() && old.x.len() == cloud.points() && old.z.is_empty());
    cloud.compression.revise(&cloud.chunks[0].0, &old.records, new)
}

/// Adds what `step` gives to the 32 bits at offset `at` of each record.
fn add(records: &mut [u8], format: RecordFormat, at: usize, mut step: impl FnMut() -> i32) {
    for record in records.chunks_mut(format.record_length()) {
        let bytes = record[at..].first_chunk_mut().unwrap();
        *bytes = i32::from_le_bytes(*bytes).wrapping_add(step()).to_le_bytes();
    }
}

#[test]
fn offsets_heights_and_classes_give_the_bytes_of_a_full_encoding() {
    for seed in 0..176 {
        let rng = &mut Rng::with_seed(seed);
        let format = random::format((seed % 11) as u8, rng.u16(..3));
        let old = random::records(rng, format, written_version(format), 400);
        let [moves_xy, moves_z, changes_z, changes_class] = [1, 2, 4, 8].map(|bit| (seed / 11) & bit != 0);
        let mut new = old.clone();
        for (at, _) in [(0, moves_xy), (4, moves_xy), (8, moves_z)].into_iter().filter(|(_, moves)| *moves) {
            let shift = rng.i32(..) | 1;
            add(&mut new, format, at, || shift);
        }
        if changes_z {
            add(&mut new, format, 8, || rng.i32(-900..900));
        }
        // With one class only, the layer is empty.
        let (classes, class_at) = (rng.u8(1..5), if format.is_extended() { 16 } else { 15 });
        for record in new.chunks_mut(format.record_length()).filter(|_| changes_class) {
            record[class_at] = 40 * rng.u8(..classes);
        }

        let is_kept = format.is_extended() || !(moves_z || changes_z || changes_class);
        let wanted = is_kept.then(|| Cloud::encode(format, [&new[..]]).chunks.remove(0).0);
        assert!(revised(&Cloud::encode(format, [&old[..]]), &new) == wanted, "seed {seed}, {format:?}");
    }
}

#[test]
fn a_change_to_any_other_bit_needs_a_full_encoding() {
    for format in [5, 10].map(|point_format| random::format(point_format, 2)) {
        let (length, rng) = (format.record_length(), &mut Rng::with_seed(1));
        let old = random::records(rng, format, written_version(format), 70);
        let cloud = Cloud::encode(format, [&old[..]]);
        for at in 0..length {
            let mut new = old.clone();
            new[rng.usize(..70) * length + at] ^= 1 << rng.u8(..8);
            let is_kept = format.is_extended() && matches!(at, 8..12 | 16);
            assert_eq!(revised(&cloud, &new).is_some(), is_kept, "byte {at} of {format:?}");
        }
    }
}

#[test]
fn chunks_of_other_item_versions_are_not_kept() {
    for (point_format, version) in [(1, 1), (7, 4)] {
        let format = random::format(point_format, 0);
        let records = random::records(&mut Rng::with_seed(2), format, version, 50);
        assert_eq!(revised(&Cloud::write(format, version, [&records[..]]), &records), None);
    }
}

#[test]
fn layers_fit_those_of_an_encoder_that_takes_nan_for_a_new_time() {
    let (format, rng) = (random::format(6, 0), &mut Rng::with_seed(3));
    let mut old = random::records(rng, format, 3, 300);
    old.chunks_mut(30).skip(100).for_each(|record| record[22..].copy_from_slice(&f64::NAN.to_le_bytes()));
    let mut cloud = Cloud::write(format, 3, [&old[..]]);
    assert!(cloud.chunks != Cloud::encode(format, [&old[..]]).chunks);

    let mut new = old.clone();
    add(&mut new, format, 8, || rng.i32(-9..9));
    assert_eq!(revised(&cloud, &new), None);

    old.chunks_mut(30).for_each(|record| record[16] = rng.u8(..));
    cloud.chunks[0].0 = revised(&cloud, &old).unwrap();
    assert!(cloud.oracle() == old);
}
