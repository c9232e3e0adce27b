//! CSV and XYZ as users save them, and the arguments that describe them.

use serde_json::{Value, json};
use swathe_native::{ErrorCode, Job, Result};

use crate::support::*;

const TWO: [[f64; 3]; 2] = [[1000.5, 2000.25, -3.0], [4000.0, 5000.5, 6.75]];

pub fn job(folder: &Folder, name: &str, bytes: impl AsRef<[u8]>, args: &Value) -> Job {
    let args = args.as_object().unwrap().iter();
    args.fold(Job::read([folder.write(name, bytes)]), |job, (name, value)| job.option(name, value.clone()))
}

pub fn points(job: &Job) -> Result<Vec<[f64; 3]>> {
    let found = columns(job)?;
    Ok((0..found.get("x").map_or(0, Vec::len))
        .map(|at| ["x", "y", "z"].map(|axis| found[axis][at]))
        .collect())
}

pub fn read(bytes: impl AsRef<[u8]>, args: Value) -> Result<Vec<[f64; 3]>> {
    points(&job(&Folder::new(), "points.txt", bytes, &args))
}

#[test]
fn every_text_file_gives_its_answers() {
    for (name, location, want) in corpus("text") {
        let plain = Job::read([location]);
        let mut jobs = vec![plain.clone().option("usecols", want["options"]["xyz_columns"].clone())];
        jobs.push(jobs[0].clone().option("skiprows", want["options"]["skip_lines"].clone()));
        if name.contains("ILVIS2") {
            assert_fails(
                info(&plain),
                ErrorCode::InvalidArgument,
                &["LONGITUDE_CENTROID", "x=LONGITUDE_CENTROID"],
            );
            let named = plain.option("x", "longitude_low").option("y", "latitude_low");
            jobs.push(named.option("z", "elevation_low"));
        } else {
            jobs.push(plain);
        }
        for job in jobs {
            let got = scan(&job).unwrap();
            assert_eq!(
                [json!(got.count), json!(got.bounds)],
                [want["count"].clone(), want["bounds"].clone()]
            );
            assert_eq!(
                got.epsg,
                (name.contains("baja") || name.contains("ILVIS2")).then_some(4326),
                "{name}"
            );
            for (axis, want) in ["x", "y", "z"].iter().zip(want["sum_xyz"].as_array().unwrap()) {
                let sum = got.columns.as_ref().unwrap()[*axis].mean * got.count as f64;
                assert!((sum / want.as_f64().unwrap() - 1.0).abs() < 1e-12, "{name}: {axis}");
            }
        }
    }
}

#[test]
fn files_as_users_save_them_give_the_same_points() {
    for text in [
        "1000.5 2000.25 -3\n4000 5000.5 6.75",
        "  1000.5 \t 2000.25   -3.0 \r\n\r\n+4e3\t5.0005E3 6.75\r\n\x1a",
        "\"X\",\"Y\",\"Z\"\r1000.5,2000.25,-3\r4000,5000.5,6.75\r",
        "shot_id,x,y,z\n1,1000.5,2000.25,-3\n2,4000,5000.5,6.75\n",
        "X Y Z\r\n1000.5 2000.25 -3\r\n4000 5000.5 6.75\r\n",
        "\u{feff}sep=;\nRechtswert;Hochwert;Höhe;\n1.000,5;2000,25;\u{2212}3;\n;;;\n4000;5\u{a0}000,5;6,75;\n",
        "1000,5 2000,25 -3,0\n4000,0 5000,5 6,75\n",
        "1 000,5\t2 000,25\t-3\n4 000,0\t5 000,5\t6,75\n",
        "x,y,z\n\"1,000.5\",\"2,000.25\",-3\n\"4,000.0\", \"5,000.5\" ,6.75\n",
        "x,y,z\n\"1,000.5\",\"2,000.25\",-3\n\"4,000\",\"5,000.5\",6.75\n",
        "x,y,z\n\"1000,5\",\"2000,25\",-3\n4000,\"5000,5\",\"6,75\"\n",
        "Harbour survey,,\nOrigin,10,20,0\n\nElevation (m),Northing (m),Easting (m)\n-3,2000.25,1000.5\n6.75,5000.5,4000\n",
        "Y [m] X [m] Z [m]\n2000.25 1000.5 -3\n5000.5 4000 6.75\n",
        "x|y|z\nm|m|m\n1000.5|2000.25|-3\nx|y|z\n4000|5000.5|6.75\n",
        "# Columns: y x z\n# 1 2 3\n2000.25 1000.5 -3 # first\n> segment\n5000.5 4000 6.75\n",
        "# y x z\n2000.25 1000.5 -3 oak\n5000.5 4000 6.75 elm\n",
        "#\u{a0}y\u{a0}x\u{a0}z\n2000.25 1000.5 -3\n5000.5 4000 6.75\n",
        "//Y,X,Z\n2000.25 1000.5 -3\n5000.5 4000 6.75\n",
        "x and y are in metres\n1000.5 2000.25 -3 oak\n4000 5000.5 6.75 old stone wall\n",
        "note,x,y,z\n\"a, \"\"b\"\"\nc\",1000.5,2000.25,-3\nWell #3,4000,5000.5,6.75#last\n",
        "x,y,z,note\n1000.5,2000.25,-3,\"\n4000,5000.5,6.75,\"\n",
        "name\tPOINT_X\tPOINT_Y\tsigma_z\tPOINT_Z\nSite 1\t1000.5\t2000.25\t\t-3\n\t4000\t5000.5\t1\t6.75\n",
        "lon,lat,x,y,depth,z\n1,2,1000.5,2000.25,9,-3\n1,2,4000,5000.5,9,6.75\n",
    ] {
        assert_eq!(read(text, json!({})), Ok(TWO.to_vec()), "{text}");
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let marked = format!("\u{feff}{}", text.trim_start_matches('\u{feff}'));
            let bytes: Vec<u8> = marked.encode_utf16().flat_map(order).collect();
            assert_eq!(read(bytes, json!({})), Ok(TWO.to_vec()), "UTF-16: {text}");
        }
    }
    let latin = b"x,y,z,caf\xe9\n1000.5,2000.25,-3,\xe9\0\n4000,5000.5,6.75,\x1b[0m\n";
    assert_eq!(read(latin, json!({})), Ok(TWO.to_vec()));
    let scans = "1\n1000.5 2000.25 -3 9\n1\n4000 5000.5 6.75 9\n";
    assert_eq!(points(&job(&Folder::new(), "scan.PTS", scans, &json!({}))), Ok(TWO.to_vec()));
    assert_eq!(read("x,y,z\n", json!({})), Ok(vec![]));
}

