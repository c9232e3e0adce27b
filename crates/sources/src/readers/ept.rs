//! The reader of Entwine Point Tiles.

use schemars::SchemaGenerator;
use swathe_formats::ept;
use swathe_job::options;

use super::{BuiltInFormat, FormatProperties, Storage};

pub const FORMAT: BuiltInFormat = BuiltInFormat {
    names: &["ept"],
    extensions: &["ept.json"],
    signatures: &[],
    properties: FormatProperties {
        storage: Storage::TileFolders,
        may_hold_raster: false,
        converts_units: false,
    },
    decodings: &[ept::DECODING],
    arguments: options::names::<ept::EptArgs>,
    schema: SchemaGenerator::subschema_for::<ept::EptArgs>,
    open: |file, arguments, _| {
        Box::pin(async move {
            let arguments = options::parse("reader argument", arguments)?;
            ept::open(file, arguments).await
        })
    },
};
