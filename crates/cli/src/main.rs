//! The `swathe` command: arguments in, progress and messages out.
#![allow(clippy::disallowed_methods, reason = "a front end may use the clock")]

mod arguments;
mod convert;
mod describe;
mod filters;
mod progress;
mod report;

use std::{io::Write, process::ExitCode, time::Instant};

use clap::Parser;
use swathe_native::{ErrorCode, Job, Result};

use crate::{
    arguments::{Cli, Command, Reading},
    progress::Watcher,
};

/// The system's allocator hands each piece's columns back to the kernel, and faulting them in again is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let Err(error) = execute(&command) else { return ExitCode::SUCCESS };
    report::error(&error, matches!(&command, Command::Info(info) if info.json));
    ExitCode::from(match error.code {
        ErrorCode::InvalidArgument | ErrorCode::InvalidRegion => 2,
        ErrorCode::Cancelled => 130,
        _ => 1,
    })
}

fn run(job: &Job, reading: &Reading) -> Result<()> {
    let start = Instant::now();
    let summary = reading.engine().run(job, &mut Watcher::new(reading.quiet))?;
    report::warnings(&summary.skipped, &summary.warnings);
    if !reading.quiet {
        report::summary(&summary, start.elapsed());
    }
    Ok(())
}

fn execute(command: &Command) -> Result<()> {
    match command {
        Command::Grid(grid) => run(&grid.job()?, &grid.reading),
        Command::Convert(convert) => run(&convert.job()?, &convert.reading),
        Command::Info(arguments) => {
            let reading = &arguments.reading;
            let info =
                reading.engine().info(&reading.job()?, arguments.scan, &mut Watcher::new(reading.quiet))?;
            report::warnings(&info.dataset().skipped, &info.dataset().warnings);
            let text = if arguments.json {
                format!("{:#}\n", serde_json::json!(info))
            } else {
                describe::info(&info)
            };
            print(&text)
        }
        Command::Index(reading) => {
            let indexed = reading.engine().index(&reading.job()?, &mut Watcher::new(reading.quiet))?;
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
