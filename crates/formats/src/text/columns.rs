//! Naming every column, and telling numbers from labels.

use swathe_core::{NumberType, Result};

use super::{
    args::{ColumnChoice, TextArgs},
    dialect::{AXES, CoordinateColumn},
    names,
    number::{is_absent, is_number},
    quick::FieldRole,
    sample::ColumnContent,
    spelled::{INEXACT, NumberColumn, TextColumn},
    table::SampledTable,
};
use crate::texts::{Holds, ROW, TableColumn};

/// A file's columns, starting with x, y and z.
#[derive(Default)]
pub struct FoundColumns {
    pub all: Vec<TableColumn>,
    /// The columns that can be read as numbers.
    pub numeric: Vec<NumberColumn>,
    /// The columns that can be read as text, exactly as written.
    pub spelled: Vec<TextColumn>,
}

/// A column that has no meaning in Swathe.
struct UserColumn {
    at: usize,
    is_text: bool,
    /// Whether the user says that the column holds integers.
    is_integer: bool,
}

impl FoundColumns {
    pub fn find(table: &SampledTable, axes: &[CoordinateColumn], args: &TextArgs) -> Result<Self> {
        let mut columns = Self::default();
        AXES.into_iter().zip(axes).for_each(|(name, axis)| columns.add_measures(name, axis.at));
        let chosen = [
            ("w", args.w.as_ref().or(args.wpos.as_ref())),
            ("u", args.u.as_ref().or(args.upos.as_ref())),
            ("classification", args.classification.as_ref()),
        ];
        for (role, choice) in chosen {
            if let Some(choice) = choice {
                columns.add_measures(role, table.locate(role, &ColumnChoice::of(choice))?);
            }
        }
        let located = |role: &str, given| -> Result<Vec<usize>> {
            ColumnChoice::list(given).iter().map(|choice| table.locate(role, choice)).collect()
        };
        let texts = located("one of `text_columns`", args.text_columns.as_ref())?;
        let integers = located("one of `integer_columns`", args.integer_columns.as_ref())?;
        let mut used: Vec<usize> = columns.numeric.iter().map(|column| column.at).collect();
        used.extend(axes.iter().flat_map(CoordinateColumn::other_columns));
        // If there is a column `v`, then `u` and `w` are components of a velocity or a normal.
        let has = |name| names::position(&table.header.names, name).is_some();
        let (has_vector, has_classification) = (has("v"), has("classification"));
        for at in (0..table.width()).filter(|at| !used.contains(at)) {
            let own = table.name(at);
            if own.is_empty() && table.holds(at, ColumnContent::Nothing) {
                continue;
            }
            let is_text = texts.contains(&at)
                || table.holds(at, ColumnContent::Text)
                || table.holds(at, ColumnContent::Angles);
            let is_class = own.eq_ignore_ascii_case("class")
                && !has_classification
                && table.values(at).iter().all(|&value| f64::from(value as u8) == value);
            let standard = if is_class { Some("classification") } else { names::standard(own) };
            let standard = standard.filter(|_| !is_text);
            let name = standard.unwrap_or(own);
            let is_taken = columns.all.iter().any(|column| column.name == name)
                || (has_vector && matches!(standard, Some("u" | "w")));
            let own = UserColumn { at, is_text, is_integer: integers.contains(&at) };
            match (is_taken || name.is_empty() || name == ROW, standard) {
                (true, _) => columns.add_own(&format!("column_{at}"), own, table),
                (false, Some(name)) => columns.add_measures(name, at),
                (false, None) => columns.add_own(name, own, table),
            }
        }
        Ok(columns)
    }

    fn add_measures(&mut self, name: &str, at: usize) {
        let number = if FieldRole::of(name) == FieldRole::Byte { NumberType::U8 } else { NumberType::F64 };
        self.all.push(TableColumn { name: name.into(), holds: Holds::Measures });
        self.numeric.push(NumberColumn { name: name.into(), at, number });
    }

    fn add_own(
        &mut self,
        name: &str,
        UserColumn { at, is_text, is_integer }: UserColumn,
        table: &SampledTable,
    ) {
        let fields = || table.sample.column(at).map(String::from_utf8_lossy);
        let is_long = |field: &str| {
            let digits = field.trim_start_matches('-');
            digits.bytes().all(|byte| byte.is_ascii_digit())
                && digits.parse().is_ok_and(|size: f64| size >= INEXACT)
        };
        let has_long = fields().any(|field| is_long(&field));
        let number = match has_long {
            true if fields().all(|field| field.parse::<u64>().is_ok()) => NumberType::U64,
            true if fields().all(|field| field.parse::<i64>().is_ok()) => NumberType::I64,
            _ if is_integer && fields().any(|field| field.starts_with('-')) => NumberType::I64,
            _ if is_integer => NumberType::U64,
            _ => NumberType::F64,
        };
        let is_label = |field: &[u8]| {
            let is_padded = field.len() > 1 && field[0] == b'0' && field.iter().all(u8::is_ascii_digit);
            is_padded || !(is_number(field) || is_absent(field))
        };
        let has_labels = is_text || (has_long && number.is_float()) || table.sample.column(at).any(is_label);
        let holds = if has_labels { Holds::Labels } else { Holds::Numbers };
        self.all.push(TableColumn { name: name.into(), holds });
        self.numeric.extend((!is_text).then(|| NumberColumn { name: name.into(), at, number }));
        self.spelled.push(TextColumn { name: name.into(), at, has_numbers: !is_text });
    }
}
