//! Taking every source through a job's hooks, to find the steps that its points need.

use std::{any::Any, collections::BTreeMap, iter::repeat_n, ops::Range, sync::Arc};

use futures::future::LocalBoxFuture;
use swathe_core::{Extent, Remedy, Result, fail};
use swathe_crs::{Crs, Unit, VerticalDatum};
use swathe_job::{
    job::HookCall,
    notes::Notes,
    options::{Classes, RunOptions},
};
use swathe_sources::{
    heights::note_directions,
    region::Area,
    source::{Source, check_all_or_none_have_a_crs, is_same_crs},
};
use swathe_tiling::Statistics;

use crate::{
    files::Files,
    pipeline::Pipeline,
    placement::check_latitudes,
    polygons::Polygons,
    run::{Neighbours, Run},
    steps::{CheckLatitudes, ClassFilter, Clip, DropWeightless, PolygonClip, Verdict, Within},
    work::{EarlyPass, PlannedStep},
};

/// The pipelines of a run's sources, to which hooks add their steps.
pub struct Planner<'a> {
    pub sources: &'a [Source],
    /// The pipeline of each source.
    pub pipelines: Vec<Pipeline<'a>>,
    pub options: &'a RunOptions,
    /// The run's region, as opposed to a hook's crop.
    pub region: Option<&'a Area>,
    /// The smallest area outside which every point is known to be removed.
    pub bounds: Option<Area>,
    pub notes: &'a mut Notes,
    /// Whether any pipeline has a custom hook so far.
    pub has_custom_hook: bool,
    /// Whether points of weight zero are dropped at the end. If so, thinning must not choose them.
    pub drops_weightless: bool,
    /// The unit of heights at the first of the run's hooks whose arguments may be heights.
    pub hooks_unit: Option<Unit>,
    /// Whether the product allows heights on different datums to be mixed, so that none is shifted unasked.
    pub mixes_datums: bool,
    /// The datum of the heights that the sources will join, and the name of the file that holds those.
    pub held_datum: Option<(VerticalDatum, String)>,
    pub purpose: Purpose,
    /// For each step so far that needs an early pass, the sources that the pass is over.
    pub early_passes: Vec<Range<usize>>,
    /// The memory that the results of early passes take.
    pub held_by_results: u64,
    /// The bytes of decompressed records that passes over tiles have kept.
    pub kept_records: u64,
    /// The statistics of each pass over tiles that has run.
    pub tile_statistics: Vec<Statistics>,
    /// The tile statistics of the whole run, for a task that reads only a part of it.
    pub given_statistics: Vec<Statistics>,
    /// The scale that is taken for each Mercator map, by the name of its CRS.
    pub map_scales: BTreeMap<String, f64>,
    /// Whether the ground was needed, and every point had a class that rules it out.
    pub has_no_ground: bool,
    pub neighbours: Option<Neighbours>,
}

/// What is done with the points, which decides how far their coordinates must make sense.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Describe,
    PassOn,
    Grid,
}

impl<'a> Planner<'a> {
    pub fn new(run: &'a mut Run) -> Self {
        let Run { options, sources, region, notes, neighbours } = run;
        Self {
            pipelines: sources.iter().map(Pipeline::new).collect(),
            sources,
            options,
            region: region.as_ref(),
            bounds: None,
            notes,
            has_custom_hook: false,
            drops_weightless: false,
            hooks_unit: None,
            mixes_datums: false,
            held_datum: None,
            purpose: Purpose::PassOn,
            early_passes: Vec::new(),
            held_by_results: 0,
            kept_records: 0,
            tile_statistics: Vec::new(),
            given_statistics: Vec::new(),
            map_scales: BTreeMap::new(),
            has_no_ground: false,
            neighbours: neighbours.clone(),
        }
    }

    /// Applies the readers' `classes` and the run's region, then `maps`.
    pub async fn select_and_map(&mut self, files: &dyn Files, maps: &Maps) -> Result<()> {
        self.check_classes(&Classes::Unstated)?;
        for pipeline in &mut self.pipelines {
            pipeline.select(ClassFilter::everything().within(&pipeline.source.settings.args.classes));
        }
        self.region.into_iter().for_each(|region| self.clip(region));
        self.map(files, maps).await?;
        if let Some(region) = self.region.filter(|_| !self.tile_passes().is_empty()) {
            let is_clip =
                |step: &PlannedStep| step.for_worker().is_some_and(|step| (&**step as &dyn Any).is::<Clip>());
            self.pipelines.iter_mut().for_each(|pipeline| pipeline.steps.retain(|step| !is_clip(step)));
            self.clip_around_tiles(region);
        }
        Ok(())
    }

    /// Checks a choice of classes. A source with no classes keeps all its points, with a warning.
    /// It is an error if no source has classes.
    pub fn check_classes(&mut self, of_hook: &Classes) -> Result<()> {
        self.check_have_classes(of_hook, |pipeline| pipeline.has("classification"))
    }

