//! The reader of GDAL's VRT mosaics.

use schemars::SchemaGenerator;
use swathe_core::{Arguments, Entry, File, Result, deferred, fail};
use swathe_formats::{RASTER_DECODING, Reader, raster::RasterArgs, vrt};
use swathe_job::options;

use super::{BuiltInFormat, FormatProperties, Storage};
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
        Box::pin(deferred(async || {
            let alone = Entry { is_given: true, ..Entry::default() };
            let resolve = |name: &str| referred(file.entry().unwrap_or(&alone), name);
            let arguments = options::parse("reader argument", arguments)?;
            vrt::open(file, arguments, &resolve, |source| Box::pin(open_source(source))).await
        }))
    },
};

async fn open_source(file: &dyn File) -> Result<Box<dyn Reader>> {
    let format = BuiltInFormat::of(file).await?;
    if format.properties.storage == Storage::Mosaic || !format.properties.may_hold_raster {
        fail!(
            Unsupported,
            "a VRT's sources may be GeoTIFF, NetCDF, BAG, ASCII grids or .hgt, and no other VRT; run \
             `gdal_translate IN out.tif`"
        );
    }
    format.open(file, &Arguments::new(), None).await
}
