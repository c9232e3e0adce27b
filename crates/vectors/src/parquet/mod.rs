//! Reading Parquet and GeoParquet, by ranges.

mod cut;
mod decode;
mod geo;
mod guard;
mod leaf;
mod page;
mod values;

use std::rc::Rc;

use ::parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaDataReader};
use futures::{
    StreamExt, TryStreamExt,
    stream::{self, LocalBoxStream},
};
use swathe_core::{Arguments, Extent, ExtentTree, File, Result, fail};

pub use self::decode::Decoder;
use self::{
    cut::{ColumnChunk, Cutter},
    geo::GeometryColumns,
    leaf::Leaf,
    page::{Codec, damaged},
};
use crate::schema::{Field, Part, Schema, Selection, check_fields};

/// The last byte begins the first page, and sets Parquet apart from text that starts with PAR1.
pub const SIGNATURE: &[u8] = b"PAR1\x15";
const MAX_FOOTER_BYTES: u64 = 64 << 20;
/// Most footers are within this much of the end.
const TAIL_BYTES: u64 = 64 << 10;

pub struct Table {
    leaves: Vec<Leaf>,
    geometry: GeometryColumns,
    /// The leaf of each field.
    fields: Vec<usize>,
    groups: Vec<RowGroup>,
}

struct RowGroup {
    rows: u64,
    extent: Option<Extent>,
    /// One for each leaf.
    chunks: Vec<ColumnChunk>,
}

pub async fn open(file: &dyn File, selection: &Selection) -> Result<(Schema, Table)> {
    selection.check_only_layer(file.name(), "")?;
    let footer = ParquetMetaDataReader::decode_metadata(&footer(file).await?).map_err(damaged)?;
    let columns = footer.file_metadata().schema_descr().columns();
    check_fields(columns.len())?;
    let leaves: Vec<_> = columns.iter().map(|column| Leaf::new(column)).collect::<Result<_>>()?;
    let pairs = footer.file_metadata().key_value_metadata().into_iter().flatten();
    let pairs: Arguments = pairs.map(|pair| (pair.key.clone(), pair.value.clone().into())).collect();
    let mut schema = Schema { format: "Parquet", ..Schema::default() };
    let geometry = geo::find(&leaves, &pairs, selection, &mut schema)?;

    let (mut groups, mut have_nulls, mut stored) = (Vec::new(), vec![false; leaves.len()], 0);
    for group in footer.row_groups().iter().filter(|group| group.num_rows() != 0) {
        let (rows, columns) = (size(group.num_rows())?, group.columns());
        if columns.len() != leaves.len() {
            fail!(Damaged, "a row group has {} of its {} columns", columns.len(), leaves.len());
        }
        if columns.iter().any(|column| column.file_path().is_some_and(|path| !path.is_empty())) {
            fail!(Unsupported, "it only lists other Parquet files; give those, or their folder");
        }
        for (has_nulls, column) in have_nulls.iter_mut().zip(columns) {
            *has_nulls |= column.statistics().and_then(|own| own.null_count_opt()) != Some(0);
        }
        let chunks: Vec<_> = columns.iter().map(column_chunk).collect::<Result<_>>()?;
        stored =
            chunks.iter().fold(stored, |all: u64, own| all.saturating_add(own.range.end - own.range.start));
        groups.push(RowGroup { rows, extent: extent_of_group(columns, &leaves, &geometry), chunks });
    }
    if stored > file.size() {
        fail!(Damaged, "its columns claim {stored} bytes, but it has {}", file.size());
    }
    let is_of_geometry =
        |at: usize| geometry.leaves.iter().chain(geometry.bounds.iter().flatten()).any(|&own| own == at);
    let field = |(at, leaf): (usize, &Leaf)| {
        let kind = leaf.kind().filter(|_| !is_of_geometry(at))?;
        Some((
            at,
            Field { name: leaf.path.clone(), kind, may_be_null: leaf.definition > 0 && have_nulls[at] },
        ))
    };
    let fields;
    (fields, schema.fields) = leaves.iter().enumerate().filter_map(field).unzip();
    schema.count = Some(groups.iter().fold(0, |all, group| group.rows.saturating_add(all)));
    let whole = groups.iter().try_fold(Extent::EMPTY, |all, group| Some(all.union(&group.extent?)));
    schema.extent = schema.extent.or(whole.filter(|whole| !whole.is_empty()));
    Ok((schema, Table { leaves, geometry, fields, groups }))
}

