//! Resolves paths, URLs, STAC items and searches into rasters.

use futures::{StreamExt, stream};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use swathe_core::{Arguments, ErrorCode, Extent, Host, Result, Spelling, Task, fail, is_url, ordered};
use swathe_formats::features::decode_text;
use swathe_job::{notes::Notes, options, secrets::shown};
use swathe_remote::Remote;
use swathe_sources::{input::LOOKUPS, reach::referred, registry::Readers, stac};

use crate::{item::source_from_item, source::ZonalSource};

const MAX_ITEM_BYTES: u64 = 256 << 20;
const MAX_FOUND: usize = 100_000;

/// The options that say which rasters to measure. Exactly one must be given.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WantedRasters {
    url: Option<Value>,
    sources: Option<Vec<Value>>,
    search: Option<Arguments>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct SearchOptions {
    url: String,
    collections: Option<Spelling>,
    ids: Option<Spelling>,
    datetime: Option<Spelling>,
    /// West, south, east and north.
    bbox: Option<[f64; 4]>,
    query: Arguments,
    filter: Option<Value>,
    limit: Option<usize>,
}

impl WantedRasters {
    /// The paths and URLs that the user named, which may be sent the user's headers.
    pub fn named(&self) -> impl Iterator<Item = &str> {
        let listed =
            self.url.iter().chain(self.sources.iter().flatten()).filter(|source| source["stac"].is_null());
        let listed = listed.filter_map(|source| source.as_str().or(source["url"].as_str()));
        let searched = self.search.as_ref().and_then(|search| search.get("url")?.as_str());
        listed.chain(searched)
    }

    pub fn check(&self) -> Result<()> {
        if [self.url.is_some(), self.sources.is_some(), self.search.is_some()]
            .iter()
            .filter(|&&is| is)
            .count()
            != 1
        {
            fail!(InvalidArgument, "give exactly one of `url`, `sources` and `search`");
        }
        if self.named().any(|url| url.trim().is_empty()) {
            fail!(InvalidArgument, "a source's URL is blank");
        }
        Ok(())
    }

    pub fn is_search(&self) -> bool {
        self.search.is_some()
    }

    /// Finds the rasters. A search with no box of its own is limited to `around`.
    pub async fn resolve<H: Host>(
        self,
        host: &Remote<'_, H>,
        asset: Option<&str>,
        around: Option<Extent>,
        notes: &mut Notes,
    ) -> Result<Vec<ZonalSource>> {
        if let Some(search) = &self.search {
            return options::parse::<SearchOptions>("search parameter", search)?
                .drain(host, asset, around, notes)
                .await;
        }
        let (readers, given) = (&Readers::new(host), self.url.into_iter());
        let resolve = |source| Task { bytes: 0, future: resolve_one(host, readers, source, asset) };
        let tasks = given.chain(self.sources.into_iter().flatten()).map(resolve);
        let (mut resolved, mut sources) = (ordered(stream::iter(tasks), LOOKUPS), Vec::new());
        while let Some(more) = resolved.next().await {
            sources.extend(more?);
        }
        Ok(sources)
    }
}

async fn resolve_one(
    host: &impl Host,
    readers: &Readers,
    source: Value,
    asset: Option<&str>,
) -> Result<Vec<ZonalSource>> {
    let path = match source {
        Value::String(path) => path,
        ready if ready.get("url").is_some() && ready.get("assets").is_none() => {
            let ready = serde_json::from_value(ready).map(|source| vec![source]);
            return ready.map_err(|cause| ErrorCode::InvalidArgument.error(format!("not a source: {cause}")));
        }
        item => return Ok(vec![source_from_item(item, None, asset)?]),
    };
    let name = shown(&path).to_lowercase();
    let is_in_api = is_url(&path) && (asset.is_some() || name.contains("/items/"));
    let is_known = readers.by_extension(&name).is_some() || swathe_vectors::is_layer_file(&name);
    if !(name.ends_with("json") || is_in_api && !is_known) {
        return Ok(vec![ZonalSource::at(path)]);
    }
    let read = async {
        let Some(bytes) = host.read_whole(&path, MAX_ITEM_BYTES).await? else {
            fail!(NotFound, "no such file")
        };
        let text = decode_text(&bytes);
        // Plain GeoJSON is a layer to measure.
        if text.contains("\"coordinates\"")
            && !text.contains("\"assets\"")
            && !text.contains("\"stac_version\"")
        {
            return Ok(vec![ZonalSource::at(path.clone())]);
        }
        let mut document: Value = serde_json::from_str(&text)
            .map_err(|cause| ErrorCode::Damaged.error(format!("not a STAC item: {cause}")))?;
        let items = match document.get_mut("features").map(Value::take) {
            Some(Value::Array(items)) => items,
            _ => vec![document],
        };
        let sources = items.into_iter().map(|item| source_from_item(item, Some(&path), asset));
        let sources: Vec<_> = sources.collect::<Result<_>>()?;
        if !is_url(&path)
            && let Some(file) = host.inspect(&path).await?.filter(|file| file.is_given)
        {
            sources.iter().try_for_each(|source| referred(&file, &source.url).map(drop))?;
        }
        Ok(sources)
    };
    read.await.map_err(|error| error.in_file(&shown(&path)))
}

impl SearchOptions {
    async fn drain<H: Host>(
        self,
        host: &Remote<'_, H>,
        asset: Option<&str>,
        around: Option<Extent>,
        notes: &mut Notes,
    ) -> Result<Vec<ZonalSource>> {
        if !is_url(&self.url) {
            fail!(InvalidArgument, "`search` needs the URL of a STAC API");
        }
        let own = self.bbox.map(|[west, south, east, north]| Extent {
            west,
            east: if east < west { east + 360.0 } else { east },
            south,
            north,
        });

        let search = stac::Search {
            url: self.url,
            collections: stac::list(&self.collections),
            ids: stac::list(&self.ids),
            region: own.or(around),
            datetime: self.datetime.map(|text| stac::interval(&text.to_string())).transpose()?,
            query: self.query,
            filter: self.filter,
            limit: self.limit.unwrap_or(MAX_FOUND),
            ..stac::Search::default()
        };
        let (mut items, mut sources) = (stac::search(host, &search).await?, Vec::new());
        while let Some(item) = items.next().await? {
            sources.push(source_from_item(item.json, Some(item.from.as_str()), asset)?);
        }
        let name = shown(&search.url);
        match items.shortfall.take() {
            Some(shortfall) if self.limit.is_some() && items.is_full() => notes.warn(&name, &shortfall),
            Some(shortfall) => return Err(ErrorCode::Io.error(shortfall).in_file(&name)),
            None if sources.is_empty() => notes.warn(&name, "the search found no item"),
            None => {}
        }
        Ok(sources)
    }
}
