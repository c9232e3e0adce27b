//! Says what is in the main module, so that its growth can be traced.

use std::{collections::BTreeMap, iter::successors};

use rustc_demangle::demangle;

use crate::reach::{Reach, Symbol};

/// A crate with less than this is counted among the others.
const LEAST_LISTED_BYTES: usize = 10_000;

/// The kilobytes of each crate. With `why`, also how the exports lead to the largest function whose name contains it.
pub fn report(Reach { symbols, .. }: &Reach, why: Option<&str>) -> String {
    let in_main = || (0..symbols.len()).filter(|&index| symbols[index].referrer.is_some());
    let referrers = |index: usize| {
        let chain = successors(Some(index), |&index| symbols[index].referrer.filter(|&next| next != index));
        chain.map(|index| &symbols[index]).filter(|symbol| symbol.function.is_some())
    };
    // A constant has no name that tells its crate, so it counts for a function that refers to it.
    let mut crates = BTreeMap::<String, [usize; 2]>::new();
    for index in in_main() {
        let [name, _] = referrers(index).next().map(Symbol::origin).unwrap_or_default();
        crates.entry(name).or_default()[usize::from(symbols[index].function.is_none())] +=
            symbols[index].place.len();
    }
    let (mut listed, others): (Vec<_>, Vec<_>) =
        crates.into_iter().partition(|(_, [code, data])| code + data >= LEAST_LISTED_BYTES);
    listed.sort_by_key(|(_, [code, data])| std::cmp::Reverse(code + data));
    listed.push(("others".to_owned(), [0, 1].map(|kind| others.iter().map(|other| other.1[kind]).sum())));

    let mut lines = vec![format!("{:<34}{:>6}{:>6}", "The main module as linked, in kB", "code", "data")];
    lines.extend(
        listed.iter().map(|(name, [code, data])| format!("  {name:<32}{:>6}{:>6}", code / 1000, data / 1000)),
    );
    if let Some(why) = why {
        let name = |symbol: &Symbol| format!("{:#}", demangle(symbol.name));
        let found = in_main().filter(|&index| name(&symbols[index]).contains(why));
        let largest = found.max_by_key(|&index| symbols[index].place.len());
        lines.push(format!("`{why}` is {}", largest.map_or("not in it", |_| "in it by way of:")));
        lines.extend(largest.into_iter().flat_map(referrers).map(|symbol| format!("  {}", name(symbol))));
    }
    lines.join("\n") + "\n"
}
