//! What modules and hooks may know of the recipe that they are part of.

use serde_json::Value;
use swathe_core::Arguments;
use swathe_job::job::Input;
use swathe_sources::{input::outlasts_rewriting, overrides::is_override};

use crate::{item::Item, pass::Pass};

/// A recipe for one box of its region, without its hooks and searches.
pub struct RecipeOutline {
    /// The box's name, if the region has several.
    pub tile: Option<String>,
    pub options: Arguments,
    pub modules: Vec<ModuleOutline>,
    /// The passes over the points: first each module's own, then those over all modules.
    pub passes: Vec<Pass>,
    /// Whether any point is read.
    pub streams: bool,
    /// Whether a hook unpacks archives.
    pub unpacks: bool,
    /// The tables that hooks write about the entries. A later run must not mistake them for inputs.
    pub tables: Vec<String>,
    /// Gives the name of the built-in hook that an alias stands for.
    pub canonical_hook: fn(&str) -> Option<&'static str>,
}

impl RecipeOutline {
    /// Whether the stream hook of this name grids points into a DEM in this recipe.
    pub fn is_gridder(&self, hook: &str) -> bool {
        self.passes.iter().any(|pass| pass.makes_dem && pass.writer() == hook)
    }
}

pub struct ModuleOutline {
    pub name: String,
    /// The folder that the module downloads into.
    pub folder: String,
    /// How many paths the module was given.
    pub paths: usize,
    pub reader_args: Arguments,
    /// `reader_args`, with the arguments that stream hooks set.
    pub streamed_args: Arguments,
}

/// The fields of an entry that become reader arguments.
pub const READER_FIELDS: [&str; 6] =
    ["profile", "data_type", "src_srs", "vert_srs", "default_vert_srs", "z_unit"];

/// The field that names the old file of an entry whose raster a hook has written anew. The reader arguments that
/// described that file have been applied, so they must not apply again.
pub const REWRITTEN: &str = "rewritten";
const ABOUT_THE_FILE: [&str; 7] =
    ["profile", "data_type", "reader", "nodata", "band_no", "variable", "vert_grid_to"];

/// The input that reads an entry. The entry's fields override its module's reader arguments, but
/// weights and uncertainties combine.
pub fn input_of(recipe: &RecipeOutline, item: &Item) -> Input {
    let given = &recipe.modules[item.module].reader_args;
    let own =
        item.fields.iter().filter(|(key, value)| READER_FIELDS.contains(&key.as_str()) && !value.is_null());
    let mut args = given.clone();
    if item.fields.contains_key(REWRITTEN) {
        let of_the_run =
            recipe.options.keys().filter(|name| is_override(name) || ABOUT_THE_FILE.contains(&name.as_str()));
        args.retain(|name, _| outlasts_rewriting(name));
        args.extend(of_the_run.map(|name| (name.clone(), Value::Null)));
    }
    args.extend(own.map(|(key, value)| (key.clone(), value.clone())));
    for (key, combine) in [("weight", (|a, b| a * b) as fn(f64, f64) -> f64), ("uncertainty", f64::hypot)] {
        let outer = given.get(key).or(recipe.options.get(key)).and_then(Value::as_f64);
        match (item.fields.get(key).filter(|own| !own.is_null()), outer) {
            (Some(own), Some(outer)) if own.is_number() => {
                args.insert(key.into(), own.as_f64().map(|own| combine(own, outer)).into())
            }
            (Some(own), _) => args.insert(key.into(), own.clone()),
            (None, _) => None,
        };
    }
    // In a module with several paths, each path counts as having been given the arguments for
    // itself.
    let is_shared =
        |name: &&String| recipe.modules[item.module].paths < 2 && given.get(*name) == args.get(*name);
    let shared = given.keys().filter(is_shared).map(|name| (name.clone(), item.module + 1)).collect();
    let rewritten_from = item.fields.get(REWRITTEN).and_then(Value::as_str).map(String::from);
    Input {
        path: item.location().to_owned(),
        args,
        shared,
        origin: item.origin(),
        rewritten_from,
        ..Input::default()
    }
}
