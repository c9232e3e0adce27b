//! What a file's numbers mean: depths, corrections, whose arguments are whose, `.prj` files and datums.

use serde_json::{Value, json};
use swathe_fixtures::{Las, Server, ground};
use swathe_native::{Error, ErrorCode, Job};

use crate::support::*;

const PLACE: &str = "500000,4900000";
const UTM_10: &str = "+proj=utm +zone=10 +datum=WGS84";

/// One point in UTM zone 10N, with a vertical CRS unless that is 0.
fn tile(z: f64, vertical: u16) -> Las {
    let keys = [[1024, 1], [3072, 32610], [4096, vertical]];
    Las::new(1, ground(&[[500_000.0, 4_900_000.0, z]])).keys(&keys[..if vertical == 0 { 2 } else { 3 }])
}

fn table(folder: &Folder, name: &str, column: &str, z: f64) -> String {
    folder.write(name, format!("x,y,{column}\n{PLACE},{z}\n"))
}

fn heights(job: &Job) -> Vec<f64> {
    columns(job).unwrap().remove("z").unwrap()
}

fn datum_of(folder: &Folder) -> Option<String> {
    raster_info(&Job::read([folder.path("dem.tif")]), false).unwrap().dataset.vertical_datum
}

/// The job, with one of the error's remedies for a file.
fn following(job: &Job, error: &Error, index: usize) -> Job {
    let remedy = &error.remedies[index];
    let args = json!({ &remedy.name: remedy.value });
    job.clone().option("readerArgsFor", json!({ remedy.file.as_ref().unwrap(): args }))
}

#[test]
fn declared_depths_become_heights_once() {
    let folder = Folder::new();
    // EPSG:5715 is MSL depth, and EPSG:5714 MSL height.
    let both = folder.tiles(&[tile(10.0, 5715), tile(-12.0, 5714)]);
    assert_eq!(folder.grid(&both, json!({ "inc": 1 })).unwrap().bands, [[-11.0]]);
    assert_eq!(datum_of(&folder).as_deref(), Some("MSL"));

    let depths = folder.job(tile(10.25, 5715).bytes());
    for (args, want) in [
        (json!({}), -10.25),
        (json!({ "z_scale": -1 }), -10.25),
        (json!({ "z_scale": 2, "z_offset": 1 }), -22.5),
        (json!({ "z_positive": "up" }), 10.25),
        (json!({ "vert_srs": "MLLW" }), -10.25),
        (json!({ "vert_srs": 5703 }), 10.25),
    ] {
        let job = Job { options: args.as_object().unwrap().clone(), ..depths.clone() };
        assert_eq!((heights(&job), info(&job).unwrap().bounds.unwrap()[4]), (vec![want], want), "{args}");
        assert_eq!(heights(&folder.convert(&job, "out.laz", json!({})).unwrap().0), [want], "{args}");
    }
}

#[test]
fn a_crs_of_depths_gives_depths() {
    let folder = Folder::new();
    let job = folder.job(tile(-10.0, 5714).bytes());
    assert_eq!(folder.grid(&job, json!({ "inc": 1, "crs": "32610+5715" })).unwrap().bands, [[10.0]]);
    assert_eq!(datum_of(&folder).as_deref(), Some("MSL depth"));
    assert_eq!(heights(&Job::read([folder.path("dem.tif")])), [-10.0]);
    let moved = job.pipe("stream-reproject", json!({ "dst_srs": "32610+5715" }));
    let (written, _) = folder.convert(&moved, "out.las", json!({})).unwrap();
    assert_eq!((heights(&moved), heights(&written)), (vec![10.0], vec![-10.0]));
}

