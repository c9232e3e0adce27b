//! Red, green, blue and near infrared, coded a byte at a time.

use std::hint::select_unpredictable;

use bytemuck::Zeroable;

use super::next_byte;
use crate::entropy::{Coder, Model};
use crate::lanes::take_turns;

/// Set among the changed bytes unless green and blue equal red.
const NOT_GREY: usize = 1 << 6;

/// The models of RGB. Call `read`, then `apply` if the colour is wanted.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(crate) struct Rgb {
    /// One bit for each byte that has a correction.
    changed: usize,
    corrections: [u8; 6],
    changes: Model,
    bytes: [Model; 6],
}

impl Rgb {
    pub fn reset(&mut self) {
        self.changes.reset();
        Model::reset_all(&mut self.bytes);
    }

    /// Reads the next colour's corrections in one or two lanes.
    #[inline(always)]
    pub fn read<const N: usize>(mut lanes: [(&mut Self, Coder); N]) {
        take_turns!((rgb, coder) in lanes: rgb.read_changes(coder););
        take_turns!((rgb, coder) in lanes:
            rgb.read_correction(coder, 0);
            rgb.read_correction(coder, 1);
            rgb.read_correction(coder, 2);
            rgb.read_correction(coder, 4);
            rgb.read_correction(coder, 3);
            rgb.read_correction(coder, 5);
        );
    }

    #[inline(always)]
    fn read_changes(&mut self, coder: &mut Coder) {
        let changed = coder.any_symbol(128, &mut self.changes);
        self.changed = select_unpredictable(changed & NOT_GREY == 0, changed & 3, changed);
    }

    #[inline(always)]
    fn read_correction(&mut self, coder: &mut Coder, byte: usize) {
        if self.changed & 1 << byte != 0 {
            self.corrections[byte] = coder.any_symbol(256, &mut self.bytes[byte]) as u8;
        }
    }

    /// Turns the last colour into this one. Green is predicted from red's change, and blue from both.
    #[inline(always)]
    pub fn apply(&self, colour: &mut [u8]) {
        let colour = &mut colour[..6];
        let grey = self.changed & NOT_GREY == 0;
        for half in 0..2 {
            // Eight-bit colours leave one half alone.
            if !grey && self.changed & 0b1_0101 << half == 0 {
                continue;
            }
            let next = |byte: usize, trend: i32| {
                let predicted = (i32::from(colour[byte]) + trend).clamp(0, 255) as u8;
                let corrected = predicted.wrapping_add(self.corrections[byte]);
                let value = select_unpredictable(self.changed & 1 << byte != 0, corrected, colour[byte]);
                (value, i32::from(value) - i32::from(colour[byte]))
            };
            let (red, red_change) = next(half, 0);
            let (green, green_change) = next(half + 2, red_change);
            let (blue, _) = next(half + 4, (red_change + green_change) / 2);
            colour[half] = red;
            colour[half + 2] = select_unpredictable(grey, red, green);
            colour[half + 4] = select_unpredictable(grey, red, blue);
        }
    }
}

/// The models of near infrared.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(crate) struct Nir {
    changes: Model,
    bytes: [Model; 2],
}

impl Nir {
    pub fn reset(&mut self) {
        self.changes.reset();
        Model::reset_all(&mut self.bytes);
    }

    /// Turns the last value into the next.
    #[inline(always)]
    pub fn decode(&mut self, coder: &mut Coder, value: &mut [u8]) {
        let changed = coder.any_symbol(4, &mut self.changes);
        for (half, model) in self.bytes.iter_mut().enumerate() {
            if changed & 1 << half != 0 {
                next_byte(coder, model, &mut value[half]);
            }
        }
    }
}
