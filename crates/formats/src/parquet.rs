//! Writing Parquet. A worker makes a file of one row group, and the driver joins those without decoding them.

use std::sync::Arc;

use ::parquet::{
    basic::{Compression, Encoding, LogicalType, Repetition, Type as Physical},
    column::writer::{ColumnCloseResult, ColumnWriter},
    data_type::{ByteArray, ByteArrayType},
    errors::ParquetError,
    file::{
        metadata::{KeyValue, ParquetMetaDataReader},
        properties::{EnabledStatistics, WriterProperties},
        writer::SerializedFileWriter,
    },
    schema::types::Type,
};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Error, ErrorCode, NumberType, Result, Values};

use crate::{
    rows::{Field, Form, Packer, unpack},
    texts::Texts,
};

/// How many values the library encodes between its checks of a page's size.
const BATCH_VALUES: usize = 4096;

/// The schema of a Parquet file. A packed row holds each number in turn, and after an optional one a byte that says if
/// it has a value.
#[derive(Clone, Serialize, Deserialize)]
pub struct Table {
    /// The columns, in order.
    pub columns: Vec<Column>,
}

/// One column of a file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Column {
    /// The column's name.
    pub name: String,
    /// The type of the column's values, or None for text.
    pub number: Option<NumberType>,
    /// Whether some rows have no value.
    pub is_optional: bool,
}

/// Encodes each piece of one source as a row group, for a table that has text columns.
#[derive(Clone, Serialize, Deserialize)]
pub struct Group {
    /// The file's columns.
    pub table: Table,
    /// Packs the numeric columns into rows.
    pub packer: Packer,
    /// The text columns that the source also has as text.
    pub spelled: Vec<String>,
    /// The text columns that the source has as numbers, which must be formatted.
    pub printed: Vec<String>,
}

/// Joins row groups into a file, and hands out its bytes as they come.
pub struct Joiner(SerializedFileWriter<Vec<u8>>);

/// The error for a failure to encode.
pub fn failed(cause: ParquetError) -> Error {
    ErrorCode::Internal.error(format!("cannot encode Parquet: {cause}"))
}

impl Table {
    /// The bytes of one row.
    pub fn row_length(&self) -> usize {
        self.columns.iter().map(Column::length).sum()
    }

    /// The names of the columns of text.
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        self.columns.iter().filter(|column| column.number.is_none()).map(|column| &column.name)
    }

    /// Each column, and its offset in a row.
    fn places(&self) -> impl Iterator<Item = (&Column, usize)> {
        self.columns.iter().scan(0, |at, column| Some((column, std::mem::replace(at, *at + column.length()))))
    }

    /// Fills rows for a source that `has` some of the columns.
    pub fn packer(&self, has: impl Fn(&str) -> bool) -> Packer {
        let mut packer = Packer { blank: vec![0; self.row_length()], fields: Vec::new() };
        for (column, at) in self.places().filter(|(column, _)| has(&column.name)) {
            let Some(number) = column.number else { continue };
            packer.fields.push(Field { column: column.name.clone(), at, form: Form::Number(number) });
            packer.blank[at + number.size()..at + column.length()].fill(1);
        }
        packer
    }

    /// A file that holds `rows` in one group, with `texts` for each column of text. Empty text is null.
    pub fn encode(&self, rows: &[u8], texts: &[Vec<String>]) -> Result<Vec<u8>> {
        let encode = || {
            let (mut file, length) = (self.writer()?, self.row_length());
            let (mut group, mut texts) = (file.next_row_group()?, texts.iter());
            let fields: Vec<_> =
                self.places().filter_map(|(column, at)| Some((column.number?, at))).collect();
            let mut numbers = unpack(rows, length.max(1), &fields).into_iter();
            for (column, at) in self.places() {
                let Some(mut writer) = group.next_column()? else { break };
                let Some(number) = column.number else {
                    let all = texts.next().map_or(&[][..], Vec::as_slice);
                    let levels: Vec<i16> = all.iter().map(|text| (!text.is_empty()).into()).collect();
                    let filled = all.iter().filter(|text| !text.is_empty());
                    let values: Vec<ByteArray> = filled.map(|text| text.as_str().into()).collect();
                    writer.typed::<ByteArrayType>().write_batch(&values, Some(&levels), None)?;
                    writer.close()?;
                    continue;
                };
                let (mut values, mut levels) = (numbers.next().unwrap_or_else(|| number.zeros(0)), None);
                if column.is_optional {
                    let marks: Vec<bool> =
                        rows.chunks_exact(length).map(|row| row[at + number.size()] == 1).collect();
                    levels = Some(marks.iter().map(|&mark| mark.into()).collect::<Vec<i16>>());
                    values.retain(&marks);
                }
                write_values(writer.untyped(), values, levels.as_deref())?;
                writer.close()?;
            }
            group.close()?;
            file.into_inner()
        };
        encode().map_err(failed)
    }

    fn writer(&self) -> Result<SerializedFileWriter<Vec<u8>>, ParquetError> {
        let fields =
            self.columns.iter().map(|column| column.field().map(Arc::new)).collect::<Result<_, _>>()?;
        let schema = Type::group_type_builder("points").with_fields(fields).build()?;
        let mut properties = WriterProperties::builder()
            .set_created_by(concat!("Swathe version ", env!("CARGO_PKG_VERSION")).into())
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_write_batch_size(BATCH_VALUES);
        for column in &self.columns {
            // Differences pack integers about as tightly as a dictionary does, without hashing each one.
            let (has_dictionary, encoding) = match column.number {
                None | Some(NumberType::F32) => (true, Encoding::PLAIN),
                Some(NumberType::F64) => (false, Encoding::PLAIN),
                Some(_) => (false, Encoding::DELTA_BINARY_PACKED),
            };
            properties = properties
                .set_column_dictionary_enabled(column.name.as_str().into(), has_dictionary)
                .set_column_encoding(column.name.as_str().into(), encoding);
        }
        SerializedFileWriter::new(Vec::new(), schema.into(), properties.build().into())
    }
}

