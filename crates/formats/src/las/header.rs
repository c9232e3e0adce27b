//! The public header block, checked against the file's size.

use swathe_core::{ErrorCode, File, Grouped, Remedy, Result, fail};
use swathe_laz::RecordFormat;

use super::array;

const SHORTEST: u64 = 227;
const LONGEST_DEFINED: usize = 393;
pub(super) const MINOR_VERSION_AT: usize = 25;
/// Bits of the global encoding.
pub(super) const STANDARD_TIME: u16 = 1;
pub(super) const OFFSET_TIME: u16 = 64;

/// What a file's GPS times count from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clock {
    /// The start of a week.
    Week,
    /// So many million seconds after the GPS epoch. Only LAS 1.5 has another than [`Clock::ADJUSTED`].
    Standard(u16),
}

impl Clock {
    pub const ADJUSTED: Self = Self::Standard(1000);
}

impl std::fmt::Display for Clock {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Week => f.write_str("GPS week time"),
            Self::ADJUSTED => f.write_str("adjusted standard time"),
            Self::Standard(millions) => write!(f, "standard time less {millions} million seconds"),
        }
    }
}

/// What the header says.
#[derive(Clone, Debug)]
pub struct Header {
    /// The major and minor version.
    pub version: [u8; 2],
    /// The layout of a point.
    pub format: RecordFormat,
    /// Whether the file is LAZ.
    pub compressed: bool,
    /// The number of points that the header claims.
    pub count: u64,
    /// The least and greatest x, y and z that the header claims. They are often wrong, so they are only a hint.
    pub bounds: [f64; 6],
    /// The step of x, y and z.
    pub scale: [f64; 3],
    /// The offset of x, y and z.
    pub offset: [f64; 3],
    /// The header as stored, so that a writer can copy its fields.
    pub(super) raw: las::raw::Header,
    pub(super) clock: Clock,
    pub(super) prefers_wkt: bool,
    pub(super) length: u64,
    pub(crate) points_start: u64,
    pub(super) vlr_count: u32,
    pub(super) evlr_start: u64,
    pub(super) evlr_count: u32,
    pub(super) waveforms_start: u64,
}

impl Header {
    /// The number of points that the header claims for each return, from the first. Before LAS 1.4 there are five.
    pub fn counts_by_return(&self) -> Vec<u64> {
        match &self.raw.large_file {
            Some(large) => large.number_of_points_by_return.to_vec(),
            None => self.raw.number_of_points_by_return.map(u64::from).to_vec(),
        }
    }

    /// The x and y in the first eight bytes of a record.
    pub(crate) fn place_of(&self, record: &[u8]) -> [f64; 2] {
        [0, 1].map(|axis| {
            f64::from(i32::from_le_bytes(array(record, 4 * axis))) * self.scale[axis] + self.offset[axis]
        })
    }

    pub(super) async fn read(file: &dyn File, recover: bool) -> Result<Self> {
        let size = file.size();
        let mut bytes = file.read(0..size.min(LONGEST_DEFINED as u64)).await?;
        if size == 0 {
            fail!(Damaged, "the file is empty");
        }
        if !bytes.starts_with(b"LASF") {
            fail!(Unsupported, "not a LAS or LAZ file: it does not begin with `LASF`");
        }
        if size < SHORTEST {
            fail!(Damaged, "cut short: the file ends after {size} bytes, inside its header");
        }
        // Some writers give a new version number to an old, shorter header. The fields it lacks read as zero.
        let length = u16::from_le_bytes(array(&bytes, 94));
        bytes.truncate(usize::from(length).max(SHORTEST as usize));
        bytes.resize(usize::from(length).max(LONGEST_DEFINED), 0);
        let version = [bytes[MINOR_VERSION_AT - 1], bytes[MINOR_VERSION_AT]];
        if version[0] != 1 || version[1] > 5 {
            fail!(Unsupported, "LAS {}.{} is not supported, only 1.0 to 1.5", version[0], version[1]);
        }
        // LAS 1.5 only adds fields to the end of the header of 1.4, which is the last that `las` knows.
        bytes[MINOR_VERSION_AT] = version[1].min(4);
        let raw = las::raw::Header::read_from(&bytes[..])
            .map_err(|cause| ErrorCode::Damaged.error(format!("cannot read the header: {cause}")))?;

        let (length, points_start) = (u64::from(length), u64::from(raw.offset_to_point_data));
        if length < SHORTEST || points_start < length {
            fail!(
                Damaged,
                "the header is said to take {length} bytes, and the points to start at {points_start}"
            );
        }
        if points_start > size {
            fail!(
                Damaged,
                "cut short: the points should start at byte {points_start}, but the file has {size}"
            );
        }
        let scale = [raw.x_scale_factor, raw.y_scale_factor, raw.z_scale_factor];
        let offset = [raw.x_offset, raw.y_offset, raw.z_offset];
        if !(0..3).all(|axis| is_usable([scale[axis], offset[axis]])) {
            fail!(Damaged, "the scales {scale:?} and offsets {offset:?} cannot give coordinates");
        }
        // `las` hides the count of extended records if their offset was never written.
        let evlr_count = if version[1] >= 4 { u32::from_le_bytes(array(&bytes, 243)) } else { 0 };
        let clock = match raw.global_encoding {
            bits if version[1] == 5 && bits & OFFSET_TIME != 0 => {
                Clock::Standard(u16::from_le_bytes(array(&bytes, 391)))
            }
            bits if bits & STANDARD_TIME != 0 => Clock::ADJUSTED,
            _ => Clock::Week,
        };
        Ok(Self {
            version,
            clock,
            format: RecordFormat::new(raw.point_data_record_format & 0x3f, raw.point_data_record_length)?,
            compressed: raw.point_data_record_format & 0xc0 != 0,
            count: point_count(&raw, recover)?,
            bounds: [raw.min_x, raw.max_x, raw.min_y, raw.max_y, raw.min_z, raw.max_z],
            scale,
            offset,
            prefers_wkt: raw.global_encoding & 0x10 != 0,
            length,
            points_start,
            vlr_count: raw.number_of_variable_length_records,
            evlr_start: raw.evlr.map_or(0, |evlr| evlr.start_of_first_evlr),
            evlr_count,
            waveforms_start: raw.start_of_waveform_data_packet_record.unwrap_or(0),
            raw: las::raw::Header { padding: Vec::new(), ..raw },
        })
    }
}

/// LAS 1.4 counts its points twice. The old field may be zero, or may have overflowed.
fn point_count(raw: &las::raw::Header, recover: bool) -> Result<u64> {
    let old = raw.number_of_point_records;
    match raw.large_file.map_or(0, |large| large.number_of_point_records) {
        0 => Ok(old.into()),
        new if old == 0 || old == new as u32 || old == u32::MAX => Ok(new),
        new if recover => Ok(new.max(old.into())),
        new => fail!(
            Damaged,
            [Remedy::recover("read what is there")],
            "the header gives two point counts, {} and {}",
            Grouped(old.into()),
            Grouped(new)
        ),
    }
}

/// Whether a scale and offset are sane. The limits are far beyond any real coordinate, yet nothing overflows `f32`.
pub(super) fn is_usable([scale, offset]: [f64; 2]) -> bool {
    (1e-20..1e9).contains(&scale.abs()) && offset.abs() < 1e20
}
