//! The reader of vector formats and of Parquet.

use schemars::SchemaGenerator;
use swathe_job::options;
use swathe_vectors::points::{self, VectorArgs};

use super::{BuiltInFormat, FormatProperties, Storage};

pub const NAME: &str = "vector";

/// A delivery's folder often has outlines and indexes beside its data, so only Parquet, charts and
/// geodatabases are listed. Other vector files are read when they are named.
pub const FORMAT: BuiltInFormat = BuiltInFormat {
    names: &[NAME, "parquet", "pyogrio-point-reader"],
    extensions: &[".parquet", ".pq", ".geoparquet", ".000", swathe_vectors::CATALOG],
    signatures: &swathe_vectors::SIGNATURES,
    properties: FormatProperties { storage: Storage::Binary, may_hold_raster: false, converts_units: false },
    decodings: &[points::DECODING],
    arguments: options::names::<VectorArgs>,
    schema: SchemaGenerator::subschema_for::<VectorArgs>,
    open: |file, arguments, _| {
        Box::pin(async move {
            let arguments = options::parse("reader argument", arguments)?;
            points::open(file, arguments).await
        })
    },
};
