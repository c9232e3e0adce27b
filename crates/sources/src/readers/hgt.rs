//! The reader of SRTM's `.hgt` tiles.

use schemars::SchemaGenerator;
use swathe_formats::{RASTER_DECODING, raster::RasterArgs, row_grid};
use swathe_job::options;

use super::{BuiltInFormat, FormatProperties, Storage};

pub const FORMAT: BuiltInFormat = BuiltInFormat {
    names: &["hgt"],
    extensions: &[".hgt", ".hgt.gz"],
    signatures: &[],
    properties: FormatProperties { storage: Storage::Binary, may_hold_raster: true, converts_units: false },
    decodings: &[RASTER_DECODING],
    arguments: options::names::<RasterArgs>,
    schema: SchemaGenerator::subschema_for::<RasterArgs>,
    open: |file, arguments, _| {
        Box::pin(async move { row_grid::open_hgt(file, &options::parse("reader argument", arguments)?) })
    },
};
