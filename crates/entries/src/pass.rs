//! One pass over the points, as a recipe asks for it.

use serde::{Deserialize, Serialize};
use swathe_core::paths;
use swathe_job::{job::HookCall, secrets::shown, target::PRINTED};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pass {
    /// The index of the module whose points the pass reads. `None` means every module.
    pub module: Option<usize>,
    pub hooks: Vec<HookCall>,
    /// The file that it writes.
    pub output: Option<String>,
    /// Whether the output is a DEM. Plans do not store this, since it follows from the hooks.
    #[serde(skip)]
    pub makes_dem: bool,
    /// The records of provenance that the pass also writes, each after its name as an artifact: its hook's, with
    /// `_vector` added for outlines. No plan has any.
    #[serde(skip)]
    pub records: Vec<(String, String)>,
}

impl Pass {
    /// The file that the pass writes, unless its output is printed.
    pub fn file(&self) -> Option<&str> {
        self.output.as_deref().filter(|&output| output != PRINTED)
    }

    /// Every file that the pass writes, after its name as an artifact. The output comes last.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        let records = self.records.iter().map(|(name, file)| (name.as_str(), file.as_str()));
        records.chain(self.file().map(|file| (self.writer(), file)))
    }

    /// The output, if it is a template that names a file for each source.
    pub fn template(&self) -> Option<&str> {
        self.output.as_deref().filter(|output| is_template(output))
    }

    /// The name of the hook that writes the output, or else of the last.
    pub fn writer(&self) -> &str {
        let only_records = |hook: &HookCall| self.records.iter().any(|(name, _)| *name == hook.name);
        let writer = self.hooks.iter().rfind(|hook| self.output.is_none() || !only_records(hook));
        writer.map_or("", |hook| &hook.name)
    }
}

pub const BASE: &str = "{base}";

pub const NAME: &str = "{name}";

pub fn is_template(output: &str) -> bool {
    output.contains(BASE) || output.contains(NAME)
}

/// Fills in the template `output` for the source at `location`, which belongs to the module named
/// `module`.
pub fn fill_template(output: &str, location: &str, module: &str) -> String {
    let shown = shown(location);
    let stem = paths::stem(&shown);
    output.replace(NAME, module).replace(BASE, stem.strip_suffix(".copc").unwrap_or(stem))
}
