//! A set of a grid's cells, held as runs along its rows, so that its size follows its outline and not its area.

use serde::{Deserialize, Serialize};
use swathe_core::{Lattice, Result, bulk};

use crate::zone::{Coverage, Pixels, Polygons, Tiling, ZoneOutline};

/// The columns and rows that are rasterised at a time.
const TILE: [u32; 2] = [1024, 256];

/// A row, a first column, and the column after the last.
pub type Run = [u32; 3];

/// Some of the cells of a grid that starts at column 0 and row 0 of a lattice.
#[derive(Serialize, Deserialize)]
pub struct CellMask {
    lattice: Lattice,
    size: [u32; 2],
    first_row: u32,
    /// Where each row from `first_row` on starts in `edges`, and then where the last ends.
    #[serde(with = "bulk")]
    starts: Vec<u32>,
    /// The columns at which runs start and end, in turn.
    #[serde(with = "bulk")]
    edges: Vec<u32>,
}

impl CellMask {
    /// The runs may come in any order, and may overlap.
    pub fn of_runs(lattice: Lattice, size: [u32; 2], mut runs: Vec<Run>) -> Self {
        runs.sort_unstable();
        let first_row = runs.first().map_or(0, |[row, ..]| *row);
        let (mut starts, mut edges) = (Vec::new(), Vec::<u32>::new());
        for own in runs.chunk_by(|a, b| a[0] == b[0]) {
            let earlier = edges.len();
            starts.resize((own[0][0] - first_row) as usize + 1, earlier as u32);
            for &[_, start, end] in own {
                match edges[earlier..].last_mut() {
                    Some(last) if *last >= start => *last = end.max(*last),
                    _ => edges.extend([start, end]),
                }
            }
        }
        starts.push(edges.len() as u32);
        Self { lattice, size, first_row, starts, edges }
    }

    /// The cells that count as inside `polygons`, which are in the lattice's coordinates.
    pub fn of_polygons(
        lattice: Lattice,
        size: [u32; 2],
        polygons: &Polygons,
        pixels: Pixels,
    ) -> Result<Self> {
        let mut outline = ZoneOutline::default();
        for ring in polygons.iter().flatten() {
            outline
                .push(ring.iter().map(|&[x, y]| [lattice.position(0, x), lattice.position(1, y)]).collect());
        }
        let (mut coverage, mut edges, mut runs) = (Coverage::default(), Vec::new(), Vec::new());
        if !polygons.is_empty() {
            for part in outline.parts(&Tiling { size, step: TILE, origin: [0; 2] })? {
                edges.clear();
                outline.edges_for(&part, &mut edges);
                coverage.runs(&edges, &part, pixels, |row, columns, _| {
                    runs.push([row, columns.start, columns.end]);
                });
            }
        }
        Ok(Self::of_runs(lattice, size, runs))
    }

    /// Whether each point's cell is in the set. A point beyond the grid takes the nearest cell.
    pub fn holds(&self, [x, y]: [&[f64]; 2]) -> Vec<bool> {
        let cell = |axis: usize, at: f64| (self.lattice.position(axis, at) as u32).min(self.size[axis] - 1);
        let holds = |(&x, &y): (&f64, &f64)| {
            let row = cell(1, y).checked_sub(self.first_row).map(|row| row as usize);
            let Some(&[start, end]) = row.and_then(|row| self.starts.get(row..row + 2)) else { return false };
            let column = cell(0, x);
            self.edges[start as usize..end as usize].partition_point(|&edge| edge <= column) % 2 == 1
        };
        x.iter().zip(y).map(holds).collect()
    }
}

/// Adds the runs of `cells` that are neither zero nor empty. They are rows of `width`, from the column and row `first`.
pub fn add_nonzero_runs(cells: &[f32], first: [u32; 2], width: usize, runs: &mut Vec<Run>) {
    let is_set = |value: &f32| value.abs() > 0.0;
    for (line, row) in cells.chunks(width).zip(first[1]..) {
        let mut column = first[0];
        for alike in line.chunk_by(|a, b| is_set(a) == is_set(b)) {
            let end = column + alike.len() as u32;
            runs.extend(is_set(&alike[0]).then_some([row, column, end]));
            column = end;
        }
    }
}
