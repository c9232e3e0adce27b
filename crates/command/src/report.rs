//! Results and errors as a person reads them.

use std::{collections::HashSet, time::Duration};

use swathe_core::{Error, ErrorCode, Grouped, counted};
use swathe_pipeline::{Indexed, Skipped, Stage, Summary};
use unit_prefix::NumberPrefix;

use crate::advice::Dialect;

const OUTPUTS_NAMED: usize = 10;

/// Names come from users' files, and must not be able to command the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\t', "\u{fffd}")
}

/// How to ask whether to go ahead with `what`.
pub fn question(what: &str) -> String {
    format!("swathe: {what}. Go ahead? [y/N] ")
}

/// What a progress bar says is being done, and what it counts.
pub fn stage_words(stage: Stage) -> (&'static str, &'static str) {
    match stage {
        Stage::Downloading => ("Loading", "bytes"),
        Stage::Processing => ("Working", "entries"),
        Stage::Opening => ("Opening", "files"),
        Stage::Reading => ("Reading", "points"),
        Stage::Measuring => ("Zonal", "pairs"),
        Stage::Writing => ("Writing", "tiles"),
    }
}

fn size_of_file(bytes: u64) -> String {
    match NumberPrefix::binary(bytes as f64) {
        NumberPrefix::Standalone(bytes) => format!("{bytes} B"),
        NumberPrefix::Prefixed(prefix, number) => format!("{number:.2} {prefix}B"),
    }
}

/// Text for a front end to write.
#[derive(Default)]
pub struct Printout {
    /// Messages, which come first.
    pub stderr: String,
    /// Data.
    pub stdout: String,
    /// Unless it is 0, the command ends with it.
    pub status: u8,
}

impl Printout {
    pub(crate) fn say(&mut self, line: &str) {
        self.stderr += &(printable(line) + "\n");
    }

    pub(crate) fn error(&mut self, error: &Error, dialect: &Dialect, as_json: bool) {
        let message = dialect.advice(error);
        self.say(&match &error.file {
            _ if as_json => serde_json::json!({ "error": Error { message, ..error.clone() } }).to_string(),
            Some(file) => format!("error: {file}: {message}"),
            None => format!("error: {message}"),
        });
        self.status = match error.code {
            ErrorCode::InvalidArgument | ErrorCode::InvalidRegion => 2,
            ErrorCode::Cancelled => 130,
            _ => 1,
        };
    }

    pub(crate) fn warnings(&mut self, skipped: &[Skipped], warnings: &[String], dialect: &Dialect) {
        skipped.iter().for_each(|skipped| {
            self.say(&format!("warning: skipped {}: {}", skipped.file, dialect.advice(&skipped.error())))
        });
        warnings.iter().for_each(|warning| self.say(&format!("warning: {}", dialect.with_flags(warning))));
    }

    pub(crate) fn summary(&mut self, summary: &Summary, elapsed: Duration) {
        let (points, files) = (counted(summary.points_read, "point"), counted(summary.files, "file"));
        let (seconds, runs) =
            (elapsed.as_secs_f64(), || summary.tiles.iter().map(|tile| &tile.summary).chain([summary]));
        match runs().filter_map(|run| run.entries.as_ref()).map(Vec::len).sum() {
            _ if summary.files > 0 => self.say(&format!(
                "Read {points} from {files} in {seconds:.2} s, and used {}",
                Grouped(summary.points_used)
            )),
            _ if summary.finished_boxes > 0 && summary.finished_boxes == summary.tiles.len() as u64 => {}
            0 if summary.passed_over.in_state > 0 => {}
            1 => self.say(&format!("Finished with 1 entry in {seconds:.2} s")),
            entries => {
                self.say(&format!("Finished with {} entries in {seconds:.2} s", Grouped(entries as u64)))
            }
        }
        let passed_over =
            [(summary.passed_over.on_sidecar, "sidecar"), (summary.passed_over.on_header, "header")];
        for (files, evidence) in passed_over.into_iter().filter(|(files, _)| *files > 0) {
            self.say(&format!("Skipped {} outside the region, by {evidence}", counted(files, "file")));
        }
        if summary.passed_over.in_state > 0 {
            let files = counted(summary.passed_over.in_state, "file");
            self.say(&format!("Skipped {files} that the state already holds"));
        }
        if summary.finished_boxes > 0 {
            let (boxes, all) = (Grouped(summary.finished_boxes), Grouped(summary.tiles.len() as u64));
            self.say(&format!(
                "Skipped {boxes} of {all} boxes, which an earlier run finished; --refresh runs them again"
            ));
        }
        if summary.points_used < summary.points_read {
            self.say(&format!("Left out {}", summary.left_out.describe()));
        }
        self.written(summary);
    }

    pub(crate) fn written(&mut self, summary: &Summary) {
        summary.transforms.iter().for_each(|transform| self.say(&format!("Reprojected {transform}")));
        if let Some(points) = summary.points.as_ref().filter(|points| points.output != "-") {
            let (size, crs) = (size_of_file(points.bytes), points.crs.as_deref().unwrap_or("no CRS"));
            self.say(&format!(
                "Wrote {} ({size}): {}, {crs}, height unit {}",
                points.output, points.format, points.z_unit
            ));
        }
        if let Some(grid) = &summary.grid {
            let [cols, rows] = grid.size;
            self.say(&format!(
                "Wrote {} ({}): {cols} x {rows} cells, {} filled, {}, height unit {}",
                grid.output,
                size_of_file(grid.bytes),
                Grouped(grid.filled_cells),
                grid.crs.as_deref().unwrap_or("no CRS"),
                grid.z_unit,
            ));
        }
        let described = [
            summary.points.as_ref().map(|points| &points.output),
            summary.grid.as_ref().map(|grid| &grid.output),
        ];
        let finished = summary.tiles.iter().map(|tile| &tile.summary).filter(|own| own.finished_boxes > 0);
        let told: HashSet<_> =
            finished.flat_map(|own| &own.outputs).chain(described.into_iter().flatten()).collect();
        let others: Vec<_> = summary.outputs.iter().filter(|output| !told.contains(output)).collect();
        others.iter().take(OUTPUTS_NAMED).for_each(|output| self.say(&format!("Wrote {output}")));
        if others.len() > OUTPUTS_NAMED {
            self.say(&format!("Wrote {}", counted((others.len() - OUTPUTS_NAMED) as u64, "more file")));
        }
    }

    pub(crate) fn indexed(&mut self, indexed: &Indexed) {
        let current = indexed.sidecars.len() as u64 - indexed.built;
        self.say(&format!(
            "Indexed {}; {} up to date already",
            counted(indexed.built, "file"),
            Grouped(current)
        ));
    }
}
