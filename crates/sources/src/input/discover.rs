//! Expands a path, a directory or a glob into a sorted list of files.

use std::collections::HashSet;

use futures::{StreamExt, stream};
use glob::{MatchOptions, Pattern};
use swathe_core::{
    Entry, Error, ErrorCode, Host, Limits, Remedy, Result, Spelling, Task, Warning, counted, deferred, fail,
    is_in_bucket, is_in_memory, is_url, ordered, paths,
};
use swathe_job::{secrets::is_mistyped, target::LOST_BACKSLASH};
use swathe_remote::is_incidental;

use crate::{
    readers::Storage,
    registry::{Choice, Readers},
};

/// The limits for file look-ups, which wait on storage and hold almost no memory.
pub const LOOKUPS: Limits = Limits { tasks: 16, bytes: u64::MAX };

const GLOB: MatchOptions = MatchOptions {
    case_sensitive: false,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

const WILDCARDS: [char; 3] = ['*', '?', '['];

/// The file that stands for a whole EPT, in place of the tiles below it.
const EPT: &str = "ept.json";

/// The format that is read from a directory of several formats.
pub const USUAL_KIND: &str = "las";

/// Which of a directory's files are wanted.
pub struct FileFilter<'a> {
    /// The extensions that the user chose, in lower case and each with its dot.
    endings: Option<Vec<String>>,
    /// Whether to also take files of every known format, provided that some file has a chosen extension.
    pub adds_data: bool,
    readers: &'a Readers,
    /// The run's outputs, which an earlier run may have left in the directory.
    outputs: &'a [String],
}

impl<'a> FileFilter<'a> {
    pub fn new(ext: Option<&Spelling>, readers: &'a Readers, outputs: &'a [String]) -> Self {
        let ending = |item: &String| match item.trim_start_matches(['*', '.']) {
            "" => String::new(),
            ending => format!(".{}", ending.to_lowercase()),
        };
        Self {
            endings: ext.map(|ext| ext.items().iter().map(ending).collect()),
            adds_data: false,
            readers,
            outputs,
        }
    }

    pub fn with_data(self) -> Self {
        Self { adds_data: true, ..self }
    }

    /// Which of `names`, relative to `root`, are outputs of the run.
    async fn outputs_among(&self, host: &impl Host, root: &str, names: &[String]) -> Result<Vec<String>> {
        let location = async |path: &str| host.inspect(path).await.map(|file| file.map(|file| file.location));
        let mut found = Vec::new();
        for output in self.outputs {
            let own = paths::split(output).1;
            for name in names.iter().filter(|name| paths::split(name).1 == own) {
                if location(&format!("{root}{name}")).await? == location(output).await? {
                    found.push(name.clone());
                }
            }
        }
        Ok(found)
    }

    /// Keeps the wanted names, and returns a warning if that leaves out data.
    ///
    /// `outputs` do not count when choosing the format. An output in the chosen format is kept as an input, so that the
    /// run refuses to replace it.
    fn choose(
        &self,
        names: &mut Vec<String>,
        format: Option<&Choice>,
        outputs: &[String],
    ) -> Result<Option<Warning>> {
        let kind = |name: &str| kind_of(self.readers, name);
        if let Some(endings) = &self.endings {
            let has_ending = |name: &String| {
                endings.iter().any(|ending| format!(".{}", file_name(name)).ends_with(ending))
            };
            if !names.iter().any(has_ending) {
                fail!(NotFound, "{}", format!("no {} files found", endings.join(" or ")).replace("  ", " "));
            }
            names.retain(|name| has_ending(name) || self.adds_data && kind(name).is_some());
            return Ok(None);
        }
        names.retain(|name| kind(name).is_some());
        let has_others = names.iter().any(|name| !outputs.contains(name));
        let counts = |name: &&String| !has_others || !outputs.contains(name);
        if !names.iter().filter(counts).all(|name| is_note(name)) {
            names.retain(|name| !is_note(name));
        }
        let mut kinds: Vec<String> = names.iter().filter(counts).filter_map(|name| kind(name)).collect();
        swathe_core::sort::by(&mut kinds, Ord::cmp);
        kinds.dedup();
        let preferred = format.map_or_else(|| USUAL_KIND.to_owned(), Choice::name);
        let chosen = match &kinds[..] {
            [] => fail!(
                NotFound,
                [Remedy::option("ext", "choose others").choose("LIST")],
                "no files of a known format found"
            ),
            [only] => only,
            _ if kinds.contains(&preferred) => &preferred,
            _ => fail!(
                InvalidArgument,
                [Remedy::option("ext", "choose one").choose("EXTENSION")],
                "it holds files of several formats ({})",
                kinds.join(", ")
            ),
        };
        let is_chosen = |name: &String| kind(name).as_ref() == Some(chosen);
        let left = names.iter().filter(counts).filter(|name| !is_chosen(name)).count() as u64;
        names.retain(is_chosen);
        let files = counted(left, "file");
        Ok((left > 0).then(|| {
            let remedy = Remedy::option("ext", "choose which are read").choose("LIST");
            Warning::new(
                format!("left out {files} of other formats than {chosen}"),
                "; `ext` chooses which are read",
                remedy,
            )
        }))
    }
}

