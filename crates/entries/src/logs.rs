//! Records of a run, which take the place of the last run's without being told to.

use swathe_core::{Entry, Error, HookStage, Host, Output, Result, fail, paths};

use crate::context::Context;

/// An entry's footprint may come ahead of its fields.
const HEAD_BYTES: u64 = 1 << 20;

impl<H: Host> Context<'_, H> {
    pub async fn write_log(&self, name: &str, text: &str) -> Result<()> {
        let (host, target) = (self.host, self.target(name, true));
        let write = async {
            // Until the stream has ended, a list or a dataset may yet lead to any file.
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

/// Whether a file is empty, or is as `audit` or `inventory` writes one.
pub async fn is_log(host: &impl Host, file: &Entry) -> Result<bool> {
    let head = host.read(file, 0..file.size.min(HEAD_BYTES)).await?;
    let head = String::from_utf8_lossy(&head);
    Ok(matches!(head.trim(), "" | "[]")
        || ["[OK] ", "[FAIL] "].iter().any(|verdict| head.starts_with(verdict))
        || ["dst_fn", "\"features\": []"].iter().any(|mark| head.contains(mark)))
}
