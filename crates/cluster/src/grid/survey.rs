//! Planning a grid: finding out where each source's points are, with as little reading as the evidence allows.

use std::collections::{BTreeMap, HashMap, HashSet};

use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use swathe_core::{Error, ErrorCode, Extent, Host, Result, Task, is_url, ordered, out_of_line};
use swathe_engine::{
    limits::footprint,
    pipeline::Pipeline,
    planner::Planner,
    reading::{ChunkCrs, Reading},
    run::Run,
    sink::PassOn,
};
use swathe_formats::Query;
use swathe_hooks::registry::leave_classes_to;
use swathe_job::{fingerprint::fingerprint, job::Job, observer::Observer, summary::Summary, target::Target};
use swathe_products::{grid_definition::GridDefinition, gridder::check_output, mosaic};
use swathe_recipes::stages::chain_of;
use swathe_sources::{
    identity::{anchored, identity},
    input::LOOKUPS,
    region::Area,
    sidecar::{Sidecar, header_is_evidence},
    source::Source,
};

use super::{
    Arranged, Cells, GridPlan, Hooks, Method, OWNER, Planned,
    neighbours::{SPARE_CELLS, WholeRun},
    reach::{Tiles, Tiling, halo_of},
};
use crate::{
    results::RELEASE,
    task::{GridTile, Share, check_task_count},
};

/// A source that spans more tiles than this may be a thin strip across them, which its chunks would show.
const FEW_TILES: usize = 9;

/// Where a source's points are, in its own coordinates.
enum KnownExtent {
    /// The extent is known from a full read or from a raster's geometry. There may be an extent for
    /// each chunk too.
    Certain(Extent, Vec<Extent>),
    /// The header's extent, which a sample or an index supports. The tasks check every point
    /// against it.
    Claimed(Extent),
    Unknown,
}

impl KnownExtent {
    /// The tiles that need the source of `pipeline`.
    fn tiles(&self, tiling: &Tiling, pipeline: &Pipeline) -> Result<Tiles> {
        let (extent, chunks) = match self {
            Self::Certain(extent, chunks) => (*extent, &chunks[..]),
            Self::Claimed(extent) => (*extent, &[][..]),
            Self::Unknown => return Ok(Tiles::new()),
        };
        let reached = match tiling.reached(pipeline, &[extent]) {
            Ok(few) if few.len() <= FEW_TILES => Ok(few),
            all if chunks.is_empty() => all,
            _ => tiling.reached(pipeline, chunks),
        };
        reached.map_err(|error| error.in_file(pipeline.name()))
    }
}

