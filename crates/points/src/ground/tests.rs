//! Scenes whose ground is known by construction, and the properties that make tiles agree.

use fastrand::Rng;
use swathe_core::{Extent, Values};

use super::*;
use crate::tile::halo_rows;

/// The scenes straddle zero in y, where rounding towards zero would shift the lattice.
const ORIGIN: [f64; 2] = [500_001.3, -70.6];

#[derive(Clone, Copy)]
struct Point {
    position: [f64; 3],
    class: u8,
    /// The return's number, and the pulse's number of returns.
    returns: [u8; 2],
    is_ground: bool,
}

impl Point {
    fn new(x: f64, y: f64, z: f64, is_ground: bool) -> Self {
        let position = [ORIGIN[0] + x, ORIGIN[1] + y, z].map(|value| (value * 100.0).round() / 100.0);
        Self { position, class: 0, returns: [1, 1], is_ground }
    }
}

fn columns(scene: &[Point]) -> Points {
    let [x, y, z] = [0, 1, 2].map(|axis| scene.iter().map(|point| point.position[axis]).collect());
    let mut points = Points { x, y, z, columns: Vec::new() };
    let bytes = |of: fn(&Point) -> u8| Values::U8(scene.iter().map(of).collect());
    points.set("classification", bytes(|point| point.class));
    points.set("withheld", bytes(|_| 0));
    points.set("return_number", bytes(|point| point.returns[0]));
    points.set("number_of_returns", bytes(|point| point.returns[1]));
    points
}

/// The classes of the first `own` points.
fn classes_of(filter: &GroundFilter, points: Points, own: usize) -> Vec<u8> {
    let tile = TileInput { extent: Extent::of(&points.x, &points.y), points, own, cells: None };
    let Output { values, sums } = filter.run(&tile, &Context::default()).unwrap();
    let [Values::U8(classes)] = &values[..] else { panic!("one column of bytes") };
    assert_eq!(sums, [classes.iter().filter(|&&class| class == GROUND).count() as i128]);
    classes.clone()
}

fn classify(filter: &GroundFilter, scene: &[Point]) -> Vec<u8> {
    classes_of(filter, columns(scene), scene.len())
}

/// The share of the points that get the wrong label.
fn error(filter: &GroundFilter, scene: &[Point]) -> f64 {
    let labelled = scene.iter().zip(classify(filter, scene));
    labelled.filter(|(point, class)| point.is_ground != (*class == GROUND)).count() as f64
        / scene.len() as f64
}

/// Points at random over a rectangle. `surface` gives the ground's height, and the height of what stands on it.
fn survey(size: [f64; 2], density: f64, surface: impl Fn(f64, f64) -> [f64; 2]) -> Vec<Point> {
    let mut random = Rng::with_seed(1);
    let point = |_| {
        let [x, y] = size.map(|side| random.f64() * side);
        let [ground, object] = surface(x, y);
        Point::new(x, y, ground + object + 0.04 * random.f64(), object == 0.0)
    };
    (0..(size[0] * size[1] * density) as usize).map(point).collect()
}

/// A slope with a square building in the middle.
fn hall(side: f64, width: f64, density: f64) -> Vec<Point> {
    survey([side; 2], density, |x, y| {
        let is_inside = (x - side / 2.0).abs().max((y - side / 2.0).abs()) < width / 2.0;
        [100.0 + 0.1 * x + 0.05 * y, if is_inside { 10.0 } else { 0.0 }]
    })
}

/// Puts trees over a scene. Each pulse hits a crown, and `reaching` of them go on to the ground.
fn wooded(scene: Vec<Point>, reaching: f64) -> Vec<Point> {
    let mut random = Rng::with_seed(2);
    let pulse = |point: Point| {
        let raised = |height: f64, returns| {
            let [x, y, z] = point.position;
            Point { position: [x, y, z + height], returns, is_ground: false, ..point }
        };
        let first = raised(15.0 + 10.0 * random.f64(), [1, 2]);
        let is_stopped = random.f64() > reaching;
        [
            first,
            if is_stopped {
                raised(1.5 + 12.0 * random.f64(), [2, 2])
            } else {
                Point { returns: [2, 2], ..point }
            },
        ]
    };
    scene.into_iter().flat_map(pulse).collect()
}

