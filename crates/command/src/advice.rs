//! Remedies and the names of options, as they are typed in the command that was run.

use std::collections::HashSet;

use clap::Command;
use swathe_core::{Error, Remedy, RemedyKind};

/// Settings whose flag has another name than their own.
const RENAMED: [(&str, &str); 2] = [("vector_srs", "clip-srs"), ("stream-reproject", "crs")];

/// Options that a cause or a warning may mention, between backticks.
const MENTIONED: [&str; 13] = [
    "aoiSrs",
    "bands",
    "classes",
    "columns",
    "download",
    "ext",
    "label",
    "maxWorkers",
    "max_z",
    "min_z",
    "retries",
    "scaling",
    "stats",
];

/// What decides how a setting is typed.
pub struct Dialect {
    /// The long flags of the verb that was run, without their dashes.
    flags: HashSet<String>,
    /// The input, if the command names only one.
    only_input: Option<String>,
}

impl Dialect {
    pub fn new(command: &Command, verb: &str, paths: &[String]) -> Self {
        let arguments = command.find_subcommand(verb).into_iter().flat_map(Command::get_arguments);
        let flags = arguments.filter_map(|argument| argument.get_long().map(String::from)).collect();
        Self { flags, only_input: paths.first().filter(|_| paths.len() == 1).cloned() }
    }

    /// The cause of `error`, and then its remedies.
    pub fn advice(&self, error: &Error) -> String {
        let error = Error { message: self.with_flags(&error.message), ..error.clone() };
        error.advice_spelled(|remedy| self.spell(remedy))
    }

    /// `text` with each option that it mentions as its flag, where this command has one.
    pub fn with_flags(&self, text: &str) -> String {
        MENTIONED.iter().fold(text.to_owned(), |text, name| {
            let mention = format!("`{name}`");
            // The others are also the names of hooks' arguments.
            let flag = || self.flag(name).or_else(|| (*name == "aoiSrs").then(|| flag_elsewhere(name)));
            match text.contains(&mention).then(flag).flatten() {
                Some(flag) => text.replace(&mention, &flag),
                None => text,
            }
        })
    }

    fn spell(&self, remedy: &Remedy) -> String {
        let (name, value) = (&remedy.name, remedy.shown_value());
        match (remedy.kind, self.flag(name)) {
            (RemedyKind::ReaderArgument, _) => match self.file_to_name(remedy) {
                Some(file) => format!("--reader-args-for {} {name}={}", quoted(file), quoted(value)),
                None => format!("--reader-args {name}={}", quoted(value)),
            },
            (RemedyKind::EarlierHook, Some(flag)) => {
                format!("{flag} {}", quoted(value.split_once('=').map_or(value, |(_, value)| value)))
            }
            (RemedyKind::EarlierHook, None) => {
                format!("the hook `{}` ahead of the last", remedy.assignment())
            }
            (RemedyKind::ModuleArgument, _) => format!("the module's argument `{}`", remedy.assignment()),
            (_, Some(flag)) if remedy.is_switch() => flag,
            (_, Some(flag)) => format!("{flag} {}", quoted(value)),
            (RemedyKind::HookArgument, None) => format!("the hook's argument `{}`", remedy.assignment()),
            (RemedyKind::Option, None) => flag_elsewhere(name),
        }
    }

    /// An argument for every input could change the others, except `recover`, which touches only damaged ones.
    fn file_to_name<'a>(&self, remedy: &'a Remedy) -> Option<&'a str> {
        let is_among_others = |file: &&str| self.only_input.as_deref() != Some(file);
        remedy.file.as_deref().filter(is_among_others).filter(|_| remedy.name != "recover")
    }

    /// The flag of this command that stands for a setting.
    fn flag(&self, name: &str) -> Option<String> {
        let renamed = RENAMED.iter().find(|(own, _)| *own == name);
        let long = renamed.map_or_else(|| kebab_case(name), |(_, flag)| (*flag).to_owned());
        self.flags.contains(&long).then(|| format!("--{long}"))
    }
}

/// For an option that the command at hand has no flag for.
fn flag_elsewhere(name: &str) -> String {
    let verb = if matches!(name, "aoiSrs" | "bands") { "zonal" } else { "run" };
    format!("--{}, in `swathe {verb}`,", kebab_case(name))
}

fn kebab_case(name: &str) -> String {
    heck::ToKebabCase::to_kebab_case(name)
}

/// Names come from users' files, and must stay text when the advice is pasted into a shell.
fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.replace('\0', ""), Into::into)
}
