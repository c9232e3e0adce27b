//! A file to be written: the checks before any work, and appending to it.

use serde::{Deserialize, Serialize};
use swathe_core::{Host, Output, PathStyle, Remedy, Result, fail, paths};

use crate::options::RunOptions;

/// Endings that promise nothing about a file's bytes.
const NO_FORMAT: [&str; 7] = ["bak", "dat", "log", "new", "out", "temp", "tmp"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Target {
    pub name: String,
    pub overwrite: bool,
}

/// A file that is written from its start to its end.
pub struct Appender<O> {
    pub file: O,
    pub length: u64,
}

impl Target {
    /// This target within the run's output folder, unless its name is absolute.
    pub fn placed(&self, options: &RunOptions) -> Self {
        let folder = options.outdir.as_deref().filter(|_| !self.name.is_empty()).unwrap_or("");
        Self { name: paths::join(folder, &self.name), overwrite: self.overwrite || options.overwrite }
    }

    /// Starts the file, or fails now for any reason that it could not be put in place later.
    pub async fn create<H: Host>(&self, host: &H) -> Result<H::Output> {
        let create = async || {
            if paths::split(&self.name).1 == PRINTED {
                fail!(InvalidArgument, "this output cannot be printed; give a file's name");
            }
            // In YAML and in JavaScript, `"out\new.csv"` holds a newline.
            if let Some((folder, _)) = self.name.split_once(char::is_control)
                && (host.path_style() == PathStyle::Windows
                    || !folder.ends_with('/')
                        && host.inspect(folder).await?.is_some_and(|found| found.directory))
            {
                fail!(InvalidArgument, "{LOST_BACKSLASH}");
            }
            let old = host.inspect(&self.name).await?;
            if old.as_ref().is_some_and(|old| old.directory) {
                fail!(InvalidArgument, "the output is a directory; give a file name");
            }
            // Failures that `overwrite` would not cure are reported first.
            let file = host.create(&self.name, self.overwrite).await?;
            if old.is_some() && !self.overwrite {
                fail!(OutputExists, [Remedy::overwrite()], "it already exists");
            }
            Ok(file)
        };
        create().await.map_err(|error| error.in_file(&self.name))
    }
}

/// Fails unless `name` ends in one of `endings`, or in nothing that names a format. `what` describes the output.
pub fn check_ending(name: &str, what: &str, endings: &[&str]) -> Result<()> {
    let ending = paths::extension(name);
    // As in `dem_0.5m` and `dem.v2`, and in a name that a template has yet to fill.
    let is_version = ending.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let is_format = !is_version
        && ending.chars().all(|c| c.is_ascii_alphanumeric())
        && (ending.starts_with(char::is_alphabetic) || ending == "7z");
    if is_format && !endings.contains(&&*ending) && !NO_FORMAT.contains(&&*ending) {
        fail!(
            InvalidArgument,
            "the output is {what}, and may not be named .{ending}; end `{name}` in .{}",
            endings[0]
        );
    }
    Ok(())
}

/// Waits until a file's contents are on the disk. A read-only file cannot be opened for that, and is skipped.
pub async fn make_durable(host: &impl Host, path: &str) -> Result<()> {
    match host.open_in_place(path).await {
        Ok(file) => file.commit().await,
        Err(_) => Ok(()),
    }
}

impl<O: Output> Appender<O> {
    pub fn new(file: O) -> Self {
        Self { file, length: 0 }
    }

    pub async fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write(self.length, bytes).await?;
        self.length += bytes.len() as u64;
        Ok(())
    }
}

/// The name of an output of text that is printed.
pub const PRINTED: &str = "-";

pub const GEOTIFF_ENDINGS: [&str; 6] = ["tif", "tiff", "gtif", "gtiff", "geotiff", "cog"];

/// The message for a path with a control character, which is what `\n` or `\t` in a Windows path becomes.
pub const LOST_BACKSLASH: &str =
    "a backslash in its path seems to have started an escape; part its folders with `/`";