#[test]
fn depths_of_unknown_sign_are_not_mixed() {
    let folder = Folder::new();
    let job = Job::read([table(&folder, "e.csv", "z", -10.0), table(&folder, "d.csv", "depth", 10.0)]);
    assert_fails(folder.convert(&job, "out.csv", json!({})).map(drop), ErrorCode::Crs, &["d.csv", "depths"]);
    assert_fails(columns(&job), ErrorCode::Crs, &["d.csv"]);
    let error = folder.grid(&job, json!({ "inc": 1, "allow_mixed_datums": true })).unwrap_err();
    assert_eq!(heights(&following(&job, &error, 0)), [-10.0, -10.0]);
    assert_eq!(heights(&following(&job, &error, 1)), [-10.0, 10.0]);

    let flipped = job.option("z_scale", -1);
    let error = columns(&flipped).unwrap_err();
    assert_eq!(heights(&following(&flipped, &error, 0)), [-10.0, -10.0]);
    let named = Job::read([table(&folder, "e.csv", "elevation", -10.0), folder.path("d.csv")]);
    assert_eq!(heights(&named.option("z_scale", -1)), [-10.0, -10.0]);
}

#[test]
fn every_format_takes_a_scale_an_offset_and_nodata() {
    let folder = Folder::new();
    let points = [[0.5, 0.5, 4.0], [1.5, 0.5, -99.99], [2.5, 0.5, 6.0]];
    let las = folder.job(Las::new(1, ground(&points)).bytes());
    folder.grid(&las, json!({ "inc": 1 })).unwrap();
    let written =
        ["a.csv", "a.laz", "a.copc.laz"].map(|name| folder.convert(&las, name, json!({})).unwrap().0);
    let corrected = |job: Job| job.option("z_offset", 1).option("z_scale", 0.5).option("nodata", -99.99);
    for job in written.into_iter().chain([las, Job::read([folder.path("dem.tif")])]) {
        let mut found = heights(&corrected(job.clone()));
        found.sort_by(f64::total_cmp);
        assert_eq!(found, [2.5, 3.5], "{}", job.inputs[0].path);
    }
    let cells = json!(raster_info(&corrected(Job::read([folder.path("dem.tif")])), true).unwrap());
    assert_eq!([&cells["band_stats"][0]["valid"], &cells["band_stats"][0]["mean"]], [&json!(2), &json!(3.0)]);
}

#[test]
fn a_scale_that_converts_feet_changes_the_unit() {
    let folder = Folder::new();
    let feet = folder.job(Las::new(1, ground(&[[636_000.0, 849_000.0, 100.0]])).projected(2992).bytes());
    let dem = folder.grid(&feet.option("z_scale", 0.3048), json!({ "inc": 1 })).unwrap();
    assert_eq!((dem.filled(), dem.summary.grid.unwrap().z_unit.as_str()), (vec![30.48], "metre"));
}

#[test]
fn arguments_for_one_file_reach_it_wherever_it_is() {
    let folder = Folder::new();
    table(&folder, "all/a.csv", "z", 1.0);
    let second = table(&folder, "all/b [2].csv", "z", 2.0);
    let list = folder.write("all.datalist", "all/a.csv\n'all/b [2].csv'\n");
    let staged = Job::read([folder.path("all")]).pipe("checksum", Value::Null);
    for job in [Job::read([folder.path("all")]), Job::read([&list]), staged] {
        for name in [&second, "b [2].csv".replace('[', "[[]").as_str(), "B*.csv", &folder.path("**/b*")] {
            let job = job.clone().option("readerArgsFor", json!({ name: { "z_scale": -1 } }));
            assert_eq!(heights(&job), [1.0, -2.0], "{name}");
        }
        let stray = job.option("readerArgsFor", json!({ "c.csv": { "z_scale": -1 } }));
        assert_fails(columns(&stray), ErrorCode::InvalidArgument, &["c.csv", "not among"]);
    }
    let whole = Job::read([&list]).option("readerArgsFor", json!({ &list: { "z_offset": 1 } }));
    assert_eq!(heights(&whole), [2.0, 3.0]);
}

