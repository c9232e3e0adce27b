//! Writing Parquet.

use futures::StreamExt;
use swathe_core::{Host, NumberType};
use swathe_engine::pipeline::Pipeline;
use swathe_formats::{
    parquet::{Column, Group, Joiner, Table},
    texts::Holds,
};

use super::{
    FillFile, Setting, Writer,
    blocks::compressed,
    columns::spelled,
    encode::{CompressUnit, Encoder},
};

/// The size of a row group before compression: about 180,000 LAS points.
const GROUP_BYTES: usize = 8 << 20;

pub(super) fn writer<'a, H: Host>(setting: Setting<'a, H>, pipelines: &[Pipeline]) -> Writer<'a, H::Output> {
    let Setting { host, columns, heights } = setting;
    let column = |(name, number): (String, NumberType)| {
        let is_text = pipelines.iter().any(|pipeline| spelled(pipeline, &name) == Some(Holds::Labels));
        let is_optional = is_text || !pipelines.iter().all(|pipeline| pipeline.has(&name));
        Column { name, number: Some(number).filter(|_| !is_text), is_optional }
    };
    let table = Table { columns: columns.into_iter().map(column).collect() };
    let has_text = table.texts().next().is_some();
    let encoder = |pipeline: &Pipeline| {
        let packer = table.packer(|name| pipeline.has(name));
        if !has_text {
            return Encoder::Rows(packer);
        }
        let (spelled, mut printed): (Vec<_>, Vec<_>) =
            table.texts().cloned().partition(|name| spelled(pipeline, name).is_some());
        printed.retain(|name| pipeline.has(name));
        Encoder::Group(Group { table: table.clone(), packer, spelled, printed })
    };
    let encoders = pipelines.iter().map(encoder).collect();
    let crs = pipelines[0].crs();
    let metadata = [
        ("crs", crs.and_then(|crs| crs.with_heights(&heights).wkt())),
        ("epsg", crs.and_then(|crs| Some(crs.epsg()?.to_string()))),
        ("z_unit", heights.unit.map(|unit| unit.name)),
    ];
    let fill: FillFile<_> = Box::new(move |mut file, batches| {
        let (table, metadata) = (table.clone(), metadata.clone());
        Box::pin(async move {
            let mut joiner =
                Joiner::new(&table, metadata.into_iter().filter_map(|(key, value)| Some((key, value?))))?;
            let mut groups = if has_text {
                batches.map(|batch| Ok(batch.bytes)).left_stream()
            } else {
                let group_bytes = GROUP_BYTES.next_multiple_of(table.row_length());
                let groups = compressed(host, CompressUnit::Parquet(table), group_bytes, batches);
                groups.map(|group| group.map(|(_, bytes)| bytes)).right_stream()
            };
            while let Some(group) = groups.next().await {
                file.append(&joiner.join(group?)?).await?;
            }
            file.append(&joiner.finish()?).await?;
            Ok(file)
        })
    });
    Writer { format: "Parquet", encoders, plane: None, fill }
}
