//! Statistics of vector layers, and the formats that are both written and read.

use std::num::NonZero;

use serde_json::{Value, json};
use swathe_crs::Crs;
use swathe_native::{ErrorCode, Figure, Job, Swathe};
use swathe_vectors::{
    Field, Kind,
    write::{Format, Shape, Writer},
};

use crate::{
    support::*,
    zonal::{outcomes, polygon},
};

/// Equal in area, so a square unit is a square metre.
const PLANE: &str = "EPSG:3035";
const ORIGIN: [f64; 2] = [4_321_000.0, 3_210_000.0];

fn at(x: f64, y: f64) -> [f64; 2] {
    [ORIGIN[0] + x, ORIGIN[1] + y]
}

fn shape(kind: &str, vertices: &[[f64; 2]]) -> Value {
    let path: Vec<_> = vertices.iter().map(|&[x, y]| at(x, y)).collect();
    let coordinates = match kind {
        "Point" => json!(path[0]),
        "Polygon" => json!(vec![[&path[..], &path[..1]].concat()]),
        _ => json!(path),
    };
    json!({ "type": kind, "coordinates": coordinates })
}

fn rectangle([west, east, south, north]: [f64; 4]) -> Value {
    shape("Polygon", &[[west, south], [east, south], [east, north], [west, north]])
}

fn collection(folder: &Folder, name: &str, crs: &str, features: Vec<(Value, Value)>) -> String {
    let feature = |(geometry, v)| json!({ "type": "Feature", "geometry": geometry, "properties": { "v": v, "t": "a" } });
    let crs = json!({ "type": "name", "properties": { "name": crs } });
    let features: Vec<Value> = features.into_iter().map(feature).collect();
    folder.write(name, json!({ "type": "FeatureCollection", "crs": crs, "features": features }).to_string())
}

fn job(folder: &Folder, area: Value, features: Vec<(Value, Value)>, stats: &str) -> Job {
    Job::read([collection(folder, "areas.geojson", PLANE, vec![(area, Value::Null)])])
        .option("url", collection(folder, "layer.geojson", PLANE, features))
        .option("columns", "v")
        .option("stats", stats)
}

/// The first pair's figures, with NaN for null.
fn figures(job: &Job) -> swathe_native::Result<Vec<f64>> {
    let number = |figure| if let Figure::Number(Some(number)) = figure { number } else { f64::NAN };
    Ok(outcomes(&Swathe::default(), job)?.remove(0)?.into_iter().map(number).collect())
}

#[track_caller]
fn assert_near(job: &Job, want: &[f64]) {
    let got = figures(job).unwrap();
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-6 * b.abs().max(1.0) || a.is_nan() && b.is_nan();
    assert!(got.len() == want.len() && got.iter().zip(want).all(is_near), "{got:?} is not {want:?}");
}

#[test]
fn a_polygon_that_only_shares_an_edge_does_not_count_but_a_line_or_a_point_on_one_does() {
    let (folder, area) = (Folder::new(), shape("Polygon", &[[0.0, 0.0], [30.1, 0.0], [0.0, 30.1]]));
    let polygons = vec![
        (shape("Polygon", &[[20.0, 10.1], [30.0, 30.0], [10.1, 20.0]]), json!(100)),
        (rectangle([-5.0, 0.0, 0.0, 5.0]), json!(100)),
        (rectangle([-1.0, 2.0, -1.0, 3.0]), json!(1)),
        (rectangle([4.0, 5.0, 4.0, 6.0]), json!(5)),
        (rectangle([4.0, 5.0, 4.0, 6.0]), Value::Null),
    ];
    let of_polygons = job(&folder, area.clone(), polygons, "count,mean,sum,median,data_area");
    assert_near(&of_polygons, &[2.0, 2.0, 16.0, 3.0, 8.0]);
    assert_near(&of_polygons.option("weighting", "ratio").option("stats", "sum"), &[5.5]);

    let line = |vertices: &[[f64; 2]]| (shape("LineString", vertices), json!(2));
    let lines = vec![line(&[[-3.0, 0.0], [7.0, 0.0]]), line(&[[-3.0, 5.0], [0.0, 5.0]])];
    assert_near(&job(&folder, area.clone(), lines, "count,sum,data_area"), &[1.0, 14.0, 0.0]);
    let points = [[20.0, 10.1], [0.0, 0.0], [20.0, 10.11]].map(|own| (shape("Point", &[own]), json!(2)));
    assert_near(&job(&folder, area, points.into(), "count,sum"), &[2.0, 4.0]);
}

#[test]
fn a_point_takes_whole_features_as_a_sample() {
    let folder = Folder::new();
    let features = [([0.0, 2.0], 1), ([1.0, 4.0], 5), ([1.5, 2.0], 9)];
    let features = features.map(|([west, east], v)| (rectangle([west, east, 0.0, 10.0]), json!(v)));
    let of =
        |x| job(&folder, shape("Point", &[[x, 5.0]]), features.to_vec(), "count,mean,std,data_area,density");
    assert_near(&of(1.0), &[2.0, 3.0, 8_f64.sqrt(), 50.0, 0.0]);
    assert_near(&of(3.0), &[1.0, 5.0, f64::NAN, 30.0, 0.0]);
    assert_near(&of(9.0), &[0.0, f64::NAN, f64::NAN, 0.0, 0.0]);
}

