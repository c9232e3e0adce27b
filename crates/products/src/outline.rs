//! Keeping a DEM's filled cells within polygons.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_crs::Crs;
use swathe_engine::{placement::Placement, polygons::Polygons, tally::Tally};
use swathe_formats::raster::CellWindow;
use swathe_sources::region::Area;

#[derive(Clone, Serialize, Deserialize)]
pub struct Outline {
    geotransform: [f64; 6],
    /// From the DEM's coordinates to the polygons'.
    placement: Placement,
    polygons: Arc<Polygons>,
}

impl Outline {
    /// For a DEM with this geotransform and CRS.
    pub fn new(
        area: &Area,
        polygons: Arc<Polygons>,
        geotransform: Option<[f64; 6]>,
        crs: Option<&Crs>,
    ) -> Result<Self> {
        let Some(geotransform) = geotransform else {
            fail!(InvalidArgument, "it does not say where its cells are, so `fill_within` cannot be applied")
        };
        let area = area.beside_crs(crs)?;
        let placement = Placement::between(crs, area.crs.as_ref()).within(&area);
        Ok(Self { geotransform, placement, polygons })
    }

    /// Empties those of `window`'s `cells` that lie outside, and were empty `before` the fill.
    pub fn trim(&self, window: CellWindow, before: &[f32], cells: &mut [f32]) -> Result<()> {
        let filled: Vec<_> =
            (0..cells.len()).filter(|&at| before[at].is_nan() && !cells[at].is_nan()).collect();
        if filled.is_empty() {
            return Ok(());
        }
        let (place, width) = (self.geotransform, window.size[0] as usize);
        let centre = |&at: &usize| {
            let column = f64::from(window.first[0]) + (at % width) as f64 + 0.5;
            let row = f64::from(window.first[1]) + (at / width) as f64 + 0.5;
            (place[0] + column * place[1] + row * place[2], place[3] + column * place[4] + row * place[5])
        };
        let (mut x, mut y): (Vec<f64>, Vec<f64>) = filled.iter().map(centre).unzip();
        let inside = self.placement.apply([&mut x, &mut y], &mut Tally::default())?;
        let mut inside = inside.unwrap_or_else(|| vec![true; filled.len()]);
        self.polygons.narrow([&x, &y], [0.0; 2], &mut inside);
        filled
            .iter()
            .zip(inside)
            .filter(|(_, is_inside)| !is_inside)
            .for_each(|(&at, _)| cells[at] = f32::NAN);
        Ok(())
    }
}
