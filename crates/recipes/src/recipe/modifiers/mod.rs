//! Modifiers change a recipe once its bundles and presets are expanded.

mod buffer_and_cut;
mod ensure_hook;
mod ensure_spatial_claim;
mod exclude_module;
mod inject_args;
mod region_buffer;

use serde_json::Value;
use swathe_core::{Extent, Region, Result, fail};
use swathe_job::options::parse;

use self::buffer_and_cut::{BufferAndCut, Margins};
pub use self::region_buffer::RegionBuffer;
use super::{members::Member, unsupported::unknown};

/// What a modifier may change.
pub struct Expanded {
    pub modules: Vec<Member>,
    pub hooks: Vec<Member>,
    /// Each widens every box of the region, in turn.
    pub buffers: Vec<Buffer>,
}

pub enum Buffer {
    Kept(RegionBuffer),
    /// A margin that is cut off the DEM again.
    Cut(Margins),
}

impl Buffer {
    /// Fails if it cannot widen these boxes.
    pub fn check(&self, boxes: &[Region]) -> Result<()> {
        match self {
            Self::Kept(_) if boxes.is_empty() => {
                fail!(InvalidArgument, "`region-buffer` has no region to widen")
            }
            Self::Kept(_) => Ok(()),
            Self::Cut(margins) => boxes.iter().try_for_each(|region| margins.check(region.extent)),
        }
    }

    /// The box that is worked on.
    pub fn around(&self, extent: Extent) -> Extent {
        match self {
            Self::Kept(buffer) => buffer.around(extent),
            Self::Cut(margins) => margins.around(extent),
        }
    }

    /// The box that the DEM is left with.
    pub fn delivered(&self, extent: Extent) -> Extent {
        match self {
            Self::Kept(buffer) => buffer.around(extent),
            Self::Cut(margins) => margins.kept(extent),
        }
    }
}

const NAMES: [&str; 6] = [
    "buffer-and-cut",
    "ensure-hook",
    "ensure-spatial-claim",
    "exclude-module",
    "inject-args",
    "region-buffer",
];

impl Expanded {
    /// Applies one item of a recipe's `modifiers`.
    pub fn modify(&mut self, modifier: &Value) -> Result<()> {
        let mut modifier = Member::parse("modifier", modifier, &["name"], &[])?;
        modifier.split_name()?;
        let Member { name, args, .. } = &modifier;
        let applied = match name.replace('_', "-").as_str() {
            "buffer-and-cut" => parse("argument", args)
                .and_then(|own: BufferAndCut| own.apply(&mut self.hooks))
                .map(|margins| self.buffers.push(Buffer::Cut(margins))),
            "ensure-hook" => parse("argument", args).and_then(|own: ensure_hook::EnsureHook| own.apply(self)),
            "ensure-spatial-claim" => {
                parse("argument", args).map(|own: ensure_spatial_claim::EnsureSpatialClaim| own.apply(self))
            }
            "exclude-module" => {
                parse("argument", args).and_then(|own: exclude_module::ExcludeModule| own.apply(self))
            }
            "inject-args" => inject_args::apply(args.clone(), self),
            "region-buffer" => parse("argument", args)
                .and_then(RegionBuffer::checked)
                .map(|own| self.buffers.push(Buffer::Kept(own))),
            _ => return Err(unknown("modifier", name, NAMES)),
        };
        applied.map_err(|error| error.within(name))
    }
}
