//! TINs, heights above ground and the terrain, surface and canopy models, on a slope with a block on it.

use std::{fs, num::NonZero};

use serde_json::json;
use swathe_fixtures::{Las, Point, ground};
use swathe_native::{ErrorCode, Job, Swathe};

use crate::support::*;

const UTM: u16 = 32610;
/// Oregon Lambert, in feet.
const FEET: u16 = 2992;

fn slope(x: f64, y: f64) -> f64 {
    100.0 + 0.1 * x + 0.05 * y
}

/// A square of `side`, with a block half as wide and 10 high in its middle. The ground has class `label`.
fn hillside(side: f64, label: u8) -> Vec<Point> {
    let mut random = fastrand::Rng::with_seed(1);
    let point = |_| {
        let [x, y] = [0; 2].map(|_| (random.f64() * side * 100.0).floor() / 100.0);
        let is_roof = [x, y].iter().all(|along| (along - side / 2.0).abs() < side / 4.0);
        let (class, height) = if is_roof { (1, 10.0) } else { (label, 0.0) };
        Point { at: [x, y, slope(x, y) + height], class, flags: 0 }
    };
    (0..10_000).map(point).collect()
}

fn job(folder: &Folder, points: Vec<Point>) -> Job {
    folder.job(Las::new(6, points).projected(UTM).bytes())
}

/// A cell's value, less the slope's height at its centre.
fn above_slope(dem: &Dem, inc: f64, col: u32, row: u32) -> f64 {
    let (x, y) = (dem.corner[0] + (f64::from(col) + 0.5) * inc, dem.corner[1] - (f64::from(row) + 0.5) * inc);
    f64::from(dem.bands[0][(row * dem.size[0] + col) as usize]) - slope(x, y)
}

fn remarks(dem: &Dem) -> String {
    dem.summary.remarks.join("; ")
}

#[test]
fn a_terrain_model_passes_under_a_building_and_says_whose_ground_it_is() {
    let folder = Folder::new();
    for (label, phrase) in [(2, "own ground"), (1, "was found")] {
        let dem = folder.raster(&job(&folder, hillside(50.0, label)), "dtm", json!({ "inc": 1 })).unwrap();
        assert_eq!(dem.size, [50, 50]);
        assert!((0..2500).all(|cell| above_slope(&dem, 1.0, cell % 50, cell / 50).abs() < 0.03));
        assert!(remarks(&dem).contains(phrase), "{}", remarks(&dem));
    }
}

#[test]
fn the_three_models_choose_the_same_cells() {
    let folder = Folder::new();
    let job = job(&folder, hillside(50.0, 2));
    let [dtm, dsm, chm] = ["dtm", "dsm", "chm"].map(|hook| folder.raster(&job, hook, json!({})).unwrap());
    assert!([&dsm, &chm].iter().all(|dem| (dem.size, dem.corner) == (dtm.size, dtm.corner)));
    let (side, inc) = (dtm.size[0], 50.0 / f64::from(dtm.size[0]));
    for (at, height) in [(side / 2, 10.0), (side / 10, 0.0)] {
        assert!((above_slope(&dsm, inc, at, at) - height).abs() < 0.02);
        assert!((f64::from(chm.bands[0][(at * side + at) as usize]) - height).abs() < 0.02);
    }
}

#[test]
fn the_longest_edge_is_in_metres_whatever_the_unit() {
    let folder = Folder::new();
    // The block is 25 units wide: 25 m, or 7.6 m.
    for (code, max_edge, is_bridged) in
        [(UTM, 40, true), (UTM, 12, false), (FEET, 12, true), (FEET, 5, false)]
    {
        let job = folder.job(Las::new(6, hillside(50.0, 2)).projected(code).bytes());
        let dem = folder
            .grid(&job, json!({ "inc": 1, "mode": "tin", "classes": 2, "max_edge": max_edge }))
            .unwrap();
        assert_eq!(above_slope(&dem, 1.0, 25, 25).abs() < 0.02, is_bridged);
        assert_eq!(dem.bands[0][25 * 50 + 25] == NODATA, !is_bridged);
    }
}

#[test]
fn idw_weights_the_points_within_its_radius() {
    let folder = Folder::new();
    let job = job(&folder, ground(&[[0.5, 0.5, 10.0], [3.5, 0.5, 40.0], [19.5, 0.5, 0.0]]));
    let dem = folder.grid(&job, json!({ "inc": 1, "mode": "idw", "radius": 4 })).unwrap();
    // At distances of 1 and 2 the weights are 4 to 1.
    assert_eq!(dem.bands[0][..4], [10.0, 16.0, 34.0, 40.0]);
    assert_eq!(dem.bands[0][7..9], [40.0, NODATA]);
}

