//! A recipe for one box of its region, ready to run.

use std::rc::Rc;

use swathe_core::{Arguments, HookStage, Host, Result, deferred, fail, is_url, paths};
use swathe_entries::{context::Context, item::Item, pass::Pass};
use swathe_hooks::{call::Call, chain::Chain};
use swathe_job::{
    job::{HookCall, Input, Job},
    options::{self, RunOptions, text_of},
};
use swathe_modules::{Finder, MADE_TEXT, find_paths, save_made};
use swathe_remote::{Fence, Ledger, Remote};
use swathe_sources::{input::Settings, registry::Readers};

use super::{Known, members::Member, passes::plan_passes, read_later::READ_LATER, tiles::RegionBox};

#[derive(Default)]
pub struct Program {
    /// The box's name, if the region has several.
    pub tile: Option<String>,
    pub options: Arguments,
    pub modules: Vec<ModuleCall>,
    pub hooks: Vec<Call>,
    /// The passes over the points: first each module's own, then those over all modules.
    pub passes: Vec<Pass>,
    /// Whether any point is read.
    pub streams: bool,
    pub warnings: Vec<String>,
    /// URLs whose origins are sent the run's headers.
    pub trusted: Vec<String>,
    /// Whether any of the recipe came from a URL. It is then fenced, unless the user trusts it.
    pub is_foreign: bool,
    pub is_fenced: bool,
    /// Whether remote files are downloaded even if they could be read by ranges.
    pub saves_files: bool,
    /// The record of files read and written, which all boxes of the run share.
    pub ledger: Rc<Ledger>,
}

#[derive(Default)]
pub struct ModuleCall {
    pub name: String,
    /// The module's search. `None` if the call is a list of `paths`.
    pub finder: Option<Finder>,
    pub paths: Vec<String>,
    /// The arguments as they were given.
    pub args: Arguments,
    /// The folder that the module downloads into.
    pub folder: String,
    pub reader_args: Arguments,
    pub hooks: Vec<Call>,
    /// The module's own stream hooks, which its points go through ahead of the global ones.
    pub maps: Vec<HookCall>,
}

impl Program {
    pub async fn new<H: Host>(
        host: &Remote<'_, H>,
        known: &Known,
        tile: RegionBox,
        members: &[Member],
        hooks: &[Member],
        is_fenced: bool,
    ) -> Result<Self> {
        let readers = Readers::new(host);
        let (_, shared) = RunOptions::split(&tile.options)?;
        readers.check_given("option", &shared, options::names::<RunOptions>).await?;
        let (mut modules, mut passes) = (Vec::new(), Vec::new());
        // A mosaic ranks its modules, so there each path is one.
        let joins_paths = !hooks.iter().any(|hook| hook.name == "mosaic");
        let is_more_paths = |a: &Member, b: &Member| {
            joins_paths && a.kind == "path" && b.kind == "path" && (&a.args, &a.hooks) == (&b.args, &b.hooks)
        };
        let groups: Vec<_> = members.chunk_by(is_more_paths).collect();
        for (index, group) in groups.iter().enumerate() {
            // Two bundles may share a module.
            if group[0].kind == "module" && groups[..index].contains(group) {
                continue;
            }
            let mut module = ModuleCall::new(known, &readers, &tile, group).await?;
            module.hooks = calls(host, &tile, &group[0].hooks, is_fenced).await?;
            module.maps = plan_passes(Some(modules.len()), &module.hooks, &mut passes)?;
            modules.push(module);
        }
        if modules.is_empty() {
            fail!(InvalidArgument, "no input was given");
        }
        let hooks = calls(host, &tile, hooks, is_fenced).await?;
        plan_passes(None, &hooks, &mut passes)?;
        let (tile, options) = (tile.name, tile.options);
        let mut program = Self {
            tile,
            options,
            modules,
            hooks,
            passes,
            streams: false,
            warnings: Vec::new(),
            trusted: Vec::new(),
            is_foreign: false,
            is_fenced,
            saves_files: false,
            ledger: host.ledger.clone(),
        };
        let streams = program.calls().any(|call| call.stage == HookStage::Stream);
        program.streams = streams;
        // Global hooks come after the modules' own, so with no stream hook among them they follow the stream.
        let global = program.hooks.iter().any(takes_points).then_some(&mut program.hooks);
        let lists = program.modules.iter_mut().map(|module| &mut module.hooks).chain(global);
        lists.filter(|_| streams).for_each(|calls| move_ahead_of_stream(calls));
        if program.as_plain_inputs().is_none() {
            program.check_reader_args(host, &readers, &shared).await?;
        }
        Ok(program)
    }

