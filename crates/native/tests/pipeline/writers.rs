//! LAS, LAZ and text output. `tests/oracles` has other tools read the same.

use std::{fs, num::NonZero};

use serde_json::{Value, json};
use swathe_fixtures::{Las, Point, ground, patch, survey};
use swathe_native::{ErrorCode, Job, Swathe};

use crate::support::*;

const ENDINGS: [&str; 6] = ["las", "laz", "copc.laz", "csv", "xyz", "parquet"];
const TWO: [[f64; 3]; 2] = [[1.0, 2.0, -0.05], [4.25, 5.0, 6.0]];

/// With one attribute of one byte for each name.
fn with_attributes(file: Las, names: &[&str]) -> Las {
    let descriptor = |name: &&str| {
        let mut descriptor = vec![0; 192];
        patch(&mut descriptor, 2, &[1, 0]);
        patch(&mut descriptor, 4, name.as_bytes());
        descriptor
    };
    let descriptors: Vec<u8> = names.iter().flat_map(descriptor).collect();
    Las { extra_bytes: vec![9; names.len()], ..file }.vlr("LASF_Spec", 4, &descriptors)
}

fn text(folder: &Folder, job: &Job, name: &str, args: Value) -> String {
    folder.convert(job, name, args).unwrap();
    fs::read_to_string(folder.path(name)).unwrap()
}

#[test]
fn every_las_file_keeps_its_columns_and_its_crs() {
    let folder = Folder::new();
    for (name, location, want) in corpus("las") {
        if want["count"].as_u64() > Some(200_000) || location.starts_with("http") {
            continue;
        }
        let job = Job::read([location]).option("recover", true);
        let (before, want) = (info(&job).unwrap(), columns(&job).unwrap());
        for output in ["a.las", "a.laz", "a.copc.laz"] {
            let (written, _) = folder.convert(&job, output, json!({})).unwrap();
            let (after, got) = (scan(&written).unwrap(), columns(&written).unwrap());
            assert_eq!(after.crs.is_some(), before.crs.is_some(), "{name}");
            assert!(before.epsg.is_none() || after.epsg == before.epsg, "{name}");
            assert!(!after.warnings.iter().any(|warning| warning.contains("bounds")), "{name}");
            for (column, values) in &want {
                // Bytes that nothing describes are named by their place, and follow those of a wave packet.
                let moved = || format!("extra_byte_{}", 29 + column[11..].parse::<usize>().unwrap());
                let got = got.get(column).unwrap_or_else(|| &got[&moved()]);
                let [mut got, mut want] = [got.clone(), values.clone()];
                let mut slack = 0.0;
                if output == "a.copc.laz" {
                    [&mut got, &mut want].into_iter().for_each(|values| values.sort_by(f64::total_cmp));
                    slack = if column == "scan_angle" { 0.0031 } else { 0.0 };
                }
                let is_same = |(a, b): (&f64, &f64)| a.to_bits() == b.to_bits() || (a - b).abs() <= slack;
                assert!(got.len() == want.len() && got.iter().zip(&want).all(is_same), "{name}: {column}");
            }
        }
    }
}

#[test]
fn a_source_that_is_not_las_keeps_its_precision_and_its_kind_of_time() {
    let folder = Folder::new();
    for (name, location, _) in corpus("ept") {
        let job = Job::read([location]);
        let (written, _) = folder.convert(&job, "a.las", json!({})).unwrap();
        let (got, want) = (columns(&written).unwrap(), columns(&job).unwrap());
        for (column, values) in &want {
            let slack = if column == "scan_angle" { 0.0031 } else { 1e-8 };
            assert_eq!(got[column].len(), values.len());
            assert!(got[column].iter().zip(values).all(|(a, b)| (a - b).abs() < slack), "{name}: {column}");
        }
        let is_adjusted = want.get("gps_time").is_some_and(|times| times[0] > 604_800.0);
        assert_eq!(fs::read(folder.path("a.las")).unwrap()[6] & 1 == 1, is_adjusted, "{name}");
    }
}

#[test]
fn rasters_and_hdf5_move_no_further_than_half_a_step() {
    let folder = Folder::new();
    let is_chosen = |name: &str| {
        ["slope_nodata.tif", "atl03_clip.h5", "test_vr.bag"].iter().any(|end| name.ends_with(end))
    };
    for (name, location, _) in
        ["bag", "geotiff", "hdf5_points"].into_iter().flat_map(corpus).filter(|(name, ..)| is_chosen(name))
    {
        let job = Job::read([location]);
        let (written, summary) = folder.convert(&job, "a.laz", json!({})).unwrap();
        assert_warns(&summary.warnings, "z is rounded");
        assert_eq!(info(&written).unwrap().crs.is_some(), summary.points.unwrap().crs.is_some(), "{name}");
        let (got, file) = (columns(&written).unwrap(), fs::read(folder.path("a.laz")).unwrap());
        let step = |axis: usize| f64::from_le_bytes(file[131 + 8 * axis..][..8].try_into().unwrap());
        for (column, want) in columns(&job).unwrap() {
            let slack =
                ["x", "y", "z"].iter().position(|axis| *axis == column).map_or(0.0, |axis| 0.51 * step(axis));
            let is_near = |(a, b): (&f64, &f64)| a.to_bits() == b.to_bits() || (a - b).abs() <= slack;
            assert!(slack < 1e-5 && got[&column].len() == want.len(), "{name}: {column}");
            assert!(got[&column].iter().zip(&want).all(is_near), "{name}: {column}");
        }
    }
}

