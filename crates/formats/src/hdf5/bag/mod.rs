//! The Bathymetric Attributed Grid.

mod nodes;
mod xml;

use swathe_core::{NumberType, Result, fail};
use swathe_crs::Unit;

pub use self::nodes::NODE_DECODING;
use super::{
    Hdf5Args,
    args::choice,
    catalog::{GroupCatalog, Variable, split},
    field::Field,
    grid::Grid,
    library::Member,
    plan,
    slab::Along,
};
use crate::{
    Reader,
    raster::RasterArgs,
    raster_points::{self, RasterFile},
};

const ROOT: &str = "BAG_root";
const NODATA: f64 = 1e6;
const MAX_XML_BYTES: u64 = 16 << 20;
/// GDAL's modes, which Fetchez takes. All but the second give the nodes themselves.
const MODES: [&str; 5] = ["AUTO", "LOW_RES_GRID", "RESAMPLED_GRID", "LIST_SUPERGRIDS", "INTERPOLATED"];
/// As in Fetchez, nodes this many metres apart have a weight of 1.
const UNIT_WEIGHT_METRES: f64 = 32.0;
const DEGREE_METRES: f64 = 111_320.0;

/// Whether to read the file as a BAG: it has the BAG group, and the user has not named all of x, y and z.
pub fn applies(catalog: &GroupCatalog, args: &Hdf5Args) -> bool {
    let is_named = args.coordinates().is_ok_and(|paths| paths.iter().all(Option::is_some));
    !is_named && catalog.root().groups.iter().any(|group| group == ROOT)
}

pub async fn open(catalog: &mut GroupCatalog<'_>, args: &Hdf5Args) -> Result<Box<dyn Reader>> {
    let wants_nodes = choice("mode", args.mode.as_deref(), &MODES)? != 1;
    catalog.load(vec![ROOT.to_owned()]).await?;
    let Some(elevation) = catalog.variable(&format!("{ROOT}/elevation"))? else {
        fail!(Damaged, "the BAG has no elevation");
    };
    let &[rows, columns] = elevation.shape() else { fail!(Damaged, "the BAG's elevation is not a grid") };
    let mut warnings = Vec::new();
    let (axes, declared) = xml::read(&metadata(catalog).await?, [columns, rows], &mut warnings)?;

    let layers = layers(catalog, elevation)?;
    let number = |name: &str| layers.iter().position(|(own, _)| own == name).map(|index| index + 1);
    let layer = args.coordinates()?[2].map(|path| split(path).1);
    let names: Vec<_> = layers.iter().map(|(name, _)| name.as_str()).collect();
    let defaults = RasterArgs {
        band_no: Some(choice("layer", layer, &names)? + 1),
        u_band: number("uncertainty"),
        min_weight: Some(0.25),
        uncertainty_scale: Some(5.0),
        ..RasterArgs::default()
    };
    let metres = match &declared.crs {
        Some(crs) if crs.is_geographic() => DEGREE_METRES,
        _ => declared.horizontal_unit.as_ref().map_or(1.0, |unit| unit.metres),
    };
    let weighting = nodes::NodeWeighting {
        unit_step: UNIT_WEIGHT_METRES / metres,
        auto: raster_points::auto_weight(&args.raster, &defaults)?,
    };
    let is_elevation = args.raster.band_no.or(defaults.band_no) == Some(1);

    let version = catalog.group(ROOT).and_then(|group| group.attributes.text("Bag Version"));
    let format = format!("BAG {}", version.unwrap_or_default()).trim().to_owned();
    let bands = layers.into_iter().map(|(name, field)| (Some(name), field)).collect();
    let grid = Grid::new(axes, bands, Some(&Unit::metre().name))?;
    let weight = Some(weighting.unit_step / axes[0].step);
    let file = RasterFile { format, declared, warnings, defaults, weight, ..RasterFile::default() };
    let coarse = raster_points::reader(Box::new(grid), file, &args.raster)?;
    if wants_nodes && is_elevation { nodes::refine(catalog, coarse, axes, weighting) } else { Ok(coarse) }
}

/// The elevation, the uncertainty, and then any other grids like them.
fn layers(catalog: &GroupCatalog, elevation: Variable) -> Result<Vec<(String, Field)>> {
    let uncertainty = catalog.variable(&format!("{ROOT}/uncertainty"))?;
    let field = |variable: &Variable| with_nodata(variable.field([Along::Rows, Along::Columns]));
    let is_like = |other: &Variable| {
        other.shape() == elevation.shape()
            && field(other).view.member.number == field(&elevation).view.member.number
    };
    if uncertainty.as_ref().is_some_and(|uncertainty| !is_like(uncertainty)) {
        fail!(Damaged, "the BAG's elevation and uncertainty differ in shape or type");
    }
    let is_other = |other: &Variable| {
        other.folder() == ROOT
            && is_like(other)
            && !matches!(other.name.as_str(), "elevation" | "uncertainty")
    };
    let others = catalog.variables().into_iter().filter(is_other);
    let all = [elevation.clone()].into_iter().chain(uncertainty).chain(others);
    Ok(all.map(|variable| (variable.name.clone(), field(&variable))).collect())
}

fn with_nodata(mut field: Field) -> Field {
    if !field.packing.missing.contains(&NODATA) {
        field.packing.missing.push(NODATA);
    }
    field
}

async fn metadata(catalog: &GroupCatalog<'_>) -> Result<String> {
    let Some(dataset) = catalog.dataset(&format!("{ROOT}/metadata"))? else {
        fail!(Damaged, "the BAG has no metadata, so its grid has no place");
    };
    let (&[length @ 1..=MAX_XML_BYTES], 1) = (dataset.array.shape.as_slice(), dataset.array.codec.element)
    else {
        fail!(Damaged, "the BAG's metadata is not a list of up to 16 Mi characters");
    };
    let field = Field::new(
        dataset,
        Member { at: 0, number: NumberType::U8, big_endian: false },
        vec![Along::Columns],
    );
    let numbers = plan::read(catalog.file, &[&field], [0..1, 0..length]).await?.remove(0);
    let text = numbers.values.as_bytes().split(|&byte| byte == 0).next().unwrap_or_default();
    Ok(String::from_utf8_lossy(text).into_owned())
}
