//! `s3://`, `gs://` and Azure URLs, and the web addresses that serve them.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use swathe_core::{Host, Result, fail, is_in_bucket};
use url::Url;

/// What a signature wants escaped in a query.
pub const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const KEY: &AsciiSet = &RESERVED.remove(b'/');
const AZURE_SUFFIX: &str = "core.windows.net";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Service {
    S3,
    Google,
    Azure,
}

pub struct BucketUrl<'a> {
    pub service: Service,
    /// The URL up to the bucket's name, such as `s3://lidar`.
    pub root: &'a str,
    pub key: &'a str,
}

/// Where the services are, as far as options and variables say.
#[derive(Default)]
pub struct Endpoints {
    pub s3: Option<String>,
    /// The account that `az://` URLs and Azure's credentials are for.
    pub azure_account: Option<String>,
    azure: Option<String>,
}

impl Endpoints {
    pub fn new(host: &impl Host, s3: Option<String>) -> Self {
        let first = |names: &[&str]| names.iter().find_map(|name| host.variable(name));
        // A connection string with a shared access signature names its account only in the endpoint.
        let of_endpoint = || {
            let endpoint = Url::parse(&connection_setting(host, "BlobEndpoint")?).ok()?;
            Some(endpoint.domain()?.split_once(".blob.")?.0.split('.').next()?.to_owned())
        };
        let azure_account = connection_setting(host, "AccountName")
            .or_else(of_endpoint)
            .or_else(|| first(&["AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"]));
        let in_other_cloud = || {
            let suffix = connection_setting(host, "EndpointSuffix")?;
            Some(format!("https://{}.blob.{suffix}", azure_account.as_ref()?))
        };
        Self {
            s3: s3.or_else(|| first(&["SWATHE_S3_ENDPOINT", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"])),
            azure: connection_setting(host, "BlobEndpoint").or_else(in_other_cloud),
            azure_account,
        }
    }

    pub fn of_s3(endpoint: Option<&str>) -> Self {
        Self { s3: endpoint.map(String::from), ..Self::default() }
    }
}

/// One field of Azure's connection string.
pub fn connection_setting(host: &impl Host, name: &str) -> Option<String> {
    let settings = host.variable("AZURE_STORAGE_CONNECTION_STRING")?;
    let mut pairs = settings.split(';').filter_map(|pair| pair.split_once('='));
    pairs.find(|(own, _)| own.trim().eq_ignore_ascii_case(name)).map(|(_, value)| value.trim().to_owned())
}

impl<'a> BucketUrl<'a> {
    pub fn parse(path: &'a str) -> Option<Self> {
        let (scheme, rest) = path.split_once("://").filter(|_| is_in_bucket(path))?;
        let (name, key) = rest.split_once('/').unwrap_or((rest, ""));
        let service = match scheme {
            "s3" => Service::S3,
            "gs" => Service::Google,
            _ => Service::Azure,
        };
        Some(Self { service, root: &path[..scheme.len() + 3 + name.len()], key })
    }

    pub fn is_folder(&self) -> bool {
        self.key.is_empty() || self.key.ends_with('/')
    }

    /// The bucket's name, and the account's host name if the URL is `container@account.dfs.core.windows.net`.
    fn names(&self) -> (&'a str, Option<&'a str>) {
        let authority = self.root.split_once("://").unwrap_or_default().1;
        match authority.split_once('@').filter(|_| self.service == Service::Azure) {
            Some((container, account)) => (container, Some(account)),
            None => (authority, None),
        }
    }

    /// The Azure account that the container is in.
    pub fn account(&self, endpoints: &Endpoints) -> Option<String> {
        let own = self.names().1.and_then(|host| host.split('.').next());
        own.map(String::from).or_else(|| endpoints.azure_account.clone())
    }

    /// The bucket's web address, with no slash at its end.
    pub fn root_address(&self, endpoints: &Endpoints) -> Result<String> {
        let (name, account_host) = self.names();
        if !is_label(&name.replace(['.', '_', '$'], "")) {
            fail!(InvalidArgument, "that is not the name of a bucket");
        }
        let under = |endpoint: &str| format!("{}/{name}", endpoint.trim_end_matches('/'));
        Ok(match (self.service, &endpoints.s3) {
            (Service::S3, Some(endpoint)) => under(endpoint),
            // Amazon's certificate covers one label ahead of its own name.
            (Service::S3, None) if is_label(name) => format!("https://{name}.s3.amazonaws.com"),
            (Service::S3, None) => under("https://s3.amazonaws.com"),
            (Service::Google, _) => under("https://storage.googleapis.com"),
            (Service::Azure, _) => {
                let account = self.account(endpoints);
                let is_azures =
                    account_host.is_none_or(|host| !host.contains('.') || host.ends_with(AZURE_SUFFIX));
                match (&endpoints.azure, account.as_ref().filter(|account| is_label(account))) {
                    (Some(endpoint), _) if account == endpoints.azure_account => under(endpoint),
                    (_, Some(account)) if is_azures => {
                        under(&format!("https://{account}.blob.{AZURE_SUFFIX}"))
                    }
                    _ => fail!(
                        InvalidArgument,
                        "its Azure account is not known; set AZURE_STORAGE_ACCOUNT, or write \
                         abfs://CONTAINER@ACCOUNT.dfs.{AZURE_SUFFIX}/PATH"
                    ),
                }
            }
        })
    }

    pub fn address(&self, endpoints: &Endpoints) -> Result<String> {
        Ok(format!("{}/{}", self.root_address(endpoints)?, utf8_percent_encode(self.key, KEY)))
    }
}

/// An address at Amazon S3, moved to the endpoint of `region`. With no region, to the global endpoint.
pub fn in_region(url: &Url, region: Option<&str>) -> Option<Url> {
    let own = url.host_str()?.strip_suffix(".amazonaws.com").filter(|_| region.is_none_or(is_label))?;
    let bucket = own.strip_suffix("s3").or_else(|| own.rsplit_once('.')?.0.strip_suffix("s3"))?;
    let region = region.map(|region| format!("{region}.")).unwrap_or_default();
    let mut moved = url.clone();
    moved.set_host(Some(&format!("{bucket}s3.{region}amazonaws.com"))).ok()?;
    Some(moved)
}

pub fn is_label(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_are_addressed_as_their_services_document() {
        let endpoints = Endpoints { azure_account: Some("mine".into()), ..Endpoints::default() };
        let at = |path| BucketUrl::parse(path).unwrap().address(&endpoints).ok();
        for (path, address) in [
            ("s3://lidar/a b+c.laz", "https://lidar.s3.amazonaws.com/a%20b%2Bc.laz"),
            ("s3://my.lidar/a.laz", "https://s3.amazonaws.com/my.lidar/a.laz"),
            ("gs://my_lidar/x/a.laz", "https://storage.googleapis.com/my_lidar/x/a.laz"),
            ("az://lidar/a.laz", "https://mine.blob.core.windows.net/lidar/a.laz"),
            ("abfss://lidar@theirs.dfs.core.windows.net/a", "https://theirs.blob.core.windows.net/lidar/a"),
        ] {
            assert_eq!(at(path).unwrap(), address);
        }
        for path in ["s3://key:secret@lidar/a.laz", "abfs://lidar@theirs.invalid/a", "gs://a?b/c"] {
            assert_eq!(at(path), None);
        }
    }

    #[test]
    fn only_amazons_addresses_move_between_regions() {
        let moved = |url, region| in_region(&Url::parse(url).unwrap(), region).map(String::from);
        let (global, regional) = ("https://b.s3.amazonaws.com/k", "https://b.s3.eu-west-1.amazonaws.com/k");
        assert_eq!(moved(global, Some("eu-west-1")).unwrap(), regional);
        assert_eq!(moved(regional, None).unwrap(), global);
        assert_eq!(
            [moved(global, Some("a.invalid/")), moved("https://s3.invalid/k", Some("a"))],
            [None, None]
        );
    }
}
