//! A recipe from start to finish: modules, manifest hooks, fetching, then file, stream and collection hooks.

mod child;
mod fetch;
mod finished;
mod pass;
mod passes;
pub mod per_source;
mod references;
mod running;
pub mod streaming;
mod survey_tiles;

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use futures::FutureExt;
use swathe_core::{
    ErrorCode, Grouped, HookStage, Host, PathStyle, Remedy, Result, counted, deferred, fail, out_of_line,
};
use swathe_entries::item::Item;
use swathe_hooks::{call::Call, references::BARRIER};
use swathe_job::{
    distinct::Distinct,
    job::Job,
    notes::Notes,
    observer::{Observer, SharedObserver},
    options::RunOptions,
    secrets::shown,
    summary::{Summary, Tile},
};
use swathe_remote::{AccessLog, Ledger, Remote};

use self::finished::Record;
pub use self::{pass::chain_of, passes::Passes, running::Running};
use crate::recipe::{self, Program, foresight};

/// A module with no region needs confirmation to fetch more files or bytes than this, since that is
/// probably a mistake.
const UNASKED_FILES: usize = 1_000;
const UNASKED_BYTES: u64 = 10_000_000_000;
const FOUND_NOTHING: &str = "it found nothing";

/// Runs a job. Dropping the future cancels it, and leaves no partial output behind.
pub async fn run<H: Host>(host: &H, job: &Job, observer: &mut impl Observer<H::Chunk>) -> Result<Summary> {
    let ledger = Rc::default();
    let programs = out_of_line(recipe::resolve(host, job, observer.wants_chunks(), &ledger)).await?;
    run_programs(host, &programs, &ledger, observer).await
}

