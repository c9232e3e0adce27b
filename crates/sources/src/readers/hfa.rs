//! The reader of Erdas Imagine rasters.

use schemars::SchemaGenerator;
use swathe_formats::{RASTER_DECODING, hfa, raster::RasterArgs};
use swathe_job::options;

use super::{BuiltInFormat, FormatProperties, Storage};

pub const FORMAT: BuiltInFormat = BuiltInFormat {
    names: &["hfa"],
    extensions: &[".img"],
    signatures: &[hfa::SIGNATURE],
    properties: FormatProperties { storage: Storage::Binary, may_hold_raster: true, converts_units: false },
    decodings: &[RASTER_DECODING],
    arguments: options::names::<RasterArgs>,
    schema: SchemaGenerator::subschema_for::<RasterArgs>,
    open: |file, arguments, _| {
        Box::pin(async move { hfa::open(file, options::parse("reader argument", arguments)?).await })
    },
};
