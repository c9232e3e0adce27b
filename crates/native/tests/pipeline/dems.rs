//! `raster_fill` and `hillshade`. `tests/oracles/test_dems.py` compares them with GDAL.

use std::{fs, num::NonZero};

use serde_json::json;
use swathe_fixtures::{Las, Tiff, ground};
use swathe_native::{ErrorCode, Job, Swathe};

use crate::support::*;

fn through(folder: &Folder, tiff: &Tiff, hook: &str) -> Vec<f32> {
    folder.write("in.tif", tiff.bytes());
    run(&folder.words(&format!("@/in.tif --hook {hook},output=out.tif,overwrite=true"))).unwrap();
    cells(folder, "out.tif", 0)
}

/// Rough ground with scattered gaps, lakes, and a sea that holds a few rocks.
fn holed(x: u32, y: u32) -> f32 {
    let mut random = fastrand::Rng::with_seed(u64::from(x) << 32 | u64::from(y));
    let (u, v) = (x as f32, y as f32);
    let is_lake = (u / 23.0).sin() * (v / 17.0).cos() > 0.6;
    let is_sea = (990..1090).contains(&x) && random.u32(..400) > 0;
    if is_lake || is_sea || random.u8(..8) == 0 {
        f32::NAN
    } else {
        (u / 9.0).sin() * 20.0 + v / 3.0 + random.f32()
    }
}

#[test]
fn a_fill_depends_on_the_cells_within_reach_and_not_on_tiles_or_workers() {
    const REACH: u32 = 22;
    let (folder, hook) = (Folder::new(), "raster_fill:max_dist=20,smoothing=2");
    let tiff = Tiff::floats([1150, 300], [64, 48], holed);
    let whole = through(&folder, &tiff, hook);
    for (at, got) in (0..).zip(&whole) {
        let was = holed(at % 1150, at / 1150);
        assert!(was.is_nan() || was == *got);
    }
    // The crop lies across the corner of four patches of the whole, and is stored in strips.
    let ([left, top], [width, height]) = ([940, 200], [190, 95]);
    let crop = Tiff::floats([width, height], [width, 1], |x, y| holed(left + x, top + y)).in_strips();
    let part = through(&folder, &crop, hook);
    for (x, y) in (REACH..width - REACH).flat_map(|x| (REACH..height - REACH).map(move |y| (x, y))) {
        let (got, want) = (part[(y * width + x) as usize], whole[((top + y) * 1150 + left + x) as usize]);
        assert_eq!(got.to_bits(), want.to_bits(), "{x} {y}");
    }
    folder.write("in.tif", tiff.bytes());
    let job = folder.words(&format!("@/in.tif --hook {hook} --hook hillshade:output=out.png"));
    let [one, five] = [1, 5].map(|threads| {
        let swathe = Swathe::with_threads(NonZero::new(threads).unwrap());
        swathe.run(&job.clone().option("overwrite", true), &mut ()).unwrap();
        ["in_filled.tif", "out.png"].map(|name| fs::read(folder.path(name)).unwrap())
    });
    assert!(one == five);
}

#[test]
fn exactly_the_cells_within_max_dist_are_filled() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    for (size @ [width, height], reach) in
        [([1, 1], 1.0), ([1100, 3], 90.0), ([9, 800], 300.0), ([70, 270], 12.5)]
    {
        let rocks: Vec<_> = (0..3).map(|_| [random.u32(..width), random.u32(..height)]).collect();
        let tiff = Tiff::floats(size, [16, 16], |x, y| if rocks.contains(&[x, y]) { 7.0 } else { NODATA });
        let got = through(&folder, &tiff.text(42113, "-9999"), &format!("raster_fill:max_dist={reach}"));
        for (at, got) in (0..).zip(got) {
            let is_near = |&[x, y]: &[u32; 2]| {
                f64::from(x.abs_diff(at % width).pow(2) + y.abs_diff(at / width).pow(2)) <= reach * reach
            };
            assert_eq!(got, if rocks.iter().any(is_near) { 7.0 } else { NODATA }, "{size:?} {at}");
        }
    }
}

