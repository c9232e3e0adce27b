//! The `cloud_push` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result, Spelling, fail, paths};
use swathe_entries::{context::Context, item::Item};

use super::deliverables::deliverables;
use crate::entry_hook::{AT_THE_END, Effect, EntryHook, Needs};

/// Uploads the files that hooks have made, or the entries' own, with rclone. If an upload fails, so does the run.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["remote_dir"]))]
pub struct CloudPushArgs {
    /// The folder as rclone spells it, such as `drive:dems`, or an `s3://` or `gs://` URL, which takes the environment's keys.
    pub remote_dir: String,
    /// Uploads the artifacts whose path holds any of these. Default: the entries' own files.
    pub r#match: Option<Spelling>,
    /// Replaces remote files that differ. Otherwise such a file is an error.
    pub overwrite: bool,
    /// Accepted as in Fetchez, where it is `rclone` or `fsspec`. Both go through rclone.
    #[serde(rename = "backend")]
    #[schemars(extend("x-role" = "redundant"))]
    #[doc(hidden)]
    pub _backend: Option<String>,
}

impl CloudPushArgs {
    fn remote(&self) -> Result<String> {
        match self.remote_dir.split_once("://") {
            _ if self.remote_dir.is_empty() => {
                fail!(InvalidArgument, "it needs `remote_dir`, the folder to upload to")
            }
            None => Ok(self.remote_dir.clone()),
            Some(("s3", path)) => Ok(format!(":s3,env_auth,provider=AWS:{path}")),
            Some(("gs" | "gcs", path)) => Ok(format!(":gcs,env_auth:{path}")),
            Some(_) => fail!(
                Unsupported,
                "of URLs, `remote_dir` takes s3:// and gs://; set up any other with `rclone config`"
            ),
        }
    }
}

impl EntryHook for CloudPushArgs {
    const NAMES: &'static [&'static str] = &["cloud_push", "cloud-push", "push_artifact"];
    const STAGES: &'static [HookStage] = AT_THE_END;
    const NEEDS: Needs = Needs::Programs;
    const EFFECT: Effect = Effect::Unrepeatable;

    fn check(&self, host: &impl Host) -> Result<()> {
        if !host.runs_programs() {
            fail!(Unsupported, "programs cannot be run here");
        }
        self.remote().map(drop)
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        for file in deliverables(cx, items, self.r#match.as_ref())? {
            let keeps = (!(self.overwrite || cx.options.overwrite)).then_some("--immutable");
            let (file, remote) = (paths::absolute(cx.host, file).await?, self.remote()?);
            // rclone heeds `--immutable` only when it copies a folder, so a filter picks the file from its folder.
            let (folder, name) = paths::split(&file);
            let literal = |c| r"\*?[]{}".contains(c).then_some('\\').into_iter().chain([c]);
            let only = format!("--include=/{}", name.chars().flat_map(literal).collect::<String>());
            let flags = ["copy", "--checksum", "--copy-links", "--max-depth=1", "--no-traverse", &only];
            let words = flags.into_iter().chain(keeps).chain(["--", folder, &remote]);
            let words = Vec::from_iter(words.map(String::from));
            cx.host
                .execute("rclone", &words)
                .await
                .map_err(|error| error.within("`rclone`").in_file(&file))?;
        }
        Ok(())
    }
}
