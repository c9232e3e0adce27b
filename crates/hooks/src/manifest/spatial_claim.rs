//! The `spatial-claim` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use swathe_core::{Error, HookStage, Host, Result, fail};
use swathe_entries::{context::Context, item::Item};
use swathe_job::secrets::shown;
use swathe_raster::zone::Polygons;

use super::ranking::{Taken, compare, field, geometry, polygons};
use crate::entry_hook::{ANY_STAGE, Effect, EntryHook, Needs};

/// Gives ground that entries share to the one of higher priority. Each entry that has a priority is told which of its
/// ground it keeps, and is dropped if it keeps none. No point is removed.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SpatialClaimArgs {
    /// The field of an entry's priority. Entries of equal priority share their ground.
    pub priority_key: String,
    /// The field of the GeoJSON that an entry claims.
    pub geometry_key: String,
    /// The field for the ground that it keeps.
    pub accepted_key: String,
    /// The field for the ground that it loses. Any that is there already is lost too.
    pub excluded_key: String,
    /// An entry for which this field is true must have a priority.
    pub required_key: String,
    /// Whether the greatest priority is the best.
    pub reverse: bool,
    /// Whether an entry that keeps nothing is dropped.
    pub drop_empty: bool,
    /// Whether an entry with no claim of its own claims its footprint.
    pub fallback_bbox: bool,
    /// A GeoJSON file for the claims and what became of them.
    pub audit_output: Option<String>,
}

impl Default for SpatialClaimArgs {
    fn default() -> Self {
        Self {
            priority_key: "claim_priority".into(),
            geometry_key: "claim_geometry".into(),
            accepted_key: "accepted_geometry".into(),
            excluded_key: "excluded_geometry".into(),
            required_key: "claim_required".into(),
            reverse: true,
            drop_empty: true,
            fallback_bbox: false,
            audit_output: None,
        }
    }
}

struct Claim {
    place: usize,
    priority: Value,
    polygons: Polygons,
}

impl EntryHook for SpatialClaimArgs {
    const NAMES: &'static [&'static str] = &["spatial-claim", "spatial_claim"];
    const STAGES: &'static [HookStage] = ANY_STAGE;
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    fn check(&self, _: &impl Host) -> Result<()> {
        [&self.accepted_key, &self.excluded_key].into_iter().try_for_each(|key| Item::check_settable(key))
    }

    fn output_name(&self, _: &mut Option<String>) -> Option<String> {
        self.audit_output.clone()
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let mut claims = Vec::new();
        for (place, item) in items.iter().enumerate().filter(|(_, item)| !item.has_failed()) {
            claims.extend(self.claim(place, item).map_err(|error: Error| error.in_file(&shown(item.url())))?);
        }
        claims.sort_by(|a, b| {
            let order = compare(Some(&a.priority), Some(&b.priority));
            if self.reverse { order.reverse() } else { order }
        });
        let (mut taken, mut is_kept, mut features) = (Taken::default(), vec![true; items.len()], Vec::new());
        for equals in claims.chunk_by(|a, b| compare(Some(&a.priority), Some(&b.priority)).is_eq()) {
            for Claim { place, priority, polygons: own } in equals {
                let item = &mut items[*place];
                let earlier =
                    item.fields.get(&self.excluded_key).map(polygons).transpose()?.unwrap_or_default();
                let parts = taken.split(own, earlier);
                for (key, part) in [&self.accepted_key, &self.excluded_key].into_iter().zip(&parts) {
                    item.fields.shift_remove(key);
                    item.fields.extend((!part.is_empty()).then(|| (key.clone(), geometry(part))));
                }
                is_kept[*place] = !(self.drop_empty && parts[0].is_empty());
                let [accepted, excluded] = parts.each_ref().map(geometry);
                let properties = json!({
                    "order": place, "module": cx.recipe.modules[item.module].name, "priority": priority,
                    "url": shown(item.url()), "dst_fn": item.path(), "accepted": accepted, "excluded": excluded,
                });
                features
                    .push(json!({ "type": "Feature", "properties": properties, "geometry": geometry(own) }));
            }
            equals.iter().for_each(|claim| taken.add(claim.polygons.clone()));
        }
        if let Some(name) = &self.audit_output {
            cx.write_log(
                name,
                &format!("{:#}\n", json!({ "type": "FeatureCollection", "features": features })),
            )
            .await?;
        }
        let mut is_kept = is_kept.into_iter();
        items.retain(|_| is_kept.next() == Some(true));
        Ok(())
    }
}

impl SpatialClaimArgs {
    fn claim(&self, place: usize, item: &Item) -> Result<Option<Claim>> {
        let Some(priority) = field(item, &self.priority_key).cloned() else {
            if field(item, &self.required_key).is_some_and(|required| required != false) {
                fail!(
                    InvalidArgument,
                    "it is marked `{}`, and has no `{}`",
                    self.required_key,
                    self.priority_key
                );
            }
            return Ok(None);
        };
        let footprint = field(item, "geometry").filter(|_| self.fallback_bbox);
        let Some(claimed) = field(item, &self.geometry_key).or(footprint) else {
            fail!(
                InvalidArgument,
                "it has a priority and no `{}`; `fallback_bbox` takes its footprint",
                self.geometry_key
            );
        };
        Ok(Some(Claim { place, priority, polygons: polygons(claimed)? }))
    }
}
