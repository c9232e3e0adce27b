//! Finding values in XML.

use roxmltree::Node;
use swathe_core::{ErrorCode, Result};

use crate::raster::is_usable;

/// The elements of that name at or below `node`, in any namespace.
pub fn all<'a, 'input>(node: Node<'a, 'input>, name: &'static str) -> impl Iterator<Item = Node<'a, 'input>> {
    node.descendants().filter(move |node| node.tag_name().name() == name)
}

/// An element's first text, however deeply the schema wraps it.
pub fn text<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    let texts = node.descendants().filter(Node::is_text).filter_map(|node| node.text());
    texts.map(str::trim).find(|text| !text.is_empty())
}

/// The text of the first child of that name, unless it is empty.
pub(crate) fn child_text<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    let child = node.children().find(|child| child.has_tag_name(name))?;
    child.text().map(str::trim).filter(|text| !text.is_empty())
}

/// The finite number in the first child of that name, or `usual` if that is missing or empty.
pub(crate) fn child_number(node: Node, name: &str, usual: f64) -> Result<f64> {
    child_text(node, name).map_or(Ok(usual), number)
}

/// The `GeoTransform` of one of GDAL's datasets, if it has one.
pub(crate) fn geotransform(dataset: Node) -> Result<Option<[f64; 6]>> {
    let Some(text) = child_text(dataset, "GeoTransform") else { return Ok(None) };
    let numbers = text.split(',').map(number).collect::<Result<Vec<_>>>()?;
    let fault =
        || ErrorCode::Damaged.error("its geotransform is not six numbers that give the cells an area");
    numbers.try_into().ok().filter(is_usable).map(Some).ok_or_else(fault)
}

fn number(text: &str) -> Result<f64> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| ErrorCode::Damaged.error(format!("`{:.40}` is not a number", text.trim())))
}
