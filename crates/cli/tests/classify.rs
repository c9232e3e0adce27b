//! `swathe classify`, on scenes whose ground is known by construction.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod home;

use swathe_fixtures::{Las, Point, survey};

use crate::home::{Home, outcome};

/// A slope of 60 by 60 m with a point every half metre. A block 20 m wide stands 6 m above it. `classes` are those
/// of the ground and of the roof, and `unit` is the metres in one unit. Also returns which points are ground.
fn hillside(classes: [u8; 2], unit: f64) -> (Vec<Point>, Vec<bool>) {
    let point = |number: u32| {
        // A stride that is coprime to the count scatters the points through the file.
        let place = number * 7919 % 14_400;
        let [x, y] = [place % 120, place / 120].map(|steps| f64::from(steps) / 2.0);
        let is_roof = (20.0..40.0).contains(&x) && (20.0..40.0).contains(&y);
        let z = 100.0 + 0.1 * x + if is_roof { 6.0 } else { 0.0 };
        let at = [500_000.0 + x, 400_000.0 + y, z].map(|metres| metres / unit);
        (Point { at, class: classes[usize::from(is_roof)], flags: 0 }, !is_roof)
    };
    (0..14_400).map(point).unzip()
}

fn folder_with(points: Vec<Point>) -> Home {
    Home::with("a.laz", Las::new(6, points).projected(26910).compressed(5000).bytes())
}

/// A file's points as lines of text.
fn table(folder: &Home, name: &str, columns: &str) -> Vec<String> {
    folder.exits(0, &format!("convert {name} -o table.csv --columns {columns} --overwrite"));
    String::from_utf8(folder.read("table.csv").unwrap()).unwrap().lines().skip(1).map(str::to_owned).collect()
}

fn classes(folder: &Home, flags: &str) -> Vec<u8> {
    folder.exits(0, format!("classify a.laz -o b.laz --overwrite {flags}").trim_end());
    table(folder, "b.laz", "classification").iter().map(|class| class.parse().unwrap()).collect()
}

fn labels(is_ground: &[bool], [ground, other]: [u8; 2]) -> Vec<u8> {
    is_ground.iter().map(|&is_ground| if is_ground { ground } else { other }).collect()
}

#[test]
fn it_labels_noise_and_ground_and_keeps_the_rest() {
    let (mut points, is_ground) = hillside([0, 0], 1.0);
    assert!(is_ground[1] && is_ground[2]);
    points[1].at[2] -= 30.0;
    points[2].at[2] += 90.0;
    let folder = folder_with(points);
    let with = |strays: [u8; 2], mut classes: Vec<u8>| {
        classes[1..3].copy_from_slice(&strays);
        classes
    };
    assert!(classes(&folder, "--noise") == with([7, 18], labels(&is_ground, [0, 0])));
    assert!(classes(&folder, "--ground") == with([1, 1], labels(&is_ground, [2, 1])));
    assert!(classes(&folder, "") == with([7, 18], labels(&is_ground, [2, 1])));
    let others = "x,y,z,intensity,return_number,number_of_returns,gps_time";
    assert!(table(&folder, "a.laz", others) == table(&folder, "b.laz", others));
    let [_, summary] = folder.exits(0, "classify a.laz -o c.laz");
    assert!(
        summary.contains("12,798 points as ground") && summary.contains("2 points as noise"),
        "{summary}"
    );
}

#[test]
fn other_classes_change_only_with_reset() {
    let (points, is_ground) = hillside([1, 6], 1.0);
    let folder = folder_with(points);
    assert!(classes(&folder, "") == labels(&is_ground, [2, 6]));
    assert!(classes(&folder, "--reset") == labels(&is_ground, [2, 1]));

    let folder = folder_with(hillside([11, 6], 1.0).0);
    assert!(folder.exits(0, "classify a.laz -o b.laz")[1].to_lowercase().contains("found no ground"));
    assert!(classes(&folder, "--reset") == labels(&is_ground, [2, 1]));
}

#[test]
fn an_xyz_output_has_the_classes() {
    let folder = Home::with("a.xyz", "10 10 5\n20 10 5\n10 20 5\n");
    folder.exits(0, "classify a.xyz -o b.xyz");
    let text = String::from_utf8(folder.read("b.xyz").unwrap()).unwrap();
    assert_eq!(Vec::from_iter(text.lines().map(|line| line.split(' ').nth(3))), [Some("2"); 3]);
}

#[test]
fn lengths_are_metres_in_a_survey_in_feet() {
    let (points, is_ground) = hillside([1, 1], 0.3048);
    let folder = Home::with("a.laz", Las::new(6, points).projected(2992).bytes());
    assert!(classes(&folder, "--max-building 20") == labels(&is_ground, [2, 1]));
    assert!(classes(&folder, "--max-building 1").iter().filter(|&&class| class == 2).count() > 13_000);
}

#[test]
fn tiles_files_and_workers_change_no_label() {
    let mut whole = survey(400, 30);
    whole.points.iter_mut().for_each(|point| point.class = 1);
    let folder = Home::with("a.laz", whole.bytes());
    for (number, part) in whole.points.chunks(7000).enumerate() {
        folder.write(&format!("part{number}.las"), Las::new(1, part.to_vec()).projected(26910).bytes());
    }
    classes(&folder, "--threads 1");
    let mut command = folder.command("classify part0.las part1.las part2.las part3.las -o c.laz --threads 3");
    let (status, _, stderr) = outcome(command.env("SWATHE_TILE_POINTS", "2000"));
    assert_eq!(status, 0, "{stderr}");
    assert!(table(&folder, "b.laz", "x,y,classification") == table(&folder, "c.laz", "x,y,classification"));
}

#[test]
fn bad_arguments_and_degrees_are_refused() {
    let folder = folder_with(hillside([1, 1], 1.0).0);
    for (flags, phrase) in [
        ("--max-building 501", "from 1 to 500 metres"),
        ("--max-building nan", "not a number of metres"),
        ("--tolerance -1", "from 0.01 to 10 metres"),
        ("--terrain hilly", "rugged"),
        ("--noise --tolerance 1", "add --ground"),
    ] {
        let [_, stderr] = folder.exits(2, &format!("classify a.laz -o b.laz {flags}"));
        assert!(stderr.contains(phrase), "{flags}: {stderr}");
    }
    let (status, _, stderr) = folder.swathe("classify a.laz -o b.laz --ground --crs EPSG:4326");
    assert!(status != 0 && stderr.contains("degrees"), "{stderr}");
    assert_eq!(folder.read("b.laz"), None);
}
