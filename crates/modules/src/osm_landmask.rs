//! The `osm_landmask` module.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use swathe_core::{Host, Result, fail};
use swathe_entries::{context::Context, item::Item, names::short_hash};

use crate::{
    landmask::{self, Class, Included},
    module::{DataModule, MADE_TEXT, needed_region},
};

/// Land and water in the region, as GeoJSON polygons with a `class`, made from OpenStreetMap's coastline.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OsmLandmaskArgs {
    /// `binary` gives only what is dry. `topology` gives the waters too, and includes all but reefs by default.
    output_mode: OutputMode,
    /// The default of `include_rivers` and `include_lakes`.
    include_water: Option<bool>,
    /// Whether rivers are cut out of the land.
    include_rivers: Option<bool>,
    /// Whether lakes and ponds are.
    include_lakes: Option<bool>,
    /// Whether marshes, mud flats and tidal channels are.
    include_wetlands: Option<bool>,
    /// Whether estuaries and other tidal waters are. Default: true.
    include_estuaries: Option<bool>,
    /// Whether reefs count as dry.
    include_reefs: Option<bool>,
    /// Whether breakwaters, piers and groynes that are mapped as areas count as dry.
    include_breakwaters: Option<bool>,
    /// Waters of fewer square metres than this are left out.
    min_area_sqm: f64,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OutputMode {
    #[default]
    Binary,
    Topology,
}

impl DataModule for OsmLandmaskArgs {
    const NAMES: &'static [&'static str] = &["osm_landmask"];
    const FACTS: &'static str = "
crs: EPSG:4326
vertical_datum: None. The coastline is meant to follow mean high water springs
checked_against: The source of Globato 0.5.0, and other clients of Overpass. No recorded reply is among the tests
probe: { region: -124.08/-124.06/44.62/44.63, login: true }
";

    fn check(&self) -> Result<()> {
        if self.min_area_sqm < 0.0 {
            fail!(InvalidArgument, "`min_area_sqm` cannot be negative");
        }
        Ok(())
    }

    async fn find<H: Host>(&self, cx: &Context<'_, H>) -> Result<Vec<Item>> {
        let is_topology = self.output_mode == OutputMode::Topology;
        let included = Included {
            rivers: self.include_rivers.or(self.include_water).unwrap_or(is_topology),
            lakes: self.include_lakes.or(self.include_water).unwrap_or(is_topology),
            estuaries: self.include_estuaries.unwrap_or(true),
            wetlands: self.include_wetlands.unwrap_or(is_topology),
            reefs: self.include_reefs.unwrap_or(false),
            breakwaters: self.include_breakwaters.unwrap_or(is_topology),
            min_area_sqm: self.min_area_sqm,
        };
        let mask = landmask::find(cx.host, needed_region(cx)?, &included).await?;
        mask.warnings.iter().for_each(|warning| cx.warn(Self::NAMES[0], warning));
        let mut features = Vec::new();
        for class in Class::ALL.into_iter().filter(|class| is_topology || class.is_dry()) {
            features.extend(mask.of(class).iter().map(|rings| {
                let geometry = json!({ "type": "Polygon", "coordinates": rings });
                json!({ "type": "Feature", "properties": { "class": class.name() }, "geometry": geometry })
                    .to_string()
            }));
        }
        let text = format!(
            "{{\"type\":\"FeatureCollection\",\"attribution\":\"{CREDIT}\",\"features\":[\n{}\n]}}\n",
            features.join(",\n")
        );
        let mut item =
            Item::remote(landmask::SERVICE, &format!("osm_landmask_{}.geojson", short_hash(&text)));
        item.set("metadata", json!({ "agency": "OpenStreetMap", "license": CREDIT }));
        item.set(MADE_TEXT, text);
        Ok(vec![item])
    }
}

const CREDIT: &str = "© OpenStreetMap contributors, ODbL";
