//! Runs that do not fit in `memory`. The least of it, 96M, leaves 24 MiB for cells. `tests/bench/scale.py` measures peaks.

use std::{
    collections::HashMap,
    fs,
    io::{Seek, SeekFrom, Write},
};

use serde_json::json;
use swathe_fixtures::{Las, Tiff, ground};
use swathe_formats::cog::{CogWriter, Description, Samples};
use swathe_native::{ErrorCode, Job, Swathe};
use tiff::decoder::{Decoder, DecodingResult};

use crate::support::*;

const LEAST: &str = "96M";
/// Even counts, at 8 bytes a cell, take more than 24 MiB.
const SIZE: [u32; 2] = [2100, 1700];
const CORNER: [f64; 2] = [-777.0, 1333.0];

/// Two pieces of points in no order. Half are crowded into one corner, so that many cells are in every piece.
fn scattered(seed: u64) -> Vec<[f64; 3]> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut point = |index: u32| {
        let [east, south] =
            SIZE.map(|side| random.u32(..=100 * if index.is_multiple_of(2) { side } else { 90 }));
        let [east, south, z] = [east, south, random.u32(..1 << 20)].map(|steps| f64::from(steps) / 100.0);
        [CORNER[0] + east, CORNER[1] - south, z]
    };
    let far = [CORNER[0] + f64::from(SIZE[0]), CORNER[1] - f64::from(SIZE[1])];
    let corners = [[CORNER[0], CORNER[1], 1.0], [far[0], far[1], 2.0], [far[0] - 0.5, far[1] + 0.5, 3.0]];
    (0..110_000).map(&mut point).chain(corners).collect()
}

fn surveys(folder: &Folder) -> Job {
    let mut job = folder.tiles(&[1, 2].map(|seed| Las::new(1, ground(&scattered(seed)))));
    job.inputs[1].args.insert("weight".into(), 0.3.into());
    job.option("outdir", folder.path("")).option("overwrite", true)
}

/// The grids are sized to take between 24 and 32 MiB. A larger one this sparse would be a journal in any memory.
#[track_caller]
fn assert_same_in_any_memory(folder: &Folder, job: &Job, outputs: &[&str]) {
    let [ample, least] = ["4G", LEAST].map(|memory| {
        run(&job.clone().option("memory", memory)).unwrap();
        outputs.iter().map(|name| fs::read(folder.path(name)).unwrap()).collect::<Vec<_>>()
    });
    assert!(ample == least, "{:?}", job.hooks);
}

#[test]
fn a_spilled_grid_counts_every_point_and_its_overviews_average_its_cells() {
    let (folder, [width, height]) = (Folder::new(), SIZE.map(|side| side as usize));
    let job = surveys(&folder).option("memory", LEAST);
    let summary = run(&job.pipe("grid:inc=1,mode=count,output=dem.tif", json!({}))).unwrap();
    let mut want = vec![0.0; width * height];
    for [x, y, _] in [1, 2].map(scattered).concat() {
        let [column, row] = [x - CORNER[0], CORNER[1] - y].map(|offset| (offset + 1e-6) as usize);
        let cell = &mut want[row.min(height - 1) * width + column.min(width - 1)];
        *cell += 1.0;
    }
    assert_eq!(summary.grid.unwrap().filled_cells, want.len() as u64);
    let mut width = width;
    for level in 0..5 {
        assert!(cells(&folder, "dem.tif", level) == want, "level {level}");
        let mut sums = vec![[0.0; 2]; width.div_ceil(2) * (want.len() / width).div_ceil(2)];
        for (at, &cell) in want.iter().enumerate() {
            let [sum, count] = &mut sums[at / width / 2 * width.div_ceil(2) + at % width / 2];
            (*sum, *count) = (*sum + f64::from(cell), *count + 1.0);
        }
        want = sums.iter().map(|&[sum, count]| (sum / count) as f32).collect();
        width = width.div_ceil(2);
    }
}

