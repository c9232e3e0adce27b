//! The stream stage: entries become inputs, and each hook that writes a file gets a pass over their points.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use swathe_core::{HookStage, Host, Result, deferred, fail, out_of_line, paths};
use swathe_engine::handed::Handed;
use swathe_entries::{
    item::Item,
    pass::{Pass, fill_template},
    readable::readable,
    recipe::input_of,
};
use swathe_hooks::{call::Call, chain::Chain};
use swathe_job::{
    job::{HookCall, Input, Job},
    notes::Notes,
    observer::{ChunkOrigin, Observer, Progress},
    options::RunOptions,
    secrets::shown,
    summary::Summary,
};
use swathe_remote::Remote;
use swathe_sources::{
    input::{ReadOptions, check_per_file_rules, expand, is_list_name},
    registry::Readers,
};

use super::{
    pass::{chain_of, run_stream},
    passes::Passes,
    per_source,
    running::Running,
};
use crate::recipe::Program;

/// Fails now for an output that could not be put in place after the downloads.
pub async fn check_outputs(host: &impl Host, program: &Program, options: &RunOptions) -> Result<()> {
    for pass in program.passes.iter().filter(|pass| pass.template().is_none()) {
        let mut chain = Chain::new(&pass.hooks)?;
        let records = chain.records().into_iter().map(|(_, record)| record.placed(options));
        for target in records.chain(chain.place_target(options)) {
            target.create(host).await?;
        }
    }
    Ok(())
}

