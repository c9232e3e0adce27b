//! The `tnm-policy` hook.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use swathe_core::{Extent, HookStage, Host, Result, fail, unknown_name};
use swathe_entries::{context::Context, item::Item, names::name_of};
use swathe_job::secrets::shown;
use swathe_raster::zone::Polygons;

use super::ranking::{common, extent_of, geometry, listed_ground, polygons, without};
use crate::entry_hook::{ANY_STAGE, Effect, EntryHook, Needs};

/// The product whose tiles belong to projects, which overlap.
pub const BY_PROJECT: &str = "1m";
pub const PROJECT: &str = "tnm_project";
pub const COVERAGE: &str = "tnm_source_coverage";

struct Product {
    name: &'static str,
    priority: u16,
    weight: f64,
    title: &'static str,
    resolution: &'static str,
    /// The hook that must have found the file's footprint, if it does not fill its listed bounds.
    outlined_by: Option<&'static str>,
}

const RASTER: Option<&str> = Some("remote_raster_footprint");
const ARCHIVE: Option<&str> = Some("remote_archive_footprint");
#[rustfmt::skip]
const PRODUCTS: [Product; 7] = [
    Product { name: "s1m", priority: 700, weight: 10.0, title: "TNM Seamless", resolution: "1 m", outlined_by: RASTER },
    Product { name: BY_PROJECT, priority: 600, weight: 5.0, title: "TNM", resolution: "1 m", outlined_by: None },
    Product { name: "1_9as", priority: 500, weight: 3.0, title: "TNM", resolution: "1/9 arc-second", outlined_by: ARCHIVE },
    Product { name: "5m", priority: 450, weight: 3.0, title: "TNM Alaska", resolution: "5 m", outlined_by: RASTER },
    Product { name: "1_3as", priority: 300, weight: 1.0, title: "TNM", resolution: "1/3 arc-second", outlined_by: None },
    Product { name: "1_as", priority: 200, weight: 0.5, title: "TNM", resolution: "1 arc-second", outlined_by: None },
    Product { name: "2_as", priority: 100, weight: 0.25, title: "TNM Alaska", resolution: "2 arc-second", outlined_by: None },
];

/// Gives the National Map's elevation products their weights, and their priorities and claims for `spatial-claim`. Within a
/// product, a newer project or edition takes the ground of an older one, which is dropped if it keeps none.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TnmPolicyArgs {
    /// The field in which `tnm-wesm-coverage` left the work units of a 1 m tile.
    pub coverage_key: String,
    /// The field for the ground that an entry claims.
    pub claim_geometry_key: String,
    /// The field for the ground that it loses to newer ones.
    pub excluded_key: String,
    /// The field for its priority.
    pub priority_key: String,
    /// The field that marks it as needing a claim.
    pub required_key: String,
}

impl Default for TnmPolicyArgs {
    fn default() -> Self {
        Self {
            coverage_key: COVERAGE.into(),
            claim_geometry_key: "claim_geometry".into(),
            excluded_key: "excluded_geometry".into(),
            priority_key: "claim_priority".into(),
            required_key: "claim_required".into(),
        }
    }
}

/// Some of an entry's ground, and when it was surveyed or published.
struct DatedGround {
    /// The entry's position.
    place: usize,
    /// Ground competes only within a series: the editions of one tile, or all the projects.
    series: Option<String>,
    /// Whose ground it is. A project does not take ground from itself.
    owner: String,
    date: String,
    polygons: Polygons,
    extent: Extent,
}

impl EntryHook for TnmPolicyArgs {
    const NAMES: &'static [&'static str] = &["tnm-policy", "tnm_policy"];
    const STAGES: &'static [HookStage] = ANY_STAGE;
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    fn check(&self, _: &impl Host) -> Result<()> {
        let keys = [&self.claim_geometry_key, &self.excluded_key, &self.priority_key, &self.required_key];
        keys.into_iter().try_for_each(|key| Item::check_settable(key))
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let (mut ranked, mut grounds) = (Vec::new(), Vec::new());
        for (place, item) in items.iter().enumerate().filter(|(_, item)| !item.has_failed()) {
            let Some(name) = item.text("tnm_product") else { continue };
            let product = PRODUCTS.iter().find(|product| product.name == name);
            let product =
                product.ok_or_else(|| unknown_name("product", name, PRODUCTS.map(|own| own.name)))?;
            let own = self.grounds(cx, place, item, product);
            grounds.extend(own.map_err(|error| error.in_file(&shown(item.url())))?);
            ranked.push((place, product));
        }
        let mut is_kept = vec![true; items.len()];
        for (place, product) in ranked {
            let (mut all, mut lost, mut keeps_any) = (Polygons::new(), Polygons::new(), false);
            for own in grounds.iter().filter(|ground| ground.place == place) {
                let [ours, theirs] = own.newer(&grounds)?;
                keeps_any |= !without(&own.polygons, &[&ours[..], &theirs].concat()).is_empty();
                lost.extend(without(&common(&own.polygons, &theirs), &ours));
                all.extend(own.polygons.iter().cloned());
            }
            is_kept[place] = keeps_any;
            for (key, parts) in [(&self.claim_geometry_key, all), (&self.excluded_key, lost)] {
                if !parts.is_empty() {
                    items[place].set(key, geometry(&common(&parts, &parts)));
                }
            }
            self.label(cx, &mut items[place], product);
        }
        let mut is_kept = is_kept.into_iter();
        items.retain(|_| is_kept.next() == Some(true));
        Ok(())
    }
}

