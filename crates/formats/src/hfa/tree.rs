//! The tree of named nodes that describes an Erdas Imagine file.

use std::ops::Range;

use swathe_core::{Error, ErrorCode, File, Result, fail};

/// Five links, the size of the node's data, its name and its type.
const NODE_BYTES: u64 = 120;
const MAX_CHILDREN: usize = 4096;
/// No node that is read whole comes near this.
const MAX_DATA_BYTES: u64 = 128 << 10;
/// Nodes lie close together, so reading this much at a time saves a request for each.
const PAGE_BYTES: u64 = 64 << 10;

pub struct Tree<'a> {
    file: &'a dyn File,
    page_start: u64,
    page: Vec<u8>,
}

pub struct Node {
    pub name: String,
    pub kind: String,
    pub data: Range<u64>,
    first_child: u32,
}

/// Reads a node's little-endian fields in order.
pub struct Fields<'a>(pub &'a [u8]);

fn cut_short() -> Error {
    ErrorCode::Damaged.error("one of its nodes is cut short")
}

impl<'a> Tree<'a> {
    /// The tree, and the children of its root.
    pub async fn open(file: &'a dyn File) -> Result<(Self, Vec<Node>)> {
        let mut tree = Self { file, page_start: 0, page: Vec::new() };
        let header = u64::from(Fields(&tree.read(16..20).await?).u32()?);
        let root = Fields(&tree.read(header + 8..header + 12).await?).u32()?;
        let (root, _) = tree.node(root).await?;
        let children = tree.children(&root).await?;
        Ok((tree, children))
    }

    async fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        if range.start < self.page_start || range.end > self.page_start + self.page.len() as u64 {
            let end = range.end.max(self.file.size().min(range.start + PAGE_BYTES));
            (self.page_start, self.page) = (range.start, self.file.read(range.start..end).await?);
        }
        Ok(self.page[(range.start - self.page_start) as usize..(range.end - self.page_start) as usize]
            .to_vec())
    }

    /// The node at `position`, and the position of its next sibling.
    async fn node(&mut self, position: u32) -> Result<(Node, u32)> {
        let bytes = self.read(position.into()..u64::from(position) + NODE_BYTES).await?;
        let mut fields = Fields(&bytes);
        let next = fields.u32()?;
        fields.take(8)?;
        let (first_child, start, size) = (fields.u32()?, u64::from(fields.u32()?), u64::from(fields.u32()?));
        let (name, kind) = (text(fields.take(64)?), text(fields.take(32)?));
        Ok((Node { name, kind, data: start..start + size, first_child }, next))
    }

    pub async fn children(&mut self, parent: &Node) -> Result<Vec<Node>> {
        let (mut children, mut next) = (Vec::new(), parent.first_child);
        while next != 0 {
            if children.len() == MAX_CHILDREN {
                fail!(Damaged, "its nodes run in a circle, or one has over {MAX_CHILDREN} children");
            }
            let child;
            (child, next) = self.node(next).await?;
            children.push(child);
        }
        Ok(children)
    }

    /// The start of a node's data.
    pub async fn data(&mut self, node: &Node) -> Result<Vec<u8>> {
        self.read(node.data.start..node.data.end.min(node.data.start + MAX_DATA_BYTES)).await
    }
}

pub fn named<'a>(nodes: &'a [Node], name: &str) -> Option<&'a Node> {
    nodes.iter().find(|node| node.name == name)
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

impl<'a> Fields<'a> {
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(cut_short)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| cut_short())
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    /// The count before a list. The pointer after the count is passed over, since the items follow at once.
    pub fn count(&mut self) -> Result<usize> {
        let count = self.u32()?;
        self.u32().map(|_| count as usize)
    }

    pub fn text(&mut self) -> Result<String> {
        let length = self.count()?;
        self.take(length).map(text)
    }

    /// A list of items that are each `width` doubles, end to end.
    pub fn doubles(&mut self, width: usize) -> Result<Vec<f64>> {
        let length = self.count()?.saturating_mul(8 * width);
        Ok(self.take(length)?.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
    }

    /// The values of a matrix, which states its own size and type.
    pub fn matrix(&mut self) -> Result<Vec<f64>> {
        if self.count()? == 0 {
            return Ok(Vec::new());
        }
        let count = (self.u32()? as usize).saturating_mul(self.u32()? as usize);
        let (number, _) = super::block::cell_type(self.u16()?)?;
        self.u16()?;
        Ok(number.gather(self.take(count.saturating_mul(number.size()))?, number.size(), 0).to_f64())
    }
}
