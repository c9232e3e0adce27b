//! What the filtering hooks share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_engine::steps::Verdict;
use swathe_job::options::Classes;

const LOW_NOISE: u8 = 7;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FilterOptions {
    /// Keeps the points that it would remove, and removes the others.
    pub invert: bool,
    /// Gives points the class `set_class` instead of removing them. Default: only if `set_class` is given.
    pub soft: Option<bool>,
    /// The class that `soft` gives. Default: 7.
    pub set_class: Option<u8>,
    /// Classes that it leaves alone.
    pub exclude_classes: Classes,
}

impl FilterOptions {
    pub fn verdict(&self) -> Result<Verdict> {
        let is_soft = self.soft.unwrap_or(self.set_class.is_some());
        let exempt = match &self.exclude_classes {
            Classes::Unstated => Vec::new(),
            Classes::Only(classes) => classes.clone(),
            Classes::All => fail!(InvalidArgument, "`exclude_classes` must list classes, not all of them"),
        };
        Ok(Verdict {
            invert: self.invert,
            exempt,
            flag: is_soft.then(|| self.set_class.unwrap_or(LOW_NOISE)),
        })
    }
}

/// The range between two limits, of which one may be left out. The names are those of their
/// arguments.
pub fn range([least, greatest]: [&str; 2], limits: [Option<f64>; 2]) -> Result<[f64; 2]> {
    match limits {
        [None, None] => fail!(InvalidArgument, "it needs `{least}` or `{greatest}`"),
        [Some(low), Some(high)] if low > high => {
            fail!(InvalidArgument, "`{least}` {low} is above `{greatest}` {high}")
        }
        [low, high] => Ok([low.unwrap_or(f64::MIN), high.unwrap_or(f64::MAX)]),
    }
}
