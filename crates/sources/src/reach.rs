//! Limits what a file may refer to. Only a file on the user's own disk may name any path or URL.

use swathe_core::{Entry, Result, fail, is_in_memory, is_url, paths};
use swathe_job::secrets::shown;

/// The path or URL that `reference` stands for in the file `from`.
pub fn referred(from: &Entry, reference: &str) -> Result<String> {
    let is_absolute =
        paths::is_absolute(reference) || is_in_memory(reference) || reference.starts_with("file:");
    // A browser can fetch `blob:` and `data:` addresses too.
    let is_address = is_url(reference) || reference.starts_with("blob:") || reference.starts_with("data:");
    if (from.is_given || from.is_in_memory()) && (is_absolute || is_address) {
        fail!(
            Denied,
            "a File, a Blob or bytes may refer only to the `files` given with it, and not to {}; if you trust it, save it and give its path",
            shown(reference)
        );
    }
    if is_absolute && is_url(&from.location) {
        fail!(Denied, "a remote list may not name a file on this machine");
    }
    if from.is_foreign {
        fail!(
            Denied,
            "a list or a VRT that came in a download, or under another format's name, may name no other file; give its \
             own URL as the input or, if you trust it, copy it to a new name that ends in .datalist or .vrt"
        );
    }
    Ok(if is_absolute || is_url(reference) { reference.to_owned() } else { from.beside(reference) })
}

pub fn is_vrt_name(path: &str) -> bool {
    let path = path.to_lowercase();
    path.ends_with(".vrt") || path.ends_with(".vrt.gz")
}
