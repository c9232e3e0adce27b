//! `swathe run`, the commands that check and export recipes, and the listings.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod home;

use std::fs;

use serde_json::Value;
use swathe_fixtures::{Server, Tiff, survey};

use crate::home::Home;

fn home() -> Home {
    Home::with("a.laz", survey(20, 10).bytes())
}

#[track_caller]
fn assert_has(text: &str, phrases: &[&str]) {
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no `{phrase}` in: {text}"));
}

#[test]
fn the_runs_own_options_may_stand_anywhere_among_its_words() {
    let home = home();
    home.exits(0, "grid a.laz -o want.tif --inc 2 --min-z 121 -R 494000/494010/4877000/4877010");
    for words in [
        "run -D out -R @ a.laz --hook range-z:min_z=121 --hook grid:inc=2,output=dem.tif",
        "run a.laz --hook range-z --min-z 121 -Dout --hook=grid --inc 2 --region=@ --output dem.tif",
        "build a.laz range-z:min_z=121 -q grid:inc=2,output=dem.tif --outdir out -R@",
        "run --global-hook range-z:min_z=121 -R @ --global-hook grid:inc=2,output=dem.tif a.laz -D out",
    ] {
        home.exits(0, &words.replace('@', "494000/494010/4877000/4877010"));
        assert!(home.read("out/dem.tif").unwrap() == home.read("want.tif").unwrap(), "{words}");
        fs::remove_dir_all(home.path().join("out")).unwrap();
    }
}

#[test]
fn pipe_prints_only_paths_and_mistakes_are_bad_usage() {
    let home = home();
    let [stdout, stderr] = home.exits(0, "run a.laz --pipe");
    assert_eq!(stdout, format!("{}\n", home.path().canonicalize().unwrap().join("a.laz").display()));
    assert_has(&stderr, &["Finished with 1 entry"]);
    for (words, phrase) in [
        ("run a.laz --hook audti", "did you mean `audit`"),
        ("run a.laz --hook grid:incc=1", "did you mean `inc`"),
        ("run a.laz --hook", "needs a hook's name"),
        ("run a.laz -Z", "unknown option `-Z`"),
        ("run", "<SOURCE>"),
        ("run a.laz --plugin tides", "npx swathe"),
        ("hooks list --plugin tides", "npx swathe"),
    ] {
        let [stdout, stderr] = home.exits(2, words);
        assert_eq!(stdout, "");
        assert_has(&stderr, &[phrase]);
    }
}

#[test]
fn explain_prints_the_plan_and_does_nothing() {
    let home = home();
    let [plan, _] = home.exits(0, "run a.laz --hook audit --explain --hook grid:inc=2,output=dem.tif -D out");
    assert!(plan.find("hook: grid").unwrap() < plan.find("hook: audit").unwrap(), "{plan}");
    assert!(!home.path().join("out").exists());
}

#[test]
fn an_exported_recipe_does_what_its_command_does() {
    let home = home();
    for (command, output) in [
        ("grid a.laz -o dem.tif --inc 2 --mode max --classes 2 -R 494000/494010/4877000/4877010", "dem.tif"),
        ("convert a.laz -o out.csv --classes 2 --max-z 122 --every 3 --crs EPSG:4326", "out.csv"),
    ] {
        home.exits(0, &format!("{command} --export {output}.yaml"));
        assert_eq!(home.read(output), None);
        assert_has(&home.exits(1, &format!("{command} --export {output}.yaml"))[1], &["--overwrite"]);
        home.exits(0, &format!("run {output}.yaml -D again"));
        home.exits(0, command);
        assert!(home.read(&format!("again/{output}")).unwrap() == home.read(output).unwrap());
    }
    assert_eq!(
        home.exits(0, "recipes validate dem.tif.yaml out.csv.yaml"),
        ["", "No fault found in 2 recipes\n"]
    );
}