#[test]
fn memory_changes_no_byte_of_a_grid() {
    let folder = Folder::new();
    let job = surveys(&folder);
    for (arguments, region) in [
        ("inc=1.4,mode=min", None),
        ("inc=1.8,mode=stddev", Some("-700.3/1200/-300/1300")),
        ("inc=1.4,fill=4", None),
    ] {
        let job =
            job.clone().option("region", region).pipe(&format!("grid:output=dem.tif,{arguments}"), json!({}));
        assert_same_in_any_memory(&folder, &job, &["dem.tif"]);
    }
}

/// A state has the sums themselves, so it shows any change in the order of additions.
#[test]
fn memory_changes_no_bit_of_a_stack_that_skips_a_file_or_resumes() {
    let folder = Folder::new();
    let job = surveys(&folder);
    let stack = |job: &Job, resume: bool| {
        job.clone().pipe("multi_stack:res=3,output=dem.tif,state=sums", json!({ "resume": resume }))
    };
    assert_same_in_any_memory(&folder, &stack(&job, false), &["dem.tif", "sums"]);

    let whole = fs::read(folder.path("sums")).unwrap();
    let first = Job { inputs: job.inputs[..1].to_vec(), ..job.clone() };
    for step in [stack(&first, false), stack(&job, true)] {
        run(&step.option("memory", LEAST)).unwrap();
    }
    assert!(fs::read(folder.path("sums")).unwrap() == whole);

    let mut damaged = Las::new(1, ground(&scattered(3))).compressed(50_000).bytes();
    let end = damaged.len() - 100;
    damaged[end - 20_000..end].fill(0xff);
    let mut skipping = job.option("ignoreFailures", true);
    skipping.inputs.splice(1..1, Job::read([folder.write("damaged.laz", damaged)]).inputs);
    assert_same_in_any_memory(&folder, &stack(&skipping, false), &["dem.tif", "sums"]);
}

#[test]
fn thinning_keeps_the_first_of_the_lowest_in_cells_that_do_not_fit() {
    let folder = Folder::new();
    let flattened =
        |seed| scattered(seed).iter().map(|&[x, y, z]| [x, y, z.round() % 3.0]).collect::<Vec<_>>();
    let job = folder.tiles(&[1, 2].map(|seed| Las::new(1, ground(&flattened(seed)))));
    let (all, mut lowest) = (columns(&job).unwrap(), HashMap::new());
    for (row, ((x, y), &z)) in all["x"].iter().zip(&all["y"]).zip(&all["z"]).enumerate() {
        let held = lowest.entry([x + 1e-6, 1e-6 - y].map(|at| at.floor() as i64)).or_insert(row);
        *held = if z < all["z"][*held] { row } else { *held };
    }
    let mut rows: Vec<usize> = lowest.into_values().collect();
    rows.sort_unstable();
    let want: Vec<_> = rows.iter().map(|&row| all["x"][row]).collect();
    for ignore_failures in [false, true] {
        let job = job.clone().option("memory", LEAST).option("ignoreFailures", ignore_failures);
        assert!(columns(&job.pipe("block_thin:res=1", json!({}))).unwrap()["x"] == want);
    }
}

#[test]
fn a_fill_reads_further_ahead_than_fits() {
    let folder = Folder::new();
    let height = |x: u32, y: u32| if x / 4 == 300 && y < 1200 { f32::NAN } else { (x / 64 + y) as f32 };
    folder.write("in.tif", Tiff::floats([4200, 1300], [256, 256], height).bytes());
    let job = folder.words("@/in.tif --hook raster_fill:overwrite=true");
    assert_same_in_any_memory(&folder, &job, &["in_filled.tif"]);
}

#[test]
fn too_little_memory_is_refused_with_the_least_that_will_do() {
    let folder = Folder::new();
    let job = folder.job(Las::new(1, ground(&[[0.5; 3], [29_999.5, 299.5, 1.0]])).bytes());
    let job = job.option("outdir", folder.path("")).option("overwrite", true);
    assert_fails(run(&job.clone().option("memory", "20K")), ErrorCode::TooLarge, &["memory=96M"]);

    let job = job.pipe("grid:inc=1,fill=2,output=dem.tif", json!({}));
    let error = run(&job.clone().option("memory", LEAST)).unwrap_err().to_string();
    assert!(error.contains("rows of 30,000 cells") && folder.names() == ["tile.las"], "{error}");
    let least: u32 = error.split_once("memory=").unwrap().1.split('M').next().unwrap().parse().unwrap();
    let within = |mebibytes: u32| run(&job.clone().option("memory", format!("{mebibytes}M")));
    assert_fails(within(least - 1), ErrorCode::TooLarge, &[&format!("memory={least}M")]);
    within(least).unwrap();
}

