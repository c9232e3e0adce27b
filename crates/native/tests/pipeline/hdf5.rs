//! Public HDF5, BAG and NetCDF files, against the answers of h5py and GDAL.

use std::{collections::HashMap, fs};

use futures::{TryStreamExt, executor::block_on};
use serde_json::{Value, json};
use swathe_core::File;
use swathe_fixtures::counting_netcdf;
use swathe_formats::{Bytes, Piece, Query, Span, hdf5};
use swathe_native::{ErrorCode, Job};

use crate::{counted::Counted, support::*};

type Columns = HashMap<String, Vec<f64>>;

#[track_caller]
fn assert_near(got: f64, want: &Value, name: &str) {
    let want = want.as_f64().unwrap();
    assert!((got - want).abs() <= 1e-6 + 1e-12 * want.abs(), "{name}: {got} is not {want}");
}

fn assert_set(points: &Columns, want: &Value, name: &str) {
    for (axis, values) in ["x", "y", "z"].map(|axis| &points[axis]).into_iter().enumerate() {
        assert_eq!(json!(values.len()), want["count"], "{name}");
        assert_eq!(
            json!(swathe_core::min_max(values)),
            json!([want["bounds"][2 * axis], want["bounds"][2 * axis + 1]])
        );
        assert_near(values.iter().sum(), &want["sum_xyz"][axis], name);
    }
}

fn assert_values(values: &[f64], want: &Value, [scale, offset]: [f64; 2], name: &str) {
    assert_eq!(json!(values.len()), want["valid"], "{name}");
    let ([min, max], mean) = (swathe_core::min_max(values), values.iter().sum::<f64>() / values.len() as f64);
    for (got, key) in [(min, "min"), (max, "max"), (mean, "mean")] {
        assert_near((got - offset) / scale, &want[key], name);
    }
}

/// The files on disk, by name.
fn local_files() -> HashMap<String, Vec<u8>> {
    let all = ["hdf5_points", "bag", "netcdf4"].into_iter().flat_map(corpus);
    all.filter_map(|(name, location, _)| Some((name, fs::read(location).ok()?))).collect()
}

fn pieces(file: &dyn File, query: &Query) -> Vec<Piece> {
    let reader = block_on(hdf5::open(file, hdf5::Hdf5Args::default(), None)).unwrap();
    block_on(reader.pieces(file, query).try_collect()).unwrap()
}

#[test]
fn every_file_of_points_gives_its_answers() {
    for (name, location, want) in corpus("hdf5_points") {
        let job = Job::read([location]);
        for set in want["sets"].as_array().unwrap() {
            let paths = ["x", "y", "z"].into_iter().zip(set["datasets"].as_array().unwrap());
            let named = paths.fold(job.clone(), |job, (axis, path)| job.option(axis, path.clone()));
            assert_set(&columns(&named).unwrap(), set, &name);
        }
        let (points, want) = (columns(&job).unwrap(), &want["sets"]);
        assert_set(&points, &want[0], &name);
        for (level, count) in want[0]["land_confidence"].as_object().into_iter().flatten() {
            let is_level = |value: &&f64| value.to_string() == *level;
            assert_eq!(json!(points["confidence"].iter().filter(is_level).count()), *count);
            assert_eq!(
                json!(scan(&job.clone().option("confidence_levels", level.as_str())).unwrap().count),
                *count
            );
        }
        if name.contains("atl") {
            assert!(points["beam"].iter().all(|&beam| beam == 2.0));
            assert_warns(&scan(&job).unwrap().warnings, "gt1l, gt2l, gt2r, gt3l, gt3r");
        }
        if name.contains("atl08") {
            let finer = job.option("z", "land_segments/terrain/h_te_best_fit_20m");
            assert_set(&columns(&finer).unwrap(), &want[1], &name);
        }
    }
}

