//! Turns a source's records into entries.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use swathe_core::{Arguments, Extent, Grouped, Host, Result, fail};
use swathe_entries::{context::Context, item::Item, names::name_of};

use super::{
    candidates::{CandidateEntry, files_of},
    footprint, globs,
    source::{RecordSource, smaller_region},
    template::{TemplateScope, plain},
};

pub const MAX_RECORDS: u64 = 200_000;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EntryTemplate {
    when: Arguments,
    unless: Arguments,
    like: Arguments,
    unlike: Arguments,
    url: Option<String>,
    query: Arguments,
    /// Where the file may be instead. Both places are then tried during the search.
    else_url: Option<String>,
    /// The file's name. Default: the last part of the URL's path.
    name: Option<String>,
    /// In place of `url`: an HTML page, each of whose links is an entry if its name fits one of `matching`.
    listing: Option<String>,
    matching: Vec<String>,
    /// Names that fit one of these are left out.
    except: Vec<String>,
    /// A key that editions of one file share. Only the newest entry with each key is kept.
    edition_of: Option<String>,
    /// A key that entries covering the same ground share, for `fallback`.
    group: Option<String>,
    /// Names that fit one of these are taken only if their group has no other.
    fallback: Vec<String>,
    fields: Arguments,
}

impl EntryTemplate {
    fn address(&self) -> &str {
        self.url.as_deref().or(self.listing.as_deref()).unwrap_or_default()
    }

    pub fn has_address(&self) -> bool {
        self.url.is_some() != self.listing.is_some() && self.listing.is_some() != self.matching.is_empty()
    }
}

pub struct Gatherer<'a> {
    pub scope: TemplateScope,
    pub without_url: u64,
    /// The placeholder that had no value, in the first record that gave no URL.
    pub first_empty: Option<&'a str>,
    pub warnings: Vec<String>,
    /// Whether a record has been left out for the source's `limit`, so that the search can stop.
    pub is_cut_short: bool,
    /// How many more records may give entries.
    room: u64,
    source: &'a RecordSource,
    sides: &'a [Extent],
    years: Option<[f64; 2]>,
    found: Vec<CandidateEntry>,
    /// For each `edition_of` key, the index in `found` of the newest edition.
    editions: HashMap<String, usize>,
}

/// The range from `min_year` to `max_year`, if either is given.
pub fn years(scope: &TemplateScope) -> Result<Option<[f64; 2]>> {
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
    pub fn new(source: &'a RecordSource, scope: &TemplateScope, sides: &'a [Extent]) -> Result<Self> {
        let years = years(scope)?.filter(|_| source.is_dated());
        Ok(Self {
            scope: scope.clone(),
            without_url: 0,
            first_empty: None,
            warnings: Vec::new(),
            is_cut_short: false,
            room: scope.count(&source.limit)?.unwrap_or(u64::MAX),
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
        if !globs::allow(&self.scope, &self.source.like, &self.source.unlike)? {
            return Ok(());
        }
        let date = self.filled(self.source.date.as_deref())?;
        let year = date.as_ref().and_then(|date| date.get(..4)?.parse::<f64>().ok());
        if self.years.is_some_and(|[first, last]| !year.is_some_and(|year| (first..=last).contains(&year))) {
            return Ok(());
        }
        let (mut lacks_url, before) = (false, self.found.len());
        for template in &self.source.entries {
            if !self.scope.allows(&template.when, &template.unless)?
                || !globs::allow(&self.scope, &template.like, &template.unlike)?
            {
                continue;
            }
            let Some(mut entry) = self.entry(template, &geometry)? else {
                lacks_url = true;
                self.first_empty = self.first_empty.or_else(|| self.scope.first_empty(template.address()));
                continue;
            };
            date.iter().for_each(|date| entry.set("date", &**date));
            if entry.fields.get("geometry").is_none_or(|geometry| footprint::meets(geometry, self.sides)) {
                if self.room == 0 {
                    self.is_cut_short = true;
                    return Ok(());
                }
                let (work, end) = (self.filled(template.edition_of.as_deref())?, self.found.len());
                let place = work.map_or(end, |work| *self.editions.entry(work).or_insert(end));
                let candidate = self.candidate(template, entry)?;
                match self.found.get_mut(place) {
                    Some(held) if recency(&held.entry) < recency(&candidate.entry) => *held = candidate,
                    Some(_) => {}
                    None => self.found.push(candidate),
                }
            }
        }
        self.without_url += u64::from(lacks_url);
        self.room -= u64::from(self.found.len() > before);
        if self.found.len() as u64 > MAX_RECORDS {
            fail!(TooLarge, [smaller_region()], "it finds more than {} files", Grouped(MAX_RECORDS));
        }
        Ok(())
    }

    fn entry(&self, template: &EntryTemplate, geometry: &Value) -> Result<Option<Item>> {
        let url = self.scope.url(template.address(), &template.query)?;
        let Some(url) = url.filter(|url| !url.is_empty()) else { return Ok(None) };
        let name = self.filled(template.name.as_deref())?;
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

    fn candidate(&self, template: &EntryTemplate, entry: Item) -> Result<CandidateEntry> {
        let pattern = |text: &String| globs::pattern(&self.scope.text(text)?.unwrap_or_default());
        let all = |texts: &[String]| texts.iter().map(pattern).collect::<Result<_>>();
        let else_url = template.else_url.as_ref().map(|url| self.scope.url(url, &template.query));
        Ok(CandidateEntry {
            entry,
            else_url: else_url.transpose()?.flatten(),
            matching: all(&template.matching)?,
            except: all(&template.except)?,
            group: self.filled(template.group.as_deref())?,
            fallback: all(&template.fallback)?,
        })
    }

    fn filled(&self, template: Option<&str>) -> Result<Option<String>> {
        template.map_or(Ok(None), |template| self.scope.text(template))
    }

    pub async fn finish<H: Host>(self, cx: &Context<'_, H>, module: &str) -> Result<Vec<Item>> {
        files_of(cx, module, &self.found).await
    }
}

fn recency(entry: &Item) -> (Option<&str>, String) {
    (entry.fields.get("date").and_then(Value::as_str), name_of(entry.url()))
}
