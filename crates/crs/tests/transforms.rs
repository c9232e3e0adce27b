//! Exact transforms, extents and the interpolating path.

use std::cell::Cell;

use swathe_core::Result;
use swathe_crs::{Crs, Reprojection, Transform};

/// Source, target, a point, and where pyproj (PROJ 9.8, no grids) puts it.
const PYPROJ: &[(u32, u32, [f64; 2], [f64; 2])] = &[
    (2994, 4326, [636895.0, 848941.0], [-123.06999939, 44.049998823]),
    (2227, 6339, [6126548.0, 2008013.0], [588391.1713, 4150810.9976]),
    (2994, 6339, [636895.0, 848941.0], [494392.5762, 4877428.5059]),
    (26910, 4326, [500000.0, 4994059.0], [-123.0, 45.099997927]),
    (26710, 4326, [588484.0, 4150619.0], [-122.000003563, 37.500002484]),
    (26718, 4326, [499980.0, 5093820.0], [-74.999998029, 45.999999396]),
    (26710, 26910, [588484.0, 4150619.0], [588390.9294, 4150811.2149]),
    (2959, 4326, [500000.0, 5094046.0], [-75.00000199, 45.999995747]),
    (2959, 26918, [500000.0, 5094046.0], [499999.8459, 5094047.0195]),
    (25832, 4326, [514333.0, 5538650.0], [9.199994284, 50.00000121]),
    (2154, 3857, [648583.0, 6855775.0], [256034.4278, 6240993.892]),
    (27572, 2154, [597317.0, 2422399.0], [648583.5194, 6855774.8111]),
    (28356, 7856, [314858.0, 6258221.0], [314858.479, 6258222.4186]),
    (7856, 4326, [314858.0, 6258221.0], [150.999998194, -33.800002216]),
    (27700, 4326, [468749.0, 233978.0], [-0.999993585, 51.999996896]),
    (27700, 25830, [468749.0, 233978.0], [637294.8157, 5762926.4798]),
    (2056, 4326, [2642695.0, 1205591.0], [7.999994529, 47.000004334]),
    (21781, 2056, [642695.0, 205591.0], [2642695.0, 1205591.0]),
    (28992, 4326, [128410.0, 445807.0], [4.99999872, 52.000004414]),
    (2193, 4326, [1770725.0, 5570327.0], [174.99999422, -40.000000343]),
    (6677, 4326, [-30165.0, -33232.0], [139.500000181, 35.700003014]),
    (3031, 4326, [343125.0, -1376197.0], [165.999978423, -77.000001869]),
    (3413, 4326, [-190690.0, -2179602.0], [-49.999987843, 69.99999968]),
    (3035, 4326, [4878271.0, 4139313.0], [19.999995395, 59.99999798]),
    (5070, 4326, [-338391.0, 1894100.0], [-100.0000048, 39.999998596]),
    (26931, 4326, [798964.0, 686504.0], [-134.000004609, 57.999996615]),
    (4326, 32610, [-122.5, 44.0], [540087.074, 4871994.347]),
    (6244, 4326, [1063800.0, 1276905.0], [-70.49999778, 7.099998162]),
];

fn near(from: impl ToString, to: impl ToString, [x, y]: [f64; 2]) -> Result<Transform> {
    Reprojection::new(&Crs::parse(&from.to_string())?, &Crs::parse(&to.to_string())?)?.near(x, y)
}

fn assert_close<const N: usize>(got: [f64; N], expected: [f64; N], tolerance: f64) {
    assert!(got.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance), "{got:?} is not {expected:?}");
}

fn metres_per_unit(code: u32) -> f64 {
    Crs::from_epsg(code).unwrap().linear_unit().map_or(111_000.0, |unit| unit.metres)
}

#[test]
fn points_land_within_a_millimetre_of_pyproj() {
    for &(from, to, point, expected) in PYPROJ {
        let transform = near(from, to, point).unwrap();
        assert_close(transform.point(point[0], point[1]).unwrap(), expected, 1e-3 / metres_per_unit(to));
    }
}

#[test]
fn oblique_mercator_matches_pyproj_at_any_azimuth() {
    for (latitude, angles, expected) in [
        (40.0, "+alpha=120", [138_648.741, -17_109.775]),
        (-40.0, "+alpha=120", [139_048.101, -19_755.803]),
        (40.0, "+alpha=180", [-84_135.788, -111_525.982]),
        (-40.0, "+alpha=200", [-137_423.954, -29_003.072]),
        (40.0, "+alpha=-120 +gamma=10", [133_580.958, -40_926.127]),
        (40.0, "+alpha=120 +no_uoff", [5_838_692.286, -3_308_031.450]),
        (40.0, "+alpha=90 +no_uoff", [84_146.223, 111_521.955]),
    ] {
        let to = format!("+proj=omerc +lat_0={latitude} +lonc=-100 {angles} +datum=WGS84");
        let transform = near(4326, to, [-100.0, latitude]).unwrap();
        assert_close(transform.point(-99.0, latitude + 1.0).unwrap(), expected, 1e-3);
    }
}

