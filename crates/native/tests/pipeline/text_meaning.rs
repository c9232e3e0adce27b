//! What the headers and numbers of text mean, and which files are not tables of points at all.

use serde_json::{Value, json};
use swathe_native::{ErrorCode, Job, Result};

use crate::{
    support::*,
    text::{job, points, read},
};

/// What each remedy of the refusal gives when it is followed.
#[track_caller]
pub fn followed(text: &str, cause: &str) -> Vec<Result<Vec<[f64; 3]>>> {
    let error = read(text, json!({})).unwrap_err();
    assert!(error.message.contains(cause), "{error}");
    let follow = |remedy: &swathe_native::Remedy| {
        let value = remedy.value.as_deref().unwrap();
        read(text, json!({ &remedy.name: value.parse::<Value>().unwrap_or_else(|_| value.into()) }))
    };
    error.remedies.iter().map(follow).collect()
}

#[test]
fn heights_in_any_unit_are_converted_to_the_first_file_s() {
    let folder = Folder::new();
    for (header, metres) in [
        ("x,y,z (cm)", 0.01),
        ("x,y,Elev_ft", 0.3048),
        ("x,y,ElevFt", 0.3048),
        ("x,y,Height (US survey feet)", 1200.0 / 3937.0),
        ("x,y,z [fathoms]", 1.8288),
        ("x,y,z_mm", 0.001),
        ("x,y,altitude (km)", 1000.0),
        ("x,y,z (dm)", 0.1),
        ("x,y,z (in)", 0.0254),
        ("x,y,z_in", 0.0254),
        ("# Units: in\nx,y,z", 0.0254),
        ("x,y,Elev (in) NAVD88", 0.0254),
        ("x,y,z\n,,in", 0.0254),
        ("x,y,z_in_ft", 0.3048),
        ("x,y,z_mi", 1609.344),
        ("x,y,Height (nautical miles)", 1852.0),
        ("x,y,z\n,,cm", 0.01),
    ] {
        let files = [
            folder.write("a.csv", "x,y,z (m)\n1,1,1\n"),
            folder.write("b.csv", format!("{header}\n2,2,50\n")),
        ];
        let (written, _) = folder.convert(&Job::read(files), "out.csv", json!({})).unwrap();
        assert!((points(&written).unwrap()[1][2] - 50.0 * metres).abs() < 1e-4, "{header}");
    }
}

#[test]
fn x_and_y_come_in_the_unit_of_their_crs() {
    let (utm, plane) = (json!({ "src_srs": "EPSG:32610" }), json!({ "src_srs": "EPSG:2927" }));
    for (text, args, want) in [
        ("x (km),y (km),z\n500.123,4000.5,7\n", json!({}), [500_123.0, 4_000_500.0]),
        ("x km y km z m\n500.123 4000.5 7\n", utm.clone(), [500_123.0, 4_000_500.0]),
        ("Easting_ft,Northing_ft,z\n1000,2000,7\n", utm.clone(), [304.8, 609.6]),
        ("Easting_ft,Northing_ft,z\n1000,2000,7\n", plane.clone(), [1000.0, 2000.0]),
        ("x (m),y (m),z\n1200,2400,7\n", plane, [3937.0, 7874.0]),
        ("x (miles),y (miles),z\n1,2,7\n", json!({}), [1609.344, 3218.688]),
        ("x_in,y_in,z,x_out,y_out\n1,2,7,3,4\n", json!({ "src_srs": 32610, "usecols": "0/1/2" }), [1.0, 2.0]),
        ("x (cm),y (cm),z (m)\n123,456,7\n", json!({}), [1.23, 4.56]),
        ("x (mm),y (mm),z (mm)\n123,456,7\n", json!({}), [123.0, 456.0]),
        ("x (km),y (km),z\n1,2,7\n", json!({ "x_scale": 1000, "y_scale": 1000 }), [1000.0, 2000.0]),
    ] {
        assert_eq!(read(text, args), Ok(vec![[want[0], want[1], 7.0]]), "{text}");
    }
    let folder = Folder::new();
    let feet = folder.write("feet.csv", "x (ft),y (ft),z\n1000,2000,10\n");
    let both = Job::read([folder.write("metres.csv", "x (m),y (m),z\n1,2,3\n"), feet.clone()]);
    assert_fails(folder.convert(&both, "out.csv", json!({})), ErrorCode::Crs, &["foot", "src_srs"]);
    let (written, _) = folder.convert(&both.option("src_srs", "EPSG:32610"), "out.csv", json!({})).unwrap();
    assert_eq!(points(&written).unwrap()[1], [304.8, 609.6, 3.048]);
    folder.write("feet.prj", "EPSG:32610");
    let found = scan(&Job::read([feet])).unwrap();
    assert_eq!((found.bounds.unwrap()[0], found.z_unit.as_deref()), (304.8, Some("foot")));
}

