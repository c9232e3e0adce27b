//! Copying files, and what a file that a hook makes takes over from its source or from the file that it replaces.

use swathe_core::{Entry, File, Host, HostFile, Output, Result, paths};
use swathe_formats::auxiliary::OVERRIDING;
use swathe_job::target::{Appender, Target};
use swathe_remote::{is_same, receipt_path};
use swathe_sources::{input::is_list_name, reach::is_vrt_name};

use crate::context::Context;

const COPY_BYTES: u64 = 4 << 20;

impl<H: Host> Context<'_, H> {
    /// Copies a local file, creating the target's folder if needed. Returns false if the run has
    /// already made the same copy, as happens when several boxes of a region share a source.
    pub async fn copy(&self, from: &Entry, to: &Target) -> Result<bool> {
        let old = self.host.inspect(&to.name).await?;
        if let Some(old) = &old
            && self.host.ledger.is_written(self.host.path_style(), old)
            && is_same(self.host.inner(), old, from).await?
        {
            return Ok(false);
        }
        self.host.create_folder(paths::split(&to.name).0).await?;
        let (source, mut copy) = (HostFile(self.host, from), Appender::new(to.create(self.host).await?));
        while copy.length < from.size {
            copy.append(&source.read(copy.length..from.size.min(copy.length + COPY_BYTES)).await?).await?;
        }
        copy.file.commit().await?;
        if !from.is_given && !from.is_in_memory() {
            self.mark_if_foreign(&to.name, &from.location, from.is_foreign).await?;
        }
        if old.is_some() {
            self.remove_overriding(&to.name, Some(&from.location)).await?;
        }
        Ok(true)
    }

    /// Removes the files that described the one which `path` has replaced, and that would outrank its own tags. If it
    /// is a copy, those stay that its `original` has too.
    pub async fn remove_overriding(&self, path: &str, original: Option<&str>) -> Result<()> {
        for ending in OVERRIDING {
            if let Some(original) = original
                && let Some(old) = self.host.inspect(&format!("{path}.{ending}")).await?
                && let Some(theirs) = self.host.inspect(&format!("{original}.{ending}")).await?
                && is_same(self.host.inner(), &old, &theirs).await?
            {
                continue;
            }
            self.remove_stale(&format!("{path}.{ending}")).await?;
        }
        Ok(())
    }

    /// Removes the file at `path`, unless this run has read or written it.
    pub async fn remove_stale(&self, path: &str) -> Result<()> {
        let (ledger, style) = (&self.host.ledger, self.host.path_style());
        match self.host.inspect(path).await? {
            Some(old)
                if !old.directory && !ledger.is_written(style, &old) && !ledger.is_input(style, &old) =>
            {
                self.host.remove(path).await
            }
            _ => Ok(()),
        }
    }

    /// Keeps a list or a VRT that was `made` from a download from passing for the user's own, in this run or a later
    /// one. `is_foreign` says whether this run knows that the file at `source` came from one.
    pub async fn mark_if_foreign(&self, made: &str, source: &str, is_foreign: bool) -> Result<()> {
        let names_files = |path: &str| is_vrt_name(path) || is_list_name(path);
        if !names_files(made) {
            if is_foreign {
                self.host.note_foreign(made);
            }
            return Ok(());
        }
        // The fence would refuse a receipt's hidden name.
        let host = self.host.inner();
        let has_receipt =
            async |path: &str| host.inspect(&receipt_path(path)).await.map(|found| found.is_some());
        // A recipe from a URL may have written any file of another name in an earlier run.
        let is_foreign = is_foreign || self.host.is_fenced() && !names_files(source);
        if (is_foreign || has_receipt(source).await?) && !has_receipt(made).await? {
            host.write_whole(&receipt_path(made), &[]).await?;
        }
        Ok(())
    }
}
