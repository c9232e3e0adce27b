//! Requests that follow redirects and are tried again, with credentials kept to their origin.

use std::{
    cell::OnceCell,
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    time::Duration,
};

use swathe_core::{Error, ErrorCode, Host, Request, Response, Result, fail};
use url::{Origin, Url};

use super::{address, mirrors::Mirrors, netrc::Netrc};
use crate::options::RunOptions;

const DEFAULT_RETRIES: u32 = 5;
const MAX_RETRIES: u32 = 100;
const MAX_REDIRECTS: usize = 10;
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);

pub struct Client<'a, H> {
    pub host: &'a H,
    headers: Vec<(String, String)>,
    /// Those of the inputs that the user typed. No other is sent `headers`.
    origins: Vec<Origin>,
    /// Those that the user typed in URLs, which also serve the links and redirects to the same origin.
    logins: HashMap<Origin, String>,
    netrc: Netrc,
    retries: u32,
    s3_endpoint: Option<String>,
    config: Vec<String>,
    mirrors: OnceCell<Mirrors>,
}

/// Why an attempt failed.
pub enum Failure {
    /// Another may succeed, perhaps after a wait that the server named.
    Passing(Error, Option<Duration>),
    Final(Error),
}

/// The failures in a row of one transfer.
#[derive(Default)]
pub struct Attempts(u32);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}

impl Failure {
    /// A host gives the code `Io` to a connection that fails, and another to what would fail again.
    pub fn of_connection(error: Error) -> Self {
        if error.code == ErrorCode::Io { Self::Passing(error, None) } else { Self::Final(error) }
    }
}

impl<'a, H: Host> Client<'a, H> {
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
        })
    }

    pub fn resolve(&self, path: &str) -> Result<Url> {
        address::resolve(path, self.s3_endpoint.as_deref())
    }

    /// They are read at the first request, so that a run on local files does not wait for them.
    async fn mirrors(&self) -> Result<&Mirrors> {
        if let Some(mirrors) = self.mirrors.get() {
            return Ok(mirrors);
        }
        let mirrors = swathe_core::apart(Mirrors::load(self.host, &self.config)).await?;
        Ok(self.mirrors.get_or_init(|| mirrors))
    }

    /// One attempt. Its reply, a success or a 416, comes with the URL that gave it.
    pub async fn get(&self, start: &Url, range: Option<[u64; 2]>) -> Result<(Response, Url), Failure> {
        let range = range.map(|[start, end]| ("range", format!("bytes={start}-{}", end - 1)));
        self.send(start, range.as_slice(), &[], None).await
    }

    /// The same in general. `wanted` says which bytes and follows redirects, `headers` stay with the first origin,
    /// and `body` is JSON to POST.
    pub async fn send(
        &self,
        start: &Url,
        wanted: &[(&str, String)],
        headers: &[(String, String)],
        mut body: Option<&str>,
    ) -> Result<(Response, Url), Failure> {
        let mirrors = self.mirrors().await?;
        let mut url = mirrors.place(start)?;
        let origin = url.origin();
        for _ in 0..=MAX_REDIRECTS {
            let mut request = self.request(url.clone(), wanted).await?;
            let json = body.map(|_| ("content-type".to_owned(), "application/json".to_owned()));
            for header in json.into_iter().chain(headers.iter().filter(|_| url.origin() == origin).cloned()) {
                request.headers.retain(|(name, _)| *name != header.0);
                request.headers.push(header);
            }
            request.body = body.map(String::from);
            let response = self.host.request(request).await.map_err(Failure::of_connection)?;
            let status = response.status;
            // After any other redirect, a search that lost its body would find everything.
            body = body.filter(|_| status != 303);
            let answered =
                |code: ErrorCode, hint: &str| code.error(format!("the server answered HTTP {status}{hint}"));
            let next = match status {
                200 | 206 | 416 => return Ok((response, url)),
                301..=303 | 307 | 308 => match response.header("location") {
                    Some(location) => url.join(location).ok(),
                    None => response
                        .header("x-amz-bucket-region")
                        .and_then(|region| address::in_region(&url, region)),
                },
                404 | 410 => Err(answered(ErrorCode::NotFound, ", no such file"))?,
                401 | 403 => Err(answered(
                    ErrorCode::Denied,
                    ", access denied; check the address and any credentials",
                ))?,
                408 | 429 | 500 | 502..=599 => {
                    return Err(Failure::Passing(answered(ErrorCode::Io, ""), retry_after(&response)));
                }
                _ => None,
            };
            next.iter().for_each(|next| self.netrc.note_redirect(&url, next));
            url = match next {
                Some(next) if next.scheme() == "https" || next.scheme() == url.scheme() => {
                    mirrors.place(&next)?
                }
                Some(_) => Err(answered(ErrorCode::Io, ", a redirect to a less secure scheme"))?,
                None => Err(answered(ErrorCode::Io, ""))?,
            };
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
        Ok(Request { url: url.into(), headers, body: None })
    }

    /// Waits before another attempt, or gives the error to end on.
    pub async fn back_off(&self, attempts: &mut Attempts, failure: Failure, salt: &Url) -> Result<()> {
        let (mut error, asked) = match failure {
            Failure::Passing(error, asked) => (error, asked),
            Failure::Final(error) => return Err(error),
        };
        attempts.0 += 1;
        if let Some(asked) = asked.filter(|asked| *asked > LONGEST_RETRY_AFTER) {
            error.message += &format!(", and asks for a wait of {} s", asked.as_secs());
            return Err(error);
        }
        if attempts.0 > self.retries {
            error.message += &format!(" (tried {})", swathe_core::counted(attempts.0.into(), "time"));
            return Err(error);
        }
        // Transfers that failed together should not all come back together.
        let spread = BuildHasherDefault::<DefaultHasher>::new().hash_one((salt.as_str(), attempts.0)) % 512;
        let wait = (FIRST_WAIT * (1 << (attempts.0 - 1).min(10))).min(LONGEST_WAIT);
        self.host.sleep(wait.mul_f64(0.5 + spread as f64 / 1024.0).max(asked.unwrap_or_default())).await;
        Ok(())
    }

    /// Repeats `attempt` until it succeeds or fails for good.
    pub async fn retry<T>(
        &self,
        url: &Url,
        mut attempt: impl AsyncFnMut() -> Result<T, Failure>,
    ) -> Result<T> {
        let mut attempts = Attempts::default();
        loop {
            match attempt().await {
                Ok(value) => return Ok(value),
                Err(failure) => self.back_off(&mut attempts, failure, url).await?,
            }
        }
    }
}

/// Seconds, or a date on the server's own clock (RFC 9110, section 10.2.3).
fn retry_after(response: &Response) -> Option<Duration> {
    let date = |name| httpdate::parse_http_date(response.header(name)?).ok();
    match response.header("retry-after")?.parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => date("retry-after")?.duration_since(date("date")?).ok(),
    }
}
