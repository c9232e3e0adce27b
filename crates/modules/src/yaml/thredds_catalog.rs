//! One catalogue of a THREDDS server, in Unidata's InvCatalog XML.

use roxmltree::{Document, Node};
use swathe_core::{Extent, Result};
use swathe_formats::xml::{all, text};
use swathe_remote::Reply;
use url::Url;

use super::{crawl::is_web, link_bounds::in_degrees};

#[derive(Default)]
pub struct Dataset {
    pub name: String,
    pub id: String,
    pub size: Option<u64>,
    pub modified: Option<String>,
    pub bounds: Option<Extent>,
    /// The bounds of the collection that holds it, which may be far larger than its own.
    pub outer_bounds: Option<Extent>,
    /// Each service's type, in upper case, and the dataset's address there.
    pub access: Vec<(String, Url)>,
}

impl Dataset {
    pub fn address(&self, service: &str) -> Option<&Url> {
        self.access.iter().find(|(kind, _)| kind == service).map(|(_, url)| url)
    }
}

/// A catalogue's datasets, and the catalogues that it refers to.
pub fn read(page: &Reply) -> Result<(Vec<Dataset>, Vec<Url>)> {
    let document = Document::parse(&page.text).ok().filter(|document| is(document.root_element(), "catalog"));
    let document = document.ok_or_else(|| page.is_not("a THREDDS catalogue"))?;
    let root = document.root_element();
    let services: Vec<_> = all(root, "service").collect();
    let datasets = all(root, "dataset").filter_map(|node| dataset(node, &services, &page.url));
    let links = all(root, "catalogRef").filter_map(|link| link.attributes().find(|key| key.name() == "href"));
    Ok((datasets.collect(), links.filter_map(|link| page.url.join(link.value()).ok()).map(as_xml).collect()))
}

/// The address of a catalogue's XML, from that of the page that a browser shows.
pub fn as_xml(mut url: Url) -> Url {
    let path = url.path().to_owned();
    match path.strip_suffix(".html").or(path.ends_with("/catalog").then_some(&path)) {
        Some(stem) => url.set_path(&format!("{stem}.xml")),
        None if path.ends_with('/') => url.set_path(&format!("{path}catalog.xml")),
        None => {}
    }
    url
}

/// `None` for a dataset that only holds others.
fn dataset(node: Node, services: &[Node], catalog: &Url) -> Option<Dataset> {
    let usual = node
        .ancestors()
        .find_map(|node| node.attribute("serviceName").or_else(|| text(stated(node, "serviceName")?)));
    let ways = [node].into_iter().chain(node.children().filter(|child| is(*child, "access")));
    let paths: Vec<_> = ways
        .filter_map(|way| Some((way.attribute("serviceName").or(usual), way.attribute("urlPath")?)))
        .collect();
    paths.first()?;
    let mut access = Vec::new();
    for (name, path) in paths {
        let is_named = |node: Node| is(node, "service") && (name.is_none() || node.attribute("name") == name);
        for service in services.iter().filter(|service| service.ancestors().any(is_named)) {
            let key = |name: &str| service.attribute(name).unwrap_or_default();
            let path = if key("base").ends_with('/') { path.trim_start_matches('/') } else { path };
            let url = catalog.join(&[key("base"), path, key("suffix")].concat());
            access.extend(url.ok().filter(is_web).map(|url| (key("serviceType").to_ascii_uppercase(), url)));
        }
    }
    let key = |name: &str| node.attribute(name).unwrap_or_default().to_owned();
    let modified =
        node.children().find(|child| is(*child, "date") && child.attribute("type") == Some("modified"));
    Some(Dataset {
        name: key("name"),
        id: key("ID"),
        size: stated(node, "dataSize").and_then(bytes),
        modified: modified.and_then(text).map(String::from),
        bounds: bounds(node),
        outer_bounds: node.ancestors().skip(1).find_map(bounds),
        access,
    })
}

fn is(node: Node, name: &str) -> bool {
    node.tag_name().name() == name
}

/// A dataset's own element of that name, which may be within `metadata`. Those come before the datasets that it holds.
fn stated<'a, 'input>(dataset: Node<'a, 'input>, name: &str) -> Option<Node<'a, 'input>> {
    dataset.children().take_while(|child| !is(*child, "dataset") && !is(*child, "catalogRef")).find_map(
        |child| match is(child, "metadata") {
            true => child.children().find(|inner| is(*inner, name)),
            false => is(child, name).then_some(child),
        },
    )
}

/// `None` for a coverage that is not in degrees, as that of a projected grid may be.
fn bounds(dataset: Node) -> Option<Extent> {
    let coverage = stated(dataset, "geospatialCoverage")?;
    let span = |axis| {
        let axis = all(coverage, axis).next()?;
        let value = |name| all(axis, name).find_map(text);
        let (start, size): (f64, f64) = (value("start")?.parse().ok()?, value("size")?.parse().ok()?);
        let is_in_degrees = value("units").is_none_or(|units| units.to_ascii_lowercase().starts_with("deg"));
        is_in_degrees.then_some((start.min(start + size), start.max(start + size)))
    };
    let ((west, east), (south, north)) = (span("eastwest")?, span("northsouth")?);
    in_degrees([west, east, south, north])
}

fn bytes(size: Node) -> Option<u64> {
    let units = size.attribute("units")?.to_ascii_lowercase();
    let power = ["bytes", "kbytes", "mbytes", "gbytes", "tbytes"].iter().position(|name| *name == units)?;
    Some((text(size)?.parse::<f64>().ok()? * 1000_u64.pow(power as u32) as f64).round() as u64)
}
