//! KML. Its layers are its named folders and documents.

use std::collections::HashSet;

use roxmltree::{Document, Node};
use serde_json::Value;
use swathe_core::{Arguments, ErrorCode, Extent, Result, fail};
use swathe_formats::{
    features::{Feature, Features, Ring, decode_text},
    text::typed,
};

use crate::schema::Selection;

const NUMBER_TYPES: [&str; 6] = ["int", "uint", "short", "ushort", "float", "double"];

/// One feature for each placemark of some files, which a KMZ may hold several of. All folders are read unless one is
/// chosen.
pub fn from_kml(files: &[Vec<u8>], selection: &Selection) -> Result<Features> {
    let texts: Vec<_> = files.iter().map(|bytes| decode_text(bytes)).collect();
    let documents: Vec<_> = texts.iter().map(|text| parse(text)).collect::<Result<_>>()?;
    let all = || documents.iter().flat_map(Document::descendants);
    let mut layer = None;
    if selection.layer.is_some() {
        let mut names: Vec<_> = all().filter_map(folder_name).collect();
        names.dedup();
        layer = Some(names[selection.choose(&names)?]);
    }
    let is_chosen =
        |node: &Node| layer.is_none() || node.ancestors().any(|above| folder_name(above) == layer);
    let is_number = |node: &Node| {
        node.has_tag_name("SimpleField") && NUMBER_TYPES.contains(&node.attribute("type").unwrap_or_default())
    };
    let numbers = all().filter(is_number).filter_map(|node| node.attribute("name")).collect();
    let placemarks = all().filter(|node| node.has_tag_name("Placemark")).filter(is_chosen);
    let features = placemarks.map(|placemark| feature(placemark, &numbers)).collect::<Result<_>>()?;
    Ok(Features { features, crs: Some("EPSG:4326".into()) })
}

fn parse(text: &str) -> Result<Document<'_>> {
    let document =
        Document::parse(text).map_err(|cause| ErrorCode::Damaged.error(format!("not KML: {cause}")))?;
    // Nesting is refused because each level would hold a copy of all the positions below it.
    let is_nested = |node: &Node| {
        let name = node.tag_name().name();
        matches!(name, "Placemark" | "Polygon" | "Point" | "LineString")
            && node.descendants().skip(1).any(|inner| inner.has_tag_name(name))
    };
    if let Some(node) = document.descendants().find(is_nested) {
        fail!(Damaged, "not KML: one {} is inside another", node.tag_name().name());
    }
    Ok(document)
}

fn child_text<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.children().find(|child| child.has_tag_name(name))?.text()
}

/// A folder's name comes before its features.
fn folder_name<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    let is_folder = node.has_tag_name("Folder") || node.has_tag_name("Document");
    let mut head = node.children().take_while(|child| is_folder && !child.has_tag_name("Placemark"));
    head.find(|child| child.has_tag_name("name"))?.text()
}

/// Each list of coordinates below `parent`. A z that is not given is NaN.
fn paths(parent: Node) -> Result<Vec<Vec<[f64; 3]>>> {
    let position = |position: &str| {
        let mut numbers = position.split(',').map(str::parse);
        let (Some(Ok(x)), Some(Ok(y))) = (numbers.next(), numbers.next()) else {
            fail!(Damaged, "`{position}` is not a KML position: write longitude,latitude with no space");
        };
        Ok([x, y, numbers.next().and_then(Result::ok).unwrap_or(f64::NAN)])
    };
    let texts =
        parent.descendants().filter(|node| node.has_tag_name("coordinates")).filter_map(|list| list.text());
    texts.map(|text| text.split_whitespace().map(position).collect()).collect()
}

fn feature(placemark: Node, numbers: &HashSet<&str>) -> Result<Feature> {
    let flat = |path: &Vec<[f64; 3]>| -> Ring { path.iter().map(|&[x, y, _]| [x, y]).collect() };
    let below = |name| placemark.descendants().filter(move |node| node.has_tag_name(name));
    let parts = |name| {
        below(name).map(|part| Ok(paths(part)?.iter().map(flat).collect())).collect::<Result<Vec<Vec<_>>>>()
    };
    let all = paths(placemark)?;
    let mut feature = Feature {
        extent: Extent::around(all.iter().map(flat).collect::<Vec<_>>().iter().flatten()),
        points: parts("Point")?.concat().concat(),
        lines: parts("LineString")?.concat(),
        id: child_text(placemark, "name").into(),
        properties: properties(placemark, numbers),
        ..Feature::default()
    };
    parts("Polygon")?.into_iter().for_each(|rings| feature.add_polygon(rings));
    // A bare ring is a line too.
    if feature.polygons.is_empty() && feature.points.is_empty() {
        feature.lines = all.iter().map(flat).collect();
    }
    feature.has_lines = !feature.lines.is_empty() || below("Track").chain(below("Model")).next().is_some();
    for mut path in all {
        path.retain(|[_, _, z]| !z.is_nan());
        feature.raise(path);
    }
    Ok(feature)
}

/// The placemark's name and description, and its extended data. `numbers` are the fields that a schema makes numeric.
fn properties(placemark: Node, numbers: &HashSet<&str>) -> Arguments {
    let mut properties = Arguments::from_iter([("name".to_owned(), child_text(placemark, "name").into())]);
    properties
        .extend(child_text(placemark, "description").map(|text| ("description".to_owned(), text.into())));
    for node in placemark.descendants() {
        let Some(name) = node.attribute("name") else { continue };
        let text = node.text().unwrap_or_default();
        let value = match node.tag_name().name() {
            "Data" => typed(child_text(node, "value").unwrap_or_default().trim()),
            "SimpleData" if numbers.contains(name) => text
                .trim()
                .parse::<i64>()
                .map_or_else(|_| text.trim().parse::<f64>().ok().into(), Value::from),
            "SimpleData" => text.into(),
            _ => continue,
        };
        properties.insert(name.to_owned(), value);
    }
    properties
}
