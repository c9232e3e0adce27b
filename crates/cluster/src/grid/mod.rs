//! A grid, split into square tiles of its cells.
//!
//! A task takes whole pieces through the steps of a single run, in the same order, and drops the points of other tiles
//! just before they are binned. So its sums are a single run's to the last bit. It stores them unfinished, since with
//! no region the grid's edges are known only when every task is done.

mod fold;
mod neighbours;
mod reach;
mod survey;

use std::{collections::HashMap, rc::Rc};

use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::json;
use swathe_core::{
    Arguments, Error, Extent, Host, Lattice, Result, Task, Window, fail, ordered, out_of_line,
};
use swathe_engine::{
    planner::{Maps, Planner},
    run::Run,
    sink::Sink,
    work::{Digests, Work},
};
use swathe_entries::pass::Pass;
use swathe_hooks::{
    chain::Chain,
    registry::{leave_classes_to, with_own_maps},
};
use swathe_job::{
    job::HookCall,
    notes::Notes,
    options::{RunOptions, Sidecars},
    summary::Skipped,
};
use swathe_products::{
    grid_definition::GridDefinition,
    gridder::{
        GridWorks, mosaic, select_and_map,
        tiled::{TiledGrid, settle},
        works,
    },
    gridding::Gridding,
    mosaic::Gather,
    surfaces::sample_coarse_rasters,
};
use swathe_recipes::recipe::Program;
use swathe_sources::{
    identity::{changed, identity},
    input::{LOOKUPS, Settings},
    region::Area,
    registry::Readers,
    source::Source,
};

use self::neighbours::WholeRun;
use crate::results::RELEASE;

/// The key, among a treatment's arguments, for the index of the module that its hooks belong to.
const OWNER: &str = "hooks_of_module";

#[derive(Serialize, Deserialize)]
pub struct GridPlan {
    /// The release that made the plan. Plans of the first release have none.
    release: Option<String>,
    hooks: Vec<HookCall>,
    cells: Cells,
    /// How far beyond its tile a task must see, along x and y.
    halo: [f64; 2],
    /// Present if the grid or a hook before it works on neighbouring points.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    whole_run: Option<WholeRun>,
    /// The distinct sets of reader arguments and stream hooks, which many sources share.
    treatments: Vec<(Arguments, Vec<HookCall>)>,
    pub sources: Vec<Planned>,
    /// Files that could not be read, under `ignoreFailures`.
    skipped: Vec<Skipped>,
}

/// The computed parts of a [`GridDefinition`]. They are stored because another machine might round
/// them differently.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Cells {
    lattice: Lattice,
    bounds: Option<(Extent, Window)>,
    central_meridian: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Planned {
    pub path: String,
    /// The file's [`identity`].
    pub file: String,
    /// A digest of all that is done to the source's points, including by crops, profiles and the
    /// files beside it.
    work: String,
    treatment: usize,
    rank: u32,
    /// Whether this is the first source with its hooks, columns and datum. Such sources decide the CRS and
    /// heights, so every task opens them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_model: bool,
    /// The extent that the header claims, if no full read has confirmed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    claimed: Option<Extent>,
}

/// A pass's hooks.
struct Hooks {
    maps: Maps,
    gridding: Gridding,
}

/// A grid's pass over some sources, planned and not yet run.
struct Arranged<'a> {
    definition: GridDefinition,
    method: Method<'a>,
    /// For each source, a digest of its work.
    digests: Vec<String>,
}

/// How a grid's cells are made.
#[allow(clippy::large_enum_variant, reason = "a run has one for each grid")]
enum Method<'a> {
    Sums(GridWorks<'a>),
    Tiled(TiledGrid),
    /// Tasks make the samples, and the merge interpolates them.
    Mosaic(GridWorks<'a, Gather>),
}

/// Refuses a pass whose result cannot be put together from tiles.
pub fn check_divisible(pass: &Pass) -> Result<()> {
    let name = pass.writer();
    if let Some((hook, _)) = pass.records.first() {
        fail!(
            InvalidArgument,
            "`{hook}` cannot be split by tile; leave it out, or give the recipe several boxes"
        );
    }
    match Chain::new(&pass.hooks)?.take_end() {
        Some(Gridding { state: Some(_), .. }) => {
            fail!(
                InvalidArgument,
                "a stack's `state` cannot be split; a plan keeps its own sums, so leave it out"
            )
        }
        Some(Gridding { output: Some(_), .. }) if pass.template().is_none() => Ok(()),
        Some(Gridding { output: Some(_), .. }) => {
            fail!(
                InvalidArgument,
                "`{name}` writes a file for each source here; run the recipe on each source instead"
            )
        }
        _ => fail!(
            InvalidArgument,
            "`{name}` cannot be split by tile, since it writes no grid; run it on its own"
        ),
    }
}

impl Hooks {
    fn new(mut chain: Chain, options: &RunOptions) -> Result<Self> {
        chain.place_target(options);
        let Some(gridding) = chain.take_end() else { fail!(Internal, "a plan's hooks make no grid") };
        Ok(Self { maps: with_own_maps(chain.maps), gridding })
    }

    /// The grid and each source's work, as a single run has them.
    async fn arrange<'a>(
        &self,
        host: &'a impl Host,
        planner: &mut Planner<'a>,
        cells: Option<Cells>,
        ranks: &[u32],
    ) -> Result<Arranged<'a>> {
        out_of_line(select_and_map(host, planner, &self.maps, &self.gridding)).await?;
        let mut definition = GridDefinition::new(
            &self.gridding,
            planner.sources,
            &planner.pipelines,
            planner.region,
            planner.notes,
        )?;
        if let Some(Cells { lattice, bounds, central_meridian }) = cells {
            definition = GridDefinition { lattice, bounds, central_meridian, ..definition };
        } else {
            out_of_line(settle(host, planner, &self.gridding, &mut definition, &mut ())).await?;
        }
        let groups = self.gridding.mosaic.is_some().then_some(ranks);
        sample_coarse_rasters(planner.sources, &self.gridding, &definition, groups).await?;
        if let Some(tiled) = &self.gridding.tiled {
            let grid = TiledGrid::new(planner, &self.gridding, tiled, &definition)?;
            let digests = digests(planner.sources, &grid.works(planner)?)?;
            return Ok(Arranged { definition, method: Method::Tiled(grid), digests });
        }
        if let Some((extent, _)) = definition.bounds {
            planner.clip_ahead(&Area { extent, crs: definition.crs.clone() });
        }
        if self.gridding.mosaic.is_some() {
            let works = mosaic::works(planner, &self.gridding, &definition, ranks)?;
            let digests = digests(planner.sources, &works.works)?;
            return Ok(Arranged { definition, method: Method::Mosaic(works), digests });
        }
        let works = works(planner, &self.gridding, &definition, ranks, false)?;
        let digests = digests(planner.sources, &works.works)?;
        Ok(Arranged { definition, method: Method::Sums(works), digests })
    }
}

