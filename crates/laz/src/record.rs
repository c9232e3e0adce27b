//! The layout of LAS point records, formats 0 to 10.

use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};

use crate::columns::Columns;
use crate::fields::Fields;

/// The length of a wave packet descriptor.
pub(crate) const WAVE_PACKET_LENGTH: usize = 29;

/// The fields that only some formats have, in the order of a record, and their lengths.
pub(crate) const OPTIONAL_FIELDS: [(Fields, usize); 4] =
    [(Fields::GPS_TIME, 8), (Fields::RGB, 6), (Fields::NIR, 2), (Fields::WAVE_PACKET, WAVE_PACKET_LENGTH)];

/// Records are coded in blocks of about this size. A decoded block stays in the first-level cache until
/// it is unpacked, and short calls let a WebAssembly engine move on to optimised code.
const BLOCK_BYTES: usize = 4096;

/// Records are unpacked a column at a time, in groups small enough for the first-level cache.
const RECORDS_PER_PASS: usize = 512;

/// A point format and the record length that a file's header gives for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordFormat {
    point_format: u8,
    record_length: u16,
}

impl RecordFormat {
    /// Checks that the format is known and fits the length. `point_format` excludes the compression bits.
    pub fn new(point_format: u8, record_length: u16) -> Result<Self> {
        if point_format > 10 {
            fail!(Unsupported, "point format {point_format} is not one of LAS formats 0 to 10");
        }
        let format = Self { point_format, record_length };
        let needed = format.offset_of(Fields::EXTRA_BYTES);
        if format.record_length() < needed {
            fail!(Damaged, "point format {point_format} needs {needed} bytes a record, not {record_length}");
        }
        Ok(format)
    }

    /// The format's number.
    pub fn point_format(self) -> u8 {
        self.point_format
    }

    /// The bytes in one record, extra bytes included.
    pub fn record_length(self) -> usize {
        self.record_length.into()
    }

    /// The bytes in one record beyond those the format defines.
    pub fn extra_bytes(self) -> usize {
        self.record_length() - self.offset_of(Fields::EXTRA_BYTES)
    }

    /// The attributes that a record holds.
    pub fn fields(self) -> Fields {
        let mut fields = self.standard_fields();
        fields.set(Fields::EXTRA_BYTES, self.extra_bytes() > 0);
        fields
    }

    /// Whether this is one of the formats that LAS 1.4 added.
    pub fn is_extended(self) -> bool {
        self.point_format >= 6
    }

    fn standard_fields(self) -> Fields {
        let mut fields = Fields::all() - Fields::EXTRA_BYTES;
        fields.set(Fields::GPS_TIME, !matches!(self.point_format, 0 | 2));
        fields.set(Fields::RGB, matches!(self.point_format, 2 | 3 | 5 | 7 | 8 | 10));
        fields.set(Fields::NIR, matches!(self.point_format, 8 | 10));
        fields.set(Fields::WAVE_PACKET, matches!(self.point_format, 4 | 5 | 9 | 10));
        fields
    }

    /// Where GPS time, or one of the fields after it, starts in a record.
    pub fn offset_of(self, field: Fields) -> usize {
        let earlier = OPTIONAL_FIELDS.iter().take_while(|(other, _)| *other != field);
        let present = earlier.filter(|(other, _)| self.standard_fields().contains(*other));
        present.map(|(_, length)| length).sum::<usize>() + if self.is_extended() { 22 } else { 20 }
    }

    /// Appends the `fields` of uncompressed records. A partial record at the end is ignored.
    pub fn unpack(self, records: &[u8], fields: Fields, out: &mut Columns) {
        for pass in records.chunks(RECORDS_PER_PASS * self.record_length()) {
            let records =
                Records { bytes: pass, length: self.record_length(), fields: fields & self.fields() };
            records.gather(Fields::XY, 0, &mut out.x, i32::from_le_bytes);
            records.gather(Fields::XY, 4, &mut out.y, i32::from_le_bytes);
            records.gather(Fields::Z, 8, &mut out.z, i32::from_le_bytes);
            records.gather(Fields::INTENSITY, 12, &mut out.intensity, u16::from_le_bytes);
            records.gather(Fields::USER_DATA, 17, &mut out.user_data, u8::from_le_bytes);
            if self.is_extended() {
                records.gather_extended(out);
            } else {
                records.gather_legacy(out);
            }
            self.unpack_optional(&records, out);
            out.len += pass.len() / self.record_length();
        }
    }

