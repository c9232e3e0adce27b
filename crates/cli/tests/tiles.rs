//! Operations that need neighbouring points give one result, however the work is divided.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod home;

use fastrand::Rng;
use swathe_fixtures::{Las, Point};

use crate::home::{Home, outcome};

/// The survey straddles edges of the quadtree's large squares.
const CORNER: [f64; 2] = [499_650.0, 4_999_130.0];
/// What is added to the heights of a survey's first points.
const ERRORS: [f64; 4] = [-40.0, -15.0, 60.0, 300.0];
const NOISE: &str = "--hook classify-noise";
const STATISTICAL: &str = "--hook classify-noise:method=statistical,k=6,multiplier=2";
const WRITE: &str = "--hook write:output=out.csv,columns=x/y/z/classification";
const REGION: &str = "-R 499690/499730/4999150/4999180";

/// An unclassified slope of 120 by 80 m, with a building, a wood, a pond with no points, and many repeated places.
fn survey(random: &mut Rng) -> Vec<Point> {
    let places =
        std::iter::repeat_with(|| [random.u32(..240), random.u32(..160), random.u32(..1500)].map(f64::from));
    let point = |(index, [x, y, crown]): (usize, [f64; 3])| {
        let (x, y) = (x / 2.0, y / 2.0);
        let above = match ERRORS.get(index) {
            Some(error) => *error,
            None if (x - 60.0).abs() < 9.0 && (y - 40.0).abs() < 9.0 => 8.0,
            None if x > 100.0 && index % 3 > 0 => crown / 100.0,
            None => 0.0,
        };
        Point { at: [CORNER[0] + x, CORNER[1] + y, 100.0 + 0.1 * x + 0.04 * y + above], class: 1, flags: 0 }
    };
    places
        .filter(|[x, y, _]| (x - 50.0).abs().max((y - 50.0).abs()) > 24.0)
        .take(4000)
        .enumerate()
        .map(point)
        .collect()
}

fn write(home: &Home, name: &str, points: &[Point]) {
    home.write(name, Las::new(6, points.to_vec()).projected(32610).compressed(500).bytes());
}

/// A home with the points in one file, `in/all.laz`.
fn whole(points: &[Point]) -> Home {
    let home = Home::new();
    write(&home, "in/all.laz", points);
    home
}

/// The same points in another order and in several files, with the options of a run that divides its work otherwise.
struct Variant {
    home: Home,
    tile_points: String,
    options: String,
}

impl Variant {
    fn new(mut points: Vec<Point>, random: &mut Rng) -> Self {
        random.shuffle(&mut points);
        if random.bool() {
            points.sort_by(|a, b| a.at[0].total_cmp(&b.at[0]));
        }
        let home = Home::new();
        for (number, part) in points.chunks(random.usize(900..4000)).enumerate() {
            write(&home, &format!("in/{number}.laz"), part);
        }
        let options = format!("--threads {} --memory {}", random.u8(1..4), ["96M", "1G"][random.usize(..2)]);
        Self { home, tile_points: random.u32(150..1500).to_string(), options }
    }

    #[track_caller]
    fn run(&self, words: &str) -> String {
        let mut command = self.home.command(&format!("{words} {}", self.options));
        let (status, stdout, stderr) = outcome(command.env("SWATHE_TILE_POINTS", &self.tile_points));
        assert_eq!(status, 0, "{words}: {stderr}");
        stdout
    }
}

/// The rows of `out.csv`, as x, y, z and class.
fn rows(home: &Home) -> Vec<Vec<f64>> {
    let text = String::from_utf8(home.read("out.csv").unwrap()).unwrap();
    text.lines().skip(1).map(|line| line.split(',').map(|number| number.parse().unwrap()).collect()).collect()
}

fn sorted(mut rows: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    rows.sort_by(|a, b| a.partial_cmp(b).unwrap());
    rows
}

fn classes(home: &Home) -> Vec<u8> {
    rows(home).iter().map(|row| row[3] as u8).collect()
}

