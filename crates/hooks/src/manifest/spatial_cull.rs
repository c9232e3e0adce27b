//! The `spatial_cull` hook.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use swathe_core::{HookStage, Host, Result, Spelling, fail};
use swathe_entries::{context::Context, item::Item};
use swathe_job::options::text_of;
use swathe_raster::zone::planar_area;

use super::ranking::{Taken, compare, field, polygons};
use crate::entry_hook::{ANY_STAGE, Effect, EntryHook, Needs};

const YEAR: &str = "year";

/// Drops each entry whose footprint is covered by those of newer or better entries.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SpatialCullArgs {
    /// The field that ranks the entries. Default: `year`, or else the year of `date`.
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

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let (key, groups) =
            (self.sort_by.as_deref().unwrap_or(YEAR), self.group_by.as_ref().map(Spelling::items));
        let mut ranked: Vec<_> = items
            .iter()
            .enumerate()
            .filter(|(_, item)| !item.has_failed())
            .filter_map(|(place, item)| Some((place, field(item, "geometry")?, rank(item, key))))
            .collect();
        if ranked.is_empty() && items.len() > 1 {
            cx.warn(Self::NAMES[0], "no entry has a footprint; `remote_raster_footprint` gives rasters one");
        }
        if ranked.len() > 1 && ranked.iter().all(|(.., rank)| rank.is_none()) {
            fail!(InvalidArgument, "no entry has the field `{key}`; name another with `sort_by`");
        }
        ranked.sort_by(|(.., a), (.., b)| {
            let [a, b] = [a, b].map(Option::as_ref);
            // An entry with no rank comes last either way.
            b.is_some().cmp(&a.is_some()).then(if self.reverse == Some(false) {
                compare(a, b)
            } else {
                compare(b, a)
            })
        });
        let (mut taken, mut is_kept) = (HashMap::<Vec<_>, Taken>::new(), vec![true; items.len()]);
        let mut verdicts = HashMap::new();
        for (place, footprint, rank) in ranked {
            // An entry whose footprint is unsound is kept, and covers no other.
            let Ok(own) = polygons(footprint) else { continue };
            let group: Vec<_> =
                groups.iter().flatten().map(|key| field(&items[place], key).map(text_of)).collect();
            // The files of one survey all have its footprint and its rank, so they stay or go together.
            is_kept[place] = *verdicts.entry((group.clone(), footprint, rank)).or_insert_with(|| {
                let taken = taken.entry(group).or_default();
                let [free, _] = taken.split(&own, Vec::new());
                let stays = own.is_empty()
                    || 1.0 - planar_area(&free) / planar_area(&own) < self.min_coverage.unwrap_or(0.99);
                if stays {
                    taken.add(own);
                }
                stays
            });
        }
        let mut is_kept = is_kept.into_iter();
        items.retain(|_| is_kept.next() == Some(true));
        Ok(())
    }
}

/// The field `key`. Modules give their entries a `date`, which serves for a missing year.
fn rank(item: &Item, key: &str) -> Option<Value> {
    let year = || Some(text_of(field(item, "date").filter(|_| key == YEAR)?).get(..4)?.into());
    field(item, key).cloned().or_else(year)
}
