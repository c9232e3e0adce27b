//! A dataset as a column of a table, and what its stored numbers stand for.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use swathe_core::{NumberType, Values};

use super::{
    library::{Array, Dataset, Member},
    slab::{Along, Numbers, View},
};
use crate::rounding::Rounding;

/// NASA's products mark gaps with the greatest float, and tools that clip them lose the attribute that says so.
const LEAST_MARKER: f64 = 3.4e38;

#[derive(Clone)]
pub struct Field {
    pub array: Rc<Array>,
    pub view: View,
    pub packing: Packing,
}

/// The CF conventions' scale, offset and missing values.
#[derive(Clone, Serialize, Deserialize)]
pub struct Packing {
    pub scale: f64,
    pub offset: f64,
    /// Stored values that stand for no value.
    pub missing: Vec<f64>,
    /// Whether an attribute states any of the `missing` values.
    pub is_marked: bool,
    /// The range of stored values that are valid.
    pub valid: Option<[f64; 2]>,
}

impl Field {
    pub fn new(dataset: &Dataset, mut member: Member, axes: Vec<Along>) -> Self {
        use NumberType::*;
        if is_marked_unsigned(dataset) {
            let twins = [(I8, U8), (I16, U16), (I32, U32), (I64, U64)];
            member.number =
                twins.iter().find(|twin| twin.0 == member.number).map_or(member.number, |twin| twin.1);
        }
        Self {
            array: dataset.array.clone(),
            view: View { member, axes },
            packing: Packing::new(dataset, member),
        }
    }

    /// How many elements are fetched for each one that is used, because they share its chunk or lie between its cells.
    pub fn depth(&self) -> u64 {
        let is_held = |along: &Along| matches!(along, Along::At(_));
        let sides = self.view.axes.iter().zip(&self.array.chunk);
        let fetched = sides.skip_while(|(along, _)| is_held(along) && !self.array.codec.is_filtered());
        fetched.filter(|(along, _)| is_held(along)).map(|(_, side)| side).product::<u64>().max(1)
    }

    pub fn rounding(&self) -> Rounding {
        Rounding::of(self.view.member.number, Some([self.packing.scale, self.packing.offset]))
    }

    /// The type of the decoded column. Integers become `f64` if they are packed, or if they need NaN and `f64` holds
    /// them exactly.
    pub fn column_type(&self) -> NumberType {
        let number = self.view.member.number;
        let needs_nan = self.packing.is_marked && number.size() < 8;
        if number.is_float() || self.packing.is_scaled() || needs_nan { NumberType::F64 } else { number }
    }
}

impl Packing {
    fn new(dataset: &Dataset, member: Member) -> Self {
        use NumberType::*;
        let (attributes, number) = (&dataset.attributes, member.number);
        let scale = attributes.number("scale_factor").unwrap_or(1.0);
        let offset = attributes.number("add_offset").unwrap_or(0.0);
        // An attribute's type is often wider than its variable's, or signed where that is not.
        let is_signed_twin = |kind: Option<NumberType>| {
            is_marked_unsigned(dataset)
                || kind.is_some_and(|kind| !kind.is_float() && kind.size() == number.size())
        };
        let as_stored = |value: f64, wraps: bool| match number {
            F32 => f64::from(value as f32),
            U8 | U16 | U32 if wraps && value < 0.0 && -value <= (1_u64 << (8 * number.size() - 1)) as f64 => {
                value + (1_u64 << (8 * number.size())) as f64
            }
            _ => value,
        };

        let stated = ["_FillValue", "missing_value"].into_iter().flat_map(|name| {
            let wraps = is_signed_twin(attributes.number_type(name));
            // In any width, -1 is all ones.
            attributes.numbers(name).into_iter().map(move |value| as_stored(value, wraps || value == -1.0))
        });
        // Writers set a fill of zero by default, and NetCDF's default for bytes is not meant as a marker.
        let fill = dataset.array.fill.as_ref().map(|element| member.read(element));
        let fill = fill.filter(|&fill| fill != 0.0 && number.size() > 1);
        let mut missing: Vec<_> = stated.filter(|&value| can_hold(number, value)).collect();
        let is_marked = !missing.is_empty();
        missing.extend(fill.filter(|_| attributes.number("_FillValue").is_none()));
        missing.dedup();

        let limit = |name: &str, index: usize| {
            let (name, index) =
                if attributes.numbers("valid_range").len() == 2 { ("valid_range", index) } else { (name, 0) };
            Some((*attributes.numbers(name).get(index)?, attributes.number_type(name)))
        };
        let limits = [limit("valid_min", 0), limit("valid_max", 1)];
        // Floating-point limits on stored integers are in the unpacked unit.
        let is_unpacked = !number.is_float()
            && limits.iter().flatten().any(|limit| limit.1.is_some_and(NumberType::is_float));
        let [low, high] =
            [(limits[0], f64::NEG_INFINITY), (limits[1], f64::INFINITY)].map(|(limit, open)| {
                let (limit, kind) = limit.unwrap_or((open, None));
                if is_unpacked {
                    ((limit - offset) / scale).round()
                } else {
                    as_stored(limit, is_signed_twin(kind))
                }
            });
        let [low, high] = if is_unpacked && scale < 0.0 { [high, low] } else { [low, high] };
        let valid = (limits.iter().any(Option::is_some) && low < high).then_some([low, high]);
        Self { scale, offset, missing, is_marked, valid }
    }

    pub fn is_scaled(&self) -> bool {
        (self.scale, self.offset) != (1.0, 0.0)
    }

    /// The numbers after scale and offset, with NaN for missing values.
    pub fn unpack(&self, Numbers { values, written }: Numbers) -> Vec<f64> {
        let mut values = match values {
            Values::F64(values) => values,
            other => other.to_f64(),
        };
        self.blank(&mut values, written.as_deref());
        if self.is_scaled() {
            values.iter_mut().for_each(|value| *value = *value * self.scale + self.offset);
        }
        values
    }

    /// Replaces missing, invalid and unwritten values with NaN.
    pub fn blank(&self, values: &mut [f64], written: Option<&[bool]>) {
        let [low, high] = self.valid.unwrap_or([-LEAST_MARKER, LEAST_MARKER]);
        let (low, high) = (low.max(-LEAST_MARKER), high.min(LEAST_MARKER));
        let or_nan = |value: &mut f64, is_valid: bool| *value = if is_valid { *value } else { f64::NAN };
        values.iter_mut().for_each(|value| or_nan(value, (*value >= low) & (*value <= high)));
        for &missing in &self.missing {
            values.iter_mut().for_each(|value| or_nan(value, *value != missing));
        }
        values
            .iter_mut()
            .zip(written.unwrap_or_default())
            .for_each(|(value, &is_written)| or_nan(value, is_written));
    }
}

fn is_marked_unsigned(dataset: &Dataset) -> bool {
    dataset.attributes.text("_Unsigned").is_some_and(|text| text.eq_ignore_ascii_case("true"))
}

fn can_hold(number: NumberType, value: f64) -> bool {
    use NumberType::*;
    let span = 2_f64.powi(8 * number.size() as i32);
    let least = if matches!(number, I8 | I16 | I32 | I64) { -span / 2.0 } else { 0.0 };
    number.is_float() || value.fract() == 0.0 && (least..=least + span - 1.0).contains(&value)
}
