//! Writing FlatGeobuf. The crate's own writer keeps the features in a temporary file, which a browser lacks.

use ::flatgeobuf::{
    Column, ColumnArgs, ColumnType, Crs, CrsArgs, Feature, FeatureArgs, Geometry, GeometryArgs, GeometryType,
    Header, HeaderArgs,
};
use flatbuffers::{FlatBufferBuilder, WIPOffset};
use serde_json::Value;
use swathe_core::Result;

use super::layout::{Encoder, Layout, Shape, Totals, stored};
use crate::{batch::Cell, flatgeobuf::SIGNATURE, schema::Kind};

pub struct Table {
    layout: Layout,
    builder: FlatBufferBuilder<'static>,
    properties: Vec<u8>,
}

impl Table {
    pub fn new(mut layout: Layout, output: &mut Vec<u8>) -> Self {
        layout.make_names_differ(&[]);
        output.extend(head(&layout, &Totals::default()));
        Self { layout, builder: FlatBufferBuilder::new(), properties: Vec::new() }
    }
}

/// The signature and the header, whose length does not depend on `totals`.
fn head(layout: &Layout, totals: &Totals) -> Vec<u8> {
    let builder = &mut FlatBufferBuilder::new();
    let mut columns = Vec::new();
    for field in &layout.fields {
        let type_ = match field.kind {
            Kind::Boolean => ColumnType::Bool,
            Kind::Text => ColumnType::String,
            kind if kind.is_float() => ColumnType::Double,
            _ => ColumnType::Long,
        };
        let name = Some(builder.create_string(&field.name));
        columns.push(Column::create(builder, &ColumnArgs { name, type_, ..ColumnArgs::default() }));
    }
    let crs = layout.crs.as_ref().map(|crs| {
        let org = crs.epsg().map(|_| builder.create_string("EPSG"));
        let wkt = crs.wkt().map(|wkt| builder.create_string(&wkt));
        Crs::create(
            builder,
            &CrsArgs { org, code: crs.epsg().unwrap_or(0) as i32, wkt, ..CrsArgs::default() },
        )
    });
    let arguments = HeaderArgs {
        name: Some(builder.create_string(&layout.name)),
        envelope: Some(builder.create_vector(&totals.corners().unwrap_or_default())),
        geometry_type: GeometryType(totals.only_type() as u8),
        columns: Some(builder.create_vector(&columns)),
        features_count: totals.count,
        index_node_size: 0,
        crs,
        ..HeaderArgs::default()
    };
    builder.force_defaults(true);
    let header = Header::create(builder, &arguments);
    builder.finish_size_prefixed(header, None);
    [SIGNATURE, &[0], builder.finished_data()].concat()
}

fn geometry(builder: &mut FlatBufferBuilder<'static>, shape: Shape) -> Option<WIPOffset<Geometry<'static>>> {
    let mut arguments = GeometryArgs { type_: GeometryType(shape.kind()? as u8), ..GeometryArgs::default() };
    match shape {
        Shape::Points(vertices) | Shape::Line(vertices) => {
            arguments.xy = Some(builder.create_vector(vertices.as_flattened()));
        }
        Shape::Polygons([rings]) => {
            let ends = rings.iter().scan(0, |end, ring| {
                *end += ring.len() as u32;
                Some(*end)
            });
            arguments.ends = Some(builder.create_vector(&ends.collect::<Vec<_>>()));
            arguments.xy = Some(builder.create_vector(rings.concat().as_flattened()));
        }
        Shape::Polygons(polygons) => {
            let parts: Vec<_> =
                polygons.chunks(1).filter_map(|one| geometry(builder, Shape::Polygons(one))).collect();
            arguments.parts = Some(builder.create_vector(&parts));
        }
    }
    Some(Geometry::create(builder, &arguments))
}

impl Encoder for Table {
    fn add(&mut self, shape: Shape, values: &[Value], output: &mut Vec<u8>) -> Result<()> {
        let Self { layout, builder, properties } = self;
        properties.clear();
        for ((field, value), place) in layout.fields.iter().zip(values).zip(0_u16..) {
            let cell = stored(value, field.kind);
            properties.extend(Some(place.to_le_bytes()).filter(|_| cell != Cell::Null).iter().flatten());
            match cell {
                Cell::Null => {}
                Cell::Integer(value) if field.kind == Kind::Boolean => properties.push((value != 0).into()),
                Cell::Integer(value) => properties.extend((value as i64).to_le_bytes()),
                Cell::Float(value) => properties.extend(value.to_le_bytes()),
                Cell::Text(text) => {
                    properties.extend((text.len() as u32).to_le_bytes().iter().chain(text.as_bytes()))
                }
            }
        }
        builder.reset();
        let geometry = geometry(builder, shape);
        let properties = (!properties.is_empty()).then(|| builder.create_vector(properties));
        let feature = Feature::create(builder, &FeatureArgs { geometry, properties, columns: None });
        builder.finish_size_prefixed(feature, None);
        output.extend_from_slice(builder.finished_data());
        Ok(())
    }

    fn finish(self: Box<Self>, totals: &Totals, _: &mut Vec<u8>) -> Result<Vec<u8>> {
        Ok(head(&self.layout, totals))
    }
}
