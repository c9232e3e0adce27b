//! Hooks from points to points, against arithmetic.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use swathe_fixtures::{Las, Point, Tiff, ground, patch, survey};
use swathe_native::{ErrorCode, Job};

use crate::support::*;

/// Point n is at n, n, n and has class n.
fn diagonal(folder: &Folder) -> Job {
    let point = |n: u8| Point { at: [n.into(); 3], class: n, flags: 0 };
    folder.job(Las::new(6, (0..14).map(point).collect()).bytes())
}

fn square(low: f64, high: f64) -> Value {
    json!([[low, low], [high, low], [high, high], [low, high], [low, low]])
}

#[test]
fn each_filter_keeps_what_it_says() {
    let folder = Folder::new();
    let job = diagonal(&folder);
    let shape = json!({ "type": "MultiPolygon", "coordinates": [[square(1.0, 6.0), square(2.0, 5.0)], [square(8.5, 9.5)]] });
    let vector = folder.write("zones.geojson", shape.to_string());
    for (hook, args, want) in [
        ("keep-class", json!({ "classes": "2/9" }), &[2, 9][..]),
        ("drop-class", json!({}), &[0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 13]),
        ("drop-class", json!({ "classes": [3], "invert": true }), &[3]),
        ("range-z", json!({ "min_z": 3, "max_z": 5 }), &[3, 4, 5]),
        ("range-z", json!({ "min_z": 2, "invert": true, "exclude_classes": 9 }), &[0, 1, 9]),
        ("spatial-crop", json!({ "region": "2/9/0/4" }), &[2, 3, 4]),
        ("vector_crop", json!({ "vector": vector }), &[1, 2, 5, 6, 9]),
        ("vector_crop", json!({ "vector": vector, "invert": true }), &[0, 3, 4, 7, 8, 10, 11, 12, 13]),
        ("decimate", json!({ "step": 5 }), &[0, 5, 10]),
        // As in a grid, a point on a corner is in the cell to its south-east.
        ("block_thin", json!({ "res": 4, "mode": "max" }), &[0, 3, 4, 7, 8, 11, 12, 13]),
    ] {
        let got = columns(&job.clone().pipe(hook, args.clone())).unwrap();
        assert_eq!(got["z"], want.iter().map(|&n| f64::from(n)).collect::<Vec<_>>(), "{hook} {args}");
    }
}

#[test]
fn a_soft_filter_flags_points_and_a_grid_leaves_them_out() {
    let folder = Folder::new();
    let job = folder.job(Las::new(1, ground(&[[0.5, 0.5, 1.0], [0.5, 0.5, 90.0]])).bytes());
    let job = job.pipe("range-z", json!({ "max_z": 50, "soft": true }));
    let (written, summary) = folder.convert(&job, "a.las", json!({})).unwrap();
    assert_eq!((&columns(&written).unwrap()["classification"], summary.flagged), (&vec![2.0, 7.0], 1));
    assert_eq!(folder.grid(&job, json!({ "inc": 1 })).unwrap().bands, [[1.0]]);
}

#[test]
fn polygons_in_degrees_clip_projected_points() {
    let folder = Folder::new();
    // 123° W is the zone's central meridian, at x = 500,000.
    let points = [[499_999.0, 4_900_000.0, 1.0], [500_001.0, 4_900_000.0, 2.0]];
    let job = folder.job(Las::new(1, ground(&points)).projected(32610).bytes());
    let kml = |ring: &str| {
        format!("<kml><Placemark><Polygon><coordinates>{ring}</coordinates></Polygon></Placemark></kml>")
    };
    let clip = |ring| job.clone().pipe("vector_crop", json!({ "vector": folder.write("a.kml", kml(ring)) }));
    let got = columns(&clip("-123,44 -122,44 -123,45")).unwrap();
    assert_eq!([&got["x"], &got["z"]], [&[500_001.0], &[2.0]]);
    assert_fails(
        columns(&clip("-121,44 -120,44 -121,45")),
        ErrorCode::NoData,
        &["-121/-120/44/45", "499999"],
    );
    assert_fails(columns(&clip("")), ErrorCode::InvalidRegion, &["a.kml", "no polygon"]);
    assert_fails(columns(&clip("<Polygon/>")), ErrorCode::Damaged, &["a.kml", "Polygon is inside"]);
}

#[test]
fn a_shapefile_polygon_has_its_hole() {
    let folder = Folder::new();
    let square = |a, b| [[a, a], [a, b], [b, b], [b, a], [a, a]];
    let file = swathe_fixtures::shapefile(&[&square(1.0, 6.0), &square(2.5, 4.5).map(|[x, y]| [y, x])]);
    let clip =
        |bytes| diagonal(&folder).pipe("vector_crop", json!({ "vector": folder.write("a.shp", bytes) }));
    assert_eq!(columns(&clip(&file[..])).unwrap()["z"], [1.0, 2.0, 5.0, 6.0]);
    assert_fails(columns(&clip(&file[..file.len() - 9])), ErrorCode::Damaged, &["a.shp", "cut short"]);
}

