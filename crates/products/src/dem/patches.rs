//! Taking a DEM's patches through an operation.

use std::ops::Range;

use futures::{
    StreamExt,
    future::LocalBoxFuture,
    stream::{self, LocalBoxStream},
};
use swathe_core::{Grouped, Host, Result, Task, fail, ordered, out_of_line};
use swathe_engine::portable::Portable;
use swathe_formats::{cog::TILE_SIDE, raster::CellWindow};
use swathe_raster::{Patch, ValidCell};
use swathe_spill::{budget::Budget, scratch::BlockStore};

use super::{
    PATCH_SIZE,
    lookahead::Lookahead,
    operation::{Halo, Layer, OtherInputs, RasterOperation},
    rows::Rows,
    unit::{CellRegion, EncodedLayer, EncodedPatch, Encoding, PatchUnit},
    zones::PatchSums,
};
use crate::blocks::Blocks;

const PNG_PATCH_CELLS: u32 = 1 << 18;
const MAX_SIDE: u32 = 1 << 24;
/// A vertex as numbers and as text, in the worker and on its way to the driver.
const VERTEX_BYTES: u64 = 80;

/// Encoded patches in row order, from the north-west.
pub type EncodedPatches<'a> = LocalBoxStream<'a, Result<EncodedPatch>>;

/// Gathers what other inputs hold for the core of a patch.
pub type GatherInputs<'a> = Box<dyn Fn(CellWindow) -> LocalBoxFuture<'a, Result<OtherInputs>> + 'a>;

/// An operation, and the DEM that it is applied to.
pub struct PatchWork {
    pub operation: Portable<dyn RasterOperation>,
    pub encoding: Encoding,
    /// The DEM's columns and rows.
    pub size: [u32; 2],
    /// How many rows the DEM's blocks start before the first row is complete.
    pub block_rows: u32,
    pub region: Option<CellRegion>,
}

/// Where the cells of some rows of patches come from.
pub struct PatchInputs<'a> {
    /// The rows to work on. They start and end at multiples of [`PatchWork::step`], or at the DEM's
    /// end.
    pub rows: Range<u32>,
    /// The blocks that cover [`PatchWork::window_for`] those rows.
    pub blocks: Blocks<'a>,
    pub others: Option<GatherInputs<'a>>,
}

/// The memory that is held for the rows of a DEM of `size`. Fails if `budget` lacks it.
pub(super) fn claim_rows(
    halo: Halo,
    [width, height]: [u32; 2],
    block_rows: u32,
    budget: Budget,
) -> Result<u64> {
    // The band of rows, plus up to one row of patches for the overviews.
    let rows =
        height.min(block_rows.saturating_add(PATCH_SIZE[1] + 2 * halo.margin())) + height.min(PATCH_SIZE[1]);
    let searches = halo.reach().map_or(0, |reach| height.min(reach) / PATCH_SIZE[1] + 6);
    let column =
        u64::from(rows) * size_of::<f32>() as u64 + u64::from(searches) * size_of::<ValidCell>() as u64;
    let bytes = u64::from(width) * column;
    budget.check_held(bytes, &format!("rows of {} cells", Grouped(width.into()))).map(|()| bytes)
}

impl PatchWork {
    /// The columns and rows of a patch's core.
    pub fn step(&self) -> [u32; 2] {
        match self.encoding {
            Encoding::Tiles(_) | Encoding::Discard => PATCH_SIZE,
            Encoding::Png => [self.size[0], (PNG_PATCH_CELLS / self.size[0]).max(1)],
            // Lines may take many times the memory of their cells.
            Encoding::Lines(_) => [TILE_SIDE as u32; 2],
        }
    }

    pub fn count_patches(&self, rows: &Range<u32>) -> u64 {
        let [columns, height] = self.step();
        u64::from(self.size[0].div_ceil(columns)) * u64::from((rows.end - rows.start).div_ceil(height))
    }

    /// The cells that the patches of `rows` depend on.
    pub fn window_for(&self, rows: &Range<u32>) -> CellWindow {
        let halo = self.operation.halo();
        let end = rows.end + halo.margin() + halo.reach().unwrap_or(0);
        CellWindow::new(
            0..self.size[0],
            self.lead_in(rows).saturating_sub(halo.margin())..end.min(self.size[1]),
        )
    }