#[test]
fn a_line_that_is_not_a_point_is_named_or_skipped() {
    let good = "1000.5,2000.25,-3\n4000,5000.5,6.75\n";
    for (line, cause) in [
        ("1,abc,3", "y is `abc`"),
        ("abc,2,3", "x is `abc`"),
        ("1,2,", "z is empty"),
        ("NaN,NaN,NaN", "x is `NaN`"),
        ("n/a,n/a,n/a", "x is `n/a`"),
        ("#N/A,2,3", "x is `#N/A`"),
        ("1,2,1e999", "z is `1e999`"),
        ("\"1,2,3", "x is `\"1`"),
        ("1,2,\"3,5\"", "the decimal mark is a point"),
        ("1,2,\"3,500\"", "two ways"),
        ("1,2", "2 fields"),
        ("12.5", "1 field"),
        ("1.5;2.5;3.5", "1 field"),
        ("1,000.5,2,3", "4 fields"),
    ] {
        let (first, headed) = (format!("{line}\n{good}"), format!("x,y,z\n{line}\n{good}"));
        for (text, number) in [(first, 1), (headed, 2), (format!("# a\r\n\r{good}{line}"), 5)] {
            let named = format!("line {number} is not a point");
            assert_fails(read(&text, json!({})), ErrorCode::Damaged, &["points.txt", &named, cause]);
            let folder = Folder::new();
            let skipping = job(&folder, "a.csv", &text, &json!({ "skip_bad_lines": true }));
            assert_eq!(points(&skipping), Ok(TWO.to_vec()), "{text}");
            assert_warns(&run(&skipping).unwrap().warnings, "skipped 1 line");
        }
    }
    let summed = "name,x,y,z\na,1,2,3\nTotal station,1,2,3\nTotal,2,4,6\n";
    assert_fails(read(summed, json!({})), ErrorCode::Damaged, &["line 4", "total"]);
}

