//! The octree that COPC and EPT share, and which of its nodes a query needs.

use std::{collections::BTreeSet, fmt};

use futures::future::try_join_all;
use serde::{Deserialize, Serialize};
use swathe_core::{Extent, Result, Spelling, fail};

use crate::{Levels, Query};

/// How many hierarchy pages are fetched together.
const PAGES_AT_ONCE: usize = 8;

/// A node's place: the root's cube is halved `depth` times, and `cell` counts along x, y and z.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    pub(crate) depth: u32,
    pub(crate) cell: [u32; 3],
}

impl Key {
    /// From its depth, x, y and z, if those name a node.
    pub(crate) fn new(numbers: [i64; 4]) -> Result<Self> {
        let [depth, x, y, z] = numbers;
        if !(0..=32).contains(&depth) || [x, y, z].iter().any(|cell| !(0..1 << depth).contains(cell)) {
            fail!(Damaged, "the hierarchy lists {depth}-{x}-{y}-{z}, which is no node of an octree");
        }
        Ok(Self { depth: depth as u32, cell: [x, y, z].map(|cell| cell as u32) })
    }

    /// The node's depth below the root.
    pub fn depth(self) -> u32 {
        self.depth
    }

    /// The parent node, or None for the root.
    pub fn parent(self) -> Option<Self> {
        self.depth.checked_sub(1).map(|depth| self.ancestor(depth))
    }

    /// One of the node's eight children. The bits of `octant`, from the lowest, choose the upper half of x, y and z.
    #[must_use]
    pub fn child(self, octant: u32) -> Self {
        Self { depth: self.depth + 1, cell: [0, 1, 2].map(|axis| self.cell[axis] << 1 | octant >> axis & 1) }
    }

    /// The ancestor at `depth`, which must be at most the node's own depth.
    #[must_use]
    pub fn ancestor(self, depth: u32) -> Self {
        Self { depth, cell: self.cell.map(|cell| cell.checked_shr(self.depth - depth).unwrap_or(0)) }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.cell;
        write!(f, "{}-{x}-{y}-{z}", self.depth)
    }
}

/// One entry of a hierarchy page. `T` says where the node's points, or its child page, are stored.
#[derive(Clone, Copy)]
pub(crate) struct Entry<T> {
    pub key: Key,
    /// `None` if the node and those below it are listed in another page.
    pub points: Option<u64>,
    pub place: T,
}

impl<T> Entry<T> {
    pub fn new(key: Key, count: i64, place: T) -> Result<Self> {
        if count < -1 {
            fail!(Damaged, "the hierarchy gives node {key} {count} points");
        }
        Ok(Self { key, points: count.try_into().ok(), place })
    }
}

/// The area that an octree covers, and the depth that the user wants.
#[derive(Clone, Copy)]
pub(crate) struct Octree {
    root: Extent,
    /// How far rounding may have moved a point out of its node, along x and y.
    slack: [f64; 2],
    deepest: u32,
    /// Whether nodes outside the region may be skipped.
    pub is_trusted: bool,
}

impl Octree {
    /// `spacing` is the distance between the root's points, and `step` is the scale of the stored x and y.
    pub fn new(root: Extent, spacing: f64, step: [f64; 2], resolution: Option<f64>) -> Result<Self> {
        let size = root.edges().into_iter().fold(0.0, |most: f64, edge| most.max(edge.abs()));
        let slack = step.map(|step| 2.0 * step.abs() + size * 1e-14);
        let deepest = match resolution {
            None => u32::MAX,
            Some(resolution) if spacing > 0.0 && spacing.is_finite() => {
                (spacing / resolution).log2().ceil() as u32
            }
            Some(_) => fail!(Damaged, "the octree's spacing is {spacing}, so `resolution` cannot be applied"),
        };
        Ok(Self { root, slack, deepest, is_trusted: true })
    }

