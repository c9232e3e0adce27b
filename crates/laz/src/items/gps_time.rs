//! GPS time from item version 2 on: the bits of the float, as up to four interleaved integer sequences.

use std::hint::cold_path;

use bytemuck::Zeroable;

use crate::entropy::{Coder, Integer32, Model};

/// Codes up to 500 say that the step is about that many usual steps. Those up to this one mean -1 to -10.
const LAST_MULTIPLE: usize = 510;
const MAX_MULTIPLE: usize = 500;
/// Only pointwise items have this code; layered ones flag a change in another layer.
const UNCHANGED: usize = 511;
/// Starts a new sequence. The three codes above it switch to another.
const JUMP: usize = 512;
/// Stands for the first step of a sequence, which is coded under another model.
const FIRST_STEP: usize = 516;

/// The context of each code's difference, or `NO_DIFFERENCE`.
const CONTEXTS: [u8; FIRST_STEP + 1] = {
    let mut contexts = [0; FIRST_STEP + 1];
    let mut code = 0;
    while code < FIRST_STEP {
        contexts[code] = match code {
            0 => 7,
            1 => 1,
            2..10 => 2,
            10..MAX_MULTIPLE => 3,
            MAX_MULTIPLE => 4,
            LAST_MULTIPLE => 6,
            UNCHANGED.. => NO_DIFFERENCE,
            _ => 5,
        };
        code += 1;
    }
    contexts
};
const JUMP_CONTEXT: usize = 8;
const NO_DIFFERENCE: u8 = 9;

#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
struct Sequence {
    time: i64,
    usual_step: i32,
    /// Steps far from the usual one since it last fitted. The fourth replaces it.
    outliers: u32,
}

/// The models and history of GPS time. Call `begin`, `proceed` and `end` for each time.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(crate) struct GpsTime {
    /// The sequence in use; its entry in `sequences` is stale.
    sequence: Sequence,
    code: usize,
    magnitude: usize,
    current: usize,
    newest: usize,
    sequences: [Sequence; 4],
    first_codes: Model<7>,
    codes: Model<517, u16>,
    differences: Integer32<9>,
}

impl GpsTime {
    pub fn reset(&mut self, time: [u8; 8]) {
        self.sequence = Sequence { time: i64::from_le_bytes(time), usual_step: 0, outliers: 0 };
        (self.sequences, self.current, self.newest) = Zeroable::zeroed();
        self.first_codes.reset();
        self.codes.reset();
        self.differences.reset();
    }

    /// The latest time, as the bits of the float.
    #[inline(always)]
    pub fn latest(&mut self) -> &mut i64 {
        &mut self.sequence.time
    }

    #[inline(always)]
    pub fn begin<const LAYERED: bool>(&mut self, coder: &mut Coder) {
        self.code = self.read_code::<LAYERED>(coder);
        if self.code > UNCHANGED {
            coder.aside(|coder| self.change_sequence::<LAYERED>(coder));
        }
    }

    #[inline(always)]
    pub fn proceed(&mut self, coder: &mut Coder) {
        if self.code != UNCHANGED {
            self.magnitude = self.differences.magnitude(coder, CONTEXTS[self.code].into());
        }
    }

    #[inline(always)]
    pub fn end(&mut self, coder: &mut Coder) {
        let code = self.code;
        if code == UNCHANGED {
            return;
        }
        let difference = self.differences.difference(coder, self.magnitude);
        let sequence = &mut self.sequence;
        if code == 1 {
            sequence.time = sequence.time.wrapping_add(sequence.usual_step.wrapping_add(difference).into());
            sequence.outliers = 0;
            return;
        }
        let multiple = if code <= MAX_MULTIPLE { code as i32 } else { MAX_MULTIPLE as i32 - code as i32 };
        let step = sequence.usual_step.wrapping_mul(multiple).wrapping_add(difference);
        sequence.time = sequence.time.wrapping_add(step.into());
        sequence.outliers += u32::from(matches!(code, 0 | MAX_MULTIPLE | LAST_MULTIPLE));
        if sequence.outliers > 3 || code == FIRST_STEP {
            (sequence.usual_step, sequence.outliers) = (step, 0);
        }
    }

    /// Reads a code under either model, and renumbers it as the pointwise item's main model does.
    #[inline(always)]
    fn read_code<const LAYERED: bool>(&mut self, coder: &mut Coder) -> usize {
        if self.sequence.usual_step == 0 {
            return coder.aside(|coder| self.read_first_code(coder, LAYERED.into()));
        }
        let code = coder.symbol_of(FIRST_STEP - usize::from(LAYERED), &mut self.codes);
        code + usize::from(LAYERED && code >= UNCHANGED)
    }

    #[inline(always)]
    fn read_first_code(&mut self, coder: &mut Coder, missing_codes: usize) -> usize {
        match coder.symbol_of(6 - missing_codes, &mut self.first_codes) + missing_codes {
            0 => UNCHANGED,
            1 => FIRST_STEP,
            code => JUMP + code - 2,
        }
    }

    /// Follows codes that start or switch sequences, and leaves one that `proceed` and `end` handle.
    #[inline(always)]
    fn change_sequence<const LAYERED: bool>(&mut self, coder: &mut Coder) {
        // Encoders switch once at most. The limit keeps damage from looping.
        for _ in 0..4 {
            if !(JUMP..FIRST_STEP).contains(&self.code) {
                return;
            }
            self.sequences[self.current] = self.sequence;
            if self.code == JUMP {
                let high = self.differences.decode(coder, JUMP_CONTEXT, (self.sequence.time >> 32) as i32);
                let time = i64::from(high) << 32 | i64::from(coder.many_bits(32));
                self.newest = (self.newest + 1) % 4;
                (self.current, self.code) = (self.newest, UNCHANGED);
                self.sequence = Sequence { time, usual_step: 0, outliers: 0 };
                return;
            }
            self.current = (self.current + self.code - JUMP) % 4;
            self.sequence = self.sequences[self.current];
            self.code = self.read_code::<LAYERED>(coder);
        }
        cold_path();
        coder.reject();
        self.code = UNCHANGED;
    }
}
