//! The reader of MB-System's format 71.

use schemars::SchemaGenerator;
use swathe_formats::fbt::{self, FbtArgs};
use swathe_job::options;

use super::{BuiltInFormat, FormatProperties, Storage};

pub const FORMAT: BuiltInFormat = BuiltInFormat {
    names: &["fbt", "mbs", "multibeam-point-reader"],
    extensions: &[".fbt", ".mb71"],
    // Its records have labels of two letters, which many texts begin with.
    signatures: &[],
    properties: FormatProperties { storage: Storage::Binary, may_hold_raster: false, converts_units: false },
    decodings: &[fbt::DECODING],
    arguments: options::names::<FbtArgs>,
    schema: SchemaGenerator::subschema_for::<FbtArgs>,
    open: |file, arguments, _| {
        Box::pin(async move { fbt::open(file, options::parse("reader argument", arguments)?).await })
    },
};
