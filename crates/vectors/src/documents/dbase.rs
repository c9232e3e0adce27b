//! The `.dbf` table of a shapefile's attributes.

use encoding_rs::{Encoding, WINDOWS_1252};
use serde_json::Value;
use swathe_core::{Result, fail};
use swathe_formats::features::Feature;

const DELETED: u8 = b'*';
const END_OF_FIELDS: u8 = b'\r';

/// Gives each feature its row of a `.dbf`, and drops the features whose row is deleted. `cpg` is the text of the
/// `.cpg` file, which names the encoding.
pub fn add_dbase(features: &mut Vec<Feature>, bytes: &[u8], cpg: Option<&str>) -> Result<()> {
    let Some((head, rest)) = bytes.split_first_chunk::<32>() else { fail!(Damaged, "its .dbf is cut short") };
    let [start, length] = [8, 10].map(|at| usize::from(u16::from_le_bytes([head[at], head[at + 1]])));
    let fields: Vec<_> =
        rest.as_chunks::<32>().0.iter().take_while(|field| field[0] != END_OF_FIELDS).collect();
    let mut rows = bytes.get(start..).unwrap_or_default().chunks_exact(length.max(1));
    let width: usize = fields.iter().map(|field| usize::from(field[16])).sum();
    if width >= length || rows.len() < features.len() {
        fail!(Damaged, "its .dbf does not have a row for each of its {} shapes", features.len());
    }
    // The format's own encoding is Latin-1.
    let encoding = cpg.and_then(encoding).unwrap_or(WINDOWS_1252);
    let text = |bytes: &[u8]| {
        let bytes = bytes.split(|&byte| byte == 0).next().unwrap_or_default().trim_ascii();
        encoding.decode_without_bom_handling(bytes).0.into_owned()
    };
    features.retain_mut(|feature| {
        let Some((&mark, mut row)) = rows.next().and_then(<[u8]>::split_first) else { return true };
        for field in &fields {
            let cell = text(row.split_off(..usize::from(field[16])).unwrap_or_default());
            let value = match field[11] {
                b'N' | b'F' => {
                    cell.parse::<i64>().map_or_else(|_| cell.parse::<f64>().ok().into(), Value::from)
                }
                b'D' => date(&cell).into(),
                b'L' => match cell.as_bytes() {
                    [b'T' | b't' | b'Y' | b'y'] => true.into(),
                    [b'F' | b'f' | b'N' | b'n'] => false.into(),
                    _ => Value::Null,
                },
                // The format has no other way to write a null.
                _ if cell.is_empty() => Value::Null,
                _ => cell.into(),
            };
            feature.properties.insert(text(&field[..11]), value);
        }
        mark != DELETED
    });
    Ok(())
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
