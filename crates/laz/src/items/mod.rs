//! The codecs for the parts of a record. Pointwise and layered chunks share most of them.
//!
//! Busy codecs are split into steps of one symbol each, so that two chunks can take turns.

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

use crate::entropy::{Coder, Model};

/// Decodes a byte that is coded as its difference from the one before.
#[inline(always)]
pub(crate) fn next_byte(coder: &mut Coder, model: &mut Model, byte: &mut u8) {
    *byte = byte.wrapping_add(coder.any_symbol(256, model) as u8);
}

/// Replaces the little-endian 16-bit field at `at`.
#[inline(always)]
pub(crate) fn update_16(record: &mut [u8], at: usize, next: impl FnOnce(i32) -> i32) {
    let last = u16::from_le_bytes(crate::record::bytes_at(record, at));
    record[at..at + 2].copy_from_slice(&(next(last.into()) as u16).to_le_bytes());
}

/// Replaces the little-endian 32-bit field at `at`.
#[inline(always)]
pub(crate) fn update_32(record: &mut [u8], at: usize, next: impl FnOnce(i32) -> i32) {
    let last = i32::from_le_bytes(crate::record::bytes_at(record, at));
    record[at..at + 4].copy_from_slice(&next(last).to_le_bytes());
}
