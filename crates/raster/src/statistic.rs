//! What a cell remembers, how two cells combine, and what they come to.

use serde::{Deserialize, Serialize};

/// How much one source's points count.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Weighting {
    /// Above zero.
    pub weight: f64,
    /// In the unit of the heights.
    pub uncertainty: f64,
    /// In a stack, a cell keeps only the points of the highest rank that reached it.
    pub rank: u32,
}

/// What is computed for each cell. An empty cell's sums are all zero, and a filled cell's first is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Statistic {
    /// Weighted mean height. Sums: Σw, Σwz.
    Mean,
    /// Least height. Sums: n, the height.
    Min,
    /// Greatest height. Sums: n, the height.
    Max,
    /// Number of points. Sums: n.
    Count,
    /// Weighted population standard deviation. Sums: Σw, a reference height, and Σwd and Σwd² about it.
    StdDev,
    /// Fetchez's seven bands. Sums: those of `StdDev`, then n, Σw²u², Σwx, Σwy and the cell's rank.
    Stack,
}

pub(crate) const RANK: usize = 8;

/// Compiles an expression once for each statistic, so that its loops have nothing left to decide for each cell.
macro_rules! specialised {
    ($statistic:ident => $work:expr) => {
        specialised!($statistic => $work; Mean Min Max Count StdDev Stack)
    };
    ($statistic:ident => $work:expr; $($name:ident)+) => {
        match $statistic {
            $(Statistic::$name => {
                let $statistic = Statistic::$name;
                $work
            })+
        }
    };
}
pub(crate) use specialised;

impl Statistic {
    /// How many sums a cell has.
    pub const fn width(self) -> usize {
        match self {
            Self::Count => 1,
            Self::Mean | Self::Min | Self::Max => 2,
            Self::StdDev => 4,
            Self::Stack => RANK + 1,
        }
    }

    /// The names of the bands that the sums come to.
    pub const fn bands(self) -> &'static [&'static str] {
        match self {
            Self::Mean => &["mean"],
            Self::Min => &["min"],
            Self::Max => &["max"],
            Self::Count => &["count"],
            Self::StdDev => &["stddev"],
            Self::Stack => &["z", "count", "weight", "uncertainty", "stddev", "x", "y"],
        }
    }

    /// The columns of weight and uncertainty that it heeds.
    pub const fn weighed_by(self) -> &'static [&'static str] {
        match self {
            Self::Min | Self::Max | Self::Count => &[],
            Self::Mean | Self::StdDev => &["w"],
            Self::Stack => &["w", "u"],
        }
    }

    /// Adds a point to a cell that holds points of the same source, if any.
    #[inline(always)]
    pub(crate) fn add(self, cell: &mut [f64], [x, y, z]: [f64; 3], source: &Weighting) {
        let weight = source.weight;
        match self {
            Self::Mean => add_each(cell, &[weight, weight * z]),
            Self::Min | Self::Max => self.merge(cell, &[1.0, z]),
            Self::Count => cell[0] += 1.0,
            Self::StdDev => add_moments(cell, &[weight, z, 0.0, 0.0]),
            Self::Stack => {
                add_moments(cell, &[weight, z, 0.0, 0.0]);
                add_each(
                    &mut cell[4..],
                    &[1.0, (weight * source.uncertainty).powi(2), weight * x, weight * y],
                );
                cell[RANK] = f64::from(source.rank);
            }
        }
    }

    /// Combines the filled cell `other` into `cell`.
    #[inline(always)]
    pub(crate) fn merge(self, cell: &mut [f64], other: &[f64]) {
        match self {
            Self::Mean | Self::Count => add_each(cell, other),
            Self::Min | Self::Max => {
                let beyond = if self == Self::Min { other[1] < cell[1] } else { other[1] > cell[1] };
                cell[1] = if beyond | (cell[0] == 0.0) { other[1] } else { cell[1] };
                cell[0] += other[0];
            }
            Self::StdDev => add_moments(cell, other),
            Self::Stack if other[RANK] > cell[RANK] => cell.copy_from_slice(other),
            Self::Stack if other[RANK] < cell[RANK] => {}
            Self::Stack => {
                add_moments(cell, other);
                add_each(&mut cell[4..RANK], &other[4..RANK]);
            }
        }
    }

    /// The bands of a filled cell; those past [`bands`](Self::bands) mean nothing.
    #[inline(always)]
    pub(crate) fn finish(self, cell: &[f64]) -> [f64; 7] {
        let weight = cell[0];
        // In WebAssembly `max` is a call.
        let spread = || match cell[3] / weight - (cell[2] / weight).powi(2) {
            variance if variance > 0.0 => variance.sqrt(),
            _ => 0.0,
        };
        match self {
            Self::Mean => [cell[1] / weight; 7],
            Self::Min | Self::Max => [cell[1]; 7],
            Self::Count => [cell[0]; 7],
            Self::StdDev => [spread(); 7],
            Self::Stack => {
                let (mean, count) = (cell[1] + cell[2] / weight, cell[4]);
                [
                    mean,
                    count,
                    weight / count,
                    cell[5].sqrt() / weight,
                    spread(),
                    cell[6] / weight,
                    cell[7] / weight,
                ]
            }
        }
    }

    /// The names of what [`show`](Self::show) gives.
    pub(crate) const fn shown(self) -> &'static [&'static str] {
        match self {
            Self::Stack => &[
                "z_weighted_sum",
                "count",
                "weight_sum",
                "z2_weighted_sum",
                "weighted_uncertainty_sq",
                "x_weighted_sum",
                "y_weighted_sum",
            ],
            _ => self.bands(),
        }
    }

    /// A cell as users see it in a stream: for a stack, Fetchez's uncentred sums.
    pub(crate) fn show(self, cell: &[f64]) -> [f64; 7] {
        let &[weight, reference, first, second, count, uncertainty, x, y, _] = cell else {
            return self.finish(cell);
        };
        let squares = second + reference * (2.0 * first + weight * reference);
        [first + weight * reference, count, weight, squares, uncertainty, x, y]
    }
}

#[inline(always)]
fn add_each(sums: &mut [f64], other: &[f64]) {
    sums.iter_mut().zip(other).for_each(|(sum, other)| *sum += other);
}

/// Moments are taken about the cell's first height, so that a small spread at a great height survives.
#[inline(always)]
fn add_moments(cell: &mut [f64], other: &[f64]) {
    cell[1] = if cell[0] == 0.0 { other[1] } else { cell[1] };
    let shift = other[1] - cell[1];
    cell[0] += other[0];
    cell[2] += other[2] + other[0] * shift;
    cell[3] += other[3] + shift * (2.0 * other[2] + other[0] * shift);
}
