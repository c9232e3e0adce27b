//! The hierarchy: pages that list the nodes.

use std::{collections::BTreeMap, ops::Range};

use rustc_hash::FxHashMap;
use swathe_core::Result;

use crate::{
    copc::hierarchy::ENTRY_LENGTH,
    las::{EVLR_HEAD, write::record},
    octree::Key,
};

/// A new page may start at every so many levels, for a subtree with enough nodes to be worth a request.
const PAGE_LEVELS: u32 = 4;
const LEAST_PAGE_NODES: usize = 16;

/// A node that has been written.
#[derive(Clone, Default)]
pub struct Listing {
    /// Where it is in the tree.
    pub key: Key,
    /// How many points it has.
    pub points: u64,
    /// Where its chunk is in the file.
    pub place: Range<u64>,
}

/// The whole extended record, to be written at `start`, and where its root page will then be.
/// The parent of each of `nodes` is among them.
pub fn hierarchy(mut nodes: Vec<Listing>, start: u64) -> Result<(Vec<u8>, Range<u64>)> {
    nodes.resize(nodes.len().max(1), Listing::default());
    nodes.sort_unstable_by_key(|node| node.key);
    let possible_tops =
        |key: Key| (0..=key.depth / PAGE_LEVELS).rev().map(move |step| key.ancestor(step * PAGE_LEVELS));
    let mut sizes = FxHashMap::<Key, usize>::default();
    nodes.iter().flat_map(|node| possible_tops(node.key)).for_each(|top| *sizes.entry(top).or_default() += 1);
    let page_of = |key| possible_tops(key).find(|top| sizes[top] >= LEAST_PAGE_NODES).unwrap_or_default();

    // The root's page comes first, where some readers take it to be. A link is a key with no listing.
    let mut pages = BTreeMap::<Key, Vec<(Key, Option<&Listing>)>>::new();
    for node in &nodes {
        let top = page_of(node.key);
        pages.entry(top).or_default().push((node.key, Some(node)));
        if let Some(parent) = top.parent().filter(|_| top == node.key) {
            pages.entry(page_of(parent)).or_default().push((top, None));
        }
    }
    let (mut places, mut at) = (BTreeMap::new(), start + EVLR_HEAD);
    for (top, entries) in &pages {
        let end = at + (entries.len() * ENTRY_LENGTH) as u64;
        places.insert(top, std::mem::replace(&mut at, end)..end);
    }
    let mut payload = Vec::new();
    for (key, listing) in pages.values().flatten() {
        let (place, points) =
            listing.map_or_else(|| (&places[key], -1), |node| (&node.place, node.points as i32));
        payload.extend([key.depth].into_iter().chain(key.cell).flat_map(u32::to_le_bytes));
        payload.extend(place.start.to_le_bytes());
        payload.extend([(place.end - place.start) as i32, points].into_iter().flat_map(i32::to_le_bytes));
    }
    Ok((record("copc", 1000, "EPT hierarchy", payload, true)?, places[&Key::default()].clone()))
}
