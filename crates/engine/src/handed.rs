//! What a recipe's stages hand to stream hooks.

use std::{
    any::Any,
    collections::HashMap,
    sync::{Arc, Mutex},
};

use swathe_core::Arguments;
use swathe_job::job::HookCall;
use swathe_sources::source::Source;

/// What comes with the input of one entry.
#[derive(Default)]
pub struct Handed {
    /// The name of the module that found the entry.
    pub module: String,
    /// The input's path. If that is a list, the files that it names are handed the same.
    pub path: String,
    /// The entry's fields.
    pub fields: Arguments,
    pub store: Arc<Store>,
}

/// What is fetched or computed once, for every pass over the points of one box.
#[derive(Default)]
pub struct Store(Mutex<HashMap<String, Arc<dyn Any + Send + Sync>>>);

/// What decides the work of a stream hook besides its arguments. The store has it only if a stack keeps a state.
pub struct Basis {
    /// The fields that the hook reads of each entry.
    pub fields: Vec<String>,
    /// Whether one entry's fields depend on the other entries, as claims do.
    pub is_mutual: bool,
    /// Of the raster or the land mask that was read for the hook.
    pub digest: Option<String>,
}

impl Basis {
    pub fn key(call: &HookCall) -> String {
        format!("basis {} {}", call.name, call.args)
    }
}

impl Handed {
    pub fn of(source: &Source) -> Option<&Self> {
        source.settings.handed.as_deref()?.downcast_ref()
    }
}

impl Store {
    pub fn get<T: Any + Send + Sync>(&self, key: &str) -> Option<Arc<T>> {
        self.0.lock().ok()?.get(key)?.clone().downcast().ok()
    }

    pub fn keep<T: Any + Send + Sync>(&self, key: String, value: T) -> Arc<T> {
        let value = Arc::new(value);
        if let Ok(mut all) = self.0.lock() {
            all.insert(key, value.clone());
        }
        value
    }
}
