//! The `viz_geoshade` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail, unknown_name};
use swathe_products::dem::operation::{Halo, Layer, OtherInputs, Products, RasterOperation, Results};
use swathe_raster::{Blend, ColorStop, Geoshade, Gradients, Patch, Relief};

use super::{
    color_relief::{RAMPS, opaque, read_stops},
    dem::Dem,
    hillshade::Light,
    hook::{Chunking, Inputs, OutputKind, OutputOptions, RasterHook, check_within},
};

/// Colours as 0xRRGGBB, each at its share of the way from the shore to the least or the greatest height.
type Side = &'static [(f64, u32)];

/// Ramps with a side for the sea and one for the land. `coastal_relief` spends most of its colours near the shore.
const SHORE_RAMPS: [(&str, [Side; 2]); 2] = [
    (
        "etopo",
        [
            &[(0.0, 0xa8dcf2), (0.15, 0x5fb0e6), (0.4, 0x2a6fcb), (0.7, 0x173c9c), (1.0, 0x0d1560)],
            &[
                (0.0, 0x3f7d43),
                (0.04, 0x8cbf72),
                (0.14, 0xe6d9a2),
                (0.35, 0xc79d55),
                (0.7, 0x94705c),
                (1.0, 0xf2f2f2),
            ],
        ],
    ),
    (
        "coastal_relief",
        [
            &[
                (0.0, 0xcdeee8),
                (0.005, 0x8fd3dc),
                (0.05, 0x58aad2),
                (0.25, 0x3379b8),
                (0.6, 0x1f4b8e),
                (1.0, 0x11265c),
            ],
            &[
                (0.0, 0xdbe6b4),
                (0.01, 0x9cc47e),
                (0.05, 0x6b9c5c),
                (0.2, 0xb09c66),
                (0.55, 0xcbb596),
                (1.0, 0xf6f3ec),
            ],
        ],
    ),
];

/// Colours the DEM that the run made last, or else each raster entry, with a break at the shore, and blends that with its hillshade. Writes an RGB GeoTIFF.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct VizGeoshadeArgs {
    /// `etopo`, `coastal_relief`, or any ramp or file that `color_relief` takes. Default: `etopo`.
    pub cmap: Option<String>,
    /// The height of the first colour. Default: the DEM's least.
    pub z_min: Option<f64>,
    /// The height of the last colour. Default: the DEM's greatest.
    pub z_max: Option<f64>,
    /// The height of the shore, or of another ramp's middle. Default: 0.
    pub split_cpt: Option<f64>,
    /// Where the light comes from, in degrees clockwise from north. Default: 315.
    pub azimuth: Option<f64>,
    /// The light's angle above the horizon, in degrees. Default: 45.
    pub altitude: Option<f64>,
    /// Exaggerates heights. Their unit, and cells in degrees, are allowed for without it. Default: 1.
    pub vert_exag: Option<f64>,
    /// How the shades change the colours. Default: `multiply`.
    pub blend_mode: Option<BlendMode>,
    /// Above 1 it lightens the picture, and below 1 it darkens it.
    pub gamma: Option<f32>,
    /// Adds a band of opacity. Without it, empty cells have the nodata value 0.
    pub alpha: bool,
    /// Accepted as in Fetchez. The output is always Cloud Optimized.
    #[serde(rename = "cog")]
    #[schemars(extend("x-role" = "redundant"))]
    #[doc(hidden)]
    pub _cog: bool,
    #[serde(flatten)]
    pub output: OutputOptions,
    #[serde(flatten)]
    #[doc(hidden)]
    pub _chunking: Chunking,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
#[allow(missing_docs, reason = "each variant has the usual name of its formula")]
pub enum BlendMode {
    Multiply,
    Screen,
    Overlay,
    HardLight,
    SoftLight,
}

#[derive(Serialize, Deserialize)]
pub struct Blended(Geoshade);

#[derive(Clone)]
enum Colors {
    Shore([Side; 2]),
    Even(&'static [u32]),
    File,
}

impl VizGeoshadeArgs {
    fn light(&self) -> Light {
        Light { azimuth: self.azimuth, altitude: self.altitude, z_factor: self.vert_exag }
    }

    fn colors(&self) -> Result<Colors> {
        let name = self.cmap.as_deref().unwrap_or(SHORE_RAMPS[0].0);
        let shore = SHORE_RAMPS.iter().map(|&(name, sides)| (name, Colors::Shore(sides)));
        let all = shore.chain(RAMPS.iter().map(|ramp| (ramp.name, Colors::Even(ramp.colors))));
        match all.clone().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            Some((_, colors)) => Ok(colors),
            None if name.contains('.') => Ok(Colors::File),
            None => Err(unknown_name("colour ramp", name, all.map(|(name, _)| name))),
        }
    }

