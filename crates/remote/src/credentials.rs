//! Which of the user's headers, logins and cookies go with a request. Each is kept to its own origin.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
};

use swathe_core::{Error, ErrorCode, Host, Remedy, Response, Result, fail};
use url::{Origin, Url};

use crate::{address, cookies::Cookies, earthdata, netrc::Netrc};

pub struct Credentials {
    headers: Vec<(String, String)>,
    /// The origins that the user typed or trusts. No other origin is sent `headers`.
    origins: Vec<Origin>,
    /// Each origin's `Authorization`: a login that the user typed in a URL, or the token that it asked for.
    logins: RefCell<HashMap<Origin, String>>,
    netrc: Netrc,
    cookies: Cookies,
}

impl Credentials {
    pub fn new(headers: &BTreeMap<String, String>, trusted: impl Iterator<Item = Url>) -> Result<Self> {
        let is_token = |name: &str| {
            !name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        let is_text = |value: &str| value.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ');
        if !headers.iter().all(|(name, value)| is_token(name) && is_text(value)) {
            fail!(
                InvalidArgument,
                "a header's name must be letters, digits and dashes, and its value printable ASCII"
            );
        }
        let (mut origins, mut logins) = (Vec::new(), HashMap::new());
        for mut url in trusted {
            origins.push(url.origin());
            logins.extend(address::take_login(&mut url).map(|login| (url.origin(), login)));
        }
        origins.dedup();
        let headers = headers.iter().map(|(name, value)| (name.to_lowercase(), value.clone())).collect();
        Ok(Self {
            headers,
            origins,
            logins: logins.into(),
            netrc: Netrc::default(),
            cookies: Cookies::default(),
        })
    }

    /// The headers for a request to `url`, from which any login is removed. `named` is the URL before mirrors.
    pub async fn headers(
        &self,
        host: &impl Host,
        named: &Url,
        url: &mut Url,
    ) -> Result<Vec<(String, String)>> {
        let is_trusted = self.origins.contains(&url.origin());
        let mut headers = if is_trusted { self.headers.clone() } else { Vec::new() };
        let mut take =
            |wanted| headers.extract_if(.., |(name, _)| name == wanted).last().map(|(_, value)| value);
        let (given, cookie) = (take("authorization"), take("cookie"));
        let known =
            || self.logins.borrow().get(&url.origin()).cloned().or_else(|| earthdata::login(host, named));
        let known = given.or_else(known);
        let login = match address::take_login(url).or(known) {
            None => self.netrc.login(host, url, is_trusted).await?,
            login => login,
        };
        headers.extend(login.map(|login| ("authorization".into(), login)));
        let cookies: Vec<_> = cookie.into_iter().chain(self.cookies.pairs(url)).collect();
        headers.extend((!cookies.is_empty()).then(|| ("cookie".into(), cookies.join("; "))));
        Ok(headers)
    }

    /// Takes note of a reply that redirects from `url` to `next`.
    pub fn note_redirect(&self, host: &impl Host, url: &Url, reply: &Response, next: &Url) {
        self.netrc.note_redirect(url, next);
        self.cookies.keep(url, reply, host.now());
    }

    /// Gives the origin of `url` the user's Earthdata token from now on, if it may have that. `named` is the URL
    /// before mirrors.
    pub fn offer_token(&self, host: &impl Host, named: &Url, url: &Url) -> bool {
        let Some(token) = earthdata::token(host, named) else { return false };
        self.logins.borrow_mut().entry(url.origin()).or_insert(token);
        true
    }

    /// Adds a remedy to a denial by an origin that the user's headers were kept from.
    pub fn advise(&self, url: &Url, error: Error) -> Error {
        if error.code != ErrorCode::Denied || self.headers.is_empty() || self.origins.contains(&url.origin())
        {
            return error;
        }
        error.with(
            Remedy::option("trustOrigins", "send it your headers").value(url.origin().ascii_serialization()),
        )
    }
}
