//! `swathe plan`, `swathe run --task` and `swathe merge`.

use std::time::Duration;

use clap::Args;
use swathe_core::{Grouped, Result, counted, fail};
use swathe_pipeline::{Division, Job, Split, SplitSummary};

use crate::{
    Action, Printout,
    arguments::{Command, Reading},
    run::{Run, Words},
};

pub const EXAMPLES: &str = "Examples:
  tasks=$(swathe plan recipe.yaml --tile-size 4096 -o plan.json)
  seq 0 $((tasks - 1)) | parallel swathe run plan.json --task
  swathe merge plan.json";

#[derive(Args)]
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
    pub words: Words,
}

#[derive(Args)]
#[command(mut_args = |arg| match arg.get_id().as_str() {
    "region" | "region_srs" | "ext" | "reader_args" | "reader_args_for" | "profile" | "ignore_failures" => arg.hide(true),
    _ => arg,
})]
pub struct Merge {
    /// The file that `swathe plan` wrote
    #[arg(value_name = "PLAN")]
    pub plan: String,
    /// Replace outputs that exist
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    pub reading: Reading,
}

impl Plan {
    pub fn step(&self) -> Split {
        let Self { output, tile_size, pairs, download, .. } = self;
        Split::Recipe(output.clone(), Division { tile_size: *tile_size, pairs: *pairs, download: *download })
    }

    pub fn job(&self) -> Result<Job> {
        let Ok([job]) = <[Job; 1]>::try_from(self.words.jobs()?) else {
            fail!(InvalidArgument, "a plan is of one recipe")
        };
        Ok(job)
    }
}

impl Merge {
    pub fn job(&self) -> Result<Job> {
        let mut options = self.reading.options()?;
        options.extend(self.reading.reader_args()?);
        options.extend(self.overwrite.then(|| ("overwrite".to_owned(), true.into())));
        Ok(Job { options, ..Job::default() })
    }
}

pub fn task(words: &Words, number: usize) -> Result<(Action, Job)> {
    let [plan] = &words.words[..] else {
        fail!(InvalidArgument, "--task takes a plan, and no other source or hook")
    };
    Ok((Action::Split(Split::Task(plan.clone(), number)), words.jobs()?.swap_remove(0)))
}

pub fn tell(command: &Command, done: &SplitSummary, elapsed: Duration, is_quiet: bool, out: &mut Printout) {
    let SplitSummary { tasks, was_done, summary } = done;
    let (count, seconds) = (counted(*tasks as u64, "task"), elapsed.as_secs_f64());
    let (points, files) = (counted(summary.points_read, "point"), counted(summary.files, "file"));
    let used = (summary.files > 0).then_some(Grouped(summary.points_used));
    let line = match command {
        Command::Run(Run { task: Some(number), .. }) if *was_done => {
            format!("Task {number} was done already")
        }
        Command::Run(Run { task: Some(number), .. }) => {
            let read = used.map(|used| format!(": read {points} from {files}, and used {used}"));
            format!("Did task {number} in {seconds:.2} s{}", read.unwrap_or_default())
        }
        Command::Merge(_) => {
            let read = used.map(|used| format!(". They read {points} from {files}, and used {used}"));
            format!("Merged {count} in {seconds:.2} s{}", read.unwrap_or_default())
        }
        _ => {
            out.stdout = format!("{tasks}\n");
            let read = used.map(|_| format!(", reading {points} from {files} to find where they are"));
            format!("Planned {count} in {seconds:.2} s{}", read.unwrap_or_default())
        }
    };
    if !is_quiet {
        out.say(&line);
        out.written(summary);
    }
}
