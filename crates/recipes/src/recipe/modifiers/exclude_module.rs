//! The `exclude-module` modifier.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Result, Spelling, fail, unknown_name};

use super::Expanded;

/// Removes modules, such as some of a large bundle.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExcludeModule {
    /// Their names or ids.
    modules: Option<Spelling>,
}

impl ExcludeModule {
    pub fn apply(self, recipe: &mut Expanded) -> Result<()> {
        let Some(names) = self.modules.map(|names| names.items()) else {
            fail!(InvalidArgument, "it needs `modules`")
        };
        // A mistyped name would leave the unwanted data in.
        if let Some(name) =
            names.iter().find(|name| !recipe.modules.iter().any(|module| module.answers_to(name)))
        {
            return Err(unknown_name(
                "module of the recipe",
                name,
                recipe.modules.iter().map(|module| module.name.as_str()),
            ));
        }
        recipe.modules.retain(|module| !names.iter().any(|name| module.answers_to(name)));
        Ok(())
    }
}