async fn footer(file: &dyn File) -> Result<Vec<u8>> {
    let size = file.size();
    let tail = file.read(size.saturating_sub(TAIL_BYTES)..size).await?;
    let length = match tail.last_chunk() {
        Some(&[a, b, c, d, b'P', b'A', b'R', b'1']) => u64::from(u32::from_le_bytes([a, b, c, d])),
        Some([.., b'P', b'A', b'R', b'E']) => fail!(Unsupported, "it is encrypted"),
        _ => fail!(Damaged, "not Parquet, or cut short: it does not end in a footer"),
    };
    if length + 8 > size || length > MAX_FOOTER_BYTES {
        fail!(Damaged, "its footer is damaged, or over the limit of {} MiB", MAX_FOOTER_BYTES >> 20);
    }
    match tail.len().checked_sub(length as usize + 8) {
        Some(start) => Ok(tail[start..tail.len() - 8].to_vec()),
        None => file.read(size - 8 - length..size - 8).await,
    }
}

fn size(number: i64) -> Result<u64> {
    match number.try_into() {
        Ok(size) => Ok(size),
        Err(_) => fail!(Damaged, "its footer has the size {number}"),
    }
}

fn column_chunk(column: &ColumnChunkMetaData) -> Result<ColumnChunk> {
    // Some writers give 0 for the offset of a dictionary that does not exist.
    let dictionary = column.dictionary_page_offset().filter(|&start| start > 0).unwrap_or(i64::MAX);
    let start = size(column.data_page_offset().min(dictionary))?;
    Ok(ColumnChunk {
        range: start..start + size(column.compressed_size())?,
        unpacked_bytes: size(column.uncompressed_size())?,
        codec: Codec::of(column.compression_codec())?,
    })
}

fn extent_of_group(
    columns: &[ColumnChunkMetaData],
    leaves: &[Leaf],
    geometry: &GeometryColumns,
) -> Option<Extent> {
    let stated = columns[geometry.leaves[0]].geo_statistics().and_then(|own| own.bounding_box());
    let stated = stated.map(|own| [own.get_xmin(), own.get_xmax(), own.get_ymin(), own.get_ymax()]);
    let edge = |side: usize| {
        let from_statistics = || {
            let at = geometry.bounds?[side];
            // Deprecated statistics may order unsigned numbers as signed ones.
            let own = columns[at].statistics().filter(|own| !own.is_min_max_deprecated())?;
            leaves[at]
                .cell(if side.is_multiple_of(2) { own.min_bytes_opt() } else { own.max_bytes_opt() }?)
                .number()
        };
        stated.map(|edges| edges[side]).or_else(from_statistics).filter(|edge| !edge.is_nan())
    };
    // A box across the antimeridian has its west beyond its east, and counts as unknown.
    Some(Extent::from([edge(0)?, edge(1)?, edge(2)?, edge(3)?])).filter(|extent| !extent.is_empty())
}

impl Table {
    fn leaves_for(&self, fields: &[usize]) -> Vec<usize> {
        self.geometry.leaves.iter().copied().chain(fields.iter().map(|&field| self.fields[field])).collect()
    }

    pub fn decoder(&self, fields: &[usize]) -> Decoder {
        let leaves = self.leaves_for(fields).into_iter().map(|at| self.leaves[at].clone()).collect();
        Decoder { geometry: self.geometry.encoding, leaves }
    }

    pub fn parts<'a>(
        &'a self,
        file: &'a dyn File,
        fields: &[usize],
        near: Option<Rc<ExtentTree>>,
    ) -> LocalBoxStream<'a, Result<Part>> {
        let leaves = self.leaves_for(fields);
        let has_lists = leaves.iter().any(|&at| self.leaves[at].repetition > 0);
        let is_near = move |group: &&RowGroup| {
            near.as_ref().zip(group.extent).is_none_or(|(near, own)| near.meets(&own))
        };
        let cut = move |group: &RowGroup| {
            let chunks: Vec<_> = leaves.iter().map(|&at| (&self.leaves[at], &group.chunks[at])).collect();
            let cutter = Cutter::new(file, &chunks, group.rows, has_lists)?;
            Result::Ok(stream::try_unfold(cutter, async |mut cutter| {
                Ok(cutter.next().await?.map(|part| (part, cutter)))
            }))
        };
        stream::iter(self.groups.iter().filter(is_near).map(cut)).try_flatten().boxed_local()
    }
}
