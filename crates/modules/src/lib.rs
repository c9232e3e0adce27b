//! Data modules, which find the files that a recipe works on.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

mod datums;
mod local;
mod module;
mod stac;
mod url_fetcher;
mod yaml;

use schemars::SchemaGenerator;

use serde_json::{Value, json};
use swathe_core::{Arguments, ErrorCode, Host, Result, deferred, unknown_name};
use swathe_entries::{context::Context, item::Item};
use swathe_job::{
    library::{self, Document, Library},
    listing::{Listed, Listing},
    options,
};
use swathe_sources::region::Area;

use self::{
    module::DataModule,
    yaml::{ModuleDefinition, Provider},
};

pub use self::local::find_paths;

macro_rules! providers {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!("providers/", $name, ".yaml")), "---\n"),+)
    };
}

const MODULES: library::Kind = library::Kind {
    noun: "module",
    folder: "modules",
    built_in: providers!(
        "copernicus",
        "etopo",
        "gebco",
        "gmrt",
        "tnm",
        "nos_hydro",
        "charts",
        "planetary_computer"
    ),
};

macro_rules! modules {
    ($($variant:ident($module:ty)),+ $(,)?) => {
        enum Coded {
            $($variant(Box<$module>)),+
        }

        impl Coded {
            async fn find<H: Host>(&self, cx: &Context<'_, H>) -> Result<Vec<Item>> {
                match self {
                    $(Self::$variant(module) => deferred(|| module.find(cx)).await),+
                }
            }

            fn is_search(&self) -> bool {
                match self {
                    $(Self::$variant(_) => <$module>::IS_SEARCH),+
                }
            }

            fn urls(&self) -> Vec<String> {
                match self {
                    $(Self::$variant(module) => module.urls()),+
                }
            }
        }

        /// Kept separate from `BUILT_IN`, so that looking up a name does not pull the modules' code into the main wasm
        /// module.
        const CODED_NAMES: &[&[&str]] = &[$(<$module>::NAMES),+];

        const BUILT_IN: &[CodedRegistration] = &[$(CodedRegistration {
            names: <$module>::NAMES,
            schema: SchemaGenerator::subschema_for::<$module>,
            parse: |arguments| {
                let module: $module = options::parse("argument", arguments)?;
                module.check().map(|()| Coded::$variant(Box::new(module)))
            },
        }),+];
    };
}

modules! {
    LocalFs(local::LocalFsArgs),
    File(local::FileArgs),
    UrlFetcher(url_fetcher::UrlFetcherArgs),
    Stac(stac::StacArgs),
}

struct CodedRegistration {
    names: &'static [&'static str],
    schema: fn(&mut SchemaGenerator) -> schemars::Schema,
    parse: fn(&Arguments) -> Result<Coded>,
}

/// The modules available to a run, in order of precedence: Rust modules, the user's YAML files, the built-in YAML
/// files.
#[derive(Default)]
pub struct Modules(Library);

/// A module with its arguments checked.
pub struct Finder {
    implementation: Implementation,
    /// The URLs that the user typed, whose origins are sent the run's headers.
    urls: Vec<String>,
    /// The contents of the YAML files that define the module.
    pub files: Vec<Arguments>,
}

enum Implementation {
    Code(Coded),
    Yaml(Box<Provider>),
}

