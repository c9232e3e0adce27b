//! Requests that follow redirects and are tried again.

use std::cell::{Cell, OnceCell};

use swathe_core::{ErrorCode, Host, Request, Response, Result, fail};
use swathe_job::{options::RunOptions, secrets};
use url::Url;

use crate::{
    address,
    attempts::{Attempts, Failure},
    bucket_url::{Endpoints, in_region},
    credentials::Credentials,
    earthdata,
    mirrors::Mirrors,
    proxy::proxy_for,
    refusal::Refusal,
    reply::Body,
};

const DEFAULT_RETRIES: u32 = 5;
const MAX_RETRIES: u32 = 100;
const MAX_REDIRECTS: usize = 10;

pub struct Transport<'a, H> {
    pub host: &'a H,
    pub endpoints: Endpoints,
    credentials: Credentials,
    retries: u32,
    config: Vec<String>,
    mirrors: OnceCell<Mirrors>,
    /// The bytes received in all replies so far.
    received: Cell<u64>,
}

/// The reply to one request.
pub struct Exchange {
    pub response: Response,
    /// Where the request went, which may be a mirror.
    pub url: Url,
    /// The request's credentials, to keep out of messages.
    pub sent: Vec<String>,
}

/// What a request has beside its URL.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    /// Headers that say which bytes are wanted. They follow redirects.
    pub wanted: &'a [(&'a str, String)],
    /// Headers that stay with the first origin.
    pub headers: &'a [(String, String)],
    /// JSON to POST.
    pub body: Option<&'a str>,
}

impl Exchange {
    /// Whether the reply is about the file itself, and is no redirect or refusal.
    pub fn is_served(&self) -> bool {
        matches!(self.response.status, 200 | 206 | 416)
    }

    /// Where the reply redirects to, if it does.
    pub fn redirect(&self) -> Result<Option<Url>> {
        let status = self.response.status;
        let location = self.response.header("location").filter(|_| matches!(status, 301..=303 | 307 | 308));
        let next = location.and_then(|location| self.url.join(location).ok());
        if next.as_ref().is_some_and(|next| next.scheme() != "https" && next.scheme() != self.url.scheme()) {
            fail!(Io, "the server answered HTTP {status}, a redirect to a less secure scheme");
        }
        Ok(next)
    }
}

impl<'a, H: Host> Transport<'a, H> {
    /// `trusted` are the URLs whose origins may have the user's headers.
    pub fn new(host: &'a H, options: &RunOptions, trusted: &[&str]) -> Result<Self> {
        let retries = options.retries.unwrap_or(DEFAULT_RETRIES);
        if retries > MAX_RETRIES {
            fail!(InvalidArgument, "`retries` may be up to {MAX_RETRIES}");
        }
        let endpoints = Endpoints::new(host, options.s3_endpoint.clone());
        for origin in &options.trust_origins {
            address::resolve(origin, &endpoints).map_err(|error| {
                let hint = format!(
                    "a trusted origin is like https://example.org or s3://bucket, not `{}`",
                    secrets::shown(origin)
                );
                error.within(hint)
            })?;
        }
        let trusted = trusted.iter().filter_map(|path| address::resolve(path, &endpoints).ok());
        Ok(Self {
            host,
            credentials: Credentials::new(&options.headers, trusted)?,
            endpoints,
            retries,
            config: [options.config.clone(), host.configuration()].concat(),
            mirrors: OnceCell::new(),
            received: Cell::new(0),
        })
    }

    pub fn resolve(&self, path: &str) -> Result<Url> {
        address::resolve(path, &self.endpoints)
    }

    /// The mirrors are loaded at the first request, so that a run on local files does not wait for them.
    pub async fn mirrors(&self) -> Result<&Mirrors> {
        if let Some(mirrors) = self.mirrors.get() {
            return Ok(mirrors);
        }
        let mirrors = swathe_core::out_of_line(Mirrors::load(self.host, &self.config)).await?;
        Ok(self.mirrors.get_or_init(|| mirrors))
    }

