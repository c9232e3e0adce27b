//! Azure Storage's Shared Key authorization, for requests that have no body.

use std::time::{Duration, UNIX_EPOCH};

use base64::{Engine, engine::general_purpose::STANDARD};
use swathe_core::{Request, sort};
use url::Url;

use super::signature_v4::hmac;

/// The version of the service's interface. Tokens need one from 2017 or later.
pub const VERSION: &str = "2021-08-06";
/// The standard headers that are signed, in their order.
const SIGNED: [&str; 11] = [
    "content-encoding",
    "content-language",
    "content-length",
    "content-md5",
    "content-type",
    "date",
    "if-modified-since",
    "if-match",
    "if-none-match",
    "if-unmodified-since",
    "range",
];

pub struct AzureKey {
    account: String,
    key: Vec<u8>,
}

impl AzureKey {
    pub fn new(account: String, base64: &str) -> Option<Self> {
        Some(Self { account, key: STANDARD.decode(base64).ok()? })
    }

    /// `now` is the time since 1970.
    pub fn sign(&self, request: &mut Request, url: &Url, now: Duration) {
        request.set_header("x-ms-version", VERSION);
        request.set_header("x-ms-date", &httpdate::fmt_http_date(UNIX_EPOCH + now));
        let value =
            |wanted| request.headers.iter().find(|(name, _)| name == wanted).map_or("", |(_, value)| value);
        let own = request.headers.iter().filter(|(name, _)| name.starts_with("x-ms-")).cloned();
        let mut lines = vec!["GET".to_owned()];
        lines.extend(SIGNED.map(|name| value(name).to_owned()));
        lines.extend(sorted_lines(own.collect()));
        lines.push(format!("/{}{}", self.account, url.path()));
        lines.extend(sorted_lines(url.query_pairs().into_owned().collect()));
        let signature = STANDARD.encode(hmac(&self.key, &lines.join("\n")));
        request.set_header("authorization", &format!("SharedKey {}:{signature}", self.account));
    }
}

fn sorted_lines(mut pairs: Vec<(String, String)>) -> impl Iterator<Item = String> {
    sort::by_key(&mut pairs, Clone::clone);
    pairs.into_iter().map(|(name, value)| format!("{name}:{value}"))
}
