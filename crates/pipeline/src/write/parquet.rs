//! Writing Parquet.

use futures::StreamExt;
use swathe_core::{Host, NumberType, Result};
use swathe_formats::parquet::{Column, Joiner, Table};

use super::{Setting, Writer, relay::compressed};
use crate::{CompressUnit, flow::Flow, work::Encoder};

/// Of a row group before it is compressed: about 180,000 LAS points.
const GROUP_BYTES: usize = 8 << 20;

pub(super) fn writer<'a, H: Host>(setting: Setting<'a, H>, flows: &[Flow]) -> Result<Writer<'a, H::Output>> {
    let Setting { host, columns, heights, mut file, batches } = setting;
    let column = |(name, number): (String, NumberType)| Column {
        is_optional: !flows.iter().all(|flow| flow.has(&name)),
        name,
        number,
    };
    let table = Table { columns: columns.into_iter().map(column).collect() };
    let encoders = flows.iter().map(|flow| Encoder::Rows(table.packer(|name| flow.has(name)))).collect();
    let crs = flows[0].crs();
    let metadata = [
        ("crs", crs.and_then(|crs| crs.with_heights(&heights).wkt())),
        ("epsg", crs.and_then(|crs| Some(crs.epsg()?.to_string()))),
        ("z_unit", heights.unit.map(|unit| unit.name)),
    ];
    let mut joiner =
        Joiner::new(&table, metadata.into_iter().filter_map(|(key, value)| Some((key, value?))))?;
    let finished = Box::pin(async move {
        let group_bytes = GROUP_BYTES.next_multiple_of(table.row_length());
        let mut groups =
            compressed(host, CompressUnit::Parquet(table), group_bytes, batches.map(|batch| batch.bytes));
        while let Some(group) = groups.next().await {
            file.append(&joiner.join(group?)?).await?;
        }
        file.append(&joiner.finish()?).await?;
        Ok(file)
    });
    Ok(Writer { format: "Parquet", encoders, finished })
}