#[test]
fn a_crs_for_several_files_goes_to_those_that_have_none() {
    let folder = Folder::new();
    let zone = |code| Las::new(1, ground(&[[500_000.0, 4_900_000.0, 1.0]])).projected(code).bytes();
    let (eleven, twelve) = (folder.write("all/11.las", zone(32611)), folder.write("12.las", zone(32612)));
    let bare = folder.write("all/bare.las", Las::new(1, ground(&[[500_000.0, 4_900_000.0, 1.0]])).bytes());
    let longitudes = |job: Job| {
        let found = columns(&job.pipe("stream-reproject", json!({ "dst_srs": 4326 })));
        found.map(|found| Vec::from_iter(found["x"].iter().map(|x| x.round())))
    };
    let both = Job::read([&eleven, &bare]);
    let mut of_folder = Job::read([folder.path("all")]);
    of_folder.inputs[0].args.insert("src_srs".into(), json!(32610));
    for job in [
        both.clone().option("src_srs", 32610),
        both.pipe("stream-init", json!({ "src_srs": 32610 })),
        of_folder.clone().pipe("checksum", Value::Null),
        of_folder,
    ] {
        assert_eq!(longitudes(job), Ok(vec![-117.0, -123.0]));
    }

    let alike = Job::read([&eleven, &folder.write("copy.las", [zone(32611), vec![0]].concat())]);
    assert_eq!(longitudes(alike.option("src_srs", 32610)), Ok(vec![-123.0; 2]));
    let unlike = Job::read([&eleven, &twelve]).option("src_srs", 32610);
    let error = longitudes(unlike.clone()).unwrap_err();
    assert_eq!(longitudes(following(&unlike, &error, 0)), Ok(vec![-117.0, -123.0]));
    let mut each = Job::read([&eleven, &twelve]);
    each.inputs.iter_mut().for_each(|input| drop(input.args.insert("src_srs".into(), json!(32610))));
    assert_eq!(longitudes(each), Ok(vec![-123.0; 2]));
}

#[test]
fn a_unit_a_scale_or_a_datum_for_text_leaves_a_survey_alone() {
    let folder = Folder::new();
    let paths = [folder.write("a.las", tile(10.0, 5703).bytes()), table(&folder, "b.csv", "z", 100.0)];
    let job = Job::read(paths).option("src_srs", 32610);
    for (name, value, want) in
        [("z_unit", json!("ft"), 30.48), ("z_scale", json!(2), 200.0), ("z_offset", json!(1), 101.0)]
    {
        let (written, _) = folder.convert(&job.clone().option(name, value), "out.csv", json!({})).unwrap();
        assert_eq!(heights(&written), [10.0, want], "{name}");
    }
    assert_fails(
        folder.grid(&job.option("vert_srs", "MLLW"), json!({ "inc": 1 })),
        ErrorCode::Crs,
        &["NAVD88", "MLLW"],
    );
}

#[test]
fn a_prj_gives_any_file_that_lacks_one_a_crs() {
    let bare = Las::new(1, ground(&[[500_000.0, 4_900_000.0, 1.0]])).bytes();
    for (name, prj) in [
        ("a.las", "a.prj"),
        ("a.las", "a.las.prj"),
        ("A.LAS", "A.PRJ"),
        ("a.las", "a.PRJ"),
        ("A.LAS", "a.prj"),
    ] {
        let folder = Folder::new();
        folder.write(prj, format!("\u{feff}{UTM_10}\r\n"));
        assert_eq!(info(&Job::read([folder.write(name, &bare)])).unwrap().epsg, Some(32610), "{prj}");
    }
    let folder = Folder::new();
    folder.write("a.prj", UTM_10);
    let text = Job::read([table(&folder, "a.csv", "z", 1.0)]);
    assert_eq!(info(&text).unwrap().epsg, Some(32610));
    let server = Server::honest(folder.path(""));
    assert_eq!(info(&Job::read([format!("{}/a.csv", server.url)])).unwrap().epsg, Some(32610));
    let declared =
        Job::read([folder.write("a.las", Las::new(1, ground(&[[0.0; 3]])).projected(2992).bytes())]);
    assert_eq!(info(&declared).unwrap().epsg, Some(2992));

    let degrees = Job::read([folder.write("a.txt", "lon,lat,z\n-123,44,1\n")]);
    assert_eq!(info(&degrees).unwrap().epsg, Some(4326));
    folder.write("a.prj", "EPSG:4269");
    assert_eq!(info(&degrees).unwrap().epsg, Some(4269));
    folder.write("a.prj", "Projection UTM");
    assert_warns(&info(&text).unwrap().warnings, ".prj beside it cannot be used");
}

