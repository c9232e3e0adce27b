//! GeoJSON. A malformed value makes only its own feature faulty, not the file.

use std::ops::Range;

use serde::{Deserialize, Deserializer, de};
use serde_json::{Value, value::RawValue};
use swathe_core::{ErrorCode, Extent, Result, fail};
use swathe_formats::features::{Feature, decode_text};

const NO_GEOMETRY: &str = "it is not a GeoJSON geometry, a feature or a position";

type PackedVertices = [[f64; 2]];

/// A collection, a feature, a bare geometry, or a list of features, geometries and positions. A member is parsed when
/// it is asked for, since it then takes ten times the memory of its text.
pub struct GeoJson {
    text: String,
    /// Where each member is in the text.
    members: Vec<Range<usize>>,
    vertices: Vec<[f64; 2]>,
    pub crs: Option<String>,
    /// How many features the service that wrote the file had found, of which it may have sent only some.
    pub matched: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Root<'a> {
    crs: Value,
    #[serde(borrow)]
    features: Option<Vec<&'a RawValue>>,
    #[serde(rename = "numberMatched")]
    matched: Value,
    /// GeoServer's older name for `matched`.
    #[serde(rename = "totalFeatures")]
    total: Value,
}

impl GeoJson {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let text = decode_text(bytes);
        let root: Root = if text.trim_start().starts_with('{') { parse(&text)? } else { Root::default() };
        let members = match (root.features, text.trim_start().bytes().next()) {
            (Some(features), _) => features,
            (None, Some(b'[')) => parse(&text)?,
            (None, first) => {
                let whole = parse(&text)?;
                if first != Some(b'{') {
                    fail!(Damaged, "not GeoJSON: it has no list of features");
                }
                vec![whole]
            }
        };
        let span = |member: &RawValue| {
            let start = member.get().as_ptr().addr() - text.as_ptr().addr();
            start..start + member.get().len()
        };
        let members = members.into_iter().map(span).collect();
        let crs = root.crs["properties"]["name"].as_str().map(str::to_owned);
        let matched = root.matched.as_f64().or(root.total.as_f64()).map(|count| count as u64);
        Ok(Self { text, members, vertices: Vec::new(), crs, matched })
    }

    /// Takes the packed form that the npm package sends, because printing and parsing coordinates takes longer than
    /// measuring zones. It is GeoJSON whose rings are `{ "vertices": [start, end] }`, a zero byte, and then every
    /// vertex as two `f64`.
    pub fn packed(bytes: &[u8]) -> Result<Self> {
        let (text, rest) = bytes.split_at(memchr::memchr(0, bytes).unwrap_or(bytes.len()));
        let numbers = rest.get(1..).unwrap_or_default().as_chunks().0.as_chunks::<2>().0;
        let vertices = numbers.iter().map(|vertex| vertex.map(f64::from_le_bytes)).collect();
        Ok(Self { vertices, ..Self::new(text)? })
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    pub fn feature(&self, position: usize) -> Result<Feature> {
        let member = parse::<Json>(&self.text[self.members[position].clone()]);
        Ok(member
            .map_err(|error| error.within(format_args!("feature {position}")))?
            .into_feature(&self.vertices))
    }
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|cause| ErrorCode::Damaged.error(format!("not GeoJSON: {cause}")))
}

/// Any JSON value, in a third of the memory that a `Value` would take.
#[derive(Default)]
enum Json {
    /// A member that its object lacks.
    #[default]
    Absent,
    Null,
    Number(f64),
    Position([f64; 2]),
    Raised(Box<[f64; 3]>),
    List(Vec<Json>),
    Object(Box<Object>),
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    #[serde(rename = "type")]
    kind: Value,
    id: Value,
    properties: Value,
    radius: Value,
    geometry: Json,
    /// Where a monitoring site keeps its geometry.
    location: Json,
    geometries: Json,
    coordinates: Json,
    vertices: Json,
}

impl Object {
    fn add_to(self, feature: &mut Feature, vertices: &PackedVertices) {
        if !self.radius.is_null() {
            feature.radius = self.radius;
        }
        let members = [&self.coordinates, &self.geometry, &self.location, &self.geometries];
        // A feature may lack a geometry, but any other object was meant to be one.
        if self.kind != "Feature" && members.iter().all(|member| matches!(member, Json::Absent)) {
            feature.fault = Some(NO_GEOMETRY.into());
        }
        if !matches!(self.coordinates, Json::Absent | Json::Null) {
            let kind = self.kind.as_str().unwrap_or("geometry with no type");
            if self.coordinates.unpacked(vertices).add_as(kind, feature).is_none() {
                feature.fault =
                    Some(format!("the coordinates of a {kind} are nested wrongly, or are not numbers"));
            }
        }
        let geometry =
            if matches!(self.geometry, Json::Absent | Json::Null) { self.location } else { self.geometry };
        let parts = if let Json::List(parts) = self.geometries { parts } else { Vec::new() };
        parts.into_iter().chain([geometry]).for_each(|part| part.add_to(feature, vertices));
    }
}

