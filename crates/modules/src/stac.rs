//! The `stac` module.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use swathe_core::{ErrorCode, Host, Remedy, Result, Spelling, counted, fail, is_url, unknown_name};
use swathe_entries::{context::Context, item::Item, names};
use swathe_job::options::text_of;
use swathe_remote::{PLANETARY_COMPUTER, wanting_token};
use swathe_sources::{
    region::Area,
    stac::{Search, StacItem, interval, list, search},
};

use crate::{
    datums,
    module::DataModule,
    yaml::{UNASKED_RECORDS, check_unasked},
};

const EARTH_SEARCH: &str = "https://earth-search.aws.element84.com/v1";
const DEFAULT_LIMIT: usize = 500;
const MAX_LIMIT: usize = 200_000;
const DEFAULT_ASSETS: [&str; 3] = ["visual", "data", "analytic"];

/// Searches a STAC API, and takes the assets of the items that it finds. Lists are separated by commas.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StacArgs {
    /// The API's landing page, or its `/search`. Default: Earth Search.
    url: Option<String>,
    /// The ids of the collections to search.
    collections: Option<Spelling>,
    /// The ids of the items to take.
    ids: Option<Spelling>,
    /// A year, month, day or instant, or two with `/` between them. `..` is an open end.
    date: Option<Spelling>,
    /// The first year to take. Use it instead of `date`.
    min_year: Option<u16>,
    /// The last year to take. Use it instead of `date`.
    max_year: Option<u16>,
    /// Takes only items with less cloud cover than this, in per cent.
    cloud_cover: Option<f64>,
    /// Conditions for STAC's Query extension, as a mapping or as JSON.
    query: Option<Value>,
    /// A CQL2 filter, as text, a mapping or JSON.
    filter: Option<Value>,
    /// The filter's language. Default: `cql2-text` for text, and `cql2-json` otherwise.
    filter_lang: Option<String>,
    /// The keys of the assets to take, or `all`. Default: the first of `visual`, `data` and `analytic` that exists, or
    /// else all.
    assets: Option<Spelling>,
    /// Takes only assets with one of these roles.
    asset_roles: Option<Spelling>,
    /// Takes only assets of these media types, such as `image/tiff`.
    asset_media_types: Option<Spelling>,
    /// The most items to take. Without it, a search that finds more than 500 is an error.
    limit: Option<usize>,
    /// Whether to sign URLs with tokens from Microsoft's Planetary Computer. `auto` does so when searching its API.
    sign: Sign,
    /// Keeps the whole item in each entry's metadata.
    include_item: bool,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Sign {
    #[default]
    Auto,
    PlanetaryComputer,
    S3,
    None,
}

impl DataModule for StacArgs {
    const NAMES: &'static [&'static str] = &["stac"];
    const FACTS: &'static str = "
