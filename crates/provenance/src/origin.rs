//! Where a source came from, as the tags of its mask.

use std::collections::{BTreeMap, HashMap};

use swathe_core::{Arguments, paths};
use swathe_job::{job::Input, options::text_of};
use swathe_sources::source::Source;

pub const MODULE: &str = "MODULE";
pub const SOURCE_ID: &str = "SOURCE_ID";

/// A source that was read.
pub struct Origin {
    /// Its position among the sources of the pass.
    pub source: u32,
    /// Its file's name, without the extension.
    pub name: String,
    pub tags: BTreeMap<String, String>,
}

/// What the recipe knows of each module's inputs.
#[derive(Default)]
pub struct Known {
    modules: HashMap<usize, String>,
    inputs: HashMap<(usize, String), Arguments>,
}

impl Known {
    pub fn new(inputs: &[Input]) -> Self {
        let about = |input: &Input| ((input.owner, input.path.clone()), input.about.clone());
        Self {
            modules: inputs.iter().map(|input| (input.owner, input.module_name.clone())).collect(),
            inputs: inputs.iter().map(about).collect(),
        }
    }

    pub fn origin(&self, position: u32, source: &Source) -> Origin {
        let module = source.settings.input;
        let about = [source.name(), &source.entry.location]
            .into_iter()
            .find_map(|path| self.inputs.get(&(module, path.to_owned())));
        let stated = about.into_iter().flatten().filter(|(_, value)| !value.is_null());
        let mut tags: BTreeMap<_, _> =
            stated.map(|(name, value)| (name.to_uppercase(), text_of(value))).collect();
        tags.insert(MODULE.into(), self.modules.get(&module).cloned().unwrap_or_default());
        tags.insert(SOURCE_ID.into(), source.name().into());
        tags.insert("WEIGHT".into(), format!("{:?}", source.weight()));
        tags.entry("DATATYPE".into()).or_insert_with(|| source.format.name());
        Origin { source: position, name: paths::stem(source.name()).to_owned(), tags }
    }
}
