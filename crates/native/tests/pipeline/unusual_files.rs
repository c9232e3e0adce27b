//! LAS 1.5, gzipped files, tags of unusual types, and checksums that come late.

use std::fs;

use serde_json::json;
use swathe_fixtures::{Las, Server, Tiff, counting_netcdf, ground, gzip, patch, zlib, zstd};
use swathe_native::{ErrorCode, Job, Swathe};

use crate::{
    support::*,
    zonal::{cells, numbers, outcomes},
};

/// Two points at times 7 and 8, which count from so many million seconds if that is given.
fn las_1_5(las: Las, time_offset: Option<u16>) -> Vec<u8> {
    // The longer header takes the place of the gap, ahead of the records.
    let mut bytes = Las { gap: 18, ..las }
        .bytes_with(|point, record| patch(record, 22, &(7.0 + point as f64).to_le_bytes()));
    let start = u32::from_le_bytes(bytes[96..100].try_into().unwrap()) as usize;
    bytes[375..start].rotate_right(18);
    patch(&mut bytes, 6, &[if time_offset.is_some() { 0x41 } else { 1 }]);
    patch(&mut bytes, 25, &[5]);
    patch(&mut bytes, 94, &393_u16.to_le_bytes());
    patch(&mut bytes, 391, &time_offset.unwrap_or(0).to_le_bytes());
    bytes
}

fn two_points() -> Las {
    Las::new(6, ground(&[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])).projected(32610)
}

#[test]
fn las_1_5_is_read_and_its_times_keep_their_meaning() {
    let folder = Folder::new();
    for las in [two_points(), two_points().compressed(50)] {
        for (offset, minor, bits) in [(None, 4, 1), (Some(1000), 4, 1), (Some(1400), 5, 0x41)] {
            let job = folder.job(las_1_5(las.clone(), offset));
            assert_eq!(info(&job).unwrap().epsg, Some(32610));
            let points = columns(&folder.convert(&job, "out.laz", json!({})).unwrap().0).unwrap();
            assert_eq!([&points["z"], &points["gps_time"]], [&[3.0, 6.0], &[7.0, 8.0]]);
            let written = fs::read(folder.path("out.laz")).unwrap();
            assert_eq!([written[25], written[6] & 0x41], [minor, bits]);
            let times = [&8_f64.to_le_bytes()[..], &7_f64.to_le_bytes(), &1400_u16.to_le_bytes()].concat();
            assert_eq!(written[375..393] == times, minor == 5);
        }
    }
}

#[test]
fn times_are_not_written_where_their_offset_would_be_lost() {
    let folder = Folder::new();
    let [a, b] = [("a.las", Some(1400)), ("b.las", None)]
        .map(|(name, offset)| folder.write(name, las_1_5(two_points(), offset)));
    for (job, name) in [(Job::read([&a, &b]), "out.las"), (Job::read([&a]), "out.copc.laz")] {
        let refused = folder.convert(&job, name, json!({})).map(drop);
        assert_fails(refused, ErrorCode::Unsupported, &["a.las", "1400 million", "columns"]);
        folder.convert(&job, name, json!({ "columns": ["x", "y", "z"] })).unwrap();
    }
}

#[test]
fn nodata_may_be_a_number_of_any_type() {
    let folder = Folder::new();
    let tiff = Tiff::floats([2, 1], [16, 16], |column, _| [-99.0, 5.0][column as usize]);
    let stored: [(u16, &[u8]); 6] = [
        (11, &(-99_f32).to_le_bytes()),
        (12, &(-99_f64).to_le_bytes()),
        (6, &(-99_i8).to_le_bytes()),
        (8, &(-99_i16).to_le_bytes()),
        (9, &(-99_i32).to_le_bytes()),
        (10, &[-198, 2].map(i32::to_le_bytes).concat()),
    ];
    for (kind, bytes) in stored {
        let file = folder.write("a.tif", tiff.clone().with(42113, kind, 1, bytes.into()).bytes());
        assert_eq!(columns(&Job::read([file])).unwrap()["z"], [5.0], "type {kind}");
    }
}

