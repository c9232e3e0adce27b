//! What a verb of the command must provide.

use clap::{ArgMatches, Args, Command};
use swathe_core::Result;
use swathe_job::job::Job;

use crate::{
    flags::{Configuration, Inputs, Reading, Writing},
    report::Report,
    task::{CommandTask, Outcome},
};

/// A subcommand, with its arguments parsed.
pub trait Verb {
    /// The flags that it shares with other verbs.
    fn shared_flags(&self) -> SharedFlags<'_>;

    /// The calls of the engine, which are made in order until one fails.
    fn tasks(&self) -> Result<Vec<CommandTask>>;

    /// Tells what is particular to this verb. Warnings, a run's summary and `--json` are handled for every verb.
    fn report(&self, _outcome: &Outcome, _report: &mut Report) -> Result<()> {
        Ok(())
    }

    /// What to say once every task is done.
    fn closing_line(&self) -> Option<String> {
        None
    }
}

/// A verb that stands for a few hooks, such as `grid`. It gets `--export` and a run's summary.
pub trait Shorthand {
    fn flags(&self) -> (&Inputs, &Writing);
    /// Appends the verb's hooks to `job`, which reads its inputs.
    fn pipe(&self, job: Job) -> Result<Job>;
}

impl<S: Shorthand> Verb for S {
    fn shared_flags(&self) -> SharedFlags<'_> {
        SharedFlags::of_inputs(self.flags().0)
    }

    fn tasks(&self) -> Result<Vec<CommandTask>> {
        let (inputs, Writing { overwrite, export }) = self.flags();
        let mut job = self.pipe(inputs.job()?)?;
        if job.hooks.iter().any(|hook| hook.args["output"] == "-") {
            inputs.reading.refuse_json("`-o -`")?;
        }
        // `--overwrite` is an argument of the verb's last hook, and must let the recipe be replaced too.
        if *overwrite && export.is_given() {
            job = job.option("overwrite", true);
        }
        Ok(vec![CommandTask { action: export.action(), job }])
    }
}

/// The flags that the command itself acts on, whatever the verb.
pub struct SharedFlags<'a> {
    pub configuration: &'a Configuration,
    /// `None` for a verb that reads no data.
    pub reading: Option<&'a Reading>,
    /// The paths that `--reader-args` applies to, where the command line names them all.
    pub paths: &'a [String],
}

impl<'a> SharedFlags<'a> {
    pub fn of_configuration(configuration: &'a Configuration) -> Self {
        Self { configuration, reading: None, paths: &[] }
    }

    pub fn of_reading(reading: &'a Reading) -> Self {
        Self { reading: Some(reading), ..Self::of_configuration(&reading.configuration) }
    }

    pub fn of_inputs(inputs: &'a Inputs) -> Self {
        Self { paths: &inputs.paths, ..Self::of_reading(&inputs.reading) }
    }
}

/// A verb before parsing: its name, flags and help, and how to build it from what was typed.
pub struct Definition {
    pub command: Command,
    pub parse: fn(&ArgMatches) -> Result<Box<dyn Verb>, clap::Error>,
}

/// The doc comment of `V` becomes the verb's line in the help.
pub fn define<V: Verb + Args + 'static>(name: &'static str) -> Definition {
    Definition {
        command: V::augment_args(Command::new(name)),
        parse: |matches| Ok(Box::new(V::from_arg_matches(matches)?)),
    }
}
