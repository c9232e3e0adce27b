//! Decodes a layered chunk. Only the layers of the fields that were asked for are read.

use std::hint::cold_path;
use std::iter::once;

use fearless_simd::Simd;
use swathe_core::{Result, fail};

use super::channel::{self, CHANNEL_CHANGED, Channel, Step};
use super::channels::Channels;
use super::head::{POINT_LAYERS, TAIL, layer_of, tail_layers};
use super::tail::{Layer, Tail};
use crate::compression::{ChunkBytes, Compression, Item};
use crate::entropy::Stream;
use crate::fields::Fields;
use crate::lane::{Lane, take_turns};

/// The layers that gridding does not read, which are kept out of the main loop.
const SECONDARY: Fields = Fields::INTENSITY
    .union(Fields::SCAN_ANGLE)
    .union(Fields::USER_DATA)
    .union(Fields::POINT_SOURCE_ID)
    .union(Fields::GPS_TIME);

/// The layers after the first.
#[derive(Default)]
struct Layers {
    /// One for each of `POINT_LAYERS[1..]`.
    streams: [Stream; 8],
    /// The wanted layers that are not empty. An empty layer means a constant field.
    active: Fields,
}

/// The decoder of a layered chunk.
#[derive(Default)]
pub(crate) struct LayeredDecoder {
    first_layer: Stream,
    layers: Layers,
    wanted: Fields,
    channels: Channels,
    tail: Tail<Stream>,
    record_length: usize,
}

impl Lane for LayeredDecoder {
    fn start<'a>(
        &mut self,
        compression: &Compression,
        chunk: ChunkBytes<'a>,
        fields: Fields,
    ) -> Result<&'a [u8]> {
        self.wanted = fields;
        self.open_layers(compression, chunk)?;
        self.record_length = compression.format().record_length();
        let first = &chunk.bytes[..self.record_length];
        let number = Channel::number_in(first);
        self.channels.start(first, self.layers.active);
        if fields.intersects(TAIL) {
            self.tail.start(&first[channel::LENGTH..], number, compression.version(Item::Point) == Some(3));
        }
        Ok(first)
    }

    fn decode<S: Simd, const N: usize>(simd: S, lanes: [(&mut Self, &mut [u8]); N]) {
        simd.vectorize(
            #[inline(always)]
            || decode_records(simd, lanes),
        );
    }

    fn check(&self, at_end: bool) -> Result<()> {
        let point = POINT_LAYERS.iter().zip(once(&self.first_layer).chain(&self.layers.streams));
        let point = point.filter(|(field, _)| self.layers.active.contains(**field));
        let mut streams =
            point.map(|(_, stream)| stream).chain(self.tail.layers.iter().map(|layer| &layer.stream));
        streams.try_for_each(|stream| stream.check(at_end))
    }
}

impl LayeredDecoder {
    fn open_layers(&mut self, compression: &Compression, chunk: ChunkBytes<'_>) -> Result<()> {
        let (points, streams) = compression.split_layers(chunk.bytes)?;
        if points != chunk.points {
            fail!(
                Damaged,
                "a chunk says it has {points} points, but the file lists it with {}",
                chunk.points
            );
        }
        self.layers.active = Fields::empty();
        self.tail.layers.clear();
        let tail = tail_layers(compression.format()).map(|(field, bytes)| (field, bytes.start));
        let layers = POINT_LAYERS.into_iter().zip(0..).chain(tail);
        for ((field, at), bytes) in layers.zip(streams) {
            let is_wanted = self.wanted.contains(field) || field == Fields::XY;
            // Every point but the first needs the first layer. An empty one is opened anyway, and fails as cut short.
            if !is_wanted || (bytes.is_empty() && (field != Fields::XY || points == 1)) {
                continue;
            }
            self.layers.active |= field;
            if TAIL.contains(field) {
                let mut stream = Stream::default();
                stream.start(bytes)?;
                self.tail.layers.push(Layer { field, at, stream });
            } else if field == Fields::XY {
                self.first_layer.start(bytes)?;
            } else {
                self.layers.streams[at - 1].start(bytes)?;
            }
        }
        Ok(())
    }

