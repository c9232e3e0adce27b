//! The `sidecar` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use swathe_core::{HookStage, Host, Result, fail, is_in_memory};
use swathe_entries::{context::Context, item::Item};

use crate::entry_hook::{Effect, EntryHook, Needs, ON_FILES};

/// Writes where each file came from to `<file>.meta.json`. It is not the `.inf` index, which needs no hook.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SidecarArgs {}

impl EntryHook for SidecarArgs {
    const NAMES: &'static [&'static str] = &["sidecar"];
    const STAGES: &'static [HookStage] = ON_FILES;
    const NEEDS: Needs = Needs::Files;
    const EFFECT: Effect = Effect::Repeatable;

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let write = async |item: &mut Item| {
            if is_in_memory(item.location()) {
                fail!(Unsupported, "it is in memory, so nothing can be written beside it");
            }
            let (path, mut extra) = (format!("{}.meta.json", item.path()), item.for_log());
            let url = extra.shift_remove("url");
            extra.retain(|key, _| !matches!(key.as_str(), "dst_fn" | "status"));
            let record = json!({
                "source_module": cx.recipe.modules[item.module].name,
                "source_url": url,
                "download_date": cx.timestamp(),
                "original_filename": item.name(),
                "tags": [],
                "extra": extra,
            });
            cx.host.write_whole(&path, format!("{record:#}\n").as_bytes()).await?;
            item.set_within("artifacts", Self::NAMES[0], path);
            Ok(None)
        };
        cx.each(items, write).await
    }
}
