//! The cookies that servers set while they redirect, as sign-ins do. They last for one run.
//!
//! A cookie goes back to the origin that set it and to no other, whatever its `Domain`. The crates for cookies read
//! the clock, and widen a cookie to its domain.

use std::{
    cell::RefCell,
    time::{Duration, UNIX_EPOCH},
};

use swathe_core::Response;
use url::{Origin, Url};

/// The least that RFC 6265 (section 6.1) asks a client to hold.
const MAX_COOKIES: usize = 3000;
const MAX_BYTES: usize = 8192;

#[derive(Default)]
pub struct Cookies(RefCell<Vec<Cookie>>);

struct Cookie {
    origin: Origin,
    /// With no slash at its end.
    path: String,
    name: String,
    value: String,
}

impl Cookies {
    /// `now` is the time since 1970.
    pub fn keep(&self, url: &Url, response: &Response, now: Duration) {
        let mut all = self.0.borrow_mut();
        let lines =
            response.headers.iter().filter(|(name, line)| name == "set-cookie" && line.len() <= MAX_BYTES);
        for (cookie, is_live) in lines.filter_map(|(_, line)| Cookie::parse(url, line, now)) {
            all.retain(|old| {
                (&old.origin, &old.path, &old.name) != (&cookie.origin, &cookie.path, &cookie.name)
            });
            if is_live && all.len() < MAX_COOKIES {
                all.push(cookie);
            }
        }
    }

    /// The `name=value` pairs for a request to `url`.
    pub fn pairs(&self, url: &Url) -> Vec<String> {
        let is_for = |cookie: &&Cookie| {
            let rest = url.path().strip_prefix(&cookie.path).filter(|_| cookie.origin == url.origin());
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.0
            .borrow()
            .iter()
            .filter(is_for)
            .map(|cookie| format!("{}={}", cookie.name, cookie.value))
            .collect()
    }
}

impl Cookie {
    /// The cookie, and whether it is set rather than deleted.
    fn parse(url: &Url, line: &str, now: Duration) -> Option<(Self, bool)> {
        let mut parts =
            line.split(';').map(|part| part.split_once('=').map(|(name, value)| (name.trim(), value.trim())));
        let (name, value) = parts.next().flatten().filter(|_| line.is_ascii())?;
        let attribute = |wanted| {
            parts
                .clone()
                .flatten()
                .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
                .map(|(_, value)| value)
        };
        let folder = url.path().rsplit_once('/').unwrap_or_default().0;
        let path = attribute("path").filter(|path| path.starts_with('/')).unwrap_or(folder);
        // Old servers write the date with dashes.
        let expiry =
            attribute("expires").and_then(|date| httpdate::parse_http_date(&date.replace('-', " ")).ok());
        let is_live = match attribute("max-age").and_then(|age| age.parse::<i64>().ok()) {
            Some(seconds) => seconds > 0,
            None => expiry.is_none_or(|expiry| expiry > UNIX_EPOCH + now),
        };
        let path = path.trim_end_matches('/').to_owned();
        Some((Self { origin: url.origin(), path, name: name.into(), value: value.into() }, is_live))
    }
}

#[cfg(test)]
mod tests {
    use futures::{StreamExt, stream};

    use super::*;

    #[test]
    fn a_cookie_returns_to_its_own_origin_and_path_until_it_is_deleted() {
        let (cookies, url) = (Cookies::default(), |text| Url::parse(text).unwrap());
        let set = |lines: &[&str]| {
            let headers = lines.iter().map(|line| ("set-cookie".to_owned(), (*line).to_owned())).collect();
            let response = Response { status: 302, headers, body: stream::empty().boxed_local() };
            cookies.keep(&url("https://a.invalid/data/login"), &response, Duration::from_secs(1_000_000));
        };
        set(&["all=1; Path=/; Domain=invalid", "data=old", "data=x=2; HttpOnly", "nameless"]);
        assert_eq!(cookies.pairs(&url("https://a.invalid/data/a.h5")), ["all=1", "data=x=2"]);
        assert_eq!(cookies.pairs(&url("https://a.invalid/database")), ["all=1"]);
        for other in ["https://b.invalid/data", "http://a.invalid/data", "https://a.invalid:8/data"] {
            assert!(cookies.pairs(&url(other)).is_empty());
        }
        set(&["all=; path=/; Expires=Thu, 01-Jan-1970 00:00:01 GMT", "data=; max-age=0"]);
        assert!(cookies.pairs(&url("https://a.invalid/data/a.h5")).is_empty());
    }
}
