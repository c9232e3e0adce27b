//! The `.part` file of an unfinished download.
//!
//! Runs that share a cache take no locks, which Node lacks and which a killed run would leave behind. A part only
//! ever holds one version of one URL, and a run takes it over by renaming it. Should its first writer still be
//! alive, the two write the same bytes to the same places, and the first finds that its part has gone.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use swathe_core::{Entry, ErrorCode, Host, Output, Result, paths::split};

use super::Download;

/// The kind of record that names a download's latest part.
pub const RECORD: &str = "pending";
/// A part that has not grown for this long is taken to be abandoned.
const IDLE: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// What a server's first reply said of the file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Version {
    pub size: Option<u64>,
    /// For `If-Range`. Without one, the download cannot be resumed.
    pub validator: Option<String>,
    pub encoding: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Pending {
    source: String,
    token: u32,
    /// The part's previous token. The record is written before the rename, and a kill in between must not orphan the part.
    former: Option<u32>,
    version: Version,
}

pub struct Part<H: Host> {
    pub path: String,
    pub version: Version,
    pub length: u64,
    file: H::Output,
}

impl<H: Host> Part<H> {
    fn path(download: &Download<'_, H>, token: u32) -> String {
        format!("{}.{token:08x}.part", download.path)
    }

    async fn find(download: &Download<'_, H>) -> Option<(Pending, Entry)> {
        let pending: Pending = download.read_record(RECORD).await?;
        for token in [pending.token].into_iter().chain(pending.former) {
            if let Some(file) = download.client.host.inspect(&Self::path(download, token)).await.ok()? {
                return Some((Pending { token, ..pending }, file));
            }
        }
        None
    }

    /// Waits while another run is at work, to save fetching the file twice. Returns whether there was a part.
    pub async fn await_idle(download: &Download<'_, H>) -> Result<bool> {
        let (host, mut latest, mut still) = (download.client.host, None, Duration::ZERO);
        while let Some((_, file)) = Self::find(download).await {
            let written = Duration::from_secs(file.stamp.modified.map_or(0, |[seconds, _]| seconds + 1));
            still = if latest.replace(file.size) == Some(file.size) {
                still + POLL_INTERVAL
            } else {
                Duration::ZERO
            };
            if still.max(host.now().saturating_sub(written)) >= IDLE {
                break;
            }
            host.sleep(POLL_INTERVAL).await;
        }
        Ok(latest.is_some())
    }

    /// Takes over an earlier run's part if it can be resumed, and otherwise removes it.
    pub async fn take_over(download: &Download<'_, H>) -> Result<Option<Self>> {
        let host = download.client.host;
        let Some((pending, old)) = Self::find(download).await else { return Ok(None) };
        let size = pending.version.size.filter(|size| (1..=*size).contains(&old.size));
        let Some(size) =
            size.filter(|_| pending.source == download.source && pending.version.validator.is_some())
        else {
            return host.remove(&old.name).await.map(|()| None);
        };
        let pending = Pending { token: host.random(), former: Some(pending.token), ..pending };
        download.write_record(RECORD, &pending).await?;
        match host.rename(&old.name, &Self::path(download, pending.token), true).await {
            Err(error) if error.code == ErrorCode::NotFound => return Ok(None),
            renamed => renamed?,
        }
        // Even a whole part asks for its last byte, to learn whether the file has changed.
        Self::open(download, pending, old.size.min(size - 1)).await.map(Some)
    }

    pub async fn begin(download: &Download<'_, H>, version: Version) -> Result<Self> {
        download.client.host.create_folder(split(&download.path).0).await?;
        let token = download.client.host.random();
        let pending = Pending { source: download.source.clone(), token, former: None, version };
        download.write_record(RECORD, &pending).await?;
        Self::open(download, pending, 0).await
    }

    async fn open(download: &Download<'_, H>, pending: Pending, length: u64) -> Result<Self> {
        let path = Self::path(download, pending.token);
        let file = download.client.host.open_in_place(&path).await.map_err(|error| error.within(&path))?;
        Ok(Self { path, version: pending.version, length, file })
    }

    pub async fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write(self.length, bytes).await.map_err(|error| error.within(&self.path))?;
        self.length += bytes.len() as u64;
        Ok(())
    }

    /// Whether the part is still this run's.
    pub async fn is_held(&self, host: &H) -> bool {
        matches!(host.inspect(&self.path).await, Ok(Some(_)))
    }

    /// Syncs the part to the disk. `None` if another run has taken it over.
    pub async fn finish(self, host: &H) -> Result<Option<Entry>> {
        self.file.commit().await?;
        Ok(host.inspect(&self.path).await.ok().flatten())
    }

    pub async fn discard(self, download: &Download<'_, H>) -> Result<()> {
        drop(self.file);
        download.client.host.remove(&self.path).await?;
        download.client.host.remove(&download.record_path(RECORD)).await
    }
}
