//! The extra bytes of a file: those of its LAS inputs, and a new attribute for each column that has no field.

use std::collections::{HashMap, HashSet};

use swathe_core::{NumberType, Remedy, Result, fail};
use swathe_laz::RecordFormat;

use super::{Input, fields::standard_field};
use crate::{
    las::{
        STORED, array,
        column::{Column, Origin},
        extra_bytes::{DESCRIPTION_AT, DESCRIPTOR_LENGTH, HAS_NO_DATA, MEANT, NO_DATA_AT, describe},
    },
    rows::{Field, Form, Packer, common_type},
};

const DATA_TYPE: usize = 2;
const OPTIONS: usize = 3;
const NAME: std::ops::Range<usize> = 4..36;
/// Bits of the options.
const HAS_RANGE: u8 = 2 | 4;

type Descriptor = [u8; DESCRIPTOR_LENGTH];

/// One described attribute, which is an array in a few old files, or one byte that nothing describes.
struct Attribute {
    descriptor: Option<Descriptor>,
    /// A column for each element.
    names: Vec<String>,
    number: NumberType,
    scalings: Vec<Option<[f64; 2]>>,
    /// Whether a LAS file fixed its type.
    is_inherited: bool,
    /// The inputs that have it, in order.
    owners: Vec<usize>,
}

pub struct Attributes(Vec<Attribute>);

impl Attributes {
    /// Attributes are matched by name.
    pub fn merge(inputs: &[Input], format: RecordFormat) -> Result<Self> {
        let (mut all, mut places) = (Vec::<Attribute>::new(), HashMap::new());
        for (index, input) in inputs.iter().enumerate() {
            for own in attributes_of(input, format).map_err(|error| error.in_file(input.name))? {
                let place = *places.entry(own.names[0].clone()).or_insert(all.len());
                match all.get_mut(place) {
                    None => all.push(own),
                    Some(known) if known.means_the_same_as(&own) => known.forget_range(),
                    Some(known) if !known.is_inherited && !own.is_inherited => {
                        *known = Attribute {
                            owners: std::mem::take(&mut known.owners),
                            ..Attribute::new(&own.names[0], common_type(known.number, own.number))?
                        };
                    }
                    Some(known) => fail!(
                        Unsupported,
                        [Remedy::columns("leave it out")],
                        "`{}` has another type, scale or no-data value in {} than in {}, which only CSV can hold",
                        own.names[0],
                        input.name,
                        inputs[known.owners[0]].name
                    ),
                }
                all[place].owners.push(index);
            }
        }
        all.iter_mut().filter(|known| known.owners.len() < inputs.len()).for_each(Attribute::forget_range);
        // Descriptors count from the first extra byte, with no gaps.
        swathe_core::sort::by_key(&mut all, |attribute| attribute.descriptor.is_none());
        Ok(Self(all))
    }

    pub fn length(&self) -> usize {
        self.0.iter().map(|attribute| attribute.names.len() * attribute.number.size()).sum()
    }

    pub fn descriptors(&self) -> Vec<u8> {
        self.0.iter().filter_map(|attribute| attribute.descriptor).flatten().collect()
    }

    /// Adds them, from offset `at`, to the packer of an input. Returns the names of those that it lacks.
    pub fn extend(&self, index: usize, input: &Input, mut at: usize, packer: &mut Packer) -> Vec<String> {
        let mut lacking = Vec::new();
        for attribute in &self.0 {
            let size = attribute.number.size();
            for (element, name) in attribute.names.iter().enumerate() {
                if attribute.owners.binary_search(&index).is_ok() {
                    let number = attribute.number;
                    let is_as_stored = input.is_as_stored && !input.changed.contains(name);
                    let no_data = attribute.no_data(element).filter(|_| !number.is_float());
                    let (column, form) = match attribute.scalings[element] {
                        _ if is_as_stored && attribute.no_data(element).is_some() => {
                            (format!("{name}{STORED}"), Form::Number(number))
                        }
                        scaling if no_data.is_some() && (scaling.is_some() || size < 8) => {
                            let [scale, offset] = scaling.unwrap_or([1.0, 0.0]);
                            let no_data = number.gather(&no_data.unwrap_or_default(), 8, 0).to_f64()[0];
                            (name.clone(), Form::MarkedSteps { number, scale, offset, no_data })
                        }
                        None => (name.clone(), Form::Number(number)),
                        Some(_) if is_as_stored || number.is_float() => {
                            (format!("{name}{STORED}"), Form::Number(number))
                        }
                        Some([scale, offset]) => (name.clone(), Form::Steps { number, scale, offset }),
                    };
                    packer.fields.push(Field { column, at, form });
                } else {
                    let blank = attribute.no_data(element).unwrap_or_default();
                    packer.blank[at..at + size].copy_from_slice(&blank[..size]);
                    lacking.push(format!("`{name}`"));
                }
                at += size;
            }
        }
        lacking
    }
}

