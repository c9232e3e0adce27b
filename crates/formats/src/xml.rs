//! Finding values in ISO 19115's XML, whose namespaces and wrappers differ between its versions.

use roxmltree::Node;

/// The elements of that name at or below `node`, in any namespace.
pub fn all<'a, 'input>(node: Node<'a, 'input>, name: &'static str) -> impl Iterator<Item = Node<'a, 'input>> {
    node.descendants().filter(move |node| node.tag_name().name() == name)
}

/// An element's first text, however deeply the schema wraps it.
pub fn text<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    let texts = node.descendants().filter(Node::is_text).filter_map(|node| node.text());
    texts.map(str::trim).find(|text| !text.is_empty())
}
