//! Columns for the bytes that follow a record's standard fields (LAS 1.4, section 4.3).

use std::collections::HashSet;

use swathe_core::NumberType;

use super::{
    array,
    column::{Column, Origin},
    text,
};

pub const DESCRIPTOR_LENGTH: usize = 192;
/// Names that a file's own attribute may not take, because chunks give them a meaning.
pub const RESERVED: [&str; 5] = ["w", "u", "length", "source", "epsg"];
/// The name and description with which Swathe's writer marks attributes that really are weights and uncertainties.
pub const MEANT: [(&str, &str); 2] = [("w", "Swathe weight"), ("u", "Swathe uncertainty")];
pub const DESCRIPTION_AT: usize = 160;
pub const NO_DATA_AT: usize = 40;
/// The bit of a descriptor's options that says it has a nodata value.
pub const HAS_NO_DATA: u8 = 1;
const PLAIN_DOUBLE: [u8; 2] = [10, 0];

/// Adds a column for each described attribute, and one for each byte that is not described.
/// Returns whether the descriptors could be used.
pub fn add_columns(
    columns: &mut Vec<Column>,
    descriptors: &[u8],
    available: usize,
    warnings: &mut Vec<String>,
) -> bool {
    let fitting = describe(descriptors).filter(|&(_, length)| length <= available);
    let fits = fitting.is_some();
    let (described, length) = match fitting {
        Some(fitting) => fitting,
        None => {
            warnings.push(format!(
                "the extra-bytes description does not fit the {available} extra bytes of each point, and is ignored"
            ));
            (Vec::new(), 0)
        }
    };
    let undescribed = (length..available).map(|at| Column {
        name: format!("extra_byte_{at}"),
        origin: Origin::ExtraBytes { at, number: NumberType::U8, scale_and_offset: None, no_data: None },
    });
    let mut taken: HashSet<String> = columns.iter().map(|column| column.name.clone()).collect();
    let is_meant = |name: &str| {
        let mut all = descriptors.as_chunks::<DESCRIPTOR_LENGTH>().0.iter();
        all.find(|descriptor| text(&descriptor[4..36]) == name).is_some_and(|first| {
            first[2..4] == PLAIN_DOUBLE && MEANT.contains(&(name, text(&first[DESCRIPTION_AT..]).as_str()))
        })
    };
    taken.extend(RESERVED.into_iter().filter(|name| !is_meant(name)).map(str::to_owned));
    for (index, column) in described.into_iter().chain(undescribed).enumerate() {
        columns.push(Column { name: take_name(column.name, index, &mut taken), ..column });
    }
    fits
}

/// Returns a unique name and adds it to `taken`. An empty or repeated `name` gets the attribute's `index` appended.
pub fn take_name(mut name: String, index: usize, taken: &mut HashSet<String>) -> String {
    while name.is_empty() || !taken.insert(name.clone()) {
        name = format!("{name}_extra{index}");
    }
    name
}

/// The described columns and the bytes that they take, unless a data type is unknown.
pub fn describe(descriptors: &[u8]) -> Option<(Vec<Column>, usize)> {
    let (mut columns, mut at) = (Vec::new(), 0);
    for descriptor in descriptors.as_chunks::<DESCRIPTOR_LENGTH>().0 {
        let (data_type, options) = (usize::from(descriptor[2]), descriptor[3]);
        let (number, elements, options) = match data_type {
            // Untyped bytes keep their count where the options would be.
            0 => (NumberType::U8, usize::from(options), 0),
            1..=30 => (NumberType::ALL[(data_type - 1) % 10], data_type.div_ceil(10), options),
            _ => return None,
        };
        let name = text(&descriptor[4..36]);
        for element in 0..elements {
            let stated = |bit: u8, start: usize| {
                (options & bit != 0).then(|| f64::from_le_bytes(array(descriptor, start + 8 * element)))
            };
            let scale_and_offset = match (stated(8, 112), stated(16, 136)) {
                (None, None) => None,
                (scale, offset) => Some([scale.unwrap_or(1.0), offset.unwrap_or(0.0)]),
            };
            // `f64` cannot hold every integer of 64 bits, so a column of those has no room for NaN.
            let is_exact = scale_and_offset.is_none() && matches!(number, NumberType::U64 | NumberType::I64);
            let no_data = (options & HAS_NO_DATA != 0 && !is_exact)
                .then(|| narrowed(array(descriptor, NO_DATA_AT + 8 * element), number));
            let name = if elements == 1 { name.clone() } else { format!("{name}_{element}") };
            columns
                .push(Column { name, origin: Origin::ExtraBytes { at, number, scale_and_offset, no_data } });
            at += number.size();
        }
        if at > usize::from(u16::MAX) {
            return None;
        }
    }
    Some((columns, at))
}

/// Reads a descriptor's nodata value, which is stored widened to 64 bits.
fn narrowed(wide: [u8; 8], number: NumberType) -> f64 {
    match number {
        NumberType::F32 => f64::from(f64::from_le_bytes(wide) as f32),
        _ => number.gather(&wide, wide.len(), 0).to_f64()[0],
    }
}
