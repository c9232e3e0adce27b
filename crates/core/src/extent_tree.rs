//! A spatial index that finds which of many rectangles contain a point.

use crate::Extent;

/// A k-d tree stored in a list: each subtree is a slice, with its root in the middle.
pub struct ExtentTree(Vec<ExtentNode>);

struct ExtentNode {
    index: usize,
    own: Extent,
    /// The bounding box of this node's whole subtree.
    branch: Extent,
}

impl ExtentTree {
    /// Indexes the extents, which are numbered from 0 in the order given.
    pub fn new(extents: impl Iterator<Item = Extent>) -> Self {
        let mut nodes: Vec<_> =
            extents.enumerate().map(|(index, own)| ExtentNode { index, own, branch: own }).collect();
        arrange(&mut nodes);
        Self(nodes)
    }

    /// The numbers of the extents that contain the point, in ascending order.
    pub fn holding(&self, [x, y]: [f64; 2]) -> Vec<usize> {
        self.meeting(&[x, x, y, y].into())
    }

    /// The numbers of the extents that share a point with `extent`, in ascending order.
    pub fn meeting(&self, extent: &Extent) -> Vec<usize> {
        let mut found = Vec::new();
        self.list_meeting(extent, &mut found);
        found
    }

    /// Like [`meeting`](Self::meeting), into a list that is used again.
    pub fn list_meeting(&self, extent: &Extent, found: &mut Vec<usize>) {
        found.clear();
        search(&self.0, extent, found);
        found.sort_unstable();
    }

    /// Whether any of the extents shares a point with `extent`.
    pub fn meets(&self, extent: &Extent) -> bool {
        any_meets(&self.0, extent)
    }
}

fn arrange(nodes: &mut [ExtentNode]) {
    if nodes.len() < 2 {
        return;
    }
    let branch = nodes.iter().fold(Extent::EMPTY, |all, node| all.union(&node.own));
    let axis = usize::from(branch.north - branch.south > branch.east - branch.west);
    let by_centre = |a: &ExtentNode, b: &ExtentNode| a.own.centre()[axis].total_cmp(&b.own.centre()[axis]);
    let (before, root, after) = nodes.select_nth_unstable_by(nodes.len() / 2, by_centre);
    root.branch = branch;
    arrange(before);
    arrange(after);
}

fn any_meets(nodes: &[ExtentNode], extent: &Extent) -> bool {
    let (before, [root, after @ ..]) = nodes.split_at(nodes.len() / 2) else { return false };
    root.branch.meets(extent)
        && (root.own.meets(extent) || any_meets(before, extent) || any_meets(after, extent))
}

fn search(nodes: &[ExtentNode], extent: &Extent, found: &mut Vec<usize>) {
    if let (before, [root, after @ ..]) = nodes.split_at(nodes.len() / 2)
        && root.branch.meets(extent)
    {
        found.extend(root.own.meets(extent).then_some(root.index));
        search(before, extent, found);
        search(after, extent, found);
    }
}
