//! Wave packet descriptors, which every item version codes alike.

use bytemuck::Zeroable;

use super::update_32;
use crate::entropy::{Coder, Integer32, Model};
use crate::record::bytes_at;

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
    pub fn decode(&mut self, coder: &mut Coder, packet: &mut [u8]) {
        packet[0] = coder.symbol(256, &mut self.index) as u8;
        let offset = u64::from_le_bytes(bytes_at(packet, 1));
        self.offset_code = coder.symbol(4, &mut self.offset_codes[self.offset_code]);
        let offset = match self.offset_code {
            0 => offset,
            1 => offset.wrapping_add(u32::from_le_bytes(bytes_at(packet, 9)).into()),
            2 => {
                self.offset_step = self.offset_steps.decode(coder, 0, self.offset_step);
                offset.wrapping_add_signed(self.offset_step.into())
            }
            _ => coder.long_word(),
        };
        packet[1..9].copy_from_slice(&offset.to_le_bytes());
        update_32(packet, 9, |last| self.size.decode(coder, 0, last));
        update_32(packet, 13, |last| self.return_point.decode(coder, 0, last));
        for axis in 0..3 {
            update_32(packet, 17 + 4 * axis, |last| self.direction.decode(coder, axis, last));
        }
    }
}
