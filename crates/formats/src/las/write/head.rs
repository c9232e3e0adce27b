//! The public header block.

use las::raw::{
    Header,
    header::{Evlr, LargeFile},
};
use swathe_core::{ErrorCode, Grouped, Remedy, Result, fail};
use swathe_laz::{Fields, RecordFormat};

use super::{Input, Layout, PointFormats, Totals, fields::standard_fields, occupied};
use crate::las::header::{Clock, MINOR_VERSION_AT, OFFSET_TIME, STANDARD_TIME};

/// Bits of the global encoding.
pub const INTERNAL_WAVEFORMS: u16 = 2;
pub const EXTERNAL_WAVEFORMS: u16 = 4;
const SYNTHETIC_RETURNS: u16 = 8;
pub const WKT: u16 = 16;

const SECONDS_IN_A_WEEK: f64 = 604_800.0;
/// What LAS 1.5 adds to the header: the latest and the earliest time, and their offset.
const TIMES_BYTES: u16 = 18;

/// A fixed-width string, which `text` is short enough for.
pub fn padded<const N: usize>(text: &str) -> [u8; N] {
    std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(0))
}

/// None if no input with times states one, so that their values must tell.
pub fn clock(inputs: &[Input], formats: PointFormats, format: RecordFormat) -> Result<Option<Clock>> {
    let stated = |input: &Input| Some(input.las?.header.clock);
    let timed: Vec<_> =
        occupied(inputs).filter(|input| standard_fields(input).contains(Fields::GPS_TIME)).collect();
    let mut clocks = timed.iter().filter_map(|input| Some((input.name, stated(input)?)));
    let Some((name, clock)) = clocks.next() else {
        let plain = |clock| if time_offset(clock).is_some() { Clock::ADJUSTED } else { clock };
        return Ok(inputs.iter().find_map(stated).map(plain).filter(|_| timed.is_empty()));
    };
    let without_times = Remedy::columns("leave out `gps_time`");
    if let Some((other, theirs)) = clocks.find(|&(_, other)| other != clock) {
        let mut both = [(name, clock), (other, theirs)];
        swathe_core::sort::by_key(&mut both, |&(_, clock)| clock != Clock::Week);
        let [(name, clock), (other, theirs)] = both;
        fail!(
            Unsupported,
            [without_times],
            "{name} has {clock} but {other} {theirs}, so their times fit no one file"
        );
    }
    if time_offset(clock).is_some() && (formats == PointFormats::Copc || !format.is_extended()) {
        fail!(
            Unsupported,
            [without_times],
            "{name} has {clock}, which only LAS 1.5 can state, and not as COPC or in point formats below 6"
        );
    }
    Ok(Some(clock))
}

/// The millions of seconds that a header must state for `clock`, which makes it one of LAS 1.5.
fn time_offset(clock: Clock) -> Option<u16> {
    match clock {
        Clock::Standard(millions) if clock != Clock::ADJUSTED => Some(millions),
        _ => None,
    }
}

/// The part of a header that the inputs settle. The date is theirs too, so that a run can be repeated to the byte.
pub fn shared(inputs: &[Input], format: RecordFormat) -> Result<Header> {
    let raws = || inputs.iter().filter_map(|input| Some(&input.las?.header.raw));
    let other = Header { system_identifier: padded("OTHER"), ..Header::default() };
    let first = raws().next().unwrap_or(&other);
    let all = |is_same: &dyn Fn(&Header) -> bool| raws().count() == inputs.len() && raws().all(is_same);

    let count = inputs.iter().fold(0_u64, |count, input| count.saturating_add(input.count));
    let least = match format.point_format() {
        _ if count > u64::from(u32::MAX) => 4,
        0 | 1 => 1,
        2 | 3 => 2,
        4 | 5 => 3,
        _ => 4,
    };
    let minor = inputs
        .iter()
        .map(|input| input.las.map_or(2, |las| las.header.version[1].min(4)))
        .fold(least, u8::max);
    Ok(Header {
        version: las::Version::new(1, minor),
        global_encoding: raws().fold(0, |bits, raw| bits | raw.global_encoding & SYNTHETIC_RETURNS),
        file_source_id: if all(&|raw| raw.file_source_id == first.file_source_id) {
            first.file_source_id
        } else {
            0
        },
        guid: if all(&|raw| raw.guid == first.guid) { first.guid } else { [0; 16] },
        system_identifier: match all(&|raw| raw.system_identifier == first.system_identifier)
            || inputs.len() == 1
        {
            true => first.system_identifier,
            false => padded("MERGE"),
        },
        generating_software: padded(concat!("Swathe ", env!("CARGO_PKG_VERSION"))),
        file_creation_day_of_year: first.file_creation_day_of_year,
        file_creation_year: first.file_creation_year,
        ..Header::default()
    })
}

