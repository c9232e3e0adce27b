//! The `checksum` hook.

use futures::future::try_join;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use swathe_core::{ErrorCode, File, HookStage, Host, HostFile, Result};
use swathe_entries::{context::Context, item::Item};
use swathe_job::{fingerprint::hex, options::text_of};

use super::hash_unit::{Algorithm, HashUnit};
use crate::entry_hook::{Effect, EntryHook, Needs, ON_FILES};

const BLOCK_BYTES: u64 = 2 << 20;

/// Adds `<algo>_hash` and `local_size`, and `verification` if the module gave a `remote_size`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ChecksumArgs {
    /// `md5`, `sha1`, `sha224`, `sha256`, `sha384`, `sha512`, `sha3_256` or `sha3_512`. Default: `md5`.
    pub algo: Option<String>,
}

impl ChecksumArgs {
    fn name(&self) -> String {
        self.algo.as_deref().unwrap_or("md5").to_lowercase()
    }

    fn algorithm(&self) -> Result<Algorithm> {
        serde_json::from_value(self.name().into())
            .map_err(|cause| ErrorCode::InvalidArgument.error(format!("argument `algo`: {cause}")))
    }
}

impl EntryHook for ChecksumArgs {
    const NAMES: &'static [&'static str] = &["checksum"];
    const STAGES: &'static [HookStage] = ON_FILES;
    const NEEDS: Needs = Needs::Files;
    const EFFECT: Effect = Effect::Repeatable;

    fn check(&self, _: &impl Host) -> Result<()> {
        self.algorithm().map(drop)
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let (algorithm, key) = (self.algorithm()?, self.name() + "_hash");
        let record = async |item: &mut Item| {
            let file = cx.open(item).await?;
            item.set(&key, hex(&digest(cx.host, &HostFile(cx.host, &file), algorithm).await?));
            item.set("local_size", file.size);
            let promised = item.fields.get("remote_size").and_then(|size| text_of(size).parse::<u64>().ok());
            if let Some(promised) = promised.filter(|size| *size > 0) {
                item.set("verification", if promised == file.size { "passed" } else { "failed" });
                if promised != file.size {
                    cx.warn(item.path(), "its size is not the one that its provider lists");
                }
            }
            Ok(None)
        };
        cx.each(items, record).await
    }
}

async fn digest(host: &impl Host, file: &dyn File, algorithm: Algorithm) -> Result<ByteBuf> {
    let read = |start: u64| file.read(start..file.size().min(start + BLOCK_BYTES));
    let (mut state, mut block, mut end) = (ByteBuf::new(), read(0).await?, 0);
    loop {
        end += block.len() as u64;
        let is_last = end == file.size();
        ((state, _), block) =
            try_join(host.run(HashUnit { algorithm, state, is_last }, block), read(end)).await?;
        if is_last {
            return Ok(state);
        }
    }
}
