//! The hooks, and what a chain of them asks the planner for.

mod grid;
mod multi_stack;
mod points2pixels;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use swathe_core::{Increment, Result, fail, unknown_name};
use swathe_raster::Statistic;

pub use self::multi_stack::Strategy;
use crate::{
    Arguments, HookCall,
    classes::{ClassFilter, Classes},
    options::{self, Spelling},
};

pub const HOOKS: [Registration; 3] = [
    Registration::of::<grid::GridArgs>(),
    Registration::of::<points2pixels::PointsToPixelsArgs>(),
    Registration::of::<multi_stack::MultiStackArgs>(),
];

/// A hook is its options struct, whose doc comments are its reference.
trait Hook: DeserializeOwned + JsonSchema {
    /// The name, then its aliases.
    const NAMES: &'static [&'static str];

    /// Adds itself to what the hooks before it asked for.
    fn plan(self, before: Option<Gridding>) -> Result<Gridding>;
}

pub struct Registration {
    names: &'static [&'static str],
    schema: fn(&mut SchemaGenerator) -> Schema,
    plan: fn(&Arguments, Option<Gridding>) -> Result<Gridding>,
}

impl Registration {
    const fn of<H: Hook>() -> Self {
        Self {
            names: H::NAMES,
            schema: SchemaGenerator::subschema_for::<H>,
            plan: |arguments, before| options::parse::<H>("argument", arguments)?.plan(before),
        }
    }

    pub fn describe(&self, generator: &mut SchemaGenerator) -> Value {
        json!({ "names": self.names, "arguments": (self.schema)(generator) })
    }
}

/// A fold of points into cells, which runs inside the workers.
pub struct Gridding {
    pub increments: [Increment; 2],
    pub statistic: Statistic,
    pub strategy: Strategy,
    pub common: GridOptions,
    /// The filter if neither the hook nor the reader names classes.
    pub default_filter: ClassFilter,
    pub dropped_classes: Vec<u8>,
    pub output: Option<RasterOutput>,
}

pub struct RasterOutput {
    pub name: String,
    pub overwrite: bool,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GridOptions {
    /// The classes to use, or `all` for every point, withheld or not.
    pub classes: Classes,
    /// Whether to use points that are flagged as withheld. Default: only with `classes=all`.
    pub withheld: Option<bool>,
    /// The grid's CRS. Default: EPSG:4326 for an angular increment on projected data, else the first source's.
    pub crs: Option<Spelling>,
    /// Grids sources whose vertical datums differ, without shifting their heights.
    pub allow_mixed_datums: bool,
}

impl Gridding {
    /// The filter for a source whose reader was given `reader_classes`.
    pub fn filter(&self, reader_classes: &Classes) -> ClassFilter {
        let choices = [reader_classes, &self.common.classes];
        let mut filter = self.default_filter.clone();
        if choices != [&Classes::Unstated; 2] {
            filter = choices.iter().fold(ClassFilter::everything(), |filter, classes| filter.within(classes));
            filter.keep_withheld = !choices.iter().any(|classes| matches!(classes, Classes::Only(_)));
        }
        filter.keep_withheld = self.common.withheld.unwrap_or(filter.keep_withheld);
        filter.without(&self.dropped_classes)
    }
}

/// Checks a chain of hooks. `None` means that the points pass through as they are.
pub fn plan(calls: &[HookCall]) -> Result<Option<Gridding>> {
    let mut gridding = None;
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
            (hook.plan)(&arguments, gridding)
        });
        gridding = Some(planned.map_err(|error| error.within(hook.names[0]))?);
    }
    Ok(gridding)
}

fn takes_points(before: Option<&Gridding>) -> Result<()> {
    if before.is_some() {
        fail!(InvalidArgument, "it takes points, but the hook before it has turned them into cells");
    }
    Ok(())
}
