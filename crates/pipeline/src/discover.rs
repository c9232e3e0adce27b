//! From a path, a directory or a glob to a sorted list of files.

use std::collections::HashSet;

use futures::{StreamExt, stream};
use glob::{MatchOptions, Pattern};
use swathe_core::{Entry, ErrorCode, Host, Limits, Result, Task, fail, ordered};

use crate::options::Spelling;

/// For look-ups, which wait on storage and hold next to no memory.
pub const LOOKUPS: Limits = Limits { tasks: 16, bytes: u64::MAX };

const GLOB: MatchOptions = MatchOptions {
    case_sensitive: false,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// Lower-case endings, each with its dot.
pub fn extensions(given: Option<&Spelling>) -> Vec<String> {
    let items = given.map_or_else(|| vec!["las".to_owned(), "laz".to_owned()], Spelling::items);
    items.iter().map(|item| format!(".{}", item.trim_start_matches(['*', '.']).to_lowercase())).collect()
}

/// The files that `path` stands for. One that was found but cannot be opened is an error in the list.
pub async fn discover(host: &impl Host, path: &str, extensions: &[String]) -> Result<Vec<Result<Entry>>> {
    if path.contains("://") {
        fail!(Unsupported, "URLs cannot be read; download the file and give its path");
    }
    let (root, pattern) = match host.inspect(path).await? {
        Some(file) if !file.directory => return Ok(vec![Ok(file)]),
        Some(_) if path.ends_with('/') => (path.to_owned(), None),
        Some(_) => (format!("{path}/"), None),
        None => {
            let Some(wildcard) = path.find(['*', '?', '[']) else {
                fail!(NotFound, "no such file or directory")
            };
            let (root, pattern) = path.split_at(path[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
            let pattern = Pattern::new(pattern.trim_end_matches('/')).map_err(|cause| {
                ErrorCode::NotFound.error(format!("no such file, and not a glob: {}", cause.msg))
            })?;
            (root.to_owned(), Some(pattern))
        }
    };
    let files = search(host, &root, pattern.as_ref(), extensions).await?;
    if files.is_empty() {
        fail!(NotFound, "no {} files found", extensions.join(" or "));
    }
    Ok(files)
}

/// Searches below `root`, which is empty or ends in a slash. A directory that matches is taken whole.
async fn search(
    host: &impl Host,
    root: &str,
    pattern: Option<&Pattern>,
    extensions: &[String],
) -> Result<Vec<Result<Entry>>> {
    let Some(top) = host.inspect(if root.is_empty() { "." } else { root }).await? else {
        return Ok(Vec::new());
    };
    let depth = |path: &str| if path.contains("**") { usize::MAX } else { path.matches('/').count() };
    let mut seen = HashSet::from([top.location.clone()]);
    let mut pending = vec![(top, String::new(), pattern)];
    let mut found = Vec::new();
    while let Some((directory, prefix, pattern)) = pending.pop() {
        let mut names = host.list(&directory).await?;
        // Hidden names are other programs' leavings, such as the `._tile.laz` of macOS.
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        let lookups = names.iter().map(|name| format!("{prefix}{name}")).map(|relative| Task {
            bytes: 0,
            future: async { (host.inspect(&format!("{root}{relative}")).await, relative) },
        });
        let mut lookups = ordered(stream::iter(lookups), LOOKUPS);
        while let Some((entry, relative)) = lookups.next().await {
            let unmatched = pattern.filter(|pattern| !pattern.matches_with(&relative, GLOB));
            let is_wanted = extensions.iter().any(|ending| relative.to_lowercase().ends_with(ending));
            match entry {
                Ok(Some(entry)) if entry.directory => {
                    let may_match = unmatched
                        .is_none_or(|pattern| relative.matches('/').count() < depth(pattern.as_str()));
                    if may_match && seen.insert(entry.location.clone()) {
                        pending.push((entry, relative + "/", unmatched));
                    }
                }
                entry if is_wanted && unmatched.is_none() => {
                    let broken = ErrorCode::NotFound
                        .error("it is a broken link")
                        .in_file(&format!("{root}{relative}"));
                    found.push((relative, entry.and_then(|entry| entry.ok_or(broken))));
                }
                _ => {}
            }
        }
    }
    found.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(found.into_iter().map(|(_, entry)| entry).collect())
}
