//! A table of named places, one to a row.

use csv_core::{ReadFieldResult, ReaderBuilder};
use serde_json::{Number, Value};
use swathe_core::{Result, fail};

use super::names::{LONGITUDE, axes, is_one_of, position};
use crate::features::{Feature, Features, decode_text};

impl Features {
    /// A CSV whose header names its coordinates, and perhaps an `id` and a `radius`.
    pub fn from_sites(bytes: &[u8]) -> Result<Self> {
        let mut rows = rows(&decode_text(bytes)).into_iter();
        let names = rows.next().unwrap_or_default();
        let (x, y) = match axes(&names).each_ref().map(Vec::as_slice) {
            [&[x], &[y], _] if x != y => (x, y),
            _ => {
                fail!(Damaged, "its header must name one pair of coordinates, such as longitude and latitude")
            }
        };
        let [id, radius] = ["id", "radius"].map(|name| position(&names, name));
        let feature = |row: Vec<String>| {
            let cell = |at: usize| row.get(at).map_or("", String::as_str);
            let site = match [x, y].map(|at| cell(at).parse()) {
                _ if row.len() > names.len() => Err("its row has more fields than the header".to_owned()),
                [Ok(x), Ok(y)] => Ok(Feature::at([x, y])),
                _ => Err(format!("`{}` and `{}` are not both numbers", cell(x), cell(y))),
            };
            let metres = |text: &str| text.parse::<f64>().map_or_else(|_| typed(text), Into::into);
            Feature {
                id: id.map(|at| typed(cell(at))).into(),
                radius: radius.map(|at| metres(cell(at))).into(),
                properties: names.iter().cloned().zip(row.iter().map(|cell| typed(cell))).collect(),
                ..site.unwrap_or_else(|fault| Feature { fault: Some(fault), ..Feature::default() })
            }
        };
        let crs = is_one_of(&names[x], LONGITUDE).then(|| "EPSG:4326".to_owned());
        Ok(Self { features: rows.map(feature).collect(), crs })
    }
}

/// A number only if it would be written back the same, so that `007` stays a name.
fn typed(cell: &str) -> Value {
    match cell.parse::<Number>() {
        Ok(number) if number.to_string() == cell => number.into(),
        _ => Some(cell).filter(|cell| !cell.is_empty()).into(),
    }
}

fn rows(text: &str) -> Vec<Vec<String>> {
    let header = text.lines().next().unwrap_or_default();
    let delimiter = b"\t;,".iter().copied().max_by_key(|&byte| header.matches(char::from(byte)).count());
    let mut reader = ReaderBuilder::new().delimiter(delimiter.unwrap_or(b',')).build();
    let (mut rest, mut field, mut length) = (text.as_bytes(), vec![0; text.len() + 1], 0);
    let (mut rows, mut row) = (Vec::new(), Vec::new());
    loop {
        let (found, read, written) = reader.read_field(rest, &mut field[length..]);
        (rest, length) = (&rest[read..], length + written);
        match found {
            ReadFieldResult::InputEmpty => {}
            ReadFieldResult::Field { record_end } => {
                row.push(decode_text(field[..std::mem::take(&mut length)].trim_ascii()));
                let whole = record_end.then(|| std::mem::take(&mut row));
                rows.extend(whole.filter(|row| row.iter().any(|cell| !cell.is_empty())));
            }
            ReadFieldResult::OutputFull | ReadFieldResult::End => return rows,
        }
    }
}
