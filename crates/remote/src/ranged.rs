//! Reading ranges of one remote file, and noticing if it changes.

use std::{cell::RefCell, ops::Range};

use swathe_core::{ErrorCode, Host, Response, Result, Stamp};
use url::Url;

use crate::{
    attempts::{Attempts, Failure, too_slow},
    client::Client,
    reply,
};

pub struct Ranged {
    url: Url,
    /// Where the redirects last ended, which saves following them for each range.
    served_at: RefCell<Url>,
    size: u64,
    stamp: Stamp,
}

/// All of a reply to a GET of `url` that begins at the file's start, unless it is longer than `limit`. If it breaks
/// off, the rest is asked for.
pub async fn whole(
    client: &Client<'_, impl Host>,
    url: &Url,
    response: Response,
    limit: u64,
) -> Result<Vec<u8>, Failure> {
    let (span, stamp, mut bytes) = (span(&response), reply::stamp(&response), Vec::new());
    match (client.transport.body(response).append_to(&mut bytes, limit).await, span) {
        (Err(cut @ Failure::Interrupted(_, 1..)), Some((span, size))) => {
            let ranged = Ranged::new(url.clone(), url.clone(), size, stamp);
            Ok(ranged.complete(client, span, bytes, Some(cut)).await?)
        }
        (outcome, _) => outcome.map(|()| bytes),
    }
}

/// The bytes that a reply holds, and the file's length. A cache that does not hold a file yet may send all of it.
fn span(response: &Response) -> Option<(Range<u64>, u64)> {
    let whole =
        reply::content_length(response).filter(|_| response.status == 200).map(|size| (0..size, size));
    reply::content_range(response).or(whole)
}

impl Ranged {
    pub fn new(url: Url, served_at: Url, size: u64, stamp: Stamp) -> Self {
        Self { url, served_at: served_at.into(), size, stamp }
    }

    /// A transfer that breaks off goes on from where it stopped.
    pub async fn read(&self, client: &Client<'_, impl Host>, range: Range<u64>) -> Result<Vec<u8>> {
        let bytes = Vec::with_capacity((range.end - range.start) as usize);
        self.complete(client, range, bytes, None).await
    }

    /// `bytes` are the start of `range`, and `failure` is why there are no more.
    async fn complete(
        &self,
        client: &Client<'_, impl Host>,
        range: Range<u64>,
        mut bytes: Vec<u8>,
        mut failure: Option<Failure>,
    ) -> Result<Vec<u8>> {
        let mut attempts = Attempts::new(client.host.now(), bytes.len() as u64);
        while range.start + (bytes.len() as u64) < range.end {
            if let Some(failure) = failure {
                client.transport.back_off(&mut attempts, failure, &self.url).await?;
            }
            let url = self.served_at.borrow().clone();
            let outcome =
                self.append(client, &url, range.start + bytes.len() as u64..range.end, &mut bytes).await;
            let is_progress = attempts.advance(client.host.now(), bytes.len() as u64);
            failure = match outcome {
                Ok(()) => (!is_progress).then(|| Failure::Transient(too_slow(), None)),
                // A redirect's target is often signed for a short time.
                Err(Failure::Permanent(_)) if url != self.url => {
                    self.served_at.replace(self.url.clone());
                    None
                }
                Err(Failure::Permanent(error)) => return Err(error),
                Err(failure) => Some(failure),
            };
        }
        Ok(bytes)
    }

    /// Adds at least one byte, or fails.
    async fn append(
        &self,
        client: &Client<'_, impl Host>,
        url: &Url,
        wanted: Range<u64>,
        bytes: &mut Vec<u8>,
    ) -> Result<(), Failure> {
        let (response, served_at) = client.get(url, Some([wanted.start, wanted.end])).await?;
        let sent = span(&response);
        let has_changed = sent.as_ref().is_some_and(|(_, size)| *size != self.size)
            || response.status == 416
            || reply::stamp(&response).contradicts(&self.stamp);
        if has_changed {
            Err(ErrorCode::Io.error("the file changed while it was being read"))?;
        }
        let Some((sent, _)) = sent.filter(|(sent, _)| sent.contains(&wanted.start)) else {
            return Err(Failure::transient("the server sent other bytes than were asked for"));
        };
        let (mut body, mut at, before) = (client.transport.body(response), sent.start, bytes.len());
        // Reading a body to its end frees the connection for the next request.
        while at < wanted.end || at == sent.end {
            let block = match body.next().await {
                Ok(Some(block)) => block,
                Ok(None) => break,
                Err(failure) => {
                    // Bytes from a reply that overran cannot be trusted.
                    bytes.truncate(if body.has_overrun() { before } else { bytes.len() });
                    return Err(failure);
                }
            };
            let [from, to] =
                [wanted.start, wanted.end].map(|edge| edge.saturating_sub(at).min(block.len() as u64));
            bytes.extend_from_slice(&block[from as usize..to as usize]);
            at += block.len() as u64;
        }
        self.served_at.replace(served_at);
        Ok(())
    }
}
