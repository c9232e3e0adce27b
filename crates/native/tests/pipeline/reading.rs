//! Odd but readable files, of the kinds that have broken other readers.

use serde_json::json;
use swathe_fixtures::{Las, Point, ground, patch};
use swathe_native::ErrorCode;

use crate::support::*;

const THREE: [[f64; 3]; 3] = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]];

const FEET_OVER_METRES: &str = r#"COMPOUNDCRS["NAD83 / Oregon LCC (m) + NAVD88 height (ftUS)",
    PROJCRS["NAD83 / Oregon LCC (m)",BASEGEOGCRS["NAD83",DATUM["North American Datum 1983",
    ELLIPSOID["GRS 1980",6378137,298.257222101,LENGTHUNIT["metre",1]]]],
    CONVERSION["Oregon Lambert (meter)",METHOD["Lambert Conic Conformal (2SP)"],
    PARAMETER["Latitude of false origin",41.75],PARAMETER["Longitude of false origin",-120.5],
    PARAMETER["Latitude of 1st standard parallel",43],PARAMETER["Latitude of 2nd standard parallel",45.5],
    PARAMETER["Easting at false origin",400000,LENGTHUNIT["metre",1]],PARAMETER["Northing at false origin",0]],
    CS[Cartesian,2],AXIS["easting (X)",east],AXIS["northing (Y)",north],LENGTHUNIT["metre",1],ID["EPSG",2991]],
    VERTCRS["NAVD88 height (ftUS)",VDATUM["North American Vertical Datum 1988"],CS[vertical,1],
    AXIS["gravity-related height (H)",up,LENGTHUNIT["US survey foot",0.304800609601219]],ID["EPSG",6360]]]"#;

fn descriptor(name: &str, data_type: u8, scale: Option<f64>) -> Vec<u8> {
    let mut descriptor = vec![0; 192];
    patch(&mut descriptor, 2, &[data_type, if scale.is_some() { 8 } else { 0 }]);
    patch(&mut descriptor, 4, name.as_bytes());
    patch(&mut descriptor, 112, &scale.unwrap_or(0.0).to_le_bytes());
    descriptor
}

#[test]
fn every_point_format_reads_by_its_own_layout() {
    let folder = Folder::new();
    for format in 0..=10 {
        let plain = Las::new(format, ground(&THREE));
        for file in [plain.clone(), plain.compressed(2)] {
            let points = columns(&folder.job(file.bytes())).unwrap();
            assert_eq!(
                [&points["x"], &points["z"], &points["classification"]],
                [&[1.0, 4.0, 7.0], &[3.0, 6.0, 9.0], &[2.0; 3]]
            );
        }
    }
}

#[test]
fn header_bounds_are_only_a_hint() {
    let folder = Folder::new();
    let mut file = Las::new(1, ground(&[[1.5, 1.5, 422.15]])).bytes();
    patch(&mut file, 211, &422.146_f64.to_le_bytes());
    assert_eq!(scan(&folder.job(&file)).unwrap().warnings, [""; 0]);

    patch(&mut file, 187, &(-1e9_f64).to_le_bytes());
    assert_eq!(folder.grid(&folder.job(&file), json!({ "inc": 1 })).unwrap().bands, [[422.15]]);

    patch(&mut file, 179, &(-1e8_f64).to_le_bytes());
    let dem = folder.grid(&folder.job(&file).option("region", "1/2/1/2"), json!({ "inc": 1 })).unwrap();
    assert_eq!(dem.bands, [[422.15]]);
    assert_warns(&dem.summary.warnings, "1 point outside");
}

#[test]
fn extra_bytes_become_columns() {
    let described = Las { extra_bytes: vec![0xff, 0xff, 7, 8, 9, 10], ..Las::new(6, ground(&THREE)) }
        .vlr("LASF_Spec", 4, &descriptor("depth", 4, Some(0.5)))
        .vlr("LASF_Spec", 4, &[descriptor("pair", 11, None), descriptor("z", 1, None)].concat());
    for file in [described.clone(), described.compressed(2)] {
        let points = columns(&Folder::new().job(file.bytes())).unwrap();
        let first =
            ["depth", "pair_0", "pair_1", "z_extra3", "extra_byte_5", "z"].map(|name| points[name][0]);
        assert_eq!(first, [-0.5, 7.0, 8.0, 9.0, 10.0, 3.0]);
    }
}

#[test]
fn a_bad_extra_bytes_description_loses_only_itself() {
    let job = |folder: &Folder| {
        folder.job(Las::new(3, ground(&THREE)).vlr("LASF_Spec", 4, &descriptor("a", 23, None)).bytes())
    };
    let found = scan(&job(&Folder::new())).unwrap();
    assert_eq!(
        (json!(found.classes), found.bounds),
        (json!({ "2": 3 }), Some([1.0, 7.0, 2.0, 8.0, 3.0, 9.0]))
    );
    assert_warns(&found.warnings, "extra-bytes");
}

