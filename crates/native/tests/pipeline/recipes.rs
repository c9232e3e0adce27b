//! Recipes, presets and bundles.

use serde_json::json;
use swathe_fixtures::{Las, Server, ground};
use swathe_native::{ErrorCode, Job, Swathe};

use crate::support::*;

fn configured() -> Folder {
    let folder = Folder::new();
    folder.write("a.las", Las::new(1, ground(&[[10.5, 50.5, 1.0], [11.5, 50.5, 2.0]])).bytes());
    folder.write("hooks/presets/any name.yml", "name: inner\nhooks:\n- {name: set-weight, id: w, args: {default: 2, rules: {nowhere: 3}}}\n- {name: audit, args: {output: inner.json}}");
    folder.write("hooks/presets/more.yaml", "presets:\n  outer: {help: both, hooks: [{preset: inner}, enrich]}\n  ping: {hooks: [pong]}\n  pong: {hooks: [{preset: ping}]}");
    folder.write("modules/bundles/b.yaml", format!("name: pair\nmodules:\n- {{module: file, id: one, args: {{path: {0}, weight: 3}}, hooks: [inner]}}\n- {{module: local_fs, args: {{path: {0}}}}}", folder.path("a.las")));
    folder
}

fn plan(job: &Job) -> String {
    Swathe::default().explain(job).unwrap()
}

#[test]
fn a_nested_presets_arguments_are_overridden_in_every_shape() {
    let folder = configured();
    for reference in [
        "{preset: outer, args: [{name: audit, args: {file: mine.json}}, {name: set_weight, args: {rules: {a.las: 5}}}]}",
        "{preset: outer, args: {audit: {file: mine.json}, set-weight: {rules: {a.las: 5}}}}",
        "{name: outer, overrides: {hooks: [{name: audit, args: {output: mine.json}}, {id: w, args: {rules: {a.las: 5}}}]}}",
    ] {
        let job = folder.recipe(&format!("modules: ['@/a.las']\nglobal_hooks: [{reference}]"));
        assert!(plan(&job).contains("nowhere: 3"));
        assert_eq!(run(&job).unwrap().outputs, [folder.path("mine.json")]);
        assert_eq!(folder.json("mine.json")[0]["weight"], 5.0);
    }
    let selected =
        folder.recipe("modules: ['@/a.las']\nglobal_hooks: [{preset: outer, select: {name: [enrich]}}]");
    assert!(run(&selected).unwrap().outputs.is_empty());
}

#[test]
fn every_spelling_of_a_command_gives_one_plan() {
    let folder = configured();
    let want = plan(&folder.recipe("modules: [{module: file, args: {path: '@/a.las', weight: 2}}]\nglobal_hooks: [{preset: outer}, 'range-z:min_z=-1', pipe]"));
    for words in [
        "file --path @/a.las --weight 2 --hook outer --hook range-z:min_z=-1 --pipe",
        "file:path=@/a.las,weight=2 --hook --outer --hook=range_z:min_z=-1 --hook pipe",
        "file --path=@/a.las --weight 2 --outer range-z --min-z -1 pipe",
        "--global-hook outer range-z --min_z=-1 pipe file --path @/a.las --weight 2",
    ] {
        assert_eq!(plan(&folder.words(words)), want, "{words}");
    }
    for args in ["[{path: '@/a.las'}, {weight: 2}]", "['path=@/a.las', '--weight=2']"] {
        let text = format!(
            "modules:\n- module: file\n  args: {args}\nglobal_hooks:\n- outer\n- {{name: range-z, args: {{min_z: -1}}}}\n- name: pipe\n  args:"
        );
        assert_eq!(plan(&folder.recipe(&text)), want);
    }
}

#[test]
fn a_bundles_weights_multiply_and_its_hooks_can_be_changed() {
    let folder = configured();
    let job = folder.recipe("modules: [{bundle: pair, args: {weight: 10}, hooks: [{name: set-weight, args: {default: 7}}], append_hooks: ['range-z:min_z=2']}]");
    assert_eq!(columns(&job.option("columns", json!(["w"]))).unwrap()["w"], [210.0, 10.0]);
}

