//! `swathe check`.

use clap::Args;
use serde_json::json;
use swathe_core::Result;
use swathe_job::job::Job;

use crate::{
    flags::{Inputs, Writing, given, hide_region},
    report::Report,
    task::{CommandTask, Outcome},
    verb::{SharedFlags, Shorthand, Verb},
};

const EXAMPLES: &str = "Examples:
  swathe check delivery/
  swathe check delivery/ -o report.html
  swathe check delivery/ -o index.geojson

The report is written whatever it finds. The exit status is then 1 if a file could not be read, unless
--ignore-failures is given.";

/// Report on a delivery, file by file: counts, density, CRS, header faults, voids and overlaps
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_args = hide_region)]
pub struct Check {
    #[command(flatten)]
    hook: CheckFlags,
}

#[derive(Args)]
struct CheckFlags {
    /// The report: .html, .json, .txt, or for a tile index .geojson, .gpkg, .fgb or .parquet [default: text, printed]
    #[arg(short, long, value_name = "FILE")]
    output: Option<String>,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    inputs: Inputs,
}

impl Shorthand for CheckFlags {
    fn flags(&self) -> (&Inputs, &Writing) {
        (&self.inputs, &self.writing)
    }

    fn pipe(&self, job: Job) -> Result<Job> {
        if self.output.is_none() {
            self.inputs.reading.refuse_json("a check with no `-o`, such as `-o report.json`,")?;
        }
        let arguments = json!({ "output": self.output, "overwrite": self.writing.overwrite.then_some(true) });
        Ok(job.pipe("check", given(arguments).into()))
    }
}

impl Verb for Check {
    fn shared_flags(&self) -> SharedFlags<'_> {
        self.hook.shared_flags()
    }

    fn tasks(&self) -> Result<Vec<CommandTask>> {
        self.hook.tasks()
    }

    fn report(&self, outcome: &Outcome, report: &mut Report) -> Result<()> {
        let has_unreadable = matches!(outcome, Outcome::Summary(summary) if !summary.skipped.is_empty());
        if has_unreadable && !self.hook.inputs.reading.ignore_failures {
            report.printout.status = 1;
        }
        Ok(())
    }
}
