//! The `swathe` command without its host. A front end parses an [`Invocation`], does its [`Task`]s with an engine
//! of its own, and writes each [`Printout`].

mod advice;
mod arguments;
mod convert;
mod describe;
mod filters;
mod listing;
mod report;
mod run;
mod split;
mod zonal;

use std::{ffi::OsString, time::Duration};

use clap::{CommandFactory, FromArgMatches};
use serde_json::Value;
use swathe_core::{Error, ErrorCode, Result, counted};
use swathe_pipeline::{Catalog, Indexed, Job, Listing, Skipped, Split, SplitSummary, Summary, ZonalSummary};

pub use crate::report::{Printout, printable, question, stage_words};
use crate::{
    advice::Dialect,
    arguments::{Cli, Command, Configuration, Reading},
    run::{Export, Run},
};

/// A command line that has been parsed.
pub struct Invocation {
    command: Command,
    dialect: Dialect,
}

/// One call of the engine.
pub struct Task {
    /// What to do with the job.
    pub action: Action,
    /// Of a listing, only the options matter.
    pub job: Job,
}

/// The engine's function of the same name.
#[allow(missing_docs, reason = "each variant is named for its function")]
pub enum Action {
    Run,
    Split(Split),
    Explain,
    Export(String),
    Info { scan: bool },
    Index,
    Zonal,
    Catalog(Catalog),
    Schema,
}

/// What an [`Action`] gave.
#[allow(missing_docs, reason = "each variant is named for its result")]
pub enum Outcome {
    Summary(Box<Summary>),
    Split(Box<SplitSummary>),
    Plan(String),
    Exported,
    /// As JSON, in which it reaches every front end alike.
    Info(Value),
    Indexed(Indexed),
    Zonal(ZonalSummary),
    Listing(Listing),
    Schema(Value),
}

impl Invocation {
    /// `arguments` begin with the program's name. Help is wrapped to `width`, or else to this process's terminal.
    pub fn parse(
        arguments: impl Iterator<Item = OsString>,
        width: Option<usize>,
    ) -> Result<Self, clap::Error> {
        let mut command = width.into_iter().fold(Cli::command(), clap::Command::term_width);
        let matches =
            command.try_get_matches_from_mut(run::separate_words(arguments)).map_err(without_credentials)?;
        let Cli { command } = Cli::from_arg_matches(&matches).map_err(|error| error.format(&mut command))?;
        let verb = matches.subcommand_name().unwrap_or_default().to_owned();
        let dialect = Dialect { verb, only_input: command.only_input().cloned() };
        Ok(Self { command, dialect })
    }

    fn parts(&self) -> (&Configuration, Option<&Reading>) {
        let reading = match &self.command {
            Command::Grid(grid) => &grid.inputs.reading,
            Command::Convert(convert) => &convert.inputs.reading,
            Command::Info(info) => &info.inputs.reading,
            Command::Index(inputs) => &inputs.reading,
            Command::Zonal(zonal) => &zonal.reading,
            Command::Run(run) => &run.words.reading,
            Command::Plan(plan) => &plan.words.reading,
            Command::Merge(merge) => &merge.reading,
            Command::Recipes(recipes) => return (&recipes.configuration, None),
            Command::Hooks(browse)
            | Command::Presets(browse)
            | Command::Modules(browse)
            | Command::Bundles(browse)
            | Command::Readers(browse)
            | Command::Profiles(browse) => return (&browse.configuration, None),
        };
        (&reading.configuration, Some(reading))
    }

    /// The npm packages to load first.
    pub fn plugins(&self) -> &[String] {
        &self.parts().0.plugin
    }

    /// The number of workers, if the user chose one.
    pub fn threads(&self) -> Option<u16> {
        self.parts().1?.threads
    }

    /// Whether to show no progress.
    pub fn is_quiet(&self) -> bool {
        self.parts().1.is_some_and(|reading| reading.quiet)
    }

    fn is_json_info(&self) -> bool {
        matches!(&self.command, Command::Info(info) if info.json)
    }

    /// To be done in order, until one fails.
    pub fn tasks(&self) -> Result<Vec<Task>> {
        let run = |export: &Export| export.export.clone().map_or(Action::Run, Action::Export);
        let options = || Job { options: self.parts().0.options(), ..Job::default() };
        let (action, job) = match &self.command {
            Command::Grid(grid) => (run(&grid.export), grid.export.allow(grid.overwrite, grid.job()?)),
            Command::Convert(convert) => {
                (run(&convert.export), convert.export.allow(convert.overwrite, convert.job()?))
            }
            Command::Info(info) => (Action::Info { scan: info.scan }, info.inputs.job()?),
            Command::Index(inputs) => (Action::Index, inputs.job()?),
            Command::Zonal(zonal) => (zonal.split().map_or(Action::Zonal, Action::Split), zonal.job()?),
            Command::Plan(plan) => (Action::Split(plan.step()), plan.job()?),
            Command::Merge(merge) => (Action::Split(Split::Merge(merge.plan.clone())), merge.job()?),
            Command::Run(Run { task: Some(number), words, .. }) => split::task(words, *number)?,
            Command::Run(Run { words, explain, export, .. }) => {
                let action = || if *explain { Action::Explain } else { run(export) };
                return Ok(words.jobs()?.into_iter().map(|job| Task { action: action(), job }).collect());
            }
            Command::Recipes(recipes) => return Ok(recipes.tasks()),
            _ => (self.browsing().map_or(Action::Schema, |(kind, _)| Action::Catalog(kind)), options()),
        };
        Ok(vec![Task { action, job }])
    }

