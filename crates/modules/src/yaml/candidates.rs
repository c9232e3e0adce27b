//! Turns candidate entries into files, by reading folder listings and dropping fallbacks that are not needed.

use std::collections::HashSet;

use glob::Pattern;
use swathe_core::{ErrorCode, Host, Result, counted};
use swathe_entries::{context::Context, item::Item, names::name_of};
use url::Url;

use super::{
    crawl::{LinkFinder, a_few_at_once, page_if_any},
    globs::fits,
    source::check_unasked,
};

const UNASKED_LISTINGS: u64 = 1_000;

/// An entry, with the other keys of its template filled in.
pub struct CandidateEntry {
    pub entry: Item,
    pub else_url: Option<String>,
    /// If there are any such patterns, the entry's URL is a listing, and they select its links.
    pub matching: Vec<Pattern>,
    pub except: Vec<Pattern>,
    pub group: Option<String>,
    pub fallback: Vec<Pattern>,
}

struct CandidateFile<'a> {
    entry: Item,
    from: &'a CandidateEntry,
}

impl CandidateEntry {
    fn is_listing(&self) -> bool {
        !self.matching.is_empty()
    }

    fn file_at(&self, link: &Url) -> Option<CandidateFile<'_>> {
        let name = name_of(link.as_str());
        (fits(&self.matching, &name) && !fits(&self.except, &name)).then(|| {
            let mut entry = self.entry.clone();
            entry.set("url", link.as_str());
            entry.set("dst_fn", name);
            CandidateFile { entry, from: self }
        })
    }
}

impl CandidateFile<'_> {
    fn is_fallback(&self) -> bool {
        fits(&self.from.fallback, &name_of(self.entry.url()))
    }
}

pub async fn files_of<H: Host>(
    cx: &Context<'_, H>,
    module: &str,
    candidates: &[CandidateEntry],
) -> Result<Vec<Item>> {
    let share_a_listing = |a: &CandidateEntry, b: &CandidateEntry| {
        a.is_listing() && b.is_listing() && a.entry.url() == b.entry.url()
    };
    let runs: Vec<_> = candidates.chunk_by(share_a_listing).collect();
    let listings = runs.iter().filter(|run| run[0].is_listing()).count();
    check_unasked(cx, listings as u64, UNASKED_LISTINGS, "folders")?;
    let sought = candidates.iter().filter(|candidate| candidate.else_url.is_some()).count();
    check_unasked(cx, sought as u64, UNASKED_LISTINGS, "files")?;
    let finder = &LinkFinder::new()?;
    let files = a_few_at_once(runs.into_iter().map(|run| files_of_run(cx, run, finder))).await?;
    let files: Vec<CandidateFile> = files.into_iter().flatten().collect();
    let missing = sought.saturating_sub(files.iter().filter(|file| file.from.else_url.is_some()).count());
    if missing > 0 {
        cx.warn(module, &format!("the server does not have {}", counted(missing as u64, "listed file")));
    }
    let served: HashSet<&String> =
        files.iter().filter_map(|file| file.from.group.as_ref().filter(|_| !file.is_fallback())).collect();
    let is_spare = |file: &CandidateFile| {
        file.from.group.as_ref().is_some_and(|group| served.contains(group)) && file.is_fallback()
    };
    Ok(files.into_iter().filter(|file| !is_spare(file)).map(|file| file.entry).collect())
}

/// The files of `run`, which is one plain candidate or several that share a listing. A missing folder has no files.
async fn files_of_run<'a, H: Host>(
    cx: &Context<'_, H>,
    run: &'a [CandidateEntry],
    finder: &LinkFinder,
) -> Result<Vec<CandidateFile<'a>>> {
    let first = &run[0];
    if !first.is_listing() {
        return Ok(located(cx, first)
            .await?
            .map(|entry| CandidateFile { entry, from: first })
            .into_iter()
            .collect());
    }
    let Some(page) = page_if_any(cx, first.entry.url()).await? else { return Ok(Vec::new()) };
    let mut links = finder.links(&page);
    links.retain(|url| !url.path().ends_with('/'));
    Ok(run.iter().flat_map(|candidate| links.iter().filter_map(|link| candidate.file_at(link))).collect())
}

/// A plain candidate's entry, with the first of its URLs that the server has. If it has only one, that is not tried.
async fn located<H: Host>(cx: &Context<'_, H>, candidate: &CandidateEntry) -> Result<Option<Item>> {
    let mut entry = candidate.entry.clone();
    let Some(other) = &candidate.else_url else { return Ok(Some(entry)) };
    for url in [candidate.entry.url(), other] {
        match cx.host.start_of(url).await {
            Ok(_) => {
                entry.set("url", url);
                return Ok(Some(entry));
            }
            Err(error) if error.code == ErrorCode::NotFound => {}
            Err(error) => return cx.notes.borrow_mut().skip_or_fail(error).map(|()| None),
        }
    }
    Ok(None)
}
