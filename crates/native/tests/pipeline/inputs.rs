//! Finding the files.

use serde_json::json;
use swathe_fixtures::{Las, ground};
use swathe_native::{Chunk, ErrorCode, Job, Observer, Progress, Result, Stage, Swathe};

use crate::support::*;

/// Each file holds one point, whose height is its place in sorted order.
fn tree() -> Folder {
    let folder = Folder::new();
    for (z, name) in ["a.LAS", "b/a.laz", "b/c/a.Laz", "c.las"].iter().enumerate() {
        folder.write(name, Las::new(1, ground(&[[0.0, 0.0, z as f64]])).bytes());
    }
    folder.write("b/._a.laz", "left by macOS");
    folder.write("b/a.laz.txt", "notes");
    folder
}

#[test]
fn directories_and_globs_are_searched_in_order_in_any_letter_case() {
    let folder = tree();
    #[cfg(unix)]
    std::os::unix::fs::symlink(folder.path(""), folder.path("b/loop")).unwrap();
    let heights = |job: Job| columns(&job).unwrap().remove("z").unwrap();
    assert_eq!(heights(Job::read([folder.path("")])), [0.0, 1.0, 2.0, 3.0]);
    assert_eq!(heights(Job::read([folder.path("")]).option("ext", ".LAZ")), [1.0, 2.0]);
    assert_eq!(heights(Job::read([folder.path("*.las")])), [0.0, 3.0]);
    assert_eq!(heights(Job::read([folder.path("**/a.laz")])), [1.0, 2.0]);
    assert_eq!(heights(Job::read([folder.path("[b]")])), [1.0, 2.0]);
    assert_eq!(heights(Job::read([folder.path("c.las"), folder.path("b/../*.las")])), [3.0, 0.0]);
}

#[test]
fn an_input_that_gives_nothing_is_an_error() {
    let folder = tree();
    assert_fails(run(&Job::read([folder.path("d.las")])), ErrorCode::NotFound, &["d.las"]);
    assert_fails(
        run(&Job::read([folder.path("")]).option("ext", "xyz")),
        ErrorCode::NotFound,
        &["no .xyz files"],
    );
    assert_fails(run(&Job::read([folder.path("*.pts")])), ErrorCode::NotFound, &["no .pts files"]);
}

#[test]
fn a_file_that_changes_during_the_run_fails_it() {
    struct Appender(String);
    impl Observer<Chunk> for Appender {
        fn progress(&mut self, progress: Progress) -> Result<()> {
            if progress.stage == Stage::Reading {
                std::fs::write(&self.0, Las::new(1, ground(&[[0.0; 3]; 2])).bytes()).unwrap();
            }
            Ok(())
        }
    }
    let folder = tree();
    let result =
        Swathe::default().run(&Job::read([folder.path("c.las")]), &mut Appender(folder.path("c.las")));
    assert_fails(result, ErrorCode::Io, &["c.las", "changed"]);
}

#[test]
fn a_runs_own_outputs_are_not_another_format() {
    let folder = Folder::new();
    folder.write("a.txt", "0.5 0.5 1\n1.5 1.5 2\n");
    for more in ["", "--hook raster_fill --hook hillshade"] {
        let words = format!("@/ --hook grid:inc=1,output=dem.tif --hook grid:inc=2,output=coarse.tif {more}");
        for _ in 0..2 {
            let summary = run(&folder.words(&words).option("overwrite", true)).unwrap();
            assert_eq!(summary.points_read, 2);
            assert!(summary.warnings.iter().all(|warning| !warning.contains("formats")));
        }
    }
    // An output in the format that is read may be someone's only copy.
    let folder = tree();
    assert_fails(
        folder.convert(&Job::read([folder.path("")]), "c.las", json!({})),
        ErrorCode::InvalidArgument,
        &["also an input"],
    );
}
