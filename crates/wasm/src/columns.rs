//! Moves chunks of columns between wasm memory and typed arrays.

use js_sys::{
    Array, BigInt64Array, BigUint64Array, Float32Array, Float64Array, Int8Array, Int16Array, Int32Array,
    Uint8Array, Uint16Array, Uint32Array,
};
use serde::Deserialize;
use swathe_core::{Chunk, NumberType, Values};
use wasm_bindgen::prelude::*;

/// A column that a user's reader or hook made: `PackedColumn` in `pkg/src/columns.ts`.
#[derive(Deserialize)]
pub struct PackedColumn {
    name: String,
    #[serde(rename = "type")]
    number_type: NumberType,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
}

/// The chunk's length is that of its longest column.
pub fn unpack_chunk(columns: Vec<PackedColumn>) -> Chunk {
    let mut chunk = Chunk::default();
    for PackedColumn { name, number_type, bytes } in columns {
        chunk.length = chunk.length.max(bytes.len() / number_type.size());
        chunk.columns.push((name, number_type.gather(&bytes, number_type.size(), 0)));
    }
    chunk
}

/// Makes a `RawChunk`. Each column is copied out of wasm memory once, into an array that can be transferred.
pub fn chunk_to_js(chunk: Chunk) -> JsValue {
    let columns = chunk.columns.iter().map(|(name, values)| {
        let array: JsValue = match values {
            Values::U8(values) => Uint8Array::from(&values[..]).into(),
            Values::I8(values) => Int8Array::from(&values[..]).into(),
            Values::U16(values) => Uint16Array::from(&values[..]).into(),
            Values::I16(values) => Int16Array::from(&values[..]).into(),
            Values::U32(values) => Uint32Array::from(&values[..]).into(),
            Values::I32(values) => Int32Array::from(&values[..]).into(),
            Values::U64(values) => BigUint64Array::from(&values[..]).into(),
            Values::I64(values) => BigInt64Array::from(&values[..]).into(),
            Values::F32(values) => Float32Array::from(&values[..]).into(),
            Values::F64(values) => Float64Array::from(&values[..]).into(),
        };
        Array::of2(&name.into(), &array)
    });
    Array::of2(&chunk.length.into(), &columns.collect::<Array>()).into()
}
