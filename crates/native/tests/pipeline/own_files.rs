//! A run never replaces a file that it reads, or one that it has written.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;
use swathe_fixtures::{Las, Server, ground};
use swathe_native::{Division, ErrorCode, Job, Split, Swathe};

use crate::support::*;

const SQUARE: &str =
    r#"{"type": "Polygon", "coordinates": [[[10, 50], [12, 50], [12, 52], [10, 52], [10, 50]]]}"#;

fn survey() -> Folder {
    let folder = Folder::new();
    folder.write("a.las", Las::new(1, ground(&[[10.5, 50.5, 1.0], [11.5, 51.5, 2.0]])).bytes());
    folder.write("in/b.csv", "x,y,z\n10.5,50.5,7\n");
    folder.write("in/c.csv", "x,y,z\n11.5,50.5,8\n");
    folder.write("all.datalist", "in/b.csv\nin/c.csv\n");
    folder.write("clip.json", SQUARE);
    folder
}

#[track_caller]
fn assert_kept(folder: &Folder, job: Job, name: &str, phrase: &str) {
    let before = fs::read(folder.path(name)).unwrap();
    let error = run(&job.option("overwrite", true)).unwrap_err();
    assert!(error.to_string().contains(phrase), "no `{phrase}` in: {error}");
    assert_eq!(fs::read(folder.path(name)).unwrap(), before, "{name} after: {error}");
}

#[test]
fn no_writer_replaces_a_clip_a_region_or_a_listed_file() {
    let folder = survey();
    for (words, name) in [
        (
            "@/a.las --hook vector_crop:vector=@/clip.json --hook write:output=o.csv --hook inventory:output=clip.json",
            "clip.json",
        ),
        (
            "@/a.las --hook audit:file=clip.json,stage=manifest --hook spatial-crop:region=@/clip.json --hook write:output=o.csv",
            "clip.json",
        ),
        ("@/all.datalist --hook audit:file=in/c.csv,stage=manifest --hook write:output=o.csv", "in/c.csv"),
        ("@/in --hook write:output=o.csv --hook audit:file=in/c.csv", "in/c.csv"),
        ("@/in --hook filename_filter:match=b.csv --hook write:output=in/c.csv", "in/c.csv"),
        ("@/a.las --hook write:output=in/c.csv @/all.datalist --global-hook write:output=o.csv", "in/c.csv"),
    ] {
        assert_kept(&folder, folder.words(words), name, "also an input");
    }
    let job = folder.words("@/a.las --hook audit:file=clip.json").option("region", folder.path("clip.json"));
    assert_kept(&folder, job, "clip.json", "also an input");
}

#[test]
fn the_log_of_a_failed_run_replaces_only_a_log() {
    let folder = survey();
    let words =
        |log: &str| folder.words(&format!("@/gone.las --hook checksum @/in --global-hook audit:file={log}"));
    assert_kept(&folder, words("in/c.csv"), "in/c.csv", "no such file");
    run(&folder.words("@/a.las --hook audit:file=log.json")).unwrap();
    run(&words("log.json")).unwrap_err();
    assert_eq!(folder.json("log.json"), json!([]));
}

#[test]
fn an_input_that_failed_is_kept() {
    let folder = survey();
    let job = Job::read([folder.path("in/b.csv"), folder.path("in/c.csv")])
        .option("ignoreFailures", true)
        .pipe("exec", json!({ "cmd": "grep -q ,7 {file}" }))
        .pipe("write", json!({ "output": folder.path("in/c.csv") }));
    assert_kept(&folder, job, "in/c.csv", "also an input");
}

#[test]
fn an_input_is_known_by_every_path_to_it() {
    let folder = survey();
    symlink(folder.path("in"), folder.path("linked")).unwrap();
    symlink(folder.path("in/b.csv"), folder.path("soft.csv")).unwrap();
    fs::hard_link(folder.path("in/b.csv"), folder.path("hard.csv")).unwrap();
    for output in ["./in//b.csv", "in/../in/b.csv", "new/../in/b.csv", "linked/b.csv", "soft.csv", "hard.csv"]
    {
        for hook in ["write:output", "audit:file", "exec:cmd=cp {file} {output},output_path"] {
            let job = folder.words("@/in/b.csv").pipe(&format!("{hook}={output}"), json!(null));
            assert_kept(&folder, job, "in/b.csv", "also an input");
        }
    }
    let twice = run(&Job::read([folder.path("in/b.csv"), folder.path("hard.csv")])).unwrap();
    assert_eq!(twice.points_read, 1);
}

