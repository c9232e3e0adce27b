//! What is measured of the features of a vector layer.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Remedy, Result, Spelling, fail};
use swathe_raster::zone::{Figure, Measure};

/// What the figures are named for when no column is measured.
const FEATURES: &str = "features";
const DENSITY: &str = "density";
const OF_FEATURES_ALONE: [&str; 5] = ["count", "sum", DENSITY, "data_area", "aoi_area"];

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Weighting {
    Area,
    Ratio,
}

pub struct LayerRules {
    /// With none, the features themselves are counted.
    pub columns: Vec<String>,
    /// One for each statistic, and then a count.
    pub measures: Vec<Measure>,
    /// The position of the statistic that is a count for each square kilometre, if any is.
    density: Option<usize>,
}

/// The columns that an option lists, without repeats.
pub fn listed_columns(columns: &Spelling) -> Vec<String> {
    let (mut names, mut seen) = (columns.parted_at(&[',', '/']), std::collections::HashSet::new());
    names.retain(|name| seen.insert(name.clone()));
    names
}

impl LayerRules {
    /// `remedy` is the setting that names columns.
    pub fn new(columns: Vec<String>, statistics: &[String], remedy: Remedy) -> Result<Self> {
        let measure = |name: &String| {
            let measure = match name.as_str() {
                DENSITY => Measure::Count,
                "cover" => fail!(InvalidArgument, "`cover` is for points, and the sources are features"),
                _ => Measure::parse(name)?,
            };
            let is_of_values = is_weighted(measure)
                || matches!(
                    measure,
                    Measure::Min | Measure::Max | Measure::Range | Measure::Quantile(_) | Measure::Unique
                );
            match OF_FEATURES_ALONE.contains(&name.as_str()) {
                false if !is_of_values => {
                    fail!(InvalidArgument, "`{name}` is for rasters, and the sources are features")
                }
                false if columns.is_empty() => {
                    fail!(InvalidArgument, [remedy.clone()], "`{name}` of features needs a column of numbers")
                }
                _ => Ok(measure),
            }
        };
        Ok(Self {
            measures: statistics.iter().map(measure).chain([Ok(Measure::Count)]).collect::<Result<_>>()?,
            density: statistics.iter().position(|name| name == DENSITY),
            columns,
        })
    }

    /// What each set of figures is of.
    pub fn subjects(&self) -> Vec<String> {
        if self.columns.is_empty() { vec![FEATURES.to_owned()] } else { self.columns.clone() }
    }

    pub fn needs_area(&self) -> bool {
        self.density.is_some() || self.measures.contains(&Measure::AoiArea)
    }

    pub fn uses_weights(&self) -> bool {
        self.measures.iter().any(|&measure| is_weighted(measure))
    }

    /// One column's statistics. `all` has each of [`measures`](Self::measures) with the features' weights, and then
    /// without. An area that is a point has no `square_metres`.
    pub fn figures(&self, all: &[Figure], square_metres: Option<f64>) -> impl Iterator<Item = Figure> {
        let (weighted, plain) = all.split_at(self.measures.len());
        let count = if let Some(&Figure::Number(Some(count))) = plain.last() { count } else { 0.0 };
        let figure = move |(place, &measure): (usize, &Measure)| {
            match (&(if is_weighted(measure) { weighted } else { plain })[place], square_metres) {
                _ if Some(place) == self.density => Figure::Number(Some(
                    square_metres.filter(|&area| area > 0.0).map_or(0.0, |area| 1e6 * count / area),
                )),
                // The features at a point are a sample, rather than a whole area.
                (Figure::Number(std), None) if measure == Measure::Std => Figure::Number(
                    std.filter(|_| count > 1.0).map(|std| std * (count / (count - 1.0)).sqrt()),
                ),
                (figure, _) => figure.clone(),
            }
        };
        self.measures[..self.measures.len() - 1].iter().enumerate().map(figure)
    }
}

fn is_weighted(measure: Measure) -> bool {
    matches!(measure, Measure::Mean | Measure::Sum | Measure::Std)
}
