//! The arguments of the LAS, LAZ and COPC reader.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::Spelling;

/// LAS 1.0 to 1.5, LAZ and COPC.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LasArgs {
    /// Reads the intact points of a damaged file, and reports how many were lost.
    pub recover: bool,
    /// COPC: reads only as many levels of the octree as give this point spacing, in the unit of x and y. Default: all
    /// levels.
    pub resolution: Option<Spelling>,
    /// COPC: set `false` to read every node, even outside the region. Use it if points lie outside the nodes that list
    /// them.
    pub trust_octree: Option<bool>,
}
