//! Showing a job without running it.

use std::rc::Rc;

use serde_json::{Value, json};
use swathe_core::{ErrorCode, HookStage, Host, Output, Result, is_url};
use swathe_entries::item::redact;
use swathe_hooks::call::Call;
use swathe_job::{
    job::{Job, RecipeSource},
    library::VERSION,
    options::{RunOptions, to_yaml},
    secrets::{first_secret_url, shown},
    target::{Target, check_ending},
};
use swathe_remote::Remote;

use super::{Known, document::Recipe, program::Program, resolve, validate::faults};

/// Checks a job, and gives its plan as YAML: a document for each box of its region. No module is asked for files.
pub async fn explain(host: &impl Host, job: &Job) -> Result<String> {
    if let Some(RecipeSource::Validated(name)) = &job.recipe {
        return Ok(json!(faults(host, job, name).await?).to_string());
    }
    let plans = resolve(host, job, false, &Rc::default())
        .await?
        .iter()
        .map(plan)
        .map(|plan| to_yaml(&plan))
        .collect::<Result<Vec<_>>>()?;
    Ok(plans.join("---\n"))
}

/// Checks a job, and writes it as a recipe. Headers are left out, and a URL that holds a credential is refused.
pub async fn export(host: &impl Host, job: &Job, path: &str) -> Result<()> {
    check_ending(path, "a recipe", &["yaml", "yml"])?;
    let ledger = Rc::default();
    resolve(host, job, false, &ledger).await?;
    let host = &Remote::new(host, job)?.sharing(&ledger);
    for input in job.inputs.iter().filter(|input| !is_url(&input.path)) {
        host.inspect(&input.path).await?.iter().try_for_each(|file| host.note_input(file))?;
    }
    host.ledger.check_by_product(host, path).await?;
    let mut recipe = Recipe::of(host, job, &Known::needed_by(host, job).await?).await?;
    recipe.options = recipe.run_options(&job.options)?;
    recipe.options.retain(|name, _| !matches!(name.as_str(), "headers" | "trustRecipe" | "config"));
    (recipe.region, recipe.region_srs) =
        (recipe.options.shift_remove("region"), recipe.options.shift_remove("regionSrs"));
    recipe.execution.clear();
    let recipe = json!(recipe);
    check_shareable(&recipe)?;
    let text = format!("swathe: {VERSION}\n{}", to_yaml(&recipe)?);
    let overwrite = RunOptions::split(&job.options)?.0.overwrite;
    let mut file = Target { name: path.to_owned(), overwrite }.create(host).await?;
    file.write(0, text.as_bytes()).await.map_err(|error| error.in_file(path))?;
    file.commit().await.map_err(|error| error.in_file(path))
}

fn check_shareable(recipe: &Value) -> Result<()> {
    let Some(url) = first_secret_url(recipe) else { return Ok(()) };
    let message = "its URL holds a login, a signature or a token, which an exported recipe may not; export the URL \
                   without it, and then use .netrc or a header, or add it to your own copy";
    Err(ErrorCode::InvalidArgument.error(message).in_file(&shown(url)))
}

fn plan(program: &Program) -> Value {
    let mut options = program.options.clone();
    options.shift_remove("headers");
    if let Some(Value::Object(by_file)) = options.get_mut("readerArgsFor") {
        *by_file =
            std::mem::take(by_file).into_iter().map(|(file, arguments)| (shown(&file), arguments)).collect();
    }
    let modules = program.modules.iter().map(|module| {
        let folder = (module.paths.is_empty() || !module.urls().is_empty()).then_some(&module.folder);
        pruned(json!({ "module": module.name, "paths": module.paths, "args": module.args, "folder": folder }))
    });
    let mut calls: Vec<_> = program.scoped_calls().collect();
    calls.sort_by_key(|(_, call)| call.stage);
    let step = |(module, call): &(Option<usize>, &Call)| {
        let only = module.map(|index| &program.modules[index].name);
        pruned(json!({ "stage": call.stage, "hook": call.name, "only": only, "args": call.args }))
    };
    let mut steps: Vec<_> = calls.iter().map(step).collect();
    let remote_files = match program.downloads() {
        _ if program.is_dry_run() => "are not fetched",
        true => "are downloaded",
        false => "are read by ranges, and not saved",
    };
    steps.insert(
        calls.partition_point(|(_, call)| call.stage == HookStage::Manifest),
        json!({ "remote files": remote_files }),
    );
    let mut plan = pruned(
        json!({ "box": program.tile, "options": options, "modules": modules.collect::<Vec<_>>(), "steps": steps, "warnings": program.warnings }),
    );
    redact(&mut plan);
    plan
}

fn pruned(mut object: Value) -> Value {
    let is_empty = |value: &Value| value.is_null() || *value == json!([]) || *value == json!({});
    object.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !is_empty(value)));
    object
}
