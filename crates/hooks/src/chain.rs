//! What a list of stream hooks asks of the planner: maps of points in the user's order, and then
//! one product.

use std::any::Any;

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use swathe_core::{Arguments, Result, deferred_in_unit, fail};
use swathe_engine::{
    planner::{Map, NamedMap},
    portable::WorkerType,
    product::{End, Gives},
};
use swathe_job::{
    job::HookCall,
    options::{self, RunOptions},
    target::{PRINTED, Target},
};

/// A stream hook. It is implemented on the struct of its arguments, whose doc comments become its
/// reference.
pub trait Hook: Default + Serialize + DeserializeOwned + JsonSchema {
    /// The name, then its aliases.
    const NAMES: &'static [&'static str];

    /// The steps, sinks and units that the hook's file defines, for WebAssembly workers to find.
    const WORKER_TYPES: &[WorkerType];

    /// Whether so many jobs use the hook that its code belongs in the main WebAssembly module.
    const IS_COMMON: bool = false;

    /// Checks the arguments before any file is opened, and adds the hook to the chain.
    fn plan(self, chain: &mut Chain) -> Result<()>;
}

/// What the hooks of a job ask for.
#[derive(Default)]
pub struct Chain {
    /// Reader arguments for every input.
    pub reader_args: Arguments,
    pub maps: Vec<NamedMap>,
    /// The calls that gave the maps.
    pub map_calls: Vec<HookCall>,
    /// Whether a map moves the points out of their sources' CRS.
    pub has_reprojected: bool,
    /// Whether a result depends on the points around it, so that a tile needs a halo from the next.
    pub needs_neighbours: bool,
    /// The product that takes the points from the last map. Without one they go to the caller.
    pub end: Option<Box<dyn End>>,
    /// Whether the end reports on the files themselves, so that none is dropped as a copy and no fault ends the run.
    pub checks_files: bool,
    /// Whether one hook's arguments are being checked, apart from the hooks around it.
    pub is_only_checked: bool,
}

impl Chain {
    /// The file that the product writes.
    pub fn target(&mut self) -> Option<&mut Target> {
        self.end.as_mut()?.target()
    }

    /// The records of provenance that the product writes, each after its name as an artifact.
    pub fn records(&self) -> Vec<(String, Target)> {
        let files = self.end.as_ref().map(|end| end.other_files()).unwrap_or_default();
        files.into_iter().filter_map(|file| Some((file.artifact?, file.target))).collect()
    }

    /// Moves the product's file into the run's output folder, and returns it unless it is printed or is a pattern.
    pub fn place_target(&mut self, options: &RunOptions) -> Option<Target> {
        let is_pattern = self.end.as_ref()?.gives() == Gives::TilesOfPoints;
        let target = self.target().filter(|target| target.name != PRINTED)?;
        *target = target.placed(options);
        (!is_pattern).then(|| target.clone())
    }

    pub fn makes_dem(&self) -> bool {
        self.end.as_ref().is_some_and(|end| end.gives() == Gives::Dem)
    }

    /// Removes and returns the product, if it is a `T`.
    pub fn take_end<T: End>(&mut self) -> Option<T> {
        let end: Box<dyn Any> = self.end.take_if(|end| (&**end as &dyn Any).is::<T>())?;
        end.downcast().ok().map(|end| *end)
    }

    /// Sets the chain's product. Fails if an earlier hook has turned the points into cells.
    pub fn end_with(&mut self, end: impl End) -> Result<()> {
        self.check_points()?;
        self.end = Some(Box::new(end));
        Ok(())
    }

    /// Fails unless the next hook would be given points.
    pub fn check_points(&self) -> Result<()> {
        if self.makes_dem() {
            fail!(InvalidArgument, "it takes points, but the hook before it has turned them into cells");
        }
        Ok(())
    }

    pub fn push<H: Hook>(&mut self, map: impl Map + 'static) -> Result<()> {
        self.check_points()?;
        self.maps.push((H::NAMES[0], Box::new(map)));
        Ok(())
    }
}

/// Reads a hook's arguments, and adds it to a chain.
type Plan = fn(&Arguments, &mut Chain) -> Result<()>;

/// A [`Hook`], as the list of hooks holds it.
pub struct Registration {
    pub names: &'static [&'static str],
    pub worker_types: &'static [WorkerType],
    /// It fails until [`load`](crate::registry::load) has been awaited for the hook.
    pub plan: fn() -> Result<Plan>,
}

impl Registration {
    pub const fn of<H: Hook>() -> Self {
        let plan: fn() -> _ = match H::IS_COMMON {
            true => || Ok(plan::<H> as Plan),
            false => || deferred_in_unit(|| Ok(plan::<H> as Plan)),
        };
        Self { names: H::NAMES, worker_types: H::WORKER_TYPES, plan }
    }
}

fn plan<H: Hook>(arguments: &Arguments, chain: &mut Chain) -> Result<()> {
    options::parse::<H>("argument", arguments)?.plan(chain)
}
