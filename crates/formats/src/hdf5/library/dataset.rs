//! What a dataset holds and how it is stored.

use std::rc::Rc;

use hdf5_reader::{
    Attribute, ByteOrder, Datatype, Hdf5File,
    io::Cursor,
    messages::{HdfMessage, layout::DataLayout},
};
use serde::{Deserialize, Serialize};
use swathe_core::{NumberType, Result, fail};

use super::{Filters, explain, index::Index};

const MAX_CHUNK_BYTES: u64 = 256 << 20;
pub const MAX_ELEMENTS: u64 = 1 << 40;
/// The bytes and chunks that any dataset may claim. A larger dataset needs a file that is large in proportion.
const SPARSE_BYTES: u64 = 16 << 30;
const SPARSE_CHUNKS: u64 = 1 << 22;
const MAX_EXPANSION: u64 = 10_000;
/// The most items in an attribute or an array type. Longer ones hold nothing that Swathe uses.
pub const MAX_LIST: u64 = 16;

pub struct Dataset {
    pub path: String,
    pub address: u64,
    /// The numbers in each element: one with no name, or the fields of a compound or array type.
    pub members: Vec<(String, Member)>,
    pub attributes: Attributes,
    /// The address of each axis's dimension scale, which is how NetCDF-4 names dimensions.
    pub scales: Vec<Option<u64>>,
    pub array: Rc<Array>,
}

/// A number within an element.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Member {
    pub at: usize,
    pub number: NumberType,
    pub big_endian: bool,
}

/// All that is needed to find and unpack a dataset's elements.
pub struct Array {
    pub path: String,
    pub shape: Vec<u64>,
    /// The shape of a chunk, or of the whole dataset if it is not chunked.
    pub chunk: Vec<u64>,
    pub codec: Filters,
    /// The element that stands for what was never written, if one is set.
    pub fill: Option<Vec<u8>>,
    pub layout: StorageLayout,
}

pub enum StorageLayout {
    Unwritten,
    Compact(Vec<u8>),
    /// Stored in one run, from this offset in the file.
    Contiguous(u64),
    /// Each step along the first axis is `stride` bytes further on, as in classic NetCDF.
    Records {
        offset: u64,
        stride: u64,
    },
    Chunked(Index),
}

#[derive(Default)]
pub struct Attributes {
    pub texts: Vec<(String, String)>,
    pub numbers: Vec<(String, NumberType, Vec<f64>)>,
}

impl Dataset {
    pub(super) fn new(file: &Hdf5File, dataset: &hdf5_reader::Dataset, path: &str) -> Result<Self> {
        let array = Array::new(file, dataset, path)?;
        let mut members = Vec::new();
        add_members(dataset.dtype(), "", 0, &mut members);
        if members.iter().any(|(_, member)| member.at + member.number.size() > array.codec.element) {
            fail!(Damaged, "a field lies outside its element");
        }
        match dataset.dtype() {
            Datatype::FloatingPoint { size, .. } if members.is_empty() => {
                fail!(Unsupported, "{}-bit floating-point numbers are not supported", u32::from(*size) * 8)
            }
            // The library does not report an integer's bit offset and precision, which follow eight bytes.
            Datatype::FixedPoint { size, .. } => {
                let [low, high] = (u16::from(*size) * 8).to_le_bytes();
                if dataset.raw_datatype().map_err(explain)?.get(8..12) != Some(&[0, 0, low, high]) {
                    fail!(Unsupported, "integers that do not fill their bytes are not supported");
                }
            }
            _ => {}
        }
        let attributes = dataset.attributes();
        let list = attributes.iter().find(|attribute| attribute.name == "DIMENSION_LIST");
        let mut references =
            list.map_or(&[][..], |list| &list.raw_data).chunks_exact(dataset.vlen_reference_size());
        let width = file.superblock().offset_size;
        let mut next_scale = || {
            let bytes = dataset.resolve_vlen_reference_bytes(references.next()?, width.into()).ok()?;
            Cursor::new(&bytes).read_offset(width).ok()
        };
        Ok(Self {
            path: path.to_owned(),
            address: dataset.address(),
            members,
            scales: array.shape.iter().map(|_| next_scale()).collect(),
            attributes: Attributes::new(&attributes),
            array: Rc::new(array),
        })
    }
}

