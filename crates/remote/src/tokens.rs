//! Access tokens for the files of Microsoft's Planetary Computer, which last less than an hour.
//!
//! A URL that needs one ends in [`MARK`]. Being a fragment, that is never sent, and it goes wherever the URL does.

use std::{
    collections::HashMap,
    time::{Duration, UNIX_EPOCH},
};

use futures::lock::Mutex;
use swathe_core::{ErrorCode, Host, Result};
use url::Url;

use crate::{client::Client, query::Query};

pub const PLANETARY_COMPUTER: &str = "https://planetarycomputer.microsoft.com/";
pub const MARK: &str = "#planetary-computer";
/// A token with less than this left is renewed.
const MARGIN: Duration = Duration::from_secs(60);

/// Tokens, by the address that issues them. One token serves a whole container.
#[derive(Default)]
pub struct Tokens(Mutex<HashMap<String, Token>>);

struct Token {
    query: String,
    /// A time since 1970.
    expiry: Duration,
}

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

fn issuer(url: &Url) -> Option<String> {
    let account = url.host_str()?.strip_suffix(".blob.core.windows.net")?;
    let container = url.path_segments()?.next()?;
    // The service's thumbnails are public, and it issues no token for them.
    (account != "ai4edatasetspublicassets")
        .then(|| format!("{PLANETARY_COMPUTER}api/sas/v1/token/{account}/{container}"))
}

impl Tokens {
    /// `url` with a current token for its query, and not the one that was `refused`.
    pub async fn sign(
        &self,
        client: &Client<'_, impl Host>,
        url: &Url,
        refused: Option<&Url>,
    ) -> Result<Url> {
        let Some(issuer) = issuer(url) else { return Ok(url.clone()) };
        let with = |token: &Token| {
            let mut signed = url.clone();
            signed.set_query(Some(&token.query));
            signed
        };
        let mut tokens = self.0.lock().await;
        let current = tokens.get(&issuer).filter(|token| client.host.now() + MARGIN < token.expiry).map(with);
        if let Some(signed) = current.filter(|signed| Some(signed) != refused) {
            return Ok(signed);
        }
        let token = Box::pin(Token::fetch(client, &issuer)).await.map_err(|error| {
            // Any other code would be taken to say something of the file itself.
            ErrorCode::Io.error(format!("the Planetary Computer gave no token for it: {}", error.message))
        })?;
        Ok(with(tokens.entry(issuer).insert_entry(token).get()))
    }
}

impl Token {
    async fn fetch(client: &Client<'_, impl Host>, issuer: &str) -> Result<Self> {
        let reply = client.ask(&Query::get(issuer)).await?;
        let json = reply.json()?;
        let query = json["token"].as_str().ok_or_else(|| reply.is_not("a token"))?.to_owned();
        let expiry = json["msft:expiry"].as_str().and_then(|time| humantime::parse_rfc3339(time).ok());
        Ok(Self {
            query,
            expiry: expiry.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or(Duration::MAX),
        })
    }
}
