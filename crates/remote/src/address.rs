//! Where to send the request for a URL.

use base64::{Engine, engine::general_purpose::STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use swathe_core::{Result, fail};
use swathe_job::secrets::has_split_login;
use url::Url;

use crate::token_mark::MARK;

/// What S3 wants escaped in a key.
const KEY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A URL that can still be fetched by someone who has the user's password.
pub fn without_login(path: &str) -> String {
    let path = path.strip_suffix(MARK).unwrap_or(path);
    let url = Url::parse(path).ok().and_then(|mut url| take_login(&mut url).map(|_| url));
    url.map_or_else(|| path.to_owned(), Into::into)
}

/// The bucket and the key, if `path` is an `s3://` URL.
pub fn bucket_and_key(path: &str) -> Option<(&str, &str)> {
    let rest = path.strip_prefix("s3://")?;
    Some(rest.split_once('/').unwrap_or((rest, "")))
}

/// Where `path` is served. An S3 bucket is at `endpoint` if there is one, else at Amazon.
pub fn resolve(path: &str, endpoint: Option<&str>) -> Result<Url> {
    let address = match bucket_and_key(path) {
        None => path.to_owned(),
        Some((bucket, _)) if !is_label(&bucket.replace(['.', '_'], "")) => {
            fail!(InvalidArgument, "that is not the name of an S3 bucket")
        }
        Some((bucket, key)) => {
            let key = utf8_percent_encode(key, KEY);
            match endpoint {
                Some(endpoint) => format!("{}/{bucket}/{key}", endpoint.trim_end_matches('/')),
                // Amazon's certificate covers one label ahead of its own name.
                None if is_label(bucket) => format!("https://{bucket}.s3.amazonaws.com/{key}"),
                None => format!("https://s3.amazonaws.com/{bucket}/{key}"),
            }
        }
    };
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
        fail!(Unsupported, "{}:// cannot be read, only http://, https:// and s3://", url.scheme());
    }
    Ok(url)
}

/// Amazon answers a request to the wrong region with the right one's name, and no `Location`.
pub fn in_region(url: &Url, region: &str) -> Option<Url> {
    let bucket = url.host_str()?.strip_suffix("s3.amazonaws.com").filter(|_| is_label(region))?;
    let mut moved = url.clone();
    moved.set_host(Some(&format!("{bucket}s3.{region}.amazonaws.com"))).ok()?;
    Some(moved)
}

fn is_label(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_are_addressed_as_amazon_documents() {
        let at = |path| resolve(path, None).unwrap();
        assert_eq!(at("s3://lidar/a b+c.laz").as_str(), "https://lidar.s3.amazonaws.com/a%20b%2Bc.laz");
        let moved = in_region(&at("s3://my.lidar/a.laz"), "eu-west-1").unwrap();
        assert_eq!(moved.as_str(), "https://s3.eu-west-1.amazonaws.com/my.lidar/a.laz");
        assert!(resolve("s3://key:secret@lidar/a.laz", None).is_err());
    }
}
