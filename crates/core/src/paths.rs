//! Paths: their syntax, and where a [`Host`] says that they lead.

pub use crate::path_text::{
    PathStyle, contained, extension, is_absolute, join, split, stem, without_file_scheme,
};
use crate::{
    Entry, Host, Result,
    path_text::{has_drive, without_dots},
};

/// Resolves `path` against the working directory, if the host has one.
pub async fn absolute(host: &impl Host, path: &str) -> Result<String> {
    let here = if is_absolute(path) { None } else { host.inspect(".").await? };
    Ok(here.map_or_else(|| host.path_style().plain(path).into_owned(), |here| join(&here.location, path)))
}

/// The real location of a file that may not exist yet. Links are followed in the part of the path that exists.
pub async fn resolved(host: &impl Host, path: &str) -> Result<String> {
    let (mut at, mut missing) = (host.path_style().with_slashes(path), Vec::new());
    let mut found = loop {
        if let Some(entry) = host.inspect(if at.is_empty() { "." } else { &at }).await? {
            break entry.location;
        }
        let own = at.trim_end_matches('/');
        if own.is_empty() || has_drive(&at) && own.len() == 2 {
            break at;
        }
        let (folder, name) = own.split_at(own.rfind('/').map_or(0, |slash| slash + 1));
        missing.push(name.to_owned());
        at = folder.to_owned();
    };
    // With `..`, a folder that does not exist yet may lead back to one that does, which may be a link.
    let turns_back = missing.iter().any(|name| name == "..");
    for name in missing.iter().rev() {
        found = join(&found, name);
        if turns_back {
            found = without_dots(&host.path_style().with_slashes(&found));
            found = host.inspect(&found).await?.map_or(found, |entry| entry.location);
        }
    }
    Ok(found)
}

/// The absolute path of a file, without following the file itself if it is a link. A file in memory gives only its
/// name.
pub async fn unfollowed(host: &impl Host, file: &Entry) -> Result<String> {
    let (style, (folder, name)) = (host.path_style(), split(&file.name));
    if file.is_in_memory() {
        return Ok(contained(name).unwrap_or_else(|_| "source".to_owned()));
    }
    if !is_absolute(&file.location) {
        return Ok(file.name.clone());
    }
    let found = if file.name == file.location { None } else { host.inspect(&format!("{folder}.")).await? };
    // Prefer `location` when both name the same file, since it has the system's own spelling.
    let own = found.map(|folder| join(&folder.location, name));
    Ok(own.filter(|own| style.key(own) != style.key(&file.location)).unwrap_or_else(|| file.location.clone()))
}
