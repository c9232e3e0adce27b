//! The steps that encode a point of one scanner channel. Each writes to the layer it is named after.
//!
//! The steps predict from the channel's last record, which the caller replaces once all have run.

use std::ops::Range;

use super::{
    CHANNEL_BITS, Channel, LENGTH, RETURN_COUNT_CHANGED, RETURN_NUMBER_CHANGE, SCAN_ANGLE_CHANGED,
    SOURCE_CHANGED, Step, TIME_CHANGED, flags_symbol,
};
use crate::entropy::Encoder;
use crate::fields::Fields;
use crate::items::{flag_if, read_16};
use crate::record::bytes_at;

/// The layers that may be empty, the bytes of a record that each holds, and the bits of those bytes.
const OPTIONAL_LAYERS: [(Fields, Range<usize>, u8); 7] = [
    (Fields::INTENSITY, 12..14, u8::MAX),
    (Fields::FLAGS, 15..16, !CHANNEL_BITS),
    (Fields::CLASSIFICATION, 16..17, u8::MAX),
    (Fields::USER_DATA, 17..18, u8::MAX),
    (Fields::SCAN_ANGLE, 18..20, u8::MAX),
    (Fields::POINT_SOURCE_ID, 20..22, u8::MAX),
    (Fields::GPS_TIME, 22..30, u8::MAX),
];

/// The layers, of those that may be empty, that have any bit set in `record`.
pub(in crate::layered) fn fields_with_bits(record: &[u8]) -> Fields {
    let layers = OPTIONAL_LAYERS.into_iter();
    let set = layers.filter(|(_, bytes, mask)| record[bytes.clone()].iter().any(|byte| byte & mask != 0));
    set.map(|(field, ..)| field).collect()
}

impl Channel {
    /// Finds how `point` differs from this channel's last record.
    #[inline(always)]
    pub fn compare(&self, point: &[u8; LENGTH]) -> Step {
        const NUMBER_CHANGES: [u8; 16] = [0, 1, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 2];
        let last = &self.record;
        // Times are compared as bits, so that NaN and the sign of zero are kept.
        let changed = flag_if(read_16(point, 20) != read_16(last, 20), SOURCE_CHANGED)
            | flag_if(bytes_at::<8>(point, 22) != bytes_at(last, 22), TIME_CHANGED)
            | flag_if(read_16(point, 18) != read_16(last, 18), SCAN_ANGLE_CHANGED)
            | flag_if(point[14] >> 4 != last[14] >> 4, RETURN_COUNT_CHANGED)
            | usize::from(NUMBER_CHANGES[self.return_number_step_to(point)]);
        Step { changed, ..Step::default() }
    }

    /// How far the return number moves up, modulo 16.
    #[inline(always)]
    fn return_number_step_to(&self, point: &[u8; LENGTH]) -> usize {
        usize::from(point[14].wrapping_sub(self.record[14]) & 15)
    }

    #[inline(always)]
    pub fn encode_changes(&mut self, coder: &mut Encoder, step: &Step) {
        coder.symbol(128, self.changes_model(), step.changed & 127);
    }

    /// Writes the number of the channel that follows this one.
    pub fn encode_successor(&mut self, coder: &mut Encoder, number: usize) {
        coder.symbol(3, &mut self.channel_step, (number + 3 - Self::number_in(&self.record)) % 4);
    }

    #[inline(always)]
    pub fn encode_returns(&mut self, coder: &mut Encoder, step: &mut Step, point: &[u8; LENGTH]) {
        let (last, returns) = (usize::from(self.record[14]), usize::from(point[14]));
        if step.changed & RETURN_COUNT_CHANGED != 0 {
            coder.symbol(16, &mut self.return_count[last >> 4], returns >> 4);
        }
        if step.changed & RETURN_NUMBER_CHANGE == RETURN_NUMBER_CHANGE {
            if step.time_changed() {
                coder.symbol(16, &mut self.return_number[last & 15], returns & 15);
            } else {
                let symbol = self.return_number_step_to(point) - 2;
                coder.symbol(13, &mut self.return_number_step, symbol);
            }
        }
        self.set_returns(step, point[14]);
    }

    #[inline(always)]
    pub fn encode_class(&mut self, coder: &mut Encoder, point: &[u8; LENGTH]) {
        coder.symbol(256, self.class_model(), point[16].into());
    }

    #[inline(always)]
    pub fn encode_flags(&mut self, coder: &mut Encoder, point: &[u8; LENGTH]) {
        coder.symbol(64, self.flags_model(), flags_symbol(point[15]));
    }

    #[inline(always)]
    pub fn encode_intensity(&mut self, coder: &mut Encoder, point: &[u8; LENGTH]) {
        let intensity = read_16(point, 12);
        let last = std::mem::replace(&mut self.intensities[usize::from(self.place & 7)], intensity as u16);
        self.intensity.encode(coder, usize::from(self.place & 3), last.into(), intensity);
    }

    #[inline(always)]
    pub fn encode_scan_angle(&mut self, coder: &mut Encoder, step: &Step, point: &[u8; LENGTH]) {
        if step.changed & SCAN_ANGLE_CHANGED != 0 {
            let context = step.time_changed().into();
            self.scan_angle.encode(coder, context, read_16(&self.record, 18), read_16(point, 18));
        }
    }

    #[inline(always)]
    pub fn encode_user_data(&mut self, coder: &mut Encoder, point: &[u8; LENGTH]) {
        coder.symbol(256, self.user_data_model(), point[17].into());
    }

    #[inline(always)]
    pub fn encode_source(&mut self, coder: &mut Encoder, step: &Step, point: &[u8; LENGTH]) {
        if step.changed & SOURCE_CHANGED != 0 {
            self.source.encode_rare(coder, 0, read_16(&self.record, 20), read_16(point, 20));
        }
    }

    #[inline(always)]
    pub fn encode_gps_time(&mut self, coder: &mut Encoder, step: &Step, point: &[u8; LENGTH]) {
        if step.time_changed() {
            self.gps_time.encode::<true>(coder, bytes_at(point, 22));
        }
    }
}