#[test]
fn a_fill_continues_a_slope_and_overviews_are_means() {
    let (folder, plane) = (Folder::new(), |x: f32, y: f32| 100.0 + x / 4.0 - y / 8.0);
    let is_hole = |x, y| (1000..1040).contains(&x) && (490..530).contains(&y);
    let tiff = Tiff::floats([1051, 540], [256, 256], |x, y| {
        if is_hole(x, y) { f32::NAN } else { plane(x as f32, y as f32) }
    });
    through(&folder, &tiff, "raster_fill:smoothing=3");
    for (level, width, height) in [(0, 1051, 540), (1, 526, 270), (2, 263, 135), (3, 132, 68)] {
        let (got, side) = (cells(&folder, "out.tif", level), (1 << level) as f32);
        assert_eq!(got.len(), width * height);
        for (x, y) in (0..width - 1).flat_map(|x| (0..height - 1).map(move |y| (x, y))) {
            let [u, v] = [x, y].map(|at| (at as f32 + 0.5) * side - 0.5);
            assert!((got[y * width + x] - plane(u, v)).abs() < 0.15, "{level} {x} {y}");
        }
    }
}

#[test]
fn limits_bind_filled_cells_alone_and_none_becomes_nodata() {
    let folder = Folder::new();
    let tiff = Tiff::floats([3, 1], [16, 16], |x, _| [-1.0, 0.0, 1.0][x as usize]).text(42113, "0");
    assert_eq!(through(&folder, &tiff, "raster_fill:smoothing=0"), [-1.0, 0_f32.next_up(), 1.0]);
    assert_eq!(through(&folder, &tiff, "raster_fill:upper=-0.5"), [-1.0, -0.5, 1.0]);
}

#[test]
fn shades_of_a_plane_follow_from_its_normal_in_any_unit() {
    let folder = Folder::new();
    // It rises by 0.5 to the east and by 0.25 to the south, and has a hole.
    let plane = |[dx, dy]: [f64; 2]| {
        let height = |x, y| (f64::from(x) * dx * 0.5 + f64::from(y) * dy * 0.25) as f32;
        Tiff::floats([5, 6], [16, 16], |x, y| if [x, y] == [2, 2] { f32::NAN } else { height(x, y) })
    };
    // A second of arc at 60 degrees north is 15.50 m by 30.95 m.
    let degrees = plane([15.5, 30.95])
        .doubles(33550, &[1.0 / 3600.0, 1.0 / 3600.0, 0.0])
        .doubles(33922, &[0.0, 0.0, 0.0, 10.0, 60.0, 0.0])
        .integers(34735, &[1, 1, 0, 2, 1024, 0, 1, 2, 2048, 0, 1, 4326]);
    let feet = plane([1.0 / 0.3048; 2])
        .integers(34735, &[1, 1, 0, 3, 1024, 0, 1, 1, 3072, 0, 1, 32610, 4099, 0, 1, 9002]);
    let turned = [0.0, 1.0, 0.0, 5e5, -1.0, 0.0, 0.0, 5e6, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0];
    let transposed = plane([0.5, 2.0]).without(33550).without(33922).doubles(34264, &turned);
    for tiff in [plane([1.0; 2]), degrees, feet, transposed] {
        for (azimuth, altitude, z) in [(315.0_f64, 45.0_f64, 1.0_f64), (90.0, 30.0, 0.5), (135.0, 5.0, 3.0)] {
            let (sun, up) = (azimuth.to_radians(), altitude.to_radians());
            let lit = (up.sin() - z * up.cos() * (0.5 * sun.sin() - 0.25 * sun.cos()))
                / (1.0 + z * z * 0.3125).sqrt();
            let mut want = vec![(1.0 + 254.0 * lit.max(0.0)).round() as f32; 30];
            want[12] = 0.0;
            let hook = format!("hillshade:azimuth={azimuth},altitude={altitude},z_factor={z}");
            assert_eq!(through(&folder, &tiff, &hook), want, "{hook}");
        }
    }
}

