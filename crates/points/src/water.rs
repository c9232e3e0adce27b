//! The level of water, from the returns over it. A cell whose returns are level is a seed, with their median as its
//! level, and any other cell takes its level from the seeds near it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use swathe_core::{bulk, floor};

/// What a cell takes beyond its heights, with its share of the tree.
const CELL_BYTES: u64 = 128;
/// A height, with the room that its vector may have to spare.
const HEIGHT_BYTES: u64 = 16;

/// A row and a column.
type Cell = [i64; 2];

/// How levels are found, and which returns are water.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct WaterRules {
    /// A cell's width and height. Its edges are multiples of those.
    pub size: [f64; 2],
    /// The greatest range of a seed's heights.
    pub max_roughness: f64,
    /// The fewest returns of a seed.
    pub min_seed_points: usize,
    /// How many of the nearest seeds give a level.
    pub neighbours: usize,
    /// A seed must be nearer than this many cells.
    pub reach: f64,
    /// A return that is no further than this above the level is water.
    pub max_height: f64,
}

/// The returns in one cell.
#[derive(Serialize, Deserialize)]
pub struct Returns {
    range: [f64; 2],
    /// Empty once the cell is too rough for a seed.
    #[serde(with = "bulk")]
    heights: Vec<f64>,
}

