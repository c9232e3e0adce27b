//! One way in which a module finds files: a protocol that gives records, and the entries to make of each.

use serde::Deserialize;
use serde_json::Value;
use swathe_core::{Arguments, Extent, Grouped, Host, Remedy, Result, counted, deferred, fail};
use swathe_entries::{context::Context, item::Item};
use swathe_sources::region::sides;

use super::{
    arcgis::ArcGis,
    cmr::Cmr,
    entries::{EntryTemplate, Gatherer},
    footprint,
    index::VectorIndex,
    iso,
    paged::Paged,
    template::{TemplateScope, members},
    thredds::Thredds,
    tiles::TileScheme,
    wcs::Wcs,
    web_folder::WebFolder,
    wfs::Wfs,
};

/// One item of a module's `sources`. With no protocol, the region itself is the only record.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RecordSource {
    when: Arguments,
    unless: Arguments,
    /// Patterns that a record must fit, and must not.
    pub like: Arguments,
    pub unlike: Arguments,
    /// An argument that is a list. The source is asked once for each of its members.
    each: Option<String>,
    /// By how much to widen the region, in per cent of its mean side.
    buffer: f64,
    /// The west, east, south and north of all that the provider has. The region is cut to it.
    covers: Option<[f64; 4]>,
    /// The template of the most records to make entries of.
    pub limit: Value,
    /// The records themselves, for a publication that does not change.
    records: Option<Vec<Value>>,
    wfs: Option<Wfs>,
    wcs: Option<Wcs>,
    thredds: Option<Thredds>,
    cmr: Option<Cmr>,
    crawl: Option<WebFolder>,
    tiles: Option<TileScheme>,
    json: Option<Paged>,
    arcgis: Option<ArcGis>,
    /// The URL of an ISO 19115 catalogue.
    iso19115: Option<String>,
    index: Option<VectorIndex>,
    /// The template of a record's date, which must begin with the year.
    pub date: Option<String>,
    pub entries: Vec<EntryTemplate>,
}

impl RecordSource {
    pub fn is_dated(&self) -> bool {
        self.date.is_some()
    }

    pub fn check(&self) -> Result<()> {
        let protocols = [
            ("records", self.records.is_some()),
            ("wfs", self.wfs.is_some()),
            ("wcs", self.wcs.is_some()),
            ("thredds", self.thredds.is_some()),
            ("cmr", self.cmr.is_some()),
            ("crawl", self.crawl.is_some()),
            ("tiles", self.tiles.is_some()),
            ("json", self.json.is_some()),
            ("arcgis", self.arcgis.is_some()),
            ("iso19115", self.iso19115.is_some()),
            ("index", self.index.is_some()),
        ];
        let mut used = protocols.into_iter().filter(|(_, is_used)| *is_used);
        if let (Some((first, _)), Some((second, _))) = (used.next(), used.next()) {
            fail!(InvalidArgument, "a source may have one protocol, and this has `{first}` and `{second}`");
        }
        if self.entries.is_empty() || !self.entries.iter().all(EntryTemplate::has_address) {
            fail!(
                InvalidArgument,
                "a source needs `entries`, each with `url`, or else `listing` and `matching`"
            );
        }
        if !(0.0..=100.0).contains(&self.buffer) {
            fail!(InvalidArgument, "`buffer` must be from 0 to 100");
        }
        Ok(())
    }

    /// Finds the faults in the user's arguments that only a protocol can tell, before any request.
    pub fn check_arguments(&self, scope: &TemplateScope) -> Result<()> {
        if self.thredds.is_none() && self.crawl.is_none() || self.each.is_some() {
            return Ok(());
        }
        if scope.allows(&self.when, &self.unless)? {
            self.thredds.iter().try_for_each(|thredds| thredds.check(scope))?;
            self.crawl.iter().try_for_each(|folder| folder.check(scope))?;
        }
        Ok(())
    }