#[test]
fn hemispheres_give_signs() {
    let folder = Folder::new();
    for text in [
        "Lon (W),Lat (S),z\n124.5,44.25,7\n",
        "Latitude S,Longitude W,z\n44.25,124.5,7\n",
        "Lat S Lon W Height m\n44.25 124.5 7\n",
        "lon_west;lat_south;z\n124,5;44,25;7\n",
        "lon,lat,z\ndegrees_west,degrees_south,m\n124.5,44.25,7\n",
        "lon (E/W),lat (N+ S-),z\n-124.5,-44.25,7\n",
        "lon (°E),lat (°N),z\n-124.5,-44.25,7\n",
        "lon,lat,z\n124.5W,44.25 S,7\n",
        "Lon (W),Lat (S),z\n124.5W,S44.25,7\n",
        "44.25S 124.5W 7\n",
        "44.25 S 124.5 W 7\n",
        "lat,NS,lon,EW,z\n44.25,S,124.5,W,7\n",
        "lat,lon,NS,EW,z\n44.25,124.5,S,W,7\n",
        "lat,lon,z\n\"44°15'00\"\"S\",124°30'W,7\n",
        "lat,lon,z\n44-15-00S,124-30.0W,7\n",
        "lat,a,lon,b,z\n44.25,South,124.5,WEST,7\n",
        "lat,lon,z,E/W\n-44.25,124.5,7,W\n",
        "lat_deg,lat_min,lon_deg,lon_min,z\n-44,15,-124,30,7\n",
        "Lat,Min,Sec,H,Lon,Min,Sec,H,z\n44,15,0,S,124,30,0,W,7\n",
        "LatD,LatM,LatS,LonD,LonM,LonS,z\n-44,15,0,-124,30,0,7\n",
        "lat,lon,z\n-44° 15′,W 124 30 0.0,7\n",
    ] {
        let job = job(&folder, "a.csv", text, &json!({}));
        assert_eq!(points(&job), Ok(vec![[-124.5, -44.25, 7.0]]), "{text}");
        assert_eq!(scan(&job).unwrap().epsg, Some(4326), "{text}");
    }
    assert_eq!(read("Lon (W),lat,z\n124.5,44,7\n", json!({ "x_scale": -1 })), Ok(vec![[-124.5, 44.0, 7.0]]));
    assert_eq!(read("lon,lat,bank,z\n1,2,S,7\n", json!({})), Ok(vec![[1.0, 2.0, 7.0]]));
    assert_eq!(read("lon_s,lat_s,z\n1,2,7\n", json!({})), Ok(vec![[1.0, 2.0, 7.0]]));
    assert_eq!(read("x (W),y (S),z\n1,2,7\n", json!({})), Ok(vec![[-1.0, -2.0, 7.0]]));
    let either = followed("Lon (W),lat,z\n-124.5,44,7\n", "negative");
    assert_eq!(either, [Ok(vec![[-124.5, 44.0, 7.0]]), Ok(vec![[124.5, 44.0, 7.0]])]);
    assert_fails(
        read("lon,lat,z\n1E,2N,3\n4N,5E,6\n", json!({})),
        ErrorCode::Damaged,
        &["line 3", "hemisphere"],
    );
    assert_fails(read("44 15 0.5 S 124 30 0.5 W 7\n", json!({})), ErrorCode::Unsupported, &["minutes"]);
}

