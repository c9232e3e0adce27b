//! The code for the difference between an integer and its prediction.
//!
//! First comes the difference's magnitude in bits, under a context. Then its top eight bits at most,
//! under a model for that magnitude. Any lower bits are unmodelled.

use std::hint::{cold_path, select_unpredictable};

use bytemuck::Zeroable;

use super::model::{BEYOND, PRECISION, WIDE_BUCKET_BITS, WideModel};
use super::{Coder, Model, out_of_line};

const MODELLED_BITS: u32 = 8;

/// The models for integers of `SLOTS - 2` bits.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(crate) struct IntegerModel<const SLOTS: usize, const CONTEXTS: usize> {
    magnitudes: [Model<SLOTS>; CONTEXTS],
    /// One type for every magnitude, since a branch on the magnitude would mispredict.
    top_bits: [TopBits; SLOTS],
}

/// The model of the top bits for one magnitude.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
struct TopBits {
    /// Symbols below this stand for negative differences, and have `span` taken off.
    first_positive: u32,
    span: u32,
    model: WideModel,
}

pub(crate) type Integer16<const CONTEXTS: usize> = IntegerModel<18, CONTEXTS>;
pub(crate) type Integer32<const CONTEXTS: usize> = IntegerModel<34, CONTEXTS>;

impl<const SLOTS: usize, const CONTEXTS: usize> IntegerModel<SLOTS, CONTEXTS> {
    pub fn reset(&mut self) {
        Model::reset_all(&mut self.magnitudes);
        self.top_bits.iter_mut().for_each(|top| top.model.reset());
    }

    /// The first half of a difference.
    #[inline(always)]
    pub fn magnitude(&mut self, coder: &mut Coder, context: usize) -> usize {
        coder.symbol(&mut self.magnitudes[context])
    }

    /// The second half. Add it to the prediction, wrapping at the integer's width.
    #[inline(always)]
    pub fn difference(&mut self, coder: &mut Coder, magnitude: usize) -> i32 {
        let top = &mut self.top_bits[magnitude];
        let magnitude = magnitude as u32;
        if top.model.is_due() {
            cold_path();
            let top = &mut *top;
            out_of_line(move || top.rebuild(magnitude));
        }
        let symbol = coder.second_symbol(&mut top.model) as u32;
        let mut below =
            select_unpredictable(symbol < top.first_positive, symbol.wrapping_sub(top.span), symbol);
        if magnitude > MODELLED_BITS {
            let low_bits = magnitude - MODELLED_BITS;
            if low_bits < 20 {
                below = below << low_bits | coder.few_bits(low_bits);
            } else {
                cold_path();
                below =
                    if magnitude < 32 { below << low_bits | coder.many_bits(low_bits) } else { u32::MAX / 2 };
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
    #[inline(never)]
    fn rebuild(&mut self, magnitude: u32) {
        self.span = 1 << magnitude.min(MODELLED_BITS);
        // Magnitude 0 means a difference of 0 or 1, so both its symbols count as below the rest.
        self.first_positive = if magnitude == 0 { 2 } else { self.span / 2 };
        if magnitude == 0 {
            return self.model.rebuild_binary(PRECISION - 8);
        }
        // Magnitude 32 can only be `i32::MIN`. Nothing follows it, and a model of one symbol reads nothing.
        let symbols = if magnitude == 32 { 1 } else { self.span as usize };
        // Small tables are quicker to fill and leave more of the cache.
        self.model.rebuild(symbols, PRECISION - (magnitude + 5).min(WIDE_BUCKET_BITS), BEYOND);
    }
}
