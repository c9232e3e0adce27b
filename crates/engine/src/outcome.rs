//! The outcome of a pass over the points.

use swathe_core::{Error, ErrorCode, Extent, Remedy, Result, counted};
use swathe_job::{
    options::Classes,
    summary::{SourceCount, Summary},
};
use swathe_sources::{region::Area, source::Source};

use crate::tally::Tally;

pub struct Outcome {
    pub files: u64,
    pub tally: Tally,
    pub sources: Vec<SourceCount>,
    /// Whether a region or a crop removed points, or kept them from being read.
    pub missed_the_area: bool,
    /// Why no point came through, if none did.
    no_data: Option<Error>,
}

impl Outcome {
    /// Totals the sources that were `read`, which must not be empty. `area` is the region or crop
    /// that bounded the pass.
    pub fn new(read: &[(&Source, Tally)], area: Option<&Area>) -> Self {
        let mut tally = Tally::default();
        read.iter().for_each(|(_, own)| tally.add(own));
        let is_unread = tally.read == 0 && tally.was_pruned;
        let missed = area.filter(|_| is_unread || tally.left_out.outside_region + tally.left_out.cropped > 0);
        let no_data = (tally.used == 0).then(|| no_data(read, &tally, missed));
        let files = read.len() as u64 - tally.passed_over.on_sidecar - tally.passed_over.on_header;
        let count = |(source, own): &(&Source, Tally)| SourceCount {
            name: source.name().to_owned(),
            read: own.read,
            used: own.used,
            extent: own.source_extent,
            transforms: own.transforms.clone(),
        };
        Self {
            files,
            sources: read.iter().map(count).collect(),
            tally,
            missed_the_area: missed.is_some(),
            no_data,
        }
    }

    /// The outcome of a run that had nothing new to read.
    pub fn of_nothing() -> Self {
        Self { files: 0, tally: Tally::default(), sources: Vec::new(), missed_the_area: false, no_data: None }
    }

    /// Adds any `remedy` to the error for a pass that no point came through.
    #[must_use]
    pub fn with_remedy(mut self, remedy: Option<Remedy>) -> Self {
        self.no_data = self.no_data.map(|error| remedy.into_iter().fold(error, Error::with));
        self
    }

    pub fn into_summary(self) -> Summary {
        Summary { sources: self.sources, ..self.tally.into_summary(self.files) }
    }

    /// Fails if points `are_needed` and none came through.
    pub fn check_used(&self, are_needed: bool) -> Result<()> {
        self.no_data.clone().filter(|_| are_needed).map_or(Ok(()), Err)
    }
}

fn no_data(read: &[(&Source, Tally)], tally: &Tally, region: Option<&Area>) -> Error {
    let first = read[0].0;
    let mut message = match tally.read {
        0 if region.is_some() => "no point is in the region".to_owned(),
        0 => "there are no points to read".to_owned(),
        count => format!("no point is left of {}: {}", counted(count, "point"), tally.left_out.describe()),
    };
    if let Some(region) = region {
        let alike = read.iter().filter(|(source, _)| source.has_same_crs(first));
        let extent = alike.fold(Extent::EMPTY, |all, (_, tally)| all.union(&tally.source_extent));
        let data = Area { extent, crs: first.crs().cloned() };
        message += &format!(". {}", region.compared_with(&data));
    }
    let mut error = ErrorCode::NoData.error(message);
    if region.is_none() && tally.left_out.other_classes + tally.left_out.noise > 0 {
        // If the reader chose classes, the remedy must name the reader, since a hook sees only what
        // that keeps.
        let by_reader =
            read.iter().any(|(source, _)| matches!(source.settings.args.classes, Classes::Only(_)));
        let remedy = if by_reader { Remedy::reader } else { Remedy::hook };
        error = error.with(remedy("classes", "take every class").value("all"));
    }
    if region.is_none() && tally.left_out.withheld > 0 {
        error = error.with(Remedy::hook("withheld", "take withheld points"));
    }
    if read.len() == 1 { error.in_file(first.name()) } else { error }
}
