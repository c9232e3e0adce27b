//! Encodes a layered chunk, with items of version 3.

use fearless_simd::Simd;

use super::channel::{self, Channel, Step};
use super::channels::Channels;
use super::head::{self, POINT_LAYERS, TAIL, layer_of};
use super::tail::{Layer, Tail};
use crate::compression::Compression;
use crate::entropy::Output;
use crate::fields::Fields;
use crate::record::{RecordFormat, block_points, differing_bits};
use crate::simd::with_simd;

/// The encoder of layered chunks.
#[derive(Default)]
pub(crate) struct LayeredEncoder {
    /// One for each of `POINT_LAYERS`.
    outputs: [Output; POINT_LAYERS.len()],
    /// The layers that are written. The fields of the others are constant, and cost no time.
    active: Fields,
    channels: Channels,
    tail: Tail<Output>,
}

/// Evaluates a step with the encoder of a field's layer, if that layer is active.
macro_rules! in_layer {
    ($outputs:expr, $active:expr, $field:ident, |$coder:ident| $step:expr) => {
        if $active.contains(Fields::$field) {
            let $coder = &mut $outputs[const { layer_of(Fields::$field) }].encoder();
            $step;
        }
    };
}

impl LayeredEncoder {
    /// Compresses one or more whole records into a chunk.
    pub fn chunk(&mut self, format: RecordFormat, records: &[u8]) -> Vec<u8> {
        let length = format.record_length();
        head::assemble(
            &records[..length],
            (records.len() / length) as u32,
            &self.layers(format, records, Fields::all()),
        )
    }

    /// A chunk of `records` that has new layers for the `changed` fields, which may be z and the class, and takes
    /// the others from `chunk`. `None` if those would not fit the new ones.
    pub fn revise(
        &mut self,
        compression: &Compression,
        chunk: &[u8],
        records: &[u8],
        changed: Fields,
    ) -> Option<Vec<u8>> {
        let format = compression.format();
        let (points, mut layers) = compression.split_layers(chunk).ok()?;
        let mut encoded = Vec::new();
        if changed.contains(Fields::Z) {
            // Z takes its contexts from the coding of x and y. Another encoder may have coded those otherwise,
            // as one does that takes a time of NaN for a change.
            encoded = self.layers(format, records, changed | Fields::XY);
            (encoded[0] == layers[0]).then_some(())?;
        } else if !changed.is_empty() {
            encoded = self.layers(format, records, changed);
        }
        changed.iter().map(layer_of).for_each(|layer| layers[layer] = &encoded[layer]);
        Some(head::assemble(records.get(..format.record_length())?, points, &layers))
    }

