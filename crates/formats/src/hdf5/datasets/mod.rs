//! Any datasets of x, y and z, read by the CF conventions where a file follows them.

mod arrangement;
mod choose;
mod crs;

use swathe_core::{File, NumberType, Result, fail};
use swathe_crs::Unit;

use self::choose::AxisRole;
pub use self::{arrangement::Arrangement, crs::UNKNOWN_DATUM};
use super::{
    Hdf5Args,
    args::column_name,
    catalog::{GroupCatalog, Variable},
    field::Field,
    grid::{Grid, MAX_SIDE, RegularAxis},
    plan,
    slab::Along,
    table::{self, PointSet},
    time::TimeAxis,
};
use crate::{
    Metadata, Reader,
    raster_points::{self, RasterFile},
};

/// How far a regular grid's coordinates may be from even steps, in cells, beyond their type's rounding.
const TOLERANCE: f64 = 0.01;
const MAX_BANDS: u64 = 1 << 17;
/// The limit on extra columns that are taken from neighbouring datasets without being asked for.
const MAX_NEIGHBOURS: usize = 64;

pub async fn open(
    catalog: &mut GroupCatalog<'_>,
    args: &Hdf5Args,
    xy_unit: Option<Unit>,
) -> Result<Box<dyn Reader>> {
    let [x, y, z] = &choose::coordinates(catalog, args.coordinates()?).await?;
    let arrangement = Arrangement::new(x, y, z)?;
    let (format, mut warnings) = (catalog.format().to_owned(), Vec::new());
    let mut declared = super::declare(crs::find(catalog, x, y, z, arrangement.is_grid()), &mut warnings);
    declared.positive = crs::direction(z);
    let band = arrangement.band_index(args.raster.band_no)?;
    let crs_unit = xy_unit.or_else(|| declared.horizontal_unit.clone());
    let coordinates = |arrangement: &Arrangement| {
        let mut fields = arrangement.coordinates([x, y, z], band);
        for (variable, (_, Field { packing, .. })) in [x, y].into_iter().zip(&mut fields) {
            let factor = crs::to_unit(variable, crs_unit.as_ref());
            (packing.scale, packing.offset) = (packing.scale * factor, packing.offset * factor);
            // Files keep a range of -180 to 180 on longitudes that were moved to 0 to 360.
            match &mut packing.valid {
                valid if arrangement.is_grid() => *valid = None,
                Some([_, east @ 180.0]) if is_longitude(variable) => *east = 360.0,
                _ => {}
            }
        }
        fields
    };
    declared.horizontal_unit = declared.horizontal_unit.or_else(|| crs::unit(x));

    let named = args.columns();
    if arrangement.is_grid() && named.is_empty() && x.shape().len() == 1 {
        let ([rows, columns], fields) = (arrangement.shape, coordinates(&arrangement));
        let axes = [
            steps(catalog.file, &fields[0].1, columns, is_longitude(x)).await?,
            steps(catalog.file, &fields[1].1, rows, false).await?,
        ];
        if let [Some(x), Some(y)] = axes {
            let mut grid = Grid::new([x, y], bands(&arrangement, z)?, z.attributes().text("units"))?;
            grid.time = time_axis(catalog, &arrangement, z);
            let axes = Some([0, 1].map(|axis| fields[axis].1.rounding()));
            let file = RasterFile { format, declared, warnings, axes, ..RasterFile::default() };
            return raster_points::reader(Box::new(grid), file, &args.raster);
        }
    }

    let arrangement = arrangement.in_stored_order();
    let mut fields = coordinates(&arrangement);
    if arrangement.bands() > 1 && args.raster.band_no.is_none() {
        let (path, count) = (&z.path, arrangement.bands());
        warnings.push(format!(
            "`{path}` has {count} values at each place; the first is read, and `band_no` picks another"
        ));
    }
    for (name, path) in named {
        fields.push((name, arrangement.field(&catalog.require(&path).await?, z, band)?));
    }
    if !arrangement.is_grid() {
        add_neighbours(catalog, [x, y, z], &arrangement, &mut fields, &mut warnings);
    }
    declared.heights.unit = declared.heights.unit.or_else(|| crs::unit(z));
    let set = PointSet { shape: arrangement.shape, fields, beam: None, segments: None };
    table::reader(
        Metadata { format, declared, warnings, ..Metadata::default() },
        vec![set],
        table::Kept::default(),
    )
}

