//! The `raster_fill` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Grouped, Result, fail};
use swathe_products::dem::fill::{FillBoundary, FillGaps};
use swathe_raster::{Fill, MAX_REACH};

use super::{
    dem::Dem,
    hook::{Inputs, OutputKind, OutputOptions, RasterHook, Windowing, check_within, limits},
    limit::FillLimit,
};

const MAX_SMOOTHING: u32 = 100;

/// Fills the empty cells of the DEM that the run made last, or else of each raster entry. Valid cells stay as they are.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RasterFillArgs {
    /// How far to look for valid cells, in cells. A cell that is further from all of them stays empty. Default: 1000.
    pub max_dist: Option<f64>,
    /// Passes of a 3 by 3 mean over the filled cells. Default: 3.
    pub smoothing: Option<u32>,
    /// The least height of a filled cell.
    pub lower: Option<f32>,
    /// The greatest height of a filled cell.
    pub upper: Option<f32>,
    #[serde(flatten)]
    pub limit: FillLimit,
    #[serde(flatten)]
    pub output: OutputOptions,
    #[serde(flatten)]
    #[doc(hidden)]
    pub _windowing: Windowing,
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
        check_within("smoothing", self.smoothing, 0..=MAX_SMOOTHING)?;
        let limits = limits(("lower", self.lower), ("upper", self.upper))?;
        Ok(Fill { smoothing: self.smoothing.unwrap_or(usual.smoothing), limits, ..usual })
    }
}

impl RasterHook for RasterFillArgs {
    const NAMES: &'static [&'static str] = &["raster_fill", "raster-fill"];
    const OUTPUT: OutputKind = OutputKind::dem("_filled");
    type Operation = FillGaps;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        self.fill()?;
        Ok(Inputs { polygons: self.limit.file()?, ..Inputs::default() })
    }

    fn plan(&self, dem: &Dem) -> Result<FillGaps> {
        let within = dem
            .polygons
            .map(|shapes| FillBoundary::new(shapes.clone(), dem.layout.geotransform, dem.source.crs()));
        Ok(FillGaps { fill: self.fill()?, within: within.transpose()? })
    }
}
