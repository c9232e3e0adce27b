//! The `tnm-wesm-coverage` hook.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use swathe_core::{Arguments, Error, Extent, HookStage, Host, Result, fail};
use swathe_entries::{context::Context, item::Item};
use swathe_job::secrets::shown;
use swathe_raster::zone::Polygons;
use swathe_sources::tile_index::TileIndex;

use super::{
    ranking::{common, geometry, listed_bounds, listed_ground},
    tnm_policy::{BY_PROJECT, COVERAGE, PROJECT},
};
use crate::entry_hook::{ANY_STAGE, Effect, EntryHook, Needs};

/// The USGS's Work Unit Extent Spatial Metadata.
const WESM: &str = "https://prd-tnm.s3.amazonaws.com/StagedProducts/Elevation/metadata/WESM.gpkg";
const COMPASS: [[&str; 2]; 4] = [["n", "northern"], ["s", "southern"], ["e", "eastern"], ["w", "western"]];

/// Gives each 1 m tile of `tnm` the outlines and years of its project's work units, from the USGS's index of them, as
/// `tnm_source_coverage`. A tile whose project does not reach the region is dropped.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct TnmWesmCoverageArgs {}

struct WorkUnit {
    record: Arguments,
    polygons: Polygons,
}

/// The names that each project goes by.
type Projects = BTreeMap<String, BTreeSet<String>>;

impl EntryHook for TnmWesmCoverageArgs {
    const NAMES: &'static [&'static str] = &["tnm-wesm-coverage", "tnm_wesm_coverage"];
    const STAGES: &'static [HookStage] = ANY_STAGE;
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let is_tile = |item: &Item| item.text("tnm_product") == Some(BY_PROJECT) && !item.has_failed();
        let (mut projects, mut tiles) = (Projects::new(), Vec::<Extent>::new());
        for item in items.iter_mut().filter(|item| is_tile(item)) {
            let (project, bounds) = identify(item).map_err(|error| error.in_file(&shown(item.url())))?;
            let links =
                ["url", "tnm_meta_url", "tnm_vendor_meta_url"].map(|key| item.text(key).unwrap_or_default());
            let names = links.into_iter().flat_map(folders).chain([&*project]).map(String::from);
            projects.entry(project.clone()).or_default().extend(names);
            tiles.push(bounds);
            item.set(PROJECT, project);
        }
        if tiles.is_empty() {
            return Ok(());
        }
        let mut units = BTreeMap::<&str, Vec<WorkUnit>>::new();
        let index = TileIndex { path: WESM, layer: Some("WESM".into()), filter: None };
        for footprint in index.read(cx.host, Some(&tiles)).await? {
            let unit = WorkUnit { record: footprint.record(), polygons: footprint.polygons };
            if let Some(project) = unit.project(&projects)? {
                units.entry(project).or_default().push(unit);
            }
        }
        let cover = async |item: &mut Item| {
            if !is_tile(item) {
                return Ok(None);
            }
            let project = item.text(PROJECT).unwrap_or_default();
            let Some(units) = units.get(project) else {
                fail!(NoData, "the USGS's index has no work unit of the project `{project}` at its tiles");
            };
            let ground = listed_ground(cx, item)?;
            let claims = units.iter().filter_map(|unit| unit.claim(&ground).transpose());
            let claims = claims.collect::<Result<Vec<_>, Error>>()?;
            let dropped = claims.is_empty().then(Vec::new);
            item.set(COVERAGE, claims);
            Ok(dropped)
        };
        cx.each(items, cover).await
    }
}

fn identify(item: &Item) -> Result<(String, Extent)> {
    let folder = item.url().split_once("/Projects/").and_then(|(_, rest)| rest.split('/').next());
    let Some(project) = item.text(PROJECT).or(folder) else {
        fail!(InvalidArgument, "its URL names no project");
    };
    Ok((project.to_owned(), listed_bounds(item)?))
}

/// The folders of a link that may be named for a project or a work unit. Others, such as `TIFF`, have no `_`.
fn folders(link: &str) -> impl Iterator<Item = &str> {
    let rest = ["/Projects/", "/metadata/"].into_iter().find_map(|mark| link.split_once(mark));
    rest.map_or("", |(_, rest)| rest)
        .split(['/', '?'])
        .filter(|name| name.contains('_') && !name.contains('.'))
}

/// A name's words in lower case and run together, with points of the compass shortened or else left out.
fn simplified(name: &str, keeps_compass: bool) -> String {
    let word = |word| match COMPASS.iter().find(|spellings| spellings.contains(&word)) {
        Some([short, _]) if keeps_compass => short,
        Some(_) => "",
        None => word,
    };
    name.to_lowercase().split(|c: char| !c.is_ascii_alphanumeric()).map(word).collect()
}

impl WorkUnit {
    fn text(&self, key: &str) -> &str {
        self.record.get(key).and_then(Value::as_str).unwrap_or_default()
    }

    /// The project that shares a name with the unit. The two catalogues' spellings differ, so ever looser ones are tried.
    fn project<'a>(&self, projects: &'a Projects) -> Result<Option<&'a str>> {
        let own = [self.text("workunit"), self.text("project")]
            .into_iter()
            .chain(folders(self.text("sourcedem_link")));
        let own: Vec<_> = own.filter(|name| !name.is_empty()).collect();
        let spellings: [fn(&str) -> String; 3] =
            [str::to_owned, |name| simplified(name, true), |name| simplified(name, false)];
        for spelt in spellings {
            let own: Vec<_> = own.iter().copied().map(spelt).collect();
            let sharing =
                projects.iter().filter(|(_, names)| names.iter().any(|name| own.contains(&spelt(name))));
            match sharing.map(|(project, _)| project.as_str()).collect::<Vec<_>>()[..] {
                [] => {}
                [only] => return Ok(Some(only)),
                [first, second, ..] => {
                    let unit = self.text("workunit");
                    fail!(
                        InvalidArgument,
                        "the work unit `{unit}` fits both the projects `{first}` and `{second}`"
                    )
                }
            }
        }
        Ok(None)
    }

    /// What the unit has of `ground`, if anything.
    fn claim(&self, ground: &Polygons) -> Result<Option<Value>> {
        let covered = common(ground, &self.polygons);
        if covered.is_empty() {
            return Ok(None);
        }
        let year = |key| self.text(key).get(..4)?.parse::<u16>().ok();
        let (workunit, project) = (self.text("workunit"), self.text("project"));
        let Some(year) = year("collect_end").or_else(|| year("collect_start")) else {
            fail!(NoData, "the USGS's index does not say when the work unit `{workunit}` was collected");
        };
        Ok(Some(
            json!({ "geometry": geometry(&covered), "year": year, "workunit": workunit, "project": project }),
        ))
    }
}
