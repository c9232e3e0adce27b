//! The `copy-artifact` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result, Spelling, fail, paths};
use swathe_entries::{context::Context, item::Item};

use crate::entry_hook::{AT_THE_END, Effect, EntryHook, Needs};

/// Copies the files that hooks have made, or the entries' own, into one folder.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CopyArtifactArgs {
    /// The folder. Default: `../_collate`, which the boxes of a region share.
    pub target_dir: Option<String>,
    /// Copies the artifacts whose path holds any of these. Default: the entries' own files.
    pub r#match: Option<Spelling>,
    /// Replaces files that exist.
    pub overwrite: bool,
}

impl EntryHook for CopyArtifactArgs {
    const NAMES: &'static [&'static str] = &["copy-artifact", "copy_artifact"];
    const STAGES: &'static [HookStage] = AT_THE_END;
    const NEEDS: Needs = Needs::Files;
    const EFFECT: Effect = Effect::Repeatable;

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let good = items.iter().filter(|item| item.held.is_some() && !item.has_failed());
        let mut sources: Vec<&str> = match self.r#match.as_ref().map(Spelling::items) {
            None => good.map(Item::path).collect(),
            Some(wanted) => {
                let artifacts = good.flat_map(Item::artifacts).map(|(_, path)| path);
                artifacts.filter(|path| wanted.iter().any(|part| path.contains(part))).collect()
            }
        };
        sources.sort_by_key(|path| (paths::split(path).1, *path));
        sources.dedup();
        if let Some(pair) = sources.windows(2).find(|pair| paths::split(pair[0]).1 == paths::split(pair[1]).1)
        {
            fail!(InvalidArgument, "{} and {} have the same name", pair[0], pair[1]);
        }
        if sources.is_empty() && !items.is_empty() {
            cx.warn(Self::NAMES[0], "no artifact matches, so nothing was copied");
        }
        for source in sources {
            let name =
                paths::join(self.target_dir.as_deref().unwrap_or("../_collate"), paths::split(source).1);
            let held = items.iter().find(|item| item.in_memory.is_some() && item.path() == source).cloned();
            let (file, target) = (
                cx.open(&held.unwrap_or_else(|| Item::local(source))).await,
                cx.target(&name, self.overwrite),
            );
            let file = file.map_err(|error| error.in_file(source))?;
            if cx.copy(&file, &target).await? {
                cx.outputs.borrow_mut().push(target.name);
            }
        }
        Ok(())
    }
}
