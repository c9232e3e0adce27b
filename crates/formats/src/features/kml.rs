//! KML.

use swathe_core::{Arguments, ErrorCode, Extent, Result, fail};

use super::{Feature, Features, Ring, decode_text};

impl Features {
    /// One feature for each placemark.
    pub fn from_kml(bytes: &[u8]) -> Result<Self> {
        let text = decode_text(bytes);
        let document = roxmltree::Document::parse(&text)
            .map_err(|cause| ErrorCode::Damaged.error(format!("not KML: {cause}")))?;
        // Nesting is refused because each level would hold a copy of all the positions below it.
        let is_nested = |node: &roxmltree::Node| {
            let name = node.tag_name().name();
            matches!(name, "Placemark" | "Polygon" | "Point")
                && node.descendants().skip(1).any(|inner| inner.has_tag_name(name))
        };
        if let Some(node) = document.descendants().find(is_nested) {
            fail!(Damaged, "not KML: one {} is inside another", node.tag_name().name());
        }
        let position = |position: &str| {
            let mut numbers = position.split(',').map(str::parse);
            let (Some(Ok(x)), Some(Ok(y))) = (numbers.next(), numbers.next()) else {
                fail!(Damaged, "`{position}` is not a KML position: write longitude,latitude with no space");
            };
            Ok([x, y])
        };
        let lists = |parent: roxmltree::Node| -> Result<Vec<Ring>> {
            let texts = parent
                .descendants()
                .filter(|node| node.has_tag_name("coordinates"))
                .filter_map(|list| list.text());
            texts.map(|text| text.split_whitespace().map(position).collect()).collect()
        };
        let feature = |placemark: roxmltree::Node| {
            let parts = |name| placemark.descendants().filter(move |node| node.has_tag_name(name)).map(lists);
            let name =
                placemark.children().find(|node| node.has_tag_name("name")).and_then(|name| name.text());
            let has_lines =
                ["LineString", "Track", "Model"].into_iter().any(|name| parts(name).next().is_some());
            let mut feature = Feature {
                extent: Extent::around(lists(placemark)?.iter().flatten()),
                points: parts("Point").collect::<Result<Vec<_>>>()?.concat().concat(),
                id: name.into(),
                properties: Arguments::from_iter([("name".to_owned(), name.into())]),
                ..Feature::default()
            };
            for rings in parts("Polygon") {
                feature.add_polygon(rings?);
            }
            // A bare ring is a line too.
            let is_ring =
                !feature.extent.is_empty() && feature.polygons.is_empty() && feature.points.is_empty();
            Ok(Feature { has_lines: has_lines || is_ring, ..feature })
        };
        let placemarks = document.descendants().filter(|node| node.has_tag_name("Placemark"));
        Ok(Self { features: placemarks.map(feature).collect::<Result<_>>()?, crs: Some("EPSG:4326".into()) })
    }
}
