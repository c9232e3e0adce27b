//! The reader of GeoTIFF.

use schemars::SchemaGenerator;
use swathe_formats::{RASTER_DECODING, geotiff};
use swathe_job::options;

use super::{BuiltInFormat, FormatProperties, Storage};

pub const FORMAT: BuiltInFormat = BuiltInFormat {
    names: &["geotiff", "rasterio-point-reader", "rasterio", "gdal-point-reader"],
    extensions: &[".tif", ".tiff"],
    signatures: &[b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"],
    properties: FormatProperties { storage: Storage::Binary, may_hold_raster: true, converts_units: false },
    decodings: &[RASTER_DECODING],
    arguments: options::names::<geotiff::GeoTiffArgs>,
    schema: SchemaGenerator::subschema_for::<geotiff::GeoTiffArgs>,
    open: |file, arguments, _| {
        Box::pin(async move {
            let arguments = options::parse("reader argument", arguments)?;
            geotiff::open(file, arguments).await
        })
    },
};
