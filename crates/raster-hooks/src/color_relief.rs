//! The `color_relief` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail, unknown_name};
use swathe_products::dem::operation::{Halo, Layer, OtherInputs, Products, RasterOperation, Results};
use swathe_raster::{ColorStop, Gradients, Patch, Relief};

use super::{
    dem::Dem,
    hillshade::Light,
    hook::{Inputs, OutputKind, OutputOptions, RasterHook, check_within},
};

/// Colours as 0xRRGGBB, evenly spaced from the least height to the greatest.
pub(super) struct Ramp {
    pub name: &'static str,
    pub colors: &'static [u32],
    /// Whether the middle colour stands for a height of 0.
    is_centred: bool,
}

pub(super) const RAMPS: [Ramp; 4] = [
    Ramp {
        name: "terrain",
        colors: &[0x4a8a58, 0x8fb469, 0xddd592, 0xc49c62, 0x96705a, 0xb9aaa3, 0xfafafa],
        is_centred: false,
    },
    Ramp { name: "depth", colors: &[0x0b1d51, 0x1c4f94, 0x3a8dc0, 0x84c8dc, 0xdcf3f0], is_centred: false },
    Ramp { name: "change", colors: &[0xa51c24, 0xee9270, 0xf6f6f6, 0x7bb3d6, 0x1d549c], is_centred: true },
    Ramp { name: "grey", colors: &[0x000000, 0xffffff], is_centred: false },
];

/// The names that a colour file may use in place of numbers.
const NAMED_COLORS: [(&str, u32); 9] = [
    ("white", 0xffffff),
    ("black", 0x000000),
    ("red", 0xff0000),
    ("green", 0x00ff00),
    ("blue", 0x0000ff),
    ("yellow", 0xffff00),
    ("magenta", 0xff00ff),
    ("cyan", 0x00ffff),
    ("orange", 0xff7f00),
];

/// Colours the DEM that the run made last, or else each raster entry, by height, and shades it. Writes an RGBA GeoTIFF, or a PNG if `output` ends in `.png`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ColorReliefArgs {
    /// `terrain`, `depth`, `change` (red below 0 and blue above), `grey`, or a text file with a height, red, green and blue on each line, as `gdaldem color-relief` takes. Default: `terrain`.
    pub colors: Option<String>,
    /// The height of the first colour, or of 0% in a file. Default: the DEM's least.
    pub min: Option<f64>,
    /// The height of the last colour, or of 100% in a file. Default: the DEM's greatest.
    pub max: Option<f64>,
    /// How much slopes lighten and darken the colours, from 0 to 1. Default: 0.6.
    pub shade: Option<f32>,
    #[serde(flatten)]
    pub light: Light,
    #[serde(flatten)]
    pub output: OutputOptions,
}

#[derive(Serialize, Deserialize)]
pub struct Paint(Relief);

impl ColorReliefArgs {
    /// The built-in ramp that `colors` names. `None` if it names a file.
    fn ramp(&self) -> Result<Option<&'static Ramp>> {
        let name = self.colors.as_deref().unwrap_or(RAMPS[0].name);
        match RAMPS.iter().find(|ramp| ramp.name == name) {
            None if !name.contains(['.', '/', '\\']) => {
                Err(unknown_name("colour ramp", name, RAMPS.iter().map(|ramp| ramp.name)))
            }
            ramp => Ok(ramp),
        }
    }
}

