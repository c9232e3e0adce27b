//! The `local_fs` and `file` modules, and paths that are given with no module.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Entry, Error, ErrorCode, Host, Result, Spelling, fail, is_in_bucket, is_url, paths};
use swathe_entries::{context::Context, item::Item, logs::is_log, names::item_at_url};
use swathe_formats::archive::Kind;
use swathe_job::secrets::shown;
use swathe_sources::{
    input::{FileFilter, Settings, discover, without_sidecars},
    registry::{Choice, Readers},
};

use crate::module::DataModule;

const ARCHIVES: &str = "zip/tar/tgz/gz";

/// Finds files on this machine. Directories are searched recursively, in sorted order.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LocalFsArgs {
    #[serde(flatten)]
    files: FileArgs,
    /// The extensions to look for in directories, in any letter case. Default: `.tif` if there are any, as in Fetchez.
    ext: Option<Spelling>,
    /// Another name for the reader argument `data_type`.
    datatype: Option<String>,
    /// Ignored, since any full read writes a sidecar. It is accepted so that Fetchez recipes run.
    #[serde(rename = "want_inf")]
    _want_inf: bool,
}

/// Files on this machine, by name.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FileArgs {
    /// A path, or several with commas between them.
    path: Option<Spelling>,
    /// A list of paths.
    paths: Option<Spelling>,
}

impl FileArgs {
    async fn paths(&self, host: &impl Host) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        for given in [&self.path, &self.paths].into_iter().flatten() {
            let text = given.to_string();
            // A file's name may itself contain a comma.
            let is_one = matches!(given, Spelling::Text(_))
                && text.contains(',')
                && host.inspect(&text).await?.is_some();
            paths.extend(if is_one { vec![text] } else { given.parted_at(&[',']) });
        }
        if paths.is_empty() {
            fail!(InvalidArgument, "it needs `path`");
        }
        Ok(paths.iter().map(|path| paths::without_file_scheme(path).to_owned()).collect())
    }
}

impl DataModule for FileArgs {
    const NAMES: &'static [&'static str] = &["file"];
    const IS_SEARCH: bool = false;

    async fn find<H: Host>(&self, cx: &Context<'_, H>) -> Result<Vec<Item>> {
        find_paths(cx, &self.paths(cx.host).await?).await
    }
}

impl DataModule for LocalFsArgs {
    const NAMES: &'static [&'static str] = &["local_fs", "path", "local_dataset"];
    const IS_SEARCH: bool = false;

    async fn find<H: Host>(&self, cx: &Context<'_, H>) -> Result<Vec<Item>> {
        let choices = match self.ext.as_ref().or(cx.options.ext.as_ref()) {
            Some(ext) => vec![Some(ext.clone())],
            None => vec![Some(Spelling::Text("tif".into())), None],
        };
        let mut items = search(cx, &self.files.paths(cx.host).await?, false, &choices).await?;
        for (item, datatype) in items.iter_mut().zip(self.datatype.iter().cycle()) {
            item.set("data_type", &**datatype);
        }
        Ok(items)
    }
}

/// Finds the files at `paths`. From a directory it takes what the run's hooks can use: archives and the data beside
/// them, or data to stream, or else every file.
pub async fn find_paths<H: Host>(cx: &Context<'_, H>, paths: &[String]) -> Result<Vec<Item>> {
    let unpacks = cx.options.ext.is_none() && cx.recipe.unpacks;
    let every = (!cx.recipe.streams).then(|| Spelling::Text("*".into()));
    search(cx, paths, unpacks, &[cx.options.ext.clone().or(every)]).await
}

/// The reader that the stream will use for the searching module's files, if one is named.
async fn named_format<H: Host>(cx: &Context<'_, H>, readers: &Readers) -> Result<Option<Choice>> {
    let Some(module) = cx.module.get().filter(|_| cx.recipe.streams) else { return Ok(None) };
    let args = cx.reader_args(cx.recipe.modules[module].streamed_args.clone())?;
    Ok(Settings::new(cx.host, readers, args).await?.format)
}

/// Finds the files at `paths`. A directory is searched for archives if the run `unpacks`, and then with each of the
/// `choices` of extension in turn, until one finds something.
async fn search<H: Host>(
    cx: &Context<'_, H>,
    paths: &[String],
    unpacks: bool,
    choices: &[Option<Spelling>],
) -> Result<Vec<Item>> {
    let (readers, mut items) = (Readers::new(cx.host), Vec::new());
    let search = |ext: Option<&Spelling>| FileFilter::new(ext, &readers, &cx.options.outputs);
    let archives = unpacks.then(|| search(Some(&Spelling::Text(ARCHIVES.into()))).with_data());
    let searches: Vec<_> =
        archives.into_iter().chain(choices.iter().map(|ext| search(ext.as_ref()))).collect();
    let (format, ledger, style) = (named_format(cx, &readers).await?, &cx.host.ledger, cx.host.path_style());
    let tables = &cx.recipe.tables;
    // Logs and tables that an earlier run of the recipe left among its inputs are not inputs.
    let is_left = async |file: &Entry| {
        let is_table = tables.iter().any(|table| paths::split(table).1 == paths::split(&file.name).1);
        Ok::<_, Error>(ledger.is_reserved(style, file) && (is_table || is_log(cx.host.inner(), file).await?))
    };
    for path in without_sidecars(paths.iter().collect(), |path| path) {
        if is_url(path) && !path.starts_with("s3:") {
            items.push(item_at_url(path));
            continue;
        }
        let (mut found, mut has_archives) = (Ok(Default::default()), false);
        for search in &searches {
            (found, has_archives) =
                (discover(cx.host, path, search, format.as_ref()).await, search.adds_data);
            if !found.as_ref().is_err_and(|error| error.code == ErrorCode::NotFound) {
                break;
            }
        }
        let (entries, warning) = found.unwrap_or_else(|error| (vec![Err(error.in_file(&shown(path)))], None));
        warning.into_iter().for_each(|warning| cx.notes.borrow_mut().advise(path, warning));
        for entry in entries {
            match entry {
                Ok(entry) if entry.name != *path && is_left(&entry).await? => {}
                Ok(entry) => {
                    let item =
                        match entry.location.split_once("://").filter(|_| is_in_bucket(&entry.location)) {
                            Some((_, key)) => Item::remote(&entry.location, key),
                            None => Item::found(cx.host, &entry).await?,
                        };
                    let is_beside_archives =
                        has_archives && entry.name != *path && Kind::of(&entry.name).is_none();
                    if !is_beside_archives {
                        cx.host.note_input(&entry)?;
                    }
                    items.push(Item { is_beside_archives, ..item });
                }
                Err(error) => cx.notes.borrow_mut().skip_or_fail(error)?,
            }
        }
    }
    Ok(items)
}
