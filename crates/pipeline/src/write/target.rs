//! A file to be written: the checks before any work, and appending to it.

use serde::{Deserialize, Serialize};
use swathe_core::{Error, ErrorCode, Host, Output, Remedy, Result, fail, is_url};

use crate::{options::RunOptions, paths, planner::Plan, source::Source};

#[derive(Clone, Serialize, Deserialize)]
pub struct Target {
    pub name: String,
    pub overwrite: bool,
}

/// A file that is written from its start to its end.
pub struct Appender<O> {
    pub file: O,
    pub length: u64,
}

impl Target {
    /// Within the run's output folder, unless it is absolute.
    pub fn placed(&self, options: &RunOptions) -> Self {
        let folder = options.outdir.as_deref().filter(|_| !self.name.is_empty()).unwrap_or("");
        Self { name: paths::join(folder, &self.name), overwrite: self.overwrite || options.overwrite }
    }

    pub fn is_an_input() -> Error {
        ErrorCode::InvalidArgument.error("the output is also an input")
    }

    /// As [`create`](Self::create), and it may not be one of the inputs that the plan has skipped either.
    pub async fn create_for<H: Host>(&self, host: &H, plan: &Plan<'_>) -> Result<H::Output> {
        let location = async |path: &str| Some(host.inspect(path).await.ok()??.location);
        if !plan.notes.skipped.is_empty()
            && let Some(own) = location(&self.name).await
        {
            for skipped in plan.notes.skipped.iter().filter(|skipped| !is_url(&skipped.file)) {
                if location(&skipped.file).await.as_ref() == Some(&own) {
                    return Err(Self::is_an_input().in_file(&self.name));
                }
            }
        }
        self.create(host, plan.sources).await
    }

    /// Starts the file, or fails now for any reason that it could not be put in place later.
    pub async fn create<H: Host>(&self, host: &H, sources: &[Source]) -> Result<H::Output> {
        let create = async || match host.inspect(&self.name).await? {
            Some(entry) if entry.directory => {
                fail!(InvalidArgument, "the output is a directory; give a file name")
            }
            Some(entry) if sources.iter().any(|source| source.entry.location == entry.location) => {
                Err(Self::is_an_input())
            }
            Some(_) if !self.overwrite => {
                fail!(OutputExists, [Remedy::overwrite()], "it already exists")
            }
            _ => host.create(&self.name, self.overwrite).await,
        };
        create().await.map_err(|error| error.in_file(&self.name))
    }
}

/// Waits until a file's contents are on the disk. One that is read-only cannot be opened for that, and is let be.
pub async fn make_durable(host: &impl Host, path: &str) -> Result<()> {
    match host.open_in_place(path).await {
        Ok(file) => file.commit().await,
        Err(_) => Ok(()),
    }
}

impl<O: Output> Appender<O> {
    pub fn new(file: O) -> Self {
        Self { file, length: 0 }
    }

    pub async fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write(self.length, bytes).await?;
        self.length += bytes.len() as u64;
        Ok(())
    }
}
