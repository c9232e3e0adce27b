//! Real files from many writers decode, and encode again, as they do in the `laz` crate.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod common;

use std::path::{Path, PathBuf};
use std::{env, fs};

use common::{Cloud, point_data, written_version};
use swathe_laz::Fields;

fn corpus() -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus/points");
    if !folder.is_dir() {
        assert!(!env::var("CI").is_ok_and(|value| value == "true"), "CI needs {}", folder.display());
        eprintln!("skipped: {} is absent", folder.display());
        return None;
    }
    Some(folder)
}

fn laz_files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| laz_files(entry.unwrap().path())).collect(),
        Err(_) => {
            Vec::from_iter(path.extension().is_some_and(|extension| extension == "laz").then_some(path))
        }
    }
}

#[test]
fn every_file_equals_the_oracle() {
    let Some(folder) = corpus() else { return };
    let files = laz_files(folder);
    assert!(files.len() > 20);
    for path in files {
        let (cloud, name) = (Cloud::read(&fs::read(&path).unwrap()), path.display().to_string());
        let records = cloud.oracle();
        cloud.assert_decodes_to(&records, Fields::all(), &name);
        cloud.assert_decodes_to(
            &records,
            Fields::XY | Fields::Z | Fields::CLASSIFICATION | Fields::FLAGS,
            &name,
        );
        let format = cloud.format();
        let start = || records.chunks(10_000 * format.record_length()).take(1);
        let theirs = Cloud::write(format, written_version(format), start());
        assert!(Cloud::encode(format, start()).chunks == theirs.chunks, "{name} encodes to other bytes");
        for (bytes, points) in cloud.chunks.iter().filter(|_| cloud.compression.is_layered()) {
            let extent =
                cloud.compression.layered_extent(&bytes[..cloud.compression.layered_head_length()]).unwrap();
            assert_eq!((extent.points, extent.bytes), (u64::from(*points), bytes.len() as u64), "{name}");
        }
    }
}

#[test]
fn version_4_equals_its_uncompressed_twin() {
    let Some(folder) = corpus() else { return };
    let twin = fs::read(folder.join("pdrf7-v4-1.4.las")).unwrap();
    let (format, points, records) = point_data(&twin);
    let cloud = Cloud::read(&fs::read(folder.join("pdrf7-v4-1.4.laz")).unwrap());
    cloud.assert_decodes_to(&records[..points * format.record_length()], Fields::all(), "version 4");
}
