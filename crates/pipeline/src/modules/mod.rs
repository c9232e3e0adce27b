//! Data modules, which find the files that a recipe works on.

mod local;
mod url_fetcher;

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::Value;
use swathe_core::{Host, Result, unknown_name};

pub use self::local::find_paths;
use crate::{
    Arguments,
    catalog::Listed,
    options,
    stages::{Context, Item},
};

/// A module is its options struct, whose doc comments are its reference.
trait Module: DeserializeOwned + JsonSchema {
    /// The name, then its aliases.
    const NAMES: &'static [&'static str];
    /// Whether a provider decides how many files there are.
    const IS_SEARCH: bool = true;

    /// The URLs that the user typed, whose origins are sent the run's headers.
    fn urls(&self) -> Vec<String> {
        Vec::new()
    }

    /// Its entries. The path of one that is remote is relative to the module's folder.
    async fn find<H: Host>(&self, cx: &Context<'_, H>) -> Result<Vec<Item>>;
}

macro_rules! modules {
    ($($variant:ident($module:ty)),+ $(,)?) => {
        /// A module with its arguments checked.
        pub enum Finder {
            $($variant($module)),+
        }

        impl Finder {
            pub async fn find<H: Host>(&self, cx: &Context<'_, H>) -> Result<Vec<Item>> {
                match self {
                    $(Self::$variant(module) => swathe_core::apart(module.find(cx)).await),+
                }
            }

            pub fn is_search(&self) -> bool {
                match self {
                    $(Self::$variant(_) => <$module>::IS_SEARCH),+
                }
            }

            pub fn urls(&self) -> Vec<String> {
                match self {
                    $(Self::$variant(module) => module.urls()),+
                }
            }
        }

        const BUILT_IN: &[Registration] = &[$(Registration {
            names: <$module>::NAMES,
            schema: SchemaGenerator::subschema_for::<$module>,
            arguments: options::names::<$module>,
            parse: |arguments| options::parse("argument", arguments).map(Finder::$variant),
        }),+];
    };
}

modules! {
    LocalFs(local::LocalFsArgs),
    File(local::FileArgs),
    UrlFetcher(url_fetcher::UrlFetcherArgs),
}

struct Registration {
    names: &'static [&'static str],
    schema: fn(&mut SchemaGenerator) -> schemars::Schema,
    arguments: fn() -> Vec<String>,
    parse: fn(&Arguments) -> Result<Finder>,
}

/// The modules of one run.
#[derive(Default)]
pub struct Modules {}

impl Modules {
    pub async fn load(_: &impl Host) -> Result<Self> {
        Ok(Self {})
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        BUILT_IN.iter().map(|module| module.names[0])
    }

    pub fn has(&self, name: &str) -> bool {
        self.named(name).is_ok()
    }

    fn named(&self, name: &str) -> Result<&Registration> {
        let found = BUILT_IN.iter().find(|module| module.names.contains(&name));
        found.ok_or_else(|| unknown_name("module", name, self.names()))
    }

    /// The names of a module's own arguments.
    pub fn arguments(&self, name: &str) -> Result<Vec<String>> {
        Ok((self.named(name)?.arguments)())
    }

    /// `arguments` are all its own. Gives its name, which is also its folder's.
    pub fn prepare(&self, name: &str, arguments: &Arguments) -> Result<(String, Finder)> {
        let module = self.named(name)?;
        Ok((module.names[0].to_owned(), (module.parse)(arguments)?))
    }

    pub fn list(&self) -> Vec<Listed> {
        BUILT_IN.iter().map(|module| Listed::built_in(module.names, module.schema)).collect()
    }
}

/// The built-in modules, for the reference.
pub fn describe(generator: &mut SchemaGenerator) -> Vec<Value> {
    BUILT_IN
        .iter()
        .map(|module| serde_json::json!({ "names": module.names, "arguments": (module.schema)(generator) }))
        .collect()
}
