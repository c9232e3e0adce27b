//! A PLY header, which lists the file's elements and their properties.

use serde::{Deserialize, Serialize};
use swathe_core::{File, NumberType, Result, fail};

const MAX_BYTES: u64 = 256 << 10;
/// Each type has an old name and a new one.
const TYPES: [(&str, &str, NumberType); 10] = [
    ("char", "int8", NumberType::I8),
    ("uchar", "uint8", NumberType::U8),
    ("short", "int16", NumberType::I16),
    ("ushort", "uint16", NumberType::U16),
    ("int", "int32", NumberType::I32),
    ("uint", "uint32", NumberType::U32),
    ("long", "int64", NumberType::I64),
    ("ulong", "uint64", NumberType::U64),
    ("float", "float32", NumberType::F32),
    ("double", "float64", NumberType::F64),
];
/// LAS fields whose names PDAL and CloudCompare write without the underscores.
const LAS_NAMES: [&str; 8] = [
    "return_number",
    "number_of_returns",
    "gps_time",
    "point_source_id",
    "user_data",
    "scan_direction_flag",
    "edge_of_flight_line",
    "key_point",
];

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

/// How one vertex is stored.
#[derive(Serialize, Deserialize)]
pub struct Vertex {
    pub encoding: Encoding,
    /// Under their names as columns.
    pub properties: Vec<(String, NumberType)>,
}

pub struct Header {
    pub vertex: Vertex,
    pub count: u64,
    /// Where the vertices start or, in a text, where the header ends.
    pub start: u64,
    /// In a text, the lines of other elements ahead of the vertices.
    pub lines_before: u64,
}

#[derive(Default)]
struct Element {
    name: String,
    count: u64,
    properties: Vec<(String, NumberType)>,
    has_list: bool,
}

impl Vertex {
    pub fn record_length(&self) -> usize {
        record_length(&self.properties)
    }
}

fn record_length(properties: &[(String, NumberType)]) -> usize {
    properties.iter().map(|(_, number)| number.size()).sum()
}

pub async fn read(file: &dyn File) -> Result<Header> {
    let (encoding, mut elements, length) = parse(&file.read(0..file.size().min(MAX_BYTES)).await?)?;
    let Some(at) = elements.iter().position(|element| element.name == "vertex") else {
        fail!(Damaged, "the PLY file has no element `vertex`");
    };
    let is_text = encoding == Encoding::Text;
    if let Some(element) = elements[if is_text { at } else { 0 }..=at].iter().find(|element| element.has_list)
    {
        let name = &element.name;
        fail!(
            Unsupported,
            "its element `{name}` holds a list; convert it to LAZ, as with `pdal translate IN out.laz`"
        );
    }
    let size = |element: &Element| {
        element.count.saturating_mul(if is_text { 1 } else { record_length(&element.properties) as u64 })
    };
    let (before, own) = (elements[..at].iter().map(size).fold(0, u64::saturating_add), size(&elements[at]));
    let Element { count, properties, .. } = elements.swap_remove(at);
    if before.saturating_add(own) > file.size() - length {
        fail!(Damaged, "cut short: it cannot hold the {count} vertices that its header gives");
    }
    if let Some(axis) = ["x", "y", "z"].iter().find(|axis| properties.iter().all(|(name, _)| name != *axis)) {
        fail!(Damaged, "its vertices have no `{axis}`");
    }
    let (start, lines_before) = if is_text { (length, before) } else { (length + before, 0) };
    Ok(Header { vertex: Vertex { encoding, properties }, count, start, lines_before })
}

/// The encoding, the elements and the header's length.
fn parse(head: &[u8]) -> Result<(Encoding, Vec<Element>, u64)> {
    if head.starts_with(b"ply\rformat") {
        fail!(Unsupported, "its lines end in carriage returns alone; save it with line feeds");
    }
    let (mut encoding, mut elements, mut length) = (None, Vec::<Element>::new(), 0);
    for bytes in head.split_inclusive(|&byte| byte == b'\n') {
        let line = String::from_utf8_lossy(bytes).to_lowercase();
        let words: Vec<_> = line.trim_start_matches('\u{feff}').split_whitespace().collect();
        length += bytes.len() as u64;
        match (&words[..], elements.last_mut()) {
            ([] | ["ply"] | ["comment" | "obj_info", ..], _) => {}
            (["format", "ascii", ..], _) => encoding = Some(Encoding::Text),
            (["format", "binary_little_endian", ..], _) => encoding = Some(Encoding::LittleEndian),
            (["format", "binary_big_endian", ..], _) => encoding = Some(Encoding::BigEndian),
            (["element", name, count], _) if let Ok(count) = count.parse() => {
                elements.push(Element { name: (*name).to_owned(), count, ..Element::default() });
            }
            (["property", "list", ..], Some(element)) => element.has_list = true,
            (["property", kind, name @ ..], Some(element))
                if let Some((.., number)) = TYPES.iter().find(|(old, new, _)| [old, new].contains(&kind)) =>
            {
                let name = column_name(&name.join("_"), &element.properties);
                element.properties.push((name, *number));
            }
            (["end_header"], _) if let Some(encoding) = encoding => return Ok((encoding, elements, length)),
            _ => fail!(
                Damaged,
                "`{:.60}` does not belong in a PLY header",
                line.trim().escape_debug().to_string()
            ),
        }
    }
    fail!(Damaged, "it is cut short, or its PLY header is longer than {} KiB", MAX_BYTES >> 10)
}

/// A name that none of the `earlier` columns has.
fn column_name(property: &str, earlier: &[(String, NumberType)]) -> String {
    let bare =
        ["scalar_", "diffuse_"].iter().find_map(|prefix| property.strip_prefix(prefix)).unwrap_or(property);
    let name = match LAS_NAMES.iter().find(|name| name.replace('_', "") == bare) {
        Some(name) => name,
        // In a mesh these place a texture, and are no uncertainty or weight.
        None if matches!(bare, "u" | "v" | "w") => &*format!("texture_{bare}"),
        None => bare,
    };
    if earlier.iter().any(|(own, _)| own == name) {
        format!("{name}_{}", earlier.len())
    } else {
        name.to_owned()
    }
}