/// A module's YAML file and those that it extends, and the Rust module at the end of that chain, if any.
type Lineage = (Vec<ModuleDefinition>, Option<&'static CodedRegistration>);

impl Finder {
    pub async fn find<H: Host>(&self, cx: &Context<'_, H>) -> Result<Vec<Item>> {
        let mut items = match &self.implementation {
            Implementation::Code(module) => module.find(cx).await?,
            Implementation::Yaml(module) => deferred(|| module.find(cx)).await?,
        };
        if self.is_search() {
            let region = cx.region.as_ref().map(Area::in_degrees).transpose()?;
            items.iter_mut().for_each(|item| datums::settle(item, region.as_ref()));
        }
        Ok(items)
    }

    pub fn is_search(&self) -> bool {
        !matches!(&self.implementation, Implementation::Code(module) if !module.is_search())
    }

    pub fn urls(&self) -> Vec<String> {
        self.urls.clone()
    }
}

impl Modules {
    pub async fn load(host: &impl Host) -> Result<Self> {
        Library::load(host, &MODULES).await.map(Self)
    }

    pub fn built_in() -> Self {
        Self(Library::built_in(&MODULES))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        CODED_NAMES.iter().map(|names| names[0]).chain(self.0.names())
    }

    /// Whether a module has this name. A faulty YAML file counts, so that its fault is reported rather than "unknown".
    pub fn has(&self, name: &str) -> bool {
        CODED_NAMES.iter().any(|names| names.contains(&name)) || !matches!(self.document(name), Ok(None))
    }

    fn document(&self, name: &str) -> Result<Option<&Document>> {
        let is_alias = |document: &&Document| aliases(document).any(|alias| alias.eq_ignore_ascii_case(name));
        Ok(self.0.find(name)?.or_else(|| self.0.documents.iter().find(is_alias)))
    }

    fn lineage(&self, name: &str) -> Result<Lineage> {
        let (mut definitions, mut name) = (Vec::new(), name.to_owned());
        while in_code(&name).is_none() {
            let document =
                self.document(&name)?.ok_or_else(|| unknown_name("module", &name, self.names()))?;
            if definitions.len() > self.0.documents.len() {
                return Err(ErrorCode::InvalidArgument.error("it extends itself").in_file(&document.origin));
            }
            let definition = ModuleDefinition::new(document)?;
            let base = definition.base().map(String::from);
            definitions.push(definition);
            let Some(base) = base else { return Ok((definitions, None)) };
            name = base;
        }
        Ok((definitions, in_code(&name)))
    }

    /// The JSON Schema of each of a module's own arguments.
    fn properties(&self, name: &str) -> Result<Arguments> {
        let (definitions, coded) = self.lineage(name)?;
        let schema = coded.and_then(|module| Listed::built_in(module.names, module.schema).arguments);
        let mut all = schema.and_then(|schema| schema["properties"].as_object().cloned()).unwrap_or_default();
        all.extend(definitions.iter().rev().flat_map(ModuleDefinition::properties));
        Ok(all)
    }

    /// The names of a module's own arguments.
    pub fn arguments(&self, name: &str) -> Result<Vec<String>> {
        Ok(self.properties(name)?.keys().cloned().collect())
    }

    /// Checks a module's own arguments, `given`. Returns its canonical name, which is also its folder's, and a finder.
    pub fn prepare(&self, name: &str, given: &Arguments) -> Result<(String, Finder)> {
        let (definitions, coded) = self.lineage(name)?;
        let name = match in_code(name) {
            Some(module) => module.names[0],
            None => self.document(name)?.map_or(name, |document| &document.name),
        };
        let mut arguments = given.clone();
        let files = definitions.iter().map(|definition| definition.keys.clone()).collect();
        for definition in definitions {
            let Some(base) = definition.base() else {
                let implementation = Implementation::Yaml(Box::new(definition.with(name, &arguments)?));
                return Ok((name.to_owned(), Finder { implementation, urls: Vec::new(), files }));
            };
            arguments = definition.for_base(&arguments)?;
            options::check_names(&format!("argument of `{base}`,"), &arguments, &self.arguments(base)?)?;
        }
        let module = (coded.ok_or_else(|| unknown_name("module", name, self.names()))?.parse)(&arguments)?;
        let urls = module.urls().into_iter().filter(|url| given.values().any(|value| value == url)).collect();
        Ok((name.to_owned(), Finder { implementation: Implementation::Code(module), urls, files }))
    }

    pub fn list(&self) -> Listing {
        let mut listing = Listing {
            items: BUILT_IN.iter().map(|module| Listed::built_in(module.names, module.schema)).collect(),
            shared_arguments: None,
            warnings: self.0.problems().map(ToString::to_string).collect(),
        };
        for document in &self.0.documents {
            match self.listed(document) {
                Ok(listed) => listing.items.push(listed),
                Err(error) => listing.warnings.push(error.in_file(&document.origin).to_string()),
            }
        }
        listing
    }

    fn listed(&self, document: &Document) -> Result<Listed> {
        let definition = ModuleDefinition::new(document)?;
        let mut properties =
            definition.base().map(|base| self.properties(base)).transpose()?.unwrap_or_default();
        properties.extend(definition.properties());
        let description = document.text("description").unwrap_or_default().trim();
        Ok(Listed {
            names: [&*document.name].into_iter().chain(aliases(document)).map(String::from).collect(),
            description: description.to_owned(),
            origin: document.origin.clone(),
            arguments: Some(
                json!({ "description": description, "type": "object", "properties": properties }),
            ),
            ..Listed::default()
        })
    }
}

fn in_code(name: &str) -> Option<&'static CodedRegistration> {
    BUILT_IN.iter().find(|module| module.names.contains(&name))
}

fn aliases(document: &Document) -> impl Iterator<Item = &str> {
    document.keys.get("aliases").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

/// The built-in modules, for the reference.
pub fn describe(generator: &mut SchemaGenerator) -> Vec<Value> {
    let coded = BUILT_IN
        .iter()
        .map(|module| json!({ "names": module.names, "arguments": (module.schema)(generator) }));
    let files = Modules::built_in().list().items.into_iter().skip(BUILT_IN.len());
    coded.chain(files.map(|module| json!({ "names": module.names, "arguments": module.arguments }))).collect()
}