#[test]
fn a_definitions_own_shift_is_applied_both_ways() {
    let own = "+proj=tmerc +lat_0=49 +lon_0=-2 +k=0.9996012717 +x_0=400000 +y_0=-100000 +ellps=airy \
               +towgs84=446.448,-125.157,542.06,0.15,0.247,0.842,-20.489";
    // From pyproj.
    let there = near(own, 4326, [468_000.0, 233_000.0]).unwrap().point(468_000.0, 233_000.0).unwrap();
    assert_close(there, [-1.011_095_637_023, 51.991_297_382_604], 1e-11);
    let back = near(4326, own, [-1.0, 52.0]).unwrap().point(-1.0, 52.0).unwrap();
    assert_close(back, [468_748.555_7, 233_978.338_8], 1e-3);
}

#[test]
fn the_shift_depends_on_the_position_and_not_on_history() {
    let places =
        [([-120.0, 37.0], "NAD27 to WGS 84 (6), accurate to 7 m"), ([-75.0, 46.0], "NAD27 to WGS 84 (12)")];
    for (position, expected) in [places[0], places[1], places[0]] {
        assert!(near(4267, 4326, position).unwrap().description().contains(expected));
    }
}

#[test]
fn a_ballpark_is_named_when_close_and_refused_when_not() {
    let position = [500_000.0, 5_000_000.0];
    assert!(
        near("+proj=utm +zone=10 +ellps=GRS80", 4326, position).unwrap().description().contains("ballpark")
    );
    assert!(near("+proj=utm +zone=10 +ellps=clrk66", 4326, position).is_err());
    // NAD27 in Europe; the Greek grid, on a modern ellipsoid but 300 m off, in Asia; Israel's displaced frame.
    assert!(near(4267, 4326, [10.0, 50.0]).is_err());
    assert!(near(4121, 4326, [100.0, 40.0]).is_err());
    assert!(near(6983, 4326, [35.0, 32.0]).is_err());
}

#[test]
fn points_that_a_crs_cannot_hold_are_none() {
    let to_utm = near(4326, 32610, [-123.0, 45.0]).unwrap();
    for [x, y] in [[-33.1, 0.0], [0.0, 91.0], [500_000.0, 45.0], [f64::NAN, 0.0]] {
        assert_eq!(to_utm.point(x, y), None, "{x} {y}");
    }
    assert_close(to_utm.point(237.0, 0.0).unwrap(), [500_000.0, 0.0], 1e-6);
    assert_eq!(near(32610, 4326, [5e5, 5e6]).unwrap().point(5e5, 1e9), None);
}

fn envelope(from: u32, to: u32, bounds: [f64; 4]) -> Result<[f64; 4]> {
    near(from, to, [bounds[0], bounds[2]])?.envelope(bounds)
}

#[test]
fn envelopes_match_pyproj_densified_ten_thousand_times() {
    let bulging = [-124.272_032_960, -121.092_245_190, 44.237_790_746, 45.153_477_183];
    assert_close(envelope(32610, 4326, [4e5, 6.5e5, 4.9e6, 5e6]).unwrap(), bulging, 1e-8);
    let sagging = [419_825.740_2, 620_261.668_8, 4_871_872.840_8, 4_984_044.798_5];
    assert_close(envelope(4326, 32610, [236.0, 238.5, 44.0, 45.0]).unwrap(), sagging, 1e-3);
    let across = [178.438_876_794, 181.397_379_049, 51.371_838_680, 52.341_175_347];
    assert_close(envelope(32660, 4326, [6e5, 8e5, 5.7e6, 5.8e6]).unwrap(), across, 1e-8);
    let pacific = [2_226_389.815_9, 4_452_779.631_7, -2_258_423.649_1, -1_111_475.102_9];
    assert_close(envelope(4326, 3832, [170.0, 190.0, -20.0, -10.0]).unwrap(), pacific, 1e-3);
    assert_close(
        envelope(3031, 4326, [-1e5, 1e5, -1e5, 1e5]).unwrap(),
        [-180.0, 180.0, -90.0, -88.698_459_807],
        1e-8,
    );
}

