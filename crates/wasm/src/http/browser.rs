//! Works around what a browser hides from a page: why a request failed, where it was redirected, and most headers.

use std::{cell::RefCell, collections::BTreeMap};

use js_sys::TypeError;
use swathe_core::{Error, ErrorCode, Request, Result, fail};
use wasm_bindgen::JsCast;
use web_sys::{
    RequestCache, RequestCredentials, RequestInit, RequestMode, RequestRedirect, ResponseType, Url,
};

use super::fetch::{Reply, fetch, init_for, unreachable};
use crate::session::Session;

/// The browser itself keeps `authorization` from another origin. It would pass any other header on.
const SAFE_TO_REDIRECT: [&str; 5] = ["range", "if-range", "accept", "accept-encoding", "authorization"];

/// Makes the requests of one run in a page.
pub struct Browser {
    session: Session,
    origin: String,
    /// By URL, the lengths of files that had to be probed for. `None` if the probe could not tell.
    lengths: RefCell<BTreeMap<String, Option<u64>>>,
}

impl Browser {
    pub fn new(session: Session, origin: String) -> Self {
        Self { session, origin, lengths: RefCell::default() }
    }

    /// The reply, with its headers corrected to describe the body that the page gets.
    pub async fn exchange(&self, request: &Request) -> Result<Reply> {
        let mut reply = self.send(request).await?;
        match range_of(request) {
            // The length may be that of the body before the browser unpacked it. The browser notices a short body.
            None if reply.response.type_() == ResponseType::Cors => {
                reply.headers.retain(|(name, _)| name != "content-length");
            }
            // Few servers expose this header to other origins. Without it the whole file would be fetched.
            Some(range) if reply.response.status() == 206 && reply.header("content-range").is_none() => {
                let first =
                    range.strip_prefix("bytes=").and_then(|range| range.split('-').next()?.parse().ok());
                if let Some((first, sent)) = first.zip(content_length(&reply))
                    && let Some(length) = self.file_length(request).await?
                {
                    let last = u64::saturating_add(first, sent).saturating_sub(1);
                    reply.headers.push(("content-range".into(), format!("bytes {first}-{last}/{length}")));
                }
            }
            _ => {}
        }
        Ok(reply)
    }

    async fn send(&self, request: &Request) -> Result<Reply> {
        let init = init_for(request);
        let is_safe = |name: &str| SAFE_TO_REDIRECT.iter().any(|safe| safe.eq_ignore_ascii_case(name));
        let follows = request.headers.iter().all(|(name, _)| is_safe(name));
        init.set_redirect(if follows { RequestRedirect::Follow } else { RequestRedirect::Manual });
        // Chromium's cache lets only one request for a URL through at a time.
        init.set_cache(if range_of(request).is_some() {
            RequestCache::NoStore
        } else {
            RequestCache::Default
        });
        match fetch(&self.session, &request.url, &init, None).await {
            Ok(reply) if reply.response.type_() == ResponseType::Opaqueredirect => fail!(
                Denied,
                "the server redirects, and a browser would send the request's headers wherever that leads; \
                 give the final address"
            ),
            Ok(reply) => Ok(reply),
            Err(thrown) if thrown.is_instance_of::<TypeError>() => {
                Err(self.refusal(request).await.unwrap_or_else(|| unreachable(request, &thrown)))
            }
            Err(thrown) => Err(unreachable(request, &thrown)),
        }
    }

    /// Why the browser refused a request, if it did. Otherwise the network failed, and the request may be retried.
    async fn refusal(&self, request: &Request) -> Option<Error> {
        let (url, origin) = (Url::new(&request.url).ok()?, &self.origin);
        if url.origin() == *origin {
            return None;
        }
        // A request whose reply cannot be read needs no consent, so it shows whether the server is there.
        let probe = RequestInit::new();
        probe.set_method("HEAD");
        probe.set_mode(RequestMode::NoCors);
        probe.set_credentials(RequestCredentials::Omit);
        if fetch(&self.session, &(url.origin() + &url.pathname()), &probe, None).await.is_ok() {
            let names: Vec<&str> = request.headers.iter().map(|(name, _)| name.as_str()).collect();
            let headers = match names.is_empty() {
                true => String::new(),
                false => format!(", and allow the request headers: {}", names.join(", ")),
            };
            return Some(ErrorCode::Denied.error(format!(
                "the server does not let pages of {origin} read this file (CORS). It has to send \
                 Access-Control-Allow-Origin{headers}. Or download the file, and open your copy"
            )));
        }
        let is_mixed = url.protocol() == "http:" && origin.starts_with("https:");
        is_mixed
            .then(|| ErrorCode::Denied.error("a page on https may not read from http; use an https address"))
    }

    /// Probes with the start of a request for the whole file, since signed URLs and many servers refuse HEAD. Without
    /// a range, the browser would accept a compressed reply and hide that its length is not the file's.
    async fn file_length(&self, request: &Request) -> Result<Option<u64>> {
        if let Some(&known) = self.lengths.borrow().get(&request.url) {
            return Ok(known);
        }
        let mut length = self.reply_length(request, "bytes=0-".into()).await?;
        // Some servers cut a long range short. If the length is right, only the first byte of this range exists.
        if let Some(end) = length
            && self.reply_length(request, format!("bytes={}-{end}", end.saturating_sub(1))).await? != Some(1)
        {
            length = None;
        }
        self.lengths.borrow_mut().insert(request.url.clone(), length);
        Ok(length)
    }

    /// The length of a successful reply to `request` with another range.
    async fn reply_length(&self, request: &Request, range: String) -> Result<Option<u64>> {
        let mut headers = request.headers.clone();
        headers.retain(|(name, _)| name != "range");
        headers.push(("range".into(), range));
        let probe = Request { url: request.url.clone(), headers, body: request.body.clone(), proxy: None };
        let reply = self.send(&probe).await?;
        Ok(content_length(&reply).filter(|_| reply.response.ok()))
    }
}

fn range_of(request: &Request) -> Option<&str> {
    request.headers.iter().find(|(name, _)| name == "range").map(|(_, range)| range.as_str())
}

fn content_length(reply: &Reply) -> Option<u64> {
    reply.header("content-length")?.parse().ok()
}
