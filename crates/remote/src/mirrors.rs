//! Addresses that the configuration puts in place of others.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{ErrorCode, Host, Result, fail};
use swathe_job::{library::Document, secrets::shown};
use url::Url;

use crate::{
    address::{below, resolve},
    bucket_url::Endpoints,
};

const FILE: &str = "mirrors.yaml";
const OFFLINE: &str = "SWATHE_OFFLINE";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct MirrorsFile {
    mirrors: BTreeMap<String, String>,
}

pub struct Mirrors {
    /// The start of an address and its replacement, with no slash at their ends. The longest comes first.
    pairs: Vec<[String; 2]>,
    /// Whether requests may go only to the mirrors and to this machine.
    is_offline: bool,
}

impl Mirrors {
    pub async fn load(host: &impl Host, folders: &[String]) -> Result<Self> {
        let mut pairs = Vec::new();
        for path in folders.iter().map(|folder| format!("{folder}/{FILE}")) {
            if host.inspect(&path).await?.is_some() {
                let file: MirrorsFile = Document::read(host, &path).await?.parse("list of mirrors")?;
                for (from, to) in &file.mirrors {
                    let checked = |address| prefix(address).map_err(|error| error.in_file(&path));
                    pairs.push([checked(from)?, checked(to)?]);
                }
            }
        }
        swathe_core::sort::by_key(&mut pairs, |[from, _]| usize::MAX - from.len());
        Ok(Self { pairs, is_offline: host.variable(OFFLINE).is_some() })
    }

    /// Where a request for `url` is to go.
    pub fn place(&self, url: &Url) -> Result<Url> {
        if self.pairs.iter().any(|[_, to]| below(url, to).is_some()) {
            return Ok(url.clone());
        }
        let mirrored = self.pairs.iter().find_map(|[from, to]| Some(format!("{to}{}", below(url, from)?)));
        if let Some(mirrored) = mirrored {
            return resolve(&mirrored, &Endpoints::default());
        }
        let is_loopback = match url.host() {
            Some(url::Host::Ipv4(address)) => address.is_loopback(),
            Some(url::Host::Ipv6(address)) => address.is_loopback(),
            name => name == Some(url::Host::Domain("localhost")),
        };
        if self.is_offline && !is_loopback {
            let origin = url.origin().ascii_serialization();
            fail!(Denied, "{OFFLINE} is set, and no {FILE} has a mirror for {origin}");
        }
        Ok(url.clone())
    }
}

fn prefix(address: &str) -> Result<String> {
    let is_plain =
        |url: &Url| matches!(url.scheme(), "http" | "https") && url.query().or(url.fragment()).is_none();
    let url = Url::parse(address).ok().filter(is_plain).ok_or_else(|| {
        ErrorCode::InvalidArgument
            .error(format!("`{}` should be an http or https URL with no query", shown(address)))
    })?;
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offline_leaves_only_mirrors_and_this_machine() {
        let pairs = vec![["https://a.invalid/data".to_owned(), "https://b.invalid/copy".to_owned()]];
        let mirrors = Mirrors { pairs, is_offline: true };
        let place = |url| mirrors.place(&Url::parse(url).unwrap()).map(String::from).ok();
        assert_eq!(place("https://a.invalid/data/x?y").unwrap(), "https://b.invalid/copy/x?y");
        for kept in ["https://b.invalid/copy/x", "http://127.0.0.1:1/", "http://[::1]/", "http://localhost/"]
        {
            assert_eq!(place(kept).unwrap(), kept);
        }
        for refused in ["https://a.invalid/database", "https://b.invalid/", "http://localhost.invalid/"] {
            assert_eq!(place(refused), None);
        }
    }
}
