//! The job of a `pipeline` hook's child recipe.

use serde_json::json;
use swathe_core::{Result, paths};
use swathe_hooks::collection::{ChildContext, PipelineArgs};
use swathe_job::{
    job::{Input, Job, RecipeSource},
    options::{self, RunOptions, text_of},
};

use super::{document::check_options, program::Program};

const REGION_OPTIONS: [&str; 5] = ["region", "regionSrs", "regionCedes", "regionLayer", "regionWhere"];

/// The child has the parent's options and region, apart from those that it or the hook's `context` sets.
pub fn job(parent: &Program, hook: &PipelineArgs, inputs: Vec<Input>) -> Result<Job> {
    let context: ChildContext = options::parse("key of `context`", &hook.context)?;
    let mut recipe = hook.recipe.clone();
    if let Some(own) = recipe.get("options").and_then(|own| own.as_object()) {
        check_options(own, parent.is_foreign)?;
    }
    let own_name = recipe.get("project").and_then(|project| project.get("name")).map(text_of);
    let name = context.name.or(own_name).unwrap_or_else(|| "child_pipeline".to_owned());
    recipe.insert("project".into(), json!({ "name": name }));

    let (mut options, reader_args) = (parent.options.clone(), RunOptions::split(&parent.options)?.1);
    let has_region = context.region.is_some() || recipe.get("region").is_some_and(|region| !region.is_null());
    let is_its_own = |option: &str| {
        recipe.get("options").is_some_and(|own| own.get(option).is_some())
            || has_region && REGION_OPTIONS.contains(&option)
    };
    // The parent's reader arguments were meant for the parent's files, whose inputs carry them.
    options.retain(|option, _| {
        !is_its_own(option) && !reader_args.contains_key(option) && option != "readerArgsFor"
    });
    let subfolder = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c), "_");
    let subfolder =
        Some(subfolder.trim_matches(['.', '_'])).filter(|name| !name.is_empty()).unwrap_or("child_pipeline");
    let within = |folder: &str| paths::join(&parent.folder(), folder);
    let set = [
        ("outdir", json!(within(context.tile_dir.or(context.outdir).as_deref().unwrap_or(subfolder)))),
        ("sharedCache", json!(context.shared_cache.as_deref().map(within))),
        ("region", json!(context.region)),
        ("regionSrs", json!(context.region_srs)),
        ("refresh", json!(context.refresh)),
    ];
    options.extend(
        set.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.to_owned(), value)),
    );
    Ok(Job { inputs, options, hooks: Vec::new(), recipe: Some(RecipeSource::Document(recipe)) })
}
