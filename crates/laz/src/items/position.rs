//! x, y and z, which every point format codes alike from item version 2 on.

use bytemuck::Zeroable;
use fearless_simd::{i32x4, i32x8, prelude::*};

use super::{read_32, update_32};
use crate::entropy::{Decoder, Encoder, Integer32};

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
    /// The predicted steps in x and in y.
    #[inline(always)]
    fn predict(&self) -> [i32; 2] {
        [self.without_highest[2], self.without_highest[6]]
    }

    /// Updates the estimates with a point's steps in x and in y.
    #[inline(always)]
    fn learn<S: Simd>(&mut self, simd: S, steps: [i32; 2]) {
        let [x, y] = self.predict();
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
        // A step equal to the median flips which end is dropped next.
        let is_above = new.simd_gt(median).select(i32x8::splat(simd, -1), i32x8::splat(simd, 0));
        self.drops_lowest = new.simd_eq(median).select(!drops_lowest, is_above).into();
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

/// What the steps of coding one point's coordinates pass to each other.
#[derive(Clone, Copy, Default)]
pub(crate) struct PositionStep {
    pub context: ReturnContext,
    x_magnitude: usize,
    y_magnitude: usize,
    z_magnitude: usize,
    /// Kept until y is decoded, so that both medians are updated at once.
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

    #[inline(always)]
    fn level(&self) -> usize {
        usize::from(self.context.level & 7)
    }

    #[inline(always)]
    fn y_context(&self) -> usize {
        self.single() + (self.x_magnitude.min(20) & !1)
    }

    #[inline(always)]
    fn z_context(&self) -> usize {
        let mean_magnitude = (self.x_magnitude + self.y_magnitude) / 2;
        self.single() + (mean_magnitude.min(18) & !1)
    }
}

/// The models and history of the coordinates. To decode, call the steps in the order they are written,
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
    pub fn begin_x(&mut self, coder: &mut Decoder, step: &mut PositionStep) {
        step.x_magnitude = self.x.magnitude(coder, step.single());
    }

    #[inline(always)]
    pub fn end_x(&mut self, coder: &mut Decoder, step: &mut PositionStep) {
        step.x_difference = self.x.difference(coder, step.x_magnitude);
    }

    #[inline(always)]
    pub fn begin_y(&mut self, coder: &mut Decoder, step: &mut PositionStep) {
        step.y_magnitude = self.y.magnitude(coder, step.y_context());
    }

    #[inline(always)]
    pub fn end_y<S: Simd>(&mut self, simd: S, coder: &mut Decoder, step: &PositionStep, record: &mut [u8]) {
        let difference = self.y.difference(coder, step.y_magnitude);
        let medians = &mut self.medians[step.kind()];
        let predicted = medians.predict();
        let moved = [predicted[0].wrapping_add(step.x_difference), predicted[1].wrapping_add(difference)];
        medians.learn(simd, moved);
        update_32(record, 0, |x| x.wrapping_add(moved[0]));
        update_32(record, 4, |y| y.wrapping_add(moved[1]));
    }

    #[inline(always)]
    pub fn begin_z(&mut self, coder: &mut Decoder, step: &mut PositionStep) {
        step.z_magnitude = self.z.magnitude(coder, step.z_context());
    }

    #[inline(always)]
    pub fn end_z(&mut self, coder: &mut Decoder, step: &PositionStep, record: &mut [u8]) {
        let difference = self.z.difference(coder, step.z_magnitude);
        let height = &mut self.heights[step.level()];
        *height = height.wrapping_add(difference);
        update_32(record, 8, |_| *height);
    }

    /// Encodes x and y of the record that follows `last`.
    #[inline(always)]
    pub fn encode_xy<S: Simd>(
        &mut self,
        simd: S,
        coder: &mut Encoder,
        step: &mut PositionStep,
        last: &[u8],
        record: &[u8],
    ) {
        let moved = [
            read_32(record, 0).wrapping_sub(read_32(last, 0)),
            read_32(record, 4).wrapping_sub(read_32(last, 4)),
        ];
        let medians = &mut self.medians[step.kind()];
        let predicted = medians.predict();
        medians.learn(simd, moved);
        step.x_magnitude = self.x.encode(coder, step.single(), predicted[0], moved[0]);
        step.y_magnitude = self.y.encode(coder, step.y_context(), predicted[1], moved[1]);
    }

    /// Encodes z, after `encode_xy`.
    #[inline(always)]
    pub fn encode_z(&mut self, coder: &mut Encoder, step: &PositionStep, record: &[u8]) {
        let height = read_32(record, 8);
        let predicted = std::mem::replace(&mut self.heights[step.level()], height);
        self.z.encode(coder, step.z_context(), predicted, height);
    }
}
