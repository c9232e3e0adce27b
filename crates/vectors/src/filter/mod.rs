//! A condition on a feature's attributes, in a subset of SQL's `WHERE`.

mod parse;

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use swathe_core::NumberType;

use crate::{batch::Cell, schema::Kind};

/// Columns are numbered by their position in the layer.
#[derive(Clone, Serialize, Deserialize)]
pub enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    IsNull(Operand),
    /// Holds if the first is less than, equal to or greater than the second, as the three flags allow.
    Compare([Operand; 2], [bool; 3]),
    /// The pattern, in lower case.
    Like(Operand, Vec<char>),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Operand {
    Column(usize, Kind),
    Integer(i128),
    Float(f64),
    Text(String),
}

impl Operand {
    fn value<'a>(&'a self, cell: &dyn Fn(usize) -> Cell<'a>) -> Cell<'a> {
        match self {
            Self::Column(column, _) => cell(*column),
            Self::Integer(value) => Cell::Integer(*value),
            Self::Float(value) => Cell::Float(*value),
            Self::Text(text) => Cell::Text(text.into()),
        }
    }

    fn is_text(&self) -> bool {
        matches!(self, Self::Text(_) | Self::Column(_, Kind::Text))
    }

    fn is_single_precision(&self) -> bool {
        matches!(self, Self::Column(_, Kind::Number(NumberType::F32)))
    }
}

impl Filter {
    /// Appends the columns that the filter reads, unless they are listed already.
    pub fn add_columns(&self, columns: &mut Vec<usize>) {
        let operands = match self {
            Self::All(parts) | Self::Any(parts) => {
                return parts.iter().for_each(|part| part.add_columns(columns));
            }
            Self::Not(inner) => return inner.add_columns(columns),
            Self::IsNull(operand) | Self::Like(operand, _) => std::slice::from_ref(operand),
            Self::Compare(operands, _) => operands,
        };
        for operand in operands {
            match operand {
                Operand::Column(column, _) if !columns.contains(column) => columns.push(*column),
                _ => {}
            }
        }
    }

    /// Whether a row passes. As in SQL, a comparison with null is neither true nor false, and does not pass.
    pub fn passes<'a>(&'a self, cell: &dyn Fn(usize) -> Cell<'a>) -> bool {
        self.truth(cell) == Some(true)
    }

    fn truth<'a>(&'a self, cell: &dyn Fn(usize) -> Cell<'a>) -> Option<bool> {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                let decisive = matches!(self, Self::Any(_));
                let mut truth = Some(!decisive);
                for part in parts {
                    match part.truth(cell) {
                        Some(own) if own == decisive => return Some(decisive),
                        own => truth = truth.and(own),
                    }
                }
                truth
            }
            Self::Not(inner) => inner.truth(cell).map(|truth| !truth),
            Self::IsNull(operand) => Some(operand.value(cell) == Cell::Null),
            Self::Compare(operands, allowed) => {
                let order = match operands.each_ref().map(|operand| operand.value(cell)) {
                    [Cell::Integer(left), Cell::Integer(right)] => left.cmp(&right),
                    [Cell::Text(left), Cell::Text(right)] => left.cmp(&right),
                    // 0.1 equals the 0.1 that a column of `f32` holds.
                    [left, right] if operands.iter().any(Operand::is_single_precision) => {
                        (left.number()? as f32).partial_cmp(&(right.number()? as f32))?
                    }
                    [left, right] => left.number()?.partial_cmp(&right.number()?)?,
                };
                Some(allowed[(order as i8 - Ordering::Less as i8) as usize])
            }
            Self::Like(operand, pattern) => {
                let text: Vec<_> = operand.value(cell).into_text()?.to_lowercase().chars().collect();
                Some(is_like(&text, pattern))
            }
        }
    }
}

/// `%` stands for any run of characters, and `_` for one.
fn is_like(text: &[char], pattern: &[char]) -> bool {
    let (mut at, mut next, mut retry) = (0, 0, None);
    while at < text.len() {
        match (pattern.get(next), retry) {
            (Some('%'), _) => (next, retry) = (next + 1, Some((at, next + 1))),
            (Some(&wanted), _) if wanted == '_' || wanted == text[at] => (at, next) = (at + 1, next + 1),
            (_, Some((from, after))) => (at, next, retry) = (from + 1, after, Some((from + 1, after))),
            (_, None) => return false,
        }
    }
    pattern[next..].iter().all(|&wanted| wanted == '%')
}
