//! Writing rows as Parquet, and with their geometries as GeoParquet.

use std::sync::Arc;

use ::parquet::{
    basic::{Compression, LogicalType, Repetition, Type as Physical},
    column::writer::ColumnWriter,
    data_type::ByteArray,
    errors::ParquetError,
    file::{
        metadata::KeyValue,
        properties::{EnabledStatistics, WriterProperties},
        writer::SerializedFileWriter,
    },
    schema::types::Type,
};
use serde_json::{Value, json};
use swathe_core::Result;
use swathe_formats::parquet::failed;

use super::layout::{Encoder, Layout, Shape, Totals, stored};
use crate::{batch::Cell, schema::Kind};

/// About how much memory the rows of one group take.
const GROUP_BYTES: usize = 8 << 20;
const GEOMETRY: &str = "geometry";
const BOX: &str = "bbox";
const EDGES: [&str; 4] = ["xmin", "ymin", "xmax", "ymax"];

pub struct Table {
    layout: Layout,
    file: SerializedFileWriter<Vec<u8>>,
    /// The fields, and then any geometry and the edges of its box.
    columns: Vec<Waiting>,
    held: usize,
}

/// One column of the next row group. Only the list of its own type is used.
#[derive(Clone, Default)]
struct Waiting {
    levels: Vec<i16>,
    integers: Vec<i64>,
    floats: Vec<f64>,
    arrays: Vec<ByteArray>,
}

fn schema(layout: &Layout, has_geometry: bool) -> Result<Type, ParquetError> {
    let leaf = |name: &str, physical, logical, repetition| {
        let own = Type::primitive_type_builder(name, physical).with_logical_type(logical);
        own.with_repetition(repetition).build().map(Arc::new)
    };
    let mut fields = Vec::new();
    for field in &layout.fields {
        let (physical, logical) = match field.kind {
            Kind::Boolean => (Physical::BOOLEAN, None),
            Kind::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
            kind if kind.is_float() => (Physical::DOUBLE, None),
            _ => (Physical::INT64, None),
        };
        fields.push(leaf(&field.name, physical, logical, Repetition::OPTIONAL)?);
    }
    if has_geometry {
        fields.push(leaf(GEOMETRY, Physical::BYTE_ARRAY, None, Repetition::OPTIONAL)?);
        let edges = EDGES.into_iter().map(|name| leaf(name, Physical::DOUBLE, None, Repetition::REQUIRED));
        let group = Type::group_type_builder(BOX).with_repetition(Repetition::OPTIONAL);
        fields.push(group.with_fields(edges.collect::<Result<_, _>>()?).build()?.into());
    }
    Type::group_type_builder("rows").with_fields(fields).build()
}

