//! Choosing the entries that hold data, since archives bring metadata and other files with them.

use std::collections::HashSet;

use swathe_core::{Host, counted};
use swathe_sources::{
    input::{USUAL_KIND, is_note, kind_of},
    registry::Readers,
};

use crate::{context::Context, item::Item};

/// The indices of the entries to read.
pub fn readable<H: Host>(cx: &Context<'_, H>, items: &[Item]) -> Vec<usize> {
    let readers = Readers::new(cx.host);
    let kind = |item: &Item| (kind_of(&readers, item.name()), is_note(item.name()));
    let is_data = |item: &Item| matches!(kind(item), (Some(_), false));
    let mut places: Vec<_> = (0..items.len()).filter(|&place| !items[place].has_failed()).collect();
    let mut leave_out = |is_unwanted: &dyn Fn(&Item) -> bool, noun: &str, reason: &str| {
        let left: Vec<_> = places.extract_if(.., |place| is_unwanted(&items[*place])).collect();
        if let Some(&first) = left.first() {
            let count = counted(left.len() as u64, noun);
            cx.warn(items[first].path(), &format!("{count} {reason}, such as this one"));
        }
    };

    let with_data = archives_around(cx, items.iter().filter(|item| is_data(item)));
    let is_metadata =
        |item: &Item| !is_data(item) && item.text("src_fn").is_some_and(|from| with_data.contains(from));
    leave_out(&is_metadata, "member", "of archives not read as data");

    // Files found beside archives can only be filtered now that the archives' format is known.
    let members = items.iter().filter(|item| item.text("src_fn").is_some() && !item.is_beside_archives);
    let mut kinds: HashSet<_> = members.filter(|item| !is_metadata(item)).map(kind).collect();
    kinds.insert((Some(USUAL_KIND.to_owned()), false));
    let is_stray = |item: &Item| item.is_beside_archives && !kinds.contains(&kind(item));
    leave_out(&is_stray, "file", "of other formats than the archives hold left out");
    places
}

/// The paths of the archives that `items` were unpacked from, at any depth.
fn archives_around<'a, H: Host>(
    cx: &Context<'_, H>,
    items: impl Iterator<Item = &'a Item>,
) -> HashSet<String> {
    let (unpacked, mut archives) = (cx.unpacked.borrow(), HashSet::new());
    for item in items {
        let mut next = item.text("src_fn");
        while let Some(archive) = next.filter(|archive| archives.insert((*archive).to_owned())) {
            next = unpacked.get(&archive.to_lowercase()).map(|(outer, _)| outer.as_str());
        }
    }
    archives
}
