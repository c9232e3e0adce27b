//! `swathe info`.

use clap::Args;
use swathe_core::Result;

use super::info_text;
use crate::{
    flags::Inputs,
    report::Report,
    task::{Action, CommandTask, Outcome},
    verb::{SharedFlags, Verb},
};

const EXAMPLES: &str = "Examples:
  swathe info tile.laz
  swathe info tiles/ --scan --json";

/// Describe a point cloud or a raster
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Info {
    /// Decode everything, for true bounds, classes and the statistics of columns or bands
    #[arg(long)]
    scan: bool,
    #[command(flatten)]
    inputs: Inputs,
}

impl Verb for Info {
    fn shared_flags(&self) -> SharedFlags<'_> {
        SharedFlags::of_inputs(&self.inputs)
    }

    fn tasks(&self) -> Result<Vec<CommandTask>> {
        Ok(vec![CommandTask { action: Action::Info { scan: self.scan }, job: self.inputs.job()? }])
    }

    fn report(&self, outcome: &Outcome, report: &mut Report) -> Result<()> {
        if let Outcome::Info(info) = outcome {
            report.print(&info_text::describe(info));
        }
        Ok(())
    }
}
