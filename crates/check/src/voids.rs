//! Finding the empty cells that points surround, from the gaps in each row. The work grows with the cells that have
//! points, however far apart they are.

use std::{collections::BTreeMap, ops::Range};

use swathe_core::Extent;

use crate::coverage::{CellKey, square};

/// Fewer empty cells than this are only a thin patch.
const LEAST_CELLS: f64 = 4.0;

/// Empty cells that join by their sides, with no way to the outside.
pub struct Void {
    pub cells: f64,
    pub extent: Extent,
    pub gaps: Vec<Gap>,
}

/// Empty cells in one row, with points at both ends.
#[derive(Clone)]
pub struct Gap {
    pub row: i64,
    pub columns: Range<i64>,
}

struct Row {
    number: i64,
    /// From its first cell with points to its last.
    columns: Range<i64>,
    /// Its part of the list of gaps.
    gaps: Range<usize>,
}

/// The voids among cells that are sorted by row and column, from the largest.
pub fn find_voids(keys: &[CellKey], level: u32) -> Vec<Void> {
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
    let outside = gaps.len();
    let mut groups = Groups((0..=outside).collect());
    for (place, row) in rows.iter().enumerate() {
        for step in [-1, 1] {
            let beside = rows.get(place.wrapping_add_signed(step));
            let beside = beside.filter(|other| other.number == row.number + step as i64);
            for gap in row.gaps.clone() {
                let Range { start, end } = gaps[gap].columns;
                if beside.is_none_or(|other| start < other.columns.start || end > other.columns.end) {
                    groups.join(gap, outside);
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
        let empty = Void { cells: 0.0, extent: Extent::EMPTY, gaps: Vec::new() };
        let void = voids.entry(groups.leader(number)).or_insert(empty);
        let [first, last] = [gap.columns.start, gap.columns.end - 1].map(|end| square([gap.row, end], level));
        void.extent = void.extent.union(&first).union(&last);
        void.cells += (gap.columns.end - gap.columns.start) as f64;
        void.gaps.push(gap);
    }
    voids.remove(&groups.leader(outside));
    let mut voids: Vec<_> = voids.into_values().filter(|void| void.cells >= LEAST_CELLS).collect();
    voids.sort_by(|a, b| b.cells.total_cmp(&a.cells));
    voids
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
}
