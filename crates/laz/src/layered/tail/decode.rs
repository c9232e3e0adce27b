//! Decodes the tails of a block of records, whose first 30 bytes are already there.

use bytemuck::zeroed_box;
use fearless_simd::Simd;

use super::{Layer, Models, Tail};
use crate::entropy::{Decoder, Model, Stream};
use crate::fields::Fields;
use crate::items::{Rgb, decode_byte};
use crate::lane::take_turns;
use crate::layered::channel;
use crate::record::{WAVE_PACKET_LENGTH, bytes_at};

/// A chunk's tails, and the block of records that gets the next of them.
type TailLane<'a> = (&'a mut Tail<Stream>, &'a mut [u8]);

/// What one lane needs to decode one layer.
struct Turn<'a> {
    models: &'a mut Models,
    byte_model: &'a mut Model,
    coder: Decoder<'a>,
}

impl Tail<Stream> {
    /// Decodes the tails in each lane's block of records of `length` bytes.
    #[inline(never)]
    pub fn decode<S: Simd, const N: usize>(simd: S, length: usize, mut lanes: [TailLane; N]) {
        let (first, _) = &lanes[0];
        let is_in_step = |(tail, block): &TailLane| {
            tail.layers.iter().map(|layer| layer.at).eq(first.layers.iter().map(|layer| layer.at))
                && tail.settled_records(length, block) * length == block.len()
        };
        if !lanes.iter().all(is_in_step) {
            return lanes.into_iter().for_each(|(tail, block)| tail.decode_by_record(simd, length, block));
        }
        for index in 0..first.layers.len() {
            simd.vectorize(
                #[inline(always)]
                || decode_layer(&mut lanes, index, length),
            );
        }
    }

    /// Follows the scanner channel from one record to the next. The layers fill each other's gaps.
    #[inline(never)]
    fn decode_by_record<S: Simd>(&mut self, simd: S, length: usize, block: &mut [u8]) {
        simd.vectorize(
            #[inline(always)]
            || {
                for record in block.chunks_exact_mut(length) {
                    let last = self.select_context(record) % 4;
                    let (last, context) = (&mut self.last[last][..], &mut self.contexts[self.current % 4]);
                    let Some(models) = &mut context.models else { return };
                    for (Layer { field, at, stream }, model) in self.layers.iter_mut().zip(&mut context.bytes)
                    {
                        let (coder, value) = (&mut stream.decoder(), &mut last[*at..]);
                        match *field {
                            Fields::EXTRA_BYTES => decode_byte(coder, model, &mut value[0]),
                            Fields::RGB => {
                                Rgb::read([(&mut models.rgb, coder)]);
                                models.rgb.apply(value);
                            }
                            Fields::NIR => models.nir.decode(coder, value),
                            _ => coder.out_of_line(|coder| models.wave_packet.decode(coder, value)),
                        }
                    }
                    record[channel::LENGTH..].copy_from_slice(last);
                }
            },
        );
    }
}

/// Decodes one layer of every record, so that its coders stay in registers. The lanes take turns.
#[inline(always)]
fn decode_layer<const N: usize>(lanes: &mut [TailLane; N], index: usize, length: usize) {
    let Layer { field, at, .. } = lanes[0].0.layers[index];
    let (start, end) = (channel::LENGTH + at, lanes[0].1.len());
    macro_rules! for_each_value {
        ($width:expr, |$turns:ident| $decode:expr) => {{
            let mut $turns = lanes.each_mut().map(|(tail, block)| {
                let context = &mut tail.contexts[tail.current];
                let turn = Turn {
                    models: context.models.get_or_insert_with(zeroed_box),
                    byte_model: &mut context.bytes[index],
                    coder: tail.layers[index].stream.decoder(),
                };
                (turn, bytes_at::<{ $width }>(&tail.last[tail.current], at), &mut block[..end])
            });
            let mut place = start;
            while place < end {
                $decode;
                take_turns!((_, value, block) in $turns: block[place..][..$width].copy_from_slice(value););
                place += length;
            }
            drop($turns);
            for (tail, block) in lanes {
                tail.last[tail.current][at..][..$width].copy_from_slice(&block[place - length..][..$width]);
            }
        }};
    }
    match field {
        Fields::EXTRA_BYTES => for_each_value!(1, |turns| {
            take_turns!((turn, [byte], _) in turns: decode_byte(&mut turn.coder, turn.byte_model, byte););
        }),
        Fields::RGB => for_each_value!(6, |turns| {
            Rgb::read(turns.each_mut().map(|(turn, ..)| (&mut turn.models.rgb, &mut turn.coder)));
            take_turns!((turn, colour, _) in turns: turn.models.rgb.apply(colour););
        }),
        Fields::NIR => for_each_value!(2, |turns| {
            take_turns!((turn, value, _) in turns: turn.models.nir.decode(&mut turn.coder, value););
        }),
        _ => for_each_value!(WAVE_PACKET_LENGTH, |turns| {
            take_turns!((turn, packet, _) in turns: turn.models.wave_packet.decode(&mut turn.coder, packet););
        }),
    }
}
