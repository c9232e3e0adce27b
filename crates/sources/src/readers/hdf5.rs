//! The reader of HDF5, which NetCDF, BAG and ICESat-2 files are stored in.

use schemars::SchemaGenerator;
use swathe_formats::{RASTER_DECODING, hdf5};
use swathe_job::options;

use super::{BuiltInFormat, FormatProperties, Storage};

pub const FORMAT: BuiltInFormat = BuiltInFormat {
    names: &[
        "hdf5",
        "netcdf",
        "bag",
        "netcdf_reader",
        "bag-point-reader",
        "atl03-point-reader",
        "atl24-point-reader",
        "icesat-atl24",
    ],
    extensions: &[".h5", ".hdf5", ".he5", ".bag", ".nc", ".nc4"],
    signatures: &hdf5::SIGNATURES,
    properties: FormatProperties { storage: Storage::Binary, may_hold_raster: true, converts_units: true },
    decodings: &[hdf5::TABLE_DECODING, hdf5::NODE_DECODING, RASTER_DECODING],
    arguments: options::names::<hdf5::Hdf5Args>,
    schema: SchemaGenerator::subschema_for::<hdf5::Hdf5Args>,
    open: |file, arguments, xy_unit| {
        Box::pin(async move {
            let arguments = options::parse("reader argument", arguments)?;
            hdf5::open(file, arguments, xy_unit).await
        })
    },
};
