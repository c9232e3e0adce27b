//! The features of a GeoJSON, KML or shapefile: their boxes, for use as regions, their shapes and their properties.

mod dbase;
mod geojson;

use serde_json::Value;
use swathe_core::{Arguments, ErrorCode, Extent, Result, fail};

/// An outline or a hole. Its last vertex joins its first.
pub type Ring = Vec<[f64; 2]>;

/// A file's features.
pub struct Features {
    /// In the file's order.
    pub features: Vec<Feature>,
    /// The coordinate reference system, if the file or its format states one.
    pub crs: Option<String>,
}

/// One feature.
pub struct Feature {
    /// Its bounding box.
    pub extent: Extent,
    /// Each is the places that lie within an odd number of its rings. Points and lines have none.
    pub polygons: Vec<Vec<Ring>>,
    /// Its points.
    pub points: Vec<[f64; 2]>,
    /// Whether it has any other geometry.
    pub has_lines: bool,
    /// The metres around a point that it stands for, as written, or null.
    pub radius: Value,
    /// What the file calls it, or null.
    pub id: Value,
    /// Its attributes.
    pub properties: Arguments,
    /// Why its geometry cannot be read. The other features are not affected.
    pub fault: Option<String>,
}

/// A text file's contents, honouring a byte-order mark.
pub fn decode_text(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// The least extent that holds the positions.
pub fn extent_of<'a>(positions: impl IntoIterator<Item = &'a [f64; 2]>) -> Extent {
    positions.into_iter().fold(Extent::EMPTY, |all, &[x, y]| all.union(&[x, x, y, y].into()))
}

impl Default for Feature {
    fn default() -> Self {
        Self {
            extent: Extent::EMPTY,
            polygons: Vec::new(),
            points: Vec::new(),
            has_lines: false,
            radius: Value::Null,
            id: Value::Null,
            properties: Arguments::new(),
            fault: None,
        }
    }
}

impl Feature {
    pub(crate) fn at(point: [f64; 2]) -> Self {
        Self { extent: extent_of([&point]), points: vec![point], ..Self::default() }
    }

    /// Fails if its geometry could not be read.
    pub fn check(&self) -> Result<()> {
        let mut rings = self.polygons.iter().flatten().chain([&self.points]);
        if !rings.all(|ring| ring.as_flattened().iter().all(|number| number.abs() < 1e100)) {
            fail!(Damaged, "a vertex is not a finite number");
        }
        self.fault.as_ref().map_or(Ok(()), |fault| Err(ErrorCode::Damaged.error(fault)))
    }
}

impl Features {
    /// Those that have a geometry. It is an error if any is faulty.
    pub fn checked(mut self) -> Result<Self> {
        self.features.iter().try_for_each(Feature::check)?;
        self.features.retain(|feature| !feature.extent.is_empty());
        Ok(self)
    }

    /// One feature for each placemark.
    pub fn from_kml(bytes: &[u8]) -> Result<Self> {
        let text = decode_text(bytes);
        let document = roxmltree::Document::parse(&text)
            .map_err(|cause| ErrorCode::Damaged.error(format!("not KML: {cause}")))?;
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
            Ok(Feature {
                extent: extent_of(lists(placemark)?.iter().flatten()),
                polygons: parts("Polygon").collect::<Result<_>>()?,
                points: parts("Point").collect::<Result<Vec<_>>>()?.concat().concat(),
                has_lines: parts("LineString").next().is_some(),
                id: name.into(),
                properties: Arguments::from_iter([("name".to_owned(), name.into())]),
                ..Feature::default()
            })
        };
        let placemarks = document.descendants().filter(|node| node.has_tag_name("Placemark"));
        Ok(Self { features: placemarks.map(feature).collect::<Result<_>>()?, crs: Some("EPSG:4326".into()) })
    }

    /// The records of a `.shp`. `prj` is the text of the file beside it.
    pub fn from_shapefile(bytes: &[u8], prj: Option<&str>) -> Result<Self> {
        let Some(([0, 0, 0x27, 0x0a, ..], mut rest)) = bytes.split_first_chunk::<100>() else {
            fail!(Damaged, "not a shapefile");
        };
        let mut features = Vec::new();
        while let Some(([_, _, _, _, length @ ..], after)) = rest.split_first_chunk::<8>() {
            let length = (u32::from_be_bytes(*length) as usize).saturating_mul(2);
            let Some(feature) = after.get(..length).and_then(shape) else {
                fail!(Damaged, "a shape is cut short")
            };
            features.push(feature);
            rest = &after[length..];
        }
        Ok(Self { features, crs: prj.map(str::to_owned) })
    }
}

fn shape(record: &[u8]) -> Option<Feature> {
    let ([kind, ..], shape) = record.split_first_chunk::<4>()?;
    let doubles =
        |bytes: &[u8]| -> Vec<f64> { bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect() };
    let extent = match (kind, &doubles(&shape[..shape.len().min(32)])[..]) {
        (0, _) => return Some(Feature::default()),
        (1 | 11 | 21, &[x, y, ..]) => return Some(Feature::at([x, y])),
        (_, &[west, south, east, north]) => Extent { west, east, south, north },
        _ => return None,
    };
    if !matches!(kind, 5 | 15 | 25) {
        return Some(Feature { extent, has_lines: true, ..Feature::default() });
    }
    let words = shape[32..].as_chunks::<4>().0;
    let count = |word: &[u8; 4]| u32::from_le_bytes(*word) as usize;
    let ([parts, points], words) = words.split_first_chunk()?;
    let (starts, words) = words.split_at_checked(count(parts))?;
    let numbers = doubles(words.get(..count(points).checked_mul(4)?)?.as_flattened());
    let ends = starts.iter().skip(1).chain([points]);
    let ring = |(start, end)| Some(numbers.as_chunks().0.get(count(start)..count(end))?.to_vec());
    let polygons = vec![starts.iter().zip(ends).map(ring).collect::<Option<_>>()?];
    Some(Feature { extent, polygons, ..Feature::default() })
}
