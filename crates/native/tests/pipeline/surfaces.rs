//! Rasters as surfaces, in a grid and in `raster_warp`. `tests/oracles/test_warp.py` compares the latter with GDAL.

use serde_json::json;
use swathe_fixtures::Tiff;
use swathe_native::{ErrorCode, Job};

use crate::{support::*, zonal::placed};

pub const CORNER: [f64; 2] = [500_000.0, 5_000_000.0];

/// A height at so many metres east and south of the corner.
pub fn plane(east: f64, south: f64) -> f64 {
    100.0 + 0.25 * east - 0.125 * south
}

/// Cells of `side` metres from `offset` east and south of the corner, with `height` at their centres.
pub fn raster(size: [u32; 2], side: f64, offset: [f64; 2], height: impl Fn(f64, f64) -> f64) -> Vec<u8> {
    let centre = |axis: usize, at: u32| offset[axis] + (f64::from(at) + 0.5) * side;
    let tiff = Tiff::floats(size, [16, 16], |x, y| height(centre(0, x), centre(1, y)) as f32);
    placed(tiff, 32610, [CORNER[0] + offset[0], CORNER[1] - offset[1], side]).bytes()
}

/// Checks rows of `width` cells, each of `side` metres. Where `want` is NaN, any value will do.
#[track_caller]
pub fn assert_surface(
    cells: &[f32],
    width: usize,
    side: f64,
    tolerance: f64,
    want: impl Fn(f64, f64) -> f64,
) {
    for (at, &got) in cells.iter().enumerate() {
        let [east, south] = [at % width, at / width].map(|cells| (cells as f64 + 0.5) * side);
        let want = want(east, south);
        assert!(
            want.is_nan() || (f64::from(got) - want).abs() <= tolerance,
            "{got}, not {want}, at {east} {south}"
        );
    }
}

#[test]
fn a_coarse_raster_fills_every_cell_that_it_covers_and_no_other() {
    let folder = Folder::new();
    let is_hole = |east, south| (180.0..270.0).contains(&east) && (180.0..270.0).contains(&south);
    let holed = |empty| move |east, south| if is_hole(east, south) { empty } else { plane(east, south) };
    let job = Job::read([folder.write("coarse.tif", raster([6, 5], 90.0, [0.0; 2], holed(f64::NAN)))]);
    let region = job.option("region", "500000/500540/4999550/5000000");
    for mode in ["mean", "max", "median"] {
        let dem = folder.grid(&region, json!({ "inc": 10, "mode": mode })).unwrap();
        assert_surface(&dem.bands[0], 54, 10.0, 1e-3, holed(NODATA.into()));
    }
    let counts = folder.grid(&region, json!({ "inc": 10, "mode": "count" })).unwrap();
    assert_eq!(counts.bands[0].iter().sum::<f32>(), 29.0, "a count is of the raster's own cells");
    assert_eq!(folder.raster(&region, "multi_stack", json!({ "res": 10 })).unwrap().filled().len(), 29);
}

#[test]
fn the_tiles_of_a_coarse_raster_grid_as_the_whole_does() {
    let folder = Folder::new();
    let hills = |east: f64, south: f64| (east / 70.0).sin() * (south / 50.0).cos() * 20.0;
    let whole = folder.write("whole.tif", raster([40, 20], 30.0, [0.0; 2], hills));
    for left in [0.0, 600.0] {
        folder.write(&format!("tiles/{left}.tif"), raster([20, 20], 30.0, [left, 0.0], hills));
    }
    for hook in ["grid", "mosaic"] {
        let [whole, tiled] = [&whole, &folder.path("tiles")]
            .map(|path| folder.raster(&Job::read([path]), hook, json!({ "inc": 10 })).unwrap());
        assert_eq!(whole.filled().len(), 120 * 60);
        assert!(whole.bands[0].iter().zip(&tiled.bands[0]).all(|(a, b)| (a - b).abs() < 1e-5), "{hook}");
    }
}

#[test]
fn a_warp_keeps_a_plane_or_repeats_its_cells() {
    let folder = Folder::new();
    folder.write("a.tif", raster([60, 40], 4.0, [0.0; 2], plane));
    let warped = |res: f64, kernel: &str| {
        let hook = format!("raster_warp:res={res},resampling={kernel},overwrite=true");
        run(&folder.words(&format!("@/a.tif --hook {hook}"))).unwrap();
        cells(&folder, "a_warped.tif", 0)
    };
    let is_inner = |east, south| (20.0..220.0).contains(&east) && (20.0..140.0).contains(&south);
    for (res, kernel) in
        [(0.5, "bilinear"), (2.0, "cubic"), (8.0, "bilinear"), (8.0, "cubic"), (8.0, "average")]
    {
        let want = |east, south| if is_inner(east, south) { plane(east, south) } else { f64::NAN };
        assert_surface(&warped(res, kernel), (240.0 / res) as usize, res, 1e-4, want);
    }
    let centre = |at: f64| (at / 4.0).floor() * 4.0 + 2.0;
    assert_surface(&warped(1.0, "nearest"), 240, 1.0, 0.0, |east, south| plane(centre(east), centre(south)));
    assert_fails(
        run(&folder.words("@/a.tif --hook raster_warp")),
        ErrorCode::InvalidArgument,
        &["dst_crs", "res"],
    );
}

