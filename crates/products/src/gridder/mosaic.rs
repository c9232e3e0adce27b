//! A grid that is a mosaic of its sources.

use swathe_core::{Extent, Host, Increment, Result, fail, out_of_line};
use swathe_engine::{
    pipeline::Pipeline,
    planner::{Maps, Planner},
    reading::ChunkCrs,
    spacing::Spacing,
    tally::Tally,
    work::Work,
};
use swathe_job::{
    observer::{Observer, Progress},
    options::Classes,
    summary::{GridSummary, Summary},
};
use swathe_sources::region::Area;

use super::{Bin, GridWorks, check_ahead, select_and_map, tiled::settle, write_grid};
use crate::{
    grid_definition::GridDefinition,
    gridding::Gridding,
    mosaic::{Blending, Gather, Gathered, compose, ranks},
    surfaces::sample_coarse_rasters,
};

pub(super) async fn make<'a, H: Host>(
    host: &'a H,
    mut planner: Planner<'a>,
    maps: &Maps,
    gridding: &Gridding,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Summary> {
    select_and_map(host, &mut planner, maps, gridding).await?;
    let mut definition =
        GridDefinition::new(gridding, planner.sources, &planner.pipelines, planner.region, planner.notes)?;
    out_of_line(check_ahead(host, gridding, &definition, planner.budget(host)?, planner.notes)).await?;
    out_of_line(settle(host, &mut planner, gridding, &mut definition, observer)).await?;
    if let Some((extent, _)) = definition.bounds {
        planner.clip_ahead(&Area { extent, crs: definition.crs.clone() });
    }
    out_of_line(planner.finish_with_neighbours(host, observer)).await?;
    let ranks = ranks(planner.sources);
    sample_coarse_rasters(planner.sources, gridding, &definition, Some(&ranks)).await?;
    planner.run_early_passes(host, observer).await?;
    let works = works(&mut planner, gridding, &definition, &ranks)?.works;
    let mut gathered = Gathered::new(host, planner.held_by_fold(host)? / 2);
    gathered.growing = definition.bounds.is_none().then_some((definition.lattice, Extent::EMPTY));
    let mut outcome = planner.read(host, works, ChunkCrs::OfSource, &mut gathered, observer).await?;
    outcome.check_used(true)?;
    let (read, progress) =
        (Read { gathered, ranks, tally: &mut outcome.tally }, &mut |done| observer.progress(done));
    let (grid, remarks) = out_of_line(finish(host, &planner, gridding, definition, read, progress)).await?;
    planner.notes.remarks.extend(remarks);
    Ok(Summary { grid: Some(grid), ..outcome.into_summary() })
}

/// Work for each source that makes samples of its points. The steps are those of any other grid.
pub fn works<'a>(
    planner: &mut Planner<'a>,
    gridding: &Gridding,
    definition: &GridDefinition,
    ranks: &[u32],
) -> Result<GridWorks<'a, Gather>> {
    let GridWorks { works, placed } = super::works(planner, gridding, definition, ranks, false)?;
    let work = |(binning, pipeline): (Work<Bin>, &Pipeline<'a>)| {
        let choices = [&gridding.common.classes, &pipeline.source.settings.args.classes];
        let prefers_ground = pipeline.has("classification") && choices == [&Classes::Unstated; 2];
        let columns = ["w", "u"].into_iter().chain(prefers_ground.then_some("classification"));
        let columns = Vec::from_iter(columns.filter(|name| pipeline.has(name)).map(String::from));
        let Bin { lattice, weighting, .. } = binning.sink;
        pipeline.finish(&columns, Gather { lattice, weighting, prefers_ground })
    };
    Ok(GridWorks {
        works: works.into_iter().zip(&planner.pipelines).map(work).collect::<Result<_>>()?,
        placed,
    })
}

/// What reading every source of a mosaic came to.
pub struct Read<'a, 't, H: Host> {
    pub gathered: Gathered<'a, H>,
    pub ranks: Vec<u32>,
    pub tally: &'t mut Tally,
}

/// Makes the cells and writes them. Also returns the remarks for the summary.
pub async fn finish<'a, H: Host>(
    host: &'a H,
    planner: &Planner<'_>,
    gridding: &Gridding,
    definition: GridDefinition,
    Read { gathered, ranks, tally }: Read<'a, '_, H>,
    progress: &mut dyn FnMut(Progress) -> Result<()>,
) -> Result<(GridSummary, Vec<String>)> {
    let (Some(output), Some(settings)) = (&gridding.output, &gridding.mosaic) else {
        fail!(Internal, "a mosaic has no output")
    };
    let in_cells = |length: Increment| {
        let spacing =
            Spacing::new([length; 2], definition.crs.as_ref(), &planner.pipelines[0], planner.region);
        spacing.map(|spacing| spacing.size[1] / definition.cell_size()[1])
    };
    let blending = Blending {
        sources: planner.sources,
        ranks: &ranks,
        window: definition.window(&tally.grid_extent)?,
        margin: settings.margin.map(in_cells).transpose()?,
        max_gap: settings.max_gap.map(in_cells).transpose()?,
        fills: settings.fills,
        only_heights: settings.only_heights,
    };
    let budget = planner.budget(host)?;
    let (grid, remarks) =
        out_of_line(compose(host, gathered, &blending, budget, tally, &mut *progress)).await?;
    let written = out_of_line(write_grid(host, gridding, output, definition, grid, budget, progress)).await;
    Ok((written.map_err(|error| error.in_file(&output.name))?, remarks))
}
