//! One pass of stream hooks over the points of some inputs.

use serde_json::Value;
use swathe_core::{Host, Result, apart, deferred, fail};

use crate::{
    Job, Observer, Summary,
    copies::drop_copies,
    drive::Fold,
    flow::Flow,
    gridder::{GridFold, grid},
    heights::{check_directions, common_heights},
    hooks::{Chain, End, Gridding},
    input::check_singled,
    opening::open_all,
    options::RunOptions,
    outcome::Outcome,
    planner::{Plan, Purpose},
    region::Area,
    source::Source,
    state::State,
    summary::Notes,
    work::{Sink, Step, Tally},
    write::write,
};

/// The hooks of `job` and of its inputs are stream hooks, and only the job's last may write a file.
/// `outputs` are those of the whole run.
pub async fn run_stream<H: Host>(
    host: &H,
    mut job: Job,
    outputs: &[String],
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Summary> {
    let Chain { maps, mut end, .. } = chain_of(&mut job)?;
    let mut run = apart(Run::open_for(host, &job, outputs, observer)).await?;
    if run.options.preview.is_some() && !(matches!(end, End::Caller) && observer.wants_chunks()) {
        fail!(
            InvalidArgument,
            "`preview` is for points that are streamed; to thin an output, use `decimate`"
        );
    }
    let output = end.place(&run.options);
    let mut state = None;
    if let End::Grid(gridding @ Gridding { state: Some(keeping), .. }) = &end {
        state = Some(deferred(|| State::open(host, gridding, keeping, &mut run)).await?);
    }
    let mut plan = Plan::new(&mut run);
    let (Outcome { files, tally, sources, .. }, grid, points) = match &end {
        End::Grid(gridding) => {
            let (outcome, written) =
                apart(grid(host, plan, &maps, gridding, state.as_mut(), observer)).await?;
            (outcome, written, None)
        }
        End::Write(writing) => {
            apart(plan.select_and_map(host, &maps)).await?;
            let (outcome, written) = apart(write(host, plan, writing, observer)).await?;
            (outcome, None, Some(written))
        }
        End::Caller => {
            apart(plan.select_and_map(host, &maps)).await?;
            let sink = if observer.wants_chunks() { Sink::Deliver } else { Sink::Count };
            (apart(stream(host, plan, sink, &mut None::<GridFold<H>>, observer)).await?, None, None)
        }
    };
    Ok(Summary {
        grid,
        points,
        warnings: run.notes.warnings(),
        skipped: run.notes.skipped,
        outputs: output.into_iter().map(|target| target.name).chain(state.map(|state| state.name)).collect(),
        sources,
        ..Summary::of_tally(tally, files)
    })
}

/// Also gives the job's inputs the reader arguments that their hooks set.
pub fn chain_of(job: &mut Job) -> Result<Chain> {
    let chain = Chain::new(&job.hooks)?;
    for inputs in job.inputs.chunk_by_mut(|a, b| a.hooks == b.hooks) {
        let own = Chain::new(&inputs[0].hooks)?.reader_args;
        for input in inputs {
            for (args, group) in [(&own, input.owner + 1), (&chain.reader_args, 0)] {
                // A null says that the argument has been found to be for other files.
                let is_for_it = |(name, _): &(String, Value)| input.args.get(name) != Some(&Value::Null);
                input.args.extend(args.clone().into_iter().filter(is_for_it).collect::<Vec<_>>());
                input.shared.extend(args.keys().map(|name| (name.clone(), group)));
            }
        }
    }
    Ok(chain)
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
        apart(check_singled(host, &job.inputs, &job.options)).await?;
        Self::open_for(host, job, &[], observer).await
    }

    pub async fn open_for<H: Host>(
        host: &H,
        job: &Job,
        outputs: &[String],
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Self> {
        let mut run = apart(Self::open_with_copies(host, job, outputs, observer)).await?;
        apart(drop_copies(host, &mut run)).await?;
        if let Some(region) = &mut run.region {
            crate::frame::check_all_or_none_have_a_crs(&run.sources)?;
            *region = region.beside(&run.sources[0])?;
        }
        Ok(run)
    }

    /// Every input, even those that hold the points of another. The region is left as it was given.
    pub async fn open_with_copies<H: Host>(
        host: &H,
        job: &Job,
        outputs: &[String],
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Self> {
        let (mut options, reader_args) = RunOptions::split(&job.options)?;
        options.outputs = outputs.to_vec();
        let region = Area::from_options(host, &options).await?;
        let mut notes = Notes::new(options.ignore_failures);
        let sources = open_all(host, &job.inputs, (&options, &reader_args), &mut notes, observer).await?;
        Ok(Self { options, sources, region, notes })
    }

    /// Whether the sources' coordinates can be compared as they are; if not, warns of it.
    pub fn check_shared_frame(&mut self) -> bool {
        check_shared_frame(&self.sources.iter().map(Flow::new).collect::<Vec<_>>(), &mut self.notes)
    }

    /// Passes the points to `sink` in their own coordinates. Returns the number of files read, and their tally.
    pub async fn points<H: Host>(
        &mut self,
        host: &H,
        sink: Sink,
        fold: &mut impl Fold,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<(u64, Tally)> {
        let mut plan = Plan::new(self);
        plan.purpose = Purpose::Describe;
        plan.select_and_map(host, &[]).await?;
        stream(host, plan, sink, fold, observer).await.map(|outcome| (outcome.files, outcome.tally))
    }
}

async fn stream<H: Host>(
    host: &H,
    mut plan: Plan<'_>,
    sink: Sink,
    fold: &mut impl Fold,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Outcome> {
    let first = &plan.flows[0];
    let epsg = plan.flows.iter().all(|flow| flow.has_same_crs(first)).then(|| first.crs()?.epsg());
    if matches!(sink, Sink::Deliver) {
        // A chunk names its own CRS, but nothing of its heights.
        plan.share_height_unit();
        match epsg {
            Some(_) => common_heights(plan.sources, false, plan.notes).map(drop)?,
            None => check_directions(plan.sources)?,
        }
        check_shared_frame(&plan.flows, plan.notes);
    }
    plan.thin(host, observer).await?;
    let chosen = plan.options.columns.as_deref();
    let work = |flow: &mut Flow| {
        let wanted = flow.streamed_columns(chosen);
        flow.steps.extend(chosen.is_some().then(|| Step::KeepColumns(wanted.clone())));
        flow.finish(&wanted, sink.clone())
    };
    let works = plan.flows.iter_mut().map(work).collect::<Result<_>>()?;
    let outcome = plan.read(host, (works, epsg), fold, observer).await?;
    outcome.check_used(outcome.missed_the_area).map(|()| outcome)
}

fn check_shared_frame(flows: &[Flow], notes: &mut Notes) -> bool {
    let first = &flows[0];
    let message =
        format!("the CRS or height unit differs from that of {}, and is not converted", first.name());
    let others = flows.iter().filter(|flow| !flow.has_same_crs(first) || !flow.z_unit.same_as(&first.z_unit));
    others.inspect(|other| notes.warn(other.name(), &message)).count() == 0
}
