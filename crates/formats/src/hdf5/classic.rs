//! The header of classic NetCDF (CDF-1, 2 and 5), as a group of datasets.

use std::rc::Rc;

use swathe_core::{File, NumberType, Result, fail};

use super::library::{
    Array, Attributes, Dataset, Filters, Group, MAX_ELEMENTS, MAX_LIST, MAX_OBJECTS, Member, StorageLayout,
};

/// The lengths to try reading, in turn, since the header does not state its own length.
const HEADER_BYTES: [u64; 3] = [16 << 10, 512 << 10, 16 << 20];
const MAX_RANK: u64 = 32;
const TEXT: u64 = 2;

struct ClassicHeader {
    /// Each dimension's name and length. The length is 0 for the record dimension.
    dimensions: Vec<(String, u64)>,
    records: u64,
    attributes: Attributes,
    variables: Vec<VariableHeader>,
}

struct VariableHeader {
    name: String,
    dimensions: Vec<usize>,
    attributes: Attributes,
    kind: u64,
    offset: u64,
}

struct HeaderParser<'a> {
    rest: &'a [u8],
    version: u8,
}

pub async fn read(file: &dyn File) -> Result<Group> {
    for length in HEADER_BYTES {
        let bytes = file.read(0..length.min(file.size())).await?;
        if let [_, _, _, version @ (1 | 2 | 5), rest @ ..] = bytes.as_slice()
            && let Some(header) = (HeaderParser { rest, version: *version }).header()
        {
            return header.into_group(file.size());
        }
    }
    fail!(Damaged, "its NetCDF header is damaged, or longer than 16 MiB")
}

/// A NetCDF type's number format, and its default fill value.
fn describe(kind: u64) -> Option<(Member, Option<Vec<u8>>)> {
    use NumberType::*;
    const FLOAT_FILL: f64 = 9.969_209_968_386_869e36;
    let number = *[I8, U8, I16, I32, F32, F64, U8, U16, U32, I64, U64].get(kind.checked_sub(1)? as usize)?;
    let fill = match number {
        I16 => Some((-i16::MAX).to_be_bytes().to_vec()),
        I32 => Some((-i32::MAX).to_be_bytes().to_vec()),
        U16 | U32 => Some(vec![0xff; number.size()]),
        F32 => Some((FLOAT_FILL as f32).to_be_bytes().to_vec()),
        F64 => Some(FLOAT_FILL.to_be_bytes().to_vec()),
        _ => None,
    };
    Some((Member { at: 0, number, big_endian: true }, fill))
}

impl<'a> HeaderParser<'a> {
    fn header(mut self) -> Option<ClassicHeader> {
        let records = self.count()?;
        let dimensions = self.list(|cursor| Some((cursor.name()?, cursor.count()?)))?;
        let attributes = self.attributes()?;
        let variables = self.list(|cursor| {
            let (name, rank) = (cursor.name()?, cursor.count().filter(|&rank| rank <= MAX_RANK)?);
            let dimension =
                |_| cursor.count().filter(|&id| id < dimensions.len() as u64).map(|id| id as usize);
            let dimensions = (0..rank).map(dimension).collect::<Option<_>>()?;
            // The stated size overflows for large variables, so it is worked out instead.
            let (attributes, kind, _size) = (cursor.attributes()?, cursor.integer(4)?, cursor.count()?);
            let offset = cursor.integer(if cursor.version == 1 { 4 } else { 8 })?;
            Some(VariableHeader { name, dimensions, attributes, kind, offset })
        })?;
        Some(ClassicHeader { dimensions, records, attributes, variables })
    }

