//! Entries on their way through the stages, and the hooks that need no more than their fields.

use std::fs;

use serde_json::json;
use swathe_fixtures::{Las, Server, ground};
use swathe_native::{ErrorCode, Job};

use crate::support::*;

/// `in/a.las` has heights 1 and 2, and `in/b.las` 10 and 20, all in one cell.
fn tiles() -> Folder {
    let folder = Folder::new();
    for (name, z) in [("in/a.las", 1.0), ("in/b.las", 10.0)] {
        folder.write(name, Las::new(1, ground(&[[0.5, 0.5, z], [0.5, 0.5, 2.0 * z]])).bytes());
    }
    folder
}

fn heights(folder: &Folder, name: &str) -> Vec<f64> {
    columns(&Job::read([folder.path(name)])).unwrap().remove("z").unwrap()
}

#[test]
fn hooks_run_by_stage_and_a_modules_before_the_global_ones() {
    let folder = tiles();
    run(&folder.recipe(
        "modules: [{module: file, args: {path: '@/in/a.las'}, hooks: [enrich, set-weight]}, '@/in/b.las']
global_hooks: [inventory, audit, stream-init, sidecar, 'enrich:stage=post', set-datatype]",
    ))
    .unwrap();
    let inventory = folder.json("inventory.json");
    let history = |entry: usize| {
        let steps = inventory[entry]["history"].as_array().unwrap().iter();
        steps
            .map(|step| format!("{} {}", step["stage"].as_str().unwrap(), step["hook"].as_str().unwrap()))
            .collect::<Vec<_>>()
    };
    let global = [
        "manifest set-datatype",
        "file sidecar",
        "stream stream-init",
        "collection audit",
        "collection enrich",
    ];
    assert_eq!(history(1), global);
    assert_eq!(history(0), [&["manifest set-weight", global[0], "file enrich"], &global[1..]].concat());
    assert_eq!(
        json!([inventory[0]["module"], inventory[0]["mime_type"]]),
        json!(["file", "application/vnd.las"])
    );
    assert_eq!(folder.json("in/a.las.meta.json")["original_filename"], "a.las");
}

#[test]
fn a_stage_that_cannot_work_is_refused_before_any_request() {
    let folder = tiles();
    let server = Server::honest(folder.path(""));
    for (hook, phrase) in [
        ("enrich:stage=pre", "enrich: it cannot run at the manifest stage"),
        ("range-z:min_z=0,stage=file", "only at stream"),
        ("audit:stage=late", "unknown variant `late`"),
        ("audit:fiel=a", "did you mean `file`"),
        ("rename:match=(", "not a regular expression"),
        ("stream-init:srcsrs=4326 --hook audit", "did you mean `src_srs`"),
        ("set-weight:rules=a=heavy", "`heavy` is not a number"),
        ("write:output=a.csv --hook range-z:min_z=0", "no later hook writes"),
        ("write:output=a.csv --hook write:output=a.csv", "two hooks would write"),
    ] {
        assert_fails(
            run(&folder.words(&format!("{}/in/a.las --hook {hook}", server.url))),
            ErrorCode::InvalidArgument,
            &[phrase],
        );
    }
    let taken = format!("{}/in/a.las --hook enrich --hook write:output=in/b.las", server.url);
    assert_fails(run(&folder.words(&taken)), ErrorCode::OutputExists, &["b.las"]);
    assert!(server.take_log().is_empty());
}

#[test]
fn weights_of_modules_and_entries_multiply_and_a_modules_maps_are_its_own() {
    let folder = tiles();
    let job = folder.recipe(
        "modules:
  - {module: file, args: {path: '@/in/a.las', weight: 2}, hooks: ['block_thin:res=1,mode=max']}
  - {module: file, args: {path: '@/in/b.las'}, hooks: ['range-z:max_z=15']}
global_hooks: ['set-weight:rules=A.LAS=4/b.las=2', audit]",
    );
    // A height of 2 with weight 8, and one of 10 with weight 2.
    assert_eq!(folder.grid(&job, json!({ "inc": 1 })).unwrap().filled(), [3.6]);
    let entry = &folder.json("audit.json")[1];
    assert_eq!(json!(["points_read", "points_used", "status"].map(|key| &entry[key])), json!([2, 1, 0]));
    assert_eq!(entry["artifacts"]["grid"], folder.path("dem.tif"));
}

