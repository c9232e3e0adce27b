//! Taking every source through a job's hooks, and making the passes over them that the plan needs.

use std::{ops::Range, sync::Arc};

use futures::future::LocalBoxFuture;
use swathe_core::{Extent, Host, Remedy, Result, fail, out_of_line};
use swathe_crs::{Crs, Unit};
use swathe_job::{
    job::HookCall,
    notes::Notes,
    observer::Observer,
    options::{Classes, RunOptions},
};
use swathe_sources::{
    heights::note_directions,
    region::Area,
    source::{Source, check_all_or_none_have_a_crs, is_same_crs},
};
use swathe_spill::budget::Budget;

use crate::{
    classes::ClassFilter,
    drive::{Fold, Reading},
    files::Files,
    outcome::Outcome,
    pipeline::Pipeline,
    run::Run,
    thinning::BestPoints,
    work::{Clip, Filter, Polygons, Sink, Step, Test, Thinning, Verdict, Work, check_latitudes},
};

/// What a map hook works on.
pub struct Planner<'a> {
    pub sources: &'a [Source],
    /// One for each source.
    pub pipelines: Vec<Pipeline<'a>>,
    pub options: &'a RunOptions,
    /// The run's own.
    pub region: Option<&'a Area>,
    /// No point outside it matters, so readers may skip those.
    pub bounds: Option<Area>,
    pub notes: &'a mut Notes,
    /// Whether any source's points have come to a custom hook so far.
    pub has_custom_hook: bool,
    /// Whether points of weight zero are dropped in the end, so that thinning must not choose them.
    pub drops_weightless: bool,
    /// The unit of heights at the first of the run's hooks whose arguments may be heights.
    pub hooks_unit: Option<Unit>,
    pub purpose: Purpose,
    /// For each thinning step so far, the sources that it is over.
    thinnings: Vec<Range<usize>>,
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
        let Run { options, sources, region, notes } = run;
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
            purpose: Purpose::PassOn,
            thinnings: Vec::new(),
        }
    }

    /// Applies the readers' `classes` and the run's region, then `maps`.
    pub async fn select_and_map(&mut self, files: &dyn Files, maps: &Maps) -> Result<()> {
        self.check_classes(&Classes::Unstated)?;
        for pipeline in &mut self.pipelines {
            pipeline.select(ClassFilter::everything().within(&pipeline.source.settings.args.classes));
        }
        self.region.into_iter().for_each(|region| self.clip(region));
        self.map(files, maps).await
    }

    /// A source with no classes passes a choice of them whole. If no source has any, the choice is a mistake.
    pub fn check_classes(&mut self, of_hook: &Classes) -> Result<()> {
        let is_chosen = |pipeline: &&Pipeline| {
            [of_hook, &pipeline.source.settings.args.classes]
                .iter()
                .any(|classes| matches!(classes, Classes::Only(_)))
        };
        let has_classes = self.pipelines.iter().any(|pipeline| pipeline.has("classification"));
        for pipeline in
            self.pipelines.iter().filter(is_chosen).filter(|pipeline| !pipeline.has("classification"))
        {
            if !has_classes {
                fail!(InvalidArgument, "{} has no classes for `classes` to choose from", pipeline.name());
            }
            self.notes.warn(pipeline.name(), "it has no classes to filter by, so all of its points are kept");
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
            // A region leaves out what is beyond the poles, which is right only for strays.
            Some(_) => sources.iter().try_for_each(check_is_not_swapped)?,
        }
        let (mut waiting, mut planned) = (std::mem::take(&mut self.pipelines).into_iter(), Vec::new());
        for group in sources.chunk_by(|a, b| a.settings.shares_maps(&b.settings)) {
            (self.sources, self.pipelines) = (group, waiting.by_ref().take(group.len()).collect());
            self.map_all(files, &(maps.of_source)(&group[0].settings.maps)?, planned.len()).await?;
            planned.append(&mut self.pipelines);
        }
        // A crop of some sources says nothing of the others.
        (self.sources, self.pipelines, self.bounds) = (sources, planned, bounds);
        self.hooks_unit = None;
        self.map_all(files, &maps.shared, 0).await
    }

    /// Refuses latitudes beyond the poles, unless the points only leave with the CRS that their own file gave them.
    fn check_latitudes(&mut self) {
        for pipeline in
            self.pipelines.iter_mut().filter(|pipeline| pipeline.crs().is_some_and(Crs::is_geographic))
        {
            let source = pipeline.source;
            let is_its_own = source.format.name() != "text"
                && is_same_crs(source.crs(), source.metadata().declared.crs.as_ref());
            if self.purpose == Purpose::Grid || self.purpose == Purpose::PassOn && !is_its_own {
                pipeline.steps.insert(0, Step::CheckLatitudes(source.reader.swapping()));
            } else if let Some(Err(error)) =
                source.likely_extent().map(|extent| check_latitudes(&extent, None))
            {
                self.notes.warn(source.name(), &error.message);
            }
        }
    }

    /// `first` is the place of the present pipelines among all.
    async fn map_all(
        &mut self,
        files: &dyn Files,
        maps: &[(&str, Box<dyn Map>)],
        first: usize,
    ) -> Result<()> {
        for (name, map) in maps {
            let before = thinning_steps(&self.pipelines[0]).count();
            map.plan(self, files).await.map_err(|error| error.within(name))?;
            if thinning_steps(&self.pipelines[0]).count() > before {
                self.thinnings.push(first..first + self.pipelines.len());
                for pipeline in
                    self.pipelines.iter_mut().filter(|pipeline| self.drops_weightless && pipeline.has("w"))
                {
                    pipeline.steps.insert(pipeline.steps.len() - 1, Step::DropWeightless);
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
            let clip = polygons.clone().map(|polygons| Clip { polygons, leeway: pipeline.leeway_in(&area) });
            pipeline.filter(Test::Within(pipeline.placement_in(&area).into(), clip), verdict);
        }
        if verdict.is_plain() {
            self.bound(area);
        }
        Ok(())
    }

    /// Removes the points outside `area`.
    fn clip(&mut self, area: &Area) {
        self.pipelines
            .iter_mut()
            .for_each(|pipeline| pipeline.steps.push(Step::Clip(pipeline.placement_in(area))));
        self.bound(area.clone());
    }

    /// Tells that a later step removes every point outside `area`, and that thinning and custom hooks are not to see those.
    pub fn clip_ahead(&mut self, area: &Area) {
        if self.needs_every_point() {
            for pipeline in &mut self.pipelines {
                pipeline.steps.insert(0, Step::Clip(Pipeline::new(pipeline.source).placement_in(area)));
            }
        }
        self.narrow_bounds(area.clone());
    }

    /// Tells that the latest step removes every point outside `area`.
    fn bound(&mut self, area: Area) {
        // What thinning or a custom hook gives depends on points that a later step removes.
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
        self.has_custom_hook || self.thins()
    }

    pub fn thins(&self) -> bool {
        !self.thinnings.is_empty()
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

    /// The same, for a hook whose arguments may be heights.
    pub fn share_height_unit_with_hook(&mut self) {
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

    /// The memory that a fold may hold. If a source may be dropped, it has a fold of its own beside the run's.
    pub fn held_by_fold(&self, host: &impl Host) -> Result<u64> {
        let held = Budget::of(host).beside_sources(self.sources.len())?.held();
        Ok(held / (1 + u64::from(self.notes.ignore_failures)))
    }

    /// Makes a pass over the points for each thinning step, to learn which it keeps.
    pub async fn thin<H: Host>(&mut self, host: &H, observer: &mut impl Observer<H::Chunk>) -> Result<()> {
        if self.thins() && self.options.preview.is_some() {
            fail!(InvalidArgument, "a hook that thins has to see every point, so it cannot follow `preview`");
        }
        for scope in self.thinnings.clone() {
            let places: Vec<_> = self.pipelines[scope.clone()]
                .iter()
                .filter_map(|pipeline| thinning_steps(pipeline).next())
                .collect();
            let work = |(source, (pipeline, &(step, thinning))): (usize, (&Pipeline, &(usize, Thinning)))| {
                pipeline.fuse(step, &self.survey_columns(pipeline), Sink::Nominate { thinning, source })
            };
            let works = self.pipelines[scope.clone()]
                .iter()
                .zip(&places)
                .enumerate()
                .map(work)
                .collect::<Result<_>>()?;
            let mut best = BestPoints::new(host, self.held_by_fold(host)?);
            out_of_line(self.survey_of(&self.sources[scope.clone()], host, works, &mut best, observer))
                .await?;
            let chosen = out_of_line(best.finish(places[0].1, places.len())).await?;
            for ((pipeline, (step, _)), chosen) in self.pipelines[scope].iter_mut().zip(places).zip(chosen) {
                if let Step::Filter(Filter { test: Test::Thin { picks, .. }, .. }) = &mut pipeline.steps[step]
                {
                    *picks = Some(Arc::new(chosen));
                }
            }
        }
        Ok(())
    }

    /// What an early pass decodes beside x, y and z. A file that will be skipped must fail there too.
    pub fn survey_columns(&self, pipeline: &Pipeline) -> Vec<String> {
        pipeline.source.column_names().filter(|_| self.notes.ignore_failures).map(String::from).collect()
    }

    /// An early pass. It leaves the last to report warnings and skipped files.
    pub async fn survey<H: Host>(
        &self,
        host: &H,
        works: Vec<Work>,
        fold: &mut impl Fold,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<()> {
        self.survey_of(self.sources, host, works, fold, observer).await
    }

    async fn survey_of<H: Host>(
        &self,
        sources: &[Source],
        host: &H,
        works: Vec<Work>,
        fold: &mut impl Fold,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<()> {
        let reading =
            Reading { sources, works, region: self.bounds.as_ref(), grid_epsg: None, preview: None };
        let mut notes = Notes::new(self.notes.ignore_failures);
        let mut read = reading.drive(host, fold, &mut notes, observer).await?.into_iter().peekable();
        let failed =
            sources.iter().filter(|source| read.next_if(|(own, _)| std::ptr::eq(*own, *source)).is_none());
        for (source, skipped) in failed.zip(notes.skipped) {
            source.failure.get_or_init(|| skipped.code.error(skipped.reason).in_file(&skipped.file));
        }
        Ok(())
    }

    /// The last pass. `epsg` is that of every chunk, if they are not in each source's own CRS.
    pub async fn read<H: Host>(
        &mut self,
        host: &H,
        works: (Vec<Work>, Option<Option<u32>>),
        fold: &mut impl Fold,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Outcome> {
        self.read_any(host, works, fold, observer).await?.ok_or_else(|| self.notes.nothing_read())
    }

    /// The same, but `None` if every source was skipped.
    pub async fn read_any<H: Host>(
        &mut self,
        host: &H,
        (works, epsg): (Vec<Work>, Option<Option<u32>>),
        fold: &mut impl Fold,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Option<Outcome>> {
        let preview = self.options.preview.filter(|_| matches!(works[0].sink, Sink::Deliver));
        let reading =
            Reading { sources: self.sources, works, region: self.bounds.as_ref(), grid_epsg: epsg, preview };
        let read = reading.drive(host, fold, self.notes, observer).await?;
        Ok((!read.is_empty()).then(|| Outcome::new(&read, self.bounds.as_ref())))
    }
}

/// The thinning steps that have no picks yet, with their places.
fn thinning_steps(pipeline: &Pipeline) -> impl Iterator<Item = (usize, Thinning)> {
    pipeline.steps.iter().enumerate().filter_map(|(place, step)| match step {
        Step::Filter(Filter { test: Test::Thin { thinning, picks: None }, .. }) => Some((place, *thinning)),
        _ => None,
    })
}

/// Fails if all the first points of a table in degrees are beyond a pole, and swapping x and y would mend that.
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
    /// Adds its steps to the pipeline of each source, once they are open.
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, files: &'a dyn Files) -> Planned<'a>;
}

/// The maps of a pass over the points.
pub struct Maps {
    /// Those for all sources.
    pub shared: Vec<NamedMap>,
    /// Makes the maps of the hooks that only some sources have.
    pub of_source: fn(&[HookCall]) -> Result<Vec<NamedMap>>,
}

/// A map, with the name of its hook.
pub type NamedMap = (&'static str, Box<dyn Map>);

impl Maps {
    /// For a pass over the points as they are read.
    pub const NONE: Self = Self { shared: Vec::new(), of_source: |_| Ok(Vec::new()) };
}

pub type Planned<'a> = LocalBoxFuture<'a, Result<()>>;