#[test]
fn envelopes_wrap_longitudes_and_refuse_nonsense() {
    assert_eq!(envelope(4269, 4326, [237.0, 238.0, 44.0, 45.0]).unwrap(), [-123.0, -122.0, 44.0, 45.0]);
    assert_eq!(envelope(4326, 4326, [0.0, 360.0, -90.0, 90.0]).unwrap(), [-180.0, 180.0, -90.0, 90.0]);
    assert_eq!(envelope(4326, 4326, [170.0, 190.0, 0.0, 1.0]).unwrap(), [170.0, 190.0, 0.0, 1.0]);
    let half = std::f64::consts::PI * 6_378_137.0;
    assert_close(envelope(3857, 4326, [-half, half, 0.0, 0.0]).unwrap(), [-180.0, 180.0, 0.0, 0.0], 1e-9);
    assert_close(envelope(4326, 3857, [171.0, 190.0, 0.0, 0.0]).unwrap(), [-half, half, 0.0, 0.0], 0.01);
    for to in [32610, 3857, 3031] {
        assert!(envelope(4326, to, [-180.0, 180.0, -90.0, 90.0]).is_err(), "{to}");
    }
    assert!(envelope(4326, 32610, [-122.0, -123.0, 44.0, 45.0]).is_err());
    assert!(envelope(4326, 32610, [f64::NAN, 1.0, 0.0, f64::INFINITY]).is_err());
}

fn scatter(random: &mut fastrand::Rng, centre: [f64; 2], span: f64) -> [Vec<f64>; 2] {
    centre.map(|middle| (0..2000).map(|_| middle + (random.f64() - 0.5) * span).collect())
}

/// Checks that `columns` keeps its bound and puts every point in the exact transform's cell.
/// Returns how many points it interpolated.
fn check_columns(transform: &Transform, [x, y]: &[Vec<f64>; 2], metres: f64) -> usize {
    let cell = 1e-3 / metres;
    let (widest, asked) = (Cell::new(0f64), Cell::new(0));
    let (mut new_x, mut new_y) = (x.clone(), y.clone());
    transform.columns(&mut new_x, &mut new_y, |x, y, bound| {
        widest.set(widest.get().max(bound[1]));
        asked.set(asked.get() + 1);
        [x, y]
            .into_iter()
            .zip(bound)
            .any(|(value, bound)| ((value - bound) / cell).floor() != ((value + bound) / cell).floor())
    });
    assert!(widest.get() * metres <= 1e-4);
    for (at, got) in new_x.into_iter().zip(new_y).map(<[f64; 2]>::from).enumerate() {
        match transform.point(x[at], y[at]) {
            Some(exact) => assert_eq!(
                got.map(|v| (v / cell).floor()),
                exact.map(|v| (v / cell).floor()),
                "{transform:?}"
            ),
            None => assert!(got[0].is_nan() && got[1].is_nan(), "{transform:?}"),
        }
    }
    asked.get()
}

#[test]
fn columns_give_the_exact_cells_at_every_extent() {
    let mut random = fastrand::Rng::with_seed(3);
    for &(from, to, centre, _) in PYPROJ {
        let transform = near(from, to, centre).unwrap();
        for metres in [0.0, 500.0, 15e3, 30e3, 60e3, 3e6] {
            let points = scatter(&mut random, centre, metres / metres_per_unit(from));
            let interpolated = check_columns(&transform, &points, metres_per_unit(to));
            assert!(metres > 500.0 || interpolated == 2000, "{transform:?}");
        }
    }
}

#[test]
fn outliers_do_not_spoil_the_rest() {
    let transform = near(2994, 4326, [636e3, 849e3]).unwrap();
    let mut points = scatter(&mut fastrand::Rng::with_seed(4), [636e3, 849e3], 1000.0);
    points[0][..6].copy_from_slice(&[0.0, 1e12, f64::MAX, f64::MIN, f64::NAN, f64::INFINITY]);
    assert!(check_columns(&transform, &points, 111_000.0) >= 1994);
    points[1].fill(f64::NAN);
    check_columns(&transform, &points, 111_000.0);
    transform.columns(&mut [], &mut [1.0], |_, _, _| true);
}

#[test]
fn columns_survive_the_antimeridian_and_the_pole() {
    let mut random = fastrand::Rng::with_seed(5);
    for (from, to, centre) in [
        (32660, 4326, [708_000.0, 5_720_000.0]),
        (32660, 3857, [708_000.0, 5_720_000.0]),
        (3031, 4326, [0.0; 2]),
    ] {
        check_columns(
            &near(from, to, centre).unwrap(),
            &scatter(&mut random, centre, 5000.0),
            metres_per_unit(to),
        );
    }
}

#[test]
fn columns_in_the_same_crs_keep_every_bit() {
    let points = scatter(&mut fastrand::Rng::with_seed(6), [7e5, 66e5], 1000.0);
    let [mut x, mut y] = points.clone();
    near(2154, 2154, [0.0; 2]).unwrap().columns(&mut x, &mut y, |_, _, _| false);
    assert_eq!([x, y], points);
}
