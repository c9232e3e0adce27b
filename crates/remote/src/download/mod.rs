//! Downloads that outlive a run, and the cache that they make.
//!
//! Beside each download is a hidden receipt, which says what URL it came from and shows if it has been changed since.

mod part;
mod transfer;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use swathe_core::{Entry, ErrorCode, File, Host, HostFile, Remedy, Result, Stamp, fail, paths};
use swathe_job::{fingerprint::fingerprint, secrets::shown};
use url::Url;

use self::{part::Part, transfer::OnProgress};
use crate::{client::Client, ledger::is_an_input, remote::Remote};

const MAX_RECORD_BYTES: u64 = 64 << 10;
const BLOCK_BYTES: u64 = 1 << 20;
/// How often a download may be taken over by other runs.
const MAX_ROUNDS: usize = 20;

/// What the user allows.
#[derive(Clone, Copy)]
pub struct Policy {
    pub refresh: bool,
    pub overwrite: bool,
}

/// A finished download.
#[derive(Clone)]
pub struct Saved {
    pub path: String,
    /// The `Content-Encoding` that was undone.
    pub encoding: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    source: String,
    size: u64,
    stamp: Stamp,
    encoding: Option<String>,
}

/// The path of the receipt of the file at `path`. An empty receipt says only that the file came from a download.
pub fn receipt_path(path: &str) -> String {
    record_path(path, "done")
}

fn record_path(path: &str, kind: &str) -> String {
    let (folder, name) = paths::split(path);
    format!("{folder}.swathe-{}.{kind}", fingerprint(name.as_bytes()))
}

/// A URL and where it is saved.
struct Download<'a, H> {
    client: &'a Client<'a, H>,
    url: Url,
    /// A digest of the URL, which is stored in its place since a URL may hold credentials.
    source: String,
    path: String,
}

/// What is at a download's path.
enum Occupant {
    Nothing,
    /// A download, from any URL, as it was left.
    Intact(Receipt),
    /// The user's own file, or a download from this URL that has been touched.
    Other {
        file: Entry,
        was_ours: bool,
    },
}

impl<H: Host> Remote<'_, H> {
    fn download_of(&self, url: &str, path: &str) -> Result<Download<'_, H>> {
        let url = self.client.resolve(url)?;
        Ok(Download { client: &self.client, source: source(&url), url, path: path.to_owned() })
    }

    /// An earlier download of `url` that was meant for `path`.
    pub async fn cached(&self, url: &str, path: &str) -> Result<Option<Saved>> {
        let mut download = self.download_of(url, path)?;
        let occupant = download.choose_path(path, false).await?;
        Ok(download.saved(&occupant))
    }

    /// Saves `url` at `path` or, if another URL's download is there, in a folder beside it.
    pub async fn download(
        &self,
        url: &str,
        path: &str,
        policy: Policy,
        progress: OnProgress<'_>,
    ) -> Result<Saved> {
        let mut download = self.download_of(url, path)?;
        for _ in 0..MAX_ROUNDS {
            let mut occupant = download.choose_path(path, policy.refresh || policy.overwrite).await?;
            self.note(|log| log.read(&download.path));
            if download.saved(&occupant).is_none() || policy.refresh {
                // The part and the records are beside the file, so this check covers them too.
                self.check_writable(&download.path).await?;
                if Part::await_idle(&download).await? {
                    occupant = download.choose_path(path, policy.refresh || policy.overwrite).await?;
                }
            }
            if let Some(saved) = download.saved(&occupant).filter(|_| !policy.refresh) {
                return Ok(saved);
            }
            // An input may yet prove to be the same file, and is then left as it is.
            let is_input = matches!(&occupant, Occupant::Other { file, .. } if self.ledger.is_input(self.path_style(), file));
            let policy = if is_input { Policy { refresh: false, overwrite: false } } else { policy };
            let fetched =
                download.fetch(&occupant, policy, progress).await.map_err(|error| match error.code {
                    ErrorCode::OutputExists if is_input => is_an_input().within(&download.path),
                    _ => error,
                });
            if let Some(saved) = fetched? {
                return Ok(saved);
            }
        }
        fail!(Io, "other runs keep taking over its download")
    }
}

