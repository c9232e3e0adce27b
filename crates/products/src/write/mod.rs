//! Writing points to a file.
//!
//! Each format plans an [`Encoder`] for every source, which workers apply to each piece. Its writer is an
//! async function that takes the resulting [`Batches`] in input order, while the driver's loop runs beside it.

mod blocks;
mod columns;
mod copc;
mod encode;
mod las;
mod measure;
mod octree;
mod parquet;
mod relay;
mod spill;
mod split;
mod text;
mod tile_size;
mod tiles;

use futures::future::{LocalBoxFuture, try_join};
use swathe_core::{Host, Increment, NumberType, Output, Result, deferred, out_of_line};
use swathe_crs::Heights;
use swathe_engine::{
    datums::common_heights,
    outcome::Outcome,
    pipeline::Pipeline,
    planner::{Maps, Planner},
    product::{End, Gives, OtherFile, Product},
    reading::ChunkCrs,
    run::Run,
    sink::{Fold, Sink},
    work::PlannedStep,
};
use swathe_job::{
    observer::Observer,
    summary::{PointsSummary, Summary},
    target::{Appender, PRINTED, Target},
};

use self::{
    encode::Encoder,
    relay::{Batches, Relay},
    split::StoredPlane,
};
pub use self::{
    encode::{CompressUnit, Encode},
    las::{LasKind, LasSettings},
    measure::MeasureAxes,
    octree::{NodeUnit, SortUnit, SubtreeUnit},
    split::EncodeByTile,
    text::TextSettings,
    tile_size::{check_tile_name, parse_tile},
};

/// What a writing hook asks for.
pub struct Writing {
    pub target: Target,
    pub format: Format,
    pub columns: Columns,
    pub allow_mixed_datums: bool,
    /// With this, the target's name is a pattern for the names of tiles.
    pub tile: Option<Increment>,
}

pub enum Format {
    Las(LasSettings),
    Text(TextSettings),
    Parquet,
}

pub enum Columns {
    /// The format's own choice.
    Usual,
    All,
    Only(Vec<String>),
}

/// How one format writes a run's points.
struct Writer<'a, O> {
    format: &'static str,
    /// The encoder of each source.
    encoders: Vec<Encoder>,
    /// How x and y are rounded, if they are stored as integers.
    plane: Option<StoredPlane>,
    fill: FillFile<'a, O>,
}

/// Takes one file's batches to their end, and gives the file back finished but not committed.
type FillFile<'a, O> = Box<dyn Fn(Appender<O>, Batches) -> LocalBoxFuture<'a, Result<Appender<O>>> + 'a>;

/// The inputs of every format's writer.
struct Setting<'a, H: Host> {
    host: &'a H,
    /// The columns to write, each of which at least one source has.
    columns: Vec<(String, NumberType)>,
    heights: Heights,
}

impl End for Writing {
    fn target(&mut self) -> Option<&mut Target> {
        Some(&mut self.target)
    }

    fn other_files(&self) -> Vec<OtherFile> {
        Vec::new()
    }

    fn gives(&self) -> Gives {
        if self.tile.is_some() { Gives::TilesOfPoints } else { Gives::Points }
    }
}

