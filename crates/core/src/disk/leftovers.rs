//! Names for unfinished files, and removing the ones that killed runs left behind.
//!
//! A name is `.swathe-SCOPE-PID-RANDOM.part` on Linux, and `.swathe-RANDOM.part` elsewhere.

use std::{
    collections::HashSet,
    sync::{LazyLock, Mutex, OnceLock},
};

use crate::{Entry, Host, paths};

const PREFIX: &str = ".swathe-";
const SUFFIX: &str = ".part";
/// The age at which a file is removed even though its writer cannot be looked up, as on another machine.
const ABANDONED_AFTER_SECONDS: u64 = 7 * 24 * 60 * 60;
/// The lines that are needed from a file in `/proc` lie within this many bytes.
const PROC_FILE_BYTES: u64 = 1024;

static THIS_PROCESS: OnceLock<Option<Process>> = OnceLock::new();
static SWEPT_FOLDERS: LazyLock<Mutex<HashSet<String>>> = LazyLock::new(Mutex::default);

struct Process {
    /// Identifies a boot, a container and a user. Processes with the same scope can see each other in `/proc`.
    scope: String,
    id: String,
}

/// A new name for an unfinished file, which tells what process is writing it.
pub async fn unfinished_name(host: &impl Host) -> String {
    let writer = this_process(host).await.map(|Process { scope, id }| format!("{scope}-{id}-"));
    format!("{PREFIX}{}{:08x}{:08x}{SUFFIX}", writer.unwrap_or_default(), host.random(), host.random())
}

/// Removes a folder's abandoned files, unless this process has done so already. A failure to tidy up is ignored.
pub async fn sweep_once(host: &impl Host, folder: &Entry) {
    if !SWEPT_FOLDERS.lock().is_ok_and(|mut swept| swept.insert(folder.location.clone())) {
        return;
    }
    for name in host.list(folder).await.unwrap_or_default() {
        let Some((label, _)) = name.strip_prefix(PREFIX).and_then(|rest| rest.split_once(SUFFIX)) else {
            continue;
        };
        let path = paths::join(&folder.location, &name);
        if is_abandoned(host, &path, label).await {
            drop(host.remove(&path).await);
        }
    }
}

/// `label` is the part of the file's name between the prefix and the suffix.
async fn is_abandoned(host: &impl Host, path: &str, label: &str) -> bool {
    let mut parts = label.split('-');
    if let (Some(scope), Some(id), Some(this)) = (parts.next(), parts.next(), this_process(host).await)
        && scope == this.scope
    {
        return matches!(host.inspect(&format!("/proc/{id}")).await, Ok(None));
    }
    let modified = host.inspect(path).await.ok().flatten().and_then(|file| file.stamp.modified);
    modified
        .is_some_and(|[seconds, _]| host.now().as_secs().saturating_sub(seconds) > ABANDONED_AFTER_SECONDS)
}

async fn this_process(host: &impl Host) -> Option<&'static Process> {
    match THIS_PROCESS.get() {
        Some(known) => known.as_ref(),
        None => {
            let found = identify_process(host).await;
            THIS_PROCESS.get_or_init(|| found).as_ref()
        }
    }
}

/// `None` where there is no Linux `/proc`.
async fn identify_process(host: &impl Host) -> Option<Process> {
    let own_folder = host.inspect("/proc/self").await.ok()??;
    let boot = proc_text(host, "/proc/sys/kernel/random/boot_id").await?;
    let status = proc_text(host, "/proc/self/status").await?;
    // Each container mounts its own `/proc`, which is then another device.
    let device = own_folder.inode.as_deref()?.split(':').next()?;
    let effective_user = status.split_once("\nUid:\t")?.1.split('\t').nth(1)?;
    Some(Process {
        scope: format!("{}.{device}.{effective_user}", boot.get(..8)?),
        id: paths::split(&own_folder.location).1.to_owned(),
    })
}

/// Files in `/proc` give their size as 0, so they cannot be read whole by it.
async fn proc_text(host: &impl Host, path: &str) -> Option<String> {
    let file = host.inspect(path).await.ok()??;
    Some(String::from_utf8_lossy(&host.read(&file, 0..PROC_FILE_BYTES).await.ok()?).into_owned())
}