crs: Each file states its own
vertical_datum: Known for the collections cop-dem-glo-*, nasadem, alos-dem and 3dep-*
checked_against: The STAC API's specification. No recorded reply is among the tests
probe: { region: -124.06/-124.05/44.62/44.63, args: { collections: cop-dem-glo-90 } }
";

    fn check(&self) -> Result<()> {
        self.search().map(drop)
    }

    fn urls(&self) -> Vec<String> {
        self.url.iter().cloned().collect()
    }

    async fn find<H: Host>(&self, cx: &Context<'_, H>) -> Result<Vec<Item>> {
        let wanted =
            Search { region: cx.region.as_ref().map(Area::in_degrees).transpose()?, ..self.search()? };
        let is_narrowed = wanted.region.is_some() || wanted.datetime.is_some() || wanted.filter.is_some();
        if !is_narrowed && wanted.collections.is_empty() && wanted.ids.is_empty() && wanted.query.is_empty() {
            fail!(InvalidArgument, "it needs a region, `collections`, `ids`, `date` or a filter");
        }
        let (mut found, mut entries) = (search(cx.host, &wanted).await?, Vec::new());
        let (mut offered, mut without_asset) = (BTreeSet::new(), 0);
        let mut count = 0;
        while let Some(item) = found.next().await? {
            count += 1;
            // A lower limit already says how many items the user wants, so only the greatest needs confirming.
            if self.limit == Some(MAX_LIMIT) {
                check_unasked(cx, count, UNASKED_RECORDS, "items")?;
            }
            offered.extend(item.assets().map(|(key, _)| key.clone()));
            let chosen = self.choose(&item);
            without_asset += u64::from(chosen.is_empty());
            for (key, asset) in chosen {
                let name = format!("asset `{key}` of {}", text_of(&item.json["id"]));
                match self.entry(&item, key, asset) {
                    Ok(entry) => entries.push(entry),
                    Err(error) => cx.notes.borrow_mut().skip_or_fail(error.in_file(&name))?,
                }
            }
        }
        if let Some(shortfall) = found.shortfall.as_ref().filter(|_| self.limit.is_none() || !found.is_full())
        {
            let limit = match found.is_full() {
                true => Remedy::module("limit", "take up to that many items").choose("N"),
                false => Remedy::module("limit", "take the items that came").value(count.max(1)),
            };
            fail!(Io, [limit], "{shortfall}");
        }
        let is_unknown = |key: &&String| *key != "all" && !offered.is_empty() && !offered.contains(*key);
        if let Some(key) = list(&self.assets).iter().find(is_unknown) {
            let error = unknown_name("asset", key, offered.iter().map(String::as_str));
            if entries.is_empty() {
                return Err(error);
            }
            cx.warn("stac", &error.message);
        }
        let lacking =
            (without_asset > 0).then(|| format!("{} had no such asset", counted(without_asset, "item")));
        lacking.iter().chain(&found.shortfall).for_each(|warning| cx.warn("stac", warning));
        names::make_distinct(&mut entries);
        if self.sign == Sign::PlanetaryComputer
            || self.sign == Sign::Auto && wanted.url.starts_with(PLANETARY_COMPUTER)
        {
            for entry in &mut entries {
                entry.set("url", cx.host.signed(&wanting_token(entry.url())).await?);
            }
        }
        Ok(entries)
    }
}

impl StacArgs {
    /// The search that the arguments describe, without a region.
    fn search(&self) -> Result<Search> {
        let url = self.url.as_deref().unwrap_or(EARTH_SEARCH);
        if !is_url(url) {
            fail!(InvalidArgument, "`url` must be a URL, such as {EARTH_SEARCH}");
        }
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        if !(1..=MAX_LIMIT).contains(&limit) {
            fail!(InvalidArgument, "`limit` must be from 1 to {MAX_LIMIT}");
        }
        let year = |year: Option<u16>| year.map(|year| year.to_string()).unwrap_or_default();
        let years = self
            .min_year
            .or(self.max_year)
            .map(|_| format!("{}/{}", year(self.min_year), year(self.max_year)));
        if self.date.is_some() && years.is_some() {
            fail!(InvalidArgument, "give `date` or years, not both");
        }
        let date = self.date.as_ref().map(Spelling::to_string).or(years);
        let mut query = match structured("query", &self.query)? {
            None => Default::default(),
            Some(Value::Object(query)) => query,
            Some(_) => fail!(InvalidArgument, "`query` must be a mapping"),
        };
        if let Some(cover) = self.cloud_cover
            && (!(0.0..=100.0).contains(&cover)
                || query.insert("eo:cloud_cover".into(), json!({ "lt": cover })).is_some())
        {
            fail!(InvalidArgument, "`cloud_cover` must be from 0 to 100, and not in `query` too");
        }
        Ok(Search {
            url: url.to_owned(),
            collections: list(&self.collections),
            ids: list(&self.ids),
            region: None,
            datetime: date.as_deref().map(interval).transpose()?,
            query,
            filter: structured("filter", &self.filter)?,
            filter_lang: self.filter_lang.clone(),
            limit,
        })
    }

