//! The reader of ESRI and GRASS ASCII grids.

use schemars::SchemaGenerator;
use swathe_formats::{RASTER_DECODING, raster::RasterArgs, row_grid};
use swathe_job::options;

use super::{BuiltInFormat, FormatProperties, Storage};

pub const FORMAT: BuiltInFormat = BuiltInFormat {
    names: &["ascii-grid", "esriascii"],
    // An `.asc` is as often a table of points, so only its header tells.
    extensions: &[],
    signatures: &row_grid::ASCII_SIGNATURES,
    properties: FormatProperties { storage: Storage::Binary, may_hold_raster: true, converts_units: false },
    decodings: &[RASTER_DECODING],
    arguments: options::names::<RasterArgs>,
    schema: SchemaGenerator::subschema_for::<RasterArgs>,
    open: |file, arguments, _| {
        Box::pin(
            async move { row_grid::open_ascii(file, options::parse("reader argument", arguments)?).await },
        )
    },
};