#[test]
fn each_writer_gets_the_maps_before_it() {
    let folder = tiles();
    let words = "@/in --hook write:output=all.las --hook range-z:min_z=2 --hook write:output=high.las \
        --hook focus:target=write --hook copy-artifact:target_dir=kept --pipe";
    assert_eq!(printed(&folder.words(words)).unwrap(), [folder.path("high.las")]);
    assert_eq!(heights(&folder, "all.las"), [1.0, 2.0, 10.0, 20.0]);
    assert_eq!(heights(&folder, "kept/high.las"), [2.0, 10.0, 20.0]);
}

#[test]
fn manifest_hooks_choose_names_and_fields() {
    let folder = tiles();
    let server = Server::honest(folder.path(""));
    let remote =
        |hooks: &str| folder.words(&format!("{0}/in/a.las?key=secret {0}/in/b.las {hooks}", server.url));
    assert_eq!(
        printed(&remote("--list-only")).unwrap(),
        [0, 1].map(|at| server.url.clone() + ["/in/a.las?key=secret", "/in/b.las"][at])
    );
    assert!(server.take_log().is_empty());

    let hooks = r"--hook rename:match=(.)\.las,replace=$\1_\g<1>.las --hook flatten:mode=root --hook fn_filter:exclude=b_,stage=pre --pipe";
    assert_eq!(printed(&remote(hooks)).unwrap(), [folder.path("$a_a.las")]);
    assert_eq!(heights(&folder, "$a_a.las"), [1.0, 2.0]);
    assert_fails(
        run(&remote("--hook rename:match=.+,replace=same")),
        ErrorCode::InvalidArgument,
        &["would both be saved as"],
    );
    assert_fails(
        run(&remote("--hook rename:match=^,replace=../")),
        ErrorCode::Denied,
        &["out of its folder"],
    );

    let zoned = folder
        .words("@/in --hook set-srs:srs=auto_utm,rules=b.las=EPSG:2992")
        .option("region", "150/151/-34/-33");
    assert_eq!(fields(&zoned, "src_srs"), json!(["EPSG:32756", "EPSG:2992"]));
    assert_eq!(
        fields(&folder.words("@/in --hook filename-filter:match=^b,regex"), "dst_fn"),
        json!([folder.path("in/b.las")])
    );
}

#[test]
fn stream_hooks_alone_download_nothing_and_logs_hold_no_credentials() {
    let folder = tiles();
    let url = Server::honest(folder.path("")).url.replace("//", "//me:secret@") + "/in/a.las?key=secret";
    let logs = "--hook audit --hook audit:file=log.txt --hook inventory:output=all.csv";
    run(&folder.words(&format!("{url} --hook write:output=out.las {logs}"))).unwrap();
    assert_eq!(folder.names(), ["all.csv", "audit.json", "in", "log.txt", "out.las"]);
    run(&folder.words(&format!("{url} --hook sidecar {logs}"))).unwrap();
    for name in ["all.csv", "audit.json", "log.txt", "url_fetcher/a.las.meta.json"] {
        let text = fs::read_to_string(folder.path(name)).unwrap();
        assert!(text.contains("/in/a.las") && !text.contains("secret"), "{text}");
    }
}

#[test]
fn a_failure_ends_the_run_and_shows_in_the_audit() {
    let folder = tiles();
    folder.write("in/c.las", "LASF, and no more");
    let statuses = || json!([0, 1, 2].map(|entry| folder.json("audit.json")[entry]["status"].clone()));
    let job = folder.words("@/in --hook write:output=out.las --hook audit");
    assert_fails(run(&job), ErrorCode::Damaged, &["c.las"]);
    assert_eq!(statuses(), json!(["incomplete", "incomplete", "failed"]));
    assert_eq!(folder.json("audit.json")[2]["error"]["type"], "damaged");

    assert_eq!(run(&job.option("ignoreFailures", true)).unwrap().skipped.len(), 1);
    assert_eq!(statuses(), json!([0, 0, "failed"]));
}

#[test]
fn a_log_is_replaced_but_never_an_input() {
    let folder = tiles();
    folder.write("in/=1+1", "");
    for _ in 0..2 {
        assert_eq!(
            run(&folder.words("@/in --hook audit:file=in/log.csv")).unwrap().entries.unwrap().len(),
            3
        );
    }
    assert_fails(
        run(&folder.words("@/in/a.las --hook audit:file=in/a.las")),
        ErrorCode::InvalidArgument,
        &["may not be named .las"],
    );
    run(&folder.words("@/in/a.las --hook set-datatype:data_type==1+1 --hook audit:file=log.csv")).unwrap();
    assert!(fs::read_to_string(folder.path("log.csv")).unwrap().contains(",'=1+1,"));
}