/// Adds, as columns, the datasets in z's group that have one number for each point.
fn add_neighbours(
    catalog: &GroupCatalog,
    coordinates: [&Variable; 3],
    arrangement: &Arrangement,
    fields: &mut Vec<(String, Field)>,
    warnings: &mut Vec<String>,
) {
    let z = coordinates[2];
    let is_neighbour = |other: &Variable| {
        other.folder() == z.folder()
            && other.shape() == coordinates[0].shape()
            && coordinates.iter().all(|own| own.path != other.path)
    };
    let mut neighbours: Vec<_> = catalog.variables().into_iter().filter(is_neighbour).collect();
    neighbours
        .sort_by_key(|other| !matches!(column_name(&other.name).as_str(), "classification" | "withheld"));
    for other in neighbours.iter().take(MAX_NEIGHBOURS) {
        let name = column_name(&other.name);
        // Datasets called `u` and `w` are as likely to be velocities as uncertainties and weights.
        let is_free = !matches!(name.as_str(), "u" | "w") && fields.iter().all(|(own, _)| *own != name);
        fields.extend(arrangement.field(other, z, 0).ok().filter(|_| is_free).map(|field| (name, field)));
    }
    let unreadable = catalog.group(z.folder()).into_iter().flat_map(|group| &group.unreadable);
    warnings.extend(unreadable.take(3).map(|(_, error)| format!("passed over {error}")));
}

fn bands(arrangement: &Arrangement, z: &Variable) -> Result<Vec<(Option<String>, Field)>> {
    let count = arrangement.bands();
    if count > MAX_BANDS {
        fail!(TooLarge, "`{}` has {count} bands, and the limit is {MAX_BANDS}", z.path);
    }
    Ok((0..count)
        .map(|band| ((count == 1).then(|| z.name.clone()), z.field(arrangement.axes(band))))
        .collect())
}

/// The first of the bands' axes whose coordinate counts from a date.
fn time_axis(catalog: &GroupCatalog, arrangement: &Arrangement, z: &Variable) -> Option<TimeAxis> {
    arrangement.band_axes().find_map(|axis| {
        let (address, length) = (z.dataset.scales[axis]?, [z.shape()[axis]]);
        let is_coordinate = |own: &Variable| own.dataset.address == address && own.shape() == length;
        let later = arrangement.band_axes().filter(|other| *other > axis).map(|other| z.shape()[other]);
        TimeAxis::new(&catalog.variables().into_iter().find(is_coordinate)?, later.product())
    })
}

fn is_longitude(variable: &Variable) -> bool {
    choose::role(variable) == Some(AxisRole { axis: 0, is_degrees: true })
}

/// The regular axis that the unpacked coordinates follow, if they are evenly spaced.
async fn steps(
    file: &dyn File,
    field: &Field,
    count: u64,
    is_longitude: bool,
) -> Result<Option<RegularAxis>> {
    if !(2..=MAX_SIDE).contains(&count) {
        return Ok(None);
    }
    let mut field = field.clone();
    field.view.axes[0] = Along::Columns;
    let mut values = field.packing.unpack(plan::read(file, &[&field], [0..1, 0..count]).await?.remove(0));
    // Unwrap longitudes at the one place where they jump back. With only two values, the jump may be a real step west.
    if is_longitude
        && count > 2
        && let Some(jump) = values.windows(2).position(|pair| pair[0] - pair[1] > 180.0)
    {
        values[jump + 1..].iter_mut().for_each(|value| *value += 360.0);
    }
    let (first, last) = (values[0], values[values.len() - 1]);
    let step = (last - first) / (count - 1) as f64;
    let is_single = field.view.member.number == NumberType::F32;
    let rounding = if is_single { first.abs().max(last.abs()) * f64::from(f32::EPSILON) } else { 0.0 };
    let limit = (step.abs() * TOLERANCE + rounding).min(step.abs() / 2.0);
    let is_even =
        values.iter().zip(0..).all(|(value, index)| (first + f64::from(index) * step - value).abs() < limit);
    Ok(is_even.then_some(RegularAxis { first, step, count }))
}
