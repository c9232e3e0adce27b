//! Regions, coordinate systems and heights. Converted positions are from PROJ 9's `cs2cs`.

use serde_json::json;
use swathe_fixtures::{Las, ground};
use swathe_native::{ErrorCode, Job};

use crate::support::*;

/// On the central meridian of UTM zone 10N: 123° W, 44.253234° N.
const IN_ZONE_10: [f64; 3] = [500_000.0, 4_900_000.0, 10.0];

fn zone_10() -> Las {
    Las::new(1, ground(&[IN_ZONE_10])).projected(32610)
}

fn degrees(points: &[[f64; 3]]) -> Las {
    Las { scale: 1e-6, ..Las::new(1, ground(points)) }.keys(&[[1024, 2], [2048, 4326]])
}

#[test]
fn an_angular_increment_on_projected_data_grids_in_degrees() {
    let folder = Folder::new();
    let job = folder.job(zone_10().bytes()).option("region", json!([-123.15, -122.85, 44.1, 44.3]));
    let dem = folder.grid(&job, json!({ "inc": "360s" })).unwrap();
    assert_eq!((dem.corner, dem.summary.grid.unwrap().crs.unwrap().as_str()), ([-123.15, 44.3], "EPSG:4326"));
    assert_eq!(dem.bands, [[NODATA, 10.0, NODATA, NODATA, NODATA, NODATA]]);
    assert_fails(folder.grid(&job, json!({ "inc": "1m" })), ErrorCode::InvalidArgument, &["1metre", "60s"]);
}

#[test]
fn a_region_in_degrees_is_converted_for_a_projected_grid() {
    let folder = Folder::new();
    let job = folder.job(zone_10().bytes()).option("region", "-123.01/-122.99/44.25/44.26");
    let dem = folder.grid(&job, json!({ "inc": "0.1k" })).unwrap();
    assert_eq!((dem.size, dem.filled()), ([16, 11], vec![10.0]));
}

#[test]
fn a_region_that_meets_no_data_shows_both_extents() {
    let folder = Folder::new();
    let job = folder.job(zone_10().bytes()).option("region", "-124/-123.5/44/45");
    let phrases = ["tile.las", "-124/-123.5/44/45", "500000/500000/4900000/4900000", "-123/-123/44.25"];
    assert_fails(folder.grid(&job, json!({ "inc": "1s" })), ErrorCode::NoData, &phrases);
    assert_fails(columns(&job), ErrorCode::NoData, &phrases);
}

#[test]
fn longitudes_wrap() {
    let folder = Folder::new();
    let job = folder.job(degrees(&[[179.5, 0.5, 1.0], [-179.5, 0.5, 2.0], [181.5, 0.5, 3.0]]).bytes());
    for region in ["179/182/0/1", "-181/-178/0/1"] {
        assert_eq!(
            folder.grid(&job.clone().option("region", region), json!({ "inc": 1 })).unwrap().bands,
            [[1.0, 2.0, 3.0]]
        );
    }
    assert_eq!(columns(&job.clone().option("region", "-179/-178/0/1")).unwrap()["x"], [181.5]);
    assert_fails(run(&job.option("region", "179/-178/0/1")), ErrorCode::InvalidRegion, &["179/182/0/1"]);

    // UTM zone 60N, a kilometre or so on each side of the antimeridian.
    let astride =
        Las::new(1, ground(&[[833_000.0, 50_000.0, 1.0], [835_000.0, 50_000.0, 2.0]])).projected(32660);
    assert_eq!(
        folder.grid(&folder.job(astride.bytes()), json!({ "inc": "0.1d" })).unwrap().bands,
        [[1.0, 2.0]]
    );
}

