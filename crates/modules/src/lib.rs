//! Data modules, which find the files that a recipe works on.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

mod built_in;
mod check;
mod datums;
mod dav;
mod facts;
mod landmask;
mod local;
mod module;
mod osm_landmask;
mod stac;
mod url_fetcher;
mod yaml;

use std::any::Any;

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
    built_in::IndexedModule,
    facts::Facts,
    module::DataModule,
    yaml::{ModuleDefinition, Provider},
};

pub use self::{
    check::{ModuleCheck, check_modules},
    local::find_paths,
    module::{MADE_TEXT, save_made},
};

/// The user's modules. The built-in ones have an index of their own.
const MODULES: library::Kind = library::Kind { noun: "module", folder: "modules", built_in: "" };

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
            facts: <$module>::FACTS,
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
    Dav(dav::DavArgs),
    OsmLandmask(osm_landmask::OsmLandmaskArgs),
}

struct CodedRegistration {
    names: &'static [&'static str],
    facts: &'static str,
    schema: fn(&mut SchemaGenerator) -> schemars::Schema,
    parse: fn(&Arguments) -> Result<Coded>,
}

/// The modules available to a run, in order of precedence: Rust modules, the user's YAML files, the built-in YAML
/// files.
#[derive(Default)]
pub struct Modules {
    own: Library,
    built_in: Vec<IndexedModule>,
}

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
    /// A [`Provider`]. Its type is erased so that the code that drops every protocol stays out of the main wasm module.
    Yaml(Box<dyn Any>),
}

enum Located<'a> {
    Own(&'a Document),
    BuiltIn(&'a IndexedModule),
}

impl<'a> Located<'a> {
    fn name(self) -> &'a str {
        match self {
            Self::Own(document) => &document.name,
            Self::BuiltIn(module) => module.name,
        }
    }
}

/// A module's YAML file and those that it extends, and the Rust module at the end of that chain, if any.
type Lineage = (Vec<ModuleDefinition>, Option<&'static CodedRegistration>);

impl Finder {
    pub async fn find<H: Host>(&self, cx: &Context<'_, H>) -> Result<Vec<Item>> {
        let mut items = match &self.implementation {
            Implementation::Code(module) => module.find(cx).await?,
            Implementation::Yaml(module) => {
                deferred(async || match module.downcast_ref::<Provider>() {
                    Some(module) => module.find(cx).await,
                    None => Err(ErrorCode::Internal.error("a YAML module is not a provider")),
                })
                .await?
            }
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
        Ok(Self { own: Library::load(host, &MODULES).await?, ..Self::built_in() })
    }

    pub fn built_in() -> Self {
        Self { own: Library::default(), built_in: built_in::index() }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        let built_in = self.built_in.iter().map(|module| module.name);
        CODED_NAMES.iter().map(|names| names[0]).chain(self.own.names()).chain(built_in)
    }

    /// Whether a module has this name. A faulty YAML file counts, so that its fault is reported rather than "unknown".
    pub fn has(&self, name: &str) -> bool {
        CODED_NAMES.iter().any(|names| names.contains(&name)) || !matches!(self.locate(name), Ok(None))
    }

    /// Finds a module's YAML without parsing any. Names outrank aliases, and then the user's files those built in.
    fn locate(&self, name: &str) -> Result<Option<Located<'_>>> {
        let is_it = |own: &str| own.eq_ignore_ascii_case(name);
        let own_by_alias = self.own.documents.iter().find(|document| aliases(document).any(is_it));
        let by_name = self.built_in.iter().find(|module| is_it(module.name));
        let by_alias = self.built_in.iter().find(|module| module.aliases.iter().copied().any(is_it));
        let named = self.own.find(name)?.map(Located::Own).or(by_name.map(Located::BuiltIn));
        Ok(named.or(own_by_alias.map(Located::Own)).or(by_alias.map(Located::BuiltIn)))
    }

    fn lineage(&self, name: &str) -> Result<Lineage> {
        let (mut definitions, mut name) = (Vec::new(), name.to_owned());
        while in_code(&name).is_none() {
            let document = match self.locate(&name)? {
                Some(Located::Own(document)) => document,
                Some(Located::BuiltIn(module)) => &module.parse()?,
                None => return Err(unknown_name("module", &name, self.names())),
            };
            if definitions.len() > self.own.documents.len() + self.built_in.len() {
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
        definitions.iter().rev().for_each(|definition| definition.add_properties(&mut all));
        Ok(all)
    }

    fn facts(&self, name: &str) -> Result<Facts> {
        let (definitions, coded) = self.lineage(name)?;
        let coded = coded.filter(|module| !module.facts.is_empty());
        let coded = coded.map(|module| options::parse("module key", &options::from_yaml(module.facts)?));
        let all = definitions.iter().map(ModuleDefinition::facts).chain(coded.transpose()?);
        Ok(all.reduce(Facts::over).unwrap_or_default())
    }

    /// Fails for a template that has an unknown name or filter. A search finds only those that it comes to fill in.
    fn check_templates(&self, name: &str) -> Result<()> {
        self.lineage(name)?.0.iter().try_for_each(ModuleDefinition::check_templates)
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
            None => self.locate(name)?.map_or(name, Located::name),
        };
        let mut arguments = given.clone();
        let files = definitions.iter().map(|definition| definition.keys.clone()).collect();
        for definition in definitions {
            let Some(base) = definition.base() else {
                let implementation = Implementation::Yaml(Box::new(definition.with(name, &arguments)?));
                let urls = given.get("url").and_then(Value::as_str).map(String::from).into_iter().collect();
                return Ok((name.to_owned(), Finder { implementation, urls, files }));
            };
            arguments = definition.for_base(&arguments)?;
            options::check_names(&format!("argument of `{base}`,"), &arguments, &self.arguments(base)?)?;
        }
        let module = (coded.ok_or_else(|| unknown_name("module", name, self.names()))?.parse)(&arguments)?;
        let urls = module.urls().into_iter().filter(|url| given.values().any(|value| value == url)).collect();
        Ok((name.to_owned(), Finder { implementation: Implementation::Code(module), urls, files }))
    }

    pub fn list(&self) -> Listing {
        let coded = |module: &CodedRegistration| Listed {
            provider: self.facts(module.names[0]).ok().map(|facts| facts.stated),
            ..Listed::built_in(module.names, module.schema)
        };
        let mut listing = Listing {
            items: BUILT_IN.iter().map(coded).collect(),
            shared_arguments: None,
            warnings: self.own.problems().map(ToString::to_string).collect(),
        };
        let own = self.own.documents.iter().cloned().map(Ok);
        for document in own.chain(self.built_in.iter().map(IndexedModule::parse)) {
            match document.and_then(|file| self.listed(&file).map_err(|error| error.in_file(&file.origin))) {
                Ok(listed) => listing.items.push(listed),
                Err(error) => listing.warnings.push(error.to_string()),
            }
        }
        listing
    }

    fn listed(&self, document: &Document) -> Result<Listed> {
        let definition = ModuleDefinition::new(document)?;
        let mut properties =
            definition.base().map(|base| self.properties(base)).transpose()?.unwrap_or_default();
        definition.add_properties(&mut properties);
        let inherited = definition.base().map(|base| self.facts(base)).transpose()?.unwrap_or_default();
        let description = document.text("description").unwrap_or_default().trim();
        Ok(Listed {
            names: [&*document.name].into_iter().chain(aliases(document)).map(String::from).collect(),
            description: description.to_owned(),
            origin: document.origin.clone(),
            provider: Some(definition.facts().over(inherited).stated),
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
