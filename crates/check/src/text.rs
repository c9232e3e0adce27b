//! The report as a few lines for a terminal.

use swathe_core::{Grouped, counted};

use crate::{report::Report, wording};

/// Further files and findings are only counted.
const LISTED: usize = 40;

pub fn text(report: &Report) -> String {
    let (summary, folder) = (&report.summary, report.folder().len());
    let mut lines = vec![format!(
        "{}, {} over {}, {} points/m², {}",
        counted(summary.files, "file"),
        counted(summary.figures.count, "point"),
        wording::area(summary.figures.area),
        wording::density(summary.figures.density),
        summary.crs.as_deref().unwrap_or("no CRS"),
    )];
    lines.push(format!("Found {}", report.verdict()));
    lines.extend(report.findings.iter().take(LISTED).map(|finding| {
        let file = finding.file.as_ref().map(|file| format!("{}: ", &file[folder..])).unwrap_or_default();
        format!("  {}: {file}{}", finding.severity.name(), finding.message)
    }));
    lines.extend(more(report.findings.len(), "more finding"));
    lines.extend([String::new(), row(["Status", "Points", "Points/m²", "First/m²", "File"])]);
    for file in report.files.iter().take(LISTED) {
        let figures = file.contents.as_ref().map(|contents| &contents.figures);
        lines.push(row([
            file.status,
            &figures.map_or(wording::UNKNOWN.to_owned(), |figures| Grouped(figures.count).to_string()),
            &wording::density(figures.and_then(|figures| figures.density)),
            &wording::density(figures.and_then(|figures| figures.first_return_density)),
            &file.file[folder..],
        ]));
    }
    lines.extend(more(report.files.len(), "more file"));
    // A file's name could otherwise move the cursor, or pass for another line.
    lines.iter().map(|line| line.replace(char::is_control, "\u{fffd}") + "\n").collect()
}

fn row([status, points, density, first, file]: [&str; 5]) -> String {
    format!("{status:<7} {points:>13} {density:>10} {first:>10}  {file}")
}

fn more(count: usize, noun: &str) -> Option<String> {
    (count > LISTED).then(|| {
        format!("  and {}, which a .html or .json report lists", counted((count - LISTED) as u64, noun))
    })
}