    /// Checks the reader arguments now, since a mistake would otherwise show only after the
    /// downloads.
    async fn check_reader_args(&self, host: &impl Host, readers: &Readers, shared: &Arguments) -> Result<()> {
        let mut sets: Vec<_> = self.modules.iter().map(|module| module.reader_args.clone()).collect();
        for hooks in
            self.passes.iter().map(|pass| &pass.hooks).chain(self.modules.iter().map(|module| &module.maps))
        {
            sets.push(Chain::new(hooks)?.reader_args);
        }
        sets.dedup();
        for own in sets.into_iter().filter(|_| self.streams) {
            Settings::new(host, readers, shared.clone().into_iter().chain(own).collect()).await?;
        }
        Ok(())
    }

    /// The host, with this program's options and limits on access.
    pub fn host<'a, H: Host>(&self, host: &'a H) -> Result<Remote<'a, H>> {
        let job = Job { options: self.options.clone(), ..Job::read(&self.trusted) };
        Ok(Remote::new(host, &job)?.within(self.fence()).sharing(&self.ledger))
    }

    pub fn fence(&self) -> Option<Fence> {
        let folder = |name| self.options.get(name).map(text_of);
        let folders = [folder("outdir").or(Some(".".to_owned())), folder("sharedCache")]
            .into_iter()
            .flatten()
            .collect();
        self.is_fenced.then_some(Fence { folders })
    }

    /// Every hook call with the index of its module: each module's own, and then the global ones.
    pub fn scoped_calls(&self) -> impl Iterator<Item = (Option<usize>, &Call)> {
        let own = self
            .modules
            .iter()
            .enumerate()
            .flat_map(|(index, module)| module.hooks.iter().map(move |call| (Some(index), call)));
        own.chain(self.hooks.iter().map(|call| (None, call)))
    }

    /// The hooks that follow the stream, in the order that they run.
    pub fn late_calls(&self) -> impl Iterator<Item = (Option<usize>, &Call)> {
        let at = |stage| self.scoped_calls().filter(move |(_, call)| call.stage == stage);
        at(HookStage::Collection).chain(at(HookStage::Finalize))
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.scoped_calls().map(|(_, call)| call)
    }

    /// Whether every module's entries are dropped.
    pub fn is_dry_run(&self) -> bool {
        let drops = |calls: &[Call]| calls.iter().any(Call::is_dry_run);
        drops(&self.hooks) || self.modules.iter().all(|module| drops(&module.hooks))
    }

    /// Whether a pass writes a record of provenance.
    pub fn records_sources(&self) -> bool {
        self.passes.iter().any(|pass| !pass.records.is_empty())
    }

    /// The output folder. Empty for the working directory.
    pub fn folder(&self) -> String {
        self.options.get("outdir").map(text_of).unwrap_or_default()
    }

    /// The program's options, and the arguments of its modules and hooks.
    pub fn arguments(&self) -> impl Iterator<Item = &Arguments> {
        let modules = self.modules.iter().map(|module| &module.args);
        modules.chain(self.calls().map(|call| &call.args)).chain([&self.options])
    }

    /// The files that the hooks were explicitly told to write.
    pub fn named_outputs(&self) -> Vec<String> {
        let passes = self.passes.iter().filter(|pass| pass.template().is_none());
        let ends = self.passes.iter().filter_map(|pass| Chain::new(&pass.hooks).ok()?.end);
        let others = ends.flat_map(|end| end.other_files()).map(|file| file.target.name);
        let names = passes.filter_map(Pass::file).map(String::from).chain(others);
        let (names, folder) =
            (names.chain(self.calls().filter_map(|call| call.output(&mut None))), self.folder());
        names.filter(|name| !name.is_empty()).map(|name| paths::join(&folder, &name)).collect()
    }

    /// The files that the program writes, as far as their names are known before any entry is
    /// found.
    pub fn outputs(&self) -> Vec<String> {
        let folder = self.folder();
        let passes = self.passes.iter().filter(|pass| pass.template().is_none());
        let mut names: Vec<_> = passes.filter_map(Pass::file).map(String::from).collect();
        let mut dem = names.last().cloned();
        names.extend(self.passes.iter().flat_map(|pass| &pass.records).map(|(_, file)| file.clone()));
        names.extend(self.calls().filter_map(|call| call.output(&mut dem)));
        names.iter().map(|name| paths::join(&folder, name)).collect()
    }

    /// Whether remote files are saved. If not, they are read by ranges.
    pub fn downloads(&self) -> bool {
        self.saves_files || !self.streams || self.calls().any(Call::needs_files)
    }

    /// The inputs, each with its module's index, if the program can take the plain path: straight
    /// to the stream, with no entries. This is the only test for that path.
    pub fn as_plain_inputs(&self) -> Option<Vec<(usize, Input)>> {
        let is_plain = self.streams
            && !self.saves_files
            && self.modules.iter().all(|module| module.finder.is_none())
            && self.calls().all(|call| call.stage == HookStage::Stream && !call.needs_entries())
            && self.passes.iter().all(|pass| pass.template().is_none())
            && self.options.get("discoverOnly").is_none_or(|only| only == false);
        let inputs = self.modules.iter().enumerate().flat_map(|(index, module)| {
            module.paths.iter().map(move |path| {
                (index, Input { path: path.clone(), args: module.reader_args.clone(), ..Input::default() })
            })
        });
        is_plain.then(|| inputs.collect())
    }
}

