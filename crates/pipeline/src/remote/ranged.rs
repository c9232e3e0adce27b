//! Reading ranges of one remote file, and noticing if it changes.

use std::{cell::RefCell, ops::Range};

use swathe_core::{Entry, ErrorCode, Host, Result};
use url::Url;

use super::{
    client::{Attempts, Client, Failure},
    reply::{self, Body},
};

pub struct Ranged {
    pub url: Url,
    /// Where the redirects last ended, which saves following them for each range.
    pub served_at: RefCell<Url>,
}

impl Ranged {
    /// A transfer that breaks off goes on from where it stopped.
    pub async fn read(
        &self,
        client: &Client<'_, impl Host>,
        file: &Entry,
        range: Range<u64>,
    ) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity((range.end - range.start) as usize);
        let mut attempts = Attempts::default();
        while range.start + (bytes.len() as u64) < range.end {
            let (before, url) = (bytes.len(), self.served_at.borrow().clone());
            match self.append(client, file, &url, range.start + before as u64..range.end, &mut bytes).await {
                Ok(()) => {}
                // A redirect's target is often signed for a short time.
                Err(Failure::Final(_)) if url != self.url => drop(self.served_at.replace(self.url.clone())),
                Err(failure) => {
                    attempts = if bytes.len() > before { Attempts::default() } else { attempts };
                    client.back_off(&mut attempts, failure, &url).await?;
                }
            }
        }
        Ok(bytes)
    }

    /// Adds at least one byte, or fails.
    async fn append(
        &self,
        client: &Client<'_, impl Host>,
        file: &Entry,
        url: &Url,
        wanted: Range<u64>,
        bytes: &mut Vec<u8>,
    ) -> Result<(), Failure> {
        let (response, served_at) = client.get(url, Some([wanted.start, wanted.end])).await?;
        // A cache that does not hold a file yet may send all of it.
        let whole =
            reply::content_length(&response).filter(|_| response.status == 200).map(|size| (0..size, size));
        let sent = reply::content_range(&response).or(whole);
        let has_changed = sent.as_ref().is_some_and(|(_, size)| *size != file.size)
            || response.status == 416
            || reply::stamp(&response).contradicts(&file.stamp);
        if has_changed {
            Err(ErrorCode::Io.error("the file changed while it was being read"))?;
        }
        let Some((sent, _)) = sent.filter(|(sent, _)| sent.contains(&wanted.start)) else {
            return Err(Failure::Passing(
                ErrorCode::Io.error("the server sent other bytes than were asked for"),
                None,
            ));
        };
        let (mut body, mut at, before) = (Body::new(response), sent.start, bytes.len());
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
