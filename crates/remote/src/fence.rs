//! What a recipe from a URL may do, unless the user trusts it.

use swathe_core::{ErrorCode, Host, Remedy, Result, paths};

pub struct Fence {
    /// The folders that the recipe may write in.
    pub folders: Vec<String>,
}

impl Fence {
    pub fn refusal(action: &str) -> swathe_core::Error {
        ErrorCode::InvalidArgument
            .error(format!("a recipe from a URL may not {action}"))
            .with(Remedy::option("trustRecipe", "allow it"))
    }

    /// Fails unless `path` may be written. Hidden names are refused, since in a home folder they are configuration.
    pub async fn check(&self, host: &impl Host, path: &str) -> Result<()> {
        // Removing or replacing a link changes the folder that the link is in, wherever it leads.
        if let Some(file) = host.inspect(path).await?.filter(|entry| !entry.directory) {
            self.check_resolved(host, paths::unfollowed(host, &file).await?).await?;
        }
        self.check_resolved(host, paths::resolved(host, path).await?).await
    }

    /// Fails unless `path` is in one of the folders or in the working directory, and is not hidden.
    pub async fn check_readable(&self, host: &impl Host, path: &str) -> Result<()> {
        let folders = [&self.folders[..], &[".".to_owned()]].concat();
        match is_within(host, &folders, &paths::resolved(host, path).await?).await? {
            true => Ok(()),
            false => Err(Self::refusal(
                "read a hidden file, or one outside its output folder and the working directory",
            )
            .in_file(path)),
        }
    }

    async fn check_resolved(&self, host: &impl Host, path: String) -> Result<()> {
        match is_within(host, &self.folders, &path).await? {
            true => Ok(()),
            false => {
                Err(Self::refusal("write outside its output folder, or to a hidden file").in_file(&path))
            }
        }
    }
}

async fn is_within(host: &impl Host, folders: &[String], path: &str) -> Result<bool> {
    for folder in folders {
        let inside = host.path_style().below(&paths::resolved(host, folder).await?, path);
        if inside.is_some_and(|rest| !rest.split('/').any(|part| part.starts_with('.'))) {
            return Ok(true);
        }
    }
    Ok(false)
}
