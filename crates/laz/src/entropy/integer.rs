//! The code for the difference between an integer and its prediction.
//!
//! First comes the difference's magnitude in bits, under a context. Then its top eight bits at most,
//! under a model for that magnitude. Any lower bits are unmodelled.

use std::hint::{cold_path, select_unpredictable};

use bytemuck::Zeroable;

use super::model::PRECISION;
use super::{Coder, Model};

const MODELLED_BITS: u32 = 8;

/// The models for integers of `SLOTS - 2` bits.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(crate) struct IntegerModel<const SLOTS: usize, const CONTEXTS: usize> {
    magnitudes: [Model<SLOTS>; CONTEXTS],
    /// One type for every magnitude, since a branch on the magnitude would mispredict.
    top_bits: [Model<258>; SLOTS],
}

pub(crate) type Integer16<const CONTEXTS: usize> = IntegerModel<18, CONTEXTS>;
pub(crate) type Integer32<const CONTEXTS: usize> = IntegerModel<34, CONTEXTS>;

impl<const SLOTS: usize, const CONTEXTS: usize> IntegerModel<SLOTS, CONTEXTS> {
    pub fn reset(&mut self) {
        Model::reset_all(&mut self.magnitudes);
        Model::reset_all(&mut self.top_bits);
    }

    /// The first half of a difference.
    #[inline(always)]
    pub fn magnitude(&mut self, coder: &mut Coder, context: usize) -> usize {
        coder.symbol(&mut self.magnitudes[context])
    }

    /// The second half. Add it to the prediction, wrapping at the integer's width.
    #[inline(always)]
    pub fn difference(&mut self, coder: &mut Coder, magnitude: usize) -> i32 {
        let model = &mut self.top_bits[magnitude];
        let magnitude = magnitude as u32;
        if model.countdown == 0 {
            rebuild_top_bits(model, magnitude);
        }
        let mut code = coder.sized_symbol(model) as u32;
        if magnitude > MODELLED_BITS {
            let low_bits = magnitude - MODELLED_BITS;
            if low_bits < 20 {
                code = code << low_bits | coder.few_bits(low_bits);
            } else if magnitude < 32 {
                cold_path();
                code = code << low_bits | coder.many_bits(low_bits);
            } else {
                cold_path();
                return i32::MIN;
            }
        }
        // The upper half of the codes is positive. Magnitude 0, which means 0 or 1, has no upper half.
        let half = 1u32.wrapping_shl(magnitude.wrapping_sub(1));
        let offset = select_unpredictable(code >= half, 0, 1u32.wrapping_shl(magnitude));
        (code + 1).wrapping_sub(offset).cast_signed()
    }

    /// Both halves, for fields that are too rare to be worth inlining or interleaving.
    #[inline(never)]
    pub fn decode(&mut self, coder: &mut Coder, context: usize, prediction: i32) -> i32 {
        let magnitude = self.magnitude(coder, context);
        prediction.wrapping_add(self.difference(coder, magnitude))
    }
}

#[cold]
#[inline(never)]
fn rebuild_top_bits(model: &mut Model<258>, magnitude: u32) {
    match magnitude {
        0 => model.rebuild_binary(PRECISION - 4),
        // Nothing follows this magnitude, and a model of one symbol reads nothing.
        32 => model.rebuild(1, PRECISION),
        // Small tables are quicker to fill and leave more of the cache.
        _ => model.rebuild(1 << magnitude.min(MODELLED_BITS), PRECISION - (magnitude + 2).min(8)),
    }
}
