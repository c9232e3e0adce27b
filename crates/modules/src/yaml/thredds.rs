//! The datasets of a THREDDS server, whole or cut to the region.

use roxmltree::Document;
use serde::Deserialize;
use serde_json::{Value, json};
use swathe_core::{Arguments, Extent, Host, Result, counted, fail, paths::stem, unknown_name};
use swathe_entries::{
    context::Context,
    names::{name_of, short_hash},
};
use url::Url;

use super::{
    crawl::{Crawl, a_few_at_once, page_if_any, web_address},
    entries::Gatherer,
    footprint,
    globs::{fits, patterns},
    iso,
    template::{TemplateScope, plain},
    thredds_catalog::{self, Dataset},
    wcs,
};

const FILE: &str = "HTTPSERVER";
const NCSS: &str = "NETCDFSUBSET";
const WCS: &str = "WCS";

/// The `thredds` protocol. Every key is a template.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thredds {
    /// A catalogue, or one dataset at a service that cuts.
    url: String,
    service: Value,
    /// Parameters of a request that cuts.
    parameters: Value,
    /// Patterns for a dataset's name.
    matching: Value,
    /// Patterns for its name or its ID.
    identified: Value,
    depth: Value,
    max_pages: Value,
    other_servers: Value,
    /// Whether to ask the ISO service for the bounds that a catalogue lacks.
    iso: Value,
    /// `known` leaves out what is known to miss the region, `strict` also what has no bounds, and `none` nothing.
    spatial: Value,
}

/// The keys of [`Thredds`] that apply to each dataset, filled in.
struct Wanted<'a> {
    service: &'static str,
    parameters: Arguments,
    asks_iso: bool,
    /// The region's sides, if they select datasets.
    within: Option<&'a [Extent]>,
    is_strict: bool,
}

impl Thredds {
    pub fn check(&self, scope: &TemplateScope) -> Result<()> {
        self.start(scope)?;
        patterns(scope, &self.matching).and(patterns(scope, &self.identified))?;
        self.wanted(scope, None).map(drop)
    }

    fn start(&self, scope: &TemplateScope) -> Result<Url> {
        web_address(scope, &self.url).map(thredds_catalog::as_xml)
    }

    pub async fn gather<H: Host>(
        &self,
        cx: &Context<'_, H>,
        gatherer: &mut Gatherer<'_>,
        sides: &[Extent],
    ) -> Result<()> {
        let scope = gatherer.scope.clone();
        let url = self.start(&scope)?;
        let wanted = self.wanted(&scope, cx.region.as_ref().map(|_| sides))?;
        if !url.path().ends_with(".xml") {
            if wanted.service == FILE || cx.region.is_none() {
                fail!(
                    InvalidArgument,
                    "`url` is not a catalogue; one dataset needs a region, and the service NCSS or WCS"
                );
            }
            let dataset = Dataset { name: name_of(url.as_str()), ..Dataset::default() };
            return wanted.add(cx, gatherer, &dataset, &url, &Value::Null, sides).await;
        }
        let (matching, identified) = (patterns(&scope, &self.matching)?, patterns(&scope, &self.identified)?);
        let mut crawl = Crawl::new(&scope, &url, &self.depth, &self.max_pages)?;
        crawl.leaves_origin = scope.fill(&self.other_servers)? == true;
        let (mut unserved, mut unlocated) = (0, 0);
        while !gatherer.is_cut_short
            && let Some(pages) = crawl.next(cx).await?
        {
            for (page, depth) in pages {
                let (mut datasets, links) = thredds_catalog::read(&page)?;
                links.iter().for_each(|link| crawl.follow(link, depth));
                datasets.retain(|Dataset { name, id, bounds, outer_bounds, .. }| {
                    (matching.is_empty() || fits(&matching, name))
                        && (identified.is_empty() || fits(&identified, name) || fits(&identified, id))
                        && bounds
                            .or(*outer_bounds)
                            .is_none_or(|bounds| wanted.may_meet(&footprint::of_box(&bounds)))
                });
                let footprints =
                    a_few_at_once(datasets.iter().map(|dataset| wanted.footprint(cx, dataset))).await?;
                for (dataset, geometry) in datasets.iter().zip(footprints) {
                    match dataset.address(wanted.service) {
                        None => unserved += 1,
                        Some(_)
                            if wanted.is_strict && geometry.is_null() && dataset.outer_bounds.is_none() =>
                        {
                            unlocated += 1;
                        }
                        Some(url) => wanted.add(cx, gatherer, dataset, url, &geometry, sides).await?,
                    }
                }
            }
        }
        gatherer.warnings.extend(crawl.warnings());
        for (count, reason) in [(unserved, "without that service"), (unlocated, "with no stated bounds")] {
            gatherer
                .warnings
                .extend((count > 0).then(|| format!("it left out {} {reason}", counted(count, "dataset"))));
        }
        Ok(())
    }

