//! The `inventory` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use swathe_core::{Arguments, HookStage, Host, Result, fail, paths};
use swathe_entries::{context::Context, item::Item};
use swathe_formats::table;
use swathe_job::target::check_ending;

use crate::entry_hook::{Effect, EntryHook, Needs};

/// Writes a table of the entries, with their footprints where a module gives them. It replaces its file.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct InventoryArgs {
    /// The file to write. Default: `inventory.json`.
    pub output: Option<String>,
    /// `json`, `csv` or `geojson`. Default: what the name ends in.
    pub out_format: Option<String>,
    /// Leaves out the entries that have no footprint.
    pub geometry_required: bool,
    /// Accepted as in Fetchez, where it concerns GeoPackages.
    #[serde(rename = "layer")]
    #[schemars(extend("x-role" = "redundant"))]
    #[doc(hidden)]
    pub _layer: Option<String>,
}

impl InventoryArgs {
    fn name(&self) -> &str {
        self.output.as_deref().unwrap_or("inventory.json")
    }

    fn format(&self) -> String {
        let by_name = Some(paths::extension(self.name())).filter(|ending| !ending.is_empty());
        self.out_format.clone().or(by_name).map_or_else(|| "json".to_owned(), |format| format.to_lowercase())
    }
}

impl EntryHook for InventoryArgs {
    const NAMES: &'static [&'static str] = &["inventory"];
    const STAGES: &'static [HookStage] =
        &[HookStage::Finalize, HookStage::Manifest, HookStage::File, HookStage::Collection];
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    fn log(&self) -> Option<&str> {
        Some(self.name())
    }

    fn check(&self, _: &impl Host) -> Result<()> {
        match self.format().as_str() {
            "json" => check_ending(self.name(), "JSON", &["json"]),
            "csv" => check_ending(self.name(), "CSV", &["csv", "txt"]),
            "geojson" => check_ending(self.name(), "GeoJSON", &["geojson", "json"]),
            other => fail!(InvalidArgument, "it writes json, csv or geojson, not `{other}`"),
        }
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let row = |item: &Item| {
            let mut row = item.for_log();
            let date = row.get("metadata").and_then(|metadata| metadata.get("date")).cloned();
            let added = [
                ("module", json!(cx.recipe.modules[item.module].name)),
                ("filename", json!(item.path())),
                ("date", json!(date)),
            ];
            row.extend(added.map(|(key, value)| (key.to_owned(), value)));
            row
        };
        let has_footprint = |item: &&Item| item.fields.get("geometry").is_some_and(Value::is_object);
        let rows: Vec<_> =
            items.iter().filter(|item| !self.geometry_required || has_footprint(item)).map(row).collect();
        let feature = |mut row: Arguments| json!({ "type": "Feature", "geometry": row.shift_remove("geometry").filter(Value::is_object), "properties": row });
        let text = match self.format().as_str() {
            "csv" => table::csv(&rows),
            "geojson" => format!(
                "{:#}\n",
                json!({ "type": "FeatureCollection", "features": rows.into_iter().map(feature).collect::<Vec<_>>() })
            ),
            _ => format!("{:#}\n", json!(rows)),
        };
        cx.write_log(self.name(), &text).await
    }
}