#[test]
fn a_faulty_recipe_is_refused_by_name() {
    let folder = configured();
    for (text, phrase) in [
        ("modules: ['@/a.las']\nglobal_hooks: [ping]", "ping > pong > ping"),
        ("modules: [{recipe: '@/recipe.yaml'}]", "includes itself"),
        ("modules: ['@/a.las']\nglobal_hooks: [{preset: outre}]", "did you mean `outer`"),
        ("modules: ['@/a.las']\nglobal_hooks: [{preset: outer, args: {audti: {}}}]", "did you mean `audit`"),
        (
            "modules: ['@/a.las']\nglobal_hooks: [{preset: outer, overrides: {hooks: [{id: v}]}}]",
            "matches 0 hooks",
        ),
        ("modules: ['@/a.las']\nglobal_hook: []", "did you mean `global_hooks`"),
        ("modules: [local_sf]", "did you mean `local_fs`"),
        ("modules: [{module: file, arg: {}}]", "did you mean `args`"),
        ("modules: [{module: file, args: {pth: a}}]", "did you mean `path`"),
        ("modules: ['%tile_dri%/a.las']", "did you mean `tile_dir`"),
        ("modules: ['@/a.las']\noptions: {trustRecipe: true}", "may not set"),
        ("project: {name: empty}", "no input"),
        ("modules:\n\t- a.las", "line 2 is indented with a tab"),
        ("project:\n  name:\u{a0}a", "line 2 has a no-break space"),
    ] {
        assert_fails(run(&folder.recipe(text)), ErrorCode::InvalidArgument, &[".yaml: ", phrase]);
    }
    assert_fails(run(&folder.recipe("swathe: 2\nmodules: [a]")), ErrorCode::Unsupported, &["version 2"]);
}

#[test]
fn presets_that_multiply_are_refused() {
    let folder = configured();
    let presets: String =
        (0..30).map(|level| format!("  p{level}: {{hooks: [p{0}, p{0}]}}\n", level + 1)).collect();
    folder.write("hooks/presets/many.yaml", format!("presets:\n{presets}  p30: {{hooks: [list]}}"));
    assert_fails(run(&folder.words("@/a.las --p0")), ErrorCode::TooLarge, &["100,000"]);
}

#[test]
fn each_box_of_a_region_runs_in_its_own_folder() {
    let folder = configured();
    let job = folder.recipe(
        "project: {name: Coast}
region: [[10, 11, 50, 51], 10.001/12/50/51, [-5, -4, -2, -1]]
modules: ['@/a.las']
global_hooks: [{name: write, args: {output: '%name%_%batch_name%.csv'}}, 'audit:file=%tile_dir%/log.json']",
    );
    let summary = run(&job).unwrap();
    let tiles: Vec<_> =
        summary.tiles.iter().map(|tile| (tile.name.as_str(), tile.summary.points_used)).collect();
    assert_eq!(tiles, [("n51x00_e010x00", 1), ("n51x00_e010x00_2", 2)]);
    assert_eq!(
        summary.outputs[..2],
        ["Coast_n51x00_e010x00.csv", "log.json"].map(|name| folder.path(&format!("n51x00_e010x00/{name}")))
    );
    assert_warns(&summary.warnings, "s01x00_w005x00: ");
}

#[test]
fn an_exported_job_runs_as_the_job_does() {
    let folder = configured();
    let mut job = Job::read([folder.path("a.las")])
        .option("region", "11/12/50/51")
        .option("headers", json!({ "Key": "secret" }));
    job.inputs[0].args.insert("src_srs".into(), 4326.into());
    let job = job.pipe("write", json!({ "output": folder.path("out.las") }));
    Swathe::default().export(&job, &folder.path("out.yaml")).unwrap();
    assert!(!std::fs::read_to_string(folder.path("out.yaml")).unwrap().contains("secret"));
    let written = run(&Job::from_words([folder.path("out.yaml")])).unwrap();
    assert_eq!((written.points_used, written.points.unwrap().crs.unwrap()), (1, "EPSG:4326".to_owned()));
}

#[test]
fn a_recipe_from_a_url_writes_only_in_its_output_folder() {
    let folder = configured();
    let server = Server::honest(folder.path(""));
    std::fs::create_dir(folder.path("out")).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(folder.path(""), folder.path("out/link")).unwrap();
    let job = |hook: &str| {
        folder.write("theirs.yaml", format!("modules: [{}/a.las]\nglobal_hooks: ['{hook}']", server.url));
        Job::from_words([format!("{}/theirs.yaml", server.url)]).option("outdir", folder.path("out"))
    };
    let before = {
        job("");
        folder.names()
    };
    let absolute = format!("audit:file={}", folder.path("x.json"));
    for hook in [
        &absolute,
        "audit:file=../x.json",
        "audit:file=new/../../x.json",
        "audit:file=.profile",
        "copy-artifact",
        "write:output=../x.las",
    ] {
        assert_fails(run(&job(hook)), ErrorCode::InvalidArgument, &["may not write outside", "trustRecipe"]);
    }
    #[cfg(unix)]
    assert_fails(run(&job("audit:file=link/x.json")), ErrorCode::InvalidArgument, &["may not write outside"]);
    assert_eq!(folder.names(), before);
    assert_eq!(run(&job("audit:file=new/x.json")).unwrap().outputs, [folder.path("out/new/x.json")]);
    run(&job("audit:file=../x.json").option("trustRecipe", true)).unwrap();
    assert_eq!(folder.json("x.json")[0]["status"], 0);
}
