//! A question to a catalogue or a service, and its whole answer.

use serde_json::Value;
use swathe_core::{Error, ErrorCode, Host, Result, out_of_line};
use swathe_formats::features::decode_text;
use swathe_job::secrets::{self, shown};
use url::Url;

use crate::{
    Remote,
    client::{Client, Extras},
    ranged,
    refusal::quoted,
    reply::{self, Body},
    tokens::is_marked,
    trail::Trail,
};

/// NOAA's catalogue of charts is about a fifth of this.
const MAX_BYTES: u64 = 256 << 20;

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
        let start = quoted(&self.text, &secrets::sent(self.url.as_str(), &[]));
        ErrorCode::Io
            .error(format!("the reply is not {expected}: `{start}`"))
            .in_file(&shown(self.url.as_str()))
    }
}

impl<H: Host> Remote<'_, H> {
    /// It is tried again as any request is, so a POST must change nothing.
    pub async fn ask(&self, query: &Query) -> Result<Reply> {
        self.note(Trail::asked);
        out_of_line(self.client.ask(query)).await.map_err(|error| error.in_file(&shown(&query.url)))
    }

    /// `url` with a current token if it is marked as wanting one, for programs that are handed it.
    pub async fn signed(&self, url: &str) -> Result<String> {
        match Url::parse(url).ok().filter(is_marked) {
            Some(marked) => self.client.tokens.sign(&self.client, &marked, None).await.map(Into::into),
            None => Ok(url.to_owned()),
        }
    }
}

impl<H: Host> Client<'_, H> {
    pub async fn ask(&self, query: &Query) -> Result<Reply> {
        let start = self.resolve(&query.url)?;
        let extras = Extras { headers: &query.headers, body: query.body.as_deref(), ..Extras::default() };
        let attempt = async || {
            let ((response, url), mut bytes) = (self.send(&start, extras).await?, Vec::new());
            // An answer that is worked out for each request cannot be put together from two.
            if query.body.is_none() && query.headers.is_empty() && reply::stamp(&response).is_known() {
                bytes = ranged::whole(self, &start, response, MAX_BYTES).await?;
            } else {
                Body::new(self, response).append_to(&mut bytes, MAX_BYTES).await?;
            }
            Ok(Reply { url, text: decode_text(&bytes) })
        };
        self.retry(&start, attempt).await
    }
}
