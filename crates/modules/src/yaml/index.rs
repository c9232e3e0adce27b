//! The polygons of a vector file that indexes a provider's tiles.

use glob::Pattern;
use serde::Deserialize;
use swathe_core::{Arguments, ErrorCode, Extent, Host, Result, fail, is_url};
use swathe_entries::context::Context;
use swathe_job::secrets::shown;
use swathe_sources::tile_index::TileIndex;

use super::{entries::Gatherer, footprint, source::required};

/// The `index` protocol.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VectorIndex {
    url: String,
    /// A glob. `url` is then a bucket's folder, and the index is its last file by name that fits.
    newest: Option<String>,
    layer: Option<String>,
    #[serde(rename = "where")]
    condition: Option<String>,
}

impl VectorIndex {
    pub async fn gather<H: Host>(
        &self,
        cx: &Context<'_, H>,
        gatherer: &mut Gatherer<'_>,
        sides: &[Extent],
    ) -> Result<()> {
        let mut url = required(gatherer.scope.url(&self.url, &Arguments::new())?)?;
        if !is_url(&url) || url.to_lowercase().starts_with("file:") {
            fail!(InvalidArgument, "an index must be on a server, and `{url}` is not");
        }
        if let Some(glob) = &self.newest {
            url = newest(cx.host, &url, glob).await.map_err(|error| error.in_file(&shown(&url)))?;
        }
        let filled =
            |template: &Option<String>| template.as_ref().map_or(Ok(None), |own| gatherer.scope.text(own));
        let index = TileIndex { path: &url, layer: filled(&self.layer)?, filter: filled(&self.condition)? };
        for tile in index.read(cx.host, Some(sides)).await? {
            gatherer.add(tile.record().into(), footprint::of_polygons(tile.polygons))?;
        }
        Ok(())
    }
}

async fn newest(host: &impl Host, folder: &str, glob: &str) -> Result<String> {
    let pattern =
        Pattern::new(glob).map_err(|cause| ErrorCode::InvalidArgument.error(format!("`{glob}`: {cause}")))?;
    let Some(entry) = host.inspect(folder).await?.filter(|entry| entry.directory) else {
        fail!(InvalidArgument, "`newest` needs a bucket's folder, such as s3://bucket/indexes/");
    };
    match host.list(&entry).await?.into_iter().filter(|name| pattern.matches(name)).max() {
        Some(name) => Ok(format!("{}/{name}", folder.trim_end_matches('/'))),
        None => fail!(NotFound, "it has no index like `{glob}`"),
    }
}
