//! Records and chunks that are copied from LAZ to LAZ give what a full encoding would.

use std::{fs, io::Cursor};

use fastrand::Rng;
use laz::{LasZipDecompressor, LazVlr};
use serde_json::{Value, json};
use swathe_fixtures::{Las, Point, patch};
use swathe_native::{ErrorCode, Job};

use crate::{custom_hooks::on_points, support::*};

/// A LAZ file, as the `laz` crate reads it.
struct Written {
    /// The header from its point format on, which has the counts, the scales and the bounds.
    header: Vec<u8>,
    records: Vec<u8>,
    has_variable_chunks: bool,
}

fn number(bytes: &[u8], at: usize, length: usize) -> usize {
    bytes[at..at + length].iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn written(folder: &Folder, job: Job) -> Written {
    let job = job.pipe("write", json!({ "output": folder.path("out.laz"), "overwrite": true }));
    on_points(|_| Ok(())).run(&job, &mut ()).unwrap();
    let file = fs::read(folder.path("out.laz")).unwrap();
    let vlr = file.windows(14).position(|name| name == b"laszip encoded").unwrap() + 52;
    let vlr = LazVlr::from_buffer(&file[vlr..]).unwrap();
    let count = if file[25] == 4 { number(&file, 247, 8) } else { number(&file, 107, 4) };
    let (mut records, mut points) = (vec![0; count * number(&file, 105, 2)], Cursor::new(&file));
    points.set_position(number(&file, 96, 4) as u64);
    let has_variable_chunks = vlr.uses_variable_size_chunks();
    LasZipDecompressor::new(points, vlr).unwrap().decompress_many(&mut records).unwrap();
    Written { header: file[104..number(&file, 94, 2)].to_vec(), records, has_variable_chunks }
}

/// Points that run east, a centimetre apart, with a random bit in each byte after their coordinates.
fn strip(format: u8, count: usize, chunk_size: Option<u32>, seed: u64) -> Vec<u8> {
    let point =
        |at: usize| Point { at: [at as f64 / 100.0, (at % 70) as f64, (at % 13) as f64], class: 2, flags: 0 };
    let file =
        Las { extra_bytes: vec![0; 3], chunk_size, ..Las::new(format, (0..count).map(point).collect()) };
    file.projected(26910).bytes_with(|at, record| {
        let rng = &mut Rng::with_seed(seed << 32 | at as u64);
        record[12..].iter_mut().for_each(|byte| *byte ^= u8::from(rng.u8(..8) == 0) << rng.u8(..6));
    })
}

/// The same file, with its points `metres` further east by its offset alone.
fn moved(mut file: Vec<u8>, metres: f64) -> Vec<u8> {
    for at in [155, 179, 187] {
        let value = f64::from_le_bytes(*file[at..].first_chunk().unwrap()) + metres;
        patch(&mut file, at, &value.to_le_bytes());
    }
    file
}

#[test]
fn copying_changes_no_record_and_no_total() {
    let crop = json!({ "region": "30/1400/-1/200" });
    let soft = json!({ "min_z": 1, "soft": true });
    // The format, the points in a chunk of the input, a hook, and whether chunks of the output come to vary.
    let cases: [(u8, u32, &str, Value, bool); 8] = [
        (1, 50_000, "range-z", json!({ "min_z": -1 }), false),
        (3, 50_000, "spatial-crop", crop.clone(), false),
        (4, 50_000, "range-z", soft.clone(), false),
        (6, 50_000, "range-z", soft, true),
        (7, 26_000, "spatial-crop", crop, true),
        (8, 26_000, "drop-class", json!({ "classes": [3] }), false),
        (9, 26_000, "decimate", json!({ "step": 7 }), false),
        (10, 9_000, "range-z", json!({ "min_z": -1 }), false),
    ];
    for (seed, (format, chunk_size, hook, args, varies)) in (0..).zip(cases) {
        let (folder, rng) = (Folder::new(), &mut Rng::with_seed(seed));
        let counts = [rng.usize(53_000..56_000), rng.usize(50_000..51_000)];
        let job = |chunk_size, ending| {
            let files = [0, 1]
                .map(|index| moved(strip(format, counts[index], chunk_size, seed), 700.0 * index as f64));
            Job::read((0..).zip(files).map(|(index, file)| folder.write(&format!("{index}.{ending}"), file)))
        };
        let copied =
            job(Some(chunk_size), "laz").pipe(hook, args.clone()).option("ignoreFailures", seed == 4);
        let copied = written(&folder, copied);
        // After a custom hook, every record is packed from columns and every chunk is encoded.
        let plain = written(&folder, job(None, "las").pipe(hook, args).pipe("mine", json!({})));
        assert!(copied.records == plain.records && !plain.records.is_empty(), "format {format}");
        assert_eq!(copied.header, plain.header, "format {format}");
        assert_eq!(
            [copied.has_variable_chunks, plain.has_variable_chunks],
            [varies, false],
            "format {format}"
        );
    }
}

#[test]
fn operations_on_tiles_keep_the_layers_that_they_do_not_change() {
    let folder = Folder::new();
    let job = folder.job(strip(7, 26_000, Some(25_000), 1));
    let before = written(&folder, job.clone()).records;
    for (hook, args) in [("classify-noise", json!({ "method": "statistical" })), ("normalize", json!({}))] {
        let job = job.clone().pipe(hook, args);
        let (copied, plain) = (written(&folder, job.clone()), written(&folder, job.pipe("mine", json!({}))));
        assert!(copied.records == plain.records && copied.records != before, "{hook}");
        assert_eq!(copied.header, plain.header, "{hook}");
        // Only a chunk that was kept has other than 50,000 points.
        assert!(copied.has_variable_chunks && !plain.has_variable_chunks, "{hook}");
    }
}

#[test]
fn damage_in_a_layer_that_would_be_copied_fails_the_run() {
    let (folder, mut file) = (Folder::new(), strip(7, 30_000, Some(50_000), 1));
    // The chunk table follows the last layer, which is of extra bytes.
    let table = number(&file, number(&file, 96, 4), 8);
    file[table - 900..table - 800].fill(0x55);
    let job = folder.job(file);
    assert_eq!(columns(&job.clone().option("columns", json!(["z"]))).unwrap()["z"].len(), 30_000);
    assert_fails(folder.convert(&job, "out.laz", json!({})), ErrorCode::Damaged, &["tile.las", "corrupt"]);
}
