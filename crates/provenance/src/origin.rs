//! Where a source came from, as the tags of its mask.

use std::collections::BTreeMap;

use swathe_core::{Arguments, paths};
use swathe_engine::handed::Handed;
use swathe_entries::item::redact;
use swathe_job::options::text_of;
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

impl Origin {
    pub fn of(position: u32, source: &Source) -> Self {
        let handed = Handed::of(source);
        // The facts of a list's entry are not those of the files that it names.
        let is_own = |handed: &&Handed| handed.path == source.name() || handed.path == source.entry.location;
        let mut tags = handed.filter(is_own).map(|handed| tags_of(&handed.fields)).unwrap_or_default();
        tags.insert(MODULE.into(), handed.map(|handed| handed.module.clone()).unwrap_or_default());
        tags.insert(SOURCE_ID.into(), source.name().into());
        tags.insert("WEIGHT".into(), format!("{:?}", source.weight()));
        tags.entry("DATATYPE".into()).or_insert_with(|| source.format.name());
        Self { source: position, name: paths::stem(source.name()).to_owned(), tags }
    }
}

/// An entry's metadata, URL and data type, without credentials.
fn tags_of(fields: &Arguments) -> BTreeMap<String, String> {
    let mut about = fields.get("metadata").and_then(|all| all.as_object()).cloned().unwrap_or_default();
    about.shift_remove("name");
    for (name, field) in [("url", "url"), ("datatype", "data_type")] {
        about.extend(fields.get(field).map(|value| (name.to_owned(), value.clone())));
    }
    about.values_mut().for_each(redact);
    let stated = about.iter().filter(|(_, value)| !value.is_null());
    stated.map(|(name, value)| (name.to_uppercase(), text_of(value))).collect()
}
