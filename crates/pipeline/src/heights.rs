//! Making the heights of several sources comparable.

use swathe_core::{Remedy, Result, fail};
use swathe_crs::Heights;

use crate::{source::Source, summary::Notes};

/// The first source's unit, and the datum that the sources declare if they agree on it.
pub fn common_heights(sources: &[Source], allow_mixed: bool, notes: &mut Notes) -> Result<Heights> {
    let mut heights = Heights { unit: sources.first().map(Source::z_unit), datum: None };
    let Some((first, datum)) = sources.iter().find_map(|source| Some((source, source.vertical_datum()?)))
    else {
        return Ok(heights);
    };
    heights.datum = Some(datum.clone());
    for source in sources {
        match source.vertical_datum() {
            Some(other) if other.same_as(datum) => {}
            None => notes.warn(source.name(), &format!("no vertical datum is declared; taken to be {datum}")),
            Some(other) if allow_mixed || source.settings.args.allow_mixed_datums => {
                notes.warn(
                    source.name(),
                    &format!("heights on {other} are mixed, unshifted, with heights on {datum}"),
                );
                heights.datum = None;
            }
            Some(other) => fail!(
                Crs,
                [Remedy::option("allow_mixed_datums", "combine them unshifted")],
                "{} has heights on {datum} but {} on {other}",
                first.name(),
                source.name()
            ),
        }
    }
    Ok(heights)
}
