//! Zones, clips and regions read a shape in one way.

use serde_json::{Value, json};
use swathe_fixtures::{Tiff, patch, shapefile};
use swathe_native::{ErrorCode, Job, RemedyKind, Result};

use crate::{
    support::*,
    zonal::{cells, numbers, placed, polygon, ring},
};

fn ones(folder: &Folder) -> String {
    folder.write("ones.tif", Tiff::floats([20, 20], [16, 16], |_, _| 1.0).bytes())
}

fn world(folder: &Folder) -> String {
    let ones = Tiff::floats([360, 180], [64, 64], |_, _| 1.0);
    folder.write("world.tif", placed(ones, 4326, [-180.0, 90.0, 1.0]).bytes())
}

/// The cells of a raster that are in a file's shapes, as a zone and as a clip.
fn counts(raster: &str, shapes: &str) -> [Result<f64>; 2] {
    let zones = numbers(&Job::read([shapes]).option("url", raster).option("stats", "count"));
    let clipped = columns(&Job::read([raster]).pipe("vector_crop", json!({ "vector": shapes })));
    [zones.map(|rows| rows.concat().iter().sum()), clipped.map(|points| points["z"].len() as f64)]
}

/// Clockwise, as a shapefile's outlines are, around those columns and rows of a raster from `Tiff::floats`.
fn outline([left, right, top, bottom]: [u32; 4]) -> Vec<[f64; 2]> {
    let corners = [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]];
    corners.map(|[column, row]| [5e5 + f64::from(column), 5e6 - f64::from(row)]).into()
}

fn hole(edges: [u32; 4]) -> Vec<[f64; 2]> {
    outline(edges).into_iter().rev().collect()
}

#[test]
fn the_parts_of_a_shapefile_are_joined_and_its_holes_left_out() {
    let folder = Folder::new();
    let files = [
        (vec![outline([0, 4, 0, 4]), outline([2, 6, 2, 6])], 28.0),
        (vec![outline([0, 4, 0, 4]), outline([0, 4, 0, 4])], 16.0),
        (vec![outline([0, 9, 0, 9]), outline([2, 4, 2, 4])], 81.0),
        // The second part covers half of the first's hole.
        (vec![outline([0, 6, 0, 6]), hole([2, 4, 2, 4]), outline([3, 9, 0, 6])], 52.0),
        // A pond on an island in a lake, in no order.
        (vec![hole([4, 5, 4, 5]), outline([0, 9, 0, 9]), outline([3, 6, 3, 6]), hole([1, 8, 1, 8])], 40.0),
        // Wound as GeoJSON is, and then with one part wound wrongly.
        (vec![hole([0, 6, 0, 6]), outline([2, 4, 2, 4])], 32.0),
        (vec![outline([0, 6, 0, 6]), hole([8, 10, 8, 10])], 40.0),
        (vec![outline([0, 6, 0, 6]), hole([8, 12, 8, 12]), hole([9, 10, 9, 10])], 51.0),
        // All anticlockwise: a hole, an island in it, and parts that overlap or repeat.
        (vec![hole([2, 4, 2, 4]), hole([0, 6, 0, 6])], 32.0),
        (vec![hole([0, 9, 0, 9]), hole([1, 8, 1, 8]), hole([3, 6, 3, 6])], 41.0),
        (vec![hole([0, 4, 0, 4]), hole([2, 6, 2, 6]), hole([0, 4, 0, 4])], 28.0),
        // A pond that follows the wrong outline, and a hole that runs along its outline.
        (vec![outline([3, 6, 3, 6]), outline([0, 9, 0, 9]), hole([1, 8, 1, 8]), hole([4, 5, 4, 5])], 40.0),
        (vec![outline([0, 6, 0, 6]), hole([4, 6, 2, 4])], 32.0),
        // Each part has its own hole, within both.
        (vec![outline([0, 9, 0, 9]), hole([3, 6, 3, 6]), outline([1, 8, 1, 8]), hole([4, 7, 4, 7])], 77.0),
        (vec![outline([0, 6, 0, 6]), hole([2, 4, 2, 4]), outline([0, 6, 0, 6]), hole([2, 4, 2, 4])], 32.0),
    ];
    for (rings, want) in files {
        let file = folder.write("a.shp", shapefile(&rings.iter().map(Vec::as_slice).collect::<Vec<_>>()));
        assert_eq!(counts(&ones(&folder), &file), [Ok(want), Ok(want)], "{rings:?}");
    }
}