#[test]
fn two_hooks_may_not_write_one_file_by_two_spellings() {
    let folder = survey();
    symlink(folder.path("in"), folder.path("linked")).unwrap();
    for hooks in [
        "write:output=o.csv --hook write:output=./o.csv",
        "write:output=in/o.csv --hook audit:file=linked/o.csv",
        "audit:file=o.json --hook inventory:output=in/../o.json",
        "multi_stack:res=1,output=o,state=in/../o",
    ] {
        let job = folder.words(&format!("@/a.las --hook {hooks}")).option("overwrite", true);
        assert_fails(run(&job), ErrorCode::InvalidArgument, &["two hooks would write"]);
    }
    assert_eq!(folder.names(), ["a.las", "all.datalist", "clip.json", "in", "linked"]);
    let job = folder.words("@/a.las --hook write:output={base}.csv --hook audit:file=a.csv");
    assert_fails(run(&job), ErrorCode::InvalidArgument, &["two hooks would write"]);
    assert!(fs::read_to_string(folder.path("a.csv")).unwrap().starts_with("x,y,z"));
}

#[test]
fn neither_a_member_nor_a_download_replaces_an_input() {
    let (folder, served) = (survey(), Folder::new());
    folder.write("in/b.csv.gz", swathe_fixtures::gzip(b"x,y,z\n0,0,0\n"));
    assert_kept(
        &folder,
        folder.words("@/in/b.csv @/in/b.csv.gz --hook unzip"),
        "in/b.csv",
        "a file of this run",
    );

    served.write("d.csv", "x,y,z\n0,0,0\n");
    folder.write("url_fetcher/d.csv", "x,y,z\n1,1,1\n");
    let server = Server::honest(served.path(""));
    let job = folder.words(&format!("@/url_fetcher/d.csv {}/d.csv --hook checksum", server.url));
    assert_kept(&folder, job, "url_fetcher/d.csv", "d.csv");
}

#[test]
fn neither_an_export_nor_a_plan_replaces_what_it_is_made_from() {
    let (folder, engine) = (survey(), Swathe::default());
    let job = folder
        .recipe("region: '@/clip.json'\nmodules: ['@/a.las']\nglobal_hooks: ['grid:inc=1,output=o.tif']")
        .option("overwrite", true);
    assert_fails(
        engine.export(&job, &folder.path("recipe.yaml")),
        ErrorCode::InvalidArgument,
        &["also an input"],
    );
    let plan = Split::Recipe(folder.path("clip.json"), Division::default());
    assert_fails(engine.split(&plan, &job, &mut ()), ErrorCode::InvalidArgument, &["also an input"]);
    assert_eq!(fs::read_to_string(folder.path("clip.json")).unwrap(), SQUARE);
}

#[test]
fn an_output_is_what_its_name_says() {
    let folder = survey();
    for (hook, names) in [
        ("grid:inc=1,output=", "dem.png dem.asc dem.NC dem.tif.gz dem.laz -"),
        ("multi_stack:res=1,output=", "dem.xyz -"),
        ("multi_stack:res=1,state=", "sums.tif -"),
        ("xyz-write:output=", "o.shp o.json o.ply o.xlsx"),
        ("write:output=", "o.tif -"),
        ("copy-artifact:target_dir=", "-"),
        ("audit:file=", "log.xlsx log.geojson -"),
        ("audit:out_format=csv,file=", "log.json"),
        ("inventory:out_format=json,output=", "list.csv list.geojson -"),
        ("exec:cmd=cp {file} {output},output_path=", "-"),
    ] {
        for name in names.split(' ') {
            let job = folder.words("@/a.las").pipe(&format!("{hook}{name}"), json!(null));
            assert_fails(run(&job), ErrorCode::InvalidArgument, &[]);
        }
    }
    let job = folder.words("@/a.las --hook audit");
    assert_fails(
        Swathe::default().export(&job, &folder.path("r.tif")),
        ErrorCode::InvalidArgument,
        &[".yaml"],
    );
    assert_eq!(folder.names(), ["a.las", "all.datalist", "clip.json", "in"]);

    for name in ["dem", "dem_0.5m", "dem.v2", "DEM.TIFF"] {
        run(&folder.words(&format!("@/a.las --hook grid:inc=1,output={name}"))).unwrap();
        assert!(fs::read(folder.path(name)).unwrap().starts_with(b"II"));
    }
}