    /// Marks the octree as untrusted if it does not contain the bounds that its file claims, and returns a warning.
    pub fn compare(&mut self, claimed: Extent) -> Option<String> {
        let root = self.extent(Key::default());
        let is_wrong = !holds(&root, &claimed);
        self.is_trusted &= !is_wrong;
        is_wrong.then(|| {
            format!(
                "the octree covers {}, but the points are said to span {claimed}; a region skips no node",
                self.root
            )
        })
    }

    /// Where a node's points may be.
    pub fn extent(&self, key: Key) -> Extent {
        let side = |low: f64, high: f64, axis: usize| {
            let width = (high - low) / (1_u64 << key.depth) as f64;
            let start = low + width * f64::from(key.cell[axis]);
            [start - self.slack[axis], start + width + self.slack[axis]]
        };
        let [west, east] = side(self.root.west, self.root.east, 0);
        let [south, north] = side(self.root.south, self.root.north, 1);
        Extent { west, east, south, north }
    }

    /// Whether `query` will skip nodes outside its region.
    pub fn prunes(&self, query: &Query) -> bool {
        self.is_trusted && query.is_bounded()
    }

    /// Whether a node may hold points of the query's part.
    pub fn is_in_part(&self, key: Key, query: &Query) -> bool {
        !self.is_trusted || query.meets_part(&self.extent(key))
    }

    /// For [`Reader::reads_everything`](crate::Reader::reads_everything).
    pub fn gives_all(&self, query: &Query) -> bool {
        !self.prunes(query) && query.depth.is_none()
    }

    /// What a worker should find in a node.
    pub fn claim(&self, key: Key, points: u64, query: &Query) -> Claim {
        Claim { key, points, extent: self.extent(key), is_relied_on: self.prunes(query) }
    }

    fn wants(&self, key: Key, query: &Query) -> bool {
        key.depth <= self.deepest.min(query.depth.unwrap_or(u32::MAX))
            && (!self.is_trusted || query.meets(&self.extent(key)))
    }
}

/// The `resolution` argument. As in PDAL, 0 means every point.
pub(crate) fn resolution(argument: Option<&Spelling>) -> Result<Option<f64>> {
    let Some(text) = argument.map(Spelling::to_string) else { return Ok(None) };
    match text.parse::<f64>() {
        Ok(number) if number >= 0.0 && number.is_finite() => Ok((number > 0.0).then_some(number)),
        _ => fail!(InvalidArgument, "`resolution` is a distance in the unit of x and y, not `{text}`"),
    }
}

fn holds(outer: &Extent, inner: &Extent) -> bool {
    outer.contains(inner.west, inner.south) && outer.contains(inner.east, inner.north)
}

/// What the hierarchy claims about a node's points, for a worker to verify.
#[derive(Serialize, Deserialize)]
pub(crate) struct Claim {
    pub key: Key,
    pub points: u64,
    extent: Extent,
    is_relied_on: bool,
}

impl Claim {
    /// Checks that the points lie in their node. If they do not, a skipped node may have held points of the region.
    pub fn check(&self, found: Extent) -> Result<Option<String>> {
        if found.is_empty() || holds(&self.extent, &found) {
            return Ok(None);
        }
        if self.is_relied_on {
            fail!(
                Damaged,
                "node {} covers {}, but its points span {found}, so the octree cannot find a region; \
                 trust_octree=false reads every node",
                self.key,
                self.extent
            );
        }
        Ok(Some("some points lie outside their nodes of the octree, so a region skips no node".to_owned()))
    }
}

/// A descent through the pages of a hierarchy, which holds few of them at a time.
pub(crate) struct Walk<'a, T> {
    octree: Octree,
    query: &'a Query,
    pages: Vec<Entry<T>>,
    /// The points of every node seen, wanted or not.
    pub listed: u64,
    /// Whether every page so far has been read, with none skipped.
    pub is_complete: bool,
}

impl<'a, T: Copy> Walk<'a, T> {
    pub fn new(octree: Octree, query: &'a Query, root_page: T) -> Self {
        let pages = vec![Entry { key: Key::default(), points: None, place: root_page }];
        Self { octree, query, pages, listed: 0, is_complete: true }
    }