impl Table {
    pub fn new(mut layout: Layout, has_geometry: bool) -> Result<Self> {
        layout.make_names_differ(if has_geometry { &[GEOMETRY, BOX] } else { &[] });
        let properties = WriterProperties::builder()
            .set_created_by(concat!("Swathe version ", env!("CARGO_PKG_VERSION")).into())
            .set_compression(Compression::SNAPPY)
            .set_column_statistics_enabled(GEOMETRY.into(), EnabledStatistics::None);
        let schema = schema(&layout, has_geometry).map_err(failed)?;
        let file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.build().into())
            .map_err(failed)?;
        Ok(Self {
            columns: vec![Waiting::default(); file.schema_descr().num_columns()],
            layout,
            file,
            held: 0,
        })
    }

    fn has_geometry(&self) -> bool {
        self.columns.len() > self.layout.fields.len()
    }

    fn end_group(&mut self) -> Result<(), ParquetError> {
        let mut group = self.file.next_row_group()?;
        for column in &mut self.columns {
            let Some(mut writer) = group.next_column()? else { break };
            let Waiting { levels, integers, floats, arrays } = std::mem::take(column);
            match writer.untyped() {
                ColumnWriter::BoolColumnWriter(own) => own.write_batch(
                    &integers.iter().map(|&value| value != 0).collect::<Vec<_>>(),
                    Some(&levels),
                    None,
                ),
                ColumnWriter::Int64ColumnWriter(own) => own.write_batch(&integers, Some(&levels), None),
                ColumnWriter::DoubleColumnWriter(own) => own.write_batch(&floats, Some(&levels), None),
                ColumnWriter::ByteArrayColumnWriter(own) => own.write_batch(&arrays, Some(&levels), None),
                _ => Err(ParquetError::General("a column has the wrong type".into())),
            }?;
            writer.close()?;
        }
        self.held = 0;
        group.close().map(drop)
    }

    fn geo(&self, totals: &Totals) -> Value {
        let covering: Value = EDGES.into_iter().map(|edge| (edge, json!([BOX, edge]))).collect();
        let mut column = json!({ "encoding": "WKB", "geometry_types": totals.type_names(), "covering": { "bbox": covering } });
        totals.corners().into_iter().for_each(|corners| column["bbox"] = json!(corners));
        // With no `crs` at all, the format means longitude and latitude on WGS 84.
        if self.layout.crs.as_ref().is_none_or(|crs| crs.epsg() != Some(4326)) {
            let code = |crs: &swathe_crs::Crs| crs.epsg().map(|code| format!("EPSG:{code}")).or(crs.wkt());
            column["crs"] =
                self.layout.crs.as_ref().map(|crs| crs.projjson().unwrap_or(code(crs).into())).into();
        }
        json!({ "version": "1.1.0", "primary_column": GEOMETRY, "columns": { GEOMETRY: column } })
    }
}

impl Waiting {
    /// Returns about how much memory the value takes.
    fn push(&mut self, cell: Cell) -> usize {
        match cell {
            Cell::Null => return self.push_bytes(None),
            Cell::Text(text) => return self.push_bytes(Some(text.into_owned().into_bytes())),
            Cell::Integer(value) => self.integers.push(value as i64),
            Cell::Float(value) => self.floats.push(value),
        }
        self.levels.push(1);
        16
    }

    fn push_bytes(&mut self, bytes: Option<Vec<u8>>) -> usize {
        let held = bytes.as_ref().map_or(4, |bytes| 64 + bytes.len());
        self.levels.push(bytes.is_some().into());
        self.arrays.extend(bytes.map(ByteArray::from));
        held
    }
}

impl Encoder for Table {
    fn add(&mut self, shape: Shape, values: &[Value], output: &mut Vec<u8>) -> Result<()> {
        let (of_fields, of_shape) = self.columns.split_at_mut(self.layout.fields.len());
        for ((column, field), value) in of_fields.iter_mut().zip(&self.layout.fields).zip(values) {
            self.held += column.push(stored(value, field.kind));
        }
        if let [geometry, edges @ ..] = of_shape {
            let (mut bytes, extent) = (Vec::new(), shape.extent());
            shape.add_wkb(&mut bytes);
            self.held += geometry.push_bytes(shape.kind().map(|_| bytes));
            for (column, edge) in edges.iter_mut().zip([extent.west, extent.south, extent.east, extent.north])
            {
                self.held += column.push(shape.kind().map_or(Cell::Null, |_| Cell::Float(edge)));
            }
        }
        if self.held >= GROUP_BYTES {
            self.end_group().map_err(failed)?;
            output.append(self.file.inner_mut());
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, totals: &Totals, output: &mut Vec<u8>) -> Result<Vec<u8>> {
        if self.held > 0 {
            self.end_group().map_err(failed)?;
        }
        if self.has_geometry() {
            let geo = self.geo(totals).to_string();
            self.file.append_key_value_metadata(KeyValue::new("geo".into(), geo));
        }
        output.extend(self.file.into_inner().map_err(failed)?);
        Ok(Vec::new())
    }
}
