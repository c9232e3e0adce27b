//! Bringing entries' files to this machine.

use std::{cell::Cell, collections::HashMap};

use futures::lock::Mutex;
use swathe_core::{ErrorCode, Host, Limits, Result, deferred, is_url};
use swathe_entries::item::Item;
use swathe_job::observer::{Progress, Stage};
use swathe_remote::{Policy, Saved};

use super::running::Running;

/// The name that logs give to the step that fetches files.
pub const DOWNLOAD: &str = "download";
const DEFAULT_DOWNLOADS: usize = 6;

/// The bytes of all the downloads together.
struct Meter(Cell<[u64; 2]>);

impl Meter {
    /// Replaces one download's `share` of the bytes done and the total, and returns the overall
    /// progress.
    fn update(&self, share: &Cell<[u64; 2]>, new: [u64; 2]) -> Progress {
        let (sums, old) = (self.0.get(), share.replace(new));
        let [done, total] = [0, 1].map(|at| sums[at].saturating_sub(old[at]).saturating_add(new[at]));
        self.0.set([done, total]);
        Progress { stage: Stage::Downloading, done, total }
    }
}

/// Fetches each remote entry to its `dst_fn`. If the hooks can read by ranges, nothing is
/// downloaded, but cached copies are used.
pub async fn fetch<H: Host>(cx: &Running<'_, H>, items: &mut Vec<Item>) -> Result<()> {
    let limits =
        Limits { tasks: cx.options.downloads.map_or(DEFAULT_DOWNLOADS, usize::from), bytes: u64::MAX };
    // Entries of several modules may be the same file. The first fetches it, and the others reuse
    // the result.
    let wanted = items.iter().filter(|item| item.held.is_none());
    let files: HashMap<_, (u64, Mutex<Option<Saved>>)> =
        wanted.map(|item| (item.path().to_owned(), (listed_size(item), Mutex::default()))).collect();
    let listed = files.values().map(|(size, _)| *size).fold(0, u64::saturating_add);
    let (meter, downloads, had_any) =
        (Meter(Cell::new([0, listed])), cx.program.downloads(), !items.is_empty());
    let fetch = async |item: &mut Item| {
        // An EPT tree is read where it is, since a copy of its root has none of its points.
        if item.held.is_some() || cx.recipe.streams && item.url().ends_with("/ept.json") {
            return Ok(None);
        }
        let mut saved = files[item.path()].1.lock().await;
        let outcome = match (saved.take(), is_url(item.location()), downloads) {
            (earlier @ Some(_), ..) | (earlier, false, false) => Ok(earlier),
            (None, false, true) => copy(cx, item).await.map(Some),
            (None, true, true) => deferred(|| download(cx, item, &meter)).await.map(Some),
            (None, true, false) => look_up(cx, item).await,
        };
        let outcome = outcome.map(|found| {
            found.iter().for_each(|found| hold(item, found.clone()));
            *saved = found;
        });
        match outcome {
            Err(error) if error.code == ErrorCode::NotFound && is_optional(item) => Ok(Some(Vec::new())),
            outcome => outcome.map(|()| None),
        }
    };
    // Downloads report their own progress, in bytes.
    cx.each_reporting(limits, items, fetch, &|_| Ok(())).await?;
    if had_any && items.is_empty() {
        cx.warn(DOWNLOAD, "the servers have none of the files");
    }
    Ok(())
}

/// Whether the entry may be missing without an error. A module that computes its files' names
/// cannot know which exist.
fn is_optional(item: &Item) -> bool {
    item.fields.get("optional").is_some_and(|optional| optional == true)
}

fn listed_size(item: &Item) -> u64 {
    item.fields.get("remote_size").and_then(|size| size.as_u64()).unwrap_or(0)
}

async fn copy<H: Host>(cx: &Running<'_, H>, item: &Item) -> Result<Saved> {
    cx.copy(&cx.open(item).await?, &cx.target(item.path(), false)).await?;
    Ok(Saved { path: item.path().to_owned(), encoding: None })
}

async fn download<H: Host>(cx: &Running<'_, H>, item: &Item, meter: &Meter) -> Result<Saved> {
    let share = Cell::new([0, listed_size(item)]);
    let progress = |done: u64, size: Option<u64>| {
        cx.watcher.progress(meter.update(&share, [done, size.unwrap_or(done.max(share.get()[1]))]))
    };
    let policy = Policy { refresh: cx.options.refresh, overwrite: cx.options.overwrite };
    let saved = cx.host.download(item.url(), item.path(), policy, &progress).await;
    meter.update(&share, [share.get()[0]; 2]);
    let saved = saved?;
    if saved.path != item.path() {
        cx.warn(&saved.path, "it was saved here because a download from another URL has its name");
    }
    Ok(saved)
}

async fn look_up<H: Host>(cx: &Running<'_, H>, item: &Item) -> Result<Option<Saved>> {
    let saved = cx.host.cached(item.url(), item.path()).await?.filter(|_| !cx.options.refresh);
    if saved.is_none() && is_optional(item) {
        cx.open(item).await?;
    }
    Ok(saved)
}

fn hold(item: &mut Item, saved: Saved) {
    item.set("dst_fn", &*saved.path);
    item.set("status", 0);
    item.fields.extend(saved.encoding.map(|encoding| ("content_encoding".to_owned(), encoding.into())));
    item.held = Some(saved.path);
}
