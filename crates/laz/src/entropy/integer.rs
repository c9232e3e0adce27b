//! The code for the difference between an integer and its prediction.
//!
//! First comes the difference's magnitude in bits, under a context. Then its top eight bits at most,
//! under a model for that magnitude. Any lower bits are unmodelled.

use std::hint::{cold_path, select_unpredictable};

use bytemuck::Zeroable;

use super::model::{BINARY_PRECISION, Last, PRECISION};
use super::{Decoder, Encoder, MAX_FEW_BITS, Model, out_of_line};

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
    /// For the encoder, which shifts out `low_bits`, adds `bias` and masks with `last_symbol` to get a symbol.
    low_bits: u8,
    bias: u8,
    last_symbol: u8,
    model: Model,
}

pub(crate) type Integer16<const CONTEXTS: usize> = IntegerModel<17, CONTEXTS>;
pub(crate) type Integer32<const CONTEXTS: usize> = IntegerModel<33, CONTEXTS>;

impl<const MAGNITUDES: usize, const CONTEXTS: usize> IntegerModel<MAGNITUDES, CONTEXTS> {
    #[inline(never)]
    pub fn reset(&mut self) {
        Model::reset_all(&mut self.magnitudes);
        self.top_bits.iter_mut().for_each(|top| top.model.reset());
    }

    /// Reads the magnitude of a difference.
    #[inline(always)]
    pub fn magnitude(&mut self, coder: &mut Decoder, context: usize) -> usize {
        coder.symbol(MAGNITUDES, &mut self.magnitudes[context])
    }

    /// Reads the rest of a difference. Add it to the prediction, wrapping at the integer's width.
    #[inline(always)]
    pub fn difference(&mut self, coder: &mut Decoder, magnitude: usize) -> i32 {
        let top = &mut self.top_bits[magnitude];
        top.refresh::<true>(magnitude);
        let symbol = coder.refreshed_symbol(&mut top.model, top.precision) as u32;
        let mut less_one =
            select_unpredictable(symbol < top.first_positive, symbol.wrapping_sub(top.span), symbol);
        if magnitude > MODELLED_BITS as usize {
            let low_bits = magnitude as u32 - MODELLED_BITS;
            if low_bits <= MAX_FEW_BITS {
                less_one = less_one << low_bits | coder.few_bits(low_bits);
            } else {
                cold_path();
                less_one = match magnitude {
                    32 => u32::MAX / 2,
                    _ => less_one << low_bits | coder.many_bits(low_bits),
                };
            }
        }
        less_one.wrapping_add(1).cast_signed()
    }

    /// Reads a whole integer out of line, for fields that change too seldom to be worth inlining or interleaving.
    #[inline(always)]
    pub fn decode(&mut self, coder: &mut Decoder, context: usize, prediction: i32) -> i32 {
        prediction.wrapping_add(coder.out_of_line(move |coder| {
            let magnitude = self.magnitude(coder, context);
            self.difference(coder, magnitude)
        }))
    }

    /// Writes the difference between an integer and its prediction, and returns the difference's magnitude.
    #[inline(always)]
    pub fn encode(&mut self, coder: &mut Encoder, context: usize, prediction: i32, value: i32) -> usize {
        let unused_bits = const { 33 - MAGNITUDES as u32 };
        let difference = value.wrapping_sub(prediction) << unused_bits >> unused_bits;
        // Magnitude m covers the differences from 1 - 2^m to 2^m that no smaller magnitude does.
        let less_one = difference.wrapping_sub(1).cast_unsigned();
        let distance = select_unpredictable(difference > 0, less_one, !less_one);
        let magnitude = (u32::BITS - distance.leading_zeros()) as usize;
        coder.symbol(MAGNITUDES, &mut self.magnitudes[context], magnitude);

        let top = &mut self.top_bits[magnitude];
        top.refresh::<false>(magnitude);
        let low_bits = u32::from(top.low_bits);
        let symbol = (less_one.wrapping_shr(low_bits) as u8).wrapping_add(top.bias) & top.last_symbol;
        coder.refreshed_symbol(&mut top.model, top.precision, symbol);
        if magnitude > MODELLED_BITS as usize {
            if magnitude <= (MODELLED_BITS + MAX_FEW_BITS) as usize {
                coder.few_bits(low_bits, less_one);
            } else if magnitude < 32 {
                cold_path();
                coder.many_bits(low_bits, less_one);
            }
        }
        magnitude
    }

    /// Writes a whole integer out of line, for fields that change too seldom to be worth inlining.
    #[inline(always)]
    pub fn encode_rare(&mut self, coder: &mut Encoder, context: usize, prediction: i32, value: i32) {
        coder.out_of_line(move |coder| self.encode(coder, context, prediction, value));
    }
}

impl TopBits {
    /// Counts a use of the model, after a rebuild if one is due.
    #[inline(always)]
    fn refresh<const DECODING: bool>(&mut self, magnitude: usize) {
        if self.model.is_due() {
            cold_path();
            out_of_line(move || self.rebuild::<DECODING>(magnitude as u32));
        }
    }

    fn rebuild<const DECODING: bool>(&mut self, magnitude: u32) {
        self.span = 1 << magnitude.min(MODELLED_BITS);
        // Magnitude 32 can only be `i32::MIN`. Nothing follows it, and a model of one symbol codes nothing.
        let symbols = if magnitude == 32 { 1 } else { self.span as usize };
        if !DECODING {
            self.low_bits = magnitude.saturating_sub(MODELLED_BITS) as u8;
            (self.bias, self.last_symbol) = if magnitude == 0 { (1, 1) } else { (0, (symbols - 1) as u8) };
        }
        // Magnitude 0 means a difference of 0 or 1, so `span` is taken off both of its symbols.
        if magnitude == 0 {
            (self.precision, self.first_positive) = (BINARY_PRECISION, 2);
            return self.model.rebuild_binary::<DECODING>();
        }
        (self.precision, self.first_positive) = (PRECISION, self.span / 2);
        self.model.rebuild::<DECODING>(symbols, Last::Common);
    }
}
