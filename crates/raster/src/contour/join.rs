//! Linking the parts of lines, which may come in any order.

use std::collections::LinkedList;

use rustc_hash::FxHashMap;

use super::{Ends, Joint};

/// Holds the parts of unfinished lines. A part may be any handle, so that its vertices can wait on disk.
pub struct Joiner<Part> {
    chains: FxHashMap<u64, Chain<Part>>,
    /// The chain that starts at a joint, and the one that ends there, by their keys in `chains`.
    starting: FxHashMap<Joint, u64>,
    ending: FxHashMap<Joint, u64>,
    next_key: u64,
}

struct Chain<Part> {
    ends: Ends,
    /// A linked list, since a long line is put together from both ends in many steps.
    parts: LinkedList<Part>,
}

impl<Part> Default for Joiner<Part> {
    fn default() -> Self {
        let (chains, starting, ending) = Default::default();
        Self { chains, starting, ending, next_key: 0 }
    }
}

impl<Part> Joiner<Part> {
    /// Takes a part. If that finishes a line, returns all of the line's parts in order.
    pub fn add(&mut self, ends: Ends, part: Part) -> Option<LinkedList<Part>> {
        let mut chain = Chain { ends, parts: LinkedList::from([part]) };
        if let Some(mut before) = ends.start.and_then(|joint| self.take(*self.ending.get(&joint)?)) {
            before.parts.append(&mut chain.parts);
            (chain.ends.start, chain.parts) = (before.ends.start, before.parts);
        }
        if let Some(mut after) = ends.end.and_then(|joint| self.take(*self.starting.get(&joint)?)) {
            chain.parts.append(&mut after.parts);
            chain.ends.end = after.ends.end;
        }
        if chain.ends.is_whole() {
            return Some(chain.parts);
        }
        self.next_key += 1;
        self.starting.extend(chain.ends.start.map(|joint| (joint, self.next_key)));
        self.ending.extend(chain.ends.end.map(|joint| (joint, self.next_key)));
        self.chains.insert(self.next_key, chain);
        None
    }

    /// How many lines still lack a part.
    pub fn unfinished(&self) -> usize {
        self.chains.len()
    }

    fn take(&mut self, key: u64) -> Option<Chain<Part>> {
        let chain = self.chains.remove(&key)?;
        for (joint, index) in [(chain.ends.start, &mut self.starting), (chain.ends.end, &mut self.ending)] {
            if let Some(joint) = joint {
                index.remove(&joint);
            }
        }
        Some(chain)
    }
}
