//! Presets: lists of hooks under a name.

use futures::future::LocalBoxFuture;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use swathe_core::{Arguments, Host, Result, deferred, is_url};
use swathe_engine::custom::Custom;
use swathe_hooks::call::{canonical, is_hook, names};
use swathe_job::{
    library::{Kind, is_yaml},
    secrets::shown,
};

use super::{
    bundles::Expander,
    members::{Member, mapping},
    unsupported::{listed_as, unknown},
};

pub const PRESETS: Kind =
    Kind { noun: "preset", folder: "hooks/presets", built_in: include_str!("presets.yaml") };

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Preset {
    hooks: Vec<Value>,
    /// What older presets call their description.
    #[serde(rename = "help")]
    _help: String,
}

impl<H: Host> Expander<'_, H> {
    /// Expands a list of hooks, replacing each preset with its members.
    pub fn hooks<'s>(&'s mut self, list: &'s [Value]) -> LocalBoxFuture<'s, Result<Vec<Member>>> {
        Box::pin(async move {
            let mut hooks = Vec::new();
            for value in list {
                self.count()?;
                let depth = self.depth();
                let expanded = self.hook(value).await;
                hooks.extend(self.unless_listed(expanded, depth)?);
            }
            Ok(hooks)
        })
    }

    async fn hook(&mut self, value: &Value) -> Result<Vec<Member>> {
        let mut member =
            Member::parse("hook", value, &["name", "preset"], &["stage", "select", "overrides"])?;
        if !is_url(&member.name) && (!is_yaml(&member.name) || member.name.contains('=')) {
            member.split_name()?;
        }
        let custom = Custom::find(self.host, &member.name).map(|_| member.name.as_str());
        match custom.or(canonical(&member.name)).filter(|_| member.kind != "preset") {
            Some(name) => {
                member.check_is_no_reference()?;
                let mut hook = Member {
                    kind: "name".into(),
                    name: name.into(),
                    args: Arguments::new(),
                    ..member.clone()
                };
                hook.args.extend(hook.keys.shift_remove("stage").map(|stage| ("stage".to_owned(), stage)));
                hook.merge(&member.args);
                Ok(vec![hook])
            }
            None => deferred(|| self.preset(&member)).await,
        }
    }

    async fn preset(&mut self, reference: &Member) -> Result<Vec<Member>> {
        let (name, presets) = (&shown(&reference.name), &self.known.presets);
        if reference.kind != "preset" && !is_yaml(name) && presets.find(name)?.is_none() {
            let custom = Custom::all(self.host);
            let custom = custom.iter().map(|custom| custom.declared.name.as_str());
            return Err(unknown("hook", name, names().chain(custom).chain(presets.names())));
        }
        let document = presets.get(self.host, &reference.name).await?;
        self.enter(PRESETS.noun, &document)?;
        let hooks = self.hooks(&document.parse::<Preset>(PRESETS.noun)?.hooks).await;
        let mut hooks = hooks.map_err(|error| error.in_file(&document.origin))?;
        self.leave();
        let mut change = || {
            reference.select(&mut hooks)?;
            self.change_hooks(name, &reference.args, &mut hooks)?;
            reference.override_in("hooks", &mut hooks)
        };
        change().map_err(|error| error.within(name))?;
        Ok(hooks)
    }

    /// Applies `changes`, which maps hook names to arguments, to every hook of each name.
    pub fn change_hooks<'m>(
        &mut self,
        owner: &str,
        changes: &Arguments,
        hooks: impl IntoIterator<Item = &'m mut Member>,
    ) -> Result<()> {
        let mut hooks: Vec<_> = hooks.into_iter().collect();
        for (name, args) in changes {
            let args = mapping(args).map_err(|error| error.within(name))?;
            let changed =
                hooks.iter_mut().filter(|hook| hook.is_called(name)).map(|hook| hook.merge(&args)).count();
            if !is_hook(self.host, name) {
                // Globato's presets give arguments to hooks that they no longer have.
                if listed_as("hook", name).is_some() {
                    continue;
                }
                return Err(unknown("hook", name, hooks.iter().map(|hook| hook.name.as_str())));
            }
            if changed == 0 {
                self.warnings.push(format!("{owner}: it has no hook `{name}` to take those arguments"));
            }
        }
        Ok(())
    }
}