    fn attributes(&mut self) -> Option<Attributes> {
        let mut all = Attributes::default();
        self.list(|cursor| {
            let (name, kind, count) = (cursor.name()?, cursor.integer(4)?, cursor.count()?);
            let (member, _) = describe(kind)?;
            let bytes = cursor.padded(count.checked_mul(member.number.size() as u64)?)?;
            if kind == TEXT {
                all.texts
                    .push((name, String::from_utf8_lossy(bytes).trim_matches([' ', '\n', '\0']).to_owned()));
            } else if count <= MAX_LIST {
                let numbers = bytes.chunks_exact(member.number.size()).map(|item| member.read(item));
                all.numbers.push((name, member.number, numbers.collect()));
            }
            Some(())
        })?;
        Some(all)
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let (_tag, count) = (self.integer(4)?, self.count().filter(|&count| count <= MAX_OBJECTS as u64)?);
        (0..count).map(|_| item(self)).collect()
    }

    fn name(&mut self) -> Option<String> {
        let length = self.count()?;
        Some(String::from_utf8_lossy(self.padded(length)?).into_owned())
    }

    fn count(&mut self) -> Option<u64> {
        self.integer(if self.version == 5 { 8 } else { 4 })
    }

    fn integer(&mut self, length: u64) -> Option<u64> {
        Some(self.padded(length)?.iter().fold(0, |all, &byte| all << 8 | u64::from(byte)))
    }

    fn padded(&mut self, length: u64) -> Option<&'a [u8]> {
        let length = usize::try_from(length).ok()?;
        Some(&self.rest.split_off(..length.checked_next_multiple_of(4)?)?[..length])
    }
}

impl ClassicHeader {
    fn into_group(self, file_size: u64) -> Result<Group> {
        let Self { dimensions, records, attributes, variables } = self;
        let is_record =
            |entry: &VariableHeader| entry.dimensions.first().is_some_and(|&id| dimensions[id].1 == 0);
        // The bytes of a whole variable, or of its share of a record.
        let length = |entry: &VariableHeader| {
            let size = describe(entry.kind).map_or(1, |(member, _)| member.number.size() as u64);
            let sides = entry.dimensions.iter().map(|&id| dimensions[id].1.max(1));
            sides.fold(size, u64::saturating_mul).min(MAX_ELEMENTS)
        };
        let shares: Vec<_> = variables.iter().filter(|entry| is_record(entry)).map(length).collect();
        let stride = match shares[..] {
            [only] => only,
            _ => shares.iter().map(|share| share.next_multiple_of(4)).sum(),
        };

        let mut datasets = Vec::new();
        for (entry, index) in variables.into_iter().zip(dimensions.len()..) {
            let Some((member, fill)) = describe(entry.kind) else {
                fail!(Damaged, "the variable `{}` has an unknown type", entry.name);
            };
            let chunk: Vec<_> = entry.dimensions.iter().map(|&id| dimensions[id].1.max(1)).collect();
            let (mut shape, offset) = (chunk.clone(), entry.offset);
            let (layout, last) = if is_record(&entry) {
                shape[0] = records;
                (StorageLayout::Records { offset, stride }, records.checked_sub(1))
            } else {
                (StorageLayout::Contiguous(offset), Some(0))
            };
            let end = last.map(|last| {
                last.saturating_mul(stride).saturating_add(offset).saturating_add(length(&entry))
            });
            if end > Some(file_size) {
                fail!(Damaged, "cut short: the variable `{}` passes the end of the file", entry.name);
            }
            let (path, codec) = (entry.name, Filters::plain(member.number.size()));
            // A dimension's number serves as the address of its coordinate variable.
            let address = dimensions.iter().position(|(name, _)| *name == path).unwrap_or(index) as u64;
            datasets.push(Rc::new(Dataset {
                address,
                members: (entry.kind != TEXT).then(|| (String::new(), member)).into_iter().collect(),
                attributes: entry.attributes,
                scales: entry.dimensions.iter().map(|&id| Some(id as u64)).collect(),
                array: Rc::new(Array { path: path.clone(), shape, chunk, codec, fill, layout }),
                path,
            }));
        }
        Ok(Group {
            path: String::new(),
            address: 0,
            attributes,
            groups: Vec::new(),
            datasets,
            unreadable: Vec::new(),
        })
    }
}
