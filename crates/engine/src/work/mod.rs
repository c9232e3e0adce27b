//! What runs inside a worker.

mod cells;
mod encode;
mod filter;
mod placement;
mod polygons;
mod scan;
mod shared;
mod step;
mod thin;

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Extent, Lattice, Result, Unit, Values};
use swathe_formats::{
    Decoder, Detail,
    custom::Packed,
    precision::Measure,
    texts::{Loss, Lost},
};
use swathe_job::summary::{LeftOut, PassedOver, Summary};
use swathe_raster::{Partial, Statistic, Weighting, bin};

use self::thin::Candidates;

pub use self::{
    cells::{CellReport, CellSink, CellUnit, CellWork},
    encode::{Batch, CompressUnit, Encoder},
    filter::{Clip, Filter, Test, Verdict},
    placement::Placement,
    polygons::Polygons,
    scan::{ColumnStats, Measured, Scan},
    shared::SharedWork,
    step::{Step, check_latitudes},
    thin::{Candidate, CellChoice, Pick, Picks, Thinning},
};

const MAX_WARNINGS: usize = 10;

/// What happens to each piece of one source: decode, map, then fold or deliver.
#[derive(Serialize, Deserialize)]
pub struct Work {
    pub decoder: Decoder,
    pub steps: Vec<Step>,
    pub sink: Sink,
}

/// Where the points end.
#[derive(Clone, Serialize, Deserialize)]
pub enum Sink {
    Count,
    Deliver,
    /// For a custom hook on the driver.
    Hand,
    Scan,
    Bin {
        lattice: Lattice,
        statistic: Statistic,
        weighting: Weighting,
        show_cells: bool,
    },
    /// For a writer. The columns that are named go on to the caller.
    Encode {
        encoder: Encoder,
        deliver: Option<Vec<String>>,
    },
    /// For a writer that must know the points' range first. Marks the axes whose decimals are unknown.
    Measure([bool; 3]),
    /// For thinning, which must see every point of every source before it can choose.
    Nominate {
        thinning: Thinning,
        source: usize,
    },
}

/// What became of some points.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tally {
    pub read: u64,
    pub used: u64,
    pub left_out: LeftOut,
    pub flagged: u64,
    pub outside_header: u64,
    pub skipped_lines: u64,
    /// The first few that decoding gave.
    pub warnings: Vec<String>,
    /// Of all that were read, in the source's coordinates.
    pub source_extent: Extent,
    /// The least and greatest z of a piece, as they were read.
    pub source_heights: [f64; 2],
    /// Whether a region kept some points from being read.
    pub was_pruned: bool,
    pub passed_over: PassedOver,
    /// Of those that were moved, in the grid's coordinates.
    pub grid_extent: Extent,
    /// The distinct operations that reprojected them.
    pub transforms: Vec<String>,
}

/// A worker's share of a mergeable fold.
#[derive(Serialize, Deserialize)]
pub enum Folded {
    Nothing,
    Points(Packed),
    Cells(Partial),
    Scan(Scan),
    Batch(Batch),
    Measures([Measure; 3]),
    Candidates(Candidates),
}

/// Decodes one piece of a source and takes it through its steps.
#[derive(Serialize, Deserialize)]
pub struct PointUnit {
    work: SharedWork,
    /// Tells the piece from the others of its source, in any pass.
    key: u64,
    detail: Detail,
    /// For each step, the points of this piece that it keeps, if it thins.
    picks: Vec<Option<Pick>>,
}

impl PointUnit {
    pub fn new(work: SharedWork, key: u64, detail: Detail) -> Self {
        let picks = work.steps.iter().map(|step| step.pick(key)).collect();
        Self { work, key, detail, picks }
    }
}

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
            source_heights: [decoded.bounds[4], decoded.bounds[5]],
            skipped_lines: decoded.skipped_lines,
            warnings: decoded.warnings,
            ..Tally::default()
        };
        tally.read += decoded.nodata;
        tally.left_out.nodata = decoded.nodata;
        for Loss { column, lost, error } in decoded.losses {
            match (&self.work.sink, lost) {
                (Sink::Encode { encoder, .. }, _) if encoder.would_lose(&column) => return Err(error),
                (Sink::Deliver | Sink::Hand | Sink::Encode { .. }, Lost::Digits) => return Err(error),
                (_, Lost::Zeros) => {}
                _ => tally.warnings.push(error.advice()),
            }
        }
        for (step, pick) in self.work.steps.iter().zip(&self.picks) {
            if chunk.length > 0 {
                step.apply(&mut chunk, pick.as_ref(), &mut tally)?;
            }
        }
        tally.used = chunk.length as u64;
        let (folded, delivered) = match &self.work.sink {
            _ if chunk.length == 0 => (Folded::Nothing, None),
            Sink::Count => (Folded::Nothing, None),
            Sink::Deliver => (Folded::Nothing, Some(chunk)),
            Sink::Hand => (Folded::Points(Packed::new(&chunk, decoded.texts)), None),
            Sink::Scan => (Folded::Scan(Scan::of(&chunk)), None),
            Sink::Bin { lattice, statistic, weighting, show_cells } => {
                let own = ["w", "u"].map(|name| chunk.get(name).map(Values::to_f64));
                let [x, y, z] = chunk.floats(["x", "y", "z"])?;
                let partial =
                    bin(lattice, *statistic, [x, y, z], weighting, [own[0].as_deref(), own[1].as_deref()])?;
                let shown = show_cells.then(|| partial.to_chunk(lattice));
                (Folded::Cells(partial), shown)
            }
            Sink::Encode { encoder, deliver } => {
                let batch = encoder.encode(&chunk, &decoded.texts)?;
                let delivered = deliver.as_ref().map(|names| {
                    chunk.columns.retain(|(name, _)| names.contains(name));
                    chunk
                });
                (Folded::Batch(batch), delivered)
            }
            Sink::Measure(is_unknown) => {
                let axes = chunk.floats(["x", "y", "z"])?;
                (Folded::Measures([0, 1, 2].map(|axis| Measure::of(axes[axis], is_unknown[axis]))), None)
            }
            Sink::Nominate { thinning, source } => {
                (Folded::Candidates(thinning.nominate(&mut chunk, *source, self.key)?), None)
            }
        };
        Ok(((tally, folded), delivered))
    }
}

impl Default for Tally {
    fn default() -> Self {
        Self {
            read: 0,
            used: 0,
            left_out: LeftOut::default(),
            flagged: 0,
            outside_header: 0,
            skipped_lines: 0,
            warnings: Vec::new(),
            source_extent: Extent::EMPTY,
            source_heights: [0.0; 2],
            was_pruned: false,
            passed_over: PassedOver::default(),
            grid_extent: Extent::EMPTY,
            transforms: Vec::new(),
        }
    }
}

impl Tally {
    /// The counts of a run that read `files`.
    pub fn into_summary(self, files: u64) -> Summary {
        Summary {
            files,
            passed_over: self.passed_over,
            points_read: self.read,
            points_used: self.used,
            left_out: self.left_out,
            flagged: self.flagged,
            transforms: self.transforms,
            ..Summary::default()
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.read += other.read;
        self.used += other.used;
        self.left_out.add(&other.left_out);
        self.flagged += other.flagged;
        self.was_pruned |= other.was_pruned;
        self.passed_over.on_sidecar += other.passed_over.on_sidecar;
        self.passed_over.on_header += other.passed_over.on_header;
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