#[test]
fn longitudes_wrap_after_text_unless_it_may_be_the_whole_world() {
    let folder = Folder::new();
    let grid = |job: &Job, inc: &str| folder.grid(job, json!({ "inc": inc })).unwrap();
    let tile = folder.write("tile.las", degrees(&[[-122.5, 0.5, 2.0]]).bytes());
    let turned = folder.write("turned.csv", "lon,lat,z\n236.5,0.5,1\n");
    assert_eq!(grid(&Job::read([&turned, &tile]), "1").bands, [[1.0, 2.0]]);

    // The longer files have their last point beyond the lines that are sampled.
    for (crs, [west, east], lines) in
        [(32660, [833_000, 835_000], 1), (32660, [833_000, 835_000], 2000), (3832, [3_339_000, 3_340_000], 1)]
    {
        let text = format!("{west} 50000 1\n").repeat(lines) + &format!("{east} 50000 2\n");
        let astride = Job::read([folder.write("astride.xyz", text)]).option("src_srs", crs);
        assert_eq!(grid(&astride, "0.1d").bands, [[1.0, 2.0]], "{crs}");
    }
    let world =
        folder.write("world.csv", format!("lon,lat,z\n{}5,5,1\n175,5,2\n", "-175.00,5.00,1\n".repeat(2000)));
    for job in [Job::read([&world]), Job::read([&world, &tile])] {
        let dem = grid(&job, "10");
        assert_eq!((dem.size, dem.corner), ([36, 1], [-180.0, 10.0]));
    }
}

#[test]
fn a_region_across_the_edge_of_the_map_is_refused() {
    let folder = Folder::new();
    let job = folder.job(degrees(&[[179.75, 0.25, 1.0]]).bytes());
    let grid = |region: &str, crs: u32, inc: &str| {
        folder.grid(&job.clone().option("region", region), json!({ "inc": inc, "crs": crs }))
    };
    assert_fails(
        grid("179.5/180.5/0/1", 3857, "10km"),
        ErrorCode::InvalidRegion,
        &["EPSG:3857", "EPSG:3832"],
    );
    // A degree of the equator is 111.3 km.
    assert_eq!(grid("179.5/180.5/0/1", 3832, "10km").unwrap().size, [11, 11]);
    assert_eq!(grid("179/180/0/1", 3857, "10km").unwrap().size, [11, 11]);
    assert_eq!(grid("0/360/0/3.5", 3857, "400.75km").unwrap().size, [100, 1]);
}

#[test]
fn other_sources_take_the_crs_and_height_unit_of_the_first() {
    let folder = Folder::new();
    let mut job = folder.tiles(&[zone_10(), degrees(&[[-123.0, 44.253234, 100.0]])]);
    job.inputs[1].args.insert("z_unit".into(), json!("ft"));
    let dem =
        folder.grid(&job.option("region", "499990/500010/4899990/4900010"), json!({ "inc": 20 })).unwrap();
    assert_eq!(dem.bands, [[(10.0 + 30.48) / 2.0]]);
    assert_eq!(dem.summary.grid.unwrap().z_unit, "metre");
}

#[test]
fn lengths_and_heights_follow_a_survey_in_feet() {
    let folder = Folder::new();
    let job = folder.job(Las::new(1, ground(&[[636_000.0, 849_000.0, 400.0]])).projected(2992).bytes());
    let grid = folder.grid(&job, json!({ "inc": "3.048metre" })).unwrap().summary.grid.unwrap();
    assert!((grid.geotransform[1] - 10.0).abs() < 1e-12 && grid.z_unit == "foot");
}

#[test]
fn an_unknown_crs_is_never_guessed() {
    let folder = Folder::new();
    let bare = Las::new(1, ground(&[IN_ZONE_10]));
    let mixed = folder.tiles(&[zone_10(), bare.clone()]);
    assert_fails(folder.grid(&mixed, json!({ "inc": 1 })), ErrorCode::Crs, &["0.las", "1.las", "src_srs"]);
    assert_fails(folder.grid(&mixed, json!({ "inc": 1, "crs": "EPSG:99999" })), ErrorCode::Crs, &["99999"]);
    assert_eq!(
        folder.grid(&mixed.option("src_srs", 32610), json!({ "inc": 1, "mode": "count" })).unwrap().bands,
        [[2.0]]
    );

    let alone = folder.job(bare.bytes());
    for args in [json!({ "inc": "1s" }), json!({ "inc": "1metre" }), json!({ "inc": 1, "crs": 4326 })] {
        assert_fails(folder.grid(&alone, args), ErrorCode::Crs, &["tile.las", "src_srs"]);
    }
    assert_fails(run(&alone.option("region", "0/1/0/1@EPSG:4326")), ErrorCode::Crs, &["tile.las", "src_srs"]);
}