impl<H: Host> Download<'_, H> {
    /// Chooses the download's path, and returns what is there now.
    async fn choose_path(&mut self, wanted: &str, may_displace: bool) -> Result<Occupant> {
        let (folder, name) = paths::split(wanted);
        wanted.clone_into(&mut self.path);
        let first = self.occupant().await?;
        if !matches!(&first, Occupant::Intact(receipt) if receipt.source != self.source) {
            return Ok(first);
        }
        self.path = format!("{folder}{}/{name}", &self.source[..12]);
        match self.occupant().await? {
            Occupant::Nothing if may_displace => {
                wanted.clone_into(&mut self.path);
                Ok(first)
            }
            second => Ok(second),
        }
    }

    async fn occupant(&self) -> Result<Occupant> {
        let Some(file) = self.client.host.inspect(&self.path).await? else { return Ok(Occupant::Nothing) };
        if file.directory {
            fail!(OutputExists, "{} is a folder", self.path);
        }
        Ok(match self.read_record::<Receipt>("done").await {
            Some(receipt) if (receipt.size, &receipt.stamp) == (file.size, &file.stamp) => {
                Occupant::Intact(receipt)
            }
            receipt => Occupant::Other {
                file,
                was_ours: receipt.is_some_and(|receipt| receipt.source == self.source),
            },
        })
    }

    fn saved(&self, occupant: &Occupant) -> Option<Saved> {
        let Occupant::Intact(receipt) = occupant else { return None };
        (receipt.source == self.source)
            .then(|| Saved { path: self.path.clone(), encoding: receipt.encoding.clone() })
    }

    /// `None` if another run got in the way, so that the cache needs another look.
    async fn fetch(
        &self,
        occupant: &Occupant,
        policy: Policy,
        progress: OnProgress<'_>,
    ) -> Result<Option<Saved>> {
        let host = self.client.host;
        // The file that is there may prove to have the same bytes: one that Fetchez fetched, say, or a cache that was copied.
        let kept = match occupant {
            Occupant::Other { file, was_ours } if !(policy.overwrite || policy.refresh && *was_ours) => {
                Some(file)
            }
            _ => None,
        };
        let Some(part) = self.transfer(kept.map(|file| file.size), progress).await? else { return Ok(None) };
        let (path, encoding) = (part.path.clone(), part.version.encoding.clone());
        let Some(fetched) = part.finish(host).await? else { return Ok(None) };
        let file = match kept {
            Some(kept) if !is_same(host, kept, &fetched).await? => return Err(self.in_the_way()),
            Some(kept) => host.remove(&path).await.map(|()| kept)?,
            None => match host.rename(&path, &self.path, !matches!(occupant, Occupant::Nothing)).await {
                Err(error) if matches!(error.code, ErrorCode::NotFound | ErrorCode::OutputExists) => {
                    return host.remove(&path).await.map(|()| None);
                }
                renamed => renamed.map(|()| &fetched)?,
            },
        };
        let receipt =
            Receipt { source: self.source.clone(), size: file.size, stamp: file.stamp.clone(), encoding };
        self.write_record("done", &receipt).await?;
        host.remove(&self.record_path(part::RECORD)).await?;
        Ok(Some(Saved { path: self.path.clone(), encoding: receipt.encoding }))
    }

    fn in_the_way(&self) -> swathe_core::Error {
        let message = format!("{} exists, and is not the file at this URL", self.path);
        ErrorCode::OutputExists.error(message).with(Remedy::overwrite())
    }

    fn record_path(&self, kind: &str) -> String {
        record_path(&self.path, kind)
    }

    /// A record that is damaged, or that another run removes meanwhile, counts as absent.
    async fn read_record<T: DeserializeOwned>(&self, kind: &str) -> Option<T> {
        let bytes = self.client.host.read_whole(&self.record_path(kind), MAX_RECORD_BYTES).await;
        serde_json::from_slice(&bytes.ok()??).ok()
    }

    async fn write_record(&self, kind: &str, record: &impl Serialize) -> Result<()> {
        self.client
            .host
            .write_whole(&self.record_path(kind), &serde_json::to_vec(record).unwrap_or_default())
            .await
    }
}

/// A digest that identifies a URL's file. It covers the query, but not a signature, which is new each time.
fn source(url: &Url) -> String {
    const SIGNING: [&str; 19] = [
        "sig",
        "se",
        "st",
        "sp",
        "spr",
        "sr",
        "sv",
        "skoid",
        "sktid",
        "skt",
        "ske",
        "sks",
        "skv",
        "signature",
        "expires",
        "policy",
        "key-pair-id",
        "awsaccesskeyid",
        "googleaccessid",
    ];
    let key = |pair: &str| pair.split('=').next().unwrap_or("").to_lowercase();
    let mut pairs: Vec<_> = url.query().unwrap_or("").split('&').filter(|pair| !pair.is_empty()).collect();
    if pairs.iter().map(|pair| key(pair)).any(|key| key == "sig" || key.ends_with("signature")) {
        let signs =
            |key: &str| SIGNING.contains(&key) || key.starts_with("x-amz-") || key.starts_with("x-goog-");
        pairs.retain(|pair| !signs(&key(pair)));
    }
    fingerprint(format!("{}?{}", shown(url.as_str()), pairs.join("&")).as_bytes())
}

pub async fn is_same(host: &impl Host, one: &Entry, other: &Entry) -> Result<bool> {
    let mut is_same = one.size == other.size;
    let mut starts = (0..one.size).step_by(BLOCK_BYTES as usize);
    while is_same && let Some(start) = starts.next() {
        let range = start..one.size.min(start + BLOCK_BYTES);
        is_same = HostFile(host, one).read(range.clone()).await? == HostFile(host, other).read(range).await?;
    }
    Ok(is_same)
}
