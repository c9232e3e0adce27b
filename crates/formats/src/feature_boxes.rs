//! The bounding box of each feature in a GeoJSON, KML or shapefile, for use as regions.

use serde_json::Value;
use swathe_core::{ErrorCode, Extent, Result, fail};

/// A file's features, as boxes.
pub struct Boxes {
    /// One for each feature that has a geometry.
    pub extents: Vec<Extent>,
    /// The coordinate reference system, if the file or its format states one.
    pub crs: Option<String>,
}

/// A text file's contents, honouring a byte-order mark.
pub fn decode_text(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

fn point(x: f64, y: f64) -> Extent {
    Extent { west: x, east: x, south: y, north: y }
}

fn union(extents: impl Iterator<Item = Extent>) -> Extent {
    extents.fold(Extent::EMPTY, |all, extent| all.union(&extent))
}

impl Boxes {
    fn new(extents: impl IntoIterator<Item = Extent>, crs: Option<&str>) -> Self {
        let extents = extents.into_iter().filter(|extent| !extent.is_empty()).collect();
        Self { extents, crs: crs.map(str::to_owned) }
    }

    /// A collection, a feature or a bare geometry.
    pub fn from_geojson(bytes: &[u8]) -> Result<Self> {
        fn extent(value: &Value) -> Extent {
            match (value, value[0].as_f64(), value[1].as_f64()) {
                (_, Some(x), Some(y)) => point(x, y),
                (Value::Array(parts), ..) => union(parts.iter().map(extent)),
                (Value::Object(members), ..) => {
                    let parts = ["geometry", "geometries", "coordinates"].map(|key| members.get(key));
                    union(parts.into_iter().flatten().map(extent))
                }
                _ => Extent::EMPTY,
            }
        }
        let root: Value = serde_json::from_str(&decode_text(bytes))
            .map_err(|cause| ErrorCode::Damaged.error(format!("not GeoJSON: {cause}")))?;
        let features = root["features"].as_array().map_or(std::slice::from_ref(&root), Vec::as_slice);
        Ok(Self::new(features.iter().map(extent), root["crs"]["properties"]["name"].as_str()))
    }

    /// One box for each placemark.
    pub fn from_kml(bytes: &[u8]) -> Result<Self> {
        let text = decode_text(bytes);
        let document = roxmltree::Document::parse(&text)
            .map_err(|cause| ErrorCode::Damaged.error(format!("not KML: {cause}")))?;
        let mut extents = Vec::new();
        for placemark in document.descendants().filter(|node| node.has_tag_name("Placemark")) {
            let lists = placemark.descendants().filter(|node| node.has_tag_name("coordinates"));
            let mut extent = Extent::EMPTY;
            for position in lists.filter_map(|list| list.text()).flat_map(str::split_whitespace) {
                let mut numbers = position.split(',').map(str::parse);
                let (Some(Ok(x)), Some(Ok(y))) = (numbers.next(), numbers.next()) else {
                    fail!(
                        Damaged,
                        "`{position}` is not a KML position: write longitude,latitude with no space"
                    );
                };
                extent = extent.union(&point(x, y));
            }
            extents.push(extent);
        }
        Ok(Self::new(extents, Some("EPSG:4326")))
    }

    /// The box that each record of a `.shp` states. `prj` is the text of the file beside it.
    pub fn from_shapefile(bytes: &[u8], prj: Option<&str>) -> Result<Self> {
        let Some(([0, 0, 0x27, 0x0a, ..], mut rest)) = bytes.split_first_chunk::<100>() else {
            fail!(Damaged, "not a shapefile");
        };
        let mut extents = Vec::new();
        while let Some(([_, _, _, _, length @ ..], after)) = rest.split_first_chunk::<8>() {
            let length = (u32::from_be_bytes(*length) as usize).saturating_mul(2);
            let Some(([kind, _, _, _, shape @ ..], after)) = after.split_at_checked(length) else {
                fail!(Damaged, "a shape is cut short");
            };
            let numbers: Vec<f64> =
                shape.as_chunks().0.iter().take(4).copied().map(f64::from_le_bytes).collect();
            extents.push(match (kind, &numbers[..]) {
                (0, _) => Extent::EMPTY,
                (1 | 11 | 21, &[x, y, ..]) => point(x, y),
                (_, &[west, south, east, north]) => Extent { west, east, south, north },
                _ => fail!(Damaged, "a shape is cut short"),
            });
            rest = after;
        }
        Ok(Self::new(extents, prj))
    }
}
