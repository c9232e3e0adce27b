//! The code for the difference between an integer and its prediction.
//!
//! First comes the difference's magnitude in bits, under a context. Then its top eight bits at most,
//! under a model for that magnitude. Any lower bits are unmodelled.

use std::hint::{cold_path, select_unpredictable};

use bytemuck::Zeroable;

use super::model::{BINARY_PRECISION, Last, PRECISION};
use super::{Coder, Model, out_of_line};

const MODELLED_BITS: u32 = 8;

/// The models for integers of `MAGNITUDES - 1` bits.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(crate) struct IntegerModel<const MAGNITUDES: usize, const CONTEXTS: usize> {
    magnitudes: [Model; CONTEXTS],
    /// One type for every magnitude, since a branch on the magnitude would mispredict.
    top_bits: [TopBits; MAGNITUDES],
}

/// The model of the top bits for one magnitude.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
struct TopBits {
    precision: u32,
    /// Symbols below this stand for negative differences, and have `span` taken off.
    first_positive: u32,
    span: u32,
    model: Model,
}

pub(crate) type Integer16<const CONTEXTS: usize> = IntegerModel<17, CONTEXTS>;
pub(crate) type Integer32<const CONTEXTS: usize> = IntegerModel<33, CONTEXTS>;

impl<const MAGNITUDES: usize, const CONTEXTS: usize> IntegerModel<MAGNITUDES, CONTEXTS> {
    pub fn reset(&mut self) {
        Model::reset_all(&mut self.magnitudes);
        self.top_bits.iter_mut().for_each(|top| top.model.reset());
    }

    /// The first half of a difference.
    #[inline(always)]
    pub fn magnitude(&mut self, coder: &mut Coder, context: usize) -> usize {
        coder.symbol(MAGNITUDES, &mut self.magnitudes[context])
    }

    /// The second half. Add it to the prediction, wrapping at the integer's width.
    #[inline(always)]
    pub fn difference(&mut self, coder: &mut Coder, magnitude: usize) -> i32 {
        let top = &mut self.top_bits[magnitude];
        if top.model.is_due() {
            cold_path();
            let top = &mut *top;
            out_of_line(move || top.rebuild(magnitude as u32));
        }
        let symbol = coder.second_symbol(&mut top.model, top.precision) as u32;
        let mut below =
            select_unpredictable(symbol < top.first_positive, symbol.wrapping_sub(top.span), symbol);
        if magnitude > MODELLED_BITS as usize {
            let low_bits = magnitude as u32 - MODELLED_BITS;
            if low_bits < 20 {
                below = below << low_bits | coder.few_bits(low_bits);
            } else {
                cold_path();
                below = match magnitude {
                    32 => u32::MAX / 2,
                    _ => below << low_bits | coder.many_bits(low_bits),
                };
            }
        }
        below.wrapping_add(1).cast_signed()
    }

    /// Both halves, for fields that are too rare to be worth inlining or interleaving.
    #[inline(always)]
    pub fn decode(&mut self, coder: &mut Coder, context: usize, prediction: i32) -> i32 {
        prediction.wrapping_add(coder.aside(move |coder| {
            let magnitude = self.magnitude(coder, context);
            self.difference(coder, magnitude)
        }))
    }
}

impl TopBits {
    fn rebuild(&mut self, magnitude: u32) {
        self.span = 1 << magnitude.min(MODELLED_BITS);
        // Magnitude 0 means a difference of 0 or 1, so both its symbols count as below the rest.
        if magnitude == 0 {
            (self.precision, self.first_positive) = (BINARY_PRECISION, 2);
            return self.model.rebuild_binary();
        }
        (self.precision, self.first_positive) = (PRECISION, self.span / 2);
        // Magnitude 32 can only be `i32::MIN`. Nothing follows it, and a model of one symbol reads nothing.
        self.model.rebuild(if magnitude == 32 { 1 } else { self.span as usize }, Last::Common);
    }
}
