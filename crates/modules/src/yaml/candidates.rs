//! Which files a source's entries come to, once listings are read and fallbacks are weighed.

use std::collections::HashSet;

use futures::{TryStreamExt, stream};
use glob::{MatchOptions, Pattern};
use regex_lite::Regex;
use swathe_core::{ErrorCode, Host, Limits, Result, Task, ordered};
use swathe_entries::{context::Context, item::Item, names::name_of};
use swathe_remote::Query;
use url::Url;

use super::source::check_unasked;

const UNASKED_LISTINGS: u64 = 1_000;
const LISTINGS_AT_ONCE: usize = 4;
const LINK: &str = r#"(?i)<a\s[^>]*?href\s*=\s*["']([^"']+)["']"#;

/// An entry, with the other keys of its template filled in.
pub struct Candidate {
    pub entry: Item,
    /// With any, the entry's URL is that of a listing.
    pub matching: Vec<Pattern>,
    pub except: Vec<Pattern>,
    pub group: Option<String>,
    pub fallback: Vec<Pattern>,
}

struct File<'a> {
    entry: Item,
    from: &'a Candidate,
}

impl Candidate {
    fn is_listing(&self) -> bool {
        !self.matching.is_empty()
    }

    fn file_at(&self, link: &Url) -> Option<File<'_>> {
        let name = name_of(link.as_str());
        (fits(&self.matching, &name) && !fits(&self.except, &name)).then(|| {
            let mut entry = self.entry.clone();
            entry.set("url", link.as_str());
            entry.set("dst_fn", name);
            File { entry, from: self }
        })
    }
}

impl File<'_> {
    fn is_fallback(&self) -> bool {
        fits(&self.from.fallback, &name_of(self.entry.url()))
    }
}

pub async fn files_of<H: Host>(cx: &Context<'_, H>, candidates: &[Candidate]) -> Result<Vec<Item>> {
    let share_a_listing =
        |a: &Candidate, b: &Candidate| a.is_listing() && b.is_listing() && a.entry.url() == b.entry.url();
    let runs: Vec<_> = candidates.chunk_by(share_a_listing).collect();
    let listings = runs.iter().filter(|run| run[0].is_listing()).count();
    check_unasked(cx, listings as u64, UNASKED_LISTINGS, "folders")?;
    let link = &Regex::new(LINK).map_err(|cause| ErrorCode::Internal.error(cause.to_string()))?;
    let tasks = runs.into_iter().map(|run| Task { bytes: 0, future: files_of_run(cx, run, link) });
    let limits = Limits { tasks: LISTINGS_AT_ONCE, bytes: u64::MAX };
    let files: Vec<File> = ordered(stream::iter(tasks), limits).try_concat().await?;
    let served: HashSet<&String> =
        files.iter().filter_map(|file| file.from.group.as_ref().filter(|_| !file.is_fallback())).collect();
    let is_spare = |file: &File| {
        file.from.group.as_ref().is_some_and(|group| served.contains(group)) && file.is_fallback()
    };
    Ok(files.into_iter().filter(|file| !is_spare(file)).map(|file| file.entry).collect())
}

/// `run` is one file, or candidates that share a listing. A folder that does not exist has no files.
async fn files_of_run<'a, H: Host>(
    cx: &Context<'_, H>,
    run: &'a [Candidate],
    link: &Regex,
) -> Result<Vec<File<'a>>> {
    let first = &run[0];
    if !first.is_listing() {
        return Ok(vec![File { entry: first.entry.clone(), from: first }]);
    }
    let page = match cx.host.ask(&Query::get(first.entry.url())).await {
        Ok(page) => page,
        Err(error) if error.code == ErrorCode::NotFound => return Ok(Vec::new()),
        Err(error) => return cx.notes.borrow_mut().skip_or_fail(error).map(|()| Vec::new()),
    };
    let links: Vec<Url> = link
        .captures_iter(&page.text)
        .filter_map(|link| page.url.join(&link[1].replace("&amp;", "&")).ok())
        .filter(|url| !url.path().ends_with('/'))
        .collect();
    Ok(run.iter().flat_map(|candidate| links.iter().filter_map(|link| candidate.file_at(link))).collect())
}

fn fits(patterns: &[Pattern], name: &str) -> bool {
    let any_case = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
    patterns.iter().any(|pattern| pattern.matches_with(name, any_case))
}
