//! Contours of random ground, traced in patches of any size.

use ndarray::Array2;
use swathe_raster::{
    Patch,
    contour::{Contours, Joiner},
};

type Vertex = [u64; 2];

/// Each line's height and vertices, with rings begun at their least rotation, sorted.
fn joined(dem: &Array2<f32>, size: [usize; 2], random: &mut fastrand::Rng) -> Vec<(u64, Vec<Vertex>)> {
    let (halo, mut patches) = (Contours::HALO as usize, Vec::new());
    for top in (0..dem.nrows()).step_by(size[1]) {
        for left in (0..dem.ncols()).step_by(size[0]) {
            let cells = Array2::from_shape_fn((size[1] + 2 * halo, size[0] + 2 * halo), |(y, x)| {
                *dem.get([(top + y).wrapping_sub(halo), (left + x).wrapping_sub(halo)]).unwrap_or(&f32::NAN)
            });
            patches.push(Patch::new([left, top].map(|at| at as i32 - halo as i32), cells, halo));
        }
    }
    random.shuffle(&mut patches);
    let (mut joiner, mut lines) = (Joiner::default(), Vec::new());
    for line in patches.iter().flat_map(|patch| Contours::new(0.5, 0.0).trace(patch, 1 << 20).unwrap()) {
        let Some(parts) = joiner.add(line.ends, line.vertices) else { continue };
        let mut vertices: Vec<Vertex> = parts.iter().flatten().map(|at| at.map(f64::to_bits)).collect();
        vertices.dedup();
        if vertices.len() > 1 && vertices.first() == vertices.last() {
            vertices.pop();
            let rotations = (0..vertices.len()).map(|at| [&vertices[at..], &vertices[..=at]].concat());
            vertices = rotations.min().unwrap();
        }
        lines.push((line.value.to_bits(), vertices));
    }
    assert_eq!(joiner.unfinished(), 0);
    lines.sort();
    lines
}

#[test]
fn lines_are_the_same_for_any_patches_and_cross_each_side_once() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..60 {
        let has_gaps = round % 2 == 0;
        let dem = Array2::from_shape_simple_fn((random.usize(2..20), random.usize(2..20)), || {
            let z = random.f32() * 3.0 - 1.0;
            // Some rounds have cells that are exactly on a level.
            let z = if round % 3 == 0 { (z * 4.0).round() / 4.0 } else { z };
            if has_gaps && random.u8(..12) == 0 { f32::NAN } else { z }
        });
        let whole = joined(&dem, [20, 20], &mut random);
        assert_eq!(joined(&dem, [random.usize(1..8), random.usize(1..8)], &mut random), whole, "{round}");
        if has_gaps || round % 3 == 0 {
            continue;
        }
        let crossings = |pair: ndarray::ArrayView2<f32>| {
            let [a, b] = [pair.first(), pair.last()].map(|z| (z.unwrap() * 2.0).floor());
            (a - b).abs() as usize
        };
        let sides = dem.windows((1, 2)).into_iter().chain(dem.windows((2, 1)));
        let distinct = |(_, line): &(u64, Vec<Vertex>)| line.len() - usize::from(line.first() == line.last());
        assert_eq!(whole.iter().map(distinct).sum::<usize>(), sides.map(crossings).sum::<usize>());
    }
}

#[test]
fn heights_are_round_decimals_and_too_many_lines_are_refused() {
    let ramp = Patch::new([-2, -2], Array2::from_shape_fn((5, 5), |(_, x)| x as f32 * 0.39 - 0.73), 2);
    let lines = Contours::new(0.1, 0.0).trace(&ramp, 4).unwrap();
    assert_eq!(lines.iter().map(|line| line.value).collect::<Vec<_>>(), [0.1, 0.2, 0.3, 0.4]);
    assert!(Contours::new(0.1, 0.0).trace(&ramp, 3).is_none());
    assert!(Contours::new(1e-12, 0.0).trace(&ramp, u32::MAX).is_none());
}
