//! From a hook's struct of arguments to a call of that hook.

use serde::Serialize;
use serde_json::Value;
use serde_yaml::Value as Yaml;
use swathe_core::Arguments;
use swathe_hooks::{chain::Hook, entry_hook::EntryHook, rasters::hook::RasterHook};
use swathe_job::job::HookCall;

/// A built-in hook's struct from [`hooks`](crate::hooks), a hook string, or a [`HookCall`].
///
/// `Kind` only keeps the implementations apart, and is always inferred.
pub trait IntoHook<Kind> {
    /// The hook's name and the arguments that were given.
    fn into_hook(self) -> HookCall;
}

pub enum ByName {}
pub enum OnPoints {}
pub enum OnEntries {}
pub enum OnRasters {}

impl IntoHook<ByName> for HookCall {
    fn into_hook(self) -> HookCall {
        self
    }
}

impl IntoHook<ByName> for String {
    fn into_hook(self) -> HookCall {
        HookCall { name: self, args: Arguments::new().into() }
    }
}

impl IntoHook<ByName> for &str {
    fn into_hook(self) -> HookCall {
        self.to_owned().into_hook()
    }
}

impl<H: Hook + Serialize + Default> IntoHook<OnPoints> for H {
    fn into_hook(self) -> HookCall {
        call(H::NAMES[0], &self)
    }
}

impl<H: EntryHook + Serialize + Default> IntoHook<OnEntries> for H {
    fn into_hook(self) -> HookCall {
        call(H::NAMES[0], &self)
    }
}

impl<H: RasterHook + Serialize + Default> IntoHook<OnRasters> for H {
    fn into_hook(self) -> HookCall {
        call(H::NAMES[0], &self)
    }
}

/// Leaves out the fields that are at their defaults, as a user who typed the hook would.
fn call<H: Serialize + Default>(name: &str, hook: &H) -> HookCall {
    let (mut args, defaults) = (to_json(hook), to_json(&H::default()));
    if let Value::Object(fields) = &mut args {
        fields.retain(|name, value| *value != defaults[name]);
    }
    HookCall { name: name.to_owned(), args }
}

/// Goes through YAML, which has NaN and infinity. JSON would make them null, and so silently drop a limit.
fn to_json(hook: &impl Serialize) -> Value {
    let mut yaml = serde_yaml::to_value(hook).expect("a hook's arguments are plain data");
    for value in yaml.as_mapping_mut().into_iter().flat_map(|fields| fields.values_mut()) {
        if let Some(number) = value.as_f64().filter(|number| !number.is_finite()) {
            // The hook refuses this text, and names the argument.
            *value = Yaml::String(number.to_string());
        }
    }
    serde_json::to_value(yaml).expect("a hook's arguments are named by text")
}
