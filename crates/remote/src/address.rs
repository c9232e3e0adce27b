//! Where to send the request for a URL.

use base64::{Engine, engine::general_purpose::STANDARD};
use percent_encoding::percent_decode_str;
use swathe_core::{Result, fail};
use swathe_job::secrets::has_split_login;
use url::Url;

use crate::{
    bucket_url::{BucketUrl, Endpoints},
    token_mark::MARK,
};

/// A URL that can still be fetched by someone who has the user's password.
pub fn without_login(path: &str) -> String {
    let path = path.strip_suffix(MARK).unwrap_or(path);
    let url = Url::parse(path).ok().and_then(|mut url| take_login(&mut url).map(|_| url));
    url.map_or_else(|| path.to_owned(), Into::into)
}

/// Where `path` is served.
pub fn resolve(path: &str, endpoints: &Endpoints) -> Result<Url> {
    let address = BucketUrl::parse(path).map_or_else(|| Ok(path.to_owned()), |url| url.address(endpoints))?;
    let rest = address.split_once("://").map_or("", |(_, rest)| rest);
    let url = match Url::parse(&address) {
        Ok(url) if !has_split_login(rest, &url) => url,
        Err(cause) if !rest.contains('@') => fail!(InvalidArgument, "not a URL: {cause}"),
        _ => fail!(
            InvalidArgument,
            "it is unclear where the URL's login ends; in a password write `/` as %2F, `?` as %3F and `#` as %23, \
             and after the host write `@` as %40"
        ),
    };
    if !matches!(url.scheme(), "http" | "https") {
        fail!(
            Unsupported,
            "{}:// cannot be read, only http://, https://, s3://, gs:// and az://",
            url.scheme()
        );
    }
    Ok(url)
}

/// What follows `prefix` in `url`, if `url` is at or below it. `prefix` has no slash at its end.
pub fn below<'a>(url: &'a Url, prefix: &str) -> Option<&'a str> {
    url.as_str().strip_prefix(prefix).filter(|rest| rest.is_empty() || rest.starts_with(['/', '?']))
}

/// Removes a user name and password, and gives them as an `Authorization` header's value.
pub fn take_login(url: &mut Url) -> Option<String> {
    let login = format!("{}:{}", url.username(), url.password().unwrap_or(""));
    url.set_username("").and(url.set_password(None)).ok().filter(|()| login != ":")?;
    Some(basic(&percent_decode_str(&login).collect::<Vec<u8>>()))
}

/// The value of an `Authorization` header, for `user:password`.
pub fn basic(login: &[u8]) -> String {
    format!("Basic {}", STANDARD.encode(login))
}