#[test]
fn thinning_sees_every_piece_of_every_source() {
    let folder = Folder::new();
    let job = folder.tiles(&[survey(400, 150), survey(301, 33)]);
    let all = columns(&job).unwrap();
    let mut lowest = BTreeMap::new();
    for (row, ((x, y), &z)) in all["x"].iter().zip(&all["y"]).zip(&all["z"]).enumerate() {
        let held = lowest.entry([x, y].map(|at| (at / 7.0).floor() as i64)).or_insert(row);
        *held = if z < all["z"][*held] { row } else { *held };
    }
    let mut rows: Vec<usize> = lowest.into_values().collect();
    rows.sort_unstable();
    let thinned = job.clone().pipe("block_thin", json!({ "res": 7 }));
    assert_eq!(columns(&thinned).unwrap()["x"], rows.iter().map(|&row| all["x"][row]).collect::<Vec<_>>());

    let twice = job.pipe("decimate", json!({ "step": 7 })).pipe("decimate", json!({ "step": 11 }));
    assert_eq!(columns(&twice).unwrap()["x"], all["x"].iter().copied().step_by(77).collect::<Vec<_>>());
}

#[test]
fn hooks_apply_in_their_order() {
    let folder = Folder::new();
    let (thin, crop) =
        (("block_thin", json!({ "res": 4 })), ("spatial-crop", json!({ "region": "2/9/2/9" })));
    let heights = |hooks: [&(&str, Value); 2]| {
        let job = hooks.into_iter().fold(diagonal(&folder), |job, (hook, args)| job.pipe(hook, args.clone()));
        columns(&job).unwrap()["z"].clone()
    };
    assert_eq!(
        (heights([&thin, &crop]), heights([&crop, &thin])),
        (vec![4.0, 5.0, 8.0, 9.0], vec![2.0, 4.0, 5.0, 8.0, 9.0])
    );
    let late =
        diagonal(&folder).pipe("write", json!({ "output": folder.path("a.las") })).pipe(thin.0, thin.1);
    assert_fails(run(&late), ErrorCode::InvalidArgument, &["no later hook writes"]);
}

#[test]
fn points_with_no_crs_are_reprojected_only_once_given_one() {
    let folder = Folder::new();
    let job = folder.job(Las::new(1, ground(&[[500_000.0, 0.0, 3.0]])).bytes());
    let moved = |args| columns(&job.clone().pipe("stream-reproject", args));
    assert_fails(moved(json!({ "dst_srs": 4326 })), ErrorCode::Crs, &["tile.las", "`src_srs`"]);
    let got = moved(json!({ "dst_srs": 4326, "src_srs": 32610 })).unwrap();
    assert!((got["x"][0] + 123.0).abs() < 1e-9 && got["y"][0].abs() < 1e-9 && got["z"] == [3.0]);
}

#[test]
fn a_filter_leaves_the_grids_of_different_classes_aligned() {
    let folder = Folder::new();
    let job = diagonal(&folder).pipe("range-z", json!({ "max_z": 10 }));
    let dem = folder.grid(&job, json!({ "inc": 1, "classes": 2 })).unwrap();
    assert_eq!((dem.size, dem.corner, dem.filled()), ([10, 10], [0.0, 10.0], vec![2.0]));
    // Thinning must not choose a point of another class.
    let thinned = job.pipe("block_thin", json!({ "res": 100 }));
    assert_eq!(folder.grid(&thinned, json!({ "inc": 1, "classes": 2 })).unwrap().filled(), [2.0]);
}

#[test]
fn a_grid_never_uses_a_weightless_or_withheld_point() {
    let folder = Folder::new();
    let weighed = folder.write("w.csv", "x,y,z,w\n0.5,0.5,1,0\n0.6,0.6,2,1\n");
    let negative = folder.write("n.csv", "x,y,z,w\n0.5,0.5,0,-1\n");
    let job =
        Job::read([weighed, negative]).option("ignoreFailures", true).pipe("block_thin", json!({ "res": 1 }));
    assert_eq!(folder.grid(&job, json!({ "inc": 1 })).unwrap().bands, [[2.0]]);

    let job = Job::read([folder.write("h.csv", "x,y,z,withheld\n0.5,0.5,1,0\n0.5,0.5,99,1\n")]);
    let dem = folder.grid(&job, json!({ "inc": 1 })).unwrap();
    assert_eq!((dem.filled(), dem.summary.left_out.withheld), (vec![1.0], 1));
}

#[test]
fn a_value_that_is_stored_as_a_limit_is_kept() {
    let folder = Folder::new();
    let raster = Tiff::floats([3, 1], [16, 16], |column, _| [0.7, 0.9, 0.8][column as usize % 3]);
    let job = Job::read([folder.write("a.tif", raster.bytes())]);
    assert_eq!(run(&job.pipe("range-z", json!({ "min_z": 0.7, "max_z": 0.8 }))).unwrap().points_used, 2);

    // One byte with a scale of 0.01, by which 35 is 0.35000000000000003.
    let mut descriptor = vec![0; 192];
    patch(&mut descriptor, 2, b"\x01\x08amp");
    patch(&mut descriptor, 112, &0.01_f64.to_le_bytes());
    let las = Las { extra_bytes: vec![35], ..Las::new(1, ground(&[[0.35, 0.0, 0.0]])) };
    let job = folder.job(las.vlr("LASF_Spec", 4, &descriptor).bytes());
    for field in ["amp", "x"] {
        let args = json!({ "field": field, "min_val": 0.35, "max_val": 0.35 });
        assert_eq!(run(&job.clone().pipe("filter_field", args)).unwrap().points_used, 1);
    }
}

#[test]
fn a_filter_on_the_weight_of_a_source_adds_no_column() {
    let folder = Folder::new();
    let mut job = Job::read([folder.write("a.xyz", "1 2 3\n"), folder.write("b.xyz", "4 5 6\n")]);
    job.inputs[1].args.insert("weight".into(), json!(2));
    let got = columns(&job.pipe("filter_field", json!({ "field": "w", "min_val": 2 }))).unwrap();
    assert_eq!((got.len(), &got["z"]), (3, &vec![6.0]));
}