impl RasterHook for ColorReliefArgs {
    const NAMES: &'static [&'static str] =
        &["color_relief", "color-relief", "colour_relief", "colour-relief", "relief"];
    const OUTPUT: OutputKind =
        OutputKind { suffix: "_relief", endings: &["tif", "tiff", "png"], is_dem: false };
    type Operation = Paint;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        self.light.check().and(check_within("shade", self.shade, 0.0..=1.0))?;
        if let Some((min, max)) = self.min.zip(self.max).filter(|(min, max)| min >= max) {
            fail!(InvalidArgument, "`min` {min} is not below `max` {max}");
        }
        let text_file = if self.ramp()?.is_some() { None } else { self.colors.clone() };
        Ok(Inputs { text_file, height_range: self.min.is_none() || self.max.is_none(), ..Inputs::default() })
    }

    fn plan(&self, dem: &Dem) -> Result<Paint> {
        let (ramp, [mut least, mut most]) =
            (self.ramp()?, dem.height_range.unwrap_or_default().map(f64::from));
        if ramp.is_some_and(|ramp| ramp.is_centred) {
            most = self.max.or(self.min).map_or(most.max(-least), f64::abs);
            least = -most;
        }
        let low = self.min.unwrap_or(least.min(self.max.unwrap_or(least)));
        let height_at = |share: f64| low + share * (self.max.unwrap_or(most.max(low)) - low);
        let stops = match ramp {
            // A flat DEM takes the middle colour, which in the `change` ramp means no change.
            Some(ramp) if height_at(1.0) == low => {
                vec![ColorStop { z: low, color: opaque(ramp.colors[ramp.colors.len() / 2]) }]
            }
            Some(ramp) => {
                let share = |index: usize| index as f64 / (ramp.colors.len() - 1) as f64;
                let stop = |(index, &color)| ColorStop { z: height_at(share(index)), color: opaque(color) };
                ramp.colors.iter().enumerate().map(stop).collect()
            }
            None => read_stops(dem.text.unwrap_or_default(), &height_at)
                .map_err(|error| error.in_file(self.colors.as_deref().unwrap_or_default()))?,
        };
        let strength = self.shade.unwrap_or(0.6);
        let shading =
            (strength > 0.0).then(|| self.light.on(dem).map(|light| (light, strength))).transpose()?;
        Ok(Paint(Relief { stops, shading }))
    }
}

impl RasterOperation for Paint {
    fn halo(&self) -> Halo {
        Halo::Cells(Gradients::HALO)
    }

    fn produces(&self) -> Products {
        Layer::Colors.into()
    }

    fn apply(&self, patch: Patch, _: &OtherInputs) -> Result<Results> {
        Ok(Results { bands: self.0.paint(&patch).into(), ..Results::default() })
    }
}

pub(super) fn opaque(color: u32) -> [f32; 4] {
    (color << 8 | 0xff).to_be_bytes().map(f32::from)
}

/// The stops of a colour file, in order of height. `height_at` places those that are given as percentages.
pub(super) fn read_stops(text: &str, height_at: &dyn Fn(f64) -> f64) -> Result<Vec<ColorStop>> {
    let mut stops = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let words = line.split('#').next().unwrap_or_default().split([' ', '\t', ',', ':']);
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        // `nv` gives the colour of empty cells, which are always transparent here.
        let Some((height, color)) =
            words.split_first().filter(|(height, _)| !height.eq_ignore_ascii_case("nv"))
        else {
            continue;
        };
        let z = match height.strip_suffix('%') {
            Some(percent) => percent.parse().map(|percent: f64| height_at(percent / 100.0)),
            None => height.parse(),
        };
        let Some((z, color)) = z.ok().filter(|z| z.is_finite()).zip(read_color(color)) else {
            fail!(InvalidArgument, "line {number} is not a height and then red, green and blue from 0 to 255")
        };
        stops.push(ColorStop { z, color });
    }
    if stops.is_empty() {
        fail!(
            InvalidArgument,
            "it has no colours; each line is a height and then red, green and blue from 0 to 255"
        );
    }
    stops.sort_by(|a, b| a.z.total_cmp(&b.z));
    Ok(stops)
}

fn read_color(words: &[&str]) -> Option<[f32; 4]> {
    let level = |word: &str| word.parse::<u8>().ok().map(f32::from);
    match *words {
        [name] => NAMED_COLORS
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|&(_, color)| opaque(color)),
        [red, green, blue] => Some([level(red)?, level(green)?, level(blue)?, 255.0]),
        [red, green, blue, opacity] => Some([level(red)?, level(green)?, level(blue)?, level(opacity)?]),
        _ => None,
    }
}
