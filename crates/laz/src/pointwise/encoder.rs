//! Encodes a pointwise chunk, with items of version 2.

use bytemuck::zeroed_box;
use fearless_simd::Simd;

use super::{Models, point};
use crate::entropy::{Model, Output};
use crate::fields::Fields;
use crate::items::encode_byte;
use crate::record::{RecordFormat, block_points, bytes_at};
use crate::simd::with_simd;

/// The encoder of pointwise chunks.
pub(crate) struct PointwiseEncoder {
    output: Output,
    models: Box<Models>,
    extra_bytes: Vec<Model>,
}

impl Default for PointwiseEncoder {
    fn default() -> Self {
        Self { output: Output::default(), models: zeroed_box(), extra_bytes: Vec::new() }
    }
}

impl PointwiseEncoder {
    /// Compresses one or more whole records into a chunk.
    pub fn chunk(&mut self, format: RecordFormat, records: &[u8]) -> Vec<u8> {
        let length = format.record_length();
        let (first, rest) = records.split_at(length);
        self.output = Output::default();
        self.models.reset(format, first, &mut self.extra_bytes);
        let mut last = first;
        for block in rest.chunks(block_points(length) * length) {
            with_simd!(simd => self.encode_block(simd, format, last, block));
            last = &block[block.len() - length..];
        }
        [first, &std::mem::take(&mut self.output).finish()].concat()
    }

    /// Encodes the records that follow `last`.
    #[inline(never)]
    fn encode_block<'a, S: Simd>(
        &mut self,
        simd: S,
        format: RecordFormat,
        mut last: &'a [u8],
        block: &'a [u8],
    ) {
        let fields = format.fields();
        let [rgb_at, wave_packet_at, extra_bytes_at] =
            [Fields::RGB, Fields::WAVE_PACKET, Fields::EXTRA_BYTES].map(|field| format.offset_of(field));
        simd.vectorize(
            #[inline(always)]
            move || {
                let (coder, models) = (&mut self.output.encoder(), &mut *self.models);
                for record in block.chunks_exact(format.record_length()) {
                    models.point.encode(
                        simd,
                        coder,
                        record.first_chunk().expect("a record has 20 bytes or more"),
                    );
                    if fields.contains(Fields::GPS_TIME) {
                        models.gps_time.encode::<false>(coder, bytes_at(record, point::LENGTH));
                    }
                    if fields.contains(Fields::RGB) {
                        models.rgb.encode(coder, bytes_at(last, rgb_at), bytes_at(record, rgb_at));
                    }
                    if fields.contains(Fields::WAVE_PACKET) {
                        let (packets, at) = (&mut models.wave_packet, wave_packet_at);
                        coder.out_of_line(move |coder| {
                            packets.encode(coder, &bytes_at(last, at), &bytes_at(record, at))
                        });
                    }
                    for (model, at) in self.extra_bytes.iter_mut().zip(extra_bytes_at..) {
                        encode_byte(coder, model, last[at], record[at]);
                    }
                    last = record;
                }
            },
        );
    }
}