#[test]
fn heights_replace_z_or_take_a_column_and_a_stray_point_has_none() {
    let folder = Folder::new();
    let mut points = hillside(50.0, 2);
    let wanted: Vec<f64> = points.iter().map(|point| if point.class == 2 { 0.0 } else { 10.0 }).collect();
    points.push(Point { at: [1e6, 0.0, 5.0], class: 1, flags: 0 });
    let job = job(&folder, points.clone());
    let is_right = |heights: &[f64]| heights.iter().zip(&wanted).all(|(got, want)| (got - want).abs() < 0.02);

    let normalized = job.clone().pipe("normalize", json!({}));
    let (written, summary) = folder.convert(&normalized, "heights.laz", json!({})).unwrap();
    let z = &columns(&written).unwrap()["z"];
    assert!(z.len() == wanted.len() && is_right(z));
    assert_eq!(summary.left_out.nodata, 1);

    let both = columns(&job.pipe("normalize", json!({ "column": "height" }))).unwrap();
    assert!(is_right(&both["height"]) && both["height"][wanted.len()].is_nan());
    assert!(both["z"].iter().zip(&points).all(|(z, point)| (z - point.at[2]).abs() < 0.0051));
}

#[test]
fn heights_above_ground_are_on_no_vertical_datum() {
    let folder = Folder::new();
    let job =
        folder.job(Las::new(1, hillside(50.0, 2)).keys(&[[1024, 1], [3072, UTM], [4096, 5703]]).bytes());
    let names_datum = |job: &Job| {
        let (written, _) = folder.convert(job, "out.las", json!({})).unwrap();
        format!("{:?}", info(&written).unwrap()).contains("NAVD")
    };
    assert!(names_datum(&job) && !names_datum(&job.clone().pipe("normalize", json!({}))));
}

#[test]
fn a_grid_of_heights_uses_the_ground_that_it_leaves_out() {
    let folder = Folder::new();
    let job = job(&folder, hillside(50.0, 2)).pipe("normalize", json!({}));
    let roof = folder.grid(&job, json!({ "inc": 5, "mode": "max", "classes": 1 })).unwrap().filled();
    assert!(roof.len() == 36 && roof.iter().all(|height| (height - 10.0).abs() < 0.02), "{roof:?}");
}

#[test]
fn models_do_not_depend_on_order_files_or_workers() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(2));
    // A lattice has ties and repeats. It lies across the origin, where four tiles always meet.
    let mut point = |_| {
        let [x, y] = [0; 2].map(|_| f64::from(random.i8(-60..60)) / 2.0);
        let class = if x.hypot(y) > 9.0 && random.bool() { 2 } else { 1 };
        Point {
            at: [x, y, f64::from(random.u8(..) / if class == 2 { 16 } else { 1 }) / 10.0],
            class,
            flags: 0,
        }
    };
    let mut points: Vec<Point> = (0..6000).map(&mut point).collect();
    let whole = job(&folder, points.clone());
    points.sort_by(|a, b| a.at[1].total_cmp(&b.at[1]));
    let parts: Vec<Las> = points.chunks(2500).map(|part| Las::new(6, part.to_vec()).projected(UTM)).collect();
    let parts = folder.tiles(&parts);
    for hook in ["dtm", "dsm", "chm"] {
        let arguments = json!({ "inc": 0.5, "output": folder.path("model.tif"), "overwrite": true });
        let [one, other] = [(&whole, 1), (&parts, 3)].map(|(job, threads)| {
            let swathe = Swathe::with_threads(NonZero::new(threads).unwrap());
            swathe.run(&job.clone().pipe(hook, arguments.clone()), &mut ()).unwrap();
            fs::read(folder.path("model.tif")).unwrap()
        });
        assert!(one == other, "{hook}");
    }
}

#[test]
fn a_region_gets_the_cells_of_the_whole() {
    let folder = Folder::new();
    let job = job(&folder, hillside(50.0, 2));
    for hook in ["dtm", "chm"] {
        let whole = folder.raster(&job, hook, json!({ "inc": 1 })).unwrap();
        // The region is all roof, so its ground is outside it.
        let roof = job.clone().option("region", json!([20, 30, 20, 30])).option("regionSrs", "EPSG:32610");
        let part = folder.raster(&roof, hook, json!({ "inc": 1 })).unwrap();
        let wanted: Vec<f32> =
            (20..30).flat_map(|row| whole.bands[0][row * 50 + 20..][..10].to_vec()).collect();
        assert_eq!(part.bands[0], wanted, "{hook}");
    }
}

