//! The reader of GDAL's VRT mosaics.

use schemars::SchemaGenerator;
use swathe_core::{Arguments, Entry};
use swathe_formats::{RASTER_DECODING, raster::RasterArgs, vrt};
use swathe_job::options;
use swathe_remote::receipt_path;

use super::{BuiltInFormat, FormatProperties, Storage, member_opener};
use crate::reach::{is_vrt_name, referred};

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
            let mut entry = file.entry().cloned().unwrap_or(Entry { is_given: true, ..Entry::default() });
            // An earlier run may have downloaded it. Of the files that it unpacked, only those named as VRTs have receipts.
            entry.is_foreign |= entry.is_own()
                && (!is_vrt_name(&entry.location)
                    || file.open_other(&receipt_path(&entry.location)).await?.is_some());
            // GDAL looks for other names from the working directory, which only the user's own VRT may reach.
            let resolve = |name: &str, is_beside: bool| match is_beside || !entry.is_own() {
                true => referred(&entry, name),
                false => Ok(name.to_owned()),
            };
            let arguments = options::parse("reader argument", arguments)?;
            vrt::open(file, arguments, &resolve, member_opener(Arguments::new())).await
        })
    },
};
