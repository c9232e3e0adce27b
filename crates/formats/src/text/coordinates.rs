//! What a table says of its coordinates: their CRS, units and hemispheres.

use swathe_core::{ErrorCode, Remedy, Result, fail};
use swathe_crs::{Crs, Declared, Unit};

use super::{
    args::{Scaling, TextArgs},
    degrees,
    dialect::{AXES, CoordinateColumn, Dialect, POLE},
    names, notes,
    table::SampledTable,
    units::{self, Reversal},
};

pub struct Coordinates {
    pub axes: Vec<CoordinateColumn>,
    pub declared: Declared,
    /// Whether x and y are called longitude and latitude, by their names or by their hemispheres.
    pub is_called_degrees: bool,
    /// Whether the table's header calls for converting x, y or z, rather than using the numbers as written.
    pub converts: bool,
}

impl Coordinates {
    /// Interprets the coordinate columns at `positions`. x and y are converted to `crs_unit`, if the user's CRS or a
    /// `.prj` gives one. A scale in `args` overrides the header.
    pub fn find(
        table: &SampledTable,
        positions: &[usize],
        args: &TextArgs,
        crs_unit: Option<&Unit>,
    ) -> Result<Self> {
        let (stated, scalings) = (args.has_scales(), args.scalings()?);
        let axis = |(&at, scaling): (&usize, Scaling)| CoordinateColumn {
            at,
            scaling,
            is_reversed: false,
            letter_at: None,
            parts: 0,
        };
        let mut axes: Vec<CoordinateColumn> = positions.iter().zip(scalings).map(axis).collect();
        let are_named = [names::LONGITUDE, names::LATITUDE].into_iter().zip(positions);
        let are_named =
            are_named.filter(|&(known, &at)| names::is_one_of(table.name(at), known)).count() == 2;
        let parts = [0, 1].map(|axis| degrees::parts(table, positions[axis]));
        // Minutes count only if both coordinates have them. Otherwise `min` or `m` means something else.
        let parts = if are_named && !parts.contains(&0) { parts } else { [0; 2] };
        let spans = [0, 1].map(|axis| [positions[axis], positions[axis] + parts[axis]]);
        let may_have_letters = are_named || table.header.names.is_empty();
        let letters = if may_have_letters { degrees::hemispheres(table, spans) } else { [None; 2] };
        axes.iter_mut().zip(parts).for_each(|(axis, parts)| axis.parts = parts);
        for (index, axis) in axes.iter_mut().enumerate().take(2).filter(|(index, _)| !stated[*index]) {
            let size = if are_named { degrees::per_unit(&table.full_name(axis.at)) } else { 1.0 };
            axis.letter_at = letters[index];
            axis.is_reversed = is_reversed(table, axis.at, index)?;
            axis.scaling.scale = if axis.is_reversed { -size } else { size };
        }
        let has_hemispheres =
            (0..2).all(|axis| letters[axis].is_some() || table.has_angles_of(positions[axis], axis));
        let declared = convert_units(table, &mut axes, crs_unit, are_named);
        let converts = axes.iter().zip(scalings).any(|(axis, own)| axis.scaling != own || !axis.is_single());
        Ok(Self { axes, declared, is_called_degrees: are_named || has_hemispheres, converts })
    }

    /// Assigns WGS 84 if the `sampled` positions confirm that x and y are degrees, and refuses impossible latitudes.
    /// Returns any warning.
    pub fn settle(
        &mut self,
        table: &SampledTable,
        dialect: &mut Dialect,
        sampled: &[[f64; 2]],
    ) -> Result<Option<String>> {
        let is_within = |axis: usize, limit: f64| {
            2 * sampled.iter().filter(|place| place[axis].abs() <= limit).count() >= sampled.len()
        };
        let [x, y] = [0, 1].map(|axis| self.axes[axis].at);
        if !is_within(0, 360.0) || !is_within(1, 360.0) {
            let (x, y) = (table.name(x), table.name(y));
            let is_named = names::is_one_of(x, names::LONGITUDE);
            let has_hemisphere = self.axes[0].letter_at.is_some() || table.has_angles_of(self.axes[0].at, 0);
            if is_named && (has_hemisphere || x.to_lowercase().contains("ddmm")) {
                fail!(
                    Unsupported,
                    "`{x}` and `{y}` seem to run degrees and minutes together; write 4436.3N as 44:36.3N"
                );
            }
            return Ok(
                is_named.then(|| format!("`{x}` and `{y}` are too large to be degrees, so they give no CRS"))
            );
        }
        if !is_within(1, POLE) {
            let error = ErrorCode::Damaged.error(format!("the latitudes in column {y} are beyond the pole"));
            return Err(if is_within(0, POLE) { error.with(swapping(&self.axes)) } else { error });
        }
        (self.declared.crs, dialect.is_in_degrees) = (Some(Crs::wgs84()), true);
        Ok(None)
    }
}