    /// Reads the next point's scanner channel, and switches to it.
    #[inline(never)]
    fn switch_channel(&mut self) {
        let number = self.channels.current.successor(&mut self.first_layer.decoder());
        self.channels.switch_to(number, self.layers.active);
    }
}

/// Evaluates a step with the decoder of a field's layer, if that layer is active.
macro_rules! in_layer {
    ($layers:expr, $field:ident, |$coder:ident| $step:expr) => {
        if $layers.active.contains(Fields::$field) {
            let $coder = &mut $layers.streams[const { layer_of(Fields::$field) - 1 }].decoder();
            $step;
        }
    };
}

#[inline(always)]
fn decode_records<S: Simd, const N: usize>(simd: S, mut lanes: [(&mut LayeredDecoder, &mut [u8]); N]) {
    let (wanted, length) = (lanes[0].0.wanted, lanes[0].0.record_length);
    let mut at = 0;
    while at < lanes[0].1.len() {
        let mut turns = lanes.each_mut().map(|(lane, block)| (&mut **lane, Step::default(), &mut **block));
        take_turns!((lane, step, _) in turns:
            lane.channels.current.changes(&mut lane.first_layer.decoder(), step);
            if step.changed & CHANNEL_CHANGED != 0 { cold_path(); lane.switch_channel() };
        );
        let mut parts = turns.each_mut().map(|(lane, step, _)| {
            (&mut *lane.channels.current, lane.first_layer.decoder(), &mut lane.layers, step)
        });
        // Symbols of other layers come between those of the first, so the processor has more to overlap.
        take_turns!((channel, first, layers, step) in parts:
            channel.returns(first, step);
            channel.position.begin_x(first, &mut step.position);
            in_layer!(layers, CLASSIFICATION, |coder| channel.class(coder));
            channel.position.end_x(first, &mut step.position);
            in_layer!(layers, FLAGS, |coder| channel.flags(coder));
            channel.position.begin_y(first, &mut step.position);
            in_layer!(layers, Z, |coder| channel.position.begin_z(coder, &mut step.position));
            channel.position.end_y(simd, first, &step.position, &mut channel.record);
            in_layer!(layers, Z, |coder| channel.position.end_z(coder, &step.position, &mut channel.record));
        );
        drop(parts);
        if wanted.intersects(SECONDARY) {
            decode_secondary(simd, turns.each_mut().map(|(lane, step, _)| (&mut **lane, *step)));
        }
        take_turns!((lane, _, block) in turns: block[at..][..channel::LENGTH].copy_from_slice(&lane.channels.current.record););
        at += length;
    }
    if wanted.intersects(TAIL) {
        Tail::decode(simd, length, lanes.map(|(lane, block)| (&mut lane.tail, block)));
    }
}

#[inline(never)]
fn decode_secondary<S: Simd, const N: usize>(simd: S, mut turns: [(&mut LayeredDecoder, Step); N]) {
    simd.vectorize(
        #[inline(always)]
        || {
            take_turns!((LayeredDecoder { layers, channels: Channels { current: channel, .. }, .. }, step) in turns:
                in_layer!(layers, INTENSITY, |coder| channel.begin_intensity(coder, step));
                in_layer!(layers, GPS_TIME, |coder| if step.time_changed() { channel.gps_time.begin::<true>(coder) });
                in_layer!(layers, SCAN_ANGLE, |coder| channel.begin_scan_angle(coder, step));
                in_layer!(layers, INTENSITY, |coder| channel.end_intensity(coder, step));
                in_layer!(layers, GPS_TIME, |coder| if step.time_changed() { channel.gps_time.read_magnitude(coder) });
                in_layer!(layers, SCAN_ANGLE, |coder| channel.end_scan_angle(coder, step));
                in_layer!(layers, USER_DATA, |coder| channel.user_data(coder));
                in_layer!(layers, GPS_TIME, |coder| if step.time_changed() { channel.end_gps_time(coder) });
                in_layer!(layers, POINT_SOURCE_ID, |coder| channel.source(coder, step));
            );
        },
    );
}
