//! `swathe merge`.

use clap::Args;
use swathe_cluster::Split;
use swathe_core::{Grouped, Result, counted};
use swathe_job::job::Job;

use super::plan::EXAMPLES;
use crate::{
    flags::Reading,
    report::{Report, points_and_files},
    task::{Action, CommandTask, Outcome},
    verb::{SharedFlags, Verb},
};

/// Make a plan's outputs, once all its tasks are done
#[derive(Args)]
#[command(mut_args = |arg| match arg.get_id().as_str() {
    "region" | "region_srs" | "region_layer" | "region_where" | "layer" | "filter" => arg.hide(true),
    "ext" | "reader_args" | "reader_args_for" | "profile" | "ignore_failures" => arg.hide(true),
    _ => arg,
})]
#[command(after_help = EXAMPLES)]
pub struct Merge {
    /// The file that `swathe plan` wrote
    #[arg(value_name = "PLAN")]
    plan: String,
    /// Stop at the next raster tool, replace PLAN by a plan of that tool's tasks, and print how many there are: 0 once
    /// the run is finished
    #[arg(long)]
    next: bool,
    /// Replace outputs that exist
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Verb for Merge {
    fn shared_flags(&self) -> SharedFlags<'_> {
        SharedFlags::of_reading(&self.reading)
    }

    fn tasks(&self) -> Result<Vec<CommandTask>> {
        let mut options = self.reading.options_with_reader_args()?;
        options.extend(self.overwrite.then(|| ("overwrite".to_owned(), true.into())));
        let step = if self.next { Split::Next } else { Split::Merge };
        let action = Action::Split(step(self.plan.clone()));
        Ok(vec![CommandTask { action, job: Job { options, ..Job::default() } }])
    }

    fn report(&self, outcome: &Outcome, report: &mut Report) -> Result<()> {
        let Outcome::Split(merged) = outcome else { return Ok(()) };
        let used = Grouped(merged.summary.points_used);
        let read =
            points_and_files(&merged.summary).map(|read| format!(". They read {read}, and used {used}"));
        let (tasks, seconds) = (counted(merged.tasks as u64, "task"), report.seconds());
        report.say(&format!("Merged {tasks} in {seconds:.2} s{}", read.unwrap_or_default()));
        report.remarks(&merged.summary.remarks);
        report.files_written(&merged.summary);
        if let Some(next) = merged.next_tasks {
            report.print(&format!("{next}\n"));
            if next > 0 {
                report.say(&format!(
                    "{} now has {} of a raster tool",
                    self.plan,
                    counted(next as u64, "task")
                ));
            }
        }
        Ok(())
    }
}
