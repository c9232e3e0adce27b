//! Datalists and profiles.

use serde_json::json;
use swathe_fixtures::{Las, Server, ground};
use swathe_native::{ErrorCode, Job};

use crate::support::*;

fn tiles() -> Folder {
    let folder = Folder::new();
    for (z, name) in ["a.las", "sub/b c.las", "sub/d.las"].iter().enumerate() {
        folder.write(name, Las::new(1, ground(&[[0.0, 0.0, z as f64]])).bytes());
    }
    folder
}

#[test]
fn lists_nest_and_their_weights_and_uncertainties_combine() {
    let folder = tiles();
    folder.write("sub/inner.txt", "\"b c.las\" las 3 4\nd.las 300 # by its old code\n");
    folder.write("all.DATALIST", "\u{feff}# survey\r\n\r\na.las\r\nsub/inner.txt\tdatalist 2 3\r\n");
    let server = Server::honest(folder.path(""));
    for path in [folder.path("all.DATALIST"), format!("{}/all.DATALIST", server.url)] {
        let got = columns(&Job::read([path]).option("weight", 10).option("columns", json!(["z", "w", "u"])))
            .unwrap();
        assert_eq!(
            [&got["z"], &got["w"], &got["u"]],
            [&[0.0, 1.0, 2.0], &[10.0, 60.0, 20.0], &[0.0, 5.0, 3.0]]
        );
    }
}

#[test]
fn a_faulty_list_is_an_error_that_names_the_place() {
    let folder = tiles();
    for (text, code, phrase) in [
        ("a.las\nmissing.las", ErrorCode::NotFound, "missing.las: no such file"),
        ("a.las\nall.datalist", ErrorCode::Damaged, "all.datalist: the list includes itself"),
        ("a.las\nsub/b c.las las", ErrorCode::Damaged, "line 2: the weight `las` is not a number"),
        ("a.las las -1", ErrorCode::InvalidArgument, "line 1: `weight` must be above zero"),
        ("a.las las nan", ErrorCode::InvalidArgument, "line 1: reader argument `weight`"),
        ("a.las las 1 -1", ErrorCode::InvalidArgument, "line 1: `uncertainty` must be"),
        ("a.las nos-xzy", ErrorCode::InvalidArgument, "did you mean `nos-xyz`"),
        ("# nothing", ErrorCode::NotFound, "names no files"),
    ] {
        assert_fails(run(&Job::read([folder.write("all.datalist", text)])), code, &[phrase]);
    }
    folder.write("all.datalist", folder.path("a.las"));
    let url = format!("{}/all.datalist", Server::honest(folder.path("")).url);
    assert_fails(run(&Job::read([url])), ErrorCode::Denied, &["may not name a file on this machine"]);
}

#[test]
fn lists_that_multiply_are_refused() {
    let folder = tiles();
    for depth in 0..40 {
        folder.write(&format!("{depth}.datalist"), format!("{}.datalist\n", depth + 1).repeat(2));
    }
    assert_fails(run(&Job::read([folder.path("0.datalist")])), ErrorCode::TooLarge, &["32 deep"]);
}

#[test]
fn a_profile_supplies_arguments_and_the_caller_outranks_it() {
    let folder = tiles();
    let text = "name: mine\nstream-type: point-stream\nreader:\n  name: lidar-point-reader\n  args:\n    src_srs: EPSG:2992\n    vert_srs: EPSG:5703\n    chunk_size: 1000\n";
    let job = Job::read([folder.path("a.las")]).option("profile", folder.write("mine.yaml", text));
    let got = info(&job).unwrap();
    assert_eq!((got.epsg, got.z_unit.as_deref()), (Some(2992), Some("metre")));
    assert!(got.dataset.vertical_datum.unwrap().contains("NAVD88"));
    assert_eq!(info(&job.clone().option("src_srs", 32610)).unwrap().epsg, Some(32610));

    for (text, phrase) in [
        ("name: a\nraeder: {}", "did you mean `reader`"),
        ("reader: {name: las, args: {srcsrs: 4326}}", "did you mean `src_srs`"),
        ("reader: {name: lazz}", "unknown reader `lazz`"),
        ("reader: {name: las}\nreader: {name: las}", "duplicate"),
        ("reader: [", "not valid YAML"),
        (&"[".repeat(100_000), "brackets are open"),
        ("name: a", "needs the key `reader`"),
    ] {
        folder.write("mine.yaml", text);
        assert_fails(info(&job), ErrorCode::InvalidArgument, &["mine.yaml: ", phrase]);
    }
}