#[test]
fn grid_fill_and_hillshade_chain() {
    let folder = Folder::new();
    let points = ground(&[[0.5, 0.5, 1.0], [4.5, 0.5, 5.0], [2.5, 3.5, 9.0]]);
    let tile = folder.write("a.las", Las::new(1, points).projected(32610).bytes());
    let job = folder.words("@/a.las --hook grid:inc=1,output=dem.tif --hook raster_fill --hook hillshade");
    let summary = run(&job).unwrap();
    let names = ["dem.tif", "dem_filled.tif", "dem_filled_hillshade.tif"].map(|name| folder.path(name));
    assert_eq!(summary.outputs, names);
    let artifacts = json!({ "grid": names[0], "raster_fill": names[1], "hillshade": names[2] });
    assert_eq!(summary.entries.unwrap()[0]["artifacts"], artifacts);
    assert!(!cells(&folder, "dem_filled_hillshade.tif", 0).contains(&0.0));

    let at_once = folder.grid(&Job::read([&tile]), json!({ "inc": 1, "fill": true })).unwrap();
    assert_eq!(at_once.summary.grid.unwrap().filled_cells, 20);
    assert_eq!(fs::read(&names[0]).unwrap(), fs::read(&names[1]).unwrap());
    assert_eq!(folder.grid(&Job::read([&tile]), json!({ "inc": 1, "fill": 1 })).unwrap().filled().len(), 10);
    let counts = folder.grid(&Job::read([&tile]), json!({ "inc": 1, "fill": true, "mode": "count" }));
    assert_fails(counts, ErrorCode::InvalidArgument, &["counts"]);
}

#[test]
fn each_raster_entry_gets_its_own_and_nothing_is_replaced_unasked() {
    let folder = Folder::new();
    for name in ["in/a.tif", "in/b.tif", "other/a.tif"] {
        folder.write(name, Tiff::floats([40, 30], [16, 16], holed).bytes());
    }
    folder.write("in/c.xyz", "1 2 3\n");
    let job = folder.words("@/in --hook raster_fill --hook hillshade:output={stem}.png");
    let names = ["a_filled.tif", "b_filled.tif", "a_filled.png", "b_filled.png"];
    assert_eq!(run(&job).unwrap().outputs, names.map(|name| folder.path(name)));
    assert_fails(run(&job), ErrorCode::OutputExists, &["a_filled.tif"]);
    for (words, phrase) in [
        ("@/in --hook hillshade:output=one.tif,overwrite=true", "{stem}"),
        ("@/in/a.tif @/other/a.tif --hook hillshade", "both"),
        ("@/in/a.tif --hook raster_fill:output=in/a.tif,overwrite=true", "also an input"),
        ("@/in/c.xyz --hook hillshade", "not a raster"),
        ("@/in --hook hillshade:output=a.jpg", ".png"),
        ("@/in --hook hillshade:altitude=91", "`altitude`"),
        ("@/in --hook raster_fill:max_dist=0", "`max_dist`"),
        ("@/in --hook raster_fill:lower=2,upper=1", "`lower`"),
    ] {
        assert_fails(run(&folder.words(words)), ErrorCode::InvalidArgument, &[phrase]);
    }
}

#[test]
fn a_damaged_dem_leaves_no_output() {
    let folder = Folder::new();
    let bytes = Tiff::floats([300, 600], [256, 256], holed).integers(259, &[8]).bytes();
    folder.write("in.tif", bytes);
    for hook in ["raster_fill", "hillshade:output=out.png"] {
        assert_fails(run(&folder.words(&format!("@/in.tif --hook {hook}"))), ErrorCode::Damaged, &["in.tif"]);
    }
    assert_eq!(folder.names(), ["in.tif"]);
}

#[test]
fn a_replaced_raster_loses_the_companions_that_would_outrank_it() {
    let folder = Folder::new();
    folder.write("in.tif", Tiff::floats([4, 4], [16, 16], |_, _| 1.0).bytes());
    folder.write("bad.tif", Tiff::floats([4, 4], [16, 16], |_, _| 1.0).integers(259, &[8]).bytes());
    for hook in ["raster_fill:", "hillshade:", "grid:inc=1,"] {
        for name in ["out.tif", "out.tif.aux.xml", "out.tif.msk", "out.tif.ovr", "out.tfw"] {
            folder.write(name, "old");
        }
        let from =
            |input| run(&folder.words(&format!("@/{input} --hook {hook}output=out.tif,overwrite=true")));
        assert!(from("bad.tif").is_err());
        assert_eq!(folder.names().len(), 7);
        from("in.tif").unwrap();
        assert_eq!(folder.names(), ["bad.tif", "in.tif", "out.tfw", "out.tif"]);
    }
}

