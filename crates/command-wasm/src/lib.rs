//! The command line for `node/src/command.ts`, which does the tasks with the main module.
//!
//! Jobs and results pass between the two modules as JSON text, which JavaScript does not open. As JavaScript values
//! they would lose the difference between `1` and `1.0`, and the output would differ from the native command's.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, from_str, json};
use serde_wasm_bindgen::{Serializer, from_value};
use swathe_command::{Action, CommandTask, Invocation, Outcome, Printout, stage_words};
use swathe_core::{Error, ErrorCode, Grouped};
use swathe_job::observer::Progress;
use wasm_bindgen::prelude::*;

const BAR_WIDTH: usize = 30;
const BAD_USAGE: u8 = 2;

/// A command line that has been parsed. Its methods return a `Printout` for the caller to write.
#[wasm_bindgen]
pub struct CommandLine {
    invocation: Invocation,
    tasks: Vec<CommandTask>,
}

#[wasm_bindgen]
impl CommandLine {
    /// For help or bad usage, it throws a `Printout`.
    pub fn parse(
        words: Vec<String>,
        width: usize,
        stdout_has_colour: bool,
        stderr_has_colour: bool,
    ) -> Result<CommandLine, JsValue> {
        let arguments = ["swathe".into()].into_iter().chain(words.into_iter().map(Into::into));
        let invocation = Invocation::parse(arguments, Some(width)).map_err(|error| {
            let styled = error.render();
            let text = |has_colour| if has_colour { styled.ansi().to_string() } else { styled.to_string() };
            printout(match error.use_stderr() {
                true => {
                    Printout { stderr: text(stderr_has_colour), status: BAD_USAGE, ..Printout::default() }
                }
                false => Printout { stdout: text(stdout_has_colour), ..Printout::default() },
            })
        })?;
        let tasks = invocation.tasks().map_err(|error| printout(invocation.failure(error)))?;
        Ok(Self { invocation, tasks })
    }

    /// What the command asks for: `Plan` in `node/src/command.ts`.
    pub fn plan(&self) -> JsValue {
        let task = |CommandTask { action, job }: &CommandTask| json!({ "action": for_driver(action), "job": json!(job).to_string() });
        to_js(&json!({
            "plugins": self.invocation.plugins(),
            "threads": self.invocation.threads(),
            "quiet": self.invocation.is_quiet(),
            "tasks": self.tasks.iter().map(task).collect::<Value>(),
        }))
    }

    /// The report on the plan's task at `index`, from the JSON text of its result.
    pub fn report(&self, index: usize, result: &str, seconds: f64) -> JsValue {
        let outcome = match self.tasks[index].action {
            Action::Run => from_str(result).map(Outcome::Summary),
            Action::Split(_) => from_str(result).map(Outcome::Split),
            Action::Explain | Action::Regions(_) => from_str(result).map(Outcome::Plan),
            Action::Export(_) => Ok(Outcome::Exported),
            Action::Info { .. } => from_str(result).map(Outcome::Info),
            Action::Index => from_str(result).map(Outcome::Indexed),
            Action::Zonal => from_str(result).map(Outcome::Zonal),
            Action::Catalog(_) => from_str(result).map(Outcome::Listing),
            Action::CheckModules => from_str(result).map(Outcome::ModuleChecks),
            Action::Schema => from_str(result).map(Outcome::Schema),
        };
        printout(self.invocation.report(outcome.map_err(internal), Duration::from_secs_f64(seconds)))
    }

    /// The report on a `CoreError`.
    pub fn failure(&self, error: JsValue) -> JsValue {
        printout(self.invocation.failure(from_value(error).unwrap_or_else(internal)))
    }

    /// The report once every task is done.
    pub fn closing(&self) -> JsValue {
        printout(self.invocation.closing())
    }
}

/// A line of data, made safe for a terminal.
#[wasm_bindgen]
pub fn printable(line: &str) -> String {
    swathe_command::printable(line)
}

/// The prompt that asks whether to go ahead with `what`.
#[wasm_bindgen]
pub fn question(what: &str) -> String {
    swathe_command::question(what)
}

/// A progress bar, `seconds` into its stage.
#[wasm_bindgen(js_name = progressLine)]
pub fn progress_line(progress: JsValue, seconds: f64) -> String {
    let Ok(Progress { stage, done, total }) = from_value(progress) else { return String::new() };
    let ((doing, things), share) = (stage_words(stage), done.max(1) as f64 / total.max(done).max(1) as f64);
    let bar = "█".repeat((share * BAR_WIDTH as f64) as usize);
    let left = seconds / share - seconds;
    format!("{doing:8}{bar:░<BAR_WIDTH$} {}/{} {things}, {left:.0}s left", Grouped(done), Grouped(total))
}

/// The matching `Action` of `crates/wasm`. That crate is a module of its own, so its type cannot be imported.
fn for_driver(action: &Action) -> Value {
    match action {
        Action::Run => json!({ "type": "run", "stream": false }),
        Action::Split(step) => json!({ "type": "split", "step": step }),
        Action::Explain => json!({ "type": "explain" }),
        Action::Export(path) => json!({ "type": "export", "path": path }),
        Action::Info { scan } => json!({ "type": "info", "scan": scan }),
        Action::Index => json!({ "type": "index" }),
        Action::Zonal => json!({ "type": "zonal" }),
        Action::Catalog(kind) => json!({ "type": "catalog", "kind": kind }),
        Action::CheckModules => json!({ "type": "checkModules" }),
        Action::Regions(task) => json!({ "type": "regions", "step": task }),
        Action::Schema => json!({ "type": "recipeSchema" }),
    }
}

fn printout(Printout { stdout, stderr, status }: Printout) -> JsValue {
    to_js(&json!({ "stdout": stdout, "stderr": stderr, "status": status }))
}

fn to_js(value: &Value) -> JsValue {
    value.serialize(&Serializer::json_compatible()).unwrap_throw()
}

fn internal(cause: impl std::fmt::Display) -> Error {
    ErrorCode::Internal.error(cause.to_string())
}
