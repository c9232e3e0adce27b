//! The chain that starts at `Swathe::read`: typed hooks, and runs as iterators.

use serde_json::json;
use swathe_fixtures::survey;
use swathe_native::{
    ErrorCode, IntoHook, Stage, Swathe,
    hooks::{FilterOptions, GridArgs, GridOptions, RangeZArgs, UnzipArgs, WriteArgs, WriteOptions},
};

use crate::support::*;

#[test]
fn a_typed_hook_gives_only_the_arguments_that_were_set() {
    let common = GridOptions { classes: [2, 9].into(), ..Default::default() };
    let call = GridArgs { inc: Some("1s".into()), mode: Some("max".into()), common, ..Default::default() }
        .into_hook();
    assert_eq!((&*call.name, call.args), ("grid", json!({ "inc": "1s", "mode": "max", "classes": [2, 9] })));
    let call = UnzipArgs::default().into_hook();
    assert_eq!((&*call.name, call.args), ("unzip", json!({})));
}

#[test]
fn a_limit_that_is_not_finite_is_refused_and_not_dropped() {
    let folder = Folder::new();
    let hook = RangeZArgs { min_z: Some(f64::NAN), max_z: Some(5.0), ..Default::default() };
    let result = Swathe::default().read([folder.write("a.xyz", "1 1 1\n")]).pipe(hook).run();
    assert_fails(result, ErrorCode::InvalidArgument, &["`min_z`", "NaN"]);
}

#[test]
fn chunks_come_in_input_order_with_their_source() {
    let (folder, engine) = (Folder::new(), Swathe::default());
    let paths = [folder.write("b.xyz", "1 1 1\n2 1 5\n3 1 2\n"), folder.write("a.xyz", "4 1 3\n")];
    let filter = FilterOptions { invert: true, ..Default::default() };
    let mut stages = Vec::new();
    let mut chunks = engine
        .read(&paths)
        .pipe(RangeZArgs { min_z: Some(4.0), max_z: None, filter })
        .on_progress(|progress| stages.push(progress.stage))
        .chunks();
    let seen: Vec<_> = chunks
        .by_ref()
        .map(Result::unwrap)
        .map(|chunk| (chunk.get("z").unwrap().to_f64(), chunk.origin.source))
        .collect();
    assert_eq!(seen, [(vec![1.0, 2.0], paths[0].clone()), (vec![3.0], paths[1].clone())]);
    assert_eq!(chunks.finish().unwrap().left_out.out_of_range, 1);
    assert!(stages.contains(&Stage::Reading));
}

#[test]
fn dropping_the_iterator_writes_nothing_and_finishing_it_writes_all() {
    let (folder, engine) = (Folder::new(), Swathe::default());
    let input = folder.write("a.laz", survey(20, 10).bytes());
    let start = || {
        let common = WriteOptions { output: Some(folder.path("out.csv")), ..Default::default() };
        let mut chunks = engine.read([&input]).pipe(WriteArgs { common, ..Default::default() }).chunks();
        assert_eq!(chunks.next().unwrap().unwrap().length, 400);
        chunks
    };
    drop(start());
    assert_eq!(folder.names(), ["a.laz"]);
    assert_eq!(start().finish().unwrap().points_used, 400);
    assert_eq!(folder.names(), ["a.laz", "out.csv"]);
}

#[test]
fn an_error_is_the_last_item() {
    let (folder, engine) = (Folder::new(), Swathe::default());
    let mut chunks = engine.read([folder.path("absent.laz")]).chunks();
    assert_fails(chunks.next().unwrap(), ErrorCode::NotFound, &["absent.laz"]);
    assert!(chunks.next().is_none());
    assert_fails(chunks.finish(), ErrorCode::NotFound, &["absent.laz"]);
}

#[test]
fn a_scan_applies_the_hooks_of_an_input() {
    let folder = Folder::new();
    let mut job = swathe_native::Job::read([folder.write("a.xyz", "1 1 1\n2 1 5\n3 1 2\n")]);
    job.inputs[0].hooks.push(RangeZArgs { max_z: Some(4.0), ..Default::default() }.into_hook());
    assert_eq!(scan(&job).unwrap().count, 2);
}