#[test]
fn what_cannot_be_told_is_refused_with_a_fix() {
    use ErrorCode::*;
    for (text, code, phrase) in [
        ("a,b,c,d\n1,2,3,4\n", InvalidArgument, "usecols"),
        ("x,y,intensity\n1,2,3\n", InvalidArgument, "z=intensity"),
        ("x,y,z_low,z_high\n1,2,3,4\n", InvalidArgument, "`z_low` and `z_high`"),
        ("A,1,2,3\n", InvalidArgument, "usecols"),
        ("1,50.5,60.5,7\n2,51.5,60.5,7\n3,50.1,62.5,8\n", InvalidArgument, "number the points"),
        ("x,y,z\n1,5,2,5,3,5\n", Damaged, "line 2 has 6 fields"),
        ("Point ID X Y Z\n7 1 2 3\n", Damaged, "usecols"),
        ("x;y;z\n1,125;2,250;3,375\n", Damaged, "decimal=comma"),
        ("ncols 3\nnrows 1\n1 2 3\n", Unsupported, "ASCII grid"),
        (&"1 ".repeat(40), Unsupported, "row of a grid"),
        (&"1 ".repeat(5000), TooLarge, "4096"),
        ("1 2\n3 4\n", Unsupported, "line 1 is `1 2`"),
        ("{\"type\": \"Point\"}", Unsupported, "JSON"),
        ("\u{1}\u{2}\0\0\0\0 1 2 3", Unsupported, "not a known format"),
        (" \n", Damaged, "empty"),
    ] {
        assert_fails(read(text, json!({})), code, &[phrase]);
    }
    for (args, phrase) in [
        (json!({ "z": "hieght" }), "did you mean `height`"),
        (json!({ "zpos": 3 }), "3 columns"),
        (json!({ "usecols": "0/0/2" }), "both column 0"),
        (json!({ "delimiter": "ab" }), "`delimiter`"),
        (json!({ "z_scale": "big" }), "`z_scale`"),
        (json!({ "z_scale": 1e308 }), "infinite"),
    ] {
        assert_fails(read("x,y,height\n1,2,3\n", args), InvalidArgument, &[phrase]);
    }
}

#[test]
fn a_header_that_does_not_fit_is_mended_or_refused_and_prose_is_passed_over() {
    let (three, five) = ("44.1 23.1 5\n", "7 44.1 23.1 5 9\n");
    for line in ["Latitude Longitude Water Depth", "Northing Easting Ortho Height", "Lat deg Lon deg Depth m"]
    {
        for (mark, args) in [("# ", json!({})), ("", json!({ "skiprows": 1 }))] {
            assert_eq!(read(format!("{mark}{line}\n{three}"), args), Ok(vec![[23.1, 44.1, 5.0]]), "{line}");
        }
    }
    for (line, point) in [
        ("# id lat lon z", five),
        ("# id x y z", five),
        ("# lon lat time depth", five),
        ("# Point ID lat lon z code name", "7,44.1,23.1,5,9\n"),
        ("# Harbour survey lat lon depth", three),
        ("Latitude Longitude Sea Temperature", three),
    ] {
        let text = format!("{line}\n{point}");
        assert_fails(read(&text, json!({})), ErrorCode::InvalidArgument, &["line 1", "not fit", "usecols"]);
        assert!(read(&text, json!({ "usecols": "1/0/2" })).is_ok(), "{line}");
    }
    let named = read(format!("# id lat lon z\n{five}"), json!({ "names": "id/y/x/z/q" }));
    assert_eq!(named, Ok(vec![[23.1, 44.1, 5.0]]));
    for line in [
        "Converted from lat lon height on Monday",
        "Latitude and longitude were removed, depth kept",
        "lat lon are on WGS84",
        "North East harbour survey 2020",
        "x y z values, cleaned twice",
        "Harbour survey x y z intensity",
    ] {
        for point in [three, "44.1 23.1 5 9\n"] {
            assert_eq!(read(format!("# {line}\n{point}"), json!({})), Ok(vec![[44.1, 23.1, 5.0]]), "{line}");
        }
    }
}

#[test]
fn x_and_y_come_from_one_pair() {
    let both = "id,lon,lat,easting,northing,z\n7,1,2,3,4,5\n";
    for args in [json!({ "x": "lon" }), json!({ "y": "lat" }), json!({ "xpos": 1 })] {
        assert_eq!(read(both, args), Ok(vec![[1.0, 2.0, 5.0]]));
    }
    assert_eq!(read(both, json!({})), Ok(vec![[3.0, 4.0, 5.0]]));
    assert_eq!(read("lon,lat,h,N,E\n1,2,3,4,5\n", json!({})), Ok(vec![[1.0, 2.0, 3.0]]));
    for header in ["N,E,H", "Northing,E,H", "UTM_N,UTM_E,H"] {
        assert_eq!(read(format!("{header}\n1,2,3\n"), json!({})), Ok(vec![[2.0, 1.0, 3.0]]), "{header}");
    }
}

