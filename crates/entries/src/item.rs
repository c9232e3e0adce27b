//! What users call an entry: one file on its way through the hooks.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use swathe_core::{Arguments, Entry, Error, HookStage, Host, Result, fail, is_url, paths};
use swathe_job::secrets::{redacted, shown};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Item {
    /// The index of the entry's module in the recipe.
    pub module: usize,
    /// The fields that hooks read and set and the audit shows, under Fetchez's names.
    pub fields: Arguments,
    /// The location of the entry's bytes, once they are on this machine. For a link, this is its
    /// target.
    pub held: Option<String>,
    /// Whether the entry was found beside a folder's archives, before their format was known. It
    /// may be a stray.
    #[serde(skip)]
    pub is_beside_archives: bool,
    /// The location of the in-memory input that the entry is, or was made from.
    #[serde(skip)]
    pub in_memory: Option<String>,
}

impl Item {
    /// A file to be fetched to `path`.
    pub fn remote(url: &str, path: &str) -> Self {
        let fields = [("url", url), ("dst_fn", path)].map(|(key, text)| (key.to_owned(), text.into()));
        Self { fields: Arguments::from_iter(fields), ..Self::default() }
    }

    /// A file that is at the absolute `path`.
    pub fn local(path: &str) -> Self {
        let mut item = Self::remote(&format!("file://{path}"), path);
        item.set("status", 0);
        Self { held: Some(path.to_owned()), ..item }
    }

    /// An entry for a file that the host has found. An in-memory file has a name but no path.
    pub async fn found(host: &impl Host, entry: &Entry) -> Result<Self> {
        let in_memory = (entry.is_given || entry.is_in_memory()).then(|| entry.location.clone());
        Ok(Self {
            held: Some(entry.location.clone()),
            in_memory,
            ..Self::local(&paths::unfollowed(host, entry).await?)
        })
    }

    /// An entry for a file that was made from this one. It inherits every field but those that
    /// describe the bytes, such as hashes.
    pub fn derive(&self, path: &str) -> Self {
        let mut item = Self { held: Some(path.to_owned()), ..self.clone() };
        let is_of_bytes = |key: &str| {
            key.ends_with("_hash")
                || key.ends_with("_size")
                || key.ends_with("_at")
                || matches!(key, "verification" | "mime_type" | "content_encoding")
        };
        item.fields.retain(|key, _| !is_of_bytes(key));
        item.set("dst_fn", path);
        item.set("src_fn", self.path());
        item
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key)?.as_str()
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.fields.insert(key.to_owned(), value.into());
    }

    /// Fails if `key` is a field that says where the entry's files are, or how it has fared. A recipe that could set those
    /// could reach any file.
    pub fn check_settable(key: &str) -> Result<()> {
        if ["url", "dst_fn", "src_fn", "artifacts", "status", "history", FOCUSED].contains(&key) {
            fail!(InvalidArgument, "the field `{key}` is the run's own; `rename` and `flatten` change paths");
        }
        Ok(())
    }

    /// The entry's URL, which may hold credentials.
    pub fn url(&self) -> &str {
        self.text("url").unwrap_or_default()
    }

    /// The entry's local path, where it is or will be fetched to.
    pub fn path(&self) -> &str {
        self.text("dst_fn").unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        paths::split(self.path()).1
    }

    /// The path or URL to read the entry from now.
    pub fn location(&self) -> &str {
        match &self.held {
            // A link is read by its own path, so that its name and the files beside it are used.
            Some(held) if paths::is_absolute(held) => self.path(),
            Some(held) => held,
            None if let Some(contents) = &self.in_memory => contents,
            None => paths::without_file_scheme(self.url()),
        }
    }

    /// The URL or in-memory location that the entry came from. `None` for a local file.
    pub fn origin(&self) -> Option<String> {
        let url = Some(self.url()).filter(|url| is_url(url) && !url.starts_with("file:"));
        url.map(String::from).or_else(|| self.in_memory.clone())
    }

    /// Whether the entry is a download, or was made from one.
    pub fn is_from_url(&self) -> bool {
        self.origin().is_some_and(|origin| is_url(&origin))
    }

    /// Changes the path that the entry will be fetched or copied to.
    pub fn retarget(&mut self, path: String) {
        if path != self.path() {
            self.set("dst_fn", path);
            self.held = None;
        }
    }

    pub fn has_failed(&self) -> bool {
        self.text("status") == Some("failed")
    }

    pub fn fail(&mut self, error: &Error, stage: HookStage, hook: &str) {
        self.set("status", "failed");
        self.set("error_message", error.advice());
        self.set(
            "error",
            json!({ "stage": stage, "type": error.code, "message": error.advice(), "hook": hook }),
        );
    }

    pub fn add_history(&mut self, hook: &str, stage: HookStage, timestamp: &str) {
        let step = json!({ "hook": hook, "stage": stage, "timestamp": timestamp });
        match self.fields.get_mut("history") {
            Some(Value::Array(steps)) => steps.push(step),
            _ => self.set("history", vec![step]),
        }
    }

    /// Sets `key` in the mapping under `field`, such as `artifacts` or `metadata`.
    pub fn set_within(&mut self, field: &str, key: &str, value: impl Into<Value>) {
        match self.fields.get_mut(field) {
            Some(Value::Object(members)) => drop(members.insert(key.to_owned(), value.into())),
            _ => self.set(field, json!({ key: value.into() })),
        }
    }

    /// The name and path of each file that hooks have made from this entry.
    pub fn artifacts(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self.fields.get("artifacts").and_then(Value::as_object).into_iter().flatten();
        all.filter_map(|(name, path)| Some((name.as_str(), path.as_str()?)))
    }

    /// The entry's fields, with credentials removed from every URL.
    pub fn for_log(&self) -> Arguments {
        let mut fields = self.fields.clone();
        fields.values_mut().for_each(redact);
        fields
    }
}

pub fn redact(value: &mut Value) {
    match value {
        Value::String(text) if is_url(text) && !text.starts_with("file:") => *text = shown(text),
        Value::String(text) => *text = redacted(text),
        Value::Array(items) => items.iter_mut().for_each(redact),
        Value::Object(members) => members.values_mut().for_each(redact),
        _ => {}
    }
}

/// The field in which `focus` records which artifact became the entry.
pub const FOCUSED: &str = "artifact_name";
