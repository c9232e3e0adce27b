//! FlatGeobuf's header and its packed R-tree. See <https://flatgeobuf.org>.
//!
//! The `flatgeobuf` crate verifies and reads the tables. Its own search of the index takes one box and waits for each
//! node, so the search is here.

mod decode;

use std::{ops::Range, rc::Rc};

use ::flatgeobuf::{Crs, size_prefixed_root_as_header};
use futures::{
    StreamExt, TryStreamExt,
    stream::{self, LocalBoxStream},
};
use swathe_core::{Extent, ExtentTree, File, Grouped, Result, fail};

pub use self::decode::Decoder;
use self::decode::{COLUMN_TYPES, damaged};
use crate::{
    cursor::Cursor,
    schema::{
        Field, MOST_OF_INDEX, PART_BYTES, Part, Schema, Selection, check_fields, check_record, extent_of,
        stated_crs,
    },
};

/// The last byte of the whole signature is a patch version, which may be anything.
pub const SIGNATURE: &[u8] = b"fgb\x03fgb";
const MAX_HEADER_BYTES: usize = 16 << 20;
/// West, south, east, north, and the offset of a feature or the number of a first child.
const NODE_BYTES: u64 = 40;
/// How many groups of nodes are read together.
const GROUPS_AT_ONCE: usize = 256;

pub struct Table {
    /// The number of features, or 0 if it is not stated.
    count: u64,
    index_start: u64,
    /// The nodes of each level of the index, from the root down. Empty if there is no index.
    levels: Vec<Range<u64>>,
    fan_out: u64,
    features: Range<u64>,
    pub decoder: Decoder,
}

pub async fn open(file: &dyn File, selection: &Selection) -> Result<(Schema, Table)> {
    let head = file.read(0..file.size().min(12)).await?;
    if !head.starts_with(SIGNATURE) {
        fail!(Damaged, "not a FlatGeobuf of version 3");
    }
    let length = Cursor::at(&head, 8)?.length()?;
    if length > MAX_HEADER_BYTES {
        fail!(TooLarge, "its header is damaged, or over the limit of {} MiB", MAX_HEADER_BYTES >> 20);
    }
    let index_start = 12 + length as u64;
    let bytes = file.read(8..index_start).await?;
    let header = size_prefixed_root_as_header(&bytes).map_err(|cause| damaged("its header", &cause))?;
    selection.check_only_layer(file.name(), header.name().unwrap_or_default())?;
    let (mut fields, mut places, mut types) = (Vec::new(), Vec::new(), Vec::new());
    let columns = header.columns().unwrap_or_default();
    check_fields(columns.len())?;
    if columns.iter().map(|column| column.name().len() as u64).sum::<u64>() > length as u64 {
        fail!(Damaged, "the names of its columns overlap");
    }
    for (place, column) in columns.iter().enumerate() {
        types.push(column.type_().0);
        if let Some(&kind) = COLUMN_TYPES.get(usize::from(column.type_().0)) {
            fields.push(Field::new(column.name(), kind));
            places.push(place);
        }
    }
    let (count, fan_out) = (header.features_count(), header.index_node_size().into());
    if count > file.size() || fan_out == 1 {
        fail!(Damaged, "its header claims {} features, in nodes of {fan_out}", Grouped(count));
    }
    let levels = if fan_out == 0 || count == 0 { Vec::new() } else { levels(count, fan_out) };
    let start = index_start + NODE_BYTES * levels.last().map_or(0, |leaves| leaves.end);
    if start > file.size() {
        fail!(Damaged, "cut short within its index");
    }
    let schema = Schema {
        format: "FlatGeobuf",
        crs: header.crs().and_then(crs_of),
        fields,
        count: (count > 0).then_some(count),
        extent: extent_of(&header.envelope().into_iter().flatten().collect::<Vec<_>>()),
        has_heights: Some(header.has_z()),
        ..Schema::default()
    };
    let decoder = Decoder { geometry_type: header.geometry_type().0, types, fields: places };
    Ok((schema, Table { count, index_start, levels, fan_out, features: start..file.size(), decoder }))
}

fn crs_of(crs: Crs) -> Option<String> {
    let is_epsg =
        crs.code() > 0 && crs.org().is_none_or(|org| org.is_empty() || org.eq_ignore_ascii_case("EPSG"));
    stated_crs(is_epsg.then(|| crs.code().to_string()), crs.wkt().map(String::from))
}

/// The index always has a root above its leaves, even for one feature.
fn levels(count: u64, fan_out: u64) -> Vec<Range<u64>> {
    let mut sizes = vec![count, count.div_ceil(fan_out)];
    while let Some(&size @ 2..) = sizes.last() {
        sizes.push(size.div_ceil(fan_out));
    }
    sizes.iter().rev().scan(0, |end, size| Some(std::mem::replace(end, *end + size)..*end)).collect()
}

