//! The reader of CSV, XYZ and other tables of text.

use schemars::SchemaGenerator;
use swathe_formats::text;
use swathe_job::options;

use super::{BuiltInFormat, FormatProperties, Storage};

pub const FORMAT: BuiltInFormat = BuiltInFormat {
    names: &["text", "xyz", "csv", "xyz-point-reader", "csvreader"],
    extensions: &text::EXTENSIONS,
    signatures: &[],
    properties: FormatProperties { storage: Storage::Text, may_hold_raster: false, converts_units: false },
    decodings: &[text::DECODING],
    arguments: options::names::<text::TextArgs>,
    schema: SchemaGenerator::subschema_for::<text::TextArgs>,
    open: |file, arguments, xy_unit| {
        Box::pin(async move {
            let arguments = options::parse("reader argument", arguments)?;
            text::open(file, arguments, xy_unit).await
        })
    },
};
