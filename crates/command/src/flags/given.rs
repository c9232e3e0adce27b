//! From flags to a hook's arguments.

use serde_json::Value;
use swathe_core::Arguments;

/// The members of `object` that are not null, which are the flags that the user gave.
pub fn given(object: Value) -> Arguments {
    let members = object.as_object().into_iter().flatten();
    members.filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// A length as a recipe has it: a number, unless it has a unit.
pub fn number_or_text(length: &str) -> Value {
    length.parse().ok().filter(|number: &f64| number.is_finite()).map_or_else(|| length.into(), Value::from)
}
