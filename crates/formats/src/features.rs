//! The features of a GeoJSON, KML or shapefile: their boxes, for use as regions, and their polygons.

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use swathe_core::{ErrorCode, Extent, Result, fail};

/// An outline or a hole. Its last vertex joins its first.
pub type Ring = Vec<[f64; 2]>;

/// A file's features.
pub struct Features {
    /// Those that have a geometry.
    pub features: Vec<Feature>,
    /// The coordinate reference system, if the file or its format states one.
    pub crs: Option<String>,
}

/// One feature's geometry.
pub struct Feature {
    /// Its bounding box.
    pub extent: Extent,
    /// Each is the places that lie within an odd number of its rings. Points and lines have none.
    pub polygons: Vec<Vec<Ring>>,
}

/// A text file's contents, honouring a byte-order mark.
pub fn decode_text(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// The least extent that holds the positions.
pub fn extent_of<'a>(positions: impl IntoIterator<Item = &'a [f64; 2]>) -> Extent {
    positions.into_iter().fold(Extent::EMPTY, |all, &[x, y]| all.union(&[x, x, y, y].into()))
}

impl Feature {
    const EMPTY: Self = Self { extent: Extent::EMPTY, polygons: Vec::new() };
}

impl Features {
    fn new(mut features: Vec<Feature>, crs: Option<&str>) -> Result<Self> {
        features.retain(|feature| !feature.extent.is_empty());
        let mut rings = features.iter().flat_map(|feature| &feature.polygons).flatten();
        if !rings.all(|ring| ring.as_flattened().iter().all(|number| number.abs() < 1e100)) {
            fail!(Damaged, "a polygon has a vertex that is not a finite number");
        }
        Ok(Self { features, crs: crs.map(str::to_owned) })
    }

    /// A collection, a feature or a bare geometry.
    pub fn from_geojson(bytes: &[u8]) -> Result<Self> {
        let mut root: Object = serde_json::from_str(&decode_text(bytes))
            .map_err(|cause| ErrorCode::Damaged.error(format!("not GeoJSON: {cause}")))?;
        let crs = root.crs.take();
        let feature = |object: Object| {
            let mut feature = Feature::EMPTY;
            object.add_to(&mut feature).map(|()| feature)
        };
        let objects = root.features.take().unwrap_or_else(|| vec![root]);
        Self::new(
            objects.into_iter().map(feature).collect::<Result<_>>()?,
            crs["properties"]["name"].as_str(),
        )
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
            let polygons = placemark.descendants().filter(|node| node.has_tag_name("Polygon")).map(lists);
            Ok(Feature {
                extent: extent_of(lists(placemark)?.iter().flatten()),
                polygons: polygons.collect::<Result<_>>()?,
            })
        };
        let placemarks = document.descendants().filter(|node| node.has_tag_name("Placemark"));
        Self::new(placemarks.map(feature).collect::<Result<_>>()?, Some("EPSG:4326"))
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
        Self::new(features, prj)
    }
}

fn shape(record: &[u8]) -> Option<Feature> {
    let ([kind, ..], shape) = record.split_first_chunk::<4>()?;
    let doubles =
        |bytes: &[u8]| -> Vec<f64> { bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect() };
    let extent = match (kind, &doubles(&shape[..shape.len().min(32)])[..]) {
        (0, _) => Extent::EMPTY,
        (1 | 11 | 21, &[x, y, ..]) => extent_of([&[x, y]]),
        (_, &[west, south, east, north]) => Extent { west, east, south, north },
        _ => return None,
    };
    if !matches!(kind, 5 | 15 | 25) {
        return Some(Feature { extent, polygons: Vec::new() });
    }
    let words = shape[32..].as_chunks::<4>().0;
    let count = |word: &[u8; 4]| u32::from_le_bytes(*word) as usize;
    let ([parts, points], words) = words.split_first_chunk()?;
    let (starts, words) = words.split_at_checked(count(parts))?;
    let numbers = doubles(words.get(..count(points).checked_mul(4)?)?.as_flattened());
    let ends = starts.iter().skip(1).chain([points]);
    let ring = |(start, end)| Some(numbers.as_chunks().0.get(count(start)..count(end))?.to_vec());
    Some(Feature { extent, polygons: vec![starts.iter().zip(ends).map(ring).collect::<Option<_>>()?] })
}

/// Any GeoJSON object.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    #[serde(rename = "type")]
    kind: String,
    crs: Value,
    features: Option<Vec<Object>>,
    geometry: Option<Box<Object>>,
    geometries: Vec<Object>,
    coordinates: Option<Nested>,
}

/// Coordinates, in a tenth of the memory that a `Value` would take.
enum Nested {
    Number(f64),
    Position([f64; 2]),
    List(Vec<Nested>),
}

impl Object {
    fn add_to(self, feature: &mut Feature) -> Result<()> {
        if let Some(coordinates) = self.coordinates {
            feature.extent = feature.extent.union(&coordinates.extent());
            let ring = |ring: Nested| ring.map(Nested::position);
            let polygon = |polygon: Nested| polygon.map(ring);
            let polygons = match self.kind.as_str() {
                "Polygon" => polygon(coordinates).map(|polygon| vec![polygon]),
                "MultiPolygon" => coordinates.map(polygon),
                _ => Some(Vec::new()),
            };
            let Some(polygons) = polygons else {
                fail!(Damaged, "the coordinates of a {} are nested wrongly", self.kind)
            };
            feature.polygons.extend(polygons);
        }
        self.geometry
            .map(|geometry| *geometry)
            .into_iter()
            .chain(self.geometries)
            .try_for_each(|part| part.add_to(feature))
    }
}

impl Nested {
    fn extent(&self) -> Extent {
        match self {
            Self::Number(_) => Extent::EMPTY,
            Self::Position(position) => extent_of([position]),
            Self::List(items) => items.iter().fold(Extent::EMPTY, |all, item| all.union(&item.extent())),
        }
    }

    fn position(self) -> Option<[f64; 2]> {
        if let Self::Position(position) = self { Some(position) } else { None }
    }

    fn map<T>(self, each: impl Fn(Self) -> Option<T>) -> Option<Vec<T>> {
        if let Self::List(items) = self { items.into_iter().map(each).collect() } else { None }
    }
}

impl<'a> Deserialize<'a> for Nested {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NestedVisitor)
    }
}

struct NestedVisitor;

impl<'a> de::Visitor<'a> for NestedVisitor {
    type Value = Nested;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("coordinates")
    }

    fn visit_f64<E>(self, number: f64) -> Result<Nested, E> {
        Ok(Nested::Number(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Nested, E> {
        Ok(Nested::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Nested, E> {
        Ok(Nested::Number(number as f64))
    }

    /// Some writers give a missing height as null.
    fn visit_unit<E>(self) -> Result<Nested, E> {
        Ok(Nested::List(Vec::new()))
    }

    fn visit_seq<A: de::SeqAccess<'a>>(self, mut list: A) -> Result<Nested, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<Vec<_>, _>>()?;
        Ok(match items[..] {
            [Nested::Number(x), Nested::Number(y), ..] => Nested::Position([x, y]),
            _ => Nested::List(items),
        })
    }
}
