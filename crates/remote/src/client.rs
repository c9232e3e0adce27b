//! Requests for files, signed or given an access token where a URL needs that.

use swathe_core::{ErrorCode, Host, Response, Result, deferred};
use swathe_job::options::RunOptions;
use url::Url;

use crate::{
    attempts::Failure,
    buckets::Buckets,
    token_mark::is_marked,
    tokens::Tokens,
    transport::{Extras, Transport},
};

pub struct Client<'a, H> {
    pub host: &'a H,
    pub transport: Transport<'a, H>,
    pub tokens: Tokens,
    pub buckets: Buckets,
}

impl<'a, H: Host> Client<'a, H> {
    /// `typed` are the URLs that the user gave as inputs.
    pub fn new<'u>(
        host: &'a H,
        options: &'u RunOptions,
        typed: impl Iterator<Item = &'u str>,
    ) -> Result<Self> {
        let trusted: Vec<_> = typed.chain(options.trust_origins.iter().map(String::as_str)).collect();
        let buckets = Buckets::new(options.requester_pays);
        trusted.iter().for_each(|url| buckets.trust(url));
        let client = Self {
            host,
            transport: Transport::new(host, options, &trusted)?,
            tokens: Tokens::default(),
            buckets,
        };
        // A catalogue may give the files of a trusted bucket by their web addresses.
        options.trust_origins.iter().try_for_each(|origin| client.resolve(origin).map(drop))?;
        Ok(client)
    }

    /// The address to ask for `path` at.
    pub fn resolve(&self, path: &str) -> Result<Url> {
        self.buckets.note(path, &self.transport.endpoints)?;
        self.transport.resolve(path)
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
        if let Some((bucket, rest)) = self.buckets.holding(start) {
            let sent = deferred(|| self.buckets.send(&self.transport, &bucket, &rest, extras)).await;
            // Later requests must be signed too, so they start from the same address.
            return sent.map(|response| (response, start.clone()));
        }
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
