//! Modifiers change a recipe once its bundles and presets are expanded.

mod ensure_hook;
mod ensure_spatial_claim;
mod exclude_module;
mod inject_args;
mod region_buffer;

use serde_json::Value;
use swathe_core::Result;
use swathe_job::options::parse;

pub use self::region_buffer::RegionBuffer;
use super::{members::Member, unsupported::unknown};

/// What a modifier may change.
pub struct Expanded {
    pub modules: Vec<Member>,
    pub hooks: Vec<Member>,
    /// Each widens every box of the region, in turn.
    pub buffers: Vec<RegionBuffer>,
}

const NAMES: [&str; 5] =
    ["ensure-hook", "ensure-spatial-claim", "exclude-module", "inject-args", "region-buffer"];

impl Expanded {
    /// Applies one item of a recipe's `modifiers`.
    pub fn modify(&mut self, modifier: &Value) -> Result<()> {
        let mut modifier = Member::parse("modifier", modifier, &["name"], &[])?;
        modifier.split_name()?;
        let Member { name, args, .. } = &modifier;
        let applied = match name.replace('_', "-").as_str() {
            "ensure-hook" => parse("argument", args).and_then(|own: ensure_hook::EnsureHook| own.apply(self)),
            "ensure-spatial-claim" => {
                parse("argument", args).map(|own: ensure_spatial_claim::EnsureSpatialClaim| own.apply(self))
            }
            "exclude-module" => {
                parse("argument", args).and_then(|own: exclude_module::ExcludeModule| own.apply(self))
            }
            "inject-args" => inject_args::apply(args.clone(), self),
            "region-buffer" => {
                parse("argument", args).and_then(RegionBuffer::checked).map(|own| self.buffers.push(own))
            }
            _ => return Err(unknown("modifier", name, NAMES)),
        };
        applied.map_err(|error| error.within(name))
    }
}