/// A strip of terraces, blocks, woods, voids and outliers, where many labels are close calls.
fn jumble(seed: u64, size: [f64; 2]) -> Vec<Point> {
    let mut random = Rng::with_seed(seed);
    let mut scene = Vec::new();
    for _ in 0..(size[0] * size[1] / 350.0) as usize {
        let [west, south] = size.map(|side| random.f64() * side);
        let [width, depth] = [(); 2].map(|()| 4.0 + 36.0 * random.f64());
        let raised = [0.0, 0.0, 0.5, 1.5, 3.0, 8.0][random.usize(..6)];
        let (noise, is_wooded) = (random.f64().powi(3) * 2.0, random.u8(..4) == 0);
        let point = |_| {
            let (x, y) = (west + width * random.f64(), south + depth * random.f64());
            let outlier = if random.u16(..500) == 0 { -20.0 * random.f64() } else { 0.0 };
            let hills = 0.4 * ((x + y) % 170.0 - 85.0).abs();
            // Whole decimetres make many ties.
            Point::new(x, y, ((hills + raised + outlier + noise * random.f64()) * 10.0).round() / 10.0, false)
        };
        let patch: Vec<Point> = (0..[60, 200, 900][(west as usize) % 3]).map(point).collect();
        scene.extend(if is_wooded { wooded(patch, 0.3) } else { patch });
    }
    scene
}

#[test]
fn a_building_on_a_slope_is_removed_at_any_density() {
    for density in [0.2, 1.0, 8.0] {
        assert_eq!(error(&GroundFilter::default(), &hall(80.0, 30.0, density)), 0.0, "{density}");
    }
}

#[test]
fn a_roof_wider_than_the_largest_building_is_ground() {
    let scene = hall(240.0, 140.0, 0.5);
    assert!(error(&GroundFilter::default(), &scene) > 0.2);
    assert_eq!(error(&GroundFilter { building: 140.0, ..GroundFilter::default() }, &scene), 0.0);
}

#[test]
fn a_roof_that_is_lower_than_the_hill_behind_it_is_removed() {
    let is_inside = |x: f64, y: f64| (x - 50.0).abs().max((y - 50.0).abs()) < 20.0;
    let scene = survey([100.0; 2], 2.0, |x, y| [0.25 * x + 0.1 * y, if is_inside(x, y) { 5.0 } else { 0.0 }]);
    assert_eq!(error(&GroundFilter::default(), &scene), 0.0);
}

#[test]
fn a_cliff_keeps_its_edge() {
    let scene = survey([160.0, 60.0], 1.0, |x, y| [if x + 0.3 * y > 40.0 { 12.0 } else { 0.0 }, 0.0]);
    assert!(error(&GroundFilter::default(), &scene) < 0.005);
}

#[test]
fn a_steep_ridge_is_found_under_trees() {
    let ridge = survey([120.0, 60.0], 3.0, |x, _| [-0.8 * ((x - 60.0).powi(2) + 25.0).sqrt(), 0.0]);
    assert!(error(&GroundFilter::default(), &wooded(ridge, 0.2)) < 0.005);
}

#[test]
fn low_outliers_are_not_ground_and_take_none_with_them() {
    let mut scene = hall(100.0, 30.0, 2.0);
    for (number, point) in scene.iter_mut().filter(|point| point.is_ground).take(30).enumerate() {
        point.position[2] -= 4.0 + number as f64;
        point.is_ground = false;
    }
    scene.extend((0..10).map(|number| Point::new(10.0 + 0.7 * f64::from(number), 20.0, 85.0, false)));
    assert_eq!(error(&GroundFilter::default(), &scene), 0.0);
}

#[test]
fn the_tolerance_is_the_thickness_of_the_ground() {
    let mut scene = survey([20.0; 2], 10.0, |_, _| [0.0; 2]);
    scene.push(Point::new(10.0, 10.0, 0.3, false));
    let class_with =
        |tolerance| classify(&GroundFilter { tolerance, ..GroundFilter::default() }, &scene).pop();
    assert_eq!([None, Some(0.25), Some(0.35)].map(class_with), [Some(1), Some(1), Some(2)]);
}

#[test]
fn feet_give_the_labels_that_metres_do() {
    let scene = jumble(3, [80.0; 2]);
    for units in [Units { horizontal: 0.3048, vertical: 0.3048 }, Units { horizontal: 1.0, vertical: 0.3048 }]
    {
        let mut points = columns(&scene);
        points.x.iter_mut().chain(&mut points.y).for_each(|value| *value /= units.horizontal);
        points.z.iter_mut().for_each(|value| *value /= units.vertical);
        let in_feet = classes_of(&GroundFilter { units, ..GroundFilter::default() }, points, scene.len());
        assert!(in_feet == classify(&GroundFilter::default(), &scene));
    }
}

