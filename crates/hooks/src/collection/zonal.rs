//! The `zonal` hook.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Arguments, HookStage, Host, Result, Spelling, fail, out_of_line};
use swathe_entries::{context::Context, item::Item, readable::readable, recipe::input_of};
use swathe_job::{
    job::{Input, Job},
    options::text_of,
    target::Target,
};
use swathe_sources::{
    input::{Settings, is_known_type},
    registry::Readers,
};
use swathe_vectors::{is_layer_file, is_parquet};
use swathe_zonal::{
    Errors, Measuring, Origin, TableFormat, ZonalJob, ZonalOptions, ZonalRules, ZonalSource, are_layers,
    are_points, may_hold_cells, tabulate,
};

use crate::{
    entry_hook::{Effect, EntryHook, Needs},
    rasters::{made_dems, raster_input, settle_rasters},
};

/// Writes statistics for each area, of the DEM that the run has made, or else of each raster among the entries, or else
/// of the entries' points or vector layers.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["aois"]))]
pub struct ZonalArgs {
    /// The areas: a vector file, or a CSV of sites.
    #[schemars(extend("x-role" = "file"))]
    pub aois: String,
    /// Their CRS, in place of any that they declare.
    #[schemars(extend("x-role" = "crs"))]
    pub aoi_srs: Option<Spelling>,
    /// The areas' layer, in a file that has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aoi_layer: Option<Spelling>,
    /// Takes only the areas that pass a condition in SQL, such as `country = 'Fiji'`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aoi_where: Option<String>,
    /// The table to write: `.csv`, `.jsonl`, `.parquet`, or with the areas `.geojson`, `.gpkg`, `.fgb` or `.geoparquet`. Default: `zonal.csv`.
    pub output: Option<String>,
    /// Replaces the output if it exists.
    #[schemars(extend("x-role" = "overwrite"))]
    pub overwrite: bool,
    #[serde(flatten)]
    pub measuring: Measuring,
}

impl EntryHook for ZonalArgs {
    const NAMES: &'static [&'static str] = &["zonal", "zonal_stats", "zonal-stats"];
    const STAGES: &'static [HookStage] = &[HookStage::Collection, HookStage::Finalize];
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    fn check(&self, _: &impl Host) -> Result<()> {
        if self.aois.is_empty() {
            fail!(InvalidArgument, "it needs `aois`, a file of areas");
        }
        TableFormat::of(self.output()).and(self.rules(false).map(drop))
    }

    fn output_name(&self, _: &mut Option<String>) -> Option<String> {
        Some(self.output().to_owned())
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let (target, dems) = (self.target(cx), made_dems(cx, items));
        if dems.as_ref().is_some_and(Vec::is_empty) {
            return Ok(());
        }
        let summary =
            tabulate(cx.host, Box::pin(self.job(cx, items, dems)), Some(target.clone()), None, cx.watcher)
                .await?;
        Self::record(cx, items, &target.name, &summary.warnings);
        cx.notes.borrow_mut().remarks.extend(summary.remarks);
        Ok(())
    }
}

impl ZonalArgs {
    pub fn target<H: Host>(&self, cx: &Context<'_, H>) -> Target {
        cx.target(self.output(), self.overwrite)
    }

    /// The zonal job over `dems`, if the run has made any, or else over the entries.
    pub async fn job<H: Host>(
        &self,
        cx: &Context<'_, H>,
        items: &[Item],
        dems: Option<Vec<String>>,
    ) -> Result<ZonalJob> {
        let folder =
            cx.options.outdir.as_ref().map(|folder| folder.trim_end_matches(['/', '\\']).to_owned() + "/");
        let made = |dem: String| {
            // A DEM is labelled with the name that the recipe gave it, without the output folder.
            let name = folder.as_ref().and_then(|folder| dem.strip_prefix(folder)).map(String::from);
            let mut source = ZonalSource::at(dem);
            source.name = name;
            source
        };
        let mut rules = self.rules(cx.options.ignore_failures)?;
        let paths: Vec<_> =
            items.iter().filter(|item| !item.has_failed()).map(|item| item.location().to_owned()).collect();
        if dems.is_none() && rules.suits_layers() && are_layers(&paths) {
            rules.turn_to_layers()?;
        }
        let sources = match dems {
            Some(_) if rules.layers.is_some() => {
                fail!(
                    InvalidArgument,
                    "it measures the DEM that the run has made, but `columns` is for vector layers"
                )
            }
            None if rules.layers.is_some() => files(cx, items, true).await?,
            Some(_) if rules.needs_points() => {
                fail!(
                    InvalidArgument,
                    "it measures the DEM that the run has made, but its arguments are for points"
                )
            }
            Some(dems) => dems.into_iter().map(made).collect(),
            None => match points(cx, items, rules.needs_points()).await? {
                Some(points) => return ZonalJob::of_points(cx.host, &self.aois, points, rules).await,
                None => files(cx, items, false).await?,
            },
        };
        rules.check_for_rasters()?;
        ZonalJob::of(cx.host, &self.aois, sources, rules).await
    }

