//! `multi_stack` with a `state`.

use std::fs;

use serde_json::{Value, json};
use swathe_fixtures::{Las, Octree, Server, Tiff, ground, survey};
use swathe_native::{ErrorCode, Job, Result};

use crate::support::*;

fn stack(folder: &Folder, job: &Job, mut args: Value) -> Result<Dem> {
    args["state"] = json!(folder.path("sums"));
    args["res"] = args.get("res").cloned().unwrap_or(json!(1));
    folder.raster(job, "multi_stack", args)
}

fn point(folder: &Folder, name: &str, z: f64) -> String {
    folder.write(name, Las::new(1, ground(&[[0.5, 0.5, z]])).projected(32610).bytes())
}

#[test]
fn runs_that_resume_equal_one_run() {
    let folder = Folder::new();
    let mut all = folder.tiles(&[survey(40, 15), survey(15, 40), survey(50, 9), survey(30, 30)]);
    for (input, weight) in all.inputs.iter_mut().zip([1.0, 0.5, 2.0, 1.0]) {
        input.args.insert("weight".into(), json!(weight));
    }
    let within = all.clone().option("region", "494005/494045/4877003/4877033");
    for (all, strategy) in [(&all, "mean"), (&all, "mixed"), (&all, "supercede"), (&within, "supercede")] {
        let args = json!({ "res": 2, "strategy": strategy });
        folder.raster(all, "multi_stack", args.clone()).unwrap();
        let want = fs::read(folder.path("dem.tif")).unwrap();
        drop(fs::remove_file(folder.path("sums")));
        for (part, known) in [(0..2, 0), (2..3, 0), (1..4, 2), (0..4, 4)] {
            let job = Job { inputs: all.inputs[part].to_vec(), ..all.clone() };
            assert_eq!(stack(&folder, &job, args.clone()).unwrap().summary.passed_over.in_state, known);
            assert!(known == 0 || fs::read(folder.path("dem.tif")).unwrap() == want, "{strategy}");
        }
    }
}

#[test]
fn a_copy_that_appears_beside_a_stacked_tile_adds_nothing() {
    let folder = Folder::new();
    let tile = Las::new(1, ground(&[[0.5, 0.5, 3.0]])).projected(32610);
    let (las, all) = (tile.bytes(), Job::read([folder.path("in")]));
    folder.write("in/t.laz", tile.compressed(50_000).bytes());
    stack(&folder, &all, json!({})).unwrap();
    folder.write("in/t.las", las);
    assert_eq!(stack(&folder, &all, json!({})).unwrap().bands[..2].concat(), [3.0, 1.0]);
}

#[test]
fn sources_are_known_by_their_bytes() {
    let folder = Folder::new();
    let z_and_count =
        |path: &str| stack(&folder, &Job::read([path]), json!({})).map(|dem| dem.bands[..2].concat());
    assert_eq!(z_and_count(&point(&folder, "a/t.las", 1.0)).unwrap(), [1.0, 1.0]);
    // The same name and size, then the same bytes under another name, then written again unchanged.
    assert_eq!(z_and_count(&point(&folder, "b/t.las", 3.0)).unwrap(), [2.0, 2.0]);
    assert_eq!(z_and_count(&point(&folder, "moved.las", 3.0)).unwrap(), [2.0, 2.0]);
    assert_eq!(z_and_count(&point(&folder, "a/t.las", 1.0)).unwrap(), [2.0, 2.0]);
    let edited = point(&folder, "a/t.las", 5.0);
    assert_fails(z_and_count(&edited), ErrorCode::InvalidArgument, &["t.las has changed", "resume=false"]);
    assert_eq!(stack(&folder, &Job::read([&edited]), json!({ "resume": false })).unwrap().bands[0], [5.0]);

    point(&folder, "served/u.las", 7.0);
    let server = Server::honest(folder.path("served"));
    for token in [1, 2] {
        assert_eq!(z_and_count(&format!("{}/u.las?secret={token}", server.url)).unwrap(), [6.0, 2.0]);
    }
    assert!(!String::from_utf8_lossy(&fs::read(folder.path("sums")).unwrap()).contains("secret"));
}

