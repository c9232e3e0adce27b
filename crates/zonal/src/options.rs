//! What a zonal job measures, and how.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Increment, Remedy, Result, Spelling, fail};
use swathe_crs::Crs;
use swathe_job::options::Classes;
use swathe_points::metrics::Metric;
use swathe_raster::zone::{Measure, Pixels};

use crate::layer_rules::{LayerRules, Weighting, listed_columns};

const DEFAULT_STATS: [&str; 4] = ["min", "max", "mean", "count"];
const ONLY_OF_POINTS: [&str; 2] = ["cover", "density"];
/// The largest radius is under a quarter of the way round the earth, so that a circle holds at most one pole.
const MAX_RADIUS_METRES: f64 = 5e6;
const MAX_BANDS: usize = 1 << 17;

/// Options of zonal statistics.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ZonalOptions {
    #[serde(flatten)]
    pub measuring: Measuring,
    /// The areas' CRS, in place of any that they declare.
    pub aoi_srs: Option<Spelling>,
    /// The areas' layer, in a file that has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aoi_layer: Option<Spelling>,
    /// Takes only the areas that pass a condition in SQL, such as `country = 'Fiji'`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aoi_where: Option<String>,
    /// The asset to take from each STAC item. Default: the first with the role `data`, else the first.
    pub asset: Option<String>,
    /// Where a band's scale and offset come from. With `stac`, its nodata does too. Default: `file`.
    pub scaling: Scaling,
    /// The most reads in flight at once. Default: 8, or two for each worker if that is more.
    pub max_workers: Option<usize>,
}

