//! Listings of hooks, readers, modules and everything else that has a name, with where each comes
//! from.

use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use swathe_core::{Arguments, HookStage, Host, Result, deferred};
use swathe_engine::custom::Custom;
use swathe_hooks::registry;
use swathe_job::{
    job::Job,
    library::{Kind, Library, VERSION},
    listing::{Listed, Listing, inlined},
    options::{DESCRIPTIVE, ReaderArgs, to_yaml},
};
use swathe_modules::Modules;
use swathe_remote::Remote;
use swathe_sources::{
    input::PROFILES,
    readers::{ARGUMENTS, FORMATS},
};

use crate::recipe::{BUNDLES, PRESETS, RECIPES, Recipe};

pub use swathe_modules::{ModuleCheck, check_modules};

/// A kind of thing that can be named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "each variant is named for its kind")]
pub enum Catalog {
    Hooks,
    Presets,
    Readers,
    Profiles,
    Modules,
    Bundles,
    Recipes,
}

/// Lists the things of one kind. The only one of `options` that matters is `config`.
pub async fn catalog(host: &impl Host, kind: Catalog, options: &Arguments) -> Result<Listing> {
    let host = &Remote::new(host, &Job { options: options.clone(), ..Job::default() })?;
    host.check_config().await?;
    let of_code = |items| Ok(Listing { items, ..Listing::default() });
    let kind = match kind {
        Catalog::Hooks => {
            return of_code(Custom::all(host).into_iter().map(custom_hook).chain(hooks()).collect());
        }
        Catalog::Readers => {
            let shared_arguments = Some(inlined(SchemaGenerator::subschema_for::<ReaderArgs>));
            return Ok(Listing { items: readers(host), shared_arguments, warnings: Vec::new() });
        }
        Catalog::Modules => return deferred(async || Ok(Modules::load(host).await?.list())).await,
        Catalog::Presets => PRESETS,
        Catalog::Profiles => PROFILES,
        Catalog::Bundles => BUNDLES,
        Catalog::Recipes => RECIPES,
    };
    deferred(|| documents(host, &kind)).await
}

async fn documents(host: &impl Host, kind: &Kind) -> Result<Listing> {
    let library = Library::load(host, kind).await?;
    let items = library.documents.iter().map(|document| {
        Ok(Listed {
            names: vec![document.name.clone()],
            description: document.text("description").unwrap_or_default().trim().to_owned(),
            origin: document.origin.clone(),
            text: Some(to_yaml(&document.keys.clone().into())?),
            ..Listed::default()
        })
    });
    Ok(Listing {
        items: items.collect::<Result<_>>()?,
        shared_arguments: None,
        warnings: library.problems().map(ToString::to_string).collect(),
    })
}

fn hooks() -> Vec<Listed> {
    let listed = |(names, schema, stages): (_, _, &[HookStage])| Listed {
        stages: stages.to_vec(),
        ..Listed::built_in(names, schema)
    };
    registry::built_in().into_iter().map(listed).collect()
}

fn custom_hook(Custom { declared, .. }: Custom) -> Listed {
    Listed {
        stages: declared.stages(),
        names: vec![declared.name],
        description: declared.description,
        origin: declared.origin,
        arguments: Some(named(declared.arguments)),
        ..Listed::default()
    }
}

/// The schema of arguments that have only a name and a description.
fn named(arguments: Vec<(String, String)>) -> Value {
    let properties = arguments.into_iter().map(|(name, text)| (name, json!({ "description": text })));
    json!({ "type": "object", "properties": properties.collect::<Arguments>() })
}

fn readers(host: &impl Host) -> Vec<Listed> {
    let custom = host.readers().into_iter().rev().map(|reader| Listed {
        names: vec![reader.name()],
        origin: reader.origin(),
        arguments: Some(named(reader.arguments().into_iter().map(|name| (name, String::new())).collect())),
        extensions: reader.extensions(),
        ..Listed::default()
    });
    let built_in = FORMATS.iter().zip(ARGUMENTS).map(|(format, arguments)| Listed {
        extensions: format.extensions.iter().map(|&ending| ending.to_owned()).collect(),
        ..Listed::built_in(format.names, arguments.schema)
    });
    custom.chain(built_in).collect()
}

/// A JSON Schema of recipes, for editors. It knows the arguments of the built-in hooks and modules.
pub fn recipe_schema() -> Value {
    let member = |key: &str, all: Vec<Listed>| {
        let names: Vec<_> = all.iter().map(|listed| &listed.names[0]).collect();
        let name = json!({ "type": "string", "examples": names });
        let cases = all.iter().map(|listed| {
            let args = json!({ "if": { "type": "object" }, "then": listed.arguments });
            json!({ "if": { "required": [key], "properties": { key: { "enum": listed.names } } }, "then": { "properties": { "args": args } } })
        });
        let properties = json!({ key: name, "hooks": { "type": ["array", "object"] }, "append_hooks": { "$ref": "#/definitions/hooks" } });
        json!({ "type": "array", "items": { "anyOf": [name, { "type": "object", "properties": properties, "allOf": cases.collect::<Vec<_>>() }] } })
    };
    let mut schema = inlined(SchemaGenerator::subschema_for::<Recipe>);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["definitions"] = json!({ "hooks": member("name", hooks()), "modules": member("module", Modules::built_in().list().items) });
    schema["definitions"]["modules"]["items"]["anyOf"][1]["properties"]["hooks"] =
        json!({ "$ref": "#/definitions/hooks" });
    schema["additionalProperties"] = false.into();
    let properties = &mut schema["properties"];
    properties["swathe"] = json!({ "description": "The version of the format.", "const": VERSION });
    for (key, list) in [("modules", "modules"), ("global_hooks", "hooks")] {
        properties[key]["allOf"] = json!([{ "$ref": format!("#/definitions/{list}") }]);
    }
    DESCRIPTIVE.iter().for_each(|key| properties[key] = true.into());
    schema
}
