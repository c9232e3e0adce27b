//! `.inf` files, and skipping what a region does not need.

use std::fs;

use serde_json::{Value, json};
use swathe_fixtures::{Las, Server, ground, patch};
use swathe_native::{ErrorCode, Job, PassedOver, Swathe};

use crate::support::*;

/// Rows of a thousand points a metre apart, from x = `west` and y = 5000.
fn rows(west: f64, rows: u32) -> Las {
    let mut random = fastrand::Rng::with_seed(1);
    let points = (0..1000 * rows).map(|step| {
        [west + f64::from(step % 1000), 5000.0 + f64::from(step / 1000), f64::from(random.u8(..))]
    });
    Las::new(1, ground(&points.collect::<Vec<_>>()))
}

fn job(path: impl Into<String>) -> Job {
    Job::read([path]).option("sidecars", "beside")
}

fn stored(path: &str) -> Value {
    serde_json::from_slice(&fs::read(format!("{path}.inf")).unwrap()).unwrap()
}

#[test]
fn a_sidecar_describes_the_whole_file_whatever_the_run_kept() {
    let folder = Folder::new();
    let points = ground(&[[1000.0, 5000.0, 3.0], [1004.0, 5002.0, -1.0]]);
    let path = folder.write("a.las", Las::new(1, points).projected(32610).bytes());
    run(&job(&path).option("region", "999/1001/4999/5001")).unwrap();
    let got = stored(&path);
    assert_eq!(
        json!(["swathe", "numpts", "bounds", "crs", "minmax", "wkt"].map(|key| &got[key])),
        json!([1, 2, [1000.0, 1004.0, 5000.0, 5002.0, -1.0, 3.0], "EPSG:32610", null, null])
    );

    let path = folder.write("b.las", Las::new(1, ground(&[[10.0, 50.0, 3.0], [11.0, 52.0, 4.0]])).bytes());
    run(&job(&path).option("src_srs", 4326)).unwrap();
    assert_eq!(stored(&path)["minmax"], json!([10.0, 11.0, 50.0, 52.0, 3.0, 4.0]));
    assert_eq!(stored(&path)["wkt"], "POLYGON ((10 52, 11 52, 11 50, 10 50, 10 52))");
}

#[test]
fn regions_give_the_same_points_with_sidecars_as_without() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(2));
    folder.write("a.laz", rows(1000.0, 350).compressed(30_000).bytes());
    folder.write("b.las", rows(3000.0, 250).bytes());
    let all = job(folder.path("")).option("columns", json!(["x", "y"]));
    assert_eq!(Swathe::default().index(&all, &mut ()).unwrap().built, 2);
    assert_eq!(Swathe::default().index(&all, &mut ()).unwrap().built, 0);
    for _ in 0..8 {
        // Whole numbers put points on the region's edges, and multiples of ten on the chunks'.
        let (west, south) = (random.u32(1000..1999), 4999 + 10 * random.u32(1..25));
        let job = all.clone().option("region", json!([west, west + random.u32(1..2500), south, south + 1]));
        assert!(columns(&job).unwrap() == columns(&job.clone().option("sidecars", "off")).unwrap());
        assert!(run(&job).unwrap().points_read <= 380_000);
    }
    let summary = run(&all.clone().option("region", "3000/3009/5000/5000.5")).unwrap();
    assert_eq!((summary.files, summary.passed_over.on_sidecar), (1, 1));
    assert_eq!((summary.points_read, summary.points_used), (100_000, 10));
    let missed = run(&all.option("region", "9000/9001/5000/5001"));
    assert_fails(missed, ErrorCode::NoData, &["9000/9001/5000/5001", "1000/3999/5000/5349"]);
}

#[test]
fn a_stale_sidecar_is_rebuilt_even_if_the_size_and_time_were_kept() {
    let folder = Folder::new();
    let path = folder.write("a.las", rows(1000.0, 1).bytes());
    run(&job(&path)).unwrap();
    let time = fs::metadata(&path).unwrap().modified().unwrap();
    folder.write("a.las", rows(7000.0, 1).bytes());
    fs::File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
    assert_eq!(run(&job(&path).option("region", "7000/7004/0/9000")).unwrap().points_used, 5);
    assert_eq!(stored(&path)["bounds"][0], 7000.0);
}

