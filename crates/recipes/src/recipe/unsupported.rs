//! The names that Fetchez 0.13.5 and Globato 0.5.0 have and Swathe lacks, so that none is taken for a misspelling.

use swathe_core::{Error, ErrorCode, unknown_name};

/// Each line is a kind of thing, and then some names, with hyphens for underscores.
const LISTS: &str = include_str!("unsupported.txt");

/// The kind of `name`, such as `module`, if it is listed under one that `what` begins with.
pub fn listed_as(what: &str, name: &str) -> Option<&'static str> {
    let (spelt, mut lists) = (name.replace('_', "-"), LISTS.lines().filter_map(|line| line.split_once(": ")));
    let found =
        lists.find(|(kind, names)| what.starts_with(kind) && names.split(' ').any(|own| own == spelt));
    found.map(|(kind, _)| kind)
}

/// The error for a `name` that is not among the `known` ones. `what` begins with its kind.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    match listed_as(what, name) {
        Some(kind) => ErrorCode::InvalidArgument
            .error(format!("`{name}` is a {kind} of Fetchez or Globato that Swathe does not support")),
        None => unknown_name(what, name, known),
    }
}