impl Group {
    /// The numeric columns that the encoder reads.
    pub fn columns(&self) -> Vec<String> {
        [self.packer.columns(), self.printed.clone()].concat()
    }

    /// Encodes a chunk as a file of one row group, for [`Joiner::join`].
    pub fn encode(&self, chunk: &Chunk, texts: &Texts) -> Result<Vec<u8>> {
        let column = |name: &String| match chunk.get(name).filter(|_| self.printed.contains(name)) {
            Some(numbers) => Ok(crate::delimited::printed(numbers, chunk.length)),
            None if self.spelled.contains(name) => Ok(texts
                .of(name, chunk)?
                .into_iter()
                .map(|text| String::from_utf8_lossy(text).into())
                .collect()),
            None => Ok(vec![String::new(); chunk.length]),
        };
        let texts = self.table.texts().map(column).collect::<Result<Vec<_>>>()?;
        let rows = if self.packer.blank.is_empty() { Vec::new() } else { self.packer.pack(chunk)? };
        self.table.encode(&rows, &texts)
    }
}

impl Column {
    fn length(&self) -> usize {
        self.number.map_or(0, |number| number.size() + usize::from(self.is_optional))
    }

    fn field(&self) -> Result<Type, ParquetError> {
        use NumberType::{F32, F64, I8, I16, I32, I64, U64};
        let integer = |number: NumberType| {
            Some(LogicalType::integer(8 * number.size() as i8, matches!(number, I8 | I16 | I32 | I64)))
        };
        let (physical, logical) = match self.number {
            None => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
            Some(F32) => (Physical::FLOAT, None),
            Some(F64) => (Physical::DOUBLE, None),
            Some(number @ (U64 | I64)) => (Physical::INT64, integer(number)),
            Some(number) => (Physical::INT32, integer(number)),
        };
        Type::primitive_type_builder(&self.name, physical)
            .with_logical_type(logical)
            .with_repetition(if self.is_optional { Repetition::OPTIONAL } else { Repetition::REQUIRED })
            .build()
    }
}

/// Writes one column's values. Parquet stores an unsigned number as the signed one with the same bits.
fn write_values(
    writer: &mut ColumnWriter,
    values: Values,
    levels: Option<&[i16]>,
) -> Result<usize, ParquetError> {
    fn widened<A: Into<B>, B>(values: Vec<A>) -> Vec<B> {
        values.into_iter().map(Into::into).collect()
    }
    match (writer, values) {
        (ColumnWriter::FloatColumnWriter(writer), Values::F32(values)) => {
            writer.write_batch(&values, levels, None)
        }
        (ColumnWriter::DoubleColumnWriter(writer), Values::F64(values)) => {
            writer.write_batch(&values, levels, None)
        }
        (ColumnWriter::Int64ColumnWriter(writer), values) => {
            writer.write_batch(&bytemuck::pod_collect_to_vec(values.as_bytes()), levels, None)
        }
        (ColumnWriter::Int32ColumnWriter(writer), values) => {
            let values: Vec<i32> = match values {
                Values::U8(values) => widened(values),
                Values::I8(values) => widened(values),
                Values::U16(values) => widened(values),
                Values::I16(values) => widened(values),
                whole => bytemuck::pod_collect_to_vec(whole.as_bytes()),
            };
            writer.write_batch(&values, levels, None)
        }
        _ => Err(ParquetError::General("a column has the wrong type".into())),
    }
}

impl Joiner {
    /// A file of `table`, with these keys and values in its footer.
    pub fn new<'a>(table: &Table, metadata: impl Iterator<Item = (&'a str, String)>) -> Result<Self> {
        let mut file = table.writer().map_err(failed)?;
        metadata.for_each(|(key, value)| file.append_key_value_metadata(KeyValue::new(key.into(), value)));
        Ok(Self(file))
    }

    /// Takes what [`Table::encode`] made, and gives the file's next bytes.
    pub fn join(&mut self, encoded: Vec<u8>) -> Result<Vec<u8>> {
        let encoded = Bytes::from(encoded);
        for theirs in ParquetMetaDataReader::new().parse_and_finish(&encoded).map_err(failed)?.row_groups() {
            let mut group = self.0.next_row_group().map_err(failed)?;
            for column in theirs.columns() {
                let closed = ColumnCloseResult {
                    bytes_written: column.compressed_size() as u64,
                    rows_written: theirs.num_rows() as u64,
                    metadata: column.clone(),
                    bloom_filter: None,
                    column_index: None,
                    offset_index: None,
                };
                group.append_column(&encoded, closed).map_err(failed)?;
            }
            group.close().map_err(failed)?;
        }
        Ok(std::mem::take(self.0.inner_mut()))
    }

    /// The file's last bytes.
    pub fn finish(self) -> Result<Vec<u8>> {
        self.0.into_inner().map_err(failed)
    }
}