#[test]
fn vertical_datums_must_agree() {
    let folder = Folder::new();
    let on = |datum| Las::new(1, ground(&[IN_ZONE_10])).keys(&[[1024, 1], [3072, 32610], [4096, datum]]);
    let clash = folder.tiles(&[on(5703), on(3855)]);
    assert_fails(
        folder.grid(&clash, json!({ "inc": 1 })),
        ErrorCode::Crs,
        &["0.las", "1.las", "allow_mixed_datums"],
    );
    let allowed = folder.grid(&clash, json!({ "inc": 1, "allow_mixed_datums": true })).unwrap();
    assert_warns(&allowed.summary.warnings, "mixed");

    let undeclared = folder.grid(&folder.tiles(&[zone_10(), on(5703)]), json!({ "inc": 1 })).unwrap();
    assert_warns(&undeclared.summary.warnings, "0.las: no vertical datum");
    // NAVD88 in metres and in US survey feet.
    let units =
        folder.grid(&folder.tiles(&[on(5703), on(6360)]), json!({ "inc": 1, "mode": "min" })).unwrap();
    assert_eq!(units.bands, [[(10.0_f64 * 1200.0 / 3937.0) as f32]]);
}

#[test]
fn a_region_can_be_the_feature_of_a_vector_file() {
    let folder = Folder::new();
    let job = folder.job(zone_10().bytes());
    let line =
        json!({ "type": "Feature", "geometry": { "coordinates": [[-123.5, 44.0], [-122.5, 44.5, 7.0]] } });
    let kml = "<kml xmlns='k'><Placemark><a><coordinates> -123.5,44,0\n-122.5,44.5 </coordinates></a></Placemark></kml>";
    let mut shape = [&[0, 0, 0x27, 0x0a][..], &[0; 96], &[0, 0, 0, 1, 0, 0, 0, 40, 3, 0, 0, 0]].concat();
    // A line's box, its one part of two vertices, and those vertices.
    let ends = [-123.5_f64, 44.0, -122.5, 44.5].map(f64::to_le_bytes).concat();
    shape.extend([&ends[..], [1_u32, 2, 0].map(u32::to_le_bytes).as_flattened(), &ends].concat());
    for path in [
        folder.write("a@b.GeoJSON", format!("\u{feff}{line}")),
        folder.write("a.kml", kml),
        folder.write("a.shp", shape),
    ] {
        let dem = folder.grid(&job.clone().option("region", path), json!({ "inc": "0.5d" })).unwrap();
        assert_eq!((dem.size, dem.corner), ([2, 1], [-123.5, 44.5]));
    }
    let two = folder.write("two.json", json!({ "features": [line, line] }).to_string());
    assert_fails(run(&job.option("region", two)), ErrorCode::InvalidRegion, &["two.json", "2 boxes"]);
}

#[test]
fn the_wkt_that_info_gives_has_the_stated_unit_of_heights() {
    let folder = Folder::new();
    let job = folder
        .job(Las::new(1, ground(&[IN_ZONE_10])).keys(&[[1024, 1], [3072, 26910], [4096, 5703]]).bytes());
    // NAVD88 in metres and in feet.
    assert!(info(&job).unwrap().dataset.crs.unwrap().contains("5703"));
    assert!(info(&job.option("z_unit", "ft")).unwrap().dataset.crs.unwrap().contains("8228"));
}
