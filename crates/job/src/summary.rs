//! What a run has to tell its user.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Arguments, Error, ErrorCode, Extent, Grouped, Remedy, Warning};

use crate::{distinct::Distinct, volumes::Volumes};

/// What a finished run did.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// Files read.
    pub files: u64,
    /// Files that were not read, since they lie outside the region.
    pub passed_over: PassedOver,
    /// Points decoded.
    pub points_read: u64,
    /// Points that reached the end of the pipeline.
    pub points_used: u64,
    /// Points that did not reach it, by reason.
    pub left_out: LeftOut,
    /// Points that a filter gave another class instead of removing them.
    pub flagged: u64,
    /// Each coordinate operation that was applied.
    pub transforms: Vec<String>,
    /// The raster that was written.
    pub grid: Option<GridSummary>,
    /// The file of points that was written.
    pub points: Option<PointsSummary>,
    /// The cut and fill that `diff` measured.
    pub volumes: Option<Volumes>,
    /// Files passed over under `ignoreFailures`.
    pub skipped: Vec<Skipped>,
    /// What operations on neighbouring points did, such as how many points they labelled, and which ground they used.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
    /// Oddities that did not stop the run.
    pub warnings: Vec<String>,
    /// The warnings that name a setting, with their remedies as data.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub advice: Vec<Warning>,
    /// Every file that a hook was asked to write.
    pub outputs: Vec<String>,
    /// The folder that relative outputs were put in, if the run named one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outdir: Option<String>,
    /// The entries as the last hook left them. A run of only paths and stream hooks has none.
    pub entries: Option<Vec<Arguments>>,
    /// If the region has several boxes, what was done for each.
    pub tiles: Vec<Tile>,
    /// Boxes that were not run, since an earlier run finished them. Their files are still among the outputs.
    pub finished_boxes: u64,
    #[doc(hidden)]
    #[serde(skip)]
    pub sources: Vec<SourceCount>,
    #[doc(hidden)]
    #[serde(skip)]
    pub used_neighbours: bool,
}

/// One box of a region.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Tile {
    /// The name of the box, and of its folder.
    pub name: String,
    /// What was done there.
    pub summary: Summary,
}

/// The points of one file.
#[derive(Clone, Debug)]
pub struct SourceCount {
    pub name: String,
    pub read: u64,
    pub used: u64,
    /// The extent of the points that were seen.
    pub extent: Extent,
    /// Each coordinate operation that was applied to them.
    pub transforms: Vec<String>,
}

impl Summary {
    /// Merges in a later pass over the same points. Its counts replace the earlier pass's.
    pub fn add_pass(&mut self, pass: Self) {
        let mut earlier = std::mem::replace(self, pass);
        (self.grid, self.points) = (self.grid.take().or(earlier.grid), self.points.take().or(earlier.points));
        let warnings = earlier.warnings.into_iter().chain(std::mem::take(&mut self.warnings));
        self.warnings = Distinct::from_iter(warnings).list;
        self.advice.extend(earlier.advice);
        self.remarks = Distinct::from_iter(earlier.remarks.into_iter().chain(self.remarks.drain(..))).list;
        let again: HashSet<_> = self.skipped.iter().map(|skipped| &skipped.file).collect();
        earlier.skipped.retain(|skipped| !again.contains(&skipped.file));
        self.skipped.splice(..0, earlier.skipped);
        self.outputs.splice(..0, earlier.outputs);
        self.sources.splice(..0, earlier.sources);
    }

    /// Takes in the counts and files of a run over other points.
    pub fn add_totals(&mut self, own: &Self) {
        self.files += own.files;
        self.points_read += own.points_read;
        self.points_used += own.points_used;
        self.flagged += own.flagged;
        self.left_out.add(&own.left_out);
        self.skipped.extend(own.skipped.iter().cloned());
        self.outputs.extend(own.outputs.iter().cloned());
    }

    /// Takes in what a hook on entries has reported. Its volumes replace those of any earlier hook.
    pub fn add_reported(&mut self, reported: Self) {
        self.volumes = reported.volumes.or(self.volumes.take());
        let transforms = std::mem::take(&mut self.transforms).into_iter().chain(reported.transforms);
        self.transforms = Distinct::from_iter(transforms).list;
    }

