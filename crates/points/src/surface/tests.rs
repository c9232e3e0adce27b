//! Surfaces against arithmetic and brute force, and against themselves when the survey is shuffled or cut up.

use fastrand::Rng;
use swathe_core::{Extent, Lattice, Window};

use super::*;
use crate::tile::Cells;

const EAST: f64 = 500_000.0;
const NORTH: f64 = 4_000_000.0;
const LIMITS: TinLimits = TinLimits { max_edge: 12.0, margin: 2.0 };
const STRICT: TinLimits = TinLimits { margin: 0.0, ..LIMITS };
const IDW: Idw = Idw { radius: 4.0, neighbours: 6, power: 2.0 };

/// Cells of 1 by 1, counted south and east from (EAST, NORTH).
fn block(col: i64, row: i64, side: u32) -> Cells {
    let window = Window { first: [EAST as i64 + col, row - NORTH as i64], size: [side; 2] };
    Cells { lattice: Lattice::snapped([1.0; 2]), window, grid: None }
}

fn centres(cells: &Cells) -> impl Iterator<Item = [f64; 2]> {
    let window = cells.window;
    window.range(1).flat_map(move |row| window.range(0).map(move |col| [col as f64 + 0.5, -0.5 - row as f64]))
}

fn slope(x: f64, y: f64) -> f64 {
    100.0 + 0.3 * (x - EAST) - 0.2 * (y - NORTH)
}

/// Points on a slope, over a square of `side`, with coordinates in multiples of `step`.
fn hillside(random: &mut Rng, count: usize, side: f64, step: f64) -> Vec<Point> {
    let mut offset = || (random.f64() * side / step).round() * step;
    let places = (0..count).map(|_| (EAST + offset(), NORTH - offset()));
    places.map(|(x, y)| [x, y, slope(x, y)]).collect()
}

/// A rough survey with holes of many sizes. A coarse `step` gives many ties and repeats.
fn survey(random: &mut Rng, step: f64) -> Vec<Point> {
    let count = random.usize(500..9000);
    let mut points = hillside(random, count, 48.0, step);
    for [x, y, _] in hillside(random, 7, 48.0, 1.0) {
        let radius = random.f64() * 9.0;
        points.retain(|point| (point[0] - x).hypot(point[1] - y) > radius);
    }
    points.iter_mut().for_each(|point| point[2] = f64::from(random.u8(..40)) * 0.37);
    points
}

fn heights_of(points: &[Point], ground: &[Point], limits: TinLimits) -> Vec<f64> {
    let [x, y, z] = [0, 1, 2].map(|axis| points.iter().map(|point| point[axis]).collect::<Vec<_>>());
    heights(ground, &x, &y, &z, limits)
}

/// The points within `reach` of `core`, shuffled.
fn with_halo(random: &mut Rng, points: &[Point], core: &Extent, reach: f64) -> Vec<Point> {
    let zone = core.widened(reach, reach);
    let mut part: Vec<Point> = points.iter().filter(|[x, y, _]| zone.contains(*x, *y)).copied().collect();
    random.shuffle(&mut part);
    part
}

fn assert_seamless(reach: f64, grid: impl Fn(&[Point], &Cells) -> Vec<f32>) {
    for (seed, step) in [0.01, 0.1, 0.25, 0.5, 1.0, 0.01].into_iter().enumerate() {
        let mut random = Rng::with_seed(seed as u64);
        let points = survey(&mut random, step);
        let whole = grid(&points, &block(-3, -3, 54));
        assert!(whole.iter().any(|value| value.is_finite()));
        for _ in 0..8 {
            let (col, row, side) = (random.usize(..40), random.usize(..40), random.usize(1..15));
            let cells = block(col as i64 - 3, row as i64 - 3, side as u32);
            let core = Extent::around(&centres(&cells).collect::<Vec<_>>());
            let part = grid(&with_halo(&mut random, &points, &core, reach), &cells);
            for (index, value) in part.iter().enumerate() {
                let wanted = whole[(row + index / side) * 54 + col + index % side];
                assert_eq!(value.to_bits(), wanted.to_bits(), "seed {seed}: {value} for {wanted}");
            }
        }
    }
}

#[test]
fn tiles_of_a_tin_have_the_bits_of_the_whole() {
    assert_seamless(LIMITS.reach(), |points, cells| tin(points, cells, LIMITS));
}

#[test]
fn tiles_of_idw_have_the_bits_of_the_whole() {
    assert_seamless(IDW.radius, |points, cells| IDW.grid(points, cells));
}

#[test]
fn tiles_of_a_canopy_have_the_bits_of_the_whole() {
    let canopy = Canopy { limits: LIMITS, layers: vec![2.0, 5.0, 10.0, 14.0], layer_edge: 3.0 };
    assert_seamless(canopy.reach([1.0; 2]), |points, cells| canopy.grid(points, cells));
}

