//! The statistics of zones.

use std::{f64::consts::PI, num::NonZero};

use serde_json::{Value, json};
use swathe_fixtures::Tiff;
use swathe_native::{ErrorCode, Figure, Job, Result, Swathe};

use crate::support::{Folder, assert_fails, corpus};

/// The square metres of the WGS 84 ellipsoid.
const EARTH: f64 = 510_065_621_724_088.4;

pub fn ring([west, east, south, north]: [f64; 4]) -> Value {
    json!([[west, south], [east, south], [east, north], [west, north], [west, south]])
}

pub fn polygon(edges: [f64; 4]) -> Value {
    json!({ "type": "Polygon", "coordinates": [ring(edges)] })
}

/// Those columns and rows of a raster from `Tiff::floats`.
pub fn cells([left, right, top, bottom]: [f64; 4]) -> Value {
    polygon([5e5 + left, 5e5 + right, 5e6 - bottom, 5e6 - top])
}

/// With square cells of that side from that corner.
pub fn placed(tiff: Tiff, epsg: u32, [west, north, side]: [f64; 3]) -> Tiff {
    let [model, key] = if epsg == 4326 { [2, 2048] } else { [1, 3072] };
    tiff.doubles(33550, &[side, side, 0.0])
        .doubles(33922, &[0.0, 0.0, 0.0, west, north, 0.0])
        .integers(34735, &[1, 1, 0, 2, 1024, 0, 1, model, key, 0, 1, epsg])
}

impl Folder {
    pub fn zonal(&self, areas: Value, raster: &Tiff, stats: &str) -> Job {
        Job::read([self.write("areas.geojson", areas.to_string())])
            .option("url", self.write("raster.tif", raster.bytes()))
            .option("stats", stats)
    }
}

pub fn outcomes(engine: &Swathe, job: &Job) -> Result<Vec<Result<Vec<Figure>>>> {
    let mut all = Vec::new();
    engine.run_zonal(&engine.prepare_zonal(job)?, &mut |_, outcome| {
        all.push(outcome);
        Ok(())
    })?;
    Ok(all)
}

/// NaN stands for null.
pub fn numbers(job: &Job) -> Result<Vec<Vec<f64>>> {
    let number =
        |figure| if let Figure::Number(number) = figure { number.unwrap_or(f64::NAN) } else { panic!() };
    outcomes(&Swathe::default(), job)?
        .into_iter()
        .map(|row| Ok(row?.into_iter().map(number).collect()))
        .collect()
}

#[track_caller]
fn assert_near(got: &[f64], want: &[f64], tolerance: f64) {
    let is_near = |(got, want): (&f64, &f64)| {
        (got - want).abs() <= tolerance * want.abs() || got.is_nan() && want.is_nan()
    };
    assert!(got.len() == want.len() && got.iter().zip(want).all(is_near), "{got:?} is not {want:?}");
}

#[test]
fn the_corpus_matches_under_each_pixel_rule() {
    for (name, location, want) in
        corpus("vector").into_iter().filter(|(_, location, _)| !location.contains("://"))
    {
        let shapefile = location.replace(".geojson", ".shp");
        let files =
            [location.clone()].into_iter().chain(std::fs::exists(&shapefile).unwrap().then_some(shapefile));
        for (areas, (raster, rules)) in
            files.flat_map(|file| std::iter::repeat(file).zip(want["zonal"].as_object().unwrap()))
        {
            for (pixels, rule) in [("coverage", "exact"), ("centre", "centre"), ("touched", "all_touched")] {
                let mut job = Job::read([&areas])
                    .option("url", location.replace(&name, raster))
                    .option("stats", "count,min,max,mean,sum")
                    .option("pixels", pixels);
                if name.contains("multipolygons") {
                    assert_fails(numbers(&job), ErrorCode::Crs, &["aoiSrs"]);
                    job = job.option(
                        "aoiSrs",
                        std::fs::read_to_string(location.replace("multipolygons.geojson", "polygons.prj"))
                            .unwrap(),
                    );
                }
                let (got, rows) = (
                    numbers(&job).unwrap_or_else(|error| panic!("{areas}: {error}")),
                    rules[rule].as_array().unwrap(),
                );
                assert_eq!(got.len(), rows.len());
                for (got, row) in got.iter().zip(rows) {
                    let mut want = ["count", "min", "max", "mean", "sum"]
                        .map(|key| row[key].as_f64().unwrap_or(f64::NAN));
                    want[4] += 0.0 * want[3];
                    assert_near(got, &want, 1e-6);
                }
            }
        }
    }
}

