//! Finding the empty cells that points surround or flank, from the gaps in each row. The work grows with the cells that have
//! points, however far apart they are.

use std::{collections::BTreeMap, ops::Range};

use swathe_core::{Extent, ExtentTree};

use crate::coverage::{CellKey, square};

/// Fewer empty cells than this are only a thin patch.
const LEAST_CELLS: f64 = 4.0;
/// A gap that is open to the outside is a void if it is this many times as long as it is wide, and this many cells long.
/// A shorter one is a bay in the survey's edge.
const STRIP_SLENDERNESS: f64 = 3.0;
const STRIP_CELLS: f64 = 8.0;

/// Empty cells that join by their sides. Points surround them, or lie along both sides of a strip.
pub struct Void {
    pub cells: f64,
    pub extent: Extent,
    gaps: Vec<Gap>,
    /// Whether it has a way to the outside.
    is_open: bool,
    /// Whether the rows of its gaps are really columns.
    is_transposed: bool,
}

/// Empty cells in one row, with points at both ends.
#[derive(Clone)]
struct Gap {
    row: i64,
    columns: Range<i64>,
}

struct Row {
    number: i64,
    /// From its first cell with points to its last.
    columns: Range<i64>,
    /// Its part of the list of gaps.
    gaps: Range<usize>,
}

impl Void {
    pub fn keys(&self) -> impl Iterator<Item = CellKey> {
        let key = |row, column| if self.is_transposed { [column, row] } else { [row, column] };
        self.gaps.iter().flat_map(move |gap| gap.columns.clone().map(move |column| key(gap.row, column)))
    }

    /// Whether it is long and narrow, across its rows.
    fn is_strip(&self) -> bool {
        let length = (self.gaps[self.gaps.len() - 1].row - self.gaps[0].row + 1) as f64;
        length >= STRIP_CELLS && length >= STRIP_SLENDERNESS * self.cells / length
    }

    fn transposed(self) -> Self {
        let Extent { west, east, south, north } = self.extent;
        Self {
            extent: Extent { west: south, east: north, south: west, north: east },
            is_transposed: true,
            ..self
        }
    }
}

/// The voids among cells that are sorted by row and column, from the largest.
pub fn find_voids(keys: &[CellKey], level: u32) -> Vec<Void> {
    let mut voids = voids_across_rows(keys, level);
    let mut transposed: Vec<_> = keys.iter().map(|&[row, column]| [column, row]).collect();
    transposed.sort_unstable();
    // Enclosed voids and diagonal strips are found both ways.
    let found = ExtentTree::new(voids.iter().filter(|void| void.is_open).map(|void| void.extent));
    let is_new = |void: &Void| void.is_open && found.meeting(&void.extent).is_empty();
    voids.extend(voids_across_rows(&transposed, level).into_iter().map(Void::transposed).filter(is_new));
    voids.sort_by(|a, b| b.cells.total_cmp(&a.cells));
    voids
}

/// The enclosed voids, and the open strips that run across the rows.
fn voids_across_rows(keys: &[CellKey], level: u32) -> Vec<Void> {
    let (mut gaps, mut rows) = (Vec::new(), Vec::new());
    for cells in keys.chunk_by(|a, b| a[0] == b[0]) {
        let ([row, first], start) = (cells[0], gaps.len());
        let between = cells.windows(2).map(|pair| Gap { row, columns: pair[0][1] + 1..pair[1][1] });
        gaps.extend(between.filter(|gap| !gap.columns.is_empty()));
        rows.push(Row {
            number: row,
            columns: first..cells[cells.len() - 1][1] + 1,
            gaps: start..gaps.len(),
        });
    }
    let (mut groups, mut is_open) = (Groups((0..gaps.len()).collect()), vec![false; gaps.len()]);
    for (place, row) in rows.iter().enumerate() {
        for step in [-1, 1] {
            let beside = rows.get(place.wrapping_add_signed(step));
            let beside = beside.filter(|other| other.number == row.number + step as i64);
            for gap in row.gaps.clone() {
                let Range { start, end } = gaps[gap].columns;
                if beside.is_none_or(|other| start < other.columns.start || end > other.columns.end) {
                    is_open[gap] = true;
                }
                let others = beside.map_or(0..0, |other| other.gaps.clone());
                let passed = gaps[others.clone()].partition_point(|other| other.columns.end <= start);
                for other in others.skip(passed).take_while(|&other| gaps[other].columns.start < end) {
                    groups.join(gap, other);
                }
            }
        }
    }
    let mut voids = BTreeMap::new();
    for (number, gap) in gaps.into_iter().enumerate() {
        let empty = Void {
            cells: 0.0,
            extent: Extent::EMPTY,
            gaps: Vec::new(),
            is_open: false,
            is_transposed: false,
        };
        let void = voids.entry(groups.leader(number)).or_insert(empty);
        let [first, last] = [gap.columns.start, gap.columns.end - 1].map(|end| square([gap.row, end], level));
        void.extent = void.extent.union(&first).union(&last);
        void.cells += (gap.columns.end - gap.columns.start) as f64;
        void.is_open |= is_open[number];
        void.gaps.push(gap);
    }
    voids
        .into_values()
        .filter(|void| if void.is_open { void.is_strip() } else { void.cells >= LEAST_CELLS })
        .collect()
}

/// Disjoint sets, in which each member names another until the leader names itself.
struct Groups(Vec<usize>);

impl Groups {
    fn leader(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, one: usize, other: usize) {
        let leader = self.leader(one);
        self.0[leader] = self.leader(other);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(picture: &[&str]) -> Vec<f64> {
        let cells = |(row, line): (i64, &&str)| {
            let marked = (0..).zip(line.bytes()).filter(|(_, mark)| *mark == b'#');
            marked.map(|(column, _)| [row, column]).collect::<Vec<_>>()
        };
        let keys: Vec<_> = (0..).zip(picture).flat_map(cells).collect();
        find_voids(&keys, 0).iter().map(|void| void.cells).collect()
    }

    #[test]
    fn only_enclosed_gaps_are_voids() {
        assert_eq!(sizes(&["#########", "# # #   #", "#   ## ##", "#########"]), [5.0, 4.0]);
        assert_eq!(sizes(&["#########", "# # #   #", "#   ## ##", "## ######"]), [4.0]);
        assert_eq!(sizes(&["######", "#    #", "", "######"]), [0.0; 0]);
        assert_eq!(sizes(&["######", "#    #", "####"]), [0.0; 0]);
    }

    #[test]
    fn a_long_strip_is_a_void_though_it_is_open() {
        let sizes = |is_empty: fn(i64, i64) -> bool| {
            let cells = (0..900).map(|at| [at / 30, at % 30]).filter(|&[row, column]| !is_empty(row, column));
            find_voids(&cells.collect::<Vec<_>>(), 0)
                .iter()
                .map(|void| void.keys().count())
                .collect::<Vec<_>>()
        };
        assert_eq!(sizes(|row, column| row >= 10 && (10..13).contains(&column)), [60]);
        assert_eq!(sizes(|row, column| column < 20 && (10..13).contains(&row)), [60]);
        assert_eq!(sizes(|row, _| (10..13).contains(&row)), [90]);
        assert_eq!(sizes(|row, column| row < 25 && (0..2).contains(&(column - row - 1))).len(), 1);
        // A bay, and a missing corner.
        assert_eq!(sizes(|row, column| row >= 18 && (10..20).contains(&column)), [0; 0]);
        assert_eq!(sizes(|row, column| row >= 5 && column < 3), [0; 0]);
    }
}