impl Product for Writing {
    async fn make<H: Host>(
        &self,
        host: &H,
        run: &mut Run,
        maps: &Maps,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Summary> {
        let mut planner = Planner::new(run);
        planner.mixes_datums = self.allow_mixed_datums;
        out_of_line(planner.select_and_map(host, maps)).await?;
        out_of_line(planner.finish_with_neighbours(host, observer)).await?;
        match self.tile {
            Some(size) => deferred(|| tiles::write(host, planner, self, size, observer)).await,
            None => out_of_line(write(host, planner, self, observer)).await,
        }
    }
}

async fn write<'a, H: Host>(
    host: &'a H,
    mut planner: Planner<'a>,
    writing: &Writing,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Summary> {
    let name = &writing.target.name;
    let is_printed = name == PRINTED && matches!(writing.format, Format::Text(_));
    let file = if is_printed { host.scratch().await } else { writing.target.create(host).await };
    let file = Appender::new(file?);
    let Writer { format, encoders, fill, .. } =
        out_of_line(plan(host, &mut planner, writing, observer)).await?;
    let (mut relay, batches) = Relay::new(host);
    let (planning, watching) = (&mut planner, &mut *observer);
    let reading = async move { read(host, planning, encoders, |encode| encode, &mut relay, watching).await };
    let finished = async { fill(file, batches).await.map_err(|error| error.in_file(name)) };
    let (outcome, file) = try_join(out_of_line(reading), finished).await?;
    let bytes = file.length;
    match is_printed {
        true => out_of_line(text::print(file, &mut |lines| observer.print_lines(lines))).await?,
        false => file.file.commit().await.map_err(|error| error.in_file(name))?,
    }
    Ok(Summary { points: Some(describe(&planner, name, format, bytes)), ..outcome.into_summary() })
}

/// Settles the columns, the heights and the layout that every file of the run has.
async fn plan<'a, H: Host>(
    host: &'a H,
    planner: &mut Planner<'a>,
    writing: &Writing,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Writer<'a, H::Output>> {
    planner.check_one_crs()?;
    planner.share_datum();
    planner.share_height_unit();
    let z_unit = planner.pipelines[0].z_unit.clone();
    let datum =
        common_heights(planner.sources, &planner.pipelines, writing.allow_mixed_datums, planner.notes)?.datum;
    let datum = datum.filter(|_| !planner.pipelines[0].is_above_ground);
    let datum = datum.map(|datum| datum.as_depth(planner.pipelines[0].has_depths));
    let heights = Heights { unit: Some(z_unit), datum };
    let columns = columns::choose(&mut planner.pipelines, writing, planner.notes)?;
    planner.run_early_passes(host, observer).await?;

    let setting = Setting { host, columns, heights };
    match &writing.format {
        Format::Las(settings) => {
            out_of_line(las::writer(setting, settings, writing.tile.is_some(), planner, observer)).await
        }
        Format::Text(settings) => Ok(text::writer(setting, settings, &planner.pipelines)),
        Format::Parquet => {
            Ok(swathe_core::deferred(async || parquet::writer(setting, &planner.pipelines)).await)
        }
    }
}

/// Encodes every source's points into `fold`, through the sink that `sink_of` makes of its encoder.
async fn read<'a, H: Host, S: Sink>(
    host: &'a H,
    planner: &mut Planner<'a>,
    encoders: Vec<Encoder>,
    sink_of: impl Fn(Encode) -> S,
    fold: &mut impl Fold<Sink = S>,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Outcome> {
    let work = |(pipeline, encoder): (&mut Pipeline<'a>, Encoder)| {
        let deliver =
            observer.wants_chunks().then(|| pipeline.streamed_columns(planner.options.columns.as_deref()));
        let wanted = [deliver.clone().unwrap_or_default(), encoder.columns()].concat();
        let texts = encoder.texts();
        let mut work = pipeline.finish(&wanted, sink_of(Encode { encoder, deliver }))?;
        pipeline.source.reader.add_texts(&mut work.decoder, &texts)?;
        for step in work.steps.iter_mut().filter(|_| !texts.is_empty()) {
            if let PlannedStep::Custom(handover) = step {
                handover.carry_rows();
            }
        }
        Ok(work)
    };
    let works = planner.pipelines.iter_mut().zip(encoders).map(work).collect::<Result<_>>()?;
    let epsg = planner.pipelines[0].crs().and_then(|crs| crs.epsg());
    let outcome = planner.read(host, works, ChunkCrs::Shared(epsg), fold, observer).await?;
    // An empty file converts to an empty file, but a filter that leaves nothing is a mistake.
    outcome.check_used(outcome.tally.read > 0 || planner.bounds.is_some()).map(|()| outcome)
}

fn describe(planner: &Planner, name: &str, format: &str, bytes: u64) -> PointsSummary {
    let first = &planner.pipelines[0];
    let (crs, z_unit) = (first.crs().map(|crs| crs.to_string()), first.z_unit.name.clone());
    PointsSummary { output: name.to_owned(), format: format.to_owned(), crs, z_unit, bytes }
}
