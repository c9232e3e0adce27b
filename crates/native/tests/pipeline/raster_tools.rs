//! Slopes, contours, differences and relief of shapes whose answers are known. `tests/oracles/test_raster_tools.py`
//! compares them with GDAL.

use serde_json::{Value, json};
use swathe_fixtures::Tiff;
use swathe_native::{ErrorCode, Summary};

use crate::{
    support::*,
    zonal::{self, placed},
};

impl Folder {
    /// Runs a `hook` on `a.tif`.
    fn tool(&self, hook: &str) -> swathe_native::Result<Summary> {
        run(&self.words(&format!("@/a.tif --hook {hook},overwrite=true")))
    }
}

fn level(size: [u32; 2], z: f32) -> Tiff {
    Tiff::floats(size, [64, 64], |_, _| z)
}

#[test]
fn a_plane_has_one_slope_and_aspect_up_to_its_edges() {
    let folder = Folder::new();
    // It rises by 3 in 4 to the east, and has a hole.
    let plane = |x, y| if [x, y] == [2, 2] { f32::NAN } else { x as f32 * 0.75 };
    folder.write("a.tif", Tiff::floats([5, 6], [16, 16], plane).bytes());
    for (hook, want) in [("slope:percent=true,", 75.0), ("slope:", 36.8699), ("aspect:", 270.0)] {
        folder.tool(&format!("{hook}output=out.tif")).unwrap();
        for (at, got) in cells(&folder, "out.tif", 0).into_iter().enumerate() {
            assert!(if at == 12 { got == NODATA } else { (got - want).abs() < 1e-4 }, "{hook} {at} {got}");
        }
    }
}

#[test]
fn the_rings_of_a_cone_are_joined_across_patches_and_a_summit_on_a_level_is_no_line() {
    let folder = Folder::new();
    let cone = |x: u32, y: u32| 30.0 - (x as f32 - 256.0).hypot(y as f32 - 256.0).min(25.0);
    folder.write("a.tif", Tiff::floats([300, 300], [64, 64], cone).bytes());
    folder.tool("contours:interval=10,crs=EPSG:32610,output=lines.geojson").unwrap();
    let lines = folder.json("lines.geojson")["features"].as_array().unwrap().clone();
    let mut heights: Vec<_> = lines.iter().map(|line| line["properties"]["z"].as_f64().unwrap()).collect();
    for (line, z) in lines.iter().zip(&heights) {
        let ring: Vec<[f64; 2]> = serde_json::from_value(line["geometry"]["coordinates"].clone()).unwrap();
        assert!(ring.first() == ring.last() && ring.windows(2).all(|pair| pair[0] != pair[1]));
        assert!(ring.iter().all(|[x, y]| ((x - 500_256.5).hypot(y - 4_999_743.5) - (30.0 - z)).abs() < 0.02));
    }
    heights.sort_by(f64::total_cmp);
    assert_eq!(heights, [10.0, 20.0]);

    assert_warns(&folder.tool("contours:interval=100,output=none.geojson").unwrap().warnings, "no line");
    assert_eq!(folder.json("none.geojson")["features"], json!([]));
}

#[test]
fn contours_of_a_dem_in_0_to_360_have_western_longitudes() {
    let folder = Folder::new();
    let ramp = Tiff::floats([2, 2], [16, 16], |x, _| x as f32 + 0.5);
    folder.write("a.tif", placed(ramp, 4326, [235.0, 45.0, 1.0]).bytes());
    folder.tool("contours:interval=1").unwrap();
    let line = &folder.json("a_contours.geojson")["features"][0]["geometry"]["coordinates"];
    assert_eq!([&line[0][0], &line[1][0]], [-124.0, -124.0]);
}

#[test]
fn an_undeclared_nodata_is_no_height() {
    let folder = Folder::new();
    folder.write("b.tif", level([9, 9], 0.0).bytes());
    for marker in [f32::MIN, f32::MAX, 9.969_21e36, -9999.0, -32768.0] {
        folder
            .write("a.tif", Tiff::floats([9, 9], [16, 16], |x, _| if x == 4 { marker } else { 1.5 }).bytes());
        let volumes = folder.tool("diff:before=@/b.tif").unwrap().volumes.unwrap();
        assert_eq!([volumes.cut, volumes.fill, volumes.area], [0.0, 108.0, 72.0]);
        assert_warns(&folder.tool("contours:interval=1").unwrap().warnings, "no line");
        folder.tool("raster_fill:output=filled.tif").unwrap();
        assert_eq!(cells(&folder, "filled.tif", 0), [1.5; 81]);
        let points = columns(&folder.words("@/a.tif")).unwrap();
        assert_eq!(points["z"], [1.5; 72]);
    }
    // In a trench it is a depth like those around it.
    folder.write("a.tif", Tiff::floats([9, 9], [16, 16], |x, _| x as f32 - 10_003.0).bytes());
    assert_eq!(folder.tool("diff:before=@/b.tif").unwrap().volumes.unwrap().area, 81.0);
}

