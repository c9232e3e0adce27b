//! The `audit` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result, paths};
use swathe_entries::{context::Context, item::Item};
use swathe_formats::table;
use swathe_job::{secrets::shown, target::check_ending};

use crate::entry_hook::{Effect, EntryHook, Needs};

/// Writes every entry's fields, with its history, point counts and any failure. It runs even if the run fails, and replaces its file.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AuditArgs {
    /// The file to write. Default: `audit.json`.
    pub output: Option<String>,
    /// Another name for `output`.
    #[schemars(extend("x-role" = "redundant"))]
    pub file: Option<String>,
    /// Default: what the name ends in, else `json`.
    pub out_format: Option<AuditFormat>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum AuditFormat {
    Json,
    Csv,
    #[serde(alias = "txt")]
    Text,
}

impl AuditArgs {
    fn format(&self) -> AuditFormat {
        let by_name = serde_json::from_value(self.log().map(paths::extension).into()).ok();
        self.out_format.or(by_name).unwrap_or(AuditFormat::Json)
    }
}

impl EntryHook for AuditArgs {
    const NAMES: &'static [&'static str] = &["audit"];
    const STAGES: &'static [HookStage] =
        &[HookStage::Collection, HookStage::Manifest, HookStage::File, HookStage::Finalize];
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;
    const SYNONYMS: &[[&str; 2]] = &[["file", "output"], ["format", "out_format"]];

    fn log(&self) -> Option<&str> {
        self.output.as_deref().or(self.file.as_deref()).or(Some("audit.json"))
    }

    fn check(&self, _: &impl Host) -> Result<()> {
        let name = self.log().unwrap_or_default();
        match self.format() {
            AuditFormat::Json => check_ending(name, "JSON", &["json"]),
            AuditFormat::Csv => check_ending(name, "CSV", &["csv", "txt"]),
            AuditFormat::Text => check_ending(name, "plain text", &["txt", "text"]),
        }
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let name = self.log().unwrap_or_default();
        let rows: Vec<_> = items.iter().map(Item::for_log).collect();
        let text = match self.format() {
            AuditFormat::Json => format!("{:#}\n", serde_json::json!(rows)),
            AuditFormat::Csv => table::csv(&rows),
            AuditFormat::Text => {
                let line = |item: &Item| {
                    let verdict = if item.text("status").is_some() { "FAIL" } else { "OK" };
                    format!("[{verdict}] {} < {}", item.path(), shown(item.url()))
                        .replace(char::is_control, " ")
                        + "\n"
                };
                items.iter().map(line).collect()
            }
        };
        cx.write_log(name, &text).await
    }
}
