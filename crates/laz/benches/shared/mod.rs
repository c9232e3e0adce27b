//! The measurement that the native and WebAssembly benchmarks share.

#[path = "../../tests/common/mod.rs"]
mod common;

use std::hint::black_box;

use common::Cloud;
use laz::DecompressionSelection;
use swathe_laz::{Columns, Fields, RecordFormat};

/// Surveys in `../shared/corpus/points`, and the point format each is measured in.
const SURVEYS: [(&str, u8); 7] = [
    ("bcts_3.laz", 1),
    ("autzen_trim.laz", 3),
    ("bcts_3.laz", 6),
    ("las_with_several_extra_byte_bloc.laz", 8),
    ("test_semis_2023_0292_6833_LA93_IGN69.laz", 6),
    ("test_semis_2021_0382_6565_LA93_IGN69_cropped.laz", 7),
    ("lone-star.copc.laz", 6),
];

const RUNS: usize = 5;
/// Longer surveys are cut short, to keep the benchmark quick.
const MOST_POINTS: u32 = 400_000;
/// The points handed over in one call, as Swathe's reader does.
const POINTS_PER_CALL: u32 = 100_000;
/// The size of the chunks that Swathe writes.
const POINTS_PER_CHUNK: usize = 50_000;

/// Prints a Markdown table of million points a second, for the surveys whose name contains `filter`.
pub fn run(
    filter: &str,
    read: impl Fn(&str) -> Vec<u8>,
    milliseconds: impl Fn() -> f64,
    print: impl Fn(&str),
) {
    print("| Survey | Format | Task | Swathe | `laz` | Ratio |\n|---|--:|---|--:|--:|--:|");
    let gridding = Fields::XY | Fields::Z | Fields::CLASSIFICATION | Fields::FLAGS;
    let gridding_layers =
        DecompressionSelection::base().decompress_z().decompress_classification().decompress_flags();
    for (name, format) in SURVEYS.into_iter().filter(|(name, _)| name.contains(filter)) {
        let cloud = load(&read(name), format);
        let compare = |task: &str, ours: &dyn Fn(), theirs: &dyn Fn()| {
            let speed = |work: &dyn Fn()| {
                let start = milliseconds();
                work();
                cloud.points() as f64 / (milliseconds() - start) / 1e3
            };
            let (mut our_best, mut their_best) = (0.0, 0.0);
            for _ in 0..RUNS {
                our_best = speed(ours).max(our_best);
                their_best = speed(theirs).max(their_best);
            }
            let (survey, ratio) = (name.trim_end_matches(".laz"), our_best / their_best);
            print(&format!(
                "| {survey:.15} | {format} | {task} | {our_best:.1} | {their_best:.1} | {ratio:.1} |"
            ));
        };
        let decodings = [
            ("decode x, y, z, class, flags", gridding, gridding_layers),
            ("decode all", Fields::all(), DecompressionSelection::all()),
        ];
        for (task, fields, layers) in decodings {
            compare(task, &|| decode_ours(&cloud, fields), &|| decode_theirs(&cloud, layers));
        }
        let (records, format) = (cloud.oracle(), cloud.format());
        let chunks = || records.chunks(POINTS_PER_CHUNK * format.record_length());
        compare("encode", &|| drop(black_box(Cloud::encode(format, chunks()))), &|| {
            black_box(Cloud::write(format, common::written_version(format), chunks()));
        });
    }
}

fn decode_ours(cloud: &Cloud, fields: Fields) {
    let mut columns = Columns::default();
    let mut chunks = &cloud.chunk_bytes()[..];
    while !chunks.is_empty() {
        let count = chunks_to_reach(POINTS_PER_CALL, chunks.iter().map(|chunk| chunk.points));
        columns.clear();
        cloud.compression.decode(chunks.split_off(..count).unwrap(), fields, &mut columns).unwrap();
        black_box(&columns);
    }
}

/// The `laz` crate stops at records: it is not charged for turning them into columns.
fn decode_theirs(cloud: &Cloud, layers: DecompressionSelection) {
    let mut records = Vec::new();
    for chunk in cloud.chunk_bytes() {
        cloud.oracle_chunk(chunk, layers, &mut records);
        black_box(&records);
    }
}

fn chunks_to_reach(points: u32, sizes: impl Iterator<Item = u32>) -> usize {
    let mut total = 0;
    sizes
        .take_while(|size| {
            total += size;
            total - size < points
        })
        .count()
}

fn load(file: &[u8], format: u8) -> Cloud {
    let mut cloud = Cloud::read(file);
    cloud.chunks.truncate(chunks_to_reach(MOST_POINTS, cloud.chunks.iter().map(|chunk| chunk.1)));
    if cloud.format().point_format() != format {
        let records: Vec<u8> = cloud.oracle().chunks(28).flat_map(format_1_to_6).collect();
        cloud = Cloud::write(RecordFormat::new(6, 30).unwrap(), 3, records.chunks(30 * POINTS_PER_CHUNK));
    }
    cloud.assert_decodes_to(&cloud.oracle(), Fields::all(), "benchmark");
    cloud
}

fn format_1_to_6(old: &[u8]) -> Vec<u8> {
    let (bits, class) = (old[14], old[15]);
    let middle = [bits & 7 | (bits & 0x38) << 1, bits & 0xC0 | class >> 5, class & 31, old[17]];
    let scan_angle = (f64::from(old[16].cast_signed()) / 0.006).round() as i16;
    [&old[..14], &middle, &scan_angle.to_le_bytes(), &old[18..]].concat()
}
