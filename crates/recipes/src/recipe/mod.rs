//! From what the user wrote to [`Program`]s: every name resolved and every argument checked, before any work.

mod bundles;
pub mod child;
mod document;
mod explain;
mod files;
pub mod foresight;
mod members;
mod modifiers;
mod overrides;
mod passes;
mod presets;
mod program;
mod read_later;
mod tiles;
mod unsupported;
mod validate;
mod words;

use std::rc::Rc;

use serde_json::json;
use swathe_core::{Host, Result, deferred, fail, out_of_line};
use swathe_hooks::call::{Call, canonical};
use swathe_job::{job::Job, library::Library, options::RunOptions};
use swathe_modules::Modules;
use swathe_remote::{Ledger, Remote};
use swathe_sources::geocoder::settle;

use self::{bundles::Expander, modifiers::Expanded};

pub use self::{
    bundles::{BUNDLES, RECIPES},
    document::Recipe,
    explain::{explain, export},
    modifiers::{Buffer, RegionBuffer},
    presets::PRESETS,
    program::{ModuleCall, Program},
    read_later::READ_LATER,
    tiles::{tag, tiles},
};

const MAX_CHILDREN: usize = 64;

/// The presets, bundles, recipes and modules that a name may refer to.
#[derive(Default)]
pub struct Known {
    presets: Library,
    bundles: Library,
    recipes: Library,
    modules: Modules,
}

impl Known {
    /// Loads the libraries only if the job needs them, so that one of paths and built-in hooks
    /// starts sooner.
    async fn needed_by(host: &impl Host, job: &Job) -> Result<Self> {
        let hooks = job.inputs.iter().flat_map(|input| &input.hooks).chain(&job.hooks);
        let mut is_needed = job.recipe.is_some()
            || hooks.into_iter().any(|hook| canonical(hook.name.split(':').next().unwrap_or("")).is_none());
        for input in &job.inputs {
            is_needed = is_needed
                || input.module
                || is_word(&input.path) && host.inspect(&input.path).await?.is_none();
        }
        if !is_needed {
            return Ok(Self::default());
        }
        deferred(async || {
            Ok(Self {
                presets: Library::load(host, &PRESETS).await?,
                bundles: Library::load(host, &BUNDLES).await?,
                recipes: Library::load(host, &RECIPES).await?,
                modules: Modules::load(host).await?,
            })
        })
        .await
    }
}

/// Whether `text` could be a name, and not only a path.
fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
}

/// Resolves a job into one program for each box of its region. `delivers` says whether the caller
/// takes chunks.
pub async fn resolve(
    host: &impl Host,
    job: &Job,
    delivers: bool,
    ledger: &Rc<Ledger>,
) -> Result<Vec<Program>> {
    let programs = out_of_line(resolve_alone(host, job, delivers, ledger)).await?;
    if programs[0].calls().any(|call| call.as_pipeline().is_some()) {
        deferred(|| check_children(host, &programs[0])).await?;
    }
    Ok(programs)
}

/// Resolves the child recipes of `parent`, and theirs in turn, so that a fault in one is found before any work.
async fn check_children(host: &impl Host, parent: &Program) -> Result<()> {
    // A stand-in takes the place of the entries, which are not yet known.
    let jobs_of = |parent: &Program| -> Result<Vec<Job>> {
        let hooks = parent.calls().filter_map(Call::as_pipeline);
        hooks
            .map(|hook| child::job(parent, hook, Job::read(hook.inputs.then_some("entries/")).inputs))
            .collect()
    };
    let checked = async {
        let mut waiting = jobs_of(parent)?;
        for _ in 0..=MAX_CHILDREN {
            let Some(job) = waiting.pop() else { return Ok(()) };
            waiting.extend(jobs_of(&resolve_alone(host, &job, false, &Rc::default()).await?[0])?);
        }
        fail!(TooLarge, "a recipe may run {MAX_CHILDREN} child recipes in all; does a preset run itself?")
    };
    checked.await.map_err(|error: swathe_core::Error| error.within("pipeline"))
}

async fn resolve_alone(
    host: &impl Host,
    job: &Job,
    delivers: bool,
    ledger: &Rc<Ledger>,
) -> Result<Vec<Program>> {
    let host = &Remote::new(host, job)?.sharing(ledger);
    host.check_config().await?;
    let known = out_of_line(Known::needed_by(host, job)).await?;
    let recipe = out_of_line(Recipe::of(host, job, &known)).await?;
    let checked = async {
        let mut expander = Expander::new(host, &known, recipe.is_foreign);
        let modules = expander.modules(&recipe.modules).await?;
        let hooks = expander.hooks(&recipe.global_hooks).await?;
        let mut expanded = Expanded { modules, hooks, buffers: Vec::new() };
        for modifier in &recipe.modifiers {
            deferred(async || expanded.modify(modifier)).await?;
        }
        let Expanded { modules, hooks, buffers } = expanded;
        let mut options = recipe.run_options(&job.options)?;
        expander.warnings.extend(settle(host, &mut options).await?);
        let is_fenced = expander.is_foreign && !RunOptions::split(&job.options)?.0.trust_recipe;
        let mut programs = Vec::new();
        for tile in tiles(host, options, recipe.name(), job.recipe.is_some(), &buffers).await? {
            let mut program = Program::new(host, &known, tile, &modules, &hooks, is_fenced).await?;
            program.streams |= delivers || job.recipe.is_none() && program.calls().next().is_none();
            program.warnings.clone_from(&expander.warnings);
            program.trusted = job.typed_urls().map(String::from).collect();
            program.is_foreign = expander.is_foreign;
            if !expander.is_foreign {
                program
                    .trusted
                    .extend(program.modules.iter().flat_map(|module| module.urls()).collect::<Vec<_>>());
            }
            programs.push(program);
        }
        if is_fenced {
            let own = json!([job, (!recipe.is_foreign).then_some(&recipe)]);
            deferred(|| files::check_reach(host, &programs, &own, &recipe)).await?;
        }
        out_of_line(files::enter(host, &programs, &job.options)).await.map(|()| programs)
    };
    out_of_line(checked).await.map_err(|error: swathe_core::Error| {
        recipe.origin.iter().fold(error, |error, origin| error.in_file(origin))
    })
}
