//! From a job's inputs to files, each with its reader's settings.

mod discover;
mod profiles;
mod settings;
mod singled;

use std::{cell::Cell, collections::HashMap, rc::Rc};

use futures::{FutureExt, StreamExt, future::LocalBoxFuture, stream};
use swathe_core::{Entry, ErrorCode, Grouped, Host, HostFile, Result, Task, fail, is_url, ordered};
use swathe_formats::datalist::{self, Listed};

pub use self::{
    discover::{LOOKUPS, Search, USUAL_KIND, discover, is_incidental, is_note, kind_of},
    profiles::PROFILES,
    settings::Settings,
    singled::{SINGLED, Singled, check_singled},
};
use crate::{
    Arguments, Input,
    options::{self, RunOptions},
    paths,
    registry::Readers,
    remote::shown,
    summary::Notes,
};

const MAX_LIST_BYTES: u64 = 256 << 20;
const MAX_LIST_DEPTH: usize = 32;
/// In all the lists of a run. Lists that name each other many times would otherwise multiply without end.
const MAX_LISTED: u64 = 1_000_000;

/// A file to read.
pub type Chosen = (Entry, Rc<Settings>);

/// What a path stands for: files, those that cannot be opened, and warnings.
#[derive(Default)]
struct Expansion {
    files: Vec<Result<Chosen>>,
    warnings: Vec<(String, String)>,
}

struct Expander<'a, H> {
    host: &'a H,
    readers: &'a Readers,
    search: Search<'a>,
    listed: Cell<u64>,
}

/// Every file of every input, in order.
pub async fn expand<H: Host>(
    host: &H,
    inputs: &[Input],
    (options, shared, readers): (&RunOptions, &Arguments, &Readers),
    notes: &mut Notes,
) -> Result<Vec<Chosen>> {
    readers.check_names("option", shared, options::names::<RunOptions>)?;
    let mut paths: Vec<(String, Rc<Settings>)> = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        // A shell's glob gives thousands of inputs with the same arguments.
        let is_alike = |other: &Input| {
            (&other.args, &other.hooks, other.owner) == (&input.args, &input.hooks, input.owner)
        };
        let settings = match paths.last().filter(|_| is_alike(&inputs[index - 1])) {
            Some((_, previous)) => previous.clone(),
            None => {
                let given = shared.clone().into_iter().chain(input.args.clone()).collect();
                Rc::new(Settings::new(host, readers, given).await?.with_maps(&input.hooks, input.owner))
            }
        };
        paths.push((input.path.clone(), settings));
    }
    // `tiles/*` in a shell takes in the sidecars of the last run.
    let given: std::collections::HashSet<String> = inputs.iter().map(|input| input.path.clone()).collect();
    paths.retain(|(path, _)| !path.strip_suffix(".inf").is_some_and(|data| given.contains(data)));

    let search = Search::new(options.ext.as_ref(), readers, &options.outputs);
    let expander = Expander { host, readers, search, listed: Cell::new(0) };
    let expansion = expander.all(paths, &[]).await?;
    expansion.warnings.iter().for_each(|(path, warning)| notes.warn(path, warning));

    let mut files = Vec::new();
    let mut seen: HashMap<String, Rc<Settings>> = HashMap::new();
    for file in expansion.files {
        match file {
            Ok((entry, settings)) => match seen.insert(entry.location.clone(), settings.clone()) {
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
    /// `within` holds the locations of the lists that led here.
    fn all<'a>(
        &'a self,
        paths: Vec<(String, Rc<Settings>)>,
        within: &'a [String],
    ) -> LocalBoxFuture<'a, Result<Expansion>> {
        let expanding = async move {
            let tasks = paths
                .into_iter()
                .map(|(path, settings)| Task { bytes: 0, future: self.one(path, settings, within) });
            let (mut parts, mut all) = (ordered(stream::iter(tasks), LOOKUPS), Expansion::default());
            while let Some(part) = parts.next().await {
                all.extend(part?);
            }
            Ok(all)
        };
        expanding.boxed_local()
    }

    async fn one(&self, path: String, settings: Rc<Settings>, within: &[String]) -> Result<Expansion> {
        let mut all = Expansion::default();
        let (entries, warning) = discover(self.host, &path, &self.search, settings.format.as_ref())
            .await
            .unwrap_or_else(|error| (vec![Err(error.in_file(&shown(&path)))], None));
        all.warnings.extend(warning.map(|warning| (shown(&path), warning)));
        for entry in entries {
            match entry {
                Ok(list) if settings.is_list || list.name.to_lowercase().ends_with(datalist::EXTENSION) => {
                    match self.lines(&list, &settings, within).await {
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
        outer: &Settings,
        within: &[String],
    ) -> Result<Vec<(String, Rc<Settings>)>> {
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
        let (mut paths, mut known) = (Vec::new(), HashMap::new());
        for listed in lines {
            let at_line = |error: swathe_core::Error| error.within(format_args!("line {}", listed.line));
            let key = (listed.data_type.clone(), listed.weight.to_bits(), listed.uncertainty.to_bits());
            if !known.contains_key(&key) {
                let settings = Settings::new(self.host, self.readers, outer.for_listed(&listed)).await;
                known.insert(
                    key.clone(),
                    Rc::new(settings.map_err(at_line)?.with_maps(&outer.maps, outer.owner)),
                );
            }
            paths.push((path_of(list, &listed).map_err(at_line)?, known[&key].clone()));
        }
        Ok(paths)
    }
}

impl Expansion {
    fn extend(&mut self, other: Self) {
        self.files.extend(other.files);
        self.warnings.extend(other.warnings);
    }
}

fn path_of(list: &Entry, Listed { path, .. }: &Listed) -> Result<String> {
    let is_absolute = paths::is_absolute(path);
    if is_absolute && is_url(&list.location) {
        fail!(Denied, "a remote list may not name a file on this machine");
    }
    Ok(if is_absolute || is_url(path) { path.clone() } else { list.beside(path) })
}
