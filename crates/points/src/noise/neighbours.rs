//! The mean distance from every point to its nearest neighbours.
//!
//! The points go into a k-d tree whose leaves hold eight. The eight points of a leaf search together, one in each lane
//! of a vector, which is several times faster than a search for each point.

use std::array::from_fn;

use swathe_core::vectorized;

const LANES: usize = 8;
/// The leaves that are tested together. One long test costs less than the mispredicted branches of several short ones.
const BUNCH: usize = 8;
/// The points that stand for a branch when its longest axis is chosen.
const SAMPLE: usize = LANES;

type Lanes = [f32; LANES];

/// A point to search among.
#[derive(Clone, Copy)]
pub struct Item {
    pub position: [f32; 3],
    pub row: u32,
}

/// What a search found for one point.
#[derive(Clone, Copy)]
pub struct Found {
    pub mean_distance: f32,
    /// Whether it had fewer neighbours within reach than were wanted.
    pub is_short: bool,
}

/// A box around some points.
#[derive(Clone, Copy)]
struct Bounds {
    low: [f32; 3],
    high: [f32; 3],
}

/// A branch. Its first child follows it in the list. One with no children is a bunch of up to [`BUNCH`] leaves.
#[derive(Clone, Copy)]
struct Node {
    bounds: Bounds,
    /// The place of its second child, or 0 if it is a bunch.
    second: u32,
    first_leaf: u32,
}

#[derive(Default)]
pub struct Tree {
    nodes: Vec<Node>,
    /// x, y and z. Unused lanes are infinitely far away.
    leaves: Vec<[Lanes; 3]>,
    leaf_bounds: Vec<Bounds>,
    /// Of each lane of each leaf.
    rows: Vec<u32>,
}

