//! The `raster_write` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::Result;

use super::{
    dem::Dem,
    hook::{Inputs, OutputKind, OutputOptions, RasterHook, WholeWork},
    raster_warp::KeepHeights,
};

/// Saves every band of the raster that the run made last, or else of each raster entry, under a new name.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RasterWriteArgs {
    /// A second name for the artifact, which `focus` can take as its `target`.
    pub artifact_id: Option<String>,
    #[serde(flatten)]
    pub output: OutputOptions,
    /// Accepted as in Fetchez. Later hooks read the saved raster either way.
    #[serde(rename = "inline")]
    #[schemars(extend("x-role" = "redundant"))]
    #[doc(hidden)]
    pub _inline: bool,
}

impl RasterHook for RasterWriteArgs {
    const NAMES: &'static [&'static str] = &["raster_write", "raster-write", "raster-stream-write-raster"];
    const OUTPUT: OutputKind = OutputKind::dem("_final");
    const SYNONYMS: &[[&str; 2]] = &[["output_path", "output"]];
    type Operation = KeepHeights;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        Ok(Inputs {
            whole: Some(WholeWork::Copy { artifact: self.artifact_id.clone() }),
            ..Inputs::default()
        })
    }

    fn plan(&self, _: &Dem) -> Result<KeepHeights> {
        Ok(KeepHeights)
    }
}