#[test]
fn a_hole_that_sticks_out_of_its_outline_is_not_filled() {
    let folder = Folder::new();
    let rings = [outline([0, 6, 0, 6]), hole([3, 7, 2, 4]), outline([10, 12, 10, 12])];
    let file = folder.write("a.shp", shapefile(&rings.each_ref().map(Vec::as_slice)));
    let [zone, _] = counts(&ones(&folder), &file);
    assert_fails(zone, ErrorCode::Damaged, &["crosses itself"]);
}

#[test]
fn a_shapefile_across_the_antimeridian_keeps_its_holes() {
    let folder = Folder::new();
    let around = [[176.0, 0.0], [176.0, 8.0], [-176.0, 8.0], [-176.0, 0.0], [176.0, 0.0]];
    for west in [177.0, -179.0] {
        let hole = [[west, 1.0], [west + 2.0, 1.0], [west + 2.0, 3.0], [west, 3.0], [west, 1.0]];
        let file = folder.write("a.shp", shapefile(&[&hole, &around]));
        assert_eq!(counts(&world(&folder), &file), [Ok(60.0), Ok(60.0)], "{west}");
    }
}

#[test]
fn overlapping_parts_count_once() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    for _ in 0..20 {
        let mut part = |_| {
            let [left, top] = [(); 2].map(|()| random.u32(..12));
            [left, left + random.u32(1..8), top, top + random.u32(1..8)]
        };
        let parts: Vec<_> = (0..5).map(&mut part).collect();
        let is_inside = |cell: &u32| {
            parts.iter().any(|part| {
                (part[0]..part[1]).contains(&(cell % 20)) && (part[2]..part[3]).contains(&(cell / 20))
            })
        };
        let want = (0..400).filter(is_inside).count() as f64;
        let polygons: Vec<_> = parts.iter().map(|&part| [outline(part)]).collect();
        let file =
            folder.write("a.geojson", json!({ "type": "MultiPolygon", "coordinates": polygons }).to_string());
        assert_eq!(counts(&ones(&folder), &file), [Ok(want), Ok(want)], "{parts:?}");
    }
}

fn through(corners: &[[i32; 2]]) -> Value {
    json!({ "type": "Polygon", "coordinates": [corners.iter().chain(corners.first()).collect::<Vec<_>>()] })
}

#[test]
fn a_long_edge_crosses_the_antimeridian_where_its_ring_shows_that() {
    let folder = Folder::new();
    let world = world(&folder);
    let boxes = [
        (polygon([-180.0, 180.0, -90.0, 90.0]), 64_800.0),
        (polygon([0.0, 360.0, 0.0, 10.0]), 3600.0),
        (polygon([-180.0, 20.0, 0.0, 10.0]), 2000.0),
        (polygon([170.0, -170.0, 0.0, 10.0]), 200.0),
        (polygon([170.0, 190.0, 0.0, 10.0]), 200.0),
        (polygon([350.0, 10.0, 0.0, 10.0]), 200.0),
        (polygon([-178.0, 179.0, 0.0, 2.0]), 6.0),
        (through(&[[0, 80], [120, 80], [-120, 80]]), 3600.0),
    ];
    for (shape, want) in boxes {
        let file = folder.write("a.geojson", shape.to_string());
        assert_eq!(counts(&world, &file), [Ok(want), Ok(want)], "{shape}");
        assert_eq!(
            columns(&Job::read([&world]).option("region", file)).unwrap()["z"].len() as f64,
            want,
            "{shape}"
        );
    }
    let holed = json!({ "type": "Polygon", "coordinates": [ring([170.0, -170.0, 0.0, 10.0]), ring([-178.0, -177.0, 1.0, 2.0])] });
    let file = folder.write("a.geojson", json!([holed, polygon([-179.0, -100.0, 20.0, 21.0])]).to_string());
    assert_eq!(counts(&world, &file), [Ok(278.0), Ok(278.0)]);
}

