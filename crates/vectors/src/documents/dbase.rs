//! The `.dbf` table of a shapefile's attributes.

use std::{borrow::Cow, ops::Range};

use encoding_rs::{Encoding, WINDOWS_1252};
use serde_json::Value;
use swathe_core::{Result, fail};

use crate::schema::check_fields;

const DELETED: u8 = b'*';
const END_OF_FIELDS: u8 = b'\r';

/// The rows of a `.dbf` that are not deleted.
pub struct Table {
    bytes: Vec<u8>,
    /// Where each row's first field starts.
    starts: Vec<u32>,
    encoding: &'static Encoding,
    pub columns: Vec<Column>,
}

pub struct Column {
    pub name: String,
    /// The letter of its type.
    kind: u8,
    /// Its bytes within a row.
    span: Range<usize>,
}

impl Table {
    /// Finds the row of each of `shapes`, and drops those whose row is deleted. `cpg` is the text of the `.cpg` file,
    /// which names the encoding.
    pub fn new<T>(bytes: Vec<u8>, cpg: Option<&str>, shapes: &mut Vec<T>) -> Result<Self> {
        let Some((head, rest)) = bytes.split_first_chunk::<32>() else {
            fail!(Damaged, "its .dbf is cut short")
        };
        let [start, length] = [8, 10].map(|at| usize::from(u16::from_le_bytes([head[at], head[at + 1]])));
        // The format's own encoding is Latin-1.
        let encoding = cpg.and_then(encoding).unwrap_or(WINDOWS_1252);
        let (mut columns, mut width) = (Vec::<Column>::new(), 0);
        for field in rest.as_chunks::<32>().0.iter().take_while(|field| field[0] != END_OF_FIELDS) {
            let (name, span) =
                (text(&field[..11], encoding).into_owned(), width..width + usize::from(field[16]));
            width = span.end;
            check_fields(columns.len())?;
            // Names are cut to ten letters, so two may be the same. The later one counts.
            match columns.iter_mut().find(|own| own.name == name) {
                Some(own) => (own.kind, own.span) = (field[11], span),
                None => columns.push(Column { name, kind: field[11], span }),
            }
        }
        if width >= length || bytes.len().saturating_sub(start) / length < shapes.len() {
            fail!(Damaged, "its .dbf does not have a row for each of its {} shapes", shapes.len());
        }
        let (mut mark, mut starts) = (start, Vec::with_capacity(shapes.len()));
        shapes.retain(|_| {
            let is_kept = bytes[mark] != DELETED;
            starts.extend(is_kept.then_some(mark as u32 + 1));
            mark += length;
            is_kept
        });
        Ok(Self { bytes, starts, encoding, columns })
    }

    pub fn value(&self, row: usize, column: &Column) -> Value {
        let cell = text(&self.bytes[self.starts[row] as usize..][column.span.clone()], self.encoding);
        match column.kind {
            b'N' | b'F' => cell.parse::<i64>().map_or_else(|_| cell.parse::<f64>().ok().into(), Value::from),
            b'D' => date(&cell).into(),
            b'L' => match cell.as_bytes() {
                [b'T' | b't' | b'Y' | b'y'] => true.into(),
                [b'F' | b'f' | b'N' | b'n'] => false.into(),
                _ => Value::Null,
            },
            // The format has no other way to write a null.
            _ if cell.is_empty() => Value::Null,
            _ => cell.into(),
        }
    }
}

fn text<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Cow<'a, str> {
    let bytes = bytes.split(|&byte| byte == 0).next().unwrap_or_default().trim_ascii();
    encoding.decode_without_bom_handling(bytes).0
}

/// ISO 8601 for a date's eight digits. Blanks and zeros are no date.
fn date(cell: &str) -> Option<String> {
    match cell.len() {
        _ if cell.bytes().all(|byte| byte == b'0') => None,
        8 if cell.bytes().all(|byte| byte.is_ascii_digit()) => {
            Some(format!("{}-{}-{}", &cell[..4], &cell[4..6], &cell[6..]))
        }
        _ => Some(cell.to_owned()),
    }
}

/// A `.cpg` holds an encoding's name, or the number of a Windows code page or of a part of ISO 8859.
fn encoding(cpg: &str) -> Option<&'static Encoding> {
    let number: String = cpg.matches(char::is_numeric).collect();
    let by_number = match &*number {
        "65001" => "utf-8".to_owned(),
        "866" => "ibm866".to_owned(),
        "932" => "shift_jis".to_owned(),
        "936" => "gbk".to_owned(),
        "949" => "euc-kr".to_owned(),
        "950" => "big5".to_owned(),
        _ if number.starts_with("8859") => format!("iso{number}"),
        _ => format!("windows-{number}"),
    };
    Encoding::for_label(cpg.as_bytes()).or_else(|| Encoding::for_label(by_number.as_bytes()))
}
