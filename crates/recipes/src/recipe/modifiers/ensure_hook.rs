//! The `ensure-hook` modifier.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Arguments, Result, fail};
use swathe_hooks::call::canonical;

use super::Expanded;
use crate::recipe::members::Member;

/// Adds a companion for each hook that matches, unless the recipe has it already.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EnsureHook {
    when: Selector,
    ensure: Companion,
    /// The matching hook's arguments that the companion gets too.
    forward_args: Vec<String>,
    /// Arguments for the matching hook, where it has none of its own.
    set_defaults: Arguments,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Selector {
    #[serde(alias = "hook")]
    name: Option<String>,
    id: Option<String>,
    args: Arguments,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Companion {
    name: String,
    id: Option<String>,
    args: Arguments,
    scope: Scope,
    position: Position,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Scope {
    #[default]
    Global,
    Module,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Position {
    #[default]
    Append,
    Prepend,
}

impl Selector {
    fn matches(&self, hook: &Member) -> bool {
        self.name.as_ref().is_none_or(|name| hook.is_called(name))
            && self.id.as_ref().is_none_or(|id| hook.has_id(id))
            && self.args.iter().all(|(name, value)| hook.args.get(name) == Some(value))
    }
}

impl EnsureHook {
    pub fn apply(self, recipe: &mut Expanded) -> Result<()> {
        if self.when.name.is_none() && self.when.id.is_none() || self.ensure.name.is_empty() {
            fail!(
                InvalidArgument,
                "it needs `when`, with a hook's name or id, and `ensure`, with a hook's name"
            );
        }
        let mut global = self.companions(&mut recipe.hooks);
        if self.ensure.scope == Scope::Module && !global.is_empty() {
            fail!(InvalidArgument, "the scope is `module`, but a global hook matches");
        }
        for module in &mut recipe.modules {
            let own = self.companions(&mut module.hooks);
            match self.ensure.scope {
                Scope::Global => global.extend(own),
                Scope::Module => self.add(own, &mut module.hooks),
            }
        }
        self.add(global, &mut recipe.hooks);
        Ok(())
    }

    /// Gives the matching `hooks` their defaults, and returns the companion that each asks for.
    fn companions(&self, hooks: &mut [Member]) -> Vec<Selector> {
        let companion = |hook: &mut Member| {
            for (name, value) in &self.set_defaults {
                hook.args.entry(name).or_insert_with(|| value.clone());
            }
            let forwarded = self
                .forward_args
                .iter()
                .filter_map(|name| Some((name.clone(), hook.args.get(name)?.clone())));
            let args = self.ensure.args.clone().into_iter().chain(forwarded).collect();
            Selector { name: Some(self.ensure.name.clone()), id: self.ensure.id.clone(), args }
        };
        hooks.iter_mut().filter(|hook| self.when.matches(hook)).map(companion).collect()
    }

    fn add(&self, companions: Vec<Selector>, hooks: &mut Vec<Member>) {
        let name = canonical(&self.ensure.name).unwrap_or(&self.ensure.name);
        for wanted in companions {
            if !hooks.iter().any(|hook| wanted.matches(hook)) {
                let keys = wanted.id.into_iter().map(|id| ("id".to_owned(), id.into())).collect();
                let hook = Member {
                    kind: "name".into(),
                    name: name.into(),
                    args: wanted.args,
                    keys,
                    hooks: Vec::new(),
                };
                hooks.insert(if self.ensure.position == Position::Prepend { 0 } else { hooks.len() }, hook);
            }
        }
    }
}
