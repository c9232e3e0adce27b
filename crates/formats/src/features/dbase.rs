//! The table of a shapefile's attributes.

use serde_json::{Number, Value};
use swathe_core::{Result, fail};

use super::Features;

const DELETED: u8 = b'*';
const END_OF_FIELDS: u8 = b'\r';

impl Features {
    /// Gives each feature its row of a `.dbf`, and drops those whose row is deleted. `cpg` is the text of the file
    /// that names its encoding.
    pub fn add_dbase(&mut self, bytes: &[u8], cpg: Option<&str>) -> Result<()> {
        let Some((head, rest)) = bytes.split_first_chunk::<32>() else {
            fail!(Damaged, "its .dbf is cut short")
        };
        let [start, length] = [8, 10].map(|at| usize::from(u16::from_le_bytes([head[at], head[at + 1]])));
        let fields: Vec<_> =
            rest.as_chunks::<32>().0.iter().take_while(|field| field[0] != END_OF_FIELDS).collect();
        let mut rows = bytes.get(start..).unwrap_or_default().chunks_exact(length.max(1));
        let width: usize = fields.iter().map(|field| usize::from(field[16])).sum();
        if width >= length || rows.len() < self.features.len() {
            fail!(Damaged, "its .dbf does not have a row for each of its {} shapes", self.features.len());
        }
        let is_utf8 = cpg.is_some_and(|name| name.contains("65001") || name.to_lowercase().contains("utf"));
        let text = |bytes: &[u8]| -> String {
            let bytes = bytes.split(|&byte| byte == 0).next().unwrap_or_default().trim_ascii();
            // The format's own encoding is Latin-1.
            if is_utf8 { super::decode_text(bytes) } else { bytes.iter().copied().map(char::from).collect() }
        };
        self.features.retain_mut(|feature| {
            let Some((&mark, mut row)) = rows.next().and_then(<[u8]>::split_first) else { return true };
            for field in &fields {
                let cell = text(row.split_off(..usize::from(field[16])).unwrap_or_default());
                let value = match field[11] {
                    b'N' | b'F' => cell.parse::<Number>().map_or(Value::Null, Value::Number),
                    _ => cell.into(),
                };
                feature.properties.insert(text(&field[..11]), value);
            }
            mark != DELETED
        });
        Ok(())
    }
}
