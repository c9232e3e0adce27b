//! Mergeable sums of the values in a zone.

use serde::{Deserialize, Serialize, Serializer};
use swathe_core::bulk;

/// Sums side by side, which the compiler turns into vector instructions.
const LANES: usize = 4;

/// What a tally holds beyond the cheapest sums.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Keeps {
    /// The squared deviations.
    pub spread: bool,
    /// The weight of each distinct value.
    pub values: bool,
}

/// One band of a zone, or of a part of one.
#[derive(Clone, Serialize, Deserialize)]
pub struct ZoneTally {
    pub(super) weight: f64,
    pub(super) squared_weight: f64,
    pub(super) sum: f64,
    /// Weighted, squared, and from the mean.
    pub(super) deviations: f64,
    pub(super) min: f64,
    pub(super) max: f64,
    /// The weight of the cells that hold no value.
    pub nodata: f64,
    /// The weighted area of the others, in square metres.
    pub area: f64,
    /// Values and their weights. The first `settled` are distinct and ascending.
    #[serde(with = "bulk")]
    pub(super) values: Vec<[f64; 2]>,
    settled: usize,
    /// Whether earlier values were taken away. Equal ones then stay apart, so that their weights can still be added
    /// in the order that they came.
    #[serde(skip)]
    has_spilled: bool,
}

/// A tally for each band. It crosses to the driver in bulk, since a time series has millions of tallies.
#[derive(Default, Deserialize)]
#[serde(from = "PackedTallies<ZoneTally>")]
pub struct BandTallies(pub Vec<ZoneTally>);

#[derive(Serialize, Deserialize)]
struct PackedTallies<Tally> {
    #[serde(with = "bulk")]
    sums: Vec<[f64; 8]>,
    /// The tallies that hold values, whole, each after its position.
    with_values: Vec<(usize, Tally)>,
}

impl BandTallies {
    /// Not generic, so that it is compiled for speed in this crate.
    fn packed(&self) -> PackedTallies<&ZoneTally> {
        let sums = |own: &ZoneTally| {
            [own.weight, own.squared_weight, own.sum, own.deviations, own.min, own.max, own.nodata, own.area]
        };
        PackedTallies {
            sums: self.0.iter().map(sums).collect(),
            with_values: self.0.iter().enumerate().filter(|(_, tally)| tally.held() > 0).collect(),
        }
    }
}

impl Serialize for BandTallies {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.packed().serialize(serializer)
    }
}

impl From<PackedTallies<ZoneTally>> for BandTallies {
    fn from(PackedTallies { sums, with_values }: PackedTallies<ZoneTally>) -> Self {
        let tally = |[weight, squared_weight, sum, deviations, min, max, nodata, area]: [f64; 8]| ZoneTally {
            weight,
            squared_weight,
            sum,
            deviations,
            min,
            max,
            nodata,
            area,
            ..ZoneTally::default()
        };
        let mut tallies = Vec::from_iter(sums.into_iter().map(tally));
        with_values.into_iter().for_each(|(band, tally)| tallies[band] = tally);
        Self(tallies)
    }
}

impl Default for ZoneTally {
    fn default() -> Self {
        Self {
            weight: 0.0,
            squared_weight: 0.0,
            sum: 0.0,
            deviations: 0.0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            nodata: 0.0,
            area: 0.0,
            values: Vec::new(),
            settled: 0,
            has_spilled: false,
        }
    }
}

impl ZoneTally {
    /// Adds finite values that all have one weight.
    #[inline]
    pub fn add(&mut self, values: &[f64], weight: f64, keeps: Keeps) {
        let (groups, rest) = values.as_chunks::<LANES>();
        let mut sum = 0.0;
        if !groups.is_empty() {
            let [mut sums, mut least, mut most] = [0.0, self.min, self.max].map(|start| [start; LANES]);
            for group in groups {
                for lane in 0..LANES {
                    sums[lane] += group[lane];
                    least[lane] = lesser(least[lane], group[lane]);
                    most[lane] = greater(most[lane], group[lane]);
                }
            }
            sum = sums.iter().sum();
            (self.min, self.max) =
                (least.into_iter().fold(self.min, lesser), most.into_iter().fold(self.max, greater));
        }
        for &value in rest {
            (sum, self.min, self.max) = (sum + value, lesser(self.min, value), greater(self.max, value));
        }
        let count = values.len() as f64;
        if keeps.spread && !values.is_empty() {
            let mean = sum / count;
            let own: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
            self.add_spread(weight * count, mean, weight * own);
        }
        self.weight += weight * count;
        self.squared_weight += weight * weight * count;
        self.sum += weight * sum;
        if keeps.values {
            // Adding zero turns -0 into 0.
            let alike = values.chunk_by(|a, b| a == b);
            self.values.extend(alike.map(|alike| [alike[0] + 0.0, weight * alike.len() as f64]));
        }
    }

    /// The memory that its values take.
    pub fn bytes(&self) -> u64 {
        (self.values.capacity() * size_of::<[f64; 2]>()) as u64
    }

    /// Chan's update, which does not cancel as a sum of squares would.
    fn add_spread(&mut self, weight: f64, mean: f64, deviations: f64) {
        self.deviations += deviations;
        if self.weight > 0.0 && weight > 0.0 {
            let apart = mean - self.sum / self.weight;
            self.deviations += apart * apart * (self.weight * weight / (self.weight + weight));
        }
    }

    /// Adds another part of the same zone.
    pub fn merge(&mut self, other: Self) {
        self.add_spread(other.weight, other.sum / other.weight, other.deviations);
        self.weight += other.weight;
        self.squared_weight += other.squared_weight;
        self.sum += other.sum;
        self.nodata += other.nodata;
        self.area += other.area;
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        if self.values.is_empty() {
            (self.values, self.settled) = (other.values, other.settled);
            return;
        }
        self.values.extend(other.values);
        if self.values.len() > 2 * self.settled && !self.has_spilled {
            self.settle();
        }
    }

    /// Gives up the values so far, ascending, each with its weight.
    pub fn spill(&mut self) -> Vec<[f64; 2]> {
        if std::mem::replace(&mut self.has_spilled, true) {
            self.sort();
        } else {
            self.settle();
        }
        self.settled = 0;
        std::mem::take(&mut self.values)
    }

    /// How many values it holds, which are distinct once it is settled.
    pub fn held(&self) -> usize {
        self.values.len()
    }

    /// A stable sort adds equal values' weights in one order on every machine, and merges sorted parts quickly.
    fn sort(&mut self) {
        self.values.sort_by(|a, b| a[0].total_cmp(&b[0]));
    }

    /// Sorts the values, and joins those that are equal.
    pub fn settle(&mut self) {
        if self.settled == self.values.len() {
            return;
        }
        self.sort();
        self.values.dedup_by(|next, kept| {
            let is_same = next[0] == kept[0];
            kept[1] += if is_same { next[1] } else { 0.0 };
            is_same
        });
        self.values.shrink_to_fit();
        self.settled = self.values.len();
    }
}

/// `f64::min` must look for NaN, which makes it several instructions rather than one.
#[inline(always)]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