#[test]
fn stray_heights_are_noise_and_the_order_is_kept() {
    let points = survey(&mut Rng::with_seed(1));
    let home = whole(&points);
    let [_, summary] = home.exits(0, &format!("run in {NOISE} {WRITE}"));
    assert!(summary.contains("4 points as noise"), "{summary}");
    assert_eq!(classes(&home), [&[7, 7, 18, 18][..], &[1; 3996]].concat());
    assert!(rows(&home).iter().zip(&points).all(|(row, point)| row[..2] == point.at[..2]));

    home.write("old.las", Las::new(1, points).bytes());
    home.exits(0, &format!("run old.las {NOISE} {WRITE} --overwrite"));
    assert_eq!(classes(&home)[..5], [7, 7, 7, 7, 1]);
}

#[test]
fn the_statistical_filter_is_the_textbooks() {
    let mut points = survey(&mut Rng::with_seed(2));
    points.drain(..ERRORS.len());
    points.truncate(1500);
    let mean_distance = |own: &Point| {
        let square = |other: &Point| (0..3).map(|axis| (own.at[axis] - other.at[axis]).powi(2)).sum::<f64>();
        let mut squares: Vec<f64> = points.iter().map(square).collect();
        squares.select_nth_unstable_by(7, f64::total_cmp).0.iter().map(|square| square.sqrt()).sum::<f64>()
            / 6.0
    };
    let distances: Vec<f64> = points.iter().map(mean_distance).collect();
    let mean = distances.iter().sum::<f64>() / 1500.0;
    let deviation = (distances.iter().map(|distance| (distance - mean).powi(2)).sum::<f64>() / 1499.0).sqrt();
    let wanted: Vec<u8> =
        distances.iter().map(|&own| if own > mean + 2.0 * deviation { 7 } else { 1 }).collect();
    assert!(wanted.contains(&7));
    let home = whole(&points);
    home.exits(0, &format!("run in {STATISTICAL} {WRITE}"));
    assert_eq!(classes(&home), wanted);
}

#[test]
fn no_division_of_the_work_changes_a_points_values() {
    let mut random = Rng::with_seed(3);
    let thinned = format!("{NOISE} --hook drop_class:classes=7/18 {STATISTICAL}");
    for hooks in [NOISE, STATISTICAL, &thinned, "--hook normalize"] {
        let (points, words) = (survey(&mut random), format!("run in {hooks} {WRITE}"));
        let home = whole(&points);
        home.exits(0, &words);
        for _ in 0..2 {
            let variant = Variant::new(points.clone(), &mut random);
            variant.run(&words);
            assert!(sorted(rows(&variant.home)) == sorted(rows(&home)), "{hooks}");
        }
    }
}

#[test]
fn no_division_of_the_work_changes_a_grid() {
    let mut random = Rng::with_seed(4);
    let counts = "--hook grid:mode=count,inc=2,output=out.tif";
    // The tasks of a plan then see only a part of the survey.
    let statistical = format!("{STATISTICAL},radius=6");
    for hooks in [
        format!("{NOISE} {counts}"),
        format!("{statistical} {counts}"),
        format!("{statistical} {counts} {REGION}"),
        "--hook dtm:output=out.tif".to_owned(),
        format!("--hook chm:inc=2,output=out.tif {REGION}"),
        "--hook grid:mode=tin,inc=3,max_edge=6,output=out.tif".to_owned(),
        "--hook grid:mode=p50/p95,inc=5,output=out.tif".to_owned(),
        "--hook normalize --hook grid:mode=max,inc=3,output=out.tif".to_owned(),
    ] {
        let (points, words) = (survey(&mut random), format!("in {hooks} --overwrite"));
        let home = whole(&points);
        home.exits(0, &format!("run {words}"));
        let variant = Variant::new(points, &mut random);
        variant.run(&format!("run {words}"));
        assert!(variant.home.read("out.tif") == home.read("out.tif"), "{hooks}");

        std::fs::remove_file(variant.home.path().join("out.tif")).unwrap();
        let tasks = variant.run(&format!("plan {words} --tile-size {} -o plan.json", random.u32(24..64)));
        for task in 0..tasks.trim().parse().unwrap() {
            variant.run(&format!("run plan.json --task {task}"));
        }
        variant.run("merge plan.json");
        assert!(variant.home.read("out.tif") == home.read("out.tif"), "{hooks}, in tasks");
    }
}