#[test]
fn a_whole_row_of_very_large_tiles_must_fit_in_memory() {
    let folder = Folder::new();
    // Its rows take 128 MiB, and 256M leaves 104 for them.
    let mut tiff = Tiff::floats([2, 1], [1, 1], |_, _| 0.0);
    tiff.blocks.fill(Vec::new());
    for (tag, cells) in [(256, 8192), (257, 4096), (322, 4096), (323, 4096)] {
        tiff = tiff.integers(tag, &[cells]);
    }
    folder.write("in.tif", tiff.bytes());
    let job = folder.words("@/in.tif --hook raster_fill").option("memory", "256M");
    assert_fails(run(&job), ErrorCode::TooLarge, &["rows of 8,192 cells"]);
}

/// `a.tif` has the heights 0 to 3 and `b.tif` 2 to 5, and `area.json` covers them.
fn two_rasters() -> Folder {
    let folder = Folder::new();
    for (name, least) in [("a.tif", 0), ("b.tif", 2)] {
        folder.write(name, Tiff::floats([4, 1], [16, 16], |x, _| (least + x) as f32).bytes());
    }
    folder.write("area.json", crate::zonal::cells([0.0, 4.0, 0.0, 1.0]).to_string());
    folder
}

/// The name and the mean of each raster that a run measures, with a `zonal` hook after its words.
fn measured(folder: &Folder, job: impl Fn(&str) -> Job) -> Vec<(String, Option<f64>)> {
    run(&job("--hook zonal:aois=@/area.json,aoi_srs=EPSG:32610,stats=mean").option("overwrite", true))
        .unwrap();
    let table = fs::read_to_string(folder.path("zonal.csv")).unwrap().replace(&folder.path(""), "@/");
    let row = |line: &str| {
        (line.split(',').nth(1).unwrap().to_owned(), line.rsplit(',').next().unwrap().parse().ok())
    };
    table.lines().skip(1).map(row).collect()
}

#[test]
fn hooks_take_the_dems_that_were_made_of_their_own_entries() {
    let folder = two_rasters();
    folder.write("all.datalist", "a.tif");
    let each = "@/a.tif @/b.tif --hook range-z:min_z=1,max_z=4 --hook grid:inc=1,output={base}_g.tif";
    for (words, want) in [
        (each, &[("a_g.tif", 2.0), ("b_g.tif", 3.0)][..]),
        (
            &format!("{each} --hook raster_fill --hook hillshade"),
            &[("a_g_filled.tif", 2.0), ("b_g_filled.tif", 3.0)],
        ),
        ("@/a.tif --hook grid:inc=1,output=dem.tif @/b.tif", &[("@/b.tif", 3.5)]),
        ("@/all.datalist --hook grid:inc=1,output=dem.tif", &[("dem.tif", 1.5)]),
    ] {
        let want: Vec<_> = want.iter().map(|&(name, mean)| (name.to_owned(), Some(mean))).collect();
        assert_eq!(measured(&folder, |zonal| folder.words(&format!("{words} {zonal}"))), want);
    }
    assert!(fs::exists(folder.path("b_g_filled_hillshade.tif")).unwrap());
    let one_name = folder.words(&format!("{each} --hook hillshade:output=one.png")).option("overwrite", true);
    assert_fails(run(&one_name), ErrorCode::InvalidArgument, &["{stem}"]);
}

#[test]
fn the_zonal_hook_reads_entries_with_their_reader_arguments() {
    let folder = two_rasters();
    let job = |zonal: &str| folder.words(&format!("@/a.tif --hook set-datatype:data_type=gebco_tid {zonal}"));
    assert_eq!(measured(&folder, job)[0].1, Some(1.5));
    // In the next UTM zone, it is far from the area.
    assert_eq!(measured(&folder, |zonal| job(zonal).option("src_srs", "EPSG:32611"))[0].1, None);
}
