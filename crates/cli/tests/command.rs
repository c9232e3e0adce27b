//! The built command, as a shell sees it.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod advice;
mod home;
mod shifts;

use std::{fs, process::Command};

use serde_json::{Value, json};
use swathe_fixtures::{Las, ground, survey};

use crate::home::Home;

fn folder_with(file: &Las) -> Home {
    Home::with("a.laz", file.bytes())
}

#[test]
fn the_example_survey_is_the_generated_one() {
    let example = fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/survey.laz")).unwrap();
    assert!(example == survey(200, 150).bytes(), "run: cargo run -p swathe-fixtures -- examples/survey.laz");
}

#[test]
fn grid_summarises_on_stderr_and_keeps_stdout_empty() {
    let folder = folder_with(&survey(20, 10));
    let (status, stdout, stderr) = folder.swathe("grid a.laz -o dem.tif --inc 2 --classes 2,5");
    assert_eq!((status, stdout.as_str()), (0, ""));
    for phrase in ["Read 400 points from 1 file", "10 x 5 cells", "EPSG:26910", "metre"] {
        assert!(stderr.contains(phrase), "{stderr}");
    }
    for region in ["-R -123.1/-123/44/44.1", "-R-123.1/-123/44/44.1", "--region=-123.1/-123/44/44.1"] {
        let words = format!("grid . --ext laz -o dem.tif --inc 1s {region} --overwrite --quiet");
        assert_eq!(folder.swathe(&words), (0, String::new(), String::new()));
    }
}