#[test]
fn a_source_that_failed_is_tried_again() {
    let folder = Folder::new();
    let whole = survey(20, 20).bytes();
    let mut broken = whole.clone();
    broken.truncate(whole.len() / 2);
    let job = Job::read([folder.write("a.laz", survey(9, 9).bytes()), folder.write("b.laz", broken)]);
    assert_eq!(
        stack(&folder, &job.clone().option("ignoreFailures", true), json!({})).unwrap().summary.skipped.len(),
        1
    );
    folder.write("b.laz", whole);
    let resumed = stack(&folder, &job, json!({})).unwrap();
    assert_eq!(resumed.bands, folder.raster(&job, "multi_stack", json!({ "res": 1 })).unwrap().bands);
}

#[test]
fn whatever_differs_from_the_state_is_an_error() {
    let folder = Folder::new();
    let first = Job::read([point(&folder, "a.las", 1.0)]).option("vert_srs", "EPSG:5703");
    let second = Job::read([point(&folder, "b.las", 2.0)]);
    stack(&folder, &first, json!({})).unwrap();
    let before = fs::read(folder.path("sums")).unwrap();
    for (job, args, phrase) in [
        (second.clone(), json!({ "strategy": "mixed" }), "strategy is mean"),
        (second.clone(), json!({ "res": 2 }), "cell size is 1 by 1"),
        (second.clone(), json!({ "crs": "EPSG:32611" }), "CRS is EPSG:32610"),
        (second.clone().option("region", "0/200/0/200"), json!({}), "region is none"),
        (second.clone().option("z_unit", "foot"), json!({}), "unit of heights is metre"),
        (first.clone().option("weight", 2), json!({}), "another weight"),
        (first.clone(), json!({ "classes": 2 }), "another weight, classes"),
        (first.clone().pipe("range-z", json!({ "min_z": 0 })), json!({}), "hooks"),
    ] {
        assert_fails(stack(&folder, &job, args), ErrorCode::InvalidArgument, &[phrase]);
    }
    assert_fails(
        stack(&folder, &second.option("vert_srs", "EPSG:5773"), json!({})),
        ErrorCode::Crs,
        &["EGM96", "NAVD88"],
    );
    assert_eq!(fs::read(folder.path("sums")).unwrap(), before);
}

#[test]
fn a_damaged_or_foreign_state_is_refused_and_kept() {
    let folder = Folder::new();
    let job = Job::read([point(&folder, "a.las", 1.0)]);
    stack(&folder, &job, json!({})).unwrap();
    let (good, mut random) = (fs::read(folder.path("sums")).unwrap(), fastrand::Rng::with_seed(1));
    for round in 0..60 {
        let (mut bad, at) = (good.clone(), random.usize(16..good.len()));
        bad[at] ^= random.u8(1..);
        folder.write("sums", if round % 2 == 0 { &bad } else { &good[..at] });
        assert_fails(stack(&folder, &job, json!({})), ErrorCode::Damaged, &["sums"]);
    }
    let newer = [&good[..12], &[2], &good[13..]].concat();
    let fetchez = Tiff::floats([1, 1], [16, 16], |_, _| 0.0).bytes();
    for (bytes, phrase) in
        [(newer, "version 2"), (fetchez, "FUSION_STATE"), (b"notes".to_vec(), "not the state")]
    {
        folder.write("sums", &bytes);
        for resume in [true, false] {
            assert_fails(
                stack(&folder, &job, json!({ "resume": resume })),
                ErrorCode::Unsupported,
                &[phrase],
            );
        }
        assert_eq!(fs::read(folder.path("sums")).unwrap(), bytes);
    }
}

/// `stack-v1.state` came from these hooks on `first.xyz` alone. It must never be made again.
#[test]
fn a_state_of_version_1_opens() {
    let folder = Folder::new();
    folder.write(
        "sums",
        fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pipeline/stack-v1.state")).unwrap(),
    );
    folder.write("first.xyz", "0.5 0.5 10\n1.5 0.5 20\n");
    folder.write("second.xyz", "1.5 0.5 40\n2.5 0.5 50\n");
    let job = folder
        .words("@/second.xyz @/first.xyz --hook stream-init:src_srs=EPSG:32610+5703 --hook range-z:min_z=0");
    let dem = stack(&folder, &job, json!({ "strategy": "mixed" })).unwrap();
    assert_eq!(dem.bands[..2], [[10.0, 30.0, 50.0], [1.0, 2.0, 1.0]]);
}

