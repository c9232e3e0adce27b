//! Finding noise: isolated high and low points, and the statistical filter.

mod isolated;
mod neighbours;
mod statistical;

use serde::{Deserialize, Serialize};
use swathe_core::{Result, counted};

pub use self::{
    isolated::Isolated,
    statistical::{MeanDistances, Outliers},
};
use crate::tile::{Context, Output, Points};

/// Low noise in the LAS specification, and all noise in point formats 0 to 5.
pub const LOW_NOISE: u8 = 7;
/// High noise, in point formats 6 to 10.
pub const HIGH_NOISE: u8 = 18;
const UNCLASSIFIED: u8 = 1;
const GROUND: u8 = 2;

/// Which points a noise filter may relabel.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Relabel {
    /// Those of classes 0, 1 and 2.
    UnclassifiedAndGround,
    /// Those of any class. Earlier noise that is not found again becomes unclassified.
    All,
}

impl Relabel {
    /// The new classes, and a count of the points found. `found` has each point's noise class, or 0 if it is not noise.
    fn apply(self, points: &Points, mut found: Vec<u8>, context: &Context) -> Result<Output> {
        let (is_reset, mut count) = (self == Self::All, 0_u32);
        for (row, (found, &class)) in found.iter_mut().zip(points.bytes("classification")?).enumerate() {
            let is_noise = (*found != 0) & (is_reset | (class <= GROUND));
            let is_cleared = is_reset & ((class == LOW_NOISE) | (class == HIGH_NOISE));
            let otherwise = if is_cleared { UNCLASSIFIED } else { class };
            *found = if is_noise { *found } else { otherwise };
            count += u32::from(is_noise && context.counts(points, row));
        }
        Ok(Output { values: vec![found.into()], sums: vec![count.into()] })
    }
}

fn report(totals: &[i128]) -> Option<String> {
    totals.first().map(|&count| format!("labelled {} as noise", counted(count as u64, "point")))
}
