//! A recipe as a plan stores it, once its sources are found: with no presets, placeholders,
//! searches or credentials.

use serde::{Deserialize, Serialize};
use serde_json::json;
use swathe_core::{Arguments, HookStage, Host, Result, fail};
use swathe_entries::pass::Pass;
use swathe_hooks::{call::Call, chain::Chain};
use swathe_job::{job::HookCall, secrets::shown};
use swathe_recipes::recipe::{ModuleCall, Program};

/// Options that change no result, and so may be given to a task or a merge.
const FREE_OPTIONS: [&str; 10] = [
    "headers",
    "trustOrigins",
    "requesterPays",
    "retries",
    "s3Endpoint",
    "sidecars",
    "memory",
    "config",
    "overwrite",
    "fetchGrids",
];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Frozen {
    /// The box's name, if the region has several.
    pub name: Option<String>,
    pub options: Arguments,
    modules: Vec<Module>,
    hooks: Vec<HookCall>,
    passes: Vec<Pass>,
    /// URLs whose origins are sent the headers that a task is given.
    trusted: Vec<String>,
    is_fenced: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Module {
    name: String,
    folder: String,
    reader_args: Arguments,
    hooks: Vec<HookCall>,
}

impl Frozen {
    pub fn new(program: &Program) -> Self {
        let later = |calls: &[Call]| {
            let with_stage = |call: &Call| {
                let mut args = json!(call.settled().args);
                args["stage"] = json!(call.stage);
                HookCall { name: call.name.clone(), args }
            };
            calls.iter().filter(|call| call.stage >= HookStage::Stream).map(with_stage).collect()
        };
        let module = |module: &ModuleCall| Module {
            name: module.name.clone(),
            folder: module.folder.clone(),
            reader_args: module.reader_args.clone(),
            hooks: later(&module.hooks),
        };
        let mut options = program.options.clone();
        options.shift_remove("headers");
        Self {
            name: program.tile.clone(),
            options,
            modules: program.modules.iter().map(module).collect(),
            hooks: later(&program.hooks),
            passes: program.passes.clone(),
            trusted: program.trusted.iter().map(|url| shown(url)).collect(),
            is_fenced: program.is_fenced,
        }
    }

    /// Lets the tasks open `buckets` with the user's keys, as the planning did.
    pub fn trusting(mut self, buckets: Vec<String>) -> Self {
        self.trusted.extend(buckets);
        self
    }

    /// The program for a task. It has no hooks, so that a task needs none of the plugins that the
    /// merge does.
    pub fn for_task(&self, given: &Arguments) -> Result<Program> {
        if let Some(name) = given.keys().find(|name| !FREE_OPTIONS.contains(&name.as_str())) {
            fail!(InvalidArgument, "`{name}` is fixed by the plan; give it when planning");
        }
        Ok(Program {
            tile: self.name.clone(),
            options: self.options.clone().into_iter().chain(given.clone()).collect(),
            trusted: self.trusted.clone(),
            is_fenced: self.is_fenced,
            ..Program::default()
        })
    }

    /// The program for a raster hook's task. It has no hooks, but keeps the modules and passes that identify the DEMs.
    pub async fn for_raster_task(&self, host: &impl Host, given: &Arguments) -> Result<Program> {
        let mut bare = Self { hooks: Vec::new(), ..self.clone() };
        bare.modules.iter_mut().for_each(|module| module.hooks.clear());
        bare.for_merge(host, given).await
    }

    pub async fn for_merge(&self, host: &impl Host, given: &Arguments) -> Result<Program> {
        let mut modules = Vec::new();
        for module in &self.modules {
            modules.push(ModuleCall {
                name: module.name.clone(),
                folder: module.folder.clone(),
                reader_args: module.reader_args.clone(),
                hooks: calls(host, &module.hooks).await?,
                ..ModuleCall::default()
            });
        }
        let mut passes = self.passes.clone();
        for pass in &mut passes {
            pass.makes_dem = Chain::new(&pass.hooks)?.makes_dem();
        }
        Ok(Program {
            modules,
            hooks: calls(host, &self.hooks).await?,
            passes,
            streams: !self.passes.is_empty(),
            ..self.for_task(given)?
        })
    }
}

async fn calls(host: &impl Host, hooks: &[HookCall]) -> Result<Vec<Call>> {
    let mut calls = Vec::new();
    for hook in hooks {
        calls.push(Call::new(host, &hook.name, hook.args.as_object().cloned().unwrap_or_default()).await?);
    }
    Ok(calls)
}
