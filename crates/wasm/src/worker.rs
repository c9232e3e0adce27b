//! Running one unit in a worker's own instance.

use js_sys::{Array, Uint8Array};
use swathe_core::{Chunk, Result, Unit, deferred_in_unit, fail, take_rest_missed};
use swathe_engine::work::{CellUnit, CompressUnit, PointUnit};
use swathe_hooks::files::{HashUnit, UnpackUnit};
use swathe_products::{
    dem_units::{HeightsUnit, PatchUnit},
    write::{NodeUnit, SortUnit, SubtreeUnit},
};
use swathe_zonal::ZoneUnit;
use wasm_bindgen::prelude::*;

use crate::{columns::chunk_to_js, convert::internal, memory::keep_headroom};

/// Returns `[report, chunk]`: bytes for the driver, and any `RawChunk` for the user.
/// Returns `undefined` if the unit has to be run again with the rest module loaded.
#[wasm_bindgen(js_name = runUnit)]
pub fn run_unit(kind: &str, unit: &[u8], input: Vec<u8>) -> Result<Option<Array>, JsError> {
    keep_headroom();
    let outcome = run_kind(kind, unit, input);
    if take_rest_missed() {
        return Ok(None);
    }
    let (report, chunk) = outcome?;
    Ok(Some(Array::of2(&Uint8Array::from(&report[..]), &chunk.map_or(JsValue::UNDEFINED, chunk_to_js))))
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
