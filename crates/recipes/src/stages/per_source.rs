//! A pass whose output has `{base}` or `{name}` in its name, and so writes a file for each source or module.

use std::collections::HashMap;

use swathe_core::{ErrorCode, Host, Result, out_of_line};
use swathe_hooks::chain::Chain;
use swathe_job::{
    distinct::Distinct,
    job::{Input, Job},
    notes::Notes,
    observer::Observer,
    options::RunOptions,
    summary::Summary,
};
use swathe_sources::{input::ReadOptions, opening::SettingsByFile};

use super::{
    pass::{chain_of, run_stream},
    survey_tiles::SurveyTiles,
};

const SEAMS: &str = "it was computed without the points of the other outputs, so it may not match them at its edges. \
    Only sources that state their bounds, share a CRS and hooks, and overlap little are taken for tiles of one survey";

/// Runs `job` once for each distinct output. `outputs` has one for each of its inputs.
pub async fn run<H: Host>(
    host: &H,
    mut job: Job,
    outputs: Vec<String>,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Summary> {
    let ((options, reader_args), mut whole) = (RunOptions::split(&job.options)?, job.clone());
    let mut notes = Notes::new(options.ignore_failures);
    let chain = chain_of(&mut whole)?;
    let of_module = whole.inputs.first().map(|input| Chain::new(&input.hooks)).transpose()?;
    // A report and a stack's state list every source of their run.
    let can_borrow =
        !chain.checks_files && chain.end.as_ref().is_some_and(|end| end.other_files().is_empty());
    let needs_neighbours = chain.needs_neighbours || of_module.is_some_and(|own| own.needs_neighbours);
    let settled = out_of_line(SettingsByFile::new(
        host,
        &whole.inputs,
        ReadOptions { options: &options, reader_args: &reader_args },
        &mut notes,
    ))
    .await?;
    let (mut groups, mut places) = (Vec::<(String, Vec<Input>)>::new(), HashMap::new());
    for (input, output) in std::mem::take(&mut job.inputs).into_iter().zip(outputs) {
        let place = *places.entry(output.clone()).or_insert(groups.len());
        groups.extend((place == groups.len()).then(|| (output, Vec::new())));
        groups[place].1.push(settled.input(input));
    }
    let (mut all, mut last_error) = (Summary::default(), None);
    let has_several = groups.len() > 1;
    let job_of = |(output, inputs): (String, Vec<Input>)| {
        let mut job = Job { inputs, ..job.clone() };
        if let Some(args) = job.hooks.last_mut().and_then(|writer| writer.args.as_object_mut()) {
            args.shift_remove("output_path");
            args.insert("output".into(), output.clone().into());
        }
        if job.inputs.len() == 1 {
            // With one input, its own error is more useful than a report that nothing could be
            // read.
            job.options.shift_remove("ignoreFailures");
        }
        (output, job)
    };
    let (outputs, jobs): (Vec<_>, Vec<_>) = groups.into_iter().map(job_of).unzip();
    let mut survey = match has_several && needs_neighbours && can_borrow {
        true => out_of_line(SurveyTiles::open(host, &jobs, options.ignore_failures, observer)).await?,
        false => None,
    };
    for (place, (output, job)) in outputs.into_iter().zip(jobs).enumerate() {
        let result = match &mut survey {
            Some(survey) => out_of_line(survey.run(host, place, job, observer)).await,
            None => out_of_line(run_stream(host, job, &[], observer)).await,
        };
        match result {
            Ok(summary) => {
                if summary.used_neighbours && has_several && survey.is_none() {
                    notes.warn(&output, SEAMS);
                }
                all.add_totals(&summary);
                all.remarks.extend(summary.remarks.iter().map(|remark| format!("for {output}, {remark}")));
                all.warnings.extend(summary.warnings);
                all.advice.extend(summary.advice);
                all.sources.extend(summary.sources);
            }
            Err(error) => {
                match error.code {
                    ErrorCode::NoData => notes.warn(&output, "no point is left for it, so it is not written"),
                    _ => notes.skip_or_fail(error.clone())?,
                }
                last_error = Some(error);
            }
        }
    }
    all.warnings = Distinct::from_iter(all.warnings.into_iter().chain(notes.warnings())).list;
    all.skipped.extend(notes.skipped);
    last_error.filter(|_| all.outputs.is_empty()).map_or(Ok(all), Err)
}
