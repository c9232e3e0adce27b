//! Finding where rings cross.

use std::ops::Range;

use rustc_hash::FxHashSet;
use swathe_core::Extent;

use super::{Edge, partition::near_pairs, rings::turn};

/// Edges are compared pair by pair within so many.
const LEAF_EDGES: usize = 4;
/// Where more boxes than this meet, the outline is jagged, and dividing its edges by lines is quicker.
const BOX_PAIRS_FOR_A_LEAF: usize = 20;
/// An edge that overshoots another by less than this share of its length only touches it.
const TOUCH: f64 = 1e-7;
/// How far along an edge, and how far to its side, the windings are counted. Both are shares of its length.
const PROBE: [f64; 2] = [1e-3, 1e-6];

/// The edges of some rings. Consecutive ones lie close together, so boxes around ever longer runs of them make a tree
/// with no sorting.
pub struct Edges {
    edges: Vec<Edge>,
    /// For each edge, its ring's number.
    owners: Vec<usize>,
    /// For each ring, its edges.
    rings: Vec<Range<usize>>,
    /// From the leaves up. Each box holds two of the level below.
    levels: Vec<Vec<Extent>>,
}

impl Edges {
    pub fn new<'a>(all: impl Iterator<Item = &'a [[f64; 2]]>) -> Self {
        let (mut edges, mut owners, mut rings) = (Vec::<Edge>::new(), Vec::new(), Vec::new());
        for ring in all {
            edges.extend(ring.windows(2).map(|edge| [edge[0], edge[1]]).filter(|[from, to]| from != to));
            let own = owners.len()..edges.len();
            owners.resize(own.end, rings.len());
            rings.push(own);
        }
        let leaves = edges.chunks(LEAF_EDGES).map(|leaf| Extent::around(leaf.as_flattened()));
        let mut levels = vec![leaves.collect::<Vec<_>>()];
        while let Some(below) = levels.last().filter(|level| level.len() > 1) {
            levels.push(below.chunks(2).map(|pair| pair[0].union(&pair[pair.len() - 1])).collect());
        }
        Self { edges, owners, rings, levels }
    }

    /// The edges that run along another for a stretch, or else a vertex of one that crosses another.
    pub fn shared(&self) -> Result<Vec<usize>, [f64; 2]> {
        let mut is_shared = vec![false; self.edges.len()];
        let mut effort = BOX_PAIRS_FOR_A_LEAF * (self.levels[0].len() + 16);
        self.compare_boxes(self.levels.len() - 1, [0, 0], &mut effort, &mut is_shared)?;
        if effort == 0 {
            near_pairs(&self.edges, |a, b| self.compare(a, b, &mut is_shared))?;
        }
        Ok((0..is_shared.len()).filter(|&edge| is_shared[edge]).collect())
    }

    /// Rings may meet on one side of a stretch and part on the other, which no two edges show. Some place at its ends
    /// is then within them less than no times, or more than once. `senses` turn outlines anticlockwise, and holes not.
    pub fn crossing_along(&self, shared: &[usize], senses: &[i32]) -> Option<[f64; 2]> {
        let (borders, is_shared) = (self.border_vertices(shared), |edge| shared.binary_search(&edge).is_ok());
        let ends = shared.iter().flat_map(|&edge| {
            let [before, own, after] = [self.previous(edge), edge, self.next(edge)].map(|at| self.edges[at]);
            // Nothing changes along a border, so its ends speak for it, or its ring's start if it has none.
            let goes_on = |neighbour, vertex| is_shared(neighbour) && borders.contains(&bits(vertex));
            let is_first = edge == self.rings[self.owners[edge]].start;
            let start =
                (is_first || !goes_on(self.previous(edge), own[0])).then_some([[before[1], before[0]], own]);
            let end = (!goes_on(self.next(edge), own[1])).then_some([[own[1], own[0]], after]);
            start.into_iter().chain(end).flatten()
        });
        let is_wrong = |&[[x, y], to]: &Edge| {
            let ([along, aside], [dx, dy]) = (PROBE, [to[0] - x, to[1] - y]);
            let is_rounding = aside * (dx.abs() + dy.abs()) < 8.0 * f64::EPSILON * (x.abs() + y.abs());
            let probe = |aside: f64| [x + along * dx - aside * dy, y + along * dy + aside * dx];
            let winding =
                |aside| self.winding(self.root(), &(0..self.edges.len()), probe(aside), &|ring| senses[ring]);
            !is_rounding && [aside, -aside].into_iter().any(|aside| !matches!(winding(aside), 0 | 1))
        };
        ends.into_iter().find(is_wrong).map(|[end, _]| end)
    }

    /// The vertices at which rings arrive together and leave together, edge for edge.
    fn border_vertices(&self, shared: &[usize]) -> FxHashSet<[u64; 2]> {
        let edges = shared.iter().map(|&edge| self.edges[edge].map(bits));
        let mut arms: Vec<_> = edges.flat_map(|[from, to]| [[from, to], [to, from]]).collect();
        arms.sort_unstable();
        let is_border =
            |arms: &&[[[u64; 2]; 2]]| arms.chunk_by(|a, b| a == b).map(|alike| alike.len() > 1).eq([true; 2]);
        arms.chunk_by(|a, b| a[0] == b[0]).filter(is_border).map(|arms| arms[0][0]).collect()
    }

    /// Whether the ring of that number goes around `at` an odd number of times.
    pub fn encloses(&self, ring: usize, at: [f64; 2]) -> bool {
        self.winding(self.root(), &self.rings[ring], at, &|_| 1) % 2 != 0
    }

    /// How many edges the ring of that number has.
    pub fn count(&self, ring: usize) -> usize {
        self.rings[ring].len()
    }

    /// Whether the box around each edge of the ring of that number is clear of `area`.
    pub fn avoids(&self, ring: usize, area: &Extent) -> bool {
        !self.any_meets(self.root(), &self.rings[ring], area)
    }

    fn any_meets(&self, node @ [level, index]: [usize; 2], among: &Range<usize>, area: &Extent) -> bool {
        let mut edges = within(node, among);
        if edges.is_empty() || !self.levels[level][index].meets(area) {
            return false;
        }
        match level {
            0 => edges.any(|edge| Extent::around(&self.edges[edge]).meets(area)),
            _ => (0..2).any(|half| self.any_meets([level - 1, 2 * index + half], among, area)),
        }
    }

    /// The level and index of the box around all.
    fn root(&self) -> [usize; 2] {
        [self.levels.len() - 1, 0]
    }

    fn leaf(&self, index: usize) -> Range<usize> {
        index * LEAF_EDGES..self.edges.len().min((index + 1) * LEAF_EDGES)
    }

    fn next(&self, edge: usize) -> usize {
        let ring = &self.rings[self.owners[edge]];
        if edge + 1 == ring.end { ring.start } else { edge + 1 }
    }

    fn previous(&self, edge: usize) -> usize {
        let ring = &self.rings[self.owners[edge]];
        if edge == ring.start { ring.end - 1 } else { edge - 1 }
    }

    /// Where the next edge of its ring ends.
    fn onward(&self, edge: usize) -> [f64; 2] {
        self.edges[self.next(edge)][1]
    }

    /// Compares the edges of two boxes of a level, and gives up once no `effort` is left.
    fn compare_boxes(
        &self,
        level: usize,
        [first, second]: [usize; 2],
        effort: &mut usize,
        is_shared: &mut [bool],
    ) -> Result<(), [f64; 2]> {
        let boxes = &self.levels[level];
        if first > second || second >= boxes.len() || !boxes[first].meets(&boxes[second]) || *effort == 0 {
            return Ok(());
        }
        *effort -= 1;
        if level > 0 {
            return (0..4).try_for_each(|pair| {
                self.compare_boxes(
                    level - 1,
                    [2 * first + pair / 2, 2 * second + pair % 2],
                    effort,
                    is_shared,
                )
            });
        }
        for a in self.leaf(first) {
            self.leaf(second).filter(|&b| b > a).try_for_each(|b| self.compare(a, b, is_shared))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn compare(&self, a: usize, b: usize, is_shared: &mut [bool]) -> Result<(), [f64; 2]> {
        let (own, other) = (&self.edges[a], &self.edges[b]);
        if straddles(own, other) && straddles(other, own)
            || self.passes_through(a, b)
            || self.passes_through(b, a)
        {
            return Err(own[0]);
        }
        if overlaps(own, other) {
            (is_shared[a], is_shared[b]) = (true, true);
        }
        Ok(())
    }

    /// How often the edges in one box that are `among` some wind around `at`, by those to its east.
    fn winding(
        &self,
        [level, index]: [usize; 2],
        among: &Range<usize>,
        at @ [x, y]: [f64; 2],
        sense_of: &impl Fn(usize) -> i32,
    ) -> i32 {
        let edges = within([level, index], among);
        let is_met = |own: &Extent| (own.south..=own.north).contains(&y) && own.east >= x;
        if edges.is_empty() || !self.levels[level].get(index).is_some_and(is_met) {
            return 0;
        }
        if level > 0 {
            return (0..2).map(|half| self.winding([level - 1, 2 * index + half], among, at, sense_of)).sum();
        }
        let of_edge = |edge: usize| {
            let ([from, to], sense) = (self.edges[edge], sense_of(self.owners[edge]));
            // An edge and its reverse must round alike, or they would not cancel.
            let (low, high, sense) = if from[1] < to[1] { (from, to, sense) } else { (to, from, -sense) };
            if (low[1]..high[1]).contains(&y) && turn(low, high, at) > 0.0 { sense } else { 0 }
        };
        edges.map(of_edge).sum()
    }

    /// Whether edge `a` ends on edge `b`, and its ring goes on to the other side of that one's.
    fn passes_through(&self, a: usize, b: usize) -> bool {
        let ([before, at], [from, to]) = (self.edges[a], self.edges[b]);
        let is_between = |axis: usize| (at[axis] - from[axis]) * (at[axis] - to[axis]) <= 0.0;
        if !is_between(0) || !is_between(1) || at == from || turn(from, to, at) != 0.0 {
            return false;
        }
        let to = if at == to { self.onward(b) } else { to };
        // Inside a bend a point is on that side of both arms, and outside it of either.
        let is_on = |side: f64, point: [f64; 2]| {
            let arms = [[from, at], [at, to]]
                .map(|arm| side * turn(arm[0], arm[1], point) > TOUCH * length_squared(&arm));
            if side * turn(from, at, to) >= 0.0 { arms == [true; 2] } else { arms.contains(&true) }
        };
        [1.0, -1.0].into_iter().any(|side| is_on(side, before) && is_on(-side, self.onward(a)))
    }
}

/// Those `among` some edges that are in the box of that level and index.
fn within([level, index]: [usize; 2], among: &Range<usize>) -> Range<usize> {
    let span = LEAF_EDGES << level;
    among.start.max(index * span)..among.end.min((index + 1) * span)
}

/// Whether the ends of `edge` are on opposite sides of the line through `from` and `to`.
fn straddles(&[from, to]: &Edge, edge: &Edge) -> bool {
    let [a, b] = edge.map(|end| turn(from, to, end));
    a * b < 0.0 && a.abs().min(b.abs()) > TOUCH * length_squared(&[from, to])
}

fn bits(vertex: [f64; 2]) -> [u64; 2] {
    vertex.map(f64::to_bits)
}

fn length_squared([from, to]: &Edge) -> f64 {
    (to[0] - from[0]).powi(2) + (to[1] - from[1]).powi(2)
}

/// Whether two edges have more than a point in common.
fn overlaps(&[from, to]: &Edge, edge: &Edge) -> bool {
    let along = |[x, y]: [f64; 2]| (x - from[0]) * (to[0] - from[0]) + (y - from[1]) * (to[1] - from[1]);
    let [a, b] = edge.map(along);
    a.max(b) > 0.0 && a.min(b) < along(to) && edge.iter().all(|&end| turn(from, to, end) == 0.0)
}
