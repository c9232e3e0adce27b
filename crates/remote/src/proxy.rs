//! Which proxy a request goes through, by the variables that curl reads.

use std::net::IpAddr;

use swathe_core::{Result, fail};
use url::{Host, Url};

/// The port that curl uses when a proxy's address has no port and is not `https`.
const DEFAULT_PORT: u16 = 1080;

/// The URL of the proxy for `url`, if it has one. A proxy that cannot be used is an error, so that it is never bypassed.
pub fn proxy_for(url: &Url, variable: impl Fn(&str) -> Option<String>) -> Result<Option<String>> {
    let names: &[&str] = match url.scheme() {
        "https" => &["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
        // Under CGI, a visitor's `Proxy` header sets HTTP_PROXY.
        _ if variable("REQUEST_METHOD").is_some() => &["http_proxy", "all_proxy", "ALL_PROXY"],
        _ => &["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"],
    };
    let Some((name, address)) = names.iter().find_map(|name| Some((name, variable(name)?))) else {
        return Ok(None);
    };
    let exempt = variable("no_proxy").or_else(|| variable("NO_PROXY"));
    if exempt.zip(url.host()).is_some_and(|(list, host)| is_listed(&host, &list)) {
        return Ok(None);
    }
    let (scheme, rest) = address.trim().split_once("://").unwrap_or(("http", address.trim()));
    let scheme = scheme.to_lowercase();
    if scheme.starts_with("socks") {
        fail!(
            Unsupported,
            "{name} names a SOCKS proxy, and Swathe can use only HTTP and HTTPS proxies; name one in {}, or list \
             this host in no_proxy",
            names[0]
        );
    }
    // Parsed as a scheme with no default port, so that a written `:80` is kept.
    let proxy = Url::parse(&format!("proxy://{rest}")).ok().filter(|proxy| {
        matches!(&*scheme, "http" | "https")
            && proxy.has_host()
            && !proxy[url::Position::AfterPort..].contains('@')
    });
    let Some(proxy) = proxy else {
        fail!(InvalidArgument, "{name} is not the address of a proxy, such as http://proxy.example.org:3128")
    };
    let port = proxy.port().unwrap_or(if scheme == "https" { 443 } else { DEFAULT_PORT });
    Ok(Some(format!("{scheme}://{}:{port}", &proxy[url::Position::BeforeUsername..url::Position::AfterHost])))
}

/// A name stands for its subdomains too, and an address may have the length of a prefix.
fn is_listed(host: &Host<&str>, list: &str) -> bool {
    let covers = |entry: &str| match *host {
        Host::Ipv4(address) => is_within(address.into(), entry),
        Host::Ipv6(address) => is_within(address.into(), entry),
        Host::Domain(name) => {
            let before = name.trim_end_matches('.').strip_suffix(&entry.trim_matches('.').to_lowercase());
            before.is_some_and(|before| before.is_empty() || before.ends_with('.'))
        }
    };
    list == "*" || list.split([',', ' ', '\t']).any(covers)
}

fn is_within(address: IpAddr, network: &str) -> bool {
    let (start, length) =
        network.split_once('/').map_or((network, None), |(start, length)| (start, Some(length)));
    let (difference, width) = match (address, start.parse()) {
        (IpAddr::V4(address), Ok(IpAddr::V4(start))) => (u128::from(address.to_bits() ^ start.to_bits()), 32),
        (IpAddr::V6(address), Ok(IpAddr::V6(start))) => (address.to_bits() ^ start.to_bits(), 128),
        _ => return false,
    };
    let length = length.map_or(Ok(width), str::parse::<u32>);
    length.is_ok_and(|length| length <= width && difference.checked_shr(width - length).unwrap_or(0) == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(url: &str, variables: &[(&str, &str)]) -> Result<Option<String>> {
        let variable =
            |name: &str| variables.iter().find(|(own, _)| *own == name).map(|(_, value)| (*value).into());
        proxy_for(&Url::parse(url).unwrap(), variable)
    }

    #[test]
    fn a_scheme_takes_its_own_proxy_ahead_of_the_general_one() {
        let all =
            [("ALL_PROXY", "all"), ("HTTPS_PROXY", "upper:80"), ("https_proxy", "HTTPS://me:a%40@lower/")];
        let of = |url, variables| chosen(url, variables).unwrap().unwrap_or_default();
        assert_eq!(of("https://a.invalid", &all), "https://me:a%40@lower:443");
        assert_eq!(of("https://a.invalid", &all[..2]), "http://upper:80");
        assert_eq!(of("http://a.invalid", &all), "http://all:1080");
        assert_eq!(of("http://a.invalid", &all[1..]), "");
        assert_eq!(of("http://a.invalid", &[("HTTP_PROXY", "visitor"), ("REQUEST_METHOD", "GET")]), "");
        for unusable in ["socks5h://me:secret@p", "ftp://p", "me:12/secret@p", "me:secret", "http://"] {
            let error = chosen("http://a.invalid", &[("all_proxy", unusable)]).unwrap_err();
            assert!(error.message.starts_with("all_proxy") && !error.message.contains("secret"), "{error}");
        }
    }

    #[test]
    fn no_proxy_covers_subdomains_and_networks() {
        for (host, list, is_direct) in [
            ("example.invalid", "other, EXAMPLE.invalid", true),
            ("a.b.example.invalid.", "example.invalid", true),
            ("example.invalid", ".example.invalid", true),
            ("anexample.invalid", "example.invalid,,", false),
            ("example.invalid", "*", true),
            ("example.invalid", "other,*", false),
            ("192.0.2.7", "192.0.2.0/29", true),
            ("192.0.2.8", "192.0.2.0/29", false),
            ("192.0.2.7", "2.7,192.0.2.7/33", false),
            ("[::1]", "localhost,::1", true),
            ("[2001:db8::5]", "2001:db8::/32", true),
        ] {
            let proxy =
                chosen(&format!("https://{host}/"), &[("ALL_PROXY", "p"), ("NO_PROXY", list)]).unwrap();
            assert_eq!(proxy.is_none(), is_direct, "{host} in {list}");
        }
    }
}
