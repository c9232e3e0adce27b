//! Expands a job's inputs into files, each with its reader's settings.

mod discover;
mod per_file;
mod profiles;
mod settings;

use std::{
    cell::Cell,
    collections::{HashMap, HashSet},
    rc::Rc,
};

use futures::{FutureExt, StreamExt, future::LocalBoxFuture, stream};
use swathe_core::{
    Arguments, Entry, ErrorCode, Grouped, Host, HostFile, Result, Task, Warning, deferred, fail, is_url,
    ordered, paths,
};
use swathe_formats::datalist;
use swathe_job::{
    job::Input,
    notes::Notes,
    options::{self, RunOptions},
    secrets::shown,
};
use swathe_remote::{identity, receipt_path};

use crate::{reach::referred, registry::Readers};

pub use self::{
    discover::{FileFilter, LOOKUPS, USUAL_KIND, discover, is_note, kind_of},
    per_file::{PER_FILE_OPTION, PerFileArguments, check_per_file_rules, outlasts_rewriting},
    profiles::{PROFILES, is_known_type},
    settings::Settings,
};

const MAX_LIST_BYTES: u64 = 256 << 20;
const MAX_LIST_DEPTH: usize = 32;
/// The most entries in all the datalists of a run. Lists that name each other could otherwise multiply without end.
const MAX_LISTED: u64 = 1_000_000;

/// What a run says about reading, for all of its inputs.
#[derive(Clone, Copy)]
pub struct ReadOptions<'a> {
    pub options: &'a RunOptions,
    /// The reader arguments that every input gets, unless it has its own of the same name.
    pub reader_args: &'a Arguments,
}

/// A file to read, with its reader's settings.
pub type Chosen = (Entry, Rc<Settings>);

/// A path that was given or listed.
struct Named {
    path: String,
    settings: Rc<Settings>,
    /// See [`Input::origin`].
    origin: Option<String>,
}

/// What a path stands for: files, those that cannot be opened, and warnings.
#[derive(Default)]
struct Expansion {
    files: Vec<Result<Chosen>>,
    /// Each with the path that it is about.
    warnings: Vec<(String, Warning)>,
}

struct Expander<'a, H> {
    host: &'a H,
    readers: &'a Readers,
    search: FileFilter<'a>,
    listed: Cell<u64>,
}

/// Every file of every input, in order.
pub async fn expand<H: Host>(
    host: &H,
    inputs: &[Input],
    ReadOptions { options, reader_args: shared }: ReadOptions<'_>,
    readers: &Readers,
    notes: &mut Notes,
) -> Result<Vec<Chosen>> {
    readers.check_given("option", shared, options::names::<RunOptions>).await?;
    let mut paths: Vec<Named> = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        // A shell's glob gives thousands of inputs with the same arguments.
        let is_alike = |other: &Input| {
            (&other.args, &other.hooks, other.owner) == (&input.args, &input.hooks, input.owner)
        };
        let settings = match paths.last().filter(|_| input.handed.is_none() && is_alike(&inputs[index - 1])) {
            Some(previous) => previous.settings.clone(),
            None => {
                let given = shared.clone().into_iter().chain(input.args.clone()).collect();
                let settings =
                    Settings::new(host, readers, given).await?.with_maps(&input.hooks, input.owner);
                Rc::new(Settings { handed: input.handed.clone(), ..settings })
            }
        };
        if input.origin.is_some() {
            host.note_foreign(&input.path);
        }
        paths.push(Named { path: input.path.clone(), settings, origin: input.origin.clone() });
    }
    let paths = without_sidecars(paths, |named| &named.path);

    let search = FileFilter::new(options.ext.as_ref(), readers, &options.outputs);
    let expander = Expander { host, readers, search, listed: Cell::new(0) };
    let expansion = expander.all(paths, &[]).await?;
    expansion.warnings.iter().for_each(|(path, warning)| notes.advise(path, warning.clone()));

    let mut files = Vec::new();
    let mut seen: HashMap<u64, Rc<Settings>> = HashMap::new();
    expansion.files.iter().flatten().try_for_each(|(file, _)| host.note_input(file))?;
    for file in expansion.files {
        match file {
            Ok((entry, settings)) => match seen.insert(identity(host.path_style(), &entry), settings.clone())
            {
                Some(earlier) if (&earlier.given, &earlier.maps) == (&settings.given, &settings.maps) => {
                    notes.warn(&entry.name, "listed twice, read once")
                }
                _ => files.push((entry, settings)),
            },
            Err(error) => notes.skip_or_fail(error)?,
        }
    }
    Ok(files)
}

