//! Running one unit in a worker's own instance.

use js_sys::{
    Array, BigInt64Array, BigUint64Array, Float32Array, Float64Array, Int8Array, Int16Array, Int32Array,
    Uint8Array, Uint16Array, Uint32Array,
};
use swathe_core::{Chunk, Result, Unit, Values, deferred_in_unit, fail, take_rest_missed};
use swathe_engine::work::{CellUnit, CompressUnit, PointUnit};
use swathe_hooks::files::{HashUnit, UnpackUnit};
use swathe_products::{
    dem_units::{HeightsUnit, PatchUnit},
    write::{NodeUnit, SortUnit, SubtreeUnit},
};
use swathe_zonal::ZoneUnit;
use wasm_bindgen::prelude::*;

use crate::{internal, memory::keep_headroom};

/// Returns `[report, chunk]`: bytes for the driver, and `[length, [name, values][]]` for the user or nothing.
/// Returns nothing at all if the unit has to be run again with the rest of the module.
#[wasm_bindgen(js_name = runUnit)]
pub fn run_unit(kind: &str, unit: &[u8], input: Vec<u8>) -> Result<Option<Array>, JsError> {
    keep_headroom();
    let outcome = run_kind(kind, unit, input);
    if take_rest_missed() {
        return Ok(None);
    }
    let (report, chunk) = outcome?;
    Ok(Some(Array::of2(&Uint8Array::from(&report[..]), &chunk.map_or(JsValue::UNDEFINED, export))))
}

fn run_kind(kind: &str, unit: &[u8], input: Vec<u8>) -> Result<(Vec<u8>, Option<Chunk>)> {
    match kind {
        PointUnit::KIND => run::<PointUnit>(unit, input),
        CellUnit::KIND => deferred_in_unit(|| run::<CellUnit>(unit, input)),
        CompressUnit::KIND => run::<CompressUnit>(unit, input),
        SortUnit::KIND => deferred_in_unit(|| run::<SortUnit>(unit, input)),
        SubtreeUnit::KIND => deferred_in_unit(|| run::<SubtreeUnit>(unit, input)),
        NodeUnit::KIND => deferred_in_unit(|| run::<NodeUnit>(unit, input)),
        HashUnit::KIND => deferred_in_unit(|| run::<HashUnit>(unit, input)),
        UnpackUnit::KIND => deferred_in_unit(|| run::<UnpackUnit>(unit, input)),
        HeightsUnit::KIND => deferred_in_unit(|| run::<HeightsUnit>(unit, input)),
        PatchUnit::KIND => run::<PatchUnit>(unit, input),
        ZoneUnit::KIND => deferred_in_unit(|| run::<ZoneUnit>(unit, input)),
        _ => fail!(Internal, "unknown kind of unit"),
    }
}

#[inline(never)]
fn run<U: Unit>(unit: &[u8], input: Vec<u8>) -> Result<(Vec<u8>, Option<Chunk>)> {
    let (report, chunk) = match postcard::from_bytes::<U>(unit).map_err(internal)?.run(input) {
        Ok((report, chunk)) => (Ok(report), chunk),
        Err(error) => (Err(error), None),
    };
    Ok((postcard::to_stdvec::<Result<U::Report>>(&report).map_err(internal)?, chunk))
}

/// Copies each column out of wasm memory, once, into an array that can be transferred.
pub fn export(chunk: Chunk) -> JsValue {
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
