//! The reader of Entwine Point Tiles.

use schemars::SchemaGenerator;
use swathe_formats::ept;
use swathe_job::options;

use super::BuiltInFormat;

pub const FORMAT: BuiltInFormat = BuiltInFormat {
    names: &["ept"],
    extensions: &["ept.json"],
    signatures: &[],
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
