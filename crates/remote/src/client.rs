//! Requests for files, with an access token added where a URL needs one.

use swathe_core::{ErrorCode, Host, Response, Result, deferred};
use url::Url;

use crate::{
    attempts::Failure,
    token_mark::is_marked,
    tokens::Tokens,
    transport::{Extras, Transport},
};

pub struct Client<'a, H> {
    pub host: &'a H,
    pub transport: Transport<'a, H>,
    pub tokens: Tokens,
}

impl<'a, H: Host> Client<'a, H> {
    pub fn new(transport: Transport<'a, H>) -> Self {
        Self { host: transport.host, transport, tokens: Tokens::default() }
    }

    /// One attempt at a GET. Returns the reply, which is a success or a 416, and the URL that gave it.
    pub async fn get(&self, start: &Url, range: Option<[u64; 2]>) -> Result<(Response, Url), Failure> {
        let range = range.map(|[start, end]| ("range", format!("bytes={start}-{}", end - 1)));
        self.send(start, Extras { wanted: range.as_slice(), ..Extras::default() }).await
    }

    /// One attempt at the whole of a file.
    pub async fn get_all(&self, url: &Url) -> Result<Response, Failure> {
        match self.get(url, None).await?.0 {
            response if response.status == 200 => Ok(response),
            _ => Err(ErrorCode::Io.error("the server sent part of a file that was asked for whole").into()),
        }
    }

    /// One attempt at any request. A URL that needs a token gets one first.
    pub async fn send(&self, start: &Url, extras: Extras<'_>) -> Result<(Response, Url), Failure> {
        if !is_marked(start) {
            return self.transport.follow(start, extras).await;
        }
        deferred(async || {
            let signed = self.tokens.sign(&self.transport, start, None).await?;
            match self.transport.follow(&signed, extras).await {
                // This machine's clock may be wrong about the token's expiry.
                Err(Failure::Permanent(error)) if error.code == ErrorCode::Denied => {
                    self.transport
                        .follow(&self.tokens.sign(&self.transport, start, Some(&signed)).await?, extras)
                        .await
                }
                outcome => outcome,
            }
        })
        .await
    }
}
