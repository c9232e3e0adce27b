//! The names that Fetchez 0.13.5 and Globato 0.5.0 have and Swathe lacks, so that none is taken for a misspelling.

use swathe_core::{Error, ErrorCode, unknown_name};

/// Each line is a kind of thing, and then some names, with hyphens for underscores.
const LISTS: &str = include_str!("unsupported.txt");

/// The error for a `name` that is not among the `known` ones. `what` begins with its kind, such as `module`.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    let (spelt, lists) = (name.replace('_', "-"), LISTS.lines().filter_map(|line| line.split_once(": ")));
    match lists
        .into_iter()
        .find(|(kind, names)| what.starts_with(kind) && names.split(' ').any(|own| own == spelt))
    {
        Some((kind, _)) => ErrorCode::InvalidArgument
            .error(format!("`{name}` is a {kind} of Fetchez or Globato that Swathe does not support")),
        None => unknown_name(what, name, known),
    }
}