impl Array {
    fn new(file: &Hdf5File, dataset: &hdf5_reader::Dataset, path: &str) -> Result<Self> {
        let shape = dataset.shape().to_vec();
        let element = dataset.raw_element_size().map_err(explain)?;
        let product = |sides: &[u64]| sides.iter().fold(1_u64, |all, &side| all.saturating_mul(side.max(1)));
        if product(&shape) > MAX_ELEMENTS {
            fail!(TooLarge, "its shape is {shape:?}, and the limit is 2^40 elements");
        }
        let header = file.get_or_parse_header(dataset.address()).map_err(explain)?;
        let (mut stored, mut filters) = (None, &[][..]);
        for message in &header.messages {
            match message {
                HdfMessage::DataLayout(message) => stored = Some(&message.layout),
                HdfMessage::FilterPipeline(message) => filters = &message.filters,
                HdfMessage::ExternalFiles(_) => {
                    fail!(Unsupported, "storage in external files is not supported")
                }
                _ => {}
            }
        }
        let (superblock, mut chunk) = (file.superblock(), shape.clone());
        let is_unset = |address: u64| Cursor::is_undefined_offset(address, superblock.offset_size);
        let length = product(&shape).saturating_mul(element as u64);
        let layout = match stored {
            _ if shape.is_empty() || shape.contains(&0) => StorageLayout::Unwritten,
            Some(DataLayout::Contiguous { address, .. } | DataLayout::Chunked { address, .. })
                if is_unset(*address) =>
            {
                StorageLayout::Unwritten
            }
            Some(DataLayout::Compact { data }) if data.len() as u64 >= length => {
                StorageLayout::Compact(data.clone())
            }
            Some(DataLayout::Contiguous { address, .. })
                if address.saturating_add(length) <= file.storage().len() =>
            {
                StorageLayout::Contiguous(superblock.base_address + address)
            }
            Some(DataLayout::Chunked { address, chunk_indexing, .. }) => {
                chunk = dataset.chunks().unwrap_or_default().into_iter().map(u64::from).collect();
                if chunk.len() != shape.len() || chunk.contains(&0) {
                    fail!(Damaged, "chunks of {chunk:?} do not fit its shape, {shape:?}");
                }
                if product(&chunk).saturating_mul(element as u64) > MAX_CHUNK_BYTES {
                    fail!(
                        TooLarge,
                        "its chunks of {chunk:?} pass the limit of 256 MiB; rechunk it with h5repack"
                    );
                }
                let limits = dataset.max_dims().unwrap_or(&shape).to_vec();
                if limits.len() != shape.len() || limits.iter().zip(&shape).any(|(limit, side)| limit < side)
                {
                    fail!(Damaged, "its shape, {shape:?}, passes its own maximum");
                }
                StorageLayout::Chunked(Index::new(superblock, *address, chunk_indexing.clone(), limits))
            }
            _ => fail!(Damaged, "its storage is too short for its shape, {shape:?}"),
        };
        // A damaged dimension looks like a vast dataset that was never written, which would take hours to scan.
        let size = file.storage().len();
        let chunks: u64 = shape.iter().zip(&chunk).map(|(side, step)| side.div_ceil(*step.max(&1))).product();
        if length > size.saturating_mul(MAX_EXPANSION).max(SPARSE_BYTES) || chunks > size.max(SPARSE_CHUNKS) {
            fail!(TooLarge, "its shape, {shape:?}, is out of all proportion to the size of the file");
        }
        let filters = if matches!(layout, StorageLayout::Chunked(_)) { filters } else { &[] };
        let fill =
            dataset.fill_value().and_then(|fill| fill.value.clone()).filter(|fill| fill.len() == element);
        Ok(Self { path: path.to_owned(), shape, chunk, codec: Filters::new(element, filters)?, fill, layout })
    }
}