#[test]
fn a_failed_read_leaves_no_sidecar() {
    let folder = Folder::new();
    let mut bytes = rows(1000.0, 120).compressed(50_000).bytes();
    let middle = bytes.len() / 2;
    bytes[middle..middle + 500].fill(0x55);
    assert!(run(&job(folder.write("a.laz", bytes))).is_err());
    assert_eq!(folder.names(), ["a.laz"]);
}

#[test]
fn a_large_file_is_skipped_on_its_header_only_if_a_sample_agrees() {
    let folder = Folder::new();
    folder.write("a.las", rows(9000.0, 1).bytes());
    let mut large = rows(1000.0, 1001).bytes();
    folder.write("b.las", &large);
    let job = Job::read([folder.path("")]).option("region", "9000/9000.5/5000/7000");
    let summary = run(&job).unwrap();
    assert_eq!(
        (summary.points_read, summary.passed_over),
        (1000, PassedOver { on_header: 1, ..PassedOver::default() })
    );

    // An offset of 8000 moves the points into the region, and leaves the bounds behind.
    let offset = f64::from_le_bytes(large[155..163].try_into().unwrap());
    patch(&mut large, 155, &(offset + 8000.0).to_le_bytes());
    folder.write("b.las", &large);
    assert_eq!(run(&job).unwrap().points_used, 1002);
}

#[test]
fn a_hundredth_of_an_indexed_laz_takes_under_a_twentieth_of_its_bytes() {
    let folder = Folder::new();
    let path = folder.write("a.laz", rows(1000.0, 5000).compressed(50_000).bytes());
    run(&job(&path)).unwrap();
    let server = Server::honest(folder.path(""));
    let summary = run(&job(format!("{}/a.laz", server.url)).option("region", "0/9000/7020/7069")).unwrap();
    assert_eq!(summary.points_used, 50_000);
    let (bytes, size) = (server.take_bytes(), fs::metadata(path).unwrap().len());
    assert!(bytes < size / 20, "{bytes} of {size}");
}

#[test]
fn one_that_a_power_cut_left_blank_is_rebuilt() {
    let folder = Folder::new();
    let path = folder.write("a.las", rows(1000.0, 1).bytes());
    for blank in [0, 300] {
        folder.write("a.las.inf", vec![0; blank]);
        run(&job(&path)).unwrap();
        assert_eq!(stored(&path)["numpts"], 1000);
    }
}

#[cfg(unix)]
#[test]
fn an_edit_in_the_middle_shows_though_the_size_and_time_were_kept() {
    let folder = Folder::new();
    let text = |x: u32| format!("{0}{x} 5000 1\n{0}", "1000 5000 1\n".repeat(2000));
    let path = folder.write("a.xyz", text(1001));
    run(&job(&path)).unwrap();
    let time = fs::metadata(&path).unwrap().modified().unwrap();
    folder.write("a.xyz", text(7000));
    fs::File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
    assert_eq!(run(&job(&path).option("region", "6999/7001/0/9000")).unwrap().points_used, 1);
}

#[test]
fn a_file_that_is_skipped_on_its_sidecar_still_reports_what_it_lost() {
    let folder = Folder::new();
    folder.write("a.xyz", format!("{0}7000 5000 ?\n{0}", "1000 5000 1\n".repeat(50)));
    folder.write("b.xyz", "7000 5000 1\n");
    let job = job(folder.path("")).option("recover", true).option("region", "6999/7001/0/9000");
    let skipped = || {
        let summary = run(&job).unwrap();
        assert_warns(&summary.warnings, "skipped 1 line");
        summary.passed_over.on_sidecar
    };
    assert_eq!([skipped(), skipped()], [0, 1]);

    // The first sidecars had neither key.
    let mut first = stored(&folder.path("a.xyz"));
    first.as_object_mut().unwrap().remove("losses");
    first["file"].as_object_mut().unwrap().remove("changed");
    folder.write("a.xyz.inf", first.to_string());
    assert_eq!([skipped(), skipped()], [0, 1]);
}

#[test]
fn a_sidecar_without_the_later_keys_is_still_used() {
    let folder = Folder::new();
    let path = folder.write("a.las", rows(1000.0, 1).bytes());
    folder.write("b.las", rows(7000.0, 1).bytes());
    run(&job(&path)).unwrap();
    let mut first = stored(&path);
    first.as_object_mut().unwrap().remove("losses");
    first["file"].as_object_mut().unwrap().remove("changed");
    folder.write("a.las.inf", first.to_string());
    let summary = run(&job(folder.path("")).option("region", "7000/7004/0/9000")).unwrap();
    assert_eq!(summary.passed_over.on_sidecar, 1);
}