#[test]
fn other_classes_change_only_on_a_reset_and_noise_never_does() {
    let mut scene = survey([10.0; 2], 2.0, |_, _| [0.0; 2]);
    scene.iter_mut().zip([0, 1, 2, 2, 6, 6, 7, 18, 1]).for_each(|(point, class)| point.class = class);
    [3, 5].into_iter().for_each(|row| scene[row].position[2] = 5.0);
    let mut points = columns(&scene);
    points.set("withheld", Values::U8((0..scene.len()).map(|row| u8::from(row == 8)).collect()));
    let first_with = |relabel| {
        classes_of(&GroundFilter { relabel, ..GroundFilter::default() }, points.clone(), scene.len())[..9]
            .to_vec()
    };
    assert_eq!(first_with(Relabel::UnclassifiedAndGround), [2, 2, 2, 1, 6, 6, 7, 18, 1]);
    assert_eq!(first_with(Relabel::All), [2, 2, 2, 1, 2, 1, 7, 18, 1]);
}

#[test]
fn only_last_returns_are_ground() {
    let mut scene = survey([10.0; 2], 2.0, |_, _| [0.0; 2]);
    scene.iter_mut().zip([[1, 2], [2, 2], [0, 0], [0, 3], [3, 2]]).for_each(|(point, of)| point.returns = of);
    assert_eq!(classify(&GroundFilter::default(), &scene)[..5], [1, 2, 2, 2, 2]);
}

#[test]
fn degenerate_inputs_are_labelled() {
    let filter = GroundFilter::default();
    let line =
        |count: u32| (0..count).map(|i| Point::new(i.into(), i.into(), 0.1 * f64::from(i), true)).collect();
    let mut with_strays = hall(40.0, 10.0, 1.0);
    with_strays.extend([1e6, -1e6, 1e300].map(|far| Point::new(far, far, far, true)));
    let mut one_spot = vec![Point::new(0.0, 0.0, 0.0, true); 1_000_000];
    one_spot.push(Point::new(0.0, 0.0, 5.0, false));
    let reaches = filter.reach_of_each(&columns(&one_spot), &Context::default()).unwrap();
    assert_eq!(reaches.iter().filter(|&&reach| reach >= 0.0).count(), 2);
    for scene in [line(1), line(2), line(200), with_strays, one_spot] {
        assert_eq!(error(&filter, &scene), 0.0, "{} points", scene.len());
    }
    assert!(classify(&filter, &[]).is_empty());
    assert!(filter.reach_of_each(&columns(&[]), &Context::default()).unwrap().is_empty());
}

#[test]
fn shuffled_tiles_with_halos_give_the_labels_of_the_whole() {
    for seed in 0..4 {
        let mut random = Rng::with_seed(seed);
        let filter = GroundFilter { building: [100.0, 10.0][seed as usize / 2], ..GroundFilter::default() };
        let scene = jumble(seed, [[800.0, 60.0], [60.0, 800.0]][seed as usize % 2]);
        let whole = classify(&filter, &scene);
        let found = whole.iter().filter(|&&class| class == GROUND).count();
        assert!(found > scene.len() / 10 && found < scene.len() * 9 / 10);

        let mut rows: Vec<usize> = (0..scene.len()).collect();
        random.shuffle(&mut rows);
        let side = 50.0 + 60.0 * random.f64();
        let square = |&row: &usize| [0, 1].map(|axis| (scene[row].position[axis] / side).floor() as i64);
        rows.sort_by_key(square);
        let tiles: Vec<&[usize]> = rows.chunk_by(|a, b| square(a) == square(b)).collect();
        let mut members: Vec<Vec<Point>> =
            tiles.iter().map(|rows| rows.iter().map(|&row| scene[row]).collect()).collect();
        let owned: Vec<Points> = members.iter().map(|points| columns(points)).collect();
        let extents: Vec<Extent> = owned.iter().map(|points| Extent::of(&points.x, &points.y)).collect();
        for (from, points) in owned.iter().enumerate() {
            let reaches = filter.reach_of_each(points, &Context::default()).unwrap();
            assert!(reaches.iter().all(|&reach| reach <= filter.needs().reach as f32));
            for (to, halo) in halo_rows(points, &reaches, Extent::EMPTY, &extents).into_iter().enumerate() {
                if to != from {
                    members[to].extend(halo.into_iter().map(|row| scene[tiles[from][row as usize]]));
                }
            }
        }
        for (rows, points) in tiles.iter().zip(&members) {
            let expected: Vec<u8> = rows.iter().map(|&row| whole[row]).collect();
            assert!(classes_of(&filter, columns(points), rows.len()) == expected, "seed {seed}");
        }
    }
}
