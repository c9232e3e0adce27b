//! What users call an entry: one file on its way through the hooks.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use swathe_core::{Arguments, Entry, Error, HookStage, Host, Result, is_url, paths};
use swathe_job::secrets::{redacted, shown};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Item {
    /// The place of its module in the recipe.
    pub module: usize,
    /// As the audit shows them, and as Fetchez names them.
    pub fields: Arguments,
    /// Where its bytes are, once they are on this machine. For a link, that is its target.
    pub held: Option<String>,
    /// Whether a search for a folder's archives came upon it, and so did not choose it for its format.
    #[serde(skip)]
    pub is_beside_archives: bool,
    /// The location of the contents in memory that it is, or was made from.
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

    /// A file that the host has found. One in memory has a name, but no path.
    pub async fn found(host: &impl Host, entry: &Entry) -> Result<Self> {
        let in_memory = (entry.is_given || entry.is_in_memory()).then(|| entry.location.clone());
        Ok(Self {
            held: Some(entry.location.clone()),
            in_memory,
            ..Self::local(&paths::unfollowed(host, entry).await?)
        })
    }

    /// A file that was made from this one. It keeps the fields that are not about the bytes themselves.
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

    /// It may hold credentials.
    pub fn url(&self) -> &str {
        self.text("url").unwrap_or_default()
    }

    /// Where it is, or will be.
    pub fn path(&self) -> &str {
        self.text("dst_fn").unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        paths::split(self.path()).1
    }

    /// Where to read it now: a path, or a URL.
    pub fn location(&self) -> &str {
        match &self.held {
            // A link has its own name, and its own files beside it.
            Some(held) if paths::is_absolute(held) => self.path(),
            Some(held) => held,
            None if let Some(contents) = &self.in_memory => contents,
            None => paths::without_file_scheme(self.url()),
        }
    }

    /// Where its bytes came from, if that was not this machine's disk.
    pub fn origin(&self) -> Option<String> {
        let url = Some(self.url()).filter(|url| is_url(url) && !url.starts_with("file:"));
        url.map(String::from).or_else(|| self.in_memory.clone())
    }

    /// Gives it another target, to which it will be fetched or copied.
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

    /// The name and path of each file that hooks have made of it.
    pub fn artifacts(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self.fields.get("artifacts").and_then(Value::as_object).into_iter().flatten();
        all.filter_map(|(name, path)| Some((name.as_str(), path.as_str()?)))
    }

    /// Its fields, with no credentials in any URL.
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

/// The field that names the artifact which an entry was.
pub const FOCUSED: &str = "artifact_name";