// The options that the `zonal` hook shares with a zonal job.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Measuring {
    /// The statistics: any of min, max, mean, count, sum, std, median, percentile_N, majority, minority, unique, range,
    /// nodata, aoi_area, data_area, freq_hist, shares and share_N. Of points: the first eight, range, density and cover. Default: min,
    /// max, mean and count.
    pub stats: Option<Spelling>,
    /// For vector layers: the attributes to measure. With none, the features are counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<Spelling>,
    /// For vector layers: a feature's weight is its size within the area (`area`, the default), or the share of it that
    /// is there (`ratio`).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weighting: Option<Weighting>,
    /// For points: the column to measure. Default: `z`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// For points: measures heights above the ground in place of z.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub normalize: bool,
    /// For points: the classes to use, or `all`. Default: all but noise and withheld points.
    #[serde(skip_serializing_if = "is_unstated")]
    pub classes: Classes,
    /// The bands to measure, counted from 1: numbers, ranges such as `1-12`, or `all`. Default: 1.
    pub bands: Option<Spelling>,
    /// Gives each band a row of its own, with its `time`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub long: bool,
    /// The areas' properties to copy into each row, or `all`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep: Option<Spelling>,
    /// Measures all the rasters as one, whose adjoining tiles they are.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tiles: bool,
    /// A raster whose values multiply the weight of each cell. It has the same CRS, and cells of the same size or larger.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-role" = "file"))]
    pub weights: Option<String>,
    /// How cells are weighted. `coverage` (the default) weights each by the share that the area covers. `centre` counts
    /// the cells whose centre is inside, and `touched` those with any part inside.
    pub pixels: PixelRule,
    /// Makes each point a circle of so many metres, or of a length such as `60ft`. Without it, a point takes the cell beneath it.
    pub radius: Option<Spelling>,
    /// The property that labels each area, or `auto` for the one that best names them. Default: the area's id, or else
    /// its position from 0.
    pub label: Option<String>,
    /// The stored value of empty cells, in place of the raster's own.
    pub nodata: Option<f64>,
    /// What a failed measurement does: `raise` (the default) ends the job, and `return` gives it a row with an `error`.
    pub errors: Errors,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum PixelRule {
    #[default]
    Coverage,
    #[serde(alias = "center")]
    Centre,
    Touched,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Errors {
    #[default]
    Raise,
    Return,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Scaling {
    #[default]
    File,
    Stac,
    None,
}

/// [`ZonalOptions`] that have been checked.
pub struct ZonalRules {
    pub given: ZonalOptions,
    /// The statistics' names, as the user spelled them.
    pub names: Vec<String>,
    pub measures: Vec<Measure>,
    /// The bands, counted from 1. For `all`, those of the raster that has the most.
    pub bands: Vec<usize>,
    pub wants_all_bands: bool,
    pub pixels: Pixels,
    /// The radius in metres.
    pub radius: Option<f64>,
    pub crs: Option<Crs>,
    pub origin: Origin,
    /// Set once the sources are known to be points. `measures`, `bands` and `pixels` are then not used.
    pub points: Option<PointRules>,
    /// Set once the sources are known to be vector layers. `bands` and `pixels` are then not used.
    pub layers: Option<LayerRules>,
}

/// What is measured of the points in each plot.
pub struct PointRules {
    /// One for each of [`ZonalRules::names`].
    pub metrics: Vec<Metric>,
    pub column: String,
    /// Whether heights above ground take the place of the column's values.
    pub are_values_heights: bool,
}

/// Whether a job's options were given to the command or to the hook, which decides how remedies are spelled.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub enum Origin {
    #[default]
    Job,
    Hook,
}

impl Origin {
    pub fn aoi_srs(self) -> Remedy {
        let name = if matches!(self, Self::Hook) { "aoi_srs" } else { "aoiSrs" };
        self.remedy(name, "state its CRS").choose("EPSG:n")
    }

    pub fn aoi_layer(self) -> Remedy {
        self.remedy(if matches!(self, Self::Hook) { "aoi_layer" } else { "aoiLayer" }, "")
    }

    pub fn go_on(self) -> Remedy {
        self.remedy("errors", "give each faulty area a row with its error").value("return")
    }

    pub fn remedy(self, name: &str, purpose: &str) -> Remedy {
        match self {
            Self::Job => Remedy::option(name, purpose),
            Self::Hook => Remedy::hook(name, purpose),
        }
    }
}

impl ZonalRules {
    pub fn new(given: ZonalOptions, origin: Origin) -> Result<Self> {
        let Measuring { stats, bands, pixels, radius, .. } = &given.measuring;
        let names = list("stats", stats.as_ref(), &DEFAULT_STATS)?;
        let bands = list("bands", bands.as_ref(), &["1"])?;
        let wants_all_bands = matches!(&bands[..], [only] if only.eq_ignore_ascii_case("all"));
        let radius = radius.as_ref().map(|radius| radius_in_metres(&radius.to_string())).transpose()?;
        if given.max_workers == Some(0) {
            fail!(
                InvalidArgument,
                [Remedy::option("maxWorkers", "allow at least 1").choose("N")],
                "no raster can be read with 0 workers"
            );
        }
        let crs = given.aoi_srs.as_ref().map(|crs| Crs::parse(&crs.to_string()));
        let of_cells = names.iter().filter(|name| !ONLY_OF_POINTS.contains(&name.as_str()));
        let mut rules = Self {
            points: None,
            layers: None,
            measures: of_cells.map(|name| Measure::parse(name)).collect::<Result<_>>()?,
            bands: if wants_all_bands { vec![1] } else { band_numbers(&bands)? },
            wants_all_bands,
            pixels: match pixels {
                PixelRule::Coverage => Pixels::Coverage,
                PixelRule::Centre => Pixels::Centre,
                PixelRule::Touched => Pixels::Touched,
            },
            crs: crs
                .transpose()
                .map_err(|error| error.within(format_args!("`{}`", origin.aoi_srs().name)))?,
            radius,
            origin,
            names,
            given,
        };
        if rules.given.measuring.columns.is_some() {
            rules.turn_to_layers()?;
        }
        Ok(rules)
    }

    /// Whether vector layers among the sources would be measured as features, and not as their vertices.
    pub fn suits_layers(&self) -> bool {
        let Measuring { value, normalize, classes, .. } = &self.given.measuring;
        value.is_none()
            && !normalize
            && is_unstated(classes)
            && !self.names.iter().any(|name| name == "cover")
    }

    /// Makes these the rules for vector layers. It fails on whatever has a meaning only for cells or points.
    pub fn turn_to_layers(&mut self) -> Result<()> {
        let Measuring { value, normalize, classes, .. } = &self.given.measuring;
        let of_points =
            [("value", value.is_some()), ("normalize", *normalize), ("classes", !is_unstated(classes))];
        if let Some((name, _)) = of_points.into_iter().find(|&(_, is_given)| is_given) {
            fail!(InvalidArgument, "`{name}` is for points, and `columns` for the features of a layer");
        }
        self.refuse_options_of_cells("features")?;
        // A plan stores the options, and its tasks know by this one what the sources are.
        let columns = listed_columns(self.given.measuring.columns.get_or_insert(Spelling::List(Vec::new())));
        if columns.is_empty() && self.given.measuring.stats.is_none() {
            self.names = vec!["count".to_owned()];
        }
        let remedy = self.origin.remedy("columns", "name it").choose("LIST");
        let layers = LayerRules::new(columns, &self.names, remedy)?;
        self.measures =
            layers.measures.iter().copied().chain(layers.needs_area().then_some(Measure::AoiArea)).collect();
        self.layers = Some(layers);
        Ok(())
    }

    /// Whether an option or a statistic has a meaning only for points.
    pub fn needs_points(&self) -> bool {
        let Measuring { value, normalize, .. } = &self.given.measuring;
        let has_statistic = self.names.iter().any(|name| ONLY_OF_POINTS.contains(&name.as_str()));
        self.layers.is_none() && (value.is_some() || *normalize || has_statistic)
    }

    /// Fails on an option that only points can have, and that [`needs_points`](Self::needs_points) passes over.
    pub fn check_for_rasters(&self) -> Result<()> {
        if !is_unstated(&self.given.measuring.classes) {
            fail!(InvalidArgument, "`classes` does not apply to zonal statistics of rasters");
        }
        self.refuse_weighting()
    }

    fn refuse_weighting(&self) -> Result<()> {
        if self.layers.is_none() && self.given.measuring.weighting.is_some() {
            let remedy = self.origin.remedy("columns", "measure a layer's attributes").choose("LIST");
            fail!(InvalidArgument, [remedy], "`weighting` is for the features of a vector layer");
        }
        Ok(())
    }

    fn refuse_options_of_cells(&self, sources: &str) -> Result<()> {
        let Measuring { bands, pixels, nodata, weights, .. } = &self.given.measuring;
        let of_cells = [
            ("bands", bands.is_some()),
            ("pixels", !matches!(pixels, PixelRule::Coverage)),
            ("nodata", nodata.is_some()),
            ("weights", weights.is_some()),
            ("scaling", self.given.scaling != Scaling::File),
        ];
        if let Some((name, _)) = of_cells.into_iter().find(|&(_, is_given)| is_given) {
            fail!(InvalidArgument, "`{name}` is for rasters, and the sources are {sources}");
        }
        Ok(())
    }

    /// Makes these the rules for a cloud of points. It fails on whatever has a meaning only for cells.
    pub fn turn_to_points(&mut self) -> Result<()> {
        self.refuse_options_of_cells("points").and(self.refuse_weighting())?;
        let Measuring { value, normalize, .. } = &self.given.measuring;
        let metrics = self.names.iter().map(|name| Metric::parse("statistic of points", name, &[]));
        let column = value.clone().unwrap_or_else(|| "z".to_owned());
        let are_values_heights = *normalize && column == "z";
        self.points =
            Some(PointRules { metrics: metrics.collect::<Result<_>>()?, column, are_values_heights });
        Ok(())
    }

    /// Whether the sources are rasters.
    pub fn measures_cells(&self) -> bool {
        self.points.is_none() && self.layers.is_none()
    }

    /// What each set of figures in a result is of: `band_1` and so on, or a column of points or features.
    pub fn subjects(&self) -> Vec<String> {
        match (&self.points, &self.layers) {
            (Some(points), _) => vec![points.column.clone()],
            (_, Some(layers)) => layers.subjects(),
            _ => self.bands.iter().map(|band| format!("band_{band}")).collect(),
        }
    }

    /// For each figure of a result: its column's name, and whether it is a list.
    pub fn columns(&self) -> impl Iterator<Item = (String, bool)> {
        let is_list =
            |place: usize| self.points.is_none() && self.measures.get(place).is_some_and(|own| own.is_list());
        self.subjects().into_iter().flat_map(move |subject| {
            self.names
                .iter()
                .enumerate()
                .map(move |(place, name)| (format!("{subject}_{name}"), is_list(place)))
        })
    }

    pub fn wants(&self, measure: Measure) -> bool {
        self.measures.contains(&measure)
    }
}

fn is_unstated(classes: &Classes) -> bool {
    *classes == Classes::Unstated
}

/// The bands that some numbers and ranges stand for, without repeats.
fn band_numbers(items: &[String]) -> Result<Vec<usize>> {
    let (mut bands, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for text in items {
        let (first, last) = text.split_once(['-', ':']).unwrap_or((text, text));
        match [first, last].map(|end| end.trim().parse::<usize>()) {
            [Ok(first @ 1..), Ok(last)] if first == last || first < last && last <= MAX_BANDS => {
                bands.extend((first..=last).filter(|&band| seen.insert(band)));
            }
            _ => fail!(
                InvalidArgument,
                "`bands` are whole numbers from 1, not `{text}`; a range is like 1-12, and `all` takes every band"
            ),
        }
    }
    Ok(bands)
}

/// Parses a radius. A radius is never an angle, so the suffix `m` means metres.
pub fn radius_in_metres(text: &str) -> Result<f64> {
    let metres = match (text.parse(), Increment::parse(text)) {
        (Ok(metres), _)
        | (_, Ok(Increment::Units(metres) | Increment::Minutes(metres) | Increment::Metres(metres))) => {
            metres
        }
        _ => fail!(InvalidArgument, "`radius` is a length such as 20, 20metre, 1km or 60ft, not `{text}`"),
    };
    if !(0.0..=MAX_RADIUS_METRES).contains(&metres) {
        fail!(InvalidArgument, "`radius` must be from 0 to 5,000,000 metres");
    }
    Ok(metres)
}

/// The items of a list option, without repeats.
fn list(option: &str, given: Option<&Spelling>, default: &[&str]) -> Result<Vec<String>> {
    let mut items =
        given.map_or_else(|| default.iter().map(|&item| item.to_owned()).collect(), Spelling::items);
    if items.iter().all(String::is_empty) {
        fail!(InvalidArgument, "`{option}` is empty; leave it out for {}", default.join(", "));
    }
    let mut seen = std::collections::HashSet::new();
    items.retain(|item| seen.insert(item.clone()));
    Ok(items)
}
