//! The report as one page that needs no other file, no script and no network.

use std::collections::BTreeMap;

use swathe_core::{Grouped, counted, paths};

use crate::{
    report::{Contents, Report},
    wording::{self, UNKNOWN, escaped},
};

const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const METHOD: &str = "Every point was decoded. A file's covered area is that of the cells that hold its points, within \
    their bounds, and density is counted over that area. A void is four or more empty cells that points surround, \
    or a long strip between points; water is a common cause. Files overlap where both have points, and not where they only meet.";

/// `maps` is HTML, and is absent if the points cover no area.
pub fn page(report: &Report, maps: Option<String>) -> String {
    let (summary, figures) = (&report.summary, &report.summary.figures);
    // The rest of the path is of no use to whoever is sent the page.
    let folder = escaped(paths::split(report.folder().trim_end_matches(['/', '\\'])).1);
    let title = if matches!(&*folder, "" | "." | "..") { String::new() } else { format!(": {folder}") };
    let cards = [
        ("Files", Grouped(summary.files).to_string()),
        ("Points", Grouped(figures.count).to_string()),
        ("Covered area", wording::area(figures.area)),
        ("Points/m²", wording::density(figures.density)),
        ("First returns/m²", wording::density(figures.first_return_density)),
        ("CRS", escaped(summary.crs.as_deref().unwrap_or("None"))),
    ];
    let cards = cards.map(|(name, value)| format!("<div><dt>{name}</dt><dd>{value}</dd></div>")).concat();
    let status = report.findings.first().map_or("ok", |worst| worst.severity.name());
    let shares = [
        shares("Class", &figures.classes, |class| format!("{class} {}", wording::class_name(class))),
        shares("Return", &figures.returns, |number| number.to_string()),
    ]
    .concat();
    let sections = [
        ("Findings", (!report.findings.is_empty()).then(|| findings(report))),
        ("Maps", maps),
        ("Files", Some(files(report))),
        ("Classes and returns", (!shares.is_empty()).then(|| format!("<div class=shares>{shares}</div>"))),
    ];
    let sections: String = sections
        .into_iter()
        .filter_map(|(name, body)| Some(format!("<h2>{name}</h2>\n{}\n", body?)))
        .collect();
    format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8>\n\
         <meta name=viewport content=\"width=device-width,initial-scale=1\">\n\
         <meta http-equiv=Content-Security-Policy content=\"{POLICY}\">\n\
         <title>Delivery report{title}</title>\n<style>\n{}</style>\n<h1>Delivery report{title}</h1>\n\
         <p class=\"verdict {status}\">The check found {} in {}.</p>\n<dl>{cards}</dl>\n{sections}\
         <h2>Method</h2><p class=aside>{METHOD} Made by Swathe {}.</p>\n</html>\n",
        include_str!("report.css"),
        report.verdict(),
        counted(summary.files, "file"),
        env!("CARGO_PKG_VERSION"),
    )
}

fn findings(report: &Report) -> String {
    let folder = report.folder().len();
    let rows = report.findings.iter().map(|finding| {
        let file = finding.file.as_ref().map_or("The delivery", |file| &file[folder..]);
        let (first, rest) = finding.message.split_at_checked(1).unwrap_or(("", &finding.message));
        vec![badge(finding.severity.name()), escaped(file), escaped(&(first.to_uppercase() + rest))]
    });
    table(&[("Severity", ""), ("File", "name"), ("Finding", "")], rows)
}

fn files(report: &Report) -> String {
    let columns = [
        ("No.", "number"),
        ("File", "name"),
        ("Status", ""),
        ("Points", "number"),
        ("Area", "number"),
        ("Points/m²", "number"),
        ("First/m²", "number"),
        ("Ground", "number"),
        ("Heights", "number"),
        ("Voids", "number"),
        ("CRS", ""),
        ("Format", ""),
    ];
    let folder = report.folder().len();
    let rows = report.files.iter().zip(1..).map(|(file, number): (_, u64)| {
        let mut cells = vec![number.to_string(), escaped(&file.file[folder..]), badge(file.status)];
        cells.extend(file.contents.iter().flat_map(figures).map(|text| escaped(&text)));
        cells.resize(columns.len(), UNKNOWN.to_owned());
        cells
    });
    table(&columns, rows)
}

fn figures(contents: &Contents) -> [String; 9] {
    let Contents { figures, z_unit, .. } = contents;
    let unit = if z_unit == "metre" { "m" } else { z_unit };
    [
        Grouped(figures.count).to_string(),
        wording::area(figures.area),
        wording::density(figures.density),
        wording::density(figures.first_return_density),
        figures.classes.get(&2).map_or(UNKNOWN.to_owned(), |&ground| percent(ground, figures.count)),
        contents.bounds.map_or(UNKNOWN.to_owned(), |[.., low, high]| format!("{low:.1} to {high:.1} {unit}")),
        Grouped(contents.void_count).to_string(),
        contents.crs.clone().unwrap_or_else(|| "None".to_owned()),
        contents.format.clone(),
    ]
}

/// A table of counts with a bar for each, or nothing if there are none.
fn shares(heading: &str, counts: &BTreeMap<u8, u64>, name: fn(u8) -> String) -> String {
    let total = counts.values().sum();
    let rows = counts.iter().map(|(&value, &count)| {
        let share = percent(count, total);
        let bar = format!("<i style=\"width:{share}\"></i>");
        vec![name(value), Grouped(count).to_string(), share, bar]
    });
    let columns = [(heading, ""), ("Points", "number"), ("Share", "number"), ("", "bar")];
    if counts.is_empty() { String::new() } else { table(&columns, rows) }
}

fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole as f64)
}

fn badge(status: &str) -> String {
    format!("<span class=\"badge {status}\">{status}</span>")
}

/// Each column has a heading and a CSS class. The cells are HTML.
fn table(columns: &[(&str, &str)], rows: impl Iterator<Item = Vec<String>>) -> String {
    let head: String =
        columns.iter().map(|(name, class)| format!("<th class=\"{class}\">{name}</th>")).collect();
    let row = |cells: Vec<String>| {
        let cells =
            cells.iter().zip(columns).map(|(cell, (_, class))| format!("<td class=\"{class}\">{cell}</td>"));
        format!("<tr>{}</tr>\n", cells.collect::<String>())
    };
    let body: String = rows.map(row).collect();
    format!("<div class=scroll><table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table></div>")
}