    /// Finds the entries. `module` is the module's name, for warnings.
    pub async fn find<H: Host>(
        &self,
        cx: &Context<'_, H>,
        module: &str,
        scope: &TemplateScope,
        region: Option<Extent>,
    ) -> Result<Vec<Item>> {
        if !scope.allows(&self.when, &self.unless)? {
            return Ok(Vec::new());
        }
        let sides = self.sides(region.unwrap_or(Extent::WORLD));
        if sides.is_empty() {
            return Ok(Vec::new());
        }
        let mut gatherer = Gatherer::new(self, scope, &sides)?;
        match &self.each {
            None => self.gather(cx, &mut gatherer, &sides).await?,
            Some(name) => {
                for value in members(&scope.evaluate(name)?) {
                    gatherer.scope.set(name, value.clone());
                    self.gather(cx, &mut gatherer, &sides).await?;
                }
            }
        }
        if gatherer.without_url > 0 {
            let cause =
                gatherer.first_empty.map(|name| format!(", for want of `{{{name}}}`")).unwrap_or_default();
            cx.warn(module, &format!("{} gave no URL{cause}", counted(gatherer.without_url, "record")));
        }
        if gatherer.is_cut_short {
            cx.warn(module, "it stopped at the limit that was given, and there are more files");
        }
        gatherer.warnings.iter().for_each(|warning| cx.warn(module, warning));
        gatherer.finish(cx, module).await
    }

    fn sides(&self, region: Extent) -> Vec<Extent> {
        let margin = (region.east - region.west).midpoint(region.north - region.south) * self.buffer / 100.0;
        let widened = |side: Extent| {
            let [west, east, south, north] =
                side.widened(margin, margin).edges().map(|edge| (edge * 1e7).round() / 1e7);
            [west.max(-180.0), east.min(180.0), south.max(-90.0), north.min(90.0)].into()
        };
        let covered = |side: Extent| match self.covers {
            Some(edges) => Some(side.intersection(&edges.into()))
                .filter(|part| part.west < part.east && part.south < part.north),
            None => Some(side),
        };
        sides(region).into_iter().map(widened).filter_map(covered).collect()
    }

    async fn gather<H: Host>(
        &self,
        cx: &Context<'_, H>,
        gatherer: &mut Gatherer<'_>,
        sides: &[Extent],
    ) -> Result<()> {
        if let Some(records) = &self.records {
            return records.iter().try_for_each(|record| gatherer.add(record.clone(), Value::Null));
        }
        if let Some(thredds) = &self.thredds {
            return deferred(|| thredds.gather(cx, gatherer, sides)).await;
        }
        if let Some(folder) = &self.crawl {
            return deferred(|| folder.gather(cx, gatherer)).await;
        }
        if let Some(tiles) = &self.tiles {
            return tiles.gather(cx, gatherer, sides).await;
        }
        if let Some(index) = &self.index {
            return deferred(|| index.gather(cx, gatherer, sides)).await;
        }
        if let Some(url) = &self.iso19115 {
            return iso::gather(cx, gatherer, url).await;
        }
        for side in sides {
            for (name, edge) in ["west", "east", "south", "north"].into_iter().zip(side.edges()) {
                gatherer.scope.set(name, edge);
            }
            match self {
                Self { wfs: Some(layer), .. } => layer.gather(cx, gatherer).await?,
                Self { wcs: Some(coverage), .. } => coverage.gather(gatherer, side)?,
                Self { cmr: Some(search), .. } => search.gather(cx, gatherer).await?,
                Self { json: Some(json), .. } => {
                    json.gather(cx, gatherer, |item| (item, Value::Null)).await?
                }
                Self { arcgis: Some(layer), .. } => layer.gather(cx, gatherer).await?,
                _ => gatherer.add(Value::Null, footprint::of_box(side))?,
            }
        }
        Ok(())
    }
}

/// Refuses a very large search that has no region, unless the user said `yes`. The usual prompt about a large download
/// comes only after the search.
pub fn check_unasked<H: Host>(cx: &Context<'_, H>, count: u64, most: u64, things: &str) -> Result<()> {
    if count > most && cx.region.is_none() && !cx.options.yes {
        fail!(
            InvalidArgument,
            [smaller_region(), Remedy::option("yes", "go ahead")],
            "with no region, it would go through {} {things} or more",
            Grouped(count)
        );
    }
    Ok(())
}

pub fn smaller_region() -> Remedy {
    Remedy::region("take only a part")
}

pub fn required(url: Option<String>) -> Result<String> {
    let Some(url) = url else { fail!(InvalidArgument, "its URL needs an argument that was not given") };
    Ok(url)
}
