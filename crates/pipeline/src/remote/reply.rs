//! What a reply's headers promise, and holding its body to that.

use std::{ops::Range, time::UNIX_EPOCH};

use futures::StreamExt;
use swathe_core::{ErrorCode, Response, Stamp};

use super::client::Failure;

/// A body, with its length if the headers state one.
pub struct Body {
    response: Response,
    /// Below zero once it has overrun.
    left: Option<i128>,
}

pub fn stamp(response: &Response) -> Stamp {
    let modified = response.header("last-modified").and_then(|date| httpdate::parse_http_date(date).ok());
    Stamp {
        modified: modified
            .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
            .map(|time| [time.as_secs(), 0]),
        etag: response.header("etag").map(|tag| tag.trim_start_matches("W/").to_owned()),
    }
}

/// Lengths and ranges then count bytes that the host has already unpacked.
pub fn is_encoded(response: &Response) -> bool {
    response
        .header("content-encoding")
        .is_some_and(|coding| !coding.is_empty() && !coding.eq_ignore_ascii_case("identity"))
}

pub fn content_length(response: &Response) -> Option<u64> {
    response.header("content-length").filter(|_| !is_encoded(response))?.parse().ok()
}

/// The bytes that a 206 holds, and the file's length.
pub fn content_range(response: &Response) -> Option<(Range<u64>, u64)> {
    let value =
        response.header("content-range").filter(|_| response.status == 206 && !is_encoded(response))?;
    let (span, size) = value.strip_prefix("bytes ")?.split_once('/')?;
    let (first, last) = span.split_once('-')?;
    let (first, last, size): (u64, u64, u64) = (first.parse().ok()?, last.parse().ok()?, size.parse().ok()?);
    (first <= last && last < size).then(|| (first..last + 1, size))
}

impl Body {
    pub fn new(response: Response) -> Self {
        let left =
            content_range(&response).map(|(range, _)| range.end - range.start).or(content_length(&response));
        Self { response, left: left.map(i128::from) }
    }

    pub fn has_overrun(&self) -> bool {
        self.left.is_some_and(|left| left < 0)
    }

    /// The next bytes. `None` means that all of them came.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>, Failure> {
        let wrong = |finding: &str| {
            Failure::Passing(ErrorCode::Io.error(format!("the server sent {finding} than it promised")), None)
        };
        let block = self.response.body.next().await.transpose().map_err(Failure::of_connection)?;
        self.left = self.left.map(|left| left - block.as_ref().map_or(0, Vec::len) as i128);
        match (&block, self.left) {
            (_, Some(..=-1)) => Err(wrong("more")),
            (None, Some(1..)) => Err(wrong("less")),
            _ => Ok(block),
        }
    }

    /// All of it, unless it is longer than `limit`.
    pub async fn whole(mut self, limit: u64) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        while let Some(block) = self.next().await? {
            bytes.extend(block);
            if bytes.len() as i128 + self.left.unwrap_or(0) > i128::from(limit) {
                Err(ErrorCode::TooLarge.error(format!("the limit for such a file is {limit} bytes")))?;
            }
        }
        Ok(bytes)
    }
}
