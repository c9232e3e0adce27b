//! Paths as text, since the core has no file system.
//!
//! The free functions accept both `/` and `\` as separators, and keep whichever they are given. Anything that depends
//! on the operating system is a method of [`PathStyle`].

use std::borrow::Cow;

use crate::{Result, fail};

const SEPARATORS: [char; 2] = ['/', '\\'];
/// Windows takes a path with this prefix literally, so `/` is not a separator in it.
const VERBATIM: &str = r"\\?\";

/// How a host spells its paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathStyle {
    /// Only `/` separates names.
    Posix,
    /// Both `/` and `\` separate names, and letter case is ignored.
    Windows,
}

impl PathStyle {
    /// The path without the `\\?\` that Windows puts before a drive or a share, so that `/name` can be appended.
    pub fn plain(self, path: &str) -> Cow<'_, str> {
        match path.strip_prefix(VERBATIM).filter(|_| self == Self::Windows) {
            None => path.into(),
            Some(rest) if has_drive(rest) => rest.into(),
            Some(rest) if let Some(share) = rest.strip_prefix(r"UNC\") => format!(r"\\{share}").into(),
            // A volume with no drive letter can only be named with the prefix.
            Some(_) => path.replace('/', r"\").into(),
        }
    }

    /// The same path, with `/` as its only separator.
    pub fn with_slashes(self, path: &str) -> String {
        match (self, self.plain(path)) {
            (Self::Windows, plain) if !plain.starts_with(VERBATIM) => plain.replace('\\', "/"),
            (_, plain) => plain.into_owned(),
        }
    }

    /// A normalised form for comparing paths. Links are not followed.
    pub fn key(self, path: &str) -> String {
        match self {
            Self::Posix => without_dots(path),
            Self::Windows => {
                let path = without_dots(&self.plain(path).replace('\\', "/").to_lowercase());
                // Windows drops trailing dots and spaces from a name.
                path.split('/').map(|name| name.trim_end_matches(['.', ' '])).collect::<Vec<_>>().join("/")
            }
        }
    }

    /// The [`key`](Self::key) of `path` relative to `folder`, if the path is that folder or lies below it.
    pub fn below(self, folder: &str, path: &str) -> Option<String> {
        let path = self.key(path);
        let rest = path.strip_prefix(self.key(folder).trim_end_matches('/'))?;
        (rest.is_empty() || rest.starts_with('/')).then(|| rest.trim_start_matches('/').to_owned())
    }
}

pub(crate) fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// Whether the path starts at a root, a drive or a share.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with(SEPARATORS) || has_drive(path)
}

/// The path in a `file://` URL, without the slash before a drive letter. Any other text is returned unchanged.
pub fn without_file_scheme(text: &str) -> &str {
    let Some(path) = text.strip_prefix("file://") else { return text };
    path.strip_prefix('/').filter(|rest| has_drive(rest)).unwrap_or(path)
}

/// Resolves `path` against `folder`, which may be empty.
pub fn join(folder: &str, path: &str) -> String {
    match path.strip_prefix("./").map_or(path, |rest| rest.trim_start_matches('/')) {
        _ if folder.is_empty() || is_absolute(path) => path.to_owned(),
        "." | "" => folder.to_owned(),
        path if folder.ends_with(SEPARATORS) => format!("{folder}{path}"),
        path => format!("{folder}/{path}"),
    }
}

/// Splits a path into its folder, with the trailing separator, and its name.
pub fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind(SEPARATORS).map_or(0, |at| at + 1))
}

/// The name without its last extension.
pub fn stem(path: &str) -> &str {
    let name = split(path).1;
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The last extension, in lower case and without its dot. Empty if there is none.
pub fn extension(path: &str) -> String {
    split(path)
        .1
        .trim_start_matches('.')
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension)
        .to_lowercase()
}

/// Resolves `.` and `..` in a path whose only separator is `/`.
pub(crate) fn without_dots(path: &str) -> String {
    let rest = path.trim_start_matches('/');
    let (root, mut parts) = (&path[..path.len() - rest.len()], Vec::new());
    for part in rest.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && parts.last().is_some_and(|&last| last != "..") {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    format!("{root}{}", parts.join("/"))
}

/// Turns a name from a server or an archive into a relative path that cannot escape the folder it is joined to.
pub fn contained(name: &str) -> Result<String> {
    let parts: Vec<_> = name.split(SEPARATORS).filter(|part| !matches!(*part, "" | ".")).collect();
    if parts.is_empty() || is_absolute(name) || parts.contains(&"..") || name.contains(char::is_control) {
        fail!(Denied, "the name `{name}` would lead out of its folder");
    }
    // Windows takes a colon for a drive or a stream.
    Ok(parts.join("/").replace(':', "_"))
}

#[cfg(test)]
mod tests {
    use super::{PathStyle::*, *};

    #[test]
    fn a_name_can_be_added_to_what_windows_calls_a_folder() {
        for (folder, want) in [
            (r"\\?\C:\data", r"C:\data/a.las"),
            (r"\\?\C:\", r"C:\a.las"),
            (r"\\?\UNC\nas\lidar\2020", r"\\nas\lidar\2020/a.las"),
            (r"\\?\Volume{1}\data", r"\\?\Volume{1}\data\a.las"),
        ] {
            assert_eq!(Windows.plain(&join(folder, "a.las")), want);
            assert_eq!(Posix.plain(folder), folder);
        }
    }

    #[test]
    fn spellings_of_one_path_have_one_key() {
        for path in [r"\\?\C:\Data\dem.tif", r"c:/data//new\..\.\DEM.TIF", r"C:\data\dem.tif."] {
            assert_eq!(Windows.key(path), "c:/data/dem.tif");
        }
        assert_eq!(Windows.key(r"\\?\UNC\nas\Lidar\a.las"), Windows.key("//nas/lidar/a.las"));
        assert_eq!(Posix.key(r"/Data//new/.././a\..\b.tif"), r"/Data/a\..\b.tif");
    }

    #[test]
    fn only_a_separator_leads_below_a_folder() {
        assert_eq!(Windows.below(r"C:\out", r"c:\OUT\sub\a.tif").as_deref(), Some("sub/a.tif"));
        assert_eq!(Posix.below("/", "/a").as_deref(), Some("a"));
        for path in [r"/out\a.tif", "/outer/a.tif", "/out/../a.tif", "/OUT/a.tif"] {
            assert_eq!(Posix.below("/out", path), None, "{path}");
        }
    }

    #[test]
    fn a_colon_makes_a_drive_only_ahead_of_a_separator() {
        assert_eq!([join("out", "a:b.tif"), join("out", r"D:\b.tif")], ["out/a:b.tif", r"D:\b.tif"]);
        assert_eq!(
            ["file:///D:/b.tif", "file:///a:b.tif"].map(without_file_scheme),
            ["D:/b.tif", "/a:b.tif"]
        );
    }
}