/// The row, column and level of each seed, in order.
#[derive(Default, Serialize, Deserialize)]
pub struct Seeds(#[serde(with = "bulk")] Vec<[f64; 3]>);

/// Finds seeds within a limit of memory. If the cells do not fit, it takes them in several passes.
pub struct SeedFinder {
    rules: WaterRules,
    memory: u64,
    held: u64,
    cells: BTreeMap<Cell, Returns>,
    /// The first cell of this pass, and the first that is left for a later one.
    from: Cell,
    until: Option<Cell>,
    seeds: Seeds,
}

impl Returns {
    const NONE: Self = Self { range: [f64::INFINITY, f64::NEG_INFINITY], heights: Vec::new() };

    #[inline]
    fn add(&mut self, [low, high]: [f64; 2], heights: &[f64], max_roughness: f64) {
        self.range = [self.range[0].min(low), self.range[1].max(high)];
        match self.range[1] - self.range[0] <= max_roughness {
            true => self.heights.extend_from_slice(heights),
            false => self.heights = Vec::new(),
        }
    }

    fn bytes(&self) -> u64 {
        CELL_BYTES + HEIGHT_BYTES * self.heights.len() as u64
    }

    fn median(mut self) -> f64 {
        let count = self.heights.len();
        let (lower, &mut middle, _) = self.heights.select_nth_unstable_by(count / 2, f64::total_cmp);
        if count % 2 == 1 { middle } else { (lower.iter().copied().fold(f64::MIN, f64::max) + middle) / 2.0 }
    }
}

impl WaterRules {
    #[inline]
    fn cell(&self, x: f64, y: f64) -> Cell {
        [floor(y / self.size[1]), floor(x / self.size[0])]
    }

    /// The returns that are `over_water`, by cell.
    pub fn gather(&self, [x, y, z]: [&[f64]; 3], over_water: &[bool]) -> Vec<(Cell, Returns)> {
        let mut cells = FxHashMap::default();
        for at in (0..z.len()).filter(|&at| over_water[at]) {
            let returns = cells.entry(self.cell(x[at], y[at])).or_insert(Returns::NONE);
            returns.add([z[at]; 2], &[z[at]], self.max_roughness);
        }
        cells.into_iter().collect()
    }

    /// Clears the marks of the returns that stand above the water, or for which no level is known.
    pub fn narrow(&self, seeds: &Seeds, [x, y, z]: [&[f64]; 3], over_water: &mut [bool]) {
        let mut levels = FxHashMap::default();
        for (at, mark) in over_water.iter_mut().enumerate().filter(|(_, mark)| **mark) {
            let level =
                levels.entry(self.cell(x[at], y[at])).or_insert_with_key(|cell| self.level(seeds, *cell));
            *mark = z[at] - *level <= self.max_height;
        }
    }

    /// NaN if no seed is near. Of seeds that are equally far, those to the south and then the west come first.
    fn level(&self, Seeds(seeds): &Seeds, cell: Cell) -> f64 {
        let ([row, column], span, mut near) = (cell.map(|at| at as f64), self.reach as i64, Vec::new());
        for other in (cell[0] - span..=cell[0] + span).map(|row| row as f64) {
            let start = seeds.partition_point(|seed| [seed[0], seed[1]] < [other, column - self.reach]);
            let in_row =
                seeds[start..].iter().take_while(|seed| seed[0] == other && seed[1] <= column + self.reach);
            for &[_, own, level] in in_row {
                let distance = ((other - row) * (other - row) + (own - column) * (own - column)).sqrt();
                if distance == 0.0 {
                    return level;
                }
                near.extend((distance < self.reach).then_some([distance, level]));
            }
        }
        near.sort_by(|a, b| a[0].total_cmp(&b[0]));
        near.truncate(self.neighbours);
        let sum = |term: fn(&[f64; 2]) -> f64| near.iter().map(term).sum::<f64>();
        sum(|[distance, level]| level / distance) / sum(|[distance, _]| 1.0 / distance)
    }
}

impl SeedFinder {
    /// It holds no more than `memory` bytes of returns, unless one cell has more.
    pub fn new(rules: WaterRules, memory: u64) -> Self {
        let (cells, seeds) = Default::default();
        Self { rules, memory, held: 0, cells, from: [i64::MIN; 2], until: None, seeds }
    }

    /// Takes in what [`WaterRules::gather`] gave for some points.
    pub fn add(&mut self, gathered: Vec<(Cell, Returns)>) {
        for (cell, more) in gathered {
            if cell >= self.from && self.until.is_none_or(|until| cell < until) {
                self.held -= self.cells.get(&cell).map_or(0, Returns::bytes);
                let returns = self.cells.entry(cell).or_insert(Returns::NONE);
                returns.add(more.range, &more.heights, self.rules.max_roughness);
                self.held += returns.bytes();
            }
        }
        while self.held > self.memory && self.cells.len() > 1 {
            let Some((cell, returns)) = self.cells.pop_last() else { break };
            (self.until, self.held) = (Some(cell), self.held - returns.bytes());
        }
    }

    /// The seeds, or `None` if all the points must be added once more.
    pub fn end_pass(&mut self) -> Option<Seeds> {
        let cells = std::mem::take(&mut self.cells).into_iter();
        let seeds = cells.filter(|(_, returns)| returns.heights.len() >= self.rules.min_seed_points.max(1));
        self.seeds
            .0
            .extend(seeds.map(|([row, column], returns)| [row as f64, column as f64, returns.median()]));
        self.held = 0;
        match self.until.take() {
            Some(until) => self.from = until,
            None => return Some(std::mem::take(&mut self.seeds)),
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeds_depend_on_neither_the_memory_nor_the_pieces() {
        let rules = WaterRules {
            size: [1.0; 2],
            max_roughness: 0.9,
            min_seed_points: 3,
            neighbours: 4,
            reach: 4.0,
            max_height: 1.0,
        };
        let mut random = fastrand::Rng::with_seed(1);
        let [x, y, z] = [20.0, 20.0, 1.0].map(|most| Vec::from_iter((0..4000).map(|_| most * random.f64())));
        let find = |memory: u64, piece: usize| {
            let mut finder = SeedFinder::new(rules, memory);
            let pass = |number: u32| {
                for start in (0..z.len()).step_by(piece) {
                    let columns = [&x, &y, &z].map(|all| &all[start..start + piece]);
                    finder.add(rules.gather(columns, &vec![true; piece]));
                }
                Some((finder.end_pass()?.0, number))
            };
            (1..1000).find_map(pass).unwrap()
        };
        let ((whole, one), (parted, many)) = (find(u64::MAX, 4000), find(10_000, 100));
        assert!(whole == parted && one == 1 && many > 5);
        assert!((200..390).contains(&whole.len()));
    }
}