    fn stops(&self, dem: &Dem) -> Result<Vec<ColorStop>> {
        let [least, most] = dem.height_range.unwrap_or_default().map(f64::from);
        let low = self.z_min.unwrap_or(least.min(self.z_max.unwrap_or(least)));
        let (high, shore) = (self.z_max.unwrap_or(most.max(low)), self.split_cpt.unwrap_or(0.0));
        let stop = |z, color| ColorStop { z, color: opaque(color) };
        Ok(match self.colors()? {
            Colors::Shore(sides) => {
                let side = |colors: Side, end: f64| {
                    colors.iter().map(move |&(share, color)| stop(shore + share * (end - shore), color))
                };
                // A side that the heights do not reach has only the colour of its shore.
                let count = |colors: Side, is_reached| if is_reached { colors.len() } else { 1 };
                let sea = side(sides[0], low).take(count(sides[0], low < shore)).rev();
                sea.chain(side(sides[1], high).take(count(sides[1], high > shore))).collect()
            }
            Colors::Even(colors) => {
                let middle = if low < shore && shore < high { shore } else { low.midpoint(high) };
                let place = |(index, &color): (usize, &u32)| {
                    let share = 2.0 * index as f64 / (colors.len() - 1) as f64 - 1.0;
                    stop(middle + share * if share < 0.0 { middle - low } else { high - middle }, color)
                };
                let mut stops: Vec<_> = colors.iter().enumerate().map(place).collect();
                if colors.len().is_multiple_of(2) {
                    let [below, above] = [1, 0].map(|back| opaque(colors[colors.len() / 2 - back]));
                    let color = std::array::from_fn(|band| below[band].midpoint(above[band]));
                    stops.insert(colors.len() / 2, ColorStop { z: middle, color });
                }
                stops
            }
            Colors::File => read_stops(dem.text.unwrap_or_default(), &|share| low + share * (high - low))
                .map_err(|error| error.in_file(self.cmap.as_deref().unwrap_or_default()))?,
        })
    }
}

impl RasterHook for VizGeoshadeArgs {
    const NAMES: &'static [&'static str] = &["viz_geoshade", "viz-geoshade"];
    const OUTPUT: OutputKind = OutputKind { suffix: "_hillshade", endings: &["tif", "tiff"], is_dem: false };
    type Operation = Blended;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        check_within("vert_exag", self.vert_exag, -1e6..=1e6).and(self.light().check())?;
        check_within("gamma", self.gamma, 0.01..=100.0)?;
        if let Some((min, max)) = self.z_min.zip(self.z_max).filter(|(min, max)| min >= max) {
            fail!(InvalidArgument, "`z_min` {min} is not below `z_max` {max}");
        }
        let text_file = if matches!(self.colors()?, Colors::File) { self.cmap.clone() } else { None };
        if text_file.is_some() && self.split_cpt.is_some() {
            fail!(InvalidArgument, "a file of colours gives its own heights, so it takes no `split_cpt`");
        }
        Ok(Inputs {
            text_file,
            height_range: self.z_min.is_none() || self.z_max.is_none(),
            ..Inputs::default()
        })
    }

    fn plan(&self, dem: &Dem) -> Result<Blended> {
        dem.check_cells_are_lengths(None)?;
        let blend = match self.blend_mode.unwrap_or(BlendMode::Multiply) {
            BlendMode::Multiply => Blend::Multiply,
            BlendMode::Screen => Blend::Screen,
            BlendMode::Overlay => Blend::Overlay,
            BlendMode::HardLight => Blend::HardLight,
            BlendMode::SoftLight => Blend::SoftLight,
        };
        let (colors, light) = (Relief { stops: self.stops(dem)?, shading: None }, self.light().on(dem)?);
        Ok(Blended(Geoshade { colors, light, blend, gamma: self.gamma, has_alpha: self.alpha }))
    }
}

impl RasterOperation for Blended {
    fn halo(&self) -> Halo {
        Halo::Cells(Gradients::HALO)
    }

    fn produces(&self) -> Products {
        if self.0.has_alpha { Layer::Colors.into() } else { Layer::OpaqueColors.into() }
    }

    fn apply(&self, patch: Patch, _: &OtherInputs) -> Result<Results> {
        Ok(Results { bands: self.0.paint(&patch), ..Results::default() })
    }
}
