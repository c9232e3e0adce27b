//! Collects what the command says about one task.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use swathe_core::{Error, ErrorCode, Grouped, Warning, counted};
use swathe_job::{
    options::text_of,
    summary::{Skipped, Summary},
    volumes::{Volumes, ZoneVolumes},
};
use unit_prefix::NumberPrefix;

use crate::{
    advice::Dialect,
    terminal::{Printout, printable},
};

/// Further outputs are only counted.
const OUTPUTS_NAMED: usize = 10;

pub struct Report<'a> {
    pub printout: Printout,
    pub dialect: &'a Dialect,
    pub is_quiet: bool,
    /// How long the task took.
    pub elapsed: Duration,
}

impl Report<'_> {
    pub fn seconds(&self) -> f64 {
        self.elapsed.as_secs_f64()
    }

    /// Adds a line of the summary, which `--quiet` hides.
    pub fn say(&mut self, line: &str) {
        if !self.is_quiet {
            self.alert(line);
        }
    }

    /// Says each as a sentence of its own.
    pub fn remarks(&mut self, remarks: &[String]) {
        for remark in remarks {
            let (first, rest) = remark.split_at_checked(1).unwrap_or(("", remark));
            self.say(&format!("{}{rest}", first.to_uppercase()));
        }
    }

    /// Adds data for standard output. Under `--json` the outcome is printed in its place.
    pub fn print(&mut self, text: &str) {
        self.printout.stdout += text;
    }

    fn alert(&mut self, line: &str) {
        self.printout.stderr += &(printable(line) + "\n");
    }

    pub fn error(&mut self, error: &Error, as_json: bool) {
        let message = self.dialect.advice(&error.message, &error.remedies);
        self.alert(&match &error.file {
            _ if as_json => serde_json::json!({ "error": Error { message, ..error.clone() } }).to_string(),
            Some(file) => format!("error: {file}: {message}"),
            None => format!("error: {message}"),
        });
        self.printout.status = match error.code {
            ErrorCode::InvalidArgument | ErrorCode::InvalidRegion => 2,
            ErrorCode::Cancelled => 130,
            _ => 1,
        };
    }

    /// Tells of skipped files and then of `warnings`. Those that are also in `advice` get their remedies as flags.
    pub fn warnings(&mut self, skipped: &[Skipped], warnings: &[String], advice: &[Warning]) {
        for Skipped { file, reason, remedies, .. } in skipped {
            self.alert(&format!("warning: skipped {file}: {}", self.dialect.advice(reason, remedies)));
        }
        let advice: HashMap<_, _> = advice.iter().map(|warning| (&warning.text, warning)).collect();
        for text in warnings {
            let with_flags =
                advice.get(text).map(|warning| self.dialect.advice(&warning.cause, &warning.remedies));
            self.alert(&format!("warning: {}", with_flags.as_ref().unwrap_or(text)));
        }
    }

    /// Tells what a run read, left out and wrote.
    pub fn summary(&mut self, summary: &Summary) {
        let runs = summary.tiles.iter().map(|tile| &tile.summary).chain([summary]);
        let entries: usize = runs.filter_map(|run| run.entries.as_ref()).map(Vec::len).sum();
        let (seconds, used) = (self.seconds(), Grouped(summary.points_used));
        let had_nothing_to_do = summary.finished_boxes > 0
            && summary.finished_boxes == summary.tiles.len() as u64
            || entries == 0 && summary.passed_over.in_state > 0;
        if let Some(read) = points_and_files(summary) {
            self.say(&format!("Read {read} in {seconds:.2} s, and used {used}"));
        } else if !had_nothing_to_do {
            let noun = if entries == 1 { "entry" } else { "entries" };
            self.say(&format!("Finished with {} {noun} in {seconds:.2} s", Grouped(entries as u64)));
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
        self.remarks(&summary.remarks);
        if summary.points_used < summary.points_read {
            self.say(&format!("Left out {}", summary.left_out.describe()));
        }
        self.files_written(summary);
    }

    pub fn files_written(&mut self, summary: &Summary) {
        for transform in &summary.transforms {
            let verb = if transform.starts_with("heights ") { "Shifted" } else { "Reprojected" };
            self.say(&format!("{verb} {transform}"));
        }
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
        summary.volumes.iter().for_each(|volumes| self.volumes(volumes));
    }

    fn volumes(&mut self, Volumes { cut, fill, net, area, unit, zones }: &Volumes) {
        self.say(&format!(
            "Cut {cut:.2}, fill {fill:.2}, net {net:+.2} (cubic {unit}) over {area:.2} (square {unit})"
        ));
        for ZoneVolumes { label, cut, fill, net, area } in zones.iter().take(OUTPUTS_NAMED) {
            self.say(&format!(
                "  {}: cut {cut:.2}, fill {fill:.2}, net {net:+.2} over {area:.2}",
                text_of(label)
            ));
        }
        if zones.len() > OUTPUTS_NAMED {
            let more = counted((zones.len() - OUTPUTS_NAMED) as u64, "more zone");
            self.say(&format!("  and {more}, which --json or an output named .csv gives"));
        }
    }
}

/// Such as "400 points from 1 file". `None` if no file was read.
pub fn points_and_files(summary: &Summary) -> Option<String> {
    let (points, files) = (counted(summary.points_read, "point"), counted(summary.files, "file"));
    (summary.files > 0).then(|| format!("{points} from {files}"))
}

fn size_of_file(bytes: u64) -> String {
    match NumberPrefix::binary(bytes as f64) {
        NumberPrefix::Standalone(bytes) => format!("{bytes} B"),
        NumberPrefix::Prefixed(prefix, number) => format!("{number:.2} {prefix}B"),
    }
}