#[test]
fn heights_in_a_tile_have_the_bits_of_the_whole() {
    for (seed, step) in [0.01, 0.25, 0.5, 1.0].into_iter().enumerate() {
        let mut random = Rng::with_seed(seed as u64);
        let (ground, mut points) = (survey(&mut random, step), hillside(&mut random, 4000, 52.0, step / 2.0));
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let whole = heights_of(&points, &ground, LIMITS);
        for (strip, wanted) in points.chunks(400).zip(whole.chunks(400)) {
            let core = Extent::around(&strip.iter().map(|&[x, y, _]| [x, y]).collect::<Vec<_>>());
            let part = heights_of(strip, &with_halo(&mut random, &ground, &core, LIMITS.reach()), LIMITS);
            assert!(part.iter().zip(wanted).all(|(a, b)| a.to_bits() == b.to_bits()), "seed {seed}");
        }
    }
}

#[test]
fn a_search_from_each_place_has_the_bits_of_a_triangulation() {
    for (seed, step) in [1e-6, 0.01, 0.05, 0.1, 0.25, 0.5, 1.0].into_iter().enumerate() {
        let mut random = Rng::with_seed(seed as u64);
        let (ground, cells) = (survey(&mut random, step), block(-3, -3, 54));
        let limits = TinLimits { max_edge: 1.5 + 10.0 * random.f64(), ..LIMITS };
        let grid = |dense| tin::sampled(&ground, &cells, limits, dense).into_iter().map(f32::to_bits);
        assert!(grid(1).eq(grid(usize::MAX)), "seed {seed}");
        let points = [&hillside(&mut random, 2000, 52.0, step / 2.0), &ground[..200]].concat();
        let [x, y, z] = [0, 1, 2].map(|axis| points.iter().map(|point| point[axis]).collect::<Vec<_>>());
        let heights =
            |dense| heights::above(&ground, [&x, &y, &z], limits, dense).into_iter().map(f64::to_bits);
        assert!(heights(1).eq(heights(usize::MAX)), "seed {seed}");
    }
}

#[test]
fn a_search_answers_for_nearly_every_place_among_scattered_points() {
    let (points, cells) = (hillside(&mut Rng::with_seed(1), 9000, 48.0, 0.01), block(2, 2, 44));
    let core = Extent::around(&centres(&cells).collect::<Vec<_>>());
    let mut enclosing = enclosing::Enclosing::new(&points, &core, 12.0, 1).unwrap();
    let errors = centres(&cells).filter_map(|[x, y]| Some(enclosing.height([x, y])? - slope(x, y)));
    assert!(errors.inspect(|error| assert!(error.abs() < 1e-6)).count() > 44 * 44 - 5);
}

#[test]
fn points_need_travel_only_their_own_reach() {
    let limits = TinLimits { max_edge: 20.0, margin: 8.0 };
    let mut random = Rng::with_seed(3);
    let mut points = hillside(&mut random, 40_000, 40.0, 0.01);
    points.retain(|point| (point[0] - EAST - 24.0).hypot(point[1] - NORTH + 14.0) > 7.0);
    points.iter_mut().for_each(|point| point[2] = random.f64());
    let reaches = halo::reaches(&points, limits);
    // One block is in the hole, and the other mostly off the edge.
    for cells in [block(20, 10, 8), block(39, 20, 8)] {
        let core = Extent::around(&centres(&cells).collect::<Vec<_>>());
        let arrives = points
            .iter()
            .zip(&reaches)
            .map(|([x, y, _], &reach)| core.widened(reach, reach).contains(*x, *y));
        let halo: Vec<Point> = points.iter().zip(arrives).filter(|pair| pair.1).map(|pair| *pair.0).collect();
        assert!(halo.len() < points.len() / 2, "{}", halo.len());
        assert_eq!(tin(&halo, &cells, limits), tin(&points, &cells, limits));
    }
}

#[test]
fn a_canopy_of_many_blocks_has_the_bits_of_its_parts() {
    let mut random = Rng::with_seed(2);
    let mut points = hillside(&mut random, 9000, 140.0, 0.25);
    points.iter_mut().for_each(|point| point[2] = random.f64() * 9.0);
    let canopy = Canopy { limits: LIMITS, layers: vec![2.0, 5.0], layer_edge: 3.0 };
    let (whole, part) = (canopy.grid(&points, &block(0, 0, 139)), canopy.grid(&points, &block(30, 20, 100)));
    for (row, values) in part.chunks(100).enumerate() {
        assert_eq!(values, &whole[(20 + row) * 139 + 30..][..100]);
    }
}

