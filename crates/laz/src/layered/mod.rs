//! Chunks of formats 6 to 10: each field has its own stream, and only those asked for are read.

mod channel;
mod tail;

use std::iter::once;

use bytemuck::zeroed_box;
use fearless_simd::Simd;
use swathe_core::{Result, fail};

use crate::compression::Item;
use crate::entropy::Stream;
use crate::lanes::{Lane, take_turns};
use crate::record::bytes_at;
use crate::{ChunkBytes, Compression, Fields};
use channel::{CHANNEL_CHANGED, Channel, Step};
use tail::{Layer, Tail};

/// The layers that every format has, in the order they are stored. The first also holds the
/// returns and the scanner channel, and every other depends on it.
pub(crate) const POINT_LAYERS: [Fields; 9] = [
    Fields::XY,
    Fields::Z,
    Fields::CLASSIFICATION,
    Fields::FLAGS,
    Fields::INTENSITY,
    Fields::SCAN_ANGLE,
    Fields::USER_DATA,
    Fields::POINT_SOURCE_ID,
    Fields::GPS_TIME,
];

/// The layers that gridding does not read, which are kept out of the main loop.
const SECONDARY: Fields = Fields::INTENSITY
    .union(Fields::SCAN_ANGLE)
    .union(Fields::USER_DATA)
    .union(Fields::POINT_SOURCE_ID)
    .union(Fields::GPS_TIME);

const TAIL: Fields = Fields::RGB.union(Fields::NIR).union(Fields::WAVE_PACKET).union(Fields::EXTRA_BYTES);

/// The layers after the first.
#[derive(Default)]
struct Layers {
    /// One for each of `POINT_LAYERS[1..]`.
    streams: [Stream; 8],
    /// The wanted layers that are not empty. An empty layer means a constant field.
    active: Fields,
}

/// The decoder of a layered chunk.
pub(crate) struct Layered {
    first_layer: Stream,
    layers: Layers,
    wanted: Fields,
    channel: Box<Channel>,
    /// The other channels that this chunk has used.
    resting: [Option<Box<Channel>>; 4],
    /// Memory for channels, left by earlier chunks.
    spare: Vec<Box<Channel>>,
    tail: Tail,
    record_length: usize,
}

impl Default for Layered {
    fn default() -> Self {
        let (first_layer, layers, wanted, resting, spare, tail) = Default::default();
        Self { first_layer, layers, wanted, channel: zeroed_box(), resting, spare, tail, record_length: 0 }
    }
}

