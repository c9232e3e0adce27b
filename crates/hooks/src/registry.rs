//! The built-in stream hooks, by name.

use schemars::SchemaGenerator;
use serde::Deserialize;
use serde_json::{Value, json};
use swathe_core::{HookStage, Result, when_loaded};
use swathe_engine::planner::{Maps, NamedMap};
use swathe_job::{job::HookCall, options::Classes};
use swathe_sources::source::Source;

use crate::{
    chain::Chain,
    custom_map::CustomMap,
    entry_hook::Describe,
    entry_hooks::{entry_hooks, entry_schemas},
    points::{HOOKS, SCHEMAS},
};

type Described = (&'static [&'static str], Describe, &'static [HookStage]);

/// Each built-in hook's names, arguments and stages, in the order of the stages.
pub fn built_in() -> Vec<Described> {
    let stream =
        HOOKS.iter().zip(SCHEMAS).map(|(hook, &schema)| (hook.names, schema, &[HookStage::Stream][..]));
    let on_entries =
        entry_hooks().zip(entry_schemas()).map(|(hook, &schema)| (hook.names, schema, hook.stages));
    let mut all: Vec<_> = on_entries.chain(stream).collect();
    all.sort_by_key(|(.., stages)| stages[0]);
    all
}

/// The names, stages and argument schema of each built-in hook, as JSON for the reference.
pub fn describe(generator: &mut SchemaGenerator) -> Vec<Value> {
    built_in().into_iter().map(|(names, schema, stages)| json!({ "names": names, "stages": stages, "arguments": schema(generator) })).collect()
}

/// Waits for the code of the built-in stream hooks whose names are wanted. A [`Chain`] needs that of its own.
pub async fn load(is_wanted: &dyn Fn(&str) -> bool) {
    when_loaded(|| HOOKS.iter().filter(|hook| is_wanted(hook.names[0])).for_each(|hook| drop((hook.plan)())))
        .await;
}

impl Chain {
    pub fn new(calls: &[HookCall]) -> Result<Self> {
        let mut chain = Self::default();
        calls.iter().try_for_each(|call| chain.add(call))?;
        Ok(chain)
    }

    /// Whether a call only sets reader arguments, as `stream-init` does. If so, its position among
    /// the hooks does not matter.
    pub fn only_sets_reader_args(call: &HookCall) -> bool {
        Self::new(std::slice::from_ref(call)).is_ok_and(|alone| alone.maps.is_empty() && alone.end.is_none())
    }

    /// Adds a stream hook to the chain. `call` must have come from
    /// [`Call::for_stream`](crate::call::Call::for_stream).
    pub fn add(&mut self, call: &HookCall) -> Result<()> {
        let (Some(hook), Some(arguments)) =
            (HOOKS.iter().find(|hook| hook.names[0] == call.name), call.args.as_object())
        else {
            self.check_points().map_err(|error| error.within(&call.name))?;
            self.maps.push(("custom hook", Box::new(CustomMap(call.clone()))));
            self.map_calls.push(call.clone());
            return Ok(());
        };
        (hook.plan)()?(arguments, self).map_err(|error| error.within(&call.name))?;
        self.map_calls.resize(self.maps.len(), call.clone());
        Ok(())
    }
}

/// Gives each reader that has default classes, as ATL24's has, the first choice among its source's own hooks and the
/// pass's `hooks`.
pub fn leave_classes_to(hooks: &[HookCall], sources: &mut [Source]) {
    let choice = |call: &HookCall| {
        let chooses = call.name != "drop-class" && HOOKS.iter().any(|hook| hook.names[0] == call.name);
        Classes::deserialize(call.args.get("classes").filter(|classes| chooses && !classes.is_null())?).ok()
    };
    for source in sources {
        if let Some(classes) = source.settings.maps.iter().chain(hooks).find_map(choice) {
            source.reader.choose_classes(classes.listed());
        }
    }
}

/// The maps of a pass: those of each source's own hooks, and then `shared`.
pub fn with_own_maps(shared: Vec<NamedMap>) -> Maps {
    Maps { shared, of_source: |calls| Ok(Chain::new(calls)?.maps) }
}
