//! The features of a layer of a Web Feature Service, version 2.0, as GeoJSON.

use serde::Deserialize;
use serde_json::{Value, json};
use swathe_core::{Arguments, Host, Result};
use swathe_entries::context::Context;

use super::{entries::Gatherer, paged::Paged};

const PAGE_SIZE: u64 = 500;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wfs {
    url: String,
    layer: String,
    page_size: Value,
    /// Further parameters, such as the `sortBy` that a layer with no primary key needs for paging.
    query: Arguments,
}

impl Wfs {
    pub async fn gather<H: Host>(&self, cx: &Context<'_, H>, gatherer: &mut Gatherer<'_>) -> Result<()> {
        // CRS:84 has longitude first, whereas servers disagree on the order of EPSG:4326.
        let query = [
            ("service", json!("WFS")),
            ("version", json!("2.0.0")),
            ("request", json!("GetFeature")),
            ("typeNames", json!(self.layer)),
            ("outputFormat", json!("application/json")),
            ("srsName", json!("CRS:84")),
            ("bbox", json!("{west},{south},{east},{north},CRS:84")),
            ("count", json!(gatherer.scope.count(&self.page_size)?.unwrap_or(PAGE_SIZE))),
        ];
        let query = query.into_iter().map(|(name, value)| (name.to_owned(), value));
        let paged = Paged {
            url: self.url.clone(),
            query: query.chain(self.query.clone()).collect(),
            items: "features".into(),
            offset: Some("startIndex".into()),
            total: Some("numberMatched".into()),
            may_lack_total: true,
            ..Paged::default()
        };
        paged
            .gather(cx, gatherer, |mut feature| {
                (take(&mut feature, "properties"), take(&mut feature, "geometry"))
            })
            .await
    }
}

fn take(feature: &mut Value, key: &str) -> Value {
    feature.get_mut(key).map(Value::take).unwrap_or_default()
}
