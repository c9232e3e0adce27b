//! Runs of points, packed compactly and without loss.
//!
//! A run is a header, then x, y, z, the points' numbers if it has them, and the other columns, each whole. A coordinate
//! takes 2 bytes if the run spans few centimetres or millimetres of it, 4 if every value has at most five decimals, and
//! otherwise 8. Runs are never stored beyond one process, so they use the machine's byte order.

use bytemuck::{Pod, Zeroable};
use swathe_core::{min_max, vectorized};

use super::{
    Points,
    columns::{append_rows, resize},
};

/// The finest steps in one unit of a coordinate.
const FINEST: f64 = 1e5;
/// The ways to hold a coordinate, in the order that they are tried: the bytes in a value, and the steps in one unit.
const COORDINATE_FORMS: &[(u8, f64)] = &[(2, 1e2), (2, 1e3), (4, FINEST)];
const NUMBER_FORMS: &[(u8, f64)] = &[(2, 1.0), (4, 1.0)];
/// Adding this leaves the nearest integer in the low bits of the sum.
const ROUNDER: f64 = (3_u64 << 51) as f64;
/// Beyond so many steps, rounding error is not small beside a step.
const MAX_STEPS: f64 = (1_u64 << 46) as f64;

/// The bytes that a run takes beside its points.
pub(super) const HEADER_BYTES: usize = size_of::<Header>();

/// Points, with the numbers that they have in their run's input.
#[derive(Default)]
pub struct Numbered {
    /// The points.
    pub points: Points,
    /// Whole numbers. It is empty if nothing will be joined to the input.
    pub numbers: Vec<f64>,
}

/// Is given the numbers of each run that is unpacked.
pub type TakeNumbers<'a> = &'a mut dyn FnMut(&[f64]);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    /// The least value of each of x, y, z and the number, in steps.
    bases: [f64; 4],
    /// The steps in one unit of each.
    per_unit: [f64; 4],
    /// The bytes in each of their values: 2 or 4 for steps from the base, 8 for an `f64`, or 0 if there are none.
    widths: [u8; 4],
    count: u32,
}

/// The whole number of steps nearest to `value`, and whether only rounding error separates them.
#[inline(always)]
fn nearest_step(value: f64, per_unit: f64) -> (f64, bool) {
    let steps = value * per_unit;
    let nearest = (steps + ROUNDER) - ROUNDER;
    let tolerance = (steps.abs() + 1e8) * (4.0 * f64::EPSILON);
    (nearest, ((steps - nearest).abs() <= tolerance) & (steps.abs() < MAX_STEPS))
}

/// Removes the rounding error from decimal coordinates. A LAS file's offset then has no effect on a point's last bits.
pub(crate) fn snap(values: &mut [f64]) {
    vectorized(
        #[inline(always)]
        || {
            for value in values {
                let (nearest, is_near) = nearest_step(*value, FINEST);
                *value = if is_near { nearest / FINEST } else { *value };
            }
        },
    );
}

/// Appends a run of some rows of snapped points. `numbers` may be empty.
pub fn pack(points: &Points, numbers: &[f64], rows: &[u32], out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + HEADER_BYTES, 0);
    let mut header = Header { count: rows.len() as u32, ..Header::zeroed() };
    let mut values = Vec::with_capacity(rows.len());
    for (axis, all) in [&points.x[..], &points.y, &points.z, numbers].into_iter().enumerate() {
        if all.is_empty() {
            continue;
        }
        values.clear();
        values.extend(rows.iter().map(|&row| all[row as usize]));
        let forms = if axis < 3 { COORDINATE_FORMS } else { NUMBER_FORMS };
        (header.bases[axis], (header.widths[axis], header.per_unit[axis])) = pack_axis(&values, forms, out);
    }
    points.columns.iter().for_each(|(_, values)| append_rows(values, rows, out));
    out[start..][..HEADER_BYTES].copy_from_slice(bytemuck::bytes_of(&header));
}

/// Returns the base, and the first of `forms` that loses nothing.
fn pack_axis(values: &[f64], forms: &[(u8, f64)], out: &mut Vec<u8>) -> (f64, (u8, f64)) {
    let (ends, start) = (min_max(values), out.len());
    for &(width, per_unit) in forms {
        let [(base, is_base_whole), (top, is_top_whole)] = ends.map(|end| nearest_step(end, per_unit));
        let most = if width == 2 { f64::from(u16::MAX) } else { f64::from(i32::MAX) };
        if is_base_whole && is_top_whole && top - base <= most {
            out.resize(start + usize::from(width) * values.len(), 0);
            let pack = if width == 2 { pack_steps::<2> } else { pack_steps::<4> };
            if pack(values, base, per_unit, &mut out[start..]) {
                return (base, (width, per_unit));
            }
        }
    }
    out.truncate(start);
    out.extend_from_slice(bytemuck::cast_slice(values));
    (0.0, (8, 1.0))
}

