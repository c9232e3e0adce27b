//! Remedies, spelled as the flags of the command that was run.

use clap::Command;
use heck::ToKebabCase;
use swathe_core::{Remedy, RemedyKind};

/// Hooks' arguments whose flag has another name.
const RENAMED: [(&str, &str); 2] = [("vector_srs", "clip-srs"), ("dst_srs", "crs")];
/// Where several verbs have a flag, advice sends the user to one of these, whose jobs a plan can be made of.
const GENERAL_VERBS: [&str; 2] = ["run", "zonal"];

/// What decides how a setting is typed.
pub struct Dialect {
    command: Command,
    /// The name of the verb that was run.
    verb: String,
    /// The input, if the command line names only one.
    only_input: Option<String>,
}

impl Dialect {
    pub fn new(command: Command, verb: &str, paths: &[String]) -> Self {
        Self {
            command,
            verb: verb.to_owned(),
            only_input: paths.first().filter(|_| paths.len() == 1).cloned(),
        }
    }

    /// Words `cause` and then `remedies`, which can be pasted after the command.
    pub fn advice(&self, cause: &str, remedies: &[Remedy]) -> String {
        Remedy::advise(cause, remedies, |remedy| self.spell(remedy))
    }

    fn spell(&self, remedy: &Remedy) -> String {
        let (name, value, assignment) = (&remedy.name, remedy.shown_value(), remedy.assignment());
        let own_flag =
            || self.flag(name).map(|flag| if remedy.is_switch() { flag } else { with_value(&flag, value) });
        match remedy.kind {
            RemedyKind::ReaderArgument => match self.file_to_name(remedy) {
                Some(file) => format!("--reader-args-for {} {name}={}", quoted(file), quoted(value)),
                None => format!("--reader-args {name}={}", quoted(value)),
            },
            RemedyKind::EarlierHook => value
                .split_once('=')
                .and_then(|(argument, value)| Some(with_value(&self.flag(argument)?, value)))
                .unwrap_or_else(|| format!("the hook `{assignment}` ahead of the last")),
            RemedyKind::ModuleArgument => format!("the module's argument `{assignment}`"),
            RemedyKind::HookArgument => {
                own_flag().unwrap_or_else(|| format!("the hook's argument `{assignment}`"))
            }
            RemedyKind::Option => own_flag().unwrap_or_else(|| self.flag_of_another_verb(name)),
        }
    }

    /// The file that a reader argument must be limited to, because it could change how other inputs are read.
    fn file_to_name<'a>(&self, remedy: &'a Remedy) -> Option<&'a str> {
        let is_among_others = |file: &&str| self.only_input.as_deref() != Some(file);
        remedy.file.as_deref().filter(is_among_others).filter(|_| !remedy.is_harmless_to_other_files())
    }

    /// The flag for a setting, if the verb that was run has one.
    fn flag(&self, setting: &str) -> Option<String> {
        flag_in(self.command.find_subcommand(&self.verb)?, setting)
    }

    fn flag_of_another_verb(&self, setting: &str) -> String {
        let general = GENERAL_VERBS.iter().filter_map(|verb| self.command.find_subcommand(verb));
        let mut verbs = general.chain(self.command.get_subcommands());
        let found = verbs
            .find_map(|verb| Some(format!("{}, in `swathe {}`,", flag_in(verb, setting)?, verb.get_name())));
        found.unwrap_or_else(|| format!("`{setting}`"))
    }
}

fn flag_in(verb: &Command, setting: &str) -> Option<String> {
    let renamed = RENAMED.iter().find(|(argument, _)| *argument == setting);
    let long = renamed.map_or_else(|| setting.to_kebab_case(), |(_, flag)| (*flag).to_owned());
    verb.get_arguments().any(|flag| flag.get_long() == Some(&long)).then(|| format!("--{long}"))
}

fn with_value(flag: &str, value: &str) -> String {
    format!("{flag} {}", quoted(value))
}

/// Names come from users' files, and must stay text when the advice is pasted into a shell.
fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.replace('\0', ""), Into::into)
}
