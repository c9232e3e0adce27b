//! GeoTIFF as windows, statistics and points. `tests/oracles/test_geotiff.py` has the files that GDAL makes.

use futures::{TryStreamExt, executor::block_on};
use serde_json::{Value, json};
use swathe_core::File;
use swathe_fixtures::Tiff;
use swathe_formats::{Bytes, Query, geotiff};
use swathe_native::{ErrorCode, Job, RasterWindow, Result, Swathe};
use tiff::encoder::compression::{CompressionAlgorithm, Deflate, DeflateLevel};

use crate::{counted::Counted, support::*};

fn job(folder: &Folder, tiff: &Tiff) -> Job {
    Job::read([folder.write("cells.tif", tiff.bytes())])
}

fn ramp(column: u32, row: u32) -> f32 {
    (column + 4096 * row) as f32
}

fn deflated(mut tiff: Tiff) -> Tiff {
    for block in &mut tiff.blocks {
        let cells = std::mem::take(block);
        Deflate::with_level(DeflateLevel::Fast).write_to(block, &cells).unwrap();
    }
    tiff.integers(259, &[8])
}

fn windows(job: &Job) -> Result<Vec<RasterWindow>> {
    let mut windows = Vec::new();
    Swathe::default().read_raster(job, |window| {
        windows.push(window);
        Ok(())
    })?;
    Ok(windows)
}

fn stats(job: &Job) -> Result<Value> {
    Ok(json!(raster_info(job, true)?.band_stats.unwrap()[0]))
}

/// Checks that the windows hold a [`ramp`], and counts their cells.
fn ramp_cells(job: &Job) -> usize {
    let check = |RasterWindow { origin, bands }: RasterWindow| {
        let [left, top] = origin.first;
        assert_eq!(
            origin.geotransform.unwrap(),
            [5e5 + f64::from(left), 1.0, 0.0, 5e6 - f64::from(top), 0.0, -1.0]
        );
        let cells = bands[0].to_array();
        assert!(
            cells
                .indexed_iter()
                .all(|((row, column), &cell)| cell as f32 == ramp(left + column as u32, top + row as u32))
        );
        cells.len()
    };
    windows(job).unwrap().into_iter().map(check).sum()
}

#[test]
fn every_geotiff_gives_its_answers() {
    for (name, location, want) in corpus("geotiff") {
        let job = Job::read([location]);
        let got = json!(raster_info(&job, true).unwrap());
        for key in ["size", "bands", "dtype", "geotransform", "epsg", "nodata", "scale", "offset"] {
            assert_eq!(got[key], want[key], "{name}: {key}");
        }
        let slack = if want["tiff"]["compression"] == "jpeg" { 2.0 } else { 0.0 };
        let [scale, offset] = ["scale", "offset"].map(|key| want[key].as_f64().unwrap());
        assert_eq!(got["band_stats"][0]["valid"], want["band1"]["valid"], "{name}");
        for key in ["min", "max", "mean"] {
            match (
                got["band_stats"][0][key].as_f64(),
                want["band1"][key].as_f64().map(|stored| stored * scale + offset),
            ) {
                (Some(got), Some(want)) => {
                    assert!((got - want).abs() <= 1e-11 * want.abs() + slack / 20.0, "{name}: {key} {got}")
                }
                (got, want) => assert_eq!(got, want, "{name}: {key}"),
            }
        }
        for probe in want["probes"].as_array().unwrap() {
            let cell = windows(&job.clone().option("window", json!([probe[0], probe[1], 1, 1]))).unwrap();
            assert!(
                (cell[0].bands[0].values.to_f64()[0] - probe[2].as_f64().unwrap()).abs() <= slack,
                "{name}: {probe}"
            );
        }
        match run(&job) {
            points if want["geotransform"].is_null() => {
                assert_fails(points, ErrorCode::Crs, &["no geotransform"])
            }
            points => assert_eq!(points.unwrap().points_used, want["band1"]["valid"], "{name}"),
        }
    }
}

#[test]
fn any_window_of_any_layout_holds_its_cells() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    for _ in 0..60 {
        let size = [random.u32(1..200), random.u32(1..200)];
        let mut tiff = match random.bool() {
            true => Tiff::floats(size, [16 * random.u32(1..5), 16 * random.u32(1..5)], ramp),
            false => Tiff::floats(size, [size[0], random.u32(1..300)], ramp).in_strips(),
        };
        tiff = if random.bool() { deflated(tiff) } else { tiff };
        let [left, top] = size.map(|side| random.u32(..side));
        let [width, height] = [random.u32(1..=size[0] - left), random.u32(1..=size[1] - top)];
        let job = job(&folder, &tiff).option("window", json!([left, top, width, height]));
        assert_eq!(ramp_cells(&job), (width * height) as usize);
    }
}