#[test]
fn points_that_make_no_triangle_are_an_error() {
    let folder = Folder::new();
    let line: Vec<[f64; 3]> = (0..50).map(|step| [f64::from(step), f64::from(step), 1.0]).collect();
    for points in [&line[..2], &line, &[[3.0, 4.0, 5.0]; 1000]] {
        for (hook, arguments) in [
            ("grid", json!({ "inc": 1, "mode": "tin" })),
            ("dtm", json!({ "inc": 1 })),
            ("dsm", json!({ "inc": 1 })),
        ] {
            let result = folder.raster(&job(&folder, ground(points)), hook, arguments);
            assert_fails(result, ErrorCode::NoData, &["in a line"]);
        }
    }
}

#[test]
fn degrees_need_a_projected_crs() {
    let folder = Folder::new();
    let corners = [[-123.0, 44.0, 7.0], [-122.9995, 44.0, 7.0], [-123.0, 44.0005, 7.0]];
    let job = folder
        .job(Las { scale: 1e-6, ..Las::new(6, ground(&corners)) }.keys(&[[1024, 2], [2048, 4326]]).bytes());
    assert_fails(folder.raster(&job, "dtm", json!({})), ErrorCode::Crs, &["degrees"]);
    let cells = folder.raster(&job, "dtm", json!({ "inc": 5, "crs": "EPSG:32610" })).unwrap().filled();
    assert!(cells.len() > 30 && cells.iter().all(|&cell| cell == 7.0));
    let cover =
        folder.grid(&job, json!({ "inc": 100, "mode": "cover", "crs": "EPSG:32610" })).unwrap().filled();
    assert!(!cover.is_empty() && cover.iter().all(|&cell| cell == 0.0));
}

#[test]
fn a_region_that_misses_the_survey_is_shown_without_its_halo() {
    let folder = Folder::new();
    let job = job(&folder, hillside(50.0, 2));
    // This writes the sidecar by which the file is then skipped.
    scan(&job).unwrap();
    let job = job.option("region", json!([9000, 9100, 9000, 9100]));
    assert_fails(
        folder.raster(&job, "dtm", json!({ "inc": 1 })),
        ErrorCode::NoData,
        &["9000/9100/9000/9100"],
    );
}

#[test]
fn lengths_must_be_sensible_and_suit_the_mode() {
    let folder = Folder::new();
    let job = job(&folder, hillside(50.0, 2));
    for (hook, arguments, name) in [
        ("dtm", json!({ "max_edge": 0 }), "max_edge"),
        ("chm", json!({ "pit": -1 }), "pit"),
        ("grid", json!({ "inc": 1, "max_edge": 5 }), "max_edge"),
        ("grid", json!({ "inc": 1, "mode": "tin", "radius": 5 }), "radius"),
        ("grid", json!({ "inc": 1, "mode": "idw", "neighbours": 0 }), "neighbours"),
    ] {
        assert_fails(folder.raster(&job, hook, arguments), ErrorCode::InvalidArgument, &[name]);
    }
}

#[test]
fn heights_in_z_are_not_measured_again_once_the_ground_is_gone() {
    let folder = Folder::new();
    let roof =
        job(&folder, hillside(50.0, 1)).pipe("normalize", json!({})).pipe("range-z", json!({ "min_z": 2 }));
    let canopy = folder.raster(&roof, "chm", json!({ "inc": 5 })).unwrap().filled();
    assert!(canopy.len() == 36 && canopy.iter().all(|height| (height - 10.0).abs() < 0.05), "{canopy:?}");
    assert_fails(columns(&roof.pipe("normalize", json!({}))), ErrorCode::InvalidArgument, &["already"]);
}

#[test]
fn a_canopy_model_may_name_the_surveys_own_vertical_crs() {
    let folder = Folder::new();
    let job =
        folder.job(Las::new(1, hillside(50.0, 2)).keys(&[[1024, 1], [3072, UTM], [4096, 5703]]).bytes());
    let canopy = folder.raster(&job, "chm", json!({ "inc": 1, "crs": "EPSG:32610+5703" })).unwrap();
    assert!((canopy.bands[0][25 * 50 + 25] - 10.0).abs() < 0.02);
}

