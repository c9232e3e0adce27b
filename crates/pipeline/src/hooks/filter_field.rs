//! The `filter_field` hook.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Result, unknown_name};

use super::{
    Chain, Files, Hook, Map, Plan, Planned,
    filtering::{FilterOptions, range},
    range_z::RangeZ,
};
use crate::work::{Test, Verdict};

/// Keeps the points whose value in a column is from one number to another, both included. A source that lacks the column passes whole.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FilterFieldArgs {
    /// The column. Default: `confidence`.
    field: Option<String>,
    /// The least value.
    min_val: Option<f64>,
    /// The greatest value.
    max_val: Option<f64>,
    #[serde(flatten)]
    filter: FilterOptions,
}

struct FilterField(String, [f64; 2], Verdict);

impl Hook for FilterFieldArgs {
    const NAMES: &'static [&'static str] = &["filter_field", "filter-field"];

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
    fn plan<'a>(&'a self, plan: &'a mut Plan<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let Self(field, range, verdict) = self;
            if field == "u" {
                plan.share_height_unit_with_hook();
            }
            if !plan.flows.iter().any(|flow| flow.has(field) || flow.constant(field).is_some()) {
                return Err(unknown_name("column", field, plan.flows[0].column_names()));
            }
            for flow in &mut plan.flows {
                let test = match flow.constant(field) {
                    Some(value) => Test::always((range[0]..=range[1]).contains(&value)),
                    None if flow.has(field) => {
                        Test::Field(field.clone(), flow.rounding(field).widened(*range))
                    }
                    None => {
                        plan.notes.warn(
                            flow.name(),
                            &format!("it has no `{field}` to filter by, so all of its points are kept"),
                        );
                        continue;
                    }
                };
                flow.filter(test, verdict);
            }
            Ok(())
        })
    }
}
