//! Finding the coordinates where no header names them.

use std::collections::BTreeSet;

use swathe_core::{ErrorCode, Remedy, Result, fail, min_max};

use super::{sample::ColumnContent, table::SampledTable};

/// A line of more numbers than this is a row of a grid.
const MAX_NUMBERS: usize = 32;
/// No height in metres is this large, and few in feet are.
const BEYOND_HEIGHTS: f64 = 20_000.0;
/// Most eastings and northings are larger than this, and few point numbers are.
pub const MAP_COORDINATES: f64 = 100_000.0;
/// A site's own grid commonly starts at 1000 or 5000.
const LOCAL_COORDINATES: f64 = 900.0;

/// The remedy of naming the positions of x, y and z.
pub fn usecols() -> Remedy {
    Remedy::reader("usecols", "give the positions of x, y and z, counted from 0").choose("X/Y/Z")
}

/// The positions of x, y and z: the first three columns, unless hemispheres show otherwise. Fails if the first three
/// columns are plainly something else.
pub fn axes(table: &SampledTable) -> Result<[usize; 3]> {
    let numeric: Vec<usize> =
        (0..table.width()).filter(|&at| table.holds(at, ColumnContent::Numbers)).collect();
    if numeric.len() > MAX_NUMBERS {
        fail!(Unsupported, [usecols()], "a line has {} numbers, like a row of a grid", numeric.len());
    }
    if let Some(axes) = by_hemispheres(table, &numeric)? {
        return Ok(axes);
    }
    let is_numbered = numeric.len() > 3 && numbers_the_points(table, &numeric);
    // A lone column of angles is one of names such as `12W`.
    let has_angles = (0..2).all(|at| table.holds(at, ColumnContent::Angles));
    let is_words = |&at: &usize| {
        table.holds(at, ColumnContent::Text) || (!has_angles && table.holds(at, ColumnContent::Angles))
    };
    let cause = match (0..3).find(is_words) {
        Some(at) => format!("there is no header, and column {at} is not numbers"),
        None if is_numbered => "there is no header, and the first column seems to number the points".into(),
        None => return Ok([0, 1, 2]),
    };
    let error = ErrorCode::InvalidArgument.error(cause);
    let [first, second, z, ..] = numeric[usize::from(is_numbered)..] else {
        return Err(error.with(usecols()));
    };
    let order =
        |x: usize, y: usize, purpose: &str| Remedy::reader("usecols", purpose).value(format!("{x}/{y}/{z}"));
    let error = error.with(order(second, first, "read northing, easting and height (PNEZ)"));
    let error = error.with(order(first, second, "read easting, northing and height (PENZ)"));
    let as_they_are = Remedy::reader("usecols", "read the first three columns").value("0/1/2");
    Err(if numeric.starts_with(&[0, 1, 2]) { error.with(as_they_are) } else { error })
}

/// Finds x, y and z by hemisphere letters, as in `44.6N 124.1W 10` or `44.6 N 124.1 W 10`.
fn by_hemispheres(table: &SampledTable, numeric: &[usize]) -> Result<Option<[usize; 3]>> {
    let find = |test: &dyn Fn(usize, usize) -> bool| {
        [0, 1].map(|axis| (0..table.width()).find(|&at| test(at, axis)))
    };
    let within = find(&|at, axis| table.has_angles_of(at, axis));
    let (x, y) = match (within, find(&|at, axis| table.has_letters_of(at, axis))) {
        ([Some(x), Some(y)], _) => (x, y),
        (_, [Some(x), Some(y)]) if x.abs_diff(y) == 2 && [x, y].iter().all(|&at| (1..=4).contains(&at)) => {
            (x - 1, y - 1)
        }
        (_, [Some(x), Some(y)]) if (3..=4).contains(&x.abs_diff(y)) => fail!(
            Unsupported,
            "its degrees, minutes and seconds seem to be separate columns; join each angle, as in 44:36:18N"
        ),
        _ => return Ok(None),
    };
    Ok(numeric.iter().find(|&&at| at > x.max(y)).map(|&z| [x, y, z]))
}

/// Whether the first of at least four columns of numbers holds point numbers, as a surveyor's files do. Those
/// may have gaps and be in any order.
fn numbers_the_points(table: &SampledTable, numeric: &[usize]) -> bool {
    let [first, second, third] = [0, 1, 2].map(|index| table.values(numeric[index]));
    let sizes = |values: &[f64]| min_max(&values.iter().map(|value| value.abs()).collect::<Vec<_>>());
    let ([least, most], [second_least, _], [third_least, third_most]) =
        (sizes(&first), sizes(&second), sizes(&third));
    let next_two = second_least.min(third_least);
    let dwarf_it = next_two > 10.0 * most;
    // Two map coordinates follow the first column, so it holds point numbers, times or stations.
    if !first.is_empty() && next_two >= MAP_COORDINATES && (dwarf_it || third_least >= 10.0 * MAP_COORDINATES)
    {
        return true;
    }
    let is_whole = first.iter().all(|value| *value >= 0.0 && value.fract() == 0.0);
    let is_surveyed = second.iter().any(|value| value.fract() != 0.0 && *value != second[0]);
    if is_whole && is_surveyed && first.len() > 2 && first.windows(2).all(|pair| pair[1] == pair[0] + 1.0) {
        return true;
    }
    if first.is_empty() || (least.min(second_least) >= MAP_COORDINATES && third_most < BEYOND_HEIGHTS) {
        return false;
    }
    let are_ids = is_whole && is_varied(&first);
    // A surveyor's code follows the height.
    let has_code = numeric.len() == 4 && table.holds(numeric[3] + 1, ColumnContent::Text);
    // x and y are written to the same decimals, except on a grid, where one of them repeats.
    let [own, second_decimals, third_decimals] = [0, 1, 2].map(|index| decimals(table, numeric[index]));
    let is_fixed =
        own[0] == own[1] && second_decimals == third_decimals && second_decimals[0] == second_decimals[1];
    let is_coarser = own[1] < second_decimals[1].min(third_decimals[1])
        && (own[1] == 0 || (is_fixed && first.is_sorted()))
        && (is_varied(&first) || distinct(&first) > 2)
        && is_varied(&second);
    let is_large = next_two >= BEYOND_HEIGHTS || (dwarf_it && next_two >= LOCAL_COORDINATES);
    (is_coarser && (first.len() > 1 || dwarf_it))
        || (are_ids && (has_code || (first.len() > 2 && (is_surveyed || is_large))))
        || (is_whole && dwarf_it && next_two >= BEYOND_HEIGHTS)
}

/// Whether hardly any value repeats.
fn is_varied(values: &[f64]) -> bool {
    distinct(values) * 5 >= values.len() * 4
}

fn distinct(values: &[f64]) -> usize {
    values.iter().map(|value| value.to_bits()).collect::<BTreeSet<_>>().len()
}

/// The fewest and the most digits that follow the decimal mark in a column.
fn decimals(table: &SampledTable, position: usize) -> [usize; 2] {
    let after_mark = |field: &[u8]| field.iter().rev().position(|byte| b".,".contains(byte)).unwrap_or(0);
    let counts = || table.sample.column(position).map(after_mark);
    [counts().min(), counts().max()].map(Option::unwrap_or_default)
}
