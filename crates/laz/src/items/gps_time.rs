//! GPS time from item version 2 on: the bits of the float, as up to four interleaved integer sequences.

use std::hint::{cold_path, select_unpredictable};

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

/// What a code says about the step that follows it. A table, since branches on the code would mispredict.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Meaning {
    /// The prediction, in usual steps.
    multiple: i16,
    /// The context of the difference from it.
    context: u8,
    keeps_outliers: u8,
    /// Added to the sequence's. A first step counts as four, so that it becomes the usual one.
    outliers: u8,
}

static MEANINGS: [Meaning; FIRST_STEP + 1] = {
    let mut meanings = [Meaning { multiple: 0, context: 0, keeps_outliers: 0, outliers: 4 }; FIRST_STEP + 1];
    let mut code = 0;
    while code <= LAST_MULTIPLE {
        meanings[code] = Meaning {
            multiple: if code <= MAX_MULTIPLE { code as i16 } else { MAX_MULTIPLE as i16 - code as i16 },
            context: match code {
                0 => 7,
                1 => 1,
                2..10 => 2,
                10..MAX_MULTIPLE => 3,
                MAX_MULTIPLE => 4,
                LAST_MULTIPLE => 6,
                _ => 5,
            },
            keeps_outliers: (code != 1) as u8,
            outliers: matches!(code, 0 | MAX_MULTIPLE | LAST_MULTIPLE) as u8,
        };
        code += 1;
    }
    meanings
};
const JUMP_CONTEXT: usize = 8;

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
    first_codes: Model,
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
            self.magnitude = self.differences.magnitude(coder, MEANINGS[self.code].context.into());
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
        let meaning = &MEANINGS[code];
        let step = sequence.usual_step.wrapping_mul(meaning.multiple.into()).wrapping_add(difference);
        sequence.time = sequence.time.wrapping_add(step.into());
        let outliers = sequence.outliers * u32::from(meaning.keeps_outliers) + u32::from(meaning.outliers);
        sequence.usual_step = select_unpredictable(outliers > 3, step, sequence.usual_step);
        sequence.outliers = outliers % 4;
    }

    /// Reads a code under either model, and renumbers it as the pointwise item's main model does.
    #[inline(always)]
    fn read_code<const LAYERED: bool>(&mut self, coder: &mut Coder) -> usize {
        if self.sequence.usual_step == 0 {
            return coder.aside(|coder| self.read_first_code(coder, LAYERED.into()));
        }
        let code = coder.symbol(FIRST_STEP - usize::from(LAYERED), &mut self.codes);
        code + usize::from(LAYERED && code >= UNCHANGED)
    }

    #[inline(always)]
    fn read_first_code(&mut self, coder: &mut Coder, missing_codes: usize) -> usize {
        match coder.symbol(6 - missing_codes, &mut self.first_codes) + missing_codes {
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
