//! What the writers of all formats are given.

use std::{borrow::Cow, collections::HashSet};

use serde_json::Value;
use swathe_core::{Extent, Result, ring::Ring};
use swathe_crs::Crs;

use crate::{
    batch::Cell,
    schema::{Field, Kind},
    wkb,
};

/// A layer, before its features.
pub struct Layout {
    pub name: String,
    pub fields: Vec<Field>,
    pub crs: Option<Crs>,
}

/// A feature's geometry. With no point or polygon, it is null.
#[derive(Clone, Copy)]
pub enum Shape<'a> {
    /// One point, or several.
    Points(&'a [[f64; 2]]),
    /// One line.
    Line(&'a [[f64; 2]]),
    /// One polygon or several, each a closed outline and then its holes.
    Polygons(&'a [Vec<Ring>]),
}

/// What is known once every feature has come.
pub struct Totals {
    pub count: u64,
    pub extent: Extent,
    /// A bit for each type of geometry, by its number in well-known binary.
    types: u32,
}

/// One format. It appends the file's next bytes to `output`.
pub trait Encoder {
    fn add(&mut self, shape: Shape, values: &[Value], output: &mut Vec<u8>) -> Result<()>;
    /// Returns any bytes that replace the file's first.
    fn finish(self: Box<Self>, totals: &Totals, output: &mut Vec<u8>) -> Result<Vec<u8>>;
}

impl Layout {
    /// Renames any field whose name is `reserved`, or is an earlier one's in another letter case.
    pub fn make_names_differ(&mut self, reserved: &[&str]) {
        let mut taken: HashSet<_> = reserved.iter().map(|&name| name.to_owned()).collect();
        for field in &mut self.fields {
            let names = (2..).map(|number| format!("{}_{number}", field.name));
            let free =
                [field.name.clone()].into_iter().chain(names).find(|name| taken.insert(name.to_lowercase()));
            field.name = free.unwrap_or_default();
        }
    }
}

/// A value as its field's type: text, an integer, a float, or else null.
pub fn stored(value: &Value, kind: Kind) -> Cell<'_> {
    match (value, kind) {
        (Value::String(text), Kind::Text) => Cell::Text(Cow::Borrowed(text)),
        (Value::Null, _) => Cell::Null,
        (_, Kind::Text) => Cell::Text(value.to_string().into()),
        (&Value::Bool(value), _) if !kind.is_float() => Cell::Integer(value.into()),
        _ if kind.is_float() => Cell::of_json(value).number().map_or(Cell::Null, Cell::Float),
        _ => value.as_i64().map_or(Cell::Null, |value| Cell::Integer(value.into())),
    }
}

impl Shape<'_> {
    /// Its type's number in well-known binary. None if it is null.
    pub(super) fn kind(self) -> Option<u32> {
        match self {
            Self::Points([]) | Self::Line([]) | Self::Polygons([]) => None,
            Self::Points([_]) => Some(wkb::POINT),
            Self::Points(_) => Some(wkb::MULTI_POINT),
            Self::Line(_) => Some(wkb::LINE),
            Self::Polygons([_]) => Some(wkb::POLYGON),
            Self::Polygons(_) => Some(wkb::MULTI_POLYGON),
        }
    }

    pub(super) fn extent(self) -> Extent {
        match self {
            Self::Points(vertices) | Self::Line(vertices) => Extent::around(vertices),
            Self::Polygons(polygons) => Extent::around(polygons.iter().flatten().flatten()),
        }
    }

    /// Appends it as well-known binary, unless it is null.
    pub(super) fn add_wkb(self, bytes: &mut Vec<u8>) {
        let Some(kind) = self.kind() else { return };
        let count = |bytes: &mut Vec<u8>, count: usize| bytes.extend((count as u32).to_le_bytes());
        let vertices = |bytes: &mut Vec<u8>, vertices: &[[f64; 2]]| {
            bytes.extend(vertices.as_flattened().iter().flat_map(|number| number.to_le_bytes()));
        };
        bytes.push(1);
        bytes.extend(kind.to_le_bytes());
        match self {
            Self::Points(one @ [_]) => vertices(bytes, one),
            Self::Points(points) => {
                count(bytes, points.len());
                points.chunks(1).for_each(|one| Shape::Points(one).add_wkb(bytes));
            }
            Self::Line(line) => {
                count(bytes, line.len());
                vertices(bytes, line);
            }
            Self::Polygons([rings]) => {
                count(bytes, rings.len());
                for ring in rings {
                    count(bytes, ring.len());
                    vertices(bytes, ring);
                }
            }
            Self::Polygons(polygons) => {
                count(bytes, polygons.len());
                polygons.chunks(1).for_each(|one| Shape::Polygons(one).add_wkb(bytes));
            }
        }
    }
}

impl Default for Totals {
    fn default() -> Self {
        Self { count: 0, extent: Extent::EMPTY, types: 0 }
    }
}

impl Totals {
    pub fn add(&mut self, shape: Shape) {
        self.count += 1;
        self.extent = self.extent.union(&shape.extent());
        self.types |= shape.kind().map_or(0, |kind| 1 << kind);
    }

    /// The number of the type that every geometry has, or else 0.
    pub fn only_type(&self) -> u32 {
        if self.types.is_power_of_two() { self.types.ilog2() } else { 0 }
    }

    /// The names of the types that occur.
    pub fn type_names(&self) -> Vec<&'static str> {
        let names = ["Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon"];
        names
            .into_iter()
            .zip(1..)
            .filter(|(_, kind)| self.types >> kind & 1 == 1)
            .map(|(name, _)| name)
            .collect()
    }

    /// West, south, east and north. None if there is no geometry.
    pub fn corners(&self) -> Option<[f64; 4]> {
        let Extent { west, east, south, north } = self.extent;
        (!self.extent.is_empty()).then_some([west, south, east, north])
    }
}
