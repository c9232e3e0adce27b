//! The choice of where sidecars go.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Host, Result, fail};

/// Where sidecars go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Sidecars {
    Beside,
    Cache,
    Off,
}

impl Sidecars {
    pub fn choose(option: Option<Self>, host: &impl Host) -> Result<Self> {
        match (option, host.variable("SWATHE_SIDECARS").map(|value| value.to_lowercase())) {
            (Some(chosen), _) => Ok(chosen),
            (None, None) => Ok(Self::Beside),
            (None, Some(value)) => match serde_json::from_value(value.into()) {
                Ok(chosen) => Ok(chosen),
                Err(cause) => fail!(InvalidArgument, "SWATHE_SIDECARS: {cause}"),
            },
        }
    }
}
