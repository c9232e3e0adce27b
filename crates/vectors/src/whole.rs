//! A layer's features in memory, for use as zones, clips and regions.

use std::rc::Rc;

use futures::TryStreamExt;
use serde_json::Value;
use swathe_core::{ExtentTree, File, Result, deferred, fail};
use swathe_formats::features::{Feature, Features};

use crate::{
    batch::Cell,
    documents::held_bytes,
    layer::{Layer, Storage},
    schema::{Kind, Selection},
};

/// Reads the features that `selection` chooses. `limit` is on the bytes of a format that is parsed whole, and on the
/// memory that the chosen features of any other take.
///
/// Under a filter, a feature with no id takes its position in the file as one, so that the filter changes no label.
pub async fn read_features(file: &dyn File, selection: &Selection, limit: u64) -> Result<Features> {
    deferred(async || {
        let mut all = read(file, selection, limit).await?;
        if let Some(filter) = selection.filter.as_ref().filter(|_| all.features.is_empty()) {
            fail!(NoData, "no feature passes the filter `{filter:.80}`");
        }
        all.features.shrink_to_fit();
        Ok(all)
    })
    .await
}

async fn read(file: &dyn File, selection: &Selection, limit: u64) -> Result<Features> {
    let mut layer = Layer::open_unlisted(file, selection, limit).await?;
    if selection.filter.is_some() {
        layer.list_fields(selection)?;
    }
    let Layer { schema, storage: Storage::Document(document), filter, .. } = layer else {
        return collect(&layer, file, None, limit).await;
    };
    let (mut all, mut position) = (document.into_features()?, 0);
    all.features.retain_mut(|feature| {
        (feature.raised, position) = (Vec::new(), position + 1);
        let Some(filter) = &filter else { return true };
        if feature.id.is_null() {
            feature.id = (position - 1).into();
        }
        filter.passes(&|place| {
            let field = &schema.fields[place];
            match feature.properties.get(&field.name).map_or(Cell::Null, Cell::of_json) {
                cell if field.kind == Kind::Text => cell.into_text().map_or(Cell::Null, Cell::Text),
                cell => cell,
            }
        })
    });
    Ok(all)
}

/// Reads the features of an open layer whose boxes meet any of `near`, and perhaps others. They may take `limit` bytes.
pub async fn collect(
    layer: &Layer,
    file: &dyn File,
    near: Option<Rc<ExtentTree>>,
    limit: u64,
) -> Result<Features> {
    let scan = layer.scan((0..layer.schema.fields.len()).collect(), false);
    let (mut parts, mut features) = (layer.parts(file, &scan, near), Vec::new());
    let (mut first, mut held) = (0, 0);
    let check = |bytes: u64| {
        if bytes > limit {
            fail!(TooLarge, "its features take over {} MiB; choose some with a filter", limit >> 20);
        }
        Ok(())
    };
    while let Some(part) = parts.try_next().await? {
        check(part.memory / 4)?;
        let batch = scan.decode_shapes(&part.detail, part.bytes)?;
        for row in batch.rows() {
            let position = layer.filter.as_ref().map(|_| first + row as i64);
            let values = batch.columns.iter().map(|column| column.json(row));
            let feature = Feature {
                id: Value::from(batch.ids.get(row).copied().or(position)),
                properties: scan.fields.iter().map(|field| field.name.clone()).zip(values).collect(),
                ..batch.geometries.to_feature(row)
            };
            held += held_bytes(&feature);
            check(held)?;
            features.push(feature);
        }
        first += batch.geometries.count() as i64;
    }
    Ok(Features { features, crs: layer.schema.crs.clone() })
}
