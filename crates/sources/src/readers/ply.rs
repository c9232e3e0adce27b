//! The reader of PLY.

use schemars::SchemaGenerator;
use swathe_formats::ply;

use super::{BuiltInFormat, FormatProperties, Storage};

pub const FORMAT: BuiltInFormat = BuiltInFormat {
    names: &["ply"],
    extensions: &[".ply"],
    signatures: &[b"ply\nformat "],
    properties: FormatProperties { storage: Storage::Binary, may_hold_raster: false, converts_units: false },
    decodings: &[ply::DECODING],
    arguments: Vec::new,
    schema: SchemaGenerator::subschema_for::<ply::PlyArgs>,
    open: |file, _, _| Box::pin(ply::open(file)),
};