#[test]
fn latitudes_beyond_the_pole_are_refused() {
    let folder = Folder::new();
    let swapped =
        Las::new(1, ground(&[[44.0, -124.0, 1.0], [10.0, 20.0, 2.0]])).keys(&[[1024, 2], [2048, 4326]]);
    let job = folder.job(swapped.bytes());
    let phrases = ["tile.las", "latitude of -124", "swapped"];
    assert_fails(folder.grid(&job, json!({ "inc": 1 })), ErrorCode::Crs, &phrases);
    assert_warns(&folder.convert(&job, "out.xyz", json!({})).unwrap().1.warnings, "latitude of -124");
    assert_fails(
        columns(&job.clone().pipe("stream-reproject", json!({ "dst_srs": 3857 }))),
        ErrorCode::Crs,
        &phrases,
    );
    let labelled = Job::read([folder.path("out.xyz")]).option("src_srs", 4326);
    assert_fails(columns(&labelled), ErrorCode::Crs, &phrases[1..]);
    assert_eq!(scan(&job).unwrap().count, 2);
    assert_eq!(heights(&job.clone().option("region", "0/50/0/50")), [2.0]);
    let beyond = job.option("region", "43/45/-125/-123");
    assert_fails(folder.grid(&beyond, json!({ "inc": 1 })), ErrorCode::InvalidRegion, &["latitude"]);
}

#[test]
fn an_output_claims_only_a_datum_that_all_sources_share() {
    let folder = Folder::new();
    let grid = |job: &Job| folder.grid(job, json!({ "inc": 1 })).map(|_| datum_of(&folder));
    assert_eq!(grid(&folder.tiles(&[tile(1.0, 5703), tile(2.0, 5703)])), Ok(Some("NAVD88".into())));
    assert_eq!(grid(&folder.tiles(&[tile(1.0, 5703), tile(2.0, 0)])), Ok(None));
    for tiles in [[tile(1.0, 4979), tile(2.0, 0)], [tile(2.0, 0), tile(1.0, 4979)]] {
        let job = folder.tiles(&tiles);
        let error = grid(&job).unwrap_err();
        assert_eq!(grid(&following(&job, &error, 0)), Ok(Some("WGS 84 ellipsoid".into())));
        assert_eq!(grid(&job.option("allow_mixed_datums", true)), Ok(None));
    }
    let bare = folder.job(tile(1.0, 0).bytes());
    for (given, want) in
        [("mllw", "MLLW"), ("Mean Sea Level", "MSL"), ("EPSG:3855", "EGM2008"), ("navd88", "NAVD88")]
    {
        assert_eq!(grid(&bare.clone().option("vert_srs", given)), Ok(Some(want.into())));
    }
    assert_fails(grid(&bare.option("vert_srs", "MLWL")), ErrorCode::Crs, &["vert_srs", "MLLW"]);
}

#[test]
fn a_stack_forgets_its_datum_when_an_undeclared_source_joins_it() {
    let folder = Folder::new();
    let args = json!({ "res": 1, "state": folder.path("stack.state") });
    for (name, vertical, want) in [("a.las", 5703, Some("NAVD88")), ("b.las", 0, None)] {
        let job = Job::read([folder.write(name, tile(1.0, vertical).bytes())]);
        folder.raster(&job, "multi_stack", args.clone()).unwrap();
        assert_eq!(datum_of(&folder).as_deref(), want);
    }
}

