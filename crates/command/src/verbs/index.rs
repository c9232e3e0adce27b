//! `swathe index`.

use clap::Args;
use swathe_core::{Grouped, Result, counted};

use crate::{
    flags::Inputs,
    report::Report,
    task::{Action, CommandTask, Outcome},
    terminal::printable,
    verb::{SharedFlags, Verb},
};

/// Write sidecars, which let a region skip files and chunks, and print their paths
#[derive(Args)]
pub struct Index {
    #[command(flatten)]
    inputs: Inputs,
}

impl Verb for Index {
    fn shared_flags(&self) -> SharedFlags<'_> {
        SharedFlags::of_inputs(&self.inputs)
    }

    fn tasks(&self) -> Result<Vec<CommandTask>> {
        Ok(vec![CommandTask { action: Action::Index, job: self.inputs.job()? }])
    }

    fn report(&self, outcome: &Outcome, report: &mut Report) -> Result<()> {
        let Outcome::Indexed(indexed) = outcome else { return Ok(()) };
        let (built, current) = (indexed.built, indexed.sidecars.len() as u64 - indexed.built);
        report.say(&format!("Indexed {}; {} up to date already", counted(built, "file"), Grouped(current)));
        indexed.sidecars.iter().for_each(|path| report.print(&(printable(path) + "\n")));
        Ok(())
    }
}
