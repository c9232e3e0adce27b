//! A checksummed container for Swathe's own files, such as stack states and the results of tasks. A
//! file has a 12-byte signature and a little-endian `u32` version, then frames. Each frame is a
//! `u32` length, a `u32` CRC-32 and a payload: a value in postcard's encoding, or tiles of a grid's
//! sums. An empty frame ends the file.

use serde::{Serialize, de::DeserializeOwned};
use swathe_core::{ErrorCode, File, Output, Result, fail};
use swathe_job::target::Appender;
use zlib_rs::crc32::crc32;

const START_BYTES: u64 = 16;
/// The largest frame. It is enough for a list of about a million sources.
const MAX_FRAME_BYTES: u32 = 256 << 20;

pub struct FrameWriter<O>(Appender<O>);

pub struct FrameReader<'a> {
    file: &'a dyn File,
    offset: u64,
    /// The file's description and the remedy, for the error about damage.
    wording: [&'static str; 2],
}

impl<O: Output> FrameWriter<O> {
    pub async fn new(file: O, signature: &[u8; 12], version: u32) -> Result<Self> {
        let mut file = Appender::new(file);
        file.append(&[&signature[..], &version.to_le_bytes()].concat()).await?;
        Ok(Self(file))
    }

    pub async fn frame(&mut self, bytes: &[u8]) -> Result<()> {
        if bytes.len() > MAX_FRAME_BYTES as usize {
            fail!(TooLarge, "a record of {} bytes cannot be stored", bytes.len());
        }
        let length = (bytes.len() as u32).to_le_bytes();
        self.0.append(&[&length[..], &crc32(crc32(0, &length), bytes).to_le_bytes(), bytes].concat()).await
    }

    pub async fn value(&mut self, value: &impl Serialize) -> Result<()> {
        self.frame(&encoded(value)?).await
    }

    /// Writes the closing frame, and returns the file for the caller to commit.
    pub async fn finish(mut self) -> Result<O> {
        self.frame(&[]).await.map(|()| self.0.file)
    }
}

impl<'a> FrameReader<'a> {
    /// Starts at the first frame. The caller must check the signature and the version.
    pub fn new(file: &'a dyn File, name: &'static str, remedy: &'static str) -> Self {
        Self { file, offset: START_BYTES, wording: [name, remedy] }
    }

    pub async fn frame(&mut self) -> Result<Vec<u8>> {
        let start = self.offset + 8;
        let words = self.file.read(self.offset..start).await?;
        let [length, checksum] = [0, 1].map(|word| u32::from_le_bytes(words.as_chunks().0[word]));
        if length <= MAX_FRAME_BYTES {
            self.offset = start + u64::from(length);
            let bytes = self.file.read(start..self.offset).await?;
            if checksum == crc32(crc32(0, &words[..4]), &bytes) {
                return Ok(bytes);
            }
        }
        let [name, remedy] = self.wording;
        fail!(Damaged, "{name} is damaged after byte {start}; {remedy}")
    }

    pub async fn value<T: DeserializeOwned>(&mut self) -> Result<T> {
        let value = postcard::from_bytes(&self.frame().await?);
        value.map_err(|cause| ErrorCode::Damaged.error(format!("a record cannot be read: {cause}")))
    }
}

pub fn encoded(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(|cause| ErrorCode::Internal.error(cause.to_string()))
}
