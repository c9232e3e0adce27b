//! Chunks of formats 0 to 5: the first record as it is, then one stream that holds every field of the rest.

mod decoder;
mod encoder;
mod point;

use bytemuck::Zeroable;

use crate::entropy::Model;
use crate::fields::Fields;
use crate::items::{GpsTime, Rgb, WavePacket};
use crate::record::{RecordFormat, bytes_at};
pub(crate) use decoder::PointwiseDecoder;
pub(crate) use encoder::PointwiseEncoder;
use point::Point;

/// The models of the standard items, in version 2.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
struct Models {
    gps_time: GpsTime,
    point: Point,
    rgb: Rgb,
    wave_packet: WavePacket,
}

impl Models {
    /// Starts a chunk from its first record. `extra_bytes` is given one fresh model for each extra byte.
    fn reset(&mut self, format: RecordFormat, first: &[u8], extra_bytes: &mut Vec<Model>) {
        self.point.reset(first);
        if format.fields().contains(Fields::GPS_TIME) {
            self.gps_time.reset(bytes_at(first, point::LENGTH));
        }
        self.rgb.reset();
        if format.fields().contains(Fields::WAVE_PACKET) {
            self.wave_packet.reset();
        }
        extra_bytes.resize(format.extra_bytes(), Model::zeroed());
        Model::reset_all(extra_bytes);
    }
}
