//! GPS time from item version 2 on: the bits of the float, as up to four interleaved integer sequences.

use std::hint::{cold_path, select_unpredictable};

use bytemuck::Zeroable;

use crate::entropy::{Decoder, Encoder, Integer32, Model};

/// Codes from 0 to this one say that the step is about that many usual steps.
const MAX_MULTIPLE: usize = 500;
/// Codes after `MAX_MULTIPLE`, up to this one, mean -1 to -10 usual steps.
const LAST_MULTIPLE: usize = 510;
/// Only pointwise items have this code; layered ones flag a change in another layer.
const UNCHANGED: usize = 511;
/// Starts a new sequence. The three codes above it switch to another.
const JUMP: usize = 512;
/// Stands for the first step of a sequence, which is coded under another model.
const FIRST_STEP: usize = 516;
/// The codes of a sequence that has no usual step yet, in the order of their symbols. Layered items lack the first.
const FIRST_CODES: [usize; 6] = [UNCHANGED, FIRST_STEP, JUMP, JUMP + 1, JUMP + 2, JUMP + 3];

/// What a code says about the step that follows it. A table, since branches on the code would mispredict.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Meaning {
    /// The prediction, in usual steps.
    multiple: i16,
    /// The context of the difference from it.
    context: u8,
    /// 0 if the step fits the usual one, which clears the sequence's count of outliers. Otherwise 1.
    keeps_outliers: u8,
    /// Added to the sequence's count of outliers. A first step counts as four, so that it becomes the usual step.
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
    /// How many steps were far from the usual step since one last matched it. The fourth becomes the usual step.
    outliers: u32,
}

impl Sequence {
    #[inline(always)]
    fn predicted_step(&self, meaning: &Meaning) -> i32 {
        self.usual_step.wrapping_mul(meaning.multiple.into())
    }

    #[inline(always)]
    fn advance(&mut self, meaning: &Meaning, step: i32) {
        self.time = self.time.wrapping_add(step.into());
        let outliers = self.outliers * u32::from(meaning.keeps_outliers) + u32::from(meaning.outliers);
        self.usual_step = select_unpredictable(outliers > 3, step, self.usual_step);
        self.outliers = outliers % 4;
    }

    /// The step to `time`, unless it is too long for this sequence.
    #[inline(always)]
    fn step_to(&self, time: i64) -> Option<i32> {
        time.wrapping_sub(self.time).try_into().ok()
    }

    /// The code that predicts `step` best. Any would decode; rounding in `f32` picks the one that LASzip does.
    #[inline(always)]
    fn code_for(&self, step: i32) -> usize {
        if self.usual_step == 0 {
            return FIRST_STEP;
        }
        let ratio = step as f32 / self.usual_step as f32;
        if ratio >= 0.0 {
            return ((ratio + 0.5) as u32 as usize).min(MAX_MULTIPLE);
        }
        cold_path();
        match (0.5 - ratio) as usize {
            0 => 0,
            steps_back => MAX_MULTIPLE + steps_back.min(LAST_MULTIPLE - MAX_MULTIPLE),
        }
    }
}

