//! What a list of stream hooks asks the planner for: maps of points in the user's order, then one end.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use swathe_core::{Arguments, Result, fail};
use swathe_engine::planner::Map;
use swathe_job::{
    job::HookCall,
    options::RunOptions,
    target::{PRINTED, Target},
};
use swathe_products::{gridding::Gridding, write::Writing};

/// A hook is its options struct, whose doc comments are its reference.
pub trait Hook: DeserializeOwned + JsonSchema {
    /// The name, then its aliases.
    const NAMES: &'static [&'static str];

    /// Checks its arguments before any file is opened, and adds itself to the chain.
    fn plan(self, chain: &mut Chain) -> Result<()>;
}

/// What the hooks of a job ask for.
#[derive(Default)]
pub struct Chain {
    /// Reader arguments for every input.
    pub reader_args: Arguments,
    /// Each with the name of its hook.
    pub maps: Vec<(&'static str, Box<dyn Map>)>,
    /// The calls that gave the maps.
    pub map_calls: Vec<HookCall>,
    pub end: End,
}

/// What takes the points that leave the last map.
#[derive(Default)]
#[allow(clippy::large_enum_variant, reason = "a pass has only one")]
pub enum End {
    #[default]
    Caller,
    Grid(Gridding),
    Write(Writing),
}

impl End {
    /// The file that it writes.
    pub fn target(&mut self) -> Option<&mut Target> {
        match self {
            Self::Caller => None,
            Self::Grid(gridding) => gridding.output.as_mut(),
            Self::Write(writing) => Some(&mut writing.target),
        }
    }

    /// Moves that file into the run's output folder.
    pub fn place(&mut self, options: &RunOptions) -> Option<Target> {
        let target = self.target().filter(|target| target.name != PRINTED)?;
        *target = target.placed(options);
        Some(target.clone())
    }
}

impl Chain {
    /// Fails unless the next hook would be given points.
    pub fn check_points(&self) -> Result<()> {
        match self.end {
            End::Caller | End::Write(_) => Ok(()),
            End::Grid(_) => {
                fail!(InvalidArgument, "it takes points, but the hook before it has turned them into cells")
            }
        }
    }

    pub fn push<H: Hook>(&mut self, map: impl Map + 'static) -> Result<()> {
        self.check_points()?;
        self.maps.push((H::NAMES[0], Box::new(map)));
        Ok(())
    }
}
