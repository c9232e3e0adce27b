//! Decodes a pointwise chunk. One stream holds every field, so every symbol has to be read.

use bytemuck::{Zeroable, zeroed_box};
use fearless_simd::Simd;
use swathe_core::{Result, fail};

use super::Models;
use super::point::Step;
use crate::compression::{ChunkBytes, Compression, Item};
use crate::entropy::{Model, Stream};
use crate::fields::Fields;
use crate::items::{GpsTime1, Point1, Rgb, Rgb1, decode_byte};
use crate::lane::{Lane, take_turns};
use crate::record::RecordFormat;

#[derive(Clone, Copy, Zeroable)]
struct Version1Models {
    point: Point1,
    gps_time: GpsTime1,
    rgb: Rgb1,
}

/// Which codec reads each item of a record, and where the item is.
#[derive(Clone, Copy, Default)]
struct Layout {
    /// Item versions, or 0 for an item that the format lacks.
    point: u16,
    gps_time: u16,
    rgb: u16,
    wave_packet: u16,
    rgb_at: usize,
    wave_packet_at: usize,
    extra_bytes_at: usize,
    wants_rgb: bool,
}

/// The decoder of a pointwise chunk.
pub(crate) struct PointwiseDecoder {
    pub stream: Stream,
    layout: Layout,
    models: Box<Models>,
    extra_bytes: Vec<Model>,
    version1: Option<Box<Version1Models>>,
    /// The last record, for the items that do not keep their own part of it.
    last: Vec<u8>,
}

impl Default for PointwiseDecoder {
    fn default() -> Self {
        let (stream, layout, extra_bytes, version1, last) = Default::default();
        Self { stream, layout, models: zeroed_box(), extra_bytes, version1, last }
    }
}

impl Lane for PointwiseDecoder {
    fn start<'a>(
        &mut self,
        compression: &Compression,
        chunk: ChunkBytes<'a>,
        fields: Fields,
    ) -> Result<&'a [u8]> {
        let format = compression.format();
        let Some((first, stream)) = chunk.bytes.split_at_checked(format.record_length()) else {
            fail!(Damaged, "a chunk of {} bytes is too short for its first point", chunk.bytes.len());
        };
        let version = |item| compression.version(item).unwrap_or(0);
        self.layout = Layout {
            point: version(Item::Point),
            gps_time: version(Item::GpsTime),
            rgb: version(Item::Rgb),
            wave_packet: version(Item::WavePacket),
            rgb_at: format.offset_of(Fields::RGB),
            wave_packet_at: format.offset_of(Fields::WAVE_PACKET),
            extra_bytes_at: format.offset_of(Fields::EXTRA_BYTES),
            wants_rgb: fields.contains(Fields::RGB),
        };
        first.clone_into(&mut self.last);
        self.reset_models(format);
        self.stream.start(stream)?;
        Ok(first)
    }

    fn decode<S: Simd, const N: usize>(simd: S, lanes: [(&mut Self, &mut [u8]); N]) {
        simd.vectorize(
            #[inline(always)]
            || decode_records(simd, lanes),
        );
    }

    fn check(&self, at_end: bool) -> Result<()> {
        self.stream.check(at_end)
    }
}

