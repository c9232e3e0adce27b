//! How the lists of entry hooks and raster hooks describe a hook.

use schemars::{Schema, SchemaGenerator};
use swathe_core::HookStage;

/// What is known of a hook before any arguments are read.
pub struct Registration {
    pub names: &'static [&'static str],
    pub stages: &'static [HookStage],
    pub synonyms: &'static [[&'static str; 2]],
}

/// Gives the schema of a hook's arguments. These are listed apart from the registrations, which every run reads, so that
/// their code stays out of the main WebAssembly module.
pub type Describe = fn(&mut SchemaGenerator) -> Schema;
