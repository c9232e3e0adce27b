//! AWS Signature Version 4, for requests to S3 that have no body. Google's service takes it too.

use std::time::{Duration, UNIX_EPOCH};

use hmac::{Hmac, KeyInit, Mac};
use percent_encoding::utf8_percent_encode;
use sha2::{Digest, Sha256};
use swathe_core::{Request, sort};
use swathe_job::fingerprint::hex;
use url::{Position, Url};

use crate::bucket_url::RESERVED;

const ALGORITHM: &str = "AWS4-HMAC-SHA256";

/// It has no `Debug`, because it holds secrets.
#[derive(Clone)]
pub struct Keys {
    pub id: String,
    pub secret: String,
    pub session_token: Option<String>,
}

impl Keys {
    /// From the settings of those names, with whatever prefix `setting` adds.
    pub fn from_settings(setting: impl Fn(&str) -> Option<String>) -> Option<Self> {
        Some(Self {
            id: setting("access_key_id")?,
            secret: setting("secret_access_key")?,
            session_token: setting("session_token"),
        })
    }

    /// Adds the headers of a signature, and spells the query of `url` as it was signed. `now` is the time since 1970.
    pub fn sign(&self, request: &mut Request, url: &mut Url, region: &str, now: Duration) {
        let time = humantime::format_rfc3339_seconds(UNIX_EPOCH + now).to_string().replace(['-', ':'], "");
        let no_body = hex(&Sha256::digest(""));
        request.set_header("x-amz-date", &time);
        request.set_header("x-amz-content-sha256", &no_body);
        if let Some(token) = &self.session_token {
            request.set_header("x-amz-security-token", token);
        }

        let escaped = |text: &str| utf8_percent_encode(text, RESERVED).to_string();
        let mut pairs: Vec<_> =
            url.query_pairs().map(|(name, value)| (escaped(&name), escaped(&value))).collect();
        sort::by_key(&mut pairs, Clone::clone);
        let query = pairs.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("&");
        url.set_query(Some(&*query).filter(|query| !query.is_empty()));

        let mut signed: Vec<_> =
            request.headers.iter().filter(|(name, _)| name.starts_with("x-amz-")).cloned().collect();
        signed.push(("host".into(), url[Position::BeforeHost..Position::AfterPort].into()));
        sort::by_key(&mut signed, Clone::clone);
        let lines: String = signed.iter().map(|(name, value)| format!("{name}:{}\n", value.trim())).collect();
        let names = signed.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(";");

        let canonical = format!("GET\n{}\n{query}\n{lines}\n{names}\n{no_body}", url.path());
        let scope = [&time[..8], region, "s3", "aws4_request"];
        let key =
            scope.iter().fold(format!("AWS4{}", self.secret).into_bytes(), |key, part| hmac(&key, part));
        let scope = scope.join("/");
        let text = format!("{ALGORITHM}\n{time}\n{scope}\n{}", hex(&Sha256::digest(canonical)));
        let signature = hex(&hmac(&key, &text));
        let value = format!(
            "{ALGORITHM} Credential={}/{scope}, SignedHeaders={names}, Signature={signature}",
            self.id
        );
        request.set_header("authorization", &value);
    }
}

/// HMAC-SHA256.
pub fn hmac(key: &[u8], text: &str) -> Vec<u8> {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(text).finalize().into_bytes().to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The example of listing a bucket in Amazon's reference for S3, with its example keys.
    #[test]
    fn the_signature_is_the_one_that_amazon_documents() {
        let secret = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY".into();
        let keys = Keys { id: "EXAMPLE".into(), secret, session_token: None };
        let mut url = Url::parse("https://examplebucket.s3.amazonaws.com/?prefix=J&max-keys=2").unwrap();
        let mut request = Request { url: String::new(), headers: Vec::new(), body: None, proxy: None };
        let now =
            humantime::parse_rfc3339("2013-05-24T00:00:00Z").unwrap().duration_since(UNIX_EPOCH).unwrap();
        keys.sign(&mut request, &mut url, "us-east-1", now);
        let signature = "Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7";
        assert!(request.headers.last().unwrap().1.ends_with(signature));
    }
}