#[test]
fn a_faulty_recipe_is_named_and_none_can_load_a_plugin() {
    let home = home();
    for (text, phrase) in [
        ("global_hooks: [{name: grid, args: {incc: 1}}]", "did you mean `inc`"),
        ("plugins: [tides]", "unknown recipe key `plugins`"),
        ("options: {plugin: tides}", "unknown option `plugin`"),
    ] {
        home.write("bad.yaml", format!("modules: [a.laz]\n{text}"));
        assert_has(&home.exits(2, "recipes validate bad.yaml")[1], &["bad.yaml", phrase]);
    }
    let schema: Value = serde_json::from_str(&home.exits(0, "recipes schema")[0]).unwrap();
    assert!(schema["properties"]["global_hooks"].is_object() && schema["additionalProperties"] == false);
}

#[test]
fn listings_give_each_things_origin() {
    let home = home();
    home.write(".fetchez/hooks/presets/mine.yaml", "description: Logs it all.\nhooks: [audit]");
    home.write(".swathe/hooks/presets/torn.yaml", "hooks: [");
    home.write("project/recipes/site.yaml", "modules: [a.laz]");
    let [presets, warnings] = home.exits(0, "presets list");
    assert_has(
        presets.lines().next().unwrap(),
        &["mine ", ".fetchez/hooks/presets/mine.yaml", "Logs it all"],
    );
    assert_has(&warnings, &["warning: ", "torn.yaml"]);
    assert_has(&home.exits(0, "presets info MINE")[0], &["- audit"]);
    for (kind, name) in
        [("hooks", "grid"), ("readers", "las"), ("profiles", "nos-xyz"), ("modules", "local_fs")]
    {
        let listed: Value = serde_json::from_str(&home.exits(0, &format!("{kind} list --json"))[0]).unwrap();
        assert!(listed.as_array().unwrap().iter().any(|item| item["names"][0] == name));
        assert_has(&home.exits(0, &format!("{kind} list --search {name}"))[0], &[name, "built in"]);
        assert_has(&home.exits(0, &format!("{kind} info {name}"))[0], &[&format!("{name} (built in)")]);
    }
    assert_has(&home.exits(2, "hooks info gird")[1], &["did you mean `grid`"]);
    assert_eq!(home.exits(0, "recipes list")[0], "");
    assert_has(&home.exits(0, "recipes list --config project")[0], &["site", "project/recipes/site.yaml"]);
}

#[test]
fn recipes_and_presets_may_be_signed_urls() {
    let home = home();
    let server = Server::honest(home.path());
    let url = |name: &str| format!("{}/{name}.yaml?sig=secret", server.url);
    for name in ["one", "two"] {
        home.write(
            &format!("{name}.yaml"),
            format!("modules: [a.laz]\nglobal_hooks: ['audit:file={name}.json']"),
        );
    }
    home.write("preset.yaml", "hooks: [pipe]");
    let [piped, _] =
        home.exits(0, &format!("run {} {} --global-hook {}", url("one"), url("two"), url("preset")));
    assert!(piped.lines().count() == 2 && home.read("one.json").and(home.read("two.json")).is_some());
    assert!(!home.exits(1, &format!("run a.laz --hook {}", url("missing")))[1].contains("secret"));
}

#[test]
fn the_failures_that_a_task_stored_keep_their_remedies() {
    let home = Home::with("a.tif", Tiff::floats([2, 2], [16, 16], |_, _| 1.0).without(34735).bytes());
    home.write("sites.geojson", "[[500000.5, 4999999.5]]");
    let plan = "zonal sites.geojson --aoi-srs 32610 --source a.tif --stats count --errors return --plan p.json --overwrite";
    for (more, row) in [("", "set `src_srs`"), ("--reader-args src_srs=EPSG:32610", "0,a.tif,1,")] {
        home.exits(0, &format!("{plan} {more}"));
        home.exits(0, "run p.json --task 0");
        let [rows, _] = home.exits(0, "merge p.json");
        assert!(rows.contains(row), "{rows}");
    }
}

#[test]
fn a_merge_names_the_flag_for_the_areas_crs() {
    let home = Home::with("a.tif", Tiff::floats([2, 2], [16, 16], |_, _| 1.0).bytes());
    home.write("sites.geojson", "[[500000.5, 4999999.5]]");
    home.exits(0, "zonal sites.geojson --aoi-srs 4326 --source a.tif --errors return --plan p.json");
    home.exits(0, "run p.json --task 0");
    let [_, warning] = home.exits(0, "merge p.json");
    assert!(warning.contains("set --aoi-srs, in `swathe zonal`, to"), "{warning}");
}
