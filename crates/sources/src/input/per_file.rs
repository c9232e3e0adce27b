//! `readerArgsFor`: reader arguments for single files, wherever in the inputs those are found.

use std::{collections::HashMap, rc::Rc};

use glob::{MatchOptions, Pattern};
use swathe_core::{Arguments, Entry, Host, Result, fail, is_url, paths};
use swathe_job::{job::Input, notes::Notes, options::RunOptions, secrets::shown};

use super::{Chosen, ReadOptions, expand, settings::Settings};
use crate::registry::Readers;

/// The option's name.
pub const PER_FILE_OPTION: &str = "readerArgsFor";
const GLOB: MatchOptions = MatchOptions {
    case_sensitive: false,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// The rules of `readerArgsFor`, in order.
pub struct PerFileArguments(Vec<Rule>);

struct Rule {
    /// A path, a glob or a URL without its credentials.
    name: String,
    /// The location of the file or folder that the rule names, if that is on this machine.
    location: Option<String>,
    is_folder: bool,
    /// If there is no such file: the name as a glob, both as typed and made absolute.
    globs: Vec<Pattern>,
    args: Arguments,
}

impl PerFileArguments {
    pub async fn new(host: &impl Host, options: &RunOptions, readers: &Readers) -> Result<Self> {
        let mut rules = Vec::new();
        for (path, args) in &options.reader_args_for {
            let name = shown(path);
            let Some(args) = args.as_object().cloned() else {
                fail!(InvalidArgument, "`readerArgsFor` needs a mapping of reader arguments for {name}");
            };
            readers.check_given("reader argument", &args, Vec::new).await?;
            let (mut found, mut globs) = (None, vec![name.clone()]);
            if !is_url(path) {
                found = host.inspect(path).await.ok().flatten();
                globs.extend(paths::absolute(host, path).await.ok());
            }
            let globs = globs.iter().filter(|_| found.is_none());
            let globs = globs.filter_map(|glob| Pattern::new(&slashed(glob)).ok()).collect();
            let is_folder = found.as_ref().is_some_and(|entry| entry.directory);
            rules.push(Rule { name, location: found.map(|entry| entry.location), is_folder, globs, args });
        }
        Ok(Self(rules))
    }

    /// The files of `inputs`, with the rules applied. A named folder or list passes its arguments on to the files in
    /// it.
    pub async fn expand(
        &self,
        host: &impl Host,
        inputs: &[Input],
        reading: ReadOptions<'_>,
        readers: &Readers,
        notes: &mut Notes,
    ) -> Result<Vec<Chosen>> {
        if self.0.is_empty() {
            return expand(host, inputs, reading, readers, notes).await;
        }
        let mut inputs = inputs.to_vec();
        for input in &mut inputs {
            input.args.extend(merged(self.0.iter().filter(|rule| rule.is_for_input(&input.path))));
        }
        let mut files = expand(host, &inputs, reading, readers, notes).await?;
        let is_passed_on =
            |rule: &Rule| rule.is_folder && inputs.iter().any(|input| rule.is_for_input(&input.path));
        let (apart, mut made) =
            (Vec::from_iter(self.0.iter().filter(|rule| !is_passed_on(rule))), HashMap::new());
        let originals = originals(&inputs);
        // The cloned list keeps the old settings alive, since their addresses are the cache's keys.
        for (old, (entry, settings)) in files.clone().iter().map(|(_, old)| old).zip(&mut files) {
            let original = originals.get(&*entry.name);
            let mut args =
                merged(apart.iter().copied().filter(|rule| rule.is_for(original.unwrap_or(entry))));
            args.retain(|name, _| original.is_none() || outlasts_rewriting(name));
            if args.is_empty() {
                continue;
            }
            let key = (Rc::as_ptr(old), serde_json::json!(args).to_string());
            if !made.contains_key(&key) {
                let changed = old.changed(host, readers, args).await;
                made.insert(
                    key.clone(),
                    Rc::<Settings>::new(changed.map_err(|error| error.in_file(&entry.name))?),
                );
            }
            *settings = made[&key].clone();
        }
        Ok(files)
    }

    /// Fails if a rule matches none of `files`, which are all the files of `inputs`.
    pub fn check_used<'a>(
        &self,
        inputs: &[Input],
        files: impl Iterator<Item = &'a Entry> + Clone,
    ) -> Result<()> {
        let originals = originals(inputs);
        let is_used = |rule: &&Rule| {
            inputs.iter().any(|input| rule.is_for_input(&input.path))
                || files.clone().any(|file| rule.is_for(originals.get(&*file.name).unwrap_or(file)))
        };
        let Some((rule, example)) = self.0.iter().find(|rule| !is_used(rule)).zip(files.clone().next())
        else {
            return Ok(());
        };
        fail!(
            InvalidArgument,
            "reader arguments are given for {}, which is not among the files to read; those have names such as {}",
            rule.name,
            example.name
        )
    }
}

/// Fails if a `readerArgsFor` rule matches no input of the whole run. A single pass may see only some of the inputs.
pub async fn check_per_file_rules(host: &impl Host, inputs: &[Input], options: &Arguments) -> Result<()> {
    if !options.contains_key(PER_FILE_OPTION) {
        return Ok(());
    }
    let ((options, shared), readers) = (RunOptions::split(options)?, Readers::new(host));
    let per_file = PerFileArguments::new(host, &options, &readers).await?;
    // Files that cannot be opened are reported by the passes that read them.
    let mut notes = Notes::new(true);
    let reading = ReadOptions { options: &options, reader_args: &shared };
    let files = per_file.expand(host, inputs, reading, &readers, &mut notes).await?;
    if notes.skipped.is_empty() {
        per_file.check_used(inputs, files.iter().map(|(file, _)| file))
    } else {
        Ok(())
    }
}

impl Rule {
    fn is_for_input(&self, path: &str) -> bool {
        slashed(&shown(path)).trim_end_matches('/') == slashed(&self.name).trim_end_matches('/')
    }

    fn is_for(&self, file: &Entry) -> bool {
        let (name, location) = (slashed(&shown(&file.name)), slashed(&file.location));
        let is_within = |own: &String| {
            location.strip_prefix(&slashed(own)).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let spellings = [&name, &location, paths::split(&name).1];
        name == slashed(&self.name)
            || self.location.as_ref().is_some_and(is_within)
            || self.globs.iter().any(|glob| spellings.iter().any(|text| glob.matches_with(text, GLOB)))
    }
}

/// Whether a reader argument still applies to a raster after a hook has read it and written it anew.
pub fn outlasts_rewriting(name: &str) -> bool {
    matches!(name, "weight" | "uncertainty" | "allow_mixed_datums" | "drop_unshifted")
}

/// For each input that a hook has written anew, the old file, which is the one that rules name.
fn originals(inputs: &[Input]) -> HashMap<&str, Entry> {
    let entry = |old: &String| Entry { name: old.clone(), location: old.clone(), ..Entry::default() };
    inputs.iter().filter_map(|input| Some((&*input.path, entry(input.rewritten_from.as_ref()?)))).collect()
}

/// The arguments of some rules together. Later rules override earlier ones.
fn merged<'a>(rules: impl Iterator<Item = &'a Rule>) -> Arguments {
    rules.flat_map(|rule| rule.args.clone()).collect()
}

fn slashed(path: &str) -> String {
    path.replace('\\', "/")
}
