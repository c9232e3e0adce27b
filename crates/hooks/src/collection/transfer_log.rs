//! The `transfer-log` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result};
use swathe_entries::{context::Context, item::Item, logs::TRANSFER_TITLE};
use swathe_job::{
    secrets::{redacted, shown},
    target::check_ending,
};

use crate::entry_hook::{AT_THE_END, Effect, EntryHook, Needs};

/// Writes a report in plain text of the entries that failed, with their errors, and of those that did not.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TransferLogArgs {
    /// The report. Default: `download_report.txt`.
    pub file: Option<String>,
}

impl EntryHook for TransferLogArgs {
    const NAMES: &'static [&'static str] = &["transfer-log", "transfer_log"];
    const STAGES: &'static [HookStage] = AT_THE_END;
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    fn log(&self) -> Option<&str> {
        self.file.as_deref().or(Some("download_report.txt"))
    }

    fn check(&self, _: &impl Host) -> Result<()> {
        check_ending(self.log().unwrap_or_default(), "plain text", &["txt", "text", "log"])
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        // A status that is a word is `failed`, or `incomplete` once the run has ended early.
        let (failed, done): (Vec<_>, Vec<_>) = items.iter().partition(|item| item.text("status").is_some());
        let mut lines =
            vec![TRANSFER_TITLE.to_owned(), String::new(), format!("FAILED DOWNLOADS ({}):", failed.len())];
        for item in failed {
            lines.extend([
                format!("  [FAIL] {}", shown(item.url())),
                format!("         Target: {}", item.path()),
                format!("         Module: {}", cx.recipe.modules[item.module].name),
                format!(
                    "         Error: {}",
                    redacted(item.text("error_message").unwrap_or("the run ended early"))
                ),
            ]);
        }
        lines.extend([String::new(), format!("SUCCESSFUL DOWNLOADS ({}):", done.len())]);
        lines.extend(done.iter().map(|item| format!("  [OK] {}", item.name())));
        let text: String = lines.iter().map(|line| line.replace(char::is_control, " ") + "\n").collect();
        cx.write_log(self.log().unwrap_or_default(), &text).await
    }
}
