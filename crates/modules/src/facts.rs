//! What a module says about its provider, for `modules info` and `modules check`.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::Arguments;
use swathe_job::listing::ProviderFacts;

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Facts {
    #[serde(flatten)]
    pub stated: ProviderFacts,
    pub probe: Option<Probe>,
}

/// A small search that finds at least one file, unless the provider has changed.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Probe {
    pub region: Option<String>,
    pub args: Arguments,
    /// Whether the files need a login, so that only the search is checked.
    pub login: bool,
}

impl Facts {
    /// Fills in what a module leaves unsaid from the one that it extends. That one's probe would have other arguments.
    pub fn over(self, base: Self) -> Self {
        let stated = ProviderFacts {
            crs: self.stated.crs.or(base.stated.crs),
            vertical_datum: self.stated.vertical_datum.or(base.stated.vertical_datum),
            checked_against: self.stated.checked_against.or(base.stated.checked_against),
        };
        Self { stated, ..self }
    }
}
