//! The first 30 bytes of a record in formats 6 to 10, as one scanner channel predicts them.
//!
//! This file has the models, their contexts and the decoding steps. `encode` has the inverse of each step.

mod encode;

use bytemuck::Zeroable;

use crate::entropy::{Decoder, Integer16, Model};
use crate::fields::Fields;
use crate::items::{GpsTime, Position, PositionStep, ReturnContext, update_16};
use crate::record::bytes_at;
pub(super) use encode::fields_with_bits;

/// The bytes of a record that a channel covers. The tail follows them.
pub(super) const LENGTH: usize = 30;

/// A point starts with a symbol made of these flags.
pub(super) const CHANNEL_CHANGED: usize = 64;
const SOURCE_CHANGED: usize = 32;
const TIME_CHANGED: usize = 16;
const SCAN_ANGLE_CHANGED: usize = 8;
const RETURN_COUNT_CHANGED: usize = 4;
/// The return number is the same (0), one more (1), one less (2) or coded (3).
const RETURN_NUMBER_CHANGE: usize = 3;

/// The bits of the flags byte that hold the scanner channel.
const CHANNEL_BITS: u8 = 0x30;

/// Fixed by the format.
#[rustfmt::skip]
const RETURN_CONTEXTS: [ReturnContext; 256] = ReturnContext::table(&[
    "0123453445555555", "1013333333333333", "2124444444433333", "3345444444444444",
    "4344544444444444", "5344454444444444", "3344445444444444", "4344444544444444",
    "4344444454444444", "5344444445444444", "5344444444544444", "5334444444455444",
    "5334444444455544", "5334444444445554", "5334444444444555", "5334444444444455",
]);

/// The contexts where the time is the last point's, and where it changed.
static TIMED_CONTEXTS: [[ReturnContext; 256]; 2] = {
    let mut contexts = [RETURN_CONTEXTS; 2];
    let mut index = 0;
    while index < 512 {
        let (time_changed, context) = ((index / 256) as u8, &mut contexts[index / 256][index % 256]);
        context.kind = context.kind << 1 | time_changed;
        context.place |= time_changed << 2;
        index += 1;
    }
    contexts
};

/// What the steps of coding one point pass to each other.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    pub changed: usize,
    intensity_magnitude: usize,
    scan_angle_magnitude: usize,
    pub position: PositionStep,
}

impl Step {
    #[inline(always)]
    pub fn time_changed(&self) -> bool {
        self.changed & TIME_CHANGED != 0
    }
}

/// The models and the last point of a channel. Each step reads from the layer it is named after.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(super) struct Channel {
    pub record: [u8; LENGTH],
    /// The [`ReturnContext::place`] of the last point.
    place: u8,
    intensities: [u16; 8],
    changes: [Model; 8],
    channel_step: Model,
    return_count: [Model; 16],
    return_number: [Model; 16],
    return_number_step: Model,
    pub position: Position,
    class: [Model; 64],
    flags: [Model; 64],
    intensity: Integer16<4>,
    scan_angle: Integer16<2>,
    user_data: [Model; 64],
    source: Integer16<1>,
    pub gps_time: GpsTime,
}

impl Channel {
    /// Starts channel `number` from a record, with fresh models for the layers in `active`.
    pub fn reset(&mut self, number: usize, record: [u8; LENGTH], active: Fields) {
        self.record = record;
        self.record[15] = record[15] & !CHANNEL_BITS | (number as u8) << 4;
        self.place = TIMED_CONTEXTS[0][usize::from(record[14])].place;
        self.intensities = [u16::from_le_bytes(bytes_at(&record, 12)); 8];
        self.position.reset(i32::from_le_bytes(bytes_at(&record, 8)));
        Model::reset_all(&mut self.changes);
        self.channel_step.reset();
        Model::reset_all(&mut self.return_count);
        Model::reset_all(&mut self.return_number);
        self.return_number_step.reset();
        for field in active {
            match field {
                Fields::CLASSIFICATION => Model::reset_all(&mut self.class),
                Fields::FLAGS => Model::reset_all(&mut self.flags),
                Fields::INTENSITY => self.intensity.reset(),
                Fields::SCAN_ANGLE => self.scan_angle.reset(),
                Fields::USER_DATA => Model::reset_all(&mut self.user_data),
                Fields::POINT_SOURCE_ID => self.source.reset(),
                Fields::GPS_TIME => self.gps_time.reset(bytes_at(&record, 22)),
                _ => {}
            }
        }
    }

    /// The scanner channel of a record.
    pub fn number_in(record: &[u8]) -> usize {
        usize::from((record[15] & CHANNEL_BITS) >> 4)
    }

    #[inline(always)]
    fn changes_model(&mut self) -> &mut Model {
        &mut self.changes[usize::from(self.place & 7)]
    }

