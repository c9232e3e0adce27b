//! The public header block.

use las::raw::{
    Header,
    header::{Evlr, LargeFile},
};
use swathe_core::{ErrorCode, Grouped, Remedy, Result, fail};
use swathe_laz::{Fields, RecordFormat};

use super::{Input, Layout, Totals, fields::standard_fields, occupied};

/// Bits of the global encoding.
const ADJUSTED_TIME: u16 = 1;
pub const INTERNAL_WAVEFORMS: u16 = 2;
pub const EXTERNAL_WAVEFORMS: u16 = 4;
const SYNTHETIC_RETURNS: u16 = 8;
pub const WKT: u16 = 16;

const SECONDS_IN_A_WEEK: f64 = 604_800.0;

/// A fixed-width string, which `text` is short enough for.
pub fn padded<const N: usize>(text: &str) -> [u8; N] {
    std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(0))
}

/// The bit for the kind of GPS time. None if no input with times states it, so that their values must tell.
pub fn clock(inputs: &[Input]) -> Result<Option<u16>> {
    let stated = |input: &Input| Some(input.las?.header.raw.global_encoding & ADJUSTED_TIME);
    let timed: Vec<_> =
        occupied(inputs).filter(|input| standard_fields(input).contains(Fields::GPS_TIME)).collect();
    let mut clocks = timed.iter().filter_map(|input| Some((input.name, stated(input)?)));
    let Some((name, clock)) = clocks.next() else {
        return Ok(inputs.iter().find_map(stated).filter(|_| timed.is_empty()));
    };
    if let Some((other, _)) = clocks.find(|&(_, other)| other != clock) {
        let [week, adjusted] = if clock == 0 { [name, other] } else { [other, name] };
        fail!(
            Unsupported,
            [Remedy::columns("leave out `gps_time`")],
            "{week} has GPS week time but {adjusted} adjusted standard time, so their times fit no one file"
        );
    }
    Ok(Some(clock))
}

/// The part of a header that the inputs settle. The date is theirs too, so that a run can be repeated to the byte.
pub fn shared(inputs: &[Input], format: RecordFormat, clock: u16) -> Result<Header> {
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
    let minor =
        inputs.iter().map(|input| input.las.map_or(2, |las| las.header.version[1])).fold(least, u8::max);
    Ok(Header {
        version: las::Version::new(1, minor),
        global_encoding: raws().fold(clock, |bits, raw| bits | raw.global_encoding & SYNTHETIC_RETURNS),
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
        u64::from(self.header.version.header_size()) + records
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
        let is_adjusted = !self.has_clock && (earliest < 0.0 || latest > SECONDS_IN_A_WEEK);
        let header = Header {
            global_encoding: self.header.global_encoding | if is_adjusted { ADJUSTED_TIME } else { 0 },
            header_size: version.header_size(),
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
        bytes.extend(self.records.iter().flatten());
        Ok(bytes)
    }
}
