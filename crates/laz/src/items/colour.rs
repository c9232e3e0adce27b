//! Red, green, blue and near infrared, coded a byte at a time.

use std::hint::select_unpredictable;

use bytemuck::Zeroable;

use super::{decode_byte, encode_byte, flag_if};
use crate::entropy::{Decoder, Encoder, Model};
use crate::lane::take_turns;

/// A colour starts with a flag for each byte that changed, and this one unless green and blue equal red.
const NOT_GREY: usize = 1 << 6;

/// The models of RGB. To decode, call `read`, then `apply` if the colour is wanted.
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
    pub fn read<const N: usize>(mut lanes: [(&mut Self, &mut Decoder); N]) {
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
    fn read_changes(&mut self, coder: &mut Decoder) {
        let changed = coder.any_symbol(128, &mut self.changes);
        self.changed = select_unpredictable(changed & NOT_GREY == 0, changed & 3, changed);
    }

    #[inline(always)]
    fn read_correction(&mut self, coder: &mut Decoder, byte: usize) {
        if self.changed & 1 << byte != 0 {
            self.corrections[byte] = coder.any_symbol(256, &mut self.bytes[byte]) as u8;
        }
    }

    /// Turns the last colour into the one that was read. Green is predicted from red's change, and blue from both.
    #[inline(always)]
    pub fn apply(&self, colour: &mut [u8]) {
        let colour = &mut colour[..6];
        let grey = self.changed & NOT_GREY == 0;
        for half in 0..2 {
            // Eight-bit colours never change one half of each value.
            if !grey && self.changed & 0b1_0101 << half == 0 {
                continue;
            }
            let next = |byte: usize, trend: i32| {
                let predicted = predict(colour[byte], trend);
                let corrected = predicted.wrapping_add(self.corrections[byte]);
                let value = select_unpredictable(self.changed & 1 << byte != 0, corrected, colour[byte]);
                (value, i32::from(value) - i32::from(colour[byte]))
            };
            let (red, red_change) = next(half, 0);
            let (green, green_change) = next(half + 2, red_change);
            let (blue, _) = next(half + 4, blue_trend(red_change, green_change));
            colour[half] = red;
            colour[half + 2] = select_unpredictable(grey, red, green);
            colour[half + 4] = select_unpredictable(grey, red, blue);
        }
    }

    /// Encodes the colour that follows `last`.
    #[inline(always)]
    pub fn encode(&mut self, coder: &mut Encoder, last: [u8; 6], colour: [u8; 6]) {
        let is_grey = (colour[..2] == colour[2..4]) & (colour[..2] == colour[4..]);
        let changed = changed_bytes(last, colour) | flag_if(!is_grey, NOT_GREY);
        coder.any_symbol(128, &mut self.changes, changed as u8);
        let change = |byte: usize| i32::from(colour[byte]) - i32::from(last[byte]);
        macro_rules! correct {
            ($byte:expr, $trend:expr) => {
                if changed & 1 << $byte != 0 {
                    encode_byte(coder, &mut self.bytes[$byte], predict(last[$byte], $trend), colour[$byte]);
                }
            };
        }
        correct!(0, 0);
        correct!(1, 0);
        if !is_grey {
            correct!(2, change(0));
            correct!(4, blue_trend(change(0), change(2)));
            correct!(3, change(1));
            correct!(5, blue_trend(change(1), change(3)));
        }
    }
}

/// A colour byte's prediction, given the change that the other bands suggest.
#[inline(always)]
fn predict(last: u8, trend: i32) -> u8 {
    (i32::from(last) + trend).clamp(0, 255) as u8
}

#[inline(always)]
fn blue_trend(red_change: i32, green_change: i32) -> i32 {
    (red_change + green_change) / 2
}

/// One bit for each byte that differs.
#[inline(always)]
fn changed_bytes<const N: usize>(last: [u8; N], next: [u8; N]) -> usize {
    (0..N).fold(0, |changed, byte| changed | flag_if(last[byte] != next[byte], 1 << byte))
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
    pub fn decode(&mut self, coder: &mut Decoder, value: &mut [u8]) {
        let changed = coder.any_symbol(4, &mut self.changes);
        for (half, model) in self.bytes.iter_mut().enumerate() {
            if changed & 1 << half != 0 {
                decode_byte(coder, model, &mut value[half]);
            }
        }
    }

    /// Encodes the value that follows `last`.
    #[inline(always)]
    pub fn encode(&mut self, coder: &mut Encoder, last: [u8; 2], value: [u8; 2]) {
        coder.any_symbol(4, &mut self.changes, changed_bytes(last, value) as u8);
        for (half, model) in self.bytes.iter_mut().enumerate() {
            if last[half] != value[half] {
                encode_byte(coder, model, last[half], value[half]);
            }
        }
    }
}
