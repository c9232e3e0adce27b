//! The `swathe` command on this machine's files, threads and terminal.
#![allow(clippy::disallowed_methods, reason = "a front end may use the clock")]

mod progress;
mod streams;

use std::{num::NonZero, process::ExitCode, time::Instant};

use swathe_command::{Action, CommandTask, Invocation, Outcome, Printout};
use swathe_native::{ErrorCode, Result, Swathe, recipe_schema};

use crate::{
    progress::Watcher,
    streams::{print, say},
};

/// The system's allocator hands each piece's columns back to the kernel, and faulting them in again is slow.
/// Huge pages are off: they add 45 MiB to every run, and speed up only the smallest.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let invocation = Invocation::parse(std::env::args_os(), None).unwrap_or_else(|error| error.exit());
    let last = execute(&invocation).unwrap_or_else(|error| invocation.failure(error));
    say(&last);
    last.status.into()
}

/// Does the tasks in order, and returns the closing message or that of the first failure.
fn execute(invocation: &Invocation) -> Result<Printout> {
    if !invocation.plugins().is_empty() {
        let message = "--plugin loads JavaScript, which needs Node; run the same command with `npx swathe`";
        return Err(ErrorCode::InvalidArgument.error(message));
    }
    let engine = engine(invocation.threads());
    for task in invocation.tasks()? {
        let start = Instant::now();
        let outcome = perform(&engine, &task, Watcher::new(invocation.is_quiet()));
        let printout = invocation.report(outcome, start.elapsed());
        if printout.status != 0 {
            return print(&printout.stdout).map(|()| printout);
        }
        say(&printout);
        print(&printout.stdout)?;
    }
    Ok(invocation.closing())
}

/// An engine that Ctrl-C stops.
fn engine(threads: Option<u16>) -> Swathe {
    let threads = threads.and_then(|threads| NonZero::new(threads.into()));
    let engine = threads.map_or_else(Swathe::default, Swathe::with_threads);
    let canceller = engine.canceller();
    // The first signal lets the run clean up. If no handler can be set, a signal simply kills it.
    let _ = ctrlc::set_handler(move || {
        if canceller.cancel() {
            std::process::exit(130);
        }
    });
    engine
}

fn perform(
    engine: &Swathe,
    CommandTask { action, job }: &CommandTask,
    mut watcher: Watcher,
) -> Result<Outcome> {
    Ok(match action {
        Action::Run => Outcome::Summary(engine.run(job, &mut watcher)?.into()),
        Action::Split(step) => Outcome::Split(engine.split(step, job, &mut watcher)?.into()),
        Action::Explain => Outcome::Plan(engine.explain(job)?),
        Action::Export(path) => engine.export(job, path).map(|()| Outcome::Exported)?,
        Action::Info { scan } => Outcome::Info(serde_json::json!(engine.info(job, *scan, &mut watcher)?)),
        Action::Index => Outcome::Indexed(engine.index(job, &mut watcher)?),
        Action::Zonal => Outcome::Zonal(engine.zonal(job, &mut watcher)?),
        Action::Catalog(kind) => Outcome::Listing(engine.catalog(*kind, &job.options)?),
        Action::CheckModules => Outcome::ModuleChecks(engine.check_modules(job)?),
        Action::Regions(task) => Outcome::Plan(engine.regions(job, task)?),
        Action::Schema => Outcome::Schema(recipe_schema()),
    })
}
