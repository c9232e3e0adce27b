//! Bundles, which are named lists of modules, and the limits that keep bundles and presets from
//! expanding without end.

use futures::future::LocalBoxFuture;
use serde_json::Value;
use swathe_core::{Error, ErrorCode, Grouped, Host, Result, deferred, fail, is_url};
use swathe_job::{
    library::{Document, Kind, is_yaml},
    secrets::shown,
};

use super::{
    Known,
    document::Recipe,
    is_word,
    members::{Member, mapping},
    unsupported::unknown,
};

pub const BUNDLES: Kind =
    Kind { noun: "bundle", folder: "modules/bundles", built_in: include_str!("bundles.yaml") };
pub const RECIPES: Kind = Kind { noun: "recipe", folder: "recipes", built_in: "" };

const MAX_DEPTH: usize = 32;
/// The limit on expansion, since lists that name each other many times grow exponentially.
const MAX_NESTED_MEMBERS: u64 = 100_000;

pub struct Expander<'a, H> {
    pub host: &'a H,
    pub known: &'a Known,
    pub warnings: Vec<String>,
    /// Whether any document came from a URL.
    pub is_foreign: bool,
    /// If this is set, a faulty member is listed here and the expansion goes on.
    pub faults: Option<Vec<Error>>,
    /// The name and origin of each document that is being expanded, from the outermost.
    within: Vec<(String, String)>,
    nested_members: u64,
}

impl<'a, H: Host> Expander<'a, H> {
    pub fn new(host: &'a H, known: &'a Known, is_foreign: bool) -> Self {
        Self {
            host,
            known,
            warnings: Vec::new(),
            is_foreign,
            faults: None,
            within: Vec::new(),
            nested_members: 0,
        }
    }

    pub fn enter(&mut self, noun: &str, document: &Document) -> Result<()> {
        let own = (document.name.clone(), document.origin.clone());
        if let Some(start) = self.within.iter().position(|other| *other == own) {
            let names: Vec<_> =
                self.within[start..].iter().chain([&own]).map(|(name, _)| name.as_str()).collect();
            fail!(InvalidArgument, "the {noun} `{}` includes itself: {}", own.0, names.join(" > "));
        }
        if self.within.len() >= MAX_DEPTH {
            fail!(TooLarge, "presets and bundles may nest {MAX_DEPTH} deep");
        }
        self.is_foreign |= is_url(&own.1);
        self.within.push(own);
        Ok(())
    }

    pub fn leave(&mut self) {
        self.within.pop();
    }

    pub fn count(&mut self) -> Result<()> {
        self.nested_members += u64::from(!self.within.is_empty());
        if self.nested_members > MAX_NESTED_MEMBERS {
            fail!(TooLarge, "presets and bundles may expand to {} members", Grouped(MAX_NESTED_MEMBERS));
        }
        Ok(())
    }

    /// Expands a list of modules, replacing each bundle with its members. Every result is of the
    /// kind `module` or `path`.
    pub fn modules<'s>(&'s mut self, list: &'s [Value]) -> LocalBoxFuture<'s, Result<Vec<Member>>> {
        Box::pin(async move {
            let mut modules = Vec::new();
            for value in list {
                self.count()?;
                let depth = self.depth();
                let expanded = self.module(value).await;
                modules.extend(self.unless_listed(expanded, depth)?);
            }
            Ok(modules)
        })
    }

    async fn module(&mut self, value: &Value) -> Result<Vec<Member>> {
        let kinds = ["module", "path", "bundle", "recipe"];
        let mut member =
            Member::parse("module", value, &kinds, &["hooks", "append_hooks", "select", "overrides"])?;
        self.classify(&mut member).await?;
        if kinds[2..].contains(&member.kind.as_str()) {
            deferred(|| self.bundle(&member)).await
        } else {
            member.check_is_no_reference()?;
            member.hooks =
                self.hooks(&[member.list("hooks")?, member.list("append_hooks")?].concat()).await?;
            member.keys.retain(|key, _| !key.ends_with("hooks"));
            Ok(vec![member])
        }
    }

    /// Passes on what one member expanded to. If faults are being listed, a faulty member is left out instead.
    pub fn unless_listed(&mut self, expanded: Result<Vec<Member>>, depth: usize) -> Result<Vec<Member>> {
        match (expanded, &mut self.faults) {
            (Err(error), Some(faults)) if error.code != ErrorCode::TooLarge => {
                self.within.truncate(depth);
                faults
                    .push(self.within.last().iter().fold(error, |error, (_, origin)| error.in_file(origin)));
                Ok(Vec::new())
            }
            (expanded, _) => expanded,
        }
    }

    pub fn depth(&self) -> usize {
        self.within.len()
    }

    /// Decides whether a member is a module, a bundle or a path. A module wins over a folder of the
    /// same name, since its downloads create one, unless the key was `path`.
    async fn classify(&self, member: &mut Member) -> Result<()> {
        let Known { modules, bundles, .. } = self.known;
        let head = member.name.split(':').next().unwrap_or_default();
        let is_name =
            is_word(head) && !is_url(&member.name) && (modules.has(head) || bundles.find(head)?.is_some());
        let exists = async || Ok::<_, swathe_core::Error>(self.host.inspect(&member.name).await?.is_some());
        let kind = match member.kind.as_str() {
            "bundle" | "recipe" => return Ok(()),
            "path" if !is_name || exists().await? => "path",
            _ if is_name && modules.has(head) => "module",
            _ if is_name => "bundle",
            _ if is_yaml(&member.name) => {
                fail!(InvalidArgument, "to take the modules of {0}, write `recipe: {0}`", shown(&member.name))
            }
            _ if is_word(&member.name) && !exists().await? => {
                return Err(unknown("module or path", head, modules.names().chain(bundles.names())));
            }
            _ => "path",
        };
        member.kind = kind.to_owned();
        if kind == "path" { Ok(()) } else { member.split_name() }
    }

    async fn bundle(&mut self, reference: &Member) -> Result<Vec<Member>> {
        let library = if reference.kind == "recipe" { &self.known.recipes } else { &self.known.bundles };
        let document = library.get(self.host, &reference.name).await?;
        let recipe = Recipe::from_document(&document)?;
        if !recipe.global_hooks.is_empty() || !recipe.modifiers.is_empty() {
            self.warnings.push(format!(
                "{}: only its modules are taken, and not its global hooks or modifiers",
                document.origin
            ));
        }
        self.enter(&reference.kind, &document)?;
        let mut modules =
            self.modules(&recipe.modules).await.map_err(|error| error.in_file(&document.origin))?;
        self.leave();
        let appended = self.hooks(reference.list("append_hooks")?).await?;
        let mut change = || {
            reference.select(&mut modules)?;
            reference.override_in("modules", &mut modules)?;
            let changes = reference.keys.get("hooks").map(mapping).transpose()?.unwrap_or_default();
            self.change_hooks(
                &document.name,
                &changes,
                modules.iter_mut().flat_map(|module| &mut module.hooks),
            )
        };
        change().map_err(|error| error.within(&document.name))?;
        for module in &mut modules {
            let weights =
                [&module.args, &reference.args].map(|args| args.get("weight").and_then(Value::as_f64));
            module.merge(&reference.args);
            if let [Some(own), Some(outer)] = weights {
                module.args["weight"] = (own * outer).into();
            }
            module.hooks.extend(appended.iter().cloned());
            appended.iter().try_for_each(|_| self.count())?;
        }
        Ok(modules)
    }
}
