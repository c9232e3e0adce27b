//! Writing points to a file.
//!
//! Each format plans an [`Encoder`] for every source, which workers apply to each piece. Its writer is an
//! async function that takes the resulting [`Batches`] in input order, while the driver's loop runs beside it.

mod columns;
mod copc;
mod encode;
mod las;
mod measure;
mod octree;
#[cfg(feature = "parquet")]
mod parquet;
mod relay;
mod spill;
mod text;

use futures::future::{LocalBoxFuture, try_join};
use swathe_core::{Host, NumberType, Output, Result, out_of_line};
use swathe_crs::Heights;
use swathe_engine::{
    outcome::Outcome,
    pipeline::Pipeline,
    planner::{Maps, Planner},
    product::{End, Gives, Product},
    reading::ChunkCrs,
    run::Run,
    work::PlannedStep,
};
use swathe_job::{
    observer::Observer,
    summary::{PointsSummary, Summary},
    target::{Appender, PRINTED, Target},
};
use swathe_sources::heights::common_heights;

use self::{
    encode::Encoder,
    relay::{Batches, Relay},
};
pub use self::{
    encode::{CompressUnit, Encode},
    las::{LasKind, LasSettings},
    measure::MeasureAxes,
    octree::{NodeUnit, SortUnit, SubtreeUnit},
    text::TextSettings,
};

/// What a writing hook asks for.
pub struct Writing {
    pub target: Target,
    pub format: Format,
    pub columns: Columns,
    pub allow_mixed_datums: bool,
}

pub enum Format {
    Las(LasSettings),
    Text(TextSettings),
    #[cfg(feature = "parquet")]
    Parquet,
}

pub enum Columns {
    /// The format's own choice.
    Usual,
    All,
    Only(Vec<String>),
}

/// A format's plan for a run.
struct Writer<'a, O> {
    format: &'static str,
    /// One for each source.
    encoders: Vec<Encoder>,
    /// Takes the batches to their end, and gives the file back finished but not committed.
    finished: LocalBoxFuture<'a, Result<Appender<O>>>,
}

/// What every format is given.
struct Setting<'a, H: Host> {
    host: &'a H,
    /// The columns to write, each of which at least one source has.
    columns: Vec<(String, NumberType)>,
    heights: Heights,
    file: Appender<H::Output>,
    batches: Batches,
}

impl End for Writing {
    fn target(&mut self) -> Option<&mut Target> {
        Some(&mut self.target)
    }

    fn other_files(&self) -> Vec<String> {
        Vec::new()
    }

    fn gives(&self) -> Gives {
        Gives::Points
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
        out_of_line(planner.select_and_map(host, maps)).await?;
        let (outcome, written) = out_of_line(write(host, planner, self, observer)).await?;
        Ok(Summary { points: Some(written), ..outcome.into_summary() })
    }
}

async fn write<'a, H: Host>(
    host: &'a H,
    mut planner: Planner<'a>,
    writing: &Writing,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<(Outcome, PointsSummary)> {
    let name = &writing.target.name;
    let is_printed = name == PRINTED && matches!(writing.format, Format::Text(_));
    let file = if is_printed { host.scratch().await } else { writing.target.create(host).await };
    let file = Appender::new(file?);
    planner.check_one_crs()?;
    planner.share_height_unit();
    let (crs, z_unit) = (planner.pipelines[0].crs().cloned(), planner.pipelines[0].z_unit.clone());
    let datum = common_heights(planner.sources, writing.allow_mixed_datums, planner.notes)?.datum;
    let datum = datum.filter(|_| !planner.pipelines[0].is_above_ground);
    let datum = datum.map(|datum| datum.as_depth(planner.pipelines[0].has_depths));
    let heights = Heights { unit: Some(z_unit.clone()), datum };
    let columns = columns::choose(&mut planner.pipelines, writing, planner.notes)?;
    planner.run_early_passes(host, observer).await?;

    let (mut relay, batches) = Relay::new(host);
    let setting = Setting { host, columns, heights, file, batches };
    let Writer { format, encoders, finished } = match &writing.format {
        Format::Las(settings) => out_of_line(las::writer(setting, settings, &mut planner, observer)).await?,
        Format::Text(settings) => text::writer(setting, settings, &planner.pipelines),
        #[cfg(feature = "parquet")]
        Format::Parquet => parquet::writer(setting, &planner.pipelines)?,
    };
    let work = |(pipeline, encoder): (&mut Pipeline<'a>, Encoder)| {
        let deliver =
            observer.wants_chunks().then(|| pipeline.streamed_columns(planner.options.columns.as_deref()));
        let wanted = [deliver.clone().unwrap_or_default(), encoder.columns()].concat();
        let texts = encoder.texts();
        let mut work = pipeline.finish(&wanted, Encode { encoder, deliver })?;
        pipeline.source.reader.add_texts(&mut work.decoder, &texts)?;
        for step in work.steps.iter_mut().filter(|_| !texts.is_empty()) {
            if let PlannedStep::Custom(handover) = step {
                handover.carry_rows();
            }
        }
        Ok(work)
    };
    let works = planner.pipelines.iter_mut().zip(encoders).map(work).collect::<Result<_>>()?;
    let epsg = crs.as_ref().and_then(|crs| crs.epsg());
    let watching = &mut *observer;
    let reading = async move {
        let outcome = planner.read(host, works, ChunkCrs::Shared(epsg), &mut relay, watching).await?;
        // An empty file converts to an empty file, but a filter that leaves nothing is a mistake.
        outcome.check_used(outcome.tally.read > 0 || planner.bounds.is_some()).map(|()| outcome)
    };
    let finished = async { finished.await.map_err(|error| error.in_file(name)) };
    let (outcome, file) = try_join(out_of_line(reading), finished).await?;
    let bytes = file.length;
    match is_printed {
        true => out_of_line(text::print(file, &mut |lines| observer.print_lines(lines))).await?,
        false => file.file.commit().await.map_err(|error| error.in_file(name))?,
    }
    let (output, format, crs) = (name.clone(), format.to_owned(), crs.map(|crs| crs.to_string()));
    Ok((outcome, PointsSummary { output, format, crs, z_unit: z_unit.name, bytes }))
}
