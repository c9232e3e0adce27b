//! Telling the user of a source that the reference of `rq` rejects altogether.

use swathe_core::{Remedy, Warning, deferred};
use swathe_crs::Direction;
use swathe_job::notes::Notes;
use swathe_sources::source::Source;

use crate::tally::{Agreement, Tally};

/// Warns of each such source among those `read`. Returns the first remedy, for a pass that is left with no point.
pub async fn warn_of_rejected(read: &[(&Source, Tally)], notes: &mut Notes) -> Option<Remedy> {
    let is_rejected = |(_, tally): &&(&Source, Tally)| {
        matches!(tally.agreement, Agreement::NoPoint | Agreement::OnlyIfNegated)
    };
    read.iter().find(is_rejected)?;
    let warn = async || {
        let mut first = None;
        for (source, tally) in read.iter().filter(is_rejected) {
            let warning = warning(source, tally.agreement);
            first = first.or(warning.remedies.first().cloned());
            notes.advise(source.name(), warning);
        }
        first
    };
    deferred(warn).await
}

fn warning(source: &Source, agreement: Agreement) -> Warning {
    let cause = "`rq` rejects all of its points that the reference covers";
    if agreement != Agreement::OnlyIfNegated {
        return format!("{cause}; check its CRS, its unit of heights and its vertical datum").into();
    }
    let (way, purpose) = match source.declared.direction() {
        Direction::Down => ("up", "keep the sign of z"),
        _ => ("down", "read z as a depth"),
    };
    Warning::new(
        format!("{cause}, though most would pass with the other sign"),
        &format!("; set `z_positive={way}` to {purpose}"),
        Remedy::reader("z_positive", purpose).value(way).for_file(source.name()),
    )
}
