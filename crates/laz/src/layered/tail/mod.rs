//! The tail: the items after a layered record's first 30 bytes: colour, wave packet and extra bytes.
//!
//! This file has the contexts and the encoder.

mod decode;

use bytemuck::{Zeroable, zeroed_box};

use super::channel::{self, Channel};
use crate::entropy::{Model, Output};
use crate::fields::Fields;
use crate::items::{Nir, Rgb, WavePacket, encode_byte};
use crate::record::bytes_at;

#[derive(Clone, Copy, Zeroable)]
struct Models {
    rgb: Rgb,
    nir: Nir,
    wave_packet: WavePacket,
}

/// A layer that is being read or written. Constant and unwanted layers are left out.
pub(super) struct Layer<S> {
    pub field: Fields,
    /// Where the field's bytes are in the tail.
    pub at: usize,
    pub stream: S,
}

/// The models for one scanner channel.
#[derive(Default)]
struct Context {
    in_use: bool,
    models: Option<Box<Models>>,
    /// One model for each layer. Only the layers of extra bytes use theirs.
    bytes: Vec<Model>,
}

/// The codec of a chunk's tails. It reads from a `Stream` or writes to an [`Output`] for each layer.
#[derive(Default)]
pub(super) struct Tail<S> {
    pub layers: Vec<Layer<S>>,
    contexts: [Context; 4],
    /// The last tail of each context.
    last: [Vec<u8>; 4],
    current: usize,
    /// The scanner channel of the last point.
    channel: usize,
    is_version3: bool,
}

impl<S> Tail<S> {
    /// Begins a chunk, once `layers` is set.
    pub fn start(&mut self, first: &[u8], channel: usize, is_version3: bool) {
        (self.current, self.channel, self.is_version3) = (channel, channel, is_version3);
        self.contexts.iter_mut().for_each(|context| context.in_use = false);
        first.clone_into(&mut self.last[channel]);
        self.open(channel);
    }

    /// Starts a context from the current one's last tail.
    #[inline(never)]
    fn open(&mut self, number: usize) {
        self.last[number] = self.last[self.current].clone();
        let context = &mut self.contexts[number];
        context.in_use = true;
        context.bytes.resize(self.layers.len(), Model::zeroed());
        Model::reset_all(&mut context.bytes);
        let models = context.models.get_or_insert_with(zeroed_box);
        models.rgb.reset();
        models.nir.reset();
        models.wave_packet.reset();
    }

    /// Moves to the context of the next record, and returns the index in `last` of the tail that predicts it.
    #[inline(always)]
    fn select_context(&mut self, record: &[u8]) -> usize {
        let channel = Channel::number_in(record);
        let switched = channel != std::mem::replace(&mut self.channel, channel);
        // Version 3 has two mistakes that its files depend on, and version 4 corrects them. Version 3 uses
        // context 0 except on a point that switches channel. On returning to a context, it predicts from the
        // values of the context that it left.
        let next = if self.is_version3 && !switched { 0 } else { channel };
        let mut values = next;
        if !self.contexts[next].in_use {
            self.open(next);
        } else if self.is_version3 {
            values = self.current;
        }
        self.current = next;
        values
    }

    /// How many of the next `records` need no [`select_context`](Self::select_context), because they stay in the
    /// current context and are predicted from it.
    #[inline(always)]
    fn settled_records(&self, length: usize, records: &[u8]) -> usize {
        if self.is_version3 && self.current != 0 {
            return 0;
        }
        records.chunks_exact(length).take_while(|record| Channel::number_in(record) == self.channel).count()
    }
}

impl Tail<Output> {
    /// Encodes the tails of whole records.
    #[inline(always)]
    pub fn encode(&mut self, length: usize, mut records: &[u8]) {
        while !records.is_empty() {
            let values = self.select_context(records);
            let count = if values == self.current { self.settled_records(length, records).max(1) } else { 1 };
            let (run, rest) = records.split_at(count * length);
            self.encode_run(values, length, run);
            records = rest;
        }
    }

    /// Encodes the tails of records that share the current context, a layer at a time.
    #[inline(always)]
    fn encode_run(&mut self, values: usize, length: usize, run: &[u8]) {
        let before = &mut self.last[values][..];
        let Context { models: Some(models), bytes, .. } = &mut self.contexts[self.current] else { return };
        for (&mut Layer { field, at, ref mut stream }, byte_model) in self.layers.iter_mut().zip(bytes) {
            macro_rules! for_each_value {
                (|$coder:ident, $last:pat_param, $next:pat_param| $encode:expr) => {{
                    let ($coder, mut last) = (&mut stream.encoder(), bytes_at(before, at));
                    for record in run.chunks_exact(length) {
                        let next = bytes_at(record, channel::LENGTH + at);
                        let ($last, $next) = (std::mem::replace(&mut last, next), next);
                        $encode;
                    }
                }};
            }
            match field {
                Fields::RGB => for_each_value!(|coder, last, next| models.rgb.encode(coder, last, next)),
                Fields::NIR => for_each_value!(|coder, last, next| models.nir.encode(coder, last, next)),
                Fields::WAVE_PACKET => {
                    for_each_value!(|coder, last, next| models.wave_packet.encode(coder, &last, &next));
                }
                _ => for_each_value!(|coder, [last], [next]| encode_byte(coder, byte_model, last, next)),
            }
        }
        before.copy_from_slice(&run[run.len() - before.len()..]);
    }
}