impl Lane for Layered {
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
        self.spare.extend(self.resting.iter_mut().filter_map(Option::take));
        self.channel.reset(number, bytes_at(first, 0), self.layers.active);
        if fields.intersects(TAIL) {
            self.tail.start(&first[tail::START..], number, compression.version(Item::Point) == Some(3));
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

impl Layered {
    fn open_layers(&mut self, compression: &Compression, chunk: ChunkBytes<'_>) -> Result<()> {
        let (points, lengths) = compression.layered_head(chunk.bytes)?;
        if points != chunk.points {
            fail!(
                Damaged,
                "a chunk says it has {points} points, but the file lists it with {}",
                chunk.points
            );
        }
        self.layers.active = Fields::empty();
        self.tail.layers.clear();
        let mut rest = &chunk.bytes[compression.layered_head_length()..];
        let layers = POINT_LAYERS.into_iter().zip(0..).chain(Tail::layers_of(compression.format()));
        for ((field, at), length) in layers.zip(lengths) {
            let Some(bytes) = rest.split_off(..length as usize) else {
                fail!(Damaged, "the layers of a chunk are longer than its {} bytes", chunk.bytes.len());
            };
            let is_wanted = self.wanted.contains(field) || field == Fields::XY;
            // Without the first layer nothing says how the points differ, so its absence is an over-read.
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

    /// Hands over to the next point's scanner channel. A new channel starts from the last point.
    #[inline(never)]
    fn switch_channel(&mut self) {
        let number = self.channel.successor(&mut self.first_layer.coder());
        let next = self.resting[number].take().unwrap_or_else(|| {
            let mut fresh = self.spare.pop().unwrap_or_else(zeroed_box);
            fresh.reset(number, self.channel.record, self.layers.active);
            fresh
        });
        let last = std::mem::replace(&mut self.channel, next);
        let last_number = Channel::number_in(&last.record);
        self.resting[last_number] = Some(last);
    }
}

/// Evaluates a step with the coder of a field's layer, if that layer is active.
macro_rules! in_layer {
    ($layers:expr, $field:ident, |$coder:ident| $step:expr) => {
        if $layers.active.contains(Fields::$field) {
            let $coder = &mut $layers.streams[const { layer_of(Fields::$field) - 1 }].coder();
            $step;
        }
    };
}

const fn layer_of(field: Fields) -> usize {
    let mut layer = 0;
    while !POINT_LAYERS[layer].contains(field) {
        layer += 1;
    }
    layer
}

#[inline(always)]
fn decode_records<S: Simd, const N: usize>(simd: S, mut lanes: [(&mut Layered, &mut [u8]); N]) {
    let (wanted, length) = (lanes[0].0.wanted, lanes[0].0.record_length);
    let mut at = 0;
    while at < lanes[0].1.len() {
        let mut turns = lanes.each_mut().map(|(lane, block)| (&mut **lane, Step::default(), &mut **block));
        take_turns!((lane, step, _) in turns:
            lane.channel.changes(&mut lane.first_layer.coder(), step);
            if step.changed & CHANNEL_CHANGED != 0 { lane.switch_channel() };
        );
        let mut parts = turns
            .each_mut()
            .map(|(lane, step, _)| (&mut *lane.channel, lane.first_layer.coder(), &mut lane.layers, step));
        // Symbols of other layers come between those of the first, to fill more of its gaps.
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
        take_turns!((lane, _, block) in turns: block[at..][..tail::START].copy_from_slice(&lane.channel.record););
        if wanted.intersects(TAIL) {
            decode_tails(
                simd,
                turns.each_mut().map(|(lane, step, block)| (&mut **lane, *step, &mut block[at..at + length])),
            );
        }
        at += length;
    }
}

#[inline(never)]
fn decode_secondary<S: Simd, const N: usize>(simd: S, mut turns: [(&mut Layered, Step); N]) {
    simd.vectorize(
        #[inline(always)]
        || {
            take_turns!((Layered { layers, channel, .. }, step) in turns:
                in_layer!(layers, INTENSITY, |coder| channel.begin_intensity(coder, step));
                in_layer!(layers, GPS_TIME, |coder| if step.time_changed() { channel.gps_time.begin::<true>(coder) });
                in_layer!(layers, INTENSITY, |coder| channel.end_intensity(coder, step));
                in_layer!(layers, GPS_TIME, |coder| if step.time_changed() { channel.gps_time.proceed(coder) });
                in_layer!(layers, USER_DATA, |coder| channel.user_data(coder));
                in_layer!(layers, GPS_TIME, |coder| if step.time_changed() { channel.end_gps_time(coder) });
                in_layer!(layers, SCAN_ANGLE, |coder| channel.scan_angle(coder, step));
                in_layer!(layers, POINT_SOURCE_ID, |coder| channel.source(coder, step));
            );
        },
    );
}

#[inline(never)]
fn decode_tails<S: Simd, const N: usize>(simd: S, mut turns: [(&mut Layered, Step, &mut [u8]); N]) {
    simd.vectorize(
        #[inline(always)]
        || {
            // A tail's layers already overlap each other, so the lanes need not take turns.
            for (lane, step, record) in &mut turns {
                let (channel, switched) =
                    (Channel::number_in(&lane.channel.record), step.changed & CHANNEL_CHANGED != 0);
                lane.tail.decode(channel, switched, &mut record[tail::START..]);
            }
        },
    );
}
