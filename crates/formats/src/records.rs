//! Parquet of rows that mix numbers and text.

use ::parquet::{
    basic::{Compression, LogicalType, Repetition, Type as Physical},
    data_type::{ByteArray, ByteArrayType, DoubleType},
    file::{properties::WriterProperties, writer::SerializedFileWriter},
    schema::types::Type,
};
use serde_json::Value;
use swathe_core::Result;

use crate::parquet::failed;

/// Writes a Parquet file a row group at a time, handing out its bytes as they come. Any value may be null.
pub struct Records {
    file: SerializedFileWriter<Vec<u8>>,
    is_number: Vec<bool>,
}

impl Records {
    /// Starts a file. Each column is given as its name, and whether it holds numbers rather than text.
    pub fn new(columns: &[(String, bool)]) -> Result<Self> {
        let field = |(name, is_number): &(String, bool)| {
            Type::primitive_type_builder(
                name,
                if *is_number { Physical::DOUBLE } else { Physical::BYTE_ARRAY },
            )
            .with_logical_type((!is_number).then_some(LogicalType::String))
            .with_repetition(Repetition::OPTIONAL)
            .build()
            .map(Into::into)
        };
        let fields = columns.iter().map(field).collect::<Result<_, _>>().map_err(failed)?;
        let schema = Type::group_type_builder("rows").with_fields(fields).build().map_err(failed)?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.into()).map_err(failed)?;
        Ok(Self { file, is_number: columns.iter().map(|(_, is_number)| *is_number).collect() })
    }

    /// Adds a row group, and gives the file's next bytes. In a column of text, other values are written as JSON.
    pub fn group(&mut self, rows: &[Vec<Value>]) -> Result<Vec<u8>> {
        let mut group = self.file.next_row_group().map_err(failed)?;
        for (at, &is_number) in self.is_number.iter().enumerate() {
            let Some(mut column) = group.next_column().map_err(failed)? else { break };
            let levels: Vec<i16> = rows.iter().map(|row| (!row[at].is_null()).into()).collect();
            let values = rows.iter().map(|row| &row[at]).filter(|value| !value.is_null());
            let written = if is_number {
                let numbers: Vec<f64> = values.filter_map(Value::as_f64).collect();
                column.typed::<DoubleType>().write_batch(&numbers, Some(&levels), None)
            } else {
                let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
                let texts: Vec<ByteArray> = values.map(|value| text(value).into_bytes().into()).collect();
                column.typed::<ByteArrayType>().write_batch(&texts, Some(&levels), None)
            };
            written.and_then(|_| column.close()).map_err(failed)?;
        }
        group.close().map_err(failed)?;
        Ok(std::mem::take(self.file.inner_mut()))
    }

    /// The file's last bytes.
    pub fn finish(self) -> Result<Vec<u8>> {
        self.file.into_inner().map_err(failed)
    }
}
