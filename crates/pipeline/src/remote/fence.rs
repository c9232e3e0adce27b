//! What a recipe from a URL may do, unless the user trusts it.

use swathe_core::{ErrorCode, Host, Remedy, Result};

use crate::paths;

pub struct Fence {
    /// Those that may be written in.
    pub folders: Vec<String>,
}

impl Fence {
    pub fn refusal(deed: &str) -> swathe_core::Error {
        ErrorCode::InvalidArgument
            .error(format!("a recipe from a URL may not {deed}"))
            .with(Remedy::option("trustRecipe", "allow it"))
    }

    /// Hidden names are refused too: the folder may be the user's home, where those are configuration.
    pub async fn check(&self, host: &impl Host, path: &str) -> Result<()> {
        // Removing or replacing a link changes the folder that the link is in, wherever it leads.
        if let Some(file) = host.inspect(path).await?.filter(|entry| !entry.directory) {
            self.check_resolved(host, paths::unfollowed(host, &file).await?).await?;
        }
        self.check_resolved(host, resolved(host, path).await?).await
    }

    async fn check_resolved(&self, host: &impl Host, path: String) -> Result<()> {
        for folder in &self.folders {
            let folder = resolved(host, folder).await?;
            let inside = path
                .strip_prefix(folder.trim_end_matches('/'))
                .filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\']));
            if inside.is_some_and(|rest| !rest.split(['/', '\\']).any(|part| part.starts_with('.'))) {
                return Ok(());
            }
        }
        Err(Self::refusal("write outside its output folder, or to a hidden file").in_file(&path))
    }
}

/// With the links followed in the part that exists.
async fn resolved(host: &impl Host, path: &str) -> Result<String> {
    let path = paths::absolute(host, path).await?;
    let mut known = path.as_str();
    while !known.is_empty() {
        if let Some(entry) = host.inspect(known).await? {
            return Ok(paths::join(&entry.location, path[known.len()..].trim_start_matches(['/', '\\'])));
        }
        known = paths::split(known.trim_end_matches(['/', '\\'])).0;
    }
    Ok(path)
}
