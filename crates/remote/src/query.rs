//! A request to a catalogue or a service, whose reply is read whole.

use serde_json::Value;
use swathe_core::{Error, ErrorCode, Host, Result, out_of_line};
use swathe_formats::features::decode_text;
use swathe_job::secrets::{self, shown};
use url::Url;

use crate::{
    access_log::AccessLog,
    client::{Client, Extras},
    ranged,
    refusal::quoted,
    remote::Remote,
    reply::{self, Body},
    tokens::is_marked,
};

/// NOAA's catalogue of charts is about a fifth of this.
const MAX_BYTES: u64 = 256 << 20;

#[derive(Clone, Default, Hash)]
pub struct Query {
    pub url: String,
    /// Headers, with lower-case names. They do not follow a redirect to another origin.
    pub headers: Vec<(String, String)>,
    /// A JSON body, which makes the request a POST.
    pub body: Option<String>,
}

pub struct Reply {
    /// Where the reply came from, after any redirects.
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

    /// The error for a reply of the wrong kind. It quotes the reply, since services often explain a failure under status 200.
    pub fn is_not(&self, expected: &str) -> Error {
        let start = quoted(&self.text, &secrets::sent(self.url.as_str(), &[]));
        ErrorCode::Io
            .error(format!("the reply is not {expected}: `{start}`"))
            .in_file(&shown(self.url.as_str()))
    }
}

impl<H: Host> Remote<'_, H> {
    /// Sends a query. A failed one is retried, so a POST must have no side effects.
    pub async fn ask(&self, query: &Query) -> Result<Reply> {
        self.note(AccessLog::queried);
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
            // A reply that is computed for each request cannot be resumed with a range.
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
