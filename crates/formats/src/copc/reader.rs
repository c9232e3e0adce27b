//! The [`Reader`] for COPC.

use futures::{
    StreamExt, TryFutureExt,
    future::LocalBoxFuture,
    stream::{self, LocalBoxStream},
};
use swathe_core::{ErrorCode, Extent, File, Remedy, Result, counted, out_of_line};

use super::{
    CopcInfo,
    hierarchy::{Hierarchy, Node},
    info::ByteSpan,
};
use crate::{
    Bytes, Count, Decoded, Decoder, Decoding, Detail, Levels, Metadata, Piece, Query, Reader,
    las::{self, BYTES_PER_POINT, ChunkSpan, LasArgs, LasFile, PIECE_BYTES, PIECE_POINTS},
    octree::{self, Claim, Octree, Walk},
};

/// The most nodes in a piece. Each node is a range to fetch, and a tree may have any number of tiny ones.
const PIECE_NODES: usize = 256;

pub struct CopcReader {
    file: LasFile,
    metadata: Metadata,
    octree: Octree,
    root_page: ByteSpan,
}

impl CopcReader {
    /// Opens the octree. This reads nothing more, unless `recover` needs to check that the hierarchy is intact.
    pub async fn open(bytes: &dyn File, file: LasFile, info: &CopcInfo, args: &LasArgs) -> Result<Self> {
        let (header, mut metadata) = (&file.header, file.metadata());
        let resolution = octree::resolution(args.resolution.as_ref())?;
        let step = [header.scale[0], header.scale[1]];
        if info.root_page.range().end > bytes.size() {
            let cause =
                format!("cut short: the file ends at byte {}, before its hierarchy does", bytes.size());
            let mut error = ErrorCode::Damaged.error(cause);
            error
                .remedies
                .extend((!args.recover).then(|| Remedy::recover("read the whole points that are there")));
            return Err(error);
        }
        if args.recover {
            let mut all = Octree::new(info.extent(), info.spacing, step, None)?;
            Hierarchy::new(bytes, header).nodes(info.root_page, &mut all, &Query::default()).await?;
        }
        let mut octree = Octree::new(info.extent(), info.spacing, step, resolution)?;
        octree.is_trusted = args.trust_octree != Some(false);
        if header.count > 0 {
            metadata.warnings.extend(octree.compare(header.bounds.into()));
        }
        metadata.format = "COPC 1.0".to_owned();
        if resolution.is_some() {
            metadata.count = Count::About(header.count);
        }
        Ok(Self { file, metadata, octree, root_page: info.root_page })
    }

    /// Takes enough nodes for one piece, since several decode faster than one. `None` if none is in the query's part.
    fn next_piece(
        &self,
        left: &mut std::vec::IntoIter<Node>,
        octree: &Octree,
        query: &Query,
    ) -> Result<Option<Piece>> {
        let length = self.file.header.format.record_length() as u64;
        let enough = PIECE_POINTS.min(PIECE_BYTES / length);
        let (mut ranges, mut chunks, mut claims) = (Vec::new(), Vec::<ChunkSpan>::new(), Vec::new());
        let mut total = 0;
        while total < enough
            && chunks.len() < PIECE_NODES
            && let Some(Node { key, points: Some(points), place }) = left.next()
        {
            // The decoder is given the chunks end to end.
            let start = chunks.last().map_or(place.start, |last| last.start + last.bytes);
            chunks.push(ChunkSpan { start, bytes: place.bytes, points });
            claims.push(octree.claim(key, points, query));
            ranges.push(place.range());
            total += points;
        }
        if !claims.iter().any(|claim| octree.is_in_part(claim.key, query)) {
            return Ok(None);
        }
        Ok(Some(Piece {
            bytes: Bytes::Ranges(ranges),
            memory: total * (BYTES_PER_POINT + length),
            span: None,
            detail: Detail::new(&(chunks, claims))?,
        }))
    }
}

impl Reader for CopcReader {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn decoder(&self, columns: &[String]) -> Result<Decoder> {
        Decoder::new(DECODING.kind, &self.file.decoder(columns)?)
    }

    fn reads_everything(&self, query: &Query) -> bool {
        self.octree.gives_all(query)
    }

    fn levels<'a>(
        &'a self,
        file: &'a dyn File,
        query: &'a Query,
        wanted: f64,
    ) -> LocalBoxFuture<'a, Result<Option<Levels>>> {
        Box::pin(async move {
            let (hierarchy, walk) =
                (Hierarchy::new(file, &self.file.header), Walk::new(self.octree, query, self.root_page));
            walk.levels(async |key, place| hierarchy.page(key, place).await, wanted).await.map(Some)
        })
    }

    fn pieces<'a>(&'a self, file: &'a dyn File, query: &'a Query) -> LocalBoxStream<'a, Result<Piece>> {
        let pieces = async move {
            let (hierarchy, mut octree) = (Hierarchy::new(file, &self.file.header), self.octree);
            let nodes = hierarchy.nodes(self.root_page, &mut octree, query).await.map_err(|mut error| {
                if error.code == ErrorCode::Damaged {
                    error = error.with(Remedy::recover("read the file without its hierarchy"));
                }
                error
            });
            let mut left = nodes?.into_iter();
            let next = move || (left.len() > 0).then(|| self.next_piece(&mut left, &octree, query));
            Ok(stream::iter(std::iter::from_fn(next).filter_map(Result::transpose)))
        };
        out_of_line(pieces).try_flatten_stream().boxed_local()
    }

    fn las(&self) -> Option<&LasFile> {
        Some(&self.file)
    }
}

/// Decodes a piece, and checks that each node's points are where the octree has them.
fn decode(decoder: &las::Decoder, detail: &Detail, bytes: &[u8]) -> Result<Decoded> {
    let (chunks, claims): (Vec<ChunkSpan>, Vec<Claim>) = detail.get()?;
    let mut decoded = decoder.decode(&chunks, bytes)?;
    let listed: u64 = claims.iter().map(|claim| claim.points).sum();
    if decoded.chunk.length as u64 != listed {
        let lost = counted(listed - decoded.chunk.length as u64, "point");
        decoded.warnings.push(format!("damaged: lost {lost} in or after node {}", claims[0].key));
        return Ok(decoded);
    }
    let ([x, y], mut start, mut warning) = (decoded.chunk.floats(["x", "y"])?, 0, None);
    for claim in claims {
        let end = start + claim.points as usize;
        warning = warning.or(claim.check(Extent::of(&x[start..end], &y[start..end]))?);
        start = end;
    }
    decoded.warnings.extend(warning);
    Ok(decoded)
}

/// Decodes the nodes of a COPC file.
pub const DECODING: Decoding =
    Decoding { kind: "copc", decode: |settings, detail, bytes| decode(&settings.get()?, detail, &bytes) };