#[test]
fn text_becomes_las_and_comes_back_the_same() {
    let folder = Folder::new();
    let csv = "x,y,z,classification,intensity,depth\n-123.1234567,44.5,-0.25,40,7,1.5\n\
               -122.0000001,44.0,1250.00,2,65535,-3\n";
    let job = Job::read([folder.write("in.csv", csv)]).option("src_srs", 4326);
    for name in ["a.las", "a.laz", "a.copc.laz"] {
        let (written, _) = folder.convert(&job, name, json!({})).unwrap();
        assert_eq!(info(&written).unwrap().epsg, Some(4326));
        let back = text(&folder, &written, "a.csv", json!({ "columns": csv.lines().next() }));
        assert_eq!(back, csv);
    }
    let misfit = Job::read([folder.write("in.csv", "x,y,z,intensity\n1,2,3,0.5\n")]);
    assert_fails(folder.convert(&misfit, "a.las", json!({})), ErrorCode::TooLarge, &["`intensity`", "0.5"]);
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let folder = Folder::new();
    let job = folder.job(survey(500, 320).bytes());
    for ending in ENDINGS {
        let [one, five] = [1, 5].map(|threads| {
            let output = folder.path(&format!("{threads}.{ending}"));
            let job = job.clone().pipe("write", json!({ "output": output }));
            Swathe::with_threads(NonZero::new(threads).unwrap()).run(&job, &mut ()).unwrap();
            fs::read(output).unwrap()
        });
        assert!(one == five, "{ending}");
    }
}

#[test]
fn unlike_files_merge_without_moving_a_point() {
    let folder = Folder::new();
    let fine =
        Las { scale: 0.001, ..Las::new(7, vec![Point { at: [7.125, 8.0, 9.0], class: 40, flags: 0 }]) };
    let job = folder.tiles(&[Las::new(1, ground(&TWO)), with_attributes(fine, &["depth"])]);
    let (written, summary) = folder.convert(&job, "a.laz", json!({})).unwrap();
    let got = columns(&written).unwrap();
    assert_eq!(
        [&got["x"], &got["classification"], &got["depth"], &got["red"]],
        [&[1.0, 4.25, 7.125], &[2.0, 2.0, 40.0], &[0.0, 0.0, 9.0], &[0.0; 3]]
    );
    assert_warns(&summary.warnings, "no colour, `depth`");
    let csv = text(&folder, &job, "a.csv", json!({ "columns": "x,depth" }));
    assert_eq!(csv, "x,depth\n1.00,\n4.25,\n7.125,9\n");
    assert_fails(folder.convert(&job, "a.las", json!({ "point_format": 1 })), ErrorCode::TooLarge, &["40"]);
}

#[test]
fn files_that_cannot_share_a_header_are_refused() {
    let folder = Folder::new();
    let plain = Las::new(1, ground(&[[500_000.0, 4_900_000.0, 1.0]]));
    let zones = folder.tiles(&[plain.clone().projected(32610), plain.clone().projected(32611)]);
    assert_fails(folder.convert(&zones, "a.laz", json!({})), ErrorCode::Crs, &["32610", "32611"]);
    let moved = zones.pipe("stream-reproject", json!({ "dst_srs": 4326 }));
    let (written, _) = folder.convert(&moved, "a.laz", json!({})).unwrap();
    let rounded: Vec<f64> = columns(&written).unwrap()["x"].iter().map(|x| (x * 1e7).round() / 1e7).collect();
    assert_eq!((rounded, info(&written).unwrap().epsg), (vec![-123.0, -117.0], Some(4326)));

    let mut adjusted = plain.bytes();
    patch(&mut adjusted, 6, &[1]);
    let clocks = Job::read([folder.write("week.las", plain.bytes()), folder.write("adjusted.las", adjusted)]);
    assert_fails(folder.convert(&clocks, "a.laz", json!({})), ErrorCode::Unsupported, &["week.las", "GPS"]);
    folder.convert(&clocks, "a.laz", json!({ "columns": "x,y,z,classification" })).unwrap();
}

#[test]
fn a_given_scale_rounds_and_never_wraps() {
    let folder = Folder::new();
    let job = folder.job(Las::new(1, ground(&TWO)).bytes());
    let (written, _) = folder.convert(&job, "a.las", json!({ "scale": 1 })).unwrap();
    assert_eq!(columns(&written).unwrap()["x"], [1.0, 4.0]);
    let too_fine = json!({ "scale": 1e-9, "offset": 0 });
    assert_fails(folder.convert(&job, "a.las", too_fine), ErrorCode::TooLarge, &["x = 4.25", "`scale`"]);
}

