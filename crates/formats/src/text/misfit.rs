//! Lines that name the coordinates, but have more or fewer names than a point has fields.
//!
//! Passing over one as a title could put x, y and z in the wrong columns.

use super::{names, units};

/// Words that make a line a sentence.
const PROSE: &[&str] = &[
    "all", "and", "are", "as", "at", "by", "for", "from", "in", "into", "is", "not", "of", "on", "or", "the",
    "to", "was", "were", "with",
];

pub enum MismatchedHeader {
    /// The names of three columns, of which the last is two words.
    Mended(Vec<String>),
    /// Which column each name belongs to cannot be told.
    Ambiguous,
}

impl MismatchedHeader {
    /// Judges a line of names against points of `width` fields. None for a sentence, or if the names agree with x, y
    /// and z coming first.
    pub fn of(mut names: Vec<String>, width: usize) -> Option<Self> {
        let whole = names.clone();
        names.retain(|name| !units::is_only_unit(name));
        let [x, y, z] = names::axes(&names).map(|claims| claims.first().copied());
        let (x, y) = x.zip(y).filter(|(x, y)| x.abs_diff(*y) == 1)?;
        let (first, last) = (x.min(y), x.max(y));
        let end = z.map_or(names.len(), |z| z.max(last));
        let is_prose = |name: &String| PROSE.iter().any(|word| name.eq_ignore_ascii_case(word));
        // `North East harbour` is a title, not a header.
        let could_be_place = names[x].eq_ignore_ascii_case("east");
        let is_title =
            z.is_none() && (could_be_place || names[..first].iter().any(|name| names::is_open(name)));
        if is_title || names[..end].iter().any(is_prose) {
            return None;
        }
        let z_follows = z.is_none_or(|z| z == last + 1 || (z > last && width == 3));
        if x < y && z_follows && (first == 0 || width == 3 || names.len() - first == width) {
            return None;
        }
        let is_plain = width == 3 && first == 0 && z.is_some_and(|z| z <= 3) && !could_be_place;
        let z_at = whole.iter().position(|name| Some(name) == names.get(2)).filter(|_| is_plain);
        let mended = |at: usize| vec![names[0].clone(), names[1].clone(), whole[at..].join(" ")];
        Some(z_at.map(mended).map_or(Self::Ambiguous, Self::Mended))
    }
}