#[test]
fn inputs_that_must_be_held_whole_are_refused_before_they_are_read() {
    let folder = Folder::new();
    (0..1100).for_each(|number| drop(folder.write(&format!("tiles/{number}.las"), "")));
    let job = Job::read([folder.path("tiles")]).option("memory", LEAST);
    assert_fails(run(&job), ErrorCode::TooLarge, &["1,100 files", "memory=98M"]);

    fs::File::create(folder.path("areas.geojson")).and_then(|file| file.set_len(100 << 20)).unwrap();
    let job = Job::read([folder.path("areas.geojson")]).option("url", "dem.tif").option("memory", LEAST);
    assert_fails(
        Swathe::default().zonal(&job, &mut ()),
        ErrorCode::TooLarge,
        &["areas.geojson", "memory=448M"],
    );

    let one_chunk = Las::new(1, ground(&vec![[0.5; 3]; 700_000])).compressed(700_000);
    let job = folder.job(one_chunk.bytes()).option("memory", LEAST);
    assert_fails(run(&job), ErrorCode::TooLarge, &["tile.las", "decoded whole", "memory=99M"]);
}

/// Only the directories and the last tile are written, so the file is sparse.
#[test]
fn the_largest_grid_is_a_bigtiff_whose_tiles_are_found_past_4_gib() {
    let samples = Samples::Floats { nodata: NODATA };
    let (size, bands) = ([1 << 16; 2], vec![("z".to_owned(), None)]);
    let description =
        Description { size, bands, geotransform: None, keys: None, samples, metadata: Vec::new() };
    let (mut writer, filler, mut bytes) = (CogWriter::new(description), vec![0; 50_000], Vec::new());
    for _ in 1..writer.tiles().len() {
        writer.append(&filler, &mut bytes);
        bytes.clear();
    }
    let (start, want) = (writer.length(), (0..1 << 16).map(|cell| cell as f32).collect::<Vec<_>>());
    assert!(start > 1 << 32);
    let tile = samples.compress_row(&want, 256, 0).unwrap().swap_remove(0).unwrap();
    writer.set_predicted(0, tile.is_predicted);
    writer.append(&tile.bytes, &mut bytes);

    let folder = Folder::new();
    let mut file = fs::File::create(folder.path("big.tif")).unwrap();
    file.write_all(&writer.head()).unwrap();
    file.seek(SeekFrom::Start(start)).and_then(|_| file.write_all(&bytes)).unwrap();
    let mut tiff = Decoder::new(fs::File::open(folder.path("big.tif")).unwrap()).unwrap();
    assert!(matches!(tiff.read_chunk(u16::MAX.into()).unwrap(), DecodingResult::F32(got) if got == want));
}

#[test]
fn a_grid_of_the_most_cells_has_its_corners_in_place() {
    let folder = Folder::new();
    let far = f64::from(1 << 16) - 0.5;
    let job =
        folder.job(Las::new(1, ground(&[[0.5, far, 1.0], [far, 0.5, 2.0]])).bytes()).option("memory", LEAST);
    let summary = run(&job.pipe("grid", json!({ "inc": 1, "output": folder.path("dem.tif") }))).unwrap();
    assert_eq!(summary.grid.unwrap().size, [1 << 16; 2]);
    let mut tiff = Decoder::new(fs::File::open(folder.path("dem.tif")).unwrap()).unwrap();
    for (at, want) in [(0, 1.0), (u16::MAX, 2.0)] {
        let DecodingResult::F32(tile) = tiff.read_chunk(at.into()).unwrap() else { panic!("not float32") };
        assert_eq!(tile[usize::from(at)], want);
    }
}

#[test]
fn a_mosaic_is_the_same_when_its_levels_spill() {
    let folder = Folder::new();
    let job = surveys(&folder).pipe("mosaic:inc=2,output=dem.tif", json!({}));
    assert_same_in_any_memory(&folder, &job.option("ignoreFailures", true), &["dem.tif"]);
}
