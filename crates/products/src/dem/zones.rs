//! The zones that a table has rows for, and the sums of those rows.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use swathe_core::{Result, bulk};
use swathe_formats::raster::CellWindow;
use swathe_raster::zone::{Edge, Tiling, ZoneOutline};

/// A polygon in a DEM's columns and rows.
pub struct Zone {
    pub label: Value,
    pub outline: ZoneOutline,
}

/// One zone's share of a patch.
#[derive(Serialize, Deserialize)]
pub struct ZonePart {
    /// The zone's position in its file.
    pub zone: usize,
    /// The DEM's columns and rows that the part covers.
    pub cells: [Range<u32>; 2],
    #[serde(with = "bulk")]
    pub edges: Vec<Edge>,
}

/// Which zones each patch meets.
pub struct ZoneIndex<'a> {
    zones: &'a [Zone],
    /// The parts in each patch, keyed by its core's first column and row. Their edges are filled in
    /// later.
    parts: FxHashMap<[u32; 2], Vec<ZonePart>>,
}

/// The rows of a table.
pub struct Sums {
    pub whole: Vec<f64>,
    /// A row for each zone, in the order of the zones' file.
    pub zones: Vec<ZoneSums>,
}

pub struct ZoneSums {
    pub label: Value,
    pub sums: Vec<f64>,
}

/// What one patch adds to a table.
#[derive(Default, Serialize, Deserialize)]
pub struct PatchSums {
    /// The indices of the zones that the patch meets.
    pub zones: Vec<usize>,
    /// The sums of the whole patch, and then those of each zone.
    pub sums: Vec<Vec<f64>>,
}

impl<'a> ZoneIndex<'a> {
    /// Indexes `zones` for a DEM of `size` that is cut into patches of `step`.
    pub fn new(zones: &'a [Zone], size: [u32; 2], step: [u32; 2]) -> Result<Self> {
        let mut parts = FxHashMap::<_, Vec<_>>::default();
        for (zone, Zone { outline, .. }) in zones.iter().enumerate() {
            let all = outline.parts(&Tiling { size, step, origin: [0; 2] })?;
            for cells in all.into_iter().filter(|cells| !cells.iter().any(Range::is_empty)) {
                let patch = [0, 1].map(|axis| cells[axis].start / step[axis] * step[axis]);
                parts.entry(patch).or_default().push(ZonePart { zone, cells, edges: Vec::new() });
            }
        }
        Ok(Self { zones, parts })
    }

    pub fn parts_in(&self, core: CellWindow) -> Vec<ZonePart> {
        let with_edges = |ZonePart { zone, cells, .. }: &ZonePart| {
            let mut edges = Vec::new();
            self.zones[*zone].outline.edges_for(cells, &mut edges);
            ZonePart { zone: *zone, cells: cells.clone(), edges }
        };
        self.parts.get(&core.first).into_iter().flatten().map(with_edges).collect()
    }
}

impl PatchSums {
    pub fn is_zero(&self) -> bool {
        self.sums.iter().flatten().all(|&sum| sum == 0.0)
    }
}

impl Sums {
    pub fn new(zones: &[Zone]) -> Self {
        let empty = |zone: &Zone| ZoneSums { label: zone.label.clone(), sums: Vec::new() };
        Self { whole: Vec::new(), zones: zones.iter().map(empty).collect() }
    }

    /// Patches are added in their order, so that rounding is the same in every run.
    pub fn add(&mut self, patch: &PatchSums) {
        let add = |sums: &mut Vec<f64>, more: &Vec<f64>| {
            sums.resize(more.len(), 0.0);
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        };
        if let Some((whole, by_zone)) = patch.sums.split_first() {
            add(&mut self.whole, whole);
            patch.zones.iter().zip(by_zone).for_each(|(&zone, more)| add(&mut self.zones[zone].sums, more));
        }
    }

    pub fn finish(&mut self, finish_row: fn(&[f64]) -> Vec<f64>) {
        for row in self.zones.iter_mut().map(|zone| &mut zone.sums).chain([&mut self.whole]) {
            *row = finish_row(row);
        }
    }
}
