//! The `grid` hook: extents, edges, filters and limits.

use std::{fs, num::NonZero};

use serde_json::json;
use swathe_fixtures::{Las, Point, ground, survey};
use swathe_native::{ErrorCode, Swathe};

use crate::support::*;

#[test]
fn given_bounds_yield_exactly_that_extent() {
    let folder = Folder::new();
    let job = folder.job(Las::new(1, ground(&[[0.0; 3], [1.0; 3], [2.0; 3], [0.0, 2.0, 5.0]])).bytes());
    let dem = folder.grid(&job.option("region", "0/2/0/2"), json!({ "inc": 1 })).unwrap();
    // A cell owns its west and north edges, so the points on the south and east edges are outside.
    assert_eq!((dem.size, dem.corner), ([2, 2], [0.0, 2.0]));
    assert_eq!(dem.bands, [[5.0, NODATA, NODATA, 1.0]]);
    assert_eq!(dem.summary.left_out.outside_region, 2);
}

#[test]
fn cell_centres_grid_back_to_the_same_raster() {
    let folder = Folder::new();
    let centres: Vec<_> =
        (0..9).map(|cell| [500_000 + cell % 3, 5_000_000 - cell / 3, cell + 1].map(f64::from)).collect();
    let job = folder
        .job(Las::new(1, ground(&centres)).bytes())
        .option("region", "499999.5/500002.5/4999997.5/5000000.5");
    let dem = folder.grid(&job, json!({ "inc": 1 })).unwrap();
    assert_eq!(dem.corner, [499_999.5, 5_000_000.5]);
    assert_eq!(dem.bands, [[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]]);
}

#[test]
fn cell_sizes_that_binary_cannot_hold_lose_no_point() {
    let folder = Folder::new();
    for (base, size) in [(0.0, 0.1), (6e6, 0.1), (6e6, 0.06), (-6e6, 0.15)] {
        let points: Vec<_> = (0..4).map(|step| [base + f64::from(step) * size, base, 0.0]).collect();
        let dem = folder
            .grid(&folder.job(Las::new(1, ground(&points)).bytes()), json!({ "inc": size, "mode": "count" }));
        assert_eq!(dem.unwrap().bands, [[1.0, 1.0, 2.0]], "{base} {size}");
    }
}

#[test]
fn with_no_region_every_point_lands_in_a_cell() {
    let folder = Folder::new();
    for seed in 0..30 {
        let mut random = fastrand::Rng::with_seed(seed);
        let base = f64::from(random.i32(-5..5)) * 1e6;
        let points: Vec<_> =
            (0..300).map(|_| [(); 3].map(|()| base + f64::from(random.i32(-40..=40)) / 4.0)).collect();
        let inc = [0.25, 0.3, 1.0, 3.28083, 50.0][random.usize(..5)];
        let dem = folder
            .grid(&folder.job(Las::new(6, ground(&points)).bytes()), json!({ "inc": inc, "mode": "count" }));
        assert_eq!(dem.unwrap().filled().iter().sum::<f32>(), 300.0, "seed {seed}");
    }
}

#[test]
fn a_tile_with_no_ground_contributes_nodata() {
    let folder = Folder::new();
    let water = Las::new(1, vec![Point { at: [1.5, 0.5, 0.0], class: 9, flags: 0 }]);
    let job = folder.tiles(&[water.clone(), Las::new(1, ground(&[[0.5, 0.5, 4.0]]))]);
    let ground_only = json!({ "inc": 1, "classes": [2] });
    assert_eq!(folder.grid(&job, ground_only.clone()).unwrap().bands, [[4.0, NODATA]]);
    assert_fails(
        folder.grid(&folder.tiles(&[water]), ground_only),
        ErrorCode::NoData,
        &["1 in other classes", "`classes=all`"],
    );
}

