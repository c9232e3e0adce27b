//! Runs of points, packed compactly and without loss.
//!
//! A run is a header, then x, y, z, the points' numbers if it has them, and the other columns, each whole. A coordinate
//! takes 4 bytes if every value of it in the run has at most five decimals, and otherwise 8. Runs are never stored
//! beyond one process, so they use the machine's byte order.

use bytemuck::{Pod, Zeroable};
use swathe_core::{min_max, vectorized};

use super::{
    Points,
    columns::{append_rows, resize},
};

/// The steps in one unit of x, y, z and a point's number.
const STEPS: [f64; 4] = [1e5, 1e5, 1e5, 1.0];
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

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    /// The least value of each of x, y, z and the number, in steps.
    bases: [f64; 4],
    /// The bytes in each of their values: 4 for steps from the base, 8 for an `f64`, or 0 if there are none.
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
                let (nearest, is_near) = nearest_step(*value, STEPS[0]);
                *value = if is_near { nearest / STEPS[0] } else { *value };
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
        (header.bases[axis], header.widths[axis]) = pack_axis(&values, STEPS[axis], out);
    }
    points.columns.iter().for_each(|(_, values)| append_rows(values, rows, out));
    out[start..][..HEADER_BYTES].copy_from_slice(bytemuck::bytes_of(&header));
}

/// Returns the base and the width.
fn pack_axis(values: &[f64], per_unit: f64, out: &mut Vec<u8>) -> (f64, u8) {
    let [base, top] = min_max(values).map(|end| nearest_step(end, per_unit).0);
    let start = out.len();
    out.resize(start + 4 * values.len(), 0);
    let are_whole = vectorized(
        #[inline(always)]
        || {
            let mut misses = 0_u64;
            for (to, &value) in out[start..].as_chunks_mut::<4>().0.iter_mut().zip(values) {
                let (nearest, is_near) = nearest_step(value, per_unit);
                misses |= u64::from(!is_near);
                *to = (((nearest - base) + ROUNDER).to_bits() as u32).to_ne_bytes();
            }
            misses == 0
        },
    );
    if are_whole && top - base <= f64::from(i32::MAX) {
        return (base, 4);
    }
    out.truncate(start);
    out.extend_from_slice(bytemuck::cast_slice(values));
    (0.0, 8)
}

/// Adds `first` to the numbers of a run whose numbers are rows of one piece.
pub fn add_to_numbers(run: &mut [u8], first: u64) {
    let place = &mut run[..HEADER_BYTES];
    let mut header: Header = bytemuck::pod_read_unaligned(place);
    header.bases[3] += first as f64;
    place.copy_from_slice(bytemuck::bytes_of(&header));
}

/// Appends the `count` points of consecutive runs to `points`, whose columns are those that were packed. It appends
/// their numbers to `numbers`, if that is given.
pub fn unpack(mut runs: &[u8], count: usize, points: &mut Points, mut numbers: Option<&mut Vec<f64>>) {
    let mut row = points.len();
    points.columns.iter_mut().for_each(|(_, values)| resize(values, row + count));
    [&mut points.x, &mut points.y, &mut points.z].into_iter().for_each(|axis| axis.reserve_exact(count));
    numbers.iter_mut().for_each(|numbers| numbers.reserve_exact(count));
    while let Some(header) = runs.split_off(..HEADER_BYTES) {
        let Header { bases, widths, count } = bytemuck::pod_read_unaligned(header);
        let mut next = |width: usize| runs.split_off(..width * count as usize).unwrap_or_default();
        let axes = [Some(&mut points.x), Some(&mut points.y), Some(&mut points.z), numbers.as_deref_mut()];
        for (axis, values) in axes.into_iter().enumerate() {
            let bytes = next(widths[axis].into());
            match (values, widths[axis]) {
                (Some(values), 4) => unpack_steps(bytes, bases[axis], STEPS[axis], values),
                (Some(values), _) => {
                    values.extend(bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes))
                }
                (None, _) => {}
            }
        }
        for (_, values) in &mut points.columns {
            let size = values.number_type().size();
            let bytes = next(size);
            values.as_bytes_mut()[row * size..][..bytes.len()].copy_from_slice(bytes);
        }
        row += count as usize;
    }
}

fn unpack_steps(bytes: &[u8], base: f64, per_unit: f64, values: &mut Vec<f64>) {
    let start = values.len();
    values.resize(start + bytes.len() / 4, 0.0);
    vectorized(
        #[inline(always)]
        || {
            for (value, steps) in values[start..].iter_mut().zip(bytes.as_chunks().0) {
                *value = (base + f64::from(i32::from_ne_bytes(*steps))) / per_unit;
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
                let (kind, origin) = (random.u8(..3), f64::from(random.i32(-9_000_000..9_000_000)));
                let mut value = || match kind {
                    0 => f64::from(random.i32(..)) * 0.01,
                    1 => f64::from(random.u16(..)) * 0.001 + origin,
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
            unpack(&bytes, 20, &mut back, Some(&mut numbers_back));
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
