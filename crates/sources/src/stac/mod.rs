//! Searching a STAC API for items, and finding where their assets are.

mod interval;
mod item;
mod pages;

use serde_json::{Value, json};
use swathe_core::{Arguments, Extent, Host, Result, Spelling, fail};
use swathe_job::{options::text_of, secrets::shown};
use swathe_remote::{Query, Remote};
use url::Url;

use self::pages::Items;
use crate::region::sides;

pub use self::{interval::interval, item::StacItem};

/// The items asked for in each page. Some servers fail on more, and any may send fewer.
const PAGE_ITEMS: usize = 100;

/// A STAC item search. A field that is not set does not narrow it.
#[derive(Default)]
pub struct Search {
    /// The API's landing page, or its `/search`.
    pub url: String,
    pub collections: Vec<String>,
    pub ids: Vec<String>,
    /// The region in longitude and latitude, which may cross the antimeridian.
    pub region: Option<Extent>,
    /// The dates, in the form that [`interval`] gives.
    pub datetime: Option<String>,
    /// Conditions for the Query extension.
    pub query: Arguments,
    /// CQL2, as text or as JSON.
    pub filter: Option<Value>,
    pub filter_lang: Option<String>,
    /// The most items to give.
    pub limit: usize,
}

/// Starts a search. Pages are fetched only as their items are taken.
pub async fn search<'a, H: Host>(remote: &'a Remote<'a, H>, search: &Search) -> Result<Items<'a, H>> {
    let (url, is_post) = search.endpoint(remote).await?;
    // Not every server takes a box whose west is beyond its east.
    let boxes =
        search.region.map_or_else(|| vec![None], |region| sides(region).into_iter().map(Some).collect());
    let first_page = |bbox| {
        let parameters = search.parameters(bbox);
        if is_post {
            return Query { body: Some(Value::Object(parameters).to_string()), ..Query::get(url.clone()) };
        }
        let mut url = url.clone();
        url.query_pairs_mut().extend_pairs(parameters.iter().map(|(name, value)| match value {
            Value::Array(items) => (name, items.iter().map(text_of).collect::<Vec<_>>().join(",")),
            value => (name, text_of(value)),
        }));
        Query::get(url)
    };
    Ok(Items::new(remote, boxes.into_iter().map(first_page).collect(), search.limit))
}

impl Search {
    /// The search endpoint's URL, and whether to POST to it.
    async fn endpoint<H: Host>(&self, remote: &Remote<'_, H>) -> Result<(Url, bool)> {
        let prefers_post = !self.query.is_empty() || self.filter.as_ref().is_some_and(Value::is_object);
        if let Some(url) =
            Url::parse(&self.url).ok().filter(|url| url.path().trim_end_matches('/').ends_with("/search"))
        {
            return Ok((url, prefers_post));
        }
        let reply = remote.ask(&Query::get(&*self.url)).await?;
        let landing = reply.json()?;
        // A server ignores extensions that it lacks, and would then find too much.
        for (extension, is_used) in [("query", !self.query.is_empty()), ("filter", self.filter.is_some())] {
            let has_it = |class: &Value| text_of(class).contains(&format!("#{extension}"));
            if is_used && landing["conformsTo"].as_array().is_some_and(|classes| !classes.iter().any(has_it))
            {
                fail!(Unsupported, "{} does not have STAC's {extension} extension", shown(&self.url));
            }
        }
        let offers: Vec<_> = links(&landing, "search")
            .filter(|link| link["type"].as_str().is_none_or(|kind| kind.contains("json")))
            .filter_map(|link| Some((reply.url.join(link["href"].as_str()?).ok()?, is_post(link))))
            .collect();
        // CQL2's text is meant for a query string, and some servers refuse it in a body.
        let wants_post = !self.filter.as_ref().is_some_and(Value::is_string);
        match offers.iter().find(|(_, is_post)| *is_post == wants_post).or(offers.first()) {
            Some(offer) => Ok(offer.clone()),
            None => Err(reply.is_not("a STAC API's landing page, with a `search` link")),
        }
    }

    fn parameters(&self, bbox: Option<Extent>) -> Arguments {
        let language =
            self.filter.as_ref().map(|filter| if filter.is_object() { "cql2-json" } else { "cql2-text" });
        let all = [
            ("collections", json!(self.collections)),
            ("ids", json!(self.ids)),
            ("bbox", json!(bbox.map(|bbox| [bbox.west, bbox.south, bbox.east, bbox.north]))),
            ("datetime", json!(self.datetime)),
            ("query", json!(self.query)),
            ("filter", json!(self.filter)),
            ("filter-lang", json!(self.filter_lang.as_deref().or(language))),
            ("limit", json!(self.limit.clamp(1, PAGE_ITEMS))),
        ];
        let is_set = |value: &Value| ![json!(null), json!([]), json!({})].contains(value);
        all.into_iter()
            .filter(|(_, value)| is_set(value))
            .map(|(name, value)| (name.to_owned(), value))
            .collect()
    }
}

/// Splits a list at commas only, since ids and media types may contain slashes.
pub fn list(given: &Option<Spelling>) -> Vec<String> {
    given.as_ref().map(|names| names.parted_at(&[','])).unwrap_or_default()
}

fn links<'a>(document: &'a Value, relation: &'a str) -> impl Iterator<Item = &'a Value> {
    document["links"].as_array().into_iter().flatten().filter(move |link| link["rel"] == relation)
}

fn is_post(link: &Value) -> bool {
    link["method"].as_str().is_some_and(|method| method.eq_ignore_ascii_case("POST"))
}
