//! CSV and XYZ, plain or gzipped.
//!
//! The start of a file settles its delimiter, header and columns. The driver then cuts the text at line ends,
//! counting lines as it goes, and workers parse the pieces.

mod angle;
mod args;
mod columns;
mod coordinates;
mod decode;
mod degrees;
mod dialect;
mod fields;
mod foreign;
mod header;
mod layout;
mod markers;
mod misfit;
#[allow(missing_docs, reason = "only Parquet's reader shares it")]
pub mod names;
mod notes;
mod number;
mod pieces;
mod quick;
mod reader;
mod sample;
mod sites;
mod spelled;
mod table;
mod units;
mod unnamed;
mod unpack;
mod words;

pub use args::TextArgs;
pub use decode::Decoder;
pub use reader::{DECODING, open};
pub use sites::typed;

/// The endings of text files, in lower case.
pub const EXTENSIONS: [&str; 14] = [
    ".csv", ".csv.gz", ".dat", ".dat.gz", ".pts", ".pts.gz", ".tsv", ".tsv.gz", ".txt", ".txt.gz", ".xyz",
    ".xyz.gz", ".xyzi", ".xyzi.gz",
];

const MAX_LINE_BYTES: usize = 1 << 20;

fn too_long(line: u64) -> swathe_core::Error {
    swathe_core::ErrorCode::TooLarge.error(format!("line {line} is longer than the limit of 1 MiB"))
}
