//! Binning, merging and finishing, against arithmetic done the plain way.

use std::collections::BTreeMap;

use swathe_core::{Extent, Lattice};
use swathe_raster::{Statistic, SumGrid, Weighting, bin};

const PLAIN: Weighting = Weighting { weight: 1.0, uncertainty: 0.0, rank: 0 };

struct Raster {
    size: [u32; 2],
    bands: Vec<Vec<f32>>,
}

/// Cells of 1, over the points' own extent.
fn grid(statistic: Statistic, batches: &[(&[[f64; 3]], Weighting)]) -> Raster {
    let lattice = Lattice::snapped([1.0, 1.0]);
    let mut sums = SumGrid::new(statistic);
    let mut extent = Extent::EMPTY;
    for (points, source) in batches {
        let [x, y, z] = [0, 1, 2].map(|axis| points.iter().map(|point| point[axis]).collect::<Vec<_>>());
        extent = extent.union(&Extent::of(&x, &y));
        let partial = bin(&lattice, statistic, [&x, &y, &z], source, [None; 2]).unwrap();
        sums.merge(&partial, u64::MAX);
    }
    let window = lattice.covering(&extent).unwrap();
    Raster { size: window.size, bands: sums.bands(window, window) }
}

fn cell(raster: &Raster, band: usize, [col, row]: [u32; 2]) -> f32 {
    raster.bands[band][(row * raster.size[0] + col) as usize]
}

#[test]
fn the_stack_gives_the_bands_that_fetchez_gives() {
    let first = Weighting { weight: 1.0, uncertainty: 0.5, rank: 0 };
    let second = Weighting { weight: 3.0, uncertainty: 1.0, rank: 0 };
    let raster = grid(Statistic::Stack, &[(&[[0.25, 0.25, 10.0]], first), (&[[0.75, 0.75, 20.0]], second)]);
    // Observed in Fetchez 0.13.5, to seven digits.
    for (band, want) in [17.5, 2.0, 2.0, 0.7603453, 4.330127, 0.625, 0.625].into_iter().enumerate() {
        assert!((cell(&raster, band, [0, 0]) - want).abs() < 1e-6, "band {band}");
    }
}

#[test]
fn random_clouds_match_plain_arithmetic_however_they_are_split() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let span = [4.0, 40.0, 400.0][seed as usize % 3];
        let points: Vec<[f64; 3]> = (0..600)
            .map(|_| [(random.f64() - 0.5) * span, (random.f64() - 0.5) * span, random.f64() * 50.0 - 25.0])
            .collect();
        let west = points.iter().map(|point| point[0].floor()).fold(f64::MAX, f64::min);
        let north = points.iter().map(|point| point[1].ceil()).fold(f64::MIN, f64::max);
        let mut heights: BTreeMap<[u32; 2], Vec<f64>> = BTreeMap::new();
        for [x, y, z] in &points {
            heights.entry([(x - west) as u32, (north - y) as u32]).or_default().push(*z);
        }
        let batches: Vec<_> = points.chunks(random.usize(1..600)).map(|batch| (batch, PLAIN)).collect();
        let statistics =
            [Statistic::Mean, Statistic::Min, Statistic::Max, Statistic::Count, Statistic::StdDev];
        let rasters = statistics.map(|statistic| grid(statistic, &batches));
        for (place, z) in &heights {
            let count = z.len() as f64;
            let mean = z.iter().sum::<f64>() / count;
            let spread = (z.iter().map(|z| (z - mean).powi(2)).sum::<f64>() / count).sqrt();
            let [min, max] = [f64::min, f64::max].map(|pick| z.iter().copied().reduce(pick).unwrap());
            for (raster, want) in rasters.iter().zip([mean, min, max, count, spread]) {
                assert!((f64::from(cell(raster, 0, *place)) - want).abs() < 1e-5, "seed {seed}");
            }
        }
        for raster in &rasters {
            assert_eq!(raster.bands[0].iter().filter(|cell| !cell.is_nan()).count(), heights.len());
        }
    }
}

#[test]
fn a_small_spread_at_a_great_height_does_not_cancel() {
    let (low, high) = ([[0.5, 0.5, 1e7 - 0.001]], [[0.5, 0.5, 1e7 + 0.001]]);
    let raster = grid(Statistic::StdDev, &[(&low, PLAIN), (&high, PLAIN), (&[low[0], high[0]], PLAIN)]);
    assert!((cell(&raster, 0, [0, 0]) - 0.001).abs() < 1e-8);
}

#[test]
fn points_on_the_far_edges_join_the_last_cells() {
    let raster = grid(Statistic::Count, &[(&[[0.0; 3], [1.0; 3], [2.0; 3], [2.0, 0.0, 0.0]], PLAIN)]);
    assert_eq!(raster.size, [2, 2]);
    assert!(raster.bands[0][0].is_nan());
    assert_eq!(raster.bands[0][1..], [1.0, 1.0, 2.0]);
}
