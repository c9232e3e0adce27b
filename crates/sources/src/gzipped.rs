//! Unpacks gzipped binary formats before their reader sees them. Text is left packed, since it is read in order.

use swathe_core::{Entry, File, Host, HostFile, Result, deferred};
use swathe_formats::inflate::{Compression, GZIP_SIGNATURE, Inflater};

use crate::{
    readers::{BuiltInFormat, Registration, Storage},
    registry::{Choice, Readers},
};

/// Enough for a gzip header that names its file, and for the start of what follows.
const HEAD_BYTES: u64 = 4 << 10;

/// The file to give the reader for `entry`: itself, or its unpacked contents. `named` is the reader that the user
/// chose.
pub async fn contents(
    host: &impl Host,
    entry: &Entry,
    named: Option<&Choice>,
    readers: &Readers,
) -> Result<Entry> {
    let name = HostFile(host, entry).name().to_lowercase();
    let claimant = || named.or_else(|| readers.by_extension(&name));
    if !name.ends_with(".gz") || claimant().is_some_and(Choice::is_custom) {
        return Ok(entry.clone());
    }
    deferred(|| unpacked_if_binary(host, entry, claimant())).await
}

async fn unpacked_if_binary(host: &impl Host, entry: &Entry, claimant: Option<&Choice>) -> Result<Entry> {
    let file = HostFile(host, entry);
    let packed = file.read(0..file.size().min(HEAD_BYTES)).await?;
    if !packed.starts_with(GZIP_SIGNATURE) {
        return Ok(entry.clone());
    }
    let (mut inflater, mut head) = (Inflater::new(Compression::Gzip), Vec::new());
    inflater.feed(packed);
    // Damage is ignored here, since the reader will report it.
    drop(inflater.inflate(&mut head, HEAD_BYTES as usize));
    let is_binary = |format: &Registration| format.properties.storage != Storage::Text;
    let is_claimed = matches!(claimant, Some(Choice::BuiltIn(format)) if is_binary(format));
    if is_claimed || is_binary(BuiltInFormat::of(&head).await?) {
        host.gunzipped(entry).await
    } else {
        Ok(entry.clone())
    }
}
