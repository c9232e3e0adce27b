//! The command line for `node/src/command.ts`, which does its tasks with the main module. Values cross as JSON text.

use std::time::Duration;

use serde_json::{from_str, json};
use swathe_command::{Action, Invocation, Outcome, Printout, stage_words};
use swathe_core::{Error, ErrorCode, Grouped};
use swathe_job::observer::Progress;
#[cfg(target_arch = "wasm32")]
use wasm_bindgen::prelude::*;

const BAR_WIDTH: usize = 30;

/// A command line that has been parsed. What it has to say is `{ stdout, stderr, status }`.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen)]
pub struct CommandLine(Invocation);

#[cfg_attr(target_arch = "wasm32", wasm_bindgen)]
impl CommandLine {
    /// Throws what to say instead, for help or bad usage. `colours` are those of stdout and stderr.
    pub fn parse(words: Vec<String>, width: usize, colours: &[u8]) -> Result<CommandLine, String> {
        let arguments = ["swathe".into()].into_iter().chain(words.into_iter().map(Into::into));
        Invocation::parse(arguments, Some(width)).map(Self).map_err(|error| {
            let (is_fault, text) = (error.use_stderr(), error.render());
            let has_colour = colours.get(usize::from(is_fault)) == Some(&1);
            let text = if has_colour { text.ansi().to_string() } else { text.to_string() };
            to_json(&match is_fault {
                true => Printout { stderr: text, status: 2, ..Printout::default() },
                false => Printout { stdout: text, ..Printout::default() },
            })
        })
    }

    /// `{ plugins, threads, quiet, tasks }`, in which each task is an action and the text of a job.
    pub fn plan(&self) -> Result<String, String> {
        let Self(invocation) = self;
        let tasks = invocation.tasks().map_err(|error| to_json(&invocation.failure(error)))?;
        let tasks = tasks.iter().map(|task| [name(&task.action), json!(task.job).to_string()]);
        let (plugins, threads, quiet) = (invocation.plugins(), invocation.threads(), invocation.is_quiet());
        let tasks: Vec<_> = tasks.collect();
        Ok(json!({ "plugins": plugins, "threads": threads, "quiet": quiet, "tasks": tasks }).to_string())
    }

    /// What to say of the `result` of an action that [`plan`](Self::plan) gave.
    pub fn report(&self, action: &str, result: &str, seconds: f64) -> String {
        let outcome = match action.split(' ').next() {
            Some("run") => from_str(result).map(Outcome::Summary),
            Some("split") => from_str(result).map(Outcome::Split),
            Some("explain") => from_str(result).map(Outcome::Plan),
            Some("info" | "scan") => from_str(result).map(Outcome::Info),
            Some("index") => from_str(result).map(Outcome::Indexed),
            Some("zonal") => from_str(result).map(Outcome::Zonal),
            Some("catalog") => from_str(result).map(Outcome::Listing),
            Some("schema") => from_str(result).map(Outcome::Schema),
            _ => Ok(Outcome::Exported),
        };
        to_json(&self.0.report(outcome.map_err(internal), Duration::from_secs_f64(seconds)))
    }

    /// What to say of `{ code, message, file }`.
    pub fn failure(&self, error: &str) -> String {
        to_json(&self.0.failure(from_str(error).unwrap_or_else(internal)))
    }

    /// What to say once every task is done.
    pub fn closing(&self) -> String {
        to_json(&self.0.closing())
    }
}

/// A line of data, made safe for a terminal.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen)]
pub fn printable(line: &str) -> String {
    swathe_command::printable(line)
}

/// How to ask whether to go ahead.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen)]
pub fn question(what: &str) -> String {
    swathe_command::question(what)
}

/// A progress bar, `seconds` into its stage.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen(js_name = progressLine))]
pub fn progress_line(progress: &str, seconds: f64) -> String {
    let Ok(Progress { stage, done, total }) = from_str(progress) else { return String::new() };
    let ((doing, things), share) = (stage_words(stage), done.max(1) as f64 / total.max(done).max(1) as f64);
    let bar = "█".repeat((share * BAR_WIDTH as f64) as usize);
    let left = seconds / share - seconds;
    format!("{doing:8}{bar:░<BAR_WIDTH$} {}/{} {things}, {left:.0}s left", Grouped(done), Grouped(total))
}

/// As the main module's `Driver` takes it.
fn name(action: &Action) -> String {
    match action {
        Action::Run => "run".into(),
        Action::Split(step) => format!("split {}", json!(step)),
        Action::Explain => "explain".into(),
        Action::Export(path) => format!("export {path}"),
        Action::Info { scan } => if *scan { "scan" } else { "info" }.into(),
        Action::Index => "index".into(),
        Action::Zonal => "zonal".into(),
        Action::Catalog(kind) => format!("catalog {kind:?}").to_lowercase(),
        Action::Schema => "schema".into(),
    }
}

fn to_json(Printout { stdout, stderr, status }: &Printout) -> String {
    json!({ "stdout": stdout, "stderr": stderr, "status": status }).to_string()
}

fn internal(cause: serde_json::Error) -> Error {
    ErrorCode::Internal.error(cause.to_string())
}
