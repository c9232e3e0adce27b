//! A bounded walk over pages that link to others, breadth first.

use std::collections::{HashSet, VecDeque};

use futures::{TryStreamExt, stream};
use regex_lite::Regex;
use serde_json::Value;
use swathe_core::{Arguments, ErrorCode, Host, Limits, Remedy, Result, Task, counted, fail, ordered};
use swathe_entries::context::Context;
use swathe_job::secrets::shown;
use swathe_remote::{Query, Reply};
use url::{Origin, Url};

use super::template::{TemplateScope, lone_placeholder};

const PAGES_AT_ONCE: usize = 4;
const DEFAULT_PAGES: u64 = 200;
/// Matches comments too, so that the links in them are passed over.
const LINK: &str = r#"(?is)<!--.*?-->|<a\s(?:[^>]*?\s)?href\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))"#;

pub struct Crawl {
    /// Pages to read, each with the number of links that led to it.
    waiting: VecDeque<(String, u64)>,
    seen: HashSet<String>,
    /// Where the first page was asked for, and where it came from.
    origins: Vec<Origin>,
    pub leaves_origin: bool,
    depth: u64,
    max_pages: u64,
    /// The names of the arguments that set `depth` and `max_pages`, for advice.
    arguments: [Option<String>; 2],
    too_deep: HashSet<String>,
    elsewhere: HashSet<String>,
}

impl Crawl {
    /// `depth` and `max_pages` are templates.
    pub fn new(scope: &TemplateScope, start: &Url, depth: &Value, max_pages: &Value) -> Result<Self> {
        Ok(Self {
            waiting: VecDeque::from([(start.to_string(), 0)]),
            seen: HashSet::from([start.to_string()]),
            origins: vec![start.origin()],
            leaves_origin: false,
            depth: scope.count(depth)?.unwrap_or(0),
            max_pages: scope.count(max_pages)?.unwrap_or(DEFAULT_PAGES),
            arguments: [depth, max_pages].map(|template| lone_placeholder(template).map(String::from)),
            too_deep: HashSet::new(),
            elsewhere: HashSet::new(),
        })
    }

    /// The next few pages, each with its depth, or `None` at the end.
    pub async fn next<H: Host>(&mut self, cx: &Context<'_, H>) -> Result<Option<Vec<(Reply, u64)>>> {
        let count = self.waiting.len().min(PAGES_AT_ONCE);
        if (self.seen.len() - self.waiting.len() + count) as u64 > self.max_pages {
            let more = self.arguments[1].as_deref().map(|name| Remedy::module(name, "read more").choose("N"));
            let mut error =
                ErrorCode::TooLarge.error(format!("it has more than {}", counted(self.max_pages, "page")));
            error.remedies.extend(more);
            return Err(error);
        }
        let read = self.waiting.drain(..count).map(|(url, depth)| async move {
            match cx.host.ask(&Query::get(url)).await {
                Ok(page) => Ok(Some((page, depth))),
                Err(error) if depth > 0 => cx.notes.borrow_mut().skip_or_fail(error).map(|()| None),
                Err(error) => Err(error),
            }
        });
        let pages: Vec<_> = a_few_at_once(read).await?.into_iter().flatten().collect();
        self.origins.extend(pages.iter().filter(|(_, depth)| *depth == 0).map(|(page, _)| page.url.origin()));
        Ok((count > 0).then_some(pages))
    }

    /// Whether a link may be used. One to another server is counted for a warning.
    pub fn admits(&mut self, link: &Url) -> bool {
        let is_admitted = self.origins.contains(&link.origin()) || self.leaves_origin && is_web(link);
        if !is_admitted {
            self.elsewhere.insert(link.to_string());
        }
        is_admitted
    }

    /// Queues a link that was found on a page at `depth`, if the bounds allow.
    pub fn follow(&mut self, link: &Url, depth: u64) {
        if self.depth == 0 || self.seen.contains(link.as_str()) || !self.admits(link) {
            return;
        }
        if depth < self.depth {
            self.seen.insert(link.to_string());
            self.waiting.push_back((link.to_string(), depth + 1));
        } else {
            self.too_deep.insert(link.to_string());
        }
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let depth = format!("deeper than `{}` allows", self.arguments[0].as_deref().unwrap_or("depth"));
        [(&self.too_deep, depth), (&self.elsewhere, "to other servers".to_owned())].into_iter().filter_map(
            |(links, reason)| {
                let (first, count) = (shown(links.iter().min()?), counted(links.len() as u64, "link"));
                Some(format!("it left out {count} {reason}, such as {first}"))
            },
        )
    }
}

/// Runs requests a few at a time, and gives their results in order.
pub async fn a_few_at_once<T>(
    requests: impl Iterator<Item = impl Future<Output = Result<T>>>,
) -> Result<Vec<T>> {
    let tasks = requests.map(|future| Task { bytes: 0, future });
    ordered(stream::iter(tasks), Limits { tasks: PAGES_AT_ONCE, bytes: u64::MAX }).try_collect().await
}

/// Reads a page that may not exist.
pub async fn page_if_any<H: Host>(cx: &Context<'_, H>, url: &str) -> Result<Option<Reply>> {
    match cx.host.ask(&Query::get(url)).await {
        Ok(page) => Ok(Some(page)),
        Err(error) if error.code == ErrorCode::NotFound => Ok(None),
        Err(error) => cx.notes.borrow_mut().skip_or_fail(error).map(|()| None),
    }
}

pub fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// Fills in the address where a crawl starts.
pub fn web_address(scope: &TemplateScope, template: &str) -> Result<Url> {
    let Some(text) = &scope.url(template, &Arguments::new())? else {
        fail!(InvalidArgument, "it needs a `url`")
    };
    match Url::parse(text) {
        Ok(url) if is_web(&url) => Ok(url),
        _ => fail!(InvalidArgument, "`{}` is not an HTTP or HTTPS address", shown(text)),
    }
}

/// Finds the links in HTML.
pub struct LinkFinder(Regex);

impl LinkFinder {
    pub fn new() -> Result<Self> {
        Regex::new(LINK).map(Self).map_err(|cause| ErrorCode::Internal.error(cause.to_string()))
    }

    /// A page's links, without their fragments.
    pub fn links(&self, page: &Reply) -> Vec<Url> {
        let link = |found: regex_lite::Captures| {
            let text = found.iter().skip(1).flatten().next()?.as_str().replace("&amp;", "&");
            let mut url = page.url.join(&text).ok()?;
            url.set_fragment(None);
            Some(url)
        };
        self.0.captures_iter(&page.text).filter_map(link).collect()
    }
}
