//! Sending a [`Query`], and reading its whole reply.

use swathe_core::{Host, Result};

use crate::{
    client::Client,
    query::{Query, Reply},
    ranged, reply,
    transport::Extras,
};

/// NOAA's catalogue of charts is about a fifth of this.
const MAX_BYTES: u64 = 256 << 20;
const START_BYTES: u64 = 1 << 10;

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
                self.transport.body(response).append_to(&mut bytes, MAX_BYTES).await?;
            }
            // Links are relative to the provider's page. From a mirror's, those that begin with `/` would lose its path.
            let is_direct = self.transport.mirrors().await?.place(&start).is_ok_and(|placed| placed == url);
            Ok(Reply::new(if is_direct { start.clone() } else { url }, &bytes))
        };
        self.transport.retry(&start, attempt).await
    }

    pub async fn start_of(&self, url: &str) -> Result<Reply> {
        let start = self.resolve(url)?;
        let attempt = async || {
            let (response, url) = self.get(&start, Some([0, START_BYTES])).await?;
            Ok(Reply::new(url, &self.transport.body(response).next().await?.unwrap_or_default()))
        };
        self.transport.retry(&start, attempt).await
    }
}