#[test]
fn text_has_the_decimals_of_its_source() {
    let folder = Folder::new();
    let job = folder.job(Las::new(1, ground(&TWO)).bytes());
    assert_eq!(text(&folder, &job, "a.xyz", json!({})), "1.00 2.00 -0.05\n4.25 5.00 6.00\n");
    let args = json!({ "columns": "z,classification,w", "fmt": "%.1f", "delimiter": "tab", "header": true });
    assert_eq!(text(&folder, &job, "a.xyz", args), "z\tclassification\tw\n0.0\t2\t1.0\n6.0\t2\t1.0\n");
}

#[test]
fn a_column_name_stays_text_in_a_spreadsheet() {
    let folder = Folder::new();
    let names = ["=1+1", "@SUM(A1)", "-2", "+3", "a,=b", "say \"hi\"", "two\n=lines"];
    let job = folder.job(with_attributes(Las::new(6, ground(&TWO)), &names).bytes());
    let csv = text(&folder, &job, "a.csv", json!({}));
    let header = csv.lines().next().unwrap();
    assert!(
        header.ends_with(r#"gps_time,'=1+1,'@SUM(A1),'-2,'+3,"a,=b","say ""hi""",two =lines"#),
        "{header}"
    );
}

#[test]
fn a_failed_run_leaves_the_old_file_and_a_skipped_file_leaves_no_points() {
    let folder = Folder::new();
    let mut damaged = survey(400, 200).bytes();
    let late = damaged.len() - 20_000;
    damaged[late..late + 5_000].fill(0);
    let job = Job::read([folder.write("bad.laz", damaged), folder.write("good.laz", survey(9, 5).bytes())]);
    for ending in ENDINGS {
        let name = format!("old.{ending}");
        let (old, before) = (folder.write(&name, "old"), folder.names());
        assert_fails(folder.convert(&job, &name, json!({})), ErrorCode::Damaged, &["bad.laz"]);
        let kept = run(&job.clone().pipe("write", json!({ "output": old })));
        assert_fails(kept, ErrorCode::OutputExists, &[&name]);
        assert_eq!((fs::read(old).unwrap(), folder.names()), (b"old".into(), before));
    }
    let (written, summary) = folder.convert(&job.option("ignoreFailures", true), "a.laz", json!({})).unwrap();
    assert_eq!((scan(&written).unwrap().count, summary.skipped.len()), (90, 1));
}

#[test]
fn a_request_that_cannot_be_met_names_its_cause() {
    let folder = Folder::new();
    let job = folder.job(Las::new(1, ground(&TWO)).bytes());
    for (name, args, phrase) in [
        ("a.ply", json!({}), ".copc.laz"),
        ("tile.las", json!({}), "also an input"),
        ("a.csv", json!({ "scale": 1 }), "`scale`"),
        ("a.csv", json!({ "columns": "x,x" }), "twice"),
        ("a.las", json!({ "scale": 0 }), "`scale`"),
        ("a.copc.laz", json!({ "point_format": 3 }), "6, 7 or 8"),
    ] {
        assert_fails(folder.convert(&job, name, args), ErrorCode::InvalidArgument, &[phrase]);
    }
    let none = job.pipe("keep-class", json!({ "classes": 9 }));
    assert_fails(folder.convert(&none, "a.las", json!({})), ErrorCode::NoData, &["2 points"]);
    assert_eq!(folder.names(), ["tile.las"]);
}

#[test]
fn a_file_that_could_not_be_read_back_is_not_written() {
    let folder = Folder::new();
    let job = Job::read([folder.write("a.csv", "x,y,z\n1e21,2,3\n")]);
    assert_fails(folder.convert(&job, "a.laz", json!({})), ErrorCode::TooLarge, &["offset of 1e21"]);
}

#[test]
fn an_input_has_no_say_in_a_scale_or_a_clock_that_it_does_not_use() {
    let folder = Folder::new();
    let plain = folder.write("plain.las", Las::new(0, ground(&TWO)).bytes());
    let mut empty = Las::new(0, Vec::new()).bytes();
    patch(&mut empty, 155, &0.123_456_789_012_f64.to_le_bytes());
    let job = Job::read([folder.write("empty.las", empty), plain.clone()]);
    folder.convert(&job, "a.las", json!({})).unwrap();
    let scales_and_offsets = |path: &str| fs::read(path).unwrap()[131..179].to_vec();
    assert_eq!(scales_and_offsets(&folder.path("a.las")), scales_and_offsets(&plain));

    for (time, is_adjusted) in [(300_000_000, 1), (300, 0)] {
        let timed = folder.write("timed.csv", format!("x,y,z,gps_time\n1,2,3,{time}\n"));
        folder.convert(&Job::read([&plain, &timed]), "a.las", json!({})).unwrap();
        assert_eq!(fs::read(folder.path("a.las")).unwrap()[6] & 1, is_adjusted);
    }
}