#[test]
fn a_stack_that_claims_no_datum_still_refuses_one_that_clashes() {
    // NAVD88 and no datum, in two runs or in one. Then EGM2008.
    for runs in [&[&[5703][..], &[0]][..], &[&[0], &[5703]], &[&[0, 5703]]] {
        let (folder, mut count) = (Folder::new(), 0);
        let mut add = |verticals: &[u16]| {
            let write = |&vertical: &u16| {
                count += 1;
                folder.write(&format!("{count}.las"), tile(count.into(), vertical).bytes())
            };
            let job = Job::read(verticals.iter().map(write).collect::<Vec<_>>());
            folder
                .raster(&job, "multi_stack", json!({ "res": 1, "state": folder.path("stack.state") }))
                .map(drop)
        };
        runs.iter().for_each(|verticals| add(verticals).unwrap());
        assert_fails(add(&[3855]), ErrorCode::Crs, &["NAVD88", "EGM2008"]);
        add(&[5703]).unwrap();
        assert_eq!(datum_of(&folder), None);
    }
}

#[test]
fn a_direction_for_several_files_goes_to_those_that_it_can_be_meant_for() {
    let folder = Folder::new();
    let las = |z, vertical| folder.write(&format!("{vertical}.las"), tile(z, vertical).bytes());
    let text = table(&folder, "t.csv", "z", 10.0);
    for (files, way) in [
        ([las(-10.0, 5714), text.clone()], "down"),
        ([las(-10.0, 0), text], "down"),
        ([las(-10.0, 5715), las(-10.0, 0)], "up"),
    ] {
        assert_eq!(heights(&Job::read(files).option("z_positive", way)), [-10.0; 2]);
    }
    let stated = Job::read([las(10.0, 5715), las(-10.0, 5714)]).option("z_positive", "down");
    assert_fails(columns(&stated), ErrorCode::InvalidArgument, &["5714.las", "5715.las"]);
}

#[test]
fn a_scale_of_one_does_not_say_which_way_depths_grow() {
    let folder = Folder::new();
    let job = Job::read([table(&folder, "e.csv", "z", -10.0), table(&folder, "d.csv", "depth", 10.0)]);
    let job = job.option("readerArgsFor", json!({ "d.csv": { "z_scale": 1 } }));
    assert_fails(columns(&job), ErrorCode::Crs, &["d.csv", "which way"]);
}

#[test]
fn geocentric_points_are_not_gridded() {
    let folder = Folder::new();
    let job = Job::read([table(&folder, "a.csv", "z", 1.0)]).option("src_srs", 4978);
    assert_fails(folder.grid(&job, json!({ "inc": 1 })), ErrorCode::Crs, &["a.csv", "geocentric"]);
    assert_eq!(heights(&job), [1.0]);
}

#[test]
fn each_built_in_profile_states_a_datum() {
    let folder = Folder::new();
    let job = Job::read([folder.write("a.xyz", "a,b,c,d,e,f\n1,2,3,4,5,1\n")]);
    for profile in ["nos-xyz", "nos-feet-xyz", "nos-fathoms-xyz", "nos-grid", "csb_xyz", "margrav-xyz"] {
        assert!(info(&job.clone().option("profile", profile)).unwrap().vertical_datum.is_some(), "{profile}");
    }
}