#[test]
fn a_failed_run_exits_with_1_and_bad_usage_with_2() {
    let folder = folder_with(&survey(20, 10));
    fs::write(folder.path().join("old.tif"), "old").unwrap();
    for (words, want, phrase) in [
        ("grid a.laz -o old.tif --inc 1", 1, "old.tif: it already exists; set --overwrite"),
        ("grid b.laz -o dem.tif --inc 1", 1, "b.laz: no such file"),
        ("grid a.laz -o dem.tif --inc 1 --classes 9", 1, "--classes all"),
        ("grid a.laz -o dem.tif", 2, "--inc"),
        ("grid a.laz -o dem.tif --inc -1", 2, "positive"),
        ("grid a.laz -o dem.tif --inc 1 -R 2/1/0/1", 2, "reversed"),
        ("info a.laz --reader-args srcsrs=4326", 2, "did you mean `src_srs`"),
        ("hillshade a.laz", 2, "swathe run INPUT --hook hillshade"),
        ("dtm a.laz -o dem.tif --max-edge 30m", 2, "bare number"),
        ("contours old.tif -o lines.geojson --interval 1yd2", 2, "0.5m or 2ft"),
        ("diff a.laz a.laz -o change.tif", 2, "`dtm`"),
        ("index a.laz", 2, "beside"),
        ("info b.laz --json", 1, r#""code":"not_found""#),
    ] {
        let (status, stdout, stderr) = folder.swathe(&format!("{words} --sidecars off"));
        assert!(status == want && stdout.is_empty() && stderr.contains(phrase), "{words}: {status} {stderr}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn every_verb_that_writes_prints_its_summary_as_json() {
    let folder = folder_with(&survey(20, 10));
    folder.write("site.csv", "x,y\n-123.0,44.0\n");
    for (words, pointer, want) in [
        ("grid a.laz -o dem.tif --inc 2", "/grid/size", json!([10, 5])),
        ("convert a.laz -o a.csv -q", "/pointsUsed", json!(400)),
        ("run a.laz --hook write:output=b.csv", "/outputs", json!(["b.csv"])),
        ("zonal site.csv --source dem.tif -o z.csv", "/areas", json!(1)),
        ("plan a.laz --hook grid:inc=2,output=split.tif", "/tasks", json!(1)),
        ("run plan.json --task 0", "/summary/pointsRead", json!(400)),
        ("merge plan.json", "/summary/grid/size", json!([10, 5])),
    ] {
        let [stdout, _] = folder.exits(0, &format!("{words} --json"));
        assert_eq!(serde_json::from_str::<Value>(&stdout).unwrap().pointer(pointer), Some(&want), "{words}");
    }
    for words in ["zonal site.csv --source dem.tif", "run a.laz --pipe", "convert a.laz -o -"] {
        let [stdout, stderr] = folder.exits(2, &format!("{words} --json"));
        let error: Value = serde_json::from_str(&stderr).unwrap();
        assert_eq!((&*stdout, &error["error"]["code"]), ("", &json!("invalid_argument")));
    }
}

#[test]
fn info_prints_one_object() {
    let folder = folder_with(&Las::new(1, ground(&[[1.0, 2.0, 3.0], [2.0, 4.0, 8.0]])).projected(32610));
    let object = |words| serde_json::from_str::<Value>(&folder.swathe(words).1).unwrap();
    let (quick, scanned) = (object("info a.laz --json"), object("info a.laz --json --scan"));
    let keys = ["kind", "count", "bounds", "epsg", "columns"];
    assert_eq!(
        json!(keys.map(|key| &quick[key])),
        json!(["points", 2, [1.0, 2.0, 2.0, 4.0, 3.0, 8.0], 32610, null])
    );
    assert_eq!(scanned["columns"]["z"], json!({ "min": 3.0, "max": 8.0, "mean": 5.5 }));
    assert_eq!(scanned["classes"], json!({ "2": 2 }));
}

#[test]
fn text_from_a_file_cannot_command_the_terminal() {
    let descriptor = [b"\0\0\x01\0\x1b[2J".as_slice(), &[0; 184]].concat();
    let file =
        Las { extra_bytes: vec![1], ..Las::new(1, ground(&[[0.0; 3]])) }.vlr("LASF_Spec", 4, &descriptor);
    for words in ["info a.laz", "info a.laz --scan"] {
        let (_, stdout, _) = folder_with(&file).swathe(words);
        assert!(stdout.contains("[2J") && !stdout.contains('\x1b'));
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_no_unfinished_file() {
    let folder = folder_with(&survey(200, 200));
    let mut child = folder
        .command("grid a.laz -o dem.tif --inc 0.01 --mode count --threads 1 --sidecars off")
        .spawn()
        .unwrap();
    while fs::read_dir(folder.path()).unwrap().count() == 1 {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it began its output");
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn convert_applies_its_filters_and_says_what_it_wrote() {
    let points = [[1.0, 1.0, 5.0], [1.5, 1.5, 4.0], [3.0, 1.0, -9.0], [3.0, 3.0, 2.0], [9.0, 9.0, 1.0]];
    let folder = folder_with(&Las::new(1, ground(&points)));
    let zone = json!({ "type": "Polygon", "coordinates": [[[0, 0], [8, 0], [0, 8], [0, 0]]] });
    fs::write(folder.path().join("zone.geojson"), zone.to_string()).unwrap();
    let words = "convert a.laz -o a.xyz --classes 2 --clip zone.geojson --min-z -1 --thin 2";
    let (status, stdout, stderr) = folder.swathe(words);
    assert_eq!((status, stdout.as_str()), (0, ""), "{stderr}");
    assert_eq!(fs::read_to_string(folder.path().join("a.xyz")).unwrap(), "1.50 1.50 4.00\n3.00 3.00 2.00\n");
    for phrase in ["1 cropped, 1 out of range, 1 thinned", "Wrote a.xyz"] {
        assert!(stderr.contains(phrase), "{stderr}");
    }
    assert!(folder.swathe(words).2.contains("--overwrite"));
    assert_eq!(folder.swathe("convert a.laz -o a.ply").0, 2);
}

#[test]
fn grid_thins_in_its_own_crs() {
    // By PROJ, zone 10 has these at 500000.8, 500001.6 and 500008.0 east, and 4871873.95 north.
    let folder = Home::with(
        "a.csv",
        "lon,lat,z\n-122.99999,44.00001,1\n-122.99998,44.00001,2\n-122.9999,44.00001,3\n",
    );
    folder.write("b.xyz", "500000.8 4871874 1\n500001.6 4871874 2\n500008 4871874 3\n");
    let grid = |status, words: &str| {
        folder.exits(status, &format!("grid {words} -o dem.tif --overwrite"))[1].clone()
    };
    let projected = "b.xyz --reader-args src_srs=32610";
    for (words, crs) in [
        ("a.csv --crs 32610 --inc 2 --thin 4", "EPSG:32610"),
        ("a.csv --reader-args src_srs=4269 --inc 1s --thin 0.2s", "EPSG:4269"),
        (&format!("{projected} --inc 1s --thin 0.2s"), "EPSG:4326"),
        (&format!("{projected} --inc 1s --thin 4"), "EPSG:4326"),
    ] {
        let said = grid(0, words);
        assert!(said.contains("1 thinned") && said.contains(crs), "{words}: {said}");
    }
    for sizes in ["--inc 1m --thin 1s", "--crs 4326 --inc 1m --thin 1s", "--crs 4326 --inc 1s --thin 1m"] {
        assert!(grid(2, &format!("{projected} {sizes}")).contains("1metre or 60s"), "{sizes}");
    }
}

#[test]
fn run_takes_bundled_short_flags() {
    let folder = folder_with(&Las::new(1, ground(&[[1.0, 1.0, 5.0], [3.0, 3.0, 2.0]])));
    for flags in ["-qR -2/2/0/2 -yD out", "-qyR-2/2/0/2 -Dout", "-qy -R -2/2/0/2 -D out"] {
        folder.exits(0, &format!("run {flags} a.laz --overwrite --hook write:output=a.xyz"));
        assert_eq!(folder.read("out/a.xyz").unwrap(), b"1.00 1.00 5.00\n", "{flags}");
    }
}

#[test]
fn a_tiles_size_may_have_a_unit() {
    let points = ground(&[[10.0, 10.0, 0.0], [1500.0, 10.0, 0.0]]);
    for (code, size, second) in [
        (32610, "1km", "1000"),
        (32610, "500m", "1500"),
        (32610, "1234.56m", "1234.56"),
        (2992, "304.8metre", "1000"),
        (2263, "1000ft", "1000"),
    ] {
        let folder = folder_with(&Las::new(6, points.clone()).projected(code));
        let [stdout, _] = folder.exits(0, &format!("convert a.laz --tile {size} -o {{x}}_{{y}}.laz --json"));
        let summary: Value = serde_json::from_str(&stdout).unwrap();
        assert!(summary["outputs"][1].as_str().unwrap().starts_with(&format!("{second}_0")), "{summary}");
    }
}

#[test]
fn tiles_in_degrees_have_short_names_and_no_size_that_is_meant_for_metres() {
    let folder = Home::with("in.csv", "longitude,latitude,z\n-123.001,44.001,5\n");
    let [stdout, _] = folder.exits(0, "convert in.csv --tile 10s -o {x}_{y}.csv --json");
    assert!(stdout.contains("-123.00277778_44.00000000.csv"), "{stdout}");
    let [_, error] = folder.exits(2, "convert in.csv --tile 1000 -o {x}_{y}.csv");
    assert!(error.contains("degrees") && error.contains("--crs"), "{error}");
}

#[test]
fn a_check_reports_a_void_at_a_files_edge_once() {
    let square = |west: f64, is_empty: fn(f64, f64) -> bool| {
        let places = (0..16_384).map(|at| [at % 128, at / 128].map(|step| f64::from(step) / 2.0 + 0.25));
        let kept: Vec<_> =
            places.filter(|&[x, y]| !is_empty(x, y)).map(|[x, y]| [west + x, y, 0.0]).collect();
        Las::new(6, ground(&kept)).projected(32610)
    };
    let strip = square(0.0, |x, y| x > 16.0 && (20.0..26.0).contains(&y));
    let bay = square(0.0, |x, y| x > 54.0 && (20.0..30.0).contains(&y));
    for (first, inputs, area) in
        [(&strip, "a.laz", "288 m²"), (&strip, "a.laz b.las", "288 m²"), (&bay, "a.laz b.las", "100 m²")]
    {
        let folder = folder_with(first);
        folder.write("b.las", square(64.0, |_, _| false).bytes());
        let [report, _] = folder.exits(0, &format!("check {inputs}"));
        assert!(report.matches("a void of").count() == 1 && report.contains(area), "{report}");
    }
}
