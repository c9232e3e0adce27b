//! The built-in YAML modules, indexed by name so that only those in use are parsed.

use swathe_core::Result;
use swathe_job::library::{BUILT_IN, Document};

macro_rules! providers {
    ($($name:literal),+ $(,)?) => {
        &[$(include_str!(concat!("providers/", $name, ".yaml"))),+]
    };
}

#[rustfmt::skip]
const FILES: &[&str] = providers!(
    "ausseabed",
    "chs",
    "dnc",
    "earthdata",
    "emodnet",
    "hrdem",
    "http_index",
    "nasadem",
    "polar_charts",
    "srtm_plus",
    "thredds",
    "usgs_california",
    "copernicus",
    "etopo",
    "gebco",
    "gmrt",
    "tnm",
    "nos_hydro",
    "charts",
    "planetary_computer",
    "arcticdem",
    "bluetopo",
    "csb",
    "digital_coast",
    "ehydro",
    "fabdem",
    "gravity",
    "multibeam",
    "usgs_ept",
);

/// A built-in module's YAML, not yet parsed.
pub struct IndexedModule {
    pub name: &'static str,
    pub aliases: Vec<&'static str>,
    text: &'static str,
}

/// Indexes each document by its lines `name: a` and `aliases: [b, c]`. Call it only beyond a seam, or the files' text
/// joins the main wasm module.
pub fn index() -> Vec<IndexedModule> {
    let indexed = |text: &'static str| {
        let value = |key: &str| text.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default();
        let aliases = value("aliases: ").split(['[', ']', ',', ' ']).filter(|alias| !alias.is_empty());
        IndexedModule { name: value("name: "), aliases: aliases.collect(), text }
    };
    FILES.iter().flat_map(|file| file.split_terminator("---\n")).map(indexed).collect()
}

impl IndexedModule {
    pub fn parse(&self) -> Result<Document> {
        Document::from_text(self.text, BUILT_IN)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_has_the_names_that_parsing_gives() {
        let mut seen = std::collections::HashSet::new();
        for module in index() {
            let document = module.parse().unwrap();
            assert_eq!(document.name, module.name);
            assert_eq!(crate::aliases(&document).collect::<Vec<_>>(), module.aliases);
            assert!(module.aliases.into_iter().chain([module.name]).all(|name| seen.insert(name)));
        }
    }
}
