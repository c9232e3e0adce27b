//! `modules check`: a small real search of each provider, to tell whether it has changed.

use futures::{StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Host, Limits, Result, Task, counted, fail, ordered};
use swathe_entries::{context::Context, recipe::RecipeOutline};
use swathe_job::{
    job::Job,
    observer::{Progress, Watcher},
    options::RunOptions,
    secrets::shown,
};
use swathe_remote::Remote;

use crate::{Modules, facts::Probe};

const PROVIDERS_AT_ONCE: usize = 4;

/// How one module's search went.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ModuleCheck {
    /// The module's name.
    pub name: String,
    /// Whether it found a file, and the file could be fetched.
    pub passed: bool,
    /// What it found, or why it failed.
    pub detail: String,
}

struct Unwatched;

impl Watcher for Unwatched {
    fn progress(&self, _: Progress) -> Result<()> {
        Ok(())
    }

    fn print(&self, _: &str) -> Result<()> {
        Ok(())
    }
}

/// Makes the `probe` of each module that the job's inputs name, or with no inputs, of every module that has one.
pub async fn check_modules<H: Host>(host: &H, job: &Job) -> Result<Vec<ModuleCheck>> {
    let host = &Remote::new(host, &Job { options: job.options.clone(), ..Job::default() })?;
    host.check_config().await?;
    let modules = &Modules::load(host).await?;
    let mut names: Vec<&str> = job.inputs.iter().map(|input| &*input.path).collect();
    for name in &names {
        if modules.facts(name)?.probe.is_none() && modules.check_templates(name).is_ok() {
            fail!(InvalidArgument, "`{name}` has no `probe`, so there is no search to check it with");
        }
    }
    if names.is_empty() {
        for name in modules.names() {
            let has_no_probe = modules.facts(name).is_ok_and(|facts| facts.probe.is_none());
            if !names.contains(&name) && (!has_no_probe || modules.check_templates(name).is_err()) {
                names.push(name);
            }
        }
    }
    let tasks = names.into_iter().map(|name| {
        let future = async move {
            let found = search(host, modules, name).await;
            let (passed, detail) = (found.is_ok(), found.unwrap_or_else(|error| error.to_string()));
            ModuleCheck { name: name.to_owned(), passed, detail }
        };
        Task { bytes: 0, future }
    });
    Ok(ordered(stream::iter(tasks), Limits { tasks: PROVIDERS_AT_ONCE, bytes: u64::MAX }).collect().await)
}

async fn search<H: Host>(host: &Remote<'_, H>, modules: &Modules, name: &str) -> Result<String> {
    modules.check_templates(name)?;
    let Probe { region, args, login } = modules.facts(name)?.probe.unwrap_or_default();
    let options = region.into_iter().map(|region| ("region".to_owned(), region.into())).collect();
    let run_options = RunOptions::split(&options)?.0;
    let recipe = RecipeOutline {
        tile: None,
        options,
        modules: Vec::new(),
        passes: Vec::new(),
        streams: false,
        unpacks: false,
        tables: Vec::new(),
        canonical_hook: |_| None,
    };
    let cx = Context::new(host, recipe, &run_options, &Unwatched).await?;
    let items = modules.prepare(name, &args)?.1.find(&cx).await?;
    let warnings: String = cx.notes.borrow().warnings().iter().map(|text| format!("; {text}")).collect();
    let Some(first) = items.first() else { fail!(NotFound, "the search found nothing{warnings}") };
    let found = counted(items.len() as u64, "file");
    if login || first.held.is_some() {
        return Ok(format!("found {found}, and fetched none{warnings}"));
    }
    // Many modules make their URLs without asking the provider, so only a request for a file tests them.
    let start = host.start_of(first.url()).await?;
    let words = start.text.trim_start().to_lowercase();
    let is_markup = ["<!doctype html", "<html", "<?xml"].iter().any(|tag| words.starts_with(tag));
    if words.is_empty() || is_markup && !first.path().ends_with("ml") {
        return Err(start.is_not("a data file"));
    }
    Ok(format!("found {found}, such as {}{warnings}", shown(first.url())))
}

#[cfg(test)]
mod tests {
    use swathe_core::Region;

    use super::*;

    #[test]
    fn every_built_in_module_has_sound_templates_and_takes_the_arguments_of_its_probe() {
        let modules = Modules::built_in();
        for name in modules.names() {
            assert_eq!(modules.check_templates(name).err().map(|error| error.message), None, "{name}");
            let Some(probe) = modules.facts(name).unwrap().probe else { continue };
            assert!(probe.region.is_none_or(|region| Region::parse(&region).is_ok()), "{name}");
            assert_eq!(modules.prepare(name, &probe.args).err().map(|error| error.message), None, "{name}");
        }
    }
}
