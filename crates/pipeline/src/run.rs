//! A job from start to finish.

use swathe_core::{ErrorCode, Extent, Host, Lattice, Result, apart, counted, fail};
use swathe_formats::cog::Description;
use swathe_raster::{NODATA, Statistic, SumGrid};

use crate::{
    GridSummary, Job, Observer, Summary,
    drive::{Fold, Reading},
    frame::Frame,
    hooks::{self, Gridding},
    options::RunOptions,
    planner::{plan_grid, plan_points},
    region::Area,
    source::{Source, open_all},
    summary::Notes,
    work::{Folded, Sink, Tally},
    write_raster::{check_output, write_raster},
};

/// Runs a job. Dropping the future cancels it, and leaves no output behind.
pub async fn run<H: Host>(host: &H, job: &Job, observer: &mut impl Observer<H::Chunk>) -> Result<Summary> {
    let gridding = hooks::plan(&job.hooks)?;
    let mut run = apart(Run::open(host, job, observer)).await?;
    let (files, tally, grid) = match &gridding {
        Some(gridding) => run.grid(host, gridding, observer).await?,
        None => {
            let sink = if observer.wants_chunks() { Sink::Deliver } else { Sink::Count };
            let (files, tally) = apart(run.points(host, sink, &mut None::<GridFold>, observer)).await?;
            (files, tally, None)
        }
    };
    Ok(Summary {
        files,
        points_read: tally.read,
        points_used: tally.used,
        left_out: tally.left_out,
        transforms: tally.transforms,
        grid,
        warnings: run.notes.warnings(),
        skipped: run.notes.skipped,
    })
}

/// A job whose options are checked and whose sources are open.
pub struct Run {
    pub options: RunOptions,
    pub sources: Vec<Source>,
    pub region: Option<Area>,
    pub notes: Notes,
}

impl Run {
    pub async fn open<H: Host>(host: &H, job: &Job, observer: &mut impl Observer<H::Chunk>) -> Result<Self> {
        let (options, reader_args) = RunOptions::split(&job.options)?;
        options.memory_bytes()?;
        let region = Area::from_options(host, &options).await?;
        let mut notes = Notes::new(options.ignore_failures);
        let sources = open_all(host, &job.inputs, (&options, &reader_args), &mut notes, observer).await?;
        if region.is_some() {
            crate::frame::check_all_or_none_have_a_crs(&sources)?;
        }
        let region = region.map(|region| region.beside(&sources[0])).transpose()?;
        Ok(Self { options, sources, region, notes })
    }

    /// Whether the sources' coordinates can be compared as they are; if not, warns of it.
    pub fn check_shared_frame(&mut self) -> bool {
        let first = &self.sources[0];
        let differs =
            |source: &&Source| !source.has_same_crs(first) || !source.z_unit().same_as(&first.z_unit());
        let others: Vec<&Source> = self.sources.iter().filter(differs).collect();
        for other in &others {
            let message =
                format!("the CRS or height unit differs from that of {}, and is not converted", first.name());
            self.notes.warn(other.name(), &message);
        }
        others.is_empty()
    }

