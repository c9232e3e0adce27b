//! The grid that a pass's records describe, and the writing of rasters on it.

use futures::future::LocalBoxFuture;
use swathe_core::{Host, Result, Window};
use swathe_formats::cog::{Description, Samples};
use swathe_job::{observer::Progress, target::Target};
use swathe_points::tile::Band;
use swathe_products::{
    grid_definition::GridDefinition,
    grid_parts::{CellReader, CellValues, Finished},
    pyramid::write_cog,
    write_raster::Destination,
};
use swathe_spill::budget::Budget;

pub struct Site<'a, H: Host> {
    pub host: &'a H,
    pub definition: &'a GridDefinition,
    pub grid: Window,
    pub budget: Budget,
    pub progress: &'a mut dyn FnMut(Progress) -> Result<()>,
}

/// Gives the cells of a part in row order, with NaN in empty ones. It may give none if all are empty.
pub type ReadCells<'a> = Box<dyn Fn(Window) -> LocalBoxFuture<'a, Result<Vec<f32>>> + 'a>;

/// A raster of one band.
pub struct Layer<'a> {
    pub name: &'a str,
    pub window: Window,
    pub samples: Samples,
    pub tags: Vec<(String, String)>,
    pub read: ReadCells<'a>,
}

impl CellReader for Layer<'_> {
    fn bands(&self) -> Vec<Band> {
        vec![Band { name: self.name.to_owned(), is_height: false, empty: f32::NAN }]
    }

    fn tags(&self) -> Vec<(String, String)> {
        self.tags.clone()
    }

    fn read(&self, part: Window) -> LocalBoxFuture<'_, Result<Vec<Vec<f32>>>> {
        Box::pin(async move { Ok(vec![(self.read)(part).await?]) })
    }
}

impl<H: Host> Site<'_, H> {
    pub async fn write(&mut self, target: &Target, layer: Layer<'_>) -> Result<()> {
        let window = layer.window;
        let description = Description {
            size: window.size,
            bands: vec![(layer.name.to_owned(), None)],
            geotransform: Some(self.definition.lattice.geotransform(window.first)),
            keys: self.definition.crs.as_ref().map(|crs| crs.to_geo_keys(&Default::default())).transpose()?,
            samples: layer.samples,
            metadata: layer.tags(),
        };
        let (host, name, file) = (self.host, &target.name, target.create(self.host).await?);
        let destination = Destination { host, file, name, budget: self.budget, progress: self.progress };
        let cells = Finished::<H> { values: CellValues::Other(Box::new(layer)), window };
        write_cog(destination, description, cells.tiles())
            .await
            .map(drop)
            .map_err(|error| error.in_file(name))
    }
}

pub fn area(window: Window) -> usize {
    window.size[0] as usize * window.size[1] as usize
}