    /// Records the table as an output of the run and an artifact of each entry, and passes on its
    /// warnings.
    pub fn record<H: Host>(cx: &Context<'_, H>, items: &mut [Item], table: &str, warnings: &[String]) {
        warnings.iter().for_each(|warning| cx.warn(table, warning));
        items
            .iter_mut()
            .filter(|item| !item.has_failed())
            .for_each(|item| item.set_within("artifacts", "zonal", table));
        cx.outputs.borrow_mut().push(table.to_owned());
    }

    fn output(&self) -> &str {
        self.output.as_deref().unwrap_or("zonal.csv")
    }

    pub fn errors(&self, ignore_failures: bool) -> Errors {
        if ignore_failures { Errors::Return } else { self.measuring.errors }
    }

    fn rules(&self, ignore_failures: bool) -> Result<ZonalRules> {
        let measuring = Measuring { errors: self.errors(ignore_failures), ..self.measuring.clone() };
        ZonalRules::new(
            ZonalOptions {
                measuring,
                aoi_srs: self.aoi_srs.clone(),
                aoi_layer: self.aoi_layer.clone(),
                aoi_where: self.aoi_where.clone(),
                ..ZonalOptions::default()
            },
            Origin::Hook,
        )
    }
}

/// A job that reads the entries, if they are all points or `are_needed` as points.
async fn points<H: Host>(cx: &Context<'_, H>, items: &[Item], are_needed: bool) -> Result<Option<Job>> {
    let paths: Vec<_> =
        items.iter().filter(|item| !item.has_failed()).map(|item| item.location().to_owned()).collect();
    let readers = Readers::new(cx.host);
    let formats: Vec<_> =
        items.iter().filter_map(|item| readers.by_extension(&item.name().to_lowercase())).collect();
    let has_only_points = !formats.is_empty() && !formats.into_iter().any(may_hold_cells);
    if paths.is_empty()
        || !(are_needed || has_only_points || paths.len() == 1 && are_points(cx.host, &paths).await)
    {
        return Ok(None);
    }
    if cx.recipe.passes.iter().any(|pass| !pass.hooks.is_empty()) {
        fail!(
            InvalidArgument,
            "it measures points as their files hold them, so it would not see what the stream hooks do; \
             use its own `normalize` and `classes`, or write the points and measure them in another run"
        );
    }
    let inputs = readable(cx, items).into_iter().map(|place| input_of(&cx.recipe, &items[place])).collect();
    Ok(Some(Job { inputs, options: cx.recipe.options.clone(), ..Job::default() }))
}

/// A source for each entry that is a raster, or with `are_layers` a vector file.
async fn files<H: Host>(cx: &Context<'_, H>, items: &[Item], are_layers: bool) -> Result<Vec<ZonalSource>> {
    let (readers, mut sources) = (Readers::new(cx.host), Vec::<ZonalSource>::new());
    let is_wanted = |item: &&Item| {
        let format = readers.by_extension(&item.name().to_lowercase());
        let is_layer = is_layer_file(item.name()) || is_parquet(item.name());
        items.len() == 1 || if are_layers { is_layer } else { format.is_some_and(may_hold_cells) }
    };
    let mut inputs = Vec::new();
    for item in items.iter().filter(|item| !item.has_failed()).filter(is_wanted) {
        let input = raster_input(cx, item)?;
        let last = sources.last().and_then(|last| last.settings.clone());
        let settings = match last.filter(|last| last.given == input.args) {
            Some(same) => same,
            None => Rc::new(settings_of(cx.host, &readers, input.args.clone()).await?),
        };
        let mut source = ZonalSource::at(input.path.clone());
        // A file that was given to a browser has a made-up root, so only its name is shown.
        if item.in_memory.as_ref() == Some(&input.path) {
            source.name = input.path.strip_prefix('/').map(String::from);
        }
        inputs.push(Input { args: settings.given.clone(), ..input });
        source.settings = Some(settings);
        sources.push(source);
    }
    if sources.is_empty() {
        fail!(NoData, "there is no raster and there are no points to measure");
    }
    let settled = out_of_line(settle_rasters(cx, &inputs)).await?;
    sources.iter_mut().for_each(|source| source.settle(&settled));
    Ok(sources)
}

/// A raster's reader settings. An unknown `data_type`, such as a provider's `gebco_tid`, is
/// ignored.
async fn settings_of(host: &impl Host, readers: &Readers, mut args: Arguments) -> Result<Settings> {
    if let Some(data_type) = args.get("data_type").map(|name| text_of(name).to_lowercase())
        && !is_known_type(host, readers, &data_type).await?
    {
        args.shift_remove("data_type");
    }
    Settings::new(host, readers, args).await
}
