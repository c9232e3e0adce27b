//! A worker's side of thinning: it nominates points in one pass, and keeps the chosen ones in the next.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Lattice, Result, bulk, fail, floor};
use swathe_job::summary::LeftOut;

use crate::{
    portable::decode,
    sink::{Arrived, Destination, Sink},
    step::{Effects, Reach, StepContext},
    steps::Test,
};

/// Cells are numbered from the origin, and `floor` is exact up to this number.
const MAX_CELL_NUMBER: f64 = 1e15;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Thinning {
    /// One point in this many.
    Every(u64),
    /// One point in each cell.
    Cells(Lattice, CellChoice),
}

/// Which of a cell's points stays. On a tie the first one does.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum CellChoice {
    Lowest,
    Highest,
    First,
}

/// The candidates from one piece.
#[derive(Serialize, Deserialize)]
pub struct Candidates {
    pub source: usize,
    pub key: u64,
    pub points: usize,
    /// The piece's best point in each cell.
    #[serde(with = "bulk")]
    pub best: Vec<Candidate>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Candidate {
    pub cell: [i64; 2],
    /// The lowest score wins.
    pub score: f64,
    pub row: u64,
}

/// The points of one piece that stay.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pick {
    /// How many points the piece has.
    pub of: usize,
    /// A bit for each point, which is set if the point stays.
    #[serde(with = "serde_bytes")]
    bits: Vec<u8>,
    /// Used in place of `bits` for decimation: the first row that stays, and the step to the next.
    stride: Option<[u64; 2]>,
}

/// A source's picks, by the key of each piece.
#[derive(Clone, Default)]
pub struct Picks(pub HashMap<u64, Pick>);

/// The sink of thinning's early pass. `source` is the source's index among those that are thinned
/// together.
#[derive(Serialize, Deserialize)]
pub struct Nominate {
    pub thinning: Thinning,
    pub source: usize,
}

impl Sink for Nominate {
    const KIND: &'static str = "nominate";
    type Partial = Candidates;

    fn destination(&self) -> Destination {
        Destination::Fold
    }

    fn reduce(&self, mut piece: Arrived) -> Result<(Candidates, Option<Chunk>)> {
        Ok((self.thinning.nominate(&mut piece.chunk, self.source, piece.key)?, None))
    }
}

impl Test for Thinning {
    fn effects(&self) -> Effects {
        let reach = match self {
            Self::Every(_) => Reach::Unbounded(
                "`decimate` cannot be split by tile, since it counts the points of all sources in order; \
                 `block_thin` can"
                    .to_owned(),
            ),
            Self::Cells(lattice, _) => {
                let [_, width, .., height] = lattice.geotransform([0, 0]);
                Reach::Halo([width, -height])
            }
        };
        Effects { reach, ..Effects::per_point(&[], &[]) }
    }

    fn passes(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<Vec<bool>> {
        match decode::<Option<Pick>>(context.prepared)?.filter(|pick| pick.of == chunk.length) {
            Some(pick) => Ok(pick.marks()),
            None => fail!(Io, "its points changed between the two passes that thinning takes"),
        }
    }

    fn reason(left_out: &mut LeftOut) -> &mut u64 {
        &mut left_out.thinned
    }
}

impl Thinning {
    fn nominate(self, chunk: &mut Chunk, source: usize, key: u64) -> Result<Candidates> {
        let mut candidates = Candidates { source, key, points: chunk.length, best: Vec::new() };
        let Self::Cells(lattice, choice) = self else { return Ok(candidates) };
        let sign = match choice {
            CellChoice::Lowest => 1.0,
            CellChoice::Highest => -1.0,
            CellChoice::First => 0.0,
        };
        let [x, y, z] = chunk.floats(["x", "y", "z"])?;
        let (best, mut places) = (&mut candidates.best, FxHashMap::default());
        let mut place = usize::MAX;
        for (row, ((&x, &y), z)) in (0..).zip(x.iter().zip(&*y).zip(&*z)) {
            let position = [lattice.position(0, x), lattice.position(1, y)];
            if position[0].abs().max(position[1].abs()) > MAX_CELL_NUMBER {
                fail!(InvalidArgument, "the thinning cells are too small to number at {x}, {y}");
            }
            let candidate = Candidate { cell: position.map(floor), score: z * sign, row };
            // Consecutive points usually share a cell, which saves a lookup.
            if best.get(place).is_none_or(|latest: &Candidate| latest.cell != candidate.cell) {
                place = *places.entry(candidate.cell).or_insert(best.len());
            }
            match best.get_mut(place) {
                Some(held) if candidate.score < held.score => *held = candidate,
                Some(_) => {}
                None => best.push(candidate),
            }
        }
        Ok(candidates)
    }
}

impl Pick {
    pub fn none(of: usize) -> Self {
        Self { of, bits: Vec::new(), stride: None }
    }

    pub fn every(of: usize, first: u64, step: u64) -> Self {
        Self { of, bits: Vec::new(), stride: Some([first, step]) }
    }

    pub fn add(&mut self, row: usize) {
        self.bits.resize(self.of.div_ceil(8), 0);
        self.bits[row / 8] |= 1 << (row % 8);
    }

    pub fn marks(&self) -> Vec<bool> {
        let mut marks: Vec<bool> =
            self.bits.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 == 1)).collect();
        marks.resize(self.of, false);
        if let Some([first, step]) =
            self.stride.map(|stride| stride.map(|rows| rows.min(self.of as u64) as usize))
        {
            marks.iter_mut().skip(first).step_by(step).for_each(|mark| *mark = true);
        }
        marks
    }
}
