//! One pass of stream hooks over the points of some inputs.

use serde_json::Value;
use swathe_core::{Host, Result, deferred, fail, out_of_line};
use swathe_engine::{outcome::Outcome, planner::Planner, run::Run, stream::stream, work::Sink};
use swathe_hooks::{
    chain::{Chain, End},
    registry::with_own_maps,
};
use swathe_job::{job::Job, observer::Observer, summary::Summary};
use swathe_products::{
    gridder::{GridFold, grid},
    gridding::Gridding,
    state::State,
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
    let maps = with_own_maps(maps);
    let mut run = out_of_line(Run::open_for(host, &job, outputs, observer)).await?;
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
    let mut planner = Planner::new(&mut run);
    let (Outcome { files, tally, sources, .. }, grid, points) = match &end {
        End::Grid(gridding) => {
            let (outcome, written) =
                out_of_line(grid(host, planner, &maps, gridding, state.as_mut(), observer)).await?;
            (outcome, written, None)
        }
        End::Write(writing) => {
            out_of_line(planner.select_and_map(host, &maps)).await?;
            let (outcome, written) = out_of_line(write(host, planner, writing, observer)).await?;
            (outcome, None, Some(written))
        }
        End::Caller => {
            out_of_line(planner.select_and_map(host, &maps)).await?;
            let sink = if observer.wants_chunks() { Sink::Deliver } else { Sink::Count };
            (out_of_line(stream(host, planner, sink, &mut None::<GridFold<H>>, observer)).await?, None, None)
        }
    };
    Ok(Summary {
        grid,
        points,
        warnings: run.notes.warnings(),
        advice: run.notes.advice(),
        skipped: run.notes.skipped,
        outputs: output.into_iter().map(|target| target.name).chain(state.map(|state| state.name)).collect(),
        sources,
        ..tally.into_summary(files)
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
