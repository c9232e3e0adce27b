//! The context that data modules and entry hooks run in.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
    time::{Duration, UNIX_EPOCH},
};

use futures::{StreamExt, stream};
use swathe_core::{Arguments, Entry, ErrorCode, HookStage, Host, Limits, Result, Task, ordered, out_of_line};
use swathe_job::{
    notes::Notes,
    observer::{Progress, Stage, Watcher},
    options::RunOptions,
    secrets::shown,
    summary::Summary,
    target::Target,
};
use swathe_remote::Remote;
use swathe_sources::region::Area;

use crate::{item::Item, recipe::RecipeOutline};

pub struct Context<'a, H: Host> {
    pub host: &'a Remote<'a, H>,
    pub recipe: RecipeOutline,
    pub options: &'a RunOptions,
    /// The region as the user gave it. Numbers with no CRS are taken as longitude and latitude if
    /// they fit.
    pub region: Option<Area>,
    pub notes: RefCell<Notes>,
    /// The files that hooks were asked to make.
    pub outputs: RefCell<Vec<String>>,
    /// The outputs that a hook has since deleted.
    pub removed: RefCell<HashSet<String>>,
    /// The path of the last DEM that the run made. Raster hooks read it in place of the entries.
    pub latest_dem: RefCell<Option<String>>,
    /// What `stash-entries` has remembered, by key.
    pub stashes: RefCell<HashMap<String, Stash>>,
    /// What hooks add to the run's summary, such as volumes.
    pub reported: RefCell<Summary>,
    /// Maps each unpacked file's lower-case path to its archive and its name within that archive.
    pub unpacked: RefCell<HashMap<String, (String, String)>>,
    /// The stage and name of the hook that is running.
    pub step: Cell<(HookStage, &'a str)>,
    /// The module that is searching, or whose hook is running.
    pub module: Cell<Option<usize>>,
    /// Whether the run has failed, so that only its logs are left to write.
    pub has_failed: Cell<bool>,
    pub watcher: &'a dyn Watcher,
}

/// The state that a branch of a recipe starts from.
pub struct Stash {
    pub items: Vec<Item>,
    pub latest_dem: Option<String>,
}

impl<'a, H: Host> Context<'a, H> {
    pub async fn new(
        host: &'a Remote<'a, H>,
        recipe: RecipeOutline,
        options: &'a RunOptions,
        watcher: &'a dyn Watcher,
    ) -> Result<Self> {
        Ok(Self {
            host,
            recipe,
            options,
            region: out_of_line(Area::from_options(host, options)).await?,
            notes: RefCell::new(Notes::new(options.ignore_failures)),
            outputs: RefCell::default(),
            removed: RefCell::default(),
            latest_dem: RefCell::default(),
            stashes: RefCell::default(),
            reported: RefCell::default(),
            unpacked: RefCell::default(),
            step: Cell::new((HookStage::Manifest, "")),
            module: Cell::new(None),
            has_failed: Cell::new(false),
            watcher,
        })
    }

    /// Runs `work` on each entry that has not failed, several at a time. `work` may edit the entry,
    /// or return others to replace it. If it fails, the entry is marked, and the run ends unless
    /// failures are ignored.
    pub async fn each(
        &self,
        items: &mut Vec<Item>,
        work: impl AsyncFn(&mut Item) -> Result<Option<Vec<Item>>>,
    ) -> Result<()> {
        self.each_within(Limits { tasks: 3 * self.host.workers() + 1, bytes: u64::MAX }, items, work).await
    }

    /// [`each`](Self::each), with no more entries in hand at once than `limits` allow.
    pub async fn each_within(
        &self,
        limits: Limits,
        items: &mut Vec<Item>,
        work: impl AsyncFn(&mut Item) -> Result<Option<Vec<Item>>>,
    ) -> Result<()> {
        self.each_reporting(limits, items, work, &|progress| self.watcher.progress(progress)).await
    }

    /// [`each_within`](Self::each_within), telling `report` in place of the observer when an entry is done.
    pub async fn each_reporting(
        &self,
        limits: Limits,
        items: &mut Vec<Item>,
        work: impl AsyncFn(&mut Item) -> Result<Option<Vec<Item>>>,
        report: &dyn Fn(Progress) -> Result<()>,
    ) -> Result<()> {
        let ((stage, hook), total, work) = (self.step.get(), items.len() as u64, &work);
        let tasks = items.iter_mut().map(|item| {
            let future = async move {
                let result = if item.has_failed() { Ok(None) } else { work(item).await };
                let name = if item.held.is_some() || item.in_memory.is_some() {
                    item.path().to_owned()
                } else {
                    shown(item.location())
                };
                result
                    .inspect_err(|error| item.fail(error, stage, hook))
                    .map_err(|error| error.in_file(&name))
            };
            Task { bytes: 0, future }
        });
        let (mut results, mut replacements) = (ordered(stream::iter(tasks), limits), Vec::new());
        let mut outcome = Ok(());
        while outcome.is_ok()
            && let Some(result) = results.next().await
        {
            let progress = Progress { stage: Stage::Processing, done: replacements.len() as u64 + 1, total };
            outcome = result
                .as_ref()
                .map(drop)
                .or_else(|error| self.notes.borrow_mut().skip_or_fail(error.clone()));
            outcome = outcome.and_then(|()| report(progress));
            replacements.push(result.ok().flatten());
        }
        drop(results);
        let mut replacements = replacements.into_iter();
        *items = std::mem::take(items)
            .into_iter()
            .flat_map(|item| replacements.next().flatten().unwrap_or_else(|| vec![item]))
            .collect();
        outcome
    }

    /// The file of an entry that has been fetched.
    pub async fn open(&self, item: &Item) -> Result<Entry> {
        let found = self.host.inspect(item.location()).await?.filter(|entry| !entry.directory);
        found.ok_or_else(|| ErrorCode::NotFound.error("no such file"))
    }

    /// The target for an output that the user named. A relative name is put in the output folder.
    pub fn target(&self, name: &str, overwrite: bool) -> Target {
        Target { name: name.to_owned(), overwrite }.placed(self.options)
    }

    /// Records the entries' files as inputs, so that no output replaces them even if a hook drops
    /// the entries.
    pub fn note_inputs<'i>(&self, items: impl Iterator<Item = &'i Item>) -> Result<()> {
        let mut files = items.filter_map(|item| item.held.clone());
        files.try_for_each(|location| {
            self.host.note_input(&Entry { name: location.clone(), location, ..Entry::default() })
        })
    }

    /// The run's reader arguments, overridden by `own`.
    pub fn reader_args(&self, own: Arguments) -> Result<Arguments> {
        Ok(RunOptions::split(&self.recipe.options)?.1.into_iter().chain(own).collect())
    }

    /// Notes that the entries which have not failed have passed a hook.
    pub fn add_history(&self, items: &mut [Item], hook: &str, stage: HookStage) {
        let timestamp = self.timestamp();
        items
            .iter_mut()
            .filter(|item| !item.has_failed())
            .for_each(|item| item.add_history(hook, stage, &timestamp));
    }

    pub fn warn(&self, about: &str, message: &str) {
        self.notes.borrow_mut().warn(about, message);
    }

    /// The present moment, as logs give it.
    pub fn timestamp(&self) -> String {
        timestamp(self.host.now().as_secs())
    }
}

/// In UTC, by RFC 3339.
pub fn timestamp(seconds: u64) -> String {
    const END_OF_9999: u64 = 253_402_300_799;
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds.min(END_OF_9999))).to_string()
}