async fn run_programs<H: Host>(
    host: &H,
    programs: &[Program],
    ledger: &Ledger,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Summary> {
    let run = async |index: usize| out_of_line(run_box(host, &programs[index], programs, observer)).await;
    let summary = each_box(host, Boxes::of(programs), ledger, run).await?;
    let outdir = programs.first().and_then(|program| {
        let own = program.options.get("outdir")?.as_str()?;
        Some(if program.tile.is_some() { swathe_core::paths::split(own).0 } else { own }.to_owned())
    });
    Ok(Summary { outdir: outdir.filter(|folder| !folder.is_empty()), ..summary })
}

/// The names and folders of a region's boxes, if it has several.
pub struct Boxes(Vec<String>, Vec<String>);

impl Boxes {
    pub fn of(programs: &[Program]) -> Self {
        let (names, folders) =
            programs.iter().filter_map(|program| Some((program.tile.clone()?, program.folder()))).unzip();
        Self(names, folders)
    }
}

/// Calls `run` with the index of each box of a region. Where there are several, one with no data is
/// only a warning.
pub async fn each_box(
    host: &impl Host,
    Boxes(names, folders): Boxes,
    ledger: &Ledger,
    mut run: impl AsyncFnMut(usize) -> Result<Summary>,
) -> Result<Summary> {
    let mut all = Summary::default();
    if names.len() <= 1 {
        return run(0).await;
    }
    ledger.note_made(host, &folders).await?;
    for (index, name) in names.into_iter().enumerate() {
        ledger.current.set(index);
        let result = run(index).await;
        ledger.note_made(host, &folders[index..=index]).await?;
        ledger.note_made(host, result.as_ref().map_or(&[], |summary| &summary.outputs)).await?;
        match result {
            Ok(summary) => all.add_tile(Tile { name, summary }),
            Err(error) if error.code == ErrorCode::NoData => all.warnings.push(format!("{name}: {error}")),
            Err(error) => return Err(error.within(name)),
        }
    }
    if all.tiles.is_empty() {
        fail!(NoData, "no box of the region has data; {}", all.warnings[0]);
    }
    Ok(all)
}

/// Runs `program`, one of the `programs`, unless it is a box that an earlier run finished.
async fn run_box<H: Host>(
    host: &H,
    program: &Program,
    programs: &[Program],
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Summary> {
    let (host, (options, _)) = (program.host(host)?, RunOptions::split(&program.options)?);
    let mut record = None;
    if program.tile.is_some() && !observer.wants_chunks() {
        record = deferred(async || Record::of(&host, program, &options, programs)).await;
    }
    if let Some(record) = record.as_ref().filter(|_| !options.refresh)
        && let Some(summary) = deferred(|| record.recall(&host, options.overwrite)).await
    {
        return Ok(summary);
    }
    host.access_log.replace(record.is_some().then(AccessLog::default));
    let summary = out_of_line(run_program(&host, program, options, observer)).await?;
    if let Some((record, log)) = record.zip(host.access_log.take()) {
        // The fence limits what the recipe writes, and would refuse the record's hidden name.
        let host = host.within(None);
        deferred(|| record.keep(&host, log, &summary)).await?;
    }
    Ok(summary)
}

async fn run_program<H: Host>(
    host: &Remote<'_, H>,
    program: &Program,
    options: RunOptions,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Summary> {
    if let Some(folder) = &options.outdir {
        host.create_folder(folder).await.map_err(|error| error.in_file(folder))?;
    }
    let mut summary = match program.as_plain_inputs() {
        Some(mut inputs) => {
            if program.records_sources() {
                deferred(async || streaming::hand_modules(program, &mut inputs)).await;
            }
            out_of_line(streaming::of_inputs(host, program, inputs, observer)).await?
        }
        None => {
            let options = RunOptions { outputs: program.outputs(), ..options };
            deferred(|| run_entries(host, program, options, observer)).await?
        }
    };
    summary.warnings.splice(..0, Distinct::from_iter(program.warnings.clone()).list);
    Ok(summary)
}

#[allow(clippy::await_holding_refcell_ref, reason = "nothing else runs while the observer is lent")]
async fn run_entries<H: Host>(
    host: &Remote<'_, H>,
    program: &Program,
    options: RunOptions,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Summary> {
    out_of_line(streaming::check_outputs(host, program, &options)).await?;
    let (delivers, shared) = (observer.wants_chunks(), &SharedObserver::new(observer));
    let run_child = |programs: Vec<Program>, ledger: Rc<Ledger>| {
        async move { run_programs(host.inner(), &programs, &ledger, *shared.0.borrow_mut()).await }
            .boxed_local()
    };
    let mut running = Running::new(host, program, &options, shared).await?;
    running.run_programs = (!delivers).then_some(&run_child as _);
    let (cx, mut items) = (&running, Vec::new());
    let streamed = async {
        out_of_line(gather(cx, &mut items, &|question| shared.confirm(question))).await?;
        if options.discover_only || !program.streams || program.is_dry_run() {
            return Ok(Summary::default());
        }
        out_of_line(streaming::of_items(cx, &mut items, *shared.0.borrow_mut())).await
    };
    let streamed = streamed.await;
    out_of_line(conclude(cx, items, streamed)).await
}

/// Runs the stages before the stream: discovery, manifest hooks, fetching and file hooks.
pub async fn gather<H: Host>(
    cx: &Running<'_, H>,
    items: &mut Vec<Item>,
    confirm: &dyn Fn(&str) -> bool,
) -> Result<()> {
    if cx.program.streams {
        deferred(async || foresight::check_resolutions(cx.program)).await?;
    }
    out_of_line(discover(cx, items)).await?;
    out_of_line(streaming::note_listed(cx, items)).await?;
    out_of_line(apply(cx, HookStage::Manifest, items)).await?;
    check_targets_differ(cx.host.path_style(), items)?;
    drop_repeats(cx.program, items);
    if cx.options.discover_only {
        return Ok(());
    }
    if let Some(question) = large_fetch(cx, items)
        && !confirm(&question)
    {
        fail!(
            InvalidArgument,
            [Remedy::region("take only a part"), Remedy::option("yes", "go ahead")],
            "{question}"
        );
    }
    out_of_line(check_named_files(cx, items, HookStage::File)).await?;
    cx.step.set((HookStage::File, fetch::DOWNLOAD));
    if cx.program.calls().any(|call| call.needs_entries() || call.args.contains_key(BARRIER)) {
        deferred(|| references::provide(cx, items)).await?;
    }
    out_of_line(fetch::fetch(cx, items)).await?;
    // Files beside archives are protected only later, since `unzip` may replace what an earlier run
    // unpacked.
    cx.note_inputs(items.iter().filter(|item| !item.is_beside_archives))?;
    out_of_line(apply(cx, HookStage::File, items)).await?;
    cx.note_inputs(items.iter().filter(|item| item.is_beside_archives))?;
    out_of_line(check_named_files(cx, items, HookStage::Stream)).await
}

/// Fails if a hook that `items` will reach, at the stage `next` or later, names a file that will not be there.
async fn check_named_files<H: Host>(cx: &Running<'_, H>, items: &[Item], next: HookStage) -> Result<()> {
    let busy: HashSet<_> = items.iter().filter(|item| !item.has_failed()).map(|item| item.module).collect();
    if busy.is_empty() {
        return Ok(());
    }
    let faults = foresight::missing_files(cx.host, cx.program, next, &|module| !busy.contains(&module)).await;
    faults.into_iter().next().map_or(Ok(()), Err)
}

/// Runs the stages after the stream. If the run has failed `so_far`, it only writes the logs.
pub async fn conclude<H: Host>(
    cx: &Running<'_, H>,
    items: Vec<Item>,
    so_far: Result<Summary>,
) -> Result<Summary> {
    let hooks = async |items: &mut Vec<Item>| {
        out_of_line(apply(cx, HookStage::Collection, items)).await?;
        out_of_line(apply(cx, HookStage::Finalize, items)).await
    };
    conclude_with(cx, items, so_far, hooks).await
}

/// Like [`conclude`], for a caller that runs the `hooks` of those stages in its own way.
pub async fn conclude_with<H: Host>(
    cx: &Running<'_, H>,
    mut items: Vec<Item>,
    so_far: Result<Summary>,
    hooks: impl AsyncFnOnce(&mut Vec<Item>) -> Result<()>,
) -> Result<Summary> {
    let stages = async {
        let summary = so_far?;
        hooks(&mut items).await.map(|()| summary)
    };
    let mut summary = match stages.await {
        Ok(summary) => summary,
        Err(error) => {
            out_of_line(log_failure(cx, &error, items)).await;
            return Err(error);
        }
    };
    let notes = cx.notes.replace(Notes::new(false));
    if !items.is_empty() && items.iter().all(Item::has_failed) {
        return Err(notes.nothing_read());
    }
    summary.warnings.splice(..0, notes.warnings());
    summary.advice.extend(notes.advice());
    summary.remarks.extend(notes.remarks);
    summary.skipped.splice(..0, notes.skipped);
    summary.outputs.extend(cx.outputs.take());
    // A file that a later hook replaced is listed once, and one that it deleted not at all.
    let mut unlisted = cx.removed.take();
    summary.outputs.retain(|name| unlisted.insert(name.clone()));
    summary.add_reported(cx.reported.take());
    summary.entries = Some(items.iter().map(Item::for_log).collect());
    Ok(summary)
}

async fn discover<'a, H: Host>(cx: &Running<'a, H>, items: &mut Vec<Item>) -> Result<()> {
    for (index, module) in cx.program.modules.iter().enumerate() {
        cx.step.set((HookStage::Manifest, &module.name));
        cx.module.set(Some(index));
        match module.find(cx).await {
            Ok(found) if found.is_empty() => cx.warn(&module.name, FOUND_NOTHING),
            Ok(found) => items.extend(found.into_iter().map(|item| Item { module: index, ..item })),
            Err(error) => cx.notes.borrow_mut().skip_or_fail(error.in_file(&module.name))?,
        }
    }
    let notes = cx.notes.borrow();
    if !items.is_empty() {
        return Ok(());
    }
    if !notes.skipped.is_empty() {
        return Err(notes.nothing_read());
    }
    // A run that fails has no summary, so the warnings that may say why go into its error.
    let place = cx.region.as_ref().map(|region| format!(" for the region {region}")).unwrap_or_default();
    let warnings = cx.program.warnings.iter().cloned().chain(notes.warnings());
    let causes = Vec::from_iter(warnings.filter(|warning| !warning.ends_with(FOUND_NOTHING)));
    fail!(NoData, "{}", [vec![format!("no module found a file{place}")], causes].concat().join("; "))
}

/// Runs the hooks of a stage: each module's on its own entries, then the global ones on all.
async fn apply<'a, H: Host>(cx: &Running<'a, H>, stage: HookStage, items: &mut Vec<Item>) -> Result<()> {
    for (module, call) in cx.program.scoped_calls().filter(|(_, call)| call.stage == stage) {
        if !(cx.options.discover_only && call.needs_files()) {
            apply_one(cx, module, call, items).await?;
        }
    }
    Ok(())
}

async fn apply_one<'a, H: Host>(
    cx: &Running<'a, H>,
    module: Option<usize>,
    call: &'a Call,
    items: &mut Vec<Item>,
) -> Result<()> {
    let apply = async |own: &mut Vec<Item>| match call.as_pipeline().zip(cx.run_programs) {
        Some((hook, run)) => out_of_line(deferred(|| child::run(cx, run, hook, own))).await,
        None => call.apply(cx, own).await,
    };
    apply_in_scope(cx, module, call, items, apply).await
}

/// Gives `apply` the entries of `module`, or all of them, and records that they have passed `call`.
pub async fn apply_in_scope<'a, H: Host>(
    cx: &Running<'a, H>,
    module: Option<usize>,
    call: &'a Call,
    items: &mut Vec<Item>,
    apply: impl AsyncFnOnce(&mut Vec<Item>) -> Result<()>,
) -> Result<()> {
    let is_own = |item: &mut Item| module.is_none_or(|module| item.module == module);
    let first = items.iter_mut().position(is_own).unwrap_or(items.len());
    let mut own: Vec<_> = items.extract_if(.., is_own).collect();
    // A hook's arguments can name the file of an entry that is not in its scope.
    for item in own.iter().chain(&*items).filter(|item| item.origin().is_some()) {
        item.held.as_deref().into_iter().chain([item.location()]).for_each(|path| cx.host.note_foreign(path));
    }
    cx.step.set((call.stage, &call.name));
    cx.module.set(module);
    let result = apply(&mut own).await;
    let result = result.and(mark_foreign_lists(cx, &own).await);
    if result.is_ok() {
        cx.add_history(&mut own, &call.name, call.stage);
    }
    items.splice(first..first, own);
    result.map_err(|error| error.within(&call.name))
}