impl Layout {
    /// The length of the [`head`](Self::head).
    pub fn points_start(&self) -> u64 {
        let records: u64 = self.records.iter().map(|record| record.len() as u64).sum();
        u64::from(self.header_size()) + records
    }

    fn header_size(&self) -> u16 {
        self.header.version.header_size() + self.clock.and_then(time_offset).map_or(0, |_| TIMES_BYTES)
    }

    /// The least and greatest x, y and z of some points, or zeros if there are none.
    pub fn bounds(&self, totals: &Totals) -> [[f64; 2]; 3] {
        [0, 1, 2].map(|axis| {
            let scaled = |stored: i32| f64::from(stored) * self.scale[axis] + self.offset[axis];
            let [a, b] = [totals.low[axis], totals.high[axis]].map(scaled);
            if totals.count() == 0 { [0.0; 2] } else { [a.min(b), a.max(b)] }
        })
    }

    /// The header and the variable-length records. The layout's extended records begin at `extended_start`,
    /// and `more_extended` of the caller's follow them.
    pub fn head(
        &self,
        totals: &Totals,
        compressed: bool,
        extended_start: u64,
        more_extended: u32,
    ) -> Result<Vec<u8>> {
        let (count, version) = (totals.count(), self.header.version);
        if count > u64::from(u32::MAX) && version.minor < 4 {
            fail!(
                TooLarge,
                [Remedy::hook("point_format", "write LAS 1.4").choose("6-10")],
                "LAS {version} cannot count {} points",
                Grouped(count)
            );
        }
        let Ok(offset_to_point_data) = u32::try_from(self.points_start()) else {
            fail!(TooLarge, "the variable-length records take more than 4 GiB");
        };
        let fits_old_counts = count <= u64::from(u32::MAX) && !self.format.is_extended();
        let old = |count: u64| if fits_old_counts { count as u32 } else { 0 };
        let start_of = |record: usize| {
            let before = self.extended_records[..record].iter();
            extended_start + before.map(|(_, place)| place.end - place.start).sum::<u64>()
        };
        let number_of_evlrs = self.extended_records.len() as u32 + more_extended;
        let [[min_x, max_x], [min_y, max_y], [min_z, max_z]] = self.bounds(totals);
        let ([x_scale_factor, y_scale_factor, z_scale_factor], [x_offset, y_offset, z_offset]) =
            (self.scale, self.offset);
        let [earliest, latest] = totals.times;
        let time_offset = self.clock.and_then(time_offset);
        let time_bits = match self.clock {
            _ if time_offset.is_some() => STANDARD_TIME | OFFSET_TIME,
            Some(Clock::Standard(_)) => STANDARD_TIME,
            None if earliest < 0.0 || latest > SECONDS_IN_A_WEEK => STANDARD_TIME,
            _ => 0,
        };
        let header = Header {
            global_encoding: self.header.global_encoding | time_bits,
            header_size: self.header_size(),
            offset_to_point_data,
            number_of_variable_length_records: self.records.len() as u32,
            point_data_record_format: self.format.point_format() | u8::from(compressed) << 7,
            point_data_record_length: self.format.record_length() as u16,
            number_of_point_records: old(count),
            number_of_points_by_return: std::array::from_fn(|index| old(totals.by_return[index + 1])),
            x_scale_factor,
            y_scale_factor,
            z_scale_factor,
            x_offset,
            y_offset,
            z_offset,
            min_x,
            max_x,
            min_y,
            max_y,
            min_z,
            max_z,
            start_of_waveform_data_packet_record: self.waveforms.map(start_of),
            evlr: (number_of_evlrs > 0)
                .then_some(Evlr { start_of_first_evlr: extended_start, number_of_evlrs }),
            large_file: Some(LargeFile {
                number_of_point_records: count,
                number_of_points_by_return: std::array::from_fn(|index| totals.by_return[index + 1]),
            }),
            ..self.header.clone()
        };
        let mut bytes = Vec::new();
        header.write_to(&mut bytes).map_err(|cause| ErrorCode::Internal.error(cause.to_string()))?;
        if let Some(millions) = time_offset {
            let times = if earliest <= latest { [latest, earliest] } else { [0.0; 2] };
            // `las` writes no later header than that of 1.4.
            bytes[MINOR_VERSION_AT] = 5;
            bytes.extend(times.into_iter().flat_map(f64::to_le_bytes).chain(millions.to_le_bytes()));
        }
        bytes.extend(self.records.iter().flatten());
        Ok(bytes)
    }
}
