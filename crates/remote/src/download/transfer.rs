//! Filling a part from a server: one request if all goes well, and otherwise one for what is left.

use swathe_core::{ErrorCode, Host, Response, Result};
use swathe_job::secrets;
use url::Url;

use super::{
    Download,
    part::{Part, Version},
};
use crate::{
    attempts::{Attempts, Failure},
    refusal::{quoted, reason},
    reply,
    transport::Extras,
};

/// A reply need not state its length, and must not be able to fill the disk for ever.
const MAX_UNSTATED_BYTES: u64 = 256 << 30;
/// How much is written between checks that no other run has taken over.
const CHECK_BYTES: u64 = 4 << 20;

/// Called with the bytes downloaded so far, and the total if that is known.
pub type OnProgress<'a> = &'a dyn Fn(u64, Option<u64>) -> Result<()>;

enum Step {
    Whole,
    /// The server sent what it promised, but that was not all.
    More,
    TakenOver,
}

impl<H: Host> Download<'_, H> {
    /// Gives a whole part, or `None` if another run took it over. If `only_size` is given, a file of another size is refused.
    pub(super) async fn transfer(
        &self,
        only_size: Option<u64>,
        progress: OnProgress<'_>,
    ) -> Result<Option<Part<H>>> {
        let (host, mut part) = (self.client.host, Part::take_over(self).await?);
        let length = |part: &Option<Part<H>>| part.as_ref().map_or(0, |part| part.length);
        let mut attempts = Attempts::new(host.now(), length(&part));
        loop {
            let step = self.attempt(&mut part, only_size, progress).await;
            let can_resume = part.as_ref().is_some_and(|part| part.version.validator.is_some());
            let has_advanced = attempts.advance(host.now(), length(&part));
            let failure = match step {
                Ok(Step::Whole) => return Ok(part),
                Ok(Step::TakenOver) => return Ok(None),
                Ok(Step::More) if has_advanced && can_resume => continue,
                Ok(Step::More) => Failure::transient("the server sent only part of the file"),
                Err(failure) => failure,
            };
            if !can_resume {
                self.discard(&mut part).await?;
            }
            self.client.transport.back_off(&mut attempts, failure, &self.url).await?;
        }
    }

    async fn attempt(
        &self,
        slot: &mut Option<Part<H>>,
        only_size: Option<u64>,
        progress: OnProgress<'_>,
    ) -> Result<Step, Failure> {
        let mut response = self.request(slot.as_ref()).await?;
        if response.status != 200 && slot.as_ref().is_some_and(|part| !continues(&response, part)) {
            self.discard(slot).await?;
            response = self.request(None).await?;
        }
        if response.status == 200 {
            self.discard(slot).await?;
            let version = version(&response);
            if only_size.zip(version.size).is_some_and(|(only, size)| only != size) {
                Err(self.in_the_way())?;
            }
            *slot = Some(Part::begin(self, version).await?);
        }
        let Some(part) = slot else {
            return Err(ErrorCode::Io
                .error("the server sent part of a file that was asked for whole")
                .into());
        };
        let (mut body, mut checked) = (self.client.transport.body(response), part.length);
        loop {
            progress(part.length, part.version.size)?;
            match body.next().await {
                Ok(Some(block)) if part.length == 0 && is_exception(&self.url, &block) => {
                    let sent = secrets::sent(self.url.as_str(), &[]);
                    let words = quoted(&reason(&String::from_utf8_lossy(&block)), &sent);
                    return Err(ErrorCode::Io.error(format!("the service answered: {words}")).into());
                }
                Ok(Some(block)) => part.append(&block).await?,
                Ok(None) if part.version.size.is_some_and(|size| part.length < size) => {
                    return Ok(Step::More);
                }
                Ok(None) => return Ok(Step::Whole),
                Err(failure) => {
                    // Bytes from a reply that overran cannot be trusted.
                    part.version.validator.take_if(|_| body.has_overrun());
                    return Err(failure);
                }
            }
            if part.version.size.is_none() && part.length > MAX_UNSTATED_BYTES {
                Err(ErrorCode::TooLarge.error("the limit for a download that states no length is 256 GiB"))?;
            }
            if part.length - checked >= CHECK_BYTES {
                checked = part.length;
                if !part.is_held(self.client.host).await {
                    return Ok(Step::TakenOver);
                }
            }
        }
    }

    async fn request(&self, part: Option<&Part<H>>) -> Result<Response, Failure> {
        let mut headers = vec![("accept-encoding", "identity".to_owned())];
        if let Some(Part { length, version: Version { validator: Some(validator), .. }, .. }) = part {
            headers.extend([("range", format!("bytes={length}-")), ("if-range", validator.clone())]);
        }
        Ok(self.client.send(&self.url, Extras { wanted: &headers, ..Extras::default() }).await?.0)
    }

    async fn discard(&self, slot: &mut Option<Part<H>>) -> Result<()> {
        let Some(part) = slot.take() else { return Ok(()) };
        part.discard(self).await
    }
}

/// OGC services report a fault under status 200. Saved as the file, the report would be reused by every later run.
fn is_exception(url: &Url, start: &[u8]) -> bool {
    url.query_pairs().any(|(name, _)| name.eq_ignore_ascii_case("request"))
        && start.trim_ascii_start().starts_with(b"<")
        && String::from_utf8_lossy(&start[..start.len().min(512)]).contains("ExceptionReport")
}

fn version(response: &Response) -> Version {
    let size = reply::content_length(response);
    let date = |name| httpdate::parse_http_date(response.header(name)?).ok();
    // A file may change twice within the second that it was sent in (RFC 9110, section 8.8.2.2).
    let is_settled = date("last-modified").is_some_and(|time| date("date").is_none_or(|now| time < now));
    let strong_tag = response.header("etag").filter(|tag| !tag.starts_with("W/"));
    let validator = strong_tag.or(response.header("last-modified").filter(|_| is_settled));
    let encoding = response.header("content-encoding").filter(|_| reply::is_encoded(response));
    Version {
        size,
        validator: validator.filter(|_| size.is_some()).map(String::from),
        encoding: encoding.map(String::from),
    }
}

/// Some servers obey `Range` and ignore `If-Range`, so the reply is checked too.
fn continues<H: Host>(response: &Response, part: &Part<H>) -> bool {
    let fits = reply::content_range(response)
        .is_some_and(|(range, size)| range.start == part.length && Some(size) == part.version.size);
    let validator = part.version.validator.as_deref().unwrap_or("");
    let name = if httpdate::parse_http_date(validator).is_ok() { "last-modified" } else { "etag" };
    fits && response.header(name).is_none_or(|theirs| theirs == validator)
}