#[test]
fn every_grid_gives_its_answers() {
    for (name, location, want) in ["bag", "netcdf4"].into_iter().flat_map(corpus) {
        let job = Job::read([location]);
        let named = want["options"]
            .get("variable")
            .map_or(job.clone(), |it| job.clone().option("variable", it.clone()));
        let got = json!(raster_info(&named, true).unwrap());
        for key in ["size", "bands", "dtype", "nodata", "scale", "offset"] {
            assert_eq!(got[key], want[key], "{name}: {key}");
        }
        // GDAL finds no code for that file's unnamed NAD83 / UTM zone 19N.
        let epsg = if name.contains("sample-2.0.1") { &json!(26919) } else { &want["epsg"] };
        assert_eq!(got["epsg"], *epsg, "{name}");
        let place: [f64; 6] = serde_json::from_value(got["geotransform"].clone()).unwrap();
        (0..6).for_each(|at| assert_near(place[at], &want["geotransform"][at], &name));
        let packing @ [scale, offset] = ["scale", "offset"].map(|key| want[key].as_f64().unwrap());
        assert_eq!(got["band_stats"][0]["valid"], want["band1"]["valid"], "{name}");
        for key in ["min", "max", "mean"] {
            assert_near(
                (got["band_stats"][0][key].as_f64().unwrap() - offset) / scale,
                &want["band1"][key],
                &name,
            );
        }

        let cells = columns(&job.clone().option("mode", "LOW_RES_GRID")).unwrap();
        assert_values(&cells["z"], &want["band1"], packing, &name);
        assert_eq!(cells.contains_key("u"), want["kind"] == "bag");
        for probe in want["probes"].as_array().unwrap() {
            let [column, row] = [0, 1].map(|at| probe[at].as_f64().unwrap());
            let is_probed = |(x, y): (&f64, &f64)| {
                ((x - place[0]) / place[1]).floor() == column && ((y - place[3]) / place[5]).floor() == row
            };
            let at = cells["x"].iter().zip(&cells["y"]).position(is_probed).unwrap();
            assert_near((cells["z"][at] - offset) / scale, &probe[2], &name);
        }
        if let Some(want) = want.get("refinements") {
            assert_values(&columns(&job).unwrap()["z"], want, packing, &name);
        }
    }
}

#[test]
fn a_file_is_planned_in_few_reads() {
    for (name, bytes) in local_files() {
        let file = Counted::new(bytes);
        pieces(&file, &Query::default());
        assert!(file.reads.get() <= 16, "{name} took {} reads", file.reads.get());
    }
}

#[test]
fn spans_and_columns_choose_the_bytes_that_are_read() {
    let file = counting_netcdf(200_000);
    let spans: Vec<Span> = pieces(&file, &Query::default()).iter().map(|piece| piece.span.unwrap()).collect();
    assert_eq!((spans.len(), spans[0].start, spans[3].end), (4, 0, 200_000));
    let query =
        Query { spans: Some(vec![spans[1], spans[3]]), columns: Some(vec!["x".into()]), ..Query::default() };
    let chosen = pieces(&file, &query);
    assert_eq!(chosen.iter().map(|piece| piece.span).collect::<Option<_>>(), query.spans);
    for Piece { bytes, span, .. } in chosen {
        let (Bytes::Ranges(ranges), Some(span)) = (bytes, span) else { panic!() };
        let want: Vec<_> = (span.start..span.end).flat_map(|index| (index as f64).to_be_bytes()).collect();
        assert!(block_on((&file as &dyn File).gather(&ranges)).unwrap() == want);
    }
}

#[test]
fn other_formats_and_short_files_are_named() {
    let folder = Folder::new();
    let open = |bytes: &[u8]| run(&Job::read([folder.write("a.h5", bytes)]));
    assert_fails(open(b"\x0e\x03\x13\x01...."), ErrorCode::Unsupported, &["a.h5", "HDF4"]);
    assert_fails(open(b"<html>Sign in</html>"), ErrorCode::Unsupported, &["not an HDF5"]);
    for bytes in local_files().into_values().chain([counting_netcdf(9)]) {
        assert_fails(open(&bytes[..bytes.len() - 1]), ErrorCode::Damaged, &["cut short"]);
    }
}
