//! What a server means by a reply that holds no part of the file.

use std::time::Duration;

use serde_json::Value;
use swathe_core::{ErrorCode, Host, Response};
use swathe_formats::features::decode_text;
use swathe_job::{options::text_of, secrets};

use crate::{attempts::Failure, reply::Body};

/// Only the start of a body is read, since that is where a reason is.
const MAX_BODY_BYTES: u64 = 16 << 10;
const QUOTED_CHARACTERS: usize = 300;
/// Where STAC, ArcGIS, FastAPI and others put their reasons.
const REASONS: [&str; 7] =
    ["/description", "/detail", "/message", "/errorMessage", "/error/message", "/error", "/errors"];

pub struct Refusal {
    status: u16,
    retry_after: Option<Duration>,
    /// The region of an S3 bucket that was looked for in another.
    pub region: Option<String>,
    body: String,
}

impl Refusal {
    pub async fn read(body: Body<'_, impl Host>) -> Self {
        let response = &body.response;
        let (status, retry_after) = (response.status, retry_after(response));
        let region = response.header("x-amz-bucket-region").map(String::from);
        let mut bytes = Vec::new();
        if !matches!(status, 404 | 410) {
            drop(body.append_to(&mut bytes, MAX_BODY_BYTES).await);
        }
        let body = decode_text(&bytes);
        // For a bucket in an opt-in region, Amazon answers 400 and may name the region only in its message.
        let stated = body.split_once(" location constraint is incompatible").and_then(|(before, _)| {
            before.rsplit(' ').next().filter(|region| region.contains('-')).map(String::from)
        });
        // A signature for the wrong region is answered with the right one.
        let expected = || Some(body.split_once("<Region>")?.1.split_once('<')?.0.to_owned());
        let region = region.or(stated).or_else(expected).filter(|_| matches!(status, 301 | 307 | 400));
        Self { status, retry_after, region, body }
    }

    /// Whether credentials, or better ones, are wanted. S3 answers 400 to a session token that has expired.
    pub fn is_denial(&self) -> bool {
        matches!(self.status, 401 | 403)
            || self.status == 400
                && ["<Code>ExpiredToken", "<Code>InvalidToken"].iter().any(|code| self.body.contains(code))
    }

    /// `sent` are the request's credentials, which a server may repeat.
    pub fn failure(self, sent: &[String]) -> Failure {
        let (code, meaning) = match self.status {
            404 | 410 => (ErrorCode::NotFound, ", no such file"),
            _ if self.is_denial() => (ErrorCode::Denied, ", access denied"),
            407 => (ErrorCode::Denied, ", the proxy wants a login"),
            _ => (ErrorCode::Io, ""),
        };
        let reason = match quoted(&reason(&self.body), sent) {
            reason if reason.is_empty() => reason,
            reason => format!(": `{reason}`"),
        };
        let error = code.error(format!("the server answered HTTP {}{meaning}{reason}", self.status));
        match self.status {
            408 | 429 | 500 | 502..=599 => Failure::Transient(error, self.retry_after),
            _ => Failure::Permanent(error),
        }
    }
}

/// The start of a server's text, on one line and with no credential in it.
pub fn quoted(text: &str, sent: &[String]) -> String {
    let text = sent.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "…"));
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = words.take(QUOTED_CHARACTERS).collect::<Vec<_>>().join(" ");
    secrets::redacted(&line).chars().take(QUOTED_CHARACTERS).collect()
}

pub fn reason(body: &str) -> String {
    if let Ok(json) = serde_json::from_str::<Value>(body) {
        let stated = REASONS.iter().find_map(|place| json.pointer(place).filter(|value| !value.is_null()));
        return text_of(stated.unwrap_or(&json));
    }
    if !body.trim_start().starts_with('<') {
        return body.to_owned();
    }
    let elements = body.split('<').filter_map(|element| element.split_once('>'));
    // S3 and Azure follow their message with the request's keys and signature.
    let has_message = body.contains("<Message>");
    let is_prose = |tag: &str| match has_message {
        true => matches!(tag, "Code" | "Message"),
        false => !tag.starts_with("style") && !tag.starts_with("script"),
    };
    elements.filter(|(tag, _)| is_prose(tag)).map(|(_, text)| text).collect::<Vec<_>>().join(" ")
}

/// Seconds, or a date on the server's own clock (RFC 9110, section 10.2.3).
fn retry_after(response: &Response) -> Option<Duration> {
    let date = |name| httpdate::parse_http_date(response.header(name)?).ok();
    match response.header("retry-after")?.parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => date("retry-after")?.duration_since(date("date")?).ok(),
    }
}
