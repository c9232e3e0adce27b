//! Records in pages of JSON.

use std::{
    collections::HashSet,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use serde::Deserialize;
use serde_json::{Value, json};
use swathe_core::{Arguments, ErrorCode, Grouped, Host, Remedy, Result, counted, fail};
use swathe_entries::context::Context;
use swathe_remote::Query;

use super::{
    entries::{Gatherer, MAX_RECORDS},
    source::{check_unasked, required, smaller_region},
    template::{lone_placeholder, member, plain, with_parameter},
};

pub const UNASKED_RECORDS: u64 = 5_000;

/// The `json` protocol. Its keys locate values in a reply by dotted paths.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Paged {
    pub url: String,
    pub query: Arguments,
    /// The path of the list of records. Default: the reply is the list.
    pub items: String,
    /// The parameter that says how many records to skip.
    pub offset: Option<String>,
    /// As an alternative to `offset`, the parameter that gives the page's number, from 1.
    pub page: Option<String>,
    /// The path of the total number of records.
    pub total: Option<String>,
    /// The path of the number of records that the total counts, but that the page leaves out because they have no URL.
    pub omitted: Option<String>,
    /// The most records that a page covers, including those that it leaves out.
    pub page_size: Option<u64>,
    /// The path of a flag that is true while more pages follow.
    pub more: Option<String>,
    /// The path of the next page's URL, as an alternative to `offset`.
    pub next: Option<String>,
    /// Paths that are empty unless the request failed.
    pub errors: Vec<String>,
    /// Whether pages that disagree are an error, rather than a warning. Default: true.
    pub strict: Value,
    /// Whether a reply may give no number for its `total`, so that only an empty page ends the search.
    #[serde(skip)]
    pub may_lack_total: bool,
}

impl Paged {
    /// Gathers the records of every page. `split` divides a record into its fields and its footprint.
    pub async fn gather<H: Host>(
        &self,
        cx: &Context<'_, H>,
        gatherer: &mut Gatherer<'_>,
        split: fn(Value) -> (Value, Value),
    ) -> Result<()> {
        self.gather_many(cx, gatherer, &|record| vec![split(record)]).await
    }

    /// Like [`gather`](Self::gather), for a record that stands for several.
    pub async fn gather_many<H: Host>(
        &self,
        cx: &Context<'_, H>,
        gatherer: &mut Gatherer<'_>,
        split: &dyn Fn(Value) -> Vec<(Value, Value)>,
    ) -> Result<()> {
        let mut url = required(gatherer.scope.url(&self.url, &self.query)?)?;
        let (mut seen, mut totals, mut count) = (HashSet::new(), HashSet::new(), 0_u64);
        let mut has_repeats = false;
        let is_numbered = self.offset.is_some() || self.page.is_some();
        for number in 1_u64.. {
            let page_url = match (&self.offset, &self.page) {
                (Some(name), _) => with_parameter(&url, name, &count.to_string())?,
                (_, Some(name)) => with_parameter(&url, name, &number.to_string())?,
                _ => url.clone(),
            };
            let reply = cx.host.ask(&Query::get(page_url)).await?;
            let page = reply.json()?;
            let at = |path: &Option<String>| path.as_ref().map(|path| member(&page, path));
            let is_empty =
                |value: &Value| [json!(null), json!(false), json!(""), json!([]), json!({})].contains(value);
            if let Some(error) =
                self.errors.iter().map(|path| member(&page, path)).find(|error| !is_empty(error))
            {
                fail!(Io, "the service answered {}", plain(error).chars().take(300).collect::<String>());
            }
            let records =
                member(&page, &self.items).as_array().ok_or_else(|| reply.is_not("a list of records"))?;
            let total = at(&self.total)
                .filter(|total| total.is_u64() || !self.may_lack_total)
                .map(|total| plain(total).parse::<u64>().map_err(|_| reply.is_not("a page with a total")));
            let (total, known) = (total.transpose()?, seen.len());
            totals.extend(total);
            let room = self.page_size.unwrap_or(MAX_RECORDS).saturating_sub(records.len() as u64);
            let omitted = at(&self.omitted).map_or(0, leading_number).min(room);
            gatherer.without_url += omitted;
            count += records.len() as u64 + omitted;
            let expected = total.unwrap_or(0).max(count);
            if expected > MAX_RECORDS {
                fail!(
                    TooLarge,
                    [smaller_region()],
                    "the search has more than {} records",
                    Grouped(MAX_RECORDS)
                );
            }
            check_unasked(cx, expected, UNASKED_RECORDS, "records")?;
            let hash =
                |record: &Value| BuildHasherDefault::<DefaultHasher>::new().hash_one(record.to_string());
            let hashes: Vec<u64> = records.iter().map(hash).collect();
            // Only a repeat across pages suggests a shifted catalogue. Within one page, it is a real duplicate.
            has_repeats |= hashes.iter().any(|hash| seen.contains(hash));
            for (record, hash) in records.iter().zip(hashes) {
                if seen.insert(hash) {
                    for (item, geometry) in split(record.clone()) {
                        gatherer.add(item, geometry)?;
                    }
                }
            }
            let next = at(&self.next).and_then(Value::as_str).filter(|next| !next.is_empty());
            let has_more = match (total, at(&self.more)) {
                (Some(total), _) => count < total,
                (_, Some(more)) => more == true,
                _ => next.is_some() || is_numbered && (!records.is_empty() || omitted > 0),
            };
            if seen.len() == known && (has_more && omitted == 0 || !records.is_empty()) {
                fail!(
                    Io,
                    "the service gave nothing new after {}, though it has more",
                    counted(known as u64, "record")
                );
            }
            match next.and_then(|next| reply.url.join(next).ok()) {
                _ if !has_more || gatherer.is_cut_short => break,
                _ if is_numbered => {}
                Some(next) => url = next.into(),
                None => fail!(Io, "the service has more than {}, but no next page", counted(count, "record")),
            }
        }
        // Pages that only link to the next may overlap and lose nothing.
        let is_counted = is_numbered || self.total.is_some();
        if totals.len() > 1 || has_repeats && is_counted {
            return self.report_doubt(gatherer);
        }
        Ok(())
    }

    fn report_doubt(&self, gatherer: &mut Gatherer<'_>) -> Result<()> {
        let doubt = "the service's pages disagree on their total or repeat records, so files may be missing";
        if gatherer.scope.fill(&self.strict)? == false {
            gatherer.warnings.push(doubt.to_owned());
            return Ok(());
        }
        let mut error =
            ErrorCode::Io.error(format!("{doubt}; its catalogue may have changed during the search"));
        let lenient = |name| Remedy::module(name, "take what it gave").value(false);
        error.remedies.extend(lone_placeholder(&self.strict).map(lenient));
        Err(error.with(Remedy::region("search a part, in fewer pages")))
    }
}

/// Reads a count, which The National Map gives as 0, or else as a sentence that begins with the number.
fn leading_number(value: &Value) -> u64 {
    plain(value).split_whitespace().next().and_then(|word| word.parse().ok()).unwrap_or(0)
}
