//! What a WebAssembly worker runs.

use swathe_core::{Chunk, Result};
use swathe_engine::portable::{self, WorkerType};
use swathe_hooks::{
    files::{HashUnit, UnpackUnit},
    points::HOOKS,
    rasters,
};
use swathe_zonal::{LayerUnit, PlotUnit, ZoneUnit};

const OTHERS: &[WorkerType] = &[
    WorkerType::unit::<HashUnit>(),
    WorkerType::unit::<UnpackUnit>(),
    WorkerType::unit::<ZoneUnit>(),
    WorkerType::unit::<PlotUnit>(),
    WorkerType::unit::<LayerUnit>(),
];

/// Runs an encoded unit. Gives the encoding of its `Result<Report>`, and any chunk for the user.
pub fn run_unit(kind: &str, unit: &[u8], input: Vec<u8>) -> Result<(Vec<u8>, Option<Chunk>)> {
    portable::run_unit(find, kind, unit, input)
}

fn find(name: &str) -> Option<&'static WorkerType> {
    all().find(|known| (known.name)() == name)
}

fn all() -> impl Iterator<Item = &'static WorkerType> {
    let of_crates = [
        swathe_products::WORKER_TYPES,
        swathe_engine::WORKER_TYPES,
        swathe_engine::steps::WORKER_TYPES,
        rasters::WORKER_TYPES,
        rasters::UNITS,
        OTHERS,
    ];
    of_crates.into_iter().chain(HOOKS.iter().map(|hook| hook.worker_types)).flatten()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    #[test]
    fn no_two_units_share_a_name() {
        let mut seen = HashSet::new();
        // An operation is named by its type, which several hooks may share.
        let kinds = super::all().map(|known| (known.name)()).filter(|name| !name.contains("::"));
        kinds.for_each(|name| assert!(seen.insert(name), "{name}"));
    }
}
