//! Where a grid's filter by class goes among a source's steps.

use swathe_engine::{
    pipeline::Pipeline,
    step::{Change, Effects},
    steps::ClassFilter,
};
use swathe_job::options::Classes;
use swathe_sources::region::Area;

use crate::{grid_definition::GridDefinition, gridding::Gridding};

/// A source's class filter, in the parts that run at different stages. Where possible the grid's
/// extent is measured before classes are chosen, so that a terrain model and a surface model of one
/// survey align.
pub struct Filters {
    pub ahead_of_maps: ClassFilter,
    after_maps: ClassFilter,
    /// The part that runs after the points' extent is measured.
    last: ClassFilter,
}

impl Filters {
    pub fn new(pipeline: &Pipeline, gridding: &Gridding, region: Option<&Area>) -> Self {
        let of_reader = &pipeline.source.settings.args.classes;
        if pipeline.last_tile_step().is_some() {
            let (after_maps, last) = after_tiles(pipeline, gridding).split_off_noise();
            return Self { ahead_of_maps: ClassFilter::everything().within(of_reader), after_maps, last };
        }
        let filter = gridding.filter(of_reader);
        let unwanted_flag = |effects: Effects| match effects.change_of("classification") {
            Some(Change::Flagged(class)) if !filter.keeps(class) => Some(class),
            _ => None,
        };
        let unwanted: Vec<u8> = pipeline.effects().filter_map(unwanted_flag).collect();
        // A custom hook may have given the points any class.
        let again = if pipeline.has_custom_hook() { filter.clone() } else { ClassFilter::everything() };
        let (ahead_of_maps, last) = match region.is_none() && pipeline.can_select_last() {
            true => filter.split_off_noise(),
            false => (filter, ClassFilter::everything()),
        };
        Self { ahead_of_maps, after_maps: again.without(&unwanted), last }
    }

    /// Adds the steps that follow the maps. Returns the number of steps after which the points are
    /// on the grid.
    pub fn place(self, pipeline: &mut Pipeline, definition: &GridDefinition) -> usize {
        pipeline.select(self.after_maps);
        definition.place(pipeline);
        let placed = pipeline.steps.len();
        pipeline.select(self.last);
        placed
    }
}

/// The grid's filter for points that have been through operations on tiles. Those need every class
/// and may relabel points, so the filter runs after them.
pub fn after_tiles(pipeline: &Pipeline, gridding: &Gridding) -> ClassFilter {
    match &pipeline.source.settings.args.classes {
        Classes::Only(_) => gridding.filter(&Classes::Unstated),
        all_or_unstated => gridding.filter(all_or_unstated),
    }
}
