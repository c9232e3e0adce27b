//! Multibeam soundings in MB-System's format 71, which its `.fbt` files are in.

mod decode;
mod ping;

use futures::{
    Stream, StreamExt, TryStreamExt,
    stream::{self, LocalBoxStream},
};
use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Extent, File, NumberType, Result, fail};
use swathe_crs::{Crs, Declared, Direction, Unit};

pub use self::decode::DECODING;
use self::decode::SoundingDecoder;
use crate::{Bytes, Count, Decoder, Detail, Metadata, Piece, Query, Reader};

/// A beam has a flag and three numbers of two bytes.
const BEAM_BYTES: u64 = 7;
const PIECE_BYTES: usize = 700_000;
const SAMPLE_BYTES: u64 = 64 << 10;

/// Multibeam soundings in MB-System's `.fbt` files.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FbtArgs {
    /// Keeps the beams that are flagged as bad.
    pub want_flagged: bool,
    /// Gives less weight to outer beams, and to pings made in a turn. Default: true.
    pub auto_weight: Option<bool>,
    /// Gives each sounding an uncertainty from its depth and its distance across track. Default: true.
    pub auto_uncertainty: Option<bool>,
    /// The change of heading from one ping to the next, in degrees, above which the ship is turning. Default: 2.
    pub rot_threshold: Option<f64>,
    /// What `auto_weight` multiplies a weight by in a turn. Default: 0.2.
    pub kinematic_penalty: Option<f64>,
}

struct Fbt {
    metadata: Metadata,
    decoder: SoundingDecoder,
    sampled: Extent,
}

/// Reads the first pings, since the file has no header.
pub async fn open(file: &dyn File, args: FbtArgs) -> Result<Box<dyn Reader>> {
    let decoder = SoundingDecoder {
        columns: ["x", "y"].map(String::from).into(),
        keeps_flagged: args.want_flagged,
        turn: args.rot_threshold.unwrap_or(2.0),
        weight_in_turns: args.kinematic_penalty.unwrap_or(0.2),
    };
    if decoder.turn < 0.0 || !(0.0..=1.0).contains(&decoder.weight_in_turns) {
        fail!(InvalidArgument, "`rot_threshold` may not be negative, and `kinematic_penalty` is from 0 to 1");
    }
    let head = file.read(0..file.size().min(SAMPLE_BYTES)).await?;
    if ping::record(&head).is_err() {
        fail!(
            Unsupported,
            "it is not in MB-System's format 71; convert it with `mbcopy -F-1/71 -I IN -O out.fbt`"
        );
    }
    let sampled = decoder.decode(None, &head)?.bounds.into();
    let automatic = [("w", args.auto_weight), ("u", args.auto_uncertainty)];
    let automatic =
        automatic.into_iter().filter(|&(_, is_wanted)| is_wanted != Some(false)).map(|(name, _)| name);
    let floats = ["x", "y", "z"].into_iter().chain(automatic).chain(["crosstrack_distance"]);
    let columns = floats.map(|name| (name, NumberType::F64)).chain([("beamflag", NumberType::U8)]);
    let mut declared = Declared { positive: Direction::Up, ..Crs::wgs84().into() };
    declared.heights.unit = Some(Unit::metre());
    let metadata = Metadata {
        format: "MB-System format 71".into(),
        declared,
        count: Count::About(file.size() / BEAM_BYTES),
        columns: columns.map(|(name, number)| (name.to_owned(), number)).collect(),
        ..Metadata::default()
    };
    Ok(Box::new(Fbt { metadata, decoder, sampled }))
}

/// Cuts a file between its records, whose lengths only their headers give.
struct Cutter<S> {
    blocks: S,
    bytes: Vec<u8>,
    /// How many of `bytes` have been given.
    given: usize,
    /// The position in the file of the first of `bytes`.
    position: u64,
    heading: Option<f64>,
}

impl<S: Stream<Item = Result<Vec<u8>>> + Unpin> Cutter<S> {
    async fn next(mut self) -> Result<Option<(Piece, Self)>> {
        let (detail, mut length) = (Detail::new(&self.heading)?, 0);
        while length < PIECE_BYTES {
            let (rest, at) =
                (&self.bytes[self.given + length..], self.position + (self.given + length) as u64);
            let record = ping::record(rest).map_err(|error| error.within(format_args!("byte {at}")))?;
            if let Some(record) = record.filter(|record| record.length <= rest.len()) {
                length += record.length;
                self.heading = record.ping.map(|ping| ping.heading).or(self.heading);
            } else if let Some(block) = self.blocks.try_next().await? {
                self.position += self.given as u64;
                self.bytes.drain(..std::mem::take(&mut self.given));
                self.bytes.extend(block);
            } else if rest.is_empty() {
                break;
            } else {
                fail!(Damaged, "cut short within the record at byte {at}; fetch it again");
            }
        }
        let bytes = Bytes::Ready(self.bytes[self.given..][..length].to_vec());
        self.given += length;
        Ok((length > 0).then_some((Piece { bytes, memory: 14 * length as u64, span: None, detail }, self)))
    }
}

impl Reader for Fbt {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn decoder(&self, columns: &[String]) -> Result<Decoder> {
        Decoder::new(DECODING.kind, &SoundingDecoder { columns: columns.to_vec(), ..self.decoder.clone() })
    }

    fn pieces<'a>(&'a self, file: &'a dyn File, _: &'a Query) -> LocalBoxStream<'a, Result<Piece>> {
        let blocks = file.blocks(0..file.size());
        let cutter = Cutter { blocks, bytes: Vec::new(), given: 0, position: 0, heading: None };
        stream::try_unfold(cutter, Cutter::next).boxed_local()
    }

    fn reads_everything(&self, _: &Query) -> bool {
        true
    }

    fn sampled_extent(&self) -> Option<Extent> {
        Some(self.sampled).filter(|extent| !extent.is_empty())
    }
}
