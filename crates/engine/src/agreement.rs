//! Telling the user of a source that the reference of `rq` rejects altogether, or that fits it better upside down.

use swathe_core::{Grouped, Remedy, Warning, deferred};
use swathe_crs::Direction;
use swathe_job::notes::Notes;
use swathe_sources::source::Source;

use crate::tally::{Agreement, Tally};

/// Warns of each such source among those `read`. Returns the first remedy, for a pass that is left with no point.
pub async fn warn_of_rejected(read: &[(&Source, Tally)], notes: &mut Notes) -> Option<Remedy> {
    read.iter().find(|(_, tally)| tally.agreement.accepted < tally.agreement.covered)?;
    let warn = async || {
        let mut first = None;
        for (source, tally) in read {
            if let Some(warning) = warning(source, tally.agreement) {
                first = first.or(warning.remedies.first().cloned());
                notes.advise(source.name(), warning);
            }
        }
        first
    };
    deferred(warn).await
}

fn warning(source: &Source, Agreement { covered, accepted, if_negated }: Agreement) -> Option<Warning> {
    // Shallow soundings pass with either sign, so the other need only fit clearly more of them.
    let is_upside_down = 2 * if_negated > covered && if_negated > accepted + covered / 10;
    if !is_upside_down {
        let text = "`rq` rejects all of its points that the reference covers; check its CRS, its unit of heights and \
                    its vertical datum";
        return (covered > 0 && accepted == 0).then(|| text.to_owned().into());
    }
    let (way, purpose) = match source.declared.direction() {
        Direction::Down => ("up", "keep the sign of z"),
        _ => ("down", "read z as a depth"),
    };
    let [now, all, negated] = [covered - accepted, covered, covered - if_negated].map(Grouped);
    Some(Warning::new(
        format!(
            "`rq` rejects {now} of the {all} points that the reference covers, but {negated} with the other sign"
        ),
        &format!("; set `z_positive={way}` to {purpose}"),
        Remedy::reader("z_positive", purpose).value(way).for_file(source.name()),
    ))
}
