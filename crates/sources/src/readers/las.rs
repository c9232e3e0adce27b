//! The reader of LAS, LAZ and COPC.

use schemars::SchemaGenerator;
use swathe_formats::{copc, las::LasArgs, las_reader};
use swathe_job::options;

use super::{BuiltInFormat, FormatProperties, Storage};

pub const FORMAT: BuiltInFormat = BuiltInFormat {
    names: &["las", "lidar-point-reader"],
    extensions: &[".las", ".laz"],
    signatures: &[b"LASF"],
    properties: FormatProperties { storage: Storage::Binary, may_hold_raster: false, converts_units: false },
    decodings: &[las_reader::DECODING, copc::DECODING],
    arguments: options::names::<LasArgs>,
    schema: SchemaGenerator::subschema_for::<LasArgs>,
    open: |file, arguments, _| {
        Box::pin(async move {
            let arguments = options::parse("reader argument", arguments)?;
            las_reader::open(file, arguments).await
        })
    },
};
