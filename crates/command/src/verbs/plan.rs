//! `swathe plan`.

use clap::Args;
use swathe_cluster::{Division, Split, SplitSummary};
use swathe_core::{Result, counted, fail};
use swathe_job::job::Job;

use crate::{
    flags::Words,
    report::{Report, points_and_files},
    task::{Action, CommandTask, Outcome},
    verb::{SharedFlags, Verb},
};

pub const EXAMPLES: &str = "Examples:
  tasks=$(swathe plan recipe.yaml --tile-size 4096 -o plan.json)
  seq 0 $((tasks - 1)) | parallel swathe run plan.json --task
  swathe merge plan.json

To share out raster tools too, repeat the tasks until `swathe merge plan.json --next` prints 0.";

/// Split a recipe into tasks for many machines, and print how many there are
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Plan {
    /// The plan to write. Its tasks keep their results in a folder beside it
    #[arg(short, long, value_name = "FILE", default_value = "plan.json")]
    output: String,
    /// Cells along the side of a task's tile [default: 4096]
    #[arg(long, value_name = "N")]
    tile_size: Option<u32>,
    /// For `zonal`, the most pairs of an area and a raster in a task [default: 10000]
    #[arg(long, value_name = "N")]
    pairs: Option<u32>,
    /// Save remote files now, instead of having each task read its ranges
    #[arg(long)]
    download: bool,
    #[command(flatten)]
    words: Words,
}

impl Verb for Plan {
    fn shared_flags(&self) -> SharedFlags<'_> {
        SharedFlags::of_reading(&self.words.reading)
    }

    fn tasks(&self) -> Result<Vec<CommandTask>> {
        let Ok([job]) = <[Job; 1]>::try_from(self.words.jobs()?) else {
            fail!(InvalidArgument, "a plan is of one recipe")
        };
        let division = Division { tile_size: self.tile_size, pairs: self.pairs, download: self.download };
        Ok(vec![CommandTask { action: Action::Split(Split::Recipe(self.output.clone(), division)), job }])
    }

    fn report(&self, outcome: &Outcome, report: &mut Report) -> Result<()> {
        if let Outcome::Split(planned) = outcome {
            report_plan(planned, report);
        }
        Ok(())
    }
}

/// Prints the number of tasks, for a script to loop over.
pub fn report_plan(SplitSummary { tasks, summary, .. }: &SplitSummary, report: &mut Report) {
    report.print(&format!("{tasks}\n"));
    let read = points_and_files(summary).map(|read| format!(", reading {read} to find where they are"));
    let (tasks, seconds) = (counted(*tasks as u64, "task"), report.seconds());
    report.say(&format!("Planned {tasks} in {seconds:.2} s{}", read.unwrap_or_default()));
    report.remarks(&summary.remarks);
    report.files_written(summary);
}
