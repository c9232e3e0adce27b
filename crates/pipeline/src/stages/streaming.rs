//! The stream stage: entries become inputs, and each hook that writes a file gets a pass over their points.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use swathe_core::{Host, Result, apart, counted, deferred, fail};

use super::{Context, Item, per_source};
use crate::{
    ChunkOrigin, HookCall, Input, Job, Observer, Progress, Summary,
    hooks::{Chain, HookStage},
    options::RunOptions,
    recipe::{Pass, Program},
    registry::Readers,
    remote::shown,
    run::run_stream,
    write::PRINTED,
};

/// An entry's fields that tell how to read it.
const READER_FIELDS: [&str; 5] = ["profile", "data_type", "src_srs", "vert_srs", "z_unit"];

/// Fails now for an output that could not be put in place after the downloads.
pub async fn check_outputs(host: &impl Host, program: &Program, options: &RunOptions) -> Result<()> {
    for pass in program.passes.iter().filter(|pass| pass.template().is_none()) {
        if let Some(target) = Chain::new(&pass.hooks)?.end.place(options) {
            target.create(host, &[]).await?;
        }
    }
    Ok(())
}

/// Each input comes with the place of its module.
pub async fn of_inputs<H: Host>(
    host: &H,
    program: &Program,
    inputs: Vec<(usize, Input)>,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Summary> {
    let mut all = Summary { warnings: program.warnings.clone(), ..Summary::default() };
    let (caller, outputs) = (Pass::default(), program.outputs());
    let needs_caller =
        program.passes.last().is_none_or(|last| last.module.is_some() && observer.wants_chunks());
    let passes: Vec<_> = program.passes.iter().chain(needs_caller.then_some(&caller)).collect();
    for (index, pass) in passes.iter().enumerate() {
        let job = job_of(program, pass, &inputs);
        if !job.inputs.is_empty() || pass.module.is_none() {
            let mut observer = Delivering { observer: &mut *observer, is_last: index + 1 == passes.len() };
            let running = match pass.template() {
                Some(output) => {
                    let fill = |(module, input): &(usize, Input)| {
                        per_source::fill(output, &input.path, &program.modules[*module].name)
                    };
                    let names = inputs_of(pass, &inputs).map(fill).collect();
                    apart(deferred(|| per_source::run(host, job, names, &mut observer)))
                }
                None => apart(run_stream(host, job, &outputs, &mut observer)),
            };
            all.add_pass(running.await?);
        }
    }
    Ok(all)
}

fn inputs_of<'a>(pass: &Pass, inputs: &'a [(usize, Input)]) -> impl Iterator<Item = &'a (usize, Input)> {
    inputs.iter().filter(|(module, _)| pass.module.is_none_or(|only| only == *module))
}

pub fn job_of(program: &Program, pass: &Pass, inputs: &[(usize, Input)]) -> Job {
    let with_maps = |(module, input): &(usize, Input)| {
        let hooks: &[HookCall] = if pass.module.is_none() { &program.modules[*module].maps } else { &[] };
        Input { hooks: hooks.to_vec(), owner: *module, ..input.clone() }
    };
    Job {
        inputs: inputs_of(pass, inputs).map(with_maps).collect(),
        options: program.options.clone(),
        hooks: pass.hooks.clone(),
        recipe: None,
    }
}