#[test]
fn files_that_are_opened_one_at_a_time_keep_their_own_crs() {
    let folder = Folder::new();
    for (name, code) in [("a", 32611), ("b", 0)] {
        let las = Las::new(1, ground(&[[500_000.5, 4_900_000.5, 1.0]]));
        folder.write(&format!("{name}.las"), if code == 0 { las } else { las.projected(code) }.bytes());
    }
    let epsg = |name: &str| raster_info(&Job::read([folder.path(name)]), false).unwrap().dataset.epsg;
    run(&folder.words("@/a.las @/b.las --hook grid:inc=1,output={base}.tif")).unwrap();
    run(&folder.words("@/a.las @/b.las --hook grid:inc=1,output={base}2.tif").option("src_srs", 32610))
        .unwrap();
    run(&folder.words("@/a.tif @/b.tif --hook hillshade").option("src_srs", 32610)).unwrap();
    let made = ["a2.tif", "b2.tif", "a_hillshade.tif", "b_hillshade.tif"];
    assert_eq!(made.map(epsg), [32611, 32610, 32611, 32610].map(Some));
}

#[test]
fn no_data_in_extra_bytes_is_nan_and_stays_marked() {
    let marked = |data_type: u8, is_scaled: bool, no_data: [u8; 8]| {
        let mut descriptor = vec![0; 192];
        (descriptor[2], descriptor[3], descriptor[4]) = (data_type, if is_scaled { 9 } else { 1 }, b'h');
        descriptor[40..48].copy_from_slice(&no_data);
        descriptor[112..120].copy_from_slice(&0.5_f64.to_le_bytes());
        descriptor
    };
    let descriptors = [
        marked(4, true, (-32768_i64).to_le_bytes()),
        marked(4, false, (-32768_i64).to_le_bytes()),
        marked(9, false, (-9999.9_f64).to_le_bytes()),
    ];
    let short = |value: i16| value.to_le_bytes().to_vec();
    let float = |value: f32| value.to_le_bytes().to_vec();
    for (kind, extra_bytes, want) in [
        (0, short(-32768), None),
        (0, short(6), Some(3.0)),
        (1, short(-32768), None),
        (1, short(6), Some(6.0)),
        (2, float(-9999.9), None),
        (2, float(6.0), Some(6.0)),
    ] {
        let folder = Folder::new();
        let las = Las { extra_bytes, ..Las::new(1, ground(&[[1.0; 3]])) };
        let job = folder.job(las.vlr("LASF_Spec", 4, &descriptors[kind]).bytes());
        for job in [folder.convert(&job, "out.laz", json!({})).unwrap().0, job] {
            assert_eq!(Some(columns(&job).unwrap()["h"][0]).filter(|value| !value.is_nan()), want, "{kind}");
        }
    }
}

#[test]
fn a_stream_has_one_unit_and_one_datum_of_heights() {
    let folder = Folder::new();
    // EPSG:8228 is NAVD88 in feet.
    assert_eq!(heights(&folder.tiles(&[tile(1.0, 5703), tile(100.0, 8228)])), [1.0, 30.48]);
    let elsewhere = tile(100.0, 0).keys(&[[1024, 1], [3072, 32611], [4096, 8228]]);
    assert_eq!(heights(&folder.tiles(&[tile(1.0, 5703), elsewhere])), [1.0, 30.48]);
    let mixed = folder.tiles(&[tile(1.0, 5703), tile(2.0, 3855)]);
    assert_fails(columns(&mixed), ErrorCode::Crs, &["NAVD88", "EGM2008"]);
    assert_eq!(heights(&mixed.option("allow_mixed_datums", true)), [1.0, 2.0]);
}

#[test]
fn a_file_s_unit_outranks_that_of_a_vertical_code() {
    let folder = Folder::new();
    let job = Job::read([
        table(&folder, "m.csv", "Elevation (m)", 1.0),
        table(&folder, "f.csv", "Depth (ft)", 100.0),
    ]);
    let job = job.option("src_srs", 32610);
    for (args, want) in [
        (json!({ "vert_srs": 5866 }), -30.48),
        (json!({ "vert_srs": 5703, "z_positive": "down" }), -30.48),
        (json!({ "src_srs": "32610+5866" }), -30.48),
        (json!({ "vert_srs": 5866, "z_unit": "m" }), -100.0),
    ] {
        assert_eq!(
            heights(&job.clone().option("readerArgsFor", json!({ "f.csv": args }))),
            [1.0, want],
            "{args}"
        );
    }
    let relabelled = folder.job(tile(1.0, 5703).bytes()).option("src_srs", "32610+8228");
    assert_eq!(folder.grid(&relabelled, json!({ "inc": 1 })).unwrap().summary.grid.unwrap().z_unit, "foot");
}

