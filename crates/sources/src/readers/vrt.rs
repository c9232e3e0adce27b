//! The reader of GDAL's VRT mosaics.

use schemars::SchemaGenerator;
use swathe_core::{Arguments, Entry};
use swathe_formats::{RASTER_DECODING, raster::RasterArgs, vrt};
use swathe_job::options;

use super::{BuiltInFormat, FormatProperties, Storage, member_opener};
use crate::reach::referred;

pub const FORMAT: BuiltInFormat = BuiltInFormat {
    names: &["vrt"],
    extensions: &[".vrt"],
    signatures: &[b"<vrtdataset"],
    properties: FormatProperties { storage: Storage::Mosaic, may_hold_raster: true, converts_units: false },
    decodings: &[RASTER_DECODING],
    arguments: options::names::<RasterArgs>,
    schema: SchemaGenerator::subschema_for::<RasterArgs>,
    open: |file, arguments, _| {
        Box::pin(async move {
            let alone = Entry { is_given: true, ..Entry::default() };
            let entry = file.entry().unwrap_or(&alone);
            // GDAL looks for other names from the working directory, which only the user's own VRT may reach.
            let resolve = |name: &str, is_beside: bool| match is_beside || !entry.is_own() {
                true => referred(entry, name),
                false => Ok(name.to_owned()),
            };
            let arguments = options::parse("reader argument", arguments)?;
            vrt::open(file, arguments, &resolve, member_opener(Arguments::new())).await
        })
    },
};