impl TnmPolicyArgs {
    fn grounds<H: Host>(
        &self,
        cx: &Context<'_, H>,
        place: usize,
        item: &Item,
        product: &Product,
    ) -> Result<Vec<DatedGround>> {
        let listed = listed_ground(cx, item)?;
        let ground = |series, owner: &str, date, polygons: Polygons| DatedGround {
            place,
            series,
            owner: owner.to_owned(),
            date,
            extent: extent_of(&polygons),
            polygons,
        };
        if product.name == BY_PROJECT {
            let (Some(project), Some(Value::Array(units))) =
                (item.text(PROJECT), item.fields.get(&self.coverage_key))
            else {
                fail!(InvalidArgument, "its project is not known; put `tnm-wesm-coverage` before this hook");
            };
            let of_unit = |unit: &Value| {
                let Some(year) = unit["year"].as_u64() else {
                    fail!(InvalidArgument, "a work unit has no year")
                };
                let covered = common(&listed, &polygons(&unit["geometry"])?);
                Ok(ground(Some(BY_PROJECT.to_owned()), project, format!("{year:04}"), covered))
            };
            return units.iter().map(of_unit).collect();
        }
        let steps = item.fields.get("history").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        let covered = match product.outlined_by {
            None => listed,
            Some(hook) if steps.iter().any(|step| step["hook"] == hook) => {
                common(&listed, &polygons(item.fields.get("geometry").unwrap_or(&Value::Null))?)
            }
            Some(hook) => fail!(InvalidArgument, "its footprint is not known; put `{hook}` before this hook"),
        };
        let date = item.text("tnm_publication_date").or(item.text("date")).and_then(|date| date.get(..10));
        Ok(vec![ground(series(item), item.url(), date.unwrap_or_default().to_owned(), covered)])
    }

    fn label<H: Host>(&self, cx: &Context<'_, H>, item: &mut Item, product: &Product) {
        let mut dataset = format!("{} {}", product.title, product.resolution);
        if product.name == BY_PROJECT {
            let units = item.fields.get(&self.coverage_key).and_then(Value::as_array).into_iter().flatten();
            let mut names: BTreeSet<_> = units.filter_map(|unit| unit["project"].as_str()).collect();
            names.remove("");
            names.extend(item.text(PROJECT).filter(|_| names.is_empty()));
            dataset = format!("{dataset}: {}", Vec::from_iter(names).join(" | "));
        }
        let outer = cx.recipe.modules[item.module].reader_args.get("weight").and_then(Value::as_f64);
        item.set(&self.priority_key, product.priority);
        item.set(&self.required_key, true);
        item.set("weight", product.weight);
        item.set("claim_product", product.name);
        item.set("source_mask_group_by", "MODULE/DATASET/WEIGHT");
        item.set_within("metadata", "category", "elevation");
        item.set_within("metadata", "dataset", dataset);
        item.set_within("metadata", "resolution", product.resolution);
        item.set_within("metadata", "weight", outer.unwrap_or(1.0) * product.weight);
    }
}

/// What the editions of a tile share of its name, such as `usgs_13_n45w125` or `ned19_n33x50_w117x75_ca_orangeco`.
fn series(item: &Item) -> Option<String> {
    let name = name_of(item.url()).to_lowercase();
    let words: Vec<_> = name.split('.').next()?.split('_').collect();
    match &words[..] {
        ["usgs", "1" | "13" | "2", _, ..] => Some(words[..3].join("_")),
        ["ned19", _, _, _, .., year] if year.bytes().all(|byte| byte.is_ascii_digit()) => {
            Some(words[..words.len() - 1].join("_"))
        }
        _ => None,
    }
}

impl DatedGround {
    /// The newer ground nearby that its own owner has, and that others have.
    fn newer(&self, all: &[Self]) -> Result<[Polygons; 2]> {
        let mut newer = [Polygons::new(), Polygons::new()];
        let is_rival = |other: &&Self| {
            self.series.is_some() && other.series == self.series && other.extent.meets(&self.extent)
        };
        for other in all.iter().filter(is_rival) {
            let is_edition = other.owner != self.owner && self.series.as_deref() != Some(BY_PROJECT);
            if is_edition
                && (other.date == self.date || self.date.is_empty())
                && !common(&self.polygons, &other.polygons).is_empty()
            {
                let [ours, theirs] = [self, other].map(|edition| name_of(&edition.owner));
                fail!(
                    InvalidArgument,
                    "the dates of {ours} and {theirs} do not say which is the newer edition; leave one out with `filename_filter`"
                );
            }
            if other.date > self.date {
                newer[usize::from(other.owner != self.owner)].extend(other.polygons.iter().cloned());
            }
        }
        Ok(newer)
    }
}
