//! `swathe recipes`.

use clap::{Args, Subcommand};
use swathe_core::{Error, ErrorCode, Result, counted};
use swathe_job::job::{Job, RecipeSource};
use swathe_recipes::catalog::Catalog;

use super::listing::Browse;
use crate::{
    flags::Configuration,
    report::Report,
    task::{Action, CommandTask, Outcome},
    verb::{SharedFlags, Verb},
};

/// List, describe or check recipes
#[derive(Args)]
pub struct Recipes {
    #[command(subcommand)]
    action: RecipeAction,
    #[command(flatten)]
    configuration: Configuration,
}

#[derive(Subcommand)]
enum RecipeAction {
    #[command(flatten)]
    Browse(Browse),
    /// Check recipes, bundles or presets without running them, and list every fault
    Validate {
        /// Paths, URLs or names
        #[arg(required = true, value_name = "RECIPE")]
        recipes: Vec<String>,
    },
    /// Print a JSON Schema of recipes, for an editor
    Schema,
}

impl Verb for Recipes {
    fn shared_flags(&self) -> SharedFlags<'_> {
        SharedFlags::of_configuration(&self.configuration)
    }

    fn tasks(&self) -> Result<Vec<CommandTask>> {
        let task =
            |action, job| CommandTask { action, job: Job { options: self.configuration.options(), ..job } };
        Ok(match &self.action {
            RecipeAction::Browse(_) => vec![task(Action::Catalog(Catalog::Recipes), Job::default())],
            RecipeAction::Schema => vec![task(Action::Schema, Job::default())],
            RecipeAction::Validate { recipes } => recipes
                .iter()
                .map(|recipe| {
                    task(
                        Action::Explain,
                        Job { recipe: Some(RecipeSource::Validated(recipe.clone())), ..Job::default() },
                    )
                })
                .collect(),
        })
    }

    fn report(&self, outcome: &Outcome, report: &mut Report) -> Result<()> {
        match (&self.action, outcome) {
            (RecipeAction::Browse(browse), _) => browse.report(Catalog::Recipes, outcome, report)?,
            (_, Outcome::Schema(schema)) => report.print(&format!("{schema:#}\n")),
            (_, Outcome::Plan(faults)) => report_faults(faults, report)?,
            _ => {}
        }
        Ok(())
    }

    fn closing_line(&self) -> Option<String> {
        let RecipeAction::Validate { recipes } = &self.action else { return None };
        Some(format!("No fault found in {}", counted(recipes.len() as u64, "recipe")))
    }
}

/// Prints all but the last of a JSON list of faults, and fails with that one.
fn report_faults(faults: &str, report: &mut Report) -> Result<()> {
    let mut faults: Vec<Error> =
        serde_json::from_str(faults).map_err(|cause| ErrorCode::Internal.error(cause.to_string()))?;
    let last = faults.pop();
    faults.iter().for_each(|fault| report.error(fault, false));
    last.map_or(Ok(()), Err)
}
