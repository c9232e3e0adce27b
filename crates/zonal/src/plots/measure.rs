//! One pass over a cloud of points, and then a result for each plot.

use std::{rc::Rc, sync::Arc};

use swathe_core::{
    Error, ErrorCode, Extent, Host, Result, Warning, counted, fail, out_of_line, sort, yield_now,
};
use swathe_engine::{
    datums::common_heights,
    files::Files,
    metrics::sampling,
    planner::{Map, Maps, Planned, Planner, Purpose},
    reading::ChunkCrs,
    run::Run,
    steps::ClassFilter,
    tile_planning::metres_in_unit,
};
use swathe_job::{
    observer::{Progress, Stage, Watcher},
    options::Classes,
};
use swathe_points::metrics::{HEIGHT_COLUMN, Metric, Summariser};
use swathe_raster::zone::Figure;
use swathe_sources::{
    region::Area,
    source::{check_all_or_none_have_a_crs, is_same_crs},
};

use super::{
    gather::{FindPlots, PlotShape, PlotValues},
    shapes::{Plot, PointFrame},
};
use crate::{
    cloud::{Cloud, CloudFindings},
    job::ZonalJob,
    options::{Errors, PointRules},
    schedule::ResultTaker,
};

/// Each source is told the rectangles that hold the plots. All sources together keep at most about so many.
const MOST_RECTANGLES: usize = 1 << 18;
/// Allows for the rounding of the bounds of files and chunks.
const MARGIN_METRES: f64 = 1.0;
/// After so many results the host gets a turn, to pass them on or to cancel.
const RESULTS_IN_A_TURN: usize = 512;

/// The points that are in plots.
struct Gathered<'a, H: Host> {
    values: PlotValues<'a, H>,
    /// Each plot's area within the survey in square metres, or why it is not a plot.
    plots: Vec<Result<f64>>,
    /// The most bytes of one plot's values to hold at once.
    allowance: u64,
}

/// Brings all the points into the first source's CRS and unit, and finds their heights above ground if asked.
struct Align {
    finds_heights: bool,
}

/// Gives `taker` each area's result in order, and returns the warnings.
pub async fn measure_plots<H: Host>(
    host: &H,
    job: &ZonalJob,
    cloud: &Cloud,
    taker: &mut dyn ResultTaker,
    mut watcher: &dyn Watcher,
) -> Result<Vec<Warning>> {
    let Some(rules) = &job.rules.points else { fail!(Internal, "the job has no rules for points") };
    let read = async {
        let mut run = out_of_line(Run::open(host, &cloud.job, &mut watcher)).await?;
        let classes = &job.rules.given.measuring.classes;
        if *classes != Classes::Unstated {
            run.sources.iter_mut().for_each(|source| source.reader.choose_classes(classes.listed()));
        }
        let gathered = out_of_line(gather(host, job, rules, &mut run, watcher)).await?;
        Ok::<_, Error>((gathered, run.notes))
    };
    let (Gathered { values, plots, allowance }, mut notes) = match read.await {
        Ok(read) => read,
        Err(error)
            if job.rules.given.measuring.errors == Errors::Return
                && error.code != ErrorCode::Cancelled
                && error.file.is_some() =>
        {
            let error = Rc::new(error);
            for pair in 0..job.request_count() {
                taker.take(pair, Err(error.clone())).await?;
            }
            return Ok(Vec::new());
        }
        Err(error) => return Err(error),
    };

    let (mut summariser, mut points, mut missing) = (Summariser::new(&rules.metrics), 0, 0);
    for (plot, square_metres) in plots.into_iter().enumerate() {
        let counts = values.summarise(plot, &mut summariser, allowance).await?;
        (points, missing) = (points + counts.values, missing + counts.missing);
        let figure = |figure: f64| Figure::Number(Some(figure).filter(|figure| figure.is_finite()));
        let figures = square_metres.map(|area| summariser.figures(counts.cover, area).map(figure).collect());
        taker.take(plot as u64, figures.map_err(Rc::new)).await?;
        let (done, total) = (plot + 1, job.request_count());
        if done.is_multiple_of(RESULTS_IN_A_TURN) || done as u64 == total {
            watcher.progress(Progress { stage: Stage::Measuring, done: done as u64, total })?;
            yield_now().await;
        }
    }
    cloud.findings.replace(CloudFindings { points, remarks: std::mem::take(&mut notes.remarks) });
    let mut warnings = notes.all_warnings();
    warnings.extend(
        notes.skipped.iter().map(|skipped| format!("skipped {}: {}", skipped.file, skipped.reason).into()),
    );
    if missing > 0 {
        let lack = match rules.are_values_heights {
            true => "too far from the ground to have a height".to_owned(),
            false => format!("with no value in `{}`", rules.column),
        };
        warnings.push(format!("left out {} {lack}", counted(missing, "point")).into());
    }
    Ok(warnings)
}