    /// The row at which reading starts, early enough for a search to find the valid cells above
    /// `rows`.
    fn lead_in(&self, rows: &Range<u32>) -> u32 {
        rows.start.saturating_sub(self.operation.halo().reach().unwrap_or(0)) / self.step()[1]
            * self.step()[1]
    }

    /// What is left of `budget` beside the DEM's rows. Fails if the DEM is too large.
    pub fn spare_budget(&self, budget: Budget) -> Result<Budget> {
        let [width, height] = self.size;
        if width.max(height) > MAX_SIDE {
            fail!(
                TooLarge,
                "it has {width} by {height} cells, and the limit is {} a side",
                Grouped(MAX_SIDE.into())
            );
        }
        Ok(budget.beside(claim_rows(self.operation.halo(), self.size, self.block_rows, budget)?))
    }

    pub fn run<'a, H: Host>(
        &'a self,
        host: &'a H,
        inputs: PatchInputs<'a>,
        budget: Budget,
    ) -> Result<EncodedPatches<'a>> {
        let PatchInputs { rows, blocks, others } = inputs;
        let (halo, top) = (self.operation.halo(), self.window_for(&rows).first[1]);
        let store = BlockStore::new(host, self.spare_budget(budget)?.held());
        let band = Rows::new(Lookahead::new(blocks, self.size, top, halo, store), self.size, top, halo);
        let (cores, first_row) =
            (CellWindow::new(0..self.size[0], self.lead_in(&rows)..rows.end).cut(self.step()), rows.start);
        // A PNG has no way to leave rows out.
        let needs_all = matches!(self.encoding, Encoding::Png);
        let patches = stream::try_unfold((band, cores), move |(mut band, mut cores)| {
            out_of_line(async move {
                while let Some(core) = cores.next() {
                    band.advance(core).await?;
                    if core.first[1] >= first_row {
                        let is_wanted = self.region.as_ref().is_none_or(|region| region.meets(core));
                        let patch = (needs_all || is_wanted && !band.is_empty(core)).then(|| band.cut(core));
                        return Ok(Some(((core, patch), (band, cores))));
                    }
                }
                Ok(None)
            })
        });
        let (layer, copies) = (self.operation.produces().layer, if others.is_some() { 8 } else { 3 });
        let gives_lines = matches!(layer, Some(Layer::Lines { .. }));
        let memory = move |patch: &Patch| {
            let cells = (patch.cells.len() * size_of::<f32>()) as u64;
            match &layer {
                Some(Layer::Lines { count_vertices, .. }) => {
                    count_vertices(patch).saturating_mul(VERTEX_BYTES).saturating_add(copies * cells)
                }
                Some(Layer::Colors | Layer::OpaqueColors) => 3 * copies * cells,
                _ => copies * cells,
            }
        };
        let tasks = patches.boxed_local().map(move |next: Result<(CellWindow, Option<Patch>)>| {
            let wanted = next.as_ref().ok().and_then(|(core, patch)| Some((*core, patch.as_ref()?)));
            let gathering = wanted.zip(others.as_ref()).map(|((core, _), gather)| gather(core));
            let bytes = wanted.map_or(0, |(_, patch)| memory(patch));
            Task {
                bytes,
                future: async move {
                    let (core, patch) = next?;
                    let Some(patch) = patch else {
                        return Ok(EncodedPatch {
                            core,
                            layer: EncodedLayer::Empty,
                            sums: PatchSums::default(),
                        });
                    };
                    if gives_lines {
                        budget.check_held(bytes / 2, "lines so close together")?;
                    }
                    let others = match gathering {
                        Some(gathering) => gathering.await?,
                        None => OtherInputs::default(),
                    };
                    let (operation, encoding) = (self.operation.clone(), self.encoding.clone());
                    let unit = PatchUnit { operation, patch, others, encoding, region: self.region.clone() };
                    Ok(host.run(unit, Vec::new()).await?.0)
                },
            }
        });
        Ok(ordered(tasks, budget.shared(2).units(host)).boxed_local())
    }
}