    /// The body of a reply, which counts toward the pace of the run's transfers.
    pub fn body(&self, response: Response) -> Body<'_, H> {
        Body::new(self.host, &self.received, response)
    }

    /// One attempt at a request, through any redirects. Returns the reply and the URL that gave it.
    pub async fn follow(&self, start: &Url, mut extras: Extras<'_>) -> Result<(Response, Url), Failure> {
        let mirrors = self.mirrors().await?;
        let (mut url, origin) = (start.clone(), mirrors.place(start)?.origin());
        let mut has_offered = false;
        for _ in 0..=MAX_REDIRECTS {
            let headers = if mirrors.place(&url)?.origin() == origin { extras.headers } else { &[] };
            let exchange = self.exchange(&url, Extras { headers, ..extras }, |_| Ok(())).await?;
            let (status, next) = (exchange.response.status, exchange.redirect()?);
            let is_sign_in = earthdata::is_login(&url) && !earthdata::is_login(start);
            if is_sign_in && next.is_none() && matches!(status, 200 | 206 | 401 | 403) {
                return Err(earthdata::refusal().into());
            }
            if exchange.is_served() {
                return Ok((exchange.response, exchange.url));
            }
            let wants_sign_in = next.as_ref().map_or(status == 401, earthdata::is_login);
            if wants_sign_in && !has_offered && self.credentials.offer_token(self.host, &url, &exchange.url) {
                has_offered = true;
                continue;
            }
            // After any other redirect, a search that lost its body would find everything.
            extras.body = extras.body.filter(|_| status != 303);
            url = match next {
                Some(next) => {
                    self.credentials.note_redirect(self.host, &exchange.url, &exchange.response, &next);
                    next
                }
                None => {
                    let refusal = Refusal::read(self.body(exchange.response)).await;
                    let moved = refusal.region.as_deref().and_then(|region| in_region(&url, Some(region)));
                    moved.filter(|moved| *moved != url).ok_or_else(|| {
                        refusal
                            .failure(&exchange.sent)
                            .amended(|error| self.credentials.advise(&exchange.url, error))
                    })?
                }
            };
        }
        Err(ErrorCode::Io.error(format!("the server redirected more than {MAX_REDIRECTS} times")).into())
    }

    /// Makes one request, to `url` or its mirror. `sign` has the last word on it.
    pub async fn exchange(
        &self,
        url: &Url,
        extras: Extras<'_>,
        sign: impl FnOnce(&mut Request) -> Result<()>,
    ) -> Result<Exchange, Failure> {
        let placed = self.mirrors().await?.place(url)?;
        let mut bare = placed.clone();
        let headers = self.credentials.headers(self.host, url, &mut bare).await?;
        bare.set_fragment(None);
        let proxy = proxy_for(&bare, |name| self.host.variable(name))?;
        let mut request = Request { url: bare.into(), headers, body: extras.body.map(String::from), proxy };
        extras.wanted.iter().for_each(|(name, value)| request.set_header(name, value));
        if extras.body.is_some() {
            request.set_header("content-type", "application/json");
        }
        extras.headers.iter().for_each(|(name, value)| request.set_header(name, value));
        sign(&mut request)?;
        let sent = secrets::sent(&request.url, &request.headers);
        // A host gives the code `Io` to a connection that fails, and another to what would fail again.
        let response = self.host.request(request).await.map_err(|error| match error.code {
            ErrorCode::Io => Failure::Transient(error, None),
            _ => Failure::Permanent(error),
        })?;
        Ok(Exchange { response, url: placed, sent })
    }

    /// Waits before another attempt, or gives the error to end on.
    pub async fn back_off(&self, attempts: &mut Attempts, failure: Failure, salt: &Url) -> Result<()> {
        self.host.sleep(attempts.wait_after(failure, self.retries, salt)?).await;
        Ok(())
    }

    /// Repeats `attempt` until it succeeds or fails for good.
    pub async fn retry<T>(
        &self,
        url: &Url,
        mut attempt: impl AsyncFnMut() -> Result<T, Failure>,
    ) -> Result<T> {
        let mut attempts = Attempts::new(self.host.now(), 0);
        loop {
            let failure = match attempt().await {
                Ok(value) => return Ok(value),
                Err(failure) => failure,
            };
            if let Failure::Interrupted(_, reached) = failure {
                attempts.advance(self.host.now(), reached);
            }
            self.back_off(&mut attempts, failure, url).await?;
        }
    }
}