#[test]
fn every_statistic_matches_arithmetic() {
    let (folder, values) = (Folder::new(), [1.0, 1.0, 9.0, 1.0, -1.0, 4.0, 4.0, f32::NAN]);
    let raster = Tiff::floats([8, 1], [16, 16], |column, _| values[column as usize]).text(42113, "-1");
    let areas =
        json!([cells([-3.0, 20.0, -1.0, 2.0]), cells([1.5, 2.75, 0.0, 1.0]), cells([30.0, 31.0, 0.0, 1.0])]);
    let stats = "count,sum,mean,min,max,range,std,median,percentile_90,p0,majority,minority,nodata";
    let job = folder.zonal(areas, &raster, stats);
    let got = numbers(&job).unwrap();
    let std = (116.0 / 6.0 - (20.0_f64 / 6.0).powi(2)).sqrt();
    assert_near(&got[0], &[6.0, 20.0, 20.0 / 6.0, 1.0, 9.0, 8.0, std, 2.5, 6.5, 1.0, 1.0, 9.0, 2.0], 1e-14);
    assert_near(&got[1][..7], &[1.25, 7.25, 5.8, 1.0, 9.0, 8.0, 8.0 * 0.24_f64.sqrt()], 1e-14);
    assert_near(&got[2], &[&[0.0][..], &[f64::NAN; 11], &[0.0]].concat(), 0.0);

    let lists = outcomes(&Swathe::default(), &job.clone().option("stats", "unique,freq_hist")).unwrap();
    let want = [Figure::Values([1.0, 9.0].into()), Figure::Frequencies([[1.0, 0.5], [9.0, 0.75]].into())];
    assert_eq!(lists[1].as_ref().unwrap(), &want);
    let tied = job.option("stats", "majority,minority").option("pixels", "touched");
    assert_eq!(numbers(&tied).unwrap()[1], [1.0, 1.0]);
}

#[test]
fn sums_do_not_overflow_and_scales_apply() {
    let (folder, all) = (Folder::new(), cells([0.0, 2.0, 0.0, 2.0]));
    let integers = Tiff::floats([2, 2], [16, 16], |_, _| f32::from_bits(2_000_000_000)).integers(339, &[2]);
    assert_eq!(numbers(&folder.zonal(all.clone(), &integers, "sum")).unwrap(), [[8e9]]);
    let values = [3e38, 3e38, f32::NAN, -9999.0];
    let floats = Tiff::floats([2, 2], [16, 16], |column, row| values[(2 * row + column) as usize])
        .text(42113, "-9999");
    assert_eq!(numbers(&folder.zonal(all.clone(), &floats, "count,mean")).unwrap(), [[2.0, 3e38_f32.into()]]);

    let items = r#"<Item name="SCALE" sample="0" role="scale">-2</Item><Item name="OFFSET" sample="0" role="offset">10</Item>"#;
    let scaled = Tiff::floats([2, 2], [16, 16], |column, _| column as f32)
        .text(42112, &format!("<GDALMetadata>{items}</GDALMetadata>"));
    let job = folder.zonal(all, &scaled, "min,max,sum");
    assert_eq!(numbers(&job).unwrap(), [[8.0, 10.0, 36.0]]);
    assert_eq!(numbers(&job.option("scaling", "none").option("nodata", 0)).unwrap(), [[1.0, 1.0, 2.0]]);
}

#[test]
fn results_depend_on_neither_workers_nor_tiles() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    let mut area = || {
        let [left, top, width, height] = [(); 4].map(|()| random.f64() * 600.0);
        cells([left - 50.0, left + width, top - 50.0, top + height])
    };
    let areas: Value = (0..20).map(|_| area()).collect();
    let raster =
        |tile| Tiff::floats([700, 600], tile, |column, row| 1e4 + ((column * 7 + row * 13) % 101) as f32);
    let job = folder.zonal(areas.clone(), &raster([256, 256]), "count,mean,std,median,data_area");
    let with = |threads| {
        outcomes(
            &Swathe::with_threads(NonZero::new(threads).unwrap()),
            &job.clone().option("maxWorkers", threads),
        )
    };
    assert_eq!(with(1), with(5));
    let want = numbers(&job).unwrap().concat();
    folder.zonal(areas, &raster([700, 1]).in_strips(), "");
    assert_near(&numbers(&job).unwrap().concat(), &want, 1e-9);
}

