//! The first 20 bytes of a record in formats 0 to 5, item version 2.

use bytemuck::Zeroable;
use fearless_simd::Simd;

use crate::entropy::{Decoder, Encoder, Integer16, Model};
use crate::items::{
    Position, PositionStep, ReturnContext, decode_byte, encode_byte, flag_if, read_16, update_16,
};
use crate::record::bytes_at;

/// The bytes of a record that this item covers.
pub(super) const LENGTH: usize = 20;

/// A point starts with a symbol made of these flags.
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

/// What the steps of decoding one point pass to each other.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    changed: usize,
    intensity_magnitude: usize,
    pub position: PositionStep,
}

/// The models and the last point. To decode, call the steps in the order they are written,
/// then those of `position`.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(super) struct Point {
    pub record: [u8; LENGTH],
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
    pub fn changes(&mut self, coder: &mut Decoder, step: &mut Step) {
        step.changed = coder.symbol(64, &mut self.changes);
    }

    #[inline(always)]
    pub fn returns(&mut self, coder: &mut Decoder, step: &mut Step) {
        let bits = &mut self.record[14];
        if step.changed & RETURN_BITS_CHANGED != 0 {
            *bits = coder.symbol(256, &mut self.return_bits[usize::from(*bits)]) as u8;
        }
        step.position.context = return_context(*bits);
    }

    #[inline(always)]
    pub fn begin_intensity(&mut self, coder: &mut Decoder, step: &mut Step) {
        if step.changed & INTENSITY_CHANGED != 0 {
            step.intensity_magnitude =
                self.intensity.magnitude(coder, intensity_context(step.position.context));
        }
    }

    #[inline(always)]
    pub fn end_intensity(&mut self, coder: &mut Decoder, step: &Step) {
        let intensity = &mut self.intensities[usize::from(step.position.context.kind & 15)];
        if step.changed & INTENSITY_CHANGED != 0 {
            let difference = self.intensity.difference(coder, step.intensity_magnitude);
            *intensity = intensity.wrapping_add(difference as u16);
        }
        update_16(&mut self.record, 12, |_| (*intensity).into());
    }

    #[inline(always)]
    pub fn attributes(&mut self, coder: &mut Decoder, step: &Step) {
        let record = &mut self.record;
        if step.changed & CLASS_CHANGED != 0 {
            record[15] = coder.symbol(256, &mut self.class[usize::from(record[15])]) as u8;
        }
        if step.changed & (SCAN_ANGLE_CHANGED | USER_DATA_CHANGED | SOURCE_CHANGED) == 0 {
            return;
        }
        if step.changed & SCAN_ANGLE_CHANGED != 0 {
            decode_byte(coder, &mut self.scan_angle[scan_direction(record)], &mut record[16]);
        }
        if step.changed & USER_DATA_CHANGED != 0 {
            record[17] = coder.symbol(256, &mut self.user_data[usize::from(record[17])]) as u8;
        }
        if step.changed & SOURCE_CHANGED != 0 {
            update_16(record, 18, |last| self.source.decode(coder, 0, last));
        }
    }

    /// Encodes the next point.
    #[inline(always)]
    pub fn encode<S: Simd>(&mut self, simd: S, coder: &mut Encoder, record: &[u8; LENGTH]) {
        let (last, context) = (&self.record, return_context(record[14]));
        let intensity = read_16(record, 12);
        let last_intensity = &mut self.intensities[usize::from(context.kind & 15)];
        let last_intensity = i32::from(std::mem::replace(last_intensity, intensity as u16));
        let changed = flag_if(record[14] != last[14], RETURN_BITS_CHANGED)
            | flag_if(intensity != last_intensity, INTENSITY_CHANGED)
            | flag_if(record[15] != last[15], CLASS_CHANGED)
            | flag_if(record[16] != last[16], SCAN_ANGLE_CHANGED)
            | flag_if(record[17] != last[17], USER_DATA_CHANGED)
            | flag_if(read_16(record, 18) != read_16(last, 18), SOURCE_CHANGED);
        coder.symbol(64, &mut self.changes, changed);
        if changed & RETURN_BITS_CHANGED != 0 {
            coder.symbol(256, &mut self.return_bits[usize::from(last[14])], record[14].into());
        }
        if changed & INTENSITY_CHANGED != 0 {
            self.intensity.encode(coder, intensity_context(context), last_intensity, intensity);
        }
        if changed & CLASS_CHANGED != 0 {
            coder.symbol(256, &mut self.class[usize::from(last[15])], record[15].into());
        }
        if changed & SCAN_ANGLE_CHANGED != 0 {
            encode_byte(coder, &mut self.scan_angle[scan_direction(record)], last[16], record[16]);
        }
        if changed & USER_DATA_CHANGED != 0 {
            coder.symbol(256, &mut self.user_data[usize::from(last[17])], record[17].into());
        }
        if changed & SOURCE_CHANGED != 0 {
            self.source.encode_rare(coder, 0, read_16(last, 18), read_16(record, 18));
        }
        let step = &mut PositionStep::default();
        step.context = context;
        self.position.encode_xy(simd, coder, step, last, record);
        self.position.encode_z(coder, step, record);
        self.record = *record;
    }
}

#[inline(always)]
fn return_context(return_bits: u8) -> ReturnContext {
    RETURN_CONTEXTS[usize::from(return_bits & 63)]
}

#[inline(always)]
fn intensity_context(context: ReturnContext) -> usize {
    context.kind.min(3).into()
}

#[inline(always)]
fn scan_direction(record: &[u8; LENGTH]) -> usize {
    usize::from(record[14] >> 6 & 1)
}
