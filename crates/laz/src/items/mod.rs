//! The codecs for the parts of a record. Pointwise and layered chunks share most of them.
//!
//! An item's models, predictions, decoding and encoding are in one file. Decoding of the common items is
//! split into steps of one symbol each, so that two chunks can take turns.

mod colour;
mod gps_time;
mod position;
mod version1;
mod wave_packet;

pub(crate) use colour::{Nir, Rgb};
pub(crate) use gps_time::GpsTime;
pub(crate) use position::{Position, PositionStep, ReturnContext};
pub(crate) use version1::{GpsTime1, Point1, Rgb1};
pub(crate) use wave_packet::WavePacket;

use crate::entropy::{Decoder, Encoder, Model};
use crate::record::bytes_at;

/// Decodes a byte that is coded as its difference from the one before.
#[inline(always)]
pub(crate) fn decode_byte(coder: &mut Decoder, model: &mut Model, byte: &mut u8) {
    *byte = byte.wrapping_add(coder.any_symbol(256, model) as u8);
}

/// Encodes a byte as its difference from the one before.
#[inline(always)]
pub(crate) fn encode_byte(coder: &mut Encoder, model: &mut Model, last: u8, byte: u8) {
    coder.any_symbol(256, model, byte.wrapping_sub(last));
}

/// The little-endian 16-bit field at `at`.
#[inline(always)]
pub(crate) fn read_16(record: &[u8], at: usize) -> i32 {
    u16::from_le_bytes(bytes_at(record, at)).into()
}

/// The little-endian 32-bit field at `at`.
#[inline(always)]
pub(crate) fn read_32(record: &[u8], at: usize) -> i32 {
    i32::from_le_bytes(bytes_at(record, at))
}

/// `flag` if `condition` holds, and otherwise 0.
#[inline(always)]
pub(crate) fn flag_if(condition: bool, flag: usize) -> usize {
    usize::from(condition) * flag
}

/// Replaces the little-endian 16-bit field at `at`.
#[inline(always)]
pub(crate) fn update_16(record: &mut [u8], at: usize, next: impl FnOnce(i32) -> i32) {
    let last = read_16(record, at);
    record[at..at + 2].copy_from_slice(&(next(last) as u16).to_le_bytes());
}

/// Replaces the little-endian 32-bit field at `at`.
#[inline(always)]
pub(crate) fn update_32(record: &mut [u8], at: usize, next: impl FnOnce(i32) -> i32) {
    let last = read_32(record, at);
    record[at..at + 4].copy_from_slice(&next(last).to_le_bytes());
}
