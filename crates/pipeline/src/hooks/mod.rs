//! The hooks, and what a chain of them asks the planner for: maps of points in the user's order, then one end.

mod block_thin;
mod decimate;
mod drop_class;
mod filtering;
mod grid;
mod gridding;
mod keep_class;
mod las_write;
mod multi_stack;
mod parquet_write;
mod points2pixels;
mod range_z;
mod spatial_crop;
mod stream_reproject;
mod vector_crop;
mod write;
mod xyz_write;

use futures::future::LocalBoxFuture;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use swathe_core::{Result, fail, unknown_name};

pub use self::{
    gridding::{GridOptions, Gridding},
    multi_stack::Strategy,
};
use crate::{
    Arguments, HookCall, options,
    planner::{Files, Plan},
    write::Writing,
};

pub const HOOKS: &[Registration] = &[
    Registration::of::<stream_reproject::StreamReprojectArgs>(),
    Registration::of::<spatial_crop::SpatialCropArgs>(),
    Registration::of::<vector_crop::VectorCropArgs>(),
    Registration::of::<range_z::RangeZArgs>(),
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
    pub end: End,
}

/// What takes the points that leave the last map.
#[derive(Default)]
pub enum End {
    #[default]
    Caller,
    Grid(Gridding),
    Write(Writing),
}

pub struct Registration {
    names: &'static [&'static str],
    schema: fn(&mut SchemaGenerator) -> Schema,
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

    pub fn describe(&self, generator: &mut SchemaGenerator) -> Value {
        json!({ "names": self.names, "arguments": (self.schema)(generator) })
    }
}

impl Chain {
    pub fn new(calls: &[HookCall]) -> Result<Self> {
        let mut chain = Self::default();
        for call in calls {
            let (name, inline) = call.name.split_once(':').unwrap_or((&call.name, ""));
            let Some(hook) = HOOKS.iter().find(|hook| hook.names.contains(&name.trim())) else {
                return Err(unknown_name("hook", name, HOOKS.iter().map(|hook| hook.names[0])));
            };
            let planned = options::parse_arguments(inline).and_then(|mut arguments| {
                match &call.args {
                    Value::Object(given) => arguments.extend(given.clone()),
                    Value::Null => {}
                    other => fail!(InvalidArgument, "its arguments must be names and values, not {other}"),
                }
                (hook.plan)(&arguments, &mut chain)
            });
            planned.map_err(|error| error.within(hook.names[0]))?;
        }
        Ok(chain)
    }

    /// Fails unless the next hook would be given points.
    fn check_points(&self) -> Result<()> {
        match self.end {
            End::Caller => Ok(()),
            End::Grid(_) => {
                fail!(InvalidArgument, "it takes points, but the hook before it has turned them into cells")
            }
            End::Write(_) => fail!(InvalidArgument, "it follows a writer, which must be the last hook"),
        }
    }

    fn push<H: Hook>(&mut self, map: impl Map + 'static) -> Result<()> {
        self.check_points()?;
        self.maps.push((H::NAMES[0], Box::new(map)));
        Ok(())
    }
}