#[test]
fn a_warp_keeps_the_unit_that_the_old_crs_implied() {
    let folder = Folder::new();
    let flat = |crs, corner| placed(Tiff::floats([8, 8], [16, 16], |_, _| 100.0), crs, corner).bytes();
    folder.write("feet.tif", flat(2227, [6_000_000.0, 2_100_000.0, 30.0]));
    folder.write("metres.tif", flat(26910, [550_000.0, 4_180_000.0, 10.0]));
    let feet = 100.0 * 1200.0 / 3937.0;
    for (name, crs, metres) in [("feet", 26910, feet), ("feet", 4269, feet), ("metres", 2227, 100.0)] {
        let hook = format!("raster_warp:dst_crs=EPSG:{crs},output={crs}.tif");
        let summary = run(&folder.words(&format!("@/{name}.tif --hook {hook}"))).unwrap();
        assert!(summary.transforms[0].contains(&format!(" to EPSG:{crs}")), "{:?}", summary.transforms);
        let job = Job::read([folder.path(&format!("{crs}.tif"))]).option("vert_srs", "NAVD88");
        let dem = folder.grid(&job, json!({ "inc": 500, "crs": "EPSG:26910+5703", "mode": "min" })).unwrap();
        let lowest = dem.bands[0].iter().find(|&&z| z != NODATA).unwrap();
        assert!((f64::from(*lowest) - metres).abs() < 1e-3, "{name} to {crs}: {lowest}");
    }
}

#[test]
fn a_raster_tool_refuses_a_separation_that_it_would_not_add() {
    let folder = Folder::new();
    folder.write("a.tif", raster([6, 5], 90.0, [0.0; 2], |_, _| 7.0));
    let with = |hooks: &str, metres: f64| {
        run(&folder.words(&format!("@/a.tif {hooks}")).option("vert_grid", metres))
    };
    for hook in ["--hook raster_fill", "--hook color_relief", "--hook slope"] {
        assert_fails(with(hook, 0.5), ErrorCode::Unsupported, &["vert_grid"]);
        with(hook, 0.0).unwrap();
    }
    with("--hook raster_warp:res=90 --hook raster_fill:output=filled.tif", 0.5).unwrap();
    assert_eq!(cells(&folder, "filled.tif", 0), [7.5; 30]);
}

#[test]
fn a_warp_ahead_of_a_stack_gives_it_the_new_cells() {
    let folder = Folder::new();
    folder.write("a.tif", raster([6, 5], 90.0, [0.0; 2], |_, _| 7.0));
    let hooks = "--hook raster_warp:res=10 --hook grid:inc=10,mode=count,output=count.tif";
    run(&folder.words(&format!("@/a.tif {hooks}"))).unwrap();
    assert_eq!(cells(&folder, "count.tif", 0), [1.0; 54 * 45]);

    let hooks = "--hook raster_warp:res=10,overwrite=true --hook grid:inc=10,output=mean.tif";
    run(&folder.words(&format!("@/a.tif {hooks}")).option("z_scale", 2).option("vert_grid", 0.5)).unwrap();
    assert_eq!(cells(&folder, "mean.tif", 0), [14.5; 54 * 45], "corrections apply once");
    for name in [folder.path("a.tif"), "a*.tif".into()] {
        let job = folder.words(&format!("@/a.tif {hooks}")).option("overwrite", true);
        run(&job.option("readerArgsFor", json!({ name: { "z_offset": 1 } }))).unwrap();
        assert_eq!(cells(&folder, "mean.tif", 0), [8.0; 54 * 45]);
    }
}

#[test]
fn a_warp_takes_a_global_raster_to_a_pole_and_to_one_cell() {
    let folder = Folder::new();
    folder.write(
        "a.tif",
        placed(Tiff::floats([72, 37], [16, 16], |_, _| 7.0), 4326, [-182.5, 92.5, 5.0]).bytes(),
    );
    let polar = folder.words("@/a.tif --hook raster_warp:dst_crs=EPSG:3413,res=200000,output=polar.tif");
    let summary = run(&polar.option("region", "-180/180/60/90")).unwrap();
    assert_warns(&summary.transforms, "EPSG:4326 to EPSG:3413");
    let polar = cells(&folder, "polar.tif", 0);
    assert!(polar.len() > 30 * 30 && polar.iter().all(|&z| z == 7.0));
    run(&folder.words("@/a.tif --hook raster_warp:res=360,resampling=cubic,output=one.tif")).unwrap();
    assert_eq!(cells(&folder, "one.tif", 0), [7.0]);
}
