//! Names for unfinished files, and removing those that killed runs left. `node/src/leftovers.ts` agrees with it.

use std::{
    collections::BTreeSet,
    fs::{self, DirEntry},
    path::{Path, PathBuf},
    sync::{LazyLock, Mutex},
    time::Duration,
};

const PREFIX: &str = ".swathe-";
pub const SUFFIX: &str = ".part";
/// For a file whose writer cannot be looked up, because it may be on another machine.
const ABANDONED_AFTER: Duration = Duration::from_secs(7 * 24 * 60 * 60);

struct Process {
    /// Processes that share it can see each other in `/proc`: it stands for a boot, a container and a user.
    circle: String,
    id: String,
}

static THIS: LazyLock<Option<Process>> = LazyLock::new(this_process);
static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

#[cfg(target_os = "linux")]
fn this_process() -> Option<Process> {
    use std::os::unix::fs::MetadataExt;

    let (boot, own) =
        (fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?, fs::metadata("/proc/self").ok()?);
    let circle = format!("{}.{}.{}", boot.get(..8)?, own.dev(), own.uid());
    Some(Process { circle, id: fs::read_link("/proc/self").ok()?.to_str()?.to_owned() })
}

#[cfg(not(target_os = "linux"))]
fn this_process() -> Option<Process> {
    None
}

/// How the names of this process's unfinished files start.
pub fn prefix() -> String {
    THIS.as_ref().map_or(PREFIX.to_owned(), |Process { circle, id }| format!("{PREFIX}{circle}-{id}-"))
}

/// It looks at each folder once. Failing to tidy up is no reason to fail a run.
pub fn sweep(folder: &Path) {
    let Ok(folder) = std::path::absolute(folder.join(".")) else { return };
    if SWEPT.lock().is_ok_and(|mut swept| swept.insert(folder.clone())) {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.filter(is_abandoned).for_each(|entry| drop(fs::remove_file(entry.path())));
    }
}

fn is_abandoned(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    let middle = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.split_once(SUFFIX));
    let Some((middle, _)) = middle else { return false };
    match (&middle.split('-').collect::<Vec<_>>()[..], &*THIS) {
        ([circle, id, _], Some(this)) if *circle == this.circle => !Path::new("/proc").join(id).exists(),
        _ => {
            let modified = entry.metadata().and_then(|metadata| metadata.modified());
            modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER))
        }
    }
}