fn add_members(datatype: &Datatype, name: &str, at: usize, members: &mut Vec<(String, Member)>) {
    let below =
        |part: &dyn std::fmt::Display| format!("{name}{}{part}", if name.is_empty() { "" } else { "/" });
    match datatype {
        // Arrays of arrays would multiply without end.
        _ if members.len() >= 1024 || at > MAX_CHUNK_BYTES as usize => {}
        Datatype::Compound { fields, .. } => fields.iter().for_each(|field| {
            let at = at.saturating_add(field.byte_offset as usize);
            add_members(&field.datatype, &below(&field.name), at, members);
        }),
        Datatype::Array { base, dims } => {
            if let (Some(member), &[count @ ..=MAX_LIST]) = (Member::of(base), dims.as_slice()) {
                let item =
                    |index| (below(&index), Member { at: at + index * member.number.size(), ..member });
                members.extend((0..count as usize).map(item));
            }
        }
        other => members.extend(Member::of(other).map(|member| (name.to_owned(), Member { at, ..member }))),
    }
}

impl Member {
    fn of(datatype: &Datatype) -> Option<Self> {
        use NumberType::*;
        let (choices, size, order): (&[_], _, _) = match datatype {
            Datatype::Enum { base, .. } => return Self::of(base),
            Datatype::FloatingPoint { size, byte_order } => (&[F32, F64], size, byte_order),
            Datatype::FixedPoint { size, signed: true, byte_order } => {
                (&[I8, I16, I32, I64], size, byte_order)
            }
            Datatype::FixedPoint { size, byte_order, .. } | Datatype::Bitfield { size, byte_order } => {
                (&[U8, U16, U32, U64], size, byte_order)
            }
            _ => return None,
        };
        let number = *choices.iter().find(|number| number.size() == usize::from(*size))?;
        Some(Self { at: 0, number, big_endian: *order == ByteOrder::BigEndian })
    }

    /// This member's value in `element`.
    pub fn read(self, element: &[u8]) -> f64 {
        let mut bytes = element[self.at..][..self.number.size()].to_vec();
        if self.big_endian {
            bytes.reverse();
        }
        self.number.gather(&bytes, bytes.len(), 0).to_f64()[0]
    }
}

impl Attributes {
    pub(super) fn new(attributes: &[Attribute]) -> Self {
        let mut own = Self::default();
        for attribute in attributes {
            if attribute.num_elements().is_ok_and(|count| count > MAX_LIST) {
                continue;
            }
            if let Some(member) = Member::of(&attribute.datatype) {
                let numbers =
                    attribute.raw_data.chunks_exact(member.number.size()).map(|item| member.read(item));
                own.numbers.push((attribute.name.clone(), member.number, numbers.collect()));
            } else if let Some(text) = attribute.read_strings().unwrap_or_default().first() {
                own.texts.push((attribute.name.clone(), text.trim_matches([' ', '\n', '\0']).to_owned()));
            }
        }
        own
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.texts.iter().find(|(own, _)| own == name).map(|(_, text)| text.as_str())
    }

    /// The attribute's numbers, or none if it is absent. Some writers store a number as text.
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        match self.numbers.iter().find(|(own, ..)| own == name) {
            Some((.., numbers)) => numbers.clone(),
            None => self.text(name).and_then(|text| text.parse().ok()).into_iter().collect(),
        }
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.numbers(name).first().copied()
    }

    pub fn number_type(&self, name: &str) -> Option<NumberType> {
        self.numbers.iter().find(|(own, ..)| own == name).map(|&(_, number, _)| number)
    }
}
