//! The `swathe` command: arguments in, progress and messages out.
#![allow(clippy::disallowed_methods, reason = "a front end may use the clock")]

mod arguments;
mod convert;
mod describe;
mod filters;
mod listing;
mod progress;
mod report;
mod run;

use std::{io::Write, process::ExitCode, time::Instant};

use clap::Parser;
use swathe_native::{Catalog, ErrorCode, Job, Result, Swathe};

use crate::{
    arguments::{Cli, Command, Reading},
    progress::Watcher,
    run::Export,
};

/// The system's allocator hands each piece's columns back to the kernel, and faulting them in again is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let command = Cli::parse_from(run::separate_words(std::env::args_os())).command;
    let Err(error) = execute(&command) else { return ExitCode::SUCCESS };
    report::error(&error, matches!(&command, Command::Info(info) if info.json));
    ExitCode::from(match error.code {
        ErrorCode::InvalidArgument | ErrorCode::InvalidRegion => 2,
        ErrorCode::Cancelled => 130,
        _ => 1,
    })
}

fn run(engine: &Swathe, job: &Job, reading: &Reading, export: &Export) -> Result<()> {
    if let Some(path) = &export.export {
        return engine.export(job, path);
    }
    let start = Instant::now();
    let summary = engine.run(job, &mut Watcher::new(reading.quiet))?;
    report::warnings(&summary.skipped, &summary.warnings);
    if !reading.quiet {
        report::summary(&summary, start.elapsed());
    }
    Ok(())
}

fn execute(command: &Command) -> Result<()> {
    match command {
        Command::Grid(grid) => {
            run(&grid.inputs.reading.engine(), &grid.job()?, &grid.inputs.reading, &grid.export)
        }
        Command::Convert(convert) => {
            run(&convert.inputs.reading.engine(), &convert.job()?, &convert.inputs.reading, &convert.export)
        }
        Command::Run(words) => {
            let engine = words.reading.engine();
            let each = |job: &Job| {
                if words.explain {
                    print(&engine.explain(job)?)
                } else {
                    run(&engine, job, &words.reading, &words.export)
                }
            };
            words.jobs()?.iter().try_for_each(each)
        }
        Command::Hooks(browse) => print(&browse.text(Catalog::Hooks)?),
        Command::Presets(browse) => print(&browse.text(Catalog::Presets)?),
        Command::Modules(browse) => print(&browse.text(Catalog::Modules)?),
        Command::Bundles(browse) => print(&browse.text(Catalog::Bundles)?),
        Command::Readers(browse) => print(&browse.text(Catalog::Readers)?),
        Command::Profiles(browse) => print(&browse.text(Catalog::Profiles)?),
        Command::Recipes(recipes) => print(&recipes.text()?),
        Command::Info(arguments) => {
            let reading = &arguments.inputs.reading;
            let info = reading.engine().info(
                &arguments.inputs.job()?,
                arguments.scan,
                &mut Watcher::new(reading.quiet),
            )?;
            report::warnings(&info.dataset().skipped, &info.dataset().warnings);
            let text = if arguments.json {
                format!("{:#}\n", serde_json::json!(info))
            } else {
                describe::info(&info)
            };
            print(&text)
        }
        Command::Index(inputs) => {
            let reading = &inputs.reading;
            let indexed = reading.engine().index(&inputs.job()?, &mut Watcher::new(reading.quiet))?;
            report::warnings(&indexed.skipped, &indexed.warnings);
            if !reading.quiet {
                report::indexed(&indexed);
            }
            print(&indexed.sidecars.iter().map(|path| report::printable(path) + "\n").collect::<String>())
        }
    }
}

fn print(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(ErrorCode::Io.error(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}
