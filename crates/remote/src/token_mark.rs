//! Marking the URLs that need a token from Microsoft's Planetary Computer.
//!
//! Such a URL ends in [`MARK`]. Being a fragment, that is never sent, and it goes wherever the URL does.

use url::Url;

pub const PLANETARY_COMPUTER: &str = "https://planetarycomputer.microsoft.com/";
pub const MARK: &str = "#planetary-computer";

/// `url`, marked if it is in Azure's blob storage and is not signed yet.
pub fn wanting_token(url: &str) -> String {
    let is_bare = |url: &Url| url.query().or(url.fragment()).is_none();
    match Url::parse(url).ok().filter(is_bare).and_then(|url| issuer(&url)) {
        Some(_) => format!("{url}{MARK}"),
        None => url.to_owned(),
    }
}

pub fn is_marked(url: &Url) -> bool {
    url.fragment() == Some(&MARK[1..])
}

/// The address that issues tokens for `url`.
pub fn issuer(url: &Url) -> Option<String> {
    let account = url.host_str()?.strip_suffix(".blob.core.windows.net")?;
    let container = url.path_segments()?.next()?;
    // The service's thumbnails are public, and it issues no token for them.
    (account != "ai4edatasetspublicassets")
        .then(|| format!("{PLANETARY_COMPUTER}api/sas/v1/token/{account}/{container}"))
}
