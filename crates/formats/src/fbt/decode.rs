//! Runs in a worker: turns pings into soundings.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result, fail};

use super::ping::{Ping, Record, record};
use crate::{Decoded, Decoding};

const SEMI_MAJOR_AXIS: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 0.006_694_379_990_141_317;
/// The bit of a beam's flag that marks it as bad. With no other bit, the beam has no sounding at all.
const BAD: u8 = 1;
/// The least that a beam's slant may count for, before the fourth root is taken.
const LEAST_FOR_SLANT: f64 = 0.4;
/// The uncertainty for each metre of depth, and for each metre across track.
const UNCERTAINTIES: [f64; 2] = [0.01, 0.05];

/// Decodes whole records. A piece's detail is the heading of the ping before it.
pub const DECODING: Decoding = Decoding {
    kind: "fbt",
    decode: |settings, detail, bytes| settings.get::<SoundingDecoder>()?.decode(detail.get()?, &bytes),
};

#[derive(Clone, Serialize, Deserialize)]
pub struct SoundingDecoder {
    pub columns: Vec<String>,
    pub keeps_flagged: bool,
    /// The change of heading from one ping to the next, in degrees, above which the ship is turning.
    pub turn: f64,
    pub weight_in_turns: f64,
}

#[derive(Default)]
struct Soundings {
    x: Vec<f64>,
    y: Vec<f64>,
    z: Vec<f64>,
    across: Vec<f64>,
    /// The weight of each sounding's ping.
    w: Vec<f64>,
    flags: Vec<u8>,
}

impl SoundingDecoder {
    pub fn decode(&self, mut heading: Option<f64>, mut bytes: &[u8]) -> Result<Decoded> {
        let (mut all, mut nodata) = (Soundings::default(), 0);
        while let Some(Record { length, ping }) = record(bytes)? {
            let Some(own) = bytes.split_off(..length) else { break };
            let Some(ping) = ping else { continue };
            let change = heading.replace(ping.heading).map_or(0.0, |before| (ping.heading - before).abs());
            if ping.is_placed() {
                self.place(&ping, &own[ping.header_bytes..], &mut all);
                let is_turning = change.min(360.0 - change) > self.turn;
                all.w.resize(all.z.len(), if is_turning { self.weight_in_turns } else { 1.0 });
            } else {
                nodata +=
                    own[ping.header_bytes..][..ping.beams].iter().filter(|&&flag| self.keeps(flag)).count();
            }
        }
        Ok(Decoded { nodata: nodata as u64, ..self.chunk(all)?.into() })
    }

    fn keeps(&self, flag: u8) -> bool {
        flag & BAD == 0 || self.keeps_flagged && flag != BAD
    }

    fn place(&self, ping: &Ping, beams: &[u8], all: &mut Soundings) {
        let (flags, numbers) = beams.split_at(ping.beams);
        let [depths, across, along] = [0, 1, 2].map(|list| &numbers.as_chunks().0[list * ping.beams..]);
        let (sin, cos) = libm::sincos(ping.heading.to_radians());
        let [by_east, by_north] = degrees_per_metre(ping.latitude);
        let number = |pair: [u8; 2]| f64::from(i16::from_be_bytes(pair));
        for (beam, &flag) in flags.iter().enumerate().filter(|&(_, &flag)| self.keeps(flag)) {
            let [across, along] = [across, along].map(|list| number(list[beam]) * ping.distance_scale);
            let x = ping.longitude + (along * sin + across * cos) * by_east;
            all.x.push(if x.abs() > 180.0 { x - 360_f64.copysign(x) } else { x });
            all.y.push(ping.latitude + (along * cos - across * sin) * by_north);
            all.z.push(0.0 - (number(depths[beam]) * ping.depth_scale + ping.sonar_depth));
            all.across.push(across);
            all.flags.push(flag);
        }
    }

    fn chunk(&self, Soundings { mut x, mut y, z, across, w, mut flags }: Soundings) -> Result<Chunk> {
        let (pairs, mut columns) = (|| z.iter().copied().zip(across.iter().copied()), Vec::new());
        for name in &self.columns {
            let values = match name.as_str() {
                "x" => std::mem::take(&mut x),
                "y" => std::mem::take(&mut y),
                "z" => z.clone(),
                "w" => pairs().zip(&w).map(|((z, across), w)| w * slant_weight(z, across)).collect(),
                "u" => pairs().map(|(z, across)| uncertainty(z, across)).collect(),
                "crosstrack_distance" => across.clone(),
                "beamflag" => {
                    columns.push((name.clone(), std::mem::take(&mut flags).into()));
                    continue;
                }
                _ => fail!(Internal, "soundings have no column `{name}`"),
            };
            columns.push((name.clone(), values.into()));
        }
        Ok(Chunk { length: z.len(), columns })
    }
}

/// The fourth root of the squared cosine of the beam's angle from the vertical.
fn slant_weight(z: f64, across: f64) -> f64 {
    if across == 0.0 { 1.0 } else { (z * z / (z * z + across * across)).max(LEAST_FOR_SLANT).sqrt().sqrt() }
}

fn uncertainty(z: f64, across: f64) -> f64 {
    let [by_depth, by_distance] = [z * UNCERTAINTIES[0], across * UNCERTAINTIES[1]];
    (by_depth * by_depth + by_distance * by_distance).sqrt()
}

/// Eastward and northward, on WGS 84.
fn degrees_per_metre(latitude: f64) -> [f64; 2] {
    let (sin, cos) = libm::sincos(latitude.to_radians());
    let squeeze = 1.0 - ECCENTRICITY_SQUARED * sin * sin;
    let normal = SEMI_MAJOR_AXIS / squeeze.sqrt();
    [normal * cos, normal * (1.0 - ECCENTRICITY_SQUARED) / squeeze].map(|radius| radius.recip().to_degrees())
}
