//! Opens a LAS, LAZ or COPC file, and is the [`Reader`] for the first two.

use futures::{
    StreamExt,
    future::LocalBoxFuture,
    stream::{self, LocalBoxStream},
};
use swathe_core::{ErrorCode, File, Result, deferred, out_of_line};

use crate::{
    Decoder, Decoding, Metadata, Piece, PieceCounts, Query, Reader,
    copc::{CopcInfo, CopcReader},
    las::{LasArgs, LasFile, PieceQueue},
    octree,
};

struct LasReader {
    file: LasFile,
    metadata: Metadata,
}

/// Reads the metadata and, unless the file is COPC, checks that it holds the points that it claims.
pub async fn open(bytes: &dyn File, args: LasArgs) -> Result<Box<dyn Reader>> {
    let file = LasFile::open(bytes, args.recover).await?;
    let mut metadata = file.metadata();
    // A tool that rewrites a COPC as plain LAZ may keep its info record, but not its chunks of varying size.
    if file.has_variable_layered_chunks()
        && let Some(info) = CopcInfo::read(bytes).await?
    {
        let as_copc = async || {
            let reader = CopcReader::open(bytes, file.clone(), &info, &args).await;
            reader.map(|reader| Box::new(reader) as Box<dyn Reader>)
        };
        match deferred(as_copc).await {
            Ok(reader) => return Ok(reader),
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

impl Reader for LasReader {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn decoder(&self, columns: &[String]) -> Result<Decoder> {
        Decoder::new(DECODING.kind, &self.file.decoder(columns)?)
    }

    fn pieces<'a>(&'a self, file: &'a dyn File, _: &'a Query) -> LocalBoxStream<'a, Result<Piece>> {
        let next = async move |plan: Option<PieceQueue>| {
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

    fn piece_counts<'a>(&'a self, file: &'a dyn File) -> LocalBoxFuture<'a, Result<Option<PieceCounts>>> {
        Box::pin(async move {
            // Recovery drops the points that turn out to be damaged.
            if self.file.recover {
                return Ok(None);
            }
            out_of_line(self.file.plan(file)).await?.counts(file).await
        })
    }

    fn reusable_record_bytes(&self) -> Option<u64> {
        let header = &self.file.header;
        self.file
            .has_whole_pointwise_chunks()
            .then(|| header.count.saturating_mul(header.format.record_length() as u64))
    }

    fn las(&self) -> Option<&LasFile> {
        Some(&self.file)
    }
}

/// Decodes the chunks of a LAS or LAZ file.
pub const DECODING: Decoding = Decoding {
    kind: "las",
    decode: |settings, detail, bytes| {
        settings.get::<crate::las::Decoder>()?.decode_or_reuse(&detail.get::<Vec<_>>()?, &bytes)
    },
};
