//! A table of named places, one to a row.

use serde_json::{Number, Value};
use swathe_core::{Error, ErrorCode, Result, fail};

use super::{
    MAX_LINE_BYTES, TextArgs,
    dialect::Dialect,
    fields::{Delimiter, Record, count_line_ends, unescaped},
    layout::{TableContext, TableLayout},
    names,
    number::is_absent,
    sample::{ColumnContent, Sample},
    units,
};
use crate::features::{Feature, Features, decode_text};

/// How much is read to learn the layout.
const HEAD_BYTES: usize = MAX_LINE_BYTES / 8;

impl Features {
    /// Reads sites from a table whose header names its coordinates, and perhaps an `id` and a `radius`.
    pub fn from_sites(bytes: &[u8]) -> Result<Self> {
        let text = decode_text(bytes).into_bytes();
        let layout = layout(&text)?;
        let (names, dialect) = (&layout.table.header.names, &layout.dialect);
        let (id, radius) = (names::position(names, "id"), names::exactly(names, &["radius"]));
        let metres =
            radius.and_then(|at| units::length(&layout.table.full_name(at))).map_or(1.0, |unit| unit.metres);
        let feature = |record: &Record, is_row: Result<bool>, line: u64| {
            let cell = |at: usize| {
                let field = record.field(at);
                let plain = dialect
                    .notation
                    .respelled(field)
                    .filter(|_| layout.table.holds(at, ColumnContent::Numbers));
                typed(&String::from_utf8_lossy(&plain.map_or_else(|| unescaped(field), Into::into)))
            };
            let length = |at: usize| {
                dialect
                    .notation
                    .parse(record.field(at))
                    .map_or_else(|| cell(at), |size| (size * metres).into())
            };
            let site = is_row
                .and_then(|_| place(dialect, record, names.len()))
                .map(|place| place.map(Feature::at).unwrap_or_default());
            let faulty = |fault: Error| Feature {
                fault: Some(format!("line {line}: {}", fault.message)),
                ..Feature::default()
            };
            Feature {
                id: id.map(cell).into(),
                radius: radius.map(length).into(),
                properties: names.iter().cloned().zip((0..record.fields.len()).map(cell)).collect(),
                ..site.unwrap_or_else(faulty)
            }
        };
        let (mut features, mut at, mut record) = (Vec::new(), layout.first.byte as usize, Record::default());
        let mut line = layout.first.line + 1;
        while at < text.len() {
            let start = at;
            match dialect.next_row(&text, &mut at, &mut record) {
                Ok(false) => {}
                is_row => features.push(feature(&record, is_row, line)),
            }
            line += count_line_ends(&text[start..at.min(text.len())]);
        }
        let is_projected = layout.sampled().iter().any(|[x, _]| x.abs() > 360.0);
        let is_named = names::is_one_of(layout.table.name(dialect.axes[0].at), names::LONGITUDE);
        let is_in_degrees = is_named || (layout.coordinates.is_called_degrees && !is_projected);
        Ok(Self { features, crs: is_in_degrees.then(|| "EPSG:4326".to_owned()) })
    }
}

/// Finds the table's layout. Sites take no reader arguments, so remedies are removed from the errors.
fn layout(text: &[u8]) -> Result<TableLayout<'_>> {
    let (args, is_whole) = (&TextArgs { ragged: true, ..TextArgs::default() }, text.len() <= HEAD_BYTES);
    let sample = Sample::new(&text[..text.len().min(HEAD_BYTES)], is_whole, args, 2)?;
    let unnamed = || {
        ErrorCode::Damaged
            .error("its header must name one pair of coordinates, such as longitude and latitude")
    };
    match TableLayout::find(sample, &TableContext { args, is_whole, has_counts: false, crs_unit: None }) {
        Ok(layout) if names::has_x_and_y(&layout.table.header.names) => Ok(layout),
        Err(error) if error.code == ErrorCode::TooLarge => Err(error),
        Err(error) if error.code == ErrorCode::InvalidArgument => Err(unnamed().within(error.message)),
        _ => Err(unnamed()),
    }
}

/// A row's position, or None if both its coordinates are empty.
fn place(dialect: &Dialect, record: &Record, names: usize) -> Result<Option<[f64; 2]>> {
    if record.filled() > names && dialect.delimiter != Delimiter::BLANKS {
        fail!(Damaged, "its row has more fields than the header");
    }
    if dialect.axes[..2].iter().all(|axis| record.fields.get(axis.at).is_some_and(|field| is_absent(field))) {
        return Ok(None);
    }
    let along = |axis: usize| Ok(dialect.axes[axis].scaling.apply(dialect.coordinate(record, axis)?));
    Ok(Some([along(0)?, along(1)?]))
}

/// A cell as JSON. It is a number only if it would be written back unchanged, so that `007` stays text.
pub fn typed(cell: &str) -> Value {
    match cell.parse::<Number>() {
        Ok(number) if number.to_string() == cell => number.into(),
        _ => Some(cell).filter(|cell| !cell.is_empty()).into(),
    }
}
