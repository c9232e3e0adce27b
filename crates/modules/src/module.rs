//! What a module that is written in Rust provides.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use swathe_core::{Host, Result};
use swathe_entries::{context::Context, item::Item};

/// A module written in Rust. It is its own struct of arguments, whose doc comments become the reference.
pub trait DataModule: DeserializeOwned + JsonSchema {
    /// The name, then its aliases.
    const NAMES: &'static [&'static str];
    /// Whether the module searches a provider, so that the number of files is not known in advance.
    const IS_SEARCH: bool = true;
    /// YAML with the keys `crs`, `vertical_datum`, `checked_against` and `probe`, as in a module's file.
    const FACTS: &'static str = "";

    /// Validates the arguments before any work starts.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// The URLs among the module's arguments.
    fn urls(&self) -> Vec<String> {
        Vec::new()
    }

    /// Finds the entries. A remote entry's path is relative to the module's folder.
    async fn find<H: Host>(&self, cx: &Context<'_, H>) -> Result<Vec<Item>>;
}
