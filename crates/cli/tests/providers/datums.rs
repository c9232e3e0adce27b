//! The vertical datums that modules state.

use serde_json::json;
use swathe_fixtures::{Answer, Tiff};

use crate::stand_in::{StandIn, parameter, path, reply};

const FIELD: &str = "default_vert_srs";

/// One product and one survey, wherever they are looked for. Their files are at 124° W, 44° N.
fn coast() -> StandIn {
    let stand_in = StandIn::new(|asked| match path(asked) {
        "/tnmaccess.nationalmap.gov/api/v1/products" => {
            let edges: Vec<f64> = parameter(&asked.target, "bbox").split(',').flat_map(str::parse).collect();
            let bounds = json!({ "minX": edges[0], "minY": edges[1], "maxX": edges[2], "maxY": edges[3] });
            reply(
                json!({ "total": 1, "items": [{ "downloadURL": "https://files.invalid/a.tif", "boundingBox": bounds }] }),
            )
        }
        layer if layer.ends_with("/query") => {
            let survey = json!({ "SURVEY_ID": "H1", "BAGS_EXIST": "N", "DOWNLOAD_URL": "https://files.invalid/H/H1.html" });
            reply(json!({ "features": [{ "attributes": survey }] }))
        }
        folder if folder.ends_with('/') => reply("<a href='H1.xyz.gz'>"),
        soundings if soundings.ends_with(".gz") => reply(
            "survey_id,lat,long,depth,quality_code,active\nH1,44.25,-123.75,10,,1\nH1,44.5,-123.5,12,,1\n",
        ),
        _ => Answer::Honest,
    });
    let tiff = Tiff::floats([16, 16], [16, 16], |_, _| 7.0)
        .doubles(33550, &[0.0625, 0.0625, 0.0])
        .doubles(33922, &[0.0, 0.0, 0.0, -124.0, 45.0, 0.0])
        .integers(34735, &[1, 1, 0, 2, 1024, 0, 1, 2, 2048, 0, 1, 4326]);
    stand_in.home.write("served/files.invalid/a.tif", tiff.bytes());
    stand_in
}

#[test]
fn each_module_states_the_datum_of_its_place() {
    let stand_in = coast();
    for (words, want) in [
        ("ned -R -124/-123/44/45", "NAVD88"),
        ("3dep -R -150/-149/61/62", "NAVD88"),
        ("ned -R -158/-157/21/22", "MSL"),
        ("ned -R -67/-66/18/18.5", "MSL"),
        ("ned -R -114/-113/53/54", "-"),
        ("ned -R -106/-105/49/50", "-"),
        ("ned -R -106/-105/48/49", "NAVD88"),
        ("ned -R -64/-63/44/45", "-"),
        ("ned -R -100/-99/19/20", "-"),
        ("ned -R -82/-81/24/25", "NAVD88"),
        ("tnm:datasets=10 -R -150/-149/61/62", "-"),
        ("nos_hydro -R -76/-75/36/37", "Low Water"),
        ("nos_hydro -R -87/-86/43/44", "Low Water"),
        ("etopo -R 0/1/0/1", "EGM2008"),
        ("etopo:datatype=bed_sid -R 0/1/0/1", "-"),
        ("gebco -R 0/1/0/1", "MSL"),
        ("gmrt -R 0/1/0/1", "MSL"),
    ] {
        assert_eq!(stand_in.found(words, FIELD), [want], "{words}");
    }
}

#[test]
fn land_and_soundings_are_not_mixed_unasked() {
    let stand_in = coast();
    let grid = |words: &str| {
        stand_in.swathe(&format!(
            "run -R -124/-123/44/45 {words} --global-hook grid:inc=0.5,output=dem.tif --overwrite"
        ))
    };
    let refused = grid("ned nos_hydro");
    assert!(refused.code == 1 && refused.stderr.contains("on Low Water, but"), "{}", refused.stderr);
    for (words, datum) in [
        ("ned", "NAVD88"),
        ("nos_hydro", "Low Water"),
        ("ned:vert_srs=EGM96", "EGM96"),
        ("nos_hydro:vert_srs=MLW", "MLW"),
        ("ned:vert_srs=MLLW nos_hydro", "Low Water"),
        ("nos_hydro ned:vert_srs=MLLW", "Low Water"),
    ] {
        assert_eq!(grid(words).code, 0, "{words}");
        assert!(stand_in.swathe("info dem.tif").stdout.contains(datum), "{words}");
    }
    stand_in.home.write("b.xyz", "-123.75 44.25 -3\n");
    let named = grid("nos_hydro ned:vert_srs=MLLW file:path=b.xyz,src_srs=EPSG:4326,vert_srs=MLW");
    assert!(named.code == 1 && named.stderr.contains("on MLW, but"), "{}", named.stderr);
    assert_eq!(grid("ned nos_hydro --allow-mixed-datums").code, 0);
}

#[test]
fn a_state_on_a_named_low_water_gives_up_the_name_when_soundings_join_it() {
    let stand_in = coast();
    for (words, datum) in [("ned:vert_srs=MLLW", "MLLW"), ("nos_hydro", "Low Water")] {
        let hook = "multi_stack:res=0.5,output=dem.tif,state=sums.state";
        let added =
            stand_in.swathe(&format!("run -R -124/-123/44/45 {words} --global-hook {hook} --overwrite"));
        assert_eq!(added.code, 0, "{}", added.stderr);
        let told = stand_in.swathe("info dem*.tif");
        assert!(told.stdout.contains(datum), "{words}: {}{}", told.stdout, told.stderr);
    }
}
