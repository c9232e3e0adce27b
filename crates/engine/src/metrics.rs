//! Planning the columns that metrics of cells and of plots read.

use swathe_core::{NumberType, Result, unknown_name};
use swathe_points::{
    metrics::{HEIGHT_COLUMN, Metric, Sampling},
    tile::Column,
};

use crate::pipeline::Pipeline;

/// How to compute `metrics` of the column `value`, which every source must have. `metres_per_unit` is that of z.
///
/// Cover reads [`HEIGHT_COLUMN`] if the points have it. Otherwise z must already be a height above ground.
pub fn sampling(
    metrics: &[Metric],
    value: &str,
    metres_per_unit: f64,
    pipelines: &[Pipeline],
) -> Result<Sampling> {
    let type_in = |pipeline: &Pipeline| match pipeline.columns.iter().find(|(name, _)| name == value) {
        Some(&(_, number_type)) => Ok(number_type),
        None if pipeline.constant(value).is_some() => Ok(NumberType::F64),
        None => {
            let known = pipeline.column_names().filter(|&name| name != HEIGHT_COLUMN);
            Err(unknown_name("column", value, known).in_file(pipeline.name()))
        }
    };
    let types: Vec<_> = pipelines.iter().map(type_in).collect::<Result<_>>()?;
    let shared = types.into_iter().reduce(|a, b| if a == b { a } else { NumberType::F64 });
    let has_heights = pipelines.iter().all(|pipeline| pipeline.has(HEIGHT_COLUMN));
    Ok(Sampling {
        metrics: metrics.to_vec(),
        value: Column::new(value, shared.unwrap_or(NumberType::F64)),
        heights: if has_heights { HEIGHT_COLUMN } else { "z" }.to_owned(),
        metres_per_unit,
        is_weighted: false,
    })
}