    /// Checks the classes that a grid or a plot chooses, once the maps are planned. Those may have classified the points.
    pub fn check_classes_after_maps(&mut self, of_hook: &Classes) -> Result<()> {
        self.check_have_classes(of_hook, |pipeline| match pipeline.last_tile_step() {
            Some(_) if matches!(of_hook, Classes::Only(_)) => pipeline.has("classification"),
            _ => pipeline.source.metadata().has("classification"),
        })
    }

    fn check_have_classes(&mut self, of_hook: &Classes, has: impl Fn(&Pipeline) -> bool) -> Result<()> {
        let is_chosen = |pipeline: &&Pipeline| {
            [of_hook, &pipeline.source.settings.args.classes]
                .iter()
                .any(|classes| matches!(classes, Classes::Only(_)))
        };
        let has_classes = self.pipelines.iter().any(&has);
        for pipeline in self.pipelines.iter().filter(is_chosen).filter(|pipeline| !has(pipeline)) {
            if !has_classes {
                fail!(InvalidArgument, "{} has no classes for `classes` to choose from", pipeline.name());
            }
            self.notes.warn(pipeline.name(), "there are no classes to filter by, so all points are kept");
        }
        Ok(())
    }

    /// Lets the sources' own maps add their steps, and then `maps`.
    pub async fn map(&mut self, files: &dyn Files, maps: &Maps) -> Result<()> {
        let (sources, bounds) = (self.sources, self.bounds.clone());
        self.cede_edges();
        note_directions(sources, self.notes);
        match self.region {
            None => self.check_latitudes(),
            // A region drops points beyond the poles without a word, which would hide swapped x and
            // y.
            Some(_) => sources.iter().try_for_each(check_is_not_swapped)?,
        }
        let (mut waiting, mut planned) = (std::mem::take(&mut self.pipelines).into_iter(), Vec::new());
        for group in sources.chunk_by(|a, b| a.settings.shares_maps(&b.settings)) {
            (self.sources, self.pipelines) = (group, waiting.by_ref().take(group.len()).collect());
            self.map_all(files, &(maps.of_source)(&group[0].settings.maps)?, planned.len()).await?;
            planned.append(&mut self.pipelines);
        }
        // The bounds are restored, since a crop of some sources does not bound the others.
        (self.sources, self.pipelines, self.bounds) = (sources, planned, bounds);
        self.hooks_unit = None;
        self.map_all(files, &maps.shared, 0).await
    }

    /// Refuses latitudes beyond the poles. It only warns if the points are merely described, or
    /// passed on in the CRS that their file declared.
    fn check_latitudes(&mut self) {
        for pipeline in
            self.pipelines.iter_mut().filter(|pipeline| pipeline.crs().is_some_and(Crs::is_geographic))
        {
            let source = pipeline.source;
            let is_its_own = !source.format.is_text()
                && is_same_crs(source.crs(), source.metadata().declared.crs.as_ref());
            if self.purpose == Purpose::Grid || self.purpose == Purpose::PassOn && !is_its_own {
                pipeline.push_first(CheckLatitudes { swap: source.reader.swapping() });
            } else if let Some(Err(error)) =
                source.likely_extent().map(|extent| check_latitudes(&extent, None))
            {
                self.notes.warn(source.name(), &error.message);
            }
        }
    }

    /// Plans `maps` on the present pipelines. `first` is the index of the first of those among all
    /// the run's pipelines.
    async fn map_all(
        &mut self,
        files: &dyn Files,
        maps: &[(&str, Box<dyn Map>)],
        first: usize,
    ) -> Result<()> {
        for (name, map) in maps {
            let before = pending_passes(&self.pipelines[0]);
            map.plan(self, files).await.map_err(|error| error.within(name))?;
            let added = pending_passes(&self.pipelines[0]) - before;
            self.early_passes.extend(repeat_n(first..first + self.pipelines.len(), added));
            for pipeline in
                self.pipelines.iter_mut().filter(|pipeline| self.drops_weightless && pipeline.has("w"))
            {
                let last = pipeline.steps.last().and_then(PlannedStep::pending_pass);
                if added > 0 && matches!(last, Some(EarlyPass::Thin(_))) {
                    pipeline.steps.insert(pipeline.steps.len() - 1, PlannedStep::plain(DropWeightless));
                }
            }
        }
        Ok(())
    }

    /// Adds a filter by `area`, and by any polygons within it.
    pub fn crop(&mut self, area: &Area, polygons: Option<Arc<Polygons>>, verdict: &Verdict) -> Result<()> {
        check_all_or_none_have_a_crs(self.sources)?;
        let first = &self.pipelines[0];
        let area = area.beside_crs(first.crs()).map_err(|error| error.in_file(first.name()))?;
        for pipeline in &mut self.pipelines {
            let clip =
                polygons.clone().map(|polygons| PolygonClip { polygons, leeway: pipeline.leeway_in(&area) });
            pipeline.filter(Within { placement: pipeline.placement_in(&area), clip }, verdict);
        }
        if verdict.is_plain() {
            self.bound(area);
        }
        Ok(())
    }