#[test]
fn an_edit_to_a_crops_polygons_is_noticed() {
    let folder = Folder::new();
    let square = |side: u32| {
        let ring = json!([[0, 0], [side, 0], [side, side], [0, side], [0, 0]]);
        folder.write("crop.geojson", json!({ "type": "Polygon", "coordinates": [ring] }).to_string())
    };
    let crop = json!({ "vector": square(1), "vector_srs": 32610 });
    let job = Job::read([point(&folder, "a.las", 1.0)]).pipe("vector_crop", crop);
    for known in [0, 1] {
        assert_eq!(stack(&folder, &job, json!({})).unwrap().summary.passed_over.in_state, known);
    }
    square(10);
    assert_fails(
        stack(&folder, &job, json!({})),
        ErrorCode::InvalidArgument,
        &["a.las was stacked", "hooks"],
    );
}

#[test]
fn an_edit_to_a_file_beside_a_source_is_noticed() {
    let known = |folder: &Folder, name: &str| {
        stack(folder, &Job::read([folder.path(name)]), json!({})).map(|dem| dem.summary.passed_over.in_state)
    };
    let (folder, mut files) = (Folder::new(), Octree::random(100.0, 1, 20).ept("binary"));
    // Written again unchanged, it is the same source.
    for want in [0, 1] {
        files.iter().for_each(|(name, bytes)| drop(folder.write(name, bytes)));
        assert_eq!(known(&folder, "ept.json").unwrap(), want);
    }
    let (name, tile) = files.iter_mut().find(|(name, _)| name.starts_with("ept-data")).unwrap();
    tile[0] ^= 1;
    folder.write(name, tile);
    assert_fails(known(&folder, "ept.json"), ErrorCode::InvalidArgument, &["ept.json has changed"]);

    let folder = Folder::new();
    folder.write("a.tif", Tiff::floats([2, 2], [16, 16], |_, _| 1.0).without(33550).without(33922).bytes());
    folder.write("a.tfw", "1 0 0 -1 0.5 1.5");
    assert_eq!([(); 2].map(|()| known(&folder, "a.tif").unwrap()), [0, 1]);
    folder.write("a.tfw", "1 0 0 -1 7.5 1.5");
    assert_fails(known(&folder, "a.tif"), ErrorCode::InvalidArgument, &["georeferencing"]);
}

#[test]
fn a_first_source_that_gave_no_point_still_gives_the_unit() {
    let folder = Folder::new();
    let far = folder.write("far.las", Las::new(1, ground(&[[900.0, 900.0, 1.0]])).projected(32610).bytes());
    let mut job = Job::read([far, point(&folder, "a.las", 3.05)]).option("region", "0/200/0/200");
    job.inputs[0].args.insert("z_unit".into(), json!("foot"));
    for known in [0, 1] {
        let dem = stack(&folder, &job, json!({})).unwrap();
        assert_eq!((dem.filled(), dem.summary.passed_over.in_state), (vec![(3.05 / 0.3048) as f32], known));
    }
}

#[test]
fn limits_in_another_unit_than_the_stacks_are_refused() {
    let folder = Folder::new();
    let crs = "EPSG:32610+5703";
    let job = Job::read([point(&folder, "a.las", 10.0)]).option("src_srs", crs).option("z_unit", "foot");
    let limited =
        |job: Job| stack(&folder, &job.pipe("range-z", json!({ "max_z": 5 })), json!({ "crs": crs }));
    assert_fails(
        limited(job.clone()),
        ErrorCode::InvalidArgument,
        &["heights in foot", "`stream-reproject`"],
    );
    assert_eq!(limited(job.pipe("stream-reproject", json!({ "dst_srs": crs }))).unwrap().filled(), [3.048]);
}
