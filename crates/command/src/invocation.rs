//! A parsed command line: what a front end must do for it, and what it then prints.

use std::{error::Error as _, ffi::OsString, num::ParseFloatError, time::Duration};

use clap::{
    Command,
    error::{ContextKind, ContextValue, ErrorKind},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use swathe_core::{Error, ErrorCode, Result};

use crate::{
    advice::Dialect,
    flags::separate_words,
    report::Report,
    task::{CommandTask, Outcome},
    terminal::Printout,
    verb::{Definition, Verb},
    verbs,
};

/// A command line that has been parsed.
pub struct Invocation {
    verb: Box<dyn Verb>,
    dialect: Dialect,
}

impl Invocation {
    /// `arguments` begin with the program's name. Help is wrapped to `width`, or else to this process's terminal.
    pub fn parse(
        arguments: impl Iterator<Item = OsString>,
        width: Option<usize>,
    ) -> Result<Self, clap::Error> {
        let (commands, parsers): (Vec<_>, Vec<_>) =
            verbs::all().into_iter().map(|Definition { command, parse }| (command, parse)).unzip();
        let mut command = width.into_iter().fold(top_command().subcommands(commands), Command::term_width);
        let arguments = separate_words(&command, arguments);
        let matches = command.try_get_matches_from_mut(arguments);
        let matches = matches.map_err(|error| with_tip(without_credentials(error)))?;
        let chosen = matches.subcommand().and_then(|(name, matches)| {
            let index = command.get_subcommands().position(|verb| verb.get_name() == name)?;
            Some((name, parsers.get(index)?(matches)))
        });
        let (name, verb) = chosen.ok_or_else(|| clap::Error::new(ErrorKind::MissingSubcommand))?;
        let verb = verb.map_err(|error| error.format(&mut command))?;
        let dialect = Dialect::new(command, name, verb.shared_flags().paths);
        Ok(Self { verb, dialect })
    }

    /// The npm packages to load first.
    pub fn plugins(&self) -> &[String] {
        &self.verb.shared_flags().configuration.plugin
    }

    /// The number of workers, if the user chose one.
    pub fn threads(&self) -> Option<u16> {
        self.verb.shared_flags().reading?.threads
    }

    /// Whether to show no progress.
    pub fn is_quiet(&self) -> bool {
        self.verb.shared_flags().reading.is_some_and(|reading| reading.quiet)
    }

    fn is_json(&self) -> bool {
        self.verb.shared_flags().reading.is_some_and(|reading| reading.json)
    }

    /// The calls of the engine, to be made in order until one fails.
    pub fn tasks(&self) -> Result<Vec<CommandTask>> {
        self.verb.tasks()
    }

    /// What to print about a task that took `elapsed`.
    pub fn report(&self, outcome: Result<Outcome>, elapsed: Duration) -> Printout {
        let mut report = self.new_report(elapsed);
        if let Err(error) = outcome.and_then(|outcome| self.report_outcome(&outcome, &mut report)) {
            report.error(&error, self.is_json());
        }
        report.printout
    }

    /// What to print about an error outside any task.
    pub fn failure(&self, error: Error) -> Printout {
        self.report(Err(error), Duration::ZERO)
    }

    /// What to print once every task is done.
    pub fn closing(&self) -> Printout {
        let mut report = self.new_report(Duration::ZERO);
        self.verb.closing_line().inspect(|line| report.say(line));
        report.printout
    }

    fn new_report(&self, elapsed: Duration) -> Report<'_> {
        Report { printout: Printout::default(), dialect: &self.dialect, is_quiet: self.is_quiet(), elapsed }
    }

    fn report_outcome(&self, outcome: &Outcome, report: &mut Report) -> Result<()> {
        report_warnings(outcome, report)?;
        if let Outcome::Summary(summary) = outcome {
            report.summary(summary);
        }
        self.verb.report(outcome, report)?;
        if self.is_json() {
            report.printout.stdout = format!("{:#}\n", to_json(outcome));
        }
        Ok(())
    }
}

fn top_command() -> Command {
    Command::new("swathe")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Stream LiDAR of any size into elevation models")
        .after_help("Exit status: 0 success, 1 a failed run, 2 bad usage, 130 interrupted.")
        .subcommand_required(true)
        .arg_required_else_help(true)
}

fn report_warnings(outcome: &Outcome, report: &mut Report) -> Result<()> {
    match outcome {
        Outcome::Summary(summary) => report.warnings(&summary.skipped, &summary.warnings, &summary.advice),
        Outcome::Split(done) => {
            report.warnings(&done.summary.skipped, &done.summary.warnings, &done.summary.advice)
        }
        Outcome::Indexed(indexed) => report.warnings(&indexed.skipped, &indexed.warnings, &indexed.advice),
        Outcome::Zonal(summary) => report.warnings(&[], &summary.warnings, &summary.advice),
        Outcome::Listing(listing) => report.warnings(&[], &listing.warnings, &[]),
        Outcome::Info(info) => {
            report.warnings(
                &list_in(info, "skipped")?,
                &list_in(info, "warnings")?,
                &list_in(info, "advice")?,
            );
        }
        Outcome::Plan(_) | Outcome::Exported | Outcome::ModuleChecks(_) | Outcome::Schema(_) => {}
    }
    Ok(())
}

/// The items of the list under `key`, which may be absent.
fn list_in<T: DeserializeOwned>(object: &Value, key: &str) -> Result<Vec<T>> {
    let list = serde_json::from_value::<Option<_>>(object[key].clone());
    list.map(Option::unwrap_or_default).map_err(|cause| ErrorCode::Internal.error(cause.to_string()))
}

/// The object that `--json` prints. Its keys are those that JavaScript gets.
fn to_json(outcome: &Outcome) -> Value {
    match outcome {
        Outcome::Summary(summary) => json!(summary),
        Outcome::Split(done) => json!(done),
        Outcome::Indexed(indexed) => json!(indexed),
        Outcome::Zonal(summary) => json!(summary),
        Outcome::Listing(listing) => json!(listing),
        Outcome::ModuleChecks(checks) => json!(checks),
        Outcome::Info(object) | Outcome::Schema(object) => object.clone(),
        Outcome::Plan(plan) => json!({ "plan": plan }),
        Outcome::Exported => json!({}),
    }
}

/// A usage error quotes the word at fault, which may be a URL with credentials in it.
fn without_credentials(mut error: clap::Error) -> clap::Error {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand] {
        if let Some(ContextValue::String(word)) = error.get(kind)
            && let public = swathe_job::secrets::redacted(word)
            && public != *word
        {
            error.insert(kind, ContextValue::String(public));
            error.remove(ContextKind::Suggested);
        }
    }
    error
}

/// Says what to write in place of a hook's name as a verb, or of a number with a unit.
fn with_tip(mut error: clap::Error) -> clap::Error {
    let is_name = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let tip = match error.get(ContextKind::InvalidSubcommand) {
        Some(ContextValue::String(word)) if is_name(word) => format!(
            "a hook is run as `swathe run INPUT --hook {word}`, and `swathe hooks list` names them all"
        ),
        _ if error.source().is_some_and(|cause| cause.is::<ParseFloatError>()) => {
            "write a bare number, in the unit that --help gives".to_owned()
        }
        _ => return error,
    };
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    error
}