#[test]
fn noise_and_withheld_points_are_left_out_and_counted() {
    let folder = Folder::new();
    let kinds = [(1, 0), (2, 0), (2, 4), (7, 0), (18, 0), (40, 0)];
    let points = kinds.map(|(class, flags)| Point { at: [0.5; 3], class, flags });
    let job = folder.job(Las::new(6, points.to_vec()).compressed(4).bytes());
    let used = |job, hook, args| {
        let summary = folder.raster(job, hook, args).unwrap().summary;
        [
            summary.points_used,
            summary.left_out.noise,
            summary.left_out.withheld,
            summary.left_out.other_classes,
        ]
    };
    assert_eq!(used(&job, "grid", json!({ "inc": 1 })), [3, 2, 1, 0]);
    assert_eq!(used(&job, "grid", json!({ "inc": 1, "classes": "all" })), [6, 0, 0, 0]);
    assert_eq!(used(&job, "grid", json!({ "inc": 1, "classes": "2,7" })), [2, 1, 1, 2]);
    assert_eq!(used(&job, "grid", json!({ "inc": 1, "withheld": true })), [4, 2, 0, 0]);
    assert_eq!(used(&job, "multi_stack", json!({ "res": 1 })), [2, 2, 1, 1]);
    assert_eq!(used(&job, "multi_stack", json!({ "res": 1, "drop_classes": 40 })), [1, 2, 1, 2]);
    let (unclassified, everything) =
        (job.clone().option("classes", 1), job.clone().option("classes", json!(null)));
    assert_eq!(used(&unclassified, "multi_stack", json!({ "res": 1 })), [1, 2, 1, 2]);
    assert_eq!(used(&everything, "multi_stack", json!({ "res": 1 })), [6, 0, 0, 0]);
}

#[test]
fn stray_noise_does_not_stretch_the_grid() {
    let folder = Folder::new();
    let points = [ground(&[[0.5; 3]]), vec![Point { at: [9e6; 3], class: 7, flags: 0 }]].concat();
    assert_eq!(
        folder.grid(&folder.job(Las::new(1, points).bytes()), json!({ "inc": 1 })).unwrap().size,
        [1, 1]
    );
}

#[test]
fn a_grid_too_large_to_be_meant_is_refused() {
    let folder = Folder::new();
    let job = folder.job(Las::new(1, ground(&[[0.0; 3], [1000.0; 3]])).bytes());
    let fine = json!({ "inc": 0.001 });
    assert_fails(folder.grid(&job, fine.clone()), ErrorCode::TooLarge, &["tile.las", "columns", "limit"]);
    assert_fails(
        folder.grid(&job.clone().option("region", "0/900/0/900"), fine),
        ErrorCode::TooLarge,
        &["900,000 columns"],
    );
    assert_eq!(folder.names(), ["tile.las"]);
}

#[test]
fn a_depth_of_9999_is_not_nodata() {
    let folder = Folder::new();
    let job = folder.job(Las::new(1, ground(&[[0.5, 0.5, -9999.0]])).bytes());
    let [depth] = folder.grid(&job, json!({ "inc": 1 })).unwrap().filled()[..] else { panic!() };
    let gdal_tolerance = 2.0 * f32::EPSILON * (depth + NODATA).abs();
    assert!((gdal_tolerance..0.01).contains(&(depth - NODATA)), "{depth}");
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let folder = Folder::new();
    let job = folder.job(survey(600, 300).bytes());
    for (hook, size) in [("grid:mode=stddev,inc", "1"), ("multi_stack:res", "0.1s")] {
        let files = [1, 2, 8].map(|threads| {
            let job = job
                .clone()
                .pipe(&format!("{hook}={size}"), json!({ "output": folder.path("out"), "overwrite": true }));
            Swathe::with_threads(NonZero::new(threads).unwrap()).run(&job, &mut ()).unwrap();
            fs::read(folder.path("out")).unwrap()
        });
        assert!(files[0] == files[1] && files[0] == files[2]);
    }
}

#[test]
fn unknown_names_fail_before_any_input_is_opened() {
    let job = swathe_native::Job::read(["absent.laz"]);
    let invalid = |job, phrases: &[&str]| assert_fails(run(&job), ErrorCode::InvalidArgument, phrases);
    invalid(job.clone().pipe("multistack", json!({})), &["did you mean `multi_stack`"]);
    invalid(job.clone().pipe("grid", json!({ "inc": 1, "ouput": "a" })), &["grid", "did you mean `output`"]);
    invalid(job.clone().pipe("grid", json!({ "inc": 1, "classes": "2,x" })), &["`classes`", "`x`"]);
    invalid(job.clone().pipe("grid", json!({ "inc": 1, "mode": "widest" })), &["mode `widest`", "stddev"]);
    invalid(
        job.clone().pipe("points2pixels:x_inc=1", json!(null)).pipe("grid:inc=1", json!(null)),
        &["takes points"],
    );
    invalid(job.clone().option("recovr", true), &["did you mean `recover`"]);
    invalid(job.option("weight", 0), &["`weight`"]);
}
