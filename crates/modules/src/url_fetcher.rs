//! The `url_fetcher` module.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Host, Result, fail, is_url};
use swathe_entries::{context::Context, item::Item, names::item_at_url};

use crate::module::DataModule;

/// One file at a URL. It is saved under the last part of the URL's path.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["url"]))]
pub struct UrlFetcherArgs {
    /// An `http`, `https` or `s3` URL.
    url: String,
}

impl DataModule for UrlFetcherArgs {
    const NAMES: &'static [&'static str] = &["url_fetcher"];
    const IS_SEARCH: bool = false;

    fn urls(&self) -> Vec<String> {
        vec![self.url.clone()]
    }

    async fn find<H: Host>(&self, _: &Context<'_, H>) -> Result<Vec<Item>> {
        if !is_url(&self.url) {
            fail!(InvalidArgument, "it needs `url`, such as https://example.org/tile.laz");
        }
        Ok(vec![item_at_url(&self.url)])
    }
}
