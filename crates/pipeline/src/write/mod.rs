//! Writing points to a file.
//!
//! Each format plans an [`Encoder`] for every source, which workers apply to each piece. Its writer is an
//! async function that takes the resulting [`Batches`] in input order, while the driver's loop runs beside it.

mod columns;
mod copc;
mod las;
#[cfg(feature = "parquet")]
mod parquet;
mod relay;
mod spill;
mod target;
mod text;

use futures::future::{LocalBoxFuture, try_join};
use swathe_core::{Host, NumberType, Output, Result, apart};
use swathe_crs::Heights;

use self::relay::{Batches, Relay};
pub use self::{
    las::{LasKind, LasSettings},
    target::{Appender, Target, check_ending, make_durable},
    text::TextSettings,
};
use crate::{
    Observer, PointsSummary,
    flow::Flow,
    heights::common_heights,
    outcome::Outcome,
    planner::Plan,
    work::{Encoder, Sink, Step},
};

/// The name of an output of text that is printed.
pub const PRINTED: &str = "-";
pub const GEOTIFF_ENDINGS: [&str; 6] = ["tif", "tiff", "gtif", "gtiff", "geotiff", "cog"];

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

pub async fn write<'a, H: Host>(
    host: &'a H,
    mut plan: Plan<'a>,
    writing: &Writing,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<(Outcome, PointsSummary)> {
    let name = &writing.target.name;
    let is_printed = name == PRINTED && matches!(writing.format, Format::Text(_));
    let file = if is_printed { host.scratch().await } else { writing.target.create(host).await };
    let file = Appender::new(file?);
    plan.check_one_crs()?;
    plan.share_height_unit();
    let (crs, z_unit) = (plan.flows[0].crs().cloned(), plan.flows[0].z_unit.clone());
    let datum = common_heights(plan.sources, writing.allow_mixed_datums, plan.notes)?.datum;
    let datum = datum.map(|datum| datum.as_depth(plan.flows[0].has_depths));
    let heights = Heights { unit: Some(z_unit.clone()), datum };
    let columns = columns::choose(&mut plan.flows, writing, plan.notes)?;
    plan.thin(host, observer).await?;

    let (mut relay, batches) = Relay::new(host);
    let setting = Setting { host, columns, heights, file, batches };
    let Writer { format, encoders, finished } = match &writing.format {
        Format::Las(settings) => apart(las::writer(setting, settings, &mut plan, observer)).await?,
        Format::Text(settings) => text::writer(setting, settings, &plan.flows),
        #[cfg(feature = "parquet")]
        Format::Parquet => parquet::writer(setting, &plan.flows)?,
    };
    let work = |(flow, encoder): (&mut Flow, Encoder)| {
        let deliver = observer.wants_chunks().then(|| flow.streamed_columns(plan.options.columns.as_deref()));
        let wanted = [deliver.clone().unwrap_or_default(), encoder.columns()].concat();
        let texts = encoder.texts();
        let mut work = flow.finish(&wanted, Sink::Encode { encoder, deliver })?;
        flow.source.reader.add_texts(&mut work.decoder, &texts);
        for step in work.steps.iter_mut().filter(|_| !texts.is_empty()) {
            if let Step::Custom(handover) = step {
                handover.carry_rows();
            }
        }
        Ok(work)
    };
    let works = plan.flows.iter_mut().zip(encoders).map(work).collect::<Result<_>>()?;
    let epsg = crs.as_ref().and_then(|crs| crs.epsg());
    let watching = &mut *observer;
    let reading = async move {
        let outcome = plan.read(host, (works, Some(epsg)), &mut relay, watching).await?;
        // An empty file converts to an empty file, but a filter that leaves nothing is a mistake.
        outcome.check_used(outcome.tally.read > 0 || plan.bounds.is_some()).map(|()| outcome)
    };
    let finished = async { finished.await.map_err(|error| error.in_file(name)) };
    let (outcome, file) = try_join(apart(reading), finished).await?;
    let bytes = file.length;
    match is_printed {
        true => apart(text::print(file, &mut |lines| observer.print_lines(lines))).await?,
        false => file.file.commit().await.map_err(|error| error.in_file(name))?,
    }
    let (output, format, crs) = (name.clone(), format.to_owned(), crs.map(|crs| crs.to_string()));
    Ok((outcome, PointsSummary { output, format, crs, z_unit: z_unit.name, bytes }))
}