#[test]
fn a_plan_finds_the_ground_in_the_same_files_at_the_same_scale() {
    let home = whole(&survey(&mut Rng::with_seed(9)));
    home.exits(0, "classify in -o classified.laz");
    std::fs::create_dir(home.path().join("mixed")).unwrap();
    home.exits(0, "convert classified.laz -o mixed/a.laz -R 499650/499700/4999130/4999210");
    home.exits(0, "convert in -o mixed/b.laz -R 499700.1/499770/4999130/4999210");
    let variant = Variant { home, tile_points: "500".into(), options: String::new() };
    for hooks in ["--hook dtm:inc=2,crs=EPSG:3857,", "--hook normalize --hook grid:mode=max,inc=2,"] {
        let words = format!("mixed {hooks}output=out.tif --overwrite");
        variant.home.exits(0, &format!("run {words}"));
        let wanted = variant.home.read("out.tif");
        for task in
            0..variant.run(&format!("plan {words} --tile-size 40 -o plan.json")).trim().parse().unwrap()
        {
            variant.run(&format!("run plan.json --task {task}"));
        }
        variant.run("merge plan.json --overwrite");
        assert!(variant.home.read("out.tif") == wanted, "{hooks}");
    }
}

#[test]
fn a_region_or_a_later_crop_changes_no_point_inside_it() {
    let mut points = survey(&mut Rng::with_seed(5));
    // Inside the region this point is alone at its height, but it has company just outside.
    for east in [39.0, 39.5, 38.5, 41.0] {
        points.push(Point { at: [CORNER[0] + east, CORNER[1] + 45.0, 150.0], class: 1, flags: 0 });
    }
    let home = whole(&points);
    home.exits(0, &format!("run in {NOISE} {WRITE}"));
    let is_inside = |row: &Vec<f64>| {
        (499_690.0..=499_730.0).contains(&row[0]) && (4_999_150.0..=4_999_180.0).contains(&row[1])
    };
    let inside: Vec<_> = rows(&home).into_iter().filter(is_inside).collect();
    assert_eq!(inside.last().unwrap()[2..], [150.0, 1.0]);
    for limit in [REGION, "--hook spatial-crop:region=499690/499730/4999150/4999180"] {
        home.exits(0, &format!("run in {NOISE} {limit} {WRITE} --overwrite"));
        assert!(rows(&home) == inside, "{limit}");
    }
}

#[test]
fn a_region_changes_no_cell_inside_it() {
    let home = whole(&survey(&mut Rng::with_seed(8)));
    let cells = |region: &str| {
        home.exits(0, &format!("dtm in --inc 2 -o out.tif --overwrite {region}"));
        home.exits(0, &format!("convert out.tif -o out.csv --overwrite {REGION}"));
        rows(&home)
    };
    let inside = cells(REGION);
    assert_eq!(inside.len(), 20 * 15);
    assert!(inside == cells(""));
}

#[test]
fn a_far_stray_and_a_heap_of_points_change_no_other_point() {
    let mut points = survey(&mut Rng::with_seed(6));
    points.push(Point { at: [CORNER[0] + 1e6, CORNER[1] - 1e6, 0.0], class: 1, flags: 0 });
    points.extend([points[100]; 5000]);
    let variant = Variant { home: whole(&points), tile_points: "500".into(), options: String::new() };
    variant.run(&format!("run in {NOISE} {WRITE}"));
    assert_eq!(classes(&variant.home), [&[7, 7, 18, 18][..], &[1; 8997]].concat());
}

#[test]
fn an_output_for_each_tile_has_no_seams() {
    let (home, mut points) = (Home::new(), survey(&mut Rng::with_seed(7)));
    // The first is alone at its height in its own tile, but has company in the next.
    for east in [39.0, 41.0, 41.5, 42.0] {
        points.push(Point { at: [CORNER[0] + east, CORNER[1] + 45.0, 150.0], class: 1, flags: 0 });
    }
    let (west, east): (Vec<_>, Vec<_>) = points.iter().partition(|point| point.at[0] < CORNER[0] + 40.0);
    write(&home, "in/a.laz", &west);
    write(&home, "in/b.laz", &east);
    let run = |hooks: &str| {
        let [stdout, _] = home.exits(0, &format!("run in {hooks} --overwrite --json"));
        let summary: serde_json::Value = serde_json::from_str(&stdout).unwrap();
        assert_eq!(
            (summary["pointsRead"].as_u64(), &summary["warnings"]),
            (Some(points.len() as u64), &serde_json::json!([]))
        );
    };
    let lines = |files: &str| {
        home.exits(0, &format!("convert {files} -o out.xyz --overwrite"));
        let text = String::from_utf8(home.read("out.xyz").unwrap()).unwrap();
        text.lines().map(String::from).collect::<std::collections::BTreeSet<_>>()
    };
    for (hooks, ending) in [
        ("--hook normalize --hook write:", "laz"),
        ("--hook classify-noise --hook drop_class:classes=7/18 --hook write:", "laz"),
        ("--hook dtm:inc=2,", "tif"),
        ("--hook dsm:inc=2,", "tif"),
        ("--hook grid:inc=5,normalize=true,mode=max,", "tif"),
        ("--hook grid:inc=5,normalize=true,mode=p90,", "tif"),
    ] {
        run(&format!("{hooks}output=whole.{ending}"));
        run(&format!("{hooks}output={{base}}.{ending}"));
        let [a, b, whole] = ["a", "b", "whole"].map(|name| lines(&format!("{name}.{ending}")));
        assert!(a.is_disjoint(&b) && &a | &b == whole, "{hooks}");
    }
}