/// The hillside, moved `east` along its slope.
fn next_hillside(east: f64, label: u8) -> Vec<Point> {
    let moved =
        |Point { at: [x, y, z], class, flags }| Point { at: [x + east, y, z + 0.1 * east], class, flags };
    hillside(50.0, label).into_iter().map(moved).collect()
}

fn assert_is_the_slope(dem: &Dem, size: [u32; 2]) {
    assert_eq!(dem.size, size);
    let errors =
        (0..size[0] * size[1]).map(|cell| above_slope(dem, 2.0, cell % size[0], cell / size[0]).abs());
    assert!(errors.fold(0.0, f64::max) < 0.03, "{}", remarks(dem));
}

#[test]
fn the_ground_is_found_in_an_unclassified_file_among_classified_ones() {
    let folder = Folder::new();
    let job = folder
        .tiles(&[hillside(50.0, 2), next_hillside(50.0, 1)].map(|points| Las::new(6, points).projected(UTM)));
    let model = folder.raster(&job, "dtm", json!({ "inc": 2 })).unwrap();
    assert_is_the_slope(&model, [50, 25]);
    assert!(remarks(&model).contains("1.las, which is unclassified") && model.summary.warnings.is_empty());

    let heights = columns(&job.pipe("normalize", json!({}))).unwrap();
    let wanted = hillside(50.0, 2);
    assert_eq!(heights["z"].len(), 2 * wanted.len());
    for ((z, class), point) in heights["z"].iter().zip(&heights["classification"]).zip(wanted.iter().cycle())
    {
        assert!(
            (z - if point.class == 2 { 0.0 } else { 10.0 }).abs() < 0.03 && *class == f64::from(point.class)
        );
    }
}

#[test]
fn a_terrain_model_takes_soundings_beside_a_classified_survey() {
    let folder = Folder::new();
    let line = |Point { at: [x, y, z], .. }: &Point| format!("{x:.2} {y:.2} {z:.3}\n");
    let soundings = folder.write("b.xyz", next_hillside(50.0, 1).iter().map(line).collect::<String>());
    let job = Job::read([folder.write("a.las", Las::new(6, hillside(50.0, 2)).bytes()), soundings.clone()]);
    for arguments in [json!({ "inc": 2 }), json!({ "inc": 2, "classes": 2 })] {
        let model = folder.raster(&job, "dtm", arguments.clone()).unwrap();
        assert_is_the_slope(&model, [50, 25]);
        assert_eq!(model.summary.warnings, [""; 0]);
        assert_is_the_slope(&folder.raster(&Job::read([&*soundings]), "dtm", arguments).unwrap(), [25, 25]);
    }
}

#[test]
fn a_file_of_ground_and_a_file_of_the_rest_keep_their_classes() {
    let folder = Folder::new();
    let mut points = hillside(50.0, 2);
    // The producer has thinned the ground, and left grass out of it.
    for point in points.iter_mut().step_by(4).filter(|point| point.class == 2) {
        (point.class, point.at[2]) = (1, point.at[2] + 0.05);
    }
    let whole = folder.raster(&job(&folder, points.clone()), "dtm", json!({ "inc": 1 })).unwrap();
    let parts: [Vec<Point>; 2] = points.iter().partition(|point| point.class == 2).into();
    let parts = folder.tiles(&parts.map(|points| Las::new(6, points).projected(UTM)));
    let split = folder.raster(&parts, "dtm", json!({ "inc": 1 })).unwrap();
    let differing = whole.bands[0].iter().zip(&split.bands[0]).filter(|(a, b)| a != b).count();
    assert_eq!(differing, 0);
}

#[test]
fn one_point_of_ground_does_not_stop_the_rest_being_found() {
    let (folder, mut points) = (Folder::new(), hillside(50.0, 1));
    points[0].class = 2;
    assert_is_the_slope(&folder.raster(&job(&folder, points), "dtm", json!({ "inc": 2 })).unwrap(), [25, 25]);
}

#[test]
fn a_survey_of_overlap_points_gets_a_remedy_that_works() {
    let folder = Folder::new();
    let job = job(&folder, hillside(50.0, 1).into_iter().map(|point| Point { class: 12, ..point }).collect());
    let model = folder.raster(&job, "dtm", json!({ "inc": 2 })).unwrap_err();
    let heights =
        folder.convert(&job.clone().pipe("normalize", json!({})), "out.las", json!({})).unwrap_err();
    for error in [model, heights] {
        assert_eq!(error.remedies.last().unwrap().assignment(), "classify-ground:reset=true", "{error}");
    }
    let reset = job.pipe("classify-ground", json!({ "reset": true }));
    assert_is_the_slope(&folder.raster(&reset, "dtm", json!({ "inc": 2 })).unwrap(), [25, 25]);
}