#[test]
fn a_region_gets_the_cells_and_lines_of_the_whole() {
    let folder = Folder::new();
    let bowl = Tiff::floats([20, 20], [16, 16], |x, y| (x * x + y * y) as f32 / 10.0);
    folder.write("a.tif", bowl.clone().bytes());
    folder.write("far.tif", placed(bowl, 32610, [600_000.0, 5_000_000.0, 1.0]).bytes());
    let within = |words: &str| run(&folder.words(words).option("region", "500005/500010/4999990/5000000"));
    folder.tool("slope:output=whole.tif").unwrap();
    let summary = within("@/a.tif @/far.tif --hook slope").unwrap();
    assert_eq!(summary.outputs, [folder.path("a_slope.tif")]);
    let masked = |(at, cell)| if (5..10).contains(&(at % 20)) && at < 200 { cell } else { NODATA };
    let wanted: Vec<_> = cells(&folder, "whole.tif", 0).into_iter().enumerate().map(masked).collect();
    assert_eq!(cells(&folder, "a_slope.tif", 0), wanted);
    assert_fails(within("@/far.tif --hook slope"), ErrorCode::NoData, &["outside the region"]);

    within("@/a.tif --hook contours:interval=5,crs=EPSG:32610").unwrap();
    let lines = folder.json("a_contours.geojson")["features"].as_array().unwrap().clone();
    let vertices = lines.iter().flat_map(|line| line["geometry"]["coordinates"].as_array().unwrap());
    assert!(
        lines.len() == 3
            && vertices.map(|at| at[0].as_f64().unwrap()).all(|x| (500_005.0..500_010.0).contains(&x))
    );
}

#[test]
fn an_interval_may_have_a_unit() {
    let folder = Folder::new();
    folder.write("a.tif", Tiff::floats([2, 2], [16, 16], |x, _| x as f32 + 0.1).bytes());
    for (interval, want) in [("1m", 1.0), ("60cm", 0.6), ("2ft", 0.6096)] {
        folder.tool(&format!("contours:interval={interval}")).unwrap();
        let z = folder.json("a_contours.geojson")["features"][0]["properties"]["z"].as_f64().unwrap();
        assert!((z - want).abs() < 1e-9, "{z}");
    }
}

#[test]
fn too_many_contours_are_refused() {
    let folder = Folder::new();
    folder.write("a.tif", Tiff::floats([9, 9], [16, 16], |x, _| if x == 4 { -1e12 } else { 1.0 }).bytes());
    assert_fails(folder.tool("contours:interval=1"), ErrorCode::TooLarge, &["a.tif", "too many", "nodata"]);
    assert_eq!(folder.names(), ["a.tif"]);
}

#[test]
fn zones_count_their_share_of_each_cell_across_patches() {
    let folder = Folder::new();
    folder
        .write("a.tif", Tiff::floats([1100, 20], [64, 64], |x, _| if x < 1020 { 12.0 } else { 9.5 }).bytes());
    folder.write("b.tif", level([1100, 10], 10.0).bytes());
    let zone = |name: &str, edges| json!({ "type": "Feature", "properties": { "name": name }, "geometry": zonal::cells(edges) });
    let features = [zone("=pile", [1010.5, 1030.25, 2.0, 6.0]), zone("away", [2000.0, 2001.0, 0.0, 1.0])];
    folder.write("zones.geojson", json!({ "type": "FeatureCollection", "features": features }).to_string());
    let volumes =
        folder.tool("diff:before=@/b.tif,zones=@/zones.geojson,output=v.csv").unwrap().volumes.unwrap();
    assert_eq!([volumes.cut, volumes.fill, volumes.net, volumes.area], [400.0, 20_400.0, 20_000.0, 11_000.0]);
    assert_eq!(volumes.zones[0].label, Value::from("=pile"));
    assert_eq!(
        std::fs::read_to_string(folder.path("v.csv")).unwrap(),
        "label,cut,fill,net,area\n'=pile,20.5,76.0,55.5,79.0\naway,0.0,0.0,0.0,0.0\nall,400.0,20400.0,20000.0,11000.0\n"
    );
    let volumes = folder.tool("diff:before=@/b.tif,threshold=1").unwrap().volumes.unwrap();
    assert_eq!([volumes.cut, volumes.fill], [0.0, 20_400.0]);
}

