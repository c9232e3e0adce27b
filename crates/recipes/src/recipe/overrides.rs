//! `--set` and `--select`, as the `overrides` and `select` of the bundle or preset that they follow.

use serde_json::{Value, json};
use swathe_core::{Result, fail};
use swathe_job::options::typed;

/// Takes `KEY=A/B`.
pub fn select(reference: &mut Value, text: &str) -> Result<()> {
    let Some((key, values)) = text.split_once('=').filter(|(key, _)| !key.trim().is_empty()) else {
        fail!(InvalidArgument, "--select takes KEY=VALUE, not `{text}`");
    };
    reference["select"][key.trim()] = values.split('/').map(typed).collect();
    Ok(())
}

/// Takes text such as `modules[id=survey].hooks[name=filter].args.match=.tif`.
pub fn set(reference: &mut Value, text: &str) -> Result<()> {
    let Some((list, change)) = override_of(text, 0) else {
        fail!(
            InvalidArgument,
            "--set takes `hooks[id=NAME].args.KEY=VALUE` or `modules[id=NAME].args.KEY=VALUE`, not `{text}`"
        );
    };
    match &mut reference["overrides"][list] {
        Value::Array(changes) => changes.push(change),
        none => *none = json!([change]),
    }
    Ok(())
}

/// The name of the list that `text` starts with, and the override for one of its members.
fn override_of(text: &str, depth: usize) -> Option<(&str, Value)> {
    let (list, rest) = text.split_once('[').filter(|_| depth < 2)?;
    let (selector, rest) = rest.split_once("].")?;
    let (key, name) = selector.split_once('=')?;
    let (field, value) = match rest.strip_prefix("args.") {
        Some(assignment) => {
            let (name, value) = assignment.split_once('=')?;
            // A list or a mapping is given as JSON.
            let compound =
                serde_json::from_str(value).ok().filter(|own: &Value| own.is_array() || own.is_object());
            let mut keys = name.splitn(8, '.').collect::<Vec<_>>().into_iter().rev();
            (
                "args",
                keys.by_ref()
                    .fold(compound.unwrap_or_else(|| typed(value)), |inner, key| json!({ key: inner })),
            )
        }
        None => override_of(rest, depth + 1).map(|(list, change)| (list, json!([change])))?,
    };
    Some((list, json!({ key: name, field: value })))
}