    fn wanted<'a>(&self, scope: &TemplateScope, sides: Option<&'a [Extent]>) -> Result<Wanted<'a>> {
        let choice = |key: &str, template, choices: [&'static str; 3]| match scope.fill(template)? {
            Value::Null => Ok(choices[0]),
            given => {
                let found = choices.into_iter().find(|choice| choice.eq_ignore_ascii_case(&plain(&given)));
                found.ok_or_else(|| unknown_name(key, &plain(&given), choices))
            }
        };
        let spatial = choice("value of `spatial`,", &self.spatial, ["known", "strict", "none"])?;
        let (service, within) =
            (choice("service", &self.service, [FILE, NCSS, WCS])?, sides.filter(|_| spatial != "none"));
        let parameters = scope.fill(&self.parameters)?.as_object().cloned().unwrap_or_default();
        if service == FILE && !parameters.is_empty() {
            fail!(InvalidArgument, "`parameters` need the service NCSS or WCS");
        }
        let asks_iso = within.is_some() && scope.fill(&self.iso)? == true;
        Ok(Wanted {
            service,
            parameters,
            asks_iso,
            within,
            is_strict: within.is_some() && spatial == "strict",
        })
    }
}

impl Wanted<'_> {
    fn may_meet(&self, geometry: &Value) -> bool {
        self.within.is_none_or(|sides| footprint::meets(geometry, sides))
    }

    /// A dataset's own footprint, or null. A footprint that may miss the region is withheld, since it would select.
    async fn footprint<H: Host>(&self, cx: &Context<'_, H>, dataset: &Dataset) -> Result<Value> {
        if let Some(bounds) = &dataset.bounds {
            let is_withheld = self.within.is_none() && cx.region.is_some();
            return Ok(if is_withheld { Value::Null } else { footprint::of_box(bounds) });
        }
        let Some(url) = dataset.address("ISO").filter(|_| self.asks_iso) else { return Ok(Value::Null) };
        let page = page_if_any(cx, url.as_str()).await?.map(|page| page.text).unwrap_or_default();
        Ok(Document::parse(&page).map_or(Value::Null, |record| iso::extent(record.root())))
    }

    /// Adds the dataset's record, or if it is cut, one for each side that it meets.
    async fn add<H: Host>(
        &self,
        cx: &Context<'_, H>,
        gatherer: &mut Gatherer<'_>,
        dataset: &Dataset,
        url: &Url,
        geometry: &Value,
        sides: &[Extent],
    ) -> Result<()> {
        let (file, Dataset { name, id, size, modified, .. }) = (name_of(url.as_str()), dataset);
        let item = |url: &str, file: &str, size: Option<u64>| json!({ "url": url, "file": file, "name": name, "id": id, "size": size, "modified": modified });
        if self.service == FILE {
            return gatherer.add(item(url.as_str(), &file, *size), geometry.clone());
        }
        for side in sides.iter().filter(|side| footprint::meets(geometry, &[**side])) {
            let (usual, ending) = if self.service == WCS {
                let is_named = self.parameters.keys().any(|key| key.eq_ignore_ascii_case("coverage"));
                let coverage =
                    if is_named { String::new() } else { wcs::only_coverage(cx, url.as_str()).await? };
                (wcs::version_1(&coverage, side, "OGC:CRS84", "GeoTIFF_Float"), "tif")
            } else {
                let edges = ["west", "east", "south", "north"]
                    .into_iter()
                    .zip(side.edges().map(|edge| edge.to_string()));
                let others = [("var", "all".to_owned()), ("accept", "netcdf".to_owned())];
                (edges.filter(|_| cx.region.is_some()).chain(others).collect(), "nc")
            };
            let request = wcs::request(url.as_str(), &usual, &self.parameters)?;
            let file = format!("{}_{}.{ending}", stem(&file), short_hash(&request));
            gatherer.add(item(&request, &file, None), geometry.clone())?;
        }
        Ok(())
    }
}
