//! The operation that fills a DEM's empty cells, which both `raster_fill` and a grid's `fill` use.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use swathe_core::{Host, Result, fail};
use swathe_crs::Crs;
use swathe_engine::{
    placement::Placement, polygon_file::Shapes, polygons::Polygons, portable::Portable, tally::Tally,
};
use swathe_formats::{cog::Description, raster::place};
use swathe_raster::{Array2, Fill, Patch};
use swathe_spill::budget::Budget;

use super::{
    PATCH_SIZE,
    operation::{Halo, Layer, OtherInputs, Products, RasterOperation, Results},
    patches::{PatchInputs, PatchWork, claim_rows},
    unit::Encoding,
};
use crate::{blocks::Blocks, pyramid::Written, write_raster::Destination};

#[derive(Serialize, Deserialize)]
pub struct FillGaps {
    pub fill: Fill,
    pub within: Option<FillBoundary>,
}

impl FillGaps {
    /// The memory that filling a grid of `size` holds. Fails if `budget` lacks it.
    pub fn claim_rows(&self, size: [u32; 2], budget: Budget) -> Result<u64> {
        claim_rows(self.halo(), size, PATCH_SIZE[1], budget)
    }

    /// Fills a grid whose `blocks` are the size of patches, and writes it.
    pub async fn write<H: Host>(
        self,
        description: Description,
        blocks: Blocks<'_>,
        to: Destination<'_, H>,
    ) -> Result<Written> {
        let (size, encoding) = (description.size, Encoding::Tiles(description.samples));
        let work = PatchWork {
            operation: Portable::new(Arc::new(self)),
            encoding,
            size,
            block_rows: PATCH_SIZE[1],
            region: None,
        };
        let patches = work.run(to.host, PatchInputs { rows: 0..size[1], blocks, others: None }, to.budget)?;
        to.write_cog(description, patches).await
    }
}

impl RasterOperation for FillGaps {
    fn halo(&self) -> Halo {
        Halo::NearestValid { margin: self.fill.smoothing, reach: self.fill.max_dist as u32 }
    }

    fn produces(&self) -> Products {
        Layer::Heights.into()
    }

    fn apply(&self, patch: Patch, _: &OtherInputs) -> Result<Results> {
        let Some(outline) = &self.within else { return Ok(self.fill.fill(patch).into()) };
        let (first, before) = (patch.core_first(), patch.clone().into_core());
        let mut cells = self.fill.fill(patch);
        outline.keep_side(true, first, &|at| before[at].is_nan(), &mut cells)?;
        Ok(cells.into())
    }
}

/// The polygons that filled cells are kept within, or that a DEM is clipped by.
#[derive(Serialize, Deserialize)]
pub struct FillBoundary {
    geotransform: [f64; 6],
    /// From the DEM's coordinates to the polygons'.
    placement: Placement,
    polygons: Arc<Polygons>,
}

impl FillBoundary {
    /// Prepares `shapes` for a DEM with this geotransform and CRS.
    pub fn new(shapes: Shapes, geotransform: Option<[f64; 6]>, crs: Option<&Crs>) -> Result<Self> {
        let (area, polygons) = shapes.beside(crs.is_some())?;
        let Some(geotransform) = geotransform else {
            fail!(InvalidArgument, "it does not say where its cells are, so polygons cannot be applied")
        };
        let area = area.beside_crs(crs)?;
        let placement = Placement::between(crs, area.crs.as_ref()).within(&area);
        Ok(Self { geotransform, placement, polygons: polygons.into() })
    }

    /// Empties the valid `cells` that are on the wrong side of the boundary, among those that `may_go` by their row
    /// and column. `first` is their first column and row in the DEM.
    pub fn keep_side(
        &self,
        inside: bool,
        first: [u32; 2],
        may_go: &dyn Fn((usize, usize)) -> bool,
        cells: &mut Array2<f32>,
    ) -> Result<()> {
        let is_tested = |&(at, z): &((usize, usize), &f32)| !z.is_nan() && may_go(at);
        let tested: Vec<_> = cells.indexed_iter().filter(is_tested).map(|(at, _)| at).collect();
        if tested.is_empty() {
            return Ok(());
        }
        let centre = |&(row, column): &(usize, usize)| {
            let centre = [f64::from(first[0]) + column as f64 + 0.5, f64::from(first[1]) + row as f64 + 0.5];
            <(f64, f64)>::from(place(&self.geotransform, centre))
        };
        let (mut x, mut y): (Vec<f64>, Vec<f64>) = tested.iter().map(centre).unzip();
        let sides = self.placement.apply([&mut x, &mut y], &mut Tally::default())?;
        let mut sides = sides.unwrap_or_else(|| vec![true; tested.len()]);
        self.polygons.narrow([&x, &y], [0.0; 2], &mut sides);
        tested
            .iter()
            .zip(sides)
            .filter(|(_, side)| *side != inside)
            .for_each(|(&at, _)| cells[at] = f32::NAN);
        Ok(())
    }
}
