//! Argument values in the loose forms that Fetchez accepts.

use std::{borrow::Cow, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// A value given as a number, as text or as a list of those. It displays as text, with `/` between items.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number, text or a list")]
#[allow(missing_docs, reason = "each variant is named for its form")]
pub enum Spelling {
    Number(f64),
    Text(String),
    List(Vec<Spelling>),
}

impl Spelling {
    /// The items of a list, however it was written.
    pub fn items(&self) -> Vec<String> {
        self.to_string().split(['/', ',']).map(|item| item.trim().to_owned()).collect()
    }

    /// Like [`items`](Self::items), for items that may contain slashes, such as paths. Text is split at `marks`.
    pub fn parted_at(&self, marks: &[char]) -> Vec<String> {
        match self {
            Self::List(items) => items.iter().map(Self::to_string).collect(),
            text => text
                .to_string()
                .split(marks)
                .map(str::trim)
                .filter(|item| !item.is_empty())
                .map(String::from)
                .collect(),
        }
    }
}

impl fmt::Display for Spelling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::List(items) => items.iter().map(Self::to_string).collect::<Vec<_>>().join("/").fmt(f),
        }
    }
}

impl JsonSchema for Spelling {
    fn schema_name() -> Cow<'static, str> {
        "Spelling".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A number, text, or a list of those. In text, `/` separates the items of a list.",
            "anyOf": [{ "type": ["number", "string"] }, { "type": "array", "items": { "type": ["number", "string"] } }],
        })
    }
}

impl From<f64> for Spelling {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<i32> for Spelling {
    fn from(number: i32) -> Self {
        Self::Number(number.into())
    }
}

impl From<&str> for Spelling {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl<T: Into<Spelling>, const N: usize> From<[T; N]> for Spelling {
    fn from(items: [T; N]) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
