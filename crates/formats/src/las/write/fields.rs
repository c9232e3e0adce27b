//! Choosing a point format, and finding each column its standard field.

use std::sync::LazyLock;

use swathe_core::{NumberType, Result, fail};
use swathe_laz::{Fields, RecordFormat};

use super::{Input, PointFormats};
use crate::{
    las::{
        STORED,
        column::{self, Column, Origin},
    },
    precision::Precision,
    rows::{Field, Form, Packer},
};

const RETURNS_AT: usize = 14;

/// The columns of each format. The last has them all.
static STANDARD: LazyLock<Vec<Vec<Column>>> =
    LazyLock::new(|| (0..=10).filter_map(|number| bare(number).ok()).map(column::standard).collect());

/// A format with no extra bytes.
fn bare(number: u8) -> Result<RecordFormat> {
    let longest = RecordFormat::new(number, u16::MAX)?;
    RecordFormat::new(number, longest.offset_of(Fields::EXTRA_BYTES) as u16)
}

/// The field of `format` that takes an input's column. Extra bytes stay so, whatever their name.
pub fn standard_field(input: &Input, name: &str, format: u8) -> Option<Origin> {
    let find = |format: u8| STANDARD[usize::from(format)].iter().find(|column| column.name == name);
    if let Some(las) = input.las {
        find(las.header.format.point_format())?;
    }
    find(format).map(|column| column.origin)
}

pub fn standard_fields(input: &Input) -> Fields {
    input.columns.iter().filter_map(|(name, _)| standard_field(input, name, 10)).map(Origin::field).collect()
}

pub fn choose_format(inputs: &[Input], formats: PointFormats) -> Result<RecordFormat> {
    let mut needed: Fields = inputs.iter().map(standard_fields).collect();
    // Only the newer formats hold every class and return number that another kind of file may have.
    let is_legacy = |input: &Input| input.las.is_some_and(|las| !las.header.format.is_extended());
    let choices = match formats {
        PointFormats::Only(number @ ..=10) => return bare(number),
        PointFormats::Only(number) => {
            fail!(InvalidArgument, "there is no point format {number}, only 0 to 10")
        }
        PointFormats::Copc => {
            needed -= Fields::WAVE_PACKET;
            6..=8
        }
        PointFormats::Any if inputs.iter().all(is_legacy) => 0..=5,
        PointFormats::Any => 6..=10,
    };
    let holds = |&number: &u8| bare(number).is_ok_and(|format| format.fields().contains(needed));
    bare(choices.into_iter().find(holds).unwrap_or(10))
}

/// Fills the standard fields.
pub fn packer(input: &Input, format: RecordFormat, scale: [f64; 3], offset: [f64; 3]) -> Packer {
    let mut packer = Packer { blank: vec![0; format.record_length()], fields: Vec::new() };
    for (name, _) in &input.columns {
        let Some(origin) = standard_field(input, name, format.point_format()) else { continue };
        let (column, (at, form)) = match origin {
            Origin::Coordinate { axis } => {
                let (number, scale, offset) = (NumberType::I32, scale[axis], offset[axis]);
                let is_as_stored = input.is_as_stored && !input.changed.contains(name);
                match is_as_stored && input.precision[axis] == (Precision::Stored { scale, offset }) {
                    true => (format!("{name}{STORED}"), (4 * axis, Form::Number(number))),
                    false => (name.clone(), (4 * axis, Form::Steps { number, scale, offset })),
                }
            }
            _ => (name.clone(), place(origin, format)),
        };
        packer.fields.push(Field { column, at, form });
    }
    // Zero is no valid return number, so a point that has none is the only return of its pulse.
    for (name, shift) in
        [("return_number", 0), ("number_of_returns", if format.is_extended() { 4 } else { 3 })]
    {
        packer.blank[RETURNS_AT] |=
            u8::from(!packer.fields.iter().any(|field| field.column == name)) << shift;
    }
    packer
}

/// The optional fields that `input` lacks and others of its file have, by name.
pub fn lacking(input: &Input, all: Fields) -> Vec<String> {
    let names = [(Fields::GPS_TIME, "GPS time"), (Fields::RGB, "colour"), (Fields::NIR, "near infrared")];
    let lacking = all - standard_fields(input);
    names.iter().filter(|(field, _)| lacking.contains(*field)).map(|&(_, name)| name.to_owned()).collect()
}

/// Where the specification puts a field.
fn place(origin: Origin, format: RecordFormat) -> (usize, Form) {
    let whole = |at| (at, Form::Number(origin.number()));
    let bits = |at, shift, mask| (at, Form::Bits { shift, mask });
    let steps = |at, number, scale| (at, Form::Steps { number, scale, offset: 0.0 });
    match (origin, format.is_extended()) {
        (Origin::Coordinate { axis } | Origin::StoredCoordinate { axis }, _) => whole(4 * axis),
        (Origin::RecordNumber, _) => unreachable!("no format has a field for it"),
        (Origin::Intensity, _) => whole(12),
        (Origin::Returns { shift }, true) => bits(RETURNS_AT, shift, 15),
        (Origin::Returns { shift }, false) => bits(RETURNS_AT, shift.min(3), 7),
        (Origin::Flags { shift, mask }, true) => bits(15, shift, mask),
        (Origin::Flags { shift: shift @ 6.., mask }, false) => bits(RETURNS_AT, shift, mask),
        (Origin::Flags { shift, mask }, false) => bits(15, shift + 5, mask),
        (Origin::Classification, true) => whole(16),
        (Origin::Classification, false) => bits(15, 0, 31),
        (Origin::ScanAngle { .. }, true) => steps(18, NumberType::I16, 0.006),
        (Origin::ScanAngle { .. }, false) => steps(16, NumberType::I8, 1.0),
        (Origin::UserData, _) => whole(17),
        (Origin::PointSourceId, extended) => whole(if extended { 20 } else { 18 }),
        (Origin::GpsTime | Origin::Nir, _) => whole(format.offset_of(origin.field())),
        (Origin::Colour { channel }, _) => whole(format.offset_of(Fields::RGB) + 2 * channel),
        (Origin::WavePacket { at, .. } | Origin::ExtraBytes { at, .. }, _) => {
            whole(format.offset_of(origin.field()) + at)
        }
    }
}
