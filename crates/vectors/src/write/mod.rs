//! Writing features one by one, as GeoPackage, FlatGeobuf or GeoParquet. No format gets a spatial index, since building
//! one would hold every feature.

mod flatgeobuf;
mod geopackage;
mod layout;
mod parquet;
mod sqlite;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use swathe_core::{Output, Result, paths};
use swathe_crs::{Crs, Heights};

pub use self::layout::Shape;
use self::layout::{Encoder, Layout, Totals};
use crate::schema::{Field, check_fields};

const WRITE_BYTES: usize = 1 << 20;

/// A format that features are written in.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Format {
    /// One layer, named for the file.
    GeoPackage,
    /// With no index.
    FlatGeobuf,
    /// Version 1.1, with a column of boxes.
    GeoParquet,
    /// The attributes alone.
    Parquet,
}

/// A file being written.
pub struct Writer {
    encoder: Box<dyn Encoder>,
    totals: Totals,
    unwritten: Vec<u8>,
    length: u64,
}

impl Format {
    /// The format of features that a name's extension stands for, if any.
    pub fn of(name: &str) -> Option<Self> {
        match &*paths::extension(name) {
            "gpkg" => Some(Self::GeoPackage),
            "fgb" => Some(Self::FlatGeobuf),
            "parquet" | "geoparquet" => Some(Self::GeoParquet),
            _ => None,
        }
    }
}

impl Writer {
    /// `name` is the file's. A field of numbers is written as `i64` or `f64`.
    pub fn new(format: Format, name: &str, fields: Vec<Field>, crs: Option<&Crs>) -> Result<Self> {
        check_fields(fields.len())?;
        let name = paths::split(name).1;
        let layout = Layout {
            name: name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned(),
            crs: crs.map(|crs| crs.with_heights(&Heights::default())),
            fields,
        };
        let mut unwritten = Vec::new();
        let encoder: Box<dyn Encoder> = match format {
            Format::GeoPackage => Box::new(geopackage::Table::new(layout, &mut unwritten)?),
            Format::FlatGeobuf => Box::new(flatgeobuf::Table::new(layout, &mut unwritten)),
            Format::GeoParquet => Box::new(parquet::Table::new(layout, true)?),
            Format::Parquet => Box::new(parquet::Table::new(layout, false)?),
        };
        Ok(Self { encoder, totals: Totals::default(), unwritten, length: 0 })
    }

    /// Adds a feature, with a value for each field. In a field of text, other values are written as JSON.
    pub async fn add(&mut self, file: &mut impl Output, shape: Shape<'_>, values: &[Value]) -> Result<()> {
        self.encode(shape, values)?;
        if self.unwritten.len() >= WRITE_BYTES {
            file.write(self.length, &self.unwritten).await?;
            self.length += self.unwritten.len() as u64;
            self.unwritten.clear();
        }
        Ok(())
    }

    fn encode(&mut self, shape: Shape, values: &[Value]) -> Result<()> {
        self.totals.add(shape);
        self.encoder.add(shape, values, &mut self.unwritten)
    }

    /// Writes the rest of the file, which is yet to be committed. Returns its length.
    pub async fn finish(mut self, file: &mut impl Output) -> Result<u64> {
        let head = self.encoder.finish(&self.totals, &mut self.unwritten)?;
        file.write(self.length, &self.unwritten).await?;
        if !head.is_empty() {
            file.write(0, &head).await?;
        }
        Ok(self.length + self.unwritten.len() as u64)
    }

    /// A whole file of features, for a caller that holds them all anyway.
    pub fn whole<'a>(mut self, features: impl Iterator<Item = (Shape<'a>, Vec<Value>)>) -> Result<Vec<u8>> {
        for (shape, values) in features {
            self.encode(shape, &values)?;
        }
        let head = self.encoder.finish(&self.totals, &mut self.unwritten)?;
        self.unwritten[..head.len()].copy_from_slice(&head);
        Ok(self.unwritten)
    }
}
