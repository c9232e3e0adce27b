//! The `enrich` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result};
use swathe_entries::{
    context::{Context, timestamp},
    item::Item,
};
use swathe_sources::registry::Readers;

use crate::entry_hook::{Effect, EntryHook, Needs, ON_FILES};

/// The media types that IANA has registered for the files that Swathe meets, by extension.
const MEDIA_TYPES: &[(&str, &str)] = &[
    ("csv", "text/csv"),
    ("geojson", "application/geo+json"),
    ("gz", "application/gzip"),
    ("html", "text/html"),
    ("jpg", "image/jpeg"),
    ("json", "application/json"),
    ("kml", "application/vnd.google-earth.kml+xml"),
    ("las", "application/vnd.las"),
    ("laz", "application/vnd.laszip"),
    ("pdf", "application/pdf"),
    ("png", "image/png"),
    ("tif", "image/tiff"),
    ("tiff", "image/tiff"),
    ("txt", "text/plain"),
    ("xml", "application/xml"),
    ("zip", "application/zip"),
];

/// Adds `created_at`, `modified_at` and `mime_type`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EnrichArgs {
    /// Also sets `data_type`, to the reader for the file's extension.
    pub detect_data_type: bool,
    /// Does so even if the entry has one.
    pub overwrite_data_type: bool,
}

impl EntryHook for EnrichArgs {
    const NAMES: &'static [&'static str] = &["enrich"];
    const STAGES: &'static [HookStage] = ON_FILES;
    const NEEDS: Needs = Needs::Files;
    const EFFECT: Effect = Effect::Repeatable;

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let readers = Readers::new(cx.host);
        let enrich = async |item: &mut Item| {
            let (file, name) = (cx.open(item).await?, item.name().to_lowercase());
            let modified = file.stamp.modified.map(|[seconds, _]| seconds);
            item.set("created_at", file.created.or(modified).map(timestamp));
            item.set("modified_at", modified.map(timestamp));
            let known = MEDIA_TYPES.iter().find(|(ending, _)| name.rsplit('.').next() == Some(ending));
            item.set("mime_type", known.map_or("application/octet-stream", |(_, media_type)| media_type));
            let is_untyped = matches!(item.text("data_type"), None | Some("" | "https" | "unknown"));
            if let Some(reader) = readers
                .by_extension(&name)
                .filter(|_| self.detect_data_type && (is_untyped || self.overwrite_data_type))
            {
                item.set("data_type", reader.name());
            }
            Ok(None)
        };
        cx.each(items, enrich).await
    }
}
