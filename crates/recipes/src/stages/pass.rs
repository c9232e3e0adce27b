//! One pass of stream hooks over the points of some inputs.

use serde_json::Value;
use swathe_core::{Host, Result, deferred, fail, out_of_line};
use swathe_engine::{planner::Planner, run::Run, sink::PassOn, stream::stream};
use swathe_hooks::{
    chain::Chain,
    points::make,
    registry::{leave_classes_to, with_own_maps},
};
use swathe_job::{job::Job, observer::Observer, summary::Summary};

/// Runs one pass. All the job's hooks are stream hooks, and only the last may write a file.
/// `outputs` are the files of the whole run.
pub async fn run_stream<H: Host>(
    host: &H,
    mut job: Job,
    outputs: &[String],
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Summary> {
    let chain = chain_of(&mut job)?;
    let mut run = match chain.checks_files {
        true => deferred(|| Run::open_for_checking(host, &job, outputs, observer)).await?,
        false => out_of_line(Run::open_for(host, &job, outputs, observer)).await?,
    };
    leave_classes_to(&job.hooks, &mut run.sources);
    run_opened(host, chain, &mut run, observer).await
}

/// Takes the sources of `run` through `chain`.
pub async fn run_opened<H: Host>(
    host: &H,
    mut chain: Chain,
    run: &mut Run,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Summary> {
    if run.options.preview.is_some() && !(chain.end.is_none() && observer.wants_chunks()) {
        fail!(
            InvalidArgument,
            "`preview` is for points that are streamed; to thin an output, use `decimate`"
        );
    }
    let output = chain.place_target(&run.options);
    let maps = with_own_maps(chain.maps);
    let mut summary = match &chain.end {
        Some(end) => make(&**end, host, run, &maps, observer).await?,
        None => {
            let mut planner = Planner::new(run);
            out_of_line(planner.select_and_map(host, &maps)).await?;
            let mut sink = if observer.wants_chunks() { PassOn::ToCaller } else { PassOn::ToNobody };
            out_of_line(stream(host, planner, sink, &mut sink, observer)).await?.into_summary()
        }
    };
    summary.outputs.splice(..0, output.map(|target| target.name));
    Ok(Summary {
        warnings: run.notes.warnings(),
        advice: run.notes.advice(),
        skipped: std::mem::take(&mut run.notes.skipped),
        remarks: std::mem::take(&mut run.notes.remarks),
        used_neighbours: run.notes.used_neighbours,
        ..summary
    })
}

/// Builds the job's chain, and gives its inputs the reader arguments that the hooks set.
pub fn chain_of(job: &mut Job) -> Result<Chain> {
    let chain = Chain::new(&job.hooks)?;
    for inputs in job.inputs.chunk_by_mut(|a, b| a.hooks == b.hooks) {
        let own = Chain::new(&inputs[0].hooks)?.reader_args;
        for input in inputs {
            for (args, group) in [(&own, input.owner + 1), (&chain.reader_args, 0)] {
                // A null marks an argument that is meant for other files.
                let is_for_it = |(name, _): &(String, Value)| input.args.get(name) != Some(&Value::Null);
                input.args.extend(args.clone().into_iter().filter(is_for_it).collect::<Vec<_>>());
                input.shared.extend(args.keys().map(|name| (name.clone(), group)));
            }
        }
    }
    Ok(chain)
}