impl<H: Host> Expander<'_, H> {
    /// Expands `paths`. `within` holds the locations of the datalists that led here.
    fn all<'a>(&'a self, paths: Vec<Named>, within: &'a [String]) -> LocalBoxFuture<'a, Result<Expansion>> {
        let expanding = async move {
            let tasks = paths.into_iter().map(|named| Task { bytes: 0, future: self.one(named, within) });
            let (mut parts, mut all) = (ordered(stream::iter(tasks), LOOKUPS), Expansion::default());
            while let Some(part) = parts.next().await {
                all.extend(part?);
            }
            Ok(all)
        };
        expanding.boxed_local()
    }

    async fn one(&self, Named { path, settings, origin }: Named, within: &[String]) -> Result<Expansion> {
        let mut all = Expansion::default();
        let (entries, warning) = discover(self.host, &path, &self.search, settings.format.as_ref())
            .await
            .unwrap_or_else(|error| (vec![Err(error.in_file(&shown(&path)))], None));
        all.warnings.extend(warning.map(|warning| (shown(&path), warning)));
        for entry in entries {
            match entry {
                Ok(list) if settings.is_list || is_list_name(&list.name) => {
                    match deferred(|| self.lines(&list, origin.as_deref(), &settings, within)).await {
                        Ok(paths) => all.extend(self.all(paths, &[within, &[list.location]].concat()).await?),
                        Err(error) if error.code == ErrorCode::TooLarge => {
                            return Err(error.in_file(&list.name));
                        }
                        Err(error) => all.files.push(Err(error.in_file(&list.name))),
                    }
                }
                entry => all.files.push(entry.map(|entry| (entry, settings.clone()))),
            }
        }
        Ok(all)
    }

    async fn lines(
        &self,
        list: &Entry,
        origin: Option<&str>,
        outer: &Settings,
        within: &[String],
    ) -> Result<Vec<Named>> {
        if within.contains(&list.location) {
            fail!(Damaged, "the list includes itself");
        }
        if within.len() >= MAX_LIST_DEPTH {
            fail!(TooLarge, "lists may nest {MAX_LIST_DEPTH} deep");
        }
        let lines = datalist::parse(&HostFile(self.host, list).whole(MAX_LIST_BYTES).await?)?;
        self.listed.set(self.listed.get() + lines.len() as u64);
        if self.listed.get() > MAX_LISTED {
            fail!(TooLarge, "the lists of one run may have {} entries", Grouped(MAX_LISTED));
        }
        if lines.is_empty() && within.is_empty() {
            fail!(NotFound, "the list names no files");
        }
        // A list that was downloaded, unpacked or copied may refer only to what it could at its origin.
        let base = origin.map_or_else(
            || list.clone(),
            |origin| Entry {
                name: origin.into(),
                location: origin.into(),
                is_given: !is_url(origin),
                ..Entry::default()
            },
        );
        let is_confined = base.is_own() && self.may_be_foreign(list, within).await?;
        let (mut paths, mut known) = (Vec::new(), HashMap::new());
        for listed in lines {
            let at_line = |error: swathe_core::Error| error.within(format_args!("line {}", listed.line));
            let key = (listed.data_type.clone(), listed.weight.to_bits(), listed.uncertainty.to_bits());
            if !known.contains_key(&key) {
                let settings = Settings::new(self.host, self.readers, outer.for_listed(&listed)).await;
                known.insert(key.clone(), Rc::new(settings.map_err(at_line)?.with_maps_of(outer)));
            }
            if is_confined && !is_url(&listed.path) && paths::contained(&listed.path).is_err() {
                return Err(at_line(ErrorCode::Denied.error(
                    "a list that came in a download, or that a recipe from a URL could have made, may name no file \
                     outside its folder; if you trust it, copy it to a new name that ends in .datalist",
                )));
            }
            // Lists from Windows use backslashes. Elsewhere a real name may hold one, so try that reading first.
            let mut path = referred(&base, &listed.path).map_err(at_line)?;
            if !is_url(&listed.path)
                && listed.path.contains('\\')
                && (is_url(&path) || self.host.inspect(&path).await?.is_none())
            {
                path = referred(&base, &listed.path.replace('\\', "/")).map_err(at_line)?;
            }
            if base.is_own() && !is_confined {
                self.host.note_own_url(&path);
            }
            paths.push(Named { path, settings: known[&key].clone(), origin: None });
        }
        Ok(paths)
    }

    /// Whether an earlier run may have downloaded or made a list on the disk. Only a receipt shows that, and a file that
    /// is not named as a list gets none, so such a file is trusted only if the user said to read it as one.
    async fn may_be_foreign(&self, list: &Entry, within: &[String]) -> Result<bool> {
        let is_disguised = !is_list_name(&list.name);
        if is_disguised && self.host.is_fenced() {
            return Ok(true);
        }
        for location in within.iter().filter(|_| is_disguised).chain([&list.location]) {
            if !is_url(location) && self.host.inspect(&receipt_path(location)).await?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Expansion {
    fn extend(&mut self, other: Self) {
        self.files.extend(other.files);
        self.warnings.extend(other.warnings);
    }
}

/// Drops the sidecars of other inputs, which a shell's `tiles/*` picks up after a first run.
pub fn without_sidecars<T>(mut inputs: Vec<T>, path: impl Fn(&T) -> &String) -> Vec<T> {
    let given: HashSet<String> = inputs.iter().map(|input| path(input).clone()).collect();
    let follows =
        |input: &T, ending| path(input).strip_suffix(ending).is_some_and(|data| given.contains(data));
    inputs.retain(|input| !follows(input, ".inf") && !follows(input, ".meta.json"));
    inputs
}

pub fn is_list_name(name: &str) -> bool {
    name.to_lowercase().ends_with(datalist::EXTENSION)
}