#[inline(always)]
fn least(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
fn greatest(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

impl Tree {
    pub fn new(mut items: Vec<Item>) -> Self {
        let mut tree = Self::default();
        tree.leaves.reserve_exact(items.len().div_ceil(LANES));
        tree.leaf_bounds.reserve_exact(items.len().div_ceil(LANES));
        tree.add_branch(&mut items);
        tree.rows = items.iter().map(|item| item.row).collect();
        tree
    }

    fn add_branch(&mut self, items: &mut [Item]) -> Bounds {
        let place = self.nodes.len();
        self.nodes.push(Node { bounds: Bounds::EMPTY, second: 0, first_leaf: self.leaves.len() as u32 });
        self.nodes[place].bounds = if items.len() <= BUNCH * LANES {
            self.add_leaves(items)
        } else {
            let (before, after) = halve(items, BUNCH * LANES);
            let first = self.add_branch(before);
            self.nodes[place].second = self.nodes.len() as u32;
            first.union(self.add_branch(after))
        };
        self.nodes[place].bounds
    }

    fn add_leaves(&mut self, items: &mut [Item]) -> Bounds {
        if items.len() > LANES {
            let (before, after) = halve(items, LANES);
            return self.add_leaves(before).union(self.add_leaves(after));
        }
        let mut leaf = [[f32::INFINITY; LANES]; 3];
        for (lane, item) in items.iter().enumerate() {
            (0..3).for_each(|axis| leaf[axis][lane] = item.position[axis]);
        }
        let bounds = Bounds::around(items.iter());
        self.leaves.push(leaf);
        self.leaf_bounds.push(bounds);
        bounds
    }

    /// For each of the first `wanted` rows, the mean distance to its `k` nearest neighbours among those within `reach`
    /// along x and y. A missing neighbour counts as the farthest one found, or as `reach` if that is farther.
    pub fn mean_distances(&self, wanted: usize, k: usize, reach: f32) -> Vec<Found> {
        let mut found = vec![Found { mean_distance: 0.0, is_short: false }; wanted];
        // A point is its own nearest neighbour.
        let (mut nearest, mut pending) = (vec![[0.0; LANES]; k + 1], Vec::new());
        vectorized(
            #[inline(always)]
            || {
                for (leaf, rows) in self.rows.chunks(LANES).enumerate() {
                    let is_wanted = |lane: usize| rows.get(lane).is_some_and(|&row| (row as usize) < wanted);
                    if !(0..LANES).any(is_wanted) {
                        continue;
                    }
                    // Nothing is nearer than 0, so the other lanes never hold a search up.
                    nearest.fill(from_fn(|lane| if is_wanted(lane) { f32::INFINITY } else { 0.0 }));
                    self.search(leaf, reach, &mut nearest, &mut pending);
                    let (mut sums, mut farthest) = ([0.0; LANES], [reach; LANES]);
                    for squares in &nearest {
                        let distances: Lanes = from_fn(|lane| {
                            if squares[lane] < f32::INFINITY { squares[lane].sqrt() } else { farthest[lane] }
                        });
                        farthest = from_fn(|lane| greatest(farthest[lane], distances[lane]));
                        sums = from_fn(|lane| sums[lane] + distances[lane]);
                    }
                    for (lane, &row) in rows.iter().enumerate() {
                        if let Some(found) = found.get_mut(row as usize) {
                            let is_short = nearest[k][lane] == f32::INFINITY;
                            *found = Found { mean_distance: sums[lane] / k as f32, is_short };
                        }
                    }
                }
            },
        );
        found
    }

    /// Keeps in `nearest` the least squared distances from each point of `leaf`, in ascending order.
    #[inline(always)]
    fn search(&self, leaf: usize, reach: f32, nearest: &mut [Lanes], pending: &mut Vec<u32>) {
        // The branches beside the path to the leaf hold every other point, and the last of them are the nearest.
        let mut place = 0;
        while let second @ 1.. = self.nodes[place as usize].second {
            let is_in_second = leaf as u32 >= self.nodes[second as usize].first_leaf;
            pending.push(if is_in_second { place + 1 } else { second });
            place = if is_in_second { second } else { place + 1 };
        }
        pending.push(place);
        let own = self.leaves[leaf];
        let mut limit = self.take_leaf(&own, leaf, reach, nearest);
        while let Some(place) = pending.pop() {
            let node = &self.nodes[place as usize];
            if !node.bounds.is_within(&own, limit, reach) {
                continue;
            }
            if node.second != 0 {
                let is_after = node.first_leaf > leaf as u32;
                pending.extend(if is_after { [node.second, place + 1] } else { [place + 1, node.second] });
                continue;
            }
            let first = node.first_leaf as usize;
            let mut near = 0_u32;
            for (other, bounds) in self.leaf_bounds.iter().enumerate().skip(first).take(BUNCH) {
                near |= u32::from(bounds.is_within(&own, limit, reach) & (other != leaf)) << (other - first);
            }
            while near != 0 {
                limit = self.take_leaf(&own, first + near.trailing_zeros() as usize, reach, nearest);
                near &= near - 1;
            }
        }
    }

    /// Merges the distances from `own` to the points of a leaf into `nearest`, and returns the last of those.
    #[inline(always)]
    fn take_leaf(&self, own: &[Lanes; 3], leaf: usize, reach: f32, nearest: &mut [Lanes]) -> Lanes {
        let (others, mut squares) = (&self.leaves[leaf], [[0.0; LANES]; LANES]);
        for (other, squares) in squares.iter_mut().enumerate() {
            let offsets = from_fn(|axis| from_fn(|lane| (own[axis][lane] - others[axis][other]).abs()));
            *squares = squared_lengths(offsets, reach);
        }
        // Each distance sinks to its place in the list, without a branch.
        let mut kept = [0.0; LANES];
        for held in nearest {
            kept = *held;
            for squares in &mut squares {
                (kept, *squares) = (
                    from_fn(|lane| least(squares[lane], kept[lane])),
                    from_fn(|lane| greatest(squares[lane], kept[lane])),
                );
            }
            *held = kept;
        }
        kept
    }
}

/// Divides items across their longest axis, so that the first half is a multiple of `step`.
fn halve(items: &mut [Item], step: usize) -> (&mut [Item], &mut [Item]) {
    fn divide<const AXIS: usize>(items: &mut [Item], middle: usize) {
        // As integers, negative numbers are in reverse order, which divides them just as well.
        items.select_nth_unstable_by_key(middle, |item| item.position[AXIS].to_bits());
    }
    let Bounds { low, high } = Bounds::around(items.iter().step_by(items.len() / SAMPLE));
    let [width, depth, height] = from_fn(|axis| high[axis] - low[axis]);
    let middle = items.len().div_ceil(2 * step) * step;
    match (height > width.max(depth), depth > width) {
        (true, _) => divide::<2>(items, middle),
        (_, true) => divide::<1>(items, middle),
        _ => divide::<0>(items, middle),
    }
    items.split_at_mut(middle)
}

/// Of vectors that are given by their absolute x, y and z. It is infinite for one whose x or y is beyond `reach`.
#[inline(always)]
fn squared_lengths([x, y, z]: [Lanes; 3], reach: f32) -> Lanes {
    from_fn(|lane| {
        let square = x[lane] * x[lane] + y[lane] * y[lane] + z[lane] * z[lane];
        if greatest(x[lane], y[lane]) <= reach { square } else { f32::INFINITY }
    })
}

impl Bounds {
    const EMPTY: Self = Self { low: [f32::MAX; 3], high: [f32::MIN; 3] };

    fn around<'a>(items: impl Iterator<Item = &'a Item>) -> Self {
        items.fold(Self::EMPTY, |all, item| all.union(Self { low: item.position, high: item.position }))
    }

    #[inline(always)]
    fn union(self, other: Self) -> Self {
        Self {
            low: from_fn(|axis| least(self.low[axis], other.low[axis])),
            high: from_fn(|axis| greatest(self.high[axis], other.high[axis])),
        }
    }

    /// Whether the squared distance to any of `points` is below that point's limit.
    #[inline(always)]
    fn is_within(&self, points: &[Lanes; 3], limits: Lanes, reach: f32) -> bool {
        let gap = |axis: usize, at: f32| greatest(greatest(self.low[axis] - at, at - self.high[axis]), 0.0);
        let squares = squared_lengths(from_fn(|axis| from_fn(|lane| gap(axis, points[axis][lane]))), reach);
        (0..LANES).fold(false, |any, lane| any | (squares[lane] < limits[lane]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_equal_those_of_a_search_through_all_points() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..40 {
            let (count, side, k) = (random.usize(1..300), random.u16(1..200), random.usize(1..12));
            let (reach, wanted) = (f32::from(random.u8(5..100)), random.usize(..=count));
            let positions: Vec<[f32; 3]> =
                (0..count).map(|_| from_fn(|_| random.u16(..side).into())).collect();
            let tree =
                Tree::new(positions.iter().zip(0..).map(|(&position, row)| Item { position, row }).collect());
            for (found, own) in tree.mean_distances(wanted, k, reach).iter().zip(&positions) {
                let offsets = positions
                    .iter()
                    .map(|other| from_fn::<f32, 3, _>(|axis| (other[axis] - own[axis]).abs()));
                let within = offsets.filter(|[x, y, _]| x.max(*y) <= reach);
                let mut distances: Vec<f32> =
                    within.map(|[x, y, z]| (x * x + y * y + z * z).sqrt()).collect();
                distances.sort_by(f32::total_cmp);
                assert_eq!(found.is_short, distances.len() <= k);
                distances.resize(k + 1, distances[distances.len() - 1].max(reach));
                assert_eq!(found.mean_distance, distances.iter().sum::<f32>() / k as f32);
            }
        }
    }
}
