//! Hooks for finished DEMs, and what they share: which files they take, and what they call their outputs.

mod hillshade;
mod limit;
mod raster_fill;
mod taken;

use std::cell::Cell;

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Arguments, Host, Limits, Result, fail, out_of_line, paths};
use swathe_crs::Heights;
use swathe_entries::{context::Context, item::Item};
use swathe_formats::{
    cog::{Description, Samples},
    raster::{Band, Layout},
};
use swathe_job::{job::Input, notes::Notes, options::RunOptions, target::Target};
use swathe_products::dem::{Operation, Product, block_rows, blocks_of_file};
use swathe_sources::{heights::note_directions, input::ReadOptions, opening::open_all, source::Source};
use swathe_spill::budget::Budget;

use self::taken::{dem_of, dems_of};

pub use self::{
    hillshade::HillshadeArgs,
    limit::FillLimit,
    raster_fill::{RasterFillArgs, fill},
    taken::{made_dems, raster_input, settle_rasters},
};

/// Among several entries, those with other names are taken for metadata or points.
const RASTER_ENDINGS: [&str; 8] = ["tif", "tiff", "gtif", "cog", "bag", "nc", "nc4", "grd"];
const STEM: &str = "{stem}";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct OutputOptions {
    /// The file to write. `{stem}` stands for the DEM's name without its extension, and is needed if there are several.
    output: Option<String>,
    /// Without `output`, what is added to the DEM's name. Default: `_filled` or `_hillshade`.
    suffix: Option<String>,
    /// Replaces the output if it exists.
    #[schemars(extend("x-role" = "overwrite"))]
    overwrite: bool,
}

/// An open DEM.
struct Dem<'a> {
    source: &'a Source,
    layout: &'a Layout,
    band: &'a Band,
}

/// What tells one of these hooks from another.
struct Derivation<'a> {
    name: &'static str,
    suffix: &'static str,
    /// Whether the result is a DEM, which later hooks take in place of the one that it was made from.
    gives_dem: bool,
    options: &'a OutputOptions,
    plan: &'a dyn Fn(&Dem) -> Planned,
}

type Planned = Result<(Operation, Description)>;

impl OutputOptions {
    fn name(&self, dem: &str, usual_suffix: &str) -> String {
        let stem = paths::stem(dem);
        match &self.output {
            Some(name) => name.replace(STEM, stem),
            None => format!("{stem}{}.tif", self.suffix.as_deref().unwrap_or(usual_suffix)),
        }
    }

    /// The same for the run's own DEM, beside which it goes by default.
    fn name_after(&self, dem: &str, usual_suffix: &str) -> String {
        let folder = if self.output.is_none() { paths::split(dem).0 } else { "" };
        format!("{folder}{}", self.name(dem, usual_suffix))
    }

    fn check(&self, endings: &[&str]) -> Result<()> {
        match &self.output {
            Some(name) if !endings.contains(&paths::extension(name).as_str()) => {
                fail!(InvalidArgument, "the name `{name}` must end in .{}", endings.join(" or ."))
            }
            _ => Ok(()),
        }
    }
}

impl Dem<'_> {
    /// One band on the same cells.
    fn describe(
        &self,
        band: (String, Option<String>),
        samples: Samples,
        heights: &Heights,
    ) -> Result<Description> {
        Ok(Description {
            size: self.layout.size,
            bands: vec![band],
            geotransform: self.layout.geotransform,
            keys: self.source.crs().map(|crs| crs.to_geo_keys(heights)).transpose()?,
            samples,
            metadata: Vec::new(),
        })
    }
}

