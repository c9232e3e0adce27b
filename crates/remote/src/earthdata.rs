//! NASA's Earthdata Login. An archive redirects to it, it redirects back with a code, and the archive sets a cookie.
//! Most archives also take a token directly.

use swathe_core::{Error, ErrorCode, Host};
use url::Url;

use crate::address;

const LOGIN: &str = "urs.earthdata.nasa.gov";
/// The domains of the archives. Any server can redirect to the login, so doing that does not earn it the token.
const ARCHIVES: [&str; 5] = ["nasa.gov", "nsidc.org", "asf.alaska.edu", "ornl.gov", "cr.usgs.gov"];

pub fn is_login(url: &Url) -> bool {
    url.scheme() == "https" && url.host_str() == Some(LOGIN)
}

/// The `Authorization` for the login's own server, from the variables that `earthaccess` reads.
pub fn login(host: &impl Host, url: &Url) -> Option<String> {
    let variable = |name| host.variable(name).filter(|_| is_login(url));
    let login = format!("{}:{}", variable("EARTHDATA_USERNAME")?, variable("EARTHDATA_PASSWORD")?);
    Some(address::basic(login.as_bytes()))
}

/// The `Authorization` for an archive that has asked for a sign-in.
pub fn token(host: &impl Host, url: &Url) -> Option<String> {
    let name = url.domain().filter(|_| url.scheme() == "https" && !is_login(url))?;
    let is_under =
        |domain: &&str| name.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    let token = host.variable("EARTHDATA_TOKEN").filter(|_| ARCHIVES.iter().any(is_under))?;
    Some(format!("Bearer {}", token.trim()))
}

/// For a request that ends at the login, whose form would otherwise be taken for the file.
pub fn refusal() -> Error {
    ErrorCode::Denied.error(format!(
        "it needs an Earthdata Login, and none was accepted; set EARTHDATA_TOKEN, or add `machine {LOGIN} login NAME \
         password PASSWORD` to ~/.netrc. If you have, open the URL in a browser once, to accept the archive's terms"
    ))
}