    /// Every layer, in the order they are stored. Those of fields that are not `wanted` are left empty.
    fn layers(&mut self, format: RecordFormat, records: &[u8], wanted: Fields) -> Vec<Vec<u8>> {
        let length = format.record_length();
        let (first, rest) = records.split_at(length);
        let varying = with_simd!(simd => simd.vectorize(#[inline(always)] || varying_bits(first, rest)));
        self.start(format, first, &varying, wanted);
        for block in rest.chunks(block_points(length) * length) {
            with_simd!(simd => self.encode_block(simd, length, block));
        }
        self.finish(format)
    }

    fn start(&mut self, format: RecordFormat, first: &[u8], varying: &[u8], wanted: Fields) {
        let (point, tail) = varying.split_at(channel::LENGTH);
        // LASzip writes these two layers even if they are constant.
        self.active = (Fields::XY | Fields::Z | channel::fields_with_bits(point)) & wanted;
        self.outputs = Default::default();
        self.tail.layers.clear();
        for (field, bytes) in head::tail_layers(format) {
            if wanted.contains(field) && tail[bytes.clone()].iter().any(|&bits| bits != 0) {
                self.active |= field;
                self.tail.layers.push(Layer { field, at: bytes.start, stream: Output::default() });
            }
        }
        self.channels.start(first, self.active);
        if self.active.intersects(TAIL) {
            self.tail.start(&first[channel::LENGTH..], Channel::number_in(first), true);
        }
    }

    /// The bytes of every layer, in the order they are stored.
    fn finish(&mut self, format: RecordFormat) -> Vec<Vec<u8>> {
        let point = POINT_LAYERS.iter().zip(std::mem::take(&mut self.outputs));
        let point = point.map(|(field, output)| self.active.contains(*field).then_some(output));
        let mut written = self.tail.layers.drain(..).peekable();
        let tail = head::tail_layers(format)
            .map(|(_, bytes)| written.next_if(|layer| layer.at == bytes.start).map(|layer| layer.stream));
        point.chain(tail).map(|output| output.map(Output::finish).unwrap_or_default()).collect()
    }

    #[inline(never)]
    fn encode_block<S: Simd>(&mut self, simd: S, length: usize, block: &[u8]) {
        simd.vectorize(
            #[inline(always)]
            move || {
                let points = block.chunks_exact(length).filter_map(<[u8]>::first_chunk);
                if !self.active.contains(Fields::XY) {
                    return self.encode_classes(points);
                }
                for point in points {
                    self.encode_point(simd, point);
                }
                if self.active.intersects(TAIL) {
                    self.tail.encode(length, block);
                }
            },
        );
    }

    /// Encodes the layer of classes alone. Its contexts are the returns and the scanner channel.
    #[inline(never)]
    fn encode_classes<'a>(&mut self, points: impl Iterator<Item = &'a [u8; channel::LENGTH]>) {
        in_layer!(self.outputs, self.active, CLASSIFICATION, |coder| for point in points {
            if Channel::number_in(point) != Channel::number_in(&self.channels.current.record) {
                self.channels.switch_to(Channel::number_in(point), self.active);
            }
            let channel = &mut *self.channels.current;
            channel.set_returns(&mut Step::default(), point[14]);
            channel.encode_class(coder, point);
            channel.record = *point;
        });
    }

    /// Encodes the part of a record before its tail.
    #[inline(always)]
    fn encode_point<S: Simd>(&mut self, simd: S, point: &[u8; channel::LENGTH]) {
        let switched = Channel::number_in(point) != Channel::number_in(&self.channels.current.record);
        let step = &mut if switched {
            self.switch_channel(point)
        } else {
            let step = self.channels.current.compare(point);
            self.channels.current.encode_changes(&mut self.outputs[0].encoder(), &step);
            step
        };
        let (channel, outputs, active) = (&mut *self.channels.current, &mut self.outputs, self.active);
        {
            let coder = &mut outputs[0].encoder();
            channel.encode_returns(coder, step, point);
            channel.position.encode_xy(simd, coder, &mut step.position, &channel.record, point);
        }
        in_layer!(outputs, active, Z, |coder| channel.position.encode_z(coder, &step.position, point));
        in_layer!(outputs, active, CLASSIFICATION, |coder| channel.encode_class(coder, point));
        in_layer!(outputs, active, FLAGS, |coder| channel.encode_flags(coder, point));
        in_layer!(outputs, active, INTENSITY, |coder| channel.encode_intensity(coder, point));
        in_layer!(outputs, active, SCAN_ANGLE, |coder| channel.encode_scan_angle(coder, step, point));
        in_layer!(outputs, active, USER_DATA, |coder| channel.encode_user_data(coder, point));
        in_layer!(outputs, active, POINT_SOURCE_ID, |coder| channel.encode_source(coder, step, point));
        in_layer!(outputs, active, GPS_TIME, |coder| channel.encode_gps_time(coder, step, point));
        channel.record = *point;
    }

    /// Announces a point of another scanner channel under the current channel's models, then switches to it.
    #[inline(never)]
    fn switch_channel(&mut self, point: &[u8; channel::LENGTH]) -> Step {
        let (number, coder) = (Channel::number_in(point), &mut self.outputs[0].encoder());
        let mut step = self.channels.predictor_of(number).compare(point);
        step.changed |= channel::CHANNEL_CHANGED;
        self.channels.current.encode_changes(coder, &step);
        self.channels.current.encode_successor(coder, number);
        self.channels.switch_to(number, self.active);
        step
    }
}

/// A record in which a bit is set if any of `records` differs there from `first`.
#[inline(always)]
fn varying_bits(first: &[u8], records: &[u8]) -> Vec<u8> {
    let repeated = first.repeat(block_points(first.len()).min(records.len() / first.len()).max(1));
    differing_bits(first.len(), records.chunks(repeated.len()).map(|block| (block, &repeated[..])))
}
