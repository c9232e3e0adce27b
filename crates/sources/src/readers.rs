//! The formats that can be read, and which of them a file is in.

use futures::future::LocalBoxFuture;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};
use swathe_core::{Arguments, File, Result, deferred};
use swathe_crs::Unit;
use swathe_formats::{Reader, ept, geotiff, hdf5, las, las_reader, text};
use swathe_job::options;

/// Enough for any format's signature.
const HEAD_BYTES: u64 = 16;

type Opening<'a> = LocalBoxFuture<'a, Result<Box<dyn Reader>>>;

/// A built-in format. Its arguments are one struct, whose doc comments become the reference.
pub struct BuiltInFormat {
    /// The name, then its aliases.
    pub names: &'static [&'static str],
    /// Lower-case endings that give a file this format, unless its signature is another's.
    pub extensions: &'static [&'static str],
    signatures: &'static [&'static [u8]],
    arguments: fn() -> Vec<String>,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
    open: for<'a> fn(&'a dyn File, &'a Arguments, Option<Unit>) -> Opening<'a>,
}

macro_rules! formats {
    ($($open:expr, $args:ty, $names:expr, $extensions:expr, $signatures:expr;)+) => {
        &[$(BuiltInFormat {
            names: &$names,
            extensions: &$extensions,
            signatures: &$signatures,
            arguments: options::names::<$args>,
            schema: SchemaGenerator::subschema_for::<$args>,
            open: |file, arguments, xy_unit| Box::pin(async move {
                $open(file, options::parse::<$args>("reader argument", arguments)?, xy_unit).await
            }),
        }),+]
    };
}

/// The built-in formats. The last one takes any file that no other claims.
pub static FORMATS: &[BuiltInFormat] = formats! {
    |file, args, _| ept::open(file, args), ept::EptArgs, ["ept"], ["ept.json"], [];
    |file, args, _| open_geotiff(file, args), geotiff::GeoTiffArgs,
        ["geotiff", "rasterio-point-reader"], [".tif", ".tiff"], [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"];
    open_hdf5, hdf5::Hdf5Args,
        ["hdf5", "netcdf", "bag", "netcdf_reader", "bag-point-reader", "atl03-point-reader"],
        [".h5", ".hdf5", ".he5", ".bag", ".nc", ".nc4"], hdf5::SIGNATURES;
    |file, args, _| las_reader::open(file, args), las::LasArgs,
        ["las", "lidar-point-reader"], [".las", ".laz"], [b"LASF"];
    text::open, text::TextArgs,
        ["text", "xyz", "csv", "xyz-point-reader", "csvreader"], text::EXTENSIONS, [];
};

async fn open_geotiff(file: &dyn File, arguments: geotiff::GeoTiffArgs) -> Result<Box<dyn Reader>> {
    deferred(|| geotiff::open(file, arguments)).await
}

async fn open_hdf5(
    file: &dyn File,
    arguments: hdf5::Hdf5Args,
    xy_unit: Option<Unit>,
) -> Result<Box<dyn Reader>> {
    deferred(|| hdf5::open(file, arguments, xy_unit)).await
}

impl BuiltInFormat {
    /// Detects a file's format, by its signature or else by its extension.
    pub async fn of(file: &dyn File) -> Result<&'static Self> {
        let (head, name) = (file.read(0..file.size().min(HEAD_BYTES)).await?, file.name().to_lowercase());
        let is_signed = |format: &&Self| format.signatures.iter().any(|mark| head.starts_with(mark));
        let is_named = |format: &&Self| format.extensions.iter().any(|ending| name.ends_with(ending));
        let found = FORMATS.iter().find(is_signed).or_else(|| FORMATS.iter().find(is_named));
        Ok(found.unwrap_or(&FORMATS[FORMATS.len() - 1]))
    }

    pub fn open<'a>(
        &self,
        file: &'a dyn File,
        arguments: &'a Arguments,
        xy_unit: Option<Unit>,
    ) -> Opening<'a> {
        (self.open)(file, arguments, xy_unit)
    }

    /// The names of the format's own arguments.
    pub fn arguments(&self) -> Vec<String> {
        (self.arguments)()
    }

    pub fn describe(&self, generator: &mut SchemaGenerator) -> Value {
        json!({ "names": self.names, "extensions": self.extensions, "arguments": (self.schema)(generator) })
    }
}
