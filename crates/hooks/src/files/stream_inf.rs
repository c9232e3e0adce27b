//! The `stream-inf` hook.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result, out_of_line};
use swathe_entries::{context::Context, item::Item, readable::readable, recipe::input_of};
use swathe_job::job::Job;
use swathe_products::index::index_on;

use crate::entry_hook::{Effect, EntryHook, Needs};

/// Makes sure that each entry has a current `.inf` sidecar. It is of the whole file, whatever the region and the other hooks.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StreamInfArgs {}

impl EntryHook for StreamInfArgs {
    const NAMES: &'static [&'static str] = &["stream-inf", "stream_inf"];
    const STAGES: &'static [HookStage] = &[HookStage::File, HookStage::Collection];
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        if cx.options.discover_only {
            return Ok(());
        }
        let mut options = cx.recipe.options.clone();
        options.retain(|name, _| !name.starts_with("region") && name != "ignoreFailures");
        let wanted: HashSet<_> =
            readable(cx, items).into_iter().map(|place| items[place].path().to_owned()).collect();
        let work = async |item: &mut Item| {
            if wanted.contains(item.path()) {
                let job = Job {
                    inputs: vec![input_of(&cx.recipe, item)],
                    options: options.clone(),
                    ..Job::default()
                };
                let indexed = out_of_line(index_on(cx.host, job, &mut ())).await?;
                indexed.warnings.iter().for_each(|warning| cx.warn(Self::NAMES[0], warning));
                if let [sidecar] = &indexed.sidecars[..] {
                    item.set_within("artifacts", Self::NAMES[0], &**sidecar);
                }
            }
            Ok(None)
        };
        cx.each(items, work).await
    }
}
