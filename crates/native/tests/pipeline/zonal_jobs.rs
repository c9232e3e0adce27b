//! Zonal jobs: their inputs, tables, order and requests.

use std::fs;

use serde_json::{Value, json};
use swathe_fixtures::{Server, Tiff};
use swathe_native::{ErrorCode, Figure, Job, Result, Swathe, ZonalSummary, default_asset};

use crate::{
    support::{Folder, assert_fails, assert_warns, run},
    zonal::{cells, numbers, outcomes, polygon},
};

fn flat(value: f32) -> Tiff {
    Tiff::floats([4, 4], [16, 16], |_, _| value)
}

fn write(job: &Job, path: &str) -> Result<ZonalSummary> {
    Swathe::default().zonal(&job.clone().option("output", path).option("overwrite", true), &mut ())
}

fn with_sources(mut job: Job, sources: Value) -> Job {
    job.options.remove("url");
    job.option("sources", sources)
}

#[test]
fn rows_come_area_by_area_with_their_labels_and_failures() {
    let folder = Folder::new();
    let feature = |id: Value| json!({ "type": "Feature", "id": id, "geometry": cells([0.0, 1.0, 0.0, 1.0]) });
    let areas = json!({ "type": "FeatureCollection", "features": [feature(json!("=1+1")), feature(json!(-5)), feature(json!(null))] });
    let job = with_sources(
        folder.zonal(areas, &flat(-2.5), "mean"),
        json!([folder.path("raster.tif"), folder.path("absent.tif")]),
    );
    assert_fails(write(&job, &folder.path("out.csv")), ErrorCode::NotFound, &["absent.tif", "area =1+1"]);
    assert_eq!(folder.names(), ["areas.geojson", "raster.tif"]);

    let job = job.option("errors", "return");
    let summary = write(&job, &folder.path("out.csv")).unwrap();
    assert_warns(&summary.warnings, "3 of 6 pairs failed");
    let rows = ["'=1+1", "-5", "2"]
        .map(|label| format!("{label},raster.tif,-2.5,\n{label},absent.tif,,absent.tif: no such file\n"));
    let text = fs::read_to_string(folder.path("out.csv")).unwrap().replace(&folder.path(""), "");
    assert_eq!(text, format!("label,source,band_1_mean,error\n{}", rows.concat()));

    write(&job, &folder.path("out.geojson")).unwrap();
    let feature = &folder.json("out.geojson")["features"][2];
    assert_eq!(
        (&feature["properties"]["label"], &feature["geometry"]),
        (&json!(-5), &cells([0.0, 1.0, 0.0, 1.0]))
    );
    write(&job, &folder.path("out.jsonl")).unwrap();
    assert_eq!(fs::read_to_string(folder.path("out.jsonl")).unwrap().lines().count(), 6);
    assert_fails(write(&job, &folder.path("areas.geojson")), ErrorCode::InvalidArgument, &["also an input"]);
}

#[test]
fn sites_come_from_a_table() {
    let folder = Folder::new();
    let mut job = folder.zonal(json!([]), &flat(3.0), "count");
    let sites =
        "\u{feff}name;x;y;radius\r\n\"#1 \"\"a\"\"\";500002;4999998;1\r\n007;500002;4999998;\r\nbad;500002;;";
    job.inputs[0].path = folder.write("sites.csv", sites);
    let prepared = Swathe::default().prepare_zonal(&job.clone().option("label", "name")).unwrap();
    assert_eq!(
        prepared.tasks().map(|task| task.label.as_str().unwrap()).collect::<Vec<_>>(),
        ["#1 \"a\"", "007", "bad"]
    );
    let got = outcomes(&Swathe::default(), &job).unwrap();
    assert!(format!("{got:?}").starts_with("[Ok([Number(Some(3.139") && got[2].is_err(), "{got:?}");
    assert_fails(numbers(&job.option("label", "nmae")), ErrorCode::InvalidArgument, &["`name`"]);
}