/// Runs every pass over `inputs`, each of which comes with its module's index.
pub async fn of_inputs<H: Host>(
    host: &Remote<'_, H>,
    program: &Program,
    inputs: Vec<(usize, Input)>,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Summary> {
    out_of_line(enter_files(host, program, &inputs)).await?;
    out_of_line(check_per_file_rules_of(host, program, &inputs)).await?;
    let mut all = Passes::new(program, Summary::default());
    let (caller, outputs) = (Pass::default(), program.outputs());
    let needs_caller =
        program.passes.last().is_none_or(|last| last.module.is_some() && observer.wants_chunks());
    let passes: Vec<_> = program.passes.iter().chain(needs_caller.then_some(&caller)).collect();
    for (index, pass) in passes.iter().enumerate() {
        let job = job_of(program, pass, &inputs);
        if !job.inputs.is_empty() || pass.module.is_none() {
            let is_last = index + 1 == passes.len();
            let mut observer = Delivering { observer: &mut *observer, is_last };
            let running = match pass.template() {
                Some(_) => {
                    let names = outputs_of(program, pass, &inputs);
                    out_of_line(deferred(|| per_source::run(host, job, names, &mut observer)))
                }
                None => out_of_line(run_stream(host, job, &outputs, &mut observer)),
            };
            let result = running.await;
            if let (Ok(summary), false) = (&result, is_last) {
                host.ledger.note_made(host, &summary.outputs).await?;
            }
            all.add(pass.module, result)?;
        }
    }
    all.finish()
}

/// Reserves the outputs and records the inputs of all passes, so that one pass cannot replace a
/// file that another has yet to read.
async fn enter_files<H: Host>(
    host: &Remote<'_, H>,
    program: &Program,
    inputs: &[(usize, Input)],
) -> Result<()> {
    let is_plain =
        |pass: &Pass| pass.module.is_none() && pass.template().is_none() && pass.records.is_empty();
    if program.passes.len() <= 1 && program.passes.iter().all(is_plain) {
        return Ok(());
    }
    let (folder, mut names) = (program.folder(), Vec::new());
    for pass in &program.passes {
        let own: BTreeSet<_> = outputs_of(program, pass, inputs).into_iter().collect();
        names.extend(own.iter().map(|name| paths::join(&folder, name)));
    }
    if let Some([first, second]) = host.reserve(&names).await? {
        fail!(InvalidArgument, "{} and {} would be one file", names[first], names[second]);
    }
    for name in &names {
        if host.inspect(name).await?.is_some() {
            return note_sources(host, program, inputs).await;
        }
    }
    Ok(())
}

/// Records as inputs the files that list entries name, before any hook could replace them.
pub async fn note_listed<H: Host>(cx: &Running<'_, H>, items: &[Item]) -> Result<()> {
    let lists = items.iter().filter(|item| item.held.is_some() && is_list_name(item.name()));
    let inputs: Vec<_> = lists.map(|item| (item.module, input_of(&cx.recipe, item))).collect();
    if inputs.is_empty() || !cx.program.streams {
        Ok(())
    } else {
        note_sources(cx.host, cx.program, &inputs).await
    }
}

async fn note_sources(host: &impl Host, program: &Program, inputs: &[(usize, Input)]) -> Result<()> {
    let (options, shared) = RunOptions::split(&program.options)?;
    let options = RunOptions { outputs: program.outputs(), ..options };
    let inputs = inputs
        .iter()
        .map(|(module, input)| as_streamed(program, *module, input))
        .collect::<Result<Vec<_>>>()?;
    // A file that cannot be opened is left for the passes to report.
    let reading = ReadOptions { options: &options, reader_args: &shared };
    expand(host, &inputs, reading, &Readers::new(host), &mut Notes::new(true)).await.map(drop)
}

/// Fails if `readerArgsFor` names a file that no pass reads.
pub async fn check_per_file_rules_of(
    host: &impl Host,
    program: &Program,
    inputs: &[(usize, Input)],
) -> Result<()> {
    check_per_file_rules(host, &job_of(program, &Pass::default(), inputs).inputs, &program.options).await
}

/// The file that a pass writes or, for a template, the file for each of its inputs.
fn outputs_of(program: &Program, pass: &Pass, inputs: &[(usize, Input)]) -> Vec<String> {
    let Some(template) = pass.template() else {
        return pass.files().map(|(_, file)| file.to_owned()).collect();
    };
    let fill = |(module, input): &(usize, Input)| {
        fill_template(template, &input.path, &program.modules[*module].name)
    };
    inputs_of(pass, inputs).map(fill).collect()
}

/// `input`, with the reader arguments that its module's stream hooks and the global ones set.
pub fn as_streamed(program: &Program, module: usize, input: &Input) -> Result<Input> {
    let mut job = Job {
        inputs: vec![Input { hooks: program.modules[module].maps.clone(), ..input.clone() }],
        hooks: program
            .hooks
            .iter()
            .filter_map(Call::for_stream)
            .filter(Chain::only_sets_reader_args)
            .collect(),
        ..Job::default()
    };
    chain_of(&mut job).map(|_| job.inputs.remove(0))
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

/// Hands each of the plain path's `inputs` the name of its module, which is all that is known of a file with no entry.
pub fn hand_modules(program: &Program, inputs: &mut [(usize, Input)]) {
    for (module, input) in inputs {
        input.handed =
            Some(Arc::new(Handed { module: program.modules[*module].name.clone(), ..Handed::default() }));
    }
}

pub async fn of_items<H: Host>(
    cx: &Running<'_, H>,
    items: &mut [Item],
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Summary> {
    let (inputs, places) = inputs_among(cx, items)?;
    record(cx, items, &places, of_inputs(cx.host, cx.program, inputs, observer).await)
}

/// Maps each source's name to the indices of its entries.
type Places = HashMap<String, Vec<usize>>;

pub fn inputs_among<H: Host>(cx: &Running<'_, H>, items: &[Item]) -> Result<(Vec<(usize, Input)>, Places)> {
    cx.step.set((HookStage::Stream, "stream"));
    let (mut inputs, mut places) = (Vec::new(), Places::new());
    let is_wanted = cx.program.calls().any(Call::needs_entries) || cx.program.records_sources();
    for place in readable(cx, items) {
        let item = &items[place];
        for name in [shown(item.location()), item.path().to_owned()] {
            places.entry(name).or_default().push(place);
        }
        let handed = || {
            let (module, path) = (cx.program.modules[item.module].name.clone(), item.location().to_owned());
            Arc::new(Handed { module, path, fields: item.fields.clone(), store: cx.store.clone() }) as _
        };
        inputs.push((item.module, Input { handed: is_wanted.then(handed), ..input_of(&cx.recipe, item) }));
    }
    if inputs.is_empty() {
        fail!(NoData, "no entry is left for the stream hooks to read");
    }
    Ok((inputs, places))
}

/// Records the stream's results in the entries: their counts, failures and artifacts.
pub fn record<H: Host>(
    cx: &Running<'_, H>,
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
    let (timestamp, written) = (cx.timestamp(), summary.outputs.iter().collect::<HashSet<_>>());
    for source in &summary.sources {
        for place in named(&source.name) {
            let item = &mut items[place];
            for (key, value) in [("status", 0), ("points_read", source.read), ("points_used", source.used)] {
                item.set(key, value);
            }
            item.set("stream_type", "point-stream");
            if !source.transforms.is_empty() {
                item.set("transforms", source.transforms.clone());
            }
            let module = item.module;
            let is_own = |owner: Option<usize>| owner.is_none_or(|owner| owner == module);
            for (_, call) in cx
                .program
                .scoped_calls()
                .filter(|(owner, call)| call.stage == HookStage::Stream && is_own(*owner))
            {
                item.add_history(&call.name, call.stage, &timestamp);
            }
        }
    }
    // Every entry gets its artifacts, including a list, whose name is not that of any source.
    for &place in places.values().flatten() {
        let item = &mut items[place];
        let module = item.module;
        for pass in cx.program.passes.iter().filter(|pass| pass.module.is_none_or(|only| only == module)) {
            for (artifact, output) in pass.files() {
                let name = fill_template(output, item.location(), &cx.program.modules[module].name);
                let path = cx.target(&name, false).name;
                if written.contains(&path) && !item.has_failed() {
                    item.set_within("artifacts", artifact, path);
                }
            }
        }
    }
    let is_one =
        cx.program.passes.iter().rfind(|pass| pass.makes_dem).is_some_and(|pass| pass.template().is_none());
    cx.latest_dem.replace(summary.grid.as_ref().filter(|_| is_one).map(|grid| grid.output.clone()));
    Ok(summary)
}

/// An observer that streams chunks to the caller only in the last pass.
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