/// The models and history of GPS time. To decode a time, call `begin`, `read_magnitude` and `end`.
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
    pub fn begin<const LAYERED: bool>(&mut self, coder: &mut Decoder) {
        self.code = self.read_code::<LAYERED>(coder);
        if self.code > UNCHANGED {
            coder.out_of_line(|coder| self.change_sequence::<LAYERED>(coder));
        }
    }

    #[inline(always)]
    pub fn read_magnitude(&mut self, coder: &mut Decoder) {
        if self.code != UNCHANGED {
            self.magnitude = self.differences.magnitude(coder, MEANINGS[self.code].context.into());
        }
    }

    #[inline(always)]
    pub fn end(&mut self, coder: &mut Decoder) {
        let code = self.code;
        if code == UNCHANGED {
            return;
        }
        let difference = self.differences.difference(coder, self.magnitude);
        let meaning = &MEANINGS[code];
        self.sequence.advance(meaning, self.sequence.predicted_step(meaning).wrapping_add(difference));
    }

    /// Reads a code under either model, and renumbers it as the pointwise item's main model does.
    #[inline(always)]
    fn read_code<const LAYERED: bool>(&mut self, coder: &mut Decoder) -> usize {
        if self.sequence.usual_step == 0 {
            return coder.out_of_line(|coder| self.read_first_code(coder, LAYERED.into()));
        }
        let code = coder.symbol(FIRST_STEP - usize::from(LAYERED), &mut self.codes);
        code + usize::from(LAYERED && code >= UNCHANGED)
    }

    #[inline(always)]
    fn read_first_code(&mut self, coder: &mut Decoder, missing_codes: usize) -> usize {
        FIRST_CODES[coder.symbol(FIRST_CODES.len() - missing_codes, &mut self.first_codes) + missing_codes]
    }

    /// Follows codes that start or switch sequences, and leaves one that `read_magnitude` and `end` handle.
    #[inline(always)]
    fn change_sequence<const LAYERED: bool>(&mut self, coder: &mut Decoder) {
        // Encoders switch once at most. The limit keeps damage from looping.
        for _ in 0..4 {
            if !(JUMP..FIRST_STEP).contains(&self.code) {
                return;
            }
            if self.code == JUMP {
                let high = self.differences.decode(coder, JUMP_CONTEXT, high_half(self.sequence.time));
                self.start_sequence(i64::from(high) << 32 | i64::from(coder.many_bits(32)));
                self.code = UNCHANGED;
                return;
            }
            self.switch_sequence(self.code - JUMP);
            self.code = self.read_code::<LAYERED>(coder);
        }
        cold_path();
        coder.reject();
        self.code = UNCHANGED;
    }

    /// Replaces the oldest sequence with one that starts at `time`.
    #[inline(always)]
    fn start_sequence(&mut self, time: i64) {
        self.sequences[self.current] = self.sequence;
        self.newest = (self.newest + 1) % 4;
        self.current = self.newest;
        self.sequence = Sequence { time, usual_step: 0, outliers: 0 };
    }

    /// Moves on by one to three sequences.
    #[inline(always)]
    fn switch_sequence(&mut self, ahead: usize) {
        self.sequences[self.current] = self.sequence;
        self.current = (self.current + ahead) % 4;
        self.sequence = self.sequences[self.current];
    }

    /// Encodes the next time. Layered items call this only for a time that changed.
    #[inline(always)]
    pub fn encode<const LAYERED: bool>(&mut self, coder: &mut Encoder, time: [u8; 8]) {
        let time = i64::from_le_bytes(time);
        let mut step = self.sequence.step_to(time);
        if step.is_none() {
            cold_path();
            let this = &mut *self;
            step = coder.out_of_line(move |coder| this.encode_distant::<LAYERED>(coder, time));
        }
        let Some(step) = step else { return };
        if !LAYERED && step == 0 {
            return self.write_code::<LAYERED>(coder, UNCHANGED);
        }
        let code = self.sequence.code_for(step);
        self.write_code::<LAYERED>(coder, code);
        let meaning = &MEANINGS[code];
        self.differences.encode(coder, meaning.context.into(), self.sequence.predicted_step(meaning), step);
        self.sequence.advance(meaning, step);
    }

    /// Switches to a sequence near `time` and returns the step that is left to encode, or starts one at `time`.
    fn encode_distant<const LAYERED: bool>(&mut self, coder: &mut Encoder, time: i64) -> Option<i32> {
        let is_near = |ahead: &usize| self.sequences[(self.current + ahead) % 4].step_to(time).is_some();
        let near = (1..4).find(is_near);
        self.write_code::<LAYERED>(coder, JUMP + near.unwrap_or(0));
        if let Some(ahead) = near {
            self.switch_sequence(ahead);
            return self.sequence.step_to(time);
        }
        self.differences.encode_rare(coder, JUMP_CONTEXT, high_half(self.sequence.time), high_half(time));
        coder.many_bits(32, time as u32);
        self.start_sequence(time);
        None
    }

    /// The inverse of `read_code`.
    #[inline(always)]
    fn write_code<const LAYERED: bool>(&mut self, coder: &mut Encoder, code: usize) {
        if self.sequence.usual_step == 0 {
            let (codes, model) = (&FIRST_CODES[usize::from(LAYERED)..], &mut self.first_codes);
            return coder.out_of_line(move |coder| {
                coder.symbol(codes.len(), model, codes.iter().take_while(|&&other| other != code).count());
            });
        }
        let symbol = code - usize::from(LAYERED && code > UNCHANGED);
        coder.symbol(FIRST_STEP - usize::from(LAYERED), &mut self.codes, symbol);
    }
}

#[inline(always)]
fn high_half(time: i64) -> i32 {
    (time >> 32) as i32
}
