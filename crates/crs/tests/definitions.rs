//! Reading and writing CRSs as text.

use swathe_crs::{Crs, Declared, Heights, Unit, VerticalDatum};

fn crs(text: &str) -> Crs {
    Crs::parse(text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn refusal(text: &str) -> String {
    Crs::parse(text).expect_err(text).to_string()
}

fn exported() -> impl Iterator<Item = (u32, &'static str)> {
    let lines = include_str!("data/definitions.txt").lines().skip(1);
    lines.map(|line| line.split_once(' ').unwrap()).map(|(code, text)| (code.parse().unwrap(), text))
}

#[test]
fn a_code_has_many_spellings() {
    for text in [
        "EPSG:2154",
        " epsg:2154\n",
        "2154",
        "+init=epsg:2154",
        "urn:ogc:def:crs:EPSG::2154",
        "urn:ogc:def:crs:EPSG:9.8.15:2154",
        "http://www.opengis.net/def/crs/EPSG/0/2154",
        "EPSG:2154+5720",
        "EPSG:2154+EPSG:5720",
        "urn:ogc:def:crs,crs:EPSG::2154,crs:EPSG::5720",
        "EPSG:5698",
    ] {
        assert_eq!(crs(text).to_string(), "EPSG:2154", "{text}");
    }
    for text in ["OGC:CRS84", "urn:ogc:def:crs:OGC:1.3:CRS84", "WGS84", "+proj=longlat +datum=WGS84 +no_defs"]
    {
        assert_eq!(crs(text).epsg(), Some(4326), "{text}");
    }
}

#[test]
fn refusals_name_the_cause() {
    assert!(refusal("EPSG:999999").contains("EPSG:999999"));
    assert!(refusal("EPSG:2154+4326").contains("EPSG:4326"));
    assert!(refusal("EPSG:5703").contains("vertical"));
    assert!(refusal("ESRI:2154").contains("ESRI:2154"));
    assert!(refusal("+proj=robin +datum=WGS84").contains("robin"));
    assert!(refusal("+proj=utm +zone=61").contains("zone"));
    assert!(refusal("+proj=utm +zone=10 +axis=wsu").contains("axis"));
    assert!(refusal("+proj=utm +zone=10 +ellps=clrk66 +nadgrids=conus").contains("nadgrids"));
    assert!(refusal(&format!("{}]", "A[".repeat(10_000))).contains("nested"));
}

#[test]
fn definitions_without_codes_are_identified() {
    for (code, text) in exported() {
        assert_eq!(crs(text).epsg(), Some(code), "{text}");
    }
    assert_eq!(crs("+proj=utm +zone=10 +datum=NAD83 +units=m").epsg(), Some(26910));
    let sphere = "+proj=merc +a=6378137 +b=6378137 +lat_ts=0 +lon_0=0 +k=1 +units=m +nadgrids=@null +wktext";
    assert_eq!(crs(sphere).epsg(), Some(3857));
    // An ellipsoid does not say which datum is meant.
    assert_eq!(crs("+proj=utm +zone=10 +ellps=GRS80").epsg(), None);
}

#[test]
fn written_wkt_and_keys_and_json_read_back_the_same() {
    let codes = (2000..33_000).step_by(23).chain(exported().map(|entry| entry.0));
    let own = [
        "+proj=lcc +lat_1=40 +lat_2=41 +lon_0=3 +ellps=intl +towgs84=1,2,3 +units=us-ft",
        "+proj=longlat +R=6371000",
    ];
    for original in codes.filter_map(|code| Crs::from_epsg(code).ok()).chain(own.map(crs)) {
        let keys = original.to_geo_keys(&original.heights()).unwrap();
        let from_keys = Declared::from_las(None, Some(&keys), false).crs.unwrap();
        let from_json: Crs = serde_json::from_str(&serde_json::to_string(&original).unwrap()).unwrap();
        for copy in [from_keys, from_json].into_iter().chain(original.wkt().as_deref().map(crs)) {
            assert!(copy.same_horizontal(&original) && copy.epsg() == original.epsg(), "{original}");
        }
    }
}

#[test]
fn a_proj_string_names_a_crs_in_messages_but_not_in_files() {
    for text in ["+proj=aea +lat_1=30 +lat_2=45 +datum=NAD83", "+R=6371000 +proj=longlat +vunits=ft"] {
        let own = crs(text);
        let written = own.wkt().unwrap() + &own.to_geo_keys(&own.heights()).unwrap().ascii;
        assert!(own.to_string() == text && !written.contains('='), "{written}");
    }
}

#[test]
fn a_code_that_contradicts_its_text_is_dropped() {
    let wkt = crs("EPSG:26910").wkt().unwrap();
    let metre = r#"UNIT["metre",1,AUTHORITY["EPSG","9001"]]"#;
    for altered in [wkt.replace(metre, r#"UNIT["foot",0.3048]"#), wkt.replace("-123", "-120.5")] {
        let declared = Declared::from_las(Some(&altered), None, true);
        assert!(declared.warnings[0].contains("EPSG:26910"));
        let read = declared.crs.unwrap();
        assert!(read.epsg().is_none() && !read.same_horizontal(&crs("26910")));
        assert_eq!(read.wkt().unwrap(), altered);
    }
    for unreadable in
        [wkt.replace("Transverse_Mercator", "Robinson"), wkt.replace(metre, r#"UNIT["foot",1]"#)]
    {
        assert!(Crs::parse(&unreadable).is_err(), "{unreadable}");
    }
}

#[test]
fn mirrored_axes_are_not_taken_for_eastings() {
    let krovak = exported().find(|entry| entry.0 == 5514).unwrap().1;
    assert!(refusal(&krovak.replace(r#",AXIS["Easting",EAST],AXIS["Northing",NORTH]"#, "")).contains("axes"));
    assert!(refusal(&crs("26910").wkt().unwrap().replace("EAST]", "WEST]")).contains("axes"));
}

#[test]
fn wkt2_keeps_horizontal_and_vertical_units_apart() {
    let horizontal = exported().find(|entry| entry.0 == 2992 && entry.1.starts_with("PROJCRS")).unwrap().1;
    let vertical = r#"VERTCRS["NAVD88 height (ftUS)",VDATUM["North American Vertical Datum 1988"],CS[vertical,1],
        AXIS["gravity-related height (H)",up,LENGTHUNIT["US survey foot",0.304800609601219]]]"#;
    let declared =
        Declared::from_las(Some(&format!(r#"COMPOUNDCRS["both",{horizontal},{vertical}]"#)), None, true);
    assert_eq!(declared.horizontal_unit.unwrap().name, "foot");
    assert_eq!(declared.heights.unit.unwrap().name, "US survey foot");
    assert_eq!(declared.heights.datum.unwrap().to_string(), "NAVD88");
    assert_eq!(Declared::from_las(Some(horizontal), None, true).heights, Heights::default());
}

#[test]
fn a_vertical_datum_is_the_same_in_any_unit() {
    let by_code = |code: u32| crs(&format!("6339+{code}")).heights().datum.unwrap();
    let by_name = |name: &str| VerticalDatum::from_name(name).unwrap();
    let names = ["NAVD88 height - Geoid12B (m)", "NAVD_1988", "North American Vertical Datum of 1988"];
    for datum in [6360, 8228].map(by_code).into_iter().chain(names.map(by_name)) {
        assert!(datum.same_as(&by_code(5703)), "{datum}");
    }
    for datum in [by_code(5702), by_code(6357), by_name("Harbour zero"), crs("4979").heights().datum.unwrap()]
    {
        assert!(!datum.same_as(&by_code(5703)), "{datum}");
    }
    assert!(by_name("EVRF2007_height").same_as(&by_code(5621)));
    assert!(VerticalDatum::from_name("unknown").is_none());
}

#[test]
fn units_have_canonical_names() {
    let spellings = [
        ("metre", &["m", "Meters", "metre"][..]),
        ("foot", &["ft", "foot", "feet", "international feet"]),
        ("US survey foot", &["us-ft", "ftUS", "US survey feet", "Foot_US"]),
    ];
    for (name, texts) in spellings {
        texts.iter().for_each(|text| assert_eq!(Unit::parse(text).unwrap().name, name));
    }
    assert!(!Unit::parse("ft").unwrap().same_as(&Unit::parse("us-ft").unwrap()));
    assert!(Unit::parse("cubit").is_err());
}

#[test]
fn damaged_text_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let pieces = ["[", "]", ",", "\"", "é", "1e308", "-", "0", "nan", "inf", "9", "", " "];
    let strings =
        ["+proj=omerc +lat_0=4 +lonc=102 +alpha=323 +k=0.99 +ellps=GRS80 +towgs84=0,0,1", "EPSG:2154+5720"];
    for text in exported().map(|entry| entry.1).chain(strings) {
        for _ in 0..25 {
            let start = text.floor_char_boundary(random.usize(..text.len()));
            let end = text.floor_char_boundary(start + random.usize(..4));
            let damaged = format!("{}{}{}", &text[..start], random.choice(pieces).unwrap(), &text[end..]);
            let Ok(read) = Crs::parse(&damaged) else { continue };
            let _ = (read.wkt(), read.to_geo_keys(&read.heights()));
            let transform =
                swathe_crs::Reprojection::new(&read, &Crs::wgs84()).and_then(|change| change.near(5.0, 5.0));
            let _ = transform.map(|transform| transform.point(1e300, -1e9));
        }
    }
}