#[test]
fn arguments_mean_what_they_do_in_fetchez() {
    let nos = "survey_id,lat,long,depth,quality_code,active\nH1,44.5,-124,10,1,1\nH1,44,-124,,1,0\nH1,45,-123,2.5,,1\n";
    let mut profile = json!({
        "delimiter": ",", "skiprows": 1, "z_scale": -1, "usecols": [2, 1, 3], "names": ["y", "x", "z"],
        "keep_pos": 5, "keep_values": [1], "chunk_size": 1000, "reader": "xyz-point-reader",
    });
    assert_eq!(read(nos, profile.clone()), Ok(vec![[-124.0, 44.5, -10.0], [-123.0, 45.0, -2.5]]));
    profile["keep_pos"] = Value::Null;
    assert_fails(read(nos, profile), ErrorCode::Damaged, &["line 3"]);

    for (text, args, want) in [
        ("9 9 9\n350.5\t1 2\n", json!({ "skip": 1, "delim": " ", "x_offset": "REM" }), [-9.5, 1.0, 2.0]),
        (
            "1 2 3\n",
            json!({ "x_offset": 1, "x_scale": 10, "y_offset": "-1", "y_scale": 2 }),
            [20.0, 2.0, 3.0],
        ),
        ("1 2 3 4\n", json!({ "zpos": 3, "z_offset": 1 }), [1.0, 2.0, 5.0]),
        ("1:2:3:4\n", json!({ "delimiter": ":", "names": "id/y/x/z" }), [3.0, 2.0, 4.0]),
        ("x,y,2019,2020\n1,2,3,4\n", json!({ "z": 2020 }), [1.0, 2.0, 4.0]),
        ("1,125;2,250;3,375\n", json!({ "decimal": "comma" }), [1.125, 2.25, 3.375]),
        ("1,125;2,250;3,375\n", json!({ "decimal": "point" }), [1125.0, 2250.0, 3375.0]),
    ] {
        assert_eq!(read(text, args), Ok(vec![want]), "{text}");
    }
    assert_eq!(read("1 2 3 4\n1 2 3\n", json!({ "ragged": true })), Ok(vec![[1.0, 2.0, 3.0]; 2]));
}

#[test]
fn other_columns_keep_their_names() {
    let folder = Folder::new();
    let text = "X,Y,Z,GpsTime,Class,Name,Slope,Sigma,W\n1,2,3,4.5,2.0,a,7,0.5,3\n1,2,3,5.5,7,b,n/a,,\n";
    let job = job(&folder, "a.csv", text, &json!({ "u": "sigma" }));
    let found = columns(&job).unwrap();
    assert_eq!(
        scan(&job).unwrap().column_names,
        ["x", "y", "z", "u", "gps_time", "classification", "Slope", "w"]
    );
    for (name, want) in
        [("gps_time", [4.5, 5.5]), ("classification", [2.0, 7.0]), ("u", [0.5, 0.0]), ("w", [3.0, 1.0])]
    {
        assert_eq!(found[name], want);
    }
    assert!(found["Slope"][1].is_nan());
    assert_eq!(folder.grid(&job, json!({ "inc": 1 })).unwrap().summary.left_out.noise, 1);

    let describe = |text: &str| scan(&Job::read([folder.write("b.csv", text)]));
    assert_eq!(describe("1 2 3 4\n").unwrap().column_names, ["x", "y", "z", "column_3"]);
    assert!(!describe("x y z u v w\n1 2 3 4 5 6\n").unwrap().column_names.contains(&"w".to_owned()));
    assert_fails(describe("x,y,z,classification\n1,2,3,300\n"), ErrorCode::Damaged, &["line 2", "0 to 255"]);
}

#[test]
fn headers_give_a_crs_and_a_unit_and_guesses_are_reported() {
    let folder = Folder::new();
    let describe = |text: &str| scan(&Job::read([folder.write("a.csv", text)])).unwrap();
    let soundings = describe("Lat,Lon,Depth (ft)\n44,236,12\n");
    assert_eq!((soundings.epsg, soundings.z_unit.as_deref()), (Some(4326), Some("foot")));
    assert_eq!(soundings.bounds, Some([236.0, 236.0, 44.0, 44.0, 12.0, 12.0]));
    assert_warns(&soundings.warnings, "z_positive=down");
    assert_eq!(describe("x,y,z\n-124,44,1\n").epsg, None);
    assert_eq!(describe("lon,lat,z\n500000,4000000,1\n").epsg, None);
    assert_warns(&describe("lon,lat,value\n1,2,3\n").warnings, "`value` is taken for z");
    assert_warns(&describe("Survey 12\n1,2,3\n").warnings, "line 1 is taken for a title");
}

#[test]
fn the_lines_that_are_skipped_do_not_depend_on_the_columns() {
    let (folder, text) = (
        Folder::new(),
        "x,y,z,w,classification\n1,1,1,1,2\n2,2,2,bad,2\n3,3,3,1,2\n4,4,4,1,300\n5,5,5,1,2\n",
    );
    let job = job(&folder, "a.csv", text, &json!({ "skip_bad_lines": true }));
    assert_eq!(columns(&job.clone().option("columns", json!(["z"]))).unwrap()["z"], [1.0, 3.0, 5.0]);
    assert_eq!(columns(&job.pipe("decimate", json!({ "step": 2 }))).unwrap()["z"], [1.0, 5.0]);
}
