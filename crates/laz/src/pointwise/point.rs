//! The first 20 bytes of a record in formats 0 to 5, item version 2.

use bytemuck::Zeroable;

use crate::entropy::{Coder, Integer16, Model};
use crate::items::{Position, PositionStep, ReturnContext, next_byte, update_16};
use crate::record::bytes_at;

const RETURN_BITS_CHANGED: usize = 32;
const INTENSITY_CHANGED: usize = 16;
const CLASS_CHANGED: usize = 8;
const SCAN_ANGLE_CHANGED: usize = 4;
const USER_DATA_CHANGED: usize = 2;
const SOURCE_CHANGED: usize = 1;

/// Fixed by the format.
static RETURN_CONTEXTS: [ReturnContext; 64] = ReturnContext::table(&[
    "fedcba98", "e0136aa9", "d1247bba", "c3458ccb", "b6789ddc", "aabcdeed", "9abcdefe", "89abcdef",
]);

/// What one point's steps hand on to the next.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    changed: usize,
    intensity_magnitude: usize,
    pub position: PositionStep,
}

/// The models and the last point. Call the steps in the order they are written, then those of `position`.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(super) struct Point {
    pub record: [u8; 20],
    intensities: [u16; 16],
    changes: Model,
    pub position: Position,
    intensity: Integer16<4>,
    scan_angle: [Model; 2],
    return_bits: [Model; 256],
    class: [Model; 256],
    user_data: [Model; 256],
    source: Integer16<1>,
}

impl Point {
    pub fn reset(&mut self, first: &[u8]) {
        self.record = bytes_at(first, 0);
        self.intensities = [0; 16];
        self.changes.reset();
        self.position.reset(0);
        self.intensity.reset();
        self.source.reset();
        Model::reset_all(&mut self.scan_angle);
        for models in [&mut self.return_bits, &mut self.class, &mut self.user_data] {
            Model::reset_all(models);
        }
    }

    #[inline(always)]
    pub fn changes(&mut self, coder: &mut Coder, step: &mut Step) {
        step.changed = coder.symbol(64, &mut self.changes);
    }

    #[inline(always)]
    pub fn returns(&mut self, coder: &mut Coder, step: &mut Step) {
        let bits = &mut self.record[14];
        if step.changed & RETURN_BITS_CHANGED != 0 {
            *bits = coder.symbol(256, &mut self.return_bits[usize::from(*bits)]) as u8;
        }
        step.position.context = RETURN_CONTEXTS[usize::from(*bits & 63)];
    }

    #[inline(always)]
    pub fn begin_intensity(&mut self, coder: &mut Coder, step: &mut Step) {
        if step.changed & INTENSITY_CHANGED != 0 {
            step.intensity_magnitude =
                self.intensity.magnitude(coder, step.position.context.kind.min(3).into());
        }
    }

    #[inline(always)]
    pub fn end_intensity(&mut self, coder: &mut Coder, step: &Step) {
        let intensity = &mut self.intensities[usize::from(step.position.context.kind & 15)];
        if step.changed & INTENSITY_CHANGED != 0 {
            let difference = self.intensity.difference(coder, step.intensity_magnitude);
            *intensity = intensity.wrapping_add(difference as u16);
        }
        update_16(&mut self.record, 12, |_| (*intensity).into());
    }

    #[inline(always)]
    pub fn attributes(&mut self, coder: &mut Coder, step: &Step) {
        let record = &mut self.record;
        if step.changed & CLASS_CHANGED != 0 {
            record[15] = coder.symbol(256, &mut self.class[usize::from(record[15])]) as u8;
        }
        if step.changed & (SCAN_ANGLE_CHANGED | USER_DATA_CHANGED | SOURCE_CHANGED) == 0 {
            return;
        }
        if step.changed & SCAN_ANGLE_CHANGED != 0 {
            next_byte(coder, &mut self.scan_angle[usize::from(record[14] >> 6 & 1)], &mut record[16]);
        }
        if step.changed & USER_DATA_CHANGED != 0 {
            record[17] = coder.symbol(256, &mut self.user_data[usize::from(record[17])]) as u8;
        }
        if step.changed & SOURCE_CHANGED != 0 {
            update_16(record, 18, |last| self.source.decode(coder, 0, last));
        }
    }
}
