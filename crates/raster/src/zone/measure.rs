//! The statistics of a zone.

use swathe_core::{Result, fail, unknown_name};

use super::{Keeps, ZoneTally};

/// Weights that differ by less than this share are tied, since they are sums of rounded numbers.
const TIE: f64 = 1e-12;

/// One statistic.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant is named for its statistic")]
pub enum Measure {
    Min,
    Max,
    Mean,
    Count,
    Sum,
    Std,
    /// From 0 to 1.
    Quantile(f64),
    Majority,
    Minority,
    Unique,
    Range,
    Nodata,
    AoiArea,
    DataArea,
    Frequencies,
    /// Each value's share of the weight.
    Shares,
    /// The share of the weight that this value has.
    Share(f64),
}

const NAMES: [(&str, Measure); 18] = [
    ("min", Measure::Min),
    ("max", Measure::Max),
    ("mean", Measure::Mean),
    ("count", Measure::Count),
    ("sum", Measure::Sum),
    ("std", Measure::Std),
    ("median", Measure::Quantile(0.5)),
    ("percentile_90", Measure::Quantile(0.9)),
    ("majority", Measure::Majority),
    ("minority", Measure::Minority),
    ("unique", Measure::Unique),
    ("range", Measure::Range),
    ("nodata", Measure::Nodata),
    ("aoi_area", Measure::AoiArea),
    ("data_area", Measure::DataArea),
    ("freq_hist", Measure::Frequencies),
    ("shares", Measure::Shares),
    ("share_1", Measure::Share(1.0)),
];

/// The value of a statistic.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Figure {
    /// None for a zone with no data.
    Number(Option<f64>),
    /// Ascending.
    Values(Box<[f64]>),
    /// Ascending values, each with its weight.
    Frequencies(Box<[[f64; 2]]>),
}

impl Measure {
    /// A percentile is `percentile_N` or `pN`, and the share of a class `share_N`.
    pub fn parse(name: &str) -> Result<Self> {
        if let Some(class) = name.strip_prefix("share_").and_then(|class| class.parse::<i64>().ok()) {
            return Ok(Self::Share(class as f64));
        }
        let percent =
            name.strip_prefix("percentile_").or(name.strip_prefix('p')).and_then(|rest| rest.parse().ok());
        match (percent, NAMES.iter().find(|(own, _)| *own == name)) {
            (Some(percent @ 0.0..=100.0), _) => Ok(Self::Quantile(percent / 100.0)),
            (Some(_), _) => fail!(InvalidArgument, "`{name}` is not a percentile from 0 to 100"),
            (None, Some(&(_, measure))) => Ok(measure),
            (None, None) => Err(unknown_name("statistic", name, NAMES.map(|(name, _)| name))),
        }
    }

    /// Whether its figure is a list rather than a number.
    pub fn is_list(self) -> bool {
        matches!(self, Self::Unique | Self::Frequencies | Self::Shares)
    }

    /// What a tally must hold to give all of `measures`.
    pub fn keeps(measures: &[Self]) -> Keeps {
        let needs_values = |own: &Self| {
            own.is_list()
                || matches!(own, Self::Quantile(_) | Self::Majority | Self::Minority | Self::Share(_))
        };
        Keeps { spread: measures.contains(&Self::Std), values: measures.iter().any(needs_values) }
    }

    /// `tally` is settled, and holds all of its values.
    pub fn of(self, tally: &ZoneTally, aoi_area: f64) -> Figure {
        let mut figuring = Figuring::new(self, tally);
        figuring.add(&tally.values);
        figuring.finish(aoi_area)
    }
}

/// A figure in the making, which is shown a zone's distinct values in ascending order.
pub struct Figuring<'a> {
    measure: Measure,
    tally: &'a ZoneTally,
    /// The first value of a quantile's stretch, or the heaviest or lightest so far, with its weight.
    chosen: Option<[f64; 2]>,
    /// The weight of the values so far.
    reached: f64,
    /// The weighted sum, within a quantile's stretch, of how far the values are above its first.
    rise: f64,
    listed: Vec<[f64; 2]>,
}

impl<'a> Figuring<'a> {
    /// `tally` has the sums of the whole zone.
    pub fn new(measure: Measure, tally: &'a ZoneTally) -> Self {
        Self { measure, tally, chosen: None, reached: 0.0, rise: 0.0, listed: Vec::new() }
    }

    /// Takes the next values, each with its weight.
    pub fn add(&mut self, values: &[[f64; 2]]) {
        match self.measure {
            Measure::Quantile(share) => self.add_to_quantile(values, share),
            Measure::Majority => self.keep_first_heaviest(values, 1.0),
            Measure::Minority => self.keep_first_heaviest(values, -1.0),
            Measure::Unique | Measure::Frequencies | Measure::Shares => self.listed.extend(values),
            Measure::Share(class) => {
                self.chosen = self.chosen.or(values.iter().copied().find(|own| own[0] == class))
            }
            _ => {}
        }
    }

    /// Once it has seen every value.
    pub fn finish(self, aoi_area: f64) -> Figure {
        let &ZoneTally { weight, sum, min, max, deviations, nodata, area, .. } = self.tally;
        Figure::Number(Some(match self.measure {
            Measure::Unique => return Figure::Values(self.listed.iter().map(|&[value, _]| value).collect()),
            Measure::Frequencies => return Figure::Frequencies(self.listed.into()),
            Measure::Shares => {
                return Figure::Frequencies(
                    self.listed.iter().map(|&[value, own]| [value, (own / weight).min(1.0)]).collect(),
                );
            }
            Measure::Count => weight,
            Measure::Nodata => nodata,
            Measure::AoiArea => aoi_area,
            Measure::DataArea => area,
            _ if weight == 0.0 => return Figure::Number(None),
            Measure::Share(_) => self.chosen.map_or(0.0, |[_, own]| (own / weight).min(1.0)),
            Measure::Min => min,
            Measure::Max => max,
            Measure::Range => max - min,
            Measure::Sum => sum,
            // Rounding must not move the mean of equal values.
            Measure::Mean => (sum / weight).max(min).min(max),
            Measure::Std if min == max => 0.0,
            Measure::Std => (deviations / weight).sqrt(),
            Measure::Quantile(_) => {
                self.chosen.map_or(max, |[first, _]| (first + self.rise / self.typical_weight()).min(max))
            }
            Measure::Majority | Measure::Minority => self.chosen.map_or(f64::NAN, |[value, _]| value),
        }))
    }

    fn keep_first_heaviest(&mut self, values: &[[f64; 2]], sign: f64) {
        let better = |best: [f64; 2], next: [f64; 2]| {
            if sign * (next[1] - best[1]) > TIE * best[1] { next } else { best }
        };
        self.chosen = self.chosen.into_iter().chain(values.iter().copied()).reduce(better);
    }

    fn typical_weight(&self) -> f64 {
        self.tally.squared_weight / self.tally.weight
    }

    /// The values are laid end to end, each as long as its weight, and averaged over a stretch as long as a typical
    /// cell's weight. With whole cells that is NumPy's linear interpolation.
    fn add_to_quantile(&mut self, values: &[[f64; 2]], share: f64) {
        let length = self.typical_weight();
        let start = share * (self.tally.weight - length).max(0.0);
        for &[value, weight] in values {
            if self.reached >= start + length {
                break;
            }
            let overlap = (self.reached + weight).min(start + length) - self.reached.max(start);
            self.reached += weight;
            if overlap > 0.0 {
                self.rise += (value - self.chosen.get_or_insert([value, weight])[0]) * overlap;
            }
        }
    }
}
