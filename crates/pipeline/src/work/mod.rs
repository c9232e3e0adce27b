//! What runs inside a worker.

mod placement;
mod scan;
mod shared;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use swathe_core::{Chunk, Extent, Lattice, Result, Unit};
use swathe_formats::{Decoder, Detail, cog};
use swathe_raster::{Partial, Statistic, Weighting, bin};

pub use self::{
    placement::Placement,
    scan::{ColumnStats, Scan},
    shared::SharedWork,
};
use crate::{LeftOut, classes::ClassFilter};

const MAX_WARNINGS: usize = 10;

/// What happens to each piece of one source: decode, map, then fold or deliver.
#[derive(Serialize, Deserialize)]
pub struct Work {
    pub decoder: Decoder,
    pub steps: Vec<Step>,
    pub sink: Sink,
}

/// A map from points to points.
#[derive(Serialize, Deserialize)]
pub enum Step {
    Select(ClassFilter),
    /// Gives the points the grid's coordinates, and removes those outside it.
    Move(Placement),
    /// Removes the points outside a region, and leaves the others' coordinates alone.
    Clip(Placement),
    ScaleHeights(f64),
    Constant(String, f64),
    KeepColumns(Vec<String>),
}

/// Where the points end.
#[derive(Clone, Serialize, Deserialize)]
pub enum Sink {
    Count,
    Deliver,
    Scan,
    Bin { lattice: Lattice, statistic: Statistic, weighting: Weighting, show_cells: bool },
}

/// What became of some points.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tally {
    pub read: u64,
    pub used: u64,
    pub left_out: LeftOut,
    pub outside_header: u64,
    pub skipped_lines: u64,
    /// The first few that decoding gave.
    pub warnings: Vec<String>,
    /// Of all that were read, in the source's coordinates.
    pub source_extent: Extent,
    /// Of those that were moved, in the grid's coordinates.
    pub grid_extent: Extent,
    /// The distinct operations that reprojected them.
    pub transforms: Vec<String>,
}

/// A worker's share of a mergeable fold.
#[derive(Serialize, Deserialize)]
pub enum Folded {
    Nothing,
    Cells(Partial),
    Scan(Scan),
}

/// Decodes one piece of a source and takes it through its steps.
#[derive(Serialize, Deserialize)]
pub struct PointUnit {
    pub(crate) work: SharedWork,
    pub(crate) detail: Detail,
}

/// Compresses one tile of a raster.
#[derive(Serialize, Deserialize)]
pub struct TileUnit;

impl Unit for PointUnit {
    const KIND: &'static str = "points";
    type Report = (Tally, Folded);

    fn run(self, input: Vec<u8>) -> Result<(Self::Report, Option<Chunk>)> {
        let decoded = self.work.decoder.decode(&self.detail, input)?;
        let mut chunk = decoded.chunk;
        let mut tally = Tally {
            read: chunk.length as u64,
            outside_header: decoded.outside_header,
            source_extent: decoded.bounds.into(),
            skipped_lines: decoded.skipped_lines,
            warnings: decoded.warnings,
            ..Tally::default()
        };
        for step in &self.work.steps {
            if chunk.length > 0 {
                step.apply(&mut chunk, &mut tally)?;
            }
        }
        tally.used = chunk.length as u64;
        let (folded, delivered) = match &self.work.sink {
            _ if chunk.length == 0 => (Folded::Nothing, None),
            Sink::Count => (Folded::Nothing, None),
            Sink::Deliver => (Folded::Nothing, Some(chunk)),
            Sink::Scan => (Folded::Scan(Scan::of(&chunk)), None),
            Sink::Bin { lattice, statistic, weighting, show_cells } => {
                let [x, y, z] = chunk.floats(["x", "y", "z"])?;
                let partial = bin(lattice, *statistic, [x, y, z], weighting)?;
                let shown = show_cells.then(|| partial.to_chunk(lattice));
                (Folded::Cells(partial), shown)
            }
        };
        Ok(((tally, folded), delivered))
    }
}

impl Unit for TileUnit {
    const KIND: &'static str = "tile";
    type Report = ByteBuf;

    fn run(self, cells: Vec<u8>) -> Result<(ByteBuf, Option<Chunk>)> {
        Ok((cog::compress_tile(&cells)?.into(), None))
    }
}

impl Step {
    /// The stored columns that it reads.
    pub fn columns(&self) -> Vec<&'static str> {
        match self {
            Self::Select(filter) => filter.columns(),
            Self::Move(_) | Self::Clip(_) => vec!["x", "y"],
            Self::ScaleHeights(_) => vec!["z"],
            Self::Constant(..) | Self::KeepColumns(_) => vec![],
        }
    }

    fn apply(&self, chunk: &mut Chunk, tally: &mut Tally) -> Result<()> {
        let keep = match self {
            Self::Select(filter) => return filter.apply(chunk, &mut tally.left_out),
            Self::Move(placement) => placement.apply(chunk.floats(["x", "y"])?, tally)?,
            Self::Clip(placement) => {
                let [mut x, mut y] = chunk.floats(["x", "y"])?.map(|column| column.to_vec());
                placement.apply([&mut x, &mut y], tally)?
            }
            Self::ScaleHeights(factor) => {
                chunk.floats(["z"])?[0].iter_mut().for_each(|z| *z *= factor);
                None
            }
            Self::Constant(name, value) => {
                chunk.columns.push((name.clone(), vec![*value; chunk.length].into()));
                None
            }
            Self::KeepColumns(names) => {
                chunk.columns.retain(|(name, _)| names.contains(name));
                None
            }
        };
        tally.left_out.outside_region += keep.map_or(0, |keep| chunk.retain(&keep));
        Ok(())
    }
}

impl Default for Tally {
    fn default() -> Self {
        Self {
            read: 0,
            used: 0,
            left_out: LeftOut::default(),
            outside_header: 0,
            skipped_lines: 0,
            warnings: Vec::new(),
            source_extent: Extent::EMPTY,
            grid_extent: Extent::EMPTY,
            transforms: Vec::new(),
        }
    }
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        self.read += other.read;
        self.used += other.used;
        self.left_out.add(&other.left_out);
        self.outside_header += other.outside_header;
        self.skipped_lines += other.skipped_lines;
        for warning in &other.warnings {
            if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(warning) {
                self.warnings.push(warning.clone());
            }
        }
        self.source_extent = self.source_extent.union(&other.source_extent);
        self.grid_extent = self.grid_extent.union(&other.grid_extent);
        for transform in &other.transforms {
            if !self.transforms.contains(transform) {
                self.transforms.push(transform.clone());
            }
        }
    }
}
