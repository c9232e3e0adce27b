//! Writing a run's logs, which replace those of an earlier run without needing `overwrite`.

use swathe_core::{Entry, Error, HookStage, Host, Output, Result, fail, paths};

use crate::context::Context;

/// How much of a file is searched for signs that it is a log. A large footprint may come before the
/// first entry's fields.
const HEAD_BYTES: u64 = 1 << 20;

/// The first line of a `transfer-log`.
pub const TRANSFER_TITLE: &str = "DOWNLOAD TRANSFER REPORT";

impl<H: Host> Context<'_, H> {
    pub async fn write_log(&self, name: &str, text: &str) -> Result<()> {
        let (host, target) = (self.host, self.target(name, true));
        let write = async {
            // Until the stream has ended, the old file may still turn out to be an input, so only a
            // log is replaced.
            let is_early = self.has_failed.get() || self.step.get().0 < HookStage::Stream;
            if is_early && let Some(old) = host.inspect(&target.name).await?.filter(|old| !old.directory) {
                if !is_log(host.inner(), &old).await? {
                    fail!(
                        InvalidArgument,
                        "it is no earlier log, and the run may yet read it; give the log another name"
                    );
                }
                if self.outputs.borrow().contains(&target.name) && self.has_failed.get() {
                    host.ledger.reopen(host, &target.name).await?;
                }
            }
            host.create_folder(paths::split(&target.name).0).await?;
            let mut file = target.create(host).await?;
            file.write(0, text.as_bytes()).await?;
            file.commit().await
        };
        write.await.map_err(|error: Error| error.in_file(&target.name))?;
        self.outputs.borrow_mut().push(target.name);
        Ok(())
    }
}

/// Whether a file is empty, or looks like the output of `audit`, `inventory` or `transfer-log`.
pub async fn is_log(host: &impl Host, file: &Entry) -> Result<bool> {
    let head = host.read(file, 0..file.size.min(HEAD_BYTES)).await?;
    let head = String::from_utf8_lossy(&head);
    Ok(matches!(head.trim(), "" | "[]")
        || ["[OK] ", "[FAIL] ", TRANSFER_TITLE].iter().any(|verdict| head.starts_with(verdict))
        || ["dst_fn", "\"features\": []"].iter().any(|mark| head.contains(mark)))
}