/// The height at `at` in the triangle of `points` whose circumcircle is empty, if that is within the limits.
fn by_brute_force(points: &[Point], at: [f64; 2], max_edge: f64) -> Option<f64> {
    let local: Vec<Point> = points.iter().map(|[x, y, z]| [x - at[0], y - at[1], *z]).collect();
    let cross = |a: &Point, b: &Point| a[0] * b[1] - a[1] * b[0];
    let length = |a: &Point, b: &Point| (a[0] - b[0]).hypot(a[1] - b[1]);
    let pairs =
        || local.iter().flat_map(|a| local.iter().map(move |b| (a, b))).filter(|(a, b)| cross(a, b) > 0.0);
    let around = pairs().flat_map(|(a, b)| local.iter().map(move |c| [a, b, c]));
    let around = around.filter(|[a, b, c]| cross(b, c) > 0.0 && cross(c, a) > 0.0);
    let mix = |[a, b, c]: [&Point; 3], value: fn(&Point) -> f64| {
        let weights = [cross(b, c), cross(c, a), cross(a, b)];
        (weights[0] * value(a) + weights[1] * value(b) + weights[2] * value(c)) / weights.iter().sum::<f64>()
    };
    // Of all triangles around a place, the Delaunay one is the lowest when lifted onto a paraboloid.
    let lifted = |corners| mix(corners, |point| point[0] * point[0] + point[1] * point[1]);
    let [a, b, c] = around.min_by(|one, other| lifted(*one).total_cmp(&lifted(*other)))?;
    let edges = [length(a, b), length(b, c), length(c, a)];
    let diameter = edges.iter().product::<f64>() / (cross(a, b) + cross(b, c) + cross(c, a));
    let fits = edges.iter().all(|&edge| edge <= max_edge) && diameter <= 1.25 * max_edge;
    fits.then(|| mix([a, b, c], |point| point[2]))
}

#[test]
fn a_tin_and_heights_agree_with_brute_force() {
    let mut random = Rng::with_seed(9);
    let mut ground = hillside(&mut random, 35, 20.0, 1e-6);
    ground.iter_mut().for_each(|point| point[2] = random.f64() * 10.0);
    let (cells, limits) = (block(0, 0, 20), TinLimits { max_edge: 7.0, margin: 0.0 });
    let probes: Vec<Point> = centres(&cells).map(|[x, y]| [x, y, 0.0]).collect();
    let (grid, heights) = (tin(&ground, &cells, limits), heights_of(&probes, &ground, limits));
    assert!((100..350).contains(&grid.iter().filter(|value| value.is_finite()).count()));
    for ((at, value), height) in centres(&cells).zip(grid).zip(heights) {
        match by_brute_force(&ground, at, limits.max_edge) {
            Some(wanted) => {
                assert!((f64::from(value) - wanted).abs() < 1e-5 && (height + wanted).abs() < 1e-9)
            }
            None => assert!(value.is_nan() && height.is_nan()),
        }
    }
}

#[test]
fn idw_agrees_with_brute_force() {
    let points = hillside(&mut Rng::with_seed(4), 200, 30.0, 1e-6);
    let (cells, idw) = (block(-5, -5, 40), Idw { power: 3.0, ..IDW });
    for (at, value) in centres(&cells).zip(idw.grid(&points, &cells)) {
        let mut near: Vec<(f64, f64)> =
            points.iter().map(|[x, y, z]| ((x - at[0]).hypot(y - at[1]), *z)).collect();
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        let near = || near.iter().take(6).filter(|(distance, _)| *distance <= 4.0);
        let wanted =
            near().map(|(d, z)| z / d.powi(3)).sum::<f64>() / near().map(|(d, _)| d.powi(-3)).sum::<f64>();
        assert!((f64::from(value) - wanted).abs() < 1e-4 || value.is_nan() && wanted.is_nan());
    }
}

#[test]
fn idw_takes_the_westernmost_of_equally_near_points() {
    let corners = [[1.0, 0.0, 8.0], [0.0, 0.0, 4.0], [1.0, -1.0, 2.0], [0.0, -1.0, 1.0]];
    let points = corners.map(|[x, y, z]| [EAST + x, NORTH + y, z]);
    for (neighbours, wanted) in [(1, 1.0), (2, 2.5), (3, 7.0 / 3.0), (4, 3.75)] {
        assert_eq!(Idw { neighbours, ..IDW }.grid(&points, &block(0, 0, 9))[0], wanted);
    }
}

