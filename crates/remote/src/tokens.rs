//! Access tokens for the files of Microsoft's Planetary Computer, which last less than an hour.

use std::{
    collections::HashMap,
    time::{Duration, UNIX_EPOCH},
};

use futures::lock::Mutex;
use swathe_core::{ErrorCode, Host, Result};
use url::Url;

use crate::{
    query::Reply,
    token_mark::issuer,
    transport::{Extras, Transport},
};

const MAX_REPLY_BYTES: u64 = 1 << 20;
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

impl Tokens {
    /// `url` with a current token for its query, and not the one that was `refused`.
    pub async fn sign(
        &self,
        transport: &Transport<'_, impl Host>,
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
        let current =
            tokens.get(&issuer).filter(|token| transport.host.now() + MARGIN < token.expiry).map(with);
        if let Some(signed) = current.filter(|signed| Some(signed) != refused) {
            return Ok(signed);
        }
        let token = Token::fetch(transport, &issuer).await.map_err(|error| {
            // Any other code would be taken to say something of the file itself.
            ErrorCode::Io.error(format!("the Planetary Computer gave no token for it: {}", error.message))
        })?;
        Ok(with(tokens.entry(issuer).insert_entry(token).get()))
    }
}

impl Token {
    async fn fetch(transport: &Transport<'_, impl Host>, issuer: &str) -> Result<Self> {
        let start = transport.resolve(issuer)?;
        let attempt = async || {
            let ((response, url), mut bytes) =
                (transport.follow(&start, Extras::default()).await?, Vec::new());
            transport.body(response).append_to(&mut bytes, MAX_REPLY_BYTES).await?;
            Ok(Reply::new(url, &bytes))
        };
        let reply = transport.retry(&start, attempt).await?;
        let json = reply.json()?;
        let query = json["token"].as_str().ok_or_else(|| reply.is_not("a token"))?.to_owned();
        let expiry = json["msft:expiry"].as_str().and_then(|time| humantime::parse_rfc3339(time).ok());
        Ok(Self {
            query,
            expiry: expiry.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or(Duration::MAX),
        })
    }
}