#[test]
fn a_feature_in_two_halves_at_the_antimeridian_counts_once() {
    let folder = Folder::new();
    let halves =
        [[179.0, 180.0, 0.0, 1.0], [-180.0, -179.0, 0.0, 1.0]].map(|own| polygon(own)["coordinates"].clone());
    let feature = (json!({ "type": "MultiPolygon", "coordinates": halves }), json!(8));
    let area = (polygon([179.5, 180.25, -1.0, 2.0]), Value::Null);
    let job = Job::read([collection(&folder, "areas.geojson", "EPSG:4326", vec![area])])
        .option("url", collection(&folder, "layer.geojson", "EPSG:4326", vec![feature]));
    assert_near(&job, &[1.0]);
    assert_near(&job.option("columns", "v").option("weighting", "ratio").option("stats", "sum"), &[3.0]);
}

#[test]
fn what_has_no_meaning_for_features_is_refused() {
    let (folder, area) = (Folder::new(), rectangle([0.0, 9.0, 0.0, 9.0]));
    let mixed = vec![(rectangle([1.0, 2.0, 1.0, 2.0]), json!(1)), (shape("Point", &[[1.0, 1.0]]), json!(3))];
    let job = job(&folder, area, mixed, "max");
    assert_near(&job.clone().option("columns", "t,V"), &[f64::NAN, 3.0]);
    assert_near(&job.clone().option("stats", "mean").option("weighting", "ratio"), &[2.0]);
    for (option, value, phrase) in [
        ("stats", json!("mean"), "a mix of polygons"),
        ("stats", json!("majority"), "for rasters"),
        ("columns", json!("t"), "none of the columns holds numbers"),
        ("columns", json!("w"), "`w`"),
        ("columns", json!([]), "needs a column"),
        ("bands", json!(2), "for rasters"),
        ("value", json!("z"), "for points"),
        ("where", json!("t > 1"), "compares text with a number"),
        ("layer", json!("roads"), "`roads`"),
    ] {
        assert_fails(figures(&job.clone().option(option, value)), ErrorCode::InvalidArgument, &[phrase]);
    }
    let on_raster = Job::read([folder.path("areas.geojson")]).option("url", "a.tif").option("where", "v > 1");
    assert_fails(figures(&on_raster), ErrorCode::InvalidArgument, &["the sources are rasters"]);
}

/// Enough rectangles for a tree of SQLite with two levels above its leaves.
#[test]
fn written_rectangles_overlap_by_their_arithmetic_in_every_format_and_with_any_workers() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    let mut edges = |size: u32| {
        let [west, south] = [(); 2].map(|()| f64::from(random.u32(..2000)));
        [west, west + f64::from(random.u32(1..size)), south, south + f64::from(random.u32(1..size))]
    };
    let (features, areas): (Vec<_>, Vec<_>) =
        ((0..8000).map(|_| edges(30)).collect(), (0..20).map(|_| edges(300)).collect());
    let ring = |&[west, east, south, north]: &[f64; 4]| {
        [vec![vec![at(west, south), at(west, north), at(east, north), at(east, south), at(west, south)]]]
    };
    let polygons: Vec<_> = features.iter().map(ring).collect();
    let zones = collection(
        &folder,
        "areas.geojson",
        PLANE,
        areas.iter().map(|&own| (rectangle(own), Value::Null)).collect(),
    );
    for ending in ["gpkg", "fgb", "geoparquet"] {
        for (tile, polygons) in polygons.chunks(7900).enumerate() {
            let name = format!("tile{tile}.{ending}");
            let fields = vec![Field::new("v", Kind::of_values([json!(1)].iter()))];
            let writer =
                Writer::new(Format::of(&name).unwrap(), &name, fields, Crs::parse(PLANE).ok().as_ref())
                    .unwrap();
            let rows = polygons.iter().map(|own| (Shape::Polygons(own), vec![json!(3)]));
            folder.write(&name, writer.whole(rows).unwrap());
        }
        let job =
            Job::read([&zones]).option("url", folder.path(&format!("*.{ending}"))).option("tiles", true);
        let job = job.option("columns", "v").option("stats", "count,sum");
        let [one, three] = [1, 3].map(|threads| {
            let engine = Swathe::with_threads(NonZero::new(threads).unwrap());
            outcomes(&engine, &job).unwrap().into_iter().map(Result::unwrap).collect::<Vec<_>>()
        });
        assert_eq!(one, three);
        assert_eq!(one.len(), areas.len());
        for (area, got) in areas.iter().zip(one) {
            let along = |own: &[f64; 4], low: usize| {
                (own[low + 1].min(area[low + 1]) - own[low].max(area[low])).max(0.0)
            };
            let overlaps = features.iter().map(|own| along(own, 0) * along(own, 2)).filter(|&own| own > 0.0);
            let [Figure::Number(Some(count)), Figure::Number(sum)] = got[..] else { panic!("{got:?}") };
            assert_eq!(count as usize, overlaps.clone().count());
            assert!((sum.unwrap_or(0.0) - 3.0 * overlaps.sum::<f64>()).abs() < 1e-3, "{ending}: {got:?}");
        }
    }
}
