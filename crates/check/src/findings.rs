//! What is wrong or odd in a delivery.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use swathe_core::{Grouped, counted};
use swathe_job::notes::Notes;

use crate::{
    files::{CheckedFile, majority},
    mosaic::Mosaic,
    overlaps::{MAX_OVERLAPS, Overlap},
    wording,
};

/// A file is sparse below this share of the median file's density.
const SPARSE: f64 = 0.5;
const GAPS_LISTED: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Serialize)]
pub struct Finding {
    pub severity: Severity,
    /// A stable word for programs.
    pub kind: &'static str,
    /// `None` for the delivery as a whole.
    pub file: Option<String>,
    pub message: String,
}

impl Severity {
    pub fn name(self) -> &'static str {
        ["error", "warning", "note"][self as usize]
    }
}

struct FindingList(Vec<Finding>);

/// From the most severe.
pub fn find(
    files: &[CheckedFile],
    overlaps: &[Overlap],
    mosaic: Option<&Mosaic>,
    notes: &Notes,
) -> Vec<Finding> {
    let mut found = FindingList(Vec::new());
    for skipped in &notes.skipped {
        found.add(
            Severity::Error,
            "unreadable",
            Some(&skipped.file),
            format!("cannot be read: {}", skipped.reason),
        );
    }
    found.compare_references(files);
    for file in files {
        for warning in notes.by_file.iter().filter_map(|by_file| by_file.get(file.name())).flatten() {
            found.warn("reader", file, warning.clone());
        }
        found.compare_header(file);
        found.judge_points(file);
    }
    found.list_other_warnings(files, notes);
    found.compare_densities(files);
    mosaic.into_iter().for_each(|mosaic| found.list_gaps(mosaic));
    found.list_overlaps(files, overlaps);
    found.0.sort_by_key(|finding| finding.severity);
    found.0
}

impl FindingList {
    fn add(&mut self, severity: Severity, kind: &'static str, file: Option<&str>, message: String) {
        self.0.push(Finding { severity, kind, file: file.map(String::from), message });
    }

    fn warn(&mut self, kind: &'static str, file: &CheckedFile, message: String) {
        self.add(Severity::Warning, kind, Some(file.name()), message);
    }

    /// Finds the files whose CRS, height unit, vertical datum or point format is not the usual one.
    fn compare_references(&mut self, files: &[CheckedFile]) {
        for file in files.iter().filter(|file| file.pipeline.crs().is_none()) {
            let assumed = match (file.xy_unit(), file.pipeline.source.xy_unit().name) {
                (Some(_), _) => String::new(),
                (None, unit) if unit == "metre" => ", so x and y are taken for metres".to_owned(),
                (None, unit) => format!(", so x and y are taken to have the unit of its heights, the {unit}"),
            };
            self.warn("crs", file, format!("it states no CRS{assumed}"));
        }
        let located = || files.iter().filter(|file| file.pipeline.crs().is_some());
        let usual = majority(located(), CheckedFile::shares_plane);
        for file in located().filter(|file| !file.shares_plane(usual[0])) {
            let [own, other] = [file, usual[0]].map(|file| file.crs_name().unwrap_or_default());
            self.add(Severity::Error, "crs", Some(file.name()), differs("CRS", &own, &other, usual.len()));
        }
        let mut compare = |severity, kind, what, value: fn(&CheckedFile) -> Option<String>| {
            let stating = || files.iter().filter(|file| value(file).is_some());
            let usual = majority(stating(), |one, other| value(one) == value(other));
            for file in stating().filter(|file| value(file) != value(usual[0])) {
                let [own, other] = [file, usual[0]].map(|file| value(file).unwrap_or_default());
                self.add(severity, kind, Some(file.name()), differs(what, &own, &other, usual.len()));
            }
        };
        compare(Severity::Error, "unit", "height unit", |file| Some(file.pipeline.z_unit.name.clone()));
        compare(Severity::Error, "datum", "vertical datum", |file| file.vertical_datum());
        compare(Severity::Note, "format", "point format", |file| Some(file.point_format()?.to_string()));
    }

