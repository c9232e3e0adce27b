//! The features of a layer of an ArcGIS REST service.

use serde::Deserialize;
use serde_json::{Value, json};
use swathe_core::{Host, Result};
use swathe_entries::context::Context;
use swathe_formats::features::Ring;

use super::{entries::Gatherer, footprint, paged::Paged, template::members};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ArcGis {
    /// The layer's URL.
    url: String,
    /// SQL conditions, all of which must hold. One whose argument was not given is left out.
    #[serde(rename = "where")]
    conditions: Vec<String>,
}

impl ArcGis {
    /// Gathers the layer's features. A service that is sent `resultOffset` sorts by object id, so pages do not overlap.
    pub async fn gather<H: Host>(&self, cx: &Context<'_, H>, gatherer: &mut Gatherer<'_>) -> Result<()> {
        let conditions =
            self.conditions.iter().filter_map(|condition| gatherer.scope.text(condition).transpose());
        let condition = match &conditions.collect::<Result<Vec<_>>>()?[..] {
            [] => "1=1".to_owned(),
            [only] => only.clone(),
            all => format!("({})", all.join(") AND (")),
        };
        gatherer.scope.set("all_conditions", condition);
        let query = [
            ("where", "{all_conditions}"),
            ("geometry", "{west},{south},{east},{north}"),
            ("geometryType", "esriGeometryEnvelope"),
            ("spatialRel", "esriSpatialRelIntersects"),
            ("inSR", "4326"),
            ("outSR", "4326"),
            ("outFields", "*"),
            ("returnGeometry", "true"),
            ("f", "json"),
        ];
        let paged = Paged {
            url: format!("{}/query", self.url.trim_end_matches('/')),
            query: query.into_iter().map(|(name, value)| (name.to_owned(), json!(value))).collect(),
            items: "features".into(),
            offset: Some("resultOffset".into()),
            more: Some("exceededTransferLimit".into()),
            errors: vec!["error".into()],
            ..Paged::default()
        };
        paged
            .gather(cx, gatherer, |feature| (feature["attributes"].clone(), polygons(&feature["geometry"])))
            .await
    }
}

/// Converts Esri rings to GeoJSON. Esri's outlines run clockwise, each followed by its holes, and GeoJSON's run the
/// other way.
fn polygons(geometry: &Value) -> Value {
    let mut polygons = Vec::<Vec<Ring>>::new();
    for mut ring in members(&geometry["rings"]).iter().map(footprint::ring) {
        let is_hole =
            ring.windows(2).map(|edge| (edge[1][0] - edge[0][0]) * (edge[1][1] + edge[0][1])).sum::<f64>()
                < 0.0;
        ring.reverse();
        match polygons.last_mut().filter(|_| is_hole) {
            Some(polygon) => polygon.push(ring),
            None => polygons.push(vec![ring]),
        }
    }
    footprint::of_polygons(polygons)
}
