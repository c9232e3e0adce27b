//! A recipe from the words of a command line, in either of Fetchez's dialects.

use serde_json::{Value, json};
use swathe_core::{Host, Result, fail, is_url, unknown_name};
use swathe_hooks::call::is_hook;
use swathe_job::{library::is_yaml, options::typed};

use super::{Known, document::Recipe, is_word, overrides};

/// A module, or paths that follow each other, and the hooks that come after.
struct Group {
    sources: Vec<Value>,
    is_paths: bool,
    hooks: Vec<Value>,
}

/// What `--name value` is an argument of.
enum Latest {
    Nothing,
    Module,
    Hook,
    GlobalHook,
}

pub async fn recipe(host: &impl Host, words: &[String], known: &Known) -> Result<Recipe> {
    let (mut named, mut groups, mut global) = (None::<Recipe>, Vec::<Group>::new(), Vec::new());
    let mut modifiers = Vec::new();
    let (mut words, mut latest) = (words.iter().map(String::as_str).peekable(), Latest::Nothing);
    while let Some(word) = words.next() {
        let flag = word
            .strip_prefix("--")
            .map(|flag| flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value))));
        let head = word.split(':').next().filter(|head| is_word(head) && !is_url(word)).unwrap_or("");
        let is_source = known.modules.has(head) || known.bundles.find(head)?.is_some();
        let (hook, is_global) = match flag {
            Some((name @ ("hook" | "global-hook"), value)) => match value.or_else(|| words.next()) {
                Some(hook) => (hook.trim_start_matches("--"), name != "hook"),
                None => fail!(InvalidArgument, "--{name} needs a hook's name"),
            },
            Some(("modifier", value)) => match value.or_else(|| words.next()) {
                Some(modifier) => {
                    modifiers.push(json!(modifier));
                    continue;
                }
                None => fail!(InvalidArgument, "--modifier needs a modifier's name"),
            },
            Some(("pipe", None)) => ("pipe", true),
            Some((name, None)) if known.presets.find(name)?.is_some() => (name, false),
            Some((name @ ("layer" | "where"), value))
                if matches!(latest, Latest::Nothing)
                    && let Some(paths) = groups.last_mut() =>
            {
                let Some(value) = value.or_else(|| words.next()) else {
                    fail!(InvalidArgument, "--{name} needs a value")
                };
                paths.sources.iter_mut().for_each(|source| source["args"][name] = value.into());
                continue;
            }
            Some((name, value)) => {
                let owner = match (&latest, groups.last_mut()) {
                    (Latest::GlobalHook, _) => global.last_mut(),
                    (Latest::Hook, Some(group)) => group.hooks.last_mut(),
                    (Latest::Module, Some(group)) => group.sources.last_mut(),
                    _ => None,
                };
                let Some(owner) = owner else {
                    if matches!(name, "set" | "select") {
                        fail!(
                            InvalidArgument,
                            "--{name} must follow the bundle or preset that it changes; to change a recipe's own \
                             hooks, use `--modifier inject-args`"
                        );
                    }
                    return Err(unknown_name(
                        "option or preset",
                        name,
                        ["hook", "global-hook", "modifier", "pipe"].into_iter().chain(known.presets.names()),
                    ));
                };
                let value = value.or_else(|| words.next_if(|next| !next.starts_with("--")));
                match name {
                    "select" => overrides::select(owner, value.unwrap_or_default())?,
                    "set" => overrides::set(owner, value.unwrap_or_default())?,
                    _ => owner["args"][name.replace('-', "_")] = value.map_or(true.into(), flag_value),
                }
                continue;
            }
            None if word.starts_with('-') => fail!(InvalidArgument, "unknown option `{word}`"),
            None if !is_source
                && (is_hook(host, head) || known.presets.find(head)?.is_some())
                && !is_first_path(host, word, &groups).await? =>
            {
                (word, false)
            }
            None if is_yaml(word) || !is_source && head == word && known.recipes.find(word)?.is_some() => {
                if named.replace(Recipe::from_document(&known.recipes.get(host, word).await?)?).is_some() {
                    fail!(InvalidArgument, "give one recipe at a time");
                }
                continue;
            }
            None if is_plan(host, word).await? => {
                fail!(InvalidArgument, "{word} is a plan; say which of its tasks to run with --task")
            }
            None => {
                let source = json!({ "module": word });
                match groups.last_mut().filter(|group| !is_source && group.is_paths && group.hooks.is_empty())
                {
                    Some(group) => group.sources.push(source),
                    None => {
                        groups.push(Group { sources: vec![source], is_paths: !is_source, hooks: Vec::new() })
                    }
                }
                latest = if is_source { Latest::Module } else { Latest::Nothing };
                continue;
            }
        };
        let hook = json!({ "name": hook });
        latest = match groups.last_mut().filter(|_| !is_global) {
            Some(group) => {
                group.hooks.push(hook);
                Latest::Hook
            }
            None => {
                global.push(hook);
                Latest::GlobalHook
            }
        };
    }
    if let ([only], None) = (&mut groups[..], &named) {
        global.splice(..0, std::mem::take(&mut only.hooks));
    }
    let mut recipe = named.unwrap_or_default();
    for Group { sources, hooks, .. } in groups {
        recipe.modules.extend(sources.into_iter().map(|mut source| {
            if !hooks.is_empty() {
                source["hooks"] = hooks.clone().into();
            }
            source
        }));
    }
    recipe.global_hooks.extend(global);
    recipe.modifiers.extend(modifiers);
    Ok(recipe)
}

/// A JSON object is read first, since [`typed`] would drop its quotes.
fn flag_value(text: &str) -> serde_json::Value {
    serde_json::from_str(text).map_or_else(|_| typed(text), serde_json::Value::Object)
}

/// Whether `word` is the first source, and exists. A folder may have a hook's name, such as `grid`,
/// and then it is the folder that is meant.
async fn is_first_path(host: &impl Host, word: &str, groups: &[Group]) -> Result<bool> {
    Ok(groups.is_empty() && host.inspect(word).await?.is_some())
}

/// Whether `path` is a plan on this machine.
pub async fn is_plan(host: &impl Host, path: &str) -> Result<bool> {
    const START: &[u8] = b"{\n  \"swathe_plan\"";
    match path.ends_with(".json") && !is_url(path) {
        true if let Some(entry) = host.inspect(path).await?.filter(|entry| !entry.directory) => {
            Ok(host.read(&entry, 0..START.len() as u64).await? == START)
        }
        _ => Ok(false),
    }
}
