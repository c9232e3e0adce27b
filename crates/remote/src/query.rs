//! A request to a catalogue or a service, whose reply is read whole.

use serde_json::Value;
use swathe_core::{Error, ErrorCode, Result};
use swathe_formats::features::decode_text;
use swathe_job::secrets::{self, shown};
use url::Url;

use crate::refusal::quoted;

#[derive(Clone, Default, Hash)]
pub struct Query {
    pub url: String,
    /// Headers, with lower-case names. They do not follow a redirect to another origin.
    pub headers: Vec<(String, String)>,
    /// A JSON body, which makes the request a POST.
    pub body: Option<String>,
}

pub struct Reply {
    /// The address that was asked for, or the last one that it redirected to.
    pub url: Url,
    pub text: String,
}

impl Query {
    pub fn get(url: impl Into<String>) -> Self {
        Self { url: url.into(), ..Self::default() }
    }
}

impl Reply {
    pub(crate) fn new(url: Url, bytes: &[u8]) -> Self {
        Self { url, text: decode_text(bytes) }
    }

    pub fn json(&self) -> Result<Value> {
        serde_json::from_str(&self.text).map_err(|_| self.is_not("JSON"))
    }

    /// The error for a reply of the wrong kind. It quotes the reply, since services often explain a failure under status 200.
    pub fn is_not(&self, expected: &str) -> Error {
        let start = quoted(&self.text, &secrets::sent(self.url.as_str(), &[]));
        ErrorCode::Io
            .error(format!("the reply is not {expected}: `{start}`"))
            .in_file(&shown(self.url.as_str()))
    }
}