fn digests<S: Sink>(sources: &[Source], works: &[Work<S>]) -> Result<Vec<String>> {
    let mut hasher = Digests::default();
    let digest = |(source, work): (&Source, _)| {
        let reading = json!([source.own_args, source.format.revision(), source.reader.interpretation()]);
        hasher.of(work, &reading.to_string())
    };
    sources.iter().zip(works).map(digest).collect()
}

impl GridPlan {
    /// The index of the module that this grid belongs to. `None` for a grid of all modules.
    pub fn module(&self, program: &Program) -> Option<usize> {
        program.passes.iter().find(|pass| pass.hooks == self.hooks)?.module
    }

    /// Whether another release made the plan, so that this one cannot reproduce its digests. Tasks
    /// then store their own, and the merge checks those and that the tiles still cover the sources.
    fn is_from_another_release(&self) -> bool {
        self.release.as_deref() != Some(RELEASE)
    }

    /// Opens the sources whose indices are `places`, and fails if any has changed.
    async fn open(&self, host: &impl Host, options: &Arguments, places: &[usize]) -> Result<(Run, Hooks)> {
        let (options, _) = RunOptions::split(options)?;
        let (readers, sidecars) = (&Readers::new(host), Sidecars::choose(options.sidecars, host)?);
        let mut settings = HashMap::new();
        for treatment in places.iter().map(|&place| self.sources[place].treatment) {
            if let std::collections::hash_map::Entry::Vacant(slot) = settings.entry(treatment) {
                let (mut args, maps) = self.treatments[treatment].clone();
                let owner = args.shift_remove(OWNER).and_then(|owner| owner.as_u64()).unwrap_or(0) as usize;
                slot.insert(Rc::new(Settings::new(host, readers, args).await?.with_maps(&maps, owner)));
            }
        }
        let open = async |Planned { path, file, treatment, .. }: &Planned| match host.inspect(path).await? {
            Some(entry) if identity(host, &entry).await? == *file => {
                out_of_line(Source::open(host, entry, settings[treatment].clone(), readers, sidecars)).await
            }
            _ => Err(changed(path)),
        };
        let opening =
            stream::iter(places).map(|&place| Task { bytes: 0, future: open(&self.sources[place]) });
        let mut sources: Vec<_> = ordered(opening, LOOKUPS).try_collect().await?;
        leave_classes_to(&self.hooks, &mut sources);
        let region =
            Area::from_options(host, &options).await?.map(|region| region.beside(&sources[0])).transpose()?;
        let (hooks, notes) =
            (Hooks::new(Chain::new(&self.hooks)?, &options)?, Notes::new(options.ignore_failures));
        Ok((Run { options, sources, region, notes, neighbours: None }, hooks))
    }

    /// Plans the work of `planner`, which has the sources at `places`. Fails if it differs from the
    /// work in the plan.
    async fn arrange<'a>(
        &self,
        host: &'a impl Host,
        hooks: &Hooks,
        planner: &mut Planner<'a>,
        places: &[usize],
    ) -> Result<Arranged<'a>> {
        let ranks: Vec<_> = places.iter().map(|&place| self.sources[place].rank).collect();
        self.whole_run.iter().for_each(|whole| whole.inform(planner, places));
        let arranged = hooks.arrange(host, planner, Some(self.cells), &ranks).await?;
        let planned = places.iter().map(|&place| &self.sources[place]);
        if !self.is_from_another_release()
            && let Some((source, _)) =
                planned.zip(&arranged.digests).find(|(source, now)| source.work != **now)
        {
            return Err(processing_changed(&source.path));
        }
        Ok(arranged)
    }
}

fn processing_changed(path: &str) -> Error {
    let message = "a crop, a profile or a file beside it has changed since the plan was made; plan again";
    Error { message: message.into(), ..changed(path) }
}
