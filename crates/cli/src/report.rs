//! Results and errors as a person reads them.

use std::{io::Write, time::Duration};

use indicatif::HumanBytes;
use swathe_native::{Error, Grouped, Indexed, Info, Skipped, Summary, counted};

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
    ("`retries`", "--retries"),
    ("`classes`", "--classes"),
    ("`classes=all`", "--classes all"),
    ("`allow_mixed_datums`", "--allow-mixed-datums"),
    ("with `src_srs`", "with --reader-args src_srs=EPSG:n"),
    ("recover=true", "--reader-args recover=true"),
];

/// Names come from users' files, and must not be able to command the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

fn say(line: &str) {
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
    say(&format!(
        "Read {points} from {files} in {:.2} s, and used {}",
        elapsed.as_secs_f64(),
        Grouped(summary.points_used)
    ));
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
}

pub fn indexed(indexed: &Indexed) {
    let current = indexed.sidecars.len() as u64 - indexed.built;
    say(&format!("Indexed {}; {} up to date already", counted(indexed.built, "file"), Grouped(current)));
}

/// Enough decimals for any survey, without the noise of binary fractions.
fn number(value: f64) -> String {
    format!("{value:.7}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

pub fn info(info: &Info) -> String {
    let mut text = String::new();
    let mut row = |label: &str, value: Option<String>| {
        text.extend(value.map(|value| printable(&format!("{label:16}{value}")) + "\n"));
    };
    row("Files", (info.files > 1).then(|| Grouped(info.files).to_string()));
    row("Format", info.format.clone());
    row("Point format", info.point_format.map(|format| format.to_string()));
    row("Points", Some(Grouped(info.count).to_string()));
    for (axis, range) in
        ["x", "y", "z"].iter().zip(info.bounds.iter().flat_map(|bounds| bounds.as_chunks::<2>().0))
    {
        row(axis, Some(range.map(number).join(" to ")));
    }
    let code = info.epsg.map(|code| format!(" (EPSG:{code})")).unwrap_or_default();
    row("CRS", Some(info.crs_name.clone().unwrap_or_else(|| "none".to_owned()) + &code));
    row("Unit of x, y", info.xy_unit.clone());
    row("Unit of z", info.z_unit.clone());
    row("Vertical datum", info.vertical_datum.clone());
    row("Columns", info.columns.is_none().then(|| info.column_names.join(", ")));
    for (class, count) in info.classes.iter().flatten() {
        row(&format!("Class {class}"), Some(Grouped(*count).to_string()));
    }
    if let Some(columns) = &info.columns {
        text += &format!("\n{:28}{:>20}{:>20}{:>20}\n", "Column", "Min", "Max", "Mean");
        for (name, stats) in info.column_names.iter().filter_map(|name| columns.get_key_value(name)) {
            let [min, max, mean] = [stats.min, stats.max, stats.mean].map(number);
            text += &format!("{:28}{min:>20}{max:>20}{mean:>20}\n", printable(name));
        }
    }
    text
}
