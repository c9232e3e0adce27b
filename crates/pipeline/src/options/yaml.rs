//! Options from a YAML file.

use serde_yaml::Value;
use swathe_core::{ErrorCode, Result, fail};

use super::Arguments;

/// A document that is one mapping. A key that comes twice is an error.
pub fn from_yaml(text: &str) -> Result<Arguments> {
    let invalid =
        |cause: &dyn std::fmt::Display| ErrorCode::InvalidArgument.error(format!("not valid YAML: {cause}"));
    let mut document: Value = serde_yaml::from_str(text).map_err(|cause| invalid(&cause))?;
    document.apply_merge().map_err(|cause| invalid(&cause))?;
    match serde_json::to_value(document).map_err(|cause| invalid(&cause))? {
        serde_json::Value::Object(keys) => Ok(keys),
        _ => fail!(InvalidArgument, "it should hold lines of `key: value`"),
    }
}

pub fn to_yaml(value: &serde_json::Value) -> Result<String> {
    serde_yaml::to_string(value).map_err(|cause| ErrorCode::Internal.error(cause.to_string()))
}
