//! The stages of a run, and hooks that users write.

use std::fmt;

use futures::future::LocalBoxFuture;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Arguments, Chunk, NumberType, Result, fail};

/// The origin of a hook or a reader that does not state one.
pub const REGISTERED: &str = "registered";

/// When a hook runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum HookStage {
    /// On the list of entries, before anything is fetched.
    #[serde(alias = "pre")]
    Manifest,
    /// On each entry's file.
    File,
    /// On the points.
    Stream,
    /// On all the entries, at the end.
    #[serde(alias = "post")]
    Collection,
    /// After that.
    Finalize,
}

/// What a hook's work gives: `Box::pin(async move { .. })`. An error fails the run.
pub type HookFuture<'a> = LocalBoxFuture<'a, Result<()>>;

/// A hook of the user's own. It runs on the driver, one call at a time, and needs only the method of its stage.
pub trait CustomHook {
    /// Its name, stage and arguments.
    fn declaration(&self) -> Declaration;

    /// Changes, adds or drops entries, at any stage but the stream.
    fn entries<'a>(&'a self, _entries: &'a mut Vec<Arguments>, _context: &'a HookContext) -> HookFuture<'a> {
        Box::pin(async { fail!(HookFailed, "it has no `entries` method") })
    }

    /// Changes, filters or adds to the next chunk of points, in input order.
    fn points<'a>(&'a self, _chunk: &'a mut Chunk, _context: &'a HookContext) -> HookFuture<'a> {
        Box::pin(async { fail!(HookFailed, "it has no `points` method") })
    }
}

/// What must be known of a custom hook before it runs.
#[derive(Clone, Debug, Deserialize)]
pub struct Declaration {
    /// What recipes call it. It may not be that of a built-in hook.
    pub name: String,
    /// Its default. `stage=` can move a hook of entries to any stage but the stream.
    pub stage: HookStage,
    /// What it does.
    pub description: String,
    /// Where it comes from.
    pub origin: String,
    /// The name and description of each argument.
    pub arguments: Vec<(String, String)>,
    /// The columns that a stream hook reads beside x, y and z. Without a list, all are decoded.
    pub columns: Option<Vec<String>>,
    /// The columns that a stream hook adds.
    pub adds: Vec<(String, NumberType)>,
    /// Whether a recipe from a URL may use it: whatever its arguments, it writes and runs nothing.
    pub safe: bool,
}

/// What one call of a hook is about.
#[derive(Clone, Debug, Serialize)]
pub struct HookContext {
    /// Those of its arguments that were given.
    pub args: Arguments,
    /// The stage that it is running at.
    pub stage: HookStage,
    /// The run's folder for outputs.
    pub outdir: String,
    /// The name of a chunk's file.
    pub source: Option<String>,
    /// The EPSG code of a chunk's `x` and `y`, if there is one.
    pub epsg: Option<u32>,
}

impl Declaration {
    /// Of a hook that takes no arguments and adds no columns.
    pub fn new(name: &str, stage: HookStage, description: &str) -> Self {
        Self {
            name: name.to_owned(),
            stage,
            description: description.to_owned(),
            origin: REGISTERED.to_owned(),
            arguments: Vec::new(),
            columns: None,
            adds: Vec::new(),
            safe: false,
        }
    }

    /// Adds an argument.
    #[must_use]
    pub fn argument(mut self, name: &str, description: &str) -> Self {
        self.arguments.push((name.to_owned(), description.to_owned()));
        self
    }

    /// Those that it can run at. The first is its default.
    pub fn stages(&self) -> Vec<HookStage> {
        use HookStage::{Collection, File, Finalize, Manifest, Stream};
        let others = [Manifest, File, Collection, Finalize].into_iter();
        let others = others.filter(|&other| self.stage != Stream && other != self.stage);
        [self.stage].into_iter().chain(others).collect()
    }
}

impl fmt::Display for HookStage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
