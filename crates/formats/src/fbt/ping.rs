//! The records of MB-System's format 71, which are big-endian whatever machine wrote them.

use swathe_core::{Result, fail};

const COMMENT_BYTES: usize = 128;
/// The most beams or pixels in a ping. No sonar comes near it.
const MAX_VALUES: i32 = 1 << 20;

/// A record's length, and its ping unless it is a comment.
pub struct Record {
    pub length: usize,
    pub ping: Option<Ping>,
}

/// The header of one sweep of the sonar.
pub struct Ping {
    /// Where the beams start in the record: their flags, and then their depths and distances across and along track.
    pub header_bytes: usize,
    pub beams: usize,
    pub longitude: f64,
    pub latitude: f64,
    /// In degrees, clockwise from north.
    pub heading: f64,
    /// A beam's depth in metres is its stored one times `depth_scale`, plus this.
    pub sonar_depth: f64,
    pub depth_scale: f64,
    pub distance_scale: f64,
}

/// The record that `bytes` start with, which may run past their end. None if its header does.
pub fn record(bytes: &[u8]) -> Result<Option<Record>> {
    let Some(label) = bytes.first_chunk::<2>() else { return Ok(None) };
    let comment = |header: usize| Ok(Some(Record { length: header + COMMENT_BYTES, ping: None }));
    // Some releases wrote the label, and only the label, in their machine's byte order.
    let (version, header_bytes) = match label {
        b"##" => return comment(38),
        b"cc" => return comment(2),
        b"dd" => (1, 38),
        b"nn" => (2, 44),
        b"DD" => (3, 48),
        b"V4" | b"4V" => (4, 90),
        b"V5" | b"5V" => (5, 98),
        _ => fail!(Damaged, "it is no record of MB-System's format 71"),
    };
    let Some(header) = bytes.get(..header_bytes) else { return Ok(None) };
    let signed = |at| i16::from_be_bytes(array(header, at));
    let unsigned = |at| f64::from(u16::from_be_bytes(array(header, at)));
    let long = |at| i32::from_be_bytes(array(header, at));
    let single = |at| f64::from(f32::from_be_bytes(array(header, at)));
    let double = |at| f64::from_be_bytes(array(header, at));
    let counts = match version {
        5 => [70, 74, 78].map(long),
        4 => [70, 72, 74].map(|at| signed(at).into()),
        _ => [24, 26, 28].map(|at| signed(at).into()),
    };
    if counts.iter().any(|count| !(0..=MAX_VALUES).contains(count)) {
        fail!(
            Damaged,
            "a ping claims {} beams, {} amplitudes and {} pixels",
            counts[0],
            counts[1],
            counts[2]
        );
    }
    let [beams, amplitudes, pixels] = counts.map(|count| count as usize);
    let ping = if version >= 4 {
        let scales = header_bytes - 12;
        Ping {
            header_bytes,
            beams,
            longitude: double(10),
            latitude: double(18),
            heading: single(42),
            sonar_depth: double(26),
            depth_scale: single(scales),
            distance_scale: single(scales + 4),
        }
    } else {
        let degrees = |at| unsigned(at) / 60.0 + unsigned(at + 2) / 600_000.0;
        Ping {
            header_bytes,
            beams,
            longitude: degrees(12),
            latitude: degrees(16) - 90.0,
            heading: unsigned(20) * 360.0 / 65_536.0,
            // Before version 3, depths are from the surface.
            sonar_depth: if version == 3 { f64::from(long(34)) / 1000.0 } else { 0.0 },
            depth_scale: f64::from(signed(30)) / 1000.0,
            distance_scale: f64::from(signed(32)) / 1000.0,
        }
    };
    Ok(Some(Record { length: header_bytes + 7 * beams + 2 * amplitudes + 6 * pixels, ping: Some(ping) }))
}

fn array<const N: usize>(header: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|byte| header[at + byte])
}

impl Ping {
    /// Whether the ping has a position and scales that can be true. A lost fix is written as zeros.
    pub fn is_placed(&self) -> bool {
        let others = [self.heading, self.sonar_depth, self.depth_scale, self.distance_scale];
        self.longitude.abs() <= 360.0
            && self.latitude.abs() < 90.0
            && (self.longitude, self.latitude) != (0.0, 0.0)
            && others.iter().all(|number| number.abs() < 1e5)
    }
}
