//! The mean distance from every point to its nearest neighbours.
//!
//! The points go into a k-d tree whose leaves hold eight. The eight points of a leaf search together, one in each lane
//! of a vector, which is several times faster than a search for each point.

use std::array::from_fn;

use swathe_core::vectorized;

const LANES: usize = 8;
/// The points that stand for a branch when its longest axis is chosen.
const SAMPLE: usize = 16;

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

/// A branch. Its first child follows it in the list.
#[derive(Clone, Copy)]
struct Node {
    low: [f32; 3],
    high: [f32; 3],
    /// The place of its second child, or 0 if it is a leaf.
    second: u32,
    first_leaf: u32,
}

pub struct Tree {
    nodes: Vec<Node>,
    /// x, y and z. Unused lanes are infinitely far away.
    leaves: Vec<[Lanes; 3]>,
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
        let leaves = items.len().div_ceil(LANES);
        let mut tree =
            Self { nodes: Vec::with_capacity(2 * leaves), leaves: Vec::with_capacity(leaves), rows: vec![] };
        if !items.is_empty() {
            tree.build(&mut items);
        }
        tree.rows = items.iter().map(|item| item.row).collect();
        tree
    }

    fn build(&mut self, items: &mut [Item]) -> Node {
        let (place, first_leaf) = (self.nodes.len(), self.leaves.len() as u32);
        let mut node = Node { low: [f32::MAX; 3], high: [f32::MIN; 3], second: 0, first_leaf };
        for item in items.iter().step_by((items.len() / SAMPLE).max(1)) {
            node.include(item.position, item.position);
        }
        self.nodes.push(node);
        if items.len() <= LANES {
            let lane =
                |axis: usize, lane: usize| items.get(lane).map_or(f32::INFINITY, |item| item.position[axis]);
            self.leaves.push(from_fn(|axis| from_fn(|index| lane(axis, index))));
            return node;
        }
        let [width, depth, height] = from_fn(|axis| node.high[axis] - node.low[axis]);
        let middle = items.len().div_ceil(2 * LANES) * LANES;
        match (height > width.max(depth), depth > width) {
            (true, _) => divide::<2>(items, middle),
            (_, true) => divide::<1>(items, middle),
            _ => divide::<0>(items, middle),
        }
        let (before, after) = items.split_at_mut(middle);
        node = Node { second: 0, ..self.build(before) };
        node.second = self.nodes.len() as u32;
        let other = self.build(after);
        node.include(other.low, other.high);
        self.nodes[place] = node;
        node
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
        let (own, home) = (self.leaves[leaf], self.nodes[place as usize]);
        let mut limit = nearest[nearest.len() - 1];
        while let Some(place) = pending.pop() {
            let node = &self.nodes[place as usize];
            let gaps = from_fn(|axis| {
                let outside = |at: f32| greatest(greatest(node.low[axis] - at, at - node.high[axis]), 0.0);
                from_fn(|lane| outside(own[axis][lane]))
            });
            if !any_below(squared_lengths(gaps, reach), limit) {
                continue;
            }
            if node.second != 0 {
                let is_second_nearer = home.offset(&self.nodes[node.second as usize])
                    < home.offset(&self.nodes[place as usize + 1]);
                pending.extend(if is_second_nearer {
                    [place + 1, node.second]
                } else {
                    [node.second, place + 1]
                });
                continue;
            }
            let others = &self.leaves[node.first_leaf as usize];
            let mut squares = [[0.0; LANES]; LANES];
            for (other, squares) in squares.iter_mut().enumerate() {
                *squares = squared_lengths(
                    from_fn(|axis| from_fn(|lane| (own[axis][lane] - others[axis][other]).abs())),
                    reach,
                );
            }
            // Each distance sinks to its place in the list, without a branch.
            for held in nearest.iter_mut() {
                limit = *held;
                for squares in &mut squares {
                    (limit, *squares) = (
                        from_fn(|lane| least(squares[lane], limit[lane])),
                        from_fn(|lane| greatest(squares[lane], limit[lane])),
                    );
                }
                *held = limit;
            }
        }
    }
}

/// Puts the `middle` items that are least along an axis first.
fn divide<const AXIS: usize>(items: &mut [Item], middle: usize) {
    // As integers, negative numbers are in reverse order, which divides them just as well.
    items.select_nth_unstable_by_key(middle, |item| item.position[AXIS].to_bits());
}

/// Of vectors that are given by their absolute x, y and z. It is infinite for one whose x or y is beyond `reach`.
#[inline(always)]
fn squared_lengths([x, y, z]: [Lanes; 3], reach: f32) -> Lanes {
    from_fn(|lane| {
        let square = x[lane] * x[lane] + y[lane] * y[lane] + z[lane] * z[lane];
        if greatest(x[lane], y[lane]) <= reach { square } else { f32::INFINITY }
    })
}

#[inline(always)]
fn any_below(values: Lanes, limits: Lanes) -> bool {
    (0..LANES).fold(false, |any, lane| any | (values[lane] < limits[lane]))
}

impl Node {
    #[inline(always)]
    fn include(&mut self, low: [f32; 3], high: [f32; 3]) {
        self.low = from_fn(|axis| least(self.low[axis], low[axis]));
        self.high = from_fn(|axis| greatest(self.high[axis], high[axis]));
    }

    /// A rough measure of how far apart the middles of two boxes are.
    #[inline(always)]
    fn offset(&self, other: &Self) -> f32 {
        let along =
            |axis: usize| ((self.low[axis] + self.high[axis]) - (other.low[axis] + other.high[axis])).abs();
        along(0) + along(1) + along(2)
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
