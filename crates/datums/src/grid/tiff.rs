//! Grids in PROJ's profile of GeoTIFF, users' separation rasters, and NetCDF grids.

use swathe_core::{ErrorCode, File, Result, deferred, fail, when_loaded};
use swathe_crs::{Crs, Unit};
use swathe_formats::{
    Bytes, Reader,
    geotiff::{self, TiffPage},
    hdf5::{self, Hdf5Args},
    raster::{CellWindow, Raster, place},
};

use super::angular_page;
use crate::{grid_id::GridId, window::Page};

pub struct Nodes {
    cells: Cells,
    bands: Vec<usize>,
    /// What turns each band into metres, or into degrees to the east and north.
    factors: Vec<f64>,
}

enum Cells {
    Page(Box<dyn Raster>),
    Variable(Box<dyn Reader>),
}

/// A variable of heights in metres, on longitudes and latitudes.
pub async fn open_netcdf(file: &dyn File, variable: &str) -> Result<(Page, super::Nodes)> {
    let arguments = Hdf5Args { variable: Some(variable.into()), ..Hdf5Args::default() };
    let reader = deferred(|| hdf5::open(file, arguments, None)).await?;
    let nodes = Nodes { cells: Cells::Variable(reader), bands: vec![0], factors: vec![1.0] };
    Ok((nodes.page()?, super::Nodes::Tiff(nodes)))
}

pub async fn open(file: &dyn File, id: &GridId) -> Result<(Vec<(Page, super::Nodes)>, Option<Crs>)> {
    let mut all = geotiff::pages(file).await?;
    let is_own = matches!(id, GridId::Own(_));
    all.truncate(if is_own { 1 } else { usize::MAX });
    // A subgrid may leave out what the first page has said.
    let first = &all[0];
    let (bands, factors) = if id.is_horizontal() { offsets(first)? } else { heights(first)? };
    let is_biquadratic = first.item("interpolation_method") == Some("biquadratic");
    let crs = first.declared.crs.clone();
    let is_angular = crs.as_ref().map_or(!is_own, Crs::is_geographic);
    let page = |TiffPage { raster, .. }| {
        let nodes = Nodes { cells: Cells::Page(raster), bands: bands.clone(), factors: factors.clone() };
        Ok((Page { is_angular, is_biquadratic, ..nodes.page()? }, super::Nodes::Tiff(nodes)))
    };
    Ok((all.into_iter().map(page).collect::<Result<_>>()?, crs))
}

fn band_named(page: &TiffPage, names: &[&str]) -> Option<usize> {
    let bands = &page.raster.layout().bands;
    bands.iter().position(|band| band.name.as_deref().is_some_and(|name| names.contains(&name)))
}

fn unit_of(page: &TiffPage, band: usize) -> Option<&str> {
    page.raster.layout().bands.get(band)?.unit.as_deref().filter(|unit| !unit.is_empty())
}

fn heights(page: &TiffPage) -> Result<(Vec<usize>, Vec<f64>)> {
    if let Some(kind) = page.item("TYPE").filter(|kind| kind.ends_with("_OFFSET") && !kind.contains("HEIGHT"))
    {
        fail!(Damaged, "it is a grid of type {kind}, and one of heights is needed");
    }
    let band = band_named(page, &["geoid_undulation", "hydroid_height", "vertical_offset"]).unwrap_or(0);
    let unit = unit_of(page, band).map(Unit::parse).transpose()?.or(page.declared.heights.unit.clone());
    Ok((vec![band], vec![unit.map_or(1.0, |unit| unit.metres)]))
}

fn offsets(page: &TiffPage) -> Result<(Vec<usize>, Vec<f64>)> {
    if let Some(kind) = page.item("TYPE").filter(|kind| kind.starts_with("VERTICAL")) {
        fail!(Damaged, "it is a grid of type {kind}, and one of positions is needed");
    }
    let east = band_named(page, &["longitude_offset"]).unwrap_or(1);
    let north = band_named(page, &["latitude_offset"]).unwrap_or(0);
    let degrees = match unit_of(page, north) {
        None | Some("arc-second" | "arc-seconds") => 1.0 / 3600.0,
        Some("degree") => 1.0,
        Some("radian") => 1_f64.to_degrees(),
        Some(unit) => fail!(Unsupported, "its offsets are in `{unit}`, which is no unit of angle"),
    };
    let sign = if page.item("positive_value") == Some("west") { -1.0 } else { 1.0 };
    Ok((vec![east, north], vec![sign * degrees, degrees]))
}

impl Nodes {
    fn raster(&self) -> Result<&dyn Raster> {
        match &self.cells {
            Cells::Page(raster) => Ok(&**raster),
            Cells::Variable(reader) => {
                reader.raster().ok_or_else(|| ErrorCode::Damaged.error("it is not a regular grid"))
            }
        }
    }

    fn page(&self) -> Result<Page> {
        let layout = self.raster()?.layout();
        let Some(geotransform @ [_, width, 0.0, _, 0.0, height]) = layout.geotransform else {
            fail!(Unsupported, "it is rotated or has no georeferencing; warp it to a plain grid")
        };
        if self.bands.iter().any(|&band| band >= layout.bands.len()) {
            fail!(Damaged, "it has too few bands");
        }
        Ok(angular_page(place(&geotransform, [0.5; 2]), [width, height], layout.size))
    }

    pub fn block(&self) -> Result<[u32; 2]> {
        Ok(self.raster()?.layout().block)
    }

    pub async fn read(&self, file: &dyn File, window: CellWindow) -> Result<Vec<Vec<f32>>> {
        let piece = self.raster()?.piece(file, window, &self.bands).await?;
        let bytes = match piece.bytes {
            Bytes::Ranges(ranges) => file.gather(&ranges).await?,
            Bytes::Ready(bytes) => bytes,
            Bytes::Beside { .. } => fail!(Internal, "a grid's block is in another file"),
        };
        let decoder = self.raster()?.decoder(&self.bands)?;
        let cells = when_loaded(|| decoder.decode(&piece.detail, &bytes)).await?;
        let bands =
            cells.bands.iter().zip(&decoder.bands).zip(&self.factors).map(|((cells, band), factor)| {
                let values = cells.scaled(band).into_iter().zip(&cells.valid);
                values
                    .map(|(value, &is_valid)| if is_valid { (value * factor) as f32 } else { f32::NAN })
                    .collect()
            });
        Ok(bands.collect())
    }
}