#[test]
fn longitudes_wrap_and_areas_are_true() {
    let folder = Folder::new();
    let holed = json!({ "type": "Polygon", "coordinates": [ring([170.0, -170.0, 0.0, 10.0]), ring([-178.0, -177.0, 1.0, 2.0])] });
    let split = json!({ "type": "MultiPolygon", "coordinates": [[ring([170.0, 180.0, 0.0, 10.0])], [ring([-180.0, -170.0, 0.0, 10.0])]] });
    let cap = json!({ "type": "Polygon", "coordinates": [[[0, 80], [120, 80], [-120, 80], [0, 80]]] });
    let world = polygon([-180.0, 180.0, -90.0, 90.0]);
    let areas = json!([
        holed,
        split,
        polygon([170.0, 190.0, 0.0, 10.0]),
        polygon([-3.0, 2.0, 0.0, 1.0]),
        cap,
        [-180.0, 5.0],
        world
    ]);
    // The last has a column that repeats its first.
    for (west, width) in [(-180.0, 360), (0.0, 360), (-180.5, 361)] {
        let raster = placed(Tiff::floats([width, 180], [64, 64], |_, _| 1.0), 4326, [west, 90.0, 1.0]);
        let got = numbers(&folder.zonal(areas.clone(), &raster, "count,aoi_area,data_area")).unwrap();
        assert_near(
            &got.iter().map(|row| row[0]).collect::<Vec<_>>(),
            &[199.0, 200.0, 200.0, 5.0, 3600.0, 1.0, 64800.0],
            1e-12,
        );
        assert_near(&got[6][1..], &[EARTH; 2], 1e-10);
        got[..5].iter().for_each(|row| assert_near(&row[1..2], &row[2..], 1e-10));
    }
}

#[test]
fn areas_are_reprojected_and_circles_are_in_true_metres() {
    let folder = Folder::new();
    let circle = |at: [f64; 2], radius: f64| json!({ "type": "Point", "coordinates": at, "radius": radius });
    let flat = || Tiff::floats([400, 400], [128, 128], |column, _| column as f32);
    // UTM shrinks lengths on its central meridian by 0.9996.
    let utm = placed(flat(), 32610, [498_000.0, 2000.0, 10.0]);
    let areas = json!([
        circle([-123.0, 0.0], 500.0),
        polygon([-180.0, 180.0, -90.0, 90.0]),
        circle([57.0, 0.0], 500.0),
        [-122.9999, 0.001]
    ]);
    let got = numbers(&folder.zonal(areas, &utm, "count,mean,aoi_area,data_area")).unwrap();
    let area = PI * 500.0 * 500.0;
    assert_near(&got[0], &[area * 0.9996 * 0.9996 / 100.0, 199.5, area, area], 1e-6);
    assert_near(&got[1][..2], &[160_000.0, 199.5], 1e-12);
    assert_near(&got[2], &[0.0, f64::NAN, area, 0.0], 1e-6);
    assert_near(&got[3], &[1.0, 201.0, 0.0, 100.0 / 0.9996 / 0.9996], 1e-6);

    // Web Mercator, running on past the antimeridian at 60 degrees north; then a map of the pole.
    let mercator = placed(flat(), 3857, [20_035_508.0, 8_401_738.0, 10.0]);
    let polar = placed(flat(), 3413, [-2000.0, 2000.0, 10.0]);
    for (raster, centre) in
        [(&mercator, [180.0, 60.0]), (&mercator, [-179.995, 60.0]), (&polar, [30.0, 89.999])]
    {
        let got = numbers(&folder.zonal(circle(centre, 500.0), raster, "data_area")).unwrap();
        assert_near(&got[0], &[area], 1e-3);
    }
    let degrees = placed(flat(), 4326, [-123.02, 0.02, 1e-4]);
    let job = folder
        .zonal(json!([[500_000, 0]]), &degrees, "mean,data_area")
        .option("aoiSrs", 32610)
        .option("radius", 500);
    assert_near(&numbers(&job).unwrap()[0], &[199.5, area], 1e-6);
}