impl Json {
    fn into_feature(mut self, vertices: &PackedVertices) -> Feature {
        let mut feature = Feature::default();
        if let Self::Object(object) = &mut self {
            feature.id = object.id.take();
            if let Value::Object(properties) = object.properties.take() {
                feature.properties = properties;
            }
        }
        self.add_to(&mut feature, vertices);
        feature
    }

    fn add_to(self, feature: &mut Feature, vertices: &PackedVertices) {
        match self {
            Self::Absent | Self::Null => {}
            Self::Object(object) => object.add_to(feature, vertices),
            position => {
                if position.add_as("Point", feature).is_none() {
                    feature.fault = Some(NO_GEOMETRY.into());
                }
            }
        }
    }

    fn unpacked(self, vertices: &PackedVertices) -> Self {
        match self {
            Self::List(items) if !vertices.is_empty() => {
                Self::List(items.into_iter().map(|item| item.unpacked(vertices)).collect())
            }
            Self::Object(object) => {
                let ring = object
                    .vertices
                    .position()
                    .and_then(|[start, end]| vertices.get(start as usize..end as usize));
                ring.map_or(Self::Other, |ring| {
                    Self::List(ring.iter().copied().map(Self::Position).collect())
                })
            }
            other => other,
        }
    }

    fn add_as(self, kind: &str, feature: &mut Feature) -> Option<()> {
        feature.extent = feature.extent.union(&self.extent());
        self.raise(feature);
        let ring = |ring: Self| ring.map(Self::position);
        let polygon = |polygon: Self| polygon.map(ring);
        match kind {
            _ if matches!(&self, Self::List(items) if items.is_empty()) => {}
            "Polygon" => feature.add_polygon(polygon(self)?),
            "MultiPolygon" => self.map(polygon)?.into_iter().for_each(|rings| feature.add_polygon(rings)),
            "Point" => feature.points.push(self.position()?),
            "MultiPoint" => feature.points.extend(ring(self)?),
            "LineString" => feature.lines.push(ring(self)?),
            "MultiLineString" => feature.lines.extend(polygon(self)?),
            _ => feature.has_lines = true,
        }
        feature.has_lines |= !feature.lines.is_empty();
        Some(())
    }

    fn raise(&self, feature: &mut Feature) {
        let raised = |item: &Self| if let Self::Raised(position) = item { Some(**position) } else { None };
        match self {
            Self::List(items) if matches!(items.first(), Some(Self::List(_))) => {
                items.iter().for_each(|item| item.raise(feature));
            }
            Self::List(items) => feature.raise(items.iter().filter_map(raised).collect()),
            point => feature.raised.extend(raised(point)),
        }
    }

    fn extent(&self) -> Extent {
        match self {
            Self::Position(position) => Extent::around([position]),
            Self::Raised(position) => Extent::around([&[position[0], position[1]]]),
            Self::List(items) => items.iter().fold(Extent::EMPTY, |all, item| all.union(&item.extent())),
            _ => Extent::EMPTY,
        }
    }

    fn position(self) -> Option<[f64; 2]> {
        match self {
            Self::Position(position) => Some(position),
            Self::Raised(position) => Some([position[0], position[1]]),
            _ => None,
        }
    }

    fn map<T>(self, each: impl Fn(Self) -> Option<T>) -> Option<Vec<T>> {
        if let Self::List(items) = self { items.into_iter().map(each).collect() } else { None }
    }
}

impl<'a> Deserialize<'a> for Json {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(JsonVisitor)
    }
}

struct JsonVisitor;

impl<'a> de::Visitor<'a> for JsonVisitor {
    type Value = Json;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("JSON")
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json, E> {
        Ok(Json::Number(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json, E> {
        Ok(Json::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json, E> {
        Ok(Json::Number(number as f64))
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Json, E> {
        Ok(Json::Other)
    }

    fn visit_str<E>(self, _: &str) -> Result<Json, E> {
        Ok(Json::Other)
    }

    fn visit_map<A: de::MapAccess<'a>>(self, members: A) -> Result<Json, A::Error> {
        Deserialize::deserialize(de::value::MapAccessDeserializer::new(members)).map(Json::Object)
    }

    fn visit_seq<A: de::SeqAccess<'a>>(self, mut list: A) -> Result<Json, A::Error> {
        let mut items = std::iter::from_fn(|| list.next_element().transpose()).fuse();
        match [items.next().transpose()?, items.next().transpose()?] {
            // A fourth number in a position is a measure, and is ignored.
            [Some(Json::Number(x)), Some(Json::Number(y))] => {
                let position = match items.next().transpose()? {
                    Some(Json::Number(z)) => Json::Raised([x, y, z].into()),
                    _ => Json::Position([x, y]),
                };
                items.try_for_each(|item| item.map(drop)).map(|()| position)
            }
            first => {
                first.into_iter().flatten().map(Ok).chain(items).collect::<Result<_, _>>().map(Json::List)
            }
        }
    }
}
