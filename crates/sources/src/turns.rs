//! Places that recur along x, as longitudes do.

use swathe_core::Extent;

/// `extent`, and then its copies to either side if x has a period.
pub fn with_turns(extent: Extent, period: Option<f64>) -> Vec<Extent> {
    let turns = period.into_iter().flat_map(|period| [-period, period]);
    [extent].into_iter().chain(turns.map(|turn| extent.shifted(turn))).collect()
}