    fn unpack_optional(self, records: &Records<'_>, out: &mut Columns) {
        let at = |field| self.offset_of(field);
        records.gather(Fields::GPS_TIME, at(Fields::GPS_TIME), &mut out.gps_time, f64::from_le_bytes);
        for (band, column) in [&mut out.red, &mut out.green, &mut out.blue].into_iter().enumerate() {
            records.gather(Fields::RGB, at(Fields::RGB) + 2 * band, column, u16::from_le_bytes);
        }
        records.gather(Fields::NIR, at(Fields::NIR), &mut out.nir, u16::from_le_bytes);
        records.copy(Fields::WAVE_PACKET, at(Fields::WAVE_PACKET), WAVE_PACKET_LENGTH, &mut out.wave_packet);
        records.copy(Fields::EXTRA_BYTES, at(Fields::EXTRA_BYTES), self.extra_bytes(), &mut out.extra_bytes);
    }
}

/// Some records, and the fields wanted from them.
struct Records<'a> {
    bytes: &'a [u8],
    length: usize,
    fields: Fields,
}

impl Records<'_> {
    fn gather_legacy(&self, out: &mut Columns) {
        self.gather(Fields::RETURNS, 14, &mut out.returns, |[bits]| bits & 7 | (bits & 0x38) << 1);
        self.gather(Fields::FLAGS, 14, &mut out.flags, |[bits, class]| bits & 0xC0 | class >> 5);
        self.gather(Fields::CLASSIFICATION, 15, &mut out.classification, |[class]| class & 31);
        self.gather(Fields::SCAN_ANGLE, 16, &mut out.scan_angle, |[rank]| rank.cast_signed().into());
        self.gather(Fields::POINT_SOURCE_ID, 18, &mut out.point_source_id, u16::from_le_bytes);
    }

    fn gather_extended(&self, out: &mut Columns) {
        self.gather(Fields::RETURNS, 14, &mut out.returns, u8::from_le_bytes);
        self.gather(Fields::FLAGS, 15, &mut out.flags, u8::from_le_bytes);
        self.gather(Fields::CLASSIFICATION, 16, &mut out.classification, u8::from_le_bytes);
        self.gather(Fields::SCAN_ANGLE, 18, &mut out.scan_angle, i16::from_le_bytes);
        self.gather(Fields::POINT_SOURCE_ID, 20, &mut out.point_source_id, u16::from_le_bytes);
    }

    fn gather<T, const N: usize>(
        &self,
        field: Fields,
        at: usize,
        out: &mut Vec<T>,
        read: impl Fn([u8; N]) -> T,
    ) {
        if self.fields.contains(field) {
            // Four at a time, since stepping through the records costs more than reading a field.
            let (fours, length) = (self.bytes.chunks_exact(4 * self.length), self.length);
            let rest = fours.remainder().chunks_exact(length);
            let read = &read;
            out.extend(
                fours.flat_map(move |four| {
                    [0, 1, 2, 3].map(|index| read(bytes_at(four, index * length + at)))
                }),
            );
            out.extend(rest.map(|record| read(bytes_at(record, at))));
        }
    }

    fn copy(&self, field: Fields, at: usize, length: usize, out: &mut Vec<u8>) {
        if self.fields.contains(field) {
            for record in self.bytes.chunks_exact(self.length) {
                out.extend_from_slice(&record[at..at + length]);
            }
        }
    }
}

/// The number of records in a block.
pub(crate) fn block_points(record_length: usize) -> usize {
    BLOCK_BYTES.div_ceil(record_length)
}

/// A record in which a bit is set if any pair of records differs there. Each of `blocks` is two runs of records of
/// `length` bytes, since one record is too short for a vector loop. Only the first [`block_points`] of a run count.
#[inline(always)]
pub(crate) fn differing_bits<'a>(
    length: usize,
    blocks: impl Iterator<Item = (&'a [u8], &'a [u8])>,
) -> Vec<u8> {
    let mut in_block = vec![0; block_points(length) * length];
    for (block, other) in blocks {
        for ((bits, byte), other) in in_block.iter_mut().zip(block).zip(other) {
            *bits |= byte ^ other;
        }
    }
    let mut differing = vec![0; length];
    for record in in_block.chunks(length) {
        differing.iter_mut().zip(record).for_each(|(bits, more)| *bits |= more);
    }
    differing
}

/// The `N` bytes from `at`, in a slice whose length the caller has checked.
#[inline(always)]
pub(crate) fn bytes_at<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    let mut field = [0; N];
    field.copy_from_slice(&bytes[at..at + N]);
    field
}
