//! Wave packet descriptors, which every item version codes alike.

use bytemuck::Zeroable;

use super::{read_32, update_32};
use crate::entropy::{Decoder, Encoder, Integer32, Model};
use crate::record::{WAVE_PACKET_LENGTH, bytes_at};

/// Where a packet has its offset, its size, its return point and the three parts of its direction.
const OFFSET_AT: usize = 1;
const SIZE_AT: usize = 9;
const RETURN_POINT_AT: usize = 13;
const DIRECTION_AT: usize = 17;

/// The codes for how a packet's offset follows from the last packet's.
const SAME_OFFSET: usize = 0;
const AFTER_LAST: usize = 1;
const STEPPED: usize = 2;
const UNRELATED: usize = 3;

/// The models and history of wave packets.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(crate) struct WavePacket {
    offset_code: usize,
    offset_step: i32,
    index: Model,
    offset_codes: [Model; 4],
    offset_steps: Integer32<1>,
    size: Integer32<1>,
    return_point: Integer32<1>,
    direction: Integer32<3>,
}

impl WavePacket {
    pub fn reset(&mut self) {
        (self.offset_code, self.offset_step) = (0, 0);
        self.index.reset();
        Model::reset_all(&mut self.offset_codes);
        self.offset_steps.reset();
        self.size.reset();
        self.return_point.reset();
        self.direction.reset();
    }

    /// Turns the last packet into the next.
    #[inline(never)]
    pub fn decode(&mut self, coder: &mut Decoder, packet: &mut [u8]) {
        packet[0] = coder.symbol(256, &mut self.index) as u8;
        let offset = u64::from_le_bytes(bytes_at(packet, OFFSET_AT));
        self.offset_code = coder.symbol(4, &mut self.offset_codes[self.offset_code]);
        let offset = match self.offset_code {
            SAME_OFFSET => offset,
            AFTER_LAST => offset.wrapping_add(u32::from_le_bytes(bytes_at(packet, SIZE_AT)).into()),
            STEPPED => {
                self.offset_step = self.offset_steps.decode(coder, 0, self.offset_step);
                offset.wrapping_add_signed(self.offset_step.into())
            }
            _ => coder.long_word(),
        };
        packet[OFFSET_AT..SIZE_AT].copy_from_slice(&offset.to_le_bytes());
        update_32(packet, SIZE_AT, |last| self.size.decode(coder, 0, last));
        update_32(packet, RETURN_POINT_AT, |last| self.return_point.decode(coder, 0, last));
        for axis in 0..3 {
            update_32(packet, DIRECTION_AT + 4 * axis, |last| self.direction.decode(coder, axis, last));
        }
    }

    /// Encodes the packet that follows `last`.
    #[inline(never)]
    pub fn encode(
        &mut self,
        coder: &mut Encoder,
        last: &[u8; WAVE_PACKET_LENGTH],
        packet: &[u8; WAVE_PACKET_LENGTH],
    ) {
        coder.symbol(256, &mut self.index, packet[0].into());
        let [last_offset, offset] =
            [last, packet].map(|bytes| u64::from_le_bytes(bytes_at(bytes, OFFSET_AT)));
        let step = offset.wrapping_sub(last_offset).cast_signed();
        let code = match i32::try_from(step) {
            Ok(0) => SAME_OFFSET,
            // A size is unsigned, so a negative step with the same bits does not lead to the end of the last packet.
            Ok(step @ 1..) if step == read_32(last, SIZE_AT) => AFTER_LAST,
            Ok(_) => STEPPED,
            Err(_) => UNRELATED,
        };
        coder.symbol(4, &mut self.offset_codes[self.offset_code], code);
        self.offset_code = code;
        if code == STEPPED {
            self.offset_steps.encode_rare(coder, 0, self.offset_step, step as i32);
            self.offset_step = step as i32;
        } else if code == UNRELATED {
            coder.long_word(offset);
        }
        let mut encode = |model: &mut Integer32<1>, at| {
            model.encode_rare(coder, 0, read_32(last, at), read_32(packet, at));
        };
        encode(&mut self.size, SIZE_AT);
        encode(&mut self.return_point, RETURN_POINT_AT);
        for axis in 0..3 {
            let at = DIRECTION_AT + 4 * axis;
            self.direction.encode_rare(coder, axis, read_32(last, at), read_32(packet, at));
        }
    }
}