#[test]
fn one_huge_strip_is_read_in_small_pieces_and_checked() {
    let (folder, size) = (Folder::new(), [2100, 2100]);
    let mut tiff = deflated(Tiff::floats(size, size, ramp).in_strips());
    let bytes = tiff.bytes();
    let reader = block_on(geotiff::open(&bytes, Default::default())).unwrap();
    let largest = |most: usize, piece: swathe_formats::Piece| {
        let Bytes::Ready(rows) = piece.bytes else { panic!("the piece is still compressed") };
        std::future::ready(Ok(most.max(rows.len())))
    };
    assert!(block_on(reader.pieces(&bytes, &Query::default()).try_fold(0, largest)).unwrap() <= 1 << 20);
    assert_eq!(ramp_cells(&job(&folder, &tiff).option("window", json!([7, 1500, 100, 600]))), 60_000);

    *tiff.blocks[0].last_mut().unwrap() ^= 1;
    assert_fails(stats(&job(&folder, &tiff)), ErrorCode::Damaged, &["DEFLATE block"]);
}

#[test]
fn a_hundredth_of_the_cells_takes_under_a_twentieth_of_the_file() {
    let counted = Counted::new(Tiff::floats([2560; 2], [128; 2], ramp).bytes());
    let file: &dyn File = &counted;
    let reader = block_on(geotiff::open(file, Default::default())).unwrap();
    let query = Query {
        region: Some(vec![[501_000.0, 501_256.0, 4_998_744.0, 4_999_000.0].into()]),
        ..Query::default()
    };
    let (decoder, mut points) = (reader.decoder(&["x", "y", "z"].map(String::from)).unwrap(), 0);
    for piece in block_on(reader.pieces(file, &query).try_collect::<Vec<_>>()).unwrap() {
        let Bytes::Ranges(ranges) = piece.bytes else { panic!("the piece is not in the file") };
        points +=
            swathe_sources::readers::decode(&decoder, &piece.detail, block_on(file.gather(&ranges)).unwrap())
                .unwrap()
                .chunk
                .length;
    }
    assert_eq!(points, 256 * 256);
    assert!(counted.bytes.get() < file.size() / 20, "{} of {}", counted.bytes.get(), file.size());
}

#[test]
fn cells_to_points_and_back_change_nothing() {
    let folder = Folder::new();
    let tiff = Tiff::floats([3, 3], [16, 16], |column, row| (1 + column + 3 * row) as f32);
    let tiff = tiff.doubles(33922, &[0.0, 0.0, 0.0, 499_999.5, 5_000_000.5, 0.0]);
    let job = job(&folder, &tiff).option("region", "499999.5/500002.5/4999997.5/5000000.5");
    let points = columns(&job).unwrap();
    assert_eq!([points["x"][0], points["y"][0], points["z"][0]], [500_000.0, 5_000_000.0, 1.0]);
    let dem = folder.grid(&job, json!({ "inc": 1 })).unwrap();
    assert_eq!((dem.size, dem.corner), ([3, 3], [499_999.5, 5_000_000.5]));
    assert_eq!(dem.bands[0], [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]);
}

#[test]
fn a_matrix_or_a_world_file_places_the_cells() {
    let folder = Folder::new();
    let unplaced = Tiff::floats([2, 1], [16, 16], ramp).without(33550).without(33922);
    let matrix = [4.0, 3.0, 0.0, 100.0, 3.0, -4.0, 0.0, 200.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0];
    let points = columns(&job(&folder, &unplaced.clone().doubles(34264, &matrix))).unwrap();
    assert_eq!((&points["x"][..], &points["y"][..]), (&[103.5, 107.5][..], &[199.5, 202.5][..]));

    let job = job(&folder, &unplaced);
    assert_fails(
        stats(&job.clone().option("region", "1000/2000/1000/2000")),
        ErrorCode::Crs,
        &["no geotransform"],
    );
    folder.write("cells.tfw", "4\r\n3\r\n3\r\n-4\r\n103.5\r\n199.5\r\n");
    assert_eq!(columns(&job).unwrap(), points);
}

#[test]
fn sparse_tiles_are_nodata_or_else_zero() {
    let (folder, mut tiff) = (Folder::new(), Tiff::floats([32, 16], [16, 16], |_, _| 4.0));
    tiff.blocks[0].clear();
    assert_eq!(
        stats(&job(&folder, &tiff)).unwrap(),
        json!({ "valid": 512, "min": 0.0, "max": 4.0, "mean": 2.0 })
    );
    let tiff = tiff.text(42113, "255");
    assert_eq!(
        stats(&job(&folder, &tiff)).unwrap(),
        json!({ "valid": 256, "min": 4.0, "max": 4.0, "mean": 4.0 })
    );
}