    /// The wanted nodes that hold points, from the next few pages. `None` once there are no more pages.
    pub async fn next(
        &mut self,
        read_page: impl AsyncFn(Key, T) -> Result<Vec<Entry<T>>>,
    ) -> Result<Option<Vec<Entry<T>>>> {
        let pages = self.pages.split_off(self.pages.len().saturating_sub(PAGES_AT_ONCE));
        self.read(pages, read_page).await
    }

    /// Implements [`Reader::levels`](crate::Reader::levels), reading the pages of at most one level too many.
    pub async fn levels(
        mut self,
        read_page: impl AsyncFn(Key, T) -> Result<Vec<Entry<T>>>,
        wanted: f64,
    ) -> Result<Levels> {
        let (mut above, mut levels, mut nodes) = (Levels::default(), Levels::default(), Vec::new());
        loop {
            let due = self
                .pages
                .extract_if(.., |page| page.key.depth <= levels.depth)
                .take(PAGES_AT_ONCE)
                .collect();
            if let Some(more) = self.read(due, &read_page).await? {
                nodes.extend(more);
                continue;
            }
            for node in nodes.extract_if(.., |node| node.key.depth == levels.depth) {
                let points = node.points.unwrap_or(0);
                levels.points = levels.points.saturating_add(points);
                levels.within += points as f64 * self.query.part_of(&self.octree.extent(node.key));
            }
            // Each level takes about four times as long to read, which is not worth a little more detail.
            if levels.within > wanted && above.within >= wanted / 2.0 {
                return Ok(above);
            }
            if levels.within > wanted || nodes.is_empty() && self.pages.is_empty() {
                return Ok(levels);
            }
            above = levels;
            levels.depth += 1;
        }
    }

    async fn read(
        &mut self,
        pages: Vec<Entry<T>>,
        read_page: impl AsyncFn(Key, T) -> Result<Vec<Entry<T>>>,
    ) -> Result<Option<Vec<Entry<T>>>> {
        let read = try_join_all(pages.iter().map(|page| read_page(page.key, page.place))).await?;
        let mut nodes = Vec::new();
        for (page, entries) in pages.iter().zip(read) {
            check_page(page.key, entries.iter().map(|entry| (entry.key, entry.points.is_none())).collect())?;
            for entry in entries {
                self.listed = self.listed.saturating_add(entry.points.unwrap_or(0));
                match (entry.points, self.octree.wants(entry.key, self.query)) {
                    (None, true) => self.pages.push(entry),
                    (None, false) => self.is_complete = false,
                    (Some(1..), true) => nodes.push(entry),
                    (Some(_), _) => {}
                }
            }
        }
        if self.query.depth.is_some() {
            swathe_core::sort::by_key(&mut nodes, |node| node.key.depth);
        }
        Ok((!pages.is_empty()).then_some(nodes))
    }
}

/// Checks that a page lists only its own subtree, without the subtrees that it links to. Then no node is met twice, and
/// every link leads deeper.
fn check_page(top: Key, mut entries: Vec<(Key, bool)>) -> Result<()> {
    swathe_core::sort::by(&mut entries, Ord::cmp);
    if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        fail!(Damaged, "the hierarchy lists node {} twice", pair[0].0);
    }
    let links: BTreeSet<Key> = entries.iter().filter(|(_, is_link)| *is_link).map(|&(key, _)| key).collect();
    if links.contains(&top) {
        fail!(Damaged, "the hierarchy has a cycle: the page of node {top} links to that node's page");
    }
    for (key, _) in entries {
        if key.depth < top.depth || key.ancestor(top.depth) != top {
            fail!(Damaged, "the hierarchy has a cycle or a stray: the page of node {top} lists node {key}");
        }
        if (top.depth..key.depth).any(|depth| links.contains(&key.ancestor(depth))) {
            fail!(Damaged, "the hierarchy lists node {key} outside the page that it belongs to");
        }
    }
    Ok(())
}
