//! `swathe run`, of recipes, of modules and paths with hooks, or of one task of a plan.

use clap::Args;
use swathe_cluster::{Split, SplitSummary};
use swathe_core::{Grouped, Result, fail};

use crate::{
    flags::{Export, Words},
    report::{Report, points_and_files},
    task::{Action, CommandTask, Outcome},
    verb::{SharedFlags, Verb},
};

const EXAMPLES: &str = "Examples:
  swathe run recipe.yaml -D out/
  swathe run -R loc:denver copernicus --pipe
  swathe run charts -R -124.2/-124/44.5/44.7 --hook unzip --hook pipe
  swathe run tiles/ --hook range-z:min_z=0 --hook grid:inc=1,output=dem.tif --hook hillshade --audit-full

A module's arguments follow it: `tnm --datasets 2` or `tnm:datasets=2`. A preset is also a flag.
See `swathe modules list`, `swathe hooks list` and `swathe presets list`.";

/// Run a recipe, or take modules and files through hooks
#[derive(Args)]
#[command(alias = "build", after_help = EXAMPLES)]
pub struct RunVerb {
    /// Do one task, counted from 0, of the plan that SOURCE names
    #[arg(long, value_name = "K", conflicts_with_all = ["explain", "export"])]
    task: Option<usize>,
    /// Check everything and print the plan, without running it
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    export: Export,
    #[command(flatten)]
    words: Words,
}

impl Verb for RunVerb {
    fn shared_flags(&self) -> SharedFlags<'_> {
        SharedFlags::of_reading(&self.words.reading)
    }

    fn tasks(&self) -> Result<Vec<CommandTask>> {
        let jobs = self.words.jobs()?;
        if self.task.is_some() && self.words.words.len() != 1 {
            fail!(InvalidArgument, "--task takes a plan, and no other source or hook");
        }
        let action = || match self.task {
            Some(number) => Action::Split(Split::Task(self.words.words[0].clone(), number)),
            None if self.explain => Action::Explain,
            None => self.export.action(),
        };
        Ok(jobs.into_iter().map(|job| CommandTask { action: action(), job }).collect())
    }

    fn report(&self, outcome: &Outcome, report: &mut Report) -> Result<()> {
        match (outcome, self.task) {
            (Outcome::Plan(plan), _) => report.print(plan),
            (Outcome::Split(done), Some(number)) => {
                report.say(&task_line(number, done, report.seconds()));
                report.files_written(&done.summary);
            }
            _ => {}
        }
        Ok(())
    }
}

fn task_line(number: usize, SplitSummary { was_done, summary, .. }: &SplitSummary, seconds: f64) -> String {
    if *was_done {
        return format!("Task {number} was done already");
    }
    let read = points_and_files(summary)
        .map(|read| format!(": read {read}, and used {}", Grouped(summary.points_used)));
    format!("Did task {number} in {seconds:.2} s{}", read.unwrap_or_default())
}
