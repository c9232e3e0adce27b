//! One member of a GeoJSON document. A malformed value makes only its own feature faulty, not the file.

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use swathe_core::Extent;
use swathe_formats::features::Feature;

const NO_GEOMETRY: &str = "it is not a GeoJSON geometry, a feature or a position";

type PackedVertices = [[f64; 2]];

/// Any JSON value, in a third of the memory that a `Value` would take.
#[derive(Default)]
pub enum Json {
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
pub struct Object {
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
    pub fn into_feature(mut self, vertices: &PackedVertices) -> Feature {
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
