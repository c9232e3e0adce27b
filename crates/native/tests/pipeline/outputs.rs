//! An output appears whole, and only where it may.

use std::fs;

use serde_json::json;
use swathe_fixtures::survey;
use swathe_native::{Chunk, ErrorCode, Observer, Progress, Result, Stage, Swathe};

use crate::support::*;

struct At<F>(Stage, F);

impl<F: FnMut() -> Result<()>> Observer<Chunk> for At<F> {
    fn progress(&mut self, progress: Progress) -> Result<()> {
        if progress.stage == self.0 { self.1() } else { Ok(()) }
    }
}

#[test]
fn a_cancelled_run_leaves_the_old_file_and_nothing_else() {
    let folder = Folder::new();
    let old = folder.write("dem.tif", "old");
    let job = folder
        .job(survey(20, 10).bytes())
        .pipe("grid", json!({ "inc": 1, "output": old, "overwrite": true }));
    for stage in [Stage::Opening, Stage::Reading, Stage::Writing] {
        let result = Swathe::default().run(&job, &mut At(stage, || Err(ErrorCode::Cancelled.error("stop"))));
        assert_fails(result, ErrorCode::Cancelled, &[]);
        assert_eq!(
            (fs::read(&old).unwrap(), folder.names()),
            (b"old".into(), vec!["dem.tif".into(), "tile.las".into()])
        );
    }
}

#[test]
fn nothing_is_replaced_without_overwrite_even_if_it_appears_late() {
    let folder = Folder::new();
    let job = folder
        .job(survey(20, 10).bytes())
        .pipe("grid", json!({ "inc": 1, "output": folder.path("dem.tif") }));
    let mut rival = At(Stage::Writing, || {
        folder.write("dem.tif", "theirs");
        Ok(())
    });
    assert_fails(Swathe::default().run(&job, &mut rival), ErrorCode::OutputExists, &["dem.tif"]);
    assert_fails(run(&job), ErrorCode::OutputExists, &["dem.tif", "`overwrite`"]);
    assert_eq!((fs::read(folder.path("dem.tif")).unwrap(), folder.names().len()), (b"theirs".into(), 2));
}

#[test]
fn an_output_that_cannot_be_meant_is_refused() {
    let folder = Folder::new();
    let input = folder.write("points", survey(20, 10).bytes());
    let to = |output: &str| {
        run(&swathe_native::Job::read([&input])
            .pipe("grid", json!({ "inc": 1, "output": output, "overwrite": true })))
    };
    assert_fails(to(&input), ErrorCode::InvalidArgument, &["also an input"]);
    assert_fails(to(&folder.path("other.LAZ")), ErrorCode::InvalidArgument, &["may not be named .laz"]);
    assert_fails(to(&folder.path("")), ErrorCode::InvalidArgument, &["directory"]);
    assert_fails(to(&folder.path("absent/dem.tif")), ErrorCode::Io, &["absent/dem.tif", "folder"]);
    assert_eq!(folder.names(), ["points"]);
}
