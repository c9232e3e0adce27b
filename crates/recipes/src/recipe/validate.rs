//! Checks a recipe, a bundle or a preset, and lists all its faults.

use std::rc::Rc;

use serde_json::{Value, json};
use swathe_core::{Arguments, Error, HookStage, Host, Result};
use swathe_job::{
    job::{Job, RecipeSource},
    library::{Document, is_yaml},
    options::text_of,
};
use swathe_remote::Remote;
use swathe_sources::{
    input::{Settings, is_known_type},
    registry::Readers,
};

use super::{
    Known,
    bundles::Expander,
    document::Recipe,
    foresight::{check_resolutions, missing_files},
    members::Member,
    modifiers::Expanded,
    program::{Program, check_hook},
    resolve,
    tiles::tiles,
};

/// Every fault of the file that `name` stands for.
pub async fn faults(host: &impl Host, job: &Job, name: &str) -> Result<Vec<Error>> {
    let remote = &Remote::new(host, job)?;
    remote.check_config().await?;
    let known = Known::needed_by(remote, job).await?;
    let document = find(remote, &known, name).await?;
    let is_preset = document.keys.contains_key("hooks") && !document.keys.contains_key("modules");
    // A preset is tried on a stand-in for its input.
    let words = if is_preset { vec![".", "--hook", name] } else { vec![name] };
    let whole = Job {
        recipe: Some(RecipeSource::Words(words.into_iter().map(String::from).collect())),
        ..job.clone()
    };
    let recipe = Recipe::of(remote, &whole, &known).await?;
    let mut faults = of_each_member(remote, &known, &recipe, &job.options).await?;
    // The order of the hooks can be judged only once each is sound.
    if faults.is_empty() {
        match resolve(host, &whole, false, &Rc::default()).await {
            Ok(programs) => faults.extend(foreseen(remote, &programs).await),
            Err(error) => faults.push(error),
        }
    }
    let mut seen = std::collections::HashSet::new();
    faults.retain(|fault| seen.insert(fault.to_string()));
    Ok(faults.into_iter().map(|fault| fault.in_file(&document.origin)).collect())
}

/// The faults that a run would meet later. A file may be missing for one box of several, which may have no data.
async fn foreseen(host: &impl Host, programs: &[Program]) -> Vec<Error> {
    let missing =
        async |program: &Program| missing_files(host, program, HookStage::Manifest, &|_| false).await;
    let mut faults = missing(&programs[0]).await;
    if let [_, .., last] = programs {
        let of_last = missing(last).await;
        faults.retain(|fault| of_last.iter().any(|other| other.file == fault.file));
    }
    faults.extend(check_resolutions(&programs[0]).err());
    faults
}

async fn find(host: &impl Host, known: &Known, name: &str) -> Result<Document> {
    for library in [&known.recipes, &known.bundles, &known.presets].into_iter().filter(|_| !is_yaml(name)) {
        if let Some(document) = library.find(name)? {
            return Ok(document.clone());
        }
    }
    known.recipes.get(host, name).await
}

async fn of_each_member<H: Host>(
    host: &Remote<'_, H>,
    known: &Known,
    recipe: &Recipe,
    given: &Arguments,
) -> Result<Vec<Error>> {
    let mut expander = Expander::new(host, known, recipe.is_foreign);
    expander.faults = Some(Vec::new());
    let (modules, hooks) =
        (expander.modules(&recipe.modules).await?, expander.hooks(&recipe.global_hooks).await?);
    let (mut expanded, mut faults) =
        (Expanded { modules, hooks, buffers: Vec::new() }, expander.faults.unwrap_or_default());
    faults.extend(recipe.modifiers.iter().filter_map(|modifier| expanded.modify(modifier).err()));

    // The region is checked with the whole, and only gives placeholders their values here.
    let mut options = recipe.run_options(given)?;
    options.shift_remove("region");
    let region_box =
        async || Ok::<_, Error>(tiles(host, options.clone(), recipe.name(), true, &[]).await?.remove(0));
    let (readers, first_box) = (Readers::new(host), region_box().await?);
    for module in &expanded.modules {
        let bare = [Member { hooks: Vec::new(), ..module.clone() }];
        faults.extend(Program::new(host, known, region_box().await?, &bare, &[], false).await.err());
    }
    let hooks = || expanded.modules.iter().flat_map(|module| &module.hooks).chain(&expanded.hooks);
    for hook in hooks() {
        faults.extend(check_hook(host, &first_box, hook).await.err());
    }
    for data_type in expanded.modules.iter().chain(hooks()).filter_map(|member| member.args.get("data_type"))
    {
        faults.extend(check_profile(host, &readers, data_type).await.err());
    }
    Ok(faults)
}

/// A run opens a profile only when it comes to read a file of that type.
async fn check_profile(host: &impl Host, readers: &Readers, data_type: &Value) -> Result<()> {
    if is_known_type(host, readers, &text_of(data_type).to_lowercase()).await? {
        Settings::new(host, readers, Arguments::from_iter([("data_type".to_owned(), json!(data_type))]))
            .await?;
    }
    Ok(())
}
