//! A LAS or LAZ file as the pipeline sees it.

use futures::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{File, Result, apart};

use super::{LasFile, plan::Plan};
use crate::{Count, Decoder, Metadata, Piece, Query, Reader};

/// LAS 1.0 to 1.4 and LAZ.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LasArgs {
    /// Reads the whole points that remain in a damaged file, and reports the loss.
    pub recover: bool,
}

struct LasReader {
    file: LasFile,
    metadata: Metadata,
}

/// Reads the metadata, and checks that the file holds the points that it claims.
pub async fn open(bytes: &dyn File, args: LasArgs) -> Result<Box<dyn Reader>> {
    let file = LasFile::open(bytes, args.recover).await?;
    // The plan is made again when the file's turn comes: thousands of chunk tables would add up.
    let plan = file.plan(bytes).await?;
    let mut metadata = file.metadata();
    metadata.warnings.extend(plan.warning);
    Ok(Box::new(LasReader { file, metadata }))
}

impl LasFile {
    /// What its header and records say.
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
                None => apart(self.file.plan(file)).await?,
            };
            Ok(plan.next(file).await?.map(|piece| (piece, Some(plan))))
        };
        stream::try_unfold(None, move |plan| async move { next(plan).await }).boxed_local()
    }

    fn las(&self) -> Option<&LasFile> {
        Some(&self.file)
    }
}