    /// Removes the points outside `area`.
    fn clip(&mut self, area: &Area) {
        self.pipelines.iter_mut().for_each(|pipeline| pipeline.push(Clip(pipeline.placement_in(area))));
        self.bound(area.clone());
    }

    /// Records that a later step removes every point outside `area`. If thinning or a custom hook
    /// would see those points, they are clipped first.
    pub fn clip_ahead(&mut self, area: &Area) {
        if self.needs_every_point() {
            self.clip_around_tiles(area);
        }
        self.narrow_bounds(area.clone());
    }

    /// Records that the latest step removes every point outside `area`.
    fn bound(&mut self, area: Area) {
        // Thinning and custom hooks depend on points that a later step removes, so those must still
        // be read.
        if !self.needs_every_point() {
            self.narrow_bounds(area);
        }
    }

    fn narrow_bounds(&mut self, area: Area) {
        let first = self.sources[0].crs();
        let size = |area: &Area| {
            let extent = area.envelope(first);
            extent.map_or(f64::INFINITY, |extent| (extent.east - extent.west) * (extent.north - extent.south))
        };
        if self.bounds.as_ref().is_none_or(|bounds| size(&area) < size(bounds)) {
            self.bounds = Some(area);
        }
    }

    fn needs_every_point(&self) -> bool {
        let mut passes =
            self.pipelines.iter().flat_map(|pipeline| &pipeline.steps).filter_map(PlannedStep::pending_pass);
        self.has_custom_hook
            || passes.any(|pass| match pass {
                EarlyPass::Thin(_) => true,
                EarlyPass::Tiles(pass) => pass.uses_whole_run,
                // A survey makes its own choice of what to read.
                EarlyPass::Survey(_) => false,
            })
    }

    /// Converts all heights to the unit of the first source's.
    pub fn share_height_unit(&mut self) {
        let unit = self.pipelines[0].z_unit.clone();
        let wants_depths = self.pipelines.iter().all(|pipeline| pipeline.has_depths);
        for pipeline in &mut self.pipelines {
            pipeline.convert_heights(&unit);
            pipeline.give_depths(wants_depths);
        }
    }

    /// Converts all heights to one datum and unit for a hook whose arguments may be heights, and remembers that unit.
    pub fn share_height_unit_with_hook(&mut self) {
        self.share_datum();
        self.share_height_unit();
        self.hooks_unit.get_or_insert_with(|| self.pipelines[0].z_unit.clone());
    }

    /// Fails unless all x and y are in one CRS.
    pub fn check_one_crs(&self) -> Result<()> {
        check_all_or_none_have_a_crs(self.sources)?;
        let first = &self.pipelines[0];
        let other = self.pipelines.iter().find(|other| !other.has_same_crs(first));
        if let Some((other, (ours, theirs))) =
            other.and_then(|other| Some((other, first.crs().zip(other.crs())?)))
        {
            fail!(
                Crs,
                [Remedy::earlier_hook("stream-reproject", "bring them into one CRS").value(format!(
                    "dst_srs={}",
                    ours.epsg().map_or("EPSG:n".into(), |code| format!("EPSG:{code}"))
                ))],
                "{} is in {ours} but {} in {theirs}",
                first.name(),
                other.name()
            );
        }
        Ok(())
    }
}

/// Fails if a source's sampled points are all beyond a pole, and swapping x and y would mend that.
fn check_is_not_swapped(source: &Source) -> Result<()> {
    let is_swapped = |&Extent { west, east, south, north }: &Extent| {
        (south > 90.0 || north < -90.0)
            && west >= -90.0
            && east <= 90.0
            && south.abs().max(north.abs()) <= 360.0
    };
    match source.reader.sampled_extent().filter(is_swapped) {
        Some(extent) if source.crs().is_some_and(Crs::is_geographic) => {
            check_latitudes(&extent, source.reader.swapping().as_ref())
                .map_err(|error| error.in_file(source.name()))
        }
        _ => Ok(()),
    }
}

/// A hook from points to points, with its arguments checked.
pub trait Map {
    /// Adds the hook's steps to each source's pipeline. It is called once the sources are open.
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, files: &'a dyn Files) -> Planned<'a>;
}

/// The maps of a pass over the points.
pub struct Maps {
    /// The maps that apply to every source.
    pub shared: Vec<NamedMap>,
    /// Makes the maps of the hooks that only some sources have.
    pub of_source: fn(&[HookCall]) -> Result<Vec<NamedMap>>,
}

/// A map, with the name of its hook.
pub type NamedMap = (&'static str, Box<dyn Map>);

impl Maps {
    /// No maps, for a pass that takes the points as they are read.
    pub const NONE: Self = Self { shared: Vec::new(), of_source: |_| Ok(Vec::new()) };
}

pub type Planned<'a> = LocalBoxFuture<'a, Result<()>>;

fn pending_passes(pipeline: &Pipeline) -> usize {
    pipeline.steps.iter().filter_map(PlannedStep::pending_pass).count()
}