impl ModuleCall {
    /// A call from one module, or from a group of paths that have the same arguments and hooks.
    async fn new(known: &Known, readers: &Readers, tile: &RegionBox, group: &[Member]) -> Result<Self> {
        let (first, args) = (&group[0], tile.fill(&group[0].args)?);
        let mut reader_args = args.clone();
        // Searches are made afresh on every run.
        reader_args.shift_remove("use_cache");
        let outdir = reader_args
            .shift_remove("outdir")
            .filter(|folder| !folder.is_null())
            .map(|folder| text_of(&folder));
        let (name, finder, paths) = if first.kind == "path" {
            readers.check_given("reader argument", &reader_args, Vec::new).await?;
            let name = if is_url(&first.name) { "url_fetcher" } else { "local_fs" };
            (
                name.to_owned(),
                None,
                group.iter().map(|path| tile.fill_text(&path.name)).collect::<Result<_>>()?,
            )
        } else {
            let prepared = deferred(|| async {
                let (names, own);
                names = known.modules.arguments(&first.name)?;
                (own, reader_args) =
                    std::mem::take(&mut reader_args).into_iter().partition(|(name, _)| names.contains(name));
                let checked = readers
                    .check_names("argument", &reader_args, || names)
                    .and_then(|()| known.modules.prepare(&first.name, &own));
                checked.map_err(|error| error.within(&first.name))
            });
            let (name, finder) = prepared.await?;
            (name, Some(finder), Vec::new())
        };
        let root = paths::join(&tile.downloads, outdir.as_deref().unwrap_or("."));
        let folder = paths::join(&root, if finder.is_some() { &name } else { "url_fetcher" });
        Ok(Self { name, finder, paths, args, folder, reader_args, hooks: Vec::new(), maps: Vec::new() })
    }

