//! Runs in a worker: turns a PLY file's vertices into columns.

use swathe_core::{Chunk, Result, Values, fail};

use super::header::{Encoding, Vertex};
use crate::{Decoding, custom, with_numbers};

/// Decodes a piece of a PLY file.
pub const DECODING: Decoding = Decoding {
    kind: "ply",
    decode: |settings, detail, bytes| {
        let (vertex, wanted): (Vertex, Vec<String>) = settings.get()?;
        let chunk = match vertex.encoding {
            Encoding::Text => from_text(&vertex, &wanted, &bytes, detail.get()?)?,
            _ => from_records(&vertex, &wanted, &bytes),
        };
        custom::without_unplaced(chunk, "the PLY file")
    },
};

fn from_records(vertex: &Vertex, wanted: &[String], records: &[u8]) -> Chunk {
    let (length, mut columns, mut at) = (vertex.record_length(), Vec::new(), 0);
    for (name, number) in &vertex.properties {
        if wanted.contains(name) {
            let mut values = number.gather(records, length, at);
            if vertex.encoding == Encoding::BigEndian {
                values.as_bytes_mut().chunks_exact_mut(number.size()).for_each(<[u8]>::reverse);
            }
            columns.push((name.clone(), values));
        }
        at += number.size();
    }
    Chunk { length: records.len() / length, columns }
}

/// `first` is the number of vertices before this text, which has one on each line.
fn from_text(vertex: &Vertex, wanted: &[String], text: &[u8], first: u64) -> Result<Chunk> {
    let (mut numbers, mut length) = (vec![Vec::new(); vertex.properties.len()], 0);
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        length += 1;
        let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let take = |column: &mut Vec<f64>| {
            words.next().and_then(|word| fast_float2::parse(word).ok()).map(|value| column.push(value))
        };
        if numbers.iter_mut().try_for_each(take).is_none() || words.next().is_some() {
            fail!(Damaged, "vertex {} is not {} numbers", first + length as u64, numbers.len());
        }
    }
    let mut columns = Vec::new();
    for ((name, number), numbers) in
        vertex.properties.iter().zip(numbers).filter(|((name, _), _)| wanted.contains(name))
    {
        // A coordinate keeps all of its digits, though the header may call it a `float`.
        let mut values: Values = custom::usual_type(name, *number).zeros(length);
        with_numbers!(&mut values, cells => cells.iter_mut().zip(&numbers).for_each(|(cell, &value)| *cell = value as _));
        if !values.number_type().is_float() && values.to_f64() != numbers {
            fail!(Damaged, "a vertex has a `{name}` that its type cannot hold");
        }
        columns.push((name.clone(), values));
    }
    Ok(Chunk { length, columns })
}
