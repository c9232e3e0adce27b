//! What a front end asks for.

use std::{any::Any, collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use swathe_core::{Arguments, is_url};

/// Inputs, options and hooks, as the user gave them. Nothing is checked until it runs.
///
/// ```
/// # use swathe_job::job::Job;
/// # use serde_json::json;
/// let job = Job::read(["tiles/"])
///     .option("region", "-124.1/-123.9/44.58/44.64")
///     .pipe("grid", json!({ "inc": "1s", "output": "dem.tif" }));
/// assert_eq!(job.hooks[0].name, "grid");
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    /// What to read, in order.
    pub inputs: Vec<Input>,
    /// Options of the run, and reader arguments for every input.
    pub options: Arguments,
    /// What the points go through.
    pub hooks: Vec<HookCall>,
    /// A recipe, whose modules and hooks come before those above, and whose options give way to them.
    pub recipe: Option<RecipeSource>,
}

/// A recipe, in one of its forms.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RecipeSource {
    /// What follows `swathe run`: a recipe's path, URL or name, or modules and paths, with their hooks.
    Words(Vec<String>),
    /// A recipe's YAML text.
    Text(String),
    /// A recipe's keys, already parsed.
    Document(Arguments),
    /// The path, URL or name of a recipe, a bundle or a preset. Explaining it gives its faults, as a JSON list.
    #[doc(hidden)]
    Validated(String),
}

/// A file, a directory, a glob, a URL or a module.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Input {
    /// The path or URL, as the host spells it, or a module's name.
    pub path: String,
    /// Whether `path` is a module's name. If not, it is taken for one only where there is no such file.
    pub module: bool,
    /// Reader arguments for this input alone, and a module's own.
    pub args: Arguments,
    /// Hooks for this input alone. They come before the job's.
    pub hooks: Vec<HookCall>,
    /// Set by the run: the number of the module whose `hooks` these are.
    #[doc(hidden)]
    #[serde(skip)]
    pub owner: usize,
    /// Set by the run: the `args` that were given to several inputs at once, each with a number for that group.
    #[doc(hidden)]
    #[serde(skip)]
    pub shared: BTreeMap<String, usize>,
    /// Set by the run: the URL or the contents in memory that the file at `path` was saved or made from.
    #[doc(hidden)]
    #[serde(skip)]
    pub origin: Option<String>,
    /// Set by the run: the raster that a hook wrote anew as the file at `path`, with its corrections applied.
    #[doc(hidden)]
    #[serde(skip)]
    pub rewritten_from: Option<String>,
    /// Set by the run: what a recipe's stages hand to the stream hooks of this input.
    #[doc(hidden)]
    #[serde(skip)]
    pub handed: Option<Arc<dyn Any + Send + Sync>>,
}

/// One use of a hook.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HookCall {
    /// A hook's or a preset's name, or a hook string such as `grid:inc=1,output=dem.tif`.
    pub name: String,
    /// An object of arguments, which outrank those in the string.
    pub args: Value,
}

impl Job {
    /// A job that reads `paths`.
    pub fn read(paths: impl IntoIterator<Item: Into<String>>) -> Self {
        let inputs = paths.into_iter().map(|path| Input { path: path.into(), ..Input::default() });
        Self { inputs: inputs.collect(), ..Self::default() }
    }

    /// A job of the words that follow `swathe run`, such as the path of a recipe.
    pub fn from_words(words: impl IntoIterator<Item: Into<String>>) -> Self {
        Self {
            recipe: Some(RecipeSource::Words(words.into_iter().map(Into::into).collect())),
            ..Self::default()
        }
    }

    /// Sets an option or a reader argument.
    #[must_use]
    pub fn option(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.options.insert(name.to_owned(), value.into());
        self
    }

    /// Appends a hook.
    #[must_use]
    pub fn pipe(mut self, name: &str, args: Value) -> Self {
        self.hooks.push(HookCall { name: name.to_owned(), args });
        self
    }

    /// The URLs that the user gave directly, whose origins are sent the run's headers.
    pub fn typed_urls(&self) -> impl Iterator<Item = &str> {
        let words = match &self.recipe {
            Some(RecipeSource::Words(words)) => &words[..],
            _ => &[],
        };
        self.inputs
            .iter()
            .map(|input| &input.path)
            .chain(words)
            .map(String::as_str)
            .filter(|path| is_url(path))
    }
}
