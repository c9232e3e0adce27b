//! A worker's share of gridding: points in, sums of the cells that they touch out.

use rustc_hash::FxHashMap;
use swathe_core::{Extent, Lattice, Result, Window, floor, vectorized};

use crate::{Partial, Statistic, Weighting, statistic::specialised};

/// Up to this many cells a point, a bit for each in the points' whole window is cheaper than hashing.
const DENSE_CELLS_PER_POINT: u64 = 64;

/// Bins at least one point, all of them finite. `own` has any weights, all above zero, and uncertainties that the
/// points have in place of their source's.
pub fn bin(
    lattice: &Lattice,
    statistic: Statistic,
    points: [&[f64]; 3],
    source: &Weighting,
    own: [Option<&[f64]>; 2],
) -> Result<Partial> {
    let [x, y, _] = points;
    let window = lattice.touching(&Extent::of(x, y))?;
    let mut slots = vec![0; x.len()];
    let cells = vectorized(
        #[inline(always)]
        || {
            let (lattice, Window { first, size }) = (*lattice, window);
            let offset =
                |axis: usize, coordinate| (floor(lattice.position(axis, coordinate)) - first[axis]) as u32;
            for ((slot, &x), &y) in slots.iter_mut().zip(x).zip(y) {
                *slot = offset(1, y) * size[0] + offset(0, x);
            }
            match u64::from(size[0]) * u64::from(size[1]) {
                area if area <= DENSE_CELLS_PER_POINT * slots.len() as u64 => number_dense(&mut slots, area),
                _ => number_sparse(&mut slots),
            }
        },
    );

    let mut sums = vec![0.0; cells.len() * statistic.width()];
    match own {
        [None, None] => {
            specialised!(statistic => accumulate(statistic, &mut sums, &slots, points, |_| *source))
        }
        [weights, uncertainties] => accumulate(statistic, &mut sums, &slots, points, |point| Weighting {
            weight: weights.map_or(source.weight, |own| own[point]),
            uncertainty: uncertainties
                .map(|own| own[point])
                .filter(|own| !own.is_nan())
                .unwrap_or(source.uncertainty),
            rank: source.rank,
        }),
    }
    Ok(Partial { statistic, window, cells, sums })
}

#[inline(always)]
fn accumulate(
    statistic: Statistic,
    sums: &mut [f64],
    slots: &[u32],
    [x, y, z]: [&[f64]; 3],
    weighting: impl Fn(usize) -> Weighting,
) {
    let width = statistic.width();
    for (point, (((&slot, &x), &y), &z)) in slots.iter().zip(x).zip(y).zip(z).enumerate() {
        statistic.add(&mut sums[slot as usize * width..][..width], [x, y, z], &weighting(point));
    }
}

/// Lists the distinct cells, and replaces each point's cell by its place in that list.
///
/// The list is in row-major order, which the grid merges fastest.
#[inline(always)]
fn number_dense(points: &mut [u32], area: u64) -> Vec<u32> {
    // For each 32 cells, a bit for each that has points, and how many before them have.
    let mut groups = vec![(0_u32, 0); area.div_ceil(32) as usize];
    let mut mark = |cell: u32| groups[cell as usize / 32].0 |= 1 << (cell % 32);
    // Neighbours mostly share a group, and each would wait for the last to be stored.
    let quarter = points.len() / 4;
    let quarters = [0, 1, 2, 3].map(|part| &points[part * quarter..][..quarter]);
    for index in 0..quarter {
        for part in quarters {
            mark(part[index]);
        }
    }
    points[4 * quarter..].iter().copied().for_each(mark);
    let mut cells = Vec::new();
    for (group, (filled, before)) in groups.iter_mut().enumerate() {
        *before = cells.len() as u32;
        let mut left = *filled;
        while left != 0 {
            cells.push(group as u32 * 32 + left.trailing_zeros());
            left &= left - 1;
        }
    }
    for cell in points {
        let (filled, before) = groups[*cell as usize / 32];
        *cell = before + (filled & !(u32::MAX << (*cell % 32))).count_ones();
    }
    cells
}

/// Like [`number_dense`], but lists cells in order of first visit, for points that are far apart.
#[inline(never)]
fn number_sparse(points: &mut [u32]) -> Vec<u32> {
    let (mut cells, mut places) = (Vec::new(), FxHashMap::default());
    for cell in points {
        *cell = *places.entry(*cell).or_insert_with(|| {
            cells.push(*cell);
            cells.len() as u32 - 1
        });
    }
    cells
}
