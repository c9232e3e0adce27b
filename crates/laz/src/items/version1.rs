//! The items of LASzip 1.x. Few files have them, so they are decoded without tuning, and never written.

use bytemuck::Zeroable;

use super::{update_16, update_32};
use crate::entropy::{Decoder, Integer16, Integer32, IntegerModel, Model};

type Integer8<const CONTEXTS: usize> = IntegerModel<9, CONTEXTS>;

/// The first 20 bytes of a record.
#[derive(Clone, Copy, Zeroable)]
pub(crate) struct Point1 {
    /// The last three steps in x and in y.
    steps: [[i32; 3]; 2],
    /// x has only the first context.
    coordinates: [Integer32<20>; 3],
    changes: Model,
    intensity: Integer16<1>,
    return_bits: [Model; 256],
    class: [Model; 256],
    scan_angle: Integer8<2>,
    user_data: [Model; 256],
    source: Integer16<1>,
}

impl Point1 {
    pub fn reset(&mut self) {
        self.steps = Zeroable::zeroed();
        self.coordinates.iter_mut().for_each(Integer32::reset);
        self.changes.reset();
        self.intensity.reset();
        self.scan_angle.reset();
        self.source.reset();
        for models in [&mut self.return_bits, &mut self.class, &mut self.user_data] {
            Model::reset_all(models);
        }
    }

    /// Turns the last record into the next.
    pub fn decode(&mut self, coder: &mut Decoder, record: &mut [u8]) {
        let mut magnitudes = [0; 3];
        for (axis, model) in self.coordinates.iter_mut().enumerate() {
            let context = (magnitudes[0] + magnitudes[1]) / axis.max(1);
            magnitudes[axis] = model.magnitude(coder, context.min(19));
            let mut step = model.difference(coder, magnitudes[axis]);
            if let Some(steps) = self.steps.get_mut(axis) {
                let [a, b, c] = *steps;
                step = step.wrapping_add(c.clamp(a.min(b), a.max(b)));
                *steps = [b, c, step];
            }
            update_32(record, 4 * axis, |last| last.wrapping_add(step));
        }

        let changed = coder.symbol(64, &mut self.changes);
        if changed & 32 != 0 {
            update_16(record, 12, |last| self.intensity.decode(coder, 0, last));
        }
        if changed & 16 != 0 {
            replace_byte(coder, &mut self.return_bits, &mut record[14]);
        }
        if changed & 8 != 0 {
            replace_byte(coder, &mut self.class, &mut record[15]);
        }
        if changed & 4 != 0 {
            let is_near = magnitudes[0] + magnitudes[1] < 6;
            record[16] = self.scan_angle.decode(coder, is_near.into(), record[16].into()) as u8;
        }
        if changed & 2 != 0 {
            replace_byte(coder, &mut self.user_data, &mut record[17]);
        }
        if changed & 1 != 0 {
            update_16(record, 18, |last| self.source.decode(coder, 0, last));
        }
    }
}

#[inline(never)]
fn replace_byte(coder: &mut Decoder, models: &mut [Model; 256], byte: &mut u8) {
    *byte = coder.symbol(256, &mut models[usize::from(*byte)]) as u8;
}

/// GPS time as a single sequence.
#[derive(Clone, Copy, Zeroable)]
pub(crate) struct GpsTime1 {
    usual_step: i32,
    outliers: u32,
    first_codes: Model,
    codes: Model<513, u16>,
    differences: Integer32<6>,
}

impl GpsTime1 {
    const MAX_MULTIPLE: usize = 509;
    const JUMP: usize = 510;
    const UNCHANGED: usize = 511;

    pub fn reset(&mut self) {
        (self.usual_step, self.outliers) = (0, 0);
        self.first_codes.reset();
        self.codes.reset();
        self.differences.reset();
    }

    /// The time after `last`.
    pub fn decode(&mut self, coder: &mut Decoder, last: i64) -> i64 {
        let code = match self.usual_step {
            0 => [Self::UNCHANGED, 1, Self::JUMP][coder.symbol(3, &mut self.first_codes)],
            _ => coder.symbol(512, &mut self.codes),
        };
        match code {
            Self::UNCHANGED => last,
            Self::JUMP => coder.long_word().cast_signed(),
            multiple => last.wrapping_add(self.step(coder, multiple).into()),
        }
    }

    fn step(&mut self, coder: &mut Decoder, multiple: usize) -> i32 {
        let context = match multiple {
            0 => 2,
            1 => (self.usual_step != 0).into(),
            2..10 => 3,
            10..50 => 4,
            _ => 5,
        };
        let prediction =
            if multiple == 0 { self.usual_step / 4 } else { self.usual_step.wrapping_mul(multiple as i32) };
        let step = self.differences.decode(coder, context, prediction);
        self.outliers += u32::from(matches!(multiple, 0 | Self::MAX_MULTIPLE));
        if multiple == 1 || self.outliers > 3 {
            (self.usual_step, self.outliers) = (step, 0);
        }
        step
    }
}

/// RGB as six independent bytes.
#[derive(Clone, Copy, Zeroable)]
pub(crate) struct Rgb1 {
    changes: Model,
    bytes: Integer8<6>,
}

impl Rgb1 {
    pub fn reset(&mut self) {
        self.changes.reset();
        self.bytes.reset();
    }

    /// Turns the last colour into the next.
    pub fn decode(&mut self, coder: &mut Decoder, colour: &mut [u8]) {
        let changed = coder.symbol(64, &mut self.changes);
        for (index, byte) in colour[..6].iter_mut().enumerate().filter(|(index, _)| changed & 1 << index != 0)
        {
            *byte = self.bytes.decode(coder, index, (*byte).into()) as u8;
        }
    }
}
