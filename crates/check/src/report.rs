//! The report as data. Its JSON is a stored format: keys may be added, and any other change raises the version.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use swathe_core::counted;
use swathe_job::summary::Skipped;

use crate::{
    census::Counts,
    files::{CheckedFile, majority},
    findings::{Finding, Severity},
    overlaps::Overlap,
    wording,
};

const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    pub version: u32,
    pub summary: Totals,
    pub findings: Vec<Finding>,
    /// Those that were read, in input order, and then those that could not be.
    pub files: Vec<FileReport>,
    pub overlaps: Vec<OverlapReport>,
}

#[derive(Serialize)]
pub struct Totals {
    pub files: u64,
    pub unreadable: u64,
    pub errors: u64,
    pub warnings: u64,
    /// The commonest.
    pub crs: Option<String>,
    #[serde(flatten)]
    pub figures: Figures,
}

/// What both a file and the delivery have. Areas are in square metres, and the delivery's is the sum of its files'.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    pub count: u64,
    pub area: f64,
    pub density: Option<f64>,
    pub first_return_density: Option<f64>,
    pub withheld: u64,
    pub classes: BTreeMap<u8, u64>,
    pub returns: BTreeMap<u8, u64>,
}

#[derive(Serialize)]
pub struct FileReport {
    pub file: String,
    /// The severity of its worst finding, or `ok`.
    pub status: &'static str,
    #[serde(flatten)]
    pub contents: Option<Contents>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Contents {
    pub bytes: u64,
    pub format: String,
    pub point_format: Option<u8>,
    pub crs: Option<String>,
    pub epsg: Option<u32>,
    pub xy_unit: Option<String>,
    pub z_unit: String,
    pub vertical_datum: Option<String>,
    pub bounds: Option<[f64; 6]>,
    #[serde(flatten)]
    pub figures: Figures,
    pub cell_size: f64,
    pub void_count: u64,
    pub void_area: f64,
    pub largest_voids: Vec<Patch>,
}

#[derive(Serialize)]
pub struct Patch {
    pub area: f64,
    /// West, east, south and north, in the file's coordinates.
    pub bounds: [f64; 4],
}

#[derive(Serialize)]
pub struct OverlapReport {
    pub files: [String; 2],
    #[serde(flatten)]
    pub patch: Patch,
}

impl Report {
    pub fn new(
        files: &[CheckedFile],
        skipped: &[Skipped],
        overlaps: &[Overlap],
        findings: Vec<Finding>,
    ) -> Self {
        // The most severe come first in the list, and so are entered last.
        let worst: HashMap<_, _> = findings
            .iter()
            .rev()
            .filter_map(|found| Some((found.file.as_deref()?, found.severity)))
            .collect();
        let entry = |name: &str, contents| FileReport {
            file: name.to_owned(),
            status: worst.get(name).map_or("ok", |severity| severity.name()),
            contents,
        };
        let read = files.iter().map(|file| entry(file.name(), Some(Contents::of(file))));
        let entries: Vec<_> = read.chain(skipped.iter().map(|skipped| entry(&skipped.file, None))).collect();
        let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count() as u64;
        let located = files.iter().filter(|file| file.pipeline.crs().is_some());
        let summary = Totals {
            files: entries.len() as u64,
            unreadable: skipped.len() as u64,
            errors: count(Severity::Error),
            warnings: count(Severity::Warning),
            crs: majority(located, CheckedFile::shares_plane).first().and_then(|file| file.crs_name()),
            figures: Figures::of(files),
        };
        let overlap = |overlap: &Overlap| OverlapReport {
            files: overlap.files.map(|file| files[file].name().to_owned()),
            patch: Patch {
                area: overlap.area,
                bounds: files[overlap.files[0]].unscaled(&overlap.extent).edges(),
            },
        };
        Self {
            version: VERSION,
            summary,
            findings,
            files: entries,
            overlaps: overlaps.iter().map(overlap).collect(),
        }
    }

    /// The folder that every file is in.
    pub fn folder(&self) -> &str {
        wording::shared_folder(self.files.iter().map(|file| file.file.as_str()))
    }

    /// Such as "1 error and 2 warnings".
    pub fn verdict(&self) -> String {
        let Totals { errors, warnings, .. } = self.summary;
        let [errors_text, warnings_text] = [counted(errors, "error"), counted(warnings, "warning")];
        match (errors, warnings) {
            (0, 0) => "no faults".to_owned(),
            (0, _) => warnings_text,
            (_, 0) => errors_text,
            _ => format!("{errors_text} and {warnings_text}"),
        }
    }
}

impl Figures {
    fn of(files: &[CheckedFile]) -> Self {
        let mut counts = Counts::default();
        files.iter().for_each(|file| counts.add(&file.measured.counts));
        // A file that covers no area, or has no return numbers, has no part in that density.
        let per_area = |count: fn(&Counts) -> Option<u64>| {
            let covering = files.iter().filter(|file| file.area() > 0.0);
            let each = covering.filter_map(|file| Some([count(&file.measured.counts)? as f64, file.area()]));
            each.reduce(|a, b| [a[0] + b[0], a[1] + b[1]]).map(|[count, area]| count / area)
        };
        Self {
            count: counts.points,
            area: files.iter().fold(0.0, |area, file| area + file.area()),
            density: per_area(|counts| Some(counts.points)),
            first_return_density: per_area(|counts| counts.returns.get(&1).copied()),
            withheld: counts.withheld,
            classes: counts.classes,
            returns: counts.returns,
        }
    }
}

impl Contents {
    fn of(file: &CheckedFile) -> Self {
        let (source, measured) = (file.pipeline.source, &file.measured);
        let ([west, east, south, north], [low, high]) =
            (measured.counts.extent.edges(), measured.counts.heights);
        let patch = |(area, extent): &(f64, _)| Patch {
            area: area * file.area_scale(),
            bounds: file.unscaled(extent).edges(),
        };
        Self {
            bytes: source.entry.size,
            format: source.metadata().format.clone(),
            point_format: file.point_format(),
            crs: file.crs_name(),
            epsg: file.pipeline.crs().and_then(|crs| crs.epsg()),
            xy_unit: file.xy_unit(),
            z_unit: file.pipeline.z_unit.name.clone(),
            vertical_datum: file.vertical_datum(),
            bounds: (measured.counts.points > 0).then_some([west, east, south, north, low, high]),
            figures: Figures::of(std::slice::from_ref(file)),
            cell_size: measured.cell,
            void_count: measured.void_count as u64,
            void_area: measured.void_area * file.area_scale(),
            largest_voids: measured.largest_voids.iter().map(patch).collect(),
        }
    }
}