    #[inline(always)]
    fn class_model(&mut self) -> &mut Model {
        &mut self.class[usize::from(self.record[16] & 31) << 1 | usize::from(self.place & 3 == 3)]
    }

    #[inline(always)]
    fn flags_model(&mut self) -> &mut Model {
        &mut self.flags[flags_symbol(self.record[15])]
    }

    #[inline(always)]
    fn user_data_model(&mut self) -> &mut Model {
        &mut self.user_data[usize::from(self.record[17] / 4)]
    }

    #[inline(always)]
    pub fn changes(&mut self, coder: &mut Decoder, step: &mut Step) {
        step.changed = coder.symbol(128, self.changes_model());
    }

    /// Reads the number of the channel that follows this one.
    pub fn successor(&mut self, coder: &mut Decoder) -> usize {
        (Self::number_in(&self.record) + coder.symbol(3, &mut self.channel_step) + 1) % 4
    }

    #[inline(always)]
    pub fn returns(&mut self, coder: &mut Decoder, step: &mut Step) {
        let (last_number, mut count) = (usize::from(self.record[14] & 15), usize::from(self.record[14] >> 4));
        if step.changed & RETURN_COUNT_CHANGED != 0 {
            count = coder.symbol(16, &mut self.return_count[count]);
        }
        let (change, time_changed) = (step.changed & RETURN_NUMBER_CHANGE, step.time_changed());
        let number = if change < 3 {
            // Hexadecimal digits for 0, +1 and -1.
            last_number + (0xF10 >> (4 * change))
        } else if time_changed {
            coder.symbol(16, &mut self.return_number[last_number])
        } else {
            last_number + 2 + coder.symbol(13, &mut self.return_number_step)
        };
        self.set_returns(step, (count << 4 | number & 15) as u8);
    }

    /// Records the point's returns byte, which sets the contexts of the fields after it.
    #[inline(always)]
    pub fn set_returns(&mut self, step: &mut Step, returns: u8) {
        step.position.context = TIMED_CONTEXTS[usize::from(step.time_changed())][usize::from(returns)];
        (self.record[14], self.place) = (returns, step.position.context.place);
    }

    #[inline(always)]
    pub fn class(&mut self, coder: &mut Decoder) {
        self.record[16] = coder.symbol(256, self.class_model()) as u8;
    }

    #[inline(always)]
    pub fn flags(&mut self, coder: &mut Decoder) {
        let last = self.record[15];
        let next = coder.symbol(64, self.flags_model()) as u8;
        self.record[15] = next >> 4 << 6 | last & CHANNEL_BITS | next & 15;
    }

    #[inline(always)]
    pub fn begin_intensity(&mut self, coder: &mut Decoder, step: &mut Step) {
        step.intensity_magnitude = self.intensity.magnitude(coder, usize::from(self.place & 3));
    }

    #[inline(always)]
    pub fn end_intensity(&mut self, coder: &mut Decoder, step: &Step) {
        let difference = self.intensity.difference(coder, step.intensity_magnitude);
        let intensity = &mut self.intensities[usize::from(self.place & 7)];
        *intensity = intensity.wrapping_add(difference as u16);
        update_16(&mut self.record, 12, |_| (*intensity).into());
    }

    #[inline(always)]
    pub fn begin_scan_angle(&mut self, coder: &mut Decoder, step: &mut Step) {
        if step.changed & SCAN_ANGLE_CHANGED != 0 {
            step.scan_angle_magnitude = self.scan_angle.magnitude(coder, step.time_changed().into());
        }
    }

    #[inline(always)]
    pub fn end_scan_angle(&mut self, coder: &mut Decoder, step: &Step) {
        if step.changed & SCAN_ANGLE_CHANGED != 0 {
            let difference = self.scan_angle.difference(coder, step.scan_angle_magnitude);
            update_16(&mut self.record, 18, |last| last.wrapping_add(difference));
        }
    }

    #[inline(always)]
    pub fn user_data(&mut self, coder: &mut Decoder) {
        self.record[17] = coder.symbol(256, self.user_data_model()) as u8;
    }

    #[inline(always)]
    pub fn source(&mut self, coder: &mut Decoder, step: &Step) {
        if step.changed & SOURCE_CHANGED != 0 {
            update_16(&mut self.record, 20, |last| self.source.decode(coder, 0, last));
        }
    }

    #[inline(always)]
    pub fn end_gps_time(&mut self, coder: &mut Decoder) {
        self.gps_time.end(coder);
        self.record[22..].copy_from_slice(&self.gps_time.latest().to_le_bytes());
    }
}

/// The flags byte as its layer holds it, with the channel bits squeezed out.
#[inline(always)]
fn flags_symbol(flags: u8) -> usize {
    usize::from(flags >> 6 << 4 | flags & 15)
}
