//! `swathe modules`.

use clap::{Args, Subcommand};
use swathe_core::{ErrorCode, Result, counted};
use swathe_job::job::{Input, Job};
use swathe_recipes::catalog::{Catalog, ModuleCheck};

use super::listing::Browse;
use crate::{
    flags::Configuration,
    report::Report,
    task::{Action, CommandTask, Outcome},
    terminal::printable,
    verb::{SharedFlags, Verb},
};

/// List, describe or check the data modules
#[derive(Args)]
pub struct Modules {
    #[command(subcommand)]
    action: ModuleAction,
    #[command(flatten)]
    configuration: Configuration,
}

#[derive(Subcommand)]
enum ModuleAction {
    #[command(flatten)]
    Browse(Browse),
    /// Make a small real search with each, to tell whether its provider has changed
    Check {
        /// Default: every module that has a probe
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
}

impl Verb for Modules {
    fn shared_flags(&self) -> SharedFlags<'_> {
        SharedFlags::of_configuration(&self.configuration)
    }

    fn tasks(&self) -> Result<Vec<CommandTask>> {
        let mut job = Job { options: self.configuration.options(), ..Job::default() };
        let action = match &self.action {
            ModuleAction::Browse(_) => Action::Catalog(Catalog::Modules),
            ModuleAction::Check { names } => {
                job.inputs.extend(names.iter().map(|name| Input { path: name.clone(), ..Input::default() }));
                Action::CheckModules
            }
        };
        Ok(vec![CommandTask { action, job }])
    }

    fn report(&self, outcome: &Outcome, report: &mut Report) -> Result<()> {
        match (&self.action, outcome) {
            (ModuleAction::Browse(browse), _) => browse.report(Catalog::Modules, outcome, report),
            (_, Outcome::ModuleChecks(checks)) => report_checks(checks, report),
            _ => Ok(()),
        }
    }
}

fn report_checks(checks: &[ModuleCheck], report: &mut Report) -> Result<()> {
    let width = checks.iter().map(|check| check.name.chars().count()).max().unwrap_or(0);
    for ModuleCheck { name, passed, detail } in checks {
        let verdict = if *passed { "ok" } else { "FAILED" };
        report.print(&(printable(&format!("{name:width$}  {verdict:6}  {detail}")) + "\n"));
    }
    match checks.iter().filter(|check| !check.passed).count() {
        0 => Ok(()),
        failed => {
            Err(ErrorCode::Io.error(format!("{failed} of {} failed", counted(checks.len() as u64, "module"))))
        }
    }
}
