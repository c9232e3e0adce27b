//! A question to a catalogue or a service, and its whole answer.

use serde_json::Value;
use swathe_core::{Error, ErrorCode, Host, Result, apart};
use swathe_formats::features::decode_text;
use url::Url;

use super::{Remote, Trail, reply::Body, shown};

/// NOAA's catalogue of charts is about a fifth of this.
const MAX_BYTES: u64 = 256 << 20;
const QUOTED_CHARACTERS: usize = 200;

#[derive(Clone, Default, Hash)]
pub struct Query {
    pub url: String,
    /// With lower-case names. They go to no other origin.
    pub headers: Vec<(String, String)>,
    /// JSON, which makes it a POST.
    pub body: Option<String>,
}

pub struct Reply {
    /// Where it came from, after any redirects.
    pub url: Url,
    pub text: String,
}

impl Query {
    pub fn get(url: impl Into<String>) -> Self {
        Self { url: url.into(), ..Self::default() }
    }
}

impl Reply {
    pub fn json(&self) -> Result<Value> {
        serde_json::from_str(&self.text).map_err(|_| self.is_not("JSON"))
    }

    /// Services often explain a failure in a reply whose status is 200, so this quotes it.
    pub fn is_not(&self, expected: &str) -> Error {
        let start: String = self.text.chars().take(QUOTED_CHARACTERS).collect();
        let start = start.split_whitespace().collect::<Vec<_>>().join(" ");
        ErrorCode::Io
            .error(format!("the reply is not {expected}: `{start}`"))
            .in_file(&shown(self.url.as_str()))
    }
}

impl<H: Host> Remote<'_, H> {
    /// It is tried again as any request is, so a POST must change nothing.
    pub async fn ask(&self, query: &Query) -> Result<Reply> {
        self.note(Trail::asked);
        let ask = async {
            let url = self.client.resolve(&query.url)?;
            let attempt = async || {
                let (response, url) =
                    self.client.send(&url, &[], &query.headers, query.body.as_deref()).await?;
                Ok(Reply { url, text: decode_text(&Body::new(response).whole(MAX_BYTES).await?) })
            };
            self.client.retry(&url, attempt).await
        };
        apart(ask).await.map_err(|error| error.in_file(&shown(&query.url)))
    }
}
