//! Writing COPC.
//!
//! Once every record is known, so is the [`Cube`] around them. Workers [`sort`](Cube::sort) blocks of records
//! until those of each [`Subtree`] can be fetched together and fit in memory. A worker then builds the subtree,
//! and gives back its sample for each node above. [`hierarchy`] lists the nodes at the end.

mod cube;
mod pages;
mod subtree;

pub use self::{
    cube::{Cube, MAX_DEPTH, SORTED_LEVELS},
    pages::{Listing, hierarchy},
    subtree::{Built, Node, Subtree, quotas},
};

/// The most bytes of records in a subtree, and about the most in a node.
pub const SUBTREE_BYTES: u64 = 8 << 20;
