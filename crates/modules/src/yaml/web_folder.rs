//! The files that a web folder, or any HTML page, links to.

use std::collections::HashSet;

use glob::Pattern;
use serde::Deserialize;
use serde_json::{Value, json};
use swathe_core::{Host, Result, counted};
use swathe_entries::{context::Context, names::name_of};
use url::Url;

use super::{
    crawl::{Crawl, LinkFinder, a_few_at_once, web_address},
    entries::Gatherer,
    footprint,
    globs::{fits, patterns},
    link_bounds::LinkBounds,
    template::TemplateScope,
};

/// The `crawl` protocol. Every key is a template.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WebFolder {
    url: String,
    /// Patterns for the names, or the whole URLs, of the files to take. Default: all.
    matching: Value,
    /// Patterns for the files and pages to leave out.
    except: Value,
    /// Patterns for the pages to follow. Default: subfolders.
    follow: Value,
    depth: Value,
    max_pages: Value,
    footprint: Value,
}

impl WebFolder {
    pub fn check(&self, scope: &TemplateScope) -> Result<()> {
        web_address(scope, &self.url)?;
        for template in [&self.matching, &self.except, &self.follow] {
            patterns(scope, template)?;
        }
        LinkBounds::new(scope.fill(&self.footprint)?).map(drop)
    }

    pub async fn gather<H: Host>(&self, cx: &Context<'_, H>, gatherer: &mut Gatherer<'_>) -> Result<()> {
        let scope = gatherer.scope.clone();
        let start = web_address(&scope, &self.url)?;
        let (matching, except) = (patterns(&scope, &self.matching)?, patterns(&scope, &self.except)?);
        let (follow, locator) =
            (patterns(&scope, &self.follow)?, LinkBounds::new(scope.fill(&self.footprint)?)?);
        let mut crawl = Crawl::new(&scope, &start, &self.depth, &self.max_pages)?;
        let (finder, mut seen, mut unlocated) = (LinkFinder::new()?, HashSet::new(), 0);
        while !gatherer.is_cut_short
            && let Some(pages) = crawl.next(cx).await?
        {
            for (page, depth) in pages {
                let (links, mut files) = (finder.links(&page), Vec::new());
                // A page that a script fills in would otherwise look like an empty folder.
                if links.is_empty() && depth == 0 {
                    return Err(page.is_not("a page with links"));
                }
                for link in
                    links.into_iter().filter(|link| !link.cannot_be_a_base() && !is_among(&except, link))
                {
                    let is_file = !link.path().ends_with('/') && link.path() != page.url.path();
                    let is_named = is_among(&follow, &link);
                    if is_file && (is_among(&matching, &link) || matching.is_empty() && !is_named) {
                        if crawl.admits(&link) && seen.insert(link.clone()) {
                            files.push(link);
                        }
                    } else if is_named || follow.is_empty() && is_subfolder(&link, &page.url) {
                        crawl.follow(&link, depth);
                    }
                }
                let bounds = a_few_at_once(files.iter().map(|file| locator.of(cx, file, &page.url))).await?;
                for (file, bounds) in files.iter().zip(bounds) {
                    unlocated += u64::from(bounds.is_none() && locator.is_given());
                    let item = json!({ "url": file.as_str(), "name": name_of(file.as_str()), "page": page.url.as_str() });
                    gatherer.add(item, bounds.as_ref().map_or(Value::Null, footprint::of_box))?;
                }
            }
        }
        gatherer.warnings.extend(crawl.warnings());
        if unlocated > 0 {
            let files = counted(unlocated, "file");
            gatherer
                .warnings
                .push(format!("it found no footprint for {files}, which may lie outside the region"));
        }
        Ok(())
    }
}

fn is_among(patterns: &[Pattern], link: &Url) -> bool {
    fits(patterns, &name_of(link.as_str())) || fits(patterns, link.as_str())
}

/// Listings also link to their parents, and to themselves in other orders.
fn is_subfolder(link: &Url, page: &Url) -> bool {
    let folder = page.path().trim_end_matches(|c| c != '/');
    link.origin() == page.origin() && link.path().strip_prefix(folder).is_some_and(|rest| rest.ends_with('/'))
}
