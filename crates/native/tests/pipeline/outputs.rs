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

#[cfg(target_os = "linux")]
#[test]
fn only_unfinished_files_whose_writer_is_gone_are_swept() {
    let (first, second) = (Folder::new(), Folder::new());
    let grid_into = |folder: &Folder| {
        let arguments = json!({ "inc": 1, "output": folder.path("dem.tif") });
        first.job(survey(20, 10).bytes()).pipe("grid", arguments)
    };
    let mut unfinished = Vec::new();
    let mut watcher = At(Stage::Writing, || {
        unfinished.extend(first.names().into_iter().filter(|name| name.ends_with(".part")));
        Ok(())
    });
    Swathe::default().run(&grid_into(&first), &mut watcher).unwrap();
    let alive = &*unfinished[0];
    // No Linux process has a number this large.
    let dead = alive.replace(&format!("-{}-", std::process::id()), "-99999999-");
    for name in [alive, &dead, ".swathe-elsewhere-1-old.part", "own.part"] {
        let file = fs::File::create(second.path(name)).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    second.write(".swathe-elsewhere-1-new.part", "");
    run(&grid_into(&second)).unwrap();
    let mut kept = vec![alive, ".swathe-elsewhere-1-new.part", "dem.tif", "own.part"];
    kept.sort_unstable();
    assert_eq!(second.names(), kept);
}

#[cfg(unix)]
#[test]
fn replacing_a_link_keeps_the_link_and_the_permissions_of_its_file() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new();
    let (private, link) = (folder.write("private.csv", "old"), folder.path("link.csv"));
    fs::set_permissions(&private, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&private, &link).unwrap();
    run(&folder.job(survey(2, 2).bytes()).pipe("write", json!({ "output": link, "overwrite": true })))
        .unwrap();
    assert!(fs::read_to_string(&private).unwrap().starts_with("x,y,z"));
    assert!(fs::symlink_metadata(&link).unwrap().is_symlink());
    assert_eq!(fs::metadata(&private).unwrap().permissions().mode() & 0o777, 0o600);
}