#[test]
fn a_datum_reaches_every_file_that_declares_none() {
    let folder = Folder::new();
    let job = Job::read([table(&folder, "m.csv", "z", 0.0), table(&folder, "f.csv", "z (ft)", 100.0)]);
    let (job, args) = (job.option("src_srs", 32610), json!({ "inc": 1, "crs": "32610+5703" }));
    assert_eq!(folder.grid(&job.clone().option("vert_srs", 5703), args.clone()).unwrap().filled(), [15.24]);
    let one = job.option("readerArgsFor", json!({ "m.csv": { "vert_srs": 5703 } }));
    assert_eq!(folder.grid(&one, args).unwrap_err().remedies[0].file, Some(folder.path("f.csv")));
}

#[test]
fn every_remedy_for_a_negative_scale_turns_only_depths() {
    let folder = Folder::new();
    for files in [
        [("depth", 10.0), ("z", -10.0)],
        [("z", -10.0), ("depth", 10.0)],
        [("depth", 10.0), ("depth_ft", 10.0)],
    ] {
        let paths = files.map(|(column, z)| table(&folder, &format!("{column}.csv"), column, z));
        let job = Job::read(paths).option("z_scale", -1);
        let error = columns(&job).unwrap_err();
        assert_eq!(error.remedies.len(), 1, "{error}");
        assert!(heights(&following(&job, &error, 0)).iter().all(|&z| z < 0.0), "{error}");
    }
    assert_warns(&info(&Job::read([folder.path("depth.csv")])).unwrap().warnings, "z_positive=down");
}

#[test]
fn text_with_latitude_first_is_advised_to_swap_its_columns() {
    let folder = Folder::new();
    let job = Job::read([folder.write("a.txt", "44.5 -123.5 7\n44.6 -123.6 7\n")]).option("src_srs", 4326);
    for job in [job.clone(), job.option("region", "-124/-123/44/45")] {
        let error = folder.grid(&job, json!({ "inc": 1 })).unwrap_err();
        assert!(error.remedies.iter().all(|remedy| remedy.name != "region"), "{error}");
        assert_eq!(columns(&following(&job, &error, 0)).unwrap()["x"], [-123.5, -123.6]);
    }
}

#[test]
fn a_bare_increment_is_not_degrees_by_the_order_of_sources() {
    let folder = Folder::new();
    let degrees = folder.write("a.csv", "lon,lat,z\n-123.001,44.253,1\n");
    let job = Job::read([degrees.clone(), folder.write("b.las", tile(3.0, 0).bytes())]);
    let error = folder.grid(&job, json!({ "inc": 5 })).unwrap_err();
    assert_eq!(error.remedies[0].assignment(), "crs=EPSG:32610");
    for (args, cells) in [
        (json!({ "inc": 5, "crs": 32610 }), 2),
        (json!({ "inc": "5metre" }), 2),
        (json!({ "inc": 0.0001 }), 2),
        (json!({ "inc": "5d" }), 1),
    ] {
        assert_eq!(folder.grid(&job, args.clone()).unwrap().filled().len(), cells, "{args}");
    }
    assert_eq!(folder.grid(&Job::read([degrees]), json!({ "inc": 5 })).unwrap().filled(), [1.0]);
}

#[test]
fn writing_points_as_a_raster_points_to_grid() {
    let folder = Folder::new();
    let written = folder.convert(&folder.job(tile(1.0, 0).bytes()), "a.tif", json!({}));
    assert_fails(written.map(drop), ErrorCode::InvalidArgument, &["`grid`"]);
}