pub async fn of_items<H: Host>(
    cx: &Context<'_, H>,
    items: &mut [Item],
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Summary> {
    let (inputs, places) = inputs_among(cx, items)?;
    record(cx, items, &places, of_inputs(cx.host, cx.program, inputs, observer).await)
}

/// For the name of each source, the entries that it is.
type Places = HashMap<String, Vec<usize>>;

pub fn inputs_among<H: Host>(cx: &Context<'_, H>, items: &[Item]) -> Result<(Vec<(usize, Input)>, Places)> {
    cx.step.set((HookStage::Stream, "stream"));
    let (mut inputs, mut places) = (Vec::new(), Places::new());
    for place in readable(cx, items) {
        let item = &items[place];
        for name in [shown(item.location()), item.path().to_owned()] {
            places.entry(name).or_default().push(place);
        }
        inputs.push((item.module, input(cx.program, item)));
    }
    if inputs.is_empty() {
        fail!(NoData, "no entry is left for the stream hooks to read");
    }
    Ok((inputs, places))
}

/// Tells the entries what the stream made of them.
pub fn record<H: Host>(
    cx: &Context<'_, H>,
    items: &mut [Item],
    places: &Places,
    streamed: Result<Summary>,
) -> Result<Summary> {
    let named = |name: &str| places.get(name).into_iter().flatten().copied().collect::<HashSet<_>>();
    let summary = streamed.inspect_err(|error| {
        for place in error.file.iter().flat_map(|file| named(file)) {
            items[place].fail(error, HookStage::Stream, "stream");
        }
    })?;
    for skipped in &summary.skipped {
        for place in named(&skipped.file) {
            items[place].fail(&skipped.code.error(&skipped.reason), HookStage::Stream, "stream");
        }
    }
    let timestamp = cx.timestamp();
    for source in &summary.sources {
        for place in named(&source.name) {
            let item = &mut items[place];
            for (key, value) in [("status", 0), ("points_read", source.read), ("points_used", source.used)] {
                item.set(key, value);
            }
            item.set("stream_type", "point-stream");
            let module = item.module;
            let is_own = |owner: Option<usize>| owner.is_none_or(|owner| owner == module);
            for (_, call) in cx
                .program
                .scoped_calls()
                .filter(|(owner, call)| call.stage == HookStage::Stream && is_own(*owner))
            {
                item.add_history(json!({ "hook": call.name, "stage": call.stage, "timestamp": timestamp }));
            }
            for (pass, path) in cx
                .program
                .passes
                .iter()
                .filter_map(|pass| Some((pass, pass.output.as_ref()?)))
                .filter(|(pass, path)| is_own(pass.module) && *path != PRINTED)
            {
                let path = &per_source::fill(path, item.location(), &cx.program.modules[module].name);
                item.set_within(
                    "artifacts",
                    &pass.hooks[pass.hooks.len() - 1].name,
                    cx.target(path, false).name,
                );
            }
        }
    }
    cx.latest_dem.replace(summary.grid.as_ref().map(|grid| grid.output.clone()));
    Ok(summary)
}

/// The places of the entries to read. An archive's other members, such as its metadata, are not.
pub fn readable<H: Host>(cx: &Context<'_, H>, items: &[Item]) -> Vec<usize> {
    let readers = Readers::new(cx.host);
    let is_data = |item: &&Item| {
        let name = item.name().to_lowercase();
        readers.by_extension(&name).is_some() && !name.ends_with(".txt")
    };
    let with_data: HashSet<_> = items.iter().filter(is_data).filter_map(|item| item.text("src_fn")).collect();
    let is_beside_data = |item: &Item| {
        !is_data(&item) && item.text("src_fn").is_some_and(|archive| with_data.contains(archive))
    };
    let others = items.iter().filter(|item| is_beside_data(item));
    if let Some(first) = others.clone().next() {
        let message = format!(
            "{} of archives not read as data, such as this one",
            counted(others.count() as u64, "member")
        );
        cx.warn(first.path(), &message);
    }
    (0..items.len()).filter(|&place| !items[place].has_failed() && !is_beside_data(&items[place])).collect()
}

/// An entry's fields outrank its module's reader arguments, but weights and uncertainties combine.
pub fn input(program: &Program, item: &Item) -> Input {
    let given = &program.modules[item.module].reader_args;
    let own =
        item.fields.iter().filter(|(key, value)| READER_FIELDS.contains(&key.as_str()) && !value.is_null());
    let mut args = given.clone();
    args.extend(own.map(|(key, value)| (key.clone(), value.clone())));
    for (key, combine) in [("weight", (|a, b| a * b) as fn(f64, f64) -> f64), ("uncertainty", f64::hypot)] {
        let outer = given.get(key).or(program.options.get(key)).and_then(Value::as_f64);
        match (item.fields.get(key).filter(|own| !own.is_null()), outer) {
            (Some(own), Some(outer)) if own.is_number() => {
                args.insert(key.into(), own.as_f64().map(|own| combine(own, outer)).into())
            }
            (Some(own), _) => args.insert(key.into(), own.clone()),
            (None, _) => None,
        };
    }
    Input { path: item.location().to_owned(), args, ..Input::default() }
}

/// Only the last pass streams to the caller.
struct Delivering<'a, O> {
    observer: &'a mut O,
    is_last: bool,
}

impl<Chunk, O: Observer<Chunk>> Observer<Chunk> for Delivering<'_, O> {
    fn wants_chunks(&self) -> bool {
        self.is_last && self.observer.wants_chunks()
    }

    fn progress(&mut self, progress: Progress) -> Result<()> {
        self.observer.progress(progress)
    }

    fn print_lines(&mut self, lines: &str) -> Result<()> {
        self.observer.print_lines(lines)
    }

    async fn chunk(&mut self, chunk: Chunk, origin: ChunkOrigin) -> Result<()> {
        self.observer.chunk(chunk, origin).await
    }
}
