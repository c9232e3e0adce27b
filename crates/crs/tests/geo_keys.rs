//! GeoTIFF keys, alone and beside WKT as LAS files hold them.

use swathe_crs::{Crs, Declared, GeoKeys, Heights, Reprojection, Unit};

fn keys(shorts: &[(u16, u16)], doubles: &[(u16, f64)]) -> GeoKeys {
    let mut directory = vec![1, 1, 0, (shorts.len() + doubles.len()) as u16];
    directory.extend(shorts.iter().flat_map(|&(key, value)| [key, 0, 1, value]));
    directory.extend(doubles.iter().zip(0..).flat_map(|(&(key, _), offset)| [key, 34736, 1, offset]));
    GeoKeys { directory, doubles: doubles.iter().map(|entry| entry.1).collect(), ascii: String::new() }
}

fn read(shorts: &[(u16, u16)], doubles: &[(u16, f64)]) -> Declared {
    Declared::from_las(None, Some(&keys(shorts, doubles)), false)
}

fn epsg(declared: &Declared) -> Option<u32> {
    declared.crs.as_ref()?.epsg()
}

fn assert_lands(declared: &Declared, [x, y]: [f64; 2], expected: [f64; 2]) {
    let change = Reprojection::new(declared.crs.as_ref().unwrap(), &Crs::wgs84()).unwrap();
    let got = change.near(x, y).unwrap().point(x, y).unwrap();
    assert!((got[0] - expected[0]).hypot(got[1] - expected[1]) < 1e-11, "{got:?}");
}

#[test]
fn the_projected_key_outranks_the_geographic_one() {
    assert_eq!(epsg(&read(&[(1024, 1), (2048, 4326), (3072, 32612)], &[])), Some(32612));
    assert_eq!(epsg(&read(&[(1024, 2), (2048, 4326)], &[])), Some(4326));
}

#[test]
fn no_code_does_not_mean_geographic() {
    for shorts in [&[(1024, 1), (3072, 32767)][..], &[(3072, 65535)], &[(1024, 1)], &[(1024, 32767)]] {
        let declared = read(&[shorts, &[(2048, 4326), (3076, 9002)]].concat(), &[]);
        assert!(declared.crs.is_none() && declared.warnings.len() == 1, "{declared:?}");
        assert_eq!(declared.horizontal_unit.unwrap().name, "foot");
    }
}

#[test]
fn a_unit_key_overrides_the_unit_of_a_code() {
    let declared = read(&[(1024, 1), (3072, 26995), (3076, 9003), (4096, 5703), (4099, 9003)], &[]);
    assert_eq!(epsg(&declared), None);
    assert_eq!(declared.heights.unit, Unit::parse("us-ft").ok());
    assert_eq!(declared.horizontal_unit, declared.heights.unit);
    // From pyproj.
    assert_lands(&declared, [2_045_000.0, 1_270_000.0], [-91.153_806_231_609_62, 32.988_804_707_581_49]);
}

#[test]
fn user_defined_oregon_lambert_lands_where_pyproj_puts_it() {
    let declared = read(
        &[(1024, 1), (2048, 32767), (2050, 6152), (3072, 32767), (3074, 32767), (3075, 8), (3076, 9002)],
        &[
            (3078, 43.0),
            (3079, 45.5),
            (3084, -120.5),
            (3085, 41.75),
            (3086, 1_312_335.958_005_249),
            (3087, 0.0),
        ],
    );
    assert_eq!(epsg(&declared), Some(2994));
    assert_lands(&declared, [636_001.76, 848_935.2], [-123.073_395_163_521_95, 44.049_906_162_938_95]);
}

#[test]
fn projections_may_be_given_by_code() {
    for (base, conversion, code) in [(4326, 16010, 32610), (4326, 16133, 32733), (4269, 10433, 26943)] {
        assert_eq!(
            epsg(&read(&[(2048, base), (3072, 32767), (3074, conversion), (3076, 9001)], &[])),
            Some(code)
        );
    }
}

#[test]
fn incomplete_projections_are_not_guessed() {
    let shorts = [(1024, 1), (2048, 4269), (3075, 1), (3076, 9001)];
    assert!(read(&shorts, &[]).warnings[0].contains("Longitude"));
    assert!(read(&shorts[..3], &[(3080, 9.0)]).warnings[0].contains("unit"));
    let mut cut_short = keys(&shorts, &[(3080, 9.0), (3082, 500_000.0)]);
    cut_short.doubles.pop();
    assert!(Declared::from_las(None, Some(&cut_short), false).crs.is_none());
}

#[test]
fn a_code_without_a_definition_can_be_written_but_not_transformed() {
    for (key, code) in [(3072, 27200), (2048, 4978)] {
        let crs = read(&[(key, code)], &[]).crs.unwrap();
        let written = crs.to_geo_keys(&Heights::default()).unwrap();
        assert!(written.directory.chunks(4).any(|entry| entry == [key, 0, 1, code]));
        assert!(Reprojection::new(&crs, &crs).is_ok());
        assert!(Reprojection::new(&crs, &Crs::wgs84()).unwrap_err().message.contains(&code.to_string()));
    }
}