#[test]
fn a_bad_area_spoils_no_other() {
    let folder = Folder::new();
    let shape = |kind: &str, coordinates: Value| json!({ "type": kind, "coordinates": coordinates });
    let faults = [
        (shape("Polygon", json!([[[0, 0], [2, 2], [2, 0], [0, 3], [0, 0]]])), "crosses itself"),
        (shape("Polygon", json!([[[0, 0], [2, 2], [2, 0], [1, -1]]])), "end where it starts"),
        (shape("Polygon", json!([[[0, 0], [1, 1], [2, 2], [0, 0]]])), "encloses nothing"),
        (shape("Polygon", json!([[["a", 0], [1, 1]]])), "not numbers"),
        (
            shape("Polygon", json!([ring([0.0, 9.0, 0.0, 9.0]), ring([8.0, 12.0, 1.0, 2.0])])),
            "crosses itself",
        ),
        (shape("LineString", json!([[0, 0], [1, 1]])), "a point, a Polygon"),
        (json!({ "lon": 1, "lat": 2 }), "not a GeoJSON"),
        (json!({ "type": "Point", "coordinates": [0, 0], "radius": -1 }), "radius"),
        (json!([1e300, 0]), "finite"),
        (json!("text"), "not a GeoJSON"),
    ];
    let areas = faults.iter().map(|(area, _)| area.clone()).chain([cells([0.0, 2.0, 0.0, 1.0])]).collect();
    let mut got = outcomes(
        &Swathe::default(),
        &folder.zonal(areas, &Tiff::floats([4, 4], [16, 16], |_, _| 1.0), "sum"),
    )
    .unwrap();
    assert_eq!(got.pop(), Some(Ok(vec![Figure::Number(Some(2.0))])));
    for (got, (_, phrase)) in got.into_iter().zip(faults) {
        assert!(got.unwrap_err().message.contains(phrase), "{phrase}");
    }
}

#[test]
fn an_outline_far_longer_than_the_world_is_refused() {
    let folder = Folder::new();
    let job =
        folder.zonal(cells([0.0, 1e9, 0.0, 1.0]), &Tiff::floats([4, 4], [4, 4], |_, _| 1.0), "aoi_area");
    let job = job.option("output", folder.path("a.csv"));
    assert_fails(Swathe::default().zonal(&job, &mut ()), ErrorCode::TooLarge, &["areas.geojson", "too long"]);
}

#[test]
fn nodata_matches_however_it_was_rounded() {
    let folder = Folder::new();
    // Two cells of a number type that the tags give by its format and bits.
    let job = |format: u32, cells_of_it: &[u8]| {
        let bits = 4 * cells_of_it.len() as u32;
        let mut tiff = Tiff::floats([2, 1], [2, 1], |_, _| 0.0).in_strips().integers(339, &[format]);
        tiff.blocks[0] = cells_of_it.to_vec();
        let tiff = if format == 2 { tiff.text(42113, "-9223372036854775806") } else { tiff };
        folder.zonal(cells([0.0, 2.0, 0.0, 1.0]), &tiff.integers(258, &[bits]), "count,sum")
    };
    let integers = job(2, [i64::MIN + 2, 1].map(i64::to_le_bytes).as_flattened());
    assert_eq!(numbers(&integers).unwrap(), [[1.0, 1.0]]);
    // -10,000, which is the nearest to -9,999 in 16 bits, and 1.
    let halves = job(3, [0xf0e2, 0x3c00].map(u16::to_le_bytes).as_flattened());
    assert_eq!(numbers(&halves.option("nodata", -9999)).unwrap(), [[1.0, 1.0]]);
    for (nodata, written) in [
        (f64::MIN, ">-1.79769313486232E+308"),
        (f64::from(-999.9_f32), r#" le_hex_equiv="00000040333F8FC0">-9.99900024414062E+02"#),
    ] {
        let band = format!(r#"<PAMRasterBand band="1"><NoDataValue{written}</NoDataValue></PAMRasterBand>"#);
        folder.write("raster.tif.aux.xml", format!("<PAMDataset>{band}</PAMDataset>"));
        assert_eq!(
            numbers(&job(3, [nodata, 1.0].map(f64::to_le_bytes).as_flattened())).unwrap(),
            [[1.0, 1.0]]
        );
    }
}
