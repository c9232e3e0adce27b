//! A search of a folder finds each point once, whatever the names.

use serde_json::json;
use swathe_fixtures::{Las, ground, gzip};
use swathe_native::{ErrorCode, Job, Swathe};

use crate::support::*;

const POINTS: [[f64; 3]; 3] = [[1000.0, 5000.0, 1.0], [1001.0, 5003.0, 2.0], [1004.0, 5004.0, 3.0]];

fn heights(job: &Job) -> Vec<f64> {
    let mut heights = columns(job).unwrap().remove("z").unwrap();
    heights.sort_by(f64::total_cmp);
    heights
}

#[test]
fn a_tile_beside_its_copies_is_read_once() {
    let folder = Folder::new();
    let tile = Job::read([folder.write("tiles/las/t.las", Las::new(1, ground(&POINTS)).bytes())]);
    folder.write("tiles/laz/.keep", "");
    folder.write("text/.keep", "");
    for copy in ["tiles/las/T.LAZ", "tiles/laz/t.copc.laz", "text/t.csv", "text/t.xyz"] {
        folder.convert(&tile, copy, json!({})).unwrap();
    }
    folder.write("text/t.xyz.gz", gzip(&std::fs::read(folder.path("text/t.xyz")).unwrap()));
    for inputs in [&["tiles"][..], &["tiles/*/t.*"], &["text"], &["text/t.csv", "tiles/las/t.las"]] {
        let job = Job::read(inputs.iter().map(|input| folder.path(input)));
        assert_eq!(heights(&job), [1.0, 2.0, 3.0], "{inputs:?}");
        assert_warns(&run(&job).unwrap().warnings, "is read in its place");
    }
}

#[test]
fn namesakes_with_other_points_are_both_read() {
    let folder = Folder::new();
    folder.write("t.las", Las::new(1, ground(&POINTS)).bytes());
    // The count and the bounds are the same.
    let other = [POINTS[0], [1002.0, 5001.0, 2.5], POINTS[2]];
    folder.write("t.laz", Las::new(1, ground(&other)).compressed(50_000).bytes());
    assert_eq!(heights(&Job::read([folder.path("")])), [1.0, 1.0, 2.0, 2.5, 3.0, 3.0]);
}

#[test]
fn a_copy_in_other_classes_is_for_the_user_to_choose() {
    let folder = Folder::new();
    let tile = Job::read([folder.write("t.las", Las::new(1, ground(&POINTS)).bytes())]);
    folder.convert(&tile.pipe("range-z", json!({ "max_z": 2, "set_class": 7 })), "t.laz", json!({})).unwrap();
    let both = Job::read([folder.path("")]);
    assert_fails(run(&both), ErrorCode::InvalidArgument, &["t.las", "t.laz", "different classes", "ext"]);
    assert_eq!(heights(&both.option("ext", "laz")), [1.0, 2.0, 3.0]);
}

#[test]
fn a_large_twin_is_read_before_it_is_taken_for_a_copy() {
    let folder = Folder::new();
    let points: Vec<_> =
        (0..200_001).map(|at| [1000.0 + f64::from(at % 500), 5000.0, f64::from(at % 3)]).collect();
    let mut twin = ground(&points);
    twin[100_000].class = 7;
    let both = Job::read([
        folder.write("raw/t.las", Las::new(1, ground(&points)).bytes()),
        folder.write("edited/t.las.gz", gzip(&Las::new(1, twin).bytes())),
    ]);
    for job in [both.clone(), both.clone().option("region", "999/1001/4999/5001")] {
        assert_fails(run(&job), ErrorCode::InvalidArgument, &["different classes"]);
    }
    // The edited point has an x of 1000.
    assert_eq!(run(&both.option("region", "1001/1001.5/4999/5001")).unwrap().points_used, 400);
}

#[test]
fn a_twin_with_withheld_points_is_no_copy() {
    let folder = Folder::new();
    folder.write("t.las", Las::new(1, ground(&POINTS)).bytes());
    let mut twin = ground(&POINTS);
    twin[1].class |= 0x80;
    folder.write("t.laz", Las::new(1, twin).compressed(50_000).bytes());
    let both = Job::read([folder.path("")]);
    assert_fails(run(&both), ErrorCode::InvalidArgument, &["different `withheld`"]);
    assert_eq!(Swathe::default().index(&both, &mut ()).unwrap().sidecars.len(), 2);
}

#[test]
fn brackets_in_a_folders_name_are_not_a_glob() {
    let folder = Folder::new();
    for (name, z) in [("d[1]/a.xyz", 1), ("d1/a.xyz", 9), ("d1/b.xyz", 8), ("d[1]/e [old/c.xyz", 2)] {
        folder.write(name, format!("1 1 {z}\n"));
    }
    let list = |line: &str| Job::read([folder.write("d[1]/l.datalist", line)]);
    assert_eq!(heights(&list("*.xyz")), [1.0]);
    assert_fails(run(&list("b.xyz")), ErrorCode::NotFound, &["d[1]/b.xyz"]);
    assert_eq!(heights(&Job::read([folder.path("d[1]/e [old/*.xyz")])), [2.0]);
    assert_eq!(heights(&Job::read([folder.path("d[0-9]/*.xyz")])), [8.0, 9.0]);
    assert_eq!(
        heights(&folder.recipe("modules: ['%outdir%/*.xyz']").option("outdir", folder.path("d[1]"))),
        [1.0]
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_is_never_passed_over_in_silence() {
    use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt, path::Path};

    for (from, to) in [("b.xyz", &b"H\xf6he.xyz"[..]), ("sub", b"S\xfcd")] {
        let folder = Folder::new();
        for name in ["a.xyz", "b.xyz", "sub/c.xyz"] {
            folder.write(name, "1 1 1\n");
        }
        let within = |name: &[u8]| Path::new(&folder.path("")).join(OsStr::from_bytes(name));
        fs::write(within(b"\xdcbersicht.pdf"), "").unwrap();
        let job = Job::read([folder.path("")]);
        assert_eq!(run(&job).unwrap().points_read, 3);
        fs::rename(folder.path(from), within(to)).unwrap();
        assert_fails(run(&job), ErrorCode::Unsupported, &["not UTF-8", "rename it"]);
        assert_eq!(run(&job.option("ignoreFailures", true)).unwrap().skipped.len(), 1);
    }
}