#[test]
fn a_source_that_the_classes_leave_out_is_named() {
    let folder = Folder::new();
    let job = folder.tiles(&[2, 1].map(|label| Las::new(6, hillside(50.0, label)).projected(UTM)));
    for (hook, arguments) in
        [("grid", json!({ "inc": 5, "classes": 2 })), ("multi_stack", json!({ "res": 5 }))]
    {
        assert_warns(
            &folder.raster(&job, hook, arguments).unwrap().summary.warnings,
            "1.las: none of its points",
        );
    }
}

#[test]
fn a_region_far_from_a_classified_surveys_ground_gets_none() {
    let folder = Folder::new();
    let job = job(&folder, [hillside(50.0, 2), next_hillside(1000.0, 1)].concat());
    let far = job.option("region", json!([1000, 1050, 0, 50])).option("regionSrs", "EPSG:32610");
    assert_fails(
        folder.raster(&far, "dtm", json!({ "inc": 2 })),
        ErrorCode::NoData,
        &["own ground, 0 points"],
    );
}

#[test]
fn remarks_count_only_the_points_in_the_region() {
    let folder = Folder::new();
    let inside = hillside(50.0, 2).iter().filter(|point| point.class == 2 && point.at[0] < 2.005).count();
    for label in [1, 2] {
        let job = job(&folder, hillside(50.0, label)).option("regionSrs", "EPSG:32610");
        let job = job.option("region", json!([-0.995, 2.005, -1, 51]));
        let model = folder.raster(&job, "dtm", json!({ "inc": 1 })).unwrap().summary;
        let (_, heights) = folder.convert(&job.pipe("normalize", json!({})), "out.las", json!({})).unwrap();
        [model, heights]
            .iter()
            .for_each(|summary| assert_warns(&summary.remarks, &format!(" {inside} points")));
    }
}

#[test]
fn lengths_are_on_the_ground_in_web_mercator_and_with_no_crs() {
    let folder = Folder::new();
    // At 60° north the block is 12.5 m wide on the ground. In feet it is 7.6 m.
    let north = |Point { at: [x, y, z], class, flags }| Point { at: [x, y + 8_400_000.0, z], class, flags };
    let mercator = Las::new(6, hillside(50.0, 2).into_iter().map(north).collect()).projected(3857);
    let mercator = Job::read([folder.write("mercator.las", mercator.bytes())]);
    let feet = folder.job(Las::new(6, hillside(50.0, 2)).bytes()).option("z_unit", "ft");
    for (job, max_edge, is_bridged) in
        [(&mercator, 20, true), (&mercator, 8, false), (&feet, 12, true), (&feet, 5, false)]
    {
        let dem = folder.raster(job, "dtm", json!({ "inc": 1, "max_edge": max_edge })).unwrap();
        assert_eq!(dem.bands[0][25 * 50 + 25] != NODATA, is_bridged, "{max_edge}");
    }
    for (job, square_metres) in [(mercator, 625.0), (feet, 232.26)] {
        run(&job.pipe("check", json!({ "output": folder.path("report.json"), "overwrite": true }))).unwrap();
        let area = folder.json("report.json")["summary"]["area"].as_f64().unwrap();
        assert!((area / square_metres - 1.0).abs() < 0.01, "{area}");
    }
}

#[test]
fn degrees_with_no_crs_are_refused() {
    let folder = Folder::new();
    let job = Job::read([folder.write("spots.xyz", "-123 44 7\n-122.999 44 7\n-123 44.001 7\n")]);
    assert_fails(folder.raster(&job, "dtm", json!({})), ErrorCode::Crs, &["like degrees"]);
    assert_fails(
        folder.grid(&job, json!({ "inc": 0.0001, "mode": "tin" })),
        ErrorCode::Crs,
        &["like degrees"],
    );
}

#[test]
fn a_small_object_is_gridded_though_the_longest_edge_spans_a_million_cells() {
    let folder = Folder::new();
    let job = Job::read([folder.write("coin.xyz", "0 0 7\n0.01 0 7\n0 0.01 7\n0.01 0.01 7\n")]);
    let cells = folder.grid(&job, json!({ "inc": 0.0001, "mode": "tin" })).unwrap().filled();
    assert!(cells.len() == 10_000 && cells.iter().all(|&cell| cell == 7.0));
}