#[test]
fn angles_in_other_forms_are_converted_or_refused() {
    let split = "lat_deg,lat_min,lon_deg,lon_min,depth_m\n-0,30,1,45,7\n";
    assert_eq!(read(split, json!({})), Ok(vec![[1.75, -0.5, 7.0]]));
    assert_fails(read(format!("{split}1,75,1,0,7\n"), json!({})), ErrorCode::Damaged, &["line 3", "minutes"]);
    assert_eq!(read("lat,lon,min,z\n1,2,30,7\n", json!({})), Ok(vec![[2.0, 1.0, 7.0]]));
    assert_eq!(read("lat,lon,depth_m\n1,2,7\n", json!({})), Ok(vec![[2.0, 1.0, 7.0]]));
    assert_eq!(read("lon,lon_min,lon_max,lat,z\n2,1,3,4,7\n", json!({})), Ok(vec![[2.0, 4.0, 7.0]]));
    assert_eq!(
        read("lon (rad),lat (gon),z\n1,50,7\n", json!({})),
        Ok(vec![[1.0_f64.to_degrees(), 45.0, 7.0]])
    );
    let packed = read("lat,ns,lon,ew,z\n4430.5,N,12430.5,W,7\n", json!({}));
    assert_fails(packed, ErrorCode::Unsupported, &["degrees and minutes"]);
}

#[test]
fn lines_above_the_points_may_declare_no_data_and_a_unit() {
    let rows = "x,y,z\n1,1,-1\n2,2,5\n";
    for note in ["# nodata = -1", "NODATA_value -1", "No data value: -1,,", "# missing_value: -1.0"] {
        assert_eq!(read(format!("{note}\n{rows}"), json!({})), Ok(vec![[2.0, 2.0, 5.0]]), "{note}");
    }
    for (note, unit) in [
        ("Units: US Survey Feet,,", Some("US survey foot")),
        ("# Units: metres\n# Vertical units = ft", Some("foot")),
        ("Unit 5 m from the wall", None),
        ("# units: deg deg m", None),
    ] {
        let folder = Folder::new();
        let found = scan(&job(&folder, "a.csv", format!("{note}\n{rows}"), &json!({}))).unwrap();
        assert_eq!(found.z_unit.as_deref().filter(|&own| own != "metre"), unit, "{note}");
    }
}

#[test]
fn a_header_that_states_the_direction_of_z_is_heeded() {
    for (name, z) in [
        ("depth (m positive down)", -5.0),
        ("z_down", -5.0),
        ("depth (positive)", -5.0),
        ("depth (negative down)", 5.0),
        ("depth (positive up)", 5.0),
    ] {
        let folder = Folder::new();
        let files =
            [folder.write("a.csv", "x,y,z\n1,1,1\n"), folder.write("b.csv", format!("x,y,{name}\n2,2,5\n"))];
        let (written, _) = folder.convert(&Job::read(files), "out.csv", json!({})).unwrap();
        assert_eq!(points(&written).unwrap()[1][2], z, "{name}");
    }
}

#[test]
fn latitudes_beyond_the_pole_are_refused() {
    assert_eq!(followed("lon,lat,z\n44,-124,7\n", "beyond the pole"), [Ok(vec![[-124.0, 44.0, 7.0]])]);
    let stray = "lon,lat,z\n1,2,3\n1,95,3\n1,90,3\n";
    assert_eq!(followed(stray, "line 3"), [Ok(vec![[1.0, 2.0, 3.0], [1.0, 90.0, 3.0]])]);
}

