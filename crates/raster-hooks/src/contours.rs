//! The `contours` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, Remedy, Result, Spelling, fail};
use swathe_crs::{Crs, Unit};
use swathe_products::dem::operation::{Halo, Layer, OtherInputs, Products, RasterOperation, Results};
use swathe_raster::{Patch, contour::Contours, flat, value_range};

use super::{
    dem::Dem,
    hook::{Inputs, OutputKind, OutputOptions, RasterHook, check_within},
};

/// In a patch of 256 by 256 cells, which is 128 lines between each cell and the next.
const MAX_VERTICES: u32 = 1 << 23;

/// Writes contour lines as GeoJSON, GeoPackage, FlatGeobuf or GeoParquet, with the height of each in the property `z`, for the DEM that the run made last or else for each raster entry.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["interval"]))]
pub struct ContoursArgs {
    /// The height from one contour to the next, in the DEM's height unit or with a unit: `1`, `2ft`.
    pub interval: Option<Spelling>,
    /// The height of one contour, from which the others are counted. Default: 0.
    pub base: Option<f64>,
    /// The CRS of the lines. Default: longitude and latitude, in EPSG:4326.
    #[schemars(extend("x-role" = "crs"))]
    pub crs: Option<Spelling>,
    #[serde(flatten)]
    pub output: OutputOptions,
}

#[derive(Serialize, Deserialize)]
pub struct Trace {
    contours: Contours,
    crs: Option<Crs>,
}

impl ContoursArgs {
    /// The operation for a DEM whose heights are in `unit`.
    fn trace(&self, unit: &Unit) -> Result<Trace> {
        let Some(interval) = &self.interval else {
            fail!(InvalidArgument, "it needs `interval`, the height from one contour to the next")
        };
        let interval = height_in(unit, &interval.to_string())?;
        check_within("interval", Some(interval), 1e-9..=1e9)?;
        check_within("base", self.base, -1e9..=1e9)?;
        let crs = self.crs.as_ref().map(|crs| Crs::parse(&crs.to_string())).transpose()?;
        if let Some(crs) = crs.as_ref().filter(|crs| crs.heights().datum.is_some()) {
            fail!(
                InvalidArgument,
                "`crs` {crs} has a vertical datum, but contours keep the DEM's heights; give only its horizontal part"
            );
        }
        Ok(Trace { contours: Contours::new(interval, self.base.unwrap_or(0.0)), crs })
    }
}

/// Reads a height that is in `unit` or names its own.
fn height_in(unit: &Unit, text: &str) -> Result<f64> {
    let (number, name) = text.split_at(text.rfind(|c: char| c.is_ascii_digit()).map_or(0, |last| last + 1));
    let Ok(number) = number.trim().parse::<f64>() else {
        fail!(InvalidArgument, "`interval` is `{text}`, but must be a height such as 1, 0.5m or 2ft")
    };
    if matches!(name.trim(), "" | ".") {
        return Ok(number);
    }
    let own = Unit::parse(name.trim())
        .map_err(|error| ErrorCode::InvalidArgument.error(error.message).within("`interval`"))?;
    // `ft` may stand for either foot, and levels in the DEM's own should stay round.
    Ok(if own.is_about(unit) { number } else { number * own.metres / unit.metres })
}

impl RasterHook for ContoursArgs {
    const NAMES: &'static [&'static str] = &["contours", "contour"];
    const OUTPUT: OutputKind = OutputKind {
        suffix: "_contours",
        endings: &["geojson", "json", "gpkg", "fgb", "parquet", "geoparquet"],
        is_dem: false,
    };
    type Operation = Trace;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        self.trace(&Unit::metre()).map(|_| Inputs::default())
    }

    fn plan(&self, dem: &Dem) -> Result<Trace> {
        self.trace(&dem.source.z_unit())
    }
}

impl RasterOperation for Trace {
    fn halo(&self) -> Halo {
        Halo::Cells(Contours::HALO)
    }

    fn produces(&self) -> Products {
        let contours = self.contours;
        let count_vertices = Box::new(move |patch: &Patch| match contours.estimate_vertices(patch) {
            // A worker refuses so many before it traces any, and says why.
            vertices if vertices > 2 * u64::from(MAX_VERTICES) => 0,
            vertices => vertices.min(MAX_VERTICES.into()),
        });
        Layer::Lines { property: "z", crs: self.crs.clone(), count_vertices }.into()
    }

    fn apply(&self, patch: Patch, _: &OtherInputs) -> Result<Results> {
        let Some(lines) = self.contours.trace(&patch, MAX_VERTICES) else {
            let ([low, high], [column, row]) = (value_range(flat(&patch.cells)), patch.core_first());
            fail!(
                TooLarge,
                [
                    Remedy::hook("interval", "draw fewer").choose("HEIGHT"),
                    Remedy::reader("nodata", "leave out a value that marks empty cells").choose("VALUE")
                ],
                "there would be too many contours near column {column}, row {row}, where heights run from {low:?} to {high:?}"
            )
        };
        Ok(Results { lines, ..Results::default() })
    }
}