#[test]
fn a_long_edge_that_could_go_either_way_is_refused_with_two_remedies() {
    let folder = Folder::new();
    let world = world(&folder);
    for (east, north) in [(100, 60), (170, 5), (179, 20)] {
        let file =
            folder.write("a.geojson", polygon([-east, east, -north, north].map(f64::from)).to_string());
        let region = run(&Job::read([&world]).option("region", &*file)).map(|_| 0.0);
        for refused in counts(&world, &file).into_iter().chain([region]) {
            assert_fails(
                refused,
                ErrorCode::InvalidRegion,
                &["antimeridian", "vertex at 0", &format!("is {}", 360 - east)],
            );
        }
        let divided = through(&[
            [-east, -north],
            [0, -north],
            [east, -north],
            [east, north],
            [0, north],
            [-east, north],
        ]);
        let onward = polygon([east, 360 - east, -north, north].map(f64::from));
        for (shape, width) in [(divided, 2 * east), (onward, 360 - 2 * east)] {
            let want = f64::from(width * 2 * north);
            assert_eq!(counts(&world, &folder.write("a.geojson", shape.to_string())), [Ok(want), Ok(want)]);
        }
    }
    // With no CRS, these are not longitudes.
    let points = Job::read([folder.write("a.xyz", "0 0 1\n150 0 2\n")]);
    let clip = json!({ "vector": polygon([-100.0, 100.0, -60.0, 60.0]).to_string() });
    assert_eq!(columns(&points.pipe("vector_crop", clip)).unwrap()["z"], [1.0]);
}

#[test]
fn a_feature_with_no_geometry_is_an_empty_zone_in_any_format() {
    let folder = Folder::new();
    let nothing = [
        json!({ "type": "Feature", "geometry": null }),
        json!({ "type": "Feature", "properties": {} }),
        json!({ "type": "Polygon", "coordinates": [] }),
        json!({ "type": "MultiPolygon", "coordinates": [[[]]] }),
        json!({ "type": "GeometryCollection", "geometries": [] }),
    ];
    let geojson: Value = nothing.into_iter().chain([cells([0.0, 2.0, 0.0, 2.0])]).collect();
    let mut null_shape = shapefile(&[&outline([0, 1, 0, 1])]);
    patch(&mut null_shape, 108, &[0]);
    let files = [
        (folder.write("a.geojson", geojson.to_string()), &[0.0, 0.0, 0.0, 0.0, 0.0, 4.0][..]),
        (folder.write("a.kml", "<kml><Placemark/><Placemark><Polygon/></Placemark></kml>"), &[0.0; 2]),
        (folder.write("a.shp", null_shape), &[0.0]),
    ];
    for (file, want) in &files {
        let job = Job::read([file]).option("url", ones(&folder)).option("stats", "count");
        assert_eq!(numbers(&job).unwrap().concat(), *want, "{file}");
    }
    assert_eq!(counts(&ones(&folder), &files[0].0), [Ok(4.0), Ok(4.0)]);
}

#[test]
fn a_jagged_zone_is_measured_and_one_crossing_in_it_is_found() {
    let folder = Folder::new();
    // Teeth that lean so far that the box around each meets those of all the others.
    let tooth = |step: u32| {
        [5e5 + f64::from(step) / 1024.0 + f64::from(step % 2) * 8.0, 5e6 - 9.0 + f64::from(step % 2) * 8.0]
    };
    let mut ring: Vec<_> = (0..=4096).map(tooth).chain([[5e5 + 2.0, 5e6 - 10.0], tooth(0)]).collect();
    let count = |ring: &[[f64; 2]]| {
        let file = folder.write("a.geojson", json!({ "type": "Polygon", "coordinates": [ring] }).to_string());
        numbers(&Job::read([file]).option("url", ones(&folder)).option("stats", "count"))
    };
    assert!((count(&ring).unwrap()[0][0] - (4.0 * 8.0 / 2.0 + 2.0)).abs() < 1e-6);
    ring[4001][0] += 0.003;
    assert_fails(count(&ring), ErrorCode::Damaged, &["crosses itself"]);
}

#[test]
fn the_hook_advises_its_own_argument_for_the_areas_crs() {
    let folder = Folder::new();
    let crs = json!({ "type": "name", "properties": { "name": "EPSG:4326" } });
    folder.write("a.geojson", json!({ "crs": crs, "features": [cells([0.0, 2.0, 0.0, 2.0])] }).to_string());
    let words = format!("{} --global-hook zonal:aois=@/a.geojson,stats=count", ones(&folder));
    let remedy = run(&folder.words(&words)).unwrap_err().remedies.remove(0);
    assert_eq!((remedy.kind, &*remedy.name), (RemedyKind::HookArgument, "aoi_srs"));
    run(&folder.words(&format!("{words},aoi_srs=32610"))).unwrap();
    assert!(std::fs::read_to_string(folder.path("zonal.csv")).unwrap().ends_with(",4\n"));
}