    fn choose<'a>(&self, item: &'a StacItem) -> Vec<(&'a String, &'a Value)> {
        let [mut keys, roles, types] = [&self.assets, &self.asset_roles, &self.asset_media_types].map(list);
        if keys.is_empty() && roles.is_empty() && types.is_empty() {
            keys.extend(
                DEFAULT_ASSETS.into_iter().find(|key| item.json["assets"][key].is_object()).map(String::from),
            );
        }
        let is_chosen = |(key, asset): &(&String, &Value)| {
            let has_role = |role: &String| {
                asset["roles"].as_array().is_some_and(|own| own.iter().any(|own| own == role))
            };
            (keys.is_empty() || keys.iter().any(|wanted| wanted == "all" || wanted == *key))
                && (roles.is_empty() || roles.iter().any(has_role))
                && (types.is_empty()
                    || types.iter().any(|wanted| wanted.eq_ignore_ascii_case(media_type(asset))))
        };
        item.assets().filter(is_chosen).collect()
    }

    fn entry(&self, item: &StacItem, key: &str, asset: &Value) -> Result<Item> {
        let (url, json) = (item.href(asset)?, &item.json);
        let time = json["properties"]["datetime"].as_str();
        let day =
            time.and_then(|time| time.get(..10)).map_or("nodate".to_owned(), |day| day.replace('-', ""));
        let parts = [json["collection"].as_str().unwrap_or(""), &day, &text_of(&json["id"]), key].map(safe);
        let own_name = names::name_of(&url);
        let name = parts.join("_") + &extension(&own_name, media_type(asset));
        let mut entry = Item::remote(&url, &name);
        entry.set("data_type", names::data_type_of(if own_name.contains('.') { &own_name } else { &name }));
        let metadata = json!({
            "stac_id": json["id"],
            "stac_collection": json["collection"],
            "stac_asset": key,
            "stac_datetime": time,
            "stac_bbox": json["bbox"],
            "stac_media_type": asset["type"],
            "stac_roles": asset["roles"],
            "stac_properties": json["properties"],
        });
        let datum = json!(json["collection"].as_str().and_then(datums::of_collection));
        let known = [
            ("remote_size", &asset["file:size"]),
            ("geometry", &json["geometry"]),
            ("metadata", &metadata),
            (datums::FIELD, &datum),
        ];
        known
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .for_each(|(key, value)| entry.set(key, value.clone()));
        if self.include_item {
            entry.set_within("metadata", "stac_item", json.clone());
        }
        Ok(entry)
    }
}

/// An argument that may be a mapping or JSON text. Text is parsed as JSON if it begins with a brace.
fn structured(name: &str, given: &Option<Value>) -> Result<Option<Value>> {
    match given {
        Some(Value::String(text)) if text.trim_start().starts_with('{') => serde_json::from_str(text)
            .map_err(|cause| ErrorCode::InvalidArgument.error(format!("`{name}` is not JSON: {cause}"))),
        other => Ok(other.clone()),
    }
}

fn media_type(asset: &Value) -> &str {
    asset["type"].as_str().and_then(|kind| kind.split(';').next()).unwrap_or_default().trim()
}

/// Makes text safe as part of a file's name, in the way that Fetchez does.
fn safe(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c));
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    match joined.trim_matches(['.', '_']) {
        "" => "unknown".to_owned(),
        part => part[..part.len().min(150)].to_owned(),
    }
}

fn extension(name: &str, media_type: &str) -> String {
    let double =
        [".copc.laz", ".tar.gz", ".xyz.gz", ".csv.gz"].into_iter().find(|ending| name.ends_with(ending));
    let of_type = match media_type {
        "image/tiff" | "image/geotiff" => ".tif",
        "application/vnd.laszip+copc" => ".copc.laz",
        "application/x-netcdf" | "application/netcdf" => ".nc",
        "application/geo+json" => ".geojson",
        "application/json" => ".json",
        _ => "",
    };
    let own = name.rsplit_once('.').map(|(_, ending)| format!(".{}", safe(ending)));
    double.map(String::from).or(own).unwrap_or_else(|| of_type.to_owned())
}
