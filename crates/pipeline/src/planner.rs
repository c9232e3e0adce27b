//! Fusing a job's filters and its fold into the work that a worker does on each piece of a source.

use swathe_core::{Extent, Result, unknown_name};
use swathe_crs::Crs;
use swathe_raster::Weighting;

use crate::{
    classes::ClassFilter,
    frame::Frame,
    hooks::Gridding,
    region::Area,
    source::Source,
    work::{Placement, Sink, Step, Work},
};

/// Work for each source that folds its points into `frame`.
pub fn plan_grid(
    sources: &[Source],
    gridding: &Gridding,
    frame: &Frame,
    show_cells: bool,
) -> Result<Vec<Work>> {
    let ranks = gridding.strategy.ranks(&sources.iter().map(Source::weight).collect::<Vec<_>>());
    let plan = |(source, rank): (&Source, u32)| {
        let place = Step::Move(Placement {
            reprojection: reprojection(source, frame.crs.as_ref()),
            tile: tile(source),
            central_meridian: frame.central_meridian,
            region: frame.bounds.map(|(extent, _)| extent),
            cells: Some((frame.lattice, frame.bounds.map(|(_, window)| window))),
        });
        let filter = gridding.filter(&source.settings.args.classes);
        let mut steps = if frame.bounds.is_some() {
            vec![Step::Select(filter), place]
        } else {
            // The extent counts every real point, so that a terrain and a surface model of one survey align.
            let (noise, rest) = filter.split_off_noise();
            vec![Step::Select(noise), place, Step::Select(rest)]
        };
        let to_grid_unit =
            frame.heights.unit.as_ref().map_or(1.0, |unit| source.z_unit().metres / unit.metres);
        steps.extend((to_grid_unit != 1.0).then_some(Step::ScaleHeights(to_grid_unit)));
        let weighting =
            Weighting { weight: source.weight(), uncertainty: source.uncertainty() * to_grid_unit, rank };
        let sink = Sink::Bin { lattice: frame.lattice, statistic: gridding.statistic, weighting, show_cells };
        fuse(source, &["x", "y", "z"].map(String::from), steps, sink)
    };
    sources.iter().zip(ranks).map(plan).collect()
}

/// Work that passes the source's points, in their own coordinates, to `sink`.
pub fn plan_points(
    source: &Source,
    region: Option<&Area>,
    columns: Option<&[String]>,
    sink: Sink,
) -> Result<Work> {
    let mut steps = vec![Step::Select(ClassFilter::everything().within(&source.settings.args.classes))];
    steps.extend(region.map(|region| {
        Step::Clip(Placement {
            reprojection: reprojection(source, region.crs.as_ref()),
            tile: tile(source),
            central_meridian: region
                .crs
                .as_ref()
                .filter(|crs| crs.is_geographic())
                .map(|_| region.extent.centre()[0]),
            region: Some(region.extent),
            cells: None,
        })
    }));
    let wanted =
        columns.map_or_else(|| source.column_names().map(String::from).collect(), <[String]>::to_vec);
    let mut stored = wanted.clone();
    for (name, value) in [("w", source.weight()), ("u", source.uncertainty())] {
        if source.metadata().has(name) {
            continue;
        }
        stored.retain(|other| other != name);
        steps
            .extend(wanted.iter().any(|other| other == name).then(|| Step::Constant(name.to_owned(), value)));
    }
    steps.extend(columns.is_some().then_some(Step::KeepColumns(wanted)));
    fuse(source, &stored, steps, sink)
}

fn tile(source: &Source) -> Option<Extent> {
    // About 100 km, or 30 in feet.
    let widest = if source.crs().is_some_and(Crs::is_geographic) { 1.0 } else { 100_000.0 };
    source
        .claimed_extent()
        .filter(|tile| tile.east - tile.west <= widest && tile.north - tile.south <= widest)
}

fn reprojection(source: &Source, target: Option<&Crs>) -> Option<[Crs; 2]> {
    let (from, to) = source.crs().zip(target)?;
    (!from.same_horizontal(to)).then(|| [from.clone(), to.clone()])
}

/// Drops the steps that would do nothing, and asks the reader for just the columns in use.
fn fuse(source: &Source, wanted: &[String], mut steps: Vec<Step>, sink: Sink) -> Result<Work> {
    for step in &mut steps {
        if let Step::Select(filter) = step {
            filter.fit(source.metadata());
        }
    }
    steps.retain(|step| !matches!(step, Step::Select(filter) if filter.columns().is_empty()));
    let mut seen = std::collections::HashSet::new();
    let used = ["x", "y", "z"].into_iter().chain(steps.iter().flat_map(Step::columns));
    let columns = wanted.iter().cloned().chain(used.map(String::from));
    let columns: Vec<String> = columns.filter(|name| seen.insert(name.clone())).collect();
    if let Some(name) = columns.iter().find(|name| !source.metadata().has(name)) {
        return Err(unknown_name("column", name, source.column_names()).in_file(source.name()));
    }
    let decoder = source.reader.decoder(&columns).map_err(|error| error.in_file(source.name()))?;
    Ok(Work { decoder, steps, sink })
}
