//! x, y and z, which every point format codes alike from item version 2 on.

use bytemuck::Zeroable;
use fearless_simd::{i32x4, i32x8, prelude::*};

use super::update_32;
use crate::entropy::{Coder, Integer32};

/// LASzip's running estimates of the median step in x and in y, which each take half of a vector.
/// An estimate is five sorted values, of which each new one replaces the highest or the lowest.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(16))]
struct Medians {
    without_highest: [i32; 8],
    without_lowest: [i32; 8],
    /// -1 where the lowest is the next to go, else 0.
    drops_lowest: [i32; 8],
}

impl Medians {
    /// Returns the steps that are `differences` away from the medians, and learns from them.
    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, differences: [i32; 2]) -> [i32; 2] {
        let [x, y] = [self.without_highest[2], self.without_highest[6]];
        let steps = [x.wrapping_add(differences[0]), y.wrapping_add(differences[1])];
        let median = i32x4::splat(simd, x).combine(i32x4::splat(simd, y));
        let new = i32x4::splat(simd, steps[0]).combine(i32x4::splat(simd, steps[1]));
        let drops_lowest = i32x8::simd_from(simd, self.drops_lowest);
        let [low, high] =
            [i32x8::simd_from(simd, self.without_highest), i32x8::simd_from(simd, self.without_lowest)];
        let kept = high & drops_lowest | low & !drops_lowest;
        let below = i32x8::splat(simd, i32::MIN).slide_within_blocks::<3>(kept);
        let above = kept.slide_within_blocks::<1>(i32x8::splat(simd, i32::MAX));
        self.without_highest = kept.min(new).max(below).into();
        self.without_lowest = kept.max(new).min(above).into();
        // A tie changes sides.
        let is_above = new.simd_gt(median).select(i32x8::splat(simd, -1), i32x8::splat(simd, 0));
        self.drops_lowest = new.simd_eq(median).select(!drops_lowest, is_above).into();
        steps
    }
}

/// What a point's place among its pulse's returns means for its coordinates.
#[derive(Clone, Copy, Default)]
#[repr(align(4))]
pub(crate) struct ReturnContext {
    /// 1 for a pulse's only return.
    single: u8,
    /// Which history predicts x and y, below 16.
    pub kind: u8,
    /// Which history predicts z, below 8.
    level: u8,
    /// 2 for a pulse's first return, plus 1 for its last. Layered items add 4 if the time changed.
    pub place: u8,
}

impl ReturnContext {
    /// The context of each return. `kinds` has a row for each number of returns, and in it a
    /// hexadecimal digit for each return number.
    pub const fn table<const N: usize>(kinds: &[&str]) -> [Self; N] {
        let mut table = [Self { single: 0, kind: 0, level: 0, place: 0 }; N];
        let mut index = 0;
        while index < N {
            let (count, number) = (index / kinds.len(), index % kinds.len());
            let kind = (kinds[count].as_bytes()[number] as char).to_digit(16).expect("a hexadecimal digit");
            let level = if count.abs_diff(number) < 7 { count.abs_diff(number) } else { 7 };
            let place = ((number == 1) as u8) << 1 | (number >= count) as u8;
            table[index] = Self { single: (count == 1) as u8, kind: kind as u8, level: level as u8, place };
            index += 1;
        }
        table
    }
}

/// What one point's steps hand on to the next.
#[derive(Clone, Copy, Default)]
pub(crate) struct PositionStep {
    pub context: ReturnContext,
    x_magnitude: usize,
    y_magnitude: usize,
    z_magnitude: usize,
    /// Reaches the record together with y's.
    x_difference: i32,
}

impl PositionStep {
    #[inline(always)]
    fn single(&self) -> usize {
        usize::from(self.context.single & 1)
    }

    #[inline(always)]
    fn kind(&self) -> usize {
        usize::from(self.context.kind & 15)
    }
}

/// The models and history of the coordinates. Call the steps in the order they are written,
/// though `begin_z` need only follow `begin_y`.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(crate) struct Position {
    heights: [i32; 8],
    medians: [Medians; 16],
    x: Integer32<2>,
    y: Integer32<22>,
    z: Integer32<20>,
}

impl Position {
    pub fn reset(&mut self, height: i32) {
        self.heights = [height; 8];
        self.medians = Zeroable::zeroed();
        self.x.reset();
        self.y.reset();
        self.z.reset();
    }

    #[inline(always)]
    pub fn begin_x(&mut self, coder: &mut Coder, step: &mut PositionStep) {
        step.x_magnitude = self.x.magnitude(coder, step.single());
    }

    #[inline(always)]
    pub fn end_x(&mut self, coder: &mut Coder, step: &mut PositionStep) {
        step.x_difference = self.x.difference(coder, step.x_magnitude);
    }

    #[inline(always)]
    pub fn begin_y(&mut self, coder: &mut Coder, step: &mut PositionStep) {
        step.y_magnitude = self.y.magnitude(coder, step.single() + (step.x_magnitude.min(20) & !1));
    }

    #[inline(always)]
    pub fn end_y<S: Simd>(&mut self, simd: S, coder: &mut Coder, step: &PositionStep, record: &mut [u8]) {
        let difference = self.y.difference(coder, step.y_magnitude);
        let moved = self.medians[step.kind()].step(simd, [step.x_difference, difference]);
        update_32(record, 0, |x| x.wrapping_add(moved[0]));
        update_32(record, 4, |y| y.wrapping_add(moved[1]));
    }

    #[inline(always)]
    pub fn begin_z(&mut self, coder: &mut Coder, step: &mut PositionStep) {
        let mean_magnitude = (step.x_magnitude + step.y_magnitude) / 2;
        step.z_magnitude = self.z.magnitude(coder, step.single() + (mean_magnitude.min(18) & !1));
    }

    #[inline(always)]
    pub fn end_z(&mut self, coder: &mut Coder, step: &PositionStep, record: &mut [u8]) {
        let difference = self.z.difference(coder, step.z_magnitude);
        let height = &mut self.heights[usize::from(step.context.level & 7)];
        *height = height.wrapping_add(difference);
        update_32(record, 8, |_| *height);
    }
}
