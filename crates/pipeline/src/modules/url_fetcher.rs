//! The `url_fetcher` module.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Host, Result, fail, is_url};

use super::{Module, names::name_of};
use crate::stages::{Context, Item};

/// One file at a URL. It is saved under the last part of the URL's path.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["url"]))]
pub struct UrlFetcherArgs {
    /// An `http`, `https` or `s3` URL.
    url: String,
}

impl Module for UrlFetcherArgs {
    const NAMES: &'static [&'static str] = &["url_fetcher"];
    const IS_SEARCH: bool = false;

    fn urls(&self) -> Vec<String> {
        vec![self.url.clone()]
    }

    async fn find<H: Host>(&self, _: &Context<'_, H>) -> Result<Vec<Item>> {
        if !is_url(&self.url) {
            fail!(InvalidArgument, "it needs `url`, such as https://example.org/tile.laz");
        }
        Ok(vec![item(&self.url)])
    }
}

pub fn item(url: &str) -> Item {
    let mut item = Item::remote(url, &name_of(url));
    item.set("data_type", "https");
    item
}