/// In the order of the input's own records, then of its columns.
fn attributes_of(input: &Input, format: RecordFormat) -> Result<Vec<Attribute>> {
    let has_no_field = |name: &&String| standard_field(input, name, format.point_format()).is_none();
    let mut wanted: HashSet<_> = input.columns.iter().map(|(name, _)| name).filter(has_no_field).collect();
    let mut attributes = Vec::new();
    if let Some(las) = input.las {
        let mut columns =
            las.columns.iter().filter(|column| matches!(column.origin, Origin::ExtraBytes { .. }));
        for descriptor in las.descriptors.as_chunks().0 {
            let elements = describe(descriptor).map_or(0, |(elements, _)| elements.len());
            attributes
                .extend(Attribute::inherited(Some(*descriptor), columns.by_ref().take(elements).collect()));
        }
        attributes.extend(columns.filter_map(|column| Attribute::inherited(None, vec![column])));
        // Any element brings its whole array.
        attributes
            .retain(|attribute| attribute.names.iter().fold(false, |any, name| wanted.remove(name) | any));
    }
    for (name, number) in input.columns.iter().filter(|(name, _)| wanted.contains(name)) {
        attributes.push(Attribute::new(name, *number)?);
    }
    Ok(attributes)
}

impl Attribute {
    fn new(name: &str, number: NumberType) -> Result<Self> {
        if name.len() > NAME.len() || name.contains(STORED) {
            fail!(
                Unsupported,
                [Remedy::columns("leave it out")],
                "the name `{name}` does not fit the 32 bytes that LAS allows"
            );
        }
        let mut descriptor = [0; DESCRIPTOR_LENGTH];
        descriptor[DATA_TYPE] =
            NumberType::ALL.iter().take_while(|other| **other != number).count() as u8 + 1;
        descriptor[NAME][..name.len()].copy_from_slice(name.as_bytes());
        if let Some((_, description)) = MEANT.iter().find(|(meant, _)| *meant == name) {
            descriptor[DESCRIPTION_AT..][..description.len()].copy_from_slice(description.as_bytes());
        }
        let (descriptor, names) = (Some(descriptor), vec![name.to_owned()]);
        Ok(Self { descriptor, names, number, scalings: vec![None], is_inherited: false, owners: Vec::new() })
    }

    fn inherited(descriptor: Option<Descriptor>, elements: Vec<&Column>) -> Option<Self> {
        let scaling = |column: &&Column| match column.origin {
            Origin::ExtraBytes { scale_and_offset, .. } => scale_and_offset,
            _ => None,
        };
        Some(Self {
            descriptor,
            number: elements.first()?.origin.stored().number(),
            names: elements.iter().map(|column| column.name.clone()).collect(),
            scalings: elements.iter().map(scaling).collect(),
            is_inherited: true,
            owners: Vec::new(),
        })
    }

    /// The descriptor, unless its bytes have no type and so no options.
    fn typed(&self) -> Option<&Descriptor> {
        self.descriptor.as_ref().filter(|descriptor| descriptor[DATA_TYPE] != 0)
    }

    /// The stored bytes that mean "no value". A descriptor widens them to 64 bits.
    fn no_data(&self, element: usize) -> Option<[u8; 8]> {
        let descriptor = self.typed().filter(|descriptor| descriptor[OPTIONS] & HAS_NO_DATA != 0)?;
        let wide = array(descriptor, NO_DATA_AT + 8 * element);
        Some(match self.number {
            NumberType::F32 => u64::from((f64::from_le_bytes(wide) as f32).to_bits()).to_le_bytes(),
            _ => wide,
        })
    }

    fn means_the_same_as(&self, other: &Self) -> bool {
        (&self.names, self.number, &self.scalings) == (&other.names, other.number, &other.scalings)
            && (0..self.names.len()).all(|element| self.no_data(element) == other.no_data(element))
    }

    /// One input's least and greatest values do not hold for another's.
    fn forget_range(&mut self) {
        if self.typed().is_some() {
            self.descriptor.iter_mut().for_each(|descriptor| descriptor[OPTIONS] &= !HAS_RANGE);
        }
    }
}
