//! The way that a request takes: through a proxy, or on to a bucket's region.

use swathe_fixtures::{Answer, Server};

use crate::{
    home::{Home, outcome},
    stand_in::{StandIn, path, reply, status},
};

#[test]
fn a_proxy_is_used_or_refused_but_never_bypassed() {
    let (home, server) = (Home::new(), Server::new("", |_| reply("1 2 3\n")));
    let proxy =
        Server::new(
            "",
            |asked| if asked.target.starts_with("http:") { reply("1 2 3\n") } else { status(403) },
        );
    let (address, secure) = (proxy.url.replace("//", "//me:a%40b@"), server.url.replace("http:", "https:"));
    // The exit status, the first request that the proxy had, and whether the server had any.
    let route = |url: &str, variables: &[(&str, &str)]| {
        let mut command = home.command(&format!("info {url}/a.xyz --retries 0"));
        let (code, _, said) = outcome(command.envs(variables.iter().copied()));
        assert!(!said.contains("a%40b"), "{said}");
        let first = proxy.take_log().into_iter().next();
        assert!(first.iter().all(|asked| asked.headers["proxy-authorization"] == "Basic bWU6YUBi"));
        (code, first.map(|asked| asked.target), !server.take_log().is_empty())
    };
    let (socks, forwarded) = (address.replace("http", "socks5h"), Some(format!("{}/a.xyz", server.url)));
    assert_eq!(route(&server.url, &[("http_proxy", &address), ("ALL_PROXY", &socks)]), (0, forwarded, false));
    assert_eq!(route(&server.url, &[("ALL_PROXY", &socks)]), (1, None, false));
    assert_eq!(route(&server.url, &[("ALL_PROXY", &socks), ("no_proxy", "127.0.0.0/8")]), (0, None, true));
    assert_eq!(route(&server.url, &[("HTTPS_PROXY", &address)]), (0, None, true));
    let tunnel = server.url.strip_prefix("http://").map(String::from);
    assert_eq!(route(&secure, &[("HTTPS_PROXY", &address), ("ALL_PROXY", &socks)]), (1, tunnel, false));
}

#[test]
fn a_bucket_is_found_in_its_own_region() {
    let opt_in = "<Error><Code>IllegalLocationConstraintException</Code><Message>The af-south-1 location constraint \
                  is incompatible for the region specific endpoint this request was sent to.</Message></Error>";
    let named = || vec!["x-amz-bucket-region: af-south-1".to_owned()];
    for answer in [
        Answer::Fixed(400, Vec::new(), opt_in.into()),
        Answer::Fixed(400, named(), String::new()),
        Answer::Fixed(301, named(), String::new()),
    ] {
        let stand_in = StandIn::new(move |asked| match path(asked).starts_with("/far.s3.amazonaws.com/") {
            true => answer.clone(),
            false => Answer::Honest,
        });
        stand_in.home.write("served/far.s3.af-south-1.amazonaws.com/a.xyz", "1 2 3\n");
        let outcome = stand_in.swathe("info s3://far/a.xyz");
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    }
}
