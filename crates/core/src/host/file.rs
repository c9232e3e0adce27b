//! A [`File`] whose bytes come from a [`Host`].

use std::ops::Range;

use futures::future::LocalBoxFuture;

use super::Host;
use crate::{
    Entry, ErrorCode, File, Result, fail,
    file::{check_within, length},
    path_text,
};

/// A file that is read through a [`Host`].
pub struct HostFile<'a, H>(pub &'a H, pub &'a Entry);

impl<H: Host> HostFile<'_, H> {
    /// Reads the whole file, or fails if it is longer than `limit`.
    pub async fn whole(&self, limit: u64) -> Result<Vec<u8>> {
        if self.size() > limit {
            let message = format!("it has {} bytes, and the limit for such a file is {limit}", self.size());
            return Err(ErrorCode::TooLarge.error(message).in_file(&self.1.name));
        }
        self.read(0..self.size()).await
    }
}

impl<H: Host> File for HostFile<'_, H> {
    fn name(&self) -> &str {
        path_text::split(&self.1.name).1
    }

    fn location(&self) -> &str {
        &self.1.location
    }

    fn size(&self) -> u64 {
        self.1.size
    }

    fn read(&self, range: Range<u64>) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        Box::pin(async move {
            check_within(&range, self.size())?;
            let bytes =
                if range.is_empty() { Vec::new() } else { self.0.read(self.1, range.clone()).await? };
            if bytes.len() as u64 != length(&range) {
                fail!(Io, "the file became shorter while it was being read");
            }
            Ok(bytes)
        })
    }

    fn read_beside<'a>(&'a self, name: &'a str, limit: u64) -> LocalBoxFuture<'a, Result<Option<Vec<u8>>>> {
        Box::pin(async move {
            match self.read_member(name, limit).await {
                // A bucket that forbids listing answers "denied" for a key that does not exist.
                Err(error) if error.code == ErrorCode::Denied => Ok(None),
                found => found,
            }
        })
    }

    fn read_member<'a>(&'a self, name: &'a str, limit: u64) -> LocalBoxFuture<'a, Result<Option<Vec<u8>>>> {
        Box::pin(async move { self.0.read_whole(&self.1.beside(name), limit).await })
    }

    fn entry(&self) -> Option<&Entry> {
        Some(self.1)
    }

    fn open_other<'a>(&'a self, path: &'a str) -> LocalBoxFuture<'a, Result<Option<Box<dyn File + 'a>>>> {
        Box::pin(async move {
            if self.1.is_own() {
                self.0.note_own_url(path);
            }
            let found = self.0.inspect(path).await?.filter(|entry| !entry.directory);
            Ok(found.map(|entry| Box::new(OtherFile(self.0, entry)) as _))
        })
    }
}

/// A file that another one names.
struct OtherFile<'a, H>(&'a H, Entry);

impl<H: Host> File for OtherFile<'_, H> {
    fn name(&self) -> &str {
        path_text::split(&self.1.name).1
    }

    fn location(&self) -> &str {
        &self.1.location
    }

    fn size(&self) -> u64 {
        self.1.size
    }

    fn read(&self, range: Range<u64>) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        Box::pin(async move { HostFile(self.0, &self.1).read(range).await })
    }

    fn read_beside<'a>(&'a self, name: &'a str, limit: u64) -> LocalBoxFuture<'a, Result<Option<Vec<u8>>>> {
        Box::pin(async move { HostFile(self.0, &self.1).read_beside(name, limit).await })
    }

    fn entry(&self) -> Option<&Entry> {
        Some(&self.1)
    }
}
