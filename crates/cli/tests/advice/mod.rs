//! What an error advises can be pasted after the command, which then works.

use swathe_fixtures::{Las, ground, survey};

use crate::home::{Home, outcome};

const POINT: [f64; 3] = [500_000.0, 4_000_000.0, 10.0];

fn folder() -> Home {
    let home = Home::with("a.laz", survey(20, 10).bytes());
    let on = |datum| Las::new(1, ground(&[POINT])).keys(&[[1024, 1], [3072, 32610], [4096, datum]]).bytes();
    home.write("navd.las", on(5703));
    home.write("egm.las", on(3855));
    home.write("zone11.las", Las::new(1, ground(&[POINT])).projected(32611).bytes());
    let whole = Las::new(1, ground(&[POINT, POINT])).projected(32610).bytes();
    home.write("cut.las", &whole[..whole.len() - 5]);
    home.write("bare.xyz", "500001 4000001 2\n");
    home.write("odd/it's $(bare).xyz", "500001 4000001 2\n");
    home.write("ragged.xyz", "1 1 1\n2 2 2\n3 3 3\n4 oops 4\n5 5 5\n");
    home.write("old.tif", "old");
    home.write("old.yaml", "old");
    home.write("wide.csv", "x,y,z,intensity\n1,1,1,70000\n");
    let square = "[[[499990,3999990],[500010,3999990],[500010,4000010],[499990,4000010],[499990,3999990]]]";
    let crs = r#"{"type":"name","properties":{"name":"EPSG:4326"}}"#;
    home.write("mislabelled.geojson", format!(r#"{{"type":"Polygon","crs":{crs},"coordinates":{square}}}"#));
    home.exits(0, "grid navd.las --inc 1 -o dem.tif");
    home.exits(0, "grid bare.xyz --inc 1 -o bare.tif");
    home.write("mixed/a.xyz", "1 1 1\n");
    home.write("mixed/b.tif", home.read("dem.tif").unwrap());
    home
}

/// The words of the first remedy in `stderr`, with a choice made wherever one is left to the user.
fn advised(stderr: &str) -> Vec<String> {
    let start = ["; set --", "; add --"].iter().find_map(|verb| stderr.find(verb));
    let advice =
        &stderr[start.unwrap_or_else(|| panic!("no flag is advised in: {stderr}")) + "; set ".len()..];
    let flags = advice.split_once(" to ").unwrap().0;
    let choices = [("EPSG:n", "EPSG:32610"), ("EXTENSION", "xyz"), ("LIST", "x,y,z")];
    let chosen = choices.iter().fold(flags.to_owned(), |flags, (form, choice)| flags.replace(form, choice));
    shlex::split(&chosen).unwrap()
}

#[test]
fn each_advised_flag_gets_past_its_error() {
    let home = folder();
    for words in [
        "grid a.laz --inc 1 -o old.tif",
        "run a.laz --hook grid:inc=1,output=old.tif",
        "grid a.laz --inc 1 -o new.tif --export old.yaml",
        "grid navd.las egm.las --inc 1 -o 1.tif",
        "convert navd.las egm.las -o 2.las",
        "run navd.las egm.las --global-hook grid:inc=1,output=3.tif",
        "run navd.las egm.las --global-hook multi_stack:res=1,output=4.tif",
        "convert navd.las zone11.las -o 5.las",
        "grid cut.las --inc 1 -o 6.tif",
        "run navd.las cut.las --global-hook write:output=7.csv --allow-mixed-datums",
        "grid navd.las bare.xyz --inc 1 -o 8.tif",
        "grid navd.las odd --inc 1 -o 9.tif",
        "run navd.las bare.xyz --global-hook grid:inc=1,output=10.tif",
        "convert bare.xyz --crs EPSG:4326 -o 11.csv",
        "grid bare.xyz --inc 1metre -o 12.tif",
        "convert ragged.xyz -o 13.csv",
        "convert wide.csv -o 14.las",
        "convert navd.las --clip mislabelled.geojson -o 15.csv",
        "grid a.laz --inc 1 -o 16.tif --reader-args classes=9",
        "info mixed",
        "zonal mislabelled.geojson --source dem.tif",
        "zonal mislabelled.geojson --aoi-srs EPSG:32610 --source dem.tif bare.tif",
    ] {
        let (status, _, stderr) = home.swathe(words);
        assert_ne!(status, 0, "{words}");
        // No folder here has a geoid, so the next remedy is taken.
        let advice =
            advised(&stderr.replace("--grids DIR to name a folder that you have saved it in, or set ", ""));
        let (status, _, again) = outcome(home.command(words).args(&advice));
        assert_eq!(status, 0, "{words} {advice:?}: {again}");
    }
}

#[test]
fn a_warning_advises_a_flag_and_keeps_its_text_in_json() {
    let home = Home::with("soundings.csv", "x,y,depth\n1,1,5\n");
    let [stdout, stderr] = home.exits(0, "convert soundings.csv -o kept.xyz --json");
    let advice = advised(&stderr);
    assert_eq!(advice, ["--reader-args", "z_positive=down"]);
    let summary: serde_json::Value = serde_json::from_str(&stdout).unwrap();
    let text = "soundings.csv: z is called a depth, and keeps its sign; `z_positive=down` turns positive depths into heights";
    assert_eq!([&summary["warnings"][0], &summary["advice"][0]["text"]], [text, text]);

    let (status, _, stderr) = outcome(home.command("convert soundings.csv -o turned.xyz").args(&advice));
    assert!(
        status == 0 && stderr.contains("turned into a height") && !stderr.contains("declared"),
        "{stderr}"
    );
    assert_eq!(home.read("turned.xyz").unwrap(), b"1 1 -5\n");
}

#[test]
fn a_hook_is_advised_its_own_argument() {
    let home = folder();
    for (hook, argument) in [
        ("navd.las --hook vector_crop:vector=mislabelled.geojson", "vector_srs"),
        ("dem.tif --hook zonal:aois=mislabelled.geojson,output=z.csv", "aoi_srs"),
    ] {
        let [_, stderr] = home.exits(1, &format!("run {hook}"));
        assert!(stderr.contains(&format!("the hook's argument `{argument}=EPSG:n`")), "{stderr}");
        home.exits(0, &format!("run {hook},{argument}=EPSG:32610"));
    }
}

#[test]
fn a_skipped_file_and_a_json_error_carry_their_remedies() {
    let home = folder();
    let [_, stderr] = home.exits(0, "convert navd.las cut.las -o o.csv --ignore-failures");
    assert_eq!(advised(&stderr), ["--reader-args", "recover=true"]);
    let [_, stderr] = home.exits(1, "info cut.las --json");
    let remedy = &serde_json::from_str::<serde_json::Value>(&stderr).unwrap()["error"]["remedies"][0];
    assert_eq!(
        [&remedy["kind"], &remedy["name"], &remedy["file"]],
        ["reader_argument", "recover", "cut.las"]
    );
}
