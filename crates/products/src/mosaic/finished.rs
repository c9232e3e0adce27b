//! A finished mosaic, as the bands of a raster.

use futures::future::LocalBoxFuture;
use swathe_core::{Host, Result, Window};
use swathe_points::tile::Band;
use swathe_raster::mosaic::finished_bands;

use super::sheet::{Sheet, Store};
use crate::grid_parts::CellReader;

const BANDS: [&str; 3] = ["z", "source", "uncertainty"];

pub struct FinishedCells<'a, H: Host> {
    pub store: Store<'a, H>,
    pub sheet: Sheet,
    /// The name of each survey, best first.
    pub names: Vec<String>,
    pub only_heights: bool,
}

impl<H: Host> FinishedCells<'_, H> {
    fn band_count(&self) -> usize {
        if self.only_heights { 1 } else { BANDS.len() }
    }
}

impl<H: Host> CellReader for FinishedCells<'_, H> {
    fn bands(&self) -> Vec<Band> {
        let band =
            |&name: &&str| Band { name: name.to_owned(), is_height: name != "source", empty: f32::NAN };
        BANDS[..self.band_count()].iter().map(band).collect()
    }

    fn tags(&self) -> Vec<(String, String)> {
        (1..)
            .zip(&self.names)
            .map(|(number, name): (u32, _)| (format!("SOURCE_{number}"), name.clone()))
            .collect()
    }

    fn read(&self, part: Window) -> LocalBoxFuture<'_, Result<Vec<Vec<f32>>>> {
        Box::pin(async move {
            let packs = self.store.read(&self.sheet, part).await?;
            Ok(if packs.is_empty() { Vec::new() } else { finished_bands(&packs, part, self.band_count()) })
        })
    }
}
