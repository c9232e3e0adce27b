//! Requests that follow redirects and are tried again, with credentials kept to their origin.

use std::{
    cell::{Cell, OnceCell},
    collections::HashMap,
};

use swathe_core::{ErrorCode, Host, Request, Response, Result, fail};
use swathe_job::{options::RunOptions, secrets};
use url::{Origin, Url};

use crate::{
    address,
    attempts::{Attempts, Failure},
    mirrors::Mirrors,
    netrc::Netrc,
    proxy::proxy_for,
    refusal::Refusal,
    reply::Body,
};

const DEFAULT_RETRIES: u32 = 5;
const MAX_RETRIES: u32 = 100;
const MAX_REDIRECTS: usize = 10;

pub struct Transport<'a, H> {
    pub host: &'a H,
    headers: Vec<(String, String)>,
    /// The origins of the URLs that the user typed. No other origin is sent `headers`.
    origins: Vec<Origin>,
    /// The logins that the user typed in URLs. They also serve links and redirects to the same origin.
    logins: HashMap<Origin, String>,
    netrc: Netrc,
    retries: u32,
    s3_endpoint: Option<String>,
    config: Vec<String>,
    mirrors: OnceCell<Mirrors>,
    /// The bytes received in all replies so far.
    received: Cell<u64>,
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

impl<'a, H: Host> Transport<'a, H> {
    pub fn new<'u>(host: &'a H, options: &RunOptions, inputs: impl Iterator<Item = &'u str>) -> Result<Self> {
        let is_token = |name: &str| {
            !name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        let is_text = |value: &str| value.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ');
        if !options.headers.iter().all(|(name, value)| is_token(name) && is_text(value)) {
            fail!(
                InvalidArgument,
                "a header's name must be letters, digits and dashes, and its value printable ASCII"
            );
        }
        let retries = options.retries.unwrap_or(DEFAULT_RETRIES);
        if retries > MAX_RETRIES {
            fail!(InvalidArgument, "`retries` may be up to {MAX_RETRIES}");
        }
        let s3_endpoint = options.s3_endpoint.clone().or_else(|| host.variable("SWATHE_S3_ENDPOINT"));
        let urls = inputs.filter_map(|path| address::resolve(path, s3_endpoint.as_deref()).ok());
        let (mut origins, mut logins) = (Vec::new(), HashMap::new());
        for mut url in urls {
            origins.push(url.origin());
            logins.extend(address::take_login(&mut url).map(|login| (url.origin(), login)));
        }
        origins.dedup();
        let headers =
            options.headers.iter().map(|(name, value)| (name.to_lowercase(), value.clone())).collect();
        let config = [options.config.clone(), host.configuration()].concat();
        Ok(Self {
            host,
            headers,
            origins,
            logins,
            netrc: Netrc::default(),
            retries,
            s3_endpoint,
            config,
            mirrors: OnceCell::new(),
            received: Cell::new(0),
        })
    }

    pub fn resolve(&self, path: &str) -> Result<Url> {
        address::resolve(path, self.s3_endpoint.as_deref())
    }

    /// The mirrors are loaded at the first request, so that a run on local files does not wait for them.
    async fn mirrors(&self) -> Result<&Mirrors> {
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
        let (mut unmirrored, origin) = (start.clone(), mirrors.place(start)?.origin());
        for _ in 0..=MAX_REDIRECTS {
            let url = mirrors.place(&unmirrored)?;
            let mut request = self.request(url.clone(), extras.wanted).await?;
            let json = extras.body.map(|_| ("content-type".to_owned(), "application/json".to_owned()));
            for header in
                json.into_iter().chain(extras.headers.iter().filter(|_| url.origin() == origin).cloned())
            {
                request.headers.retain(|(name, _)| *name != header.0);
                request.headers.push(header);
            }
            request.body = extras.body.map(String::from);
            let sent = secrets::sent(&request.url, &request.headers);
            // A host gives the code `Io` to a connection that fails, and another to what would fail again.
            let response = self.host.request(request).await.map_err(|error| match error.code {
                ErrorCode::Io => Failure::Transient(error, None),
                _ => Failure::Permanent(error),
            })?;
            let status = response.status;
            // After any other redirect, a search that lost its body would find everything.
            extras.body = extras.body.filter(|_| status != 303);
            unmirrored =
                match (status, response.header("location").and_then(|location| url.join(location).ok())) {
                    (200 | 206 | 416, _) => return Ok((response, url)),
                    (301..=303 | 307 | 308, Some(next)) => next,
                    _ => {
                        let refusal = Refusal::read(self.body(response)).await;
                        let moved = refusal
                            .region
                            .as_ref()
                            .and_then(|region| address::in_region(&unmirrored, region));
                        moved.ok_or_else(|| refusal.failure(&sent))?
                    }
                };
            if unmirrored.scheme() != "https" && unmirrored.scheme() != url.scheme() {
                let message =
                    format!("the server answered HTTP {status}, a redirect to a less secure scheme");
                return Err(ErrorCode::Io.error(message).into());
            }
            self.netrc.note_redirect(&url, &unmirrored);
        }
        Err(ErrorCode::Io.error(format!("the server redirected more than {MAX_REDIRECTS} times")).into())
    }

    async fn request(&self, mut url: Url, wanted: &[(&str, String)]) -> Result<Request> {
        let is_typed = self.origins.contains(&url.origin());
        let mut headers = if is_typed { self.headers.clone() } else { Vec::new() };
        let mut login = address::take_login(&mut url);
        if login.is_none() && headers.iter().all(|(name, _)| name != "authorization") {
            login = match self.logins.get(&url.origin()) {
                Some(typed) => Some(typed.clone()),
                None => self.netrc.login(self.host, &url, is_typed).await?,
            };
        }
        for (name, value) in login.map(|login| ("authorization", login)).iter().chain(wanted) {
            headers.retain(|(other, _)| other != name);
            headers.push((name.to_string(), value.clone()));
        }
        url.set_fragment(None);
        let proxy = proxy_for(&url, |name| self.host.variable(name))?;
        Ok(Request { url: url.into(), headers, body: None, proxy })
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
