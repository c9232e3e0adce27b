//! Bringing the heights of sources onto one vertical datum.

mod cells;

use swathe_core::{Remedy, Result, fail};
use swathe_crs::{Heights, VerticalDatum};
use swathe_job::notes::Notes;
use swathe_sources::{
    heights::{NamedDatum, check_directions, common_datum},
    source::Source,
};

pub use self::cells::CellShift;
use crate::{pipeline::Pipeline, planner::Planner};

/// Shifts every source's heights to `wanted`. With none, shifts those on other datums to the first that a source
/// declares, unless they may be mixed.
pub fn share(pipelines: &mut [Pipeline], wanted: Option<&VerticalDatum>, allow_mixed: bool) -> Result<()> {
    match wanted {
        Some(wanted) => pipelines.iter_mut().try_for_each(|pipeline| shift_to(pipeline, wanted)),
        None if allow_mixed => Ok(()),
        None => {
            follow(pipelines, None);
            Ok(())
        }
    }
}

/// Shifts the heights to a datum that the user has named.
pub fn shift_to(pipeline: &mut Pipeline, wanted: &VerticalDatum) -> Result<()> {
    let wanted = wanted.clone().as_depth(false);
    if !std::mem::take(&mut pipeline.is_on_any_datum) && !pipeline.is_above_ground {
        match &pipeline.datum {
            Some(own) if own.same_as(&wanted) => return Ok(()),
            Some(_) => pipeline.shift_heights(&wanted, None),
            None => fail!(
                Crs,
                [Remedy::reader("vert_srs", "state its datum").choose("EPSG:n").for_file(pipeline.name())],
                "the CRS asks for heights on {wanted}, but {} has no declared datum",
                pipeline.name()
            ),
        }
    }
    pipeline.datum = Some(wanted);
    Ok(())
}

/// Shifts heights to the datum of `model`, which has a name for messages, or else to the first specific one.
fn follow(pipelines: &mut [Pipeline], model: Option<(VerticalDatum, String)>) {
    let declared = pipelines.iter().filter_map(|own| Some((own.datum.clone()?, own.name().to_owned())));
    let Some((to, model)) = model.into_iter().chain(declared).min_by_key(|(datum, _)| datum.is_generic())
    else {
        return;
    };
    for pipeline in pipelines {
        let differs = |own: &VerticalDatum| !(own.same_as(&to) || own.includes(&to) || to.includes(own));
        if pipeline.datum.as_ref().is_some_and(differs)
            && pipeline.crs().is_some()
            && !pipeline.is_above_ground
            && !pipeline.source.settings.args.allow_mixed_datums
        {
            pipeline.shift_heights(&to, Some(&model));
        }
    }
}

/// The datum of each source's heights after its steps so far, but for those that `vert_grid` puts on any.
pub fn named_datums<'a>(pipelines: &[Pipeline<'a>]) -> Vec<NamedDatum<'a>> {
    let fixed = pipelines.iter().filter(|pipeline| !pipeline.is_on_any_datum);
    fixed
        .map(|pipeline| NamedDatum { datum: pipeline.datum.clone(), ..NamedDatum::of(pipeline.source) })
        .collect()
}

/// The first source's unit, and the datum if every source is on the same after its steps so far.
pub fn common_heights(
    sources: &[Source],
    pipelines: &[Pipeline],
    allow_mixed: bool,
    notes: &mut Notes,
) -> Result<Heights> {
    check_directions(sources)?;
    let datum = common_datum(&named_datums(pipelines), allow_mixed, notes)?;
    Ok(Heights { unit: pipelines.first().map(|first| first.z_unit.clone()), datum })
}

impl Planner<'_> {
    /// Shifts the heights that are on other datums to the first source's, unless the run allows them to be mixed.
    pub fn share_datum(&mut self) {
        if !self.mixes_datums {
            follow(&mut self.pipelines, self.held_datum.clone());
        }
    }
}
