//! The built-in stream hooks, by name.

use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};
use swathe_core::{HookStage, Result};
use swathe_engine::planner::{Maps, NamedMap};
use swathe_job::job::HookCall;

use crate::{chain::Chain, custom_map::CustomMap, entry_hooks::entry_hooks, points::HOOKS};

type Described = (&'static [&'static str], fn(&mut SchemaGenerator) -> Schema, &'static [HookStage]);

/// Each built-in hook's names, arguments and stages, in the order of the stages.
pub fn built_in() -> Vec<Described> {
    let stream = HOOKS.iter().map(|hook| (hook.names, hook.schema, &[HookStage::Stream][..]));
    let mut all: Vec<_> =
        entry_hooks().map(|hook| (hook.names, hook.schema, hook.stages)).chain(stream).collect();
    all.sort_by_key(|(.., stages)| stages[0]);
    all
}

/// The names, stages and argument schema of each built-in hook, as JSON for the reference.
pub fn describe(generator: &mut SchemaGenerator) -> Vec<Value> {
    built_in().into_iter().map(|(names, schema, stages)| json!({ "names": names, "stages": stages, "arguments": schema(generator) })).collect()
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
        (hook.plan)(arguments, self).map_err(|error| error.within(&call.name))?;
        self.map_calls.resize(self.maps.len(), call.clone());
        Ok(())
    }
}

/// The maps of a pass: those of each source's own hooks, and then `shared`.
pub fn with_own_maps(shared: Vec<NamedMap>) -> Maps {
    Maps { shared, of_source: |calls| Ok(Chain::new(calls)?.maps) }
}
