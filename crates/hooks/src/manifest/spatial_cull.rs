//! The `spatial_cull` hook.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result, Spelling, fail};
use swathe_entries::{context::Context, item::Item};
use swathe_job::options::text_of;
use swathe_raster::zone::planar_area;

use super::ranking::{Taken, compare, field, polygons};
use crate::entry_hook::{ANY_STAGE, Effect, EntryHook, Needs};

/// Drops each entry whose footprint is covered by those of newer or better entries.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SpatialCullArgs {
    /// The field that ranks the entries. Default: `year`.
    pub sort_by: Option<String>,
    /// Only entries that agree in these fields cover each other.
    pub group_by: Option<Spelling>,
    /// Whether the greatest value is the best. Default: true.
    pub reverse: Option<bool>,
    /// The share of its footprint that must be covered for an entry to go. Default: 0.99.
    pub min_coverage: Option<f64>,
}

impl EntryHook for SpatialCullArgs {
    const NAMES: &'static [&'static str] = &["spatial_cull", "spatial-cull"];
    const STAGES: &'static [HookStage] = ANY_STAGE;
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    fn check(&self, _: &impl Host) -> Result<()> {
        if self.min_coverage.is_some_and(|share| share <= 0.0 || share > 1.0) {
            fail!(InvalidArgument, "`min_coverage` is above 0, and at most 1");
        }
        Ok(())
    }

    async fn apply<H: Host>(&self, _: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let (key, groups) =
            (self.sort_by.as_deref().unwrap_or("year"), self.group_by.as_ref().map(Spelling::items));
        let has_footprint =
            |place: &usize| !items[*place].has_failed() && field(&items[*place], "geometry").is_some();
        let mut ranked: Vec<usize> = (0..items.len()).filter(has_footprint).collect();
        if ranked.len() > 1 && ranked.iter().all(|&place| field(&items[place], key).is_none()) {
            fail!(InvalidArgument, "no entry has the field `{key}`; name another with `sort_by`");
        }
        ranked.sort_by(|&a, &b| {
            let [a, b] = [a, b].map(|place| field(&items[place], key));
            // An entry with no rank comes last either way.
            b.is_some().cmp(&a.is_some()).then(if self.reverse == Some(false) {
                compare(a, b)
            } else {
                compare(b, a)
            })
        });
        let (mut taken, mut is_kept) = (HashMap::<Vec<_>, Taken>::new(), vec![true; items.len()]);
        for (place, item) in ranked.into_iter().map(|place| (place, &items[place])) {
            // An entry whose footprint is unsound is kept, and covers no other.
            let Some(own) = field(item, "geometry").and_then(|geometry| polygons(geometry).ok()) else {
                continue;
            };
            let taken = taken
                .entry(groups.iter().flatten().map(|key| field(item, key).map(text_of)).collect())
                .or_default();
            let [free, _] = taken.split(&own, Vec::new());
            is_kept[place] = own.is_empty()
                || 1.0 - planar_area(&free) / planar_area(&own) < self.min_coverage.unwrap_or(0.99);
            if is_kept[place] {
                taken.add(own);
            }
        }
        let mut is_kept = is_kept.into_iter();
        items.retain(|_| is_kept.next() == Some(true));
        Ok(())
    }
}
