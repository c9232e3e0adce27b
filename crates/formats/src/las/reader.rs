//! A LAS or LAZ file as the pipeline sees it.

use futures::{
    FutureExt, StreamExt,
    stream::{self, LocalBoxStream},
};
use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{ErrorCode, File, Grouped, Result, Spelling, fail, out_of_line};
use swathe_laz::{Chunking, Compression};

use super::{ChunkSpan, LasFile, plan::Plan};
use crate::{
    Bytes, Count, Decoded, Decoder, Metadata, Piece, Query, Reader,
    copc::{CopcReader, Info},
    octree,
};

/// LAS 1.0 to 1.5, LAZ and COPC.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LasArgs {
    /// Reads the intact points of a damaged file, and reports how many were lost.
    pub recover: bool,
    /// COPC: reads only as many levels of the octree as give this point spacing, in the unit of x and y. Default: all
    /// levels.
    pub resolution: Option<Spelling>,
    /// COPC: set `false` to read every node, even outside the region. Use it if points lie outside the nodes that list
    /// them.
    pub trust_octree: Option<bool>,
}

struct LasReader {
    file: LasFile,
    metadata: Metadata,
}

/// Reads the metadata and, unless the file is COPC, checks that it holds the points that it claims.
pub async fn open(bytes: &dyn File, args: LasArgs) -> Result<Box<dyn Reader>> {
    let file = LasFile::open(bytes, args.recover).await?;
    let mut metadata = file.metadata();
    // A tool that rewrites a COPC as plain LAZ may keep its info record, but not its chunks of varying size.
    let has_nodes =
        |compression: &Compression| compression.is_layered() && compression.chunking() == Chunking::Variable;
    if file.compression.as_ref().is_some_and(has_nodes)
        && let Some(info) = Info::read(bytes).await?
    {
        match CopcReader::open(bytes, file.clone(), &info, &args).await {
            Ok(reader) => return Ok(Box::new(reader)),
            Err(error) if args.recover && error.code == ErrorCode::Damaged => {
                metadata.warnings.push(format!("{}; the file is read as plain LAZ", error.message));
            }
            Err(error) => return Err(error),
        }
    }
    if octree::resolution(args.resolution.as_ref())?.is_some() {
        metadata.warnings.push("`resolution` needs an octree, so every point is read".to_owned());
    }
    // The pieces are found again when the file's turn comes, since keeping thousands of chunk tables would take too
    // much memory.
    let plan = file.plan(bytes).await?;
    metadata.warnings.extend(plan.warning);
    Ok(Box::new(LasReader { file, metadata }))
}

/// Decodes a whole file that is in memory, unless its records would take more than `limit` bytes.
pub fn decode_whole(bytes: Vec<u8>, columns: &[String], recover: bool, limit: u64) -> Result<Decoded> {
    let decoding = async {
        let file = LasFile::open(&bytes, recover).await?;
        let decoder = file.decoder(columns)?;
        let mut plan = file.plan(&bytes).await?;
        let (mut chunks, mut data) = (Vec::<ChunkSpan>::new(), Vec::new());
        let (most, mut points) = (limit / file.header.format.record_length() as u64, 0);
        while let Some(piece) = plan.next(&bytes).await? {
            let more: Vec<ChunkSpan> = piece.detail.get()?;
            points += more.iter().map(|chunk| chunk.points).sum::<u64>();
            if points > most || data.len() as u64 > limit {
                fail!(TooLarge, "it holds more than the limit of {} points", Grouped(most));
            }
            chunks.extend(more);
            match piece.bytes {
                Bytes::Ready(records) => data.extend(records),
                Bytes::Ranges(ranges) if chunks.is_empty() => {
                    data.extend(<dyn File>::gather(&bytes, &ranges).await?)
                }
                _ => {}
            }
        }
        let data = chunks.first().map_or(&data[..], |first| &bytes[first.start as usize..]);
        Ok(Decoded { warnings: plan.warning.into_iter().collect(), ..decoder.decode(&chunks, data)? })
    };
    decoding.now_or_never().unwrap_or_else(|| fail!(Internal, "a read from memory had to wait"))
}

impl LasFile {
    /// The metadata from the file's header and records.
    pub fn metadata(&self) -> Metadata {
        let ([major, minor], compressed) = (self.header.version, self.header.compressed);
        Metadata {
            format: format!("{} {major}.{minor}", if compressed { "LAZ" } else { "LAS" }),
            declared: self.declared.clone(),
            count: Count::Stated(self.header.count),
            bounds: Some(self.header.bounds),
            columns: self
                .columns
                .iter()
                .map(|column| (column.name.clone(), column.origin.number()))
                .collect(),
            warnings: self.warnings.clone(),
        }
    }
}

impl Reader for LasReader {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn decoder(&self, columns: &[String]) -> Result<Decoder> {
        self.file.decoder(columns).map(Decoder::Las)
    }

    fn pieces<'a>(&'a self, file: &'a dyn File, _: &'a Query) -> LocalBoxStream<'a, Result<Piece>> {
        let next = async move |plan: Option<Plan>| {
            let mut plan = match plan {
                Some(plan) => plan,
                None => out_of_line(self.file.plan(file)).await?,
            };
            Ok(plan.next(file).await?.map(|piece| (piece, Some(plan))))
        };
        stream::try_unfold(None, move |plan| async move { next(plan).await }).boxed_local()
    }

    fn reads_everything(&self, _: &Query) -> bool {
        true
    }

    fn las(&self) -> Option<&LasFile> {
        Some(&self.file)
    }
}
