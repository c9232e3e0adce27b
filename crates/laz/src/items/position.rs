//! x, y and z, which every point format codes alike from item version 2 on.

use bytemuck::Zeroable;
use fearless_simd::{i32x4, prelude::*};

use super::update_32;
use crate::entropy::{Coder, Integer32};

/// LASzip's running estimate of the median step: five sorted values, of which each new one
/// replaces the highest or the lowest.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
struct Median {
    /// The five values without the highest, and without the lowest.
    survivors: [[i32; 4]; 2],
    /// 1 when the lowest is the next to go.
    drops_lowest: u32,
}

impl Median {
    /// Returns the step that is `difference` away from the median, and learns from it.
    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, difference: i32) -> i32 {
        let median = self.survivors[0][2];
        let step = median.wrapping_add(difference);
        let kept: i32x4<S> = self.survivors[self.drops_lowest as usize & 1].simd_into(simd);
        let new = i32x4::splat(simd, step);
        let (lower, upper) = (kept.min(new), kept.max(new));
        self.survivors[0] = lower.max(kept.shift_elements_right::<1>(i32::MIN)).into();
        self.survivors[1] = upper.min(kept.shift_elements_left::<1>(i32::MAX)).into();
        // A tie changes sides.
        self.drops_lowest = (i64::from(step) >= i64::from(median) + i64::from(self.drops_lowest)).into();
        step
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
}

impl ReturnContext {
    /// The context of each return. `kinds` has a row for each number of returns, and in it a
    /// hexadecimal digit for each return number.
    pub const fn table<const N: usize>(kinds: &[&str]) -> [Self; N] {
        let mut table = [Self { single: 0, kind: 0, level: 0 }; N];
        let mut index = 0;
        while index < N {
            let (count, number) = (index / kinds.len(), index % kinds.len());
            let kind = (kinds[count].as_bytes()[number] as char).to_digit(16).expect("a hexadecimal digit");
            let level = if count.abs_diff(number) < 7 { count.abs_diff(number) } else { 7 };
            table[index] = Self { single: (count == 1) as u8, kind: kind as u8, level: level as u8 };
            index += 1;
        }
        table
    }
}

/// What one point's steps hand on to the next.
#[derive(Clone, Copy, Default)]
pub(crate) struct PositionStep {
    pub context: ReturnContext,
    /// The magnitude whose difference is still to be read.
    magnitude: usize,
    x_magnitude: usize,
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

/// The models and history of the coordinates. Call the steps in the order they are written.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(crate) struct Position {
    heights: [i32; 8],
    medians: [[Median; 2]; 16],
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
    pub fn end_x<S: Simd>(&mut self, simd: S, coder: &mut Coder, step: &PositionStep, record: &mut [u8]) {
        let difference = self.x.difference(coder, step.x_magnitude);
        let moved = self.medians[step.kind()][0].step(simd, difference);
        update_32(record, 0, |x| x.wrapping_add(moved));
    }

    #[inline(always)]
    pub fn begin_y(&mut self, coder: &mut Coder, step: &mut PositionStep) {
        step.magnitude = self.y.magnitude(coder, step.single() + (step.x_magnitude.min(20) & !1));
    }

    #[inline(always)]
    pub fn end_y<S: Simd>(&mut self, simd: S, coder: &mut Coder, step: &PositionStep, record: &mut [u8]) {
        let difference = self.y.difference(coder, step.magnitude);
        let moved = self.medians[step.kind()][1].step(simd, difference);
        update_32(record, 4, |y| y.wrapping_add(moved));
    }

    #[inline(always)]
    pub fn begin_z(&mut self, coder: &mut Coder, step: &mut PositionStep) {
        let mean_magnitude = (step.x_magnitude + step.magnitude) / 2;
        step.magnitude = self.z.magnitude(coder, step.single() + (mean_magnitude.min(18) & !1));
    }

    #[inline(always)]
    pub fn end_z(&mut self, coder: &mut Coder, step: &PositionStep, record: &mut [u8]) {
        let difference = self.z.difference(coder, step.magnitude);
        let height = &mut self.heights[usize::from(step.context.level & 7)];
        *height = height.wrapping_add(difference);
        update_32(record, 8, |_| *height);
    }
}
