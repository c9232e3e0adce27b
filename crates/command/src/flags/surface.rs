//! The flags that `dtm`, `dsm` and `chm` share.

use clap::Args;
use serde_json::{Map, Value, json};

use super::given::given;

#[derive(Args)]
pub struct SurfaceFlags {
    /// The GeoTIFF to write
    #[arg(short, long, value_name = "FILE")]
    output: String,
    /// Cell size: a number in the grid's units, a length (1metre, 3ft), or x/y [default: a round size that suits the density]
    #[arg(long, value_name = "SIZE", allow_negative_numbers = true)]
    inc: Option<String>,
    /// Fill empty cells from the valid ones within 1000 cells, or as many as --fill=CELLS says
    #[arg(long, value_name = "CELLS", require_equals = true)]
    fill: Option<Option<f64>>,
    /// The grid's CRS, which must be projected [default: the first input's]
    #[arg(long)]
    crs: Option<String>,
    /// Use inputs whose vertical datums differ, without shifting their heights
    #[arg(long)]
    allow_mixed_datums: bool,
}

impl SurfaceFlags {
    /// The hook's arguments: these flags, and those of the verb's `own` that were given.
    pub fn arguments(&self, overwrite: bool, own: Value) -> Map<String, Value> {
        let mut arguments = given(json!({
            "output": self.output,
            "inc": self.inc,
            "fill": self.fill.map(|cells| cells.map_or(json!(true), |cells| json!(cells))),
            "crs": self.crs,
            "allow_mixed_datums": self.allow_mixed_datums.then_some(true),
            "overwrite": overwrite.then_some(true),
        }));
        arguments.extend(given(own));
        arguments
    }
}