#[test]
fn a_site_with_no_position_has_no_data_and_a_faulty_one_names_its_line() {
    let folder = Folder::new();
    let mut job = folder.zonal(json!([]), &flat(3.0), "count");
    let sites = "# Sites\r\nname,x,y\r\nA,500002,4999998\r\nLost,,\r\n\r\nB,500002,4999998\r\n";
    job.inputs[0].path = folder.write("sites.csv", sites);
    assert_eq!(numbers(&job).unwrap(), [[1.0], [0.0], [1.0]]);
    for (radius, metres) in [("3ft", 0.9144), ("0.001km", 1.0), ("1m", 1.0)] {
        let [got, want] =
            [json!(radius), json!(metres)].map(|own| numbers(&job.clone().option("radius", own)).unwrap());
        assert!((got[0][0] - want[0][0]).abs() < 1e-6 && got[1] == [0.0], "{radius}: {got:?}");
    }
    assert_fails(numbers(&job.clone().option("radius", "1s")), ErrorCode::InvalidArgument, &["60ft"]);
    assert_fails(
        numbers(&job.clone().option("skip_bad_lines", true)),
        ErrorCode::InvalidArgument,
        &["skip_bad_lines"],
    );
    folder.write("sites.csv", format!("{sites}Half,500002,\r\n"));
    assert_fails(numbers(&job), ErrorCode::Damaged, &["line 7"]);
}

#[test]
fn bad_options_fail_before_any_request() {
    let folder = Folder::new();
    let server = Server::honest(folder.path(""));
    let job =
        Job::read([folder.write("areas.json", "[[0, 0]]")]).option("search", json!({ "url": server.url }));
    let faults = [
        ("stats", json!("maen"), "`mean`"),
        ("stats", json!([]), "empty"),
        ("stats", json!("percentile_101"), "0 to 100"),
        ("bands", json!([0]), "from 1"),
        ("pixels", json!("some"), "pixels"),
        ("radius", json!(-1), "radius"),
        ("maxWorkers", json!(0), "at least 1"),
        ("statz", json!("mean"), "`stats`"),
        ("x_band", json!(2), "does not apply"),
        ("min_weight", json!(2), "does not apply"),
        ("url", json!("a.tif"), "exactly one"),
        ("output", json!("a.xlsx"), ".csv"),
    ];
    for (name, value, phrase) in faults {
        assert_fails(
            Swathe::default().zonal(&job.clone().option(name, value), &mut ()),
            ErrorCode::InvalidArgument,
            &[phrase],
        );
    }
    assert!(server.take_log().is_empty());
}

#[test]
fn a_raster_needs_a_crs_if_the_areas_have_one_and_damage_spoils_only_the_zones_on_it() {
    let folder = Folder::new();
    let areas = json!([cells([0.0, 2.0, 0.0, 2.0]), cells([250.0, 260.0, 0.0, 2.0])]);
    let job = folder.zonal(areas.clone(), &flat(1.0).without(34735), "sum");
    assert_eq!(numbers(&job).unwrap()[0], [4.0]);
    assert_fails(numbers(&job.clone().option("aoiSrs", 32610)), ErrorCode::Crs, &["no CRS", "src_srs"]);
    assert_eq!(numbers(&job.option("src_srs", 32610)).unwrap()[0], [4.0]);

    let mut raster = Tiff::floats([512, 256], [256, 256], |_, _| 1.0);
    raster.blocks[1].truncate(100);
    let got = outcomes(&Swathe::default(), &folder.zonal(areas, &raster, "sum")).unwrap();
    assert!(got[0].is_ok() && got[1].as_ref().is_err_and(|error| error.code == ErrorCode::Damaged));
}

#[test]
fn zones_beside_a_damaged_tile_keep_their_own_values() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    for damaged in 0..4 {
        let mut raster = Tiff::floats([1024, 256], [256, 256], |column, _| column as f32);
        raster.blocks[damaged as usize].truncate(1);
        let spans: Vec<_> =
            (0..30).map(|_| random.u32(..900)).map(|left| left..left + 1 + left % 124).collect();
        let areas = spans.iter().map(|span| cells([span.start.into(), span.end.into(), 0.0, 1.0]));
        let got = outcomes(&Swathe::default(), &folder.zonal(areas.collect(), &raster, "sum")).unwrap();
        assert_eq!(got.len(), spans.len());
        for (got, span) in got.into_iter().zip(spans) {
            match got.as_deref() {
                Ok([Figure::Number(sum)]) => assert_eq!(*sum, Some(span.sum::<u32>().into())),
                _ => assert!(span.clone().any(|column| column / 256 == damaged), "{span:?} failed"),
            }
        }
    }
}

#[test]
fn only_the_tiles_touched_are_fetched_and_each_once() {
    let folder = Folder::new();
    let server = Server::honest(folder.path(""));
    let corners = [[1, 1], [2, 1], [2, 1022], [1023, 1022], [1023, 1023], [1, 1023], [1, 1]];
    let thin =
        json!({ "type": "Polygon", "coordinates": [corners.map(|[x, y]| [500_000 + x, 5_000_000 - y])] });
    let job =
        folder.zonal(vec![thin; 30].into(), &Tiff::floats([1024, 1024], [256, 256], |_, _| 1.0), "count");
    assert_eq!(numbers(&job.option("url", format!("{}/raster.tif", server.url))).unwrap(), [[2043.0]; 30]);
    assert_eq!(server.take_bytes() >> 18, 7);
}

