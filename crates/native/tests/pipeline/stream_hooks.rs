//! `filter_field`, `stream-inf`, and where `xyz-write` puts its points.

use std::fs;

use serde_json::json;
use swathe_fixtures::{Las, ground, survey};
use swathe_native::{ErrorCode, Job};

use crate::support::*;

#[test]
fn filter_field_tests_any_column() {
    let folder = Folder::new();
    let job = folder.job(survey(60, 60).bytes());
    let all = columns(&job).unwrap();
    let trees = all["classification"].iter().filter(|&&class| class == 5.0).count();
    let filtered = |args| job.clone().pipe("filter_field", args);
    let args = json!({ "field": "classification", "min_val": 3, "max_val": 5 });
    assert_eq!(columns(&filtered(args.clone()).option("columns", json!(["z"]))).unwrap()["z"].len(), trees);
    let counts = folder.grid(&filtered(args), json!({ "inc": 100, "mode": "count" })).unwrap();
    assert_eq!(counts.bands, [[trees as f32]]);
    let flagged = run(&filtered(json!({ "field": "x", "max_val": 494_030, "soft": true }))).unwrap();
    assert_eq!((flagged.points_used, flagged.flagged), (7200, 3600));
    assert_fails(run(&filtered(json!({ "min_val": 1 }))), ErrorCode::InvalidArgument, &["confidence"]);
    assert_fails(run(&filtered(json!({ "field": "x" }))), ErrorCode::InvalidArgument, &["`min_val`"]);

    let mixed = Job::read([folder.path("tile.las"), folder.write("a.xyz", "1 2 3\n")]);
    let summary =
        run(&mixed.pipe("filter_field", json!({ "field": "classification", "min_val": 9 }))).unwrap();
    assert_eq!(summary.points_used, 1);
    assert_warns(&summary.warnings, "no `classification`");
}

#[test]
fn stream_inf_describes_the_whole_file() {
    let folder = Folder::new();
    folder.write("a.las", Las::new(1, ground(&[[500.0, 500.0, 1.0], [900.0, 900.0, 2.0]])).bytes());
    let job =
        folder.words("@/a.las --hook range-z:max_z=1 --hook stream-inf").option("region", "400/600/400/600");
    let summary = run(&job.option("sidecars", "beside")).unwrap();
    assert_eq!(summary.points_used, 1);
    assert!(summary.entries.unwrap()[0]["artifacts"]["stream-inf"].as_str().unwrap().ends_with("a.las.inf"));
    let sidecar = folder.json("a.las.inf");
    assert_eq!((&sidecar["numpts"], sidecar["bounds"][1].as_f64()), (&json!(2), Some(900.0)));
}

#[test]
fn xyz_write_prints_or_writes_a_file_for_each_source() {
    let folder = Folder::new();
    for (name, text) in [("in/a.xyz", "1 2 3\n4 5 6\n"), ("in/b.xyz", "7 8 9\n"), ("in/c.xyz", "0 0 -1\n")] {
        folder.write(name, text);
    }
    let job =
        |args: &str| folder.words(&format!("@/in --hook range-z:min_z=0 --hook xyz-write:fmt=%.0f{args}"));
    assert_eq!(printed(&job("")).unwrap(), ["1 2 3", "4 5 6", "7 8 9"]);
    assert_eq!(folder.names(), ["in"]);

    let summary = run(&job(",output_path={name}_{base}.xyz")).unwrap();
    let names = ["local_fs_a.xyz", "local_fs_b.xyz"].map(|name| folder.path(name));
    assert_eq!((&summary.outputs[..], summary.points_used), (&names[..], 3));
    assert_eq!(summary.entries.unwrap()[1]["artifacts"]["xyz-write"], names[1]);
    assert_eq!(names.map(|name| fs::read_to_string(name).unwrap()), ["1 2 3\n4 5 6\n", "7 8 9\n"]);
    assert_warns(&summary.warnings, "local_fs_c.xyz");
}
