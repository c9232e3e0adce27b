//! The paths that a verb reads, and how it reads them.

use clap::Args;
use swathe_core::Arguments;
use swathe_core::Result;
use swathe_job::job::Job;
use swathe_sources::overrides::is_override;

use super::reading::Reading;

#[derive(Args)]
pub struct Inputs {
    /// Files, directories (searched recursively), globs, datalists or URLs
    #[arg(required = true, value_name = "INPUT", help_heading = "Arguments")]
    pub paths: Vec<String>,
    #[command(flatten)]
    pub reading: Reading,
}

impl Inputs {
    /// A job that reads the inputs and has no hooks yet.
    pub fn job(&self) -> Result<Job> {
        let (mut job, mut options) = (Job::read(&self.paths), self.reading.options()?);
        // As an option of the run, an override such as `src_srs` may suit only some of the inputs.
        let (shared, reader_args): (Arguments, Arguments) = self
            .reading
            .reader_args()?
            .into_iter()
            .partition(|(name, _)| self.paths.len() > 1 && is_override(name));
        options.extend(shared);
        job.inputs.iter_mut().for_each(|input| input.args.clone_from(&reader_args));
        Ok(Job { options, ..job })
    }
}
