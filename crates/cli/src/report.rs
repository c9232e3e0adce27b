//! Results and errors as a person reads them.

use std::{io::Write, time::Duration};

use indicatif::HumanBytes;
use swathe_native::{Error, Grouped, Indexed, Skipped, Summary, counted};

/// Messages name options as recipes spell them. This is how they are typed here.
const FLAGS: &[(&str, &str)] = &[
    ("`overwrite`", "--overwrite"),
    ("`memory`", "--memory"),
    ("`columns`", "--columns"),
    ("`scale`", "--scale"),
    ("`offset`", "--offset"),
    ("`point_format`", "--point-format"),
    ("`vector_srs`", "--clip-srs"),
    ("`min_z`", "--min-z"),
    ("`max_z`", "--max-z"),
    ("with `stream-reproject`", "with `swathe convert --crs`"),
    ("`crs`", "--crs"),
    ("`ext`", "--ext"),
    ("`yes`", "--yes"),
    ("`trustRecipe`", "--trust-recipe"),
    ("`retries`", "--retries"),
    ("`classes`", "--classes"),
    ("`classes=all`", "--classes all"),
    ("`allow_mixed_datums`", "--allow-mixed-datums"),
    ("with `src_srs`", "with --reader-args src_srs=EPSG:n"),
    ("recover=true", "--reader-args recover=true"),
];

const OUTPUTS_NAMED: usize = 10;

/// Names come from users' files, and must not be able to command the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

pub fn say(line: &str) {
    // With stderr closed there is nobody left to tell.
    let _ = writeln!(std::io::stderr(), "{}", printable(line));
}

fn with_flags(message: &str) -> String {
    FLAGS.iter().fold(message.to_owned(), |message, (name, flag)| message.replace(name, flag))
}

pub fn error(error: &Error, as_json: bool) {
    let error = Error { message: with_flags(&error.message), ..error.clone() };
    say(&if as_json { serde_json::json!({ "error": error }).to_string() } else { format!("error: {error}") });
}

pub fn warnings(skipped: &[Skipped], warnings: &[String]) {
    skipped.iter().for_each(|skipped| say(&format!("warning: skipped {}: {}", skipped.file, skipped.reason)));
    warnings.iter().for_each(|warning| say(&format!("warning: {}", with_flags(warning))));
}

pub fn summary(summary: &Summary, elapsed: Duration) {
    let (points, files) = (counted(summary.points_read, "point"), counted(summary.files, "file"));
    let (seconds, runs) =
        (elapsed.as_secs_f64(), || summary.tiles.iter().map(|tile| &tile.summary).chain([summary]));
    match runs().filter_map(|run| run.entries.as_ref()).map(Vec::len).sum() {
        _ if summary.files > 0 => say(&format!(
            "Read {points} from {files} in {seconds:.2} s, and used {}",
            Grouped(summary.points_used)
        )),
        1 => say(&format!("Finished with 1 entry in {seconds:.2} s")),
        entries => say(&format!("Finished with {} entries in {seconds:.2} s", Grouped(entries as u64))),
    }
    let passed_over =
        [(summary.passed_over.on_sidecar, "sidecar"), (summary.passed_over.on_header, "header")];
    for (files, evidence) in passed_over.into_iter().filter(|(files, _)| *files > 0) {
        say(&format!("Skipped {} outside the region, by {evidence}", counted(files, "file")));
    }
    if summary.points_used < summary.points_read {
        say(&format!("Left out {}", summary.left_out.describe()));
    }
    summary.transforms.iter().for_each(|transform| say(&format!("Reprojected {transform}")));
    if let Some(points) = &summary.points {
        let (size, crs) = (HumanBytes(points.bytes), points.crs.as_deref().unwrap_or("no CRS"));
        say(&format!(
            "Wrote {} ({size}): {}, {crs}, height unit {}",
            points.output, points.format, points.z_unit
        ));
    }
    if let Some(grid) = &summary.grid {
        let [cols, rows] = grid.size;
        say(&format!(
            "Wrote {} ({}): {cols} x {rows} cells, {} filled, {}, height unit {}",
            grid.output,
            HumanBytes(grid.bytes),
            Grouped(grid.filled_cells),
            grid.crs.as_deref().unwrap_or("no CRS"),
            grid.z_unit,
        ));
    }
    let described = [
        summary.points.as_ref().map(|points| &points.output),
        summary.grid.as_ref().map(|grid| &grid.output),
    ];
    let others: Vec<_> = summary.outputs.iter().filter(|output| !described.contains(&Some(output))).collect();
    others.iter().take(OUTPUTS_NAMED).for_each(|output| say(&format!("Wrote {output}")));
    if others.len() > OUTPUTS_NAMED {
        say(&format!("Wrote {}", counted((others.len() - OUTPUTS_NAMED) as u64, "more file")));
    }
}

pub fn indexed(indexed: &Indexed) {
    let current = indexed.sidecars.len() as u64 - indexed.built;
    say(&format!("Indexed {}; {} up to date already", counted(indexed.built, "file"), Grouped(current)));
}