#[test]
fn markers_of_no_data_are_left_out_and_counted() {
    let folder = Folder::new();
    for line in [
        "2,2,-9999",
        "2,2,-9999.900390625",
        "2,2,-999999.9",
        "2,2,-99999999",
        "2,2,-9999.000",
        "2,2,-32768",
        "2,2,1e30",
        "2,2,-3.4028235e+38",
        "-9999,-9999,5",
    ] {
        for header in ["x,y,z", "lon,lat,z"] {
            let job = job(
                &folder,
                "a.csv",
                format!("{header}\n1,1,-10\n{line}\n3,3,12\n"),
                &json!({ "z_scale": 2 }),
            );
            assert_eq!(points(&job), Ok(vec![[1.0, 1.0, -20.0], [3.0, 3.0, 24.0]]), "{line}");
            let summary = run(&job).unwrap();
            assert_eq!((summary.points_read, summary.left_out.nodata), (3, 1), "{line}");
        }
    }
    for (marker, other) in [(-9999.0, -9000.0), (-999.0, -20.0), (9999.0, 50.0)] {
        let either = followed(&format!("1 1 {other}\n2 2 {marker}\n"), "no data");
        assert_eq!(either, [Ok(vec![[1.0, 1.0, other]]), Ok(vec![[1.0, 1.0, other], [2.0, 2.0, marker]])]);
    }
    assert_eq!(
        followed(&format!("1 1 -10500\n1 1 -5\n{}", "2 2 -9999\n".repeat(9)), "no data")[0]
            .as_ref()
            .unwrap()
            .len(),
        2
    );
    let slope = |heights: std::ops::Range<i32>| heights.map(|z| format!("1 1 {z}\n")).collect::<String>();
    for (others, marker, count) in [
        ("1 1 -10500\n1 1 -20\n".to_owned(), -9999, 1),
        (slope(-10_100..-10_000) + &slope(-3000..-2900), -9999, 1),
        (slope(-3000..-2900) + &slope(-20..0), -999, 1),
        (slope(-9998..-9996), -9999, 1),
        (slope(5000..5100), 9999, 9),
    ] {
        let text = format!("{others}{}1 1 0\n", format!("1 1 {marker}\n").repeat(count));
        let counts: Vec<usize> =
            followed(&text, "no data").into_iter().map(|all| all.unwrap().len()).collect();
        assert_eq!(counts, [others.lines().count() + 1, text.lines().count()], "{marker}");
    }
    assert_eq!(read(slope(-11_000..11_000), json!({})).unwrap().len(), 22_000);
    for line in ["-9999 4000000 1", "-999 -999 1"] {
        assert_eq!(read(format!("500000 4000000 1\n{line}\n"), json!({})).unwrap().len(), 1, "{line}");
    }
    for heights in [[-900, -999, -10], [-10_020, -9999, -9950]] {
        let text: String = heights.iter().map(|z| format!("1 1 {z}\n")).collect();
        assert_eq!(read(&text, json!({})).unwrap().len(), 3, "{text}");
    }
}

#[test]
fn point_numbers_are_never_taken_for_x() {
    let numberings: [&[u32]; 4] = [&[1, 2, 4, 5, 9], &[1001, 7, 300, 12, 13], &[10, 20, 30, 30, 40], &[5]];
    for (numbers, code) in numberings.into_iter().flat_map(|numbers| [(numbers, ""), (numbers, ",GND")]) {
        for step in [1.25, 2.0] {
            let point = |at: usize| [500_000.0 + step * at as f64, 4_000_000.0 - step * at as f64, 100.5];
            let line = |(at, number)| format!("{number},{},{},100.5{code}\n", point(at)[1], point(at)[0]);
            let text: String = numbers.iter().enumerate().map(line).collect();
            assert_eq!(followed(&text, "number the points")[0], Ok((0..numbers.len()).map(point).collect()));
        }
    }
    for text in [
        "1,10.5,20.3,5.1\n2,11.5,21.3,5.2\n",
        "1,5000.000,1000.000,100.000\n",
        "1,100,200,10,CP\n2,110,210,11,GND\n",
        "1.1,5000.25,1000.55,100.1\n1.2,5001.25,1002.55,100.2\n",
        "100001,482000.25,1000.5,10\n100002,482001.25,1002.5,11\n100003,482003.25,1004.5,12\n",
        "43200.0,-124.10001,44.60001,10\n43200.5,-124.10002,44.60003,11\n",
    ] {
        let fields: Vec<f64> = text.split([',', '\n']).take(4).map(|field| field.parse().unwrap()).collect();
        let firsts: Vec<_> =
            followed(text, "number the points").into_iter().map(|all| all.unwrap()[0]).collect();
        assert_eq!(
            firsts,
            [[2, 1, 3], [1, 2, 3], [0, 1, 2]].map(|order| order.map(|at| fields[at])),
            "{text}"
        );
    }
    followed("12E,2.5,1.5,3\n", "not numbers");
    followed("345600.25 500000.5 4000000.5 10\n", "number the points");
    followed("1,5000.25,1000.5,10\n3,5001.5,1002.5,11\n7,5003.75,1001.5,12\n", "number the points");
    assert_eq!(
        followed("CP1,2.5,1.5,3\n", "not numbers"),
        [Ok(vec![[1.5, 2.5, 3.0]]), Ok(vec![[2.5, 1.5, 3.0]])]
    );
    assert_fails(
        read("Pt,Northing,Easting\n1,2,3\n", json!({})),
        ErrorCode::InvalidArgument,
        &["which column is z"],
    );
    for text in [
        "500000 4000000.5 10 7\n500002 4000001.25 11 7\n500005 4000003.5 12 7\n",
        "100 0.5 1.5 9\n100 1.5 2.5 9\n100 2.5 2.5 9\n",
        "0 0.5 1 9\n1 0.5 2 9\n0 1.5 3 9\n1 1.5 4 9\n",
    ] {
        assert_eq!(read(text, json!({})).unwrap().len(), text.lines().count());
    }
}

