//! A warning, with the settings that would change what it reports.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Remedy};

/// Something odd that did not stop a run. A front end can show `text`, or word `cause` and `remedies` its own way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Warning {
    /// The whole warning, as it appears in `warnings`.
    pub text: String,
    /// What happened, without any setting.
    pub cause: String,
    /// Settings, any one of which changes it.
    pub remedies: Vec<Remedy>,
}

impl Warning {
    /// A warning whose text is `cause` and then `hint`, which describes `remedy` and starts with its own punctuation.
    pub fn new(cause: impl Into<String>, hint: &str, remedy: Remedy) -> Self {
        let cause = cause.into();
        Self { text: format!("{cause}{hint}"), cause, remedies: vec![remedy] }
    }

    /// Puts `context`, such as a file's name, ahead of the warning.
    #[must_use]
    pub fn within(self, context: impl fmt::Display) -> Self {
        Self {
            text: format!("{context}: {}", self.text),
            cause: format!("{context}: {}", self.cause),
            ..self
        }
    }

    /// The text of each warning, for a result's `warnings`.
    pub fn texts(warnings: &[Self]) -> Vec<String> {
        warnings.iter().map(|warning| warning.text.clone()).collect()
    }

    /// The warnings that have remedies, for a result's `advice`.
    pub fn advice(mut warnings: Vec<Self>) -> Vec<Self> {
        warnings.retain(|warning| !warning.remedies.is_empty());
        warnings
    }
}

impl From<String> for Warning {
    fn from(text: String) -> Self {
        Self { cause: text.clone(), text, remedies: Vec::new() }
    }
}

impl From<Error> for Warning {
    fn from(error: Error) -> Self {
        let warning = Self { text: error.advice(), cause: error.message, remedies: error.remedies };
        error.file.into_iter().fold(warning, Self::within)
    }
}
