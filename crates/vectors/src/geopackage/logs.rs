//! The logs that SQLite keeps beside a database. While one is in use, the database alone does not hold its contents.

use swathe_core::{ErrorCode, File, Result, fail};

/// A write-ahead log with no changes has only its header.
const WAL_HEADER_BYTES: u64 = 32;
/// A rollback journal begins so from before the database is first changed until the change is committed.
const JOURNAL_SIGNATURE: [u8; 8] = [0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7];

/// Fails if the file lacks committed changes, or holds part of an uncommitted one.
pub async fn check(file: &dyn File, is_in_wal_mode: bool) -> Result<()> {
    if is_in_wal_mode && has_wal(file).await? {
        fail!(
            Unsupported,
            "its latest changes may be in the -wal file beside it; close the program that has it open, or copy it \
             with `ogr2ogr out.gpkg IN`"
        );
    }
    if head_on_disk(file, "-journal").await?.is_some_and(|head| head.starts_with(&JOURNAL_SIGNATURE)) {
        fail!(
            Unsupported,
            "a change to it is unfinished, as the -journal file beside it shows; let the program that is writing it \
             end, or else undo the change with `ogrinfo -update IN`"
        );
    }
    Ok(())
}

async fn has_wal(file: &dyn File) -> Result<bool> {
    let found = match head_on_disk(file, "-wal").await? {
        None => file.read_beside(&format!("{}-wal", file.name()), WAL_HEADER_BYTES).await,
        head => Ok(head),
    };
    match found {
        Err(error) if error.code == ErrorCode::TooLarge => Ok(true),
        found => Ok(found?.is_some_and(|bytes| bytes.len() as u64 > WAL_HEADER_BYTES)),
    }
}

/// The start of a log on the user's own disk. SQLite keeps it beside the database itself, and not beside a link.
async fn head_on_disk(file: &dyn File, suffix: &str) -> Result<Option<Vec<u8>>> {
    let Some(entry) = file.entry().filter(|entry| entry.is_own()) else { return Ok(None) };
    let path = format!("{}{suffix}", entry.location);
    let Some(log) = file.open_other(&path).await? else { return Ok(None) };
    let head = log.read(0..log.size().min(WAL_HEADER_BYTES + 1)).await?;
    Ok(Some(head))
}