/// The files that `path` stands for, and any warning. A file that was found but cannot be opened is an error in the
/// list.
pub async fn discover(
    host: &impl Host,
    path: &str,
    search: &FileFilter<'_>,
    format: Option<&Choice>,
) -> Result<(Vec<Result<Entry>>, Option<Warning>)> {
    let in_bucket = is_in_bucket(path);
    let spelt = if is_url(path) { path.to_owned() } else { host.path_style().with_slashes(path) };
    let is_pattern = spelt.contains(WILDCARDS) && (in_bucket || !is_url(path));
    let found = match host.inspect(path).await {
        Err(error) if in_bucket && error.code == ErrorCode::Denied && is_pattern => None,
        found => found?,
    };
    let wildcard = if found.is_none() && is_pattern { first_wildcard(host, &spelt).await } else { None };
    let (root, pattern) = match (found, wildcard) {
        (Some(file), _) if !file.directory => return Ok((vec![Ok(file)], None)),
        (None, _) if is_mistyped(path) => {
            fail!(NotFound, "no such file; a URL begins with http://, https://, s3://, gs:// or az://")
        }
        (None, Some(wildcard)) => {
            let (root, pattern) = spelt.split_at(spelt[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
            let pattern = Pattern::new(pattern.trim_end_matches('/')).map_err(|cause| {
                ErrorCode::NotFound.error(format!("no such file, and not a glob: {}", cause.msg))
            })?;
            (root.to_owned(), Some(pattern))
        }
        (None, None) if !in_bucket && is_url(path) => fail!(NotFound, "the server has no such file"),
        (None, None) if is_in_memory(path) => fail!(NotFound, "it is not among the `files` that were given"),
        (None, None) if path.contains(char::is_control) => {
            fail!(NotFound, "no such file, and {LOST_BACKSLASH}")
        }
        (None, None) if !in_bucket => fail!(NotFound, "no such file or directory"),
        _ => (format!("{}/", spelt.strip_suffix('/').unwrap_or(&spelt)), None),
    };
    deferred(|| search_under(host, &root, pattern, search, format)).await
}

/// The files under the folder `root`, or those of them that match `pattern`.
async fn search_under(
    host: &impl Host,
    root: &str,
    pattern: Option<Pattern>,
    search: &FileFilter<'_>,
    format: Option<&Choice>,
) -> Result<(Vec<Result<Entry>>, Option<Warning>)> {
    let mut unspellable = Vec::new();
    let mut names = walk(host, root, pattern.as_ref(), &mut unspellable).await?;
    if !unspellable.is_empty() && !names.iter().any(|name| kind_of(search.readers, name).is_some()) {
        return Ok((unspellable.into_iter().map(Err).collect(), None));
    }
    let typed = pattern
        .as_ref()
        .and_then(|pattern| Some(Spelling::Text(literal_ending(pattern.as_str())?.to_owned())));
    let warning = match typed.filter(|_| search.endings.is_none()) {
        Some(typed) => FileFilter::new(Some(&typed), search.readers, &[]).choose(&mut names, format, &[])?,
        None => {
            let outputs = search.outputs_among(host, root, &names).await?;
            search.choose(&mut names, format, &outputs)?
        }
    };
    let open = async |name: &String| {
        let path = format!("{root}{name}");
        host.inspect(&path).await?.ok_or_else(|| unopenable(&path))
    };
    let lookups = names.iter().map(|name| Task { bytes: 0, future: open(name) });
    let files = stream::iter(unspellable.into_iter().map(Err)).chain(ordered(stream::iter(lookups), LOOKUPS));
    Ok((files.collect().await, warning))
}

/// The offset at which a glob begins. The name of an existing folder is taken literally, even if it has brackets.
async fn first_wildcard(host: &impl Host, path: &str) -> Option<usize> {
    let mut start = 0;
    loop {
        let wildcard = start + path[start..].find(WILDCARDS)?;
        let Some(slash) = path[wildcard..].find('/') else { return Some(wildcard) };
        start = wildcard + slash + 1;
        let is_there = match host.inspect(&path[..start]).await {
            // In a bucket every prefix looks like a folder, so one counts only if it has files.
            Ok(Some(prefix)) if is_url(path) => {
                !prefix.name.contains(['*', '?'])
                    && host.list(&prefix).await.is_ok_and(|names| !names.is_empty())
            }
            found => found.is_ok_and(|found| found.is_some()),
        };
        if !is_there {
            return Some(wildcard);
        }
    }
}

/// The error for a name that a folder lists but that cannot be opened.
fn unopenable(path: &str) -> Error {
    match path.contains(char::REPLACEMENT_CHARACTER) {
        true => ErrorCode::Unsupported.error("its name is not UTF-8; rename it").in_file(path),
        false => ErrorCode::NotFound.error("it is a broken link").in_file(path),
    }
}

/// The format that a name suggests.
pub fn kind_of(readers: &Readers, name: &str) -> Option<String> {
    let format = readers.by_extension(&file_name(name))?;
    // A tiled dataset holds a survey's points, so it counts as LAS.
    Some(if format.properties().storage == Storage::TileFolders {
        USUAL_KIND.to_owned()
    } else {
        format.name()
    })
}

/// Whether a file is a `.txt`, which is taken for notes if there is any other data beside it.
pub fn is_note(name: &str) -> bool {
    file_name(name).ends_with(".txt")
}

/// A path's file name, in lower case.
fn file_name(path: &str) -> String {
    paths::split(path).1.to_lowercase()
}

/// The extension that a glob ends in, such as `pts` in `*.pts`.
fn literal_ending(pattern: &str) -> Option<&str> {
    pattern
        .rsplit_once('.')
        .map(|(_, ending)| ending)
        .filter(|ending| ending.starts_with(char::is_alphabetic) && ending.chars().all(char::is_alphanumeric))
}

/// The sorted paths of the files below `root`, which is empty or ends in a slash. A directory that matches the pattern
/// is taken whole. Directories whose names are not UTF-8 are reported in `unspellable`.
async fn walk(
    host: &impl Host,
    root: &str,
    pattern: Option<&Pattern>,
    unspellable: &mut Vec<Error>,
) -> Result<Vec<String>> {
    let Some(top) = host.inspect(if root.is_empty() { "." } else { root }).await? else {
        return Ok(Vec::new());
    };
    let depth = |path: &str| if path.contains("**") { usize::MAX } else { path.matches('/').count() };
    let mut seen = HashSet::from([top.location.clone()]);
    let mut pending = vec![(top, String::new(), pattern)];
    let mut found = Vec::new();
    while let Some((directory, prefix, pattern)) = pending.pop() {
        let mut names = host.list(&directory).await?;
        names.retain(|name| !is_incidental(name));
        let is_wanted = |pattern: &Pattern| pattern.matches_with(&format!("{prefix}{EPT}"), GLOB);
        if names.iter().any(|name| name == EPT) && pattern.is_none_or(is_wanted) {
            names.retain(|name| name == EPT);
        }
        swathe_core::sort::by(&mut names, Ord::cmp);
        let may_hold_matches = |relative: &str| {
            pattern.is_none_or(|pattern| {
                pattern.matches_with(relative, GLOB)
                    || relative.matches('/').count() < depth(pattern.as_str())
            })
        };
        let is_unspellable = |name: &mut String| !is_url(root) && name.ends_with('/');
        for name in names.extract_if(.., is_unspellable) {
            let relative = format!("{prefix}{}", name.trim_end_matches('/'));
            unspellable.extend(may_hold_matches(&relative).then(|| unopenable(&format!("{root}{relative}"))));
        }
        let as_directory = async |relative: String| {
            // A bucket's listing already says which names are folders.
            let is_file = is_url(root) && !relative.ends_with('/');
            let entry =
                if is_file { None } else { host.inspect(&format!("{root}{relative}")).await.ok().flatten() };
            (entry.filter(|entry| entry.directory), relative.trim_end_matches('/').to_owned())
        };
        let lookups =
            names.iter().map(|name| Task { bytes: 0, future: as_directory(format!("{prefix}{name}")) });
        let mut lookups = ordered(stream::iter(lookups), LOOKUPS);
        while let Some((directory, relative)) = lookups.next().await {
            let unmatched = pattern.filter(|pattern| !pattern.matches_with(&relative, GLOB));
            match directory {
                Some(entry) if may_hold_matches(&relative) && seen.insert(entry.location.clone()) => {
                    pending.push((entry, relative + "/", unmatched))
                }
                None if unmatched.is_none() => found.push(relative),
                _ => {}
            }
        }
    }
    swathe_core::sort::by(&mut found, Ord::cmp);
    Ok(found)
}
