//! One pass over the points, as a recipe asks for it.

use serde::{Deserialize, Serialize};
use swathe_core::paths;
use swathe_job::{job::HookCall, secrets::shown, target::PRINTED};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pass {
    /// The one whose points it is over.
    pub module: Option<usize>,
    pub hooks: Vec<HookCall>,
    /// The file that its last hook writes.
    pub output: Option<String>,
    /// Whether that file is a DEM. A plan does not store this, since its hooks tell it.
    #[serde(skip)]
    pub makes_dem: bool,
}

impl Pass {
    /// Its output, unless that is printed.
    pub fn file(&self) -> Option<&str> {
        self.output.as_deref().filter(|&output| output != PRINTED)
    }

    /// Its output, if that names a file for each source.
    pub fn template(&self) -> Option<&str> {
        self.output.as_deref().filter(|output| is_template(output))
    }

    /// The name of its last hook.
    pub fn writer(&self) -> &str {
        self.hooks.last().map_or("", |hook| &hook.name)
    }
}

pub const BASE: &str = "{base}";

pub const NAME: &str = "{name}";

pub fn is_template(output: &str) -> bool {
    output.contains(BASE) || output.contains(NAME)
}

/// For the source at `location`, of the module called `module`.
pub fn fill_template(output: &str, location: &str, module: &str) -> String {
    let shown = shown(location);
    let stem = paths::stem(&shown);
    output.replace(NAME, module).replace(BASE, stem.strip_suffix(".copc").unwrap_or(stem))
}