#[inline(always)]
fn decode_records<S: Simd, const N: usize>(simd: S, mut lanes: [(&mut PointwiseDecoder, &mut [u8]); N]) {
    let (layout, length) = (lanes[0].0.layout, lanes[0].0.last.len());
    let mut at = 0;
    while at < lanes[0].1.len() {
        if layout.point == 2 {
            let mut turns = lanes
                .each_mut()
                .map(|(lane, _)| (lane.stream.decoder(), &mut lane.models.point, Step::default()));
            take_turns!((coder, point, step) in turns:
                point.changes(coder, step);
                point.returns(coder, step);
                point.begin_intensity(coder, step);
                point.end_intensity(coder, step);
                point.attributes(coder, step);
                point.position.begin_x(coder, &mut step.position);
                point.position.end_x(coder, &mut step.position);
                point.position.begin_y(coder, &mut step.position);
                point.position.end_y(simd, coder, &step.position, &mut point.record);
                point.position.begin_z(coder, &mut step.position);
                point.position.end_z(coder, &step.position, &mut point.record);
            );
        }
        if layout.point == 1 || layout.gps_time == 1 {
            take_turns!((lane, _) in lanes: lane.decode_version1(););
        }
        if layout.gps_time == 2 {
            let mut turns =
                lanes.each_mut().map(|(lane, _)| (lane.stream.decoder(), &mut lane.models.gps_time));
            take_turns!((coder, gps_time) in turns:
                gps_time.begin::<false>(coder);
                gps_time.read_magnitude(coder);
                gps_time.end(coder);
            );
        }
        // The record is copied after the time is decoded, because a load that spans several recent stores stalls.
        take_turns!((lane, block) in lanes: block[at..][..20].copy_from_slice(&lane.models.point.record););
        if layout.gps_time != 0 {
            take_turns!((lane, block) in lanes: block[at..][20..28].copy_from_slice(&lane.models.gps_time.latest().to_le_bytes()););
        }
        if length > layout.rgb_at {
            decode_tail(
                simd,
                lanes.each_mut().map(|(lane, block)| (&mut **lane, &mut block[at..at + length])),
            );
        }
        at += length;
    }
}

/// Decodes the items after GPS time. They are kept out of line so that formats 0 and 1 have a small loop.
#[inline(never)]
fn decode_tail<S: Simd, const N: usize>(simd: S, mut lanes: [(&mut PointwiseDecoder, &mut [u8]); N]) {
    simd.vectorize(
        #[inline(always)]
        || {
            let layout = lanes[0].0.layout;
            if layout.rgb == 2 {
                let mut turns = lanes.each_mut().map(|(lane, _)| (&mut lane.models.rgb, lane.stream.decoder()));
                Rgb::read(turns.each_mut().map(|(rgb, coder)| (&mut **rgb, coder)));
                drop(turns);
                if layout.wants_rgb {
                    take_turns!((lane, _) in lanes: lane.models.rgb.apply(&mut lane.last[layout.rgb_at..]););
                }
            }
            if layout.rgb == 1 || layout.wave_packet != 0 {
                take_turns!((lane, _) in lanes: lane.decode_rare_tail(););
            }
            for index in 0..lanes[0].0.extra_bytes.len() {
                take_turns!((PointwiseDecoder { stream, extra_bytes, last, .. }, _) in lanes:
                    decode_byte(&mut stream.decoder(), &mut extra_bytes[index], &mut last[layout.extra_bytes_at + index]);
                );
            }
            for (lane, record) in lanes {
                record[layout.rgb_at..].copy_from_slice(&lane.last[layout.rgb_at..]);
            }
        },
    );
}

impl PointwiseDecoder {
    fn reset_models(&mut self, format: RecordFormat) {
        self.models.reset(format, &self.last, &mut self.extra_bytes);
        let layout = self.layout;
        if [layout.point, layout.gps_time, layout.rgb].contains(&1) {
            let old = self.version1.get_or_insert_with(zeroed_box);
            old.point.reset();
            old.gps_time.reset();
            old.rgb.reset();
        }
    }

    /// Decodes whichever of the point and its time have version 1, leaving them where version 2 would.
    #[inline(never)]
    fn decode_version1(&mut self) {
        let Some(old) = &mut self.version1 else { return };
        if self.layout.point == 1 {
            old.point.decode(&mut self.stream.decoder(), &mut self.models.point.record);
        }
        if self.layout.gps_time == 1 {
            let time = self.models.gps_time.latest();
            *time = old.gps_time.decode(&mut self.stream.decoder(), *time);
        }
    }

    #[inline(never)]
    fn decode_rare_tail(&mut self) {
        if let (1, Some(old)) = (self.layout.rgb, &mut self.version1) {
            old.rgb.decode(&mut self.stream.decoder(), &mut self.last[self.layout.rgb_at..]);
        }
        if self.layout.wave_packet != 0 {
            self.models
                .wave_packet
                .decode(&mut self.stream.decoder(), &mut self.last[self.layout.wave_packet_at..]);
        }
    }
}