#[test]
fn the_flagged_record_wins_and_the_other_fills_in() {
    let wkt = Crs::parse("26910").unwrap().wkt().unwrap();
    let other_zone = keys(&[(3072, 26911), (4099, 9002)], &[]);
    for (wkt_flag, code) in [(true, 26910), (false, 26911)] {
        let declared = Declared::from_las(Some(&wkt), Some(&other_zone), wkt_flag);
        assert_eq!((epsg(&declared), declared.warnings.len()), (Some(code), 1));
        assert_eq!(declared.heights.unit.is_some(), !wkt_flag);
        assert!(declared.crs.unwrap().wkt().unwrap().contains(&code.to_string()));
    }
    let broken = Declared::from_las(Some(&wkt[..90]), Some(&other_zone), true);
    assert!(epsg(&broken) == Some(26911) && broken.warnings[0].contains("cut short"));

    let no_datum = Crs::parse("+proj=utm +zone=11 +ellps=GRS80").unwrap().wkt().unwrap();
    assert_eq!(epsg(&Declared::from_las(Some(&no_datum), Some(&other_zone), true)), Some(26911));
    assert_eq!(epsg(&Declared::from_las(Some(&no_datum), Some(&keys(&[(3072, 26910)], &[])), true)), None);
    assert!(Declared::from_las(Some("''\0"), None, true).warnings.is_empty());
}

#[test]
fn a_bare_height_unit_keeps_the_crs_plain_for_gdal() {
    let crs = Crs::parse("2992+6360").unwrap();
    let bare = Heights { unit: Unit::parse("ft").ok(), datum: None };
    for (heights, minor_revision) in [(bare, 0), (crs.heights(), 1)] {
        let written = crs.to_geo_keys(&heights).unwrap();
        assert_eq!(written.directory[2], minor_revision);
        assert_eq!(Declared::from_las(None, Some(&written), false).heights, heights);
    }
}

#[test]
fn damaged_keys_never_panic() {
    let mut random = fastrand::Rng::with_seed(2);
    let crs = Crs::parse("+proj=aea +lat_1=20 +lat_2=30 +ellps=intl +towgs84=1,2,3").unwrap();
    let sound = crs.to_geo_keys(&Crs::parse("4326+5703").unwrap().heights()).unwrap();
    for _ in 0..3000 {
        let mut damaged = GeoKeys { ascii: "é".repeat(random.usize(..40)), ..sound.clone() };
        let value = [random.u16(..), random.u16(..20), 65535, 5001][random.usize(..4)];
        damaged.directory[random.usize(..sound.directory.len())] = value;
        damaged.doubles[random.usize(..sound.doubles.len())] = f64::from_bits(random.u64(..));
        damaged.directory.truncate(random.usize(..400));
        if let Some(read) = Declared::from_las(None, Some(&damaged), false).crs {
            let _ = Reprojection::new(&read, &Crs::wgs84()).and_then(|change| change.near(0.0, 0.0));
        }
    }
}

#[test]
fn a_stated_shift_is_kept_beside_a_known_datum() {
    let written = |text: &str| Crs::parse(text).unwrap().to_geo_keys(&Heights::default()).unwrap();
    // Where pyproj puts each point.
    for (projection, code, point, expected) in [
        ("utm +zone=14", Some(26714), [414_000.0, 4_428_000.0], [-100.00803441184463, 39.9996790437896]),
        ("tmerc +lon_0=-100", None, [1_000.0, 4_428_000.0], [-99.98886440932331, 39.98809935373317]),
        ("longlat", Some(4267), [-100.0, 40.0], [-100.00057297748212, 39.9999783049052]),
    ] {
        let keys = written(&format!("+proj={projection} +datum=NAD27 +towgs84=-22,157,176"));
        let declared = Declared::from_las(None, Some(&keys), false);
        assert_eq!(epsg(&declared), code);
        assert_lands(&declared, point, expected);
    }
    // GDAL keeps a shift only on a datum with no code. One that the registry lists is not worth the code.
    for (shift, has_code) in [("-22,157,176", false), ("-8,160,176", true)] {
        let keys = written(&format!("+proj=utm +zone=14 +datum=NAD27 +towgs84={shift}"));
        assert_eq!([26714, 4267, 6267].iter().any(|code| keys.directory.contains(code)), has_code);
    }
    assert_eq!(written("+proj=utm +zone=10 +datum=NAD83 +towgs84=0,0,0"), written("26910"));
    let malformed = read(&[(3072, 26714)], &[(2062, 5.0)]);
    assert!(epsg(&malformed) == Some(26714) && malformed.warnings[0].contains("shift"));
}