/// The remedy that swaps the columns of x and y.
pub fn swapping(axes: &[CoordinateColumn]) -> Remedy {
    let [x, y, z] = [0, 1, 2].map(|axis| axes[axis].at);
    Remedy::reader("usecols", "swap latitudes and longitudes").value(format!("{y}/{x}/{z}"))
}

/// Whether the values of a column grow to the west or the south.
fn is_reversed(table: &SampledTable, position: usize, axis: usize) -> Result<bool> {
    let name = table.full_name(position);
    let is_angle = names::is_one_of(table.name(position), [names::LONGITUDE, names::LATITUDE][axis]);
    // Beside `lat_north` or `lon_s`, the ending of `lat_south` or `lat_s` is no hemisphere.
    let is_rival = |other: &str| {
        units::has_direction(other, axis)
            && [names::LONGITUDE, names::LATITUDE].iter().any(|known| names::is_one_of(other, known))
    };
    let is_angle = is_angle && !(0..table.width()).any(|at| at != position && is_rival(table.name(at)));
    let is_spelled_out = ["west", "south"].iter().any(|word| name.eq_ignore_ascii_case(word));
    let is_hemisphere = is_angle || is_spelled_out || name.contains(['°', '(', '[']) || name.contains("deg");
    let reversal = units::reversal(&name, axis).filter(|_| is_hemisphere);
    let is_mostly_negative = || {
        let values = table.values(position);
        2 * values.iter().filter(|value| (-360.0..0.0).contains(*value)).count() > values.len()
    };
    if reversal == Some(Reversal::Implied) && is_mostly_negative() {
        let (scale, side) = (format!("{}_scale", AXES[axis]), ["west", "south"][axis]);
        fail!(
            InvalidArgument,
            [
                Remedy::reader(&scale, format!("take negative values for {side}")).value(1),
                Remedy::reader(&scale, format!("take positive values for {side}")).value(-1),
            ],
            "`{name}` counts degrees {side}, but its values are negative"
        );
    }
    Ok(reversal.is_some())
}

/// Converts x and y to the unit of their CRS. With no CRS they become metres, unless they are feet or z has the same
/// unit.
fn convert_units(
    table: &SampledTable,
    axes: &mut [CoordinateColumn],
    crs_unit: Option<&Unit>,
    are_angles: bool,
) -> Declared {
    let is_input = |at: usize| {
        let name = table.name(at).to_lowercase();
        let twin = name.strip_suffix("in").map(|stem| format!("{stem}out"));
        twin.is_some_and(|twin| names::position(&table.header.names, &twin).is_some())
    };
    // Beside `z_out`, `z_in` is not in inches.
    let unit_of =
        |axis: &CoordinateColumn| units::length(&table.full_name(axis.at)).filter(|_| !is_input(axis.at));
    let is_feet = |unit: &Unit| Unit::parse("ft").is_ok_and(|foot| unit.is_about(&foot));
    let mut declared = Declared::default();
    declared.heights.unit = axes.get(2).and_then(|z| unit_of(z).or_else(|| notes::z_unit(&table.sample)));
    // A scale other than a change of sign is the user's own conversion.
    let is_open = !are_angles && axes[..2].iter().all(|axis| axis.scaling.scale.abs() == 1.0);
    let own = [0, 1].map(|axis| unit_of(&axes[axis]).filter(|_| is_open));
    let Some(first) = own.iter().flatten().next() else { return declared };
    // Heights with no unit share that of x and y, but nobody gives them in kilometres.
    let is_small = first.metres < 2.0;
    let z_unit =
        declared.heights.unit.clone().unwrap_or_else(|| if is_small { first.clone() } else { Unit::metre() });
    let stays = is_feet(first) || (is_small && axes.len() > 2 && z_unit.same_as(first));
    let target = crs_unit.or(stays.then_some(first)).cloned().unwrap_or_else(Unit::metre);
    let differs = |unit: &Unit| !(unit.same_as(&target) || (unit.name == "foot" && is_feet(&target)));
    for (axis, unit) in axes.iter_mut().zip(&own) {
        let unit = unit.as_ref().unwrap_or(first);
        if differs(unit) {
            axis.scaling.convert(unit.metres / target.metres);
            declared.heights.unit = Some(z_unit.clone());
        }
    }
    Declared { horizontal_unit: Some(target), ..declared }
}