impl Table {
    pub fn parts<'a>(
        &'a self,
        file: &'a dyn File,
        near: Option<Rc<ExtentTree>>,
    ) -> LocalBoxStream<'a, Result<Part>> {
        let begin = async move {
            let found = match near.as_ref().filter(|_| !self.levels.is_empty()) {
                Some(near) => self.search(file, near).await?,
                None => None,
            };
            let Some(ranges) = found else { return Result::Ok(self.scan(file)) };
            let next = move |first: usize| {
                let (mut own, mut bytes) = (Vec::new(), 0);
                while let Some(range) = ranges.get(first + own.len()).filter(|_| bytes < PART_BYTES as u64) {
                    // Small gaps between features are read too, so each range counts for more than its length.
                    bytes += range.end - range.start + (4 << 10);
                    own.push(range.clone());
                }
                async move {
                    if own.is_empty() {
                        return Ok(None);
                    }
                    Ok(Some((Part::plain(file.gather(&own).await?), first + own.len())))
                }
            };
            Ok(stream::try_unfold(0, next).boxed_local())
        };
        stream::once(begin).try_flatten().boxed_local()
    }

    /// Every feature, cut into parts between features.
    fn scan<'a>(&'a self, file: &'a dyn File) -> LocalBoxStream<'a, Result<Part>> {
        let start = (file.blocks(self.features.clone()), Vec::new(), 0);
        let next = move |(mut blocks, mut bytes, mut count): (_, Vec<u8>, u64)| async move {
            while let Some(block) = TryStreamExt::try_next(&mut blocks).await? {
                bytes.extend::<Vec<u8>>(block);
                let mut end = 0;
                while let Ok(length) = Cursor(&bytes[end..]).length()
                    && 4 + check_record(length as u64)? <= bytes.len() - end
                {
                    (end, count) = (end + 4 + length, count + 1);
                }
                if end > 0 {
                    let rest = bytes.split_off(end);
                    return Ok(Some((Part::plain(bytes), (blocks, rest, count))));
                }
            }
            if !bytes.is_empty() {
                fail!(Damaged, "cut short within a feature");
            }
            if self.count > 0 && count != self.count {
                fail!(
                    Damaged,
                    "its header claims {} features, but it holds {}",
                    Grouped(self.count),
                    Grouped(count)
                );
            }
            Ok(None)
        };
        stream::try_unfold(start, next).boxed_local()
    }

    /// The bytes of the features whose boxes meet any of `near`, in order. None if that is most of them.
    async fn search(&self, file: &dyn File, near: &ExtentTree) -> Result<Option<Vec<Range<u64>>>> {
        // The nodes that met `near` on the level above, counted from that level's start.
        let (mut parents, mut ranges) = (vec![0], Vec::<Range<u64>>::new());
        for (depth, level) in self.levels.iter().enumerate() {
            let (size, is_leaves) = (level.end - level.start, depth + 1 == self.levels.len());
            if is_leaves && parents.len() as f64 > MOST_OF_INDEX * size.div_ceil(self.fan_out) as f64 {
                return Ok(None);
            }
            let mut met = Vec::new();
            for parents in parents.chunks(GROUPS_AT_ONCE) {
                // A feature ends where the next begins, so one more node is read.
                let group = |parent: &u64| parent * self.fan_out..size.min((parent + 1) * self.fan_out + 1);
                let at = |node: u64| self.index_start + (level.start + node) * NODE_BYTES;
                let spans: Vec<_> = parents.iter().map(group).map(|own| at(own.start)..at(own.end)).collect();
                let bytes = file.gather(&spans).await?;
                let mut rest = Cursor(&bytes);
                for group in parents.iter().map(group) {
                    let numbers = rest.items(group.clone().count(), NODE_BYTES as usize)?.as_chunks::<8>().0;
                    let nodes = numbers.as_chunks::<5>().0;
                    for (index, node) in nodes.iter().enumerate().take(self.fan_out as usize) {
                        if !near.meets(&Extent::from([0, 2, 1, 3].map(|edge| f64::from_le_bytes(node[edge]))))
                        {
                            continue;
                        }
                        if !is_leaves {
                            met.push(group.start + index as u64);
                            continue;
                        }
                        let start = |node: &[[u8; 8]; 5]| {
                            self.features.start.saturating_add(u64::from_le_bytes(node[4]))
                        };
                        let own = start(node)..nodes.get(index + 1).map_or(self.features.end, start);
                        match ranges.last_mut() {
                            // An index whose leaves are not in the order of the features does not give their lengths.
                            last if own.is_empty()
                                || last.as_ref().is_some_and(|last| last.end > own.start) =>
                            {
                                return Ok(None);
                            }
                            Some(last)
                                if last.end == own.start && own.end - last.start < PART_BYTES as u64 =>
                            {
                                last.end = own.end;
                            }
                            _ => ranges.push(check_record(own.end - own.start).map(|_| own)?),
                        }
                    }
                }
            }
            parents = met;
        }
        Ok(Some(ranges))
    }
}
