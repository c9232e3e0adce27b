//! The items after a layered record's first 30 bytes: colour, wave packet and extra bytes.

use bytemuck::{Zeroable, zeroed_box};

use crate::entropy::{Model, Stream};
use crate::items::{Nir, Rgb, WavePacket, next_byte};
use crate::{Fields, RecordFormat};

/// Where the tail starts in a record.
pub(super) const START: usize = 30;

#[derive(Clone, Copy, Zeroable)]
struct Models {
    rgb: Rgb,
    nir: Nir,
    wave_packet: WavePacket,
}

/// A layer that was asked for and is not constant.
pub(super) struct Layer {
    pub field: Fields,
    /// Where its bytes are in the tail.
    pub at: usize,
    pub stream: Stream,
}

/// The models for one scanner channel.
#[derive(Default)]
struct Context {
    in_use: bool,
    models: Option<Box<Models>>,
    /// One for each of the layers, of which those of extra bytes use theirs.
    bytes: Vec<Model>,
}

/// The decoder of a chunk's tails.
#[derive(Default)]
pub(super) struct Tail {
    pub layers: Vec<Layer>,
    contexts: [Context; 4],
    /// The last tail of each context.
    last: [Vec<u8>; 4],
    current: usize,
    is_version3: bool,
}

impl Tail {
    /// The field and the place in the tail of each layer, in the order they are stored.
    pub fn layers_of(format: RecordFormat) -> impl Iterator<Item = (Fields, usize)> {
        let at = move |field| format.offset_of(field) - START;
        let optional = format.fields() & (Fields::RGB | Fields::NIR | Fields::WAVE_PACKET);
        let extra =
            (0..format.extra_bytes()).map(move |byte| (Fields::EXTRA_BYTES, at(Fields::EXTRA_BYTES) + byte));
        optional.iter().map(move |field| (field, at(field))).chain(extra)
    }

    /// Begins a chunk, once `layers` is set.
    pub fn start(&mut self, first: &[u8], channel: usize, is_version3: bool) {
        (self.current, self.is_version3) = (channel, is_version3);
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

    /// Decodes the next tail into `out`. `switched` says that the point's channel is not the last point's.
    #[inline(always)]
    pub fn decode(&mut self, channel: usize, switched: bool, out: &mut [u8]) {
        // Version 3 has two slips that files depend on, and version 4 exists to mend them. It uses context 0
        // except on the point that switches, and on returning to a context it keeps the last one's values.
        let next = if self.is_version3 && !switched { 0 } else { channel };
        let mut values = next;
        if !self.contexts[next].in_use {
            self.open(next);
        } else if self.is_version3 {
            values = self.current;
        }
        self.current = next;

        let last = &mut self.last[values][..];
        let Context { models: Some(models), bytes, .. } = &mut self.contexts[next] else { return };
        for (Layer { field, at, stream }, byte_model) in self.layers.iter_mut().zip(bytes) {
            if *field == Fields::EXTRA_BYTES {
                next_byte(&mut stream.coder(), byte_model, &mut last[*at]);
            } else if *field == Fields::RGB {
                Rgb::read([(&mut models.rgb, stream.coder())]);
                models.rgb.apply(last);
            } else if *field == Fields::NIR {
                models.nir.decode(&mut stream.coder(), &mut last[*at..]);
            } else {
                models.wave_packet.decode(&mut stream.coder(), &mut last[*at..]);
            }
        }
        out.copy_from_slice(last);
    }
}