#[test]
fn statistics_skip_empty_cells_and_follow_the_scale() {
    let folder = Folder::new();
    let row = |cells: [f32; 4]| Tiff::floats([4, 1], [16, 16], move |column, _| cells[column as usize]);
    // The tag has too few digits to equal the cell.
    let huge = row([3e38, 3e38, f32::NAN, f32::MIN]).text(42113, "-3.40282e+38");
    let got = stats(&job(&folder, &huge)).unwrap();
    assert_eq!((&got["valid"], &got["mean"]), (&json!(2), &json!(f64::from(3e38_f32))));

    let items = r#"<Item name="SCALE" sample="0" role="scale">-2</Item><Item name="OFFSET" sample="0" role="offset">10</Item>"#;
    let scaled = row([1.0, 0.1, 2.0, 6.0])
        .text(42113, "0.1")
        .text(42112, &format!("<GDALMetadata>{items}</GDALMetadata>"));
    let job = job(&folder, &scaled);
    assert_eq!(stats(&job).unwrap(), json!({ "valid": 3, "min": -2.0, "max": 8.0, "mean": 4.0 }));
    assert_eq!(columns(&job).unwrap()["z"], [8.0, 6.0, -2.0]);
}

#[test]
fn a_region_takes_the_same_cells_as_statistics_and_as_points() {
    let folder = Folder::new();
    let job = job(&folder, &Tiff::floats([300, 300], [64, 64], ramp));
    let projected = job.clone().option("region", "500010.6/500020.4/4999979.4/4999990.6");
    assert_eq!(stats(&projected).unwrap()["valid"], 9 * 12);
    assert_eq!(ramp_cells(&projected), 11 * 12);
    for job in [projected, job.clone().option("region", "-122.9995/-122.998/45.152/45.153")] {
        let (got, z) = (stats(&job).unwrap(), columns(&job).unwrap().remove("z").unwrap());
        assert_eq!(got["valid"], z.len());
        assert!((got["mean"].as_f64().unwrap() - z.iter().sum::<f64>() / z.len() as f64).abs() < 1e-6);
    }
    let elsewhere = job.option("region", "1000/2000/1000/2000");
    assert_fails(stats(&elsewhere), ErrorCode::NoData, &["1000/2000", "500000/500300"]);
}

#[test]
fn several_rasters_are_measured_together_less_those_that_fail() {
    let folder = Folder::new();
    let flat = |width, value| deflated(Tiff::floats([width, 1024], [512, 512], move |_, _| value));
    let mut broken = flat(512, 100.0);
    broken.blocks[1].truncate(50);
    let files = [("a.tif", flat(1, 1.0)), ("b.tif", broken), ("c.tif", flat(3, 5.0))];
    let job = Job::read(files.map(|(name, tiff)| folder.write(name, tiff.bytes())));
    assert_fails(stats(&job), ErrorCode::Damaged, &["b.tif", "column 0, row 512"]);
    let got = raster_info(&job.option("ignoreFailures", true), true).unwrap();
    assert_eq!((got.files, got.skipped.len(), got.size, got.dtype), (2, 1, None, Some("float32")));
    assert_eq!(json!(got.band_stats), json!([{ "valid": 4096, "min": 1.0, "max": 5.0, "mean": 4.0 }]));
}

#[test]
fn what_cannot_be_read_is_named() {
    let (folder, tiff) = (Folder::new(), Tiff::floats([4, 4], [16, 16], ramp));
    for (tag, value, code, phrase) in [
        (259, 34712, ErrorCode::Unsupported, "JPEG 2000"),
        (259, 7, ErrorCode::Unsupported, "JPEG with 32-bit"),
        (339, 6, ErrorCode::Unsupported, "complex"),
        (258, 24, ErrorCode::Unsupported, "24-bit floating"),
        (262, 6, ErrorCode::Unsupported, "YCbCr"),
        (256, 0, ErrorCode::Damaged, "0 by 4"),
        (257, 1 << 30, ErrorCode::Damaged, "lists 1"),
        (322, 1 << 30, ErrorCode::TooLarge, "limit"),
    ] {
        assert_fails(
            stats(&job(&folder, &tiff.clone().integers(tag, &[value]))),
            code,
            &["cells.tif", phrase],
        );
    }
    let endless = tiff.clone().doubles(33550, &[1.0, 1e308, 0.0]);
    assert_fails(stats(&job(&folder, &endless)), ErrorCode::Damaged, &["cells.tif", "infinitely"]);
    let job = job(&folder, &tiff);
    for (name, value, phrase) in
        [("bands", json!([2]), "has 1 band"), ("window", json!([2, 0, 3, 1]), "4 by 4")]
    {
        assert_fails(windows(&job.clone().option(name, value)), ErrorCode::InvalidArgument, &[phrase]);
    }
    assert_fails(
        windows(&Job::read(["../../examples/survey.laz"])),
        ErrorCode::InvalidArgument,
        &["holds points"],
    );
}
