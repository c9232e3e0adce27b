//! Choosing the points of a tile that a grid is made from, once earlier operations have labelled them.

use serde::{Deserialize, Serialize};
use swathe_core::{Extent, Result};

use super::{Column, Points};

/// Low and high noise, in the LAS specification.
const NOISE: [u8; 2] = [7, 18];

/// Which points a grid uses. It never uses one whose height is unknown.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Selection {
    /// Whether it uses each of the 256 classes.
    pub classes: Vec<bool>,
    /// Whether it uses withheld points.
    pub keeps_withheld: bool,
    /// It uses no point outside this.
    pub within: Option<Extent>,
    /// Points outside this are only a halo, and count towards neither the extent nor the points left out.
    pub counted: Option<Extent>,
}

/// Points that a [`Selection`] left out, each under the first reason that applied.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Rejected {
    /// In class 7 or 18.
    pub noise: u64,
    /// In another class that was not asked for.
    pub other_classes: u64,
    /// Flagged as withheld.
    pub withheld: u64,
    /// With a z of NaN.
    pub no_height: u64,
}

impl Selection {
    /// The columns that it reads.
    pub fn columns() -> [Column; 2] {
        ["classification", "withheld"].map(Column::bytes)
    }

    /// The extent of the points that are real surfaces, in any class, so that all grids of one survey align.
    pub fn extent(&self, points: &Points) -> Result<Extent> {
        let counts: [bool; 256] =
            std::array::from_fn(|class| self.classes[class] || !NOISE.contains(&(class as u8)));
        let labels = points.bytes("classification")?.iter().zip(points.bytes("withheld")?);
        let mut extent = Extent::EMPTY;
        for ((&x, &y), (&class, &withheld)) in points.x.iter().zip(&points.y).zip(labels) {
            if !extent.contains(x, y)
                && counts[usize::from(class)]
                && self.counted.is_none_or(|counted| counted.contains(x, y))
                && (self.keeps_withheld || withheld == 0)
            {
                extent = extent.union(&[x, x, y, y].into());
            }
        }
        Ok(extent)
    }

    /// Removes the points that the grid does not use.
    pub fn apply(&self, points: &mut Points) -> Result<Rejected> {
        const USED: u8 = 0;
        let by_class: [u8; 256] = std::array::from_fn(|class| match self.classes[class] {
            true => USED,
            false if NOISE.contains(&(class as u8)) => 1,
            false => 2,
        });
        let labels = points.bytes("classification")?.iter().zip(points.bytes("withheld")?).zip(&points.z);
        let reason = |((&class, &withheld), z): ((&u8, &u8), &f64)| {
            let other = if (withheld != 0) & !self.keeps_withheld { 3 } else { 4 * u8::from(z.is_nan()) };
            if by_class[usize::from(class)] == USED { other } else { by_class[usize::from(class)] }
        };
        let mut reasons: Vec<u8> = labels.map(reason).collect();
        let mut keep: Vec<bool> = reasons.iter().map(|&reason| reason == USED).collect();
        let positions = || points.x.iter().zip(&points.y);
        if let Some(within) = self.within {
            keep.iter_mut().zip(positions()).for_each(|(keep, (&x, &y))| *keep &= within.contains(x, y));
        }
        if let Some(counted) = self.counted {
            let pairs = reasons.iter_mut().zip(positions());
            pairs.for_each(|(reason, (&x, &y))| *reason *= u8::from(counted.contains(x, y)));
        }
        points.retain(&keep);
        let [noise, other_classes, withheld, no_height] =
            [1, 2, 3, 4].map(|wanted| reasons.iter().filter(|&&reason| reason == wanted).count() as u64);
        Ok(Rejected { noise, other_classes, withheld, no_height })
    }
}

impl Rejected {
    /// Takes in the counts of other points.
    pub fn add(&mut self, other: &Self) {
        self.noise += other.noise;
        self.other_classes += other.other_classes;
        self.withheld += other.withheld;
        self.no_height += other.no_height;
    }
}
