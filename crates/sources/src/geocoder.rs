//! Regions that are given by a place's name, which OpenStreetMap's Nominatim finds.

use std::time::Duration;

use serde_json::Value;
use swathe_core::{Arguments, ErrorCode, Host, Region, Result, deferred, fail};
use swathe_job::options::text_of;
use url::form_urlencoded::Serializer;

const GEOCODER: &str = "https://nominatim.openstreetmap.org/search";
/// The pause between requests that Nominatim's usage policy asks for.
pub const PAUSE: Duration = Duration::from_secs(1);
const HALF_WIDTH_DEGREES: f64 = 0.125;
const MAX_BYTES: u64 = 1 << 20;

pub struct FoundPlace {
    pub region: Region,
    full_name: String,
}

/// The place name that follows `loc:` or `place:`.
pub fn name_in(region: &str) -> Option<&str> {
    let (prefix, name) = region.split_once(':')?;
    matches!(prefix.to_lowercase().as_str(), "loc" | "place").then_some(name.trim())
}

pub async fn find(host: &impl Host, name: &str) -> Result<FoundPlace> {
    deferred(|| ask(host, name)).await
}

async fn ask(host: &impl Host, name: &str) -> Result<FoundPlace> {
    if name.is_empty() {
        fail!(InvalidRegion, "a place needs a name, as in `loc:denver`");
    }
    let query = Serializer::new(String::new())
        .extend_pairs([("q", name), ("format", "jsonv2"), ("limit", "1")])
        .finish();
    let reply = host.read_whole(&format!("{GEOCODER}?{query}"), MAX_BYTES).await?;
    let unreadable = || ErrorCode::Io.error("the geocoder's reply is not a list of places").in_file(GEOCODER);
    let places: Vec<Value> = serde_json::from_slice(&reply.unwrap_or_default()).map_err(|_| unreadable())?;
    let Some(place) = places.first() else {
        fail!(InvalidRegion, "no place is called `{name}`; try a fuller name, or give west/east/south/north")
    };
    let degrees = |key: &str, limit: f64| {
        text_of(&place[key])
            .parse::<f64>()
            .ok()
            .filter(|degrees| degrees.abs() <= limit)
            .ok_or_else(unreadable)
    };
    let (x, y, half) = (degrees("lon", 180.0)?, degrees("lat", 90.0)?, HALF_WIDTH_DEGREES);
    let extent = [x - half, x + half, (y - half).max(-90.0), (y + half).min(90.0)].into();
    Ok(FoundPlace {
        region: Region::new(extent, Some("EPSG:4326".to_owned()))?,
        full_name: place["display_name"].as_str().unwrap_or(name).to_owned(),
    })
}

/// Replaces a place name in the run's `region` with coordinates, so that it is looked up only once. Returns a line that
/// says what was found.
pub async fn settle(host: &impl Host, options: &mut Arguments) -> Result<Option<String>> {
    let Some(name) = options.get("region").and_then(Value::as_str).and_then(name_in) else { return Ok(None) };
    let FoundPlace { region: Region { extent, .. }, full_name } = find(host, name).await?;
    let line = format!("`{name}` is taken to be {full_name}, at {extent} (© OpenStreetMap contributors)");
    options["region"] = format!("{extent}@EPSG:4326").into();
    Ok(Some(line))
}
