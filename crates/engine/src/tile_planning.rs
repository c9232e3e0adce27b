//! Planning operations on tiles: fusing them, and reading a halo around a region.

use std::rc::Rc;

use swathe_core::{Extent, NumberType, Remedy, Result, deferred, fail};
use swathe_crs::{Crs, MapScale};
use swathe_points::{Operation, tile::Units};
use swathe_sources::{region::Area, source::Source};
use swathe_tiling::{PointStage, Scheme, When};

use crate::{
    pipeline::{METRES_PER_DEGREE, Pipeline},
    planner::Planner,
    steps::Clip,
    tiles::{Join, TilePass},
    work::{EarlyPass, PlannedStep},
};

/// A halo is read a little wider than it must be, since points on a region's edge may be rounded either way.
const HALO_SLACK: f64 = 0.05;
/// A region gets the map scale of its survey's middle, unless its own differs by more than this share.
const SCALE_SLACK: f64 = 0.05;

impl Planner<'_> {
    /// The units of the points, for an operation on tiles. It fails unless lengths can be measured in them.
    pub fn tile_units(&mut self) -> Result<Units> {
        self.check_one_crs()?;
        self.share_height_unit_with_hook();
        let first = &self.pipelines[0];
        if let Some(crs) = first.crs().filter(|crs| crs.is_geographic() || crs.is_geocentric()) {
            let kind = if crs.is_geographic() { "in degrees" } else { "geocentric" };
            fail!(
                Crs,
                [Remedy::earlier_hook("stream-reproject", "bring them onto a map").choose("dst_srs=EPSG:n")],
                "it measures distances on a map, but the points of {} are {kind}",
                first.name()
            );
        }
        if first.has_depths {
            fail!(InvalidArgument, "it needs heights, but a hook before it has turned them into depths");
        }
        check_looks_like_lengths(first)?;
        let (crs, vertical) = (first.crs().cloned(), first.z_unit.metres);
        Ok(Units { horizontal: self.ground_metres(crs.as_ref()), vertical })
    }

    /// The metres on the ground in one unit of x in `crs`. On a Mercator map, that depends on where the survey is.
    pub fn ground_metres(&mut self, crs: Option<&Crs>) -> f64 {
        let on_the_map = metres_in_unit(crs, &self.pipelines[0]);
        let Some(crs) = crs.filter(|crs| crs.period().is_some() && !crs.is_geographic()) else {
            return on_the_map;
        };
        let scale = || mercator_scale(crs, self.sources, self.region).unwrap_or(1.0);
        on_the_map / *self.map_scales.entry(crs.to_string()).or_insert_with(scale)
    }

    /// Moves the points to any `crs`, if they are in degrees or in several CRSs.
    pub fn move_if_not_on_one_map(&mut self, crs: Option<&Crs>) {
        let first = &self.pipelines[0];
        let must_move = first.crs().is_some_and(Crs::is_geographic)
            || self.pipelines.iter().any(|other| !other.has_same_crs(first));
        if let Some(crs) = crs.filter(|_| must_move) {
            self.pipelines.iter_mut().for_each(|pipeline| pipeline.reproject(crs));
        }
    }

    /// Adds an operation that gives values for points.
    pub async fn add_tile_operation(&mut self, operation: Operation, when: When) -> Result<()> {
        self.add_tile_operations(vec![operation], when).await
    }

    /// Adds operations of which only the last gives the points columns. Those before it prepare columns for it.
    pub async fn add_tile_operations(&mut self, operations: Vec<Operation>, when: When) -> Result<()> {
        deferred(|| async { self.extend_scheme(operations, when) }).await
    }

    fn extend_scheme(&mut self, operations: Vec<Operation>, when: When) -> Result<()> {
        let units = self.tile_units()?;
        self.notes.used_neighbours = true;
        let mut scheme = Scheme::new(Vec::new(), None, units);
        // The census counts the ground as it is read, so it cannot decide a condition once points have been relabelled.
        let can_fuse = |pass: &Rc<TilePass>| {
            !pass.scheme.changes_heights() && (when == When::Always || !pass.scheme.always_relabels())
        };
        if let Some(earlier) = self.last_tile_pass().filter(can_fuse) {
            scheme = earlier.scheme.clone();
            self.pipelines.iter_mut().for_each(|pipeline| drop(pipeline.steps.pop()));
        }
        let last = operations.len() - 1;
        let stage = |(place, operation)| PointStage { operation, when, is_intermediate: place < last };
        scheme.stages.extend(operations.into_iter().enumerate().map(stage));
        let join = Join::new(&scheme)?;
        let pass = Rc::new(TilePass::new(scheme, self.pipelines[0].crs().cloned()));
        for pipeline in &mut self.pipelines {
            for column in &join.columns {
                let number_type = if column.name == "z" { NumberType::F64 } else { column.number_type };
                match pipeline.columns.iter_mut().find(|(name, _)| *name == column.name) {
                    Some(known) => known.1 = number_type,
                    None => pipeline.columns.push((column.name.clone(), number_type)),
                }
            }
            pipeline.steps.push(PlannedStep::prepared(join.clone(), EarlyPass::Tiles(pass.clone())));
        }
        Ok(())
    }

    /// The pass of the last step, if that is one operation on tiles for every source.
    fn last_tile_pass(&self) -> Option<Rc<TilePass>> {
        let mut passes = self.pipelines.iter().map(|pipeline| pipeline.steps.last()?.tile_pass());
        let first = passes.next()??;
        passes.all(|other| other.is_some_and(|other| Rc::ptr_eq(first, other))).then(|| first.clone())
    }

    /// Removes the last step if it is an operation on tiles for every source, so that a grid can continue its scheme.
    pub fn take_last_scheme(&mut self) -> Option<Scheme> {
        let scheme = self.last_tile_pass()?.scheme.clone();
        self.pipelines.iter_mut().for_each(|pipeline| drop(pipeline.steps.pop()));
        self.early_passes.pop();
        Some(scheme)
    }

    /// Every pass over tiles, once.
    pub fn tile_passes(&self) -> Vec<&Rc<TilePass>> {
        let mut passes: Vec<&Rc<TilePass>> = Vec::new();
        for pass in
            self.pipelines.iter().flat_map(|pipeline| &pipeline.steps).filter_map(PlannedStep::tile_pass)
        {
            if !passes.iter().any(|known| Rc::ptr_eq(known, pass)) {
                passes.push(pass);
            }
        }
        passes
    }

    /// The area outside which no point affects a result: the bounds, widened by the halos.
    pub fn reading_bounds(&self) -> Option<Area> {
        self.with_halos(self.bounds.clone()?)
    }

    /// `area`, widened by the halo of each pass over tiles. `None` if it cannot be converted to a
    /// pass's CRS.
    pub(crate) fn with_halos(&self, area: Area) -> Option<Area> {
        self.tile_passes().into_iter().try_rfold(area, |area, pass| {
            let reach = pass.reach + HALO_SLACK;
            Some(Area {
                extent: area.envelope(pass.crs.as_ref()).ok()?.widened(reach, reach),
                crs: pass.crs.clone(),
            })
        })
    }

    /// Removes the points outside `area` as early as possible. Those in its halo stay until no operation needs them.
    pub(crate) fn clip_around_tiles(&mut self, area: &Area) {
        let with_halos = self.with_halos(area.clone());
        for pipeline in &mut self.pipelines {
            let mut first = Some(area);
            if let Some((place, pass)) = pipeline.last_tile_step() {
                let clip = Clip(pipeline.in_crs(pass.crs.clone()).placement_in(area));
                pipeline.steps.insert(place + 1, PlannedStep::plain(clip));
                first = with_halos.as_ref();
            }
            if let Some(area) = first {
                pipeline.push_first(Clip(Pipeline::new(pipeline.source).placement_in(area)));
            }
        }
    }
}

