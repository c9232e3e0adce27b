//! Rows of named values, as CSV for a spreadsheet.

use serde_json::Value;
use swathe_core::Arguments;

use crate::delimited::{header, text_field};

/// Formats rows as CSV, with the columns in the order that they are first met.
pub fn csv(rows: &[Arguments]) -> String {
    let columns: Arguments =
        rows.iter().flat_map(Arguments::keys).map(|name| (name.clone(), Value::Null)).collect();
    let lines =
        rows.iter().map(|row| csv_line(columns.keys().map(|name| row.get(name).unwrap_or(&Value::Null))));
    std::iter::once(header(columns.keys().map(String::as_str), b',')).chain(lines).collect()
}

/// Formats one CSV line. Text is escaped so that it cannot act as a formula. Lists and mappings are written as JSON.
pub fn csv_line<'a>(values: impl Iterator<Item = &'a Value>) -> String {
    let field = |value: &Value| match value {
        Value::Null => String::new(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        Value::String(text) => text_field(text, b','),
        _ => text_field(&value.to_string(), b','),
    };
    values.map(field).collect::<Vec<_>>().join(",") + "\n"
}