/// Marks the entries that a hook has made from others, such as an archive's members, if those were downloads.
async fn mark_foreign_lists<H: Host>(cx: &Running<'_, H>, items: &[Item]) -> Result<()> {
    for item in items.iter().filter(|item| item.held.is_some()) {
        if let Some(source) = item.text("src_fn") {
            cx.mark_if_foreign(item.path(), source, item.is_from_url()).await?;
        }
    }
    Ok(())
}

/// Writes the logs of a failed run, which say how far each entry got.
pub async fn log_failure<'a, H: Host>(cx: &Running<'a, H>, error: &swathe_core::Error, mut items: Vec<Item>) {
    if error.code == ErrorCode::Cancelled {
        return;
    }
    cx.has_failed.set(true);
    let (stage, hook) = cx.step.get();
    let is_blamed = items.iter().any(Item::has_failed) && !cx.options.ignore_failures;
    for item in items.iter_mut().filter(|item| !item.has_failed()) {
        if !is_blamed {
            item.fail(error, stage, hook);
        }
        item.set("status", "incomplete");
    }
    for (module, call) in cx.program.scoped_calls().filter(|(_, call)| call.log().is_some()) {
        // A log's own error is dropped, since the run's matters more.
        drop(apply_one(cx, module, call, &mut items).await);
    }
}

