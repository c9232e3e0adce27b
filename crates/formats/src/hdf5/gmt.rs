//! The old NetCDF grids of GMT, which hold their cells in one flat array, from the north-west corner.

use std::rc::Rc;

use swathe_core::{Result, fail};
use swathe_crs::Crs;

use super::{
    Hdf5Args,
    catalog::{GroupCatalog, Variable},
    datasets::UNKNOWN_DATUM,
    field::Field,
    grid::{Grid, RegularAxis},
    library::{Array, StorageLayout},
    plan,
    slab::Along,
};
use crate::{
    Reader,
    raster_points::{self, RasterFile},
};

const VARIABLES: [&str; 4] = ["x_range", "y_range", "dimension", "z"];

pub fn applies(catalog: &GroupCatalog, args: &Hdf5Args) -> bool {
    let is_flat =
        |name| catalog.variable(name).ok().flatten().is_some_and(|variable| variable.shape().len() == 1);
    args.coordinates().is_ok_and(|given| matches!(given, [None, None, None | Some("z")]))
        && VARIABLES.into_iter().all(is_flat)
}

pub async fn open(catalog: &mut GroupCatalog<'_>, args: &Hdf5Args) -> Result<Box<dyn Reader>> {
    let (x_range, z) = (catalog.require("x_range").await?, catalog.require("z").await?);
    let [west, east] = pair(catalog, "x_range").await?;
    let [south, north] = pair(catalog, "y_range").await?;
    let [columns, rows] = pair(catalog, "dimension").await?.map(|count| count as u64);
    // The range runs between the outer cells' edges if `node_offset` is 1, and else between their centres.
    let inset = z.attributes().number("node_offset").filter(|offset| *offset == 1.0).unwrap_or(0.0);
    let axis = |from: f64, to: f64, count: u64| {
        let step = (to - from) / (count as f64 - 1.0 + inset);
        RegularAxis { first: from + inset * step / 2.0, step, count }
    };
    let axes @ [x, y] = [axis(west, east, columns), axis(north, south, rows)];
    if columns.checked_mul(rows) != Some(z.shape()[0])
        || !(x.step > 0.0 && y.step < 0.0 && (x.step - y.step).is_finite())
    {
        fail!(Damaged, "its `dimension` and ranges do not describe the {} cells of `z`", z.shape()[0]);
    }
    let unit = x_range.attributes().text("units").unwrap_or_default().to_lowercase();
    let crs = (unit.contains("degree") || unit.contains("longitude")).then(|| Crs::parse(UNKNOWN_DATUM));
    let mut about = RasterFile { format: format!("GMT {}", catalog.format()), ..RasterFile::default() };
    about.declared = super::declare(crs, &mut about.warnings);
    let grid = Grid::new(axes, vec![(None, in_rows(&z, [rows, columns])?)], z.attributes().text("units"))?;
    raster_points::reader(Box::new(grid), about, &args.raster)
}

async fn pair(catalog: &mut GroupCatalog<'_>, name: &str) -> Result<[f64; 2]> {
    let variable = catalog.require(name).await?;
    if variable.shape() != [2] {
        fail!(Damaged, "its `{name}` is not two numbers");
    }
    let values = plan::read(catalog.file, &[&variable.field([Along::Columns])], [0..1, 0..2])
        .await?
        .remove(0)
        .values
        .to_f64();
    Ok([values[0], values[1]])
}

/// The flat array as one of `shape`.
fn in_rows(z: &Variable, shape: [u64; 2]) -> Result<Field> {
    let Array { path, codec, fill, layout: StorageLayout::Contiguous(start), .. } = &*z.dataset.array else {
        fail!(Unsupported, "its flat `z` is stored in chunks; convert it with `gmt grdconvert IN out.nc`");
    };
    let (path, codec, fill, layout) =
        (path.clone(), codec.clone(), fill.clone(), StorageLayout::Contiguous(*start));
    let array = Rc::new(Array { path, shape: shape.into(), chunk: shape.into(), codec, fill, layout });
    Ok(Field { array, ..z.field([Along::Rows, Along::Columns]) })
}
