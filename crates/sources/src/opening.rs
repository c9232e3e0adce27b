//! Opening every input before any work starts, so that a bad one fails the run at once.

use std::{collections::HashMap, rc::Rc};

use futures::{StreamExt, TryStreamExt, stream};
use swathe_core::{Host, Result, Task, deferred, fail, ordered, out_of_line};
use swathe_job::{
    job::Input,
    notes::Notes,
    observer::{Observer, Progress, Stage},
    options::Sidecars,
    secrets::shown,
};
use swathe_spill::budget::Budget;

use crate::{
    input::{LOOKUPS, PerFileArguments, ReadOptions, Settings},
    overrides::{self, is_override},
    registry::Readers,
    source::Source,
};

/// Opens every file of every input, in order. The result has at least one source, unless the run is a check.
pub async fn open_all<H: Host>(
    host: &H,
    inputs: &[Input],
    reading: ReadOptions<'_>,
    notes: &mut Notes,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Vec<Source>> {
    let mut sources = open_each(host, inputs, reading, notes, observer).await?;
    if sources.is_empty() {
        let has_findings = notes.is_checking() && !notes.skipped.is_empty();
        return if has_findings { Ok(sources) } else { Err(notes.nothing_read()) };
    }
    let is_overridden =
        |source: &Source| source.settings.given.keys().any(|name| is_override(name) || name == "profile");
    if sources.len() > 1 && sources.iter().any(is_overridden) {
        deferred(|| keep_arguments_apart(host, &mut sources, inputs, notes)).await?;
    }
    if notes.skipped.is_empty() {
        check_arguments_were_taken(&sources)?;
    }
    Ok(sources)
}

/// The settings that [`open_all`] would give each file, for files that are opened one at a time.
#[derive(Default)]
pub struct SettingsByFile(HashMap<String, Rc<Settings>>);

impl SettingsByFile {
    /// Works out the settings. The files are opened only if some argument may be meant for just some of them.
    pub async fn new(
        host: &impl Host,
        inputs: &[Input],
        reading: ReadOptions<'_>,
        notes: &mut Notes,
    ) -> Result<Self> {
        let ReadOptions { options, reader_args } = reading;
        let mut shared = reader_args.keys().chain(inputs.iter().flat_map(|input| input.shared.keys()));
        if options.reader_args_for.is_empty() && (inputs.len() < 2 || !shared.any(|name| is_override(name))) {
            return Ok(Self::default());
        }
        // A file that cannot be opened is reported when its turn comes.
        let mut sources = open_each(host, inputs, reading, &mut Notes::new(true), &mut ()).await?;
        deferred(|| keep_arguments_apart(host, &mut sources, inputs, notes)).await?;
        let named =
            |Source { entry, settings, .. }| [(entry.name, settings.clone()), (entry.location, settings)];
        Ok(Self(sources.into_iter().flat_map(named).collect()))
    }

    /// A file's settings, or None if its own arguments need no change.
    pub fn of(&self, path: &str) -> Option<&Rc<Settings>> {
        self.0.get(path).or_else(|| self.0.get(&shown(path)))
    }

    pub fn input(&self, input: Input) -> Input {
        match self.of(&input.path) {
            Some(settings) => Input { args: settings.given.clone(), ..input },
            None => input,
        }
    }
}

async fn open_each<H: Host>(
    host: &H,
    inputs: &[Input],
    reading: ReadOptions<'_>,
    notes: &mut Notes,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Vec<Source>> {
    let (readers, sidecars) = (Readers::new(host), Sidecars::choose(reading.options.sidecars, host)?);
    let per_file = out_of_line(PerFileArguments::new(host, reading.options, &readers)).await?;
    let files = per_file.expand(host, inputs, reading, &readers, notes).await?;
    Budget::of(host).beside_sources(files.len())?;
    let total = files.len() as u64;
    let opening = files.into_iter().map(|(entry, settings)| Task {
        bytes: 0,
        future: Source::open(host, entry, settings, &readers, sidecars),
    });
    let mut opening = ordered(stream::iter(opening), LOOKUPS).zip(stream::iter(1..));
    let mut sources = Vec::new();
    while let Some((source, done)) = opening.next().await {
        match source {
            Ok(source) => {
                source.warnings().for_each(|warning| notes.warn(source.name(), warning));
                sources.push(source);
            }
            Err(error) => notes.skip_or_fail(error)?,
        }
        observer.progress(Progress { stage: Stage::Opening, done, total })?;
    }
    Ok(sources)
}

/// Reopens each source that got an argument which was meant for other sources, without that argument.
async fn keep_arguments_apart(
    host: &impl Host,
    sources: &mut [Source],
    inputs: &[Input],
    notes: &mut Notes,
) -> Result<()> {
    let (changes, readers) = (overrides::not_meant(sources, inputs, notes)?, &Readers::new(host));
    let (mut made, mut opening) = (HashMap::new(), Vec::new());
    for (&place, changes) in &changes {
        let Source { entry, settings, sidecars, .. } = &sources[place];
        let key = (Rc::as_ptr(settings), Vec::from_iter(changes.keys()));
        if !made.contains_key(&key) {
            made.insert(key.clone(), Rc::new(settings.changed(host, readers, changes.clone()).await?));
        }
        let future = Source::open(host, entry.clone(), Rc::clone(&made[&key]), readers, *sidecars);
        opening.push(Task { bytes: 0, future });
    }
    let opened: Vec<_> = ordered(stream::iter(opening), LOOKUPS).try_collect().await?;
    changes.keys().zip(opened).for_each(|(&place, source)| sources[place] = source);
    Ok(())
}

/// Fails on a reader argument that applies to no file, since it would silently do nothing.
fn check_arguments_were_taken(sources: &[Source]) -> Result<()> {
    let taken: std::collections::HashSet<_> =
        sources.iter().flat_map(|source| source.own_args.keys()).collect();
    for source in sources {
        // `recover` is harmless on a format that has no use for it.
        if let Some(name) =
            source.settings.format_args.keys().find(|name| *name != "recover" && !taken.contains(name))
        {
            fail!(
                InvalidArgument,
                "the reader argument `{name}` does not apply to {}, which is {}",
                source.name(),
                source.metadata().format
            );
        }
    }
    Ok(())
}