#[test]
fn outputs_for_files_that_cover_the_same_ground_are_made_apart() {
    let (home, points) = (Home::new(), survey(&mut Rng::with_seed(7)));
    write(&home, "in/a.laz", &points[..2000]);
    write(&home, "in/b.laz", &points[2000..]);
    let [_, summary] = home.exits(0, &format!("run in {NOISE} --hook write:output={{base}}.csv"));
    assert!(summary.contains("may not match them at its edges"), "{summary}");
}

#[test]
fn degrees_are_refused_with_a_remedy() {
    let home = Home::with("in.csv", "longitude,latitude,z\n-123.1,44.1,5\n-123.1001,44.1,5\n");
    let [_, error] = home.exits(1, &format!("run in.csv {NOISE} {WRITE}"));
    assert!(error.contains("degrees") && error.contains("stream-reproject"), "{error}");
    home.exits(0, &format!("run in.csv --hook stream-reproject:dst_srs=EPSG:32610 {NOISE} {WRITE}"));
}

#[test]
fn records_that_are_kept_between_reads_change_no_byte() {
    let mut random = Rng::with_seed(9);
    let point = |index: u32| {
        let (x, y) = (f64::from(index % 300), f64::from(index / 300));
        let error = if index % 9973 == 9000 { 90.0 } else { 0.0 };
        Point {
            at: [CORNER[0] + x, CORNER[1] + y, f64::from(random.u8(..50)) / 100.0 + error],
            class: 1,
            flags: 0,
        }
    };
    let home = Home::new();
    home.write(
        "in.laz",
        Las::new(1, (0..70_000).map(point).collect()).projected(32610).compressed(5000).bytes(),
    );
    let written = |options: &str, temporary: Option<&str>| {
        let words = format!("run in.laz {NOISE} --hook write:output=out.laz --overwrite {options}");
        let mut command = home.command(&words);
        let (status, _, stderr) = outcome(command.envs(temporary.map(|folder| ("TMPDIR", folder))));
        assert!(status == 0 && stderr.contains("7 points as noise"), "{options}: {stderr}");
        home.read("out.laz").unwrap()
    };
    // Five workers keep no records. The others keep them in memory, in a file, and in a file that cannot be made.
    let wanted = written("--threads 5", None);
    for (options, temporary) in
        [("--threads 2", None), ("--memory 96M", None), ("--memory 96M", Some("missing"))]
    {
        assert!(written(options, temporary) == wanted, "{options} {temporary:?}");
    }
    home.exits(0, "convert out.laz -o out.csv --columns x,y,z,classification");
    let noise = (0..).zip(classes(&home)).filter(|&(_, class)| class == 7).map(|(row, _)| row % 9973);
    assert_eq!(noise.collect::<Vec<_>>(), [9000; 7]);
}

#[test]
fn a_model_that_chooses_its_cells_equals_one_that_is_given_them() {
    let home = whole(&survey(&mut Rng::with_seed(10)));
    for verb in ["dtm", "chm"] {
        let [_, summary] = home.exits(0, &format!("{verb} in -o chosen.tif --overwrite"));
        assert!(summary.contains("Chose cells of 5 "), "{summary}");
        home.exits(0, &format!("{verb} in -o given.tif --inc 5 --overwrite"));
        assert!(home.read("chosen.tif") == home.read("given.tif"), "{verb}");
    }
}