/// Fails if two different files would be saved to one path.
fn check_targets_differ(style: PathStyle, items: &[Item]) -> Result<()> {
    let mut urls = HashMap::new();
    for item in items.iter().filter(|item| item.in_memory.is_none() || item.held.is_none()) {
        if let Some(first) =
            urls.insert(style.key(item.path()), item.url()).filter(|&first| first != item.url())
        {
            let (first, second) = (shown(first), shown(item.url()));
            fail!(InvalidArgument, "{first} and {second} would both be saved as {}", item.path());
        }
    }
    Ok(())
}

/// Drops repeated entries. A file gets one entry for each module that lists it, but modules that
/// treat a download alike share one.
fn drop_repeats(program: &Program, items: &mut Vec<Item>) {
    let mut listers: HashMap<String, Vec<usize>> = HashMap::new();
    items.retain(|item| {
        let earlier = listers.entry(item.held.as_deref().unwrap_or(item.path()).to_owned()).or_default();
        let is_alike = |&other: &usize| {
            other == item.module
                || item.held.is_none()
                    && program.modules[other].treats_files_as(&program.modules[item.module])
        };
        let is_new = !earlier.iter().any(is_alike);
        earlier.extend(is_new.then_some(item.module));
        is_new
    });
}

fn large_fetch<H: Host>(cx: &Running<'_, H>, items: &[Item]) -> Option<String> {
    let is_searched = |item: &&Item| item.held.is_none() && cx.program.modules[item.module].is_search();
    let sizes: Vec<_> = items
        .iter()
        .filter(is_searched)
        .map(|item| item.fields.get("remote_size").and_then(|size| size.as_u64()))
        .collect();
    let bytes = sizes.iter().flatten().fold(0_u64, |sum, size| sum.saturating_add(*size));
    let size =
        if bytes > 0 { format!(" ({} GB)", Grouped(bytes.div_ceil(1_000_000_000))) } else { String::new() };
    let is_large = sizes.len() > UNASKED_FILES || bytes > UNASKED_BYTES;
    (is_large && cx.region.is_none() && !cx.options.yes)
        .then(|| format!("with no region, this would fetch {}{size}", counted(sizes.len() as u64, "file")))
}
