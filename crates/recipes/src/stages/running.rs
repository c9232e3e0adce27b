//! A recipe on its way through the stages.

use std::{ops::Deref, rc::Rc, sync::Arc};

use futures::future::LocalBoxFuture;
use swathe_core::{Host, Result};
use swathe_engine::handed::Store;
use swathe_entries::{
    context::Context,
    recipe::{ModuleOutline, RecipeOutline},
};
use swathe_hooks::{call::canonical, entry_hook::Effect};
use swathe_job::{job::Input, observer::Watcher, options::RunOptions, summary::Summary};
use swathe_remote::{Ledger, Remote};

use super::streaming::as_streamed;
use crate::recipe::{ModuleCall, Program};

/// The context of modules and hooks, with the program whose stages call them.
pub struct Running<'a, H: Host> {
    context: Context<'a, H>,
    pub program: &'a Program,
    /// How a child recipe is run, where one can be.
    pub run_programs: Option<&'a RunPrograms<'a>>,
    /// What has been fetched or computed for the stream hooks.
    pub store: Arc<Store>,
}

/// Runs the programs of a job, with the parent's observer.
pub type RunPrograms<'a> = dyn Fn(Vec<Program>, Rc<Ledger>) -> LocalBoxFuture<'a, Result<Summary>> + 'a;

impl<'a, H: Host> Running<'a, H> {
    pub async fn new(
        host: &'a Remote<'a, H>,
        program: &'a Program,
        options: &'a RunOptions,
        watcher: &'a dyn Watcher,
    ) -> Result<Self> {
        Ok(Self {
            context: Context::new(host, outline(program)?, options, watcher).await?,
            program,
            run_programs: None,
            store: Arc::default(),
        })
    }
}

impl<'a, H: Host> Deref for Running<'a, H> {
    type Target = Context<'a, H>;

    fn deref(&self) -> &Self::Target {
        &self.context
    }
}

fn outline(program: &Program) -> Result<RecipeOutline> {
    let module = |(place, module): (usize, &ModuleCall)| {
        let input = Input { args: module.reader_args.clone(), ..Input::default() };
        Ok(ModuleOutline {
            name: module.name.clone(),
            folder: module.folder.clone(),
            paths: module.paths.len(),
            reader_args: module.reader_args.clone(),
            streamed_args: as_streamed(program, place, &input)?.args,
        })
    };
    let zonal = program.calls().filter(|call| call.as_zonal().is_some() && !program.streams);
    Ok(RecipeOutline {
        tile: program.tile.clone(),
        options: program.options.clone(),
        modules: program.modules.iter().enumerate().map(module).collect::<Result<_>>()?,
        passes: program.passes.clone(),
        streams: program.streams,
        unpacks: program.calls().any(|call| call.effect() == Some(Effect::Unpacks)),
        canonical_hook: canonical,
        tables: zonal.filter_map(|call| call.output(&mut None)).collect(),
    })
}