    pub fn add_tile(&mut self, tile: Tile) {
        self.add_totals(&tile.summary);
        self.finished_boxes += tile.summary.finished_boxes;
        self.warnings.extend(tile.summary.warnings.iter().map(|warning| format!("{}: {warning}", tile.name)));
        self.advice.extend(tile.summary.advice.iter().map(|warning| warning.clone().within(&tile.name)));
        self.tiles.push(tile);
    }
}

/// Numbers of files, by what showed that they lie outside the region.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PassedOver {
    /// Files that their sidecar ruled out.
    pub on_sidecar: u64,
    /// Files that their header ruled out, confirmed by a sample of their points.
    pub on_header: u64,
    /// Files that a stack's state already holds, wherever they lie.
    pub in_state: u64,
}

/// Points that did not reach the result, each under the first reason that applied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LeftOut {
    /// In class 7 or 18.
    pub noise: u64,
    /// In another class that was not asked for.
    pub other_classes: u64,
    /// Flagged as withheld.
    pub withheld: u64,
    /// Outside the region or its grid.
    pub outside_region: u64,
    /// Removed by a box or by polygons.
    pub cropped: u64,
    /// Removed for their height, or for their value in another column.
    pub out_of_range: u64,
    /// Removed by thinning.
    pub thinned: u64,
    /// Of weight zero.
    pub weightless: u64,
    /// Removed by custom hooks.
    pub by_hooks: u64,
    /// With the z that `nodata` gives, or in text a marker such as -9999.
    #[serde(default)]
    pub nodata: u64,
    /// Where no grid could shift their height, under `drop_unshifted`.
    #[serde(default)]
    pub unshifted: u64,
}

/// A file of points that was written.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PointsSummary {
    /// The name it was given.
    pub output: String,
    /// Such as `LAZ` or `CSV`.
    pub format: String,
    /// Its CRS, by code or by name.
    pub crs: Option<String>,
    /// The unit of its heights.
    pub z_unit: String,
    /// The file's length.
    pub bytes: u64,
}

/// A raster that was written.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GridSummary {
    /// The name it was given.
    pub output: String,
    /// Columns and rows.
    pub size: [u32; 2],
    /// GDAL's six numbers.
    pub geotransform: [f64; 6],
    /// Its CRS, by code or by name.
    pub crs: Option<String>,
    /// The unit of its heights.
    pub z_unit: String,
    /// The name of each band.
    pub bands: Vec<String>,
    /// Cells that hold a value.
    pub filled_cells: u64,
    /// The file's length.
    pub bytes: u64,
}

/// A file that could not be read.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Skipped {
    /// The file's name.
    pub file: String,
    /// The kind of failure.
    pub code: ErrorCode,
    /// The cause.
    pub reason: String,
    /// Settings, any one of which would let it be read.
    #[serde(default)]
    pub remedies: Vec<Remedy>,
}

impl Skipped {
    /// The error that would have stopped the run without `ignoreFailures`.
    pub fn error(&self) -> Error {
        let (message, remedies) = (self.reason.clone(), self.remedies.clone());
        Error { code: self.code, message, file: Some(self.file.clone()), remedies }
    }
}

impl LeftOut {
    pub fn add(&mut self, other: &Self) {
        self.noise += other.noise;
        self.other_classes += other.other_classes;
        self.withheld += other.withheld;
        self.outside_region += other.outside_region;
        self.cropped += other.cropped;
        self.out_of_range += other.out_of_range;
        self.thinned += other.thinned;
        self.weightless += other.weightless;
        self.by_hooks += other.by_hooks;
        self.nodata += other.nodata;
        self.unshifted += other.unshifted;
    }

    /// Such as "12 noise, 3 withheld". Empty if nothing was left out.
    pub fn describe(&self) -> String {
        let reasons = [
            (self.other_classes, "in other classes"),
            (self.noise, "noise"),
            (self.withheld, "withheld"),
            (self.outside_region, "outside the region"),
            (self.cropped, "cropped"),
            (self.out_of_range, "out of range"),
            (self.thinned, "thinned"),
            (self.weightless, "of weight zero"),
            (self.by_hooks, "removed by custom hooks"),
            (self.nodata, "with no height"),
            (self.unshifted, "where no grid shifts heights"),
        ];
        let given = reasons.iter().filter(|(count, _)| *count > 0);
        given.map(|(count, reason)| format!("{} {reason}", Grouped(*count))).collect::<Vec<_>>().join(", ")
    }
}
