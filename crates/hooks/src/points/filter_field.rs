//! The `filter_field` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, unknown_name};
use swathe_engine::{
    files::Files,
    planner::{Map, Planned, Planner},
    portable::WorkerType,
    steps::{Always, InRange, Verdict},
};

use super::{
    filtering::{FilterOptions, range},
    range_z::RangeZ,
};
use crate::chain::{Chain, Hook};

/// Keeps the points whose value in a column is from one number to another, both included. A source that lacks the column passes whole.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FilterFieldArgs {
    /// The column. Default: `confidence`.
    pub field: Option<String>,
    /// The least value.
    pub min_val: Option<f64>,
    /// The greatest value.
    pub max_val: Option<f64>,
    #[serde(flatten)]
    pub filter: FilterOptions,
}

struct FilterField(String, [f64; 2], Verdict);

impl Hook for FilterFieldArgs {
    const NAMES: &'static [&'static str] = &["filter_field", "filter-field"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let (range, verdict) =
            (range(["min_val", "max_val"], [self.min_val, self.max_val])?, self.filter.verdict()?);
        match self.field.as_deref().unwrap_or("confidence") {
            "z" => chain.push::<Self>(RangeZ(range, verdict)),
            field => chain.push::<Self>(FilterField(field.to_owned(), range, verdict)),
        }
    }
}

impl Map for FilterField {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let Self(field, range, verdict) = self;
            if field == "u" {
                planner.share_height_unit_with_hook();
            }
            if !planner
                .pipelines
                .iter()
                .any(|pipeline| pipeline.has(field) || pipeline.constant(field).is_some())
            {
                return Err(unknown_name("column", field, planner.pipelines[0].column_names()));
            }
            for pipeline in &mut planner.pipelines {
                match pipeline.constant(field) {
                    Some(value) => pipeline.filter(Always((range[0]..=range[1]).contains(&value)), verdict),
                    None if pipeline.has(field) => {
                        let range = pipeline.rounding(field).widened(*range);
                        pipeline.filter(InRange { column: field.clone(), range }, verdict);
                    }
                    None => {
                        planner.notes.warn(
                            pipeline.name(),
                            &format!("there is no `{field}` to filter by, so all points are kept"),
                        );
                    }
                }
            }
            Ok(())
        })
    }
}
