//! The settings that `ms_binary_cudem` and `ms_cudem` share, and the tiers that they come to for one stack.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Axis, Increment, Result, Spelling, fail};
use swathe_engine::polygon_file::PolygonFile;
use swathe_job::options::{self, parse_arguments};
use swathe_raster::mosaic::Tier;

use super::dem::{Dem, geotransform_of};

const MAX_TIERS: usize = 16;
/// The widest cell of a tier, in the stack's cells.
const MAX_CELL: f64 = (1 << 24) as f64;
/// The share by which the first resolution may differ from the stack's, as `.1111111s` does from a ninth.
const SLACK: f64 = 0.02;
/// The tension that stands for inverse distances, which hardly overshoot.
const FILL_TENSION: f64 = 0.8;

/// The cap on heights at sea.
pub const BELOW_SEA_LEVEL: f32 = -0.01;

/// A multi-resolution interpolation. Each list runs from the finest tier, and may be shorter than the tiers.
pub struct StepDown {
    pub tiers: usize,
    /// Empty for those that the stack was made with.
    pub weights: Vec<f32>,
    pub resolutions: Vec<Increment>,
    /// Not empty.
    pub tensions: Vec<f64>,
    /// Not empty.
    pub blends: Vec<f64>,
    /// The greatest height that is interpolated in each class of the barrier's polygons.
    pub caps: Vec<(String, f32)>,
    /// In metres from the sea, how far the other classes are capped. `None` for all the way.
    pub inland_reach: Option<f64>,
    /// The least and greatest height of any cell.
    pub bounds: [f32; 2],
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SurfaceLimits {
    /// Polygons of land, outside which interpolated heights are capped: a vector file, or `osm` for OpenStreetMap's.
    #[schemars(extend("x-role" = "file"))]
    pub barrier: Option<String>,
    /// Their CRS, in place of any that they declare.
    #[schemars(extend("x-role" = "crs"))]
    pub barrier_srs: Option<Spelling>,
    /// Their layer, in a file that has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub barrier_layer: Option<Spelling>,
    /// The least height of any cell.
    pub lower: Option<f32>,
    /// The greatest height of any cell.
    pub upper: Option<f32>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct SplineArgs {
    tension: Option<f64>,
    #[serde(rename = "verbose")]
    _verbose: bool,
}

impl SurfaceLimits {
    pub(crate) fn file(&self) -> Result<Option<PolygonFile>> {
        let file = |path| PolygonFile::new("barrier", path, self.barrier_srs.as_ref());
        let file = self.barrier.clone().map(file).transpose()?;
        Ok(file.map(|file| file.choosing(self.barrier_layer.clone(), None)))
    }

    pub(crate) fn bounds(&self) -> Result<[f32; 2]> {
        let [lower, upper] = [self.lower.unwrap_or(f32::MIN), self.upper.unwrap_or(f32::MAX)];
        if lower > upper {
            fail!(InvalidArgument, "`lower` {lower} is above `upper` {upper}");
        }
        Ok([lower, upper])
    }
}

/// The numbers that the argument `name` lists, none of them negative.
pub fn numbers(name: &str, listed: Option<&Spelling>) -> Result<Vec<f64>> {
    let number = |item: &String| match item.parse::<f64>() {
        Ok(number) if (0.0..1e30).contains(&number) => Ok(number),
        _ => fail!(InvalidArgument, "`{name}` must list numbers from 0 up, as in 1/0.5, but has `{item}`"),
    };
    listed.map_or(Vec::new(), Spelling::items).iter().map(number).collect()
}

/// The sizes in a list such as `(1/9)s/1s`.
pub fn resolutions(listed: Option<&Spelling>) -> Result<Vec<Increment>> {
    let Some(text) = listed.map(Spelling::to_string) else { return Ok(Vec::new()) };
    let mut in_brackets = false;
    let between_sizes = |c: char| {
        in_brackets = (in_brackets || c == '(') && c != ')';
        matches!(c, '/' | ',') && !in_brackets
    };
    text.split(between_sizes).map(Increment::parse).collect()
}

/// The tension of the spline that stands for an interpolator such as `interp_gmt:tension=.95`. `usual` is for an
/// `interp_gmt` that gives none.
pub fn tension(algo: &str, usual: f64) -> Result<f64> {
    let (name, arguments) = algo.split_once(':').unwrap_or((algo, ""));
    let arguments = parse_arguments(arguments)?;
    let tension = match &*name.replace('-', "_") {
        "interp_gmt" => {
            let given =
                options::parse::<SplineArgs>("argument", &arguments).map_err(|error| error.within(name))?;
            return match given.tension.unwrap_or(usual) {
                tension if (0.0..=1.0).contains(&tension) => Ok(tension),
                tension => fail!(InvalidArgument, "{name}: `tension` is {tension}, but must be from 0 to 1"),
            };
        }
        "raster_fill" => FILL_TENSION,
        "interp_rbf" => 0.0,
        _ => fail!(
            Unsupported,
            "the interpolator `{name}` is not supported; use raster_fill, interp_gmt or interp_rbf"
        ),
    };
    if let Some(argument) = arguments.keys().next() {
        fail!(Unsupported, "{name} stands for a spline here, which takes no `{argument}`; leave it out");
    }
    Ok(tension)
}

/// The number of tiers, from `steps` or the length of a list.
pub fn tier_count(count: usize) -> Result<usize> {
    if count > MAX_TIERS {
        fail!(InvalidArgument, "there are {count} tiers, and the limit is {MAX_TIERS}");
    }
    Ok(count)
}

/// An item of a list that goes on with its last.
pub fn padded<T: Copy>(list: &[T], place: usize) -> T {
    list[place.min(list.len() - 1)]
}

impl StepDown {
    /// The tiers of `stack`, which was made with tiers that begin at `own_weights`.
    pub(crate) fn tiers(&self, stack: &Dem, own_weights: Vec<f32>) -> Result<Vec<Tier>> {
        let mut cells = self.cells(stack)?;
        while cells.len() < self.tiers {
            cells.push(3.0 * cells[cells.len() - 1]);
        }
        if !cells.is_sorted() || cells[cells.len() - 1] > MAX_CELL {
            fail!(InvalidArgument, "`resolutions` must grow, to at most {MAX_CELL} of the stack's cells");
        }
        let tier = |(place, (cell, least_weight))| Tier {
            least_weight,
            cell,
            tension: padded(&self.tensions, place),
            blend: padded(&self.blends, place),
        };
        Ok(cells.into_iter().zip(self.least_weights(own_weights)).enumerate().map(tier).collect())
    }

    /// A weight for each tier. As in Globato, too few go on by halves, and of too many the lowest are taken.
    fn least_weights(&self, own: Vec<f32>) -> Vec<f32> {
        let mut lists = [self.weights.clone(), own].into_iter();
        let mut weights = lists.find(|list| !list.is_empty()).unwrap_or(vec![1.0, 0.5]);
        swathe_core::sort::by(&mut weights, |a, b| b.total_cmp(a));
        while weights.len() + 1 < self.tiers {
            weights.push(weights[weights.len() - 1] / 2.0);
        }
        if weights.len() < self.tiers || weights[weights.len() - 1] > 0.0 {
            weights.push(0.0);
        }
        weights.split_off(weights.len() - self.tiers)
    }

    /// The resolutions in the stack's cells. The first is 1.
    fn cells(&self, stack: &Dem) -> Result<Vec<f64>> {
        let (crs, mut sizes) = (stack.source.crs(), Vec::new());
        for &resolution in &self.resolutions {
            sizes.push(match resolution {
                Increment::Units(size) => size,
                Increment::Metres(metres) if !stack.is_geographic() => metres / stack.source.xy_unit().metres,
                _ if let Some(crs) = crs.filter(|crs| !crs.is_geographic()) => {
                    fail!(
                        InvalidArgument,
                        "`resolutions` has an angle, but the stack is in {crs}; give lengths"
                    )
                }
                _ => resolution.in_degrees(Axis::X),
            });
        }
        let Some(&finest) = sizes.first() else { return Ok(vec![1.0]) };
        let [_, a, _, _, c, _] = geotransform_of(stack.layout)?;
        Self::check_finest(finest, a.hypot(c))?;
        Ok(sizes.iter().map(|size| size / finest).collect())
    }

    /// Fails unless the `finest` resolution is the stack's `own`, in the same unit.
    pub fn check_finest(finest: f64, own: f64) -> Result<()> {
        if (finest / own - 1.0).abs() > SLACK {
            fail!(
                InvalidArgument,
                "the first of `resolutions` is {:.3} times the stack's cell size; the DEM has the stack's cells, so \
                 make it equal to the `res` of `multi_stack`",
                finest / own
            );
        }
        Ok(())
    }
}