    fn browsing(&self) -> Option<(Catalog, &listing::Action)> {
        Some(match &self.command {
            Command::Hooks(browse) => (Catalog::Hooks, &browse.action),
            Command::Presets(browse) => (Catalog::Presets, &browse.action),
            Command::Modules(browse) => (Catalog::Modules, &browse.action),
            Command::Bundles(browse) => (Catalog::Bundles, &browse.action),
            Command::Readers(browse) => (Catalog::Readers, &browse.action),
            Command::Profiles(browse) => (Catalog::Profiles, &browse.action),
            Command::Recipes(recipes) => (Catalog::Recipes, recipes.browsing()?),
            _ => return None,
        })
    }

    /// What to say of a task that took `elapsed`.
    pub fn report(&self, outcome: Result<Outcome>, elapsed: Duration) -> Printout {
        let mut out = Printout::default();
        if let Err(error) = outcome.and_then(|outcome| self.tell(outcome, elapsed, &mut out)) {
            out.error(&error, &self.dialect, self.is_json_info());
        }
        out
    }

    fn tell(&self, outcome: Outcome, elapsed: Duration, out: &mut Printout) -> Result<()> {
        match outcome {
            Outcome::Summary(summary) => {
                out.warnings(&summary.skipped, &summary.warnings, &self.dialect);
                if !self.is_quiet() {
                    out.summary(&summary, elapsed);
                }
            }
            Outcome::Split(done) => {
                out.warnings(&done.summary.skipped, &done.summary.warnings, &self.dialect);
                split::tell(&self.command, &done, elapsed, self.is_quiet(), out);
            }
            Outcome::Plan(plan) if matches!(self.command, Command::Run(_)) => out.stdout = plan,
            Outcome::Plan(_) | Outcome::Exported => {}
            Outcome::Info(info) => {
                let unreadable = |cause: serde_json::Error| ErrorCode::Internal.error(cause.to_string());
                let skipped: Vec<Skipped> =
                    serde_json::from_value(info["skipped"].clone()).map_err(unreadable)?;
                let warnings: Vec<String> =
                    serde_json::from_value(info["warnings"].clone()).map_err(unreadable)?;
                out.warnings(&skipped, &warnings, &self.dialect);
                out.stdout = if self.is_json_info() { format!("{info:#}\n") } else { describe::info(&info) };
            }
            Outcome::Indexed(indexed) => {
                out.warnings(&indexed.skipped, &indexed.warnings, &self.dialect);
                if !self.is_quiet() {
                    out.indexed(&indexed);
                }
                out.stdout = indexed.sidecars.iter().map(|path| printable(path) + "\n").collect();
            }
            Outcome::Zonal(summary) => {
                out.warnings(&[], &summary.warnings, &self.dialect);
                if !self.is_quiet() {
                    out.say(&zonal::summary(&summary, elapsed));
                }
            }
            Outcome::Listing(Listing { items, warnings, .. }) => {
                out.warnings(&[], &warnings, &self.dialect);
                if let Some((kind, action)) = self.browsing() {
                    out.stdout = action.text(kind, items)?;
                }
            }
            Outcome::Schema(schema) => out.stdout = format!("{schema:#}\n"),
        }
        Ok(())
    }

    /// What to say of an error outside any task.
    pub fn failure(&self, error: Error) -> Printout {
        self.report(Err(error), Duration::ZERO)
    }

    /// What to say once every task is done.
    pub fn closing(&self) -> Printout {
        let mut out = Printout::default();
        if let Command::Recipes(recipes) = &self.command
            && let checked @ [_, ..] = recipes.to_validate()
        {
            out.say(&format!("No fault found in {}", counted(checked.len() as u64, "recipe")));
        }
        out
    }
}

/// A fault of usage quotes the word at fault, which may be a URL.
fn without_credentials(mut error: clap::Error) -> clap::Error {
    use clap::error::{ContextKind, ContextValue};
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand] {
        if let Some(ContextValue::String(word)) = error.get(kind)
            && let public = swathe_pipeline::redacted(word)
            && public != *word
        {
            error.insert(kind, ContextValue::String(public));
            error.remove(ContextKind::Suggested);
        }
    }
    error
}
