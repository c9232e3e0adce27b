//! From a source's records to entries, by way of the directory listings that some need.

use std::collections::HashMap;

use futures::{TryStreamExt, stream};
use glob::{MatchOptions, Pattern};
use regex_lite::Regex;
use serde::Deserialize;
use serde_json::Value;
use swathe_core::{ErrorCode, Extent, Grouped, Host, Limits, Result, Task, fail, ordered};

use super::{
    footprint,
    source::{Source, check_unasked},
    template::{Scope, plain},
};
use crate::{
    Arguments,
    modules::names::name_of,
    remote::Query,
    stages::{Context, Item},
};

pub const MAX_RECORDS: u64 = 200_000;
const UNASKED_LISTINGS: u64 = 1_000;
const LISTINGS_AT_ONCE: usize = 4;
const LINK: &str = r#"(?i)<a\s[^>]*?href\s*=\s*["']([^"']+)["']"#;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EntryTemplate {
    when: Arguments,
    unless: Arguments,
    url: Option<String>,
    query: Arguments,
    /// Default: the last part of the URL's path.
    name: Option<String>,
    /// In place of `url`: an HTML page, each of whose links is an entry if its name fits one of `matching`.
    listing: Option<String>,
    matching: Vec<String>,
    /// Names that fit one of these are left out.
    except: Vec<String>,
    /// Of the entries for which this is the same, only the newest is kept.
    edition_of: Option<String>,
    fields: Arguments,
}

impl EntryTemplate {
    pub fn has_address(&self) -> bool {
        self.url.is_some() != self.listing.is_some() && self.listing.is_some() != self.matching.is_empty()
    }
}

pub struct Gatherer<'a> {
    pub scope: Scope,
    pub without_url: u64,
    pub warnings: Vec<String>,
    source: &'a Source,
    sides: &'a [Extent],
    years: Option<[f64; 2]>,
    /// With patterns, the entry's URL is that of a listing.
    found: Vec<(Item, Option<Patterns>)>,
    /// The place in `found` of the newest edition of each.
    editions: HashMap<String, usize>,
}

struct Patterns {
    matching: Vec<Pattern>,
    except: Vec<Pattern>,
}

/// The first and the last, if either is given.
pub fn years(scope: &Scope) -> Result<Option<[f64; 2]>> {
    let year = |name: &str| match scope.0.contains_key(name) {
        true => scope
            .evaluate(&format!("{name}|number"))
            .map(|year| year.as_f64())
            .map_err(|error| error.within(name)),
        false => Ok(None),
    };
    match (year("min_year")?, year("max_year")?) {
        (None, None) => Ok(None),
        (Some(first), Some(last)) if first > last => fail!(InvalidArgument, "`min_year` is after `max_year`"),
        (first, last) => Ok(Some([first.unwrap_or(f64::MIN), last.unwrap_or(f64::MAX)])),
    }
}

impl<'a> Gatherer<'a> {
    pub fn new(source: &'a Source, scope: &Scope, sides: &'a [Extent]) -> Result<Self> {
        let years = years(scope)?.filter(|_| source.is_dated());
        Ok(Self {
            scope: scope.clone(),
            without_url: 0,
            warnings: Vec::new(),
            source,
            sides,
            years,
            found: Vec::new(),
            editions: HashMap::new(),
        })
    }

    /// Takes a record, which templates know as `item`, and its footprint in GeoJSON or null.
    pub fn add(&mut self, item: Value, geometry: Value) -> Result<()> {
        self.scope.set("item", item);
        let date = self.source.date.as_ref().map(|date| self.scope.text(date)).transpose()?.flatten();
        let year = date.as_ref().and_then(|date| date.get(..4)?.parse::<f64>().ok());
        if self.years.is_some_and(|[first, last]| !year.is_some_and(|year| (first..=last).contains(&year))) {
            return Ok(());
        }
        let mut lacks_url = false;
        for template in &self.source.entries {
            if !self.scope.allows(&template.when, &template.unless)? {
                continue;
            }
            let Some(mut entry) = self.entry(template, &geometry)? else {
                lacks_url = true;
                continue;
            };
            date.iter().for_each(|date| entry.set("date", &**date));
            if entry.fields.get("geometry").is_none_or(|geometry| footprint::meets(geometry, self.sides)) {
                let patterns = template.listing.as_ref().map(|_| self.patterns(template)).transpose()?;
                let work =
                    template.edition_of.as_ref().map(|work| self.scope.text(work)).transpose()?.flatten();
                let end = self.found.len();
                let place = work.map_or(end, |work| *self.editions.entry(work).or_insert(end));
                match self.found.get_mut(place) {
                    Some(held) if recency(&held.0) < recency(&entry) => *held = (entry, patterns),
                    Some(_) => {}
                    None => self.found.push((entry, patterns)),
                }
            }
        }
        self.without_url += u64::from(lacks_url);
        if self.found.len() as u64 > MAX_RECORDS {
            fail!(TooLarge, "it finds more than {} files; give a smaller region", Grouped(MAX_RECORDS));
        }
        Ok(())
    }

