//! A recipe as it is written.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use swathe_core::{Arguments, Host, Result, deferred, fail, is_url};
use swathe_job::{
    job::{HookCall, Input, Job, RecipeSource},
    library::Document,
    options,
};
use swathe_sources::input::PER_FILE_OPTION;

use super::{Known, words};

/// Options that only the person who starts a run may set.
const USERS_OWN: [&str; 2] = ["trustRecipe", "config"];
/// Options that a recipe from a URL may not set either.
const LOCAL_ONLY: [&str; 9] = [
    "grids",
    "fetchGrids",
    "outdir",
    "sharedCache",
    "s3Endpoint",
    "trustOrigins",
    "requesterPays",
    "overwrite",
    "yes",
];

/// Modules that find files, and hooks that work on them.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Recipe {
    /// Its `name`, `description` and `tags`.
    #[serde(skip_serializing_if = "Arguments::is_empty")]
    pub project: Arguments,
    /// West, east, south and north, `loc:NAME`, or a vector file. With several boxes the recipe runs once for each.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<Value>,
    /// The region's CRS.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region_srs: Option<Value>,
    /// `threads`, the number of downloads at once, and `discover_only`.
    #[serde(skip_serializing_if = "Arguments::is_empty")]
    pub execution: Arguments,
    /// Options of the run, and reader arguments for every module.
    #[serde(skip_serializing_if = "Arguments::is_empty")]
    pub options: Arguments,
    /// Modules, bundles, paths and URLs.
    pub modules: Vec<Value>,
    /// Hooks and presets for the entries of every module.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub global_hooks: Vec<Value>,
    /// Changes to the recipe, made once its bundles and presets are expanded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub modifiers: Vec<Value>,
    /// Accepted as in Fetchez. A recipe is always checked.
    #[serde(rename = "schemas", skip_serializing)]
    _schemas: Vec<Value>,
    /// Accepted as in Fetchez, where it holds a version.
    #[serde(rename = "config", skip_serializing)]
    _config: Arguments,
    /// The recipe's path or URL, if it has one.
    #[serde(skip)]
    pub origin: Option<String>,
    /// Whether the recipe came from a URL.
    #[serde(skip)]
    pub is_foreign: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Execution {
    threads: Option<u8>,
    discover_only: Option<bool>,
}

impl Recipe {
    /// A job's recipe, with the job's inputs and hooks appended.
    pub async fn of(host: &impl Host, job: &Job, known: &Known) -> Result<Self> {
        let mut recipe = match &job.recipe {
            None => Self::default(),
            Some(source) => deferred(|| Self::from_source(host, source, known)).await?,
        };
        recipe.modules.extend(job.inputs.iter().map(member_of_input));
        recipe.global_hooks.extend(job.hooks.iter().map(member_of_hook));
        Ok(recipe)
    }

    async fn from_source(host: &impl Host, source: &RecipeSource, known: &Known) -> Result<Self> {
        match source {
            RecipeSource::Words(given) => words::recipe(host, given, known).await,
            RecipeSource::Validated(_) => {
                fail!(InvalidArgument, "a recipe that is given to be validated cannot be run")
            }
            RecipeSource::Text(text) => Self::from_document(&Document::from_text(text, "the recipe")?),
            RecipeSource::Document(keys) => Self::from_document(&Document::new(keys.clone(), "the recipe")),
        }
    }

    pub fn from_document(document: &Document) -> Result<Self> {
        let mut recipe: Self = document.parse("recipe")?;
        (recipe.origin, recipe.is_foreign) = (Some(document.origin.clone()), is_url(&document.origin));
        recipe.project.retain(|_, value| !value.is_null());
        recipe
            .project
            .entry("name")
            .or_insert_with(|| document.text("name").unwrap_or(&document.name).into());
        check_options(&recipe.options, recipe.is_foreign).map_err(|error| error.in_file(&document.origin))?;
        Ok(recipe)
    }

    pub fn name(&self) -> String {
        self.project.get("name").map_or_else(|| "swathe".to_owned(), options::text_of)
    }

    /// The recipe's options, overridden by those that were `given` for this run.
    pub fn run_options(&self, given: &Arguments) -> Result<Arguments> {
        let Execution { threads, discover_only } = options::parse("key of `execution`", &self.execution)?;
        let region = given.get("region").or(self.region.as_ref());
        // The recipe's `region_srs` does not apply to a region that replaces the recipe's own.
        let region_srs = self
            .region_srs
            .as_ref()
            .filter(|_| region.is_some() && (self.region.is_none() || !given.contains_key("region")));
        let own = [
            ("region", json!(region)),
            ("regionSrs", json!(region_srs)),
            ("downloads", json!(threads)),
            ("discoverOnly", json!(discover_only)),
        ];
        let own = own
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name.to_owned(), value));
        let mut options: Arguments =
            self.options.clone().into_iter().chain(own).chain(given.clone()).collect();
        if let [Some(own), Some(given)] =
            [&self.options, given].map(|all| all.get(PER_FILE_OPTION)?.as_object())
        {
            let mut all = own.clone();
            for (file, args) in given {
                let earlier = all.shift_remove(file);
                let both =
                    earlier.iter().chain([args]).filter_map(Value::as_object).flat_map(Arguments::clone);
                all.insert(file.clone(), both.collect::<Arguments>().into());
            }
            options.insert(PER_FILE_OPTION.into(), all.into());
        }
        Ok(options)
    }
}

/// Fails if a recipe may not set one of its `options`.
pub fn check_options(options: &Arguments, is_foreign: bool) -> Result<()> {
    let is_barred = |name: &&String| {
        USERS_OWN.contains(&name.as_str()) || is_foreign && LOCAL_ONLY.contains(&name.as_str())
    };
    if let Some(name) = options.keys().find(is_barred) {
        fail!(
            InvalidArgument,
            "this recipe may not set the option `{name}`; give it when running the recipe"
        );
    }
    Ok(())
}

fn member_of_input(input: &Input) -> Value {
    let mut member = json!({ if input.module { "module" } else { "path" }: input.path });
    if !input.args.is_empty() {
        member["args"] = json!(input.args);
    }
    if !input.hooks.is_empty() {
        member["hooks"] = input.hooks.iter().map(member_of_hook).collect();
    }
    member
}

fn member_of_hook(hook: &HookCall) -> Value {
    if hook.args.is_null() { json!(hook.name) } else { json!({ "name": hook.name, "args": hook.args }) }
}