async fn gather<'a, H: Host>(
    host: &'a H,
    job: &ZonalJob,
    rules: &PointRules,
    run: &mut Run,
    mut watcher: &dyn Watcher,
) -> Result<Gathered<'a, H>> {
    check_sources(run)?;
    let mut planner = Planner::new(run);
    planner.purpose = Purpose::Grid;
    let classes = &job.rules.given.measuring.classes;
    let align = Align { finds_heights: rules.are_values_heights || rules.metrics.contains(&Metric::Cover) };
    out_of_line(
        planner.select_and_map(host, &Maps { shared: vec![("zonal", Box::new(align))], ..Maps::NONE }),
    )
    .await?;
    planner.check_classes_after_maps(classes)?;
    if rules.column == "z" {
        planner.share_datum();
        common_heights(planner.sources, &planner.pipelines, false, planner.notes)?;
    }

    let first = &planner.pipelines[0];
    let value = if rules.are_values_heights { HEIGHT_COLUMN } else { &rules.column };
    let sampling = sampling(&rules.metrics, value, first.z_unit.metres, &planner.pipelines)?;
    let crs = first.crs().cloned();
    let frame = PointFrame {
        metres_per_unit: metres_in_unit(crs.as_ref(), first),
        period: crs.as_ref().and_then(|crs| crs.period()),
        crs,
    };
    let (mut shapes, mut plots) = (Vec::new(), Vec::new());
    for index in 0..job.areas.features.len() {
        plots.push(Plot::new(job, index, &frame).map(|plot| {
            shapes.extend(plot.shapes.into_iter().map(|shape| PlotShape { plot: index as u32, shape }));
            plot.square_metres
        }));
        // If a faulty area ends the run, it does so before any point is read.
        if let Some(Err(error)) = plots.last() {
            job.check_failure(index as u64, error)?;
        }
    }

    let (keeps_values, columns) =
        (rules.metrics.iter().any(|metric| metric.reads_values()), sampling.columns());
    let has_shapes = !shapes.is_empty();
    if has_shapes {
        read_only_near(&mut planner, shapes.iter().map(|own| own.shape.extent()).collect(), &frame);
        planner.run_early_passes(host, &mut watcher).await?;
    }
    let budget = planner.budget(host)?;
    let mut values = PlotValues::new(host, budget.held() / 2, keeps_values);
    if has_shapes {
        let sink = FindPlots { sampling, shapes: Arc::new(shapes), late_filter: None };
        let works = planner.pipelines.iter_mut().map(|pipeline| {
            let (mut filter, mut sink) =
                (class_filter(classes, &pipeline.source.settings.args.classes), sink.clone());
            let mut wanted: Vec<_> = columns.iter().map(|column| column.name.clone()).collect();
            if rules.metrics.contains(&Metric::Density) {
                filter.fit(|column| pipeline.has(column));
                wanted.extend(filter.columns().into_iter().map(String::from));
                sink.late_filter = Some(filter);
            } else {
                pipeline.select(filter);
            }
            pipeline.provide(&wanted);
            wanted.retain(|name| pipeline.has(name));
            pipeline.finish(&wanted, sink)
        });
        let works = works.collect::<Result<_>>()?;
        planner.read(host, works, ChunkCrs::OfSource, &mut values, &mut watcher).await?;
        let in_part = cut_to_survey(&mut plots, &sink.shapes, &values);
        if in_part > 0 {
            let remark = format!(
                "the survey covers only part of {}, whose density is of that part",
                counted(in_part, "plot")
            );
            planner.notes.remarks.push(remark);
        }
    }
    Ok(Gathered { values, plots, allowance: budget.held() / 2 })
}