#[test]
fn every_cell_of_a_finer_surface_counts() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    folder.write("a.tif", placed(level([10, 10], 0.0), 32610, [5e5 + 1.0, 5e6 - 2.0, 3.0]).bytes());
    let heights: Vec<_> = (0..64 * 64).map(|_| f32::from(random.u8(..) / 8) * 9.0).collect();
    let before = |x: u32, y: u32| heights[(y * 64 + x) as usize];
    folder.write("b.tif", Tiff::floats([40, 40], [16, 16], before).bytes());
    let want: f32 = (1..31).flat_map(|x| (2..32).map(move |y| before(x, y))).sum();
    assert_eq!(folder.tool("diff:before=@/b.tif").unwrap().volumes.unwrap().cut, f64::from(want));
}

#[test]
fn rasters_of_the_world_meet_whatever_their_first_longitude() {
    let folder = Folder::new();
    let world = |west: f64| {
        let longitude = move |x: u32, _| (west as f32 + x as f32 * 10.0).rem_euclid(360.0);
        placed(Tiff::floats([36, 18], [48, 32], longitude), 4326, [west, 90.0, 10.0]).bytes()
    };
    folder.write("a.tif", world(-180.0));
    folder.write("b.tif", world(0.0));
    let volumes = folder.tool("diff:before=@/b.tif").unwrap().volumes.unwrap();
    assert_eq!([volumes.cut, volumes.fill], [0.0; 2]);
    assert!((volumes.area / 5.100_656e14 - 1.0).abs() < 1e-6, "{}", volumes.area);
}

#[test]
fn surfaces_that_cannot_be_compared_are_refused() {
    let folder = Folder::new();
    let on_datum = |code| {
        level([4, 4], 1.0).integers(34735, &[1, 1, 0, 3, 1024, 0, 1, 1, 3072, 0, 1, 32610, 4096, 0, 1, code])
    };
    folder.write("a.tif", on_datum(5703).bytes());
    for (before, code, phrase) in [
        (on_datum(3855), ErrorCode::Crs, "allow_mixed_datums"),
        (level([4, 4], 1.0).without(34735), ErrorCode::Crs, "b.tif has no CRS"),
        (placed(level([4, 4], 1.0), 32610, [6e5, 5e6, 1.0]), ErrorCode::NoData, "do not overlap"),
        (level([4, 4], 1.0).integers(259, &[8]), ErrorCode::Damaged, "b.tif"),
    ] {
        folder.write("b.tif", before.bytes());
        assert_fails(folder.tool("diff:before=@/b.tif"), code, &[phrase]);
    }
    assert_fails(
        folder.tool("diff:before=@/b.tif,output=b.tif"),
        ErrorCode::InvalidArgument,
        &["also an input"],
    );
    assert_eq!(folder.names(), ["a.tif", "b.tif"]);
    folder.write("b.tif", on_datum(3855).bytes());
    assert_warns(&folder.tool("diff:before=@/b.tif,allow_mixed_datums=true").unwrap().warnings, "unshifted");
}

#[test]
fn bad_arguments_are_named() {
    let folder = Folder::new();
    folder.write("a.tif", level([4, 4], 1.0).bytes());
    folder.write("ramp.txt", "0 0 0 0\n10 300 0 0\n");
    for (hook, phrase) in [
        ("contours:base=1", "`interval`"),
        ("contours:interval=0", "`interval`"),
        ("contours:interval=1,output=a.shp", ".geojson"),
        ("contours:interval=1,crs=EPSG:32610+5703", "vertical"),
        ("diff:threshold=1", "`before`"),
        ("color_relief:colors=terain", "terrain"),
        ("color_relief:colors=@/ramp.txt", "line 2"),
        ("color_relief:min=2,max=1", "`min`"),
    ] {
        assert_fails(folder.tool(hook), ErrorCode::InvalidArgument, &[phrase]);
    }
}
