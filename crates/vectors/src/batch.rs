//! Decoded features, as columns.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use swathe_core::{NumberType, Result, fail};

use crate::{
    geometry::Geometries,
    schema::{Field, Kind},
};

/// The features of a part.
#[derive(Default, Serialize, Deserialize)]
pub struct Batch {
    /// One for each row.
    pub geometries: Geometries,
    /// The fields that were asked for, in that order, and then any others that the filter reads.
    pub columns: Vec<Column>,
    /// Each row's id, if the format has ids.
    pub(crate) ids: Vec<i64>,
    /// Whether each row passes the filter. Empty if there is no filter.
    pub(crate) passes: Vec<bool>,
}

/// One attribute of every row.
#[derive(Serialize, Deserialize)]
pub struct Column {
    field: Field,
    values: Values,
}

#[derive(Serialize, Deserialize)]
enum Values {
    /// NaN is null.
    Floats(Vec<f64>),
    /// The bits of integers that a float might round.
    Wide(Vec<Option<i64>>),
    Texts(Vec<Option<String>>),
}

/// One value.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell<'a> {
    /// No value.
    Null,
    /// A whole number, or 0 or 1 for false or true.
    Integer(i128),
    /// Any other number.
    Float(f64),
    /// Text.
    Text(Cow<'a, str>),
}

impl Batch {
    pub(crate) fn new<'a>(fields: impl Iterator<Item = &'a Field>, keeps_heights: bool) -> Self {
        let columns = fields.map(Column::new).collect();
        Self { geometries: Geometries::new(keeps_heights), columns, ..Self::default() }
    }

    /// The rows that pass the filter.
    pub fn rows(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.geometries.count()).filter(|&row| self.passes.get(row) != Some(&false))
    }
}

impl Column {
    pub(crate) fn new(field: &Field) -> Self {
        let values = match field.kind {
            Kind::Text => Values::Texts(Vec::new()),
            Kind::Number(NumberType::I64 | NumberType::U64) => Values::Wide(Vec::new()),
            _ => Values::Floats(Vec::new()),
        };
        Self { field: field.clone(), values }
    }

    pub(crate) fn length(&self) -> usize {
        match &self.values {
            Values::Floats(values) => values.len(),
            Values::Wide(values) => values.len(),
            Values::Texts(values) => values.len(),
        }
    }

    /// The values, if they are kept as floats, with NaN for a null.
    pub(crate) fn floats_mut(&mut self) -> Option<&mut Vec<f64>> {
        if let Values::Floats(values) = &mut self.values { Some(values) } else { None }
    }

    /// Adds a value. SQLite lets any column hold any type, so one that does not fit is an error.
    #[inline]
    pub(crate) fn push(&mut self, cell: Cell) -> Result<()> {
        match (&mut self.values, cell) {
            (Values::Floats(values), Cell::Float(value)) => values.push(value),
            (Values::Floats(values), Cell::Integer(value)) => values.push(value as i64 as f64),
            (Values::Wide(values), Cell::Integer(value)) => values.push(Some(value as i64)),
            (_, cell) => return self.push_other(cell),
        }
        Ok(())
    }

    fn push_other(&mut self, cell: Cell) -> Result<()> {
        let is_null = cell == Cell::Null || cell == Cell::Text("".into());
        match &mut self.values {
            Values::Texts(values) => values.push(cell.into_text().map(Cow::into_owned)),
            Values::Floats(values) if is_null => values.push(f64::NAN),
            Values::Wide(values) if is_null => values.push(None),
            _ => {
                let shown: String = cell.into_text().unwrap_or_default().chars().take(40).collect();
                fail!(Damaged, "`{shown}` does not fit the type of its column `{}`", self.field.name)
            }
        }
        Ok(())
    }

    /// The value of a row.
    #[inline]
    pub fn get(&self, row: usize) -> Cell<'_> {
        let cell = match (&self.values, self.field.kind) {
            (Values::Floats(values), _) if values[row].is_nan() => None,
            (Values::Floats(values), _) => Some(Cell::Float(values[row])),
            (Values::Wide(values), Kind::Number(NumberType::U64)) => {
                values[row].map(|bits| Cell::Integer((bits as u64).into()))
            }
            (Values::Wide(values), _) => values[row].map(|value| Cell::Integer(value.into())),
            (Values::Texts(values), _) => values[row].as_deref().map(|text| Cell::Text(text.into())),
        };
        cell.unwrap_or(Cell::Null)
    }

    /// The value of a row as a number, or NaN.
    #[inline]
    pub fn number(&self, row: usize) -> f64 {
        match &self.values {
            Values::Floats(values) => values[row],
            _ => self.get(row).number().unwrap_or(f64::NAN),
        }
    }

    pub(crate) fn json(&self, row: usize) -> Value {
        match (self.get(row), self.field.kind) {
            (Cell::Null, _) => Value::Null,
            (Cell::Text(text), _) => text.into(),
            (Cell::Integer(value), _) => u64::try_from(value).map_or((value as i64).into(), Value::from),
            (Cell::Float(value), Kind::Boolean) => (value != 0.0).into(),
            // The shortest digits of the `f32`, so that 0.1 is not shown as 0.10000000149011612.
            (Cell::Float(value), Kind::Number(NumberType::F32)) => {
                (value as f32).to_string().parse::<f64>().ok().into()
            }
            (Cell::Float(value), Kind::Number(number)) if !number.is_float() && value.fract() == 0.0 => {
                (value as i64).into()
            }
            (Cell::Float(value), _) => value.into(),
        }
    }
}

impl<'a> Cell<'a> {
    /// Lists and mappings become their JSON.
    pub(crate) fn of_json(value: &'a Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(value) => Self::Integer((*value).into()),
            Value::Number(number) => number
                .as_i128()
                .map_or_else(|| Self::Float(number.as_f64().unwrap_or(f64::NAN)), Self::Integer),
            Value::String(text) => Self::Text(text.into()),
            other => Self::Text(other.to_string().into()),
        }
    }

    pub(crate) fn of_utf8(bytes: &'a [u8]) -> Self {
        Self::Text(String::from_utf8_lossy(bytes))
    }

    pub(crate) fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }

    pub(crate) fn into_text(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Null => None,
            Self::Integer(value) => Some(value.to_string().into()),
            Self::Float(value) => Some(value.to_string().into()),
            Self::Text(text) => Some(text),
        }
    }
}