/// Reduces the area of each plot that the survey covers only in part. Returns how many there are.
fn cut_to_survey<H: Host>(plots: &mut [Result<f64>], shapes: &[PlotShape], values: &PlotValues<H>) -> u64 {
    let mut count = 0;
    // On a map that repeats, a plot has a shape for each copy. Its hull is of use only if one copy has every point.
    for own in shapes.chunk_by(|a, b| a.plot == b.plot) {
        let (Some(hull), Ok(area)) = (values.hulls.get(&own[0].plot), &mut plots[own[0].plot as usize])
        else {
            continue;
        };
        let mut holding = own.iter().filter(|copy| copy.shape.extent().meets(&hull.extent()));
        if let (Some(only), None) = (holding.next(), holding.next()) {
            let share = hull.share_of(&only.shape);
            *area *= share;
            count += u64::from(share < 1.0);
        }
    }
    count
}

fn check_sources(run: &Run) -> Result<()> {
    for source in &run.sources {
        let cause = match source.reader.raster() {
            Some(_) => {
                "it is a raster, but points are being measured; name each raster, and use only statistics of cells"
            }
            None if !source.settings.maps.is_empty() => {
                "it has hooks of its own; convert it, and measure the result"
            }
            None => continue,
        };
        return Err(ErrorCode::InvalidArgument.error(cause).in_file(source.name()));
    }
    check_all_or_none_have_a_crs(&run.sources)
}

/// As for a grid, noise and withheld points are left out unless classes are chosen.
fn class_filter(chosen: &Classes, of_reader: &Classes) -> ClassFilter {
    match [chosen, of_reader] {
        [Classes::Unstated, Classes::Unstated] => ClassFilter::without_noise(),
        both => {
            let mut filter = ClassFilter::everything().within(chosen);
            filter.keep_withheld = !both.iter().any(|classes| matches!(classes, Classes::Only(_)));
            filter
        }
    }
}

impl Map for Align {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            if let Some(crs) = planner.pipelines[0].crs().cloned() {
                planner.pipelines.iter_mut().for_each(|pipeline| pipeline.reproject(&crs));
            }
            planner.share_height_unit();
            if self.finds_heights { planner.add_heights(HEIGHT_COLUMN).await } else { Ok(()) }
        })
    }
}

/// Lets readers skip the files and chunks that bear on no plot.
fn read_only_near(planner: &mut Planner, mut plots: Vec<Extent>, frame: &PointFrame) {
    let mut groups = Vec::new();
    group(&mut plots, (MOST_RECTANGLES / planner.sources.len()).clamp(4, 4096), &mut groups);
    let reach = planner.tile_passes().iter().map(|pass| pass.reach).sum::<f64>()
        + MARGIN_METRES / frame.metres_per_unit;
    let part: Vec<_> = groups.iter().map(|group| group.widened(reach, reach)).collect();
    for source in planner.sources.iter().filter(|source| is_same_crs(source.crs(), frame.crs.as_ref())) {
        source.part.get_or_init(|| part.clone());
    }
    // On a map that repeats, a plot's copies would make these bounds span the world.
    if frame.period.is_none() {
        let extent = groups.iter().fold(Extent::EMPTY, |all, group| all.union(group));
        planner.bounds.get_or_insert(Area { extent, crs: frame.crs.clone() });
    }
}

/// Appends at most `most` rectangles that together hold all of `extents`.
fn group(extents: &mut [Extent], most: usize, groups: &mut Vec<Extent>) {
    let all = extents.iter().fold(Extent::EMPTY, |all, own| all.union(own));
    if extents.len() <= most {
        groups.extend_from_slice(extents);
    } else if most == 1 {
        groups.push(all);
    } else {
        let axis = usize::from(all.north - all.south > all.east - all.west);
        sort::by(extents, |a, b| a.centre()[axis].total_cmp(&b.centre()[axis]));
        let (first, second) = extents.split_at_mut(extents.len() / 2);
        group(first, most / 2, groups);
        group(second, most - most / 2, groups);
    }
}