#[test]
fn items_give_their_asset_its_provenance_and_its_scale() {
    let folder = Folder::new();
    let server = Server::honest(folder.path(""));
    let data = json!({ "href": "../raster.tif", "roles": ["data"], "raster:bands": [{ "scale": 0.5 }] });
    let item = json!({ "id": "a", "properties": { "datetime": "2020" }, "assets": { "z": { "href": "x", "roles": "data" }, "b": data } });
    assert_eq!((default_asset(&item["assets"]), default_asset(&json!({}))), (Some("b"), None));
    let sources =
        json!([folder.write("stac/a.json", item.to_string()), format!("{}/stac/a.json", server.url)]);
    let job = with_sources(folder.zonal(cells([0.0, 1.0, 0.0, 1.0]), &flat(8.0), "mean"), sources);
    let prepared = Swathe::default().prepare_zonal(&job).unwrap();
    let stac = json!({ "item_id": "a", "collection": null, "datetime": "2020", "start_datetime": null, "end_datetime": null, "asset": "b" });
    assert_eq!(prepared.sources()[1].url, format!("{}/raster.tif", server.url));
    assert_eq!(json!(prepared.sources()[1].stac).to_string(), stac.to_string());
    assert_warns(&write(&job, &folder.path("out.csv")).unwrap().warnings, "another scale");
    assert_eq!(numbers(&job.clone().option("scaling", "stac")).unwrap(), [[4.0]; 2]);
    assert_fails(numbers(&job.clone().option("asset", "c")), ErrorCode::InvalidArgument, &["unknown asset"]);
    assert_fails(numbers(&with_sources(job, json!([item]))), ErrorCode::InvalidArgument, &["relative"]);
}

#[test]
fn one_recipe_takes_points_to_statistics() {
    let folder = Folder::new();
    folder.write("points.csv", "lon,lat,z\n10.5,40.5,2\n11.5,40.5,6\n");
    folder.write("areas.geojson", polygon([10.5, 12.0, 40.0, 41.0]).to_string());
    let zonal = "zonal:aois=@/areas.geojson,stats=count/sum,overwrite=true";
    for words in [
        format!("@/points.csv --hook grid:inc=1,output=dem.tif --hook {zonal}"),
        format!("@/dem.tif --hook {zonal}"),
    ] {
        assert!(run(&folder.words(&words)).unwrap().outputs.contains(&folder.path("zonal.csv")));
        assert!(fs::read_to_string(folder.path("zonal.csv")).unwrap().ends_with("dem.tif,1.5,7\n"));
    }
}

fn item(id: &str, href: &str) -> Value {
    json!({ "type": "Feature", "id": id, "assets": { "data": { "href": href } } })
}

#[test]
fn sources_are_given_in_one_way_and_keep_their_order() {
    let folder = Folder::new();
    let job = folder.zonal(cells([0.0, 1.0, 0.0, 1.0]), &flat(1.0), "mean");
    let prepare = |sources: Value| Swathe::default().prepare_zonal(&with_sources(job.clone(), sources));
    let (url, mut relative) = ("http://127.0.0.1/d.tif", item("c", "../d.tif"));
    relative["links"] = json!([{ "rel": "self", "href": "http://127.0.0.1/items/c.json?x=1" }]);
    let prepared = prepare(json!([url, item("a", url), item("b", url), relative, url])).unwrap();
    let ids: Vec<_> =
        prepared.sources().iter().map(|source| source.stac.as_ref().map(|stac| &stac["item_id"])).collect();
    assert_eq!(json!(ids), json!([null, "a", "b", "c", null]));
    assert!(prepared.sources().iter().all(|source| source.url == url));
    assert_eq!(prepare(json!([])).unwrap().request_count(), 0);

    let mut misshapen = item("a", url);
    misshapen["links"] = json!({});
    for (bad, phrase) in
        [(item("a", " "), "no `href`"), (misshapen, "shape"), (json!({ "id": "a" }), "no assets")]
    {
        assert_fails(prepare(json!([url, bad])).map(drop), ErrorCode::InvalidArgument, &[phrase]);
    }
    let both = Swathe::default().prepare_zonal(&job.clone().option("sources", json!([])));
    assert_fails(both.map(drop), ErrorCode::InvalidArgument, &["exactly one"]);
}

