//! When a transfer is worth another attempt, and how long to wait before it.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    time::Duration,
};

use swathe_core::{Error, ErrorCode, Result};
use url::Url;

/// Fewer bytes than this within [`PACE_WINDOW`] do not count as progress, so that a slow server cannot hold a run for ever.
pub const PACE_BYTES: u64 = 4 << 10;
pub const PACE_WINDOW: Duration = Duration::from_secs(30);
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);

/// Why an attempt failed.
pub enum Failure {
    /// Another attempt may succeed, perhaps after a wait that the server named.
    Transient(Error, Option<Duration>),
    /// The body broke off, after this many bytes that can be trusted.
    Interrupted(Error, u64),
    /// Another attempt would fail in the same way.
    Permanent(Error),
}

/// The failures of one transfer since it last made progress.
pub struct Attempts {
    failures: u32,
    furthest: u64,
    /// When the pace was last checked.
    checked_at: Duration,
    /// How far the transfer had come by then.
    checked_bytes: u64,
    is_slow: bool,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Permanent(error)
    }
}

impl Failure {
    pub fn transient(message: &str) -> Self {
        Self::Transient(ErrorCode::Io.error(message), None)
    }

    /// Changes the error of a failure that is final.
    pub fn amended(self, amend: impl FnOnce(Error) -> Error) -> Self {
        match self {
            Self::Permanent(error) => Self::Permanent(amend(error)),
            other => other,
        }
    }
}

pub fn too_slow() -> Error {
    let (size, seconds) = (PACE_BYTES >> 10, PACE_WINDOW.as_secs());
    ErrorCode::Io.error(format!("the server sent less than {size} KiB in {seconds} s"))
}

impl Attempts {
    /// For a transfer that has `reached` bytes already.
    pub fn new(now: Duration, reached: u64) -> Self {
        Self { failures: 0, furthest: reached, checked_at: now, checked_bytes: reached, is_slow: false }
    }

    /// Notes how far an attempt came. Returns whether that was progress, which resets the count of failures.
    pub fn advance(&mut self, now: Duration, reached: u64) -> bool {
        let is_further = reached > self.furthest;
        self.furthest = self.furthest.max(reached);
        let is_enough = self.furthest - self.checked_bytes >= PACE_BYTES;
        if is_enough || now.saturating_sub(self.checked_at) >= PACE_WINDOW {
            (self.checked_at, self.checked_bytes, self.is_slow) = (now, self.furthest, !is_enough);
        }
        let is_progress = is_further && !self.is_slow;
        if is_progress {
            self.failures = 0;
        }
        is_progress
    }

    /// The wait before another attempt, or the error to end on.
    pub fn wait_after(&mut self, failure: Failure, retries: u32, salt: &Url) -> Result<Duration> {
        let (mut error, asked) = match failure {
            Failure::Transient(error, asked) => (error, asked),
            Failure::Interrupted(error, _) => (error, None),
            Failure::Permanent(error) => return Err(error),
        };
        self.failures += 1;
        if let Some(asked) = asked.filter(|asked| *asked > LONGEST_RETRY_AFTER) {
            error.message += &format!(", and asks for a wait of {} s", asked.as_secs());
            return Err(error);
        }
        if self.failures > retries {
            error.message += &format!(" (tried {})", swathe_core::counted(self.failures.into(), "time"));
            return Err(error);
        }
        // Transfers that failed together should not all come back together.
        let spread =
            BuildHasherDefault::<DefaultHasher>::new().hash_one((salt.as_str(), self.failures)) % 512;
        let wait = (FIRST_WAIT * (1 << (self.failures - 1).min(10))).min(LONGEST_WAIT);
        Ok(wait.mul_f64(0.5 + spread as f64 / 1024.0).max(asked.unwrap_or_default()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many attempts are made, of at most 1,000, if each brings `bytes` in `seconds` and then breaks off.
    fn attempts_made(bytes: u64, seconds: u64) -> u64 {
        let (mut attempts, url) = (Attempts::new(Duration::ZERO, 0), Url::parse("http://a.invalid").unwrap());
        let is_last = |count: &u64| {
            attempts.advance(Duration::from_secs(count * seconds), count * bytes);
            attempts.wait_after(Failure::transient("cut"), 5, &url).is_err()
        };
        (1..1000).find(is_last).unwrap_or(1000)
    }

    #[test]
    fn only_a_transfer_that_keeps_pace_is_tried_for_ever() {
        assert_eq!([attempts_made(200, 1), attempts_made(PACE_BYTES, 600)], [1000, 1000]);
        assert_eq!([attempts_made(0, 1), attempts_made(10, 30), attempts_made(3000, 30)], [6, 6, 6]);
        assert_eq!(attempts_made(1, 3), 14);
    }
}
