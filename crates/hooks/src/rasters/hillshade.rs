//! The `hillshade` hook.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{
    HookStage::{self, Collection, Finalize},
    Host, Remedy, Result, fail,
};
use swathe_crs::{Crs, Heights, Stretch};
use swathe_engine::placement::check_latitudes;
use swathe_entries::{context::Context, item::Item};
use swathe_formats::{cog::Samples, raster::place};
use swathe_products::dem::Operation;
use swathe_raster::{GroundScale, Hillshade};

use super::{Dem, Derivation, OutputOptions};
use crate::entry_hook::EntryHook;

/// Cells smaller than this, on a raster that fits longitude and latitude, are more likely degrees than lengths.
const SUSPECT_CELL: f64 = 0.05;
const SUFFIX: &str = "_hillshade";

/// Shades the DEM that the run made last, or else each raster entry. Writes a GeoTIFF, or a PNG if `output` ends in `.png`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct HillshadeArgs {
    /// Where the light comes from, in degrees clockwise from north. Default: 315.
    azimuth: Option<f64>,
    /// The light's angle above the horizon, in degrees. Default: 45.
    altitude: Option<f64>,
    /// Exaggerates heights. Their unit, and cells in degrees, are allowed for without it. Default: 1.
    z_factor: Option<f64>,
    #[serde(flatten)]
    output: OutputOptions,
}

impl HillshadeArgs {
    fn hillshade(&self, Dem { source, layout, .. }: &Dem) -> Result<Hillshade> {
        let Some(whole @ [_, a, b, _, c, d]) = layout.geotransform else {
            fail!(Crs, "the raster has no geotransform, so the size of its cells is unknown; georeference it")
        };
        let is_geographic = source.crs().is_some_and(Crs::is_geographic);
        layout
            .extent(0.5)
            .filter(|_| is_geographic)
            .as_ref()
            .map(|extent| check_latitudes(extent, None))
            .transpose()?;
        if source.crs().is_none()
            && source.declared.horizontal_unit.is_none()
            && self.z_factor.is_none()
            && a.hypot(c) < SUSPECT_CELL
            && layout.extent(0.5).is_some_and(|extent| extent.fits_degrees())
        {
            fail!(
                Crs,
                [
                    Remedy::reader("src_srs", "say that they are degrees").value("EPSG:4326"),
                    Remedy::hook("z_factor", "take them for lengths").value(1)
                ],
                "it has no CRS, and its cells of {} could be degrees or lengths",
                a.hypot(c)
            );
        }
        let z_unit = source.z_unit();
        let ground_unit = source.crs().and_then(Crs::linear_unit).or(source.declared.horizontal_unit.clone());
        let ground_metres =
            if is_geographic { 1.0 } else { ground_unit.map_or(z_unit.metres, |unit| unit.metres) };
        let [x, y] = place(&whole, [f64::from(layout.size[0]) / 2.0, 0.0]);
        Ok(Hillshade {
            azimuth: self.azimuth.unwrap_or(315.0),
            altitude: self.altitude.unwrap_or(45.0),
            z_scale: self.z_factor.unwrap_or(1.0) * z_unit.metres / ground_metres,
            geotransform: [x, a, b, y, c, d],
            is_geographic,
            ground: source.crs().and_then(|crs| ground_scale(crs, &whole, layout.size)),
        })
    }
}

/// Down the middle column. None if the map is true enough all the way.
fn ground_scale(crs: &Crs, geotransform: &[f64; 6], [columns, rows]: [u32; 2]) -> Option<GroundScale> {
    let (stretch, mut matters) = (Stretch::of(crs)?, false);
    let mut scale = GroundScale { rows, lengths: Default::default() };
    let steps = scale.lengths.len() as f64 - 1.0;
    for (step, lengths) in (0..).map(f64::from).zip(&mut scale.lengths) {
        let factors =
            stretch.at(place(geotransform, [f64::from(columns) / 2.0, f64::from(rows) * step / steps]))?;
        matters |= stretch.matters(factors);
        // The last digits differ between runtimes.
        *lengths = factors.map(|factor| ((1e5 / factor).round() / 1e5) as f32);
    }
    matters.then_some(scale)
}

impl EntryHook for HillshadeArgs {
    const NAMES: &'static [&'static str] = &["hillshade"];
    const STAGES: &'static [HookStage] = &[Collection, Finalize];

    fn check(&self, _: &impl Host) -> Result<()> {
        let ranges = [
            ("azimuth", self.azimuth, -360.0..=360.0),
            ("altitude", self.altitude, 0.0..=90.0),
            ("z_factor", self.z_factor, -1e6..=1e6),
        ];
        for (name, given, range) in ranges {
            if let Some(given) = given.filter(|given| !range.contains(given)) {
                fail!(
                    InvalidArgument,
                    "`{name}` is {given}, but must be from {} to {}",
                    range.start(),
                    range.end()
                );
            }
        }
        self.output.check(&["tif", "tiff", "png"])
    }

    fn output_name(&self, dem: &mut Option<String>) -> Option<String> {
        Some(self.output.name_after(dem.as_ref()?, SUFFIX))
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let plan = |dem: &Dem| {
            let description =
                dem.describe(("hillshade".to_owned(), None), Samples::Levels, &Heights::default())?;
            Ok((Operation::Shade(self.hillshade(dem)?), description))
        };
        Derivation {
            name: Self::NAMES[0],
            suffix: SUFFIX,
            gives_dem: false,
            options: &self.output,
            plan: &plan,
        }
        .apply(cx, items)
        .await
    }
}