    /// Passes the points to `sink` in their own coordinates. Returns the number of files read, and their tally.
    pub async fn points<H: Host>(
        &mut self,
        host: &H,
        sink: Sink,
        fold: &mut impl Fold,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<(u64, Tally)> {
        if matches!(sink, Sink::Deliver) {
            self.check_shared_frame();
        }
        let (region, columns) = (self.region.as_ref(), self.options.columns.as_deref());
        let works = self.sources.iter().map(|source| plan_points(source, region, columns, sink.clone()));
        let reading =
            Reading { sources: &self.sources, works: works.collect::<Result<_>>()?, region, grid_epsg: None };
        let read = reading.drive(host, fold, &mut self.notes, observer).await?;
        let tally = total(&read);
        if tally.used == 0 && (tally.left_out.outside_region > 0 || is_all_skipped(&read, region)) {
            return Err(no_data(&read, region));
        }
        Ok((read.len() as u64, tally))
    }

    async fn grid<H: Host>(
        &mut self,
        host: &H,
        gridding: &Gridding,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<(u64, Tally, Option<GridSummary>)> {
        let frame = Frame::new(gridding, &self.sources, self.region.as_ref(), &mut self.notes)?;
        let keys = frame.crs.as_ref().map(|crs| crs.to_geo_keys(&frame.heights)).transpose()?;
        let mut fold = None;
        if let Some(output) = &gridding.output {
            apart(check_output(host, output, &self.sources))
                .await
                .map_err(|error| error.in_file(&output.name))?;
            let sums = SumGrid::new(gridding.statistic, self.options.memory_bytes()?);
            fold = Some(GridFold {
                sums,
                growing: frame.bounds.is_none().then_some((frame.lattice, Extent::EMPTY)),
            });
        }
        let works = plan_grid(&self.sources, gridding, &frame, observer.wants_chunks())?;
        let grid_epsg = Some(frame.crs.as_ref().and_then(|crs| crs.epsg()));
        let region = frame.bounds.map(|(extent, _)| Area { extent, crs: frame.crs.clone() });
        let reading = Reading { sources: &self.sources, works, region: region.as_ref(), grid_epsg };
        let read = reading.drive(host, &mut fold, &mut self.notes, observer).await?;
        let (files, tally) = (read.len() as u64, total(&read));
        if tally.used == 0 {
            return Err(no_data(&read, self.region.as_ref()));
        }
        let (Some(output), Some(fold)) = (&gridding.output, fold) else { return Ok((files, tally, None)) };

        let window = frame
            .bounds
            .map_or_else(|| frame.lattice.covering(&tally.grid_extent), |(_, window)| Ok(window))?;
        let raster = fold.sums.finish(window);
        let z_unit = frame.heights.unit.map(|unit| unit.name).unwrap_or_default();
        let bands = gridding.statistic.bands();
        let unit = |band: &str| (!matches!(band, "count" | "weight" | "x" | "y")).then(|| z_unit.clone());
        let description = Description {
            size: window.size,
            bands: bands.iter().map(|&band| (band.to_owned(), unit(band))).collect(),
            geotransform: frame.lattice.geotransform(window.first),
            keys,
            nodata: NODATA,
            metadata: if gridding.statistic == Statistic::Stack {
                gridding.strategy.tags()
            } else {
                Vec::new()
            },
        };
        let summary = GridSummary {
            output: output.name.clone(),
            size: window.size,
            geotransform: description.geotransform,
            crs: frame.crs.map(|crs| crs.to_string()),
            z_unit,
            bands: bands.iter().map(|&band| band.to_owned()).collect(),
            filled_cells: raster.filled(),
            bytes: apart(write_raster(host, output, raster, description, observer))
                .await
                .map_err(|error| error.in_file(&output.name))?,
        };
        Ok((files, tally, Some(summary)))
    }
}

struct GridFold {
    sums: SumGrid,
    /// With no region, the extent so far: a grid that outgrows the limit fails as soon as it does.
    growing: Option<(Lattice, Extent)>,
}

impl Fold for GridFold {
    fn add(&mut self, folded: Folded, tally: &Tally) -> Result<()> {
        if let Some((lattice, extent)) = self.growing.as_mut().filter(|_| !tally.grid_extent.is_empty()) {
            *extent = extent.union(&tally.grid_extent);
            lattice.covering(extent)?;
        }
        match folded {
            Folded::Cells(partial) => self.sums.merge(&partial),
            Folded::Nothing => Ok(()),
            Folded::Scan(_) => fail!(Internal, "a scan reached a grid"),
        }
    }

    fn scratch(&self) -> Self {
        Self { sums: self.sums.scratch(), growing: self.growing }
    }

    fn absorb(&mut self, scratch: Self) {
        self.sums.absorb(scratch.sums);
        self.growing = scratch.growing;
    }
}

fn total(read: &[(&Source, Tally)]) -> Tally {
    let mut total = Tally::default();
    read.iter().for_each(|(_, tally)| total.add(tally));
    total
}

/// Whether there are points, and the readers found that the region needs none of them.
fn is_all_skipped(read: &[(&Source, Tally)], region: Option<&Area>) -> bool {
    region.is_some()
        && read.iter().all(|(_, tally)| tally.read == 0)
        && read.iter().any(|(source, _)| source.metadata().count.get() > 0)
}

/// Says why no point came through.
fn no_data(read: &[(&Source, Tally)], region: Option<&Area>) -> swathe_core::Error {
    let (first, tally) = (read[0].0, total(read));
    let mut message = match tally.read {
        0 if is_all_skipped(read, region) => "no point is in the region".to_owned(),
        0 => "there are no points to read".to_owned(),
        count => format!("no point is left of {}: {}", counted(count, "point"), tally.left_out.describe()),
    };
    if let Some(region) = region.filter(|_| tally.left_out.outside_region > 0 || is_all_skipped(read, region))
    {
        let alike = read.iter().filter(|(source, _)| source.has_same_crs(first));
        let extent = alike.fold(Extent::EMPTY, |all, (source, tally)| {
            all.union(&source.claimed_extent().filter(|_| tally.read == 0).unwrap_or(tally.source_extent))
        });
        let data = Area { extent, crs: first.crs().cloned() };
        message += &format!(". The region is {region}, and the data spans {data}");
        if let Some(extent) = data.envelope(region.crs.as_ref()).ok().filter(|converted| *converted != extent)
        {
            message += &format!(", which is {}", Area { extent, crs: region.crs.clone() });
        }
    }
    if tally.read > 0 && tally.left_out.outside_region == 0 {
        message += ". Choose the classes to use with `classes`, or take them all with `classes=all`";
    }
    let error = ErrorCode::NoData.error(message);
    if read.len() == 1 { error.in_file(first.name()) } else { error }
}
