//! The reader of E57.

use schemars::SchemaGenerator;
use swathe_formats::e57;

use super::{BuiltInFormat, FormatProperties, Storage};

pub const FORMAT: BuiltInFormat = BuiltInFormat {
    names: &["e57"],
    extensions: &[".e57"],
    signatures: &[e57::SIGNATURE],
    properties: FormatProperties { storage: Storage::Binary, may_hold_raster: false, converts_units: false },
    decodings: &[e57::DECODING],
    arguments: Vec::new,
    schema: SchemaGenerator::subschema_for::<e57::E57Args>,
    open: |file, _, _| Box::pin(e57::open(file)),
};
