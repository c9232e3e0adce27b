//! What a recipe's stages hand to stream hooks.

use std::{
    any::Any,
    collections::HashMap,
    sync::{Arc, Mutex},
};

use swathe_core::Arguments;
use swathe_sources::source::Source;

/// What comes with the input of one entry.
pub struct Handed {
    /// The entry's fields.
    pub fields: Arguments,
    pub store: Arc<Store>,
}

/// What is fetched or computed once, for every pass over the points of one box.
#[derive(Default)]
pub struct Store(Mutex<HashMap<String, Arc<dyn Any + Send + Sync>>>);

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
