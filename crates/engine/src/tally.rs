//! The counts and extents that follow points through their steps.

use serde::{Deserialize, Serialize};
use swathe_core::Extent;
use swathe_job::summary::{LeftOut, PassedOver, Summary};

const MAX_WARNINGS: usize = 10;

/// The counts and extents of a piece, a source or a whole pass.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tally {
    pub read: u64,
    pub used: u64,
    pub left_out: LeftOut,
    pub flagged: u64,
    pub agreement: Agreement,
    pub outside_header: u64,
    pub skipped_lines: u64,
    /// The first few warnings from decoding.
    pub warnings: Vec<String>,
    /// The extent of all points read, in the source's coordinates.
    pub source_extent: Extent,
    /// The least and greatest z of a piece, as they were read.
    pub source_heights: [f64; 2],
    /// Whether a region kept some points from being read.
    pub was_pruned: bool,
    pub passed_over: PassedOver,
    /// The extent of the points that were placed on a grid, in the grid's coordinates.
    pub grid_extent: Extent,
    /// Descriptions of the distinct coordinate operations that were used.
    pub transforms: Vec<String>,
    /// Warnings about those operations. Unlike `warnings`, they say nothing of the file, and stay out of its sidecar.
    pub cautions: Vec<String>,
    /// Set if the piece must be run again, with more patches of a grid.
    pub unserved: Option<Unserved>,
}

/// How many points the reference of `rq` covers, and how many of those it accepts.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Agreement {
    pub covered: u64,
    pub accepted: u64,
    /// Those that it would accept with the other sign of z.
    pub if_negated: u64,
}

/// The points for which a step lacked part of a grid.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unserved {
    /// The step's place in its unit.
    pub step: usize,
    /// The columns x and y.
    pub positions: [Vec<f64>; 2],
}

impl Default for Tally {
    fn default() -> Self {
        Self {
            read: 0,
            used: 0,
            left_out: LeftOut::default(),
            flagged: 0,
            agreement: Agreement::default(),
            outside_header: 0,
            skipped_lines: 0,
            warnings: Vec::new(),
            source_extent: Extent::EMPTY,
            source_heights: [0.0; 2],
            was_pruned: false,
            passed_over: PassedOver::default(),
            grid_extent: Extent::EMPTY,
            transforms: Vec::new(),
            cautions: Vec::new(),
            unserved: None,
        }
    }
}

impl Tally {
    /// The summary of a run that read `files` files.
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

    /// Whether the choice of classes left no point of a source, where no region or crop would have.
    pub fn is_all_in_other_classes(&self) -> bool {
        let LeftOut { other_classes, outside_region, cropped, .. } = self.left_out;
        self.used == 0 && other_classes > 0 && outside_region + cropped == 0
    }

    pub fn add(&mut self, other: &Self) {
        self.read += other.read;
        self.used += other.used;
        self.left_out.add(&other.left_out);
        self.flagged += other.flagged;
        self.agreement.covered += other.agreement.covered;
        self.agreement.accepted += other.agreement.accepted;
        self.agreement.if_negated += other.agreement.if_negated;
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
        for (ours, theirs) in
            [(&mut self.transforms, &other.transforms), (&mut self.cautions, &other.cautions)]
        {
            for text in theirs {
                if !ours.contains(text) {
                    ours.push(text.clone());
                }
            }
        }
    }
}