#[test]
fn a_later_pass_does_not_read_an_earlier_ones_output() {
    let folder = tiles();
    run(&folder.words("@/in --hook write:output=in/copy.las --hook write:output=all.las")).unwrap();
    assert_eq!(heights(&folder, "all.las"), [1.0, 2.0, 10.0, 20.0]);
}

#[test]
fn no_pass_replaces_what_another_has_yet_to_read() {
    let folder = tiles();
    fs::rename(folder.path("in/b.las"), folder.path("in/a_g.las")).unwrap();
    for words in [
        "@/in --hook write:output=in/{base}_g.las",
        "@/in/a.las --hook write:output=in/a_g.las @/in/a_g.las --global-hook write:output=all.las",
    ] {
        let job = folder.words(words).option("overwrite", true);
        assert_fails(run(&job), ErrorCode::InvalidArgument, &["a_g.las", "also an input"]);
        assert_eq!(heights(&folder, "in/a_g.las"), [10.0, 20.0]);
    }
}

#[test]
fn a_url_is_an_entry_for_each_module_that_treats_it_differently_and_is_fetched_once() {
    let folder = tiles();
    let server = Server::honest(folder.path(""));
    let job = |hook: &str| {
        let module =
            |filter: &str| format!("{{path: '{}/in/a.las', hooks: ['range-z:{filter}']}}", server.url);
        let modules = ["max_z=1", "min_z=2", "max_z=1"].map(module).join(", ");
        let job = folder.recipe(&format!("modules: [{modules}]\nglobal_hooks: [{hook}]"));
        folder.grid(&job.option("refresh", true), json!({ "inc": 1 })).unwrap().filled()
    };
    assert_eq!(job("audit"), [1.5]);
    server.take_log();
    assert_eq!(job("checksum"), [1.5]);
    assert_eq!(server.take_log().len(), 1);
}

#[test]
fn a_modules_dry_run_drops_only_its_own_entries() {
    let folder = tiles();
    run(&folder.words("@/in/a.las --hook dryrun --global-hook write:output=out.las")).unwrap();
    assert_eq!(folder.names(), ["in"]);
    run(&folder.words("@/in/a.las --hook dryrun @/in/b.las --global-hook write:output=out.las")).unwrap();
    assert_eq!(heights(&folder, "out.las"), [10.0, 20.0]);
}

#[test]
fn a_named_reader_chooses_a_folders_entries() {
    let folder = tiles();
    folder.write("in/c.xyz", "0.5 0.5 7\n");
    for job in [
        folder.words("@/in --hook audit").option("reader", "xyz"),
        folder.words("@/in --hook audit --hook stream-init:reader=xyz"),
    ] {
        assert_eq!(folder.grid(&job, json!({ "inc": 1 })).unwrap().filled(), [7.0]);
    }
}

#[cfg(unix)]
#[test]
fn an_entry_that_is_a_link_keeps_its_own_name() {
    let folder = tiles();
    let link = |to: &str, name: &str| std::os::unix::fs::symlink(folder.path(to), folder.path(name)).unwrap();
    link("in/a.las", "tile.las");
    run(&folder.words("@/tile.las @/in/a.las --hook write:output={base}_out.las")).unwrap();
    assert_eq!(heights(&folder, "tile_out.las"), [1.0, 2.0]);

    let archive = folder.write("out/real.zip", swathe_fixtures::zip(&[("member", b"x")]));
    link("out/real.zip", "link.zip");
    run(&folder.words("@/link.zip --hook unzip:remove")).unwrap();
    assert_eq!(folder.names(), ["in", "member", "out", "tile.las", "tile_out.las"]);
    assert!(fs::exists(archive).unwrap());

    // A recipe from a URL may not remove a link outside its folder, wherever the link leads.
    link("out/real.zip", "link.zip");
    folder.write(
        "theirs.yaml",
        format!("modules: ['{}']\nglobal_hooks: ['unzip:remove']", folder.path("link.zip")),
    );
    let theirs = folder.words(&format!("{}/theirs.yaml", Server::honest(folder.path("")).url));
    assert_fails(
        run(&theirs.option("outdir", folder.path("out"))),
        ErrorCode::InvalidArgument,
        &["outside its output folder"],
    );
    assert!(fs::exists(folder.path("link.zip")).unwrap());
}
