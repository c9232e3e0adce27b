//! Vector formats, and Parquet.
//!
//! On the driver, a [`Layer`] states its fields and divides the features near some places into [`Part`]s. In a worker,
//! a [`Scan`] turns a part into a [`Batch`] of columns. [`read_features`], [`points`] and [`overlay`] are built on those
//! two.

mod batch;
mod cursor;
mod documents;
mod filter;
mod flatgeobuf;
mod geodatabase;
mod geometry;
mod geopackage;
mod inflating;
mod layer;
pub mod overlay;
mod parquet;
pub mod points;
mod s57;
mod schema;
mod spherical;
mod sql;
mod whole;
mod wkb;
pub mod write;
mod zipped;

pub use self::{
    batch::Batch,
    geodatabase::CATALOG,
    layer::{
        Layer, SIGNATURES, Scan, is_layer_file, is_parquet, is_read_in_parts, is_vector_file, is_zipped,
    },
    schema::{Field, Kind, Part, Schema, Selection, fields_of},
    whole::{collect, read_features},
};
