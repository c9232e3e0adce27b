//! Chooses the parts of a source that a region needs. Nothing is skipped without evidence.

use futures::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use swathe_core::{Extent, File, Host, Result, deferred, is_url, out_of_line};
use swathe_formats::{Piece, Query};

use super::Sidecar;
use super::record::Identity;
use crate::{preview, source::Source};

/// Only a file with more points than this is skipped on its header. A smaller one is quickly read, and then has a
/// sidecar.
const SKIPPED_ON_HEADER_ABOVE: u64 = 1_000_000;
const REMOTE_SAMPLE: usize = 6;

/// What showed that a whole file is outside the region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    Sidecar,
    Header,
}

pub struct PieceSelection {
    pub query: Query,
    pub outside: Option<Evidence>,
    /// Where the points are, as far as is known without reading them.
    pub extent: Option<Extent>,
    /// The file's identity, if it has no sidecar and will be read in full.
    new_sidecar: Option<Box<Identity>>,
    /// The number of points in the whole file, from its sidecar.
    pub known_count: Option<u64>,
    /// What was reported as lost or skipped when the sidecar was made.
    pub known_losses: Vec<String>,
    /// About how many of the file's points are in the chunks or levels that are needed.
    share_of_known: Option<u64>,
    /// The fraction of the points that a preview keeps.
    pub sampled: Option<f64>,
}

impl PieceSelection {
    /// The sidecar to save once `source` has been read, if this read makes one.
    pub fn new_sidecar<'a, H>(&self, host: &'a H, source: &'a Source) -> Option<Sidecar<'a, H>> {
        self.new_sidecar.as_deref().map(|identity| Sidecar { host, source, identity: identity.clone() })
    }

    /// Chooses what to read. `region` is in the source's coordinates, and `preview` is how many points a preview wants
    /// from it.
    pub async fn new(
        host: &impl Host,
        source: &Source,
        region: Option<Vec<Extent>>,
        columns: Option<Vec<String>>,
        preview: Option<f64>,
    ) -> Result<Self> {
        let mut query = Query { region, columns, part: source.part.get().cloned(), ..Query::default() };
        let is_idle = query.part.as_ref().is_some_and(Vec::is_empty);
        let (mut outside, mut extent) = (is_idle.then_some(Evidence::Sidecar), source.claimed_extent());
        let sampled = |available: f64| preview.map(|wanted| (wanted / available.max(1.0)).min(1.0));
        let levels = match preview {
            Some(wanted) => out_of_line(source.reader.levels(&source.file(host), &query, wanted)).await?,
            None => None,
        };
        query.depth = levels.map(|levels| levels.depth);
        let claimed = levels.map_or_else(|| preview::claimed_within(source, &query), |levels| levels.within);
        // A reader that can skip to a region by itself has no use for a sidecar.
        let samples = source.surface.get().map(|surface| surface.cells());
        if is_idle || levels.is_some() || samples.is_some() || !source.reader.reads_everything(&query) {
            let share_of_known = levels.map(|levels| levels.points).or(samples);
            return Ok(Self {
                query,
                outside,
                extent,
                new_sidecar: None,
                known_count: None,
                known_losses: Vec::new(),
                share_of_known,
                sampled: sampled(claimed),
            });
        }
        let sidecar = Sidecar::of(host, source).await?;
        let known = match &sidecar {
            Some(sidecar) => sidecar.load(query.is_bounded()).await,
            None => None,
        };
        if let Some((contents, _)) = known.as_ref().filter(|_| query.is_bounded()) {
            extent = contents.bounds.map(Extent::from);
            let needed = contents.chunks.iter().filter(|(_, edges)| is_needed(&query, &Extent::from(*edges)));
            let spans: Vec<_> = needed.map(|(span, _)| *span).collect();
            let is_divided = !contents.chunks.is_empty();
            if extent.is_some_and(|extent| !is_needed(&query, &extent)) || is_divided && spans.is_empty() {
                outside = Some(Evidence::Sidecar);
            }
            query.spans = (spans.len() < contents.chunks.len()).then_some(spans);
        } else if header_rules_out(host, source, &query).await? {
            outside = Some(Evidence::Header);
        }
        let new_sidecar = sidecar
            .filter(|_| known.is_none() && outside.is_none())
            .map(|sidecar| Box::new(sidecar.identity));
        let available = known.as_ref().map_or(claimed, |(contents, _)| contents.count_within(&query));
        let known_count = known.as_ref().map(|(contents, _)| contents.numpts);
        let known_losses =
            known.as_ref().and_then(|(contents, _)| contents.losses.clone()).unwrap_or_default();
        let share_of_known = known.map(|(contents, _)| match &query.spans {
            Some(spans) => contents.numpts / contents.chunks.len() as u64 * spans.len() as u64,
            None => contents.numpts,
        });
        Ok(Self {
            query,
            outside,
            extent,
            new_sidecar,
            known_count,
            known_losses,
            share_of_known,
            sampled: sampled(available),
        })
    }

    /// Those of the source's pieces that are needed.
    pub fn pieces<'a>(&'a self, source: &'a Source, file: &'a dyn File) -> LocalBoxStream<'a, Result<Piece>> {
        if self.outside.is_some() {
            return stream::empty().boxed_local();
        }
        let is_needed = |piece: &Result<Piece>| {
            std::future::ready(piece.iter().all(|piece| self.query.needs(piece.span)))
        };
        let pieces = source.reader.pieces(file, &self.query).filter(is_needed).boxed_local();
        if self.sampled.is_some() && self.query.depth.is_none() { preview::scatter(pieces) } else { pieces }
    }

    /// About how many points will be read.
    pub fn expected(&self, source: &Source) -> u64 {
        if self.outside.is_some() { 0 } else { self.share_of_known.unwrap_or(source.metadata().count.get()) }
    }

    /// Whether every point will be read.
    pub fn is_full(&self, source: &Source) -> bool {
        self.outside.is_none() && self.query.spans.is_none() && source.reader.reads_everything(&self.query)
    }
}

fn is_needed(query: &Query, extent: &Extent) -> bool {
    query.meets(extent) && query.meets_part(extent)
}

async fn header_rules_out(host: &impl Host, source: &Source, query: &Query) -> Result<bool> {
    let is_outside = source.reader.las().is_some_and(|las| !is_needed(query, &las.claimed_extent()));
    Ok(is_outside && header_is_evidence(host, source).await?)
}

/// Whether the source is a large LAS or LAZ, and a sample of its points lies within its header's bounds.
pub async fn header_is_evidence(host: &impl Host, source: &Source) -> Result<bool> {
    let Some(las) = source.reader.las().filter(|las| las.header.count > SKIPPED_ON_HEADER_ABOVE) else {
        return Ok(false);
    };
    let most = if is_url(&source.entry.location) { REMOTE_SAMPLE } else { usize::MAX };
    deferred(async || las.sample_fits_bounds(&source.file(host), most).await).await
}