    pub async fn find<H: Host>(&self, cx: &Context<'_, H>) -> Result<Vec<Item>> {
        let mut items = match &self.finder {
            Some(finder) => finder.find(cx).await?,
            None => find_paths(cx, &self.paths).await?,
        };
        for item in &mut items {
            if item.held.is_none() {
                if !is_url(item.url()) || item.url().to_lowercase().starts_with("file:") {
                    fail!(Denied, "it gave `{}` as a URL", item.url());
                }
                item.set("dst_fn", paths::join(&self.folder, &paths::contained(item.path())?));
                if item.fields.contains_key(MADE_TEXT) {
                    deferred(|| save_made(cx, item)).await?;
                }
            }
            let data_type = self.reader_args.get("data_type").or(item.fields.get("data_type")).cloned();
            item.set("data_type", data_type);
            // The user's reader arguments override the fields that the module set.
            item.fields.retain(|key, _| !self.reader_args.contains_key(key) || key == "data_type");
            item.set_within("metadata", "name", &*self.name);
        }
        Ok(items)
    }

    pub fn treats_files_as(&self, other: &Self) -> bool {
        let is_same = |(a, b): (&Call, &Call)| (&a.name, a.stage, &a.args) == (&b.name, b.stage, &b.args);
        self.reader_args == other.reader_args
            && self.hooks.len() == other.hooks.len()
            && self.hooks.iter().zip(&other.hooks).all(is_same)
    }

    pub fn is_search(&self) -> bool {
        self.finder.as_ref().is_some_and(Finder::is_search)
    }

    pub fn urls(&self) -> Vec<String> {
        self.finder
            .as_ref()
            .map_or_else(|| self.paths.iter().filter(|path| is_url(path)).cloned().collect(), Finder::urls)
    }
}

async fn calls(host: &impl Host, tile: &RegionBox, hooks: &[Member], is_fenced: bool) -> Result<Vec<Call>> {
    let mut calls = Vec::new();
    for hook in hooks {
        // The placeholders in a child recipe are the child's.
        let mut args = hook.args.clone();
        let child = (hook.name == "pipeline").then(|| args.shift_remove_entry("recipe")).flatten();
        let call = Call::new(host, &hook.name, tile.fill(&args)?.into_iter().chain(child).collect()).await?;
        if is_fenced && call.as_pipeline().is_some() {
            return Err(Fence::refusal("run another recipe").within(&call.name));
        }
        if is_fenced && call.runs_programs() {
            return Err(Fence::refusal("run programs").within(&call.name));
        }
        if is_fenced && call.is_unconfined() {
            return Err(Fence::refusal("use a custom hook that is not declared `safe`").within(&call.name));
        }
        // An entry's field can be a reader argument, and a file that one names is known only when the hook has run.
        if is_fenced && call.args.get("key").is_some_and(|key| READ_LATER.contains(&text_of(key).as_str())) {
            return Err(Fence::refusal("name a file through a field of the entries").within(&call.name));
        }
        calls.push(call);
    }
    Ok(calls)
}

/// Checks a hook's arguments, apart from the hooks around it.
pub async fn check_hook(host: &impl Host, tile: &RegionBox, hook: &Member) -> Result<()> {
    let calls = calls(host, tile, std::slice::from_ref(hook), false).await?;
    calls
        .iter()
        .filter_map(Call::for_stream)
        .try_for_each(|call| Chain { is_only_checked: true, ..Chain::default() }.add(&call))
}

/// Moves each raster filter or warp that is listed before any stream hook to the file stage, so that it works on the
/// sources.
fn move_ahead_of_stream(calls: &mut [Call]) {
    let early = calls.iter_mut().take_while(|call| !takes_points(call));
    for call in early.filter(|call| call.may_precede_stream() && call.stage == HookStage::Collection) {
        call.stage = HookStage::File;
    }
}

fn takes_points(call: &Call) -> bool {
    call.for_stream().is_some_and(|call| !Chain::only_sets_reader_args(&call))
}
