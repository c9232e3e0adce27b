//! Paths as text, since the core has no file system to ask.

use swathe_core::{Entry, Host, Result, fail};

const SEPARATORS: [char; 2] = ['/', '\\'];

pub fn is_absolute(path: &str) -> bool {
    path.starts_with(SEPARATORS) || path.get(1..2) == Some(":")
}

/// `path` as seen from `folder`, which may be empty.
pub fn join(folder: &str, path: &str) -> String {
    match path.strip_prefix("./").unwrap_or(path) {
        _ if folder.is_empty() || is_absolute(path) => path.to_owned(),
        "." | "" => folder.to_owned(),
        path => format!("{}/{path}", folder.trim_end_matches(SEPARATORS)),
    }
}

/// The folder, with its last separator, and the name.
pub fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind(SEPARATORS).map_or(0, |at| at + 1))
}

/// The name without its last extension.
pub fn stem(path: &str) -> &str {
    let name = split(path).1;
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// With each `.` and `..` worked out, as if no folder were a link.
pub fn without_dots(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split(SEPARATORS).filter(|&part| part != ".") {
        if part == ".." && parts.last().is_some_and(|&last| last != "..") {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    parts.join("/")
}

/// From the working directory, where there is one.
pub async fn absolute(host: &impl Host, path: &str) -> Result<String> {
    let here = if is_absolute(path) { None } else { host.inspect(".").await? };
    Ok(here.map_or_else(|| path.to_owned(), |here| join(&here.location, path)))
}

/// The absolute path of a file, which for a link is the link's own. One in memory has only its name.
pub async fn unfollowed(host: &impl Host, file: &Entry) -> Result<String> {
    if !is_absolute(&file.location) {
        return Ok(file.name.clone());
    }
    let (folder, name) = split(&file.name);
    let found = if file.name == file.location { None } else { host.inspect(&format!("{folder}.")).await? };
    Ok(match found {
        // The location is spelt as the system spells it.
        Some(folder) if without_dots(&join(&folder.location, name)) != without_dots(&file.location) => {
            join(&folder.location, name)
        }
        _ => file.location.clone(),
    })
}

/// A name that a server or an archive gave, as a path that cannot leave the folder that it is joined to.
pub fn contained(name: &str) -> Result<String> {
    let parts: Vec<_> = name.split(SEPARATORS).filter(|part| !matches!(*part, "" | ".")).collect();
    if parts.is_empty() || is_absolute(name) || parts.contains(&"..") || name.contains(char::is_control) {
        fail!(Denied, "the name `{name}` would lead out of its folder");
    }
    // Windows takes a colon for a drive or a stream.
    Ok(parts.join("/").replace(':', "_"))
}
