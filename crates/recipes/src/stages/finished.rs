//! The record that a box of a region is finished, which lets a later run skip it.

use serde::{Deserialize, Serialize};
use serde_json::json;
use swathe_core::{Host, Result, paths};
use swathe_job::{fingerprint::fingerprint, options::RunOptions, summary::Summary};
use swathe_remote::{AccessLog, Snapshot};

use crate::recipe::Program;

/// The record's name. It is hidden, so that a recipe from a URL cannot write one.
const NAME: &str = ".swathe-finished.json";
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 256 << 20;
/// Options that change no result.
const FREE_OPTIONS: [&str; 11] = [
    "headers",
    "trustOrigins",
    "requesterPays",
    "retries",
    "downloads",
    "sidecars",
    "memory",
    "overwrite",
    "refresh",
    "yes",
    "trustRecipe",
];

/// The path of a box's record, and the digest of the recipe that it must match.
pub struct Record<'a> {
    path: String,
    recipe: String,
    /// The folders of all the boxes, which may lie among the inputs.
    boxes: Vec<&'a str>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    swathe: u32,
    recipe: String,
    traces: Snapshot,
    summary: Summary,
}

impl<'a> Record<'a> {
    /// The record for `program`, which is one box of `all`. `None` unless the box's only results
    /// are files.
    pub fn of(host: &impl Host, program: &Program, options: &RunOptions, all: &'a [Program]) -> Option<Self> {
        let is_repeatable = !options.discover_only
            && program.calls().all(|call| call.is_repeatable(options))
            && program.passes.iter().all(|pass| pass.file().is_some());
        let folder = options.outdir.as_ref().filter(|_| is_repeatable)?;
        let mut options = program.options.clone();
        options.retain(|name, _| !FREE_OPTIONS.contains(&name.as_str()));
        let modules = program.modules.iter().map(|own| json!([own.name, own.paths, own.args, own.folder]));
        let calls =
            program.scoped_calls().map(|(module, call)| json!([module, call.name, call.stage, call.args]));
        let readers = host.readers().into_iter().map(|reader| json!([reader.name(), reader.revision()]));
        let finders = program.modules.iter().filter_map(|own| own.finder.as_ref());
        let files = finders.flat_map(|finder| &finder.files).map(|keys| json!(keys));
        let parts: Vec<_> = modules.chain(files).chain(calls).chain(readers).collect();
        let recipe = fingerprint(json!([env!("CARGO_PKG_VERSION"), options, parts]).to_string().as_bytes());
        let boxes = all.iter().filter_map(|program| program.tile.as_deref()).collect();
        Some(Self { path: paths::join(folder, NAME), recipe, boxes })
    }

    /// The box's stored summary, if neither the recipe nor any file that it used has changed. With
    /// `may_replace`, a result that depends on an old search is not reused.
    pub async fn recall(&self, host: &impl Host, may_replace: bool) -> Option<Summary> {
        let bytes = host.read_whole(&self.path, MAX_BYTES).await.ok()??;
        let Stored { swathe, recipe, traces, summary } = serde_json::from_slice(&bytes).ok()?;
        let is_current = swathe == VERSION
            && recipe == self.recipe
            && !(may_replace && traces.has_gaps)
            && traces.are_unchanged(host, &self.boxes).await.ok()?;
        let Summary { grid, points, volumes, warnings, outputs, entries, .. } =
            is_current.then_some(summary)?;
        Some(Summary {
            finished_boxes: 1,
            grid,
            points,
            volumes,
            warnings,
            outputs,
            entries,
            ..Summary::default()
        })
    }

    /// Saves the record, unless the box skipped a file and so is not finished.
    pub async fn keep(self, host: &impl Host, log: AccessLog, summary: &Summary) -> Result<()> {
        if !summary.skipped.is_empty() {
            return Ok(());
        }
        let traces = log.finish(host, &self.boxes).await?;
        let stored = Stored { swathe: VERSION, recipe: self.recipe, traces, summary: summary.clone() };
        host.write_whole(&self.path, json!(stored).to_string().as_bytes()).await
    }
}
