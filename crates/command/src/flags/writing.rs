//! The flags of verbs that are shorthand for a recipe.

use clap::Args;

use crate::task::Action;

#[derive(Args)]
pub struct Writing {
    /// Replace the output if it exists
    #[arg(long)]
    pub overwrite: bool,
    #[command(flatten)]
    pub export: Export,
}

#[derive(Args)]
pub struct Export {
    /// Write this command as a recipe, without running it
    #[arg(long, value_name = "FILE")]
    export: Option<String>,
}

impl Export {
    pub fn is_given(&self) -> bool {
        self.export.is_some()
    }

    /// Exporting the job if the flag is given, or else running it.
    pub fn action(&self) -> Action {
        self.export.clone().map_or(Action::Run, Action::Export)
    }
}