    fn entry(&self, template: &EntryTemplate, geometry: &Value) -> Result<Option<Item>> {
        let address = template.url.as_deref().or(template.listing.as_deref()).unwrap_or_default();
        let url = self.scope.url(address, &template.query)?;
        let Some(url) = url.filter(|url| !url.is_empty()) else { return Ok(None) };
        let name = template.name.as_ref().map(|name| self.scope.text(name)).transpose()?.flatten();
        let mut entry = Item::remote(&url, &name.unwrap_or_else(|| name_of(&url)));
        entry.fields.extend(self.scope.fill_members(&template.fields)?);
        let bounds = entry.fields.get("bounds").and_then(|bounds| <[f64; 4]>::deserialize(bounds).ok());
        let geometry = bounds.map_or_else(|| geometry.clone(), |bounds| footprint::of_box(&bounds.into()));
        if !geometry.is_null() {
            entry.fields.entry("geometry").or_insert(geometry);
        }
        if let Some(size) =
            entry.fields.shift_remove("remote_size").and_then(|size| plain(&size).parse::<u64>().ok())
        {
            entry.set("remote_size", size);
        }
        Ok(Some(entry))
    }

    fn patterns(&self, template: &EntryTemplate) -> Result<Patterns> {
        let pattern = |text: &String| {
            let text = self.scope.text(text)?.unwrap_or_default();
            Pattern::new(&text)
                .map_err(|cause| ErrorCode::InvalidArgument.error(format!("`{text}`: {cause}")))
        };
        let all = |texts: &[String]| texts.iter().map(pattern).collect::<Result<_>>();
        Ok(Patterns { matching: all(&template.matching)?, except: all(&template.except)? })
    }

    pub async fn finish<H: Host>(self, cx: &Context<'_, H>) -> Result<Vec<Item>> {
        let listings = self.found.iter().filter(|(_, patterns)| patterns.is_some()).count();
        check_unasked(cx, listings as u64, UNASKED_LISTINGS, "folders")?;
        let link = &Regex::new(LINK).map_err(|cause| ErrorCode::Internal.error(cause.to_string()))?;
        let tasks = self.found.into_iter().map(|(entry, patterns)| {
            let future = async move {
                match patterns {
                    Some(patterns) => listed(cx, entry, link, &patterns).await,
                    None => Ok(vec![entry]),
                }
            };
            Task { bytes: 0, future }
        });
        ordered(stream::iter(tasks), Limits { tasks: LISTINGS_AT_ONCE, bytes: u64::MAX }).try_concat().await
    }
}

fn recency(entry: &Item) -> (Option<&str>, String) {
    (entry.fields.get("date").and_then(Value::as_str), name_of(entry.url()))
}

/// A folder that does not exist has no files.
async fn listed<H: Host>(
    cx: &Context<'_, H>,
    folder: Item,
    link: &Regex,
    patterns: &Patterns,
) -> Result<Vec<Item>> {
    let page = match cx.host.ask(&Query::get(folder.url())).await {
        Ok(page) => page,
        Err(error) if error.code == ErrorCode::NotFound => return Ok(Vec::new()),
        Err(error) => return cx.notes.borrow_mut().skip_or_fail(error).map(|()| Vec::new()),
    };
    let any_case = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
    let links =
        link.captures_iter(&page.text).filter_map(|link| page.url.join(&link[1].replace("&amp;", "&")).ok());
    let entry = |url: url::Url| {
        let name = name_of(url.as_str());
        let fits =
            |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches_with(&name, any_case));
        (fits(&patterns.matching) && !fits(&patterns.except)).then(|| {
            let mut entry = folder.clone();
            entry.set("url", url.as_str());
            entry.set("dst_fn", name);
            entry
        })
    };
    Ok(links.filter(|url| !url.path().ends_with('/')).filter_map(entry).collect())
}
