//! The built-in hooks, and calls of hooks by name.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]
#![allow(async_fn_in_trait, reason = "the driver runs on one thread, so no future needs `Send`")]

pub mod call;
pub mod chain;
pub mod collection;
pub mod custom_entries;
pub mod custom_map;
pub mod entry_hook;
pub mod entry_hooks;
pub mod files;
pub mod manifest;
pub mod points;
pub mod references;
pub mod registry;

pub use swathe_raster_hooks as rasters;