impl GridPlan {
    /// Plans one grid, and returns its tasks with their keys. `number` is the grid's index in its
    /// run, and `size` is the tile size.
    pub async fn new<H: Host>(
        host: &H,
        mut job: Job,
        outputs: &[String],
        number: usize,
        size: u32,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<(Self, Vec<(Share, String)>, Summary)> {
        let chain = chain_of(&mut job)?;
        let mut run = out_of_line(Run::open_for(host, &job, outputs, observer)).await?;
        leave_classes_to(&job.hooks, &mut run.sources);
        let hooks = Hooks::new(chain, &run.options)?;
        let mut planner = Planner::new(&mut run);
        let ranks = match hooks.gridding.mosaic {
            Some(_) => mosaic::ranks(planner.sources),
            None => {
                hooks.gridding.strategy.ranks(&Vec::from_iter(planner.sources.iter().map(Source::weight)))
            }
        };
        let Arranged { definition, mut method, digests } =
            hooks.arrange(host, &mut planner, None, &ranks).await?;
        definition.geo_keys()?;
        if let Some(output) = &hooks.gridding.output {
            let output = &Target { overwrite: true, ..output.clone() };
            check_output(host, output).await.map_err(|error| error.in_file(&output.name))?;
        }
        let halos = planner.pipelines.iter().map(halo_of).collect::<Result<Vec<_>>>()?;
        let mut halo =
            halos.iter().fold([0.0; 2], |most: [f64; 2], own| [most[0].max(own[0]), most[1].max(own[1])]);
        let tiled = if let Method::Tiled(grid) = &mut method { Some(grid) } else { None };
        if let Some(grid) = &tiled {
            halo = [0, 1]
                .map(|axis| halo[axis] + grid.scheme.reach() + SPARE_CELLS * definition.cell_size()[axis]);
        }
        let mut whole_run = None;
        if tiled.is_some() || !planner.tile_passes().is_empty() {
            whole_run =
                Some(out_of_line(WholeRun::measure(host, &mut planner, tiled, &definition, observer)).await?);
        }
        let GridDefinition { lattice, bounds, central_meridian, .. } = definition;
        let mut grid = Self {
            release: Some(RELEASE.into()),
            hooks: job.hooks,
            cells: Cells { lattice, bounds, central_meridian },
            halo,
            whole_run,
            treatments: Vec::new(),
            sources: Vec::new(),
            skipped: Vec::new(),
        };
        out_of_line(grid.list(host, planner.sources, ranks.into_iter().zip(digests).collect())).await?;

        let (found, mut summary) = out_of_line(locate_all(host, &mut planner, observer)).await?;
        let reading_bounds = planner.reading_bounds();
        let (tiling, mut tiles) = (
            Tiling { definition: &definition, bounds: reading_bounds.as_ref(), size, halo },
            BTreeMap::new(),
        );
        let (mut data, is_in_grid) = (Extent::EMPTY, grid.tiles_in_grid(&tiling, &planner, &found)?);
        for (place, ((source, pipeline), found)) in
            planner.sources.iter().zip(&planner.pipelines).zip(found).enumerate()
        {
            let extent = match found {
                KnownExtent::Certain(extent, _) => extent,
                KnownExtent::Claimed(extent) => *grid.sources[place].claimed.insert(extent),
                KnownExtent::Unknown => continue,
            };
            for tile in found.tiles(&tiling, pipeline)?.into_iter().filter(&is_in_grid) {
                tiles.entry(tile).or_insert_with(Vec::new).push(place);
            }
            check_task_count(tiles.len() as f64)?;
            data = if source.has_same_crs(&planner.sources[0]) { data.union(&extent) } else { data };
        }
        if tiles.is_empty() {
            return Err(nothing_reached(&planner, data));
        }
        let task = |(tile, sources): (_, Vec<usize>)| {
            let (cells, own) = (tiling.cells(tile), sources.iter().map(|&place| &grid.sources[place]));
            let own: Vec<_> = own.map(|source| [&source.file, &source.work]).collect();
            // Ignoring failures sums each source separately, which changes the rounding, so it is
            // part of the key.
            let mut key = json!([cells, own, planner.options.ignore_failures]).to_string();
            // A module's sources are thinned together.
            let settings: Vec<_> = sources.iter().map(|&place| &planner.sources[place].settings).collect();
            let modules =
                settings.chunk_by(|a, b| a.shares_maps(b)).filter(|module| !module[0].maps.is_empty());
            key.extend(modules.map(|module| format!(" {}", module.len())));
            key.extend(
                grid.whole_run.iter().map(|whole| json!([whole.statistics, whole.window]).to_string()),
            );
            (Share::Tile(GridTile { grid: number, cells, sources }), fingerprint(key.as_bytes()))
        };
        let tasks = tiles.into_iter().map(task).collect();
        summary.remarks.clone_from(&planner.notes.remarks);
        summary.advice = planner.notes.advice();
        (summary.warnings, summary.skipped) = (planner.notes.warnings(), planner.notes.skipped.clone());
        grid.skipped.clone_from(&summary.skipped);
        Ok((grid, tasks, summary))
    }

    /// A test of whether a tile may have cells of the grid. With no region, a wide halo reaches many that cannot.
    fn tiles_in_grid(
        &self,
        tiling: &Tiling,
        planner: &Planner,
        found: &[KnownExtent],
    ) -> Result<impl Fn(&[i64; 2]) -> bool + use<>> {
        let mut span = [[i64::MIN, i64::MAX]; 2];
        if self.whole_run.is_some() && self.cells.bounds.is_none() {
            span = [[i64::MAX, i64::MIN]; 2];
            for (pipeline, found) in planner.pipelines.iter().zip(found) {
                for tile in found.tiles(&tiling.without_halo(), pipeline)? {
                    span = [0, 1].map(|axis| [span[axis][0].min(tile[axis]), span[axis][1].max(tile[axis])]);
                }
            }
        }
        Ok(move |tile: &[i64; 2]| (0..2).all(|axis| (span[axis][0]..=span[axis][1]).contains(&tile[axis])))
    }

    /// Fails unless `tiles` cover every point of every source, as this release reads them.
    pub(super) async fn check_still_covered<H: Host>(
        &self,
        host: &H,
        planner: &mut Planner<'_>,
        definition: &GridDefinition,
        tiles: &[&GridTile],
    ) -> Result<()> {
        let Some(size) = tiles.first().map(|tile| tile.cells.size[0]) else { return Ok(()) };
        let planned: HashMap<_, _> = tiles.iter().map(|tile| (tile.cells.first, &tile.sources)).collect();
        let (found, _) = out_of_line(locate_all(host, planner, &mut ())).await?;
        let reading_bounds = planner.reading_bounds();
        let tiling = Tiling { definition, bounds: reading_bounds.as_ref(), size, halo: self.halo };
        let is_in_grid = self.tiles_in_grid(&tiling, planner, &found)?;
        for (place, (pipeline, found)) in planner.pipelines.iter().zip(found).enumerate() {
            let has_source = |tile| {
                planned.get(&tiling.cells(tile).first).is_some_and(|own| own.binary_search(&place).is_ok())
            };
            let fits_halo = halo_of(pipeline)?.iter().zip(self.halo).all(|(own, most)| *own <= most);
            if !fits_halo || !found.tiles(&tiling, pipeline)?.into_iter().filter(&is_in_grid).all(has_source)
            {
                let message = "this release reads its points into other tiles than the plan has; plan again";
                return Err(ErrorCode::Unsupported.error(message).in_file(pipeline.name()));
            }
        }
        Ok(())
    }

    /// Adds `sources` to the plan. `own` has the rank and work digest of each.
    async fn list(&mut self, host: &impl Host, sources: &[Source], own: Vec<(u32, String)>) -> Result<()> {
        let looking =
            stream::iter(sources).map(|source| Task { bytes: 0, future: identity(host, &source.entry) });
        let files: Vec<_> = ordered(looking, LOOKUPS).try_collect().await?;
        let (mut treatments, mut kinds) = (HashMap::new(), HashSet::new());
        for (place, ((source, file), (rank, work))) in sources.iter().zip(files).zip(own).enumerate() {
            let mut treatment = (source.settings.given.clone(), source.settings.maps.clone());
            treatment.0.extend(
                (source.settings.owner > 0).then(|| (OWNER.to_owned(), source.settings.owner.into())),
            );
            let treatment = *treatments.entry(json!(treatment).to_string()).or_insert_with(|| {
                self.treatments.push(treatment);
                self.treatments.len() - 1
            });
            if place > 0 && !sources[place - 1].settings.shares_maps(&source.settings) {
                kinds.clear();
            }
            let datum = Pipeline::new(source).datum.map(|datum| datum.to_string());
            let is_model = kinds.insert((source.column_names().collect::<Vec<_>>(), datum));
            // A link is not followed, since files beside it may matter.
            let entry = &source.entry;
            let path =
                anchored(host, if is_url(&entry.location) { &entry.location } else { &entry.name }).await?;
            self.sources.push(Planned { path, file, work, treatment, rank, is_model, claimed: None });
        }
        Ok(())
    }
}

/// Finds where each source's points are, reading those of which nothing is known. A source stays
/// unknown if it fails and failures are ignored.
async fn locate_all<H: Host>(
    host: &H,
    planner: &mut Planner<'_>,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<(Vec<KnownExtent>, Summary)> {
    let reading_bounds = planner.reading_bounds();
    let (sources, region) = (planner.sources, reading_bounds.as_ref());
    let looking = stream::iter(sources)
        .map(|source| Task { bytes: 0, future: out_of_line(locate(host, source, region)) });
    // An error is ignored here: a damaged file fails again when it is read, and is reported then.
    let or_unknown = |found: Result<_>| found.unwrap_or(KnownExtent::Unknown);
    let mut found: Vec<_> = ordered(looking, LOOKUPS).map(or_unknown).collect().await;
    let mut summary = Summary::default();
    if !found.iter().any(|found| matches!(found, KnownExtent::Unknown)) {
        return Ok((found, summary));
    }
    for (source, _) in sources.iter().zip(&found).filter(|(_, found)| !matches!(found, KnownExtent::Unknown))
    {
        source.part.get_or_init(Vec::new);
    }
    let works = planner
        .pipelines
        .iter()
        .map(|pipeline| pipeline.fuse(0, &planner.survey_columns(pipeline), PassOn::ToNobody));
    let reading = Reading {
        options: planner.options,
        sources,
        works: works.collect::<Result<_>>()?,
        region,
        chunk_crs: ChunkCrs::OfSource,
        preview: None,
    };
    let tallies = reading.drive(host, &mut PassOn::ToNobody, planner.notes, observer).await?;
    for ((source, found), tally) in sources.iter().zip(&mut found).zip(tallies) {
        if let (Some(tally), KnownExtent::Unknown) = (tally, &found) {
            (summary.files, summary.points_read) = (summary.files + 1, summary.points_read + tally.read);
            let chunks = by_sidecar(host, source).await?.map(|(_, chunks)| chunks);
            *found = KnownExtent::Certain(tally.source_extent, chunks.unwrap_or_default());
        }
    }
    Ok((found, summary))
}

async fn locate(host: &impl Host, source: &Source, region: Option<&Area>) -> Result<KnownExtent> {
    let claimed = source.claimed_extent().filter(|extent| extent.edges().iter().all(|edge| edge.is_finite()));
    if let (Some(extent), Some(_)) = (claimed, source.reader.raster()) {
        let extent = source.surface.get().map_or(extent, |surface| surface.reach());
        return Ok(KnownExtent::Certain(extent, Vec::new()));
    }
    if let Some((extent, chunks)) = by_sidecar(host, source).await? {
        return Ok(KnownExtent::Certain(extent, chunks));
    }
    let Some(mut claimed) = claimed.filter(|_| !source.format.is_custom()) else {
        return Ok(KnownExtent::Unknown);
    };
    if let Some(header) = source.reader.las().map(|las| &las.header) {
        // Writers take the bounds before rounding, so they are rounded here. Widening by a whole
        // step would put aligned files in all their neighbours' tiles.
        let stored = |(edge, axis): (f64, usize)| {
            ((edge - header.offset[axis]) / header.scale[axis]).round() * header.scale[axis]
                + header.offset[axis]
        };
        let [west, east, south, north] = claimed.edges();
        claimed = claimed.union(&[(west, 0), (east, 0), (south, 1), (north, 1)].map(stored).into());
    }
    let whole = Query { region: region.and_then(|region| footprint(source, region)), ..Query::default() };
    let within = Query { part: Some(vec![claimed]), ..whole.clone() };
    let is_confirmed = if source.reader.reads_everything(&within) {
        header_is_evidence(host, source).await?
    } else {
        // If the claimed extent selects as many pieces as the whole region, some task reads each
        // piece.
        let file = source.file(host);
        let count =
            |query| source.reader.pieces(&file, query).try_fold(0_u64, async |count, _| Ok(count + 1));
        count(&whole).await? == count(&within).await?
    };
    Ok(if is_confirmed { KnownExtent::Claimed(claimed) } else { KnownExtent::Unknown })
}

async fn by_sidecar(host: &impl Host, source: &Source) -> Result<Option<(Extent, Vec<Extent>)>> {
    let Some(sidecar) = Sidecar::of(host, source).await? else { return Ok(None) };
    Ok(sidecar.load(true).await.map(|(contents, _)| {
        let chunks = contents.chunks.iter().map(|&(_, edges)| edges.into()).collect();
        (contents.bounds.map_or(Extent::EMPTY, Extent::from), chunks)
    }))
}

fn nothing_reached(planner: &Planner, extent: Extent) -> Error {
    match &planner.bounds {
        Some(region) if !extent.is_empty() => {
            let data = Area { extent, crs: planner.sources[0].crs().cloned() };
            ErrorCode::NoData.error(format!("no point is in the region. {}", region.compared_with(&data)))
        }
        _ if !planner.notes.skipped.is_empty() => planner.notes.nothing_read(),
        _ => ErrorCode::NoData.error("there are no points to read"),
    }
}
