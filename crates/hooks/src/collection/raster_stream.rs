//! The `raster_stream` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result, Spelling, fail};
use swathe_entries::{context::Context, item::Item};

use crate::entry_hook::{ANY_STAGE, Effect, EntryHook, Needs};

/// Marks where a recipe turns from points to rasters. Raster hooks read their rasters block by block, with or without it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RasterStreamArgs {
    /// Accepted as in Fetchez, if it is `raster`.
    #[schemars(extend("x-role" = "redundant"))]
    pub stream_type: Option<String>,
    /// Accepted as in Fetchez. No result depends on how the work is divided.
    #[schemars(extend("x-role" = "redundant"))]
    pub chunk_size: Option<Spelling>,
    /// Accepted as in Fetchez. Each hook reads the cells that it needs around a block.
    #[schemars(extend("x-role" = "redundant"))]
    pub buffer: Option<Spelling>,
}

impl EntryHook for RasterStreamArgs {
    const NAMES: &'static [&'static str] = &["raster_stream", "raster-stream"];
    const STAGES: &'static [HookStage] = ANY_STAGE;
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    fn check(&self, _: &impl Host) -> Result<()> {
        match self.stream_type.as_deref() {
            None | Some("raster" | "raster-stream") => Ok(()),
            Some(other) => fail!(InvalidArgument, "`stream_type` is `{other}`, but can only be `raster`"),
        }
    }

    async fn apply<H: Host>(&self, _: &Context<'_, H>, _: &mut Vec<Item>) -> Result<()> {
        Ok(())
    }
}