/// Returns whether every value will come back as it is.
fn pack_steps<const WIDTH: usize>(values: &[f64], base: f64, per_unit: f64, out: &mut [u8]) -> bool {
    vectorized(
        #[inline(always)]
        || {
            let mut misses = 0_u64;
            for (to, &value) in out.as_chunks_mut::<WIDTH>().0.iter_mut().zip(values) {
                let nearest = nearest_step(value, per_unit).0;
                misses |= u64::from(nearest / per_unit != value);
                to.copy_from_slice(&((nearest - base) + ROUNDER).to_bits().to_le_bytes()[..WIDTH]);
            }
            misses == 0
        },
    )
}

/// Adds `first` to the numbers of a run whose numbers are rows of one piece.
pub fn add_to_numbers(run: &mut [u8], first: u64) {
    let place = &mut run[..HEADER_BYTES];
    let mut header: Header = bytemuck::pod_read_unaligned(place);
    header.bases[3] += first as f64;
    place.copy_from_slice(bytemuck::bytes_of(&header));
}

/// Appends the `count` points of consecutive runs to `points`, whose columns are those that were packed. It gives each
/// run's numbers to `take_numbers`.
pub fn unpack(mut runs: &[u8], count: usize, points: &mut Points, mut take_numbers: Option<TakeNumbers>) {
    let (mut row, mut numbers) = (points.len(), Vec::new());
    points.columns.iter_mut().for_each(|(_, values)| resize(values, row + count));
    [&mut points.x, &mut points.y, &mut points.z].into_iter().for_each(|axis| axis.reserve_exact(count));
    while let Some(header) = runs.split_off(..HEADER_BYTES) {
        let Header { bases, per_unit, widths, count } = bytemuck::pod_read_unaligned(header);
        let mut next = |width: usize| runs.split_off(..width * count as usize).unwrap_or_default();
        numbers.clear();
        let wanted = take_numbers.is_some().then_some(&mut numbers);
        let axes = [Some(&mut points.x), Some(&mut points.y), Some(&mut points.z), wanted];
        for (axis, values) in axes.into_iter().enumerate() {
            let bytes = next(widths[axis].into());
            match (values, widths[axis]) {
                (Some(values), 2) => unpack_steps::<2>(bytes, bases[axis], per_unit[axis], values),
                (Some(values), 4) => unpack_steps::<4>(bytes, bases[axis], per_unit[axis], values),
                (Some(values), _) => {
                    values.extend(bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes))
                }
                (None, _) => {}
            }
        }
        if let Some(take) = &mut take_numbers {
            take(&numbers);
        }
        for (_, values) in &mut points.columns {
            let size = values.number_type().size();
            let bytes = next(size);
            values.as_bytes_mut()[row * size..][..bytes.len()].copy_from_slice(bytes);
        }
        row += count as usize;
    }
}

fn unpack_steps<const WIDTH: usize>(bytes: &[u8], base: f64, per_unit: f64, values: &mut Vec<f64>) {
    let start = values.len();
    values.resize(start + bytes.len() / WIDTH, 0.0);
    vectorized(
        #[inline(always)]
        || {
            for (value, bytes) in values[start..].iter_mut().zip(bytes.as_chunks::<WIDTH>().0) {
                let mut steps = [0; 4];
                steps[..WIDTH].copy_from_slice(bytes);
                *value = (base + f64::from(i32::from_le_bytes(steps))) / per_unit;
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_come_back_exactly() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut axis = || {
                let (kind, origin) = (random.u8(..5), f64::from(random.i32(-9_000_000..9_000_000)));
                let mut value = || match kind {
                    0 => f64::from(random.i32(..)) * 0.01,
                    1 => f64::from(random.u16(..)) * 0.001 + origin,
                    2 => f64::from(random.u32(..70_000)) * 0.01 + origin,
                    3 => f64::from(random.u8(..)) * 0.01 + if random.u8(..20) == 0 { 1e-10 } else { 0.0 },
                    _ => random.f64() + origin,
                };
                let mut values: Vec<f64> = (0..20).map(|_| value()).collect();
                snap(&mut values);
                values
            };
            let column = |values: Vec<u16>| vec![("intensity".to_owned(), values.into())];
            let points = Points { x: axis(), y: axis(), z: axis(), columns: column((0..20).collect()) };
            let (numbers, rows): (Vec<f64>, Vec<u32>) =
                (0..20).map(|row| (f64::from(row * row), row)).unzip();
            let mut bytes = Vec::new();
            rows.chunks(7).for_each(|rows| pack(&points, &numbers, rows, &mut bytes));
            let (mut back, mut numbers_back) =
                (Points { columns: column(vec![]), ..Points::default() }, vec![]);
            unpack(&bytes, 20, &mut back, Some(&mut |some| numbers_back.extend_from_slice(some)));
            assert_eq!((back, numbers_back), (points, numbers));
        }
    }

    #[test]
    fn a_files_offset_does_not_change_a_snapped_coordinate() {
        for stored in 0..10_000 {
            let mut both = [f64::from(stored) * 0.01 + 6_277_000.0, f64::from(stored + 627_700_000) * 0.01];
            snap(&mut both);
            assert_eq!(both, [f64::from(stored + 627_700_000) / 100.0; 2]);
        }
    }
}
