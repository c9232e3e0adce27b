//! Finishing the read of one source: checking it, warning of faults, and saving its sidecar.

use swathe_core::{Entry, Extent, Grouped, Host, Result, counted, fail};
use swathe_formats::{Count, Span};
use swathe_job::notes::Notes;
use swathe_sources::{
    sidecar::{Evidence, FileContents, PieceSelection},
    source::Source,
};

use crate::tally::Tally;

#[derive(Default)]
pub struct ReadReport {
    tally: Tally,
    contents: FileContents,
}

impl ReadReport {
    pub fn add(&mut self, span: Option<Span>, tally: &Tally) {
        let ([west, east, south, north], [low, high]) = (tally.source_extent.edges(), tally.source_heights);
        self.contents.add(span, tally.read, [west, east, south, north, low, high]);
        self.tally.add(tally);
    }

    /// Returns the source's tally, after warning of any faults. Fails if the file changed while it
    /// was read.
    pub async fn finish(
        self,
        host: &impl Host,
        source: &Source,
        selection: &PieceSelection,
        notes: &mut Notes,
    ) -> Result<Tally> {
        let Self { mut tally, mut contents } = self;
        // A preview reads the chunks out of order.
        swathe_core::sort::by_key(&mut contents.chunks, |(span, _)| *span);
        check_unchanged(host, source).await?;
        let losses = losses(&tally);
        contents.losses = Some(losses.clone());
        if let Some(sidecar) = selection.new_sidecar(host, source) {
            // A sidecar only saves time, so a run goes on without one.
            drop(sidecar.save(&contents).await);
        }
        let is_full = selection.is_full(source);
        // A partial read sees only some of the losses, so the sidecar's full list is preferred.
        let losses =
            if is_full || selection.known_losses.is_empty() { &losses } else { &selection.known_losses };
        losses.iter().for_each(|loss| notes.warn(source.name(), loss));
        warn(source, if is_full { Some(tally.read) } else { selection.known_count }, &tally, notes);
        if !is_full && source.metadata().count != Count::Stated(0) {
            tally.was_pruned = true;
            tally.source_extent = tally.source_extent.union(&selection.extent.unwrap_or(Extent::EMPTY));
        }
        match selection.outside {
            Some(Evidence::Sidecar) => tally.passed_over.on_sidecar = 1,
            Some(Evidence::Header) => tally.passed_over.on_header = 1,
            None => {}
        }
        Ok(tally)
    }
}

fn losses(tally: &Tally) -> Vec<String> {
    let lines = Some(tally.skipped_lines).filter(|&lines| lines > 0);
    let lines = lines.map(|lines| format!("skipped {} with no point", counted(lines, "line")));
    tally.warnings.iter().cloned().chain(lines).collect()
}

/// Warns of a wrong header. `found` is the file's true number of points, from this read or from its
/// sidecar.
fn warn(source: &Source, found: Option<u64>, tally: &Tally, notes: &mut Notes) {
    let mut warn = |message: &str| notes.warn(source.name(), message);
    if let Count::Stated(claimed) = source.metadata().count
        && let Some(found) = found.filter(|&found| found != claimed)
    {
        warn(&format!(
            "damaged: recovered {}, where the header claims {}",
            counted(found, "point"),
            Grouped(claimed)
        ));
    }
    tally.cautions.iter().for_each(|caution| warn(caution));
    if tally.outside_header > 0 {
        let outside = counted(tally.outside_header, "point");
        warn(&format!("the header's bounds are wrong, with {outside} outside them; all were read"));
    }
}

pub async fn check_unchanged(host: &impl Host, source: &Source) -> Result<()> {
    check_entry_unchanged(host, &source.entry).await
}

pub async fn check_entry_unchanged(host: &impl Host, entry: &Entry) -> Result<()> {
    let now = host.inspect(&entry.location).await?;
    if now.is_none_or(|now| (now.size, &now.stamp) != (entry.size, &entry.stamp)) {
        fail!(Io, "the file changed while it was being read");
    }
    Ok(())
}
