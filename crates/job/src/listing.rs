//! Hooks, readers, modules and the like, as a catalogue lists them.

use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use swathe_core::HookStage;

use crate::library::BUILT_IN;

/// One thing that can be named.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Listed {
    /// Its name, then its aliases.
    pub names: Vec<String>,
    /// What it does.
    pub description: String,
    /// `built in`, or its file or package.
    pub origin: String,
    /// Those that a hook can run at. The first is its default.
    pub stages: Vec<HookStage>,
    /// Those of a reader's files.
    pub extensions: Vec<String>,
    /// The JSON Schema of its arguments, if it takes any. An argument's `x-role` tells a form what it holds: a `file`
    /// to read, a `crs`, a `unit` or a `column`; or that it is `overwrite`, or `redundant` beside the others.
    pub arguments: Option<Value>,
    /// Its YAML, if it is a document.
    pub text: Option<String>,
    /// What a data module says of its provider.
    pub provider: Option<ProviderFacts>,
}

/// What a data module says of its provider, in words.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ProviderFacts {
    /// The CRS of its files.
    pub crs: Option<String>,
    /// The datum of their heights.
    pub vertical_datum: Option<String>,
    /// The evidence that its requests, and its reading of the replies, rest on.
    pub checked_against: Option<String>,
}

/// The things of one kind, and files among them that cannot be read.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Listing {
    /// Of two with one name, the first is used.
    pub items: Vec<Listed>,
    /// For readers, the JSON Schema of the arguments that all of them take.
    pub shared_arguments: Option<Value>,
    /// A line for each faulty file.
    pub warnings: Vec<String>,
}

impl Listed {
    pub fn built_in(names: &[&str], schema: fn(&mut SchemaGenerator) -> Schema) -> Self {
        let arguments = inlined(schema);
        Self {
            names: names.iter().map(|&name| name.to_owned()).collect(),
            description: arguments["description"].as_str().unwrap_or_default().to_owned(),
            origin: BUILT_IN.to_owned(),
            arguments: Some(arguments),
            ..Self::default()
        }
    }
}

pub fn inlined(schema: fn(&mut SchemaGenerator) -> Schema) -> Value {
    schema(&mut SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator())
        .into()
}