#[test]
fn a_square_is_cut_from_its_south_west_corner_and_the_lowest_repeat_counts() {
    let corner = |x: f64, y: f64, z: f64| [EAST + x, NORTH - 1.0 + y, z];
    let mut points = [
        corner(0., 0., 2.),
        corner(1., 1., 4.),
        corner(1., 1., 9.),
        corner(0., 1., 50.),
        corner(1., 0., 70.),
    ];
    for _ in 0..points.len() {
        points.rotate_left(1);
        assert_eq!(tin(&points, &block(0, 0, 1), STRICT), [3.0]);
        assert_eq!(heights_of(&[corner(0.5, 0.5, 3.0), corner(1.0, 1.0, 9.0)], &points, STRICT), [0.0, 5.0]);
    }
}

#[test]
fn heights_carry_on_just_past_the_ground_and_are_unknown_beyond() {
    let ground = hillside(&mut Rng::with_seed(5), 2000, 30.0, 0.01);
    let above = |x: f64| [EAST + x, NORTH - 15.0, slope(EAST + x, NORTH - 15.0) + 7.0];
    let heights = heights_of(&[15.0, 0.0, -0.5, 30.5, -2.5, 1e6].map(above), &ground, LIMITS);
    assert!(heights[..4].iter().all(|height| (height - 7.0).abs() < 0.05), "{heights:?}");
    assert!(heights[4..].iter().all(|height| height.is_nan()));
}

#[test]
fn a_narrow_gap_is_bridged_and_a_wide_one_is_not() {
    for (width, is_bridged) in [(9.0, true), (13.0, false)] {
        let mut points = hillside(&mut Rng::with_seed(6), 8000, 40.0, 0.01);
        points.retain(|point| (point[0] - EAST - 20.5).abs() > width / 2.0);
        let value = f64::from(tin(&points, &block(20, 20, 1), LIMITS)[0]);
        assert_eq!((value - slope(EAST + 20.5, NORTH - 20.5)).abs() < 1e-4, is_bridged);
        assert_eq!(value.is_nan(), !is_bridged);
    }
}

#[test]
fn layers_close_a_pit_but_not_a_clearing() {
    let height =
        |[x, y]: [f64; 2]| if x > EAST + 10.0 || [x, y] == [EAST + 4.5, NORTH - 4.5] { 0.0 } else { 20.0 };
    let cells = block(0, 0, 20);
    let points: Vec<Point> =
        centres(&cells).flat_map(|at| [1.0, 0.5].map(|share| [at[0], at[1], share * height(at)])).collect();
    let surface = Canopy { limits: LIMITS, layers: vec![], layer_edge: 3.0 };
    let pit_free = Canopy { layers: vec![2.0, 5.0], ..surface.clone() };
    let mut wanted: Vec<f32> = centres(&cells).map(|at| height(at) as f32).collect();
    assert_eq!(surface.grid(&points, &cells), wanted);
    wanted[4 * 20 + 4] = 20.0;
    assert_eq!(pit_free.grid(&points, &cells), wanted);
}

#[test]
fn points_that_span_no_area_make_no_triangle() {
    let line = |count: u32| {
        (0..count).map(|step| f64::from(step) / 4096.0).map(|d| [EAST + d, NORTH - d, 5.0]).collect()
    };
    let spot = vec![[EAST + 0.5, NORTH - 0.5, 5.0]; 100_000];
    for points in [line(0), line(1), line(2), line(20_000), spot] {
        assert!(tin(&points, &block(0, 0, 5), STRICT).iter().all(|value| value.is_nan()));
        assert!(heights_of(&points, &points, STRICT).iter().all(|&height| height == 0.0));
        let nearby = [tin(&points, &block(0, 0, 1), LIMITS)[0], IDW.grid(&points, &block(0, 0, 1))[0]];
        assert!(nearby.iter().all(|&value| if points.is_empty() { value.is_nan() } else { value == 5.0 }));
    }
}

#[test]
fn strays_and_absurd_coordinates_change_nothing() {
    let points = hillside(&mut Rng::with_seed(8), 500, 20.0, 0.01);
    let strays = [
        [EAST + 1e6, NORTH, 0.0],
        [f64::NAN, NORTH, 0.0],
        [EAST + 5.0, NORTH - 5.0, f64::NAN],
        [1e30, 1e-300, 0.0],
    ];
    let (all, cells) = ([&points[..], &strays].concat(), block(2, 2, 16));
    let canopy = Canopy { limits: LIMITS, layers: vec![105.0], layer_edge: 3.0 };
    assert_eq!(tin(&all, &cells, LIMITS), tin(&points, &cells, LIMITS));
    assert_eq!(IDW.grid(&all, &cells), IDW.grid(&points, &cells));
    assert_eq!(canopy.grid(&all, &cells), canopy.grid(&points, &cells));
    assert_eq!(heights_of(&all, &all, LIMITS)[..501], [0.0; 501]);
}