#[test]
fn other_formats_are_named() {
    let (folder, rows) = (Folder::new(), "1.5 2.5 3.5\n".repeat(20));
    let ptx = "2\n10\n5 6 7\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n5 6 7 1\n";
    let ply = "ply\r\nformat ascii 1.0\r\nelement vertex 20\r\nend_header\r\n";
    for (name, start, what) in [
        ("a.txt", "%PDF-1.4\n", "PDF"),
        ("a.grd", "DSAA\n3 20\n", "Surfer"),
        ("a.dat", "! made today\n@a, GRID, 3\n", "ZMap"),
        ("a.txt", ptx, "PTX"),
        ("a.pcd", "# .PCD v0.7\nVERSION .7\nFIELDS x y z\nSIZE 4 4 4\nDATA ascii\n", "PCD"),
        ("a.obj", "v 1 2 3\n", "OBJ"),
        ("a.off", "OFF\n20 0 0\n", "OFF"),
        ("a.dxf", "  0\r\nSECTION\r\n", "DXF"),
        ("a.csv", "<!DOCTYPE html>\n<html>\n", "HTML"),
        ("a.xml", "<?xml version=\"1.0\"?>\n<LandXML>\n", "LandXML"),
        ("a.txt", "{ \"coordinates\": [\n", "GeoJSON"),
        ("a.txt", "[[\n", "JSON"),
        ("a.XLSX", "PK\x03\x04", "workbook"),
        ("a.shx", "\0\0\x27\x0a", "shapefile"),
        ("a.arrow", "ARROW1\0", "Arrow"),
        ("a.img", "", ".img"),
        ("a.bin", &(rows.repeat(8) + &"\x01\x02".repeat(200)), "binary"),
    ] {
        for args in [json!({}), json!({ "skip_bad_lines": true })] {
            let error = run(&job(&folder, name, format!("{start}{rows}"), &args)).unwrap_err();
            assert!(error.code == ErrorCode::Unsupported && error.remedies.is_empty(), "{error}");
            assert!(error.message.contains(what), "{error}");
        }
    }
    for title in
        ["[Harbour survey]", "<x> <y> <z>", "Ply Creek", "GRIB export", "north and south lines", "# ncols 3"]
    {
        assert_eq!(read(format!("{title}\n{rows}"), json!({})).map(|all| all.len()), Ok(20), "{title}");
    }
    assert_eq!(read(format!("{ply}{rows}"), json!({ "skiprows": 4, "reader": "text" })).unwrap().len(), 20);
}

#[test]
fn each_remedy_for_a_table_works() {
    let one = |point: [f64; 3]| Ok(vec![point]);
    assert_eq!(
        followed("x,y,z_low,z (high),z (top)\n1,2,3,4,5\n", "could be z"),
        [one([1.0, 2.0, 4.0]), one([1.0, 2.0, 5.0])]
    );
    assert_eq!(followed("x,y,a,b\n1,2,3,4\n", "which column"), [one([1.0, 2.0, 3.0]), one([1.0, 2.0, 4.0])]);
    assert_eq!(followed("x;y;z\n1;2;3,375\n", "two ways"), [one([1.0, 2.0, 3375.0]), one([1.0, 2.0, 3.375])]);
    let ragged = followed("1 2 3 4\n1 2 3\n", "3 fields");
    assert_eq!(ragged, [one([1.0, 2.0, 3.0]), Ok(vec![[1.0, 2.0, 3.0]; 2])]);
}
