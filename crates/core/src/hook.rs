//! The stages of a run, and hooks that users write.

use std::fmt;

use futures::future::LocalBoxFuture;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Chunk, NumberType, Result, fail};

/// Names and values, as users give them.
pub type Arguments = serde_json::Map<String, serde_json::Value>;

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
    /// After every collection hook has run.
    Finalize,
}

/// The future that a hook returns, as from `Box::pin(async move { .. })`. An error fails the run.
pub type HookFuture<'a> = LocalBoxFuture<'a, Result<()>>;

/// A user's own hook. It runs on the driver, one call at a time, and needs only the method for its stage.
pub trait CustomHook {
    /// The hook's name, stage and arguments.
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
    /// The name that recipes use. It must differ from every built-in hook's.
    pub name: String,
    /// The default stage. `stage=` can move a hook on entries to any stage but the stream.
    pub stage: HookStage,
    /// What the hook does, for the list of hooks.
    pub description: String,
    /// Where the hook comes from, for the list of hooks.
    pub origin: String,
    /// The name and description of each argument.
    pub arguments: Vec<(String, String)>,
    /// The columns that a stream hook reads beside x, y and z. Without a list, all are decoded.
    pub columns: Option<Vec<String>>,
    /// The columns that a stream hook adds.
    pub adds: Vec<(String, NumberType)>,
    /// Whether a recipe from a URL may use the hook. Set this only if no arguments can make it write or run anything.
    pub safe: bool,
}

/// The context of one call of a hook.
#[derive(Clone, Debug, Serialize)]
pub struct HookContext {
    /// The arguments that the user gave.
    pub args: Arguments,
    /// The stage that the hook is running at.
    pub stage: HookStage,
    /// The run's folder for outputs.
    pub outdir: String,
    /// The name of the file that the chunk came from.
    pub source: Option<String>,
    /// The EPSG code of a chunk's `x` and `y`, if there is one.
    pub epsg: Option<u32>,
}

impl Declaration {
    /// Declares a hook that takes no arguments and adds no columns.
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

    /// The stages that the hook can run at, with its default first.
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
