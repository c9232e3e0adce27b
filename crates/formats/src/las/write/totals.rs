//! What a header says about the points.

use serde::{Deserialize, Serialize};
use swathe_core::min_max;
use swathe_laz::{Fields, RecordFormat};

use crate::las::array;

/// The count and bounds of some records.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Totals {
    /// Points by return number, from 0.
    pub by_return: [u64; 16],
    /// The least stored x, y and z.
    pub low: [i32; 3],
    /// The greatest.
    pub high: [i32; 3],
    /// The least and the greatest GPS time. With none, the least is above the greatest.
    pub times: [f64; 2],
}

impl Default for Totals {
    fn default() -> Self {
        Self { by_return: [0; 16], low: [i32::MAX; 3], high: [i32::MIN; 3], times: min_max(&[]) }
    }
}

impl Totals {
    /// Of whole records.
    pub fn of(records: &[u8], format: RecordFormat) -> Self {
        let (mut totals, mask) = (Self::default(), if format.is_extended() { 15 } else { 7 });
        for record in records.chunks_exact(format.record_length()).filter_map(<[u8]>::first_chunk::<16>) {
            for axis in 0..3 {
                let stored = i32::from_le_bytes(array(record, 4 * axis));
                totals.low[axis] = totals.low[axis].min(stored);
                totals.high[axis] = totals.high[axis].max(stored);
            }
            totals.by_return[usize::from(record[14] & mask)] += 1;
        }
        if format.fields().contains(Fields::GPS_TIME) {
            let times = records.chunks_exact(format.record_length()).map(gps_time(format));
            totals.times = min_max(&times.collect::<Vec<_>>());
        }
        totals
    }

    /// The number of points.
    pub fn count(&self) -> u64 {
        self.by_return.iter().sum()
    }

    /// Takes in more records.
    pub fn add(&mut self, other: &Self) {
        self.by_return.iter_mut().zip(other.by_return).for_each(|(count, more)| *count += more);
        self.low = [0, 1, 2].map(|axis| self.low[axis].min(other.low[axis]));
        self.high = [0, 1, 2].map(|axis| self.high[axis].max(other.high[axis]));
        self.times = [self.times[0].min(other.times[0]), self.times[1].max(other.times[1])];
    }
}

/// Reads the time in a record of a format that has one.
pub fn gps_time(format: RecordFormat) -> impl Fn(&[u8]) -> f64 {
    let at = format.offset_of(Fields::GPS_TIME);
    move |record| f64::from_le_bytes(array(record, at))
}
