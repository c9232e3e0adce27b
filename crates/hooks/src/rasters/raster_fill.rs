//! The `raster_fill` hook.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{
    Grouped,
    HookStage::{self, Collection, Finalize},
    Host, Result, Spelling, fail, out_of_line,
};
use swathe_entries::{context::Context, item::Item};
use swathe_formats::cog::Samples;
use swathe_job::notes::Notes;
use swathe_products::{dem::Operation, outline::Outline};
use swathe_raster::{Fill, MAX_REACH};

use super::{Dem, Derivation, OutputOptions, limit::FillLimit};
use crate::entry_hook::EntryHook;

const MAX_SMOOTHING: u32 = 100;
const SUFFIX: &str = "_filled";

/// Fills the empty cells of the DEM that the run made last, or else of each raster entry. Valid cells stay as they are.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RasterFillArgs {
    /// How far to look for valid cells, in cells. A cell that is further from all of them stays empty. Default: 1000.
    max_dist: Option<f64>,
    /// Passes of a 3 by 3 mean over the filled cells. Default: 3.
    smoothing: Option<u32>,
    /// The least height of a filled cell.
    lower: Option<f32>,
    /// The greatest height of a filled cell.
    upper: Option<f32>,
    #[serde(flatten)]
    limit: FillLimit,
    #[serde(flatten)]
    output: OutputOptions,
    /// Accepted as in Fetchez. The output always has one band.
    #[serde(rename = "strip_bands")]
    #[schemars(extend("x-role" = "redundant"))]
    _strip_bands: bool,
    /// Accepted as in Fetchez. No result depends on how the work is divided.
    #[serde(rename = "buffer")]
    #[schemars(extend("x-role" = "redundant"))]
    _buffer: Option<Spelling>,
    /// Accepted as in Fetchez. No result depends on how the work is divided.
    #[serde(rename = "chunk_size")]
    #[schemars(extend("x-role" = "redundant"))]
    _chunk_size: Option<Spelling>,
}

/// The hook's default fill, with the `max_dist` that the argument `name` gave.
pub fn fill(name: &str, max_dist: Option<f64>) -> Result<Fill> {
    let max_dist = max_dist.unwrap_or(1000.0);
    if !(1.0..=f64::from(MAX_REACH)).contains(&max_dist) {
        fail!(
            InvalidArgument,
            "`{name}` is {max_dist}, but must be from 1 to {} cells",
            Grouped(MAX_REACH.into())
        );
    }
    Ok(Fill { max_dist, smoothing: 3, limits: [f32::NEG_INFINITY, f32::INFINITY] })
}

impl RasterFillArgs {
    fn fill(&self) -> Result<Fill> {
        let usual = fill("max_dist", self.max_dist)?;
        let (smoothing, [lower, upper]) = (
            self.smoothing.unwrap_or(usual.smoothing),
            [self.lower.unwrap_or(usual.limits[0]), self.upper.unwrap_or(usual.limits[1])],
        );
        if smoothing > MAX_SMOOTHING {
            fail!(InvalidArgument, "`smoothing` is {smoothing}, but must be from 0 to {MAX_SMOOTHING}");
        }
        if lower > upper {
            fail!(InvalidArgument, "`lower` {lower} is above `upper` {upper}");
        }
        Ok(Fill { smoothing, limits: [lower, upper], ..usual })
    }
}

impl EntryHook for RasterFillArgs {
    const NAMES: &'static [&'static str] = &["raster_fill", "raster-fill"];
    const STAGES: &'static [HookStage] = &[Collection, Finalize];

    fn check(&self, _: &impl Host) -> Result<()> {
        self.fill().and(self.limit.file()).and(self.output.check(&["tif", "tiff"]))
    }

    fn output_name(&self, dem: &mut Option<String>) -> Option<String> {
        *dem = Some(self.output.name_after(dem.as_ref()?, SUFFIX));
        dem.clone()
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let mut limit = None;
        if let Some(file) = self.limit.file()? {
            let mut notes = Notes::new(false);
            limit = Some(out_of_line(file.load(cx.host, &mut notes)).await?);
            notes.warnings().iter().for_each(|warning| cx.warn(Self::NAMES[0], warning));
        }
        let plan = |dem: &Dem| {
            let outline = limit.clone().map(|shapes| {
                let (area, polygons) = shapes.beside(dem.source.crs().is_some())?;
                Outline::new(&area, polygons.into(), dem.layout.geotransform, dem.source.crs()).map(Box::new)
            });
            let operation = Operation::Fill(self.fill()?, outline.transpose()?);
            let (band, heights) = (dem.band, &dem.source.declared.heights);
            // A scaled band's nodata is not a height, and could be one that occurs.
            let nodata = band.nodata.filter(|_| (band.scale, band.offset) == (1.0, 0.0));
            let nodata =
                nodata.map(|nodata| nodata as f32).filter(|nodata| nodata.is_finite()).unwrap_or(f32::NAN);
            let unit = heights.unit.as_ref().map(|unit| unit.name.clone()).or(band.unit.clone());
            let named = (band.name.clone().unwrap_or_else(|| "z".to_owned()), unit);
            Ok((operation, dem.describe(named, Samples::Floats { nodata }, heights)?))
        };
        Derivation {
            name: Self::NAMES[0],
            suffix: SUFFIX,
            gives_dem: true,
            options: &self.output,
            plan: &plan,
        }
        .apply(cx, items)
        .await
    }
}
