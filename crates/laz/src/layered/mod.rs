//! Chunks of formats 6 to 10: each field has its own stream, and only those asked for are read.

mod channel;
mod tail;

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

/// The decoder of a layered chunk.
pub(crate) struct Layered {
    /// One for each of `POINT_LAYERS`.
    streams: [Stream; 9],
    wanted: Fields,
    /// The wanted layers that are not empty. An empty layer means a constant field.
    active: Fields,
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
        let (streams, wanted, active, resting, spare, tail) = Default::default();
        Self { streams, wanted, active, channel: zeroed_box(), resting, spare, tail, record_length: 0 }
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
        self.channel.reset(number, bytes_at(first, 0), self.active);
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
        let point = POINT_LAYERS.iter().zip(&self.streams).filter(|(field, _)| self.has(**field));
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
        self.active = Fields::empty();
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
            self.active |= field;
            if TAIL.contains(field) {
                let mut stream = Stream::default();
                stream.start(bytes)?;
                self.tail.layers.push(Layer { field, at, stream });
            } else {
                self.streams[at].start(bytes)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn has(&self, field: Fields) -> bool {
        self.active.contains(field)
    }

    /// Hands over to the next point's scanner channel. A new channel starts from the last point.
    #[inline(never)]
    fn switch_channel(&mut self) {
        let number = self.channel.successor(&mut self.streams[0].coder());
        let next = self.resting[number].take().unwrap_or_else(|| {
            let mut fresh = self.spare.pop().unwrap_or_else(zeroed_box);
            fresh.reset(number, self.channel.record, self.active);
            fresh
        });
        let last = std::mem::replace(&mut self.channel, next);
        let last_number = Channel::number_in(&last.record);
        self.resting[last_number] = Some(last);
    }
}

/// Evaluates a step with the coder of a field's layer, if that layer is active.
macro_rules! in_layer {
    ($lane:ident, $field:ident, |$channel:ident, $coder:ident| $step:expr) => {
        if $lane.has(Fields::$field) {
            let ($channel, $coder) =
                (&mut *$lane.channel, &mut $lane.streams[const { layer_of(Fields::$field) }].coder());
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
            lane.channel.changes(&mut lane.streams[0].coder(), step);
            if step.changed & CHANNEL_CHANGED != 0 { lane.switch_channel() };
        );
        let mut first_layers =
            turns.each_mut().map(|(lane, step, _)| (&mut *lane.channel, lane.streams[0].coder(), step));
        take_turns!((channel, coder, step) in first_layers:
            channel.returns(coder, step);
            channel.position.begin_x(coder, &mut step.position);
            channel.position.end_x(simd, coder, &step.position, &mut channel.record);
            channel.position.begin_y(coder, &mut step.position);
            channel.position.end_y(simd, coder, &step.position, &mut channel.record);
        );
        drop(first_layers);
        take_turns!((lane, step, _) in turns:
            in_layer!(lane, Z, |channel, coder| channel.position.begin_z(coder, &mut step.position));
            in_layer!(lane, CLASSIFICATION, |channel, coder| channel.class(coder, step));
            in_layer!(lane, Z, |channel, coder| channel.position.end_z(coder, &step.position, &mut channel.record));
            in_layer!(lane, FLAGS, |channel, coder| channel.flags(coder));
        );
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
            take_turns!((lane, step) in turns:
                in_layer!(lane, INTENSITY, |channel, coder| channel.begin_intensity(coder, step));
                in_layer!(lane, GPS_TIME, |channel, coder| if step.time_changed() { channel.gps_time.begin::<true>(coder) });
                in_layer!(lane, INTENSITY, |channel, coder| channel.end_intensity(coder, step));
                in_layer!(lane, GPS_TIME, |channel, coder| if step.time_changed() { channel.gps_time.proceed(coder) });
                in_layer!(lane, USER_DATA, |channel, coder| channel.user_data(coder));
                in_layer!(lane, GPS_TIME, |channel, coder| if step.time_changed() { channel.end_gps_time(coder) });
                in_layer!(lane, SCAN_ANGLE, |channel, coder| channel.scan_angle(coder, step));
                in_layer!(lane, POINT_SOURCE_ID, |channel, coder| channel.source(coder, step));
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
