//! Modules that are a YAML file over a common protocol. `docs/modules.md` describes the file.

mod arcgis;
mod arguments;
mod candidates;
mod cmr;
mod crawl;
mod entries;
pub mod footprint;
mod globs;
mod index;
mod iso;
mod link_bounds;
mod paged;
mod source;
mod template;
mod thredds;
mod thredds_catalog;
mod tiles;
mod wcs;
mod web_folder;
mod wfs;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use swathe_core::{Arguments, Error, Host, Remedy, Result, fail, out_of_line};
use swathe_entries::{context::Context, item::Item, names};
use swathe_job::library::Document;
use swathe_sources::region::Area;

use self::{arguments::DeclaredArguments, source::RecordSource, template::TemplateScope};
use crate::facts::Facts;

pub use self::{
    crawl::{LinkFinder, a_few_at_once, is_web},
    paged::UNASKED_RECORDS,
    source::check_unasked,
    template::latest_year,
};

const YEARS: [(&str, &str); 2] = [
    ("min_year", "Only what is dated this year or later."),
    ("max_year", "Only what is dated this year or earlier."),
];
/// The names that templates can use besides the module's arguments.
const SET_BY_SEARCHES: [&str; 8] =
    ["today", "item", "west", "east", "south", "north", "all_conditions", "whole_search"];
/// A stand-in for today's date while arguments are only being checked.
const ANY_DAY: &str = "2000-01-01";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ModuleFile {
    #[serde(rename = "aliases")]
    _aliases: Vec<String>,
    arguments: Arguments,
    needs_region: bool,
    #[schemars(with = "Value")]
    sources: Vec<RecordSource>,
    /// Another module, which this one builds on.
    extends: Option<String>,
    /// Default arguments for the module that this one extends.
    args: Arguments,
    #[serde(flatten)]
    facts: Facts,
}

/// A module's YAML file, validated.
pub struct ModuleDefinition {
    /// The file's contents, as written.
    pub keys: Arguments,
    file: ModuleFile,
    declared: DeclaredArguments,
}

/// A YAML module that has `sources`, with the arguments that it was given.
pub struct Provider {
    definition: ModuleDefinition,
    given: Arguments,
    name: String,
}

/// YAML takes an unquoted `{item.url}` for a mapping.
fn with_advice_on_braces(mut error: Error) -> Error {
    if error.message.contains("invalid type: map, expected a string") {
        error.message += "; quote any value that starts with `{`";
    }
    error
}

impl ModuleDefinition {
    pub fn new(document: &Document) -> Result<Self> {
        let mut file: ModuleFile = document.parse("module").map_err(with_advice_on_braces)?;
        if file.sources.iter().any(RecordSource::is_dated) {
            for (name, description) in YEARS {
                file.arguments.entry(name).or_insert(json!({ "description": description }));
            }
        }
        let checked = || {
            if file.sources.is_empty() == file.extends.is_none() {
                fail!(InvalidArgument, "a module needs either `sources` or `extends`");
            }
            file.sources.iter().try_for_each(RecordSource::check)?;
            DeclaredArguments::new(&file.arguments)
        };
        Ok(Self {
            declared: checked().map_err(|error| error.in_file(&document.origin))?,
            file,
            keys: document.keys.clone(),
        })
    }

    pub fn facts(&self) -> Facts {
        self.file.facts.clone()
    }

    pub fn base(&self) -> Option<&str> {
        self.file.extends.as_deref()
    }

    /// Adds the JSON Schema of each of the module's own arguments to those that it `inherited`, and gives those the
    /// defaults that it sets.
    pub fn add_properties(&self, inherited: &mut Arguments) {
        for (name, value) in &self.file.args {
            let description = inherited.get_mut(name).and_then(|schema| schema.get_mut("description"));
            let Some(Value::String(text)) = description else { continue };
            let default = match template::first_name(value) {
                Some(argument) => format!("set by `{argument}`"),
                None => format!("`{}`", template::plain(value)),
            };
            *text = format!(
                "{} Default: {default}.",
                text.split("Default:").next().unwrap_or_default().trim_end()
            );
        }
        inherited.extend(self.declared.properties());
    }

    pub fn check_templates(&self) -> Result<()> {
        let names = self.file.arguments.keys().map(String::as_str).chain(SET_BY_SEARCHES);
        let scope = TemplateScope(names.map(|name| (name.to_owned(), Value::Null)).collect());
        let sources = self.keys.get("sources").map(template::members).unwrap_or_default();
        let keys = sources.iter().filter_map(Value::as_object).flatten().filter(|(key, _)| *key != "records");
        let mut implied = self.file.arguments.values().filter_map(|argument| argument.get("implies"));
        keys.chain(&self.file.args).try_for_each(|(key, template)| scope.check_member(key, template))?;
        implied.try_for_each(|template| scope.check(template))
    }

    /// The arguments to pass to the module that this one extends.
    pub fn for_base(&self, given: &Arguments) -> Result<Arguments> {
        let mut arguments = self.declared.scope(given, ANY_DAY)?.fill_members(&self.file.args)?;
        arguments.extend(given.clone().into_iter().filter(|(name, _)| !self.declared.has(name)));
        Ok(arguments)
    }

    pub fn with(self, name: &str, given: &Arguments) -> Result<Provider> {
        let scope = self.declared.scope(given, ANY_DAY)?;
        entries::years(&scope)?;
        self.file.sources.iter().try_for_each(|source| source.check_arguments(&scope))?;
        Ok(Provider { definition: self, given: given.clone(), name: name.to_owned() })
    }
}

impl Provider {
    pub async fn find<H: Host>(&self, cx: &Context<'_, H>) -> Result<Vec<Item>> {
        let ModuleDefinition { file, declared, .. } = &self.definition;
        let region = cx.region.as_ref().map(Area::in_degrees).transpose()?;
        if file.needs_region && region.is_none() {
            fail!(InvalidRegion, [Remedy::region("give it one")], "it needs a region");
        }
        let (scope, mut items) = (declared.scope(&self.given, &cx.timestamp()[..ANY_DAY.len()])?, Vec::new());
        for source in &file.sources {
            items.extend(out_of_line(source.find(cx, &self.name, &scope, region)).await?);
        }
        names::make_distinct(&mut items);
        Ok(items)
    }
}
