//! Detects whether an input has changed since a plan was made.

use serde_json::json;
use swathe_core::{Entry, Error, ErrorCode, Host, Remedy, Result, is_url, paths};
use swathe_job::fingerprint::fingerprint;

use crate::source::ends_of;

/// A digest of a file's size, time or ETag, and first and last bytes, as a sidecar checks them.
pub async fn identity(host: &impl Host, entry: &Entry) -> Result<String> {
    if !entry.stamp.is_known() {
        let message = "it has no time or ETag, so a change between tasks would not show";
        let remedy = Remedy::option("download", "save it first");
        return Err(ErrorCode::InvalidArgument.error(message).with(remedy).in_file(&entry.name));
    }
    // Prefer the ETag, since mirrors may share a tag but not a time.
    let stamp = entry.stamp.etag.as_ref().map_or(json!(entry.stamp.modified), |tag| json!(tag));
    let ends = ends_of(host, entry).await.map_err(|error| error.in_file(&entry.name))?;
    Ok(fingerprint(&[json!([entry.size, stamp]).to_string().as_bytes(), &ends].concat()))
}

/// The error for an input that has changed since planning.
pub fn changed(name: &str) -> Error {
    ErrorCode::Io.error("it has changed since the plan was made; plan again").in_file(name)
}

/// A path that means the same from any working directory.
pub async fn anchored(host: &impl Host, path: &str) -> Result<String> {
    if is_url(path) { Ok(path.to_owned()) } else { paths::absolute(host, path).await }
}
