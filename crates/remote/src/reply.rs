//! What a reply's headers promise, and holding its body to that.

use std::{
    cell::Cell,
    ops::Range,
    time::{Duration, UNIX_EPOCH},
};

use futures::{
    FutureExt, StreamExt,
    future::{Either, LocalBoxFuture, select},
};
use swathe_core::{ErrorCode, Host, Response, Result, Stamp};

use crate::attempts::{Failure, PACE_BYTES, PACE_WINDOW, too_slow};

/// Waiting is counted in ticks and not by the clock, so that a reader who pauses does not make the server seem slow.
const TICK: Duration = Duration::from_secs(5);

/// A body, with its length if the headers state one.
pub struct Body<'a, H> {
    host: &'a H,
    /// The bytes received in all the run's replies.
    received: &'a Cell<u64>,
    pub response: Response,
    length: Option<u64>,
    taken: u64,
    tick: LocalBoxFuture<'a, ()>,
    /// How long this body has waited since the run had received `mark` bytes.
    waited: Duration,
    mark: u64,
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

/// Whether the body has a `Content-Encoding`. If so, the stated length and range are not of the bytes that the host gives.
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

impl<'a, H: Host> Body<'a, H> {
    pub fn new(host: &'a H, received: &'a Cell<u64>, response: Response) -> Self {
        let length =
            content_range(&response).map(|(range, _)| range.end - range.start).or(content_length(&response));
        let (tick, mark) = (host.sleep(TICK).boxed_local(), received.get());
        Self { host, received, response, length, taken: 0, tick, waited: Duration::ZERO, mark }
    }

    pub fn has_overrun(&self) -> bool {
        self.length.is_some_and(|length| self.taken > length)
    }

    /// The next bytes of the body, or `None` once it is complete.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>, Failure> {
        let block = match self.in_time().await {
            Ok(block) => block,
            Err(error) if error.code == ErrorCode::Io => return Err(Failure::Interrupted(error, self.taken)),
            Err(error) => return Err(error.into()),
        };
        let length = block.as_ref().map_or(0, Vec::len) as u64;
        self.taken += length;
        self.received.set(self.received.get() + length);
        if self.has_overrun() {
            return Err(Failure::transient("the server sent more than it promised"));
        }
        if block.is_none() && self.length.is_some_and(|length| self.taken < length) {
            return Err(Failure::Interrupted(
                ErrorCode::Io.error("the server sent less than it promised"),
                self.taken,
            ));
        }
        Ok(block)
    }

    /// The pace is measured over all the run's replies, since one may be waiting its turn on a slow link.
    async fn in_time(&mut self) -> Result<Option<Vec<u8>>> {
        while self.waited < PACE_WINDOW {
            if let Either::Left((block, _)) = select(self.response.body.next(), &mut self.tick).await {
                return block.transpose();
            }
            (self.tick, self.waited) = (self.host.sleep(TICK).boxed_local(), self.waited + TICK);
            if self.received.get() - self.mark >= PACE_BYTES {
                (self.mark, self.waited) = (self.received.get(), Duration::ZERO);
            }
        }
        Err(too_slow())
    }

    /// Reads the whole body, and fails if it is longer than `limit`. What came before a failure is left in `bytes`.
    pub async fn append_to(mut self, bytes: &mut Vec<u8>, limit: u64) -> Result<(), Failure> {
        while let Some(block) = self.next().await? {
            bytes.extend(block);
            if self.length.unwrap_or(self.taken) > limit {
                Err(ErrorCode::TooLarge.error(format!("the limit for such a file is {limit} bytes")))?;
            }
        }
        Ok(())
    }
}
