//! What a module that is written in Rust provides.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use swathe_core::{Extent, Host, Remedy, Result, fail};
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

/// The field for the text of a file that a module makes, rather than finds. The file's name must vary with the text.
pub const MADE_TEXT: &str = "made_text";

/// Writes an entry's [`MADE_TEXT`] to its path, unless an earlier search has.
pub async fn save_made<H: Host>(cx: &Context<'_, H>, item: &mut Item) -> Result<()> {
    let (text, path) = (item.fields.shift_remove(MADE_TEXT).unwrap_or_default(), item.path().to_owned());
    let bytes = text.as_str().unwrap_or_default().as_bytes();
    if cx.host.inspect(&path).await?.is_none_or(|old| old.size != bytes.len() as u64) {
        cx.host.write_whole(&path, bytes).await?;
    }
    item.set("url", format!("file://{path}"));
    item.set("status", 0);
    item.held = Some(path);
    Ok(())
}

/// The run's region in degrees, for a module that must have one.
pub fn needed_region<H: Host>(cx: &Context<'_, H>) -> Result<Extent> {
    match &cx.region {
        Some(region) => region.in_degrees(),
        None => fail!(InvalidRegion, [Remedy::region("give it one")], "it needs a region"),
    }
}
