//! The cells that each source touched, as runs along rows. They spill to disk past an allowance.

use std::{cmp::Reverse, ops::Range};

use futures::lock::Mutex;
use rustc_hash::FxHashMap;
use swathe_core::{Host, Result, Window};
use swathe_raster::Partial;
use swathe_spill::scratch::{Buckets, Journal};

/// Runs are filed under squares of the lattice with this side.
const SIDE: i64 = 256;

/// A run's row, first column and last column, within its square.
type Run = [u8; 3];

pub struct Touched<'a, H: Host> {
    host: &'a H,
    allowance: u64,
    journal: Mutex<Journal<'a, H>>,
    index: Index,
}

#[derive(Default)]
struct Index {
    /// By its north-west cell, each square's number and the sources that touched it.
    squares: FxHashMap<[i64; 2], (i64, Vec<u32>)>,
    /// Each source's least and greatest column and row.
    bounds: FxHashMap<u32, [[i64; 2]; 2]>,
}

impl Index {
    /// Files cells of `source`. Neighbours along a row that come together make one run.
    fn add(&mut self, buckets: &mut Buckets, source: u32, cells: impl Iterator<Item = [i64; 2]>) {
        let (mut cells, mut square, mut key) = (cells.peekable(), None, [0; 2]);
        let [low, high] = self.bounds.entry(source).or_insert([[i64::MAX; 2], [i64::MIN; 2]]);
        while let Some([first, row]) = cells.next() {
            let (corner, mut last) = ([first, row].map(|at| at & !(SIDE - 1)), first);
            while last + 1 < corner[0] + SIDE && cells.next_if_eq(&[last + 1, row]).is_some() {
                last += 1;
            }
            if square.replace(corner) != Some(corner) {
                let next = self.squares.len() as i64;
                let (number, sources) = self.squares.entry(corner).or_insert((next, Vec::new()));
                sources.extend((sources.last() != Some(&source)).then_some(source));
                key = [source.into(), *number];
            }
            buckets.push(key, &[row - corner[1], first - corner[0], last - corner[0]].map(|at| at as u8));
            (*low, *high) = ([low[0].min(first), low[1].min(row)], [high[0].max(last), high[1].max(row)]);
        }
    }
}

impl<'a, H: Host> Touched<'a, H> {
    pub fn new(host: &'a H, allowance: u64) -> Self {
        let journal = Mutex::new(Journal::in_memory_first(host, allowance));
        Self { host, allowance, journal, index: Index::default() }
    }

    pub async fn add(&mut self, source: u32, partial: &Partial) -> Result<()> {
        let journal = self.journal.get_mut();
        add_partial(&mut self.index, &mut journal.buckets, source, partial);
        journal.settle().await
    }

    /// The smallest window of `grid` that has the cells of `source`, if it has any.
    pub fn bounds(&self, source: u32, grid: Window) -> Option<Window> {
        let [first, last] = self.index.bounds.get(&source)?.map(|cell| held(cell, grid));
        Some(Window { first, size: [0, 1].map(|axis| (last[axis] - first[axis] + 1) as u32) })
    }

    /// The sources that may have cells in `part`, in order.
    pub fn sources_near(&self, part: Window) -> Vec<u32> {
        let squares =
            widened(part).squares(SIDE as usize).filter_map(|corner| self.index.squares.get(&corner));
        let mut sources: Vec<u32> = squares.flat_map(|(_, sources)| sources).copied().collect();
        sources.sort_unstable();
        sources.dedup();
        sources
    }

    /// Calls `mark` with the cells of `source` in `part` of `grid`, as ranges of their numbers in row order.
    pub async fn paint(
        &self,
        source: u32,
        [part, grid]: [Window; 2],
        mark: &mut dyn FnMut(Range<usize>),
    ) -> Result<()> {
        let mut journal = self.journal.lock().await;
        let reaches_edge = (0..2).any(|axis| part.range(axis).end == grid.range(axis).end);
        for corner in if reaches_edge { widened(part) } else { part }.squares(SIDE as usize) {
            if let Some(&(number, _)) = self.index.squares.get(&corner) {
                let mut take = |runs: &[u8]| paint_runs(runs.as_chunks().0, corner, [part, grid], mark);
                journal.replay([source.into(), number], &mut take).await?;
            }
        }
        Ok(())
    }

    /// Each source's cells where no source of a higher rank has any. `ranks` leaves out those that were skipped.
    pub async fn survivors(&self, ranks: &FxHashMap<u32, u32>, grid: Window) -> Result<Self> {
        let mut kept = Self::new(self.host, self.allowance);
        let square = |first| Window { first, size: [SIDE as u32; 2] };
        for part in grid.squares(SIDE as usize).filter_map(|corner| square(corner).overlap(&grid)) {
            let mut sources = self.sources_near(part);
            sources.retain(|source| ranks.contains_key(source));
            sources.sort_by_key(|source| Reverse(ranks[source]));
            let cells = if sources.is_empty() { 0 } else { (part.size[0] * part.size[1]) as usize };
            let mut winners = vec![None; cells];
            for source in sources {
                let mut own = vec![false; cells];
                self.paint(source, [part, grid], &mut |run| own[run].fill(true)).await?;
                let journal = kept.journal.get_mut();
                add_unbeaten(
                    &mut kept.index,
                    &mut journal.buckets,
                    (source, ranks[&source]),
                    part,
                    &own,
                    &mut winners,
                );
                journal.settle().await?;
            }
        }
        Ok(kept)
    }
}

fn add_partial(index: &mut Index, buckets: &mut Buckets, source: u32, partial: &Partial) {
    if partial.count() > 0 {
        index.add(buckets, source, partial.cells().map(|(cell, _)| cell));
    }
}

/// Files the `own` cells of a source that no higher rank has won. Sources must come in falling order of rank.
fn add_unbeaten(
    index: &mut Index,
    buckets: &mut Buckets,
    (source, rank): (u32, u32),
    part: Window,
    own: &[bool],
    winners: &mut [Option<u32>],
) {
    let places = part.range(1).flat_map(|row| part.range(0).map(move |column| [column, row]));
    let unbeaten = own.iter().zip(winners).map(|(&own, winner)| own && *winner.get_or_insert(rank) == rank);
    let mut cells = places.zip(unbeaten).filter_map(|(place, is_kept)| is_kept.then_some(place)).peekable();
    if cells.peek().is_some() {
        index.add(buckets, source, cells);
    }
}

fn paint_runs(runs: &[Run], corner: [i64; 2], [part, grid]: [Window; 2], mark: &mut dyn FnMut(Range<usize>)) {
    for &[row, first, last] in runs {
        let [[first, row], [last, _]] = [first, last]
            .map(|column| held([corner[0] + i64::from(column), corner[1] + i64::from(row)], grid));
        let (start, end) = (first.max(part.first[0]), part.range(0).end.min(last + 1));
        if start < end && part.range(1).contains(&row) {
            let before = (row - part.first[1]) * i64::from(part.size[0]) - part.first[0];
            mark((before + start) as usize..(before + end) as usize);
        }
    }
}

/// The cell of `grid` that stands for `cell`. A point on the east or south edge belongs to the last column or row.
fn held(cell: [i64; 2], grid: Window) -> [i64; 2] {
    [0, 1].map(|axis| cell[axis].clamp(grid.first[axis], grid.range(axis).end - 1))
}

fn widened(part: Window) -> Window {
    Window { size: part.size.map(|cells| cells + 1), ..part }
}