#[test]
fn a_million_pairs_are_prepared_with_no_request_and_made_area_by_area() {
    let folder = Folder::new();
    let server = Server::honest(folder.path(""));
    let feature = json!({ "type": "Feature", "geometry": cells([0.0, 1.0, 0.0, 1.0]) });
    let areas = json!({ "type": "FeatureCollection", "features": vec![feature; 1000] });
    let urls: Vec<_> = (0..1000).map(|version| format!("{}/raster.tif?v={version}", server.url)).collect();
    let job = Swathe::default()
        .prepare_zonal(&with_sources(folder.zonal(areas, &flat(1.0), "mean"), json!(urls)))
        .unwrap();
    assert_eq!((job.request_count(), server.take_log().len()), (1_000_000, 0));
    let task = job.tasks().nth(3_007).unwrap();
    assert_eq!((task.aoi, task.label, &task.source.url), (3, &json!(3), &urls[7]));
}

#[test]
fn a_prepared_job_computes_afresh_each_time() {
    let (folder, engine) = (Folder::new(), Swathe::default());
    let area = cells([0.0, 1.0, 0.0, 1.0]);
    let job = engine.prepare_zonal(&folder.zonal(area.clone(), &flat(0.0), "mean")).unwrap();
    for height in [2.0, 3.0] {
        folder.zonal(area.clone(), &flat(height), "mean");
        let mut got = Vec::new();
        engine.run_zonal(&job, &mut |_, figures| figures.map(|figures| got.extend(figures))).unwrap();
        assert_eq!(got, [Figure::Number(Some(height.into()))]);
    }
}

/// One cell, which is 3 in the first band and 5 in the second.
fn two_bands() -> Tiff {
    let mut tiff = Tiff::floats([1, 1], [1, 1], |_, _| 3.0).in_strips();
    tiff.blocks[0].extend(5_f32.to_le_bytes());
    tiff.integers(277, &[2]).integers(258, &[32; 2]).integers(339, &[3; 2])
}

#[test]
fn a_band_takes_the_scale_that_its_item_states_or_else_keeps_its_own() {
    let folder = Folder::new();
    let scale = r#"<GDALMetadata><Item name="SCALE" sample="1" role="scale">10</Item></GDALMetadata>"#;
    let job = folder.zonal(cells([0.0, 1.0, 0.0, 1.0]), &two_bands().text(42112, scale), "mean");
    for (mut asset, want) in [
        (json!({ "raster:scale": 2 }), [6.0, 10.0]),
        (json!({ "raster:bands": [{ "scale": 2 }] }), [6.0, 50.0]),
        (json!({ "raster:bands": [{}, { "offset": 1 }] }), [3.0, 6.0]),
        (json!({}), [3.0, 50.0]),
    ] {
        asset["href"] = folder.path("raster.tif").into();
        let job = with_sources(job.clone(), json!([{ "id": "a", "assets": { "z": asset } }]));
        assert_eq!(numbers(&job.option("scaling", "stac").option("bands", "1,2")).unwrap(), [want]);
    }
}

#[test]
fn reader_arguments_open_the_raster_and_choose_no_band() {
    let folder = Folder::new();
    let job = folder.zonal(cells([0.0, 1.0, 0.0, 1.0]), &two_bands().without(34735), "mean");
    let second = |job: Job| job.option("src_srs", 32610).option("band_no", 2);
    assert_fails(numbers(&second(job)), ErrorCode::InvalidArgument, &["`bands`"]);

    let hook = "@/raster.tif --hook zonal:aois=@/areas.geojson,stats=mean";
    assert_fails(run(&second(folder.words(hook))), ErrorCode::InvalidArgument, &["`bands`"]);
    run(&second(folder.words(&format!("{hook},bands=2")))).unwrap();
    assert!(fs::read_to_string(folder.path("zonal.csv")).unwrap().ends_with("raster.tif,5\n"));
}

#[test]
fn overlapping_zones_share_one_reading_among_several_units() {
    let folder = Folder::new();
    let server = Server::honest(folder.path(""));
    let raster = Tiff::floats([512, 512], [512, 512], |column, row| (row * 512 + column) as f32);
    let tops = [0.0, 2.0, 4.0, 6.0, 8.0];
    let job = folder.zonal(json!(tops.map(|top| cells([0.0, 512.0, top, 512.0]))), &raster, "median");
    let medians = numbers(&job.option("url", format!("{}/raster.tif", server.url))).unwrap();
    assert_eq!(medians, tops.map(|top| [(top * 512.0 + 262_143.0) / 2.0]));
    assert_eq!(server.take_bytes() >> 20, 1);
}