/// Fails if nothing gives the unit of x and y, and they look like degrees. A survey under one unit wide is taken for
/// lengths only if it is near the origin, as the scan of a small object is.
pub fn check_looks_like_lengths(first: &Pipeline) -> Result<()> {
    let has_unit = first.crs().is_some() || first.source.declared.horizontal_unit.is_some();
    let looks_like_degrees = |all: &Extent| {
        let width = (all.east - all.west).max(all.north - all.south);
        all.fits_degrees() && width > 0.0 && width < 1.0 && !all.widened(2.0, 2.0).contains(0.0, 0.0)
    };
    if !has_unit && first.source.likely_extent().is_some_and(|all| looks_like_degrees(&all)) {
        fail!(
            Crs,
            [Remedy::source_crs()],
            "it measures distances, but {} has no CRS, and its x and y look like degrees",
            first.name()
        );
    }
    Ok(())
}

/// How much longer things are on a Mercator map than on the ground, at the middle of all the sources.
fn mercator_scale(crs: &Crs, sources: &[Source], region: Option<&Area>) -> Option<f64> {
    let map_scale = MapScale::of(crs)?;
    let on_the_map = |area: &Area| area.envelope(Some(crs)).ok();
    let of_source =
        |source: &Source| on_the_map(&Area { extent: source.likely_extent()?, crs: source.crs().cloned() });
    let survey = sources.iter().filter_map(of_source).reduce(|all, own| all.union(&own));
    let [survey, region] =
        [survey, region.and_then(on_the_map)].map(|extent| Some(map_scale.at(extent?.centre())?[0]));
    let is_like_region = |scale: &f64| region.is_none_or(|own| (own / scale - 1.0).abs() <= SCALE_SLACK);
    // Rounded, so that neither the runtime nor a header's last digits change a result.
    Some((survey.filter(is_like_region).or(region)? * 50.0).round() / 50.0)
}

/// The metres in one unit of x on the map of `crs`. With no CRS, that is the unit that `first` has.
pub fn metres_in_unit(crs: Option<&Crs>, first: &Pipeline) -> f64 {
    match crs {
        Some(crs) if crs.is_geographic() => METRES_PER_DEGREE,
        Some(crs) => crs.linear_unit().map_or(1.0, |unit| unit.metres),
        None => first.source.xy_unit().metres,
    }
}