impl Derivation<'_> {
    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        if cx.options.discover_only || items.iter().all(Item::has_failed) {
            return Ok(());
        }
        let Some(dems) = made_dems(cx, items) else {
            return out_of_line(self.apply_to_entries(cx, items)).await;
        };
        let target_of = |dem: &str| match (self.target(cx, dem), &self.options.output) {
            (target, None) => Target { name: self.options.name_after(dem, self.suffix), ..target },
            (target, Some(_)) => target,
        };
        check_targets(cx, dems.iter().map(|dem| (dem.as_str(), target_of(dem))).collect()).await?;
        for dem in &dems {
            let (input, target) = (Input { path: dem.clone(), ..Input::default() }, target_of(dem));
            out_of_line(self.make(cx, (input, &RunOptions::default()), &target, Budget::of(cx.host)))
                .await
                .map_err(|error| error.in_file(dem))?;
            cx.outputs.borrow_mut().push(target.name);
        }
        let only = if let [only] = &dems[..] { Some(only.as_str()) } else { None };
        for item in items.iter_mut().filter(|item| !item.has_failed()) {
            if let Some(target) = only.or(dem_of(item)).map(target_of) {
                item.set_within("artifacts", self.name, target.name);
            }
        }
        if let (Some(latest), Some(only), true) = (&mut *cx.latest_dem.borrow_mut(), only, self.gives_dem) {
            *latest = target_of(only).name;
        }
        Ok(())
    }

    async fn apply_to_entries<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let is_alone = items.len() == 1;
        let is_dem =
            |item: &Item| is_alone || RASTER_ENDINGS.contains(&paths::extension(item.name()).as_str());
        let dems = items.iter().filter(|item| is_dem(item) && !item.has_failed());
        let targets: Vec<_> = dems.map(|item| (item.path(), self.target(cx, item.path()))).collect();
        if targets.is_empty() {
            fail!(NoData, "there is no DEM; put `grid` or `multi_stack` before it, or give it rasters");
        }
        let side_by_side = targets.len().min(2);
        check_targets(cx, targets).await?;
        let budget = Budget::of(cx.host).shared(side_by_side as u64);
        let found =
            items.iter().filter(|item| is_dem(item) && !item.has_failed() && dems_of(item).next().is_none());
        let found = found.map(|item| raster_input(cx, item)).collect::<Result<Vec<_>>>()?;
        let (settled, plain) = (out_of_line(settle_rasters(cx, &found)).await?, RunOptions::default());
        let work = async |item: &mut Item| {
            if !is_dem(item) {
                return Ok(None);
            }
            let target = self.target(cx, item.path());
            // Reader arguments describe the file that a DEM was made from.
            let options = if dems_of(item).next().is_some() { &plain } else { cx.options };
            out_of_line(self.make(cx, (settled.input(raster_input(cx, item)?), options), &target, budget))
                .await?;
            if self.gives_dem {
                *item = item.derive(&paths::absolute(cx.host, &target.name).await?);
            }
            item.set_within("artifacts", self.name, target.name);
            Ok(None)
        };
        cx.each_within(Limits { tasks: side_by_side, bytes: u64::MAX }, items, work).await?;
        let made = items.iter().filter(|item| !item.has_failed()).flat_map(Item::artifacts);
        cx.outputs
            .borrow_mut()
            .extend(made.filter(|(hook, _)| *hook == self.name).map(|(_, path)| path.to_owned()));
        Ok(())
    }

    fn target<H: Host>(&self, cx: &Context<'_, H>, dem: &str) -> Target {
        cx.target(&self.options.name(dem, self.suffix), self.options.overwrite)
    }

    async fn make<H: Host>(
        &self,
        cx: &Context<'_, H>,
        (input, options): (Input, &RunOptions),
        target: &Target,
        budget: Budget,
    ) -> Result<()> {
        let mut sources = open_all(
            cx.host,
            &[input],
            ReadOptions { options, reader_args: &Arguments::new() },
            &mut Notes::new(false),
            &mut (),
        )
        .await?;
        note_directions(&sources, &mut cx.notes.borrow_mut());
        sources[0].turn_cells_up();
        let (source, Some(raster)) = (&sources[0], sources[0].reader.raster().filter(|_| sources.len() == 1))
        else {
            fail!(
                InvalidArgument,
                "it is not a raster; put `grid` or `multi_stack` first, to make a DEM of it"
            )
        };
        let (layout, number) =
            (raster.layout(), source.own_args.get("band_no").and_then(|number| number.as_u64()));
        let band = layout.band_index("band_no", number.unwrap_or(1) as usize)?;
        source.warnings().for_each(|warning| cx.warn(source.name(), warning));
        let (operation, description) = (self.plan)(&Dem { source, layout, band: &layout.bands[band] })?;
        let product = Product { operation, description, is_png: paths::extension(&target.name) == "png" };

        let (output, file, is_rounded) =
            (target.create(cx.host).await?, source.file(cx.host), Cell::new(false));
        let blocks =
            (blocks_of_file(cx.host, (raster, &file), band, budget, &is_rounded), block_rows(raster), budget);
        let written =
            out_of_line(product.write(cx.host, blocks, (output, &target.name), &mut |progress| {
                cx.watcher.progress(progress)
            }))
            .await?;
        if written.valid == 0 {
            cx.warn(source.name(), &format!("it has no valid cell, so {} is empty", target.name));
        }
        if self.gives_dem && is_rounded.get() {
            cx.warn(source.name(), &format!("its heights are rounded to float32 in {}", target.name));
        }
        Ok(())
    }
}

/// Each DEM comes with its target, which may be neither another's nor an input.
async fn check_targets<H: Host>(cx: &Context<'_, H>, targets: Vec<(&str, Target)>) -> Result<()> {
    let (dems, names): (Vec<_>, Vec<_>) = targets.into_iter().map(|(dem, target)| (dem, target.name)).unzip();
    let Some([first, second]) = cx.host.reserve(&names).await? else { return Ok(()) };
    fail!(
        InvalidArgument,
        "{} and {} would both be written to {}; each DEM needs its own name, and `output` needs {STEM}",
        dems[first],
        dems[second],
        names[second]
    )
}
