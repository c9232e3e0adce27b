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

/// What one point's steps hand on to the next.
#[derive(Clone, Copy, Default)]
pub(crate) struct PositionStep {
    /// 1 for a pulse's only return.
    pub single: usize,
    /// Which history predicts x and y, below 16.
    pub kind: usize,
    /// Which history predicts z, below 8.
    pub level: usize,
    /// The magnitude whose difference is still to be read.
    magnitude: usize,
    x_magnitude: usize,
}

impl PositionStep {
    #[inline(always)]
    pub fn new(number: u8, of: u8, kind: u8) -> Self {
        let level = of.abs_diff(number).min(7).into();
        Self { single: (of == 1).into(), kind: kind.into(), level, ..Self::default() }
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
        step.x_magnitude = self.x.magnitude(coder, step.single);
    }

    #[inline(always)]
    pub fn end_x<S: Simd>(&mut self, simd: S, coder: &mut Coder, step: &PositionStep, record: &mut [u8]) {
        let difference = self.x.difference(coder, step.x_magnitude);
        let moved = self.medians[step.kind & 15][0].step(simd, difference);
        update_32(record, 0, |x| x.wrapping_add(moved));
    }

    #[inline(always)]
    pub fn begin_y(&mut self, coder: &mut Coder, step: &mut PositionStep) {
        step.magnitude = self.y.magnitude(coder, step.single + (step.x_magnitude.min(20) & !1));
    }

    #[inline(always)]
    pub fn end_y<S: Simd>(&mut self, simd: S, coder: &mut Coder, step: &PositionStep, record: &mut [u8]) {
        let difference = self.y.difference(coder, step.magnitude);
        let moved = self.medians[step.kind & 15][1].step(simd, difference);
        update_32(record, 4, |y| y.wrapping_add(moved));
    }

    #[inline(always)]
    pub fn begin_z(&mut self, coder: &mut Coder, step: &mut PositionStep) {
        let mean_magnitude = (step.x_magnitude + step.magnitude) / 2;
        step.magnitude = self.z.magnitude(coder, step.single + (mean_magnitude.min(18) & !1));
    }

    #[inline(always)]
    pub fn end_z(&mut self, coder: &mut Coder, step: &PositionStep, record: &mut [u8]) {
        let difference = self.z.difference(coder, step.magnitude);
        let height = &mut self.heights[step.level & 7];
        *height = height.wrapping_add(difference);
        update_32(record, 8, |_| *height);
    }
}