    /// The readers warn of a wrong count, and of points outside the bounds. These are the faults that they let pass.
    fn compare_header(&mut self, file: &CheckedFile) {
        let (source, counts) = (file.pipeline.source, &file.measured.counts);
        let Some(las) = source.reader.las().filter(|_| file.is_as_stored && counts.points > 0) else {
            return;
        };
        let found = |number: u8| counts.returns.get(&number).copied().unwrap_or(0);
        let mut claims = (1..).zip(las.header.counts_by_return());
        if let Some((number, claimed)) = claims.find(|&(number, claimed)| claimed != found(number)) {
            let (claimed, found) = (counted(claimed, "point"), Grouped(found(number)));
            self.warn(
                "header",
                file,
                format!("the header claims {claimed} of return {number}, and there are {found}"),
            );
        }
        let Some(claimed) = source.claimed_bounds() else { return };
        let true_bounds = [&counts.extent.edges()[..], &counts.heights].concat();
        let slack = |edge: usize| (claimed[edge] - true_bounds[edge]) * [-1.0, 1.0][edge % 2];
        if let Some(edge) = (0..6).find(|&edge| slack(edge) > 1.5 * las.header.scale[edge / 2].abs()) {
            let name = format!("{} {}", ["least", "greatest"][edge % 2], ["x", "y", "z"][edge / 2]);
            let decimals = usize::from(file.pipeline.precision[edge / 2].decimals().unwrap_or(3));
            let message = format!(
                "the header's bounds are too wide: its {name} is {:.decimals$}, and the points' is {:.decimals$}",
                claimed[edge], true_bounds[edge]
            );
            self.warn("header", file, message);
        }
    }

    fn judge_points(&mut self, file: &CheckedFile) {
        let measured = &file.measured;
        if measured.counts.points == 0 {
            self.warn("empty", file, "it has no points".to_owned());
        }
        if measured.counts.impossible_returns > 0 {
            let points = counted(measured.counts.impossible_returns, "point");
            self.warn(
                "returns",
                file,
                format!("the return number is 0, or above the number of returns, in {points}"),
            );
        }
        if let Some((largest, extent)) = measured.largest_voids.first() {
            let [all, largest] =
                [measured.void_area, *largest].map(|area| wording::area(area * file.area_scale()));
            let place = wording::centre(&file.unscaled(extent), file.is_geographic());
            let message = match measured.void_count as u64 {
                1 => format!("a void of {all} around {place}"),
                count => format!(
                    "{} of {all} in all; the largest is {largest}, around {place}",
                    counted(count, "void")
                ),
            };
            self.warn("void", file, message);
        }
    }

    /// Warnings of what is not among the files, such as a folder from which other formats were left out.
    fn list_other_warnings(&mut self, files: &[CheckedFile], notes: &Notes) {
        let read: HashSet<_> = files.iter().map(CheckedFile::name).collect();
        let others = notes.by_file.iter().flatten().filter(|(name, _)| !read.contains(name.as_str()));
        for (name, warnings) in
            others.filter(|(name, _)| !notes.has_skipped(name)).collect::<BTreeMap<_, _>>()
        {
            for warning in warnings {
                self.add(Severity::Warning, "reader", None, format!("in {name}: {warning}"));
            }
        }
    }

    fn compare_densities(&mut self, files: &[CheckedFile]) {
        let mut densities: Vec<_> = files.iter().filter_map(CheckedFile::density).collect();
        densities.sort_by(f64::total_cmp);
        let Some(&median) = densities.get(densities.len() / 2) else { return };
        for file in files.iter().filter(|file| file.density().is_some_and(|own| own < SPARSE * median)) {
            let [own, median] = [file.density(), Some(median)].map(wording::density);
            self.warn(
                "density",
                file,
                format!("it has {own} points/m², under half of the median file's {median}"),
            );
        }
    }

    fn list_gaps(&mut self, mosaic: &Mosaic) {
        let first = mosaic.files[0];
        for void in mosaic.voids_between_files().take(GAPS_LISTED) {
            let area = wording::area(void.cells * mosaic.pixel_area());
            let place = wording::centre(&first.unscaled(&void.extent), first.is_geographic());
            self.add(
                Severity::Warning,
                "void",
                None,
                format!("a void of {area} between files, around {place}"),
            );
        }
    }

    fn list_overlaps(&mut self, files: &[CheckedFile], overlaps: &[Overlap]) {
        let mut by_file = vec![Vec::new(); files.len()];
        for &Overlap { files: [first, second], area, .. } in overlaps {
            by_file[first].push((&files[second], area));
            by_file[second].push((&files[first], area));
        }
        for (file, own) in files.iter().zip(by_file) {
            let Some(&(other, largest)) = own.iter().max_by(|a, b| a.1.total_cmp(&b.1)) else { continue };
            let others = match own.len() as u64 - 1 {
                0 => String::new(),
                more => format!(", and also {}", counted(more, "other file")),
            };
            let folder = wording::shared_folder([file.name(), other.name()].into_iter());
            let (name, area) = (&other.name()[folder.len()..], wording::area(largest));
            self.warn("overlap", file, format!("it overlaps {name} by {area}{others}"));
        }
        if overlaps.len() == MAX_OVERLAPS {
            let message = format!("only the first {} overlaps were looked for", Grouped(MAX_OVERLAPS as u64));
            self.add(Severity::Warning, "overlap", None, message);
        }
    }
}

fn differs(what: &str, own: &str, usual: &str, files: usize) -> String {
    format!("its {what} is {own}, against {usual} in {}", counted(files as u64, "other file"))
}