#[test]
fn a_block_is_checked_to_its_end_though_only_its_first_rows_are_wanted() {
    let folder = Folder::new();
    // The larger is unpacked a few rows at a time.
    for side in [100, 2100] {
        let plain = Tiff::floats([side, side], [side, side], |_, _| 1.0).in_strips();
        for (code, stored) in [(8, zlib(&plain.blocks[0])), (50_000, zstd(&plain.blocks[0]))] {
            let mut tiff = plain.clone().integers(259, &[code]);
            tiff.blocks[0] = stored;
            // The first zone is done before the second's rows are read.
            let areas = json!([cells([0.0, 9.0, 0.0, 1.0]), cells([0.0, 9.0, 0.0, f64::from(side / 2)])]);
            assert_eq!(numbers(&folder.zonal(areas.clone(), &tiff, "mean")).unwrap(), [[1.0]; 2]);

            tiff.blocks[0][1000] ^= 0x10;
            for outcome in outcomes(&Swathe::default(), &folder.zonal(areas, &tiff, "mean")).unwrap() {
                assert_fails(outcome, ErrorCode::Damaged, &["raster.tif", "check"]);
            }
            let corner =
                Job::read([folder.path("raster.tif")]).option("region", "500000/500009/4999990/5000000");
            assert_fails(columns(&corner), ErrorCode::Damaged, &["raster.tif", "check"]);
        }
    }
}

#[test]
fn any_format_may_be_gzipped() {
    let folder = Folder::new();
    let server = Server::honest(folder.path(""));
    // More than one block of the temporary copy.
    let tiff = Tiff::floats([600, 600], [256, 256], |column, row| (row * 600 + column) as f32);
    let files = [
        ("a.las", two_points().vlr("theirs", 1, b"kept").bytes()),
        ("b.laz", two_points().compressed(1).bytes()),
        ("c.TIF", tiff.bytes()),
        ("d.nc", counting_netcdf(5)),
        ("unnamed", two_points().bytes()),
    ];
    for (name, bytes) in &files {
        let want = columns(&Job::read([folder.write(name, bytes)])).unwrap();
        // In two members, as `cat` of two gzip files is.
        let packed = [gzip(&bytes[..50]), gzip(&bytes[50..])].concat();
        let path = folder.write(&format!("packed/{name}.gz"), &packed);
        for place in [path.clone(), format!("{}/packed/{name}.gz", server.url)] {
            assert!(columns(&Job::read([&place])).unwrap() == want, "{place}");
        }
        let cut = folder.write(&format!("{name}.gz"), &packed[..packed.len() - 3]);
        assert_fails(columns(&Job::read([&cut])), ErrorCode::Damaged, &[&cut, "cut short"]);
    }
    let (merged, _) = folder
        .convert(&Job::read([folder.path("packed")]).option("ext", "las.gz"), "out.las", json!({}))
        .unwrap();
    assert_eq!(columns(&merged).unwrap()["z"], [3.0, 6.0]);
    assert!(fs::read(folder.path("out.las")).unwrap().windows(4).any(|bytes| bytes == b"kept"));
    let zones = folder.zonal(cells([599.0, 600.0, 599.0, 600.0]), &tiff, "sum");
    assert_eq!(numbers(&zones.option("url", folder.path("packed/c.TIF.gz"))).unwrap(), [[359_999.0]]);
}

#[test]
fn a_file_beside_its_own_gzip_is_read_once() {
    let folder = Folder::new();
    let files = [("las", two_points().bytes()), ("tif", Tiff::floats([2, 1], [16, 16], |_, _| 1.0).bytes())];
    for (ending, bytes) in files {
        folder.write(&format!("{ending}/a.{ending}.gz"), gzip(&bytes));
        folder.write(&format!("{ending}/a.{ending}"), bytes);
        assert_eq!(columns(&Job::read([folder.path(ending)])).unwrap()["z"].len(), 2, "{ending}");
    }
}
