//! Choosing the size of a grid's cells from the density of the points.

use swathe_core::{Host, Result};
use swathe_engine::{pipeline::Pipeline, planner::Planner, steps::Clip, tiles::SortPoints};
use swathe_job::observer::Observer;
use swathe_points::tile::Sorter;

use crate::grid_definition::GridDefinition;

/// An automatic cell size is the smallest round size that holds about this many points.
const POINTS_PER_CELL: f64 = 3.5;
/// The round cell sizes, in the grid's unit. Larger ones are the last three times a power of ten.
const ROUND_SIZES: [f64; 7] = [0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 5.0];

/// The density of all the points in the region before any filter, so that every grid of one survey
/// gets the same cells.
pub async fn density<'a, H: Host>(
    host: &'a H,
    planner: &Planner<'a>,
    definition: &GridDefinition,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<f64> {
    let sink = SortPoints::with_sorter(Sorter::for_density());
    let work = |pipeline: &Pipeline<'a>| {
        let mut plain = Pipeline::new(pipeline.source);
        planner.region.iter().for_each(|region| plain.push(Clip(plain.placement_in(region))));
        definition.place(&mut plain);
        plain.finish(&planner.survey_columns(&plain), sink.clone())
    };
    let own = planner.own_sources();
    let works = planner.pipelines[..own].iter().map(work).collect::<Result<_>>()?;
    let mut sorting = sink.fold(host, planner.budget(host)?);
    planner
        .survey_within(&planner.sources[..own], planner.region, host, works, &mut sorting, observer)
        .await?;
    Ok(sorting.points.survey().density)
}

/// The least round size of a cell that holds a few points. With no points it is 1, and the run fails later.
pub fn round_size(density: f64) -> f64 {
    let larger = (1..12).flat_map(|power| [1, 2, 5].map(|size| (size * 10_u64.pow(power)) as f64));
    ROUND_SIZES.into_iter().chain(larger).find(|size| size * size * density >= POINTS_PER_CELL).unwrap_or(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chosen_cell_is_round_and_holds_a_few_points() {
        assert_eq!([9000.0, 15.0, 4.0, 1.0, 0.02, 1e-5].map(round_size), [0.05, 0.5, 1.0, 2.0, 20.0, 1000.0]);
    }
}
