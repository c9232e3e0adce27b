//! The hooks, and what a chain of stream hooks asks the planner for: maps of points in the user's order, then one end.

mod block_thin;
mod call;
mod collection;
mod custom;
mod decimate;
mod dem;
mod drop_class;
mod entry;
mod file;
mod filter_field;
mod filtering;
mod grid;
mod gridding;
mod keep_class;
mod las_write;
mod manifest;
mod multi_stack;
mod parquet_write;
mod points2pixels;
mod range_z;
mod spatial_crop;
mod stream_init;
mod stream_reproject;
mod vector_crop;
mod write;
mod xyz_write;

use futures::future::LocalBoxFuture;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
pub use swathe_core::HookStage;
use swathe_core::{Result, fail};

pub use self::{
    call::{Call, canonical, is_hook, names},
    collection::ZonalArgs,
    custom::{Custom, Handover},
    dem::GRIDDERS,
    gridding::{GridOptions, Gridding},
    multi_stack::Strategy,
};
use crate::{
    Arguments, HookCall,
    options::{self, RunOptions},
    planner::{Files, Plan},
    write::{PRINTED, Target, Writing},
};

pub const HOOKS: &[Registration] = &[
    Registration::of::<stream_init::StreamInitArgs>(),
    Registration::of::<stream_reproject::StreamReprojectArgs>(),
    Registration::of::<spatial_crop::SpatialCropArgs>(),
    Registration::of::<vector_crop::VectorCropArgs>(),
    Registration::of::<range_z::RangeZArgs>(),
    Registration::of::<filter_field::FilterFieldArgs>(),
    Registration::of::<keep_class::KeepClassArgs>(),
    Registration::of::<drop_class::DropClassArgs>(),
    Registration::of::<block_thin::BlockThinArgs>(),
    Registration::of::<decimate::DecimateArgs>(),
    Registration::of::<grid::GridArgs>(),
    Registration::of::<points2pixels::PointsToPixelsArgs>(),
    Registration::of::<multi_stack::MultiStackArgs>(),
    Registration::of::<write::WriteArgs>(),
    Registration::of::<las_write::LasWriteArgs>(),
    Registration::of::<xyz_write::XyzWriteArgs>(),
    Registration::of::<parquet_write::ParquetWriteArgs>(),
];

/// A hook is its options struct, whose doc comments are its reference.
trait Hook: DeserializeOwned + JsonSchema {
    /// The name, then its aliases.
    const NAMES: &'static [&'static str];

    /// Checks its arguments before any file is opened, and adds itself to the chain.
    fn plan(self, chain: &mut Chain) -> Result<()>;
}

/// A hook from points to points, with its arguments checked.
pub trait Map {
    /// Adds its steps to the flow of each source, once they are open.
    fn plan<'a>(&'a self, plan: &'a mut Plan<'_>, files: &'a dyn Files) -> Planned<'a>;
}

type Planned<'a> = LocalBoxFuture<'a, Result<()>>;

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

pub struct Registration {
    pub names: &'static [&'static str],
    pub schema: fn(&mut SchemaGenerator) -> Schema,
    plan: fn(&Arguments, &mut Chain) -> Result<()>,
}

impl Registration {
    const fn of<H: Hook>() -> Self {
        Self {
            names: H::NAMES,
            schema: SchemaGenerator::subschema_for::<H>,
            plan: |arguments, chain| options::parse::<H>("argument", arguments)?.plan(chain),
        }
    }
}

type Described = (&'static [&'static str], fn(&mut SchemaGenerator) -> Schema, &'static [HookStage]);

/// Each built-in hook's names, arguments and stages, in the order of the stages.
pub fn built_in() -> Vec<Described> {
    let stream = HOOKS.iter().map(|hook| (hook.names, hook.schema, &[HookStage::Stream][..]));
    let mut all: Vec<_> =
        entry::ENTRY_HOOKS.iter().map(|hook| (hook.names, hook.schema, hook.stages)).chain(stream).collect();
    all.sort_by_key(|(.., stages)| stages[0]);
    all
}

/// The same, for the reference.
pub fn describe(generator: &mut SchemaGenerator) -> Vec<Value> {
    built_in().into_iter().map(|(names, schema, stages)| json!({ "names": names, "stages": stages, "arguments": schema(generator) })).collect()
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
    pub fn new(calls: &[HookCall]) -> Result<Self> {
        let mut chain = Self::default();
        calls.iter().try_for_each(|call| chain.add(call))?;
        Ok(chain)
    }

    /// `call` is one that [`Call::for_stream`] gave.
    pub fn add(&mut self, call: &HookCall) -> Result<()> {
        let (Some(hook), Some(arguments)) =
            (HOOKS.iter().find(|hook| hook.names[0] == call.name), call.args.as_object())
        else {
            self.check_points().map_err(|error| error.within(&call.name))?;
            self.maps.push(("custom hook", Box::new(custom::CustomMap(call.clone()))));
            self.map_calls.push(call.clone());
            return Ok(());
        };
        (hook.plan)(arguments, self).map_err(|error| error.within(&call.name))?;
        self.map_calls.resize(self.maps.len(), call.clone());
        Ok(())
    }

    /// Fails unless the next hook would be given points.
    fn check_points(&self) -> Result<()> {
        match self.end {
            End::Caller | End::Write(_) => Ok(()),
            End::Grid(_) => {
                fail!(InvalidArgument, "it takes points, but the hook before it has turned them into cells")
            }
        }
    }

    fn push<H: Hook>(&mut self, map: impl Map + 'static) -> Result<()> {
        self.check_points()?;
        self.maps.push((H::NAMES[0], Box::new(map)));
        Ok(())
    }
}