#[test]
fn flag_bits_are_not_part_of_the_class() {
    let folder = Folder::new();
    let points =
        |classes: &[u8]| classes.iter().map(|&class| Point { at: [0.5; 3], class, flags: 0 }).collect();
    let job = folder.job(Las::new(1, points(&[2, 34, 130])).bytes());
    let read = columns(&job).unwrap();
    assert_eq!(
        [&read["classification"], &read["synthetic"], &read["withheld"]],
        [&[2.0; 3], &[0.0, 1.0, 0.0], &[0.0, 0.0, 1.0]]
    );
    assert_eq!(folder.grid(&job, json!({ "inc": 1, "mode": "count", "classes": 2 })).unwrap().bands, [[2.0]]);
    assert_eq!(columns(&folder.job(Las::new(6, points(&[34])).bytes())).unwrap()["classification"], [34.0]);
}

#[test]
fn extended_record_fields_are_not_trusted() {
    let folder = Folder::new();
    let plain = Las::new(6, ground(&THREE));
    for mut file in [plain.bytes(), plain.compressed(2).bytes()] {
        let size = file.len() as u64;
        for (offset, count) in [(size, 0_u32), (400, 0), (0, 1), (size + 9, 1), (size - 9, u32::MAX)] {
            patch(&mut file, 235, &offset.to_le_bytes());
            patch(&mut file, 243, &count.to_le_bytes());
            let found = scan(&folder.job(&file)).unwrap();
            assert_eq!((found.count, found.warnings.len()), (3, usize::from(count > 0)), "{offset} {count}");
        }
    }
}

#[test]
fn points_start_where_the_header_says() {
    let padded = Las { gap: 2, ..Las::new(1, ground(&THREE)).projected(32612) };
    for file in [padded.clone(), padded.compressed(2)] {
        assert_eq!(columns(&Folder::new().job(file.bytes())).unwrap()["y"], [2.0, 5.0, 8.0]);
    }
}

#[test]
fn zero_points_is_a_result() {
    let folder = Folder::new();
    for file in [Las::new(1, vec![]), Las::new(1, vec![]).compressed(9), Las::new(6, vec![]).compressed(9)] {
        let job = folder.job(file.bytes());
        let found = scan(&job).unwrap();
        assert_eq!((found.count, found.bounds), (0, None));
        assert_fails(folder.grid(&job, json!({ "inc": 1 })), ErrorCode::NoData, &["tile.las", "no points"]);
    }
}

#[test]
fn wkt_is_found_past_junk_in_its_user_id_and_keeps_its_two_units() {
    let mut file = Las::new(6, ground(&THREE)).compressed(2);
    file.evlrs.push((b"LASF_Projection\0".to_vec(), 2112, [FEET_OVER_METRES.as_bytes(), b"\0\xff"].concat()));
    let mut bytes = file.bytes();
    let user = bytes.windows(14).position(|window| window == b"laszip encoded").unwrap();
    patch(&mut bytes, user + 15, &[0xff]);
    let found = scan(&Folder::new().job(bytes)).unwrap();
    assert_eq!((found.count, found.epsg), (3, Some(2991)));
    assert_eq!([found.dataset.xy_unit.unwrap(), found.dataset.z_unit.unwrap()], ["metre", "US survey foot"]);
}

#[test]
fn the_projected_key_outranks_the_geographic_one() {
    let folder = Folder::new();
    let with = |code| Las::new(1, ground(&THREE)).keys(&[[1024, 1], [2048, 4326], [3072, code]]).bytes();
    assert_eq!(info(&folder.job(with(32612))).unwrap().epsg, Some(32612));
    assert_eq!(info(&folder.job(with(32767))).unwrap().epsg, None);
}

#[test]
fn a_stream_has_just_the_columns_and_points_asked_for() {
    let folder = Folder::new();
    let mut points = ground(&THREE);
    points[1].class = 5;
    let job = folder.job(Las::new(6, points).compressed(2).bytes()).option("weight", 2);
    let narrowed =
        job.clone().option("columns", json!(["z", "w"])).option("classes", 2).option("region", "0/7/3/8");
    assert_eq!(json!(columns(&narrowed).unwrap()), json!({ "z": [9.0], "w": [2.0] }));
    let misspelt = job.option("columns", json!(["intensty"]));
    assert_fails(columns(&misspelt), ErrorCode::InvalidArgument, &["tile.las", "`intensity`"]);
}
